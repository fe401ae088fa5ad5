// Loads and stores between registers and the UB.
#ifndef BRC_KERNEL_REGISTER_MOVES_H
#define BRC_KERNEL_REGISTER_MOVES_H

#include "registers.h"

namespace AscendC::Reg {
#define BRC_DIST(name, spread, memoryBytes, laneBytes) \
    DIST_##name = brc::Distribution(brc::Spread::spread, memoryBytes, laneBytes)

// A size of 0 is that of the register's own elements.
enum class LoadDist : int32_t {
    BRC_DIST(NORM, Plain, 0, 0),
    BRC_DIST(BRC_B8, Repeated, 1, 1),
    BRC_DIST(BRC_B16, Repeated, 2, 2),
    BRC_DIST(BRC_B32, Repeated, 4, 4),
    BRC_DIST(BLK, Repeated, 32, 32),
    BRC_DIST(UNPACK_B8, Plain, 1, 2),
    BRC_DIST(UNPACK_B16, Plain, 2, 4),
    BRC_DIST(UNPACK_B32, Plain, 4, 8),
    BRC_DIST(UNPACK4_B8, Plain, 1, 4),
    BRC_DIST(DINTLV_B8, Woven, 1, 1),
    BRC_DIST(DINTLV_B16, Woven, 2, 2),
    BRC_DIST(DINTLV_B32, Woven, 4, 4),
};

enum class StoreDist : int32_t {
    BRC_DIST(NORM, Plain, 0, 0),
    BRC_DIST(NORM_B8, Plain, 1, 1),
    BRC_DIST(NORM_B16, Plain, 2, 2),
    BRC_DIST(NORM_B32, Plain, 4, 4),
    BRC_DIST(FIRST_ELEMENT_B8, First, 1, 1),
    BRC_DIST(FIRST_ELEMENT_B16, First, 2, 2),
    BRC_DIST(FIRST_ELEMENT_B32, First, 4, 4),
    BRC_DIST(PACK_B16, Plain, 1, 2),
    BRC_DIST(PACK_B32, Plain, 2, 4),
    BRC_DIST(PACK_B64, Plain, 4, 8),
    BRC_DIST(PACK4_B32, Plain, 1, 4),
    BRC_DIST(INTLV_B8, Woven, 1, 1),
    BRC_DIST(INTLV_B16, Woven, 2, 2),
    BRC_DIST(INTLV_B32, Woven, 4, 4),
};
#undef BRC_DIST

// From pairs of a loop's index and its stride in elements.
template <typename T, typename... Rest>
AddrReg CreateAddrReg(uint16_t index, uint32_t stride, Rest... rest) {
    AddrReg offset{static_cast<int64_t>(sizeof(T) * index * stride)};
    if constexpr (sizeof...(Rest) > 0) {
        offset.byteOffset += CreateAddrReg<T>(rest...).byteOffset;
    }
    return offset;
}

#define BRC_DIST_OF(Dist) static_cast<int>(brc::optionOr<Dist::DIST_NORM, options...>)
#define BRC_MOVE_CALL template <typename T = void, auto... options, typename E, typename R, const RegTrait& trait>

// The forms with a stride move the pointer on afterwards.
#define BRC_LOADS(Name)                                                                                   \
    BRC_MOVE_CALL void Name(RegTensor<R, trait>& dst, const E* from, AddrReg offset = {0}) {              \
        brc::RegisterLoad(dst, nullptr, reinterpret_cast<const uint8_t*>(from) + offset.byteOffset,       \
                          BRC_DIST_OF(LoadDist), true);                                                   \
    }                                                                                                     \
    BRC_MOVE_CALL void Name(RegTensor<R, trait>& dst, E*& from, int32_t stride) {                         \
        brc::RegisterLoad(dst, nullptr, std::exchange(from, from + stride), BRC_DIST_OF(LoadDist), true); \
    }                                                                                                     \
    BRC_MOVE_CALL void Name(RegTensor<R, trait>& dst, RegTensor<R, trait>& odd, const E* from) {          \
        const brc::Register second = odd;                                                                 \
        brc::RegisterLoad(dst, &second, from, BRC_DIST_OF(LoadDist), true);                               \
    }

#define BRC_STORES(Name)                                                                                             \
    BRC_MOVE_CALL void Name(E* to, const RegTensor<R, trait>& src, const MaskReg& mask) {                            \
        brc::RegisterStore(to, src, nullptr, BRC_DIST_OF(StoreDist), mask, true);                                    \
    }                                                                                                                \
    BRC_MOVE_CALL void Name(E* to, const RegTensor<R, trait>& src, AddrReg offset, const MaskReg& mask) {            \
        brc::RegisterStore(reinterpret_cast<uint8_t*>(to) + offset.byteOffset, src, nullptr, BRC_DIST_OF(StoreDist), \
                           mask, true);                                                                              \
    }                                                                                                                \
    BRC_MOVE_CALL void Name(E*& to, const RegTensor<R, trait>& src, int32_t stride, const MaskReg& mask) {           \
        brc::RegisterStore(std::exchange(to, to + stride), src, nullptr, BRC_DIST_OF(StoreDist), mask, true);        \
    }                                                                                                                \
    BRC_MOVE_CALL void Name(E* to, const RegTensor<R, trait>& src, const RegTensor<R, trait>& odd,                   \
                            const MaskReg& mask) {                                                                   \
        const brc::Register second = odd;                                                                            \
        brc::RegisterStore(to, src, &second, BRC_DIST_OF(StoreDist), mask, true);                                    \
    }

#define BRC_UNALIGNED_LOADS(Name)                                                                           \
    template <typename T = void, typename E>                                                                \
    void Name##Pre(UnalignReg& /*carried*/, const E* /*from*/) {}                                           \
    BRC_MOVE_CALL void Name(RegTensor<R, trait>& dst, UnalignReg& /*carried*/, const E* from) {             \
        brc::RegisterLoad(dst, nullptr, from, 0, false);                                                    \
    }                                                                                                       \
    BRC_MOVE_CALL void Name(RegTensor<R, trait>& dst, UnalignReg& /*carried*/, E*& from, uint32_t stride) { \
        brc::RegisterLoad(dst, nullptr, std::exchange(from, from + stride), 0, false);                      \
    }

#define BRC_UNALIGNED_STORES(Name)                                                                             \
    BRC_MOVE_CALL void Name(E*& to, const RegTensor<R, trait>& src, UnalignReg& /*carried*/, uint32_t count) { \
        const MaskReg mask = brc::FirstLanesMask(count, sizeof src / sizeof(R));                               \
        brc::RegisterStore(std::exchange(to, to + count), src, nullptr, 0, mask, false);                       \
    }                                                                                                          \
    template <typename T = void, auto... options, typename E>                                                  \
    void Name##Post(E*& to, UnalignReg& /*carried*/, int32_t stride) {                                         \
        to += stride;                                                                                          \
    }

// The pointer says how wide an element is. It may be narrower than a lane.
#define BRC_GATHER(Name)                                                                    \
    template <typename... Spelt, typename E>                                                \
    void Name(brc::Register dst, const E* base, brc::Register index, const MaskReg& mask) { \
        brc::RegisterGather(dst, base, sizeof(E), index, mask);                             \
    }

#define BRC_SCATTER(Name)                                                             \
    template <typename... Spelt, typename E>                                          \
    void Name(E* base, brc::Register src, brc::Register index, const MaskReg& mask) { \
        brc::RegisterScatter(base, sizeof(E), src, index, mask);                      \
    }

// From the lanes of another register.
template <typename... Spelt>
void Gather(brc::Register dst, brc::Register src, brc::Register index) {
    brc::RegisterShuffle(dst, src, index);
}

BRC_LOADS(LoadAlign)
BRC_STORES(StoreAlign)
BRC_UNALIGNED_LOADS(LoadUnAlign)
BRC_UNALIGNED_STORES(StoreUnAlign)
BRC_GATHER(Gather)
BRC_SCATTER(Scatter)

// The older names.
BRC_LOADS(DataCopy)
BRC_STORES(DataCopy)
BRC_UNALIGNED_LOADS(DataCopyUnAlign)
BRC_UNALIGNED_STORES(DataCopyUnAlign)
BRC_GATHER(DataCopyGather)
BRC_SCATTER(DataCopyScatter)
}  // namespace AscendC::Reg

#endif
