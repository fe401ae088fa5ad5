// The arithmetic of the calls in include/kernel/lanewise.inc.
#include <cmath>

#include "findings.h"
#include "lanes.h"

namespace brc {
namespace {
// What a formula may be instead of an expression.
struct None {};
struct AsBits {};
constexpr None none;
constexpr AsBits bits;

template <typename T>
bool IsNan(T a) {
    return std::is_floating_point_v<T> && std::isnan(a);
}

// The larger and the smaller of two values, or NaN if either is.
template <typename T, typename U>
T Larger(T a, U other) {
    const auto b = static_cast<T>(other);
    return a > b || IsNan(a) ? a : b;
}

template <typename T, typename U>
T Smaller(T a, U other) {
    const auto b = static_cast<T>(other);
    return a < b || IsNan(a) ? a : b;
}

template <typename T>
T Magnitude(T a) {
    return a > 0 ? a : -a;
}

template <typename T>
T SignOf(T a) {
    return static_cast<T>(a > 0) - static_cast<T>(a < T{0});
}

// The vector unit does not trap, so neither does this.
template <typename T>
T Quotient(T a, T b) {
    if (b == 0) {
        return static_cast<T>(-1);
    }
    return std::is_signed_v<T> && b == static_cast<T>(-1) ? -a : a / b;
}

template <typename T>
T ShiftedLeft(T a, T b) {
    return static_cast<uint64_t>(b) < 64 ? static_cast<T>(static_cast<uint64_t>(a) << b) : 0;
}

template <typename T>
T ShiftedRight(T a, T b) {
    return static_cast<uint64_t>(b) < 64 ? a >> b : a >> 63 >> 1;
}

template <typename T>
T Raised(T base, T exponent) {
    if (exponent < T{0} && Magnitude(base) != 1) {
        return 0;
    }
    T result = 1;
    for (auto rest = static_cast<uint64_t>(Magnitude(exponent)); rest != 0; rest >>= 1U, base *= base) {
        result *= (rest & 1U) != 0 ? base : 1;
    }
    return result;
}

template <typename T>
T Logistic(T a) {
    return 1 / (1 + std::exp(-a));
}

template <typename T>
T TanhGelu(T a) {
    return a * Logistic(1.5957691F * (a + 0.044715F * a * a * a));
}

template <typename T>
T PolynomialGelu(T a) {
    const T reach = Smaller(std::fabs(0.7071F * a), 1.769F) - 1.769F;
    return a * (SignOf(a) * (0.5F - 0.1444F * reach * reach) + 0.5F);
}

// The derivative of log(gamma(a)): reflected to the right of 0, stepped up to 6, and then an asymptotic series.
double GammaSlope(double a) {
    if (a <= 0) {
        return a == std::floor(a) ? NAN : GammaSlope(1 - a) - M_PI / std::tan(M_PI * a);
    }
    double sum = 0;
    while (a < 6) {
        sum -= 1 / a++;
    }
    const double small = 1 / (a * a);
    return sum + std::log(a) - 0.5 / a - small * (1.0 / 12 - small * (1.0 / 120 - small / 252));
}

// A formula over a whole chunk. With one loop of fixed length, a lane's value cannot depend on where it lies.
template <typename Lane>
using Loop = void (*)(Lane* __restrict result, const Lane* a, const Lane* b, const Lane* c);

template <typename Formula, typename Lane>
void Apply(Lane* __restrict result, const Lane* a, const Lane* b, const Lane* c) {
    for (int64_t lane = 0; lane < chunkLanes; ++lane) {
        result[lane] = static_cast<Lane>(Formula::Of(a[lane], b[lane], c[lane], c[lane]));
    }
}

template <typename Formula, typename Lane>
using ResultOf = decltype(Formula::Of(Lane{}, Lane{}, Lane{}, Lane{}));

template <typename Formula, typename Lane>
constexpr Loop<Lane> LoopOf() {
    if constexpr (std::is_arithmetic_v<ResultOf<Formula, Lane>>) {
        return Apply<Formula, Lane>;
    } else {
        return nullptr;
    }
}

enum class Form : uint8_t { Unary, Binary, Scalar, Update, Ternary };

struct Row {
    const char* name;
    Form form;
    bool onBits;
    std::tuple<Loop<float>, Loop<double>, Loop<int64_t>, Loop<uint64_t>> loops;
};

template <typename Real, typename Whole>
constexpr Row MakeRow(const char* name, Form form) {
    return {name,
            form,
            std::is_same_v<ResultOf<Real, float>, AsBits>,
            {LoopOf<Real, float>(), LoopOf<Real, double>(), LoopOf<Whole, int64_t>(), LoopOf<Whole, uint64_t>()}};
}

#define BRC_FORMULA(Name, formula)                                                                                 \
    struct Name {                                                                                                  \
        template <typename T>                                                                                      \
        static auto Of([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c, [[maybe_unused]] T old) { \
            return formula;                                                                                        \
        }                                                                                                          \
    };
#define BRC_UNARY(Name, real, whole) BRC_FORMULA(Real##Name, real) BRC_FORMULA(Whole##Name, whole)
#define BRC_BINARY BRC_UNARY
#define BRC_SCALAR BRC_UNARY
#define BRC_UPDATE BRC_UNARY
#define BRC_TERNARY BRC_UNARY
#include "kernel/lanewise.inc"

#define BRC_ROW(Name, form) MakeRow<Real##Name, Whole##Name>(#Name, Form::form),
#define BRC_UNARY(Name, real, whole) BRC_ROW(Name, Unary)
#define BRC_BINARY(Name, real, whole) BRC_ROW(Name, Binary)
#define BRC_SCALAR(Name, real, whole) BRC_ROW(Name, Scalar)
#define BRC_UPDATE(Name, real, whole) BRC_ROW(Name, Update)
#define BRC_TERNARY(Name, real, whole) BRC_ROW(Name, Ternary)
constexpr Row rows[] = {
#include "kernel/lanewise.inc"
};

const Row& RowOf(Op op) { return rows[static_cast<size_t>(op)]; }

template <typename Lane>
void ComputeIn(const Row& row, Target target, const std::array<Source, 3>& sources, int64_t count) {
    const Loop<Lane> loop = std::get<Loop<Lane>>(row.loops);
    if (loop == nullptr) {
        NotModelled("on this element type");
    }
    static std::array<std::array<Lane, chunkLanes>, 3> loaded;
    std::array<Lane, chunkLanes> result;
    const int64_t targetBytes = BytesOf(target.type);
    for (int64_t first = 0; first < count; first += chunkLanes) {
        const int64_t lanes = std::min(chunkLanes, count - first);
        std::array<const Lane*, 3> operands{};
        for (size_t k = 0; k < sources.size(); ++k) {
            const Source& source = sources[k];
            operands[k] = loaded[k].data();
            if (source.type == typeOf<Lane> && !source.single && lanes == chunkLanes) {
                operands[k] = reinterpret_cast<const Lane*>(source.data) + first;
            } else if (source.type != Type::Other) {
                LoadChunk(loaded[k], source, first, lanes);
            }
        }
        loop(result.data(), operands[0], operands[1], operands[2]);
        if (target.type == typeOf<Lane> && lanes == chunkLanes) {
            std::memcpy(target.data + first * targetBytes, result.data(), sizeof result);
        } else {
            StoreLanes(target.data + first * targetBytes, target.type, result.data(), lanes);
        }
    }
}

// The first operand that is a tensor, whose type is the one computed in.
const Local& Leader(const Local& dst, const Operand& a, const Operand& b) {
    if (a.tensor != nullptr) {
        return *a.tensor;
    }
    return b.tensor != nullptr ? *b.tensor : dst;
}
}  // namespace

const char* NameOf(Op op) { return RowOf(op).name; }

void Compute(Op op, Target target, std::array<Source, 3> sources, int64_t count) {
    const Row& row = RowOf(op);
    if (row.form == Form::Update) {
        sources[2] = {target.data, target.type};
    }
    if (row.onBits && IsReal(target.type)) {
        target.type = sources[0].type = UnsignedOf(BytesOf(target.type));
        sources[1].type = row.form == Form::Unary ? Type::Other : target.type;
    }
    WithLane(sources[0].type, [&](auto lane) { ComputeIn<decltype(lane)>(row, target, sources, count); });
}

void Lanewise(Op op, const Local& dst, const Operand& a, const Operand& b, const Operand& c, const Extent& extent) {
    const Row& row = RowOf(op);
    BeginCall(row.name);
    const Local& leader = Leader(dst, a, b);
    const Type type = leader.elementType;
    if (dst.holdsComplex) {
        ComplexLanewise(op, dst, a, b, extent.given ? extent : Extent(leader.viewBytes / leader.elementBytes));
        return;
    }
    if (type == Type::Other || dst.elementType == Type::Other) {
        NotModelled("on this element type");
    }
    const Walk walk(extent.given ? extent : Extent(leader.viewBytes / leader.elementBytes),
                    std::max(dst.elementBytes, leader.elementBytes));
    const Feed first(walk, a, 1, type);
    // Where a scalar is due, a tensor gives its first element.
    const bool single = row.form == Form::Scalar && a.tensor != nullptr;
    const Feed second = row.form == Form::Unary ? Feed() : Feed(walk, b, 2, type, single);
    const Feed third = row.form == Form::Ternary ? Feed(walk, c, 2, type) : Feed();
    const Placed to = walk.Place(dst, 0, Use::Write);
    if (!run.withData) {
        return;
    }
    for (const Piece& piece : walk.Pieces()) {
        Compute(op, {to.At(piece), dst.elementType}, {first.For(piece), second.For(piece), third.For(piece)},
                piece.length);
    }
}
}  // namespace brc
