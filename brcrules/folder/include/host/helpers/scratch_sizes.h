// How much scratch space the kernel's high-level calls need. The manual gives no figures, so a tiler that asks is
// `unknown`, and is never given a guess.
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

namespace AscendC {

enum class ReducePattern { AR, RA, R };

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
BRC_SCRATCH_SIZES(Cos)
BRC_SCRATCH_SIZES(Cosh)
BRC_SCRATCH_SIZES(CumSum)
BRC_SCRATCH_SIZES(Digamma)
BRC_SCRATCH_SIZES(Erf)
BRC_SCRATCH_SIZES(Erfc)
BRC_SCRATCH_SIZES(Exp)
BRC_SCRATCH_SIZES(Floor)
BRC_SCRATCH_SIZES(Fmod)
BRC_SCRATCH_SIZES(Frac)
BRC_SCRATCH_SIZES(GeGLU)
BRC_SCRATCH_SIZES(Gelu)
BRC_SCRATCH_SIZES(Lgamma)
BRC_SCRATCH_SIZES(Log)
BRC_SCRATCH_SIZES(Log10)
BRC_SCRATCH_SIZES(Log2)
BRC_SCRATCH_SIZES(Mean)
BRC_SCRATCH_SIZES(Power)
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
BRC_SCRATCH_SIZES(Sigmoid)
BRC_SCRATCH_SIZES(Sign)
BRC_SCRATCH_SIZES(Silu)
BRC_SCRATCH_SIZES(Sin)
BRC_SCRATCH_SIZES(Sinh)
BRC_SCRATCH_SIZES(Sort)
BRC_SCRATCH_SIZES(Sum)
BRC_SCRATCH_SIZES(SwiGLU)
BRC_SCRATCH_SIZES(Swish)
BRC_SCRATCH_SIZES(Tan)
BRC_SCRATCH_SIZES(Tanh)
BRC_SCRATCH_SIZES(TopK)
BRC_SCRATCH_SIZES(Trunc)
BRC_SCRATCH_SIZES(Xor)

} // namespace AscendC
