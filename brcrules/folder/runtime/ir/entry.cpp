// The entry points of a host that is run as LLVM IR. folder/ir/hosting.py calls them with terms in place of numbers.
#include "brc_host.h"

namespace {

brc::HostCall call;
brc::HostResult result;

} // namespace

extern "C" {

void brc_set_platform(const char* type, uint32_t arch, uint32_t cores, uint64_t ub)
{
    call.type = type;
    call.arch = arch;
    call.cores = cores;
    call.ub = ub;
}

void brc_add_input(int32_t dtype, const void* values)
{
    brc::TensorCall& input = call.inputs[call.inputCount++];
    input.dtype = dtype;
    input.values = values;
}

void brc_add_extent(int64_t extent)
{
    brc::TensorCall& input = call.inputs[call.inputCount - 1];
    input.dims[input.rank++] = extent;
}

void brc_add_output(int32_t dtype) { call.outputDtypes[call.outputCount++] = dtype; }

void brc_add_attribute(const void* value) { call.attributes[call.attributeCount++] = value; }

// Whether the tiler accepts the case, and InferShape has left no extent unknown.
bool brc_run()
{
    brc::RunHost(call, result);
    bool planned = result.outcome == brc::Outcome::kPlanned;
    for (size_t k = 0; planned && k < call.outputCount; ++k) {
        const gert::Shape& shape = result.outputs[k].GetStorageShape();
        for (size_t axis = 0, rank = shape.GetDimNum(); axis < rank; ++axis) {
            planned = planned && shape.GetDim(axis) >= 0;
        }
    }
    return planned;
}

// A field is given by its address, since a cell of memory also knows the line that wrote it.
const void* brc_block_dim() { return &result.launch.blockDim; }

const void* brc_tiling_key() { return &result.launch.key; }

const void* brc_workspace() { return &result.launch.workspace[0]; }

size_t brc_workspace_count() { return result.launch.workspaces; }

const void* brc_local_memory() { return &result.launch.localMemory; }

size_t brc_sets_local_memory() { return result.launch.setsLocalMemory ? 1 : 0; }

const void* brc_tiling_data() { return &result.data[0]; }

size_t brc_tiling_size() { return result.launch.data.size; }

const void* brc_tiling_struct() { return brc::notedTiling; }

} // extern "C"
