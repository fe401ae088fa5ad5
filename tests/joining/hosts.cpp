// One tiler, which the attribute `which` varies. With EDITED it is refactored, and for each `which` it has one slip.
#include <algorithm>
#include <cstdint>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

struct SampleTilingData {
    int64_t total;
    int64_t share;
    int64_t tile;
    int64_t dims[4];
    int32_t tail;
    uint32_t coreNum;
    float scale;
};

enum Slip { kNone, kOneSize, kNarrow, kSign, kRefusal, kDtype, kSpareEntry, kInputRank, kFloat, kCutLoop, kOverflow };

ge::graphStatus Tile(gert::TilingContext* context)
{
    const int64_t which = *context->GetAttrs()->GetInt(0);
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const int64_t cores = platform.GetCoreNumAiv();
    const int64_t total = shape.GetShapeSize();
    const size_t rank = shape.GetDimNum();
    if (total == 0) {
        return ge::GRAPH_FAILED;
    }
    auto* data = context->GetTilingData<SampleTilingData>();
    for (size_t axis = 0; axis < rank; ++axis) {
        data->dims[axis] = shape.GetDim(axis);
    }
    int64_t tile = 4096;
    while (tile > 256 && (total + tile - 1) / tile < cores) {
        tile /= 2;
    }
    if (which == kOverflow) {
        tile += static_cast<int32_t>(std::min<int64_t>(total, 1 << 30)) * 4 % 2;
    }
    data->total = total;
    data->tile = tile;
    data->scale = 0.5F;
#ifndef EDITED
    const int64_t share = (total + cores - 1) / cores;
    const int64_t used = (total + share - 1) / share;
    data->tail = static_cast<int32_t>(total - ((total + tile - 1) / tile - 1) * tile);
#else
    int64_t share = total / cores + (total % cores != 0 ? 1 : 0);
    const int64_t used = (total - 1) / share + 1;
    data->tail = static_cast<int32_t>(total % tile == 0 ? tile : total % tile);
    share += which == kOneSize && total == 987654321 ? 1 : 0;
    data->total = which == kNarrow ? static_cast<uint32_t>(total) : data->total;
    data->total = which == kSign ? static_cast<int32_t>(total) : data->total;
    if (which == kRefusal && total == 555555555) {
        return ge::GRAPH_FAILED;
    }
    data->tile += which == kDtype && context->GetInputDesc(0)->GetDataType() == ge::DT_INT8 ? 1 : 0;
    data->dims[3] += which == kSpareEntry && total == 777777 ? 1 : 0;
    data->tile += which == kInputRank && rank == 0 ? 1 : 0;
    data->scale = which == kFloat && total == 424242 ? 0.25F : data->scale;
    for (int64_t left = total; which == kCutLoop && left > 1 << 30; left -= left / 1000) {
    }
#endif
    data->share = share;
    data->coreNum = static_cast<uint32_t>(used);
    context->SetBlockDim(static_cast<uint32_t>(used));
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Sample).Tiling(Tile);

} // namespace
