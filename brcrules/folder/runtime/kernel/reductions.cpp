// Sums, maxima and minima. Sums are taken in double and rounded once, where the device adds in a tree.
#include <cmath>

#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
using AscendC::ReduceOrder;

// How many lanes give one result.
int64_t GroupLanes(FoldOver over, const Walk& walk, int64_t elementBytes) {
    switch (over) {
        case FoldOver::All:
            return INT64_MAX;
        case FoldOver::Repeat:
            return walk.PerRepeat();
        case FoldOver::Block:
            return blockBytes / elementBytes;
        default:
            return 2;
    }
}

void StoreFolded(const Reduction& reduction, const Local& dst, int64_t slot, Folded folded) {
    const ReduceOrder order = reduction.order;
    const int64_t size = dst.elementBytes;
    const bool both = order == ReduceOrder::ORDER_VALUE_INDEX || order == ReduceOrder::ORDER_INDEX_VALUE;
    const int64_t bytes = both ? 2 * size : order == ReduceOrder::ORDER_ONLY_INDEX ? 4 : size;
    uint8_t* to = UbAccess(dst, {slot * bytes, (slot + 1) * bytes}, Use::Write, size) + slot * bytes;
    if (order != ReduceOrder::ORDER_ONLY_INDEX) {
        StoreLanes(to + (order == ReduceOrder::ORDER_INDEX_VALUE ? size : 0), dst.elementType, &folded.value, 1);
    }
    if (order != ReduceOrder::ORDER_ONLY_VALUE) {
        std::memcpy(to + (order == ReduceOrder::ORDER_VALUE_INDEX ? size : 0), &folded.index, both ? size : bytes);
    }
}
}  // namespace

void FoldIn(Folded& folded, Folded next, Fold fold) {
    if (fold == Fold::Sum) {
        folded.value += next.value;
    } else if (std::isnan(next.value) || (fold == Fold::Max ? next.value > folded.value : next.value < folded.value)) {
        folded = next;
    }
}

void ReduceLanes(const Reduction& reduction, const Local& dst, const Local& src, const Extent& extent) {
    BeginCall(reduction.call);
    const Walk walk(extent, src.elementBytes);
    const Placed from = walk.Place(src, 1, Use::Read);
    const int64_t group = GroupLanes(reduction.over, walk, src.elementBytes);
    const int64_t perRepeat = std::max<int64_t>(walk.PerRepeat() / group, 1);
    std::vector<std::pair<int64_t, Folded>> results;  // each with the number of its group
    std::vector<double> values;
    for (const Piece& piece : walk.Pieces()) {
        values.resize(run.withData ? piece.length : 1);
        LoadLanes(values.data(), from.At(piece), src.elementType, static_cast<int64_t>(values.size()));
        int64_t index = walk.Index(piece);
        for (const double value : values) {
            const Folded next{value, index % group};
            if (results.empty() || results.back().first != index / group) {
                results.emplace_back(index / group, next);
            } else {
                FoldIn(results.back().second, next, reduction.fold);
            }
            ++index;
        }
    }
    for (const auto& [number, folded] : results) {
        StoreFolded(reduction, dst, number / perRepeat * reduction.dstStride * perRepeat + number % perRepeat, folded);
    }
}
}  // namespace brc
