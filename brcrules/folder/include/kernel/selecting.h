// Compare, which writes one bit a lane, and Select, which reads them.
#ifndef BRC_KERNEL_SELECTING_H
#define BRC_KERNEL_SELECTING_H

#include "operands.h"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
}  // namespace AscendC

namespace brc {
// With no tensor of bits, these use the compare register.
void CompareLanes(const Local* bits, const Operand& a, const Operand& b, AscendC::CMPMODE mode, const Extent& extent);
void SelectLanes(const Local& dst, const Local* bits, const Operand& a, const Operand& b, AscendC::SELMODE mode,
                 const Extent& extent);
void MoveCompared(const Local& tensor, bool sets);
Operand ComparedScalar();
}  // namespace brc

namespace AscendC {
#define BRC_COMPARE(Name, Params)                                                                          \
    BRC_CALL(void Name(const brc::Local& bits, const brc::Operand& a, const brc::Operand& b, CMPMODE mode, \
                       const brc::Extent& count) { brc::CompareLanes(&bits, a, b, mode, count); })         \
    BRC_CALL(void Name(const brc::Local& bits, const brc::Operand& a, const brc::Operand& b, CMPMODE mode, \
                       BRC_REPEATS(Params)) { brc::CompareLanes(&bits, a, b, mode, BRC_REPEATING); })
BRC_COMPARE(Compare, BinaryRepeatParams)
BRC_COMPARE(Compares, UnaryRepeatParams)
BRC_COMPARE(CompareScalar, UnaryRepeatParams)
#undef BRC_COMPARE

BRC_CALL(void Select(const brc::Local& dst, const brc::Local& bits, const brc::Operand& a, const brc::Operand& b,
                     SELMODE mode, const brc::Extent& count) { brc::SelectLanes(dst, &bits, a, b, mode, count); })
BRC_CALL(void Select(const brc::Local& dst, const brc::Local& bits, const brc::Operand& a, const brc::Operand& b,
                     SELMODE mode,
                     BRC_REPEATS(BinaryRepeatParams)) { brc::SelectLanes(dst, &bits, a, b, mode, BRC_REPEATING); })

// The forms that go through the compare register, and take their lanes from the mask register.
BRC_CALL(void Compare(const brc::Local& a, const brc::Local& b, CMPMODE mode, brc::LaneMask mask,
                      const BinaryRepeatParams& params) {
    brc::CompareLanes(nullptr, a, b, mode, brc::Repeating(mask, brc::setsMask<options...>, 1, params));
})

template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, brc::Checked<uint8_t> times,
            const BinaryRepeatParams& params) {
    brc::SelectLanes(dst, nullptr, a, b, mode, brc::Repeating(0, false, times, params));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a, brc::Checked<uint8_t> times,
            const BinaryRepeatParams& params) {
    brc::SelectLanes(dst, &bits, a, brc::ComparedScalar(), SELMODE::VSEL_TENSOR_SCALAR_MODE,
                     brc::Repeating(0, false, times, params));
}

BRC_CALL(void SetCmpMask(const brc::Local& src) { brc::MoveCompared(src, true); })
BRC_CALL(void GetCmpMask(const brc::Local& dst) { brc::MoveCompared(dst, false); })
}  // namespace AscendC

#endif
