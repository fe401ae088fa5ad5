// The UB: its buffers, and the check of every access to it.
#include "findings.h"

namespace brc {
namespace {
alignas(repeatBytes) std::array<uint8_t, ubRoom> ubArray;

// A tensor that was never given a buffer is sent here, so that the run can go on and show what else there is.
constexpr int64_t orphanage = ubRoom / 2;

// Every TPipe stands for the same pool, so GetTPipePtr may give any.
AscendC::TPipe anyPipe;

void CheckPosition(AscendC::TPosition position) {
    using AscendC::TPosition;
    if (position != TPosition::VECIN && position != TPosition::VECOUT && position != TPosition::VECCALC) {
        NotModelled("outside the UB");
    }
}

// Cuts the next `bytes` from a pool. Going past its end is a fault, but takes its course.
Range Cut(int32_t pool, int64_t bytes) {
    PoolState& state = core->pools[pool];
    const Range range{state.next, state.next + RoundUp(bytes, blockBytes)};
    state.next = range.end;
    core->ubTop = std::max(core->ubTop, range.end);
    return range;
}

void CheckRoom(int32_t pool, Range range, int32_t buffer) {
    const Range allowed = core->pools[pool].range;
    if (range.end > allowed.end && range.start <= allowed.end && !range.Empty()) {
        Fault({"ub_capacity", "ub", buffer, range, allowed}, "%s takes the buffers to byte %" PRId64 " of %s %" PRId64,
              core->call, range.end, pool == pipePool ? "a UB of" : "a pool that ends at", allowed.end);
    }
}
}  // namespace

uint8_t* const ubMemory = ubArray.data();

void ClearUb() { std::memset(ubMemory, run.junk, std::min(run.ubBytes, ubRoom)); }

int32_t MakePool(int32_t parent, uint32_t bytes, int32_t sharedWith) {
    BeginCall("InitBufPool");
    Range range;
    if (sharedWith == noBuffer) {
        range = Cut(parent, bytes);
        CheckRoom(parent, range, -1);
    } else {
        const Range shared = core->pools[sharedWith].range;
        Within("length", bytes, 0, shared.end - shared.start);
        range = {shared.start, shared.start + bytes};
    }
    core->pools.push_back({range, range.start});
    return static_cast<int32_t>(core->pools.size()) - 1;
}

void ResetPool(int32_t pool) {
    core->pools[pool].next = core->pools[pool].range.start;
    for (Buffer& buffer : core->buffers) {
        buffer.live = buffer.live && pool != pipePool && buffer.pool != pool;
    }
}

void MakeBuffers(int32_t pool, Queue& queue, Checked<uint8_t> copies, Checked<uint32_t> bytes, Site site) {
    BeginCall("InitBuffer");
    CheckPosition(queue.queuePosition);
    const auto count = static_cast<int32_t>(Narrowed("number of buffers", copies));
    const int64_t size = Narrowed("length", bytes);
    queue.queueId = static_cast<int32_t>(core->queues.size());
    core->queues.push_back({static_cast<int32_t>(core->buffers.size()), count, 0, {}});
    for (int32_t copy = 0; copy < count; ++copy) {
        Buffer buffer{Cut(pool, size), site};
        buffer.pool = pool;
        core->buffers.push_back(buffer);
        CheckRoom(pool, buffer.range, static_cast<int32_t>(core->buffers.size()) - 1);
    }
    const auto counts = [](const Buffer& buffer) { return buffer.live && buffer.site.line != 0; };
    Within("count of buffers so far", std::count_if(core->buffers.begin(), core->buffers.end(), counts), 0,
           machine.limits.slots);
}

void ViewBuffer(const Queue& queue, Local& tensor, int64_t bytes, uint32_t offset) {
    if (queue.queueId < 0 || queue.queueId >= static_cast<int32_t>(core->queues.size())) {
        return;  // only a use of the tensor is a fault
    }
    tensor.bufferId = core->queues[queue.queueId].firstBuffer;
    const Range range = core->buffers[tensor.bufferId].range;
    tensor.ubAddress = range.start + offset;
    tensor.viewBytes = bytes < 0 ? range.end - range.start : bytes;
}

void PlaceTensor(Local& tensor, AscendC::TPosition position, uint32_t address, uint32_t bytes) {
    core->call = "LocalTensor";
    CheckPosition(position);
    const Range range{address, RoundUp(int64_t{address} + bytes, blockBytes)};
    const auto same = [&](const Buffer& buffer) {
        return buffer.site.line == 0 && buffer.range.start == range.start && buffer.range.end == range.end;
    };
    auto found = std::find_if(core->buffers.begin(), core->buffers.end(), same);
    if (found == core->buffers.end()) {
        found = core->buffers.insert(found, Buffer{range, Site("", 0)});
    }
    tensor.bufferId = static_cast<int32_t>(found - core->buffers.begin());
    tensor.ubAddress = address;
    tensor.viewBytes = bytes;
}

void ViewSpareUb(Local& tensor) {
    const int64_t start = core->pools[pipePool].next;
    PlaceTensor(tensor, AscendC::TPosition::VECCALC, start, std::max<int64_t>(run.ubBytes - start, 0));
}

// `touched` is relative to the tensor, whose address is returned.
uint8_t* UbAccess(const Local& tensor, Range touched, Use use, int64_t alignment) {
    // Addresses have 32 bits, so an offset that went below zero comes back as a negative number.
    int64_t address = static_cast<int32_t>(tensor.ubAddress);
    const int32_t id = tensor.bufferId;
    const bool known = id >= 0 && id < static_cast<int32_t>(core->buffers.size());
    address += known ? 0 : orphanage;
    if (touched.Empty()) {
        return ubMemory;
    }
    touched = {address + touched.start, address + touched.end};
    if (!known) {
        Fault({"unset_tensor"}, "%s %s a LocalTensor that has no buffer", core->call, Verb(use));
    } else {
        const Range allowed = core->buffers[id].range;
        if ((address & (alignment - 1)) != 0) {
            Fault({"ub_misaligned", "ub", id, touched, allowed},
                  "%s %s {subject} at UB address %" PRId64 ", which is not a multiple of %" PRId64, core->call,
                  Verb(use), address, alignment);
        }
        if (!allowed.Holds(touched)) {
            Fault({use == Use::Write ? "ub_write_oob" : "ub_read_oob", "ub", id, touched, allowed},
                  "%s %s bytes %" PRId64 "..%" PRId64 " of {subject}, which has 0..%" PRId64, core->call, Verb(use),
                  touched.start - allowed.start, touched.end - allowed.start, allowed.end - allowed.start);
        } else if (touched.end > RoundUp(run.ubBytes, 2 * repeatBytes)) {
            // Some chips tell the tiler of 256 bytes fewer than they have. Using those breaks a rule, but does no harm.
            Fault({"ub_past_end", "ub", -1, touched, {0, run.ubBytes}},
                  "%s %s bytes %" PRId64 "..%" PRId64 " of the UB, which has 0..%" PRId64, core->call, Verb(use),
                  touched.start, touched.end, run.ubBytes);
        }
        if (core->buffers[id].site.line == 0) {
            core->ubTop = std::max(core->ubTop, touched.end);
        }
    }
    if (!Range{0, ubRoom}.Holds(touched)) {
        StopCore();
    }
    return ubMemory + address;
}

// A pointer has forgotten its buffer, so take the one that it points into, or else the whole UB.
Local UbTensorAt(const void* pointer, Type type, int64_t elementBytes) {
    const int64_t address = static_cast<const uint8_t*>(pointer) - ubMemory;
    Local tensor{static_cast<uint32_t>(address), 0, noBuffer, type, static_cast<uint8_t>(elementBytes)};
    const auto holds = [&](const Buffer& buffer) {
        return buffer.live && buffer.site.line != 0 && buffer.range.Holds({address, address + 1});
    };
    const auto found = std::find_if(core->buffers.begin(), core->buffers.end(), holds);
    if (found == core->buffers.end()) {
        PlaceTensor(tensor, AscendC::TPosition::VECCALC, 0, run.ubBytes);
        tensor.ubAddress = address;
    } else {
        tensor.bufferId = static_cast<int32_t>(found - core->buffers.begin());
    }
    return tensor;
}

void* UbPointer(const Local& tensor) { return ubMemory + static_cast<int32_t>(tensor.ubAddress); }

void* UbElement(const Local& tensor, uint32_t index, bool writes) {
    core->sawData = core->sawData || !writes;
    BeginScalarAccess(writes ? "SetValue" : "GetValue");
    const int64_t start = static_cast<int32_t>(index * tensor.elementBytes);
    return UbAccess(tensor, {start, start + tensor.elementBytes}, writes ? Use::Write : Use::Read, 1) + start;
}

// The parent keeps the last layout that it is told: that of the first core with a fault in it, or else the fullest.
void ShowBuffers() {
    const int64_t claim = core->showsUbFault ? INT64_MAX : core->ubTop;
    if (claim <= run.shownUbTop) {
        return;
    }
    run.shownUbTop = claim;
    std::fprintf(machine.replies, R"({"ub_bytes": %)" PRId64 R"(, "buffers": [)", core->ubTop);
    for (const Buffer& buffer : core->buffers) {
        std::fprintf(machine.replies, "%s[%" PRId64 ", %" PRId64 ", %d, ", &buffer == core->buffers.data() ? "" : ", ",
                     buffer.range.start, buffer.range.end, buffer.site.line);
        PrintText(buffer.site.file);
        std::fputc(']', machine.replies);
    }
    std::fputs("]}\n", machine.replies);
}
}  // namespace brc

AscendC::TPipe::TPipe() {
    if (brc::core != nullptr) {
        Reset();
    }
}

AscendC::TPipe* GetTPipePtr() { return &brc::anyPipe; }
