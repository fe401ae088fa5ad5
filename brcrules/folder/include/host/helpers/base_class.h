// The base class of tilers that are written as a fixed series of steps.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

struct AiCoreParams {
    uint64_t ubSize = 0, numBlocks = 0, aicNum = 0;
    uint64_t l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
    uint32_t aivNum, aicNum;
    uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
    int64_t coreNum;
    int32_t socVersion;
    uint32_t rsvd;
};

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // GRAPH_PARAM_INVALID means that this class does not take the case, and the next one is to be tried.
    ge::graphStatus DoTiling()
    {
        ge::graphStatus status = GetShapeAttrsInfo();
        status = status == ge::GRAPH_SUCCESS ? GetPlatformInfo() : status;
        if (status == ge::GRAPH_SUCCESS && !IsCapable()) {
            return ge::GRAPH_PARAM_INVALID;
        }
        status = status == ge::GRAPH_SUCCESS ? DoOpTiling() : status;
        status = status == ge::GRAPH_SUCCESS ? DoLibApiTiling() : status;
        status = status == ge::GRAPH_SUCCESS ? GetWorkspaceSize() : status;
        status = status == ge::GRAPH_SUCCESS ? PostTiling() : status;
        if (status == ge::GRAPH_SUCCESS) {
            context_->SetTilingKey(GetTilingKey());
            DumpTilingInfo();
        }
        return status;
    }

protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual void DumpTilingInfo() {}

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        const uint32_t ratio = cubeCores == 0 || cubeCores > vectorCores ? 1 : vectorCores / cubeCores;
        return (slices + ratio - 1) / ratio;
    }

    // Text for debug logs, which are not kept.
    template <typename Shape>
    static std::string GetShapeDebugStr(const Shape& /*shape*/)
    {
        return "";
    }
    static std::string GetTilingContextDebugStr() { return ""; }
    static std::string GetTilingDataDebugStr() { return ""; }
    static int64_t DefaultTilingInfoDump() { return 0; }

    gert::TilingContext* context_;
    std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
    AiCoreParams aicoreParams_;
    uint64_t workspaceSize_ = 0;
    uint64_t tilingKey_ = 0;
    uint32_t blockDim_ = 0;
};

} // namespace Ops::Base
