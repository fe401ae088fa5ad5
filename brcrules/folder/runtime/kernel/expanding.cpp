// The two ways to broadcast: NDDMA on the way into the UB, and Broadcast within it.
#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
// One loop of a strided copy, in elements.
struct Axis {
    int64_t size;
    int64_t srcStride;
    int64_t dstStride;
    int64_t left = 0;
    int64_t right = 0;

    int64_t Padded() const { return left + size + right; }
};

using Axes = std::vector<Axis>;  // innermost first

int64_t SourceReach(const Axes& axes) {
    int64_t reach = 1;
    for (const Axis& axis : axes) {
        reach += (axis.size - 1) * axis.srcStride;
    }
    return reach;
}

int64_t DestinationReach(const Axes& axes, size_t count) {
    int64_t reach = 1;
    for (size_t k = 0; k < count; ++k) {
        reach += (axes[k].Padded() - 1) * axes[k].dstStride;
    }
    return reach;
}

// Copies through the loops. Padding takes `constant`, or else the nearest element.
template <typename T>
void CopyAxes(T* to, const T* from, const Axes& axes, size_t count, const T* constant, bool inPadding) {
    const Axis& axis = axes[count - 1];
    if (count == 1 && axis.Padded() == axis.size && !inPadding) {
        for (int64_t at = 0; at < axis.size; ++at) {
            std::memcpy(to + at * axis.dstStride, from + at * axis.srcStride, sizeof(T));
        }
        return;
    }
    for (int64_t at = 0; at < axis.Padded(); ++at) {
        const int64_t nearest = std::clamp<int64_t>(at - axis.left, 0, axis.size - 1);
        const bool pads = inPadding || (constant != nullptr && nearest != at - axis.left);
        if (count == 1) {
            std::memcpy(to + at * axis.dstStride, pads ? constant : from + nearest * axis.srcStride, sizeof(T));
        } else {
            CopyAxes(to + at * axis.dstStride, from + nearest * axis.srcStride, axes, count - 1, constant, pads);
        }
    }
}

void CopyStrided(uint8_t* to, const uint8_t* from, Axes axes, int64_t elementBytes, const void* constant) {
    const auto idle = [](const Axis& axis) { return axis.Padded() == 1; };
    axes.erase(std::remove_if(axes.begin(), axes.end() - 1, idle), axes.end() - 1);
    WithWidth(elementBytes, [&](auto element) {
        using T = decltype(element);
        CopyAxes(reinterpret_cast<T*>(to), reinterpret_cast<const T*>(from), axes, axes.size(),
                 static_cast<const T*>(constant), false);
    });
}

Axes ReadLoops(const NdLoops& loops, const AscendC::NdDmaConfig& config) {
    const Limits& limits = machine.limits;
    const auto padding = [](uint16_t everywhere, Checked<uint8_t> own) {
        return everywhere == AscendC::NdDmaConfig::unsetPad ? Narrowed("padding", own) : everywhere;
    };
    bool fits = Within("number of axes", loops.axes, 1, limits.nddmaAxes);
    Axes axes;
    for (int k = 0; k < loops.axes; ++k) {
        const Axis axis{Narrowed("loopSize", loops.sizes[k]), loops.srcStrides[k].given,
                        Narrowed("loopDstStride", loops.dstStrides[k]), padding(config.loopLpSize, loops.left[k]),
                        padding(config.loopRpSize, loops.right[k])};
        fits = Within("loopSize", axis.size, 0, limits.nddmaLoop) && fits;
        fits = Within("loopDstStride", axis.dstStride, 0, limits.nddmaLoop) && fits;
        fits = Within("loopSrcStride", axis.srcStride, 0, limits.nddmaSource) && fits;
        axes.push_back(axis);
    }
    if (!fits) {
        StopCore();
    }
    return axes;
}

void CheckLoopsApart(const Axes& axes) {
    const auto descends = [](const Axis& inner, const Axis& outer) { return outer.dstStride < inner.dstStride; };
    if (std::adjacent_find(axes.begin(), axes.end(), descends) != axes.end()) {
        return;
    }
    for (size_t k = 0; k < axes.size(); ++k) {
        if (axes[k].Padded() > 1 && axes[k].dstStride < DestinationReach(axes, k)) {
            Fault({"limit"}, "NDDMA's loop %zu steps by %" PRId64 ", but the loops inside it cover %" PRId64, k,
                  axes[k].dstStride, DestinationReach(axes, k));
        }
    }
}

// The library merges neighbouring axes that all repeat, or all do not.
void CheckMergedAxes(const AscendC::BroadcastTiling& tiling) {
    int64_t merged = 1;
    for (uint32_t k = 0; k < tiling.rank; ++k) {
        const auto same = [&](uint32_t axis) { return tiling.srcShape[axis] == tiling.dstShape[axis]; };
        merged = (k > 0 && same(k) == same(k - 1) ? merged : 1) * tiling.dstShape[k];
        if (!Within("run of neighbouring axes", merged, 0, machine.limits.broadcastRun)) {
            return;
        }
    }
}
}  // namespace

void CopyNd(const Local& dst, const Global& src, const NdLoops& loops, const AscendC::NdDmaConfig& config,
            const void* constant) {
    BeginCall("NDDMA");
    Needs("NDDMA");
    const Axes axes = ReadLoops(loops, config);
    if (std::any_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.size == 0; })) {
        Remark({"empty_transfer"}, "NDDMA moves nothing");
        return;
    }
    const int64_t size = dst.elementBytes;
    const int64_t span = SourceReach(axes) * size;
    Within("span in bytes", span, 0, machine.limits.nddmaSource + 1);
    CheckLoopsApart(axes);
    // The manual does not say that the destination must be aligned to a block.
    uint8_t* to = UbAccess(dst, {0, DestinationReach(axes, axes.size()) * size}, Use::Write, size);
    const uint8_t* from = GmView(src.gmAddress, span);
    if (run.withData) {
        CopyStrided(to, from, axes, size, config.isNearestValueMode ? nullptr : constant);
    }
}

AscendC::BroadcastTiling PlanBroadcast(uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool padded) {
    core->call = "Broadcast";
    if (!Within("rank", rank, 1, machine.limits.broadcastAxes)) {
        StopCore();
    }
    AscendC::BroadcastTiling tiling;
    tiling.rank = rank;
    tiling.srcInnerPad = padded;
    std::copy_n(dstShape, rank, tiling.dstShape);
    std::copy_n(srcShape, rank, tiling.srcShape);
    return tiling;
}

void BroadcastLanes(const Local& dst, const Local& src, const AscendC::BroadcastTiling& tiling, bool atRunTime) {
    BeginCall("Broadcast");
    Needs("Broadcast");
    if (atRunTime) {
        Needs("Broadcast with shapes given at run time");
    } else if (tiling.rank > 2) {
        Needs("Broadcast of more than two axes");
    }
    if (!Within("rank", tiling.rank, 1, machine.limits.broadcastAxes) ||
        !Within("srcInnerPad", static_cast<int64_t>(tiling.srcInnerPad), 0, 0)) {
        StopCore();
    }
    Axes axes;
    int64_t srcElements = 1;
    int64_t dstElements = 1;
    for (uint32_t k = tiling.rank; k-- > 0;) {
        const int64_t from = tiling.srcShape[k];
        const int64_t to = tiling.dstShape[k];
        if (from != 1 && from != to) {
            Fault({"limit"}, "Broadcast cannot take axis %u from %" PRId64 " to %" PRId64, k, from, to);
            StopCore();
        }
        axes.push_back({to, from == 1 ? 0 : srcElements, dstElements});
        srcElements = std::min(srcElements * from, machine.limits.count);
        dstElements = std::min(dstElements * to, machine.limits.count);
    }
    if (dstElements == 0) {
        Remark({"empty_transfer"}, "Broadcast moves nothing");
        return;
    }
    CheckMergedAxes(tiling);
    const int64_t size = dst.elementBytes;
    const uint8_t* from = UbAccess(src, {0, srcElements * size}, Use::Read);
    uint8_t* to = UbAccess(dst, {0, dstElements * size}, Use::Write);
    if (dst.bufferId == src.bufferId && from < to + dstElements * size && to < from + srcElements * size) {
        Fault({"limit"}, "the source and the destination of Broadcast overlap");
    }
    const bool equal = srcElements == dstElements;
    if (equal) {
        Remark({"equal_broadcast"}, "Broadcast is between equal shapes, which the library treats as a copy");
    }
    if (run.withData && equal && machine.strict) {
        std::memset(to, run.junk, dstElements * size);
    } else if (run.withData) {
        CopyStrided(to, from, axes, size, nullptr);
    }
}
}  // namespace brc
