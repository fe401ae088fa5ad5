// Compare, which writes one bit a lane, and Select, which reads them.
#ifndef BRC_KERNEL_SELECTING_H
#define BRC_KERNEL_SELECTING_H

#include "operands.h"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
}  // namespace AscendC

namespace brc {
void CompareLanes(const Local& bits, const Operand& a, const Operand& b, AscendC::CMPMODE mode, const Extent& extent);
void SelectLanes(const Local& dst, const Local& bits, const Operand& a, const Operand& b, AscendC::SELMODE mode,
                 const Extent& extent);
}  // namespace brc

namespace AscendC {
#define BRC_COMPARE(Name, Params)                                                                              \
    BRC_CALL(void Name(const brc::Local& bits, const brc::Operand& a, const brc::Operand& b, CMPMODE mode,     \
                       const brc::Extent& count) { brc::CompareLanes(bits, a, b, mode, count); })              \
    BRC_CALL(void Name(const brc::Local& bits, const brc::Operand& a, const brc::Operand& b, CMPMODE mode,     \
                       BRC_REPEATS(Params)) { brc::CompareLanes(bits, a, b, mode, BRC_REPEATING); })
BRC_COMPARE(Compare, BinaryRepeatParams)
BRC_COMPARE(Compares, UnaryRepeatParams)
BRC_COMPARE(CompareScalar, UnaryRepeatParams)
#undef BRC_COMPARE

BRC_CALL(void Select(const brc::Local& dst, const brc::Local& bits, const brc::Operand& a, const brc::Operand& b,
                     SELMODE mode, const brc::Extent& count) { brc::SelectLanes(dst, bits, a, b, mode, count); })
BRC_CALL(void Select(const brc::Local& dst, const brc::Local& bits, const brc::Operand& a, const brc::Operand& b,
                     SELMODE mode,
                     BRC_REPEATS(BinaryRepeatParams)) { brc::SelectLanes(dst, bits, a, b, mode, BRC_REPEATING); })
}  // namespace AscendC

#endif
