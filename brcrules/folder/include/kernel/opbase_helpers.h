// The small helpers of opbase that kernels include, for a user who gives no checkout of it.
#ifndef BRC_KERNEL_OPBASE_HELPERS_H
#define BRC_KERNEL_OPBASE_HELPERS_H

#include "scalars.h"

namespace Ops::Base {
constexpr uint32_t GetUbBlockSize() { return AscendC::ONE_BLK_SIZE; }
constexpr uint32_t GetVRegSize() { return AscendC::VECTOR_REG_WIDTH; }

template <typename T>
constexpr T FloorDiv(T value, T divisor) {
    return divisor == 0 ? value : value / divisor;
}

template <typename T>
constexpr T CeilDiv(T value, T divisor) {
    return divisor == 0 ? value : value / divisor + (value % divisor > 0 ? 1 : 0);
}

template <typename T>
constexpr T FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}

template <typename T>
constexpr T CeilAlign(T value, T unit) {
    return CeilDiv(value, unit) * unit;
}
}  // namespace Ops::Base

#endif
