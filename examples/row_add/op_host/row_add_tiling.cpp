// Cuts each row of the output into tiles, whose length is halved until it fits the UB, and deals them to the cores.
#include <algorithm>

#include "../op_kernel/row_add_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

constexpr int64_t LONGEST_TILE = 65536;
constexpr int64_t SHORTEST_TILE = 64;
constexpr int64_t QUEUE_SLOTS = 6; // x, y and z, each double-buffered

// The extent on one of the padded axes.
static int64_t Extent(const gert::Shape& shape, int axis)
{
    const int own = axis - (ROW_ADD_AXES - static_cast<int>(shape.GetDimNum()));
    return own < 0 ? 1 : shape.GetDim(own);
}

static void SetStrides(const gert::Shape& shape, int64_t* strides)
{
    int64_t stride = 1;
    for (int axis = ROW_ADD_AXES - 1; axis >= 0; --axis) {
        const int64_t extent = Extent(shape, axis);
        strides[axis] = extent == 1 ? 0 : stride;
        stride *= extent;
    }
}

static ge::graphStatus TileRowAdd(gert::TilingContext* context)
{
    const gert::Shape& out = context->GetOutputShape(0)->GetStorageShape();
    OP_CHECK_IF(out.GetDimNum() > ROW_ADD_AXES, OP_LOGE(context, "the rank is over 8"), return ge::GRAPH_FAILED);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const int64_t coreNum = platform.GetCoreNumAiv();
    uint64_t ubSize = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubSize);
    const int64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());

    auto* tiling = context->GetTilingData<RowAddTilingData>();
    int64_t rows = 1;
    for (int axis = 0; axis < ROW_ADD_AXES; ++axis) {
        tiling->dims[axis] = Extent(out, axis);
        rows *= axis < ROW_ADD_AXES - 1 ? tiling->dims[axis] : 1;
    }
    SetStrides(context->GetInputShape(0)->GetStorageShape(), tiling->xStrides);
    SetStrides(context->GetInputShape(1)->GetStorageShape(), tiling->yStrides);

    const int64_t rowLength = tiling->dims[ROW_ADD_AXES - 1];
    int64_t tile = LONGEST_TILE;
    while (tile > SHORTEST_TILE &&
           (QUEUE_SLOTS * tile * elementBytes > static_cast<int64_t>(ubSize) || tile / 2 >= rowLength)) {
        tile /= 2;
    }
    tiling->rowLength = rowLength;
    tiling->tile = static_cast<int32_t>(tile);
    tiling->tilesPerRow = Ops::Base::CeilDiv(rowLength, tile);
    tiling->tiles = rows * tiling->tilesPerRow;
    const int64_t cores = std::clamp<int64_t>(tiling->tiles, 1, coreNum);
    tiling->share = Ops::Base::CeilDiv(tiling->tiles, cores);
    context->GetWorkspaceSizes(1)[0] = 0;
    context->SetBlockDim(static_cast<uint32_t>(cores));
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(RowAdd).Tiling(TileRowAdd);

} // namespace optiling
