// What every vector call takes: operands, and the extent that it covers, as a count or as masked repeats.
#ifndef BRC_KERNEL_OPERANDS_H
#define BRC_KERNEL_OPERANDS_H

#include "tensors.h"

namespace AscendC {
// Strides count blocks of 32 bytes: between the blocks of one repeat, and between repeats.
struct UnaryRepeatParams {
    brc::Checked<uint16_t> dstBlkStride = 1;
    brc::Checked<uint16_t> srcBlkStride = 1;
    brc::Checked<uint8_t> dstRepStride = 8;
    brc::Checked<uint8_t> srcRepStride = 8;

    constexpr UnaryRepeatParams() = default;
    constexpr UnaryRepeatParams(int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}
};

struct BinaryRepeatParams {
    brc::Checked<uint8_t> dstBlkStride = 1;
    brc::Checked<uint8_t> src0BlkStride = 1;
    brc::Checked<uint8_t> src1BlkStride = 1;
    brc::Checked<uint8_t> dstRepStride = 8;
    brc::Checked<uint8_t> src0RepStride = 8;
    brc::Checked<uint8_t> src1RepStride = 8;

    constexpr BinaryRepeatParams() = default;
    constexpr BinaryRepeatParams(int64_t dstBlock, int64_t src0Block, int64_t src1Block, int64_t dstRepeat,
                                 int64_t src0Repeat, int64_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat) {}
};

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
enum class MaskMode : uint8_t { NORMAL, COUNTER };
}  // namespace AscendC

namespace brc {
template <typename T>
using IfNumber = std::enable_if_t<!std::is_base_of_v<Local, T>, decltype(static_cast<double>(std::declval<T>()))>;

// A tensor, or a scalar that stands for every lane.
struct Operand {
    const Local* tensor = nullptr;
    Type scalarType = Type::Other;
    uint64_t scalarBits = 0;

    Operand() = default;
    Operand(const Local& local) : tensor(&local) {}

    template <typename T, typename = IfNumber<T>>
    Operand(const T& value) {
        if constexpr (typeOf<T> == Type::Other) {
            *this = static_cast<double>(value);
        } else {
            scalarType = typeOf<T>;
            std::memcpy(&scalarBits, &value, sizeof(T));
        }
    }

    template <typename T>
    Operand(const ComplexOf<T>& value) {
        std::memcpy(&scalarBits, &value, sizeof value);
    }
};

// The lanes of one repeat that take part: the first `count`, or those with a bit set.
struct LaneMask {
    uint64_t count = 0;
    const uint64_t* bits = nullptr;

    template <typename T, typename = IfNumber<T>>
    LaneMask(const T& lanes) : count(static_cast<uint64_t>(lanes)) {}
    LaneMask(const uint64_t* words) : bits(words) {}
};

struct Strides {
    int64_t block = 1;
    int64_t repeat = 8;
};

struct Repeats {
    LaneMask mask;
    bool setsMask;  // otherwise the mask register holds
    int64_t times;
    Strides strides[3];  // of the destination and two sources
};

Repeats Repeating(LaneMask mask, bool setsMask, Checked<uint8_t> times, const AscendC::UnaryRepeatParams& params);
Repeats Repeating(LaneMask mask, bool setsMask, Checked<uint8_t> times, const AscendC::BinaryRepeatParams& params);

// A count, or repeats. High-level calls may leave the count out, and may put a scratch tensor before it.
struct Extent {
    bool given = false;
    int64_t count = 0;
    const Repeats* repeats = nullptr;

    Extent() = default;
    Extent(const Local& /*scratch*/) {}
    Extent(const Repeats& repeated) : given(true), repeats(&repeated) {}

    template <typename T, typename = IfNumber<T>>
    Extent(const T& elements) : given(true), count(static_cast<int64_t>(elements)) {}
};

// Of a call's template options, the first is `isSetMask`.
template <auto... options>
inline constexpr bool setsMask = true;
template <auto first, auto... rest>
inline constexpr bool setsMask<first, rest...> = static_cast<bool>(first);

template <typename T>
using IfConfig = std::enable_if_t<std::is_class_v<std::remove_reference_t<T>>, int>;

void SetMaskMode(AscendC::MaskMode mode);
void SetMaskRegister(LaneMask mask);
}  // namespace brc

// Declares a call under each list of template arguments that the manual uses: types, options, a config object.
// clang-format off
#define BRC_CALL(...)                                                                                                 \
    template <typename T = void, auto... options> __VA_ARGS__                                                         \
    template <typename T, typename U, auto... options> __VA_ARGS__                                                    \
    template <typename T, const auto& config, brc::IfConfig<decltype(config)> = 0, auto... options> __VA_ARGS__       \
    template <typename T, bool, const auto& config, brc::IfConfig<decltype(config)> = 0, auto... options> __VA_ARGS__
// clang-format on

// The parameters of a call's repeated form, and what they come to.
#define BRC_REPEATS(Params) brc::LaneMask mask, brc::Checked<uint8_t> times, const Params &params
#define BRC_REPEATING brc::Repeating(mask, brc::setsMask<options...>, times, params)

namespace AscendC {
inline void SetMaskCount() { brc::SetMaskMode(MaskMode::COUNTER); }
inline void SetMaskNorm() { brc::SetMaskMode(MaskMode::NORMAL); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    const uint64_t words[2] = {low, high};
    brc::SetMaskRegister(words);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes) {
    brc::SetMaskRegister(lanes);
}

inline void ResetMask() { SetVectorMask<void>(UINT64_MAX, UINT64_MAX); }
}  // namespace AscendC

inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<void>(high, low); }

#endif
