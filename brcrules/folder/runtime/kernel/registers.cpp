// Register-level calls.
#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
using AscendC::RoundMode;
using AscendC::Reg::MaskPattern;

// Room for the largest register, a pair.
struct alignas(8) Scratch : std::array<uint8_t, 2 * repeatBytes> {};

void BeginRegisterCall(const char* call) {
    core->call = call;
    CountWork(1);
}

bool IsOn(const Mask& mask, int64_t lane, int64_t lanes) {
    return (mask.bytes[lane * (repeatBytes / lanes)] & 1U) != 0;
}

// Puts the lanes of a result that the mask picks into `dst`. The others become zero, unless the call merges.
void Keep(Register dst, const uint8_t* result, const Mask& mask, bool merges) {
    const int64_t step = repeatBytes / dst.lanes;
    WithWidth(dst.elementBytes, [&](auto element) {
        using T = decltype(element);
        auto* to = reinterpret_cast<T*>(dst.bytes);
        const auto* from = reinterpret_cast<const T*>(result);
        for (int64_t lane = 0; lane < dst.lanes; ++lane) {
            to[lane] = (mask.bytes[lane * step] & 1U) != 0 ? from[lane] : merges ? to[lane] : 0;
        }
    });
}

// `room` holds the operand if it is a scalar.
Source SourceOf(const RegisterOperand& operand, Type type, uint64_t& room) {
    if (operand.bytes != nullptr) {
        return {operand.bytes, operand.type};
    }
    room = ScalarAs(operand.scalar, type);
    return {reinterpret_cast<const uint8_t*>(&room), type, true};
}

// A load's or a store's distribution, taken apart.
struct Layout {
    Spread spread;
    int64_t memoryBytes;
    int64_t laneBytes;
    int64_t lanes;

    Layout(int distribution, const Register& held)
        : spread(static_cast<Spread>(distribution >> 16)),
          memoryBytes(distribution == 0 ? held.elementBytes : distribution >> 8 & 0xFF),
          laneBytes(distribution == 0 ? held.elementBytes : distribution & 0xFF),
          lanes(distribution == 0 ? held.lanes : repeatBytes / laneBytes) {}

    int64_t Alignment(bool aligned) const {
        return aligned && (spread == Spread::Plain || spread == Spread::Woven) ? blockBytes : memoryBytes;
    }
};

// Calls `move` with the first byte of each lane that is on, and with the element of the UB that its index names.
// There is a lane for each index. Indices have at least 16 bits, so a byte takes the low half of its lane.
template <typename Move>
void AtEachIndex(Register data, const void* base, int64_t size, Register index, const Mask& mask, Use use, Move move) {
    const int64_t laneBytes = int64_t{data.lanes} * data.elementBytes / index.lanes;
    if (laneBytes != size && (laneBytes != 2 || size != 1)) {
        NotModelled("with indices of another width");
    }
    std::array<int64_t, repeatBytes> indices;
    LoadLanes(indices.data(), index.bytes, index.type, index.lanes);
    const Local tensor = UbTensorAt(base, Type::Other, size);
    for (int64_t lane = 0; lane < index.lanes; ++lane) {
        if (IsOn(mask, lane, index.lanes)) {
            const int64_t start = indices[lane] * size;
            move(lane * laneBytes, UbAccess(tensor, {start, start + size}, use, 1) + start);
        }
    }
}
}  // namespace

bool EnterVectorScope() {
    BeginCall("a register-level block");
    Needs("register-level calls");
    return run.withData;
}

Mask FirstLanesMask(int64_t count, int32_t lanes) {
    Mask mask{};
    const int64_t step = repeatBytes / lanes;
    for (int64_t lane = 0; lane < std::min<int64_t>(count, lanes); ++lane) {
        mask.bytes[lane * step] = 1;
    }
    return mask;
}

Mask PatternMask(MaskPattern pattern, int32_t lanes) {
    const std::array<int32_t, 15> counts{lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0};
    Mask mask = FirstLanesMask(counts[static_cast<size_t>(pattern)], lanes);
    const int64_t every = pattern == MaskPattern::M3 ? 3 : pattern == MaskPattern::M4 ? 4 : 1;
    for (int64_t lane = 0; every > 1 && lane < lanes; ++lane) {
        mask.bytes[lane * (repeatBytes / lanes)] = lane % every == 0 ? 1 : 0;
    }
    return mask;
}

void RegisterLanewise(Op op, Register dst, const RegisterOperand& a, const RegisterOperand& b, const Mask& mask,
                      bool merges) {
    BeginRegisterCall(NameOf(op));
    if (a.bytes != nullptr && BytesOf(a.type) != dst.elementBytes) {
        NotModelled("between registers of different widths");
    }
    std::array<uint64_t, 2> scalars{};
    Scratch result;
    std::memcpy(result.data(), dst.bytes, int64_t{dst.lanes} * dst.elementBytes);
    Compute(op, {result.data(), dst.type}, {SourceOf(a, dst.type, scalars[0]), SourceOf(b, dst.type, scalars[1]), {}},
            dst.lanes);
    Keep(dst, result.data(), mask, merges);
}

void RegisterMove(Register dst, const RegisterOperand& src, const Mask* mask, bool merges, bool firstLane) {
    BeginRegisterCall(firstLane ? "Duplicate" : "Move");
    uint64_t scalar = 0;
    const Source source = SourceOf(src, dst.type, scalar);
    Scratch result;
    WithWidth(dst.elementBytes, [&](auto element) {
        for (int64_t lane = 0; lane < dst.lanes; ++lane) {
            std::memcpy(&result[lane * sizeof element], source.data + (firstLane ? 0 : lane * sizeof element),
                        sizeof element);
        }
    });
    Keep(dst, result.data(), mask != nullptr ? *mask : FirstLanesMask(dst.lanes, dst.lanes), merges);
}

void RegisterCompare(Mask& dst, Register a, const RegisterOperand& b, AscendC::CMPMODE mode, const Mask& mask) {
    BeginRegisterCall("Compare");
    uint64_t scalar = 0;
    Scratch flags;
    CompareFlags(flags.data(), {a.bytes, a.type}, SourceOf(b, a.type, scalar), mode, a.lanes);
    Mask result{};
    const int64_t step = repeatBytes / a.lanes;
    for (int64_t lane = 0; lane < a.lanes; ++lane) {
        result.bytes[lane * step] = flags[lane] & mask.bytes[lane * step];
    }
    dst = result;
}

void RegisterSelect(Register dst, Register a, Register b, const Mask& mask) {
    BeginRegisterCall("Select");
    Scratch result;
    const int64_t bytes = int64_t{dst.lanes} * dst.elementBytes;
    std::memcpy(result.data(), b.bytes, bytes);
    Register picked = dst;
    picked.bytes = result.data();
    Keep(picked, a.bytes, mask, true);
    std::memcpy(dst.bytes, result.data(), bytes);
}

// The narrower type has more lanes, of which the layout picks one in every two or four.
void RegisterCast(Register dst, Register src, const AscendC::Reg::CastTrait& trait, const Mask& mask) {
    BeginRegisterCall("Cast");
    if (dst.lanes != src.lanes && std::max(dst.elementBytes, src.elementBytes) == 8) {
        NotModelled("of 64-bit lanes in a single register");
    }
    const int64_t lanes = std::min(dst.lanes, src.lanes);
    const int64_t part = std::max<int64_t>(static_cast<int64_t>(trait.layoutMode), 0);
    const auto at = [&](const Register& held, int64_t lane) {
        const int64_t step = held.lanes / lanes;
        return (lane * step + part % step) * held.elementBytes;
    };
    Scratch packed;
    Scratch converted;
    WithWidth(src.elementBytes, [&](auto element) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
            std::memcpy(&packed[lane * sizeof element], src.bytes + at(src, lane), sizeof element);
        }
    });
    if (!IsReal(dst.type) && !IsReal(src.type) && trait.satMode != AscendC::Reg::SatMode::SAT) {
        std::array<int64_t, repeatBytes> wrapping;
        LoadLanes(wrapping.data(), packed.data(), src.type, lanes);
        StoreLanes(converted.data(), dst.type, wrapping.data(), lanes);
    } else {
        const RoundMode mode = trait.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : trait.roundMode;
        Convert(converted.data(), dst.type, packed.data(), src.type, mode, lanes);
    }
    if (trait.mrgMode != AscendC::Reg::MaskMergeMode::MERGING) {
        std::memset(dst.bytes, 0, int64_t{dst.lanes} * dst.elementBytes);
    }
    WithWidth(dst.elementBytes, [&](auto element) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
            if (IsOn(mask, lane, lanes)) {
                std::memcpy(dst.bytes + at(dst, lane), &converted[lane * sizeof element], sizeof element);
            }
        }
    });
}

void RegisterCountUp(Register dst, double first, bool down) {
    BeginRegisterCall("Arange");
    std::array<double, repeatBytes> values;
    for (int32_t lane = 0; lane < dst.lanes; ++lane) {
        values[lane] = first + (down ? dst.lanes - 1 - lane : lane);
    }
    StoreLanes(dst.bytes, dst.type, values.data(), dst.lanes);
}

// The result goes to lane 0. That of a maximum or a minimum is followed by its index.
void RegisterReduce(Fold fold, Register dst, Register src, const Mask& mask) {
    BeginRegisterCall("Reduce");
    std::array<double, repeatBytes> values;
    LoadLanes(values.data(), src.bytes, src.type, src.lanes);
    const double infinity = std::numeric_limits<double>::infinity();
    Folded folded{fold == Fold::Sum ? 0 : fold == Fold::Max ? -infinity : infinity, 0};
    for (int64_t lane = 0; lane < src.lanes; ++lane) {
        if (IsOn(mask, lane, src.lanes)) {
            FoldIn(folded, {values[lane], lane}, fold);
        }
    }
    std::memset(dst.bytes, 0, int64_t{dst.lanes} * dst.elementBytes);
    StoreLanes(dst.bytes, dst.type, &folded.value, 1);
    std::memcpy(dst.bytes + dst.elementBytes, &folded.index, dst.elementBytes);
}

void RegisterWeave(Register dst0, Register dst1, Register src0, Register src1, bool apart) {
    BeginRegisterCall(apart ? "DeInterleave" : "Interleave");
    WeaveRows({dst0.bytes, dst1.bytes}, {src0.bytes, src1.bytes}, dst0.elementBytes, dst0.lanes, apart);
}

// Pack keeps the low half of each lane, in one half of `dst`. UnPack widens one half of `src`.
void RegisterPack(Register dst, Register src, bool highest, bool unpacks) {
    BeginRegisterCall(unpacks ? "UnPack" : "Pack");
    const int64_t narrow = std::min(dst.elementBytes, src.elementBytes);
    const int64_t half = highest ? repeatBytes / 2 : 0;
    const bool isSigned = src.type == Type::I8 || src.type == Type::I16 || src.type == Type::I32;
    Scratch result{};
    for (int64_t at = 0; at < repeatBytes / 2; at += narrow) {
        if (unpacks) {
            const bool negative = isSigned && src.bytes[half + at + narrow - 1] >= 0x80;
            std::memset(&result[2 * at], negative ? 0xFF : 0, 2 * narrow);
            std::memcpy(&result[2 * at], src.bytes + half + at, narrow);
        } else {
            std::memcpy(&result[half + at], src.bytes + 2 * at, narrow);
        }
    }
    std::memcpy(dst.bytes, result.data(), repeatBytes);
}

void RegisterGather(Register dst, const void* base, int64_t elementBytes, Register index, const Mask& mask) {
    BeginRegisterCall("Gather");
    Scratch result{};
    AtEachIndex(dst, base, elementBytes, index, mask, Use::Read,
                [&](int64_t lane, const uint8_t* element) { std::memcpy(&result[lane], element, elementBytes); });
    std::memcpy(dst.bytes, result.data(), int64_t{dst.lanes} * dst.elementBytes);
}

void RegisterScatter(void* base, int64_t elementBytes, Register src, Register index, const Mask& mask) {
    BeginRegisterCall("Scatter");
    AtEachIndex(src, base, elementBytes, index, mask, Use::Write,
                [&](int64_t lane, uint8_t* element) { std::memcpy(element, src.bytes + lane, elementBytes); });
}

// An index counts round the register.
void RegisterShuffle(Register dst, Register src, Register index) {
    BeginRegisterCall("Gather");
    if (dst.lanes != index.lanes) {
        NotModelled("with indices of another width");
    }
    std::array<int64_t, repeatBytes> indices;
    LoadLanes(indices.data(), index.bytes, index.type, index.lanes);
    const int64_t size = dst.elementBytes;
    Scratch result;
    for (int64_t lane = 0; lane < dst.lanes; ++lane) {
        std::memcpy(&result[lane * size], src.bytes + (indices[lane] & (dst.lanes - 1)) * size, size);
    }
    std::memcpy(dst.bytes, result.data(), dst.lanes * size);
}

// The lanes that the mask picks move to the front, and the rest become zero.
void RegisterSqueeze(Register dst, Register src, const Mask& mask) {
    BeginRegisterCall("Squeeze");
    const int64_t size = src.elementBytes;
    Scratch result{};
    for (int64_t lane = 0, kept = 0; lane < src.lanes; ++lane) {
        if (IsOn(mask, lane, src.lanes)) {
            std::memcpy(&result[kept++ * size], src.bytes + lane * size, size);
        }
    }
    std::memcpy(dst.bytes, result.data(), src.lanes * size);
}

// A load always takes a whole register, so only where it starts is held to a buffer.
void RegisterLoad(Register dst, const Register* second, const void* from, int distribution, bool aligned) {
    BeginRegisterCall("LoadAlign");
    const Layout layout(distribution, dst);
    const int64_t size = layout.memoryBytes;
    const uint8_t* start = UbAccess(UbTensorAt(from, dst.type, 1), {0, 1}, Use::Read, layout.Alignment(aligned));
    if (distribution == 0) {
        std::memcpy(dst.bytes, start, layout.lanes * size);
        return;
    }
    std::memset(dst.bytes, 0, repeatBytes);
    const int64_t step = layout.spread == Spread::Repeated ? 0 : second != nullptr ? 2 * size : size;
    for (int64_t lane = 0; lane < layout.lanes; ++lane) {
        std::memcpy(dst.bytes + lane * layout.laneBytes, start + lane * step, size);
        if (second != nullptr) {
            std::memcpy(second->bytes + lane * layout.laneBytes, start + lane * step + size, size);
        }
    }
}

void RegisterStore(void* to, Register src, const Register* second, int distribution, const Mask& mask, bool aligned) {
    BeginRegisterCall("StoreAlign");
    const Layout layout(distribution, src);
    const bool masked = layout.spread == Spread::Plain;
    const int64_t step = second != nullptr ? 2 * layout.memoryBytes : layout.memoryBytes;
    int64_t lanes = layout.spread == Spread::First ? 1 : layout.lanes;
    while (masked && lanes > 0 && !IsOn(mask, lanes - 1, layout.lanes)) {
        --lanes;
    }
    uint8_t* start = UbAccess(UbTensorAt(to, src.type, 1), {0, lanes * step}, Use::Write, layout.Alignment(aligned));
    WithWidth(layout.memoryBytes, [&](auto element) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
            if (!masked || IsOn(mask, lane, layout.lanes)) {
                std::memcpy(start + lane * step, src.bytes + lane * layout.laneBytes, sizeof element);
            }
            if (second != nullptr) {
                std::memcpy(start + lane * step + sizeof element, second->bytes + lane * layout.laneBytes,
                            sizeof element);
            }
        }
    });
}
}  // namespace brc
