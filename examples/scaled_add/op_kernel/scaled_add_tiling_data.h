#pragma once

#include <cstdint>

// Lengths are in elements.
struct ScaledAddTilingData {
    int64_t total;
    int64_t share; // of each core; the last takes what is left
    int32_t tile;
    float alpha;
};
