// Figures of the chip, from a tiling or parsing context.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

template <typename Context>
platform_ascendc::PlatformAscendC PlatformOf(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
}

#define BRC_CHIP_FIGURE(name, value)                       \
    template <typename Context>                            \
    uint32_t name([[maybe_unused]] const Context* context) \
    {                                                      \
        return value;                                      \
    }

BRC_CHIP_FIGURE(GetAivCoreNum, PlatformOf(context).GetCoreNumAiv())
BRC_CHIP_FIGURE(GetAicCoreNum, PlatformOf(context).GetCoreNumAic())
BRC_CHIP_FIGURE(GetUbSize, static_cast<uint32_t>(context->GetPlatformInfo()->ub))
BRC_CHIP_FIGURE(GetWorkspaceSize, PlatformOf(context).GetLibApiWorkSpaceSize())
BRC_CHIP_FIGURE(GetUbBlockSize, 32)
BRC_CHIP_FIGURE(GetVRegSize, 256)
BRC_CHIP_FIGURE(GetCacheLineSize, 256)
BRC_CHIP_FIGURE(GetSectorCacheLineSize, 128)
BRC_CHIP_FIGURE(GetNddmaDcacheSize, 8192)
BRC_CHIP_FIGURE(GetSimtMaxThreadNum, 2048)
BRC_CHIP_FIGURE(GetSimtMaxDCacheSize, 131072)

} // namespace Ops::Base
