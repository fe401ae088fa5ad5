// The contexts that InferShape, TilingParse and the tiler are given. All are views of one brc::Node.
#pragma once

#include <cstddef>
#include <cstdint>

#include "attributes.h"
#include "platform.h"
#include "shape.h"
#include "tiling_data.h"

namespace brc {

constexpr size_t kMostTensors = 16;
constexpr size_t kMostWorkspaces = 16;

// What the tiler decides.
struct Launch {
    uint64_t key = 0;
    uint32_t blockDim = 0;
    uint32_t localMemory = 0;
    bool setsLocalMemory = false;
    size_t workspaces = 0;
    size_t workspace[kMostWorkspaces] = {};
    gert::TilingData data;
    const void* blockDimSetAt = nullptr;
};

// One call of the operator.
struct Node {
    const char* type = "";
    size_t inputCount = 0;
    size_t outputCount = 0;
    gert::Tensor* inputs = nullptr;
    gert::Tensor* outputs = nullptr;
    gert::RuntimeAttrs attributes;
    fe::PlatFormInfos platform;
    void* compileInfo = nullptr;
    Launch* launch = nullptr;
};

} // namespace brc

namespace gert {

// Every optional input is given, and a dynamic one has one instance. So a position in the definition is also a
// position among the tensors.
class AnchorInstanceInfo {
public:
    size_t GetInstanceNum() const { return 1; }
    size_t GetInstanceStart() const { return start; }

    size_t start = 0;
};

class ComputeNodeInfo {
public:
    explicit ComputeNodeInfo(brc::Node* node) : node_(node) {}

    const char* GetNodeType() const { return node_->type; }
    const char* GetNodeName() const { return node_->type; }
    size_t GetInputsNum() const { return node_->inputCount; }
    size_t GetOutputsNum() const { return node_->outputCount; }
    size_t GetIrInputsNum() const { return node_->inputCount; }
    size_t GetIrOutputsNum() const { return node_->outputCount; }
    const RuntimeAttrs* GetAttrs() const { return &node_->attributes; }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return Input(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return Output(index); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return Anchor(index, GetInputsNum()); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return Anchor(index, GetOutputsNum()); }

protected:
    Tensor* Input(size_t index) const { return index < node_->inputCount ? &node_->inputs[index] : nullptr; }
    Tensor* Output(size_t index) const { return index < node_->outputCount ? &node_->outputs[index] : nullptr; }
    // The position of one instance of a dynamic input, or one past every tensor.
    static size_t Instance(size_t index, size_t instance) { return instance == 0 ? index : brc::kMostTensors; }

    brc::Node* node_;

private:
    static const AnchorInstanceInfo* Anchor(size_t index, size_t count)
    {
        static AnchorInstanceInfo anchors[brc::kMostTensors];
        if (index >= count) {
            return nullptr;
        }
        anchors[index].start = index;
        return &anchors[index];
    }
};

class ExtendedKernelContext : public ComputeNodeInfo {
public:
    using ComputeNodeInfo::ComputeNodeInfo;

    const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
    size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return GetInputInstanceInfo(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return GetOutputInstanceInfo(index); }

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return Input(index); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const { return Input(index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const { return Input(index); }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t index, size_t k) const { return Input(Instance(index, k)); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return Output(index); }

    const Tensor* GetInputTensor(size_t index) const { return Input(index); }
    const Tensor* GetOptionalInputTensor(size_t index) const { return Input(index); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return Input(index); }
    const Tensor* GetDynamicInputTensor(size_t index, size_t k) const { return Input(Instance(index, k)); }
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t index) const
    {
        return index < GetInputsNum() ? &Input(index)->GetOriginShape() : nullptr;
    }
    const Shape* GetOptionalInputShape(size_t index) const { return GetInputShape(index); }
    const Shape* GetRequiredInputShape(size_t index) const { return GetInputShape(index); }
    const Shape* GetDynamicInputShape(size_t index, size_t k) const { return GetInputShape(Instance(index, k)); }

    Shape* GetOutputShape(size_t index)
    {
        return index < GetOutputsNum() ? &Output(index)->MutableOriginShape() : nullptr;
    }
};

// The dtypes come from the definition and shapes are concrete, so the next two are compiled but never called.
class InferDataTypeContext : public ExtendedKernelContext {
public:
    ge::DataType GetInputDataType(size_t index) const { return TypeOf(Input(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return GetInputDataType(index); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return GetInputDataType(index); }
    ge::DataType GetDynamicInputDataType(size_t index, size_t k) const { return GetInputDataType(Instance(index, k)); }
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(Output(index)); }
    ge::graphStatus SetOutputDataType(size_t /*index*/, ge::DataType /*type*/) { return ge::GRAPH_FAILED; }

private:
    static ge::DataType TypeOf(const Tensor* one) { return one != nullptr ? one->GetDataType() : ge::DT_UNDEFINED; }
};

class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const ShapeRange* GetInputShapeRange(size_t /*index*/) const { return nullptr; }
    const ShapeRange* GetOptionalInputShapeRange(size_t /*index*/) const { return nullptr; }
    const ShapeRange* GetRequiredInputShapeRange(size_t /*index*/) const { return nullptr; }
    const ShapeRange* GetDynamicInputShapeRange(size_t /*index*/, size_t /*k*/) const { return nullptr; }
    const TensorRange* GetInputTensorRange(size_t /*index*/) const { return nullptr; }
    const TensorRange* GetOptionalInputTensorRange(size_t /*index*/) const { return nullptr; }
    ShapeRange* GetOutputShapeRange(size_t /*index*/) { return nullptr; }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    fe::PlatFormInfos* GetPlatformInfo() const { return &node_->platform; }
    const char* GetCompiledJson() const { return "{}"; }

    template <typename T>
    T* GetCompiledInfo()
    {
        return static_cast<T*>(node_->compileInfo);
    }
};

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const StorageShape* GetInputShape(size_t index) const
    {
        return index < GetInputsNum() ? &Input(index)->GetShape() : nullptr;
    }
    const StorageShape* GetOptionalInputShape(size_t index) const { return GetInputShape(index); }
    const StorageShape* GetRequiredInputShape(size_t index) const { return GetInputShape(index); }
    const StorageShape* GetDynamicInputShape(size_t index, size_t k) const { return GetInputShape(Instance(index, k)); }
    const StorageShape* GetOutputShape(size_t index) const
    {
        return index < GetOutputsNum() ? &Output(index)->GetShape() : nullptr;
    }

    bool InputIsView(size_t /*index*/) const { return false; }
    bool OptionalInputIsView(size_t /*index*/) const { return false; }
    bool RequiredInputIsView(size_t /*index*/) const { return false; }
    bool DynamicInputIsView(size_t /*index*/, size_t /*k*/) const { return false; }
    bool OutputIsView(size_t /*index*/) const { return false; }
    const Stride* GetInputStride(size_t /*index*/) const { return nullptr; }
    const Stride* GetOptionalInputStride(size_t /*index*/) const { return nullptr; }
    const Stride* GetRequiredInputStride(size_t /*index*/) const { return nullptr; }
    const Stride* GetDynamicInputStride(size_t /*index*/, size_t /*k*/) const { return nullptr; }
    const Stride* GetOutputStride(size_t /*index*/) const { return nullptr; }
    int64_t GetInputOffset(size_t /*index*/) const { return 0; }

    fe::PlatFormInfos* GetPlatformInfo() const { return &node_->platform; }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }
    const void* GetCompileInfo() const { return node_->compileInfo; }
    template <typename T>
    const T* GetCompileInfo() const
    {
        return static_cast<const T*>(node_->compileInfo);
    }

    uint64_t GetTilingKey() const { return node_->launch->key; }
    uint32_t GetBlockDim() const { return node_->launch->blockDim; }
    uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
    uint32_t GetLocalMemorySize() const { return node_->launch->localMemory; }
    size_t GetWorkspaceNum() const { return node_->launch->workspaces; }
    TilingData* GetRawTilingData() { return &node_->launch->data; }

    ge::graphStatus SetTilingKey(uint64_t key) { return Set(node_->launch->key, key); }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    ge::graphStatus SetDynUBufSize(uint32_t bytes) { return SetLocalMemorySize(bytes); }
    // These steer the device's scheduler, and change no result.
    ge::graphStatus SetScheduleMode(uint32_t /*mode*/) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetTilingCond(int32_t /*condition*/) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetAicpuBlockDim(uint32_t /*blocks*/) { return ge::GRAPH_SUCCESS; }

    ge::graphStatus SetBlockDim(uint32_t blocks)
    {
#ifdef BRC_NATIVE
        node_->launch->blockDimSetAt = __builtin_return_address(0);
#endif
        return Set(node_->launch->blockDim, blocks);
    }

    ge::graphStatus SetLocalMemorySize(uint32_t bytes)
    {
        node_->launch->setsLocalMemory = true;
        return Set(node_->launch->localMemory, bytes);
    }

    ge::graphStatus SetNeedAtomic(bool cleared)
    {
        if (cleared) {
            brc::NotModelled("TilingContext::SetNeedAtomic");
        }
        return ge::GRAPH_SUCCESS;
    }

    size_t* GetWorkspaceSizes(size_t count)
    {
        if (count > brc::kMostWorkspaces) {
            return nullptr;
        }
        node_->launch->workspaces = count;
        return node_->launch->workspace;
    }

    template <typename T>
    T* GetTilingData()
    {
        TilingData& data = node_->launch->data;
        if (sizeof(T) > brc::kTilingCapacity) {
            brc::NotModelled("tiling data of more than 16 KiB");
        }
        data.SetDataSize(sizeof(T));
        T* fields = static_cast<T*>(data.GetData());
        brc::NoteTiling(fields);
        return fields;
    }

private:
    template <typename T>
    static ge::graphStatus Set(T& slot, T value)
    {
        slot = value;
        return ge::GRAPH_SUCCESS;
    }
};

} // namespace gert
