// z = x + alpha * y. float16 is computed as float32.
#pragma once

#include "kernel_operator.h"
#include "scaled_add_tiling_data.h"

using namespace AscendC;

template <typename T>
class ScaledAdd {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const ScaledAddTilingData& tiling)
    {
        plan = tiling;
        xGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x), plan.total);
        yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y), plan.total);
        zGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z), plan.total);
        pipe.InitBuffer(xQueue, 2, plan.tile * sizeof(T));
        pipe.InitBuffer(yQueue, 2, plan.tile * sizeof(T));
        pipe.InitBuffer(zQueue, 2, plan.tile * sizeof(T));
#ifdef NARROW_SCRATCH // the fault: the scratch holds float32, whatever T is
        pipe.InitBuffer(xScratch, plan.tile * sizeof(T));
#else
        pipe.InitBuffer(xScratch, plan.tile * sizeof(float));
#endif
        pipe.InitBuffer(yScratch, plan.tile * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        const int64_t begin = GetBlockIdx() * plan.share;
        const int64_t end = begin + plan.share < plan.total ? begin + plan.share : plan.total;
        for (int64_t offset = begin; offset < end; offset += plan.tile) {
            const auto count = static_cast<int32_t>(end - offset < plan.tile ? end - offset : plan.tile);
            CopyIn(xQueue, xGm[offset], count);
            CopyIn(yQueue, yGm[offset], count);
            Compute(count);
            CopyOut(zGm[offset], count);
        }
    }

private:
    using InQueue = TQue<TPosition::VECIN, 2>;

    __aicore__ inline DataCopyExtParams Run(int32_t count)
    {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(InQueue& queue, const GlobalTensor<T>& from, int32_t count)
    {
        LocalTensor<T> slot = queue.template AllocTensor<T>();
        DataCopyPad(slot, from, Run(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        queue.EnQue(slot);
    }

    __aicore__ inline void Compute(int32_t count)
    {
        LocalTensor<T> x = xQueue.template DeQue<T>();
        LocalTensor<T> y = yQueue.template DeQue<T>();
        LocalTensor<T> z = zQueue.template AllocTensor<T>();
        LocalTensor<float> wideY = yScratch.template Get<float>();
        if constexpr (sizeof(T) == sizeof(float)) {
            Muls(wideY, y, plan.alpha, count);
            Add(z, x, wideY, count);
        } else {
            LocalTensor<float> wideX = xScratch.template Get<float>();
            Cast(wideX, x, RoundMode::CAST_NONE, count);
            Cast(wideY, y, RoundMode::CAST_NONE, count);
            Muls(wideY, wideY, plan.alpha, count);
            Add(wideY, wideX, wideY, count);
            Cast(z, wideY, RoundMode::CAST_NONE, count);
        }
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<T>& to, int32_t count)
    {
        LocalTensor<T> slot = zQueue.template DeQue<T>();
        DataCopyPad(to, slot, Run(count));
        zQueue.FreeTensor(slot);
    }

    ScaledAddTilingData plan;
    TPipe pipe;
    InQueue xQueue;
    InQueue yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    TBuf<TPosition::VECCALC> xScratch;
    TBuf<TPosition::VECCALC> yScratch;
    GlobalTensor<T> xGm;
    GlobalTensor<T> yGm;
    GlobalTensor<T> zGm;
};
