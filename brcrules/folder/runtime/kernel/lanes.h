// What the vector calls share: which lanes a call covers, where they lie, and arithmetic on them.
#ifndef BRC_RUNTIME_LANES_H
#define BRC_RUNTIME_LANES_H

#include "machine.h"

namespace brc {
// Lanes of one repeat that lie side by side in every operand. A call with a count is one long piece.
struct Piece {
    int64_t repeat;
    int64_t lane;
    int64_t length;
};

// Where an operand's lanes lie, once its bounds are checked.
struct Placed {
    uint8_t* start = nullptr;
    int64_t elementBytes = 0;
    Strides strides;

    int64_t Offset(int64_t repeat, int64_t lane) const {
        const int64_t byte = lane * elementBytes;
        return (repeat * strides.repeat + byte / blockBytes * strides.block) * blockBytes + byte % blockBytes;
    }
    uint8_t* At(const Piece& piece) const { return start + Offset(piece.repeat, piece.lane); }
};

// The lanes of one call. A repeat holds 256 bytes of its widest type.
class Walk {
public:
    Walk(const Extent& extent, int64_t widestBytes);

    // `position` picks the strides: 0 for the destination, then the sources.
    Placed Place(const Local& tensor, int position, Use use) const;

    int64_t PerRepeat() const { return perRepeat_; }
    int64_t Index(const Piece& piece) const { return piece.repeat * perRepeat_ + piece.lane; }
    int64_t End() const { return pieces_.empty() ? 0 : Index(pieces_.back()) + pieces_.back().length; }
    const std::vector<Piece>& Pieces() const { return pieces_; }

private:
    void AddRepeat(int64_t repeat, const std::array<uint64_t, 2>& mask, int64_t longest);

    const Repeats* repeats_;
    int64_t perRepeat_;
    std::vector<Piece>& pieces_;
};

// Lanes side by side in memory, or one value that stands for all of them.
struct Source {
    const uint8_t* data = nullptr;
    Type type = Type::Other;
    bool single = false;
};

struct Target {
    uint8_t* data;
    Type type;
};

// An operand as a Source for each piece. A scalar is first rounded to the type of the call.
class Feed {
public:
    Feed() = default;
    Feed(const Walk& walk, const Operand& operand, int position, Type type, bool single = false);
    Source For(const Piece& piece) const {
        return {single_ ? reinterpret_cast<const uint8_t*>(&scalar_) : placed_.At(piece), type_, single_};
    }

private:
    Placed placed_;
    Type type_ = Type::Other;
    bool single_ = false;
    uint64_t scalar_ = 0;
};

constexpr int64_t chunkLanes = 64;

// numbers.cpp. A lane is float, double, int64_t or uint64_t.
int64_t BytesOf(Type type);
bool IsReal(Type type);
Type UnsignedOf(int64_t bytes);
uint64_t ScalarAs(const Operand& scalar, Type type);
template <typename Lane>
void LoadLanes(Lane* to, const uint8_t* from, Type type, int64_t count);
template <typename Lane>
void StoreLanes(uint8_t* to, Type type, const Lane* from, int64_t count);

// Calls `body` with a value of the lane type in which `type` is computed.
template <typename Body>
void WithLane(Type type, Body body) {
    switch (type) {
        case Type::Other:
            NotModelled("on this element type");
        case Type::F16:
        case Type::BF16:
        case Type::F32:
            return body(float{});
        case Type::F64:
            return body(double{});
        case Type::U64:
            return body(uint64_t{});
        default:
            return body(int64_t{});
    }
}

// Calls `body` with an unsigned integer of that many bytes.
template <typename Body>
void WithWidth(int64_t bytes, Body body) {
    switch (bytes) {
        case 1:
            return body(uint8_t{});
        case 2:
            return body(uint16_t{});
        case 4:
            return body(uint32_t{});
        case 8:
            return body(uint64_t{});
        default:
            NotModelled("on this element type");
    }
}

// Up to a chunk of lanes from `source`, starting at lane `first`. A single value is loaded only for the first chunk.
template <typename Lane>
void LoadChunk(std::array<Lane, chunkLanes>& chunk, const Source& source, int64_t first, int64_t count) {
    if (!source.single) {
        LoadLanes(chunk.data(), source.data + first * BytesOf(source.type), source.type, count);
    } else if (first == 0) {
        LoadLanes(chunk.data(), source.data, source.type, 1);
        chunk.fill(chunk[0]);
    }
}

// formulas.cpp. The first source's type is the one computed in.
const char* NameOf(Op op);
void Compute(Op op, Target target, std::array<Source, 3> sources, int64_t count);

// complex.cpp. The four basic operations, where every operand is complex and of one width.
void ComplexLanewise(Op op, const Local& dst, const Operand& a, const Operand& b, const Extent& extent);

// reductions.cpp. A result so far, and the lane that it came from.
struct Folded {
    double value;
    int64_t index;
};
void FoldIn(Folded& folded, Folded next, Fold fold);

// rearranging.cpp. Interleave, or with `apart` its inverse. Each pair is taken as one row of twice `count` lanes.
void WeaveRows(std::array<uint8_t*, 2> to, std::array<uint8_t*, 2> from, int64_t size, int64_t count, bool apart);

// selecting.cpp. One flag for each lane.
void CompareFlags(uint8_t* flags, Source a, Source b, AscendC::CMPMODE mode, int64_t count);
}  // namespace brc

#endif
