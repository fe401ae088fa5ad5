#ifndef RIG_TILING_H
#define RIG_TILING_H

#include <cstdint>

struct RigTiling {
    static constexpr unsigned mostWords = 24;
    int64_t total;
    int64_t yTotal;
    int64_t share;
    int64_t tile;
    int64_t words[mostWords];
};

#endif
