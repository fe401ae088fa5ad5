// Arithmetic on complex elements. Both widths are computed in float.
#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
using Pair = std::array<float, 2>;  // the real part, then the imaginary one
using PairFormula = Pair (*)(Pair a, Pair b);

Pair PairSum(Pair a, Pair b) { return {a[0] + b[0], a[1] + b[1]}; }

Pair PairDifference(Pair a, Pair b) { return {a[0] - b[0], a[1] - b[1]}; }

Pair PairProduct(Pair a, Pair b) { return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}; }

Pair PairQuotient(Pair a, Pair b) {
    const Pair top = PairProduct(a, {b[0], -b[1]});
    const float bottom = b[0] * b[0] + b[1] * b[1];
    return {top[0] / bottom, top[1] / bottom};
}

PairFormula PairFormulaOf(Op op) {
    switch (op) {
        case Op::Add:
        case Op::Adds:
            return PairSum;
        case Op::Sub:
        case Op::Subs:
            return PairDifference;
        case Op::Mul:
        case Op::Muls:
            return PairProduct;
        case Op::Div:
        case Op::Divs:
            return PairQuotient;
        default:
            NotModelled("on this element type");
    }
}

bool IsComplexLike(const Operand& operand, const Local& dst) {
    if (operand.tensor == nullptr) {
        return operand.scalarType == Type::Other;
    }
    return operand.tensor->holdsComplex && operand.tensor->elementBytes == dst.elementBytes;
}
}  // namespace

void ComplexLanewise(Op op, const Local& dst, const Operand& a, const Operand& b, const Extent& extent) {
    const PairFormula formula = PairFormulaOf(op);
    if (!IsComplexLike(a, dst) || !IsComplexLike(b, dst)) {
        NotModelled("on a mix of complex and other operands");
    }
    const int64_t size = dst.elementBytes;
    const Type part = size == sizeof(Pair) ? Type::F32 : Type::F16;
    const Walk walk(extent, size);
    // Where a scalar is due, a tensor gives its first element.
    const bool takesScalar = op == Op::Adds || op == Op::Subs || op == Op::Muls || op == Op::Divs;
    const Feed first(walk, a, 1, Type::Other);
    const Feed second(walk, b, 2, Type::Other, takesScalar && a.tensor != nullptr);
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    const auto load = [&](const Source& source, int64_t lane) {
        Pair value{};
        LoadLanes(value.data(), source.data + (source.single ? 0 : lane * size), part, 2);
        return value;
    };
    for (const Piece& piece : walk.Pieces()) {
        const Source left = first.For(piece);
        const Source right = second.For(piece);
        for (int64_t lane = 0; lane < piece.length; ++lane) {
            StoreLanes(to.At(piece) + lane * size, part, formula(load(left, lane), load(right, lane)).data(), 2);
        }
    }
}
}  // namespace brc
