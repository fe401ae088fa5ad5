#include "broadcast_add_one_dim.h"
#include "broadcast_add_tiled.h"

extern "C" __global__ __aicore__ void broadcast_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR /*work*/, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(BroadcastAddTilingData);
    GET_TILING_DATA_WITH_STRUCT(BroadcastAddTilingData, plan, tiling);
    AscendC::TPipe pipe;
    if (TILING_KEY_IS(0)) {
        // The output is empty.
    } else if (TILING_KEY_IS(1)) {
        BroadcastAddKernel::OneDim<DTYPE_X>(pipe, plan, x, y, z).Run();
    } else if (TILING_KEY_IS(2)) {
        BroadcastAddKernel::Tiled<DTYPE_X>(pipe, plan, x, y, z).Run();
    }
}
