$planner
// ---- The operator's tiling function ----

#include "../op_kernel/${file}_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
namespace {

using $namespace::DType;

DType DTypeOf(ge::DataType type) {
    switch (type) {
$cases
        default: return static_cast<DType>(UINT8_MAX);  // which `tile` refuses
    }
}

template <class To, class From>
void Copy(To& to, const From& from) {
    if constexpr (std::is_array_v<To>) {
        for (int64_t k = 0; k < from.size(); ++k) Copy(to[k], from[k]);
    } else {
        to = static_cast<To>(from);
    }
}

void Fill([[maybe_unused]] const $namespace::Tiling& plan, ${name}TilingData& data) {
    data = {};
$copies
}

ge::graphStatus Tile(gert::TilingContext* context) {
    using $namespace::kMaxInputs;
    using $namespace::kMaxRank;
    const size_t count = context->GetComputeNodeInputNum();
    OP_CHECK_IF(count > kMaxInputs, OP_LOGE(context, "there are too many inputs"), return ge::GRAPH_FAILED);
    int64_t dims[kMaxInputs][kMaxRank];
    $namespace::Input inputs[kMaxInputs];
    for (size_t i = 0; i < count; ++i) {
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(i));
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputDesc(i));
        const gert::Shape& shape = context->GetInputShape(i)->GetStorageShape();
        const size_t rank = shape.GetDimNum();
        OP_CHECK_IF(rank > kMaxRank, OP_LOGE(context, "input %zu has too many axes", i), return ge::GRAPH_FAILED);
        for (size_t k = 0; k < rank; ++k) dims[i][k] = shape.GetDim(k);
        inputs[i] = {dims[i], rank, DTypeOf(context->GetInputDesc(i)->GetDataType())};
    }

    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetPlatformInfo());
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubSize = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubSize);
    $namespace::Params params;
$params

    // A plan that breaks an assumption is refused too, since no proof covers it.
    $namespace::Tiling plan;
    const $namespace::Result result = $namespace::tile(inputs, count, params, plan);
    OP_CHECK_IF(result.status != $namespace::Status::kOk, OP_LOGE(context, "%s", result.reason),
                return ge::GRAPH_FAILED);

    auto* data = context->GetTilingData<${name}TilingData>();
    size_t* workspace = context->GetWorkspaceSizes(1);
    OP_CHECK_NULL_WITH_CONTEXT(context, data);
    OP_CHECK_NULL_WITH_CONTEXT(context, workspace);
    Fill(plan, *data);
    workspace[0] = static_cast<size_t>($workspace);
    context->SetTilingKey(static_cast<uint64_t>($key));
    // A launch needs a core, even where there is nothing to do.
    context->SetBlockDim(static_cast<uint32_t>($blocks > 1 ? $blocks : 1));
    return ge::GRAPH_SUCCESS;
}

// CANN wants these two, though this tiler asks the platform itself.
struct NoCompileInfo {};

ge::graphStatus Parse(gert::TilingParseContext* /*context*/) { return ge::GRAPH_SUCCESS; }

}  // namespace

IMPL_OP_OPTILING($name).Tiling(Tile).TilingParse<NoCompileInfo>(Parse);

}  // namespace optiling
