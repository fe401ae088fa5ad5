// The guide's tiler as one would write it directly. It checks the shapes, but none of its arithmetic.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace by_hand {

constexpr int kMaxDims = 8;
constexpr int kMaxInputs = 16;

struct Input {
    const int64_t* dims;
    size_t rank;
    int size;     // bytes per element
    bool narrow;  // an integer or float type of 8 or 16 bits
};

struct Params {
    int64_t coreNum = 64, ubSize = 253952, nddmaDcache = 8192;
};

struct Tiling {
    bool oneDim;
    int32_t tileNum, scalarFlag, ubSplitAxis, ubFormer, ubTail;
    int64_t dimLen, elemNum, ubOuter, dimProductBeforeUbInner, blockNum, blockFormer, blockTail;
    int32_t brcMode[kMaxInputs], shapeLen;
    int64_t outputDims[kMaxDims], outputStrides[kMaxDims], inputStrides[kMaxInputs][kMaxDims];
};

inline int64_t cdiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

inline bool tile(const Input* inputs, size_t count, const Params& p, Tiling& t) {
    t = Tiling{};
    const int n = static_cast<int>(count);
    int rank = 1, size = 1;
    for (int i = 0; i < n; ++i) {
        rank = std::max(rank, static_cast<int>(inputs[i].rank));
        size = std::max(size, inputs[i].size);
    }
    if (n < 1 || n > kMaxInputs || rank > kMaxDims) return false;

    int64_t dims[kMaxInputs][kMaxDims], numels[kMaxInputs], out[kMaxDims], numel = 1;
    std::fill(out, out + kMaxDims, 1);
    for (int i = 0; i < n; ++i) {
        const int pad = rank - static_cast<int>(inputs[i].rank);
        numels[i] = 1;
        for (int k = 0; k < rank; ++k) {
            const int64_t extent = dims[i][k] = k < pad ? 1 : inputs[i].dims[k - pad];
            if (extent == 1) continue;
            if (extent < 1 || (out[k] != 1 && out[k] != extent)) return false;
            out[k] = extent;
            numels[i] *= extent;
        }
    }
    t.shapeLen = rank;
    for (int k = rank - 1; k >= 0; --k) {
        t.outputDims[k] = out[k];
        t.outputStrides[k] = numel;
        numel *= out[k];
    }
    for (int i = 0; i < n; ++i) {
        int64_t stride = 1;
        for (int k = rank - 1; k >= 0; --k) {
            t.inputStrides[i][k] = dims[i][k] == out[k] ? stride : 0;
            stride *= dims[i][k];
        }
    }

    t.oneDim = true;
    for (int i = 0; i < n; ++i) t.oneDim = t.oneDim && (numels[i] == 1 || numels[i] == numel);
    const int64_t perBlock = 32 / size, aliveBuf = n + (t.oneDim ? 1 : 2);
    const int64_t budget = std::max(perBlock, p.ubSize / (aliveBuf * size * 2) / perBlock * perBlock);

    if (t.oneDim) {
        t.dimLen = numel;
        t.tileNum = static_cast<int32_t>(budget);
        for (int i = 0; i < n; ++i) t.scalarFlag |= (numels[i] == 1) << i;
        t.ubOuter = cdiv(numel, budget);
        t.ubTail = static_cast<int32_t>(numel - (t.ubOuter - 1) * budget);
        t.blockNum = std::min(p.coreNum, t.ubOuter);
        t.blockFormer = cdiv(t.ubOuter, t.blockNum);
        t.blockTail = t.ubOuter - (t.blockNum - 1) * t.blockFormer;
        return true;
    }

    int axis = 0;
    int64_t inner = 1;
    for (int k = rank - 1; k >= 0; --k) {
        if (inner * out[k] > budget) {
            axis = k;
            break;
        }
        inner *= out[k];
    }
    const int64_t rows = std::clamp<int64_t>(budget / inner, 1, out[axis]);
    t.elemNum = budget;
    t.ubSplitAxis = axis;
    t.ubFormer = static_cast<int32_t>(rows);
    t.ubOuter = cdiv(out[axis], rows);
    t.ubTail = static_cast<int32_t>(out[axis] - (t.ubOuter - 1) * rows);
    t.dimProductBeforeUbInner = t.ubOuter;
    for (int k = 0; k < axis; ++k) t.dimProductBeforeUbInner *= out[k];
    t.blockFormer = cdiv(t.dimProductBeforeUbInner, p.coreNum);
    t.blockNum = cdiv(t.dimProductBeforeUbInner, t.blockFormer);
    t.blockTail = t.dimProductBeforeUbInner - (t.blockNum - 1) * t.blockFormer;

    for (int i = 0; i < n; ++i) {
        bool any = false, inTile = false, expandable = false, nonLast = false, last = false;
        for (int k = 0; k < rank; ++k) {
            if (dims[i][k] == out[k]) continue;
            any = true;
            inTile = inTile || k >= axis;
            expandable = expandable || k > axis || (k == axis && rows > 1);
            (k == rank - 1 ? last : nonLast) = true;
        }
        const int64_t rowBytes = out[rank - 1] * inputs[i].size;
        if (!any) {
            t.brcMode[i] = 0;
        } else if (!inTile) {
            t.brcMode[i] = 2;
        } else if (expandable && rowBytes % 32 == 0 && inputs[i].narrow) {
            t.brcMode[i] = 3;
        } else if (expandable && nonLast && !last && rowBytes >= p.nddmaDcache / 2) {
            t.brcMode[i] = 3;
        } else {
            t.brcMode[i] = rank - axis > 5 ? 3 : 1;
        }
    }
    return true;
}

}  // namespace by_hand
