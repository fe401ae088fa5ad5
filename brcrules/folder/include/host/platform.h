// What a tiler is told about the chip.
#pragma once

#include <cstdint>
#include <string>

#include "log.h"

enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_1002 = 1002,
    DAV_2002 = 2002,
    DAV_2102 = 2102,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3003 = 3003,
    DAV_3004 = 3004,
    DAV_3102 = 3102,
    DAV_3113 = 3113,
    DAV_3505 = 3505,
    DAV_3510 = 3510,
    DAV_5102 = 5102,
    DAV_RESV = 0xFFFF
};

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return cores; }
    uint32_t GetCoreNumByType(const std::string& type) const { return type == "AiCore" ? CubeCores() : cores; }

    // The UB is the chip's own here. PlatformAscendC keeps some of it back.
    void GetLocalMemSize(LocalMemType type, uint64_t& size) const
    {
        if (type != LocalMemType::UB) {
            brc::NotModelled("the size of a memory other than the UB");
        }
        size = ub + KeptBack();
    }

    template <typename... Arguments>
    bool GetPlatformRes(Arguments&&... /*arguments*/) const
    {
        brc::NotModelled("PlatFormInfos::GetPlatformRes");
        return false;
    }

    template <typename... Arguments>
    bool GetPlatformResWithLock(Arguments&&... /*arguments*/) const
    {
        brc::NotModelled("PlatFormInfos::GetPlatformResWithLock");
        return false;
    }

    // On these chips a cube core comes with two vector cores.
    bool IsSplit() const { return arch == NpuArch::DAV_2201 || arch == NpuArch::DAV_3510; }
    uint32_t CubeCores() const { return IsSplit() ? (cores + 1) / 2 : cores; }
    uint64_t KeptBack() const { return arch == NpuArch::DAV_2201 && ub == (192U << 10U) - 256 ? 256 : 0; }

    NpuArch arch = NpuArch::DAV_RESV;
    uint32_t cores = 0;
    uint64_t ub = 0; // as PlatformAscendC tells it
};

} // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_95 = ASCEND950,
    ASCEND910_55,
    ASCEND910_93,
    ASCEND350,
    ASCEND310,
    ASCEND610,
    ASCEND610Lite,
    AS31XM1,
    BS9SX1A,
    MC61AM21A,
    MC62,
    MC62CM12A = MC62,
    KIRINX90,
    KIRIN9030,
    RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* chip) : chip_(chip) {}

    uint32_t GetCoreNum() const { return chip_->cores; }
    uint32_t GetCoreNumAiv() const { return chip_->cores; }
    uint32_t GetCoreNumAic() const { return chip_->CubeCores(); }
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t GetVecRegLen() const { return 256; }
    NpuArch GetCurNpuArch() const { return chip_->arch; }
    uint32_t GetLibApiWorkSpaceSize() const { return (chip_->IsSplit() ? 16U : 2U) << 20U; }
    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192U << static_cast<uint32_t>(size); }

    // A 910_93 calls itself a 910B.
    SocVersion GetSocVersion() const
    {
        switch (chip_->arch) {
            case NpuArch::DAV_1001:
                return SocVersion::ASCEND910;
            case NpuArch::DAV_2002:
                return SocVersion::ASCEND310P;
            case NpuArch::DAV_2201:
                return SocVersion::ASCEND910B;
            case NpuArch::DAV_3002:
                return SocVersion::ASCEND310B;
            case NpuArch::DAV_3510:
                return SocVersion::ASCEND950;
            case NpuArch::DAV_3003:
                return SocVersion::KIRINX90;
            case NpuArch::DAV_3113:
                return SocVersion::KIRIN9030;
            default:
                return SocVersion::RESERVED_VERSION;
        }
    }

    // A vector operator often records the other memories and never uses them, so they get a 910B's sizes.
    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const
    {
        switch (type) {
            case CoreMemType::UB:
                size = chip_->ub - reserved_;
                break;
            case CoreMemType::L0_A:
            case CoreMemType::L0_B:
                size = uint64_t{64} << 10U;
                break;
            case CoreMemType::L0_C:
                size = uint64_t{128} << 10U;
                break;
            case CoreMemType::L1:
                size = (uint64_t{512} << 10U) - chip_->KeptBack();
                break;
            case CoreMemType::L2:
                size = uint64_t{192} << 20U;
                break;
            default:
                brc::NotModelled("the size of this memory");
        }
    }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        if (cubeCores == 0 || cubeCores > vectorCores) {
            return slices;
        }
        const uint32_t ratio = vectorCores / cubeCores;
        const uint32_t blocks = (slices + ratio - 1) / ratio;
        return ratio == 2 && blocks > cubeCores ? 0 : blocks;
    }

    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return CalcTschBlockDim(slices, cubeCores, vectorCores);
    }

private:
    fe::PlatFormInfos* chip_;
    uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance(const char* /*soc*/ = nullptr) { return current; }

    static inline PlatformAscendC* current = nullptr;
};

} // namespace platform_ascendc
