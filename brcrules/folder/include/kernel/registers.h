// Register-level calls, `Reg::` or by its older name `MicroAPI::`. They reach the UB through plain pointers.
#ifndef BRC_KERNEL_REGISTERS_H
#define BRC_KERNEL_REGISTERS_H

#include "reductions.h"
#include "selecting.h"
#include "vectors.h"

namespace AscendC::Reg {
struct RegTrait {
    int REG_NUM;
};
inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

// Kernels cast a reference to one type of register into another, so a register holds nothing but its bytes.
template <typename T, const RegTrait& trait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    static constexpr int REG_NUM = trait.REG_NUM;
    alignas(8) uint8_t bytes[256 * trait.REG_NUM];
};

// One flag for each byte of a register, in the low bit. A lane goes by the flag of its first byte.
struct MaskReg {
    alignas(8) uint8_t bytes[256];
};

struct AddrReg {
    int64_t byteOffset;
};

// On the device these carry bytes from one unaligned access to the next. Here each access is complete.
struct UnalignReg {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class MaskMergeMode : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern : uint8_t { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF };
enum class RegLayout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };
enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class MemType : uint8_t { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

template <typename Algo>
struct SpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    Algo algo{};
};
template <typename Algo>
struct PrecisionMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    Algo algo{};
};
using ExpSpecificMode = SpecificMode<ExpAlgo>;
using LnSpecificMode = SpecificMode<LnAlgo>;
using LogSpecificMode = SpecificMode<LogAlgo>;
using DivSpecificMode = PrecisionMode<DivAlgo>;
using SqrtSpecificMode = PrecisionMode<SqrtAlgo>;
}  // namespace AscendC::Reg

namespace brc {
// A register without its C++ type.
struct Register {
    uint8_t* bytes;
    Type type = Type::U8;
    int32_t elementBytes = 1;
    int32_t lanes;

    template <typename T, const AscendC::Reg::RegTrait& trait>
    Register(const AscendC::Reg::RegTensor<T, trait>& held)
        : bytes(const_cast<uint8_t*>(held.bytes)),
          type(typeOf<T>),
          elementBytes(sizeof(T)),
          lanes(sizeof held / sizeof(T)) {}
    Register(const AscendC::Reg::MaskReg& mask) : bytes(const_cast<uint8_t*>(mask.bytes)), lanes(sizeof mask) {}
};

// A register, or a scalar that stands for every lane.
struct RegisterOperand {
    const uint8_t* bytes = nullptr;
    Type type = Type::Other;
    Operand scalar;

    RegisterOperand() = default;
    template <typename T, typename = std::enable_if_t<std::is_constructible_v<Register, T>>>
    RegisterOperand(const T& held, int /*unused*/ = 0) : bytes(held.bytes), type(Register(held).type) {}
    template <typename T, typename = IfNumber<T>>
    RegisterOperand(const T& value) : scalar(value) {}
};

// How a load or a store lays lanes out: elements of `memoryBytes` in the UB go with lanes of `laneBytes`.
enum class Spread : uint8_t { Plain, Repeated, Woven, First };
constexpr int Distribution(Spread spread, int memoryBytes, int laneBytes) {
    return static_cast<int>(spread) << 16 | memoryBytes << 8 | laneBytes;
}

using Mask = AscendC::Reg::MaskReg;

bool EnterVectorScope();
Mask FirstLanesMask(int64_t count, int32_t lanes);
Mask PatternMask(AscendC::Reg::MaskPattern pattern, int32_t lanes);
void RegisterLanewise(Op op, Register dst, const RegisterOperand& a, const RegisterOperand& b, const Mask& mask,
                      bool merges);
void RegisterMove(Register dst, const RegisterOperand& src, const Mask* mask, bool merges, bool firstLane);
void RegisterCompare(Mask& dst, Register a, const RegisterOperand& b, AscendC::CMPMODE mode, const Mask& mask);
void RegisterSelect(Register dst, Register a, Register b, const Mask& mask);
void RegisterCast(Register dst, Register src, const AscendC::Reg::CastTrait& trait, const Mask& mask);
void RegisterCountUp(Register dst, double first, bool down);
void RegisterReduce(Fold fold, Register dst, Register src, const Mask& mask);
void RegisterWeave(Register dst0, Register dst1, Register src0, Register src1, bool apart);
void RegisterPack(Register dst, Register src, bool highest, bool unpacks);
void RegisterGather(Register dst, const void* base, int64_t elementBytes, Register index, const Mask& mask);
void RegisterScatter(void* base, int64_t elementBytes, Register src, Register index, const Mask& mask);
void RegisterShuffle(Register dst, Register src, Register index);
void RegisterSqueeze(Register dst, Register src, const Mask& mask);
void RegisterLoad(Register dst, const Register* second, const void* from, int distribution, bool aligned);
void RegisterStore(void* to, Register src, const Register* second, int distribution, const Mask& mask, bool aligned);

// The template option of a given type, or else `usual`.
template <auto usual, auto... options>
constexpr auto OptionOr() {
    auto chosen = usual;
    const auto take = [&]([[maybe_unused]] auto option) {
        if constexpr (std::is_same_v<decltype(option), decltype(usual)>) {
            chosen = option;
        }
    };
    (take(options), ...);
    (void)take;
    return chosen;
}

template <auto usual, auto... options>
inline constexpr auto optionOr = OptionOr<usual, options...>();

template <auto... options>
inline constexpr bool merges =
    optionOr<AscendC::Reg::MaskMergeMode::ZEROING, options...> == AscendC::Reg::MaskMergeMode::MERGING;

template <auto... options>
inline constexpr bool highest =
    optionOr<AscendC::Reg::HighLowPart::LOWEST, options...> == AscendC::Reg::HighLowPart::HIGHEST;
}  // namespace brc

// Without data, the block is left out: it touches only the UB.
#define __VEC_SCOPE__ if (brc::EnterVectorScope())

namespace AscendC {
namespace Reg {
// clang-format off
#define BRC_REGISTER_CALL(...)                                \
    template <typename T = void, auto... options> __VA_ARGS__ \
    template <typename T, typename U, auto... options> __VA_ARGS__

// A call may also spell out the types of its operands after its mode. The operands say as much.
#define BRC_WITH_TYPES(Name)                                                                            \
    template <typename T, auto mode, typename First, typename... Rest, typename... Operands>             \
    void Name(Operands&&... operands) { Name<T, mode>(operands...); }                                    \
    template <typename T, typename U, auto mode, typename First, typename... Rest, typename... Operands> \
    void Name(Operands&&... operands) { Name<T, mode>(operands...); }
// clang-format on

#define BRC_UNARY(Name, real, whole)                                                                     \
    BRC_REGISTER_CALL(void Name(brc::Register dst, const brc::RegisterOperand& a, const MaskReg& mask) { \
        brc::RegisterLanewise(brc::Op::Name, dst, a, {}, mask, brc::merges<options...>);                 \
    })                                                                                                   \
    BRC_WITH_TYPES(Name)
#define BRC_BINARY(Name, real, whole)                                                                            \
    BRC_REGISTER_CALL(void Name(brc::Register dst, const brc::RegisterOperand& a, const brc::RegisterOperand& b, \
                                const MaskReg& mask) {                                                           \
        brc::RegisterLanewise(brc::Op::Name, dst, a, b, mask, brc::merges<options...>);                          \
    })                                                                                                           \
    BRC_WITH_TYPES(Name)
#define BRC_SCALAR BRC_BINARY
#define BRC_UPDATE BRC_BINARY
#define BRC_TERNARY(Name, real, whole)
#include "lanewise.inc"

inline void MaskAnd(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask) { And(dst, a, b, mask); }
inline void MaskOr(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask) { Or(dst, a, b, mask); }
inline void MaskXor(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask) { Xor(dst, a, b, mask); }
inline void MaskNot(MaskReg& dst, const MaskReg& a, const MaskReg& mask) { Not(dst, a, mask); }

// Turns on up to `count` lanes, and takes them off the count.
template <typename T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count) {
    constexpr uint32_t lanes = sizeof(RegTensor<T, trait>) / sizeof(T);
    const uint32_t taken = count < lanes ? count : lanes;
    count -= taken;
    return brc::FirstLanesMask(taken, lanes);
}

template <typename T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask() {
    return brc::PatternMask(pattern, sizeof(RegTensor<T, trait>) / sizeof(T));
}

BRC_REGISTER_CALL(void Duplicate(brc::Register dst, const brc::RegisterOperand& value) {
    brc::RegisterMove(dst, value, nullptr, false, true);
})
BRC_REGISTER_CALL(void Duplicate(brc::Register dst, const brc::RegisterOperand& value, const MaskReg& mask) {
    brc::RegisterMove(dst, value, &mask, brc::merges<options...>, true);
})
BRC_WITH_TYPES(Duplicate)

#define BRC_MOVE(Name)                                                                                     \
    BRC_REGISTER_CALL(void Name(brc::Register dst, const brc::RegisterOperand& src) {                      \
        brc::RegisterMove(dst, src, nullptr, false, false);                                                \
    })                                                                                                     \
    BRC_REGISTER_CALL(void Name(brc::Register dst, const brc::RegisterOperand& src, const MaskReg& mask) { \
        brc::RegisterMove(dst, src, &mask, true, false);                                                   \
    })
BRC_MOVE(Move)
BRC_MOVE(Copy)
#undef BRC_MOVE

#define BRC_COMPARE(Name)                                                                                            \
    BRC_REGISTER_CALL(void Name(MaskReg& dst, brc::Register a, const brc::RegisterOperand& b, const MaskReg& mask) { \
        brc::RegisterCompare(dst, a, b, brc::optionOr<CMPMODE::EQ, options...>, mask);                               \
    })                                                                                                               \
    BRC_WITH_TYPES(Name)
BRC_COMPARE(Compare)
BRC_COMPARE(Compares)
BRC_COMPARE(CompareScalar)
#undef BRC_COMPARE

BRC_REGISTER_CALL(void Select(brc::Register dst, brc::Register a, brc::Register b, const MaskReg& mask) {
    brc::RegisterSelect(dst, a, b, mask);
})
inline void MaskSel(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask) { Select(dst, a, b, mask); }

// The form that also counts the lanes in a special register is left out, as that register is.
enum class GatherMaskMode : uint8_t { NO_STORE_REG };

#define BRC_SQUEEZE(Name)                                                                    \
    BRC_REGISTER_CALL(void Name(brc::Register dst, brc::Register src, const MaskReg& mask) { \
        brc::RegisterSqueeze(dst, src, mask);                                                \
    })
BRC_SQUEEZE(Squeeze)
BRC_SQUEEZE(GatherMask)
#undef BRC_SQUEEZE

template <typename To, typename From, const CastTrait& trait>
void Cast(brc::Register dst, brc::Register src, const MaskReg& mask) {
    brc::RegisterCast(dst, src, trait, mask);
}

template <typename T, RoundMode mode, MaskMergeMode merging = MaskMergeMode::ZEROING>
void Truncate(brc::Register dst, brc::Register src, const MaskReg& mask) {
    brc::RegisterCast(dst, src, {RegLayout::ZERO, SatMode::SAT, merging, mode}, mask);
}

BRC_REGISTER_CALL(void Arange(brc::Register dst, double first) {
    brc::RegisterCountUp(dst, first,
                         brc::optionOr<IndexOrder::INCREASE_ORDER, options...> == IndexOrder::DECREASE_ORDER);
})

template <ReduceType type = ReduceType::SUM, typename T = void, typename U = void>
void Reduce(brc::Register dst, brc::Register src, const MaskReg& mask) {
    brc::RegisterReduce(static_cast<brc::Fold>(type), dst, src, mask);
}
#define BRC_REDUCE(Name, type)                                                               \
    BRC_REGISTER_CALL(void Name(brc::Register dst, brc::Register src, const MaskReg& mask) { \
        Reduce<ReduceType::type>(dst, src, mask);                                            \
    })
BRC_REDUCE(ReduceSum, SUM)
BRC_REDUCE(ReduceMax, MAX)
BRC_REDUCE(ReduceMin, MIN)
#undef BRC_REDUCE

template <typename T = void, typename R>
void Interleave(R& dst0, R& dst1, const R& src0, const R& src1) {
    static_assert(!std::is_same_v<R, MaskReg>, "brcrules: Interleave of masks is not modelled");
    brc::RegisterWeave(dst0, dst1, src0, src1, false);
}
template <typename T = void, typename R>
void DeInterleave(R& dst0, R& dst1, const R& src0, const R& src1) {
    static_assert(!std::is_same_v<R, MaskReg>, "brcrules: DeInterleave of masks is not modelled");
    brc::RegisterWeave(dst0, dst1, src0, src1, true);
}

#define BRC_PACK(Name, unpacks)                                         \
    BRC_REGISTER_CALL(void Name(brc::Register dst, brc::Register src) { \
        brc::RegisterPack(dst, src, brc::highest<options...>, unpacks); \
    })                                                                  \
    template <HighLowPart part>                                         \
    void Name(MaskReg& dst, const MaskReg& src) {                       \
        brc::RegisterPack(dst, src, brc::highest<part>, unpacks);       \
    }
BRC_PACK(Pack, false)
BRC_PACK(MaskPack, false)
BRC_PACK(UnPack, true)
BRC_PACK(MaskUnPack, true)
#undef BRC_PACK

template <MemType from, MemType to>
void LocalMemBar() {}
}  // namespace Reg

namespace MicroAPI = Reg;
}  // namespace AscendC

#endif
