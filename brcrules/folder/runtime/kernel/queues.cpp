// Queues, flags and locks. Calls run in program order, so a wait for what has not happened yet would never end.
#include "findings.h"

namespace brc {
namespace {
constexpr int32_t eventIds = 8;
constexpr int32_t lockIds = 28;

QueueState& StateOf(const Queue& queue) {
    if (queue.queueId < 0 || queue.queueId >= static_cast<int32_t>(core->queues.size())) {
        Fault({"unset_tensor"}, "%s is called on a queue that no InitBuffer has set up", core->call);
        StopCore();
    }
    return core->queues[queue.queueId];
}

Buffer* BufferOf(const Local& tensor) {
    if (tensor.bufferId < 0 || tensor.bufferId >= static_cast<int32_t>(core->buffers.size())) {
        Fault({"unset_tensor"}, "%s is given a LocalTensor that has no buffer", core->call);
        return nullptr;
    }
    return &core->buffers[tensor.bufferId];
}

void Hand(Buffer& buffer, Holder holder) {
    buffer.holder = holder;
    if (run.withData) {
        buffer.lastCall = CurrentTrail();
    }
}

Finding About(const char* kind, int32_t buffer) {
    const Range range = core->buffers[buffer].range;
    return {kind, "ub", buffer, range, range};
}

void View(int32_t buffer, Local& tensor) {
    const Range range = core->buffers[buffer].range;
    tensor.bufferId = buffer;
    tensor.ubAddress = range.start;
    tensor.viewBytes = range.end - range.start;
}
}  // namespace

void AllocFrom(const Queue& queue, Local& tensor) {
    BeginCall("AllocTensor");
    QueueState& state = StateOf(queue);
    for (int32_t tried = 0; tried < state.copies; ++tried) {
        const int32_t id = state.firstBuffer + state.nextCopy;
        state.nextCopy = (state.nextCopy + 1) % state.copies;
        // A queue of depth 0 lends its buffers in turn, and flags keep them apart.
        if (core->buffers[id].holder == Holder::Nobody || queue.queueDepth == 0) {
            Hand(core->buffers[id], Holder::Kernel);
            View(id, tensor);
            return;
        }
    }
    Fault(state.copies > 0 ? About("queue_exhausted", state.firstBuffer) : Finding{"queue_exhausted"},
          "AllocTensor finds none of the %d buffers of {subject} free", state.copies);
    StopCore();
}

void Enqueue(const Queue& queue, const Local& tensor) {
    BeginCall("EnQue");
    QueueState& state = StateOf(queue);
    Buffer* buffer = BufferOf(tensor);
    if (buffer == nullptr) {
        StopCore();
    }
    if (queue.queueDepth > 0 && static_cast<int32_t>(state.waiting.size()) >= queue.queueDepth) {
        Fault(About("queue_overfull", tensor.bufferId), "EnQue adds to {subject}, whose depth of %d is used up",
              queue.queueDepth);
        state.waiting.erase(state.waiting.begin());
    }
    Hand(*buffer, Holder::Queue);
    state.waiting.push_back(tensor);
}

void Dequeue(const Queue& queue, Local& tensor) {
    BeginCall("DeQue");
    QueueState& state = StateOf(queue);
    if (state.waiting.empty()) {
        Fault(state.copies > 0 ? About("queue_empty", state.firstBuffer) : Finding{"queue_empty"},
              "DeQue finds {subject} empty");
        StopCore();
    }
    const int32_t id = state.waiting.front().bufferId;
    state.waiting.erase(state.waiting.begin());
    Hand(core->buffers[id], Holder::Kernel);
    View(id, tensor);
}

void Release(const Local& tensor) {
    BeginCall("FreeTensor");
    Buffer* buffer = BufferOf(tensor);
    if (buffer == nullptr) {
        return;
    }
    if (buffer->holder == Holder::Nobody) {
        Fault(About("freed_twice", tensor.bufferId), "FreeTensor frees {subject}, which is not allocated");
    }
    buffer->holder = Holder::Nobody;
}

int32_t CountQueued(const Queue& queue) { return static_cast<int32_t>(StateOf(queue).waiting.size()); }

int32_t CountIdle(const Queue& queue) {
    const QueueState& state = StateOf(queue);
    const auto first = core->buffers.begin() + state.firstBuffer;
    const auto idle = [](const Buffer& buffer) { return buffer.holder == Holder::Nobody; };
    return static_cast<int32_t>(std::count_if(first, first + state.copies, idle));
}

int8_t FindEventId(uint8_t event, bool takes) {
    core->call = takes ? "AllocEventID" : "FetchEventID";
    uint8_t& taken = core->takenEventIds[event];
    for (int8_t id = 0; id < eventIds; ++id) {
        if ((taken >> id & 1) == 0) {
            taken |= takes ? 1 << id : 0;
            return id;
        }
    }
    Fault({"limit"}, "%s finds all %d ids of its event taken", core->call, eventIds);
    return 0;
}

void ReturnEventId(uint8_t event, int32_t id) { core->takenEventIds[event] &= ~(1U << (id % eventIds)); }

void RaiseFlag(uint8_t event, int32_t id) {
    BeginCall("SetFlag");
    if (Within("event id", id, 0, eventIds - 1) && core->flags[event][id]++ == 0 && run.withData) {
        core->raisedAt[event] = CurrentTrail();
    }
}

void AwaitFlag(uint8_t event, int32_t id) {
    BeginCall("WaitFlag");
    if (!Within("event id", id, 0, eventIds - 1)) {
        return;
    }
    if (core->flags[event][id] == 0) {
        Fault({"flag_never_set"}, "WaitFlag waits for event %d, which no SetFlag has set", id);
        return;
    }
    --core->flags[event][id];
}

void LockBuffer(pipe_t pipe, int32_t id, bool locks) {
    BeginCall(locks ? "Mutex::Lock" : "Mutex::Unlock");
    Needs("buffer locks");
    if (!Within("id", id, 0, static_cast<int64_t>(core->locks.size()) - 1)) {
        return;
    }
    uint8_t& holders = core->locks[id];
    const auto bit = static_cast<uint8_t>(1U << pipe);
    if (locks && (holders & ~bit) != 0) {
        Fault({"lock_unbalanced"}, "Mutex::Lock waits for lock %d, which another pipe has not released", id);
    } else if (!locks && (holders & bit) == 0 && core->relocks[id] == 0) {
        Fault({"lock_unbalanced"}, "Mutex::Unlock releases lock %d, which this pipe does not hold", id);
    }
    // One pipe may take a lock again, as when a buffer is both operands of a call.
    if (locks) {
        core->relocks[id] += (holders & bit) != 0 ? 1 : 0;
        holders = bit;
    } else if (core->relocks[id] > 0) {
        --core->relocks[id];
    } else {
        holders = 0;
    }
}

uint8_t TakeLockId() {
    BeginCall("AllocMutexID");
    Needs("buffer locks");
    const int32_t id = __builtin_ctz(~core->takenLockIds);
    core->takenLockIds |= Within("id", id, 0, lockIds - 1) ? 1U << id : 0;
    return id;
}

void ReturnLockId(uint8_t id) { core->takenLockIds &= ~(1U << (id % lockIds)); }

void ReportLeftovers() {
    if (!run.withData) {
        return;
    }
    for (size_t id = 0; id < core->buffers.size(); ++id) {
        const Buffer& buffer = core->buffers[id];
        if (buffer.holder != Holder::Nobody) {
            const bool queued = buffer.holder == Holder::Queue;
            Finding finding = About(queued ? "left_in_queue" : "left_allocated", static_cast<int32_t>(id));
            finding.trail = &buffer.lastCall;
            Remark(finding, "the kernel ends with a buffer of {subject} %s", queued ? "still queued" : "not freed");
        }
    }
    for (const auto& [event, trail] : core->raisedAt) {
        const auto& counts = core->flags[event];
        if (*std::max_element(counts.begin(), counts.end()) > 0) {
            Remark({"flag_left_set", "", -1, {}, {}, &trail}, "the kernel ends with no WaitFlag for this SetFlag");
        }
    }
}
}  // namespace brc
