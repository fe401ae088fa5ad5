// Global memory. Each tensor lies in a huge reserved range of its own, so that a stray address still names it.
#include <dlfcn.h>
#include <sys/mman.h>

#include <new>

#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
constexpr int64_t mostTensors = 64;
constexpr int64_t mostCopiedBytes = 1 << 26;
uintptr_t gmStart = 0;
int gmShift = 40;

// The tensor lies a quarter of the way into its range, which leaves room for negative offsets.
int64_t Lead() { return int64_t{1} << (gmShift - 2); }

// A GlobalTensor may also view the tiling data, or a table of constants in the kernel's own library.
bool IsHostData(uintptr_t address, int64_t bytes) {
    const auto block = reinterpret_cast<int64_t>(run.launchBlock.data());
    const auto start = static_cast<int64_t>(address);
    Dl_info owner{};
    return Range{block, block + static_cast<int64_t>(8 * run.launchBlock.size())}.Holds({start, start + bytes}) ||
           dladdr(reinterpret_cast<void*>(address), &owner) != 0;
}

// The part of an access that lies inside its tensor.
struct Checkout {
    int32_t index;
    Range touched;
    Range inside;
};

Checkout CheckGm(uintptr_t address, int64_t bytes, Use use) {
    const int32_t index = GmTensorAt(address);
    if (index < 0) {
        if (address < uintptr_t{1} << 32U) {
            Fault({"unset_tensor"}, "%s %s a GlobalTensor that SetGlobalBuffer has not set", core->call, Verb(use));
        } else {
            Fault({"gm_wild"}, "%s %s an address that is far from every tensor", core->call, Verb(use));
        }
        StopCore();
    }
    GmTensor& tensor = run.tensors[index];
    const auto start = static_cast<int64_t>(address - tensor.address);
    const Range touched{start, start + bytes};
    const Range allowed{0, tensor.bytes};
    if (!allowed.Holds(touched)) {
        const char* format = "%s %s bytes %" PRId64 "..%" PRId64 " of {subject}, which has 0..%" PRId64;
        const bool writes = use == Use::Write;
        if (Range{0, RoundUp(tensor.bytes, machine.limits.allocationBytes)}.Holds(touched)) {
            Remark({writes ? "gm_write_padding" : "gm_read_padding", "gm", index, touched, allowed}, format, core->call,
                   Verb(use), touched.start, touched.end, tensor.bytes);
        } else {
            Fault({writes ? "gm_write_oob" : "gm_read_oob", "gm", index, touched, allowed}, format, core->call,
                  Verb(use), touched.start, touched.end, tensor.bytes);
        }
    }
    const Range inside{std::max<int64_t>(start, 0), std::min(touched.end, tensor.bytes)};
    if (!inside.Empty()) {
        Range& reach = (use == Use::Write ? core->wrote : core->read)[index];
        if (!reach.Holds(inside)) {
            reach = reach.Joined(inside);
            tensor.readUpTo = std::max(tensor.readUpTo, use == Use::Read ? inside.end : 0);
            machine.progress = machine.progress + 1;
        }
    }
    (use == Use::Write ? run.bytesWritten : run.bytesRead) += bytes;
    return {index, touched, inside};
}

void ReportOverlap(int32_t index, Range both, const Written& earlier, const uint8_t* fresh) {
    const GmTensor& tensor = run.tensors[index];
    Finding finding{"rewritten", "gm", index, both, {0, tensor.bytes}};
    if (earlier.core == core->index || earlier.meeting != core->meetings) {
        Remark(finding, "%s writes bytes %" PRId64 "..%" PRId64 " of {subject} a second time", core->call, both.start,
               both.end);
        return;
    }
    const bool differs = fresh != nullptr && std::memcmp(tensor.data + both.start, fresh, both.end - both.start) != 0;
    finding.kind = differs ? "write_race" : "written_twice";
    Remark(finding, "cores %d and %d both write bytes %" PRId64 "..%" PRId64 " of {subject}%s", earlier.core,
           core->index, both.start, both.end, differs ? ", with different values" : "");
}

// Records who wrote `range`. `fresh` holds its new bytes, if they are known.
void MarkWritten(int32_t index, Range range, const uint8_t* fresh) {
    auto& written = run.tensors[index].written;
    auto next = written.upper_bound(range.start);
    if (next != written.begin() && std::prev(next)->second.end > range.start) {
        --next;
    }
    int64_t newBytes = range.end - range.start;
    while (next != written.end() && next->first < range.end) {
        const auto [start, earlier] = *next;
        const Range both{std::max(start, range.start), std::min(earlier.end, range.end)};
        newBytes -= both.end - both.start;
        if (core->atomic == Atomic::None) {
            ReportOverlap(index, both, earlier, fresh == nullptr ? nullptr : fresh + (both.start - range.start));
        }
        if (start < range.start) {
            (next++)->second.end = range.start;
        } else {
            next = written.erase(next);
        }
        if (earlier.end > range.end) {
            next = written.emplace_hint(next, range.end, earlier);
        }
    }
    if (newBytes > 0) {
        machine.progress = machine.progress + 1;
        core->faults = 0;
    }
    const Written mine{range.end, core->index, core->meetings, &*run.trails.insert(CurrentTrail()).first};
    if (next != written.begin()) {
        Written& before = std::prev(next)->second;
        if (before.end == range.start && before.core == mine.core && before.meeting == mine.meeting &&
            before.trail == mine.trail) {
            before.end = range.end;
            return;
        }
    }
    written.emplace_hint(next, range.start, mine);
}

void NoteWrite(const Checkout& access, const uint8_t* fresh) {
    GmTensor& tensor = run.tensors[access.index];
    if (tensor.role == Role::Input) {
        Remark({"input_written", "gm", access.index, access.touched, {0, 0}},
               "%s writes bytes %" PRId64 "..%" PRId64 " of {subject}, which is an input", core->call,
               access.touched.start, access.touched.end);
        if (tensor.data != nullptr && tensor.ownCopy.empty() && !machine.rawPointers) {
            tensor.ownCopy.assign(tensor.data, tensor.data + tensor.bytes);
            tensor.data = tensor.ownCopy.data();
        }
    } else if (tensor.role != Role::Workspace) {
        const int64_t bytes = access.inside.end - access.inside.start;
        ++core->stores;
        core->storedBytes += bytes;
        core->longestStore = std::max(core->longestStore, bytes);
        MarkWritten(access.index, access.inside, fresh);
    }
}

void Accumulate(uint8_t* to, const uint8_t* from, int64_t bytes) {
    const Op op = core->atomic == Atomic::Add ? Op::Add : core->atomic == Atomic::Max ? Op::Max : Op::Min;
    const Type type = core->atomicType;
    Compute(op, {to, type}, {{{to, type}, {from, type}, {}}}, bytes / BytesOf(type));
}
}  // namespace

void ReserveGm() {
    // Nothing is ever stored here, so this takes addresses and no memory. Take fewer where there are fewer.
    for (; gmShift > 24; --gmShift) {
        void* start =
            mmap(nullptr, mostTensors << gmShift, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start != MAP_FAILED) {
            gmStart = reinterpret_cast<uintptr_t>(start);
            return;
        }
    }
    throw std::bad_alloc();
}

uintptr_t GmAddress(size_t tensor) { return gmStart + (tensor << gmShift) + Lead(); }

int32_t GmTensorAt(uintptr_t address) {
    const uintptr_t index = (address - gmStart) >> gmShift;
    return index < run.tensors.size() ? static_cast<int32_t>(index) : -1;
}

// What lies outside the tensor reads as junk.
void GmRead(uintptr_t address, int64_t bytes, uint8_t* to) {
    if (GmTensorAt(address) < 0 && IsHostData(address, bytes)) {
        std::memcpy(to, reinterpret_cast<const void*>(address), bytes);
        return;
    }
    const Checkout access = CheckGm(address, bytes, Use::Read);
    if (!run.withData) {
        return;
    }
    if (!access.inside.Holds(access.touched)) {
        std::memset(to, run.junk, bytes);
    }
    if (!access.inside.Empty()) {
        std::memcpy(to + (access.inside.start - access.touched.start),
                    run.tensors[access.index].data + access.inside.start, access.inside.end - access.inside.start);
    }
}

// The span of a strided read, where it lies. One that leaves its tensor is copied, to give it junk there.
const uint8_t* GmView(uintptr_t address, int64_t bytes) {
    const int32_t index = GmTensorAt(address);
    const auto start = static_cast<int64_t>(address - GmAddress(std::max(index, 0)));
    if (!run.withData || (index >= 0 && Range{0, run.tensors[index].bytes}.Holds({start, start + bytes}))) {
        CheckGm(address, bytes, Use::Read);
        return run.withData ? run.tensors[index].data + start : nullptr;
    }
    if (bytes > mostCopiedBytes) {
        CheckGm(address, bytes, Use::Read);
        StopCore();
    }
    static std::vector<uint8_t> copy;
    copy.resize(bytes);
    GmRead(address, bytes, copy.data());
    return copy.data();
}

void GmWrite(uintptr_t address, int64_t bytes, const uint8_t* from) {
    const Checkout access = CheckGm(address, bytes, Use::Write);
    if (access.inside.Empty()) {
        return;
    }
    from += access.inside.start - access.touched.start;
    NoteWrite(access, run.withData ? from : nullptr);
    if (!run.withData) {
        return;
    }
    uint8_t* to = run.tensors[access.index].data + access.inside.start;
    if (core->atomic == Atomic::None) {
        std::memcpy(to, from, access.inside.end - access.inside.start);
    } else {
        Accumulate(to, from, access.inside.end - access.inside.start);
    }
}

// An access that the kernel makes itself, through a pointer, as soon as this returns.
void GmTouch(uintptr_t address, int64_t bytes, Use use) {
    BeginScalarAccess("a pointer");
    const Checkout access = CheckGm(address, bytes, use);
    if (!Range{0, run.tensors[access.index].bytes + pointerRoom}.Holds(access.touched)) {
        StopCore();
    }
    core->sawData = core->sawData || use == Use::Read;
    if (use == Use::Write && !access.inside.Empty()) {
        NoteWrite(access, nullptr);
    }
}

void ReadGm(const Global& tensor, uint64_t index, void* value) {
    core->sawData = true;
    BeginScalarAccess("GetValue");
    if (!run.withData) {
        // Of all values, 1 is the least likely to upset a kernel.
        std::memset(value, 0, tensor.elementBytes);
        const int32_t one = 1;
        if (tensor.elementType != Type::Other) {
            Convert(value, tensor.elementType, &one, Type::I32, AscendC::RoundMode::CAST_NONE, 1);
        }
    }
    GmRead(tensor.gmAddress + index * tensor.elementBytes, tensor.elementBytes, static_cast<uint8_t*>(value));
}

void WriteGm(const Global& tensor, uint64_t index, const void* value) {
    BeginScalarAccess("SetValue");
    const Atomic atomic = std::exchange(core->atomic, Atomic::None);  // only transfers are atomic
    GmWrite(tensor.gmAddress + index * tensor.elementBytes, tensor.elementBytes, static_cast<const uint8_t*>(value));
    core->atomic = atomic;
}

void FillGm(const Global& tensor, uint64_t elements, const void* value) {
    std::array<uint8_t, 1 << 15> pattern{};
    const int64_t size = tensor.elementBytes;
    const auto most = static_cast<int64_t>(pattern.size());
    const auto bytes = static_cast<int64_t>(elements * size);
    for (int64_t at = 0; at < std::min(bytes, most); at += size) {
        std::memcpy(&pattern[at], value, size);
    }
    for (int64_t done = 0; done < bytes; done += most) {
        BeginCall("InitGlobalMemory");
        GmWrite(tensor.gmAddress + done, std::min(most, bytes - done), pattern.data());
    }
}

// Reports the first gap in each output, at the store that stops short of it.
void ReportUnwritten() {
    for (size_t index = 0; index < run.tensors.size(); ++index) {
        const GmTensor& tensor = run.tensors[index];
        if (tensor.role != Role::Output && tensor.role != Role::Both) {
            continue;
        }
        static const Trail nowhere{};
        const Trail* trail = tensor.written.empty() ? &nowhere : tensor.written.begin()->second.trail;
        Range gap{0, tensor.bytes};
        for (const auto& [start, stretch] : tensor.written) {
            if (start > gap.start) {
                gap.end = start;
                break;
            }
            gap.start = stretch.end;
            trail = stretch.trail;
        }
        if (!gap.Empty()) {
            Remark({"unwritten", "gm", static_cast<int32_t>(index), gap, {0, tensor.bytes}, trail},
                   "no core writes bytes %" PRId64 "..%" PRId64 " of {subject}, which has 0..%" PRId64, gap.start,
                   gap.end, tensor.bytes);
        }
    }
}

void ShowWriter(size_t tensor, int64_t byte) {
    const auto& written = run.tensors.at(tensor).written;
    const auto after = written.upper_bound(byte);
    const bool found = after != written.begin() && std::prev(after)->second.end > byte;
    std::fprintf(machine.replies, R"({"end": "writer", "core": %d, )", found ? std::prev(after)->second.core : -1);
    PrintTrail(found ? *std::prev(after)->second.trail : Trail{});
    std::fputs("}\n", machine.replies);
}
}  // namespace brc
