// DataCopy and DataCopyPad.
#include "findings.h"

namespace brc {
namespace {
using AscendC::DataCopyMVType;

// `count` runs of `bytes`, whose starts are a pitch apart at each end.
struct Rows {
    int64_t count;
    int64_t bytes;
    int64_t dstPitch;
    int64_t srcPitch;

    Range Span(int64_t pitch) const { return {0, (count - 1) * pitch + bytes}; }
};

int64_t ElementBytes(End end) { return end.local != nullptr ? end.local->elementBytes : end.global->elementBytes; }

bool MovesNothing(int64_t count, int64_t bytes) {
    if (count == 0 || bytes == 0) {
        Remark({"empty_transfer"}, "%s moves nothing", core->call);
    }
    return count <= 0 || bytes <= 0;
}

void Move(End dst, End src, Rows rows) {
    if (dst.global != nullptr && src.global != nullptr) {
        NotModelled("from GM to GM");
    }
    const uint8_t* from = src.local != nullptr ? UbAccess(*src.local, rows.Span(rows.srcPitch), Use::Read) : nullptr;
    uint8_t* to = dst.local != nullptr ? UbAccess(*dst.local, rows.Span(rows.dstPitch), Use::Write) : nullptr;
    if (rows.srcPitch == rows.bytes && rows.dstPitch == rows.bytes) {
        rows = {1, rows.count * rows.bytes, 0, 0};
    }
    CountWork(rows.count);
    for (int64_t row = 0; row < rows.count; ++row) {
        if (src.global != nullptr) {
            GmRead(src.global->gmAddress + row * rows.srcPitch, rows.bytes, to + row * rows.dstPitch);
        } else if (dst.global != nullptr) {
            GmWrite(dst.global->gmAddress + row * rows.dstPitch, rows.bytes, from + row * rows.srcPitch);
        } else if (run.withData) {
            std::memmove(to + row * rows.dstPitch, from + row * rows.srcPitch, rows.bytes);
        }
    }
}

void Repeat(uint8_t* to, int64_t bytes, const void* element, int64_t elementBytes) {
    for (int64_t at = 0; at + elementBytes <= bytes; at += elementBytes) {
        std::memmove(to + at, element, elementBytes);
    }
}

// A DataCopyPad whose arguments have been checked. Gaps and padding are in bytes.
struct Padded {
    int64_t count;
    int64_t bytes;
    int64_t gmGap;
    int64_t ubGap;
    int64_t left;
    int64_t right;
    bool compact;
    const uint64_t* value;  // to pad with, if one is given

    int64_t UbRow() const { return compact ? bytes : RoundUp(left + bytes + right, blockBytes); }
};

void PadIn(const Local& dst, uintptr_t src, const Padded& copy) {
    const int64_t pitch = copy.UbRow() + copy.ubGap;
    const int64_t end = RoundUp((copy.count - 1) * pitch + copy.UbRow(), blockBytes);
    uint8_t* to = UbAccess(dst, {0, end}, Use::Write);
    const uint64_t junk = UINT64_MAX / UINT8_MAX * run.junk;
    CountWork(copy.count);
    for (int64_t row = 0; row < copy.count; ++row) {
        uint8_t* start = to + row * pitch;
        uint8_t* data = start + copy.left;
        GmRead(src + row * (copy.bytes + copy.gmGap), copy.bytes, data);
        if (run.withData) {
            // With no padding asked for, the block's first element fills it up.
            const void* filler = copy.value != nullptr ? copy.value : &junk;
            filler = copy.left == 0 && copy.right == 0 && !(copy.compact && copy.value != nullptr) ? data : filler;
            const uint8_t* stop = row == copy.count - 1 ? to + end : start + copy.UbRow();
            Repeat(start, copy.left, filler, dst.elementBytes);
            Repeat(data + copy.bytes, stop - data - copy.bytes, filler, dst.elementBytes);
        }
    }
}

void CheckGaps(const Padded& copy) {
    const Limits& limits = machine.limits;
    if (copy.count > 1) {
        Within("gap in GM", copy.gmGap, -copy.bytes, limits.copyGmGap);
        if (!Within("gap in the UB", copy.ubGap / blockBytes, 0, limits.copyUbGap)) {
            StopCore();
        }
        if (copy.gmGap < 0) {
            Needs("DataCopyPad with a negative gap");
        }
    }
}

template <typename Body>
void InLoops(DataCopyMVType direction, Body body) {
    const AscendC::LoopModeParams& loops = core->loops[static_cast<size_t>(direction)];
    for (int64_t outer = 0; outer < loops.loop2Size.given; ++outer) {
        for (int64_t inner = 0; inner < loops.loop1Size.given; ++inner) {
            body(outer * loops.loop2DstStride.given + inner * loops.loop1DstStride.given,
                 outer * loops.loop2SrcStride.given + inner * loops.loop1SrcStride.given);
        }
    }
}

Local Skipping(Local tensor, int64_t bytes) {
    tensor.ubAddress += bytes;
    return tensor;
}
}  // namespace

void CopyCount(End dst, End src, Checked<uint32_t> count) {
    BeginCall("DataCopy");
    const int64_t asked = Narrowed("count", count) * ElementBytes(dst);
    const int64_t bytes = asked / blockBytes * blockBytes;
    if (bytes != asked) {
        Remark({dst.global != nullptr ? "store_rounded_down" : "load_rounded_down"},
               "DataCopy is given %" PRId64 " bytes, and moves only whole blocks: %" PRId64, asked, bytes);
    }
    if (!MovesNothing(1, asked) && bytes > 0) {
        Move(dst, src, {1, bytes, 0, 0});
    }
}

void CopyBlocks(End dst, End src, const AscendC::DataCopyParams& blocks) {
    BeginCall("DataCopy");
    const int64_t count = Narrowed("blockCount", blocks.blockCount);
    const int64_t bytes = Narrowed("blockLen", blocks.blockLen) * blockBytes;
    Within("blockCount", count, 0, machine.limits.copyBlocks);
    if (MovesNothing(count, bytes)) {
        return;
    }
    const int64_t dstGap = count > 1 ? Narrowed("dstStride", blocks.dstStride) : 0;
    const int64_t srcGap = count > 1 ? Narrowed("srcStride", blocks.srcStride) : 0;
    Move(dst, src, {count, bytes, bytes + dstGap * blockBytes, bytes + srcGap * blockBytes});
}

AscendC::DataCopyExtParams WidenBlocks(const AscendC::DataCopyParams& blocks) {
    core->call = "DataCopyPad";
    const bool gaps = blocks.blockCount > 1;
    return {blocks.blockCount, Narrowed("blockLen", blocks.blockLen),
            gaps ? Narrowed("srcStride", blocks.srcStride) : 0, gaps ? Narrowed("dstStride", blocks.dstStride) : 0, 0};
}

void CopyPadded(End dst, End src, const AscendC::DataCopyExtParams& blocks, const AscendC::DataCopyPadParams& padding,
                AscendC::PaddingMode mode) {
    BeginCall("DataCopyPad");
    Needs("DataCopyPad");
    const bool inwards = dst.local != nullptr;
    const int64_t size = ElementBytes(dst);
    Padded copy{};
    copy.count = Narrowed("blockCount", blocks.blockCount);
    copy.bytes = Narrowed("blockLen", blocks.blockLen);
    copy.compact = mode == AscendC::PaddingMode::Compact;
    copy.gmGap = inwards ? blocks.srcStride : blocks.dstStride;
    copy.value = padding.isPad ? &padding.paddingValue : core->hasPadValue ? &core->padValue : nullptr;
    if (copy.compact) {
        Needs("DataCopyPad in compact mode");
    } else {
        copy.ubGap = copy.count > 1 ? (inwards ? blocks.dstStride : blocks.srcStride) * blockBytes : 0;
        copy.left = Narrowed("leftPadding", padding.leftPadding) * size;
        copy.right = Narrowed("rightPadding", padding.rightPadding) * size;
    }
    Within("blockCount", copy.count, 0, machine.limits.copyBlocks);
    Within("blockLen", copy.bytes, 0, machine.limits.copyBytes);
    Within("padding in bytes", std::max(copy.left, copy.right), 0, machine.limits.copyPaddingBytes);
    if (copy.bytes % size != 0) {
        Remark({"part_of_an_element"},
               "DataCopyPad's blockLen is %" PRId64 ", which is not whole elements of %" PRId64 " bytes", copy.bytes,
               size);
    }
    if (MovesNothing(copy.count, copy.bytes)) {
        return;
    }
    CheckGaps(copy);
    if (inwards) {
        InLoops(DataCopyMVType::OUT_TO_UB, [&](int64_t dstSkip, int64_t srcSkip) {
            PadIn(Skipping(*dst.local, dstSkip), src.global->gmAddress + srcSkip, copy);
        });
        return;
    }
    InLoops(DataCopyMVType::UB_TO_OUT, [&](int64_t dstSkip, int64_t srcSkip) {
        Global to = *dst.global;
        to.gmAddress += dstSkip;
        Move(to, Skipping(*src.local, srcSkip),
             {copy.count, copy.bytes, copy.bytes + copy.gmGap, copy.UbRow() + copy.ubGap});
    });
}

void KeepPadValue(uint64_t bits) {
    core->hasPadValue = true;
    core->padValue = bits;
}
}  // namespace brc

void AscendC::SetLoopModePara(const LoopModeParams& loops, DataCopyMVType direction) {
    brc::BeginCall("SetLoopModePara");
    brc::Needs("loop mode");
    brc::Narrowed("loop1Size", loops.loop1Size);
    brc::Narrowed("loop2Size", loops.loop2Size);
    brc::core->loops[static_cast<size_t>(direction)] = loops;
}

void AscendC::ResetLoopModePara(DataCopyMVType direction) { brc::core->loops[static_cast<size_t>(direction)] = {}; }
