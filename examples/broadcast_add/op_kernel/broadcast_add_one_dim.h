// Every input is a scalar or as large as the output, so the output is one long row.
#pragma once

#include "broadcast_add_common.h"

namespace BroadcastAddKernel {

template <typename T>
class OneDim : Common<T> {
    using Common<T>::plan;
    using Common<T>::inputs;
    using Common<T>::inputQueues;

public:
    __aicore__ inline OneDim(TPipe& pipe, const BroadcastAddTilingData& tiling, GM_ADDR x, GM_ADDR y, GM_ADDR z)
        : Common<T>(tiling, x, y, z)
    {
        const uint32_t slotBytes = plan.tileNum * sizeof(T);
        for (int32_t i = 0; i < INPUTS; ++i) {
            pipe.InitBuffer(inputQueues[i], IsScalar(i) ? 1 : DOUBLE_BUFFER, slotBytes);
        }
        pipe.InitBuffer(this->resultQueue, DOUBLE_BUFFER, slotBytes);
    }

    __aicore__ inline void Run()
    {
        const int64_t steps = this->Steps();
        LocalTensor<T> operands[INPUTS];
        for (int64_t step = 0; step < steps; ++step) {
            const bool isLastStep = step == steps - 1;
            const int64_t offset = (this->FirstTile() + step) * plan.tileNum;
            const int32_t count = isLastStep && this->IsLastCore() ? plan.ubTail : plan.tileNum;
            for (int32_t i = 0; i < INPUTS; ++i) {
                if (!IsScalar(i)) {
                    operands[i] = Load(i, offset, count);
                } else if (step == 0) { // no later tile is longer, so the slot serves them all
                    operands[i] = Spread(i, count);
                }
            }
            this->CombineAndStore(operands, offset, count);
            for (int32_t i = 0; i < INPUTS; ++i) {
                if (!IsScalar(i) || isLastStep) {
                    inputQueues[i].FreeTensor(operands[i]);
                }
            }
        }
    }

private:
    __aicore__ inline bool IsScalar(int32_t i) const { return (plan.scalarFlag >> i & 1) != 0; }

    __aicore__ inline LocalTensor<T> Load(int32_t i, int64_t offset, int32_t count)
    {
        LocalTensor<T> slot = inputQueues[i].template AllocTensor<T>();
        this->CopyIn(slot, inputs[i][offset], count);
        inputQueues[i].EnQue(slot);
        return inputQueues[i].template DeQue<T>();
    }

    __aicore__ inline LocalTensor<T> Spread(int32_t i, int32_t count)
    {
        LocalTensor<T> slot = inputQueues[i].template AllocTensor<T>();
        Duplicate(slot, inputs[i].GetValue(0), count);
        PipeBarrier<PIPE_V>();
        return slot;
    }
};

} // namespace BroadcastAddKernel
