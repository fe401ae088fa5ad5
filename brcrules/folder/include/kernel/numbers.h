// Element types, and the tag that stands for each once a call has erased it.
#ifndef BRC_KERNEL_NUMBERS_H
#define BRC_KERNEL_NUMBERS_H

#include <cstdint>
#include <limits>
#include <type_traits>

namespace brc {
// `Other` can be moved but not computed with.
enum class Type : uint8_t { Other, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64 };

uint16_t ToBits16(Type type, double value);
float FromBits16(Type type, uint16_t bits);

// What ToBits16 gives, by plain arithmetic, so that `constexpr half x = 0.5` compiles.
constexpr uint16_t ConstantBits16(Type type, double value) {
    const int fractionBits = type == Type::F16 ? 10 : 7;
    const int topExponent = type == Type::F16 ? 31 : 255;
    const int infinity = topExponent << fractionBits;
    if (__builtin_isnan(value) != 0) {
        return infinity | (1 << (fractionBits - 1));
    }
    const int sign = __builtin_copysign(1.0, value) < 0 ? 0x8000 : 0;
    double size = value < 0 ? -value : value;
    int exponent = topExponent / 2;
    for (; size >= 2 && exponent < topExponent; ++exponent) {
        size /= 2;
    }
    for (; size < 1 && exponent > 1; --exponent) {
        size *= 2;
    }
    if (exponent == topExponent) {
        return sign | infinity;
    }
    size *= 1 << fractionBits;
    int whole = static_cast<int>(size);
    const double rest = size - whole;
    whole += rest > 0.5 || (rest == 0.5 && whole % 2 == 1) ? 1 : 0;
    return sign | (((exponent - 1) << fractionBits) + whole);
}

template <Type type>
struct Float16 {
    uint16_t bits;

    Float16() = default;

    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    constexpr Float16(T value)
        : bits(__builtin_constant_p(value) ? ConstantBits16(type, value) : ToBits16(type, value)) {}

    template <Type other>
    explicit Float16(Float16<other> value) : Float16(static_cast<float>(value)) {}

    operator float() const { return FromBits16(type, bits); }

    constexpr Float16 operator-() const {
        Float16 result = *this;
        result.bits ^= 0x8000U;
        return result;
    }
    Float16& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
    Float16& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
    Float16& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
    Float16& operator/=(float other) { return *this = static_cast<float>(*this) / other; }
};

// Two values of one 16-bit type give that type. Any other mix is computed as float.
template <Type type>
Float16<type> operator+(Float16<type> a, Float16<type> b) {
    return a += b;
}
template <Type type>
Float16<type> operator-(Float16<type> a, Float16<type> b) {
    return a -= b;
}
template <Type type>
Float16<type> operator*(Float16<type> a, Float16<type> b) {
    return a *= b;
}
template <Type type>
Float16<type> operator/(Float16<type> a, Float16<type> b) {
    return a /= b;
}

template <typename T>
struct ComplexOf {
    using EleType = T;
    T real;
    T imag;

    ComplexOf() = default;
    constexpr ComplexOf(T realPart, T imagPart) : real(realPart), imag(imagPart) {}

    template <typename U, typename = std::enable_if_t<std::is_arithmetic_v<U> || std::is_same_v<U, T>>>
    constexpr ComplexOf(U value) : real(value), imag(0) {}
};

template <typename T>
inline constexpr bool isComplex = false;
template <typename T>
inline constexpr bool isComplex<ComplexOf<T>> = true;

// A type of one byte or less, which differs from the others by its tag alone.
template <int tag>
struct Opaque {
    uint8_t bits;
};

template <typename T>
constexpr Type TypeOf() {
    using Plain = std::remove_cv_t<T>;
    if constexpr (std::is_same_v<Plain, Float16<Type::F16>>) {
        return Type::F16;
    } else if constexpr (std::is_same_v<Plain, Float16<Type::BF16>>) {
        return Type::BF16;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? Type::F32 : Type::F64;
    } else if constexpr (!std::is_integral_v<T>) {
        return Type::Other;
    } else if constexpr (sizeof(T) == 1) {
        return std::is_signed_v<T> ? Type::I8 : Type::U8;
    } else if constexpr (sizeof(T) == 2) {
        return std::is_signed_v<T> ? Type::I16 : Type::U16;
    } else if constexpr (sizeof(T) == 4) {
        return std::is_signed_v<T> ? Type::I32 : Type::U32;
    } else {
        return std::is_signed_v<T> ? Type::I64 : Type::U64;
    }
}

template <typename T>
inline constexpr Type typeOf = TypeOf<T>();

// A field or argument of type T that remembers what it was given, so that the call can tell when it did not fit.
template <typename T>
struct Checked {
    int64_t given;

    Checked() = default;

    template <typename U, typename = decltype(static_cast<int64_t>(std::declval<U>()))>
    constexpr Checked(const U& value) : given(static_cast<int64_t>(value)) {}

    constexpr operator T() const { return static_cast<T>(given); }
    constexpr Checked& operator+=(int64_t other) { return *this = given + other; }
    constexpr Checked& operator-=(int64_t other) { return *this = given - other; }
    constexpr Checked& operator*=(int64_t other) { return *this = given * other; }
    constexpr Checked& operator/=(int64_t other) { return *this = given / other; }
};
}  // namespace brc

using half = brc::Float16<brc::Type::F16>;
using float16_t = half;
using bfloat16_t = brc::Float16<brc::Type::BF16>;
using float32_t = float;
using complex32 = brc::ComplexOf<half>;
using complex64 = brc::ComplexOf<float>;
using int4b_t = brc::Opaque<0>;
using hifloat8_t = brc::Opaque<1>;
using fp8_e5m2_t = brc::Opaque<2>;
using fp8_e4m3fn_t = brc::Opaque<3>;
using fp8_e8m0_t = brc::Opaque<4>;
using fp4x2_e2m1_t = brc::Opaque<5>;
using fp4x2_e1m2_t = brc::Opaque<6>;

namespace AscendC {
using ::bfloat16_t, ::complex32, ::complex64, ::half, ::int4b_t;
using uint1_t = brc::Opaque<7>;

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID,
    UNKNOWN
};
}  // namespace AscendC

template <brc::Type type>
struct std::numeric_limits<brc::Float16<type>> {
    using Number = brc::Float16<type>;
    static constexpr bool is_specialized = true;
    static constexpr bool is_signed = true;
    static constexpr bool has_infinity = true;
    static constexpr Number max() { return type == brc::Type::F16 ? 0x1.ffcp15 : 0x1.fep127; }
    static constexpr Number min() { return type == brc::Type::F16 ? 0x1p-14 : 0x1p-126; }
    static constexpr Number lowest() { return -max(); }
    static constexpr Number epsilon() { return type == brc::Type::F16 ? 0x1p-10 : 0x1p-7; }
    static constexpr Number infinity() { return __builtin_inf(); }
    static constexpr Number quiet_NaN() { return __builtin_nan(""); }
};

#endif
