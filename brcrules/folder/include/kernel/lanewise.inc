// Every vector call that computes each lane from the same lane of its operands. To model another, add a row here.
//
// A row is FORM(Name, formula for floating types, formula for integers). The operands are a, b and c, and `old` is what
// the destination held. `none` leaves those types unmodelled, and `bits` takes floats as unsigned integers. 16-bit
// floats are computed as float and rounded once. The helpers are in runtime/kernel/formulas.cpp.
//
//   BRC_UNARY    Name(dst, a, ...)
//   BRC_BINARY   Name(dst, a, b, ...)
//   BRC_SCALAR   Name(dst, a, b, ...), where one operand is a scalar
//   BRC_UPDATE   Name(dst, a, b, ...), which also reads dst
//   BRC_TERNARY  Name(dst, a, b, c, ...)

// clang-format off
BRC_UNARY(Abs, std::fabs(a), Magnitude(a))
BRC_UNARY(Neg, -a, -a)
BRC_UNARY(Not, bits, ~a)
BRC_UNARY(Relu, Larger(a, 0), Larger(a, 0))
BRC_UNARY(Exp, std::exp(a), none)
BRC_UNARY(Ln, std::log(a), none)
BRC_UNARY(Sqrt, std::sqrt(a), none)
BRC_UNARY(Rsqrt, 1 / std::sqrt(a), none)
BRC_UNARY(Reciprocal, 1 / a, Quotient(decltype(a){1}, a))

BRC_BINARY(Add, a + b, a + b)
BRC_BINARY(Sub, a - b, a - b)
BRC_BINARY(Mul, a * b, a * b)
BRC_BINARY(Div, a / b, Quotient(a, b))
BRC_BINARY(Max, Larger(a, b), Larger(a, b))
BRC_BINARY(Min, Smaller(a, b), Smaller(a, b))
BRC_BINARY(And, bits, a & b)
BRC_BINARY(Or, bits, a | b)
BRC_BINARY(Xor, bits, a ^ b)
BRC_BINARY(ShiftLeft, none, ShiftedLeft(a, b))
BRC_BINARY(ShiftRight, none, ShiftedRight(a, b))
BRC_BINARY(AddRelu, Larger(a + b, 0), Larger(a + b, 0))
BRC_BINARY(SubRelu, Larger(a - b, 0), Larger(a - b, 0))
BRC_BINARY(AddReluCast, Larger(a + b, 0), Smaller(Larger(a + b, 0), INT8_MAX))
BRC_BINARY(SubReluCast, Larger(a - b, 0), Smaller(Larger(a - b, 0), INT8_MAX))
BRC_BINARY(MulCast, a * b, none)
BRC_BINARY(AbsSub, std::fabs(a - b), Magnitude(a - b))
BRC_BINARY(ExpSub, std::exp(a - b), none)
BRC_BINARY(Prelu, a > 0 ? a : a * b, none)

BRC_SCALAR(Adds, a + b, a + b)
BRC_SCALAR(Subs, a - b, a - b)
BRC_SCALAR(Muls, a * b, a * b)
BRC_SCALAR(Divs, a / b, Quotient(a, b))
BRC_SCALAR(Maxs, Larger(a, b), Larger(a, b))
BRC_SCALAR(Mins, Smaller(a, b), Smaller(a, b))
BRC_SCALAR(Ands, bits, a & b)
BRC_SCALAR(Ors, bits, a | b)
BRC_SCALAR(ShiftLefts, none, ShiftedLeft(a, b))
BRC_SCALAR(ShiftRights, none, ShiftedRight(a, b))
BRC_SCALAR(LeakyRelu, a > 0 ? a : a * b, none)
BRC_SCALAR(ClampMax, Smaller(a, b), Smaller(a, b))
BRC_SCALAR(ClampMin, Larger(a, b), Larger(a, b))

BRC_UPDATE(Axpy, a * b + old, a * b + old)
BRC_UPDATE(MulAddDst, a * b + old, a * b + old)
BRC_UPDATE(MulDstAdd, a * old + b, a * old + b)
BRC_UPDATE(FusedMulAdd, a * old + b, a * old + b)
BRC_UPDATE(MulAddRelu, Larger(a * old + b, 0), none)
BRC_UPDATE(FusedMulAddRelu, Larger(a * old + b, 0), none)

// The high-level mathematics. The device approximates these; we take the C library's values.
BRC_UNARY(Sin, std::sin(a), none)
BRC_UNARY(Cos, std::cos(a), none)
BRC_UNARY(Tan, std::tan(a), none)
BRC_UNARY(Asin, std::asin(a), none)
BRC_UNARY(Acos, std::acos(a), none)
BRC_UNARY(Atan, std::atan(a), none)
BRC_UNARY(Sinh, std::sinh(a), none)
BRC_UNARY(Cosh, std::cosh(a), none)
BRC_UNARY(Tanh, std::tanh(a), none)
BRC_UNARY(Asinh, std::asinh(a), none)
BRC_UNARY(Acosh, std::acosh(a), none)
BRC_UNARY(Atanh, std::atanh(a), none)
BRC_UNARY(Log, std::log(a), none)
BRC_UNARY(Log2, std::log2(a), none)
BRC_UNARY(Log10, std::log10(a), none)
BRC_UNARY(Erf, std::erf(a), none)
BRC_UNARY(Erfc, std::erfc(a), none)
BRC_UNARY(Lgamma, std::lgamma(a), none)
BRC_UNARY(Floor, std::floor(a), none)
BRC_UNARY(Ceil, std::ceil(a), none)
BRC_UNARY(Round, std::rint(a), none)
BRC_UNARY(Rint, std::rint(a), none)
BRC_UNARY(Trunc, std::trunc(a), none)
BRC_UNARY(Frac, a - std::trunc(a), none)
BRC_UNARY(Sign, SignOf(a), SignOf(a))
BRC_UNARY(IsNan, std::isnan(a), none)
BRC_UNARY(IsInf, std::isinf(a), none)
BRC_UNARY(IsFinite, std::isfinite(a), none)
BRC_UNARY(LogicalNot, a == 0, a == 0)
BRC_UNARY(BitwiseNot, none, ~a)
BRC_BINARY(Power, std::pow(a, b), Raised(a, b))
BRC_BINARY(Fmod, std::fmod(a, b), a - Quotient(a, b) * b)
BRC_BINARY(Hypot, std::hypot(a, b), none)
BRC_BINARY(LogicalAnd, a != 0 && b != 0, a != 0 && b != 0)
BRC_BINARY(LogicalOr, a != 0 || b != 0, a != 0 || b != 0)
BRC_BINARY(LogicalXor, (a != 0) != (b != 0), (a != 0) != (b != 0))
BRC_BINARY(BitwiseAnd, none, a & b)
BRC_BINARY(BitwiseOr, none, a | b)
BRC_BINARY(BitwiseXor, none, a ^ b)
BRC_TERNARY(Fma, a * b + c, a * b + c)
BRC_TERNARY(Clamp, Smaller(Larger(a, b), c), Smaller(Larger(a, b), c))
BRC_TERNARY(Where, c != 0 ? a : b, c != 0 ? a : b)

// Activations.
BRC_UNARY(Sigmoid, Logistic(a), none)
BRC_UNARY(Silu, a * Logistic(a), none)
BRC_UNARY(Gelu, TanhGelu(a), none)
BRC_UNARY(FasterGelu, a * Logistic(1.702F * a), none)
BRC_UNARY(FasterGeluV2, PolynomialGelu(a), none)
BRC_BINARY(GeGLU, a * TanhGelu(b), none)
BRC_BINARY(ReGlu, a * Larger(b, 0), none)
BRC_TERNARY(SwiGLU, a * b * Logistic(c * b), none)
// clang-format on

#undef BRC_UNARY
#undef BRC_BINARY
#undef BRC_SCALAR
#undef BRC_UPDATE
#undef BRC_TERNARY
