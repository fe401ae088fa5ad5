// The host's 16-bit floats. They convert to and from float, rounding to even, and do their arithmetic as floats.
#pragma once

#include "../brc_host.h"

namespace brc {

// A float with `Fraction` bits after the point, and the rest of 15 bits for its exponent.
template <int Fraction>
struct ShortFloat {
    static constexpr int kBias = (1 << (14 - Fraction)) - 1;
    static constexpr int kInfinity = (2 * kBias + 1) << Fraction;
    static constexpr int kSign = 0x8000;

    static uint16_t Encode(float number)
    {
        const int sign = std::signbit(number) ? kSign : 0;
        if (!std::isfinite(number)) {
            return static_cast<uint16_t>(sign | kInfinity | (std::isnan(number) ? 1 << (Fraction - 1) : 0));
        }
        const int exponent = number == 0 ? 1 - kBias : std::max(std::ilogb(number), 1 - kBias);
        const auto steps = static_cast<int>(std::nearbyint(std::ldexp(std::fabs(number), Fraction - exponent)));
        // The leading bit of `steps` carries into the exponent, which is why that is one short.
        return static_cast<uint16_t>(sign | std::min(((exponent + kBias - 1) << Fraction) + steps, kInfinity));
    }

    static float Decode(uint16_t bits)
    {
        const int magnitude = bits & (kSign - 1);
        const int exponent = std::max(magnitude >> Fraction, 1);
        const int steps = magnitude - ((exponent - 1) << Fraction);
        float number = std::ldexp(static_cast<float>(steps), exponent - kBias - Fraction);
        if (magnitude >= kInfinity) {
            number = magnitude == kInfinity ? INFINITY : NAN;
        }
        return (bits & kSign) != 0 ? -number : number;
    }
};

} // namespace brc

namespace Ops::Base {

struct fp16_t {
    fp16_t() = default;
    fp16_t(uint16_t bits) : val(bits) {}
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    fp16_t(Number number) : val(brc::ShortFloat<10>::Encode(static_cast<float>(number)))
    {}
    float toFloat() const { return brc::ShortFloat<10>::Decode(val); }
    operator float() const { return toFloat(); }

    uint16_t val = 0;
};

struct bfloat16 {
    struct FromBits {};
    static constexpr FromBits from_bits() { return {}; }

    bfloat16() = default;
    constexpr bfloat16(uint16_t bits, FromBits /*tag*/) : value(bits) {}
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    bfloat16(Number number) : value(brc::ShortFloat<7>::Encode(static_cast<float>(number)))
    {}
    operator float() const { return brc::ShortFloat<7>::Decode(value); }

    uint16_t value = 0;
};

} // namespace Ops::Base
