// The stock InferShape of a reduction: the axes are the values of input 1, and attribute 0 says whether they stay.
#pragma once

#include "unknown_shapes.h"

namespace Ops::Base {

template <typename Axis>
ge::graphStatus Reduced(const gert::Shape& input, const Axis* axes, int32_t count, bool keep, gert::Shape& out)
{
    const auto rank = static_cast<int64_t>(input.GetDimNum());
    bool reduced[gert::Shape::kMaxDimNum] = {};
    for (int32_t k = 0; k < count; ++k) {
        if (!CheckAxisBounds(rank == 0 ? 1 : rank, axes[k])) {
            return ge::GRAPH_FAILED;
        }
        if (rank > 0) {
            reduced[axes[k] < 0 ? axes[k] + rank : axes[k]] = true;
        }
    }
    gert::Shape kept;
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (!reduced[axis] || keep) {
            kept.AppendDim(reduced[axis] ? 1 : input.GetDim(axis));
        }
    }
    out = kept;
    return ge::GRAPH_SUCCESS;
}

template <typename Axis>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* input, const Axis* axes, int32_t count, gert::Shape* out)
{
    return Reduced(*input, axes, count, true, *out);
}

template <typename Axis>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* input, const Axis* axes, int32_t count, gert::Shape* out)
{
    return Reduced(*input, axes, count, false, *out);
}

template <typename Axis>
ge::graphStatus ReduceDims(
    const gert::Shape* input, const gert::Tensor* axes, int32_t count, bool keep, gert::Shape* out)
{
    return Reduced(*input, axes->GetData<Axis>(), count, keep, *out);
}

inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    const gert::Tensor* axes = context->GetInputTensor(1);
    const bool* keep = context->GetAttrs()->GetBool(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, axes);
    OP_CHECK_NULL_WITH_CONTEXT(context, axes->GetAddr());
    OP_CHECK_NULL_WITH_CONTEXT(context, keep);
    const auto count = static_cast<int32_t>(axes->GetShapeSize());
    if (axes->GetDataType() == ge::DT_INT32) {
        return ReduceDims<int32_t>(context->GetInputShape(0), axes, count, *keep, context->GetOutputShape(0));
    }
    return ReduceDims<int64_t>(context->GetInputShape(0), axes, count, *keep, context->GetOutputShape(0));
}

} // namespace Ops::Base
