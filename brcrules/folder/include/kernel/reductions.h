// Sums, maxima and minima: of everything, of each repeat, of each block, or of each pair.
#ifndef BRC_KERNEL_REDUCTIONS_H
#define BRC_KERNEL_REDUCTIONS_H

#include "rearranging.h"

namespace AscendC {
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

// The reductions by pattern are not modelled. The names are here for the kernels that only include a header with them.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
struct R {};
}  // namespace Pattern::Reduce
}  // namespace AscendC

namespace brc {
enum class Fold : uint8_t { Sum, Max, Min };
enum class FoldOver : uint8_t { All, Repeat, Block, Pair };

struct Reduction {
    const char* call;
    Fold fold;
    FoldOver over;
    AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
    int64_t dstStride = 1;  // between the results of two repeats, in units of one repeat's results

    Reduction WithIndex(bool index) const {
        return {call, fold, over, index ? AscendC::ReduceOrder::ORDER_VALUE_INDEX : order};
    }
};

void ReduceLanes(const Reduction& reduction, const Local& dst, const Local& src, const Extent& extent);
}  // namespace brc

namespace AscendC {
#define BRC_REDUCE_ALL(Name, fold)                                                                                 \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Local& src, const brc::Local& /*scratch*/, int32_t count, \
                       bool index = false) {                                                                       \
        brc::ReduceLanes(brc::Reduction{#Name, fold, brc::FoldOver::All}.WithIndex(index), dst, src, count);       \
    })                                                                                                             \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Local& src, const brc::Local& /*scratch*/,                \
                       brc::LaneMask mask, int32_t times, int32_t repeatStride, bool index = false) {              \
        const brc::Repeats repeats{mask, true, times, {{}, {1, repeatStride}}};                                    \
        brc::ReduceLanes(brc::Reduction{#Name, fold, brc::FoldOver::All}.WithIndex(index), dst, src, repeats);     \
    })

#define BRC_REDUCE_REPEATS(Name, fold, usualOrder)                                                                    \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Local& src, brc::LaneMask mask, brc::Checked<uint8_t> times, \
                       int32_t dstStride, int32_t blockStride, int32_t repeatStride,                                  \
                       ReduceOrder order = ReduceOrder::usualOrder) {                                                 \
        const CopyRepeatParams params(1, blockStride, 8, repeatStride);                                               \
        brc::ReduceLanes({#Name, fold, brc::FoldOver::Repeat, order, dstStride}, dst, src, BRC_REPEATING);            \
    })

#define BRC_REDUCE_PARTS(Name, fold, over)                                                                            \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Local& src, brc::Checked<uint8_t> times, brc::LaneMask mask, \
                       int32_t dstStride, int32_t blockStride, int32_t repeatStride) {                                \
        const CopyRepeatParams params(1, blockStride, 8, repeatStride);                                               \
        brc::ReduceLanes({#Name, fold, over, ReduceOrder::ORDER_ONLY_VALUE, dstStride}, dst, src, BRC_REPEATING);     \
    })

BRC_REDUCE_ALL(ReduceSum, brc::Fold::Sum)
BRC_REDUCE_ALL(ReduceMax, brc::Fold::Max)
BRC_REDUCE_ALL(ReduceMin, brc::Fold::Min)
BRC_REDUCE_REPEATS(WholeReduceSum, brc::Fold::Sum, ORDER_ONLY_VALUE)
BRC_REDUCE_REPEATS(WholeReduceMax, brc::Fold::Max, ORDER_VALUE_INDEX)
BRC_REDUCE_REPEATS(WholeReduceMin, brc::Fold::Min, ORDER_VALUE_INDEX)
BRC_REDUCE_PARTS(BlockReduceSum, brc::Fold::Sum, brc::FoldOver::Block)
BRC_REDUCE_PARTS(BlockReduceMax, brc::Fold::Max, brc::FoldOver::Block)
BRC_REDUCE_PARTS(BlockReduceMin, brc::Fold::Min, brc::FoldOver::Block)
BRC_REDUCE_PARTS(PairReduceSum, brc::Fold::Sum, brc::FoldOver::Pair)
#undef BRC_REDUCE_ALL
#undef BRC_REDUCE_REPEATS
#undef BRC_REDUCE_PARTS
}  // namespace AscendC

#endif
