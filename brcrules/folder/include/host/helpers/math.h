// Division and alignment. None of these divides by zero: a zero divisor gives back the dividend, and a zero
// alignment gives zero.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

template <typename T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, T>;

template <typename T>
IfInteger<T> FloorDiv(T value, T divisor)
{
    if (divisor == 0) {
        return value;
    }
    return value / divisor;
}

template <typename T>
IfInteger<T> FloorAlign(T value, T unit)
{
    return FloorDiv(value, unit) * unit;
}

template <typename T>
IfInteger<T> CeilDiv(T value, T divisor)
{
    if (divisor == 0) {
        return value;
    }
    // Division rounds towards zero, which is already upwards for a negative quotient.
    const bool roundedDown = value % divisor != 0 && (value < 0) == (divisor < 0);
    return value / divisor + (roundedDown ? 1 : 0);
}

// A result that does not fit becomes the type's largest value.
template <typename T>
IfInteger<T> CeilAlign(T value, T unit)
{
    if (unit == 0) {
        return 0;
    }
    constexpr T largest = std::numeric_limits<T>::max();
    const T units = CeilDiv(value, unit);
    return units <= largest / unit ? units * unit : largest;
}

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b)
{
    return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

} // namespace Ops::Base
