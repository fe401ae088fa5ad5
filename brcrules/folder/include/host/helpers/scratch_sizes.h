// How much scratch space the kernel's high-level calls need. Where the figures are not known, a tiler that asks
// is `unknown`, and is never given a guess.
#pragma once

#include "../brc_host.h"

#define BRC_NOT_MODELLED(name)                     \
    template <typename... Arguments>               \
    uint32_t name(Arguments&&... /*arguments*/)    \
    {                                              \
        ::brc::NotModelled("AscendC::" #name);     \
        return 0;                                  \
    }

#define BRC_SCRATCH_SIZES(call)                      \
    BRC_NOT_MODELLED(Get##call##MaxMinTmpSize)       \
    BRC_NOT_MODELLED(Get##call##MaxTmpSize)          \
    BRC_NOT_MODELLED(Get##call##MinTmpSize)          \
    BRC_NOT_MODELLED(Get##call##TmpBufferFactorSize)

// Most calls need a number of copies of their operand, each of at least one repeat. That number depends on whether the
// operand is float16 or float32, and on whether a float32 operand may be overwritten.
#define BRC_SCRATCH_COPIES(call, ofHalf, ofFloat, ofReusedFloat)                                                  \
    inline void Get##call##MaxMinTmpSize(const ge::Shape& shape, uint32_t width, bool reused, uint32_t& most,     \
                                         uint32_t& least)                                                         \
    {                                                                                                             \
        const uint32_t copies = width != sizeof(float) ? (ofHalf) : reused ? (ofReusedFloat) : (ofFloat);         \
        ::brc::ScratchCopies(shape, width, copies, most, least);                                                  \
    }                                                                                                             \
    inline void Get##call##TmpBufferFactorSize(uint32_t width, uint32_t& copies, uint32_t& extraBytes)            \
    {                                                                                                             \
        copies = width != sizeof(float) ? (ofHalf) : (ofFloat);                                                   \
        extraBytes = 0;                                                                                           \
    }

namespace brc {

// As in CANN, an empty shape leaves the results as they were.
inline void ScratchCopies(const ge::Shape& shape, uint32_t width, uint32_t copies, uint32_t& most, uint32_t& least)
{
    constexpr uint32_t repeatBytes = 256;
    if (const auto elements = static_cast<uint32_t>(shape.GetShapeSize()); elements > 0) {
        least = copies * repeatBytes;
        most = copies * std::max(elements * width, repeatBytes);
    }
}

} // namespace brc

namespace AscendC {

using TensorShape = ge::Shape;
enum class ReducePattern { AR, RA, R };

// NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression): some calls need as much either way.
BRC_SCRATCH_COPIES(Cos, 8, 3, 2)
BRC_SCRATCH_COPIES(Sin, 8, 3, 2)
BRC_SCRATCH_COPIES(Erf, 8, 3, 3)
BRC_SCRATCH_COPIES(Fmod, 8, 1, 1)
BRC_SCRATCH_COPIES(Tanh, 4, 1, 1)
BRC_SCRATCH_COPIES(Trunc, 2, 1, 1)
BRC_SCRATCH_COPIES(Sigmoid, 1, 1, 1)
BRC_SCRATCH_COPIES(Log, 0, 0, 0)
// NOLINTEND(bugprone-branch-clone,misc-redundant-expression)

inline void GetSiluTmpSize(const ge::Shape& shape, uint32_t width, bool /*reused*/, uint32_t& most, uint32_t& least)
{
    brc::ScratchCopies(shape, width, 0, most, least);
}

inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t /*width*/, uint32_t& most, uint32_t& least)
{
    brc::ScratchCopies(shape, sizeof(float), 3, most, least);
}

inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t width)
{
    uint32_t most = 0;
    uint32_t least = 0;
    GetGeluMaxMinTmpSize(shape, width, most, least);
    return most;
}

inline uint32_t GetGeluMinTmpSize(const ge::Shape& /*shape*/, uint32_t width)
{
    return GetGeluMaxTmpSize(ge::Shape({1}), width);
}

inline void GetSwishTmpSize(const ge::Shape& shape, uint32_t width, bool reused, uint32_t& most, uint32_t& least)
{
    GetSiluTmpSize(shape, width, reused, most, least);
}

inline void GetExpTmpBufferFactorSize(uint32_t width, uint32_t& copies, uint32_t& extraBytes)
{
    copies = width == sizeof(float) ? 3 : 8;
    extraBytes = 0;
}

inline void GetPowerTmpBufferFactorSize(
    bool baseIsTensor, bool exponentIsTensor, bool isInteger, uint32_t width, uint32_t& copies, uint32_t& extraBytes)
{
    const NpuArch arch = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCurNpuArch();
    const uint32_t forScalar = baseIsTensor && exponentIsTensor ? 0 : 1;
    const bool isOn950 = arch == NpuArch::DAV_3510;
    if (!isOn950 && arch != NpuArch::DAV_2201) {
        brc::NotModelled("the scratch space of Power on this chip");
    }
    extraBytes = isOn950 || isInteger ? 0 : 256;
    if (isInteger) {
        copies = isOn950 ? 0 : 6 + forScalar;
    } else if (width == sizeof(float)) {
        copies = isOn950 ? 3 : 4 + forScalar;
    } else {
        copies = isOn950 ? 6 : 14;
    }
}

// The shape [1] stands for a scalar.
inline void GetPowerMaxMinTmpSize(
    const ge::Shape& base, const ge::Shape& exponent, bool isInteger, uint32_t width, bool /*reused*/, uint32_t& most,
    uint32_t& least)
{
    const auto isTensor = [](const ge::Shape& shape) { return shape.GetDimNum() != 1 || shape.GetDim(0) != 1; };
    uint32_t copies = 0;
    uint32_t extraBytes = 0;
    GetPowerTmpBufferFactorSize(isTensor(base), isTensor(exponent), isInteger, width, copies, extraBytes);
    const auto bytes = static_cast<uint32_t>((isTensor(base) ? base : exponent).GetShapeSize()) * width;
    const bool isOn950 = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCurNpuArch() == NpuArch::DAV_3510;
    const uint32_t leastBytes = isOn950 ? bytes : 64 * width;
    most = copies * std::max(bytes, leastBytes) + extraBytes;
    least = copies * leastBytes + extraBytes;
}

inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t width, bool reused, uint32_t& most, uint32_t& least)
{
    const uint32_t ofFloat = reused ? 2 : 3;
    brc::ScratchCopies(shape, sizeof(float), width == sizeof(float) ? ofFloat : 4, most, least);
    return true;
}

BRC_SCRATCH_SIZES(Acos)
BRC_SCRATCH_SIZES(Acosh)
BRC_SCRATCH_SIZES(Asin)
BRC_SCRATCH_SIZES(Asinh)
BRC_SCRATCH_SIZES(Atan)
BRC_SCRATCH_SIZES(Atanh)
BRC_SCRATCH_SIZES(Axpy)
BRC_SCRATCH_SIZES(BroadCast)
BRC_SCRATCH_SIZES(Ceil)
BRC_SCRATCH_SIZES(Clamp)
BRC_SCRATCH_SIZES(Cosh)
BRC_SCRATCH_SIZES(CumSum)
BRC_SCRATCH_SIZES(Digamma)
BRC_SCRATCH_SIZES(Erfc)
BRC_SCRATCH_SIZES(Floor)
BRC_SCRATCH_SIZES(Frac)
BRC_SCRATCH_SIZES(GeGLU)
BRC_SCRATCH_SIZES(Lgamma)
BRC_SCRATCH_SIZES(Log10)
BRC_SCRATCH_SIZES(Log2)
BRC_SCRATCH_SIZES(Mean)
BRC_SCRATCH_SIZES(ReduceAll)
BRC_SCRATCH_SIZES(ReduceAny)
BRC_SCRATCH_SIZES(ReduceMax)
BRC_SCRATCH_SIZES(ReduceMean)
BRC_SCRATCH_SIZES(ReduceMin)
BRC_SCRATCH_SIZES(ReduceProd)
BRC_SCRATCH_SIZES(ReduceSum)
BRC_SCRATCH_SIZES(ReGlu)
BRC_SCRATCH_SIZES(Round)
BRC_SCRATCH_SIZES(Select)
BRC_SCRATCH_SIZES(SelectWithBytesMask)
BRC_SCRATCH_SIZES(Sign)
BRC_SCRATCH_SIZES(Sinh)
BRC_SCRATCH_SIZES(Sort)
BRC_SCRATCH_SIZES(Sum)
BRC_SCRATCH_SIZES(SwiGLU)
BRC_SCRATCH_SIZES(Swish)
BRC_SCRATCH_SIZES(Tan)
BRC_SCRATCH_SIZES(TopK)
BRC_SCRATCH_SIZES(Xor)

} // namespace AscendC
