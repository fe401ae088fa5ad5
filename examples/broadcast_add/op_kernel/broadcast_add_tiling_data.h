// The tiling data of guide-fixed (ca4ef159ffa1), from `brcrules export`. Edit the pack, not this file.

#pragma once

#include <cstdint>

// A field that the case's path does not have is zero, and so is the rest of each array.
struct BroadcastAddTilingData {
    int64_t outputDims[8];
    int64_t outputStrides[8];
    int64_t inputStrides[2][8];
    int64_t dimLen;
    int64_t blockNum;
    int64_t ubOuter;
    int64_t blockFormer;
    int64_t blockTail;
    int64_t elemNum;
    int64_t dimProductBeforeUbInner;
    // 0: empty, 1: one_dim, 2: multi_dim
    int32_t pathCode;
    int32_t tilingKey;
    int32_t shapeLen;
    int32_t tileNum;
    int32_t scalarFlag;
    int32_t ubTail;
    int32_t ubSplitAxis;
    int32_t ubFormer;
    int32_t brcMode[2];
};
