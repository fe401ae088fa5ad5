// Vector calls that fill lanes or move them about.
#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
void FillWith(uint8_t* to, uint64_t value, int64_t elementBytes, int64_t count) {
    WithWidth(elementBytes, [&](auto element) {
        element = static_cast<decltype(element)>(value);
        for (int64_t lane = 0; lane < count; ++lane) {
            std::memcpy(to + lane * sizeof element, &element, sizeof element);
        }
    });
}

uint8_t* Elements(const Local& tensor, int64_t count, Use use) {
    Within("count", count, 0, machine.limits.count);
    return UbAccess(tensor, {0, count * tensor.elementBytes}, use);
}

// The tensor that byte offsets point into, checked from the least to the greatest of them.
uint8_t* Offsetted(const Local& tensor, const std::vector<uint32_t>& offsets, uint32_t base, Use use) {
    Range touched;
    for (const uint32_t offset : offsets) {
        touched = touched.Joined({int64_t{base} + offset, int64_t{base} + offset + tensor.elementBytes});
    }
    return UbAccess(tensor, touched, use) + base;
}

std::vector<uint32_t> ReadOffsets(const Local& offsets, int64_t count) {
    const uint8_t* start = UbAccess(offsets, {0, count * 4}, Use::Read);
    std::vector<uint32_t> values(run.withData ? std::max<int64_t>(count, 0) : 0);
    std::copy_n(start, values.size() * 4, reinterpret_cast<uint8_t*>(values.data()));
    return values;
}

// GatherMask's fixed patterns 1 to 7, as the lanes that they keep of every four.
constexpr std::array<uint8_t, 8> fixedPatterns{0, 0b0101, 0b1010, 0b0001, 0b0010, 0b0100, 0b1000, 0b1111};
}  // namespace

void FillLanes(const Local& dst, const Operand& value, const Extent& extent) {
    BeginCall("Duplicate");
    const Walk walk(extent, dst.elementBytes);
    const Feed feed(walk, value, 1, dst.elementType, true);
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    for (const Piece& piece : walk.Pieces()) {
        uint64_t bits = 0;
        std::memcpy(&bits, feed.For(piece).data, sizeof bits);
        FillWith(to.At(piece), bits, dst.elementBytes, piece.length);
    }
}

void CopyLanes(const Local& dst, const Local& src, const Extent& extent) {
    BeginCall("Copy");
    const Walk walk(extent, dst.elementBytes);
    const Placed from = walk.Place(src, 1, Use::Read);
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    for (const Piece& piece : walk.Pieces()) {
        std::memmove(to.At(piece), from.At(piece), piece.length * dst.elementBytes);
    }
}

void CountUp(const Local& dst, double first, double step, int64_t count) {
    BeginCall("CreateVecIndex");
    uint8_t* to = Elements(dst, count, Use::Write);
    for (int64_t lane = 0; run.withData && lane < count; ++lane) {
        const double value = first + step * static_cast<double>(lane);
        StoreLanes(to + lane * dst.elementBytes, dst.elementType, &value, 1);
    }
}

void SpreadToBlocks(const Local& dst, const Local& src, Checked<uint8_t> times, AscendC::BrcbRepeatParams params) {
    BeginCall("Brcb");
    constexpr int64_t perRepeat = repeatBytes / blockBytes;
    const int64_t count = Narrowed("repeatTime", times) * perRepeat;
    const auto startOf = [&](int64_t index) {
        return (index / perRepeat * params.dstRepStride + index % perRepeat * params.dstBlkStride) * blockBytes;
    };
    const uint8_t* from = Elements(src, count, Use::Read);
    uint8_t* to = UbAccess(dst, {0, count == 0 ? 0 : startOf(count - 1) + blockBytes}, Use::Write);
    for (int64_t index = 0; run.withData && index < count; ++index) {
        uint64_t bits = 0;
        std::memcpy(&bits, from + index * src.elementBytes, src.elementBytes);
        FillWith(to + startOf(index), bits, dst.elementBytes, blockBytes / dst.elementBytes);
    }
}

void GatherLanes(const Local& dst, const Local& src, const Local& offsets, uint32_t base, const Extent& extent) {
    BeginCall("Gather");
    const Walk walk(extent, dst.elementBytes);
    const std::vector<uint32_t> all = ReadOffsets(offsets, walk.End());
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    for (const Piece& piece : walk.Pieces()) {
        const auto first = all.begin() + walk.Index(piece);
        const std::vector<uint32_t> wanted(first, first + piece.length);
        const uint8_t* from = Offsetted(src, wanted, base, Use::Read);
        WithWidth(dst.elementBytes, [&](auto element) {
            std::vector<decltype(element)> values(wanted.size());
            for (size_t lane = 0; lane < wanted.size(); ++lane) {
                std::memcpy(&values[lane], from + wanted[lane], sizeof element);
            }
            std::memcpy(to.At(piece), values.data(), values.size() * sizeof element);
        });
    }
}

void ScatterLanes(const Local& dst, const Local& src, const Local& offsets, uint32_t base, int64_t count) {
    BeginCall("Scatter");
    const uint8_t* from = Elements(src, count, Use::Read);
    const std::vector<uint32_t> wanted = ReadOffsets(offsets, count);
    uint8_t* to = Offsetted(dst, wanted, base, Use::Write);
    for (size_t lane = 0; lane < wanted.size(); ++lane) {
        std::memmove(to + wanted[lane], from + lane * src.elementBytes, src.elementBytes);
    }
}

uint64_t KeepLanes(const Local& dst, const Local& src, const Operand& pattern, bool counts, uint32_t count,
                   const AscendC::GatherMaskParams& params) {
    BeginCall("GatherMask");
    const int64_t size = src.elementBytes;
    // A count is that of each repeat, except on chips where it is the total, which then gives the number of repeats.
    const bool inAll = counts && Lacks("GatherMask with a count for each repeat");
    const int64_t lanes = counts && !inAll ? count : repeatBytes / size;
    const int64_t times = inAll ? RoundUp(count, lanes) / lanes : Narrowed("repeatTimes", params.repeatTimes);
    const int64_t lastLanes = inAll ? count - (times - 1) * lanes : lanes;
    const auto fixed = static_cast<int64_t>(pattern.tensor == nullptr ? ScalarAs(pattern, Type::U8) : 1);
    if (times == 0 || lanes == 0 || !Within("pattern", fixed, 1, fixedPatterns.size() - 1)) {
        return 0;
    }
    Placed from{nullptr, size, {params.src0BlockStride, params.src0RepeatStride}};
    from.start = UbAccess(src, {0, from.Offset(times - 1, lastLanes - 1) + size}, Use::Read);
    const int64_t pitch = params.src1RepeatStride * blockBytes;
    const Range bitBytes{0, (times - 1) * pitch + (lastLanes + 7) / 8};
    const uint8_t* bits = pattern.tensor != nullptr ? UbAccess(*pattern.tensor, bitBytes, Use::Read) : nullptr;
    if (bits != nullptr && !run.withData) {
        core->sawData = true;
        return 0;
    }
    CountWork(times * lanes / 16);
    std::vector<uint8_t> kept(std::min(times * lanes * size, ubRoom + size));
    int64_t bytes = 0;
    for (int64_t repeat = 0; repeat < times; ++repeat) {
        for (int64_t lane = 0; lane < (repeat == times - 1 ? lastLanes : lanes) && bytes < ubRoom; ++lane) {
            const int flags =
                bits != nullptr ? bits[repeat * pitch + lane / 8] >> lane % 8 : fixedPatterns[fixed] >> lane % 4;
            if ((flags & 1) != 0) {
                std::memcpy(&kept[bytes], from.start + from.Offset(repeat, lane), size);
                bytes += size;
            }
        }
    }
    std::copy_n(kept.begin(), bytes, UbAccess(dst, {0, bytes}, Use::Write));
    core->maskMode = AscendC::MaskMode::NORMAL;
    return bytes / size;
}

void WeaveRows(std::array<uint8_t*, 2> to, std::array<uint8_t*, 2> from, int64_t size, int64_t count, bool apart) {
    std::vector<uint8_t> row(from[0], from[0] + count * size);
    row.insert(row.end(), from[1], from[1] + count * size);
    for (int64_t woven = 0; woven < 2 * count; ++woven) {
        const int64_t plain = woven % 2 * count + woven / 2;
        const int64_t target = apart ? plain : woven;
        std::memcpy(to[target / count] + target % count * size, &row[(apart ? woven : plain) * size], size);
    }
}

void Weave(const Local& dst0, const Local& dst1, const Local& src0, const Local& src1, int64_t count, bool apart) {
    BeginCall(apart ? "DeInterleave" : "Interleave");
    const std::array<uint8_t*, 2> from{Elements(src0, count, Use::Read), Elements(src1, count, Use::Read)};
    const std::array<uint8_t*, 2> to{Elements(dst0, count, Use::Write), Elements(dst1, count, Use::Write)};
    if (run.withData && count > 0) {
        WeaveRows(to, from, dst0.elementBytes, count, apart);
    }
}

void TransposeSquare(const Local& dst, const Local& src) {
    BeginCall("Transpose");
    constexpr int64_t side = 16;
    if (src.elementBytes != 2) {
        NotModelled("on this element type");
    }
    std::array<uint16_t, side * side> square{};
    std::memcpy(square.data(), Elements(src, side * side, Use::Read), sizeof square);
    uint8_t* to = Elements(dst, side * side, Use::Write);
    for (int64_t index = 0; index < side * side; ++index) {
        std::memcpy(to + 2 * index, &square[index % side * side + index / side], 2);
    }
}
}  // namespace brc
