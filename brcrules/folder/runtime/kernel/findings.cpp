#include "findings.h"

#include <dlfcn.h>

#include <cstdarg>

namespace brc {
namespace {
constexpr int32_t mostFaultsOfACore = 4096;
constexpr int32_t mostOfAKind = 8;
constexpr int32_t mostOfAKindInUb = 2;  // one wrong count often overruns every buffer in turn

// One overrun of a buffer is usually followed by many, on every line that uses it. The first says it all.
bool OncePerSubject(const Finding& finding) { return std::strcmp(finding.space, "ub") == 0; }

void Say(const Finding& finding, const char* format, va_list arguments) {
    const Trail trail = finding.trail != nullptr ? *finding.trail : CurrentTrail();
    std::pair<std::string, Trail> key{finding.kind, trail};
    if (OncePerSubject(finding)) {
        key.second = {};
        if (finding.subject >= 0) {
            key.second[0] = core->buffers[finding.subject].site.line;
        }
    } else {
        key.second.back() = finding.subject;
    }
    int32_t& said = run.said[finding.kind];
    if (said >= (OncePerSubject(finding) ? mostOfAKindInUb : mostOfAKind) || !run.reported.insert(key).second) {
        return;
    }
    ++said;
    std::array<char, 512> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    PrintFinding(finding, text.data(), trail);
}
}  // namespace

// Everything is compiled with frame pointers. On x86-64 and on aarch64, a frame begins with the address of its
// caller's frame and then the return address.
__attribute__((noinline)) Trail CurrentTrail() {
    Trail trail{};
    const auto* frame = static_cast<const uintptr_t*>(__builtin_frame_address(0));
    for (uintptr_t& address : trail) {
        const auto at = reinterpret_cast<int64_t>(frame);
        if (!machine.stack.Holds({at, at + 16})) {
            break;
        }
        address = frame[1];
        frame = reinterpret_cast<const uintptr_t*>(frame[0]);
    }
    return trail;
}

// Prints the addresses that lie in the kernel's library, as offsets into it.
void PrintTrail(const Trail& trail) {
    Dl_info kernel{};
    dladdr(reinterpret_cast<void*>(machine.entry), &kernel);
    const char* separator = "";
    std::fputs("\"trail\": [", machine.replies);
    for (const uintptr_t address : trail) {
        Dl_info owner{};
        if (address != 0 && dladdr(reinterpret_cast<void*>(address), &owner) != 0 &&
            owner.dli_fbase == kernel.dli_fbase) {
            // A return address belongs to the line after the call, so step back into the call.
            const uintptr_t offset = address - 1 - reinterpret_cast<uintptr_t>(kernel.dli_fbase);
            std::fprintf(machine.replies, "%s%" PRIuPTR, separator, offset);
            separator = ", ";
        }
    }
    std::fputc(']', machine.replies);
}

void PrintText(const char* text) {
    std::fputc('"', machine.replies);
    for (; *text != '\0'; ++text) {
        const auto letter = static_cast<unsigned char>(*text);
        std::fprintf(machine.replies, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c", letter);
    }
    std::fputc('"', machine.replies);
}

// Signal handlers call this too, so it allocates nothing.
void PrintFinding(const Finding& finding, const char* text, const Trail& trail) {
    std::fprintf(machine.replies,
                 R"({"finding": "%s", "space": "%s", "subject": %d, "touched": [%)" PRId64 ", %" PRId64
                 R"(], "allowed": [%)" PRId64 ", %" PRId64 R"(], "core": %d, "saw_data": %d, )",
                 finding.kind, finding.space, finding.subject, finding.touched.start, finding.touched.end,
                 finding.allowed.start, finding.allowed.end, core != nullptr ? core->index : -1,
                 static_cast<int>(core != nullptr && core->sawData));
    if (core != nullptr && OncePerSubject(finding) && finding.subject >= 0) {
        const Site& site = core->buffers[finding.subject].site;
        std::fprintf(machine.replies, R"("line": %d, "file": )", site.line);
        PrintText(site.file);
        std::fputs(", ", machine.replies);
    }
    PrintTrail(trail);
    std::fputs(", \"text\": ", machine.replies);
    PrintText(text);
    std::fputs("}\n", machine.replies);
}

void Remark(const Finding& finding, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Say(finding, format, arguments);
    va_end(arguments);
}

void Fault(const Finding& finding, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Say(finding, format, arguments);
    va_end(arguments);
    core->showsUbFault = core->showsUbFault || OncePerSubject(finding);
    // A fault that recurs in every tile must not end a long run, so only those since the last new output count.
    if (++core->faults > mostFaultsOfACore) {
        StopCore();
    }
}

bool Within(const char* what, int64_t value, int64_t least, int64_t most) {
    if (value >= least && value <= most) {
        return true;
    }
    Fault({"limit"}, "%s's %s is %" PRId64 ", and may be %" PRId64 " to %" PRId64, core->call, what, value, least,
          most);
    return false;
}

bool Lacks(const char* instruction) { return machine.limits.lacking.count(instruction) != 0; }

void Needs(const char* instruction) {
    if (Lacks(instruction)) {
        Remark({"not_on_chip"}, "this chip does not have %s", instruction);
    }
}

void Trapped(const char* condition) {
    Fault({"crash"}, "the kernel stops itself at `%s`", condition);
    StopCore();
}

void NotModelled(const char* what) {
    Remark({"not_modelled"}, "%s %s is not modelled", core->call, what);
    StopCore();
}
}  // namespace brc
