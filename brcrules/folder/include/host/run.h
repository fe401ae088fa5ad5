// Runs an operator's host on one case that is given as plain numbers: InferShape, TilingParse, then the tiler.
#pragma once

#include <cstddef>
#include <cstdint>

#include "context.h"
#include "registry.h"

namespace brc {

constexpr size_t kMostAttributes = 32;

struct TensorCall {
    int32_t dtype = 0;
    size_t rank = 0;
    int64_t dims[gert::Shape::kMaxDimNum] = {};
    const void* values = nullptr; // for an input whose values the host reads
};

struct HostCall {
    const char* type = ""; // the operator's name
    uint32_t arch = 0;
    uint32_t cores = 0;
    uint64_t ub = 0;
    size_t inputCount = 0;
    size_t outputCount = 0;
    TensorCall inputs[kMostTensors];
    int32_t outputDtypes[kMostTensors] = {};
    size_t attributeCount = 0;
    const void* attributes[kMostAttributes] = {}; // each as gert::RuntimeAttrs describes
};

enum class Outcome : int32_t { kPlanned, kInferShapeRefused, kParseRefused, kTilingRefused, kNoTiler };

struct HostResult {
    Outcome outcome = Outcome::kNoTiler;
    gert::Tensor inputs[kMostTensors];
    gert::Tensor outputs[kMostTensors];
    Launch launch;
    bool shapeGuessed = false;
    alignas(64) unsigned char data[kTilingCapacity] = {};
};

inline void Describe(const TensorCall& given, gert::Tensor& tensor)
{
    tensor.SetDataType(static_cast<ge::DataType>(given.dtype));
    tensor.SetAddr(given.values);
    for (size_t axis = 0; axis < given.rank; ++axis) {
        tensor.MutableOriginShape().AppendDim(given.dims[axis]);
    }
    tensor.MutableStorageShape() = tensor.GetOriginShape();
}

// An output with no axes is a scalar, or else InferShape forgot it. Then a second run leaves any other shape there too.
inline bool IsLeftUnset(const Implementation& implementation, Node& node, size_t output)
{
    if (!node.outputs[output].GetOriginShape().IsScalar() || node.inputs[0].GetOriginShape().IsScalar()) {
        return false;
    }
    gert::Tensor others[kMostTensors];
    Node again = node;
    again.outputs = others;
    others[output].MutableOriginShape().SetDimNum(1);
    gert::InferShapeContext context(&again);
    implementation.inferShape(&context);
    return !others[output].GetOriginShape().IsScalar();
}

// An output whose shape nothing infers has the first input's, as it would from an API that is given the output.
inline bool InferShapes(const Implementation& implementation, Node& node, bool& guessed)
{
    gert::InferShapeContext context(&node);
    if (implementation.inferShape != nullptr && implementation.inferShape(&context) != ge::GRAPH_SUCCESS) {
        return false;
    }
    for (size_t k = 0; k < node.outputCount; ++k) {
        if (node.inputCount > 0 && (implementation.inferShape == nullptr || IsLeftUnset(implementation, node, k))) {
            guessed = implementation.inferShape != nullptr;
            node.outputs[k].MutableOriginShape() = node.inputs[0].GetOriginShape();
        }
        node.outputs[k].MutableStorageShape() = node.outputs[k].GetOriginShape();
    }
    return true;
}

#ifdef BRC_NATIVE
// Fills the stack below the caller with junk. Earlier calls have left the same values there in every run.
void SoilStack();
#else
inline void SoilStack() {}
#endif

inline Outcome Tile(const Implementation& implementation, Node& node)
{
    gert::TilingParseContext parsing(&node);
    if (implementation.parse != nullptr && implementation.parse(&parsing) != ge::GRAPH_SUCCESS) {
        return Outcome::kParseRefused;
    }
    gert::TilingContext tiling(&node);
    SoilStack();
    return implementation.tiling(&tiling) == ge::GRAPH_SUCCESS ? Outcome::kPlanned : Outcome::kTilingRefused;
}

// `result` must be freshly constructed.
inline void RunHost(const HostCall& call, HostResult& result)
{
    const Implementation& implementation = Registry().Of(call.type);
    if (implementation.tiling == nullptr) {
        return;
    }
    Node node;
    node.type = call.type;
    node.inputCount = call.inputCount;
    node.outputCount = call.outputCount;
    node.inputs = result.inputs;
    node.outputs = result.outputs;
    node.attributes.count = call.attributeCount;
    node.attributes.values = call.attributes;
    node.platform.arch = static_cast<NpuArch>(call.arch);
    node.platform.cores = call.cores;
    node.platform.ub = call.ub;
    node.launch = &result.launch;
    result.launch.data.bytes = result.data;
    for (size_t k = 0; k < call.inputCount; ++k) {
        Describe(call.inputs[k], result.inputs[k]);
    }
    for (size_t k = 0; k < call.outputCount; ++k) {
        result.outputs[k].SetDataType(static_cast<ge::DataType>(call.outputDtypes[k]));
    }
    if (!InferShapes(implementation, node, result.shapeGuessed)) {
        result.outcome = Outcome::kInferShapeRefused;
        return;
    }

    platform_ascendc::PlatformAscendC platform(&node.platform);
    platform_ascendc::PlatformAscendCManager::current = &platform;
    if (implementation.newCompileInfo != nullptr) {
        node.compileInfo = implementation.newCompileInfo();
    }
    result.outcome = Tile(implementation, node);
    if (implementation.deleteCompileInfo != nullptr) {
        implementation.deleteCompileInfo(node.compileInfo);
    }
    platform_ascendc::PlatformAscendCManager::current = nullptr;
}

} // namespace brc
