// LocalTensor and GlobalTensor: typed views of the UB and of GM.
#ifndef BRC_KERNEL_TENSORS_H
#define BRC_KERNEL_TENSORS_H

#include "language.h"
#include "numbers.h"

namespace AscendC {
enum class TPosition : uint8_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, MAX };
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

// No modelled call goes by a tensor's shape, so this is taken and dropped.
struct ShapeInfo {
    template <typename... Arguments>
    ShapeInfo(const Arguments&... /*arguments*/) {}
};
}  // namespace AscendC

namespace brc {
constexpr int32_t noBuffer = -1;

// A LocalTensor without its C++ type.
struct Local {
    uint32_t ubAddress;
    uint32_t viewBytes;
    int32_t bufferId;  // the buffer that it was cut from, which bounds its accesses
    Type elementType;
    uint8_t elementBytes;
    bool holdsComplex;
};

// A GlobalTensor without its C++ type. The address is never followed: it only names a tensor and a place in it.
struct Global {
    uintptr_t gmAddress;
    uint64_t viewElements;
    Type elementType;
    uint8_t elementBytes;
};

// `a + b` and its kin, which are worked out when they are assigned to a tensor. operators.h makes them.
struct Pending {
    Local a;
    Local b;
    void (*assign)(const Local& dst, const Local& a, const Local& b);
};

void PlaceTensor(Local& tensor, AscendC::TPosition position, uint32_t address, uint32_t bytes);
void* UbPointer(const Local& tensor);
void* UbElement(const Local& tensor, uint32_t index, bool writes);
void ReadGm(const Global& tensor, uint64_t index, void* value);
void WriteGm(const Global& tensor, uint64_t index, const void* value);
}  // namespace brc

namespace AscendC {
template <typename T>
class LocalTensor : public brc::Local {
public:
    using PrimType = T;

    LocalTensor() : brc::Local{0, 0, brc::noBuffer, brc::typeOf<T>, sizeof(T), brc::isComplex<T>} {}
    LocalTensor(TPosition position, uint32_t address, uint32_t elements) : LocalTensor() {
        brc::PlaceTensor(*this, position, address, elements * sizeof(T));
    }

    LocalTensor& operator=(const brc::Pending& pending) {
        pending.assign(*this, pending.a, pending.b);
        return *this;
    }

    T GetValue(uint32_t index) const { return *static_cast<T*>(brc::UbElement(*this, index, false)); }
    T& operator()(uint32_t index) const { return *static_cast<T*>(brc::UbElement(*this, index, false)); }

    template <typename U>
    void SetValue(uint32_t index, U value) const {
        *static_cast<T*>(brc::UbElement(*this, index, true)) = static_cast<T>(value);
    }

    LocalTensor operator[](uint32_t index) const {
        const uint32_t skipped = index * sizeof(T);
        LocalTensor rest = *this;
        rest.ubAddress += skipped;
        rest.viewBytes = skipped < viewBytes ? viewBytes - skipped : 0;
        return rest;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> other;
        other.ubAddress = ubAddress;
        other.viewBytes = viewBytes;
        other.bufferId = bufferId;
        return other;
    }

    uint32_t GetSize() const { return viewBytes / sizeof(T); }
    uint32_t GetLength() const { return viewBytes; }
    void SetSize(uint32_t elements) { viewBytes = elements * sizeof(T); }
    void SetBufferLen(uint32_t bytes) { viewBytes = bytes; }
    void SetShapeInfo(const ShapeInfo& /*shape*/) {}

    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t index) {
        *this = other[index].template ReinterpretCast<T>();
    }

    // The device returns an integer, which kernels cast to a pointer.
    uint64_t GetPhyAddr(uint32_t index = 0) const { return reinterpret_cast<uint64_t>(brc::UbPointer((*this)[index])); }
};

template <typename T>
class GlobalTensor : public brc::Global {
public:
    using PrimType = T;

    // What `tensor(index)` gives, so that a read and a write can be told apart.
    struct Element {
        const GlobalTensor& tensor;
        uint64_t index;
        operator T() const { return tensor.GetValue(index); }
        template <typename U, typename = std::enable_if_t<std::is_arithmetic_v<U> && !std::is_arithmetic_v<T>>>
        explicit operator U() const {
            return static_cast<U>(tensor.GetValue(index));
        }
        Element& operator=(T value) {
            tensor.SetValue(index, value);
            return *this;
        }
    };

    GlobalTensor() : brc::Global{0, 0, brc::typeOf<T>, sizeof(T)} {}

    void SetGlobalBuffer(const T* address, uint64_t elements = 0) {
        gmAddress = reinterpret_cast<uintptr_t>(address);
        viewElements = elements;
    }

    T GetValue(uint64_t index) const {
        std::remove_const_t<T> value;
        brc::ReadGm(*this, index, &value);
        return value;
    }
    void SetValue(uint64_t index, T value) const { brc::WriteGm(*this, index, &value); }
    Element operator()(uint64_t index) const { return {*this, index}; }

    GlobalTensor operator[](uint64_t index) const {
        GlobalTensor rest = *this;
        rest.gmAddress += index * sizeof(T);
        rest.viewElements -= index < viewElements ? index : viewElements;
        return rest;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.gmAddress = gmAddress;
        other.viewElements = viewElements * sizeof(T) / sizeof(U);
        return other;
    }

    uint64_t GetSize() const { return viewElements; }
    T* GetPhyAddr(uint64_t index = 0) const { return reinterpret_cast<T*>(gmAddress + index * sizeof(T)); }

    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode /*mode*/) {}
    void SetShapeInfo(const ShapeInfo& /*shape*/) {}
};

// Hands out the UB from its start, for kernels that use no TPipe.
template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
public:
    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t elements) {
        const LocalTensor<T> tensor(position, next_, elements);
        next_ += (elements * sizeof(T) + 31) / 32 * 32;
        return tensor;
    }
    template <TPosition position, typename T, uint32_t elements>
    LocalTensor<T> Alloc() {
        return Alloc<position, T>(elements);
    }
    template <typename T>
    LocalTensor<T> Alloc(uint32_t elements) {
        return Alloc<TPosition::VECCALC, T>(elements);
    }
    template <typename T, uint32_t elements>
    LocalTensor<T> Alloc() {
        return Alloc<T>(elements);
    }
    uint32_t GetCurAddr() const { return next_; }

private:
    uint32_t next_ = 0;
};
}  // namespace AscendC

#endif
