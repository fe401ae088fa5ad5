#pragma once

#include <cstdint>

constexpr int ROW_ADD_AXES = 8;

// A row is the output's last axis. Lower ranks are padded with leading axes of 1. Lengths are in elements.
struct RowAddTilingData {
    int64_t dims[ROW_ADD_AXES];
    int64_t xStrides[ROW_ADD_AXES]; // 0 where the input is broadcast
    int64_t yStrides[ROW_ADD_AXES];
    int64_t rowLength;
    int64_t tilesPerRow;
    int64_t tiles;
    int64_t share; // tiles of each core; the last ones take what is left
    int32_t tile;
};
