// A tiler with a branch of each kind, for test_jobs.py. The attribute `which` adds a wrap or an unknown call.
#include "register/op_impl_registry.h"

struct SampleData {
    uint64_t share;
    uint32_t tile;
    uint32_t mode;
};

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ub = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    const uint64_t cores = platform.GetCoreNum();
    const uint64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const uint64_t width = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const int64_t which = *context->GetAttrs()->GetInt(0);
    SampleData& data = *context->GetTilingData<SampleData>();
    if (total == 0) return ge::GRAPH_FAILED;
    if (total < 4096) data.mode = 1;
    if (total == 987654321) data.mode = which / 2 ? clock() % 2 + 2 : 2;
    if (cores == 3) data.mode += 4;
    if (total % 4 == 0 && total % 2 == 1) data.mode = 8;

    uint64_t tile = total;
    while (tile * width * 4 > ub) tile /= 2;
    for (uint64_t rest = total % 1024; rest > 600; rest -= 20) {
        if (rest == 700) context->SetTilingKey(0);
    }
    data.tile = tile;
    data.share = (total + cores - 1) / cores + (total > 9000 ? total - 9000 : 0);
    if (which == 1) {
        const uint32_t narrow = total;
        data.share = narrow;
    }
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Sample).Tiling(Tiling);
