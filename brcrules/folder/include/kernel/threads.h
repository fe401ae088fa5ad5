// SIMT: a function that many threads run. Here they run one after another, so calls that make them meet are missing.
#ifndef BRC_KERNEL_THREADS_H
#define BRC_KERNEL_THREADS_H

#include "registers.h"
#include "scalars.h"
#include "system.h"

struct dim3 {
    uint32_t x;
    uint32_t y;
    uint32_t z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

namespace cce {
using ::dim3;
}

extern dim3 threadIdx;
extern dim3 blockDim;
extern dim3 blockIdx;
extern dim3 gridDim;

namespace brc {
// False if the threads need not run: without data, only their accesses to GM matter.
bool StartThreads(dim3 threads, bool touchGm);
bool NextThread();
bool PointsToGm(const volatile void* pointer);

template <typename T>
bool PointsToGm(const T& /*value*/) {
    return false;
}
template <typename T>
bool PointsToGm(T* const& pointer) {
    return PointsToGm(static_cast<const volatile void*>(pointer));
}
}  // namespace brc

template <auto function, typename... Arguments>
void asc_vf_call(dim3 threads, Arguments&&... arguments) {
    if (brc::StartThreads(threads, (brc::PointsToGm(arguments) || ...))) {
        do {
            function(arguments...);
        } while (brc::NextThread());
    }
}

// Without threads, the function is one of register-level calls.
template <auto function, typename First, typename... Rest,
          typename = std::enable_if_t<!std::is_same_v<std::decay_t<First>, dim3>>>
void asc_vf_call(First&& first, Rest&&... rest) {
    __VEC_SCOPE__ { function(first, rest...); }
}

namespace AscendC {
template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments) {
    __VEC_SCOPE__ { function(arguments...); }
}
}  // namespace AscendC

inline float __half2float(half value) { return value; }
inline float __bfloat162float(bfloat16_t value) { return value; }
inline half __float2half(float value) { return value; }
inline half __float2half_rn(float value) { return value; }
inline bfloat16_t __float2bfloat16(float value) { return value; }
inline bfloat16_t __float2bfloat16_rn(float value) { return value; }
inline float __int_as_float(int32_t bits) { return AscendC::GetScalarBitcodeValue<int32_t, float>(bits); }
inline float __uint_as_float(uint32_t bits) { return AscendC::GetScalarBitcodeValue<uint32_t, float>(bits); }
inline int32_t __float_as_int(float value) { return AscendC::GetScalarBitcodeValue<float, int32_t>(value); }
inline uint32_t __float_as_uint(float value) { return AscendC::GetScalarBitcodeValue<float, uint32_t>(value); }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return (uint64_t{a} * b) >> 32U; }

namespace AscendC::Simt {
using Dim3 = dim3;
using AscendC::GetBlockIdx, AscendC::GetBlockNum;

template <auto function, typename... Arguments>
void VF_CALL(Dim3 threads, Arguments&&... arguments) {
    asc_vf_call<function>(threads, arguments...);
}

template <int32_t axis = 0>
uint32_t GetThreadIdx() {
    const uint32_t along[] = {threadIdx.x, threadIdx.y, threadIdx.z};
    return along[axis];
}

template <int32_t axis = 0>
uint32_t GetThreadNum() {
    const uint32_t along[] = {blockDim.x, blockDim.y, blockDim.z};
    return along[axis];
}

#define BRC_THREAD_MATH(Name, builtin)                                                            \
    template <typename T, typename... More>                                                       \
    T Name(T value, More... more) {                                                               \
        return static_cast<T>(builtin(static_cast<double>(value), static_cast<double>(more)...)); \
    }
BRC_THREAD_MATH(Exp, __builtin_exp)
BRC_THREAD_MATH(Expm1, __builtin_expm1)
BRC_THREAD_MATH(Log, __builtin_log)
BRC_THREAD_MATH(Log1p, __builtin_log1p)
BRC_THREAD_MATH(Log2, __builtin_log2)
BRC_THREAD_MATH(Sqrt, __builtin_sqrt)
BRC_THREAD_MATH(Pow, __builtin_pow)
BRC_THREAD_MATH(Sin, __builtin_sin)
BRC_THREAD_MATH(Cos, __builtin_cos)
BRC_THREAD_MATH(Tan, __builtin_tan)
BRC_THREAD_MATH(Tanh, __builtin_tanh)
BRC_THREAD_MATH(Erf, __builtin_erf)
BRC_THREAD_MATH(Floor, __builtin_floor)
BRC_THREAD_MATH(Ceil, __builtin_ceil)
BRC_THREAD_MATH(Rint, __builtin_rint)
BRC_THREAD_MATH(Round, __builtin_round)
BRC_THREAD_MATH(Trunc, __builtin_trunc)
BRC_THREAD_MATH(Fma, __builtin_fma)
#undef BRC_THREAD_MATH

template <typename T>
T Abs(T value) {
    return brc::builtins::abs(value);
}
template <typename T>
T Max(T a, T b) {
    return Std::max(a, b);
}
template <typename T>
T Min(T a, T b) {
    return Std::min(a, b);
}
inline bool IsNan(float value) { return __builtin_isnan(value) != 0; }
inline bool IsInf(float value) { return __builtin_isinf(value) != 0; }
inline bool IsFinite(float value) { return __builtin_isfinite(value) != 0; }

// Division by a constant, from its magic number and shift.
template <typename T>
T UintDiv(T dividend, T magic, T shift) {
    const __uint128_t high = (static_cast<__uint128_t>(dividend) * magic) >> (8 * sizeof(T));
    return static_cast<T>((high + dividend) >> shift);
}
}  // namespace AscendC::Simt

#endif
