// Findings, which go to the parent process as lines of JSON. kernels/findings.py gives each kind its claim and rank.
#ifndef BRC_RUNTIME_FINDINGS_H
#define BRC_RUNTIME_FINDINGS_H

#include "machine.h"

namespace brc {
struct Finding {
    const char* kind;
    const char* space = "";  // "ub" or "gm", for an access
    int32_t subject = -1;    // the index of the buffer or tensor
    Range touched{};
    Range allowed{};
    const Trail* trail = nullptr;  // if it is not about the call under way
};

Trail CurrentTrail();
void PrintTrail(const Trail& trail);
void PrintText(const char* text);
void PrintFinding(const Finding& finding, const char* text, const Trail& trail);

// Each is said once for a place. A fault also counts against the core, which is stopped when it has very many.
__attribute__((format(printf, 2, 3))) void Remark(const Finding& finding, const char* format, ...);
__attribute__((format(printf, 2, 3))) void Fault(const Finding& finding, const char* format, ...);

// Holds an argument of the call under way to a documented range.
bool Within(const char* what, int64_t value, int64_t least, int64_t most);

// Whether the chip lacks an instruction, as rules/chips.json says. Needs reports it if so.
bool Lacks(const char* instruction);
void Needs(const char* instruction);

// The value that the device sees, which is a fault if it is not the one that the kernel computed.
template <typename T>
int64_t Narrowed(const char* what, Checked<T> argument) {
    const auto seen = static_cast<int64_t>(static_cast<T>(argument));
    if (seen != argument.given) {
        Fault({"narrowed"}, "%s's %s is %" PRId64 ", which becomes %" PRId64 " in its %zu bits", core->call, what,
              argument.given, seen, 8 * sizeof(T));
    }
    return seen;
}
}  // namespace brc

#endif
