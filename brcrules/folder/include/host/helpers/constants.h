// Reads the integers of an input whose values the host depends on.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

// Sources that include this rely on seeing ge's names through Ops::Base.
using namespace ge;

inline bool ReadInteger(const gert::Tensor* tensor, int64_t index, int64_t& value)
{
    if (tensor == nullptr || tensor->GetAddr() == nullptr || index >= tensor->GetShapeSize()) {
        return false;
    }
    switch (tensor->GetDataType()) {
        case ge::DT_INT32:
            value = tensor->GetData<int32_t>()[index];
            return true;
        case ge::DT_UINT32:
            value = tensor->GetData<uint32_t>()[index];
            return true;
        case ge::DT_INT64:
        case ge::DT_UINT64:
            value = tensor->GetData<int64_t>()[index];
            return true;
        default:
            return false;
    }
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value)
{
    int64_t first = 0;
    if (!ReadInteger(context->GetInputTensor(input), 0, first)) {
        return false;
    }
    value = static_cast<T>(first);
    return true;
}

template <typename Stored>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape)
{
    shape.SetScalar();
    for (int64_t k = 0; k < tensor->GetShapeSize(); ++k) {
        int64_t extent = 0;
        if (!ReadInteger(tensor, k, extent)) {
            return false;
        }
        shape.AppendDim(extent);
    }
    return true;
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return tensor != nullptr && GetValueToShape<int64_t>(tensor, shape);
}

} // namespace Ops::Base
