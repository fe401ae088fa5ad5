// One axis is cut into tiles of whole rows. The host has picked, for each input, how its part of a tile is loaded.
#pragma once

#include "broadcast_add_common.h"

namespace BroadcastAddKernel {

constexpr int32_t MAX_AXES = 8;
constexpr uint8_t NDDMA_AXES = 5;

// The values of brcMode. In the other two modes, an input's part of a tile is one run in GM.
constexpr int32_t BY_NDDMA = 1;
constexpr int32_t BY_UB_BROADCAST = 3;

template <typename T>
class Tiled : Common<T> {
    using Common<T>::plan;
    using Common<T>::inputs;
    using Common<T>::inputQueues;

public:
    __aicore__ inline Tiled(TPipe& pipe, const BroadcastAddTilingData& tiling, GM_ADDR x, GM_ADDR y, GM_ADDR z)
        : Common<T>(tiling, x, y, z), cut(tiling.ubSplitAxis)
    {
        const uint32_t slotBytes = plan.elemNum * sizeof(T);
        for (int32_t i = 0; i < INPUTS; ++i) {
            pipe.InitBuffer(inputQueues[i], DOUBLE_BUFFER, slotBytes);
        }
        pipe.InitBuffer(this->resultQueue, DOUBLE_BUFFER, slotBytes);
        pipe.InitBuffer(sourceQueue, 1, slotBytes);
        NdDmaDci(); // NDDMA reads through a cache, which an earlier kernel may have left stale
    }

    __aicore__ inline void Run()
    {
        for (int64_t step = 0; step < this->Steps(); ++step) {
            MoveTo(this->FirstTile() + step);
            LocalTensor<T> operands[INPUTS];
            for (int32_t i = 0; i < INPUTS; ++i) {
                operands[i] = Load(i);
            }
            this->CombineAndStore(operands, OffsetIn(plan.outputStrides), TileElements());
            for (int32_t i = 0; i < INPUTS; ++i) {
                inputQueues[i].FreeTensor(operands[i]);
            }
        }
    }

private:
    // Tiles are numbered row-major over the axes before the cut, and then along the cut.
    __aicore__ inline void MoveTo(int64_t tile)
    {
        const int64_t along = tile % plan.ubOuter;
        rows = along == plan.ubOuter - 1 ? plan.ubTail : plan.ubFormer;
        corner[cut] = along * plan.ubFormer;
        int64_t rest = tile / plan.ubOuter;
        for (int32_t axis = cut - 1; axis >= 0; --axis) {
            corner[axis] = rest % plan.outputDims[axis];
            rest /= plan.outputDims[axis];
        }
    }

    // A stride is 0 on an axis along which the tensor repeats.
    __aicore__ inline int64_t OffsetIn(const int64_t* strides) const
    {
        int64_t offset = 0;
        for (int32_t axis = 0; axis <= cut; ++axis) {
            offset += corner[axis] * strides[axis];
        }
        return offset;
    }

    __aicore__ inline uint32_t Extent(int32_t axis) const { return axis == cut ? rows : plan.outputDims[axis]; }
    __aicore__ inline int32_t TileElements() const { return rows * plan.outputStrides[cut]; }

    __aicore__ inline LocalTensor<T> Load(int32_t i)
    {
        const int64_t* strides = plan.inputStrides[i];
        const GlobalTensor<T> from = inputs[i][OffsetIn(strides)];
        LocalTensor<T> slot = inputQueues[i].template AllocTensor<T>();
        if (plan.brcMode[i] == BY_UB_BROADCAST) {
            ExpandInUb(slot, from, strides);
            return slot;
        }
        if (plan.brcMode[i] == BY_NDDMA) {
            ExpandWhileCopying(slot, from, strides);
        } else {
            this->CopyIn(slot, from, rows * strides[cut]);
        }
        inputQueues[i].EnQue(slot);
        return inputQueues[i].template DeQue<T>();
    }

    // NDDMA counts its loops from the innermost. Those that the tile does not need run once.
    __aicore__ inline void ExpandWhileCopying(const LocalTensor<T>& slot, const GlobalTensor<T>& from,
                                              const int64_t* strides)
    {
        NdDmaParams<T, NDDMA_AXES> params = {};
        for (int32_t loop = 0; loop < NDDMA_AXES; ++loop) {
            const int32_t axis = plan.shapeLen - 1 - loop;
            params.loopInfo.loopSize[loop] = axis >= cut ? Extent(axis) : 1;
            params.loopInfo.loopSrcStride[loop] = axis >= cut ? strides[axis] : 0;
            params.loopInfo.loopDstStride[loop] = axis >= cut ? plan.outputStrides[axis] : TileElements();
        }
        DataCopy<T, NDDMA_AXES>(slot, from, params);
    }

    __aicore__ inline void ExpandInUb(const LocalTensor<T>& slot, const GlobalTensor<T>& from, const int64_t* strides)
    {
        uint32_t tileShape[MAX_AXES];
        uint32_t sourceShape[MAX_AXES];
        int32_t sourceElements = 1;
        for (int32_t axis = cut; axis < plan.shapeLen; ++axis) {
            tileShape[axis - cut] = Extent(axis);
            sourceShape[axis - cut] = strides[axis] == 0 ? 1 : Extent(axis);
            sourceElements *= sourceShape[axis - cut];
        }
        LocalTensor<T> source = sourceQueue.template AllocTensor<T>();
        this->CopyIn(source, from, sourceElements);
        sourceQueue.EnQue(source);
        source = sourceQueue.template DeQue<T>();

        // The guard. A tail of one row may leave nothing to repeat, and the guide warns that Broadcast then gives NaN.
        if (sourceElements == TileElements()) {
            constexpr int32_t perBlock = 32 / sizeof(T);
            DataCopy(slot, source, (sourceElements + perBlock - 1) / perBlock * perBlock);
        } else {
            BroadcastTiling how;
            GetBroadcastTilingInfo<T>(plan.shapeLen - cut, tileShape, sourceShape, false, how);
            Broadcast<T>(slot, source, tileShape, sourceShape, &how);
        }
        PipeBarrier<PIPE_V>();
        sourceQueue.FreeTensor(source);
    }

    const int32_t cut;             // the axis that is cut
    int32_t rows = 0;              // of the present tile, along that axis
    int64_t corner[MAX_AXES] = {}; // where the present tile begins in the output
    TQue<TPosition::VECIN, 1> sourceQueue; // what Broadcast reads; the inputs share it
};

} // namespace BroadcastAddKernel
