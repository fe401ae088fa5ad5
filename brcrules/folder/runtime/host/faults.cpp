// The compiler's undefined-behaviour checks call the handlers here, so no sanitizer library has to be installed.
// A fault is one line: `F kind<tab>line file<tab>return addresses<tab>message`.
#include "faults.h"

#include <execinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <exception>

#include "brc_host.h"

std::FILE* brc::answers = nullptr;
std::string brc::firstError;

namespace {

// The layouts of the next two are fixed by the compilers.
struct SourcePlace {
    const char* file;
    uint32_t line;
    uint32_t column;
};

struct TypeName {
    uint16_t kind;
    uint16_t info; // bit 0 says signed, and the rest is log2 of the width
    char name[1];
};

struct Check {
    SourcePlace place;
    const TypeName* type;
    const TypeName* secondType;
};

constexpr int kMostFaults = 8; // of one run: a faulty line in a loop would have no end of them
constexpr int kWallSeconds = 30;
int faultsSoFar = 0;

void OneLine(char* text)
{
    for (; *text != '\0'; ++text) {
        *text = *text == '\n' || *text == '\t' || *text == '\r' ? ' ' : *text;
    }
}

// Allocates nothing, since the heap may be what is broken.
__attribute__((format(printf, 3, 4))) void Report(const char* kind, const SourcePlace* place, const char* format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    OneLine(message);
    const SourcePlace at = place != nullptr ? *place : SourcePlace{"", 0, 0};
    std::fprintf(brc::answers, "F %s\t%u %s\t", kind, at.line, at.file);
    void* frames[24];
    const int count = backtrace(frames, 24);
    for (int k = 0; k < count; ++k) {
        std::fprintf(brc::answers, "%p ", frames[k]);
    }
    std::fprintf(brc::answers, "\t%s\n", message);
}

// The parent process goes on with the next case.
[[noreturn]] void Abandon(int status = 1)
{
    std::fflush(brc::answers);
    _exit(status);
}

bool MayReport() { return ++faultsSoFar <= kMostFaults; }

std::string Number(const TypeName* type, uintptr_t bits)
{
    const unsigned width = 1U << (type->info >> 1U);
    if (width > 64) {
        return "a wide integer";
    }
    const unsigned spare = 64 - width;
    const bool isSigned = (type->info & 1U) != 0;
    return isSigned ? std::to_string(static_cast<int64_t>(bits << spare) >> spare) : std::to_string(bits);
}

void Overflow(const Check* check, uintptr_t left, const char* sign, uintptr_t right)
{
    if (MayReport()) {
        const std::string sum = Number(check->type, left) + sign + Number(check->type, right);
        Report("signed_overflow", &check->place, "%s does not fit in %s", sum.c_str(), check->type->name);
    }
}

void OnSignal(int number)
{
    if (number == SIGPROF || number == SIGALRM) {
        Report("hang", nullptr, "the host does not finish");
        Abandon(brc::kHangStatus);
    }
    Report("crash", nullptr, "the host crashes: %s", strsignal(number));
    Abandon();
}

// Nothing has been unwound yet, so the stack still shows the throw.
void OnUncaught()
{
    try {
        if (std::current_exception()) {
            throw;
        }
        Report("crash", nullptr, "the host calls std::terminate");
    } catch (const std::bad_alloc&) {
        Report("crash", nullptr, "the host runs out of memory");
    } catch (const std::out_of_range& error) {
        Report("index", nullptr, "an index is out of range: %s", error.what());
    } catch (const std::exception& error) {
        Report("crash", nullptr, "the host throws: %s", error.what());
    } catch (...) {
        Report("crash", nullptr, "the host throws");
    }
    Abandon();
}

} // namespace

void brc::CatchFaults()
{
    static char spareStack[1 << 17]; // for a host that overflows its own
    stack_t stack = {};
    stack.ss_sp = spareStack;
    stack.ss_size = sizeof spareStack;
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = OnSignal;
    action.sa_flags = SA_ONSTACK;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF, SIGALRM}) {
        sigaction(number, &action, nullptr);
    }
    std::set_terminate(OnUncaught);
    void* frame = nullptr;
    backtrace(&frame, 1); // its first call loads a library, which a signal handler must not do
}

void brc::StartWatch(long milliseconds)
{
    faultsSoFar = 0;
    const itimerval timer = {{0, 0}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
    alarm(kWallSeconds);
}

void brc::StopWatch()
{
    const itimerval never = {};
    setitimer(ITIMER_PROF, &never, nullptr);
    alarm(0);
}

void brc::NotModelled(const char* what)
{
    Report("not_modelled", nullptr, "%s is not modelled", what);
    Abandon();
}

void brc::LogError(const char* file, int line, const char* format, ...)
{
    if (firstError.empty()) {
        char message[512];
        va_list arguments;
        va_start(arguments, format);
        std::vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        OneLine(message);
        firstError = std::to_string(line) + " " + file + "\t" + message;
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers choose these names.
extern "C" {

void __ubsan_handle_add_overflow(const Check* check, uintptr_t a, uintptr_t b) { Overflow(check, a, " + ", b); }
void __ubsan_handle_sub_overflow(const Check* check, uintptr_t a, uintptr_t b) { Overflow(check, a, " - ", b); }
void __ubsan_handle_mul_overflow(const Check* check, uintptr_t a, uintptr_t b) { Overflow(check, a, " * ", b); }
void __ubsan_handle_negate_overflow(const Check* check, uintptr_t a) { Overflow(check, 0, " - ", a); }

void __ubsan_handle_divrem_overflow(const Check* check, uintptr_t dividend, uintptr_t divisor)
{
    if (divisor == 0) {
        Report("division_by_zero", &check->place, "%s is divided by zero", Number(check->type, dividend).c_str());
    } else {
        Overflow(check, dividend, " / ", divisor);
    }
    Abandon();
}

void __ubsan_handle_shift_out_of_bounds(const Check* check, uintptr_t /*value*/, uintptr_t count)
{
    if (MayReport()) {
        const std::string bits = Number(check->secondType, count);
        Report("shift", &check->place, "%s is shifted by %s bits", check->type->name, bits.c_str());
    }
}

void __ubsan_handle_out_of_bounds(const Check* check, uintptr_t index)
{
    if (MayReport()) {
        const std::string position = Number(check->secondType, index);
        Report("index", &check->place, "index %s is outside %s", position.c_str(), check->type->name);
    }
}

void __ubsan_handle_missing_return(const Check* check)
{
    Report("no_return", &check->place, "the function ends without returning a value");
    Abandon();
}

} // extern "C"

#if defined(_GLIBCXX_ASSERTIONS) && defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 12
// The checks in the standard containers come here. Older libraries abort, which shows as a crash.
void std::__glibcxx_assert_fail(const char* /*file*/, int /*line*/, const char* /*function*/, const char* test) noexcept
{
    const bool ofIndex = std::strstr(test, "size()") != nullptr || std::strstr(test, "empty()") != nullptr;
    Report(ofIndex ? "index" : "crash", nullptr, "a standard container is misused: `%s` does not hold", test);
    Abandon();
}
#endif
// NOLINTEND(bugprone-reserved-identifier)
