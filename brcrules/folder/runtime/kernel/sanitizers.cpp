// The compiler's own checks call these. We supply them, so no sanitizer library is needed.
#include "findings.h"

namespace brc {
namespace {
// The start of what GCC and Clang both pass to a handler.
struct TypeDescription {
    uint16_t kind;
    uint16_t info;  // the low bit says signed, and the rest is the logarithm of the width
};

struct CheckDescription {
    const char* file;
    uint32_t line;
    uint32_t column;
    const TypeDescription* type;
    const TypeDescription* indexType;  // only for an array
};

int Width(const TypeDescription& type) { return 1 << (type.info >> 1U); }

int64_t ValueOf(const TypeDescription& type, uintptr_t handle) {
    if (Width(type) > 64) {
        return handle == 0 ? 0 : *reinterpret_cast<const int64_t*>(handle);
    }
    const int spare = (type.info & 1U) != 0 ? 64 - Width(type) : 0;
    return static_cast<int64_t>(handle << spare) >> spare;
}

void Overflows(const CheckDescription& check, uintptr_t a, char sign, uintptr_t b) {
    if (core != nullptr) {
        Remark({"signed_overflow"}, "%" PRId64 " %c %" PRId64 " overflows int%d", ValueOf(*check.type, a), sign,
               ValueOf(*check.type, b), Width(*check.type));
    }
}

void Touches(uintptr_t address, int64_t bytes, Use use) {
    if (core != nullptr && GmTensorAt(address) >= 0) {
        GmTouch(address, bytes, use);
    }
}
}  // namespace
}  // namespace brc

// GCC declares these itself, with `void*` for every parameter.
#define BRC_CHECK(check) *static_cast<const brc::CheckDescription*>(check)
#define BRC_VALUE(value) reinterpret_cast<uintptr_t>(value)

#define BRC_OVERFLOW(operation, sign)                                                      \
    extern "C" void __ubsan_handle_##operation##_overflow(void* check, void* a, void* b) { \
        brc::Overflows(BRC_CHECK(check), BRC_VALUE(a), sign, BRC_VALUE(b));                \
    }
BRC_OVERFLOW(add, '+')
BRC_OVERFLOW(sub, '-')
BRC_OVERFLOW(mul, '*')

extern "C" void __ubsan_handle_negate_overflow(void* check, void* a) {
    brc::Overflows(BRC_CHECK(check), 0, '-', BRC_VALUE(a));
}

extern "C" void __ubsan_handle_divrem_overflow(void* check, void* a, void* b) {
    const brc::CheckDescription& description = BRC_CHECK(check);
    if (b != nullptr) {
        brc::Overflows(description, BRC_VALUE(a), '/', BRC_VALUE(b));
    } else {
        brc::Fault({"division_by_zero"}, "%" PRId64 " is divided by zero", ValueOf(*description.type, BRC_VALUE(a)));
    }
    brc::StopCore();
}

extern "C" void __ubsan_handle_out_of_bounds(void* check, void* index) {
    const brc::CheckDescription& description = BRC_CHECK(check);
    brc::Fault({"index_out_of_range"}, "index %" PRId64 " is outside its array",
               ValueOf(*description.indexType, BRC_VALUE(index)));
    brc::StopCore();
}

// A kernel that reaches GM through plain pointers is compiled again, to call these before each access.
#define BRC_ACCESS(bytes)                                          \
    extern "C" void __asan_load##bytes##_noabort(void* address) {  \
        brc::Touches(BRC_VALUE(address), bytes, brc::Use::Read);   \
    }                                                              \
    extern "C" void __asan_store##bytes##_noabort(void* address) { \
        brc::Touches(BRC_VALUE(address), bytes, brc::Use::Write);  \
    }
BRC_ACCESS(1)
BRC_ACCESS(2)
BRC_ACCESS(4)
BRC_ACCESS(8)
BRC_ACCESS(16)

extern "C" void __asan_loadN_noabort(void* address, int64_t bytes) {
    brc::Touches(BRC_VALUE(address), bytes, brc::Use::Read);
}
extern "C" void __asan_storeN_noabort(void* address, int64_t bytes) {
    brc::Touches(BRC_VALUE(address), bytes, brc::Use::Write);
}
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const void* /*module*/) {}
extern "C" void __asan_after_dynamic_init() {}
