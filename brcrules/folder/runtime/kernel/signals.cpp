// Crashes and hangs. Either is reported with its place, and ends the process; the parent starts another.
#include <execinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>

#include "findings.h"

namespace brc {
namespace {
// A kernel that sleeps uses no CPU time, so the clock on the wall ticks too, this many times more slowly.
constexpr int64_t wallTickRatio = 60;

int64_t progressAtCpuTick = 0;
int64_t progressAtWallTick = 0;

[[noreturn]] void Die(const char* kind, const char* text) {
    Trail trail{};
    backtrace(reinterpret_cast<void**>(trail.data()), trail.size());
    PrintFinding({kind}, text, trail);
    if (core != nullptr) {
        ShowBuffers();
    }
    std::fputs("{\"end\": \"died\"}\n", machine.replies);
    std::fflush(machine.replies);
    _exit(0);
}

void OnCrash(int signal, siginfo_t* info, void* /*context*/) {
    const auto address = reinterpret_cast<intptr_t>(info->si_addr);
    if (signal == SIGSEGV && GmTensorAt(address) >= 0 && !machine.rawPointers) {
        Die("raw_pointer", "");
    }
    if (signal == SIGSEGV && Range{machine.stack.start - (1 << 16), machine.stack.start}.Holds({address, address})) {
        Die("crash", "the kernel overflows its stack");
    }
    if (signal == SIGSEGV || signal == SIGBUS) {
        Die("crash", "the kernel crashes on an invalid address");
    }
    Die("crash", signal == SIGABRT ? "the kernel aborts" : "the kernel crashes on an invalid instruction");
}

// A slow kernel is no hang. A hang is a whole tick in which no core ends and none reaches a new part of a tensor.
void OnTick(int signal, siginfo_t* /*info*/, void* /*context*/) {
    int64_t& progressAtLastTick = signal == SIGPROF ? progressAtCpuTick : progressAtWallTick;
    if (machine.progress == progressAtLastTick) {
        Die("hang", "the kernel keeps running, and reads and writes nothing new");
    }
    progressAtLastTick = machine.progress;
}
}  // namespace

void CatchSignals() {
    // The handlers have a stack of their own, since the kernel's may be the trouble.
    static std::array<uint8_t, 1 << 17> room;
    stack_t stack{};
    stack.ss_sp = room.data();
    stack.ss_size = room.size();
    sigaltstack(&stack, nullptr);

    // The first call loads the unwinder, which a handler cannot do.
    void* unused = nullptr;
    backtrace(&unused, 1);

    struct sigaction action {};
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    action.sa_sigaction = OnCrash;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) {
        sigaction(signal, &action, nullptr);
    }
    action.sa_sigaction = OnTick;
    sigaction(SIGPROF, &action, nullptr);
    sigaction(SIGALRM, &action, nullptr);
}

// Ticks are of CPU time, so a busy machine makes no hang. Zero stops them.
void Watch(int64_t milliseconds) {
    progressAtCpuTick = progressAtWallTick = machine.progress;
    const auto every = [](int64_t period) {
        const timeval tick{period / 1000, period % 1000 * 1000};
        return itimerval{tick, tick};
    };
    const itimerval cpu = every(milliseconds);
    const itimerval wall = every(milliseconds * wallTickRatio);
    setitimer(ITIMER_PROF, &cpu, nullptr);
    setitimer(ITIMER_REAL, &wall, nullptr);
}
}  // namespace brc
