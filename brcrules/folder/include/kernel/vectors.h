// The vector calls of lanewise.inc in all their forms, and Cast.
#ifndef BRC_KERNEL_VECTORS_H
#define BRC_KERNEL_VECTORS_H

#include "operands.h"

namespace brc {
enum class Op : uint8_t {
#define BRC_UNARY(Name, real, whole) Name,
#define BRC_BINARY BRC_UNARY
#define BRC_SCALAR BRC_UNARY
#define BRC_UPDATE BRC_UNARY
#define BRC_TERNARY BRC_UNARY
#include "lanewise.inc"
};

void Lanewise(Op op, const Local& dst, const Operand& a, const Operand& b, const Operand& c, const Extent& extent);
void CastLanes(const Local& dst, const Local& src, AscendC::RoundMode mode, const Extent& extent);
void KeepDequantScale(float scale);
}  // namespace brc

namespace AscendC {
#define BRC_COUNT const brc::Extent &first = {}, const brc::Extent &second = {}
#define BRC_COUNTED (second.given ? second : first)

#define BRC_UNARY(Name, real, whole)                                                                 \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Local& a, BRC_COUNT) {                      \
        brc::Lanewise(brc::Op::Name, dst, a, {}, {}, BRC_COUNTED);                                   \
    })                                                                                               \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Local& a, BRC_REPEATS(UnaryRepeatParams)) { \
        brc::Lanewise(brc::Op::Name, dst, a, {}, {}, BRC_REPEATING);                                 \
    })

#define BRC_BINARY(Name, real, whole)                                                                                 \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Operand& a, const brc::Operand& b, BRC_COUNT) {              \
        brc::Lanewise(brc::Op::Name, dst, a, b, {}, BRC_COUNTED);                                                     \
    })                                                                                                                \
    BRC_CALL(                                                                                                         \
        void Name(const brc::Local& dst, const brc::Local& a, const brc::Local& b, BRC_REPEATS(BinaryRepeatParams)) { \
            brc::Lanewise(brc::Op::Name, dst, a, b, {}, BRC_REPEATING);                                               \
        })                                                                                                            \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Operand& a, const brc::Operand& b,                           \
                       BRC_REPEATS(UnaryRepeatParams),                                                                \
                       bool /*rounds*/ = false) { brc::Lanewise(brc::Op::Name, dst, a, b, {}, BRC_REPEATING); })

#define BRC_SCALAR BRC_BINARY
#define BRC_UPDATE BRC_BINARY

#define BRC_TERNARY(Name, real, whole)                                                                             \
    BRC_CALL(void Name(const brc::Local& dst, const brc::Operand& a, const brc::Operand& b, const brc::Operand& c, \
                       BRC_COUNT) { brc::Lanewise(brc::Op::Name, dst, a, b, c, BRC_COUNTED); })

#include "lanewise.inc"

// These take their arguments in another order.
template <typename T, bool reusesSource = false, typename U>
void ClampMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/, U most,
              uint32_t count) {
    ClampMax(dst, src, most, count);
}

template <typename T, bool reusesSource = false, typename U>
void ClampMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/, U least,
              uint32_t count) {
    ClampMin(dst, src, least, count);
}

BRC_CALL(void Swish(const brc::Local& dst, const brc::Local& src, uint32_t count, const brc::Operand& beta) {
    brc::Lanewise(brc::Op::SwiGLU, dst, 1, src, beta, count);
})

BRC_CALL(void SinCos(const brc::Local& sines, const brc::Local& cosines, const brc::Local& src, BRC_COUNT) {
    brc::Lanewise(brc::Op::Sin, sines, src, {}, {}, BRC_COUNTED);
    brc::Lanewise(brc::Op::Cos, cosines, src, {}, {}, BRC_COUNTED);
})

template <typename T, typename U, bool reusesSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalar, const LocalTensor<uint8_t>& /*scratch*/,
          uint32_t count) {
    brc::Lanewise(brc::Op::Axpy, dst, src, scalar, {}, count);
}

BRC_CALL(void Cast(const brc::Local& dst, const brc::Local& src, RoundMode mode, const brc::Extent& count) {
    brc::CastLanes(dst, src, mode, count);
})
BRC_CALL(void Cast(const brc::Local& dst, const brc::Local& src, RoundMode mode, BRC_REPEATS(UnaryRepeatParams)) {
    brc::CastLanes(dst, src, mode, BRC_REPEATING);
})

// Rounds to whole numbers, keeping the type.
template <typename T, RoundMode mode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    brc::CastLanes(dst, src, mode, count);
}

inline void SetDeqScale(float scale) { brc::KeepDequantScale(scale); }

// The device's choices of algorithm. They change no value here.
#define BRC_ALGORITHMS(Name, ...)                 \
    enum class Name##Algo : uint8_t{__VA_ARGS__}; \
    struct Name##Config {                         \
        Name##Algo algo{};                        \
        uint32_t iterationNum = 0;                \
    }
#define BRC_PRECISIONS \
    INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE
BRC_ALGORITHMS(Exp, BRC_PRECISIONS);
BRC_ALGORITHMS(Ln, BRC_PRECISIONS);
BRC_ALGORITHMS(Log, BRC_PRECISIONS);
BRC_ALGORITHMS(Reciprocal, BRC_PRECISIONS);
BRC_ALGORITHMS(Sqrt, BRC_PRECISIONS, FAST_INVERSE);
BRC_ALGORITHMS(Rsqrt, BRC_PRECISIONS, FAST_INVERSE);
BRC_ALGORITHMS(Div, BRC_PRECISIONS, DIFF_COMPENSATION);
BRC_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION);
BRC_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION);
BRC_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION);
BRC_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION);
BRC_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION);
BRC_ALGORITHMS(Fmod, NORMAL, ITERATION_COMPENSATION);
BRC_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH);
#undef BRC_PRECISIONS
#undef BRC_ALGORITHMS
}  // namespace AscendC

#endif
