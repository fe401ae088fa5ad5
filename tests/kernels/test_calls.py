"""The values of the modelled calls, against NumPy."""

import re

import numpy as np
import pytest
from support import ROOT

from brcrules.folder.kernels.elements import ELEMENT_TYPES
from brcrules.folder.kernels.inputs import InputRows

N = 256
# `a` and `b` hold the inputs, and `c`, which goes to the output, starts as a copy of `a`.
GALLERY = """
    constexpr int N = 256;
    TBuf<> buffers[5];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, N * 8);
    LocalTensor<T> a = buffers[0].Get<T>(N), b = buffers[1].Get<T>(N), c = buffers[2].Get<T>(N);
    LocalTensor<T> w = buffers[3].Get<T>();
    LocalTensor<uint8_t> bits = buffers[4].Get<uint8_t>();
    LocalTensor<int32_t> whole = buffers[4].Get<int32_t>();
    DataCopy(a, x, N);
    DataCopy(b, y, N);
    DataCopy(c, a, N);
    uint64_t kept = 0, alternate[2] = {0x5555555555555555, 0};
    T* pa = (T*)a.GetPhyAddr(); T* pb = (T*)b.GetPhyAddr(); T* pc = (T*)c.GetPhyAddr();
    switch (t.words[0]) {
%s
    }
    DataCopy(z, c, N);
"""
BEFORE = """
constexpr SinConfig reduced{SinAlgo::RADIAN_REDUCTION};
constexpr NdDmaConfig nearest{true};
constexpr Reg::CastTrait toEven{
    Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
#define INDICES(Index, first) Reg::RegTensor<Index> indices; Reg::Arange(indices, first)
#define PAIRS(tensor) tensor.ReinterpretCast<complex64>()
#define REGISTERS(count, ...) __VEC_SCOPE__ { Reg::RegTensor<T> u, v; Reg::MaskReg on, picked; uint32_t left = count; \\
    for (int at = 0; left > 0; at += 64) { on = Reg::UpdateMask<T>(left); Reg::LoadAlign(u, pa + at); \\
    Reg::LoadAlign(v, pb + at); __VA_ARGS__; Reg::StoreAlign(pc + at, u, on); } }
__simt_vf__ void Halve(T* to, T* from) { for (int k = threadIdx.x; k < 256; k += blockDim.x) to[k] = from[k] / T(2); }
"""
INDEX = np.arange(N)


def first(values, rest):
    """`values`, and then what the destination held."""
    return np.concatenate([np.ravel(values), rest[np.size(values) :]])


def pairs(a):
    return a.astype("float32").view("complex64")


def parts(numbers):
    return np.stack([numbers.real, numbers.imag], axis=1).ravel()


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def rows_of(a, *shape):
    return a[: np.prod(shape)].reshape(shape)


ANY_FLOAT = {
    "Add(c, a, b, N)": lambda a, b: a + b,
    "Sub(c, a, b, 100)": lambda a, b: first((a - b)[:100], a),
    "Mul<T, true>(c, a, b, N)": lambda a, b: a * b,
    "Div(c, a, b, N)": lambda a, b: a / b,
    "Max(c, a, b, N)": np.maximum,
    "Mins(c, a, 0.75, N)": lambda a, b: np.minimum(a, 0.75),
    "Subs(c, T(3), a, N)": lambda a, b: 3 - a,
    "Muls(c, a, b[2], N)": lambda a, b: a * b[2],
    "Axpy(c, b, T(2), N)": lambda a, b: a + 2 * b,
    "FusedMulAdd(c, b, a, N)": lambda a, b: a * b + a,
    "LeakyRelu(c, a, T(0.25), N)": lambda a, b: np.where(a > 0, a, a / 4),
    "Abs(c, a, N); Sqrt(c, c, N)": lambda a, b: np.sqrt(abs(a)),
    "Exp(c, a, N)": lambda a, b: np.exp(a),
    "Ln(c, a, N)": lambda a, b: np.log(a),
    "Tanh(c, a)": lambda a, b: np.tanh(a),
    "Sigmoid(c, a, bits, N)": lambda a, b: sigmoid(a),
    "Sin<T, false, reduced>(c, a, N)": lambda a, b: np.sin(a),
    "Swish(c, a, N, T(2))": lambda a, b: a * sigmoid(2 * a),
    "Gelu(c, a, N)": lambda a, b: a / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3))),
    "Power(c, a, T(2), bits, N)": lambda a, b: a**2,
    "ClampMax(c, a, bits, T(1), N)": lambda a, b: np.minimum(a, 1),
    "Duplicate(c, T(1.5), 17)": lambda a, b: first([1.5] * 17, a),
    "Cast(whole, a, RoundMode::CAST_FLOOR, N); Cast(c, whole, RoundMode::CAST_NONE, N)": lambda a, b: np.floor(
        np.nan_to_num(a, posinf=2**31, neginf=-(2**31))
    ),
    "Compare(bits, a, b, CMPMODE::LT, N); Select(c, bits, a, T(9), SELMODE::VSEL_TENSOR_SCALAR_MODE, N)": lambda a, b: (
        np.where(a < b, a, 9)
    ),
    "for (int k = 0; k < N; ++k) c.SetValue(k, a.GetValue(k) - b(k))": lambda a, b: a - b,
    "constexpr T third = 1.0 / 3, tiny = 3e-7; c(0) = third; c(1) = tiny; c(2) = -third": lambda a, b: first(
        [1 / 3, 3e-7, -1 / 3], a
    ),
}
FLOAT32 = {
    "Add(PAIRS(c), PAIRS(a), PAIRS(b), N / 2)": lambda a, b: a + b,
    "CreateVecIndex(w, T(0), N); Mul(PAIRS(c), PAIRS(w), PAIRS(w[16]), 50)": lambda a, b: first(
        parts(pairs(INDEX[:100]) * pairs(INDEX[16:116])), a
    ),
    "CreateVecIndex(w, T(0), N); Div(PAIRS(c), PAIRS(w[16]), PAIRS(w), 50)": lambda a, b: first(
        parts(pairs(INDEX[16:116]) / pairs(INDEX[:100])), a
    ),
    "Subs(PAIRS(c), PAIRS(a), complex64(1, 2), 50)": lambda a, b: first(parts(pairs(a)[:50] - (1 + 2j)), a),
    "Add(c, a, b, 10, 3, {1, 1, 1, 8, 8, 8})": lambda a, b: np.where((INDEX % 64 < 10) & (INDEX < 192), a + b, a),
    "Adds(c, b, 1, alternate, 4, {1, 1, 8, 8})": lambda a, b: np.where(INDEX % 2 == 0, b + 1, a),
    "Add(c, a, b, 64, 4, {1, 1, 0, 8, 8, 1})": lambda a, b: a + b[INDEX // 64 * 8 + INDEX % 8],
    """SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(70);
        Abs<T, false>(c, b, MASK_PLACEHOLDER, 1, {})""": lambda a, b: first(abs(b[:70]), a),
    "CompareScalar(bits, a, 1, CMPMODE::GE, 64); Select(c, bits, a, b, SELMODE::VSEL_CMPMASK_SPR, N)": lambda a, b: (
        np.where((a >= 1)[INDEX % 64], a, b)
    ),
    "Compare(a, b, CMPMODE::GT, 64, {}); Select<T, SELMODE::VSEL_CMPMASK_SPR>(c, a, b, 1, {})": lambda a, b: first(
        np.where(a > b, a, b)[:64], a
    ),
    "Cast(c, a, RoundMode::CAST_ROUND, N)": lambda a, b: np.trunc(a + np.copysign(0.5, a)),
    "Cast(c, a, RoundMode::CAST_RINT, N)": lambda a, b: np.rint(a),
    "Not(c, a, N); Not(c, c, N); And(c, c, c, N)": lambda a, b: a,
    "c = a * b; c = c - a": lambda a, b: a * b - a,
    "bits = a < b; Select(c, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, N)": lambda a, b: np.where(a < b, a, b),
    "SinCos(w, c, a, N)": lambda a, b: np.cos(a),
    "Axpy(c, b, 2.0f, bits, N)": lambda a, b: a + 2 * b,
    "ArithProgression(w, -0.5f, 1.5f, 2); Digamma(c, w, 2)": lambda a, b: first([0.03648997, -np.euler_gamma], a),
    "w.SetAddrWithOffset(b, 8); Copy(c, w, 16)": lambda a, b: first(b[8:24], a),
    """for (uint32_t k = 0, magic, shift; k < N; ++k) { GetUintDivMagicAndShift(magic, shift, k + 1);
        c(k) = Simt::UintDiv(1000u, magic, shift); }""": lambda a, b: 1000 // (INDEX + 1),
    "ArithProgression(c, 2.0f, 0.5f, N)": lambda a, b: 2 + INDEX / 2,
    "ArithProgression(whole, 1020, -4, N); Gather(c, b, whole.ReinterpretCast<uint32_t>(), 0, N)": lambda a, b: b[::-1],
    "GatherMask(c, b, 2, false, 0, {1, 4, 8, 0}, kept); c(255) = kept": lambda a, b: np.r_[b[1::2], a[128:255], 128],
    "Brcb(c, b, 4, {1, 8})": lambda a, b: np.repeat(b[:32], 8),
    "Interleave(c, c[128], a, b, 128)": lambda a, b: np.stack([a[:128], b[:128]], 1).ravel(),
    "Copy(c, b, 64, 4, {1, 1, 8, 0})": lambda a, b: np.tile(b[:64], 4),
    "ReduceSum(c, b, w, 5)": lambda a, b: first(b[:5].sum(), a),
    "CreateVecIndex(w, 1, N); WholeReduceSum(c, w, 64, 4, 1, 1, 8)": lambda a, b: first(
        (INDEX + 1).reshape(4, 64).sum(1), a
    ),
    "CreateVecIndex(w, 1, N); BlockReduceMax(c, w, 4, 64, 1, 1, 8)": lambda a, b: first(np.arange(8, 257, 8), a),
    "DataCopy(c, y, {4, 1, 2, 0})": lambda a, b: first(rows_of(b, 4, 24)[:, :8], a),
    "DataCopyPad(c, y, {2, 12, 4, 0, 0}, {true, 1, 2, 9})": lambda a, b: first(
        [9, *b[:3], 9, 9, 9, 9, 9, *b[4:7], 9, 9, 9, 9], a
    ),
    "DataCopyPad(c, y, {1, 20, 0, 0, 0}, {false, 0, 0, 0})": lambda a, b: first([*b[:5], b[0], b[0], b[0]], a),
    "DataCopyPad<T, PaddingMode::Compact>(c, y, {8, 12, -12, 0, 0}, {})": lambda a, b: first(np.tile(b[:3], 8), a),
    """SetLoopModePara({2, 2, 64, 32, 0, 64}, DataCopyMVType::OUT_TO_UB);
        DataCopyPad(c, y, {1, 32, 0, 0, 0}, {})""": lambda a, b: first(np.tile(np.r_[b[:8], b[16:24]], 2), a),
    "DataCopy<T, 2>(c, y, {{{1, 4}, {8, 1}, {4, 8}, {}, {}}, 0})": lambda a, b: first(rows_of(b, 8, 4).T, a),
    "DataCopy<T, 2>(c, y, {{{1, 3}, {1, 6}, {3, 2}, {1, 0}, {2, 1}}, 9})": lambda a, b: first(
        np.pad(rows_of(b, 2, 3), ((0, 1), (1, 2)), constant_values=9), a
    ),
    "DataCopy<T, 2, nearest>(c, y, {{{1, 3}, {1, 6}, {3, 2}, {1, 0}, {2, 1}}, 0})": lambda a, b: first(
        np.pad(rows_of(b, 2, 3), ((0, 1), (1, 2)), "edge"), a
    ),
    "uint32_t to[] = {32, 8}, from[] = {32, 1}; BroadCast<T, 2, 1>(c, b, to, from)": lambda a, b: np.repeat(b[:32], 8),
    "REGISTERS(200, Reg::Mul(u, u, v, on); Reg::Adds(u, u, 1, on))": lambda a, b: first((a * b + 1)[:200], a),
    "REGISTERS(N, Reg::Compare<T, CMPMODE::LT>(picked, u, v, on); Reg::Select(u, u, v, picked))": lambda a, b: np.where(
        a < b, a, b
    ),
    """REGISTERS(N, Reg::Compares<T, CMPMODE::GT>(picked, v, 1, on); Reg::Not(picked, picked, on);
        Reg::Neg(u, v, picked))""": (lambda a, b: np.where(b > 1, 0, -b)),
    """REGISTERS(N, Reg::RegTensor<half> h; Reg::Cast<half, T, toEven>(h, v, on); half* packed = (half*)w.GetPhyAddr();
        Reg::StoreAlign<half, Reg::StoreDist::DIST_PACK_B32>(packed, h, on); Reg::Duplicate(h, 0);
        Reg::LoadAlign<half, Reg::LoadDist::DIST_UNPACK_B16>(h, packed);
        Reg::Cast<T, half, toEven>(u, h, on))""": lambda a, b: b,
    "REGISTERS(N, Reg::LoadAlign<T, Reg::LoadDist::DIST_BRC_B32>(u, pb + 3))": lambda a, b: np.full(N, b[3]),
    """REGISTERS(N, (Reg::Duplicate<T, Reg::MaskMergeMode::ZEROING, T>(u, 2.0f, on));
        (Reg::Muls<T, T, Reg::MaskMergeMode::ZEROING, Reg::RegTensor<T>>(u, u, 3, on)))""": lambda a, b: np.full(N, 6),
    "REGISTERS(64, Reg::Squeeze(u, v, Reg::CreateMask<T, Reg::MaskPattern::M4>()))": lambda a, b: first(
        np.r_[b[:64:4], np.zeros(48)], a
    ),
    """REGISTERS(64, Reg::MaskSel(picked, Reg::CreateMask<T, Reg::MaskPattern::M4>(), on,
        Reg::CreateMask<T, Reg::MaskPattern::H>()); Reg::Select(u, v, u, picked))""": lambda a, b: first(
        np.where((INDEX % 4 == 0) | (INDEX >= 32), b, a)[:64], a
    ),
    "REGISTERS(64, INDICES(int32_t, 70); Reg::Gather(u, v, indices))": lambda a, b: first(np.roll(b[:64], -6), a),
    "REGISTERS(64, INDICES(int32_t, 100); Reg::Scatter(pc, v, indices, on))": lambda a, b: np.r_[
        a[:100], b[:64], a[164:]
    ],
    """REGISTERS(64, INDICES(int16_t, 4); Reg::RegTensor<uint16_t> wide; picked = Reg::CreateMask<uint16_t>();
        Reg::Gather(wide, (uint8_t*)pb, indices, picked); Reg::Arange(indices, 512);
        Reg::Scatter((uint8_t*)pc, (Reg::RegTensor<uint8_t>&)wide, indices, picked))""": lambda a, b: np.r_[
        a[:128], b[1:33], a[160:]
    ],
    "NumericLimits<T>::Lowest(c, 9)": lambda a, b: first([np.finfo("float32").min] * 9, a),
    "DataCopyPadExtParams nines{true, 0, 5, T(9)}; DataCopyPad(c, y, {1, 12, 0, 0, 0}, nines)": lambda a, b: first(
        [*b[:3], 9, 9, 9, 9, 9], a
    ),
    "asc_vf_call<Halve>(dim3(96), pc, pb)": lambda a, b: b / 2,
}
INT32 = {
    "Mul(c, a, b, N)": lambda a, b: a * b,
    "Or(c, a, b, N)": lambda a, b: a | b,
    "ShiftRight(c, a, 1, N)": lambda a, b: a >> 1,
    "ShiftRight(c.ReinterpretCast<uint32_t>(), a.ReinterpretCast<uint32_t>(), 31, N)": lambda a, b: a < 0,
    "ShiftLeft(c, a, 30, N)": lambda a, b: a << 30,
    "Div(c, a, b, N)": lambda a, b: np.where(b == 0, -1, np.trunc(a / b)),
    "Muls(a, a, 9, N); Cast(bits, a, RoundMode::CAST_NONE, N); Cast(c, bits, RoundMode::CAST_NONE, N)": lambda a, b: (
        np.clip(9 * a, 0, 255)
    ),
}
TABLES = {"float32": ANY_FLOAT | FLOAT32, "float16": ANY_FLOAT, "bfloat16": ANY_FLOAT, "int32": INT32}


def gallery(kernel, calls):
    cases = "\n".join(f"    case {k}: {{ {call}; break; }}" for k, call in enumerate(calls))
    return kernel(GALLERY % cases, BEFORE, soc="950PR_9589")


@pytest.mark.parametrize("dtype", TABLES)
def test_each_call_gives_what_numpy_gives(kernel, dtype):
    element, built = ELEMENT_TYPES[dtype], gallery(kernel, TABLES[dtype])
    rows, wrong = InputRows([element] * 2, {}, tame=False), []
    for k, (call, function) in enumerate(TABLES[dtype].items()):
        outcome = built.bench.run(built.plan(N, dtype=dtype, words=[k]), rows)
        inputs = [element.decode(raw) for raw in outcome.inputs]
        with np.errstate(all="ignore"):
            expected = element.encode(
                function(*(one.astype("float32") if element.tolerance else one for one in inputs))
            )
        if outcome.reply.findings or not element.agree(outcome.outputs[0], expected).all():
            wrong.append((call, [finding["text"] for finding in outcome.reply.findings]))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize(("dtype", "cpp"), [("float16", "half"), ("bfloat16", "bfloat16_t")])
def test_casts_to_16_bits_round_as_each_mode_says(kernel, dtype, cpp):
    modes = ["RINT", "FLOOR", "CEIL", "TRUNC", "ROUND", "ODD"]
    narrow = f"w.ReinterpretCast<{cpp}>()"
    calls = [
        f"Cast({narrow}, a, RoundMode::CAST_{mode}, N); Cast(c, {narrow}, RoundMode::CAST_NONE, N)" for mode in modes
    ]
    element, single, built = ELEMENT_TYPES[dtype], ELEMENT_TYPES["float32"], gallery(kernel, calls)

    # Values a quarter, a half or three quarters of the way from one number of the type to the next, tiny ones too.
    chance = np.random.default_rng(0)
    inner_bits = np.r_[0:8, chance.integers(0, 0x7BFF, N - 8)].astype("uint16") | chance.choice([0, 0x8000], N).astype(
        "uint16"
    )
    inner, outer = (element.decode(bits).astype("float64") for bits in (inner_bits, inner_bits + 1))
    part, even = chance.choice([0.25, 0.5, 0.75], N), inner_bits % 2 == 0
    rows = InputRows([single] * 2, {0: inner + part * (outer - inner)}, tame=False)
    outwards = [(part > 0.5) | (part == 0.5) & ~even, outer < 0, outer > 0, False, part >= 0.5, even]
    for k, goes_out in enumerate(outwards):
        found = single.decode(built.bench.run(built.plan(N, words=[k]), rows).outputs[0])
        assert (found == np.where(goes_out, outer, inner)).all(), modes[k]


def test_the_manual_lists_every_row_of_the_table():
    table = (ROOT / "brcrules/folder/include/kernel/lanewise.inc").read_text()
    manual = (ROOT / "docs/modelled-api.md").read_text()
    assert [name for name in re.findall(r"^BRC_\w+\((\w+),", table, re.M) if f"`{name}`" not in manual] == []
