#include "lanes.h"

#include "findings.h"

namespace brc {
namespace {
constexpr int64_t maskLanes = 128;

// Only one call is under way at a time, so all share this and none allocates.
std::vector<Piece> sharedPieces;

std::array<uint64_t, 2> FirstLanes(uint64_t count) {
    const auto word = [](uint64_t lanes) { return lanes >= 64 ? UINT64_MAX : (uint64_t{1} << lanes) - 1; };
    return {word(count), word(count > 64 ? count - 64 : 0)};
}

Strides StridesOf(Checked<uint16_t> block, Checked<uint8_t> repeat, int64_t times) {
    return {block, times > 1 ? Narrowed("repeat stride", repeat) : static_cast<uint8_t>(repeat)};
}

int64_t TimesOf(Checked<uint8_t> times) {
    core->call = "a vector call";
    // In counter mode the number of repeats follows from the count.
    return core->maskMode == AscendC::MaskMode::COUNTER ? times.given : Narrowed("repeatTime", times);
}
}  // namespace

Repeats Repeating(LaneMask mask, bool setsMask, Checked<uint8_t> times, const AscendC::UnaryRepeatParams& params) {
    const int64_t count = TimesOf(times);
    const Strides src = StridesOf(params.srcBlkStride, params.srcRepStride, count);
    return {mask, setsMask, count, {StridesOf(params.dstBlkStride, params.dstRepStride, count), src, src}};
}

Repeats Repeating(LaneMask mask, bool setsMask, Checked<uint8_t> times, const AscendC::BinaryRepeatParams& params) {
    const int64_t count = TimesOf(times);
    const auto strides = [&](Checked<uint8_t> block, Checked<uint8_t> repeat) {
        return StridesOf(Narrowed("block stride", block), repeat, count);
    };
    return {mask,
            setsMask,
            count,
            {strides(params.dstBlkStride, params.dstRepStride), strides(params.src0BlkStride, params.src0RepStride),
             strides(params.src1BlkStride, params.src1RepStride)}};
}

Repeats Repeating(LaneMask mask, bool setsMask, Checked<uint8_t> times, const AscendC::CopyRepeatParams& params) {
    const Strides src{params.srcStride, params.srcRepeatSize};
    return {mask, setsMask, TimesOf(times), {{params.dstStride, params.dstRepeatSize}, src, src}};
}

void SetMaskMode(AscendC::MaskMode mode) { core->maskMode = mode; }

void SetMaskRegister(LaneMask mask) {
    if (mask.bits != nullptr) {
        core->mask = {mask.bits[0], mask.bits[1]};
    } else if (core->maskMode == AscendC::MaskMode::COUNTER) {
        core->mask = {mask.count, 0};
    } else {
        core->mask = FirstLanes(mask.count);
    }
}

Walk::Walk(const Extent& extent, int64_t widestBytes)
    : repeats_(extent.repeats), perRepeat_(repeatBytes / widestBytes), pieces_(sharedPieces) {
    pieces_.clear();
    if (repeats_ == nullptr) {
        // A call with a count leaves every lane of the mask register on.
        if (core->maskMode == AscendC::MaskMode::NORMAL) {
            core->mask = {UINT64_MAX, UINT64_MAX};
        }
        if (Within("count", extent.count, 0, machine.limits.count) && extent.count > 0) {
            pieces_.push_back({0, 0, extent.count});
        }
        return;
    }
    perRepeat_ = std::min(perRepeat_, maskLanes);
    const bool counts = core->maskMode == AscendC::MaskMode::COUNTER;
    if (repeats_->setsMask) {
        if (!counts && repeats_->mask.bits == nullptr) {
            Within("mask", static_cast<int64_t>(repeats_->mask.count), 0, perRepeat_);
        }
        SetMaskRegister(repeats_->mask);
    }
    const auto packed = [](const Strides& strides) { return strides.block == 1; };
    const bool dense = std::all_of(std::begin(repeats_->strides), std::end(repeats_->strides), packed);
    const int64_t longest = dense ? perRepeat_ : blockBytes / widestBytes;
    if (!counts) {
        for (int64_t repeat = 0; repeat < std::min(repeats_->times, ubRoom); ++repeat) {
            AddRepeat(repeat, core->mask, longest);
        }
        return;
    }
    // A longer count leaves the UB anyway.
    const auto count = static_cast<int64_t>(std::min<uint64_t>(core->mask[0], ubRoom));
    for (int64_t repeat = 0; repeat * perRepeat_ < count; ++repeat) {
        AddRepeat(repeat, FirstLanes(count - repeat * perRepeat_), longest);
    }
}

void Walk::AddRepeat(int64_t repeat, const std::array<uint64_t, 2>& mask, int64_t longest) {
    const std::array<uint64_t, 2> all = FirstLanes(perRepeat_);
    if (longest == perRepeat_ && (mask[0] & all[0]) == all[0] && (mask[1] & all[1]) == all[1]) {
        pieces_.push_back({repeat, 0, perRepeat_});
        return;
    }
    bool extends = false;
    for (int64_t lane = 0; lane < perRepeat_; ++lane) {
        const bool on = (mask[lane / 64] >> (lane % 64) & 1U) != 0;
        if (on && extends && lane % longest != 0) {
            ++pieces_.back().length;
        } else if (on) {
            pieces_.push_back({repeat, lane, 1});
        }
        extends = on;
    }
}

Placed Walk::Place(const Local& tensor, int position, Use use) const {
    Placed placed{nullptr, tensor.elementBytes, repeats_ != nullptr ? repeats_->strides[position] : Strides{}};
    Range touched;
    for (const Piece& piece : pieces_) {
        const int64_t start = placed.Offset(piece.repeat, piece.lane);
        touched = touched.Joined({start, start + piece.length * placed.elementBytes});
    }
    placed.start = UbAccess(tensor, touched, use);
    return placed;
}

Feed::Feed(const Walk& walk, const Operand& operand, int position, Type type, bool single)
    : type_(type), single_(single || operand.tensor == nullptr) {
    if (operand.tensor == nullptr) {
        scalar_ = run.withData ? ScalarAs(operand, type) : 0;
        return;
    }
    const Local& tensor = *operand.tensor;
    type_ = tensor.elementType;
    if (single) {
        std::memcpy(&scalar_, UbAccess(tensor, {0, tensor.elementBytes}, Use::Read, 1), tensor.elementBytes);
    } else {
        placed_ = walk.Place(tensor, position, Use::Read);
    }
}
}  // namespace brc
