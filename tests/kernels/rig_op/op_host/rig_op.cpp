// A host for the tests' kernels. It shares the output out evenly, and passes its attributes on.
#include <algorithm>

#include "../op_kernel/rig_tiling.h"
#include "infershape_broadcast_util.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace ops {
class RigOp : public OpDef {
public:
    explicit RigOp(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT32};
        Input("x").DataType(types);
        Input("y").DataType(types);
        Output("z").DataType(types);
        Attr("key").AttrType(OPTIONAL).Int(0);
        Attr("words").AttrType(OPTIONAL).ListInt({0});
        AICore().AddConfig("ascend910b");
        AICore().AddConfig("ascend950");
    }
};
OP_ADD(RigOp);

static ge::graphStatus Tile(gert::TilingContext* context) {
    constexpr int64_t tile = 256;
    const int64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    auto* tiling = context->GetTilingData<RigTiling>();
    tiling->total = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    tiling->yTotal = context->GetInputShape(1)->GetStorageShape().GetShapeSize();
    tiling->tile = tiling->total > (1 << 24) ? 4096 : tile;
    const int64_t tiles = std::max<int64_t>((tiling->total + tiling->tile - 1) / tiling->tile, 1);
    tiling->share = (tiles + cores - 1) / cores * tiling->tile;
    const auto* words = context->GetAttrs()->GetListInt(1);
    for (size_t k = 0; k < RigTiling::mostWords; ++k) {
        tiling->words[k] = k < words->GetSize() ? words->GetData()[k] : 0;
    }
    context->GetWorkspaceSizes(1)[0] = 4096;
    context->SetTilingKey(*context->GetAttrs()->GetInt(0));
    context->SetBlockDim(std::max<int64_t>((tiling->total + tiling->share - 1) / tiling->share, 1));
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(RigOp).InferShape(Ops::Base::InferShape4Broadcast);
IMPL_OP_OPTILING(RigOp).Tiling(Tile);
}  // namespace ops
