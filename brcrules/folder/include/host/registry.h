// Which functions infer an operator's shapes and tile it. Static constructors fill this in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "context.h"

namespace brc {

using InferShapeFunction = ge::graphStatus (*)(gert::InferShapeContext*);
using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);
using ParseFunction = ge::graphStatus (*)(gert::TilingParseContext*);

struct Implementation {
    const char* type = nullptr;
    InferShapeFunction inferShape = nullptr;
    TilingFunction tiling = nullptr;
    ParseFunction parse = nullptr;
    void* (*newCompileInfo)() = nullptr;
    void (*deleteCompileInfo)(void*) = nullptr;
    uint32_t readsValues = 0; // a bit for each input whose values the host reads
};

struct Implementations {
    static constexpr size_t kMost = 32;

    // The entry of an operator, which is added if need be.
    Implementation& Of(const char* type)
    {
        for (size_t k = 0; k < count; ++k) {
            if (std::strcmp(entries[k].type, type) == 0) {
                return entries[k];
            }
        }
        if (count == kMost) {
            NotModelled("more than 32 operators in one folder");
        }
        entries[count].type = type;
        return entries[count++];
    }

    size_t count = 0;
    Implementation entries[kMost];
};

inline Implementations& Registry()
{
    static Implementations registry;
    return registry;
}

} // namespace brc

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

struct OpImplKernelRegistry {
    using InferShapeKernelFunc = brc::InferShapeFunction;
    using TilingKernelFunc = brc::TilingFunction;
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
};

class OpImplRegisterV2 : public OpImplKernelRegistry {
public:
    explicit OpImplRegisterV2(const char* type) : entry_(&brc::Registry().Of(type)) {}

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function)
    {
        entry_->inferShape = function;
        return *this;
    }

    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t /*mostBytes*/ = 0)
    {
        entry_->tiling = function;
        return *this;
    }

    template <typename Info>
    OpImplRegisterV2& TilingParse(brc::ParseFunction function)
    {
        entry_->parse = function;
        entry_->newCompileInfo = []() -> void* { return new Info(); };
        entry_->deleteCompileInfo = [](void* info) { delete static_cast<Info*>(info); };
        return *this;
    }

    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        for (const int32_t input : inputs) {
            entry_->readsValues |= 1U << (static_cast<uint32_t>(input) % 32U);
        }
        return *this;
    }

    OpImplRegisterV2& TilingInputsDataDependency(
        std::initializer_list<int32_t> inputs, std::initializer_list<TilingPlacement> /*places*/ = {})
    {
        return InputsDataDependency(inputs);
    }

    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc /*function*/) { return *this; }
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc /*function*/) { return *this; }
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() { return *this; }
    OpImplRegisterV2& HostInputs(std::initializer_list<int32_t> /*inputs*/) { return *this; }
    OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> /*outputs*/) { return *this; }

    template <typename Function>
    OpImplRegisterV2& GenSimplifiedKey(Function /*function*/)
    {
        return *this;
    }

    template <typename... Arguments>
    OpImplRegisterV2& PrivateAttr(Arguments&&... /*arguments*/)
    {
        return *this;
    }

private:
    brc::Implementation* entry_;
};

} // namespace gert

#define BRC_JOIN_NOW(a, b) a##b
#define BRC_JOIN(a, b) BRC_JOIN_NOW(a, b)
#define IMPL_OP(op) static ::gert::OpImplRegisterV2 BRC_JOIN(brcRegistered, __COUNTER__) = ::gert::OpImplRegisterV2(#op)
#define IMPL_OP_INFERSHAPE IMPL_OP
#define IMPL_OP_OPTILING IMPL_OP
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
#define ASCENDC_EXTERN_C
