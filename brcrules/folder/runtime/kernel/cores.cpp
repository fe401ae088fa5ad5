// Runs the cores one after another. Each has a stack of its own, so that it can wait at a SyncAll or be abandoned.
#include <sys/mman.h>
#include <ucontext.h>

#include <memory>
#include <new>

#include "findings.h"

namespace brc {
Machine machine;
Run run;
Core* core = nullptr;
int64_t builtins::block_idx = 0;
int64_t builtins::block_num = 0;

namespace {
constexpr int64_t stackBytes = 1 << 20;
constexpr int64_t guardBytes = 1 << 16;
constexpr int64_t junkStackBytes = 1 << 15;

// In a run without data: how long a core may go on, in calls, if it is to run whole and if it is only sampled.
constexpr int64_t wholeWork = 1 << 25;
constexpr int64_t trialWork = 1 << 17;
constexpr int64_t sampleWork = 1 << 13;
constexpr int64_t sampleStores = 3;

struct Thread {
    Core state;
    ucontext_t context{};
    uint8_t* stack = nullptr;
    bool waiting = false;
    Trail waitsAt{};
    std::vector<uint8_t> savedUb;
};

ucontext_t scheduler;
Thread* thread = nullptr;
std::vector<uint8_t*> spareStacks;

uint8_t* TakeStack() {
    if (spareStacks.empty()) {
        void* fresh = mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (fresh == MAP_FAILED) {
            throw std::bad_alloc();
        }
        mprotect(fresh, guardBytes, PROT_NONE);
        spareStacks.push_back(static_cast<uint8_t*>(fresh));
    }
    uint8_t* stack = spareStacks.back();
    spareStacks.pop_back();
    // A member that the kernel forgets to set then holds junk, and the same junk in every run.
    std::memset(stack + stackBytes - junkStackBytes, run.junk, junkStackBytes);
    return stack;
}

void LeaveCore() { swapcontext(&thread->context, &scheduler); }

[[noreturn]] void AbandonCore() {
    LeaveCore();
    __builtin_unreachable();
}

void EnterKernel() {
    try {
        machine.entry(run.arguments.data());
    } catch (const std::bad_alloc&) {
        Fault({"out_of_memory"}, "the kernel uses more memory than the limit");
        StopCore();
    }
    core->finished = true;
    ReportLeftovers();
}

void Prepare(Thread& fresh, int32_t index) {
    fresh.state.index = index;
    fresh.state.whole = run.withData || run.wholeCores.count(index) != 0;
    fresh.state.pools.push_back({{0, run.ubBytes}, 0});
    fresh.state.read.resize(run.tensors.size());
    fresh.state.wrote.resize(run.tensors.size());
    fresh.stack = TakeStack();
    getcontext(&fresh.context);
    fresh.context.uc_stack.ss_sp = fresh.stack;
    fresh.context.uc_stack.ss_size = stackBytes;
    fresh.context.uc_link = &scheduler;
    makecontext(&fresh.context, EnterKernel, 0);
    ClearUb();
}

void PrintRanges(const char* name, const std::vector<Range>& ranges) {
    std::fprintf(machine.replies, ", \"%s\": [", name);
    for (const Range& range : ranges) {
        std::fprintf(machine.replies, "%s[%" PRId64 ", %" PRId64 "]", &range == ranges.data() ? "" : ", ", range.start,
                     range.end);
    }
    std::fputc(']', machine.replies);
}

void ShowReach() {
    std::fprintf(machine.replies, R"({"reach": %d, "finished": %d, "longest_store": %)" PRId64, core->index,
                 static_cast<int>(core->finished), core->longestStore);
    PrintRanges("read", core->read);
    PrintRanges("wrote", core->wrote);
    std::fputs("}\n", machine.replies);
}

// Runs a core until it ends or waits.
void Resume(Thread& next) {
    thread = &next;
    core = &next.state;
    builtins::block_idx = core->index;
    builtins::block_num = run.cores;
    const auto bottom = reinterpret_cast<int64_t>(next.stack);
    machine.stack = {bottom + guardBytes, bottom + stackBytes};
    std::copy(next.savedUb.begin(), next.savedUb.end(), ubMemory);
    next.waiting = false;
    swapcontext(&scheduler, &next.context);
    machine.progress = machine.progress + (next.waiting ? 0 : 1);
    if (next.waiting) {
        next.savedUb.assign(ubMemory, ubMemory + std::min(ubRoom, std::max(run.ubBytes, core->ubTop)));
        return;
    }
    ShowBuffers();
    if (!run.withData) {
        ShowReach();
    }
    spareStacks.push_back(next.stack);
}

// Whether a core that is to run whole would, at its pace so far, end within its allowance.
bool CanFinish() {
    int64_t outputBytes = 0;
    for (const GmTensor& tensor : run.tensors) {
        outputBytes += tensor.role == Role::Output || tensor.role == Role::Both ? tensor.bytes : 0;
    }
    return core->storedBytes * (wholeWork / core->work) >= outputBytes / run.cores;
}
}  // namespace

void RunCores() {
    std::vector<std::unique_ptr<Thread>> waiting;
    int32_t finished = 0;
    const auto step = [&](std::unique_ptr<Thread> next) {
        Resume(*next);
        finished += next->state.finished ? 1 : 0;
        if (next->waiting) {
            waiting.push_back(std::move(next));
        }
        core = nullptr;
    };
    for (int32_t index = 0; index < run.cores; ++index) {
        auto fresh = std::make_unique<Thread>();
        Prepare(*fresh, index);
        step(std::move(fresh));
    }
    while (static_cast<int32_t>(waiting.size()) == run.cores && run.cores > 0) {
        for (auto& next : std::exchange(waiting, {})) {
            step(std::move(next));
        }
    }
    if (!waiting.empty() && finished > 0) {
        core = &waiting.front()->state;
        Remark({"deadlock", "", -1, {}, {}, &waiting.front()->waitsAt},
               "SyncAll waits for ever: %d of the %d cores end without reaching it", finished, run.cores);
        run.broken = true;
    }
    for (const auto& left : waiting) {
        spareStacks.push_back(left->stack);
    }
    core = nullptr;
    if (finished == run.cores) {
        ReportUnwritten();
    }
}

void StopCore() {
    run.broken = true;
    AbandonCore();
}

void BeginCall(const char* call) {
    core->call = call;
    if (run.withData) {
        ++run.calls[call];
    }
    CountWork(1);
}

void BeginScalarAccess(const char* call) {
    core->call = call;
    ++run.scalarAccesses;
    CountWork(1);
}

void CountWork(int64_t steps) {
    if (run.withData) {
        return;
    }
    const bool passesTrial = core->work < trialWork && core->work + steps >= trialWork;
    core->work += steps;
    const bool enough = core->whole ? core->work > wholeWork || (passesTrial && !CanFinish())
                                    : core->work > sampleWork || core->stores >= sampleStores;
    if (enough) {
        AbandonCore();
    }
}

void MeetAllCores() {
    BeginCall("SyncAll");
    ++core->meetings;
    thread->waiting = true;
    thread->waitsAt = CurrentTrail();
    LeaveCore();
}

void SetAtomic(Atomic atomic, Type type) {
    core->atomic = atomic;
    core->atomicType = type;
}
}  // namespace brc

int64_t AscendC::GetBlockIdx() { return brc::core->index; }
int64_t AscendC::GetBlockNum() { return brc::run.cores; }

// The workspace is the last argument before the tiling data. We keep no part of it for the system.
uint8_t* AscendC::GetSysWorkSpacePtr() { return brc::run.arguments[brc::run.arguments.size() - 2]; }
uint8_t* AscendC::GetUserWorkspace(uint8_t* /*workspace*/) { return GetSysWorkSpacePtr(); }

uint64_t get_para_base() { return reinterpret_cast<uint64_t>(brc::run.launchBlock.data()); }
