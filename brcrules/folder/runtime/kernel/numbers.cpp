// Conversions between element types, and Cast.
#include <cmath>

#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
using AscendC::RoundMode;

template <typename To, typename From>
To SameBits(From value) {
    To result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

// The next three have no branches on the data that a compiler cannot turn into selects, so that their loops vectorise.
float FromHalf(uint16_t bits) {
    const uint32_t size = uint32_t{bits & 0x7FFFU} << 13U;
    const uint32_t exponent = size & 0x0F800000U;
    const uint32_t normal = size + (112U << 23U) + (exponent == 0x0F800000U ? 112U << 23U : 0);
    const auto tiny = SameBits<uint32_t>(SameBits<float>(size + (113U << 23U)) - 0x1p-14F);
    const uint32_t isTiny = exponent == 0 ? UINT32_MAX : 0;
    return SameBits<float>((tiny & isTiny) | (normal & ~isTiny) | uint32_t{bits & 0x8000U} << 16U);
}

uint16_t ToHalf(float value) {
    const auto bits = SameBits<uint32_t>(value);
    const auto size = static_cast<int32_t>(bits & 0x7FFFFFFFU);
    // Adding a half pushes a tiny value's bits to the bottom of the float, and the hardware rounds them.
    const int32_t tiny = SameBits<int32_t>(SameBits<float>(size) + 0.5F) - 0x3F000000;
    const int32_t normal = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    const int32_t isTiny = size < (113 << 23) ? -1 : 0;
    const int32_t finite = std::min((tiny & isTiny) | (normal & ~isTiny), 0x7C00);
    return (size > 0x7F800000 ? 0x7E00 : finite) | (bits >> 16U & 0x8000U);
}

uint16_t ToBrain(float value) {
    const auto bits = SameBits<uint32_t>(value);
    const bool nan = static_cast<int32_t>(bits & 0x7FFFFFFFU) > 0x7F800000;
    return (nan ? bits | 0x00400000U : bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
}

float FromBrain(uint16_t bits) { return SameBits<float>(uint32_t{bits} << 16U); }

// Floats saturate on their way to an integer, and NaN gives 0. Integers wrap.
template <typename To, typename From>
To Narrow(From value) {
    if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
        using Bounds = std::numeric_limits<To>;
        if (std::isnan(value)) {
            return 0;
        }
        if (value >= static_cast<From>(Bounds::max())) {
            return Bounds::max();
        }
        return value <= static_cast<From>(Bounds::min()) ? Bounds::min() : static_cast<To>(std::rint(value));
    } else {
        return static_cast<To>(value);
    }
}

template <typename From, typename To, typename Change>
void MapLanes(void* __restrict to, const void* __restrict from, int64_t count, Change change) {
    for (int64_t lane = 0; lane < count; ++lane) {
        From value;
        std::memcpy(&value, static_cast<const uint8_t*>(from) + lane * sizeof(From), sizeof value);
        const To result = change(value);
        std::memcpy(static_cast<uint8_t*>(to) + lane * sizeof(To), &result, sizeof result);
    }
}

// Calls `body` with a value of the C++ type that `type` stands for, which is not a 16-bit float.
template <typename Body>
void WithPlain(Type type, Body body) {
    switch (type) {
        case Type::I8:
            return body(int8_t{});
        case Type::U8:
            return body(uint8_t{});
        case Type::I16:
            return body(int16_t{});
        case Type::U16:
            return body(uint16_t{});
        case Type::I32:
            return body(int32_t{});
        case Type::U32:
            return body(uint32_t{});
        case Type::I64:
            return body(int64_t{});
        case Type::U64:
            return body(uint64_t{});
        case Type::F32:
            return body(float{});
        case Type::F64:
            return body(double{});
        default:
            NotModelled("on this element type");
    }
}

template <typename Real>
Real ToWhole(Real value, RoundMode mode) {
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return std::floor(value);
        case RoundMode::CAST_CEIL:
            return std::ceil(value);
        case RoundMode::CAST_ROUND:
            return std::round(value);
        case RoundMode::CAST_TRUNC:
            return std::trunc(value);
        default:
            return std::rint(value);
    }
}

// `bits` is the nearest value of a float type to `exact`. Gives the one that `mode` picks, which is it or a neighbour.
template <typename Bits, typename Exact, typename Value>
Bits Redirect(Bits bits, Exact exact, RoundMode mode, Value valueOf) {
    const Exact nearest = valueOf(bits);
    if (!(nearest < exact || nearest > exact)) {
        return bits;
    }
    const Bits inner = std::fabs(nearest) < std::fabs(exact) ? bits : bits - 1;
    const Bits outer = inner + 1;
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return exact < 0 ? outer : inner;
        case RoundMode::CAST_CEIL:
            return exact < 0 ? inner : outer;
        case RoundMode::CAST_TRUNC:
            return inner;
        case RoundMode::CAST_ODD:
            return inner | 1U;
        default:
            return exact - valueOf(inner) == valueOf(outer) - exact ? outer : bits;
    }
}

template <typename Lane>
void RedirectLanes(uint8_t* to, Type type, const Lane* exact, RoundMode mode, int64_t count) {
    using Exact = std::conditional_t<std::is_floating_point_v<Lane>, Lane, long double>;
    const auto redirect = [&](auto bits, auto valueOf) {
        for (int64_t lane = 0; lane < count; ++lane) {
            std::memcpy(&bits, to + lane * sizeof bits, sizeof bits);
            bits = Redirect(bits, static_cast<Exact>(exact[lane]), mode, valueOf);
            std::memcpy(to + lane * sizeof bits, &bits, sizeof bits);
        }
    };
    if (type == Type::F32) {
        redirect(uint32_t{}, [](uint32_t bits) { return SameBits<float>(bits); });
    } else if (type != Type::F64) {
        redirect(uint16_t{}, [&](uint16_t bits) { return FromBits16(type, bits); });
    }
}

// An integer saturates on its way to a narrower one.
template <typename Lane>
void Saturate(Lane* lanes, Type type, int64_t count) {
    WithPlain(type, [&](auto plain) {
        using Bounds = std::numeric_limits<decltype(plain)>;
        if constexpr (Bounds::is_integer && sizeof plain < sizeof(Lane)) {
            const Lane least = std::is_signed_v<Lane> ? Bounds::min() : 0;
            for (int64_t lane = 0; lane < count; ++lane) {
                lanes[lane] = std::clamp<Lane>(lanes[lane], least, Bounds::max());
            }
        }
    });
}

template <typename Lane>
void ConvertChunk(uint8_t* to, Type toType, const uint8_t* from, Type fromType, RoundMode mode, int64_t count) {
    std::array<Lane, chunkLanes> lanes;
    LoadLanes(lanes.data(), from, fromType, count);
    const bool nearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
    if constexpr (std::is_floating_point_v<Lane>) {
        // Between equal float types, a cast rounds to whole numbers.
        if (toType == fromType ? mode != RoundMode::CAST_NONE : !IsReal(toType) && !nearest) {
            for (int64_t lane = 0; lane < count; ++lane) {
                lanes[lane] = ToWhole(lanes[lane], mode);
            }
        }
    } else if (!IsReal(toType) && BytesOf(toType) < BytesOf(fromType)) {
        Saturate(lanes.data(), toType, count);
    }
    StoreLanes(to, toType, lanes.data(), count);
    if (IsReal(toType) && toType != fromType && !nearest) {
        RedirectLanes(to, toType, lanes.data(), mode, count);
    }
}

// From int32 to half, the device scales by what SetDeqScale gave.
void Dequantise(uint8_t* to, const uint8_t* from, int64_t count) {
    const float scale = core->dequantScale;
    MapLanes<int32_t, uint16_t>(to, from, count,
                                [&](int32_t value) { return ToHalf(static_cast<float>(value) * scale); });
}
}  // namespace

uint16_t ToBits16(Type type, double value) {
    const auto single = static_cast<float>(value);
    if (single != value) {
        return ConstantBits16(type, value);  // rounding twice could differ
    }
    return type == Type::F16 ? ToHalf(single) : ToBrain(single);
}

float FromBits16(Type type, uint16_t bits) { return type == Type::F16 ? FromHalf(bits) : FromBrain(bits); }

int64_t BytesOf(Type type) {
    constexpr std::array<int64_t, 13> bytes{1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
    return bytes[static_cast<size_t>(type)];
}

bool IsReal(Type type) { return type >= Type::F16; }

Type UnsignedOf(int64_t bytes) {
    constexpr std::array<Type, 4> types{Type::U8, Type::U16, Type::U32, Type::U64};
    return types[__builtin_ctzll(bytes)];
}

template <typename Lane>
void LoadLanes(Lane* to, const uint8_t* from, Type type, int64_t count) {
    if (type == Type::F16) {
        MapLanes<uint16_t, Lane>(to, from, count, [](uint16_t bits) { return Narrow<Lane>(FromHalf(bits)); });
    } else if (type == Type::BF16) {
        MapLanes<uint16_t, Lane>(to, from, count, [](uint16_t bits) { return Narrow<Lane>(FromBrain(bits)); });
    } else {
        WithPlain(type, [&](auto plain) {
            MapLanes<decltype(plain), Lane>(to, from, count, [](auto value) { return Narrow<Lane>(value); });
        });
    }
}

template <typename Lane>
void StoreLanes(uint8_t* to, Type type, const Lane* from, int64_t count) {
    if (type == Type::F16) {
        MapLanes<Lane, uint16_t>(to, from, count, [](Lane value) { return ToHalf(static_cast<float>(value)); });
    } else if (type == Type::BF16) {
        MapLanes<Lane, uint16_t>(to, from, count, [](Lane value) { return ToBrain(static_cast<float>(value)); });
    } else {
        WithPlain(type, [&](auto plain) {
            using Plain = decltype(plain);
            MapLanes<Lane, Plain>(to, from, count, [](Lane value) { return Narrow<Plain>(value); });
        });
    }
}

template void LoadLanes(float*, const uint8_t*, Type, int64_t);
template void LoadLanes(double*, const uint8_t*, Type, int64_t);
template void LoadLanes(int64_t*, const uint8_t*, Type, int64_t);
template void LoadLanes(uint64_t*, const uint8_t*, Type, int64_t);
template void StoreLanes(uint8_t*, Type, const float*, int64_t);
template void StoreLanes(uint8_t*, Type, const double*, int64_t);
template void StoreLanes(uint8_t*, Type, const int64_t*, int64_t);
template void StoreLanes(uint8_t*, Type, const uint64_t*, int64_t);

// As C++ would convert it: towards zero from a float to an integer, and wrapping between integers.
uint64_t ScalarAs(const Operand& scalar, Type type) {
    if (scalar.scalarType == type || scalar.scalarType == Type::Other || type == Type::Other) {
        return scalar.scalarBits;
    }
    uint64_t bits = 0;
    WithLane(scalar.scalarType, [&](auto lane) {
        LoadLanes(&lane, reinterpret_cast<const uint8_t*>(&scalar.scalarBits), scalar.scalarType, 1);
        if constexpr (std::is_floating_point_v<decltype(lane)>) {
            lane = IsReal(type) ? lane : std::trunc(lane);
        }
        StoreLanes(reinterpret_cast<uint8_t*>(&bits), type, &lane, 1);
    });
    return bits;
}

void Convert(void* to, Type toType, const void* from, Type fromType, RoundMode mode, int64_t count) {
    WithLane(fromType, [&](auto lane) {
        for (int64_t first = 0; first < count; first += chunkLanes) {
            ConvertChunk<decltype(lane)>(static_cast<uint8_t*>(to) + first * BytesOf(toType), toType,
                                         static_cast<const uint8_t*>(from) + first * BytesOf(fromType), fromType, mode,
                                         std::min(chunkLanes, count - first));
        }
    });
}

void CastLanes(const Local& dst, const Local& src, RoundMode mode, const Extent& extent) {
    BeginCall("Cast");
    if (dst.elementType == Type::Other || src.elementType == Type::Other) {
        NotModelled("on this element type");
    }
    const Walk walk(extent, std::max(dst.elementBytes, src.elementBytes));
    const Placed from = walk.Place(src, 1, Use::Read);
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    for (const Piece& piece : walk.Pieces()) {
        if (src.elementType == Type::I32 && dst.elementType == Type::F16 && core->dequantScale != 1) {
            const std::vector<uint8_t> apart(from.At(piece), from.At(piece) + piece.length * src.elementBytes);
            Dequantise(to.At(piece), apart.data(), piece.length);
        } else {
            Convert(to.At(piece), dst.elementType, from.At(piece), src.elementType, mode, piece.length);
        }
    }
}

void KeepDequantScale(float scale) { core->dequantScale = scale; }
}  // namespace brc
