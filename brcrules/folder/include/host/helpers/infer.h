// The stock InferShape functions of element-wise and broadcast operators.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* out)
{
    const bool firstIsLonger = first->GetDimNum() >= second->GetDimNum();
    gert::Shape joined = firstIsLonger ? *first : *second;
    const gert::Shape& shorter = firstIsLonger ? *second : *first;
    const size_t skipped = joined.GetDimNum() - shorter.GetDimNum();
    for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
        int64_t& extent = joined[skipped + axis];
        if (extent != shorter[axis] && extent != 1 && shorter[axis] != 1) {
            return false;
        }
        extent = extent == 1 ? shorter[axis] : extent;
    }
    *out = joined;
    return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* out)
{
    gert::Shape joined;
    for (const gert::Shape* shape : shapes) {
        if (!BroadcastShape(&joined, shape, &joined)) {
            return false;
        }
    }
    *out = joined;
    return !shapes.empty();
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs)
{
    gert::Shape* out = context->GetOutputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, out);
    out->SetScalar();
    for (size_t k = 0; k < inputs; ++k) {
        const gert::Shape* input = context->GetInputShape(k);
        OP_CHECK_NULL_WITH_CONTEXT(context, input);
        if (!BroadcastShape(out, input, out)) {
            OP_LOGE(context, "the inputs do not broadcast");
            return ge::GRAPH_FAILED;
        }
    }
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context)
{
    return InferShape4Broadcast(context, 2);
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

} // namespace Ops::Base
