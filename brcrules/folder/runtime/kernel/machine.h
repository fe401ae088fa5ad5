// The state of one run: the chip, the tensors in GM, and the core that is running.
#ifndef BRC_RUNTIME_MACHINE_H
#define BRC_RUNTIME_MACHINE_H

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernel/brc_kernel.h"

namespace brc {
constexpr int64_t blockBytes = 32;
constexpr int64_t repeatBytes = 256;

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

// Bytes from `start` up to, but not including, `end`.
struct Range {
    int64_t start = 0;
    int64_t end = 0;

    bool Empty() const { return end <= start; }
    bool Holds(Range other) const { return start <= other.start && other.end <= end; }
    Range Joined(Range other) const {
        return Empty() ? other : Range{std::min(start, other.start), std::max(end, other.end)};
    }
};

enum class Use : uint8_t { Read, Write };

inline const char* Verb(Use use) { return use == Use::Write ? "writes" : "reads"; }

// The figures of rules/limits.json, which come as arguments.
struct Limits {
    int64_t allocationBytes, slots, count;
    int64_t copyBytes, copyBlocks, copyPaddingBytes, copyUbGap, copyGmGap;
    int64_t nddmaAxes, nddmaLoop, nddmaSource;
    int64_t broadcastAxes, broadcastRun;
    std::set<std::string, std::less<>> lacking;
};

// The return addresses that lead to a call, innermost first, padded with zeros.
using Trail = std::array<uintptr_t, 24>;

// A stretch of an output, and who wrote it last.
struct Written {
    int64_t end;
    int32_t core;
    int32_t meeting;  // how many SyncAll calls the core had passed
    const Trail* trail;
};

// `Both` is an input and an output of one name. A `Cleared` output is zero at the start, and need not all be written.
enum class Role : char { Input = 'i', Output = 'o', Both = 'b', Cleared = 'c', Workspace = 'w' };

struct GmTensor {
    Role role;
    int64_t bytes;
    uintptr_t address;                   // as the kernel sees it
    uint8_t* data = nullptr;             // null when the run has no data
    std::vector<uint8_t> ownCopy;        // of an input, once the kernel writes to it
    std::map<int64_t, Written> written;  // by start
    int64_t readUpTo = 0;
};

enum class Holder : uint8_t { Nobody, Kernel, Queue };

struct Buffer {
    Range range;
    Site site;  // line 0 for a tensor that was placed by its address
    Holder holder = Holder::Nobody;
    bool live = true;  // not dropped by a Reset
    int32_t pool = pipePool;
    Trail lastCall{};  // the AllocTensor or EnQue that gave it its holder
};

struct QueueState {
    int32_t firstBuffer;
    int32_t copies;
    int32_t nextCopy = 0;
    std::vector<Local> waiting;
};

struct PoolState {
    Range range;
    int64_t next;
};

struct Core {
    int32_t index = 0;
    const char* call = "the kernel";  // the API call under way, for messages
    bool finished = false;

    std::vector<Buffer> buffers;
    std::vector<QueueState> queues;
    std::vector<PoolState> pools;
    int64_t ubTop = 0;
    bool showsUbFault = false;

    std::array<std::array<int32_t, 8>, 64> flags{};  // by event and id
    std::map<uint8_t, Trail> raisedAt;
    std::array<uint8_t, 64> takenEventIds{};
    std::array<uint8_t, 32> locks{};  // by id, a bit for each pipe
    std::array<int32_t, 32> relocks{};
    uint32_t takenLockIds = 0;
    int32_t meetings = 0;

    AscendC::MaskMode maskMode = AscendC::MaskMode::NORMAL;
    std::array<uint64_t, 2> mask{UINT64_MAX, UINT64_MAX};
    std::array<uint8_t, 16> compared{};  // the compare register
    Atomic atomic = Atomic::None;
    Type atomicType = Type::Other;
    float dequantScale = 1;
    bool hasPadValue = false;
    uint64_t padValue = 0;
    std::array<AscendC::LoopModeParams, 2> loops{};  // by direction

    // Once a core has read an element as a scalar, its arithmetic may depend on our made-up data.
    bool sawData = false;
    int32_t faults = 0;

    // A run without data may stop a core early.
    bool whole = true;
    int64_t work = 0;
    int64_t stores = 0;
    int64_t storedBytes = 0;
    int64_t longestStore = 0;
    std::vector<Range> read;  // by tensor, the least range that holds all it read
    std::vector<Range> wrote;
};

struct Run {
    int64_t ubBytes = 0;
    int32_t cores = 0;
    uint8_t junk = 0;
    bool withData = true;
    std::set<int32_t> wholeCores;
    std::vector<GmTensor> tensors;
    std::vector<uint8_t*> arguments;    // the tiling data's address is the last
    std::vector<uint64_t> launchBlock;  // the same addresses, followed by the tiling data

    bool broken = false;  // a core was stopped by a fault, so the outputs mean nothing
    std::set<std::pair<std::string, Trail>> reported;
    std::map<std::string, int32_t> said;  // by kind
    std::map<const char*, int64_t> calls;
    std::set<Trail> trails;
    int64_t scalarAccesses = 0;
    int64_t bytesRead = 0;
    int64_t bytesWritten = 0;
    int64_t shownUbTop = -1;
};

struct Machine {
    Limits limits;
    bool strict = false;
    bool rawPointers = false;  // the kernel was compiled to report every access through a pointer
    FILE* replies = nullptr;
    void (*entry)(uint8_t**) = nullptr;
    Range stack;                    // of the running core
    volatile int64_t progress = 0;  // grows while a run gets somewhere; see Watch in signals.cpp
};

extern Machine machine;
extern Run run;
extern Core* core;

// cores.cpp
void RunCores();
[[noreturn]] void StopCore();
void BeginCall(const char* call);
void CountWork(int64_t steps);
void BeginScalarAccess(const char* call);

// ub.cpp
extern uint8_t* const ubMemory;
constexpr int64_t ubRoom = 1 << 20;  // far more than any chip's, so that an overrun can take its course
void ClearUb();
uint8_t* UbAccess(const Local& tensor, Range touched, Use use, int64_t alignment = blockBytes);
Local UbTensorAt(const void* pointer, Type type, int64_t elementBytes);
void ShowBuffers();

// queues.cpp
void ReportLeftovers();

// gm.cpp
constexpr int64_t pointerRoom = 1 << 20;  // after a tensor, so that an overrun through a pointer can take its course
void ReserveGm();
uintptr_t GmAddress(size_t tensor);
int32_t GmTensorAt(uintptr_t address);
void GmRead(uintptr_t address, int64_t bytes, uint8_t* to);
const uint8_t* GmView(uintptr_t address, int64_t bytes);
void GmWrite(uintptr_t address, int64_t bytes, const uint8_t* from);
void GmTouch(uintptr_t address, int64_t bytes, Use use);
void ReportUnwritten();
void ShowWriter(size_t tensor, int64_t byte);

// signals.cpp
void CatchSignals();
void Watch(int64_t milliseconds);
}  // namespace brc

#endif
