// Gives each core an equal share of the elements, which it works through one tile at a time.
#include <algorithm>

#include "../op_kernel/scaled_add_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

constexpr int64_t ALIGN_BYTES = 512;  // shares and tiles begin on such a boundary
constexpr int64_t LEAST_SHARE = 4096; // fewer elements are not worth a core
constexpr int64_t QUEUE_SLOTS = 6;    // x, y and z, each double-buffered
constexpr int64_t SCRATCH_BYTES = 8;  // for one element of x and one of y, as float32

static ge::graphStatus TileScaledAdd(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(
        context->GetInputShape(1)->GetStorageShape() != shape, OP_LOGE(context, "x and y must have one shape"),
        return ge::GRAPH_FAILED);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const int64_t coreNum = platform.GetCoreNumAiv();
    uint64_t ubSize = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubSize);

    const int64_t total = shape.GetShapeSize();
    const int64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const int64_t unit = ALIGN_BYTES / elementBytes;
    const int64_t fitting = static_cast<int64_t>(ubSize) / (QUEUE_SLOTS * elementBytes + SCRATCH_BYTES);
    const int64_t share = Ops::Base::CeilAlign(std::max(Ops::Base::CeilDiv(total, coreNum), LEAST_SHARE), unit);
    const int64_t cores = std::max<int64_t>(Ops::Base::CeilDiv(total, share), 1);

    auto* tiling = context->GetTilingData<ScaledAddTilingData>();
    tiling->total = total;
    tiling->share = share;
    tiling->tile = static_cast<int32_t>(Ops::Base::FloorAlign(fitting, unit));
    tiling->alpha = *context->GetAttrs()->GetFloat(0);
    context->GetWorkspaceSizes(1)[0] = 0;
    context->SetBlockDim(static_cast<uint32_t>(cores));
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(ScaledAdd).Tiling(TileScaledAdd);

} // namespace optiling
