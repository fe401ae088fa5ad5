// Compare and Select. Bit i of a mask tensor, counted from the low end of each byte, belongs to lane i.
#include <functional>

#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
using AscendC::CMPMODE;

int64_t BytesOfBits(int64_t bits) { return (bits + 7) / 8; }

template <typename Lane>
void CompareIn(uint8_t* flags, Source a, Source b, CMPMODE mode, int64_t count) {
    std::array<Lane, chunkLanes> left{};
    std::array<Lane, chunkLanes> right{};
    std::array<uint8_t, chunkLanes> results{};
    const auto compare = [&](auto holds) {
        for (int64_t first = 0; first < count; first += chunkLanes) {
            const int64_t lanes = std::min(chunkLanes, count - first);
            LoadChunk(left, a, first, lanes);
            LoadChunk(right, b, first, lanes);
            std::transform(left.begin(), left.end(), right.begin(), results.begin(), holds);
            std::copy_n(results.begin(), lanes, flags + first);
        }
    };
    switch (mode) {
        case CMPMODE::LT:
            return compare(std::less<>());
        case CMPMODE::GT:
            return compare(std::greater<>());
        case CMPMODE::EQ:
            return compare(std::equal_to<>());
        case CMPMODE::LE:
            return compare(std::less_equal<>());
        case CMPMODE::GE:
            return compare(std::greater_equal<>());
        default:
            return compare(std::not_equal_to<>());
    }
}

void PackFlags(uint8_t* mask, int64_t firstBit, const uint8_t* flags, int64_t count) {
    int64_t lane = 0;
    for (; firstBit % 8 == 0 && lane + 8 <= count; lane += 8) {
        // The product gathers the low bit of each of eight bytes in its top byte.
        uint64_t eight = 0;
        std::memcpy(&eight, flags + lane, sizeof eight);
        mask[(firstBit + lane) / 8] = eight * 0x0102040810204080U >> 56U;
    }
    for (; lane < count; ++lane) {
        const int64_t bit = firstBit + lane;
        mask[bit / 8] = (mask[bit / 8] & ~(1U << bit % 8)) | flags[lane] << bit % 8;
    }
}

// `period` is a power of two, after which the mask starts again.
template <typename T>
void SelectIn(uint8_t* to, const uint8_t* mask, uint64_t firstBit, uint64_t period, Source a, Source b, int64_t count) {
    const std::array<const uint8_t*, 2> from{b.data, a.data};
    const std::array<size_t, 2> steps{b.single ? 0 : sizeof(T), a.single ? 0 : sizeof(T)};
    for (int64_t lane = 0; lane < count; ++lane) {
        const uint64_t bit = (firstBit + lane) & (period - 1);
        const size_t side = mask[bit / 8] >> bit % 8 & 1U;
        std::memmove(to + lane * sizeof(T), from[side] + lane * steps[side], sizeof(T));
    }
}
}  // namespace

void CompareFlags(uint8_t* flags, Source a, Source b, CMPMODE mode, int64_t count) {
    WithLane(a.type, [&](auto lane) { CompareIn<decltype(lane)>(flags, a, b, mode, count); });
}

void CompareLanes(const Local* bits, const Operand& a, const Operand& b, CMPMODE mode, const Extent& extent) {
    BeginCall("Compare");
    const Local& leader = a.tensor != nullptr ? *a.tensor : *b.tensor;
    const Walk walk(extent, leader.elementBytes);
    const Feed left(walk, a, 1, leader.elementType);
    const Feed right(walk, b, 2, leader.elementType);
    uint8_t* mask = bits != nullptr ? UbAccess(*bits, {0, BytesOfBits(walk.End())}, Use::Write) : core->compared.data();
    if (!run.withData) {
        return;
    }
    static std::vector<uint8_t> flags;
    for (const Piece& piece : walk.Pieces()) {
        flags.resize(piece.length);
        CompareFlags(flags.data(), left.For(piece), right.For(piece), mode, piece.length);
        PackFlags(mask, bits != nullptr ? walk.Index(piece) : piece.lane, flags.data(), piece.length);
    }
}

void SelectLanes(const Local& dst, const Local* bits, const Operand& a, const Operand& b, AscendC::SELMODE mode,
                 const Extent& extent) {
    BeginCall("Select");
    const bool sameBits = mode == AscendC::SELMODE::VSEL_CMPMASK_SPR;  // for every repeat
    if (bits == nullptr && !sameBits) {
        NotModelled("with the address of its mask in the compare register");
    }
    const Walk walk(extent, dst.elementBytes);
    const int64_t period = sameBits ? walk.PerRepeat() : int64_t{1} << 32U;
    const Range used{0, BytesOfBits(std::min(walk.End(), period))};
    const uint8_t* mask = bits != nullptr ? UbAccess(*bits, used, Use::Read) : core->compared.data();
    const Feed chosen(walk, a, 1, dst.elementType);
    const Feed other(walk, b, 2, dst.elementType);
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    for (const Piece& piece : walk.Pieces()) {
        WithWidth(dst.elementBytes, [&](auto element) {
            SelectIn<decltype(element)>(to.At(piece), mask, walk.Index(piece), period, chosen.For(piece),
                                        other.For(piece), piece.length);
        });
    }
}

void MoveCompared(const Local& tensor, bool sets) {
    BeginCall(sets ? "SetCmpMask" : "GetCmpMask");
    uint8_t* held = core->compared.data();
    uint8_t* data = UbAccess(tensor, {0, sizeof core->compared}, sets ? Use::Read : Use::Write, sizeof core->compared);
    std::memcpy(sets ? held : data, sets ? data : held, sizeof core->compared);
}

Operand ComparedScalar() {
    Operand scalar;
    std::memcpy(&scalar.scalarBits, core->compared.data(), sizeof scalar.scalarBits);
    return scalar;
}
}  // namespace brc
