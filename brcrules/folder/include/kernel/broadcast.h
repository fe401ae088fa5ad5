// Broadcast within the UB, with the rank known at compile time or at run time.
#ifndef BRC_KERNEL_BROADCAST_H
#define BRC_KERNEL_BROADCAST_H

#include "tensors.h"

namespace AscendC {
// What GetBroadcastTilingInfo works out. The device's Broadcast goes by this and not by the shapes passed beside it.
struct BroadcastTiling {
    static constexpr uint32_t room = 16;
    uint32_t rank = 0;
    uint32_t dstShape[room] = {};
    uint32_t srcShape[room] = {};
    bool srcInnerPad = false;
};
}  // namespace AscendC

namespace brc {
AscendC::BroadcastTiling PlanBroadcast(uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool padded);
void BroadcastLanes(const Local& dst, const Local& src, const AscendC::BroadcastTiling& tiling, bool atRunTime);
}  // namespace brc

namespace AscendC {
template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool srcInnerPad,
                            BroadcastTiling& tiling) {
    tiling = brc::PlanBroadcast(constRank < 0 ? rank : constRank, dstShape, srcShape, srcInnerPad);
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr,
          bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* /*dstShape*/,
               const uint32_t* /*srcShape*/, const BroadcastTiling* tiling) {
    brc::BroadcastLanes(dst, src, *tiling, true);
}

template <typename T, int32_t rank, int32_t axis, bool reusesSource = false, typename... Scratch>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const Scratch&... /*scratch*/) {
    brc::BroadcastLanes(dst, src, brc::PlanBroadcast(rank, dstShape, srcShape, false), false);
}

// The older spelling.
template <typename T, int32_t rank, int32_t axis, bool reusesSource = false, typename... Scratch>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const Scratch&... /*scratch*/) {
    Broadcast<T, rank, axis>(dst, src, dstShape, srcShape);
}
}  // namespace AscendC

#endif
