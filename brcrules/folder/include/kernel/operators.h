// Arithmetic on whole tensors, as in `c = a + b`. It covers as many lanes as `a` has.
#ifndef BRC_KERNEL_OPERATORS_H
#define BRC_KERNEL_OPERATORS_H

#include "selecting.h"
#include "vectors.h"

namespace brc {
template <Op op>
void AssignLanewise(const Local& dst, const Local& a, const Local& b) {
    Lanewise(op, dst, a, b, {}, {});
}

template <AscendC::CMPMODE mode>
void AssignCompared(const Local& dst, const Local& a, const Local& b) {
    CompareLanes(&dst, a, b, mode, a.viewBytes / a.elementBytes);
}
}  // namespace brc

namespace AscendC {
#define BRC_OPERATOR(sign, assign)                                                 \
    template <typename T>                                                          \
    brc::Pending operator sign(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
        return {a, b, brc::assign};                                                \
    }
BRC_OPERATOR(+, AssignLanewise<brc::Op::Add>)
BRC_OPERATOR(-, AssignLanewise<brc::Op::Sub>)
BRC_OPERATOR(*, AssignLanewise<brc::Op::Mul>)
BRC_OPERATOR(/, AssignLanewise<brc::Op::Div>)
BRC_OPERATOR(&, AssignLanewise<brc::Op::And>)
BRC_OPERATOR(|, AssignLanewise<brc::Op::Or>)
BRC_OPERATOR(<, AssignCompared<CMPMODE::LT>)
BRC_OPERATOR(>, AssignCompared<CMPMODE::GT>)
BRC_OPERATOR(<=, AssignCompared<CMPMODE::LE>)
BRC_OPERATOR(>=, AssignCompared<CMPMODE::GE>)
BRC_OPERATOR(==, AssignCompared<CMPMODE::EQ>)
BRC_OPERATOR(!=, AssignCompared<CMPMODE::NE>)
#undef BRC_OPERATOR
}  // namespace AscendC

#endif
