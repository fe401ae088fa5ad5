// What both kernels share: the tensors, this core's share of the tiles, the arithmetic and the store.
#pragma once

#include "broadcast_add_tiling_data.h"
#include "kernel_operator.h"

namespace BroadcastAddKernel {

using namespace AscendC;

constexpr int32_t INPUTS = 2;
constexpr int32_t DOUBLE_BUFFER = 2; // one slot is filled or emptied while the other is computed on

template <typename T>
__aicore__ inline void Combine(const LocalTensor<T>& z, const LocalTensor<T>& x, const LocalTensor<T>& y, int32_t count)
{
    AscendC::Add(z, x, y, count);
}

template <typename T>
class Common {
protected:
    __aicore__ inline Common(const BroadcastAddTilingData& tiling, GM_ADDR x, GM_ADDR y, GM_ADDR z) : plan(tiling)
    {
        inputs[0].SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
        inputs[1].SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
        output.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z));
    }

    __aicore__ inline bool IsLastCore() const { return GetBlockIdx() == plan.blockNum - 1; }
    __aicore__ inline int64_t FirstTile() const { return GetBlockIdx() * plan.blockFormer; }
    __aicore__ inline int64_t Steps() const { return IsLastCore() ? plan.blockTail : plan.blockFormer; }

    // DataCopyPad takes any length, so a tail is never rounded up.
    __aicore__ inline static DataCopyExtParams Exactly(int64_t count)
    {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline static void CopyIn(const LocalTensor<T>& slot, const GlobalTensor<T>& from, int64_t count)
    {
        DataCopyPad(slot, from, Exactly(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
    }

    __aicore__ inline void CombineAndStore(const LocalTensor<T> (&operands)[INPUTS], int64_t offset, int32_t count)
    {
        LocalTensor<T> result = resultQueue.template AllocTensor<T>();
        Combine(result, operands[0], operands[1], count);
        resultQueue.EnQue(result);
        result = resultQueue.template DeQue<T>();
        DataCopyPad(output[offset], result, Exactly(count));
        resultQueue.FreeTensor(result);
    }

    const BroadcastAddTilingData& plan;
    GlobalTensor<T> inputs[INPUTS];
    GlobalTensor<T> output;
    TQue<TPosition::VECIN, 1> inputQueues[INPUTS];
    TQue<TPosition::VECOUT, 1> resultQueue;
};

} // namespace BroadcastAddKernel
