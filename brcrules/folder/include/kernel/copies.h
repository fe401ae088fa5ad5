// Transfers between GM and the UB, and within the UB.
#ifndef BRC_KERNEL_COPIES_H
#define BRC_KERNEL_COPIES_H

#include "tensors.h"

namespace brc {
// `blockCount` blocks with gaps between them. The units depend on the call.
template <typename Length, typename Gap>
struct Blocks {
    Checked<uint16_t> blockCount;
    Checked<Length> blockLen;
    union {
        Checked<Gap> srcStride;
        Checked<Gap> srcGap;
    };
    union {
        Checked<Gap> dstStride;
        Checked<Gap> dstGap;
    };

    constexpr Blocks() : Blocks(1, 0, 0, 0) {}
    constexpr Blocks(Checked<uint16_t> count, Checked<Length> length, Checked<Gap> from, Checked<Gap> to)
        : blockCount(count), blockLen(length), srcStride(from), dstStride(to) {}
};

template <typename T>
struct Padding {
    bool isPad = false;
    Checked<uint8_t> leftPadding = 0;
    Checked<uint8_t> rightPadding = 0;
    T paddingValue{};

    constexpr Padding() = default;
    template <typename U = T>
    constexpr Padding(bool pads, Checked<uint8_t> left, Checked<uint8_t> right, U value)
        : isPad(pads), leftPadding(left), rightPadding(right) {
        if constexpr (std::is_constructible_v<T, U>) {
            paddingValue = static_cast<T>(value);
        }
    }
};
}  // namespace brc

namespace AscendC {
using DataCopyParams = brc::Blocks<uint16_t, uint16_t>;
using DataCopyPadParams = brc::Padding<uint64_t>;

struct DataCopyExtParams : brc::Blocks<uint32_t, int64_t> {
    uint32_t rsv = 0;

    constexpr DataCopyExtParams() = default;
    constexpr DataCopyExtParams(brc::Checked<uint16_t> count, brc::Checked<uint32_t> length, brc::Checked<int64_t> from,
                                brc::Checked<int64_t> to, uint32_t reserved)
        : Blocks(count, length, from, to), rsv(reserved) {}
};

template <typename T>
struct DataCopyPadExtParams : brc::Padding<T> {
    using brc::Padding<T>::Padding;
};
template <typename Left, typename Right, typename T>
DataCopyPadExtParams(bool, Left, Right, T) -> DataCopyPadExtParams<T>;

enum class PaddingMode : uint8_t { Normal, Compact };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

// Two loops around every DataCopyPad in one direction. Strides are in bytes.
struct LoopModeParams {
    brc::Checked<uint32_t> loop1Size = 1;
    brc::Checked<uint32_t> loop2Size = 1;
    brc::Checked<uint64_t> loop1SrcStride = 0;
    brc::Checked<uint64_t> loop1DstStride = 0;
    brc::Checked<uint64_t> loop2SrcStride = 0;
    brc::Checked<uint64_t> loop2DstStride = 0;
};

void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType direction);
void ResetLoopModePara(DataCopyMVType direction);

// NDDMA. Axis 0 is the innermost, and everything is counted in elements.
template <uint8_t axes>
struct NdDmaLoopInfo {
    brc::Checked<uint64_t> loopSrcStride[axes] = {};
    brc::Checked<uint32_t> loopDstStride[axes] = {};
    brc::Checked<uint32_t> loopSize[axes] = {};
    brc::Checked<uint8_t> loopLpSize[axes] = {};
    brc::Checked<uint8_t> loopRpSize[axes] = {};
};

template <typename T, uint8_t axes>
struct NdDmaParams {
    NdDmaLoopInfo<axes> loopInfo;
    T constantValue;
};

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

// The older names.
template <uint8_t axes>
using MultiCopyLoopInfo = NdDmaLoopInfo<axes>;
template <typename T, uint8_t axes>
using MultiCopyParams = NdDmaParams<T, axes>;
using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig;
}  // namespace AscendC

namespace brc {
// One end of a DataCopy.
struct End {
    const Local* local = nullptr;
    const Global* global = nullptr;
    End(const Local& tensor) : local(&tensor) {}
    End(const Global& tensor) : global(&tensor) {}
};

struct NdLoops {
    int axes;
    const Checked<uint64_t>* srcStrides;
    const Checked<uint32_t>* dstStrides;
    const Checked<uint32_t>* sizes;
    const Checked<uint8_t>* left;
    const Checked<uint8_t>* right;
};

// The same with the value as its bits.
template <typename T>
AscendC::DataCopyPadParams ErasePadding(const Padding<T>& padding) {
    uint64_t bits = 0;
    std::memcpy(&bits, &padding.paddingValue, sizeof(T) < sizeof bits ? sizeof(T) : sizeof bits);
    return {padding.isPad, padding.leftPadding, padding.rightPadding, bits};
}

void CopyCount(End dst, End src, Checked<uint32_t> count);
void CopyBlocks(End dst, End src, const AscendC::DataCopyParams& blocks);
AscendC::DataCopyExtParams WidenBlocks(const AscendC::DataCopyParams& blocks);
void CopyPadded(End dst, End src, const AscendC::DataCopyExtParams& blocks, const AscendC::DataCopyPadParams& padding,
                AscendC::PaddingMode mode);
void CopyNd(const Local& dst, const Global& src, const NdLoops& loops, const AscendC::NdDmaConfig& config,
            const void* constant);
void KeepPadValue(uint64_t bits);
}  // namespace brc

namespace AscendC {
template <typename T = void>
void DataCopy(brc::End dst, brc::End src, brc::Checked<uint32_t> count) {
    brc::CopyCount(dst, src, count);
}

template <typename T = void>
void DataCopy(brc::End dst, brc::End src, const DataCopyParams& blocks) {
    brc::CopyBlocks(dst, src, blocks);
}

template <typename T, uint8_t axes, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, axes>& params) {
    const NdDmaLoopInfo<axes>& info = params.loopInfo;
    const brc::NdLoops loops{axes,          info.loopSrcStride, info.loopDstStride,
                             info.loopSize, info.loopLpSize,    info.loopRpSize};
    brc::CopyNd(dst, src, loops, config, &params.constantValue);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const brc::Global& src, const DataCopyExtParams& blocks,
                 const DataCopyPadExtParams<T>& padding) {
    brc::CopyPadded(dst, src, blocks, brc::ErasePadding(padding), mode);
}

template <typename T = void, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const brc::Local& dst, const brc::Global& src, const DataCopyParams& blocks,
                 const DataCopyPadParams& padding) {
    brc::CopyPadded(dst, src, brc::WidenBlocks(blocks), padding, mode);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const brc::Local& src, const DataCopyExtParams& blocks) {
    brc::CopyPadded(dst, src, blocks, {}, mode);
}

template <typename T = void, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const brc::Global& dst, const brc::Local& src, const DataCopyParams& blocks) {
    brc::CopyPadded(dst, src, brc::WidenBlocks(blocks), {}, mode);
}

template <typename T, TPosition position = TPosition::MAX>
void SetPadValue(T value) {
    brc::KeepPadValue(brc::ErasePadding(brc::Padding<T>(true, 0, 0, value)).paddingValue);
}
}  // namespace AscendC

#endif
