#include "scaled_add.h"

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR /*work*/, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaledAddTilingData);
    GET_TILING_DATA_WITH_STRUCT(ScaledAddTilingData, plan, tiling);
    ScaledAdd<DTYPE_X> op;
    op.Init(x, y, z, plan);
    op.Process();
}
