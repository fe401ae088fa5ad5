// Buffers, queues, events and locks.
#ifndef BRC_KERNEL_PIPES_H
#define BRC_KERNEL_PIPES_H

#include "tensors.h"

enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t : uint8_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace brc {
// An event runs from one pipe to another.
constexpr uint8_t EventBetween(pipe_t from, pipe_t to) { return from * 8 + to; }

// The line of an InitBuffer, from which the report takes the buffer's name.
struct Site {
    const char* file;
    int line;
    explicit Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
};

// A TQue or TBuf without its C++ type.
struct Queue {
    AscendC::TPosition queuePosition;
    int32_t queueDepth;
    int32_t queueId = noBuffer;
};

// A pool is a stretch of the UB that buffers are cut from, one after another. The pipe's is the whole UB.
constexpr int32_t pipePool = 0;
int32_t MakePool(int32_t parent, uint32_t bytes, int32_t sharedWith);
void ResetPool(int32_t pool);
void MakeBuffers(int32_t pool, Queue& queue, Checked<uint8_t> copies, Checked<uint32_t> bytes, Site site);
void ViewBuffer(const Queue& queue, Local& tensor, int64_t bytes, uint32_t offset);
void ViewSpareUb(Local& tensor);

void AllocFrom(const Queue& queue, Local& tensor);
void Enqueue(const Queue& queue, const Local& tensor);
void Dequeue(const Queue& queue, Local& tensor);
void Release(const Local& tensor);
int32_t CountQueued(const Queue& queue);
int32_t CountIdle(const Queue& queue);

int8_t FindEventId(uint8_t event, bool takes);
void ReturnEventId(uint8_t event, int32_t id);
void RaiseFlag(uint8_t event, int32_t id);
void AwaitFlag(uint8_t event, int32_t id);
void LockBuffer(pipe_t pipe, int32_t id, bool locks);
uint8_t TakeLockId();
void ReturnLockId(uint8_t id);
}  // namespace brc

inline void pipe_barrier(pipe_t /*pipe*/) {}
inline void set_flag(pipe_t from, pipe_t to, int32_t id) { brc::RaiseFlag(brc::EventBetween(from, to), id); }
inline void wait_flag(pipe_t from, pipe_t to, int32_t id) { brc::AwaitFlag(brc::EventBetween(from, to), id); }

namespace AscendC {
using TEventID = int8_t;
using MutexID = uint8_t;

#define BRC_EVENT(from, to) from##_##to = brc::EventBetween(PIPE_##from, PIPE_##to)
enum class HardEvent : uint8_t {
    BRC_EVENT(S, V),
    BRC_EVENT(S, MTE2),
    BRC_EVENT(S, MTE3),
    BRC_EVENT(V, S),
    BRC_EVENT(V, V),
    BRC_EVENT(V, MTE2),
    BRC_EVENT(V, MTE3),
    BRC_EVENT(MTE2, S),
    BRC_EVENT(MTE2, V),
    BRC_EVENT(MTE2, MTE2),
    BRC_EVENT(MTE2, MTE3),
    BRC_EVENT(MTE3, S),
    BRC_EVENT(MTE3, V),
    BRC_EVENT(MTE3, MTE2),
    BRC_EVENT(MTE3, MTE3),
};
#undef BRC_EVENT

template <HardEvent event>
void SetFlag(int32_t id) {
    brc::RaiseFlag(static_cast<uint8_t>(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id) {
    brc::AwaitFlag(static_cast<uint8_t>(event), id);
}

// Calls run one at a time and in order, so a barrier has nothing to wait for.
template <pipe_t pipe>
void PipeBarrier() {}

template <pipe_t from, pipe_t to>
struct TQueSync {
    void SetFlag(TEventID id) { set_flag(from, to, id); }
    void WaitFlag(TEventID id) { wait_flag(from, to, id); }
};

struct Mutex {
    template <pipe_t pipe>
    static void Lock(MutexID id) {
        brc::LockBuffer(pipe, id, true);
    }
    template <pipe_t pipe>
    static void Unlock(MutexID id) {
        brc::LockBuffer(pipe, id, false);
    }
};

inline MutexID AllocMutexID() { return brc::TakeLockId(); }
inline void ReleaseMutexID(MutexID id) { brc::ReturnLockId(id); }

template <TPosition from, TPosition to, int32_t depth, auto mask = 0>
class TQueBind : public brc::Queue {
public:
    TQueBind() : brc::Queue{from == TPosition::GM ? to : from, depth} {}  // NOLINT(bugprone-branch-clone)

    template <typename T>
    LocalTensor<T> AllocTensor() {
        LocalTensor<T> tensor;
        brc::AllocFrom(*this, tensor);
        return tensor;
    }
    template <typename T = void>
    void AllocTensor(brc::Local& tensor) {
        brc::AllocFrom(*this, tensor);
    }

    template <typename T = void>
    bool EnQue(const brc::Local& tensor) {
        brc::Enqueue(*this, tensor);
        return true;
    }
    template <TPosition, TPosition, typename T = void>
    bool EnQue(const brc::Local& tensor) {
        return EnQue(tensor);
    }

    template <typename T>
    LocalTensor<T> DeQue() {
        LocalTensor<T> tensor;
        brc::Dequeue(*this, tensor);
        return tensor;
    }
    template <TPosition, TPosition, typename T>
    LocalTensor<T> DeQue() {
        return DeQue<T>();
    }
    template <typename T = void>
    void DeQue(brc::Local& tensor) {
        brc::Dequeue(*this, tensor);
    }

    template <typename T = void>
    void FreeTensor(const brc::Local& tensor) {
        brc::Release(tensor);
    }

    int32_t GetTensorCountInQue() { return brc::CountQueued(*this); }
    bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
    bool VacantInQue() { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() { return brc::CountIdle(*this) > 0; }
    void FreeAllEvent() {}
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position, position, depth, mask> {};

template <TPosition position = TPosition::VECCALC>
class TBuf : public brc::Queue {
public:
    TBuf() : brc::Queue{position, 0} {}

    template <typename T>
    LocalTensor<T> Get() {
        LocalTensor<T> tensor;
        brc::ViewBuffer(*this, tensor, -1, 0);
        return tensor;
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t elements) {
        return GetWithOffset<T>(elements, 0);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t offset) {
        LocalTensor<T> tensor;
        brc::ViewBuffer(*this, tensor, elements * sizeof(T), offset);
        return tensor;
    }

    // A TBuf also answers a queue's calls, with nothing to keep track of.
    template <typename T>
    LocalTensor<T> AllocTensor() {
        return Get<T>();
    }
    template <typename T>
    LocalTensor<T> DeQue() {
        return Get<T>();
    }
    template <typename T = void>
    void EnQue(const brc::Local& /*tensor*/) {}
    template <typename T = void>
    void FreeTensor(const brc::Local& /*tensor*/) {}
};
}  // namespace AscendC

namespace brc {
// What TPipe and TBufPool share.
class Pool {
public:
    template <typename T = void>
    bool InitBuffer(Queue& queue, Checked<uint8_t> copies, Checked<uint32_t> bytes, Site site = Site()) {
        MakeBuffers(poolId_, queue, copies, bytes, site);
        return true;
    }
    template <typename T = void>
    bool InitBuffer(Queue& buffer, Checked<uint32_t> bytes, Site site = Site()) {
        return InitBuffer(buffer, 1, bytes, site);
    }
    bool InitBufPool(Pool& pool, uint32_t bytes) const {
        pool.poolId_ = MakePool(poolId_, bytes, noBuffer);
        return true;
    }
    bool InitBufPool(Pool& pool, uint32_t bytes, const Pool& shared) const {
        pool.poolId_ = MakePool(poolId_, bytes, shared.poolId_);
        return true;
    }
    void Reset() const { ResetPool(poolId_); }

private:
    int32_t poolId_ = pipePool;
};
}  // namespace brc

namespace AscendC {
template <TPosition position, uint32_t buffers = 4>
class TBufPool : public brc::Pool {};

class TPipe : public brc::Pool {
public:
    TPipe();
    void Init() const { Reset(); }
    void Destroy() const { Reset(); }

    static TEventID FetchEventID(HardEvent event) { return brc::FindEventId(static_cast<uint8_t>(event), false); }
    template <HardEvent event>
    static TEventID FetchEventID() {
        return FetchEventID(event);
    }
    template <HardEvent event>
    static TEventID AllocEventID() {
        return brc::FindEventId(static_cast<uint8_t>(event), true);
    }
    template <HardEvent event>
    static void ReleaseEventID(TEventID id) {
        brc::ReturnEventId(static_cast<uint8_t>(event), id);
    }
};

template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor) {
    brc::ViewSpareUb(tensor);
    return true;
}
}  // namespace AscendC

AscendC::TPipe* GetTPipePtr();

namespace AscendC {
using ::GetTPipePtr;
}

#endif
