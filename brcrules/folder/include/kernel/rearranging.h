// Vector calls that fill lanes or move them about.
#ifndef BRC_KERNEL_REARRANGING_H
#define BRC_KERNEL_REARRANGING_H

#include "operands.h"

namespace AscendC {
struct CopyRepeatParams {
    uint16_t dstStride = 1;
    uint16_t srcStride = 1;
    uint16_t dstRepeatSize = 8;
    uint16_t srcRepeatSize = 8;

    constexpr CopyRepeatParams() = default;
    constexpr CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}
};

struct BrcbRepeatParams {
    uint16_t dstBlkStride = 1;
    uint16_t dstRepStride = 8;

    constexpr BrcbRepeatParams() = default;
    constexpr BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}
};

struct GatherMaskParams {
    brc::Checked<uint8_t> src0BlockStride = 1;
    brc::Checked<uint16_t> repeatTimes = 0;
    brc::Checked<uint16_t> src0RepeatStride = 8;
    brc::Checked<uint8_t> src1RepeatStride = 8;

    constexpr GatherMaskParams() = default;
    constexpr GatherMaskParams(int64_t block, int64_t times, int64_t repeat, int64_t patternRepeat)
        : src0BlockStride(block), repeatTimes(times), src0RepeatStride(repeat), src1RepeatStride(patternRepeat) {}
};
}  // namespace AscendC

namespace brc {
Repeats Repeating(LaneMask mask, bool setsMask, Checked<uint8_t> times, const AscendC::CopyRepeatParams& params);

void FillLanes(const Local& dst, const Operand& value, const Extent& extent);
void CopyLanes(const Local& dst, const Local& src, const Extent& extent);
void CountUp(const Local& dst, double first, double step, int64_t count);
void SpreadToBlocks(const Local& dst, const Local& src, Checked<uint8_t> times, AscendC::BrcbRepeatParams params);
void GatherLanes(const Local& dst, const Local& src, const Local& offsets, uint32_t base, const Extent& extent);
void ScatterLanes(const Local& dst, const Local& src, const Local& offsets, uint32_t base, int64_t count);
uint64_t KeepLanes(const Local& dst, const Local& src, const Operand& pattern, bool counts, uint32_t count,
                   const AscendC::GatherMaskParams& params);
void Weave(const Local& dst0, const Local& dst1, const Local& src0, const Local& src1, int64_t count, bool apart);
void TransposeSquare(const Local& dst, const Local& src);
}  // namespace brc

namespace AscendC {
BRC_CALL(void Duplicate(const brc::Local& dst, const brc::Operand& value, const brc::Extent& count) {
    brc::FillLanes(dst, value, count);
})
BRC_CALL(void Duplicate(const brc::Local& dst, const brc::Operand& value, brc::LaneMask mask,
                        brc::Checked<uint8_t> times, uint16_t blockStride, brc::Checked<uint8_t> repeatStride) {
    const UnaryRepeatParams params(blockStride, 1, repeatStride.given, 0);
    brc::FillLanes(dst, value, BRC_REPEATING);
})

BRC_CALL(void Copy(const brc::Local& dst, const brc::Local& src, const brc::Extent& count) {
    brc::CopyLanes(dst, src, count);
})
BRC_CALL(void Copy(const brc::Local& dst, const brc::Local& src, BRC_REPEATS(CopyRepeatParams)) {
    brc::CopyLanes(dst, src, BRC_REPEATING);
})

BRC_CALL(void CreateVecIndex(const brc::Local& dst, double first, uint32_t count) {
    brc::CountUp(dst, first, 1, count);
})
BRC_CALL(void ArithProgression(const brc::Local& dst, double first, double step, int32_t count) {
    brc::CountUp(dst, first, step, count);
})
BRC_CALL(void Arange(const brc::Local& dst, double first, double step, int32_t count) {
    brc::CountUp(dst, first, step, count);
})

BRC_CALL(void Brcb(const brc::Local& dst, const brc::Local& src, brc::Checked<uint8_t> times,
                   const BrcbRepeatParams& params) { brc::SpreadToBlocks(dst, src, times, params); })

BRC_CALL(void Gather(const brc::Local& dst, const brc::Local& src, const brc::Local& offsets, uint32_t base,
                     const brc::Extent& count) { brc::GatherLanes(dst, src, offsets, base, count); })
BRC_CALL(void Gather(const brc::Local& dst, const brc::Local& src, const brc::Local& offsets, uint32_t base,
                     brc::LaneMask mask, brc::Checked<uint8_t> times, uint16_t repeatStride) {
    const CopyRepeatParams params(1, 1, repeatStride, 8);
    brc::GatherLanes(dst, src, offsets, base, BRC_REPEATING);
})
BRC_CALL(void Scatter(const brc::Local& dst, const brc::Local& src, const brc::Local& offsets, uint32_t base,
                      uint32_t count) { brc::ScatterLanes(dst, src, offsets, base, count); })

BRC_CALL(void GatherMask(const brc::Local& dst, const brc::Local& src, const brc::Operand& pattern, bool counts,
                         uint32_t count, const GatherMaskParams& params,
                         uint64_t& kept) { kept = brc::KeepLanes(dst, src, pattern, counts, count, params); })

BRC_CALL(void Interleave(const brc::Local& dst0, const brc::Local& dst1, const brc::Local& src0, const brc::Local& src1,
                         int32_t count) { brc::Weave(dst0, dst1, src0, src1, count, false); })
BRC_CALL(void DeInterleave(const brc::Local& dst0, const brc::Local& dst1, const brc::Local& src0,
                           const brc::Local& src1, int32_t count) { brc::Weave(dst0, dst1, src0, src1, count, true); })

BRC_CALL(void Transpose(const brc::Local& dst, const brc::Local& src) { brc::TransposeSquare(dst, src); })
}  // namespace AscendC

#endif
