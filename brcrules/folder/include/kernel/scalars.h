// Calls and constants of the scalar unit.
#ifndef BRC_KERNEL_SCALARS_H
#define BRC_KERNEL_SCALARS_H

#include "language.h"
#include "numbers.h"

namespace brc {
void Convert(void* to, Type toType, const void* from, Type fromType, AscendC::RoundMode mode, int64_t count);

// The compiler's built-in functions. As loose templates, they give way to a kernel's own and to <cmath>.
namespace builtins {
template <typename T, typename U>
constexpr auto min(T a, U b) {
    return a < b ? a : b;
}
template <typename T, typename U>
constexpr auto max(T a, U b) {
    return a > b ? a : b;
}
template <typename T, typename... None>
constexpr T abs(T value, None... /*none*/) {
    return value < T(0) ? T(-value) : value;
}
template <typename T, typename... None>
T sqrt(T value, None... /*none*/) {
    return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}

extern int64_t block_idx;
extern int64_t block_num;
}  // namespace builtins
}  // namespace brc

using namespace brc::builtins;

namespace AscendC {
namespace Std {
using brc::builtins::abs, brc::builtins::sqrt;
}

constexpr int32_t ONE_BLK_SIZE = 32;
constexpr int32_t ONE_BLOCK_SIZE = 32;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32;
constexpr int32_t ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t ONE_BLK_HALF_NUM = 16;
constexpr int32_t B16_BYTE_SIZE = 2;
constexpr int32_t B32_BYTE_SIZE = 4;
constexpr uint64_t FULL_MASK = UINT64_MAX;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr int32_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 512;

constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

constexpr int32_t CeilDivision(int32_t a, int32_t b) {
    return b == 0 ? 0 : static_cast<int32_t>((int64_t{a} + b - 1) / b);
}
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }

template <typename T>
float ToFloat(const T& value) {
    return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline bfloat16_t Cast(float value) { return value; }
inline float Cast(bfloat16_t value) { return value; }

template <typename From, typename To, RoundMode mode>
To ScalarCast(From value) {
    To result;
    brc::Convert(&result, brc::typeOf<To>, &value, brc::typeOf<From>, mode, 1);
    return result;
}

template <typename From, typename To, RoundMode mode>
To Cast(From value) {
    return ScalarCast<From, To, mode>(value);
}

template <typename From, typename To = uint64_t>
To GetScalarBitcodeValue(From value) {
    To result{};
    std::memcpy(&result, &value, sizeof(From) < sizeof(To) ? sizeof(From) : sizeof(To));
    return result;
}

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t value) {
    return __builtin_popcountll(bit == 1 ? value : ~value);
}

template <int bit>
int64_t ScalarGetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(bit == 1 ? value : ~value)) - 1;
}

inline int64_t ScalarCountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }

// The newer names.
template <int bit>
int64_t GetBitCount(uint64_t value) {
    return ScalarGetCountOfValue<bit>(value);
}
template <int bit>
int64_t GetSFFValue(uint64_t value) {
    return ScalarGetSFFValue<bit>(value);
}
inline int64_t CountLeadingZero(uint64_t value) { return ScalarCountLeadingZero(value); }

// What Simt::UintDiv needs in order to divide by `divisor`.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    shift = 64 - CountLeadingZero(divisor - 1);
    magic = static_cast<T>((((__uint128_t{1} << shift) - divisor) << (8 * sizeof(T))) / divisor + 1);
}
}  // namespace AscendC

#endif
