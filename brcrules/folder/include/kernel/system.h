// Cores, the workspace, atomic writes, and calls that only tune the device.
#ifndef BRC_KERNEL_SYSTEM_H
#define BRC_KERNEL_SYSTEM_H

#include "tensors.h"

namespace brc {
enum class Atomic : uint8_t { None, Add, Max, Min };

void SetAtomic(Atomic atomic, Type type);
void MeetAllCores();
void FillGm(const Global& tensor, uint64_t elements, const void* value);
}  // namespace brc

// The kernel's arguments as the launch lays them out: their addresses, then the tiling data itself.
uint64_t get_para_base();

namespace AscendC {
int64_t GetBlockIdx();
int64_t GetBlockNum();
uint8_t* GetSysWorkSpacePtr();
uint8_t* GetUserWorkspace(uint8_t* workspace);

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
constexpr int32_t g_coreType = AIV;

inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
inline void SetSysWorkspace(uint8_t* /*workspace*/) {}
inline void SetSysWorkspaceForce(uint8_t* /*workspace*/) {}

template <bool vectorCoresOnly = true, typename... Scratch>
void SyncAll(const Scratch&... /*scratch*/) {
    brc::MeetAllCores();
}

template <typename T>
void SetAtomicAdd() {
    brc::SetAtomic(brc::Atomic::Add, brc::typeOf<T>);
}
template <typename T>
void SetAtomicMax() {
    brc::SetAtomic(brc::Atomic::Max, brc::typeOf<T>);
}
template <typename T>
void SetAtomicMin() {
    brc::SetAtomic(brc::Atomic::Min, brc::typeOf<T>);
}
inline void SetAtomicNone() { brc::SetAtomic(brc::Atomic::None, brc::Type::Other); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

template <typename T, typename U>
void Fill(const GlobalTensor<T>& tensor, uint64_t elements, U value) {
    const T element = static_cast<T>(value);
    brc::FillGm(tensor, elements, &element);
}
template <typename T, typename U>
void InitGlobalMemory(const GlobalTensor<T>& tensor, uint64_t elements, U value) {
    Fill(tensor, elements, value);
}
template <typename T, typename U = int>
void InitOutput(const GlobalTensor<T>& tensor, uint32_t elements, U value = 0) {
    Fill(tensor, elements, value);
}

// The model has no caches and no control registers.
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <typename T, CacheLine lines, DcciDst where = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& /*tensor*/) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, T /*offset*/) {}
template <MemDsbT memory>
void DataSyncBarrier() {}
template <int8_t first, int8_t last>
void SetCtrlSpr(int64_t /*value*/) {}
template <int8_t first, int8_t last>
int64_t GetCtrlSpr() {
    return 0;
}
inline void ICachePreLoad(int64_t /*length*/) {}
inline void InitSocState() {}
inline void NdDmaDci() {}

template <typename T>
T ReadGmBypassDCache(const T* address) {
    return *address;
}
template <typename T>
void WriteGmBypassDCache(T* address, T value) {
    *address = value;
}
}  // namespace AscendC

using AscendC::g_coreType;
inline int64_t get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }

#endif
