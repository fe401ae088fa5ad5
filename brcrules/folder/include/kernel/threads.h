// SIMT: a function that many threads run. Here they run one after another, so calls that make them meet are missing.
#ifndef BRC_KERNEL_THREADS_H
#define BRC_KERNEL_THREADS_H

#include "system.h"

struct dim3 {
    uint32_t x;
    uint32_t y;
    uint32_t z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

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

inline float __half2float(half value) { return value; }
inline float __bfloat162float(bfloat16_t value) { return value; }
inline half __float2half(float value) { return value; }
inline half __float2half_rn(float value) { return value; }
inline bfloat16_t __float2bfloat16(float value) { return value; }
inline bfloat16_t __float2bfloat16_rn(float value) { return value; }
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

// Division by a constant, from its magic number and shift.
template <typename T>
T UintDiv(T dividend, T magic, T shift) {
    const __uint128_t high = (static_cast<__uint128_t>(dividend) * magic) >> (8 * sizeof(T));
    return static_cast<T>((high + dividend) >> shift);
}
}  // namespace AscendC::Simt

#endif
