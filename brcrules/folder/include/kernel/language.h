// What the device's compiler adds to C++: qualifiers, assertions and the small standard library `AscendC::Std`.
#ifndef BRC_KERNEL_LANGUAGE_H
#define BRC_KERNEL_LANGUAGE_H

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#define __aicore__
#define __global__
#define __host__
#define __host_aicore__
#define __vector__
#define __gm__
#define __ubuf__
#define __local_mem__
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define __launch_bounds__(threads)
#define LAUNCH_BOUND(threads)
#define GM_ADDR uint8_t*

// Kernels run as vector cores only.
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

#define likely(condition) (static_cast<bool>(condition))
#define unlikely(condition) (static_cast<bool>(condition))

// A release build for the device drops these, and so do we.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)

#define ascendc_assert(condition, ...) ((condition) ? void() : brc::Trapped(#condition))
#ifndef assert
#define assert(condition, ...) ascendc_assert(condition)
#endif

namespace brc {
[[noreturn]] void Trapped(const char* condition);

// Ends the case as unknown.
[[noreturn]] void NotModelled(const char* what);
}  // namespace brc

// Kernels open it whether or not they use the cube.
namespace matmul {}

namespace AscendC {
namespace Std {
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::decay_t, std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::forward, std::move, std::swap;
using std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v;
using std::index_sequence, std::make_index_sequence;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same, std::is_same_v;
using std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v;
using std::remove_pointer, std::remove_pointer_t, std::remove_reference, std::remove_reference_t;

using std::is_arithmetic, std::is_const, std::is_pointer, std::is_signed, std::is_unsigned, std::is_void;
using std::is_arithmetic_v, std::is_const_v, std::is_pointer_v, std::is_signed_v, std::is_unsigned_v, std::is_void_v;

template <typename T, typename U>
using IsSame = std::is_same<T, U>;

template <typename T, typename... Others>
inline constexpr bool is_one_of_v = (std::is_same_v<T, Others> || ...);

template <typename T, typename... Others>
struct is_one_of : std::bool_constant<is_one_of_v<T, Others...>> {};

template <typename T, typename U>
constexpr T min(T a, U b) {
    return a < b ? a : static_cast<T>(b);
}

template <typename T, typename U>
constexpr T max(T a, U b) {
    return a > b ? a : static_cast<T>(b);
}
}  // namespace Std

template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};

template <bool condition, typename T, typename U>
struct Conditional : std::conditional<condition, T, U> {};

template <typename T, typename... Others>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Others...>;
}

template <typename T>
using PrimT = T;

// Debug output goes nowhere.
template <typename... Arguments>
void printf(const char* /*format*/, const Arguments&... /*arguments*/) {}
template <typename... Arguments>
void PRINTF(const char* /*format*/, const Arguments&... /*arguments*/) {}
template <typename... Arguments>
void DumpTensor(const Arguments&... /*arguments*/) {}
template <typename... Arguments>
void DumpAccChkPoint(const Arguments&... /*arguments*/) {}

inline void Trap() { brc::Trapped("Trap()"); }
}  // namespace AscendC

#endif
