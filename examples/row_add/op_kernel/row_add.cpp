// z = x + y, one piece of one row at a time.
#include "kernel_operator.h"
#include "row_add_tiling_data.h"

using namespace AscendC;

template <typename T>
class RowAdd {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const RowAddTilingData& tiling)
    {
        plan = tiling;
        xGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
        yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
        zGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z));
        pipe.InitBuffer(xQueue, 2, plan.tile * sizeof(T));
        pipe.InitBuffer(yQueue, 2, plan.tile * sizeof(T));
        pipe.InitBuffer(zQueue, 2, plan.tile * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        const int64_t begin = GetBlockIdx() * plan.share;
        for (int64_t k = begin; k < begin + plan.share && k < plan.tiles; ++k) {
            const int64_t row = k / plan.tilesPerRow;
            const int64_t column = k % plan.tilesPerRow * plan.tile;
            const int64_t left = plan.rowLength - column;
            const auto count = static_cast<int32_t>(left < plan.tile ? left : plan.tile);
            CopyIn(xQueue, xGm, plan.xStrides, row, column, count);
            CopyIn(yQueue, yGm, plan.yStrides, row, column, count);
            AddAndCopyOut(row * plan.rowLength + column, count);
        }
    }

private:
    using InQueue = TQue<TPosition::VECIN, 2>;

    __aicore__ inline DataCopyExtParams Run(int32_t count)
    {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(
        InQueue& queue, const GlobalTensor<T>& from, const int64_t* strides, int64_t row, int64_t column, int32_t count)
    {
        int64_t offset = 0;
        for (int axis = ROW_ADD_AXES - 2; axis >= 0; --axis) {
            offset += row % plan.dims[axis] * strides[axis];
            row /= plan.dims[axis];
        }
        LocalTensor<T> slot = queue.template AllocTensor<T>();
        if (strides[ROW_ADD_AXES - 1] == 0) {
            Duplicate(slot, from.GetValue(offset), count);
        } else {
            DataCopyPad(slot, from[offset + column], Run(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        }
        queue.EnQue(slot);
    }

    __aicore__ inline void AddAndCopyOut(int64_t offset, int32_t count)
    {
        LocalTensor<T> x = xQueue.template DeQue<T>();
        LocalTensor<T> y = yQueue.template DeQue<T>();
        LocalTensor<T> z = zQueue.template AllocTensor<T>();
        Add(z, x, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);
        z = zQueue.template DeQue<T>();
        DataCopyPad(zGm[offset], z, Run(count));
        zQueue.FreeTensor(z);
    }

    RowAddTilingData plan;
    TPipe pipe;
    InQueue xQueue;
    InQueue yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    GlobalTensor<T> xGm;
    GlobalTensor<T> yGm;
    GlobalTensor<T> zGm;
};

extern "C" __global__ __aicore__ void row_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR /*work*/, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(RowAddTilingData);
    GET_TILING_DATA_WITH_STRUCT(RowAddTilingData, plan, tiling);
    RowAdd<DTYPE_X> op;
    op.Init(x, y, z, plan);
    op.Process();
}
