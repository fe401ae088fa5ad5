// Shapes that a graph does not know yet: -1 for an extent, and [-2] for the rank. The cases here are all concrete.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

inline bool IsUnknownRank(const gert::Shape& shape)
{
    return shape.GetDimNum() == 1 && shape.GetDim(0) == ge::UNKNOWN_DIM_NUM;
}

inline bool IsUnknownShape(const gert::Shape& shape)
{
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        if (shape.GetDim(axis) == ge::UNKNOWN_DIM) {
            return true;
        }
    }
    return false;
}

inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    shape.SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

// A scalar has the one axis 0.
template <typename Rank, typename Axis>
bool CheckAxisBounds(const Rank rank, const Axis axis)
{
    const auto count = static_cast<int64_t>(rank);
    const auto position = static_cast<int64_t>(axis);
    return position == 0 || (-count <= position && position < count);
}

} // namespace Ops::Base
