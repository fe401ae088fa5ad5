// SIMT threads, run one after another.
#include "findings.h"

dim3 threadIdx;
dim3 blockDim;
dim3 blockIdx;
dim3 gridDim;

namespace brc {
namespace {
constexpr int64_t mostThreads = 2048;
}

bool StartThreads(dim3 threads, bool touchGm) {
    BeginCall("VF_CALL");
    Needs("SIMT");
    core->sawData = true;  // threads read elements through plain pointers, which we do not see
    threadIdx = {0, 0, 0};
    blockDim = threads;
    blockIdx = {static_cast<uint32_t>(core->index), 0, 0};
    gridDim = {static_cast<uint32_t>(run.cores)};
    const bool fits = Within("number of threads", int64_t{threads.x} * threads.y * threads.z, 1, mostThreads);
    return fits && (run.withData || touchGm);
}

bool NextThread() {
    const auto carries = [](uint32_t& index, uint32_t count) {
        index = (index + 1) % count;
        return index == 0;
    };
    return !(carries(threadIdx.x, blockDim.x) && carries(threadIdx.y, blockDim.y) && carries(threadIdx.z, blockDim.z));
}

bool PointsToGm(const volatile void* pointer) { return GmTensorAt(reinterpret_cast<uintptr_t>(pointer)) >= 0; }
}  // namespace brc
