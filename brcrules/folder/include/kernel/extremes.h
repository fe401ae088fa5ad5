// The extreme values of a type: as a scalar, or filling a tensor.
#ifndef BRC_KERNEL_EXTREMES_H
#define BRC_KERNEL_EXTREMES_H

#include "rearranging.h"

namespace AscendC {
#define BRC_EXTREME(Name, value)                \
    static constexpr T Name() { return value; } \
    static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }

template <typename T>
struct NumericLimits {
    BRC_EXTREME(Max, std::numeric_limits<T>::max())
    BRC_EXTREME(Min, std::numeric_limits<T>::min())
    BRC_EXTREME(Lowest, std::numeric_limits<T>::lowest())
    BRC_EXTREME(Infinity, std::numeric_limits<T>::infinity())
    BRC_EXTREME(NegativeInfinity, -Infinity())
    BRC_EXTREME(QuietNaN, std::numeric_limits<T>::quiet_NaN())
};
#undef BRC_EXTREME
}  // namespace AscendC

#endif
