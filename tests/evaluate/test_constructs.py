"""What each built-in and each construct of the language gives for one case."""

import textwrap

import pytest
from random_packs import pack_of

from brcrules import Case, plan
from brcrules.evaluate.row import plain, plan_and_trace
from brcrules.evaluate.step import evaluate_step, kernels_of
from brcrules.language.builtins import BUILTINS
from brcrules.language.parse_expr import REDUCTIONS
from brcrules.language.printer import show

CASE = Case.of([[4, 1, 6], [5, 1]], ["float16", "int32"])


def row_of(text, case=CASE, **params):
    return plan(pack_of(textwrap.dedent(text)), Case.of(case.shapes, case.dtypes, params))


VALUES = {
    "[1 + 2 * 3 - 4, -(2 - 5), 2 ** 10, 7 // 2, 7 % 4, 3 << 2, 13 >> 2]": [3, 3, 1024, 3, 3, 12, 3],
    "[cdiv(7, 2), cdiv(8, 2), cdiv(0, 2), down(70, 32), up(70, 32), up(64, 32)]": [4, 4, 0, 64, 96, 64],
    "[min(2, 1), max(2, 1), min(3, 1, 2), max([3, 1, 2]), min([], default=9), abs(-4)]": [1, 2, 1, 3, 9, 4],
    "[clamp(0, 1, 5), clamp(3, 1, 5), clamp(9, 1, 5), clamp(9, low=7, high=5)]": [1, 3, 5, 5],
    "[i8(-128), u8(255), i16(32767), u16(0), i32(-1), u32(2 ** 32 - 1)]": [-128, 255, 32767, 0, -1, 2**32 - 1],
    "[i64(-(2 ** 62)), u64(2 ** 62), int(True), int(False)]": [-(2**62), 2**62, 1, 0],
    "[1 < 2, 2 < 2, 2 <= 2, 2 > 2, 2 >= 2, 1 == 2, 1 != 2]": [True, False, True, False, True, False, True],
    "[1 < 2 < 2, 1 < 2 <= 2, not True, True and False, False or True]": [False, True, False, False, True],
    "[bit(5, 0), bit(5, 1), 2 in (1, 2), 2 not in {1, 2}, [1] == [1, 1]]": [True, False, True, False, False],
    "[False and 1 // 0 == 0, True or 1 // 0 == 0, any(6 // n == 2 for n in (3, 0))]": [False, True, True],
    "1 // 0 if False else 2 if False else 3": 3,
    "[1] + [2, 3] * 2 + [4] * -1 + []": [1, 2, 3, 2, 3],
    "[out.dims[1:], out.dims[:-1], out.dims[9:], out.dims[1 : 1 + 9]]": [[5, 6], [4, 5], [], [5, 6]],
    "[out.dims[0], out.dims[-1], out.dims[out.rank - 2], len(inputs), [7, 8][inputs[1]]]": [4, 6, 5, 2, 8],
    "[range(3), range(1, 3), range(7, 0, -3), range(3, 1)]": [[0, 1, 2], [1, 2], [7, 4, 1], []],
    "reversed(axes)": [2, 1, 0],
    "[a * 10 + b for a in axes if a != 1 for b in range(a + 1) if b != 1]": [0, 20, 22],
    "[sum(axes), sum([]), prod(out.dims), prod([]), sum(k > 0 for k in axes)]": [3, 0, 120, 1, 2],
    "[any([]), all([]), any(inputs[0].broadcast), all(x.numel > 5 for x in inputs)]": [False, True, True, False],
    "[first(k for k in axes if k > 0), last(k for k in axes if k < 2), first([], default=7), last(axes)]": [1, 1, 7, 2],
    "[first(n for n in range(10 ** 12) if n * n > 50), last(n for n in range(0, 10 ** 12, 7))]": [8, 999999999999],
    "[strides([2, 3, 4]), unravel(23, [2, 3, 4]), unravel(24, [2, 3, 4])]": [[12, 4, 1], [1, 2, 3], [2, 0, 0]],
    "[offset(out, [1, 2]), offset(inputs[0], [1, 2, 3]), offset(inputs[1], [1, 2, 3])]": [42, 9, 2],
    "[inputs[1].dims, inputs[1].strides, inputs[0].strides]": [[1, 5, 1], [0, 1, 0], [6, 0, 1]],
    "[[x.index, x.rank, x.numel, x.size] for x in inputs + [out]]": [[0, 3, 24, 2], [1, 2, 5, 4], [-1, 3, 120, 4]],
    "[inputs[0].dtype, out.dtype]": ["float16", "int32"],
    "fields(a=1, b=fields(c='x')).b": {"c": "x"},
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), VALUES.items())
def test_values_and_how_they_are_printed(text, expected):
    for _ in range(2):  # as written, and as printed
        pack = pack_of(f"v = {text}")
        row, run = plan_and_trace(pack, CASE)
        assert row.ok
        assert repr(plain(pack, pack.typer.types["v"], run.values["v"])) == repr(expected)
        text = show(pack.nodes["v"].expr)


ERRORS = {
    "no_division_by_zero": ["1 // 0", "1 % 0", "cdiv(1, 0)", "up(1, 0)", "range(0, 3, 0)", "unravel(1, [1, 0])"],
    "no_overflow": [
        *("2 ** 62 * 2 // 4", "2 ** 62 + 2 ** 62", "-(2 ** 62) * 2 - 1", "1 << 63", "2 ** -1", "prod([2 ** 32] * 2)"),
        *("i8(128)", "u8(-1)", "u16(65536)", "i32(2 ** 31)", "u64(-1)", "sum([2 ** 62] * 2)", "strides([2 ** 32] * 3)"),
    ],
    "indices_in_range": ["axes[3]", "axes[-4]", "axes[0 - 1]", "axes[0 - 1 :]", "offset(out, [0] * 4)"],
    "no_undefined_value": ["first(k for k in axes if k > 9)", "max([1][1:])", "last(n for n in range(0))"],
}  # fmt: skip


@pytest.mark.parametrize(("check", "text"), [(check, text) for check, texts in ERRORS.items() for text in texts])
def test_errors(check, text):
    row = row_of(f"v = {text}")
    assert (row.status, [v.name for v in row.violations]) == ("error", [check])
    assert "random.brc:1:" in row.reason


def test_a_negative_division_has_a_value_but_is_flagged():
    row = row_of("v: i64 = [-7 // 2, 7 % -2, cdiv(-7, 2)]")
    assert (row.plan, [v.name for v in row.violations]) == ({"v": [-4, -1, -3]}, ["no_negative_division"])


@pytest.mark.parametrize(
    "text",
    [
        "v: i8 = 128",
        "v: u8 = [[1], [256]]",
        "def f() -> i8:\n    return 128\nv = f()",
        "def f():\n    n: i8 = 128\n    return 1\nv = f()",
        "@record\ndef r():\n    n: i8 = 128\nv = r()",
        "@table\ndef t() -> i8:\n    only = rule(128)",
    ],
)
def test_stored_widths(text):
    assert "does not fit" in row_of(text).reason


def test_order_of_definition_is_free_and_only_stored_values_are_fields():
    row = row_of("""
        a: i64 = r(b).late
        @record
        def r(n):
            late = early + 1
            early = f(m=n, n=1)
        def f(n, m):
            return m - n
        b = 5
        c: name = "x"
        d: bool = b > 1
    """)
    assert row.plan == {"a": 5, "c": "x", "d": True}


def test_the_first_matching_rule_fires():
    row = row_of("""
        @table(each=inputs)
        def mode(x) -> i32:
            narrow = rule(1, when=x.size == 2)
            also_narrow = rule(1 // 0, when=x.size == 2)
            rest = rule(10 + x.index)
        @table(when=False)
        def unused() -> i32:
            never = rule(1)
    """)
    assert (row.plan, row.rules) == ({"mode": [1, 11]}, ("narrow", "rest"))


SECTIONS = """
    n = param(0)
    @section(when=n in (0, 2))
    def small():
        v: i8 = 1
        only_small: i8 = 2
    @section(when=n in (1, 2))
    def large():
        v: i64 = 1000
    w: i64 = only_small if n == 4 else v
"""


def test_sections():
    assert row_of(SECTIONS, n=0).plan == {"v": 1, "only_small": 2, "w": 1}
    assert row_of(SECTIONS, n=1).plan == {"v": 1000, "w": 1000}
    assert "`v` has two definitions" in row_of(SECTIONS, n=2).reason
    assert "`v` is not defined on this path" in row_of(SECTIONS, n=3).reason
    assert "`only_small` is not defined on this path" in row_of(SECTIONS, n=4).reason


CLAIMS = """
    n = param(len(inputs))
    v: i64 = 12 // n
    zero = reject(when=n == 0, why="no cores")
    few = assume(n < 5)
    @invariant(when=n != 3)
    def even():
        "It is even."
        return n % 2 == 0
"""


def test_rejects_assumptions_and_invariants():
    assert (row_of(CLAIMS).plan, row_of(CLAIMS).ok, row_of(CLAIMS, n=3).ok) == ({"v": 6}, True, True)
    assert (row_of(CLAIMS, n=0).status, row_of(CLAIMS, n=0).reason) == ("rejected", "no cores (zero)")
    assert row_of(CLAIMS, n=1).to_json()["violations"] == [{"name": "even", "message": "It is even."}]
    outside = row_of(CLAIMS, n=6)
    assert (outside.plan, outside.broken_assumptions, outside.ok) == ({"v": 2}, ("few",), True)


def test_an_invariant_that_reads_an_undefined_value_is_an_error_and_not_true():
    assert (
        row_of("@section(when=False)\ndef s():\n    v = 1\n@invariant\ndef i():\n    return v == v").status == "error"
    )


def test_bad_parameters_give_an_error_row():
    text = "cores = param(1)\non = param(False)"
    assert "did you mean `cores`?" in row_of(text, core=1).reason
    assert "true or false" in row_of(text, on=2).reason
    assert "limit of 64 bits" in row_of(text, cores=1 << 63).reason


@pytest.mark.parametrize(
    ("prepare", "shapes", "expected"),
    [
        ("", [[], []], [[1], [1], [1]]),
        ("", [[0, 1], [3]], [[0, 3], [0, 1], [1, 3]]),
        ("", [[2, 3], [2]], "do not broadcast"),
        ("align='left'", [[2, 3], [2]], [[2, 3], [2, 3], [2, 1]]),
        ("align='left'", [[2, 3], [3]], "do not broadcast"),
        ("align=axis", [[2, 3, 4], [3]], [[2, 3, 4], [2, 3, 4], [1, 3, 1]]),
        ("align=axis", [[2, 3, 4], []], [[2, 3, 4], [2, 3, 4], [1, 1, 1]]),
        ("align=axis", [[2, 3, 4], [2, 3, 1]], [[2, 3, 4], [2, 3, 4], [2, 3, 1]]),
        ("align=far", [[2, 3, 4], [3, 4]], "cannot start at axis 2"),
        ("drop_ones=True", [[2, 1, 3, 4], [4]], [[2, 3, 4], [2, 3, 4], [1, 1, 4]]),
        ("drop_ones=True, merge=True", [[2, 1, 3, 4], [4]], [[6, 4], [6, 4], [1, 4]]),
        ("drop_ones=True", [[1, 1], [1]], [[1], [1], [1]]),
    ],
)
def test_alignment_and_the_pre_pass(prepare, shapes, expected):
    text = f"p = prepare({prepare})\naxis = param(1)\nfar = param(2)\nv: i64 = [x.dims for x in [out] + inputs]"
    row = row_of(text, Case.of(shapes))
    assert (
        (row.status == "rejected" and expected in row.reason)
        if isinstance(expected, str)
        else row.plan["v"] == expected
    )


KERNEL = """
used: i64 = ub_bytes
@kernel(allowance=32)
def k(core, step):
    cores = 2
    steps = core + 1
    s = [slot(33, copies=2) for x in inputs]
    t = slot(64)
    a = inputs[0]
    loads = [copy_in(s[0], a, core, 5), duplicate(t, a, step, 6), ub_copy(t, a, s[0], 17), skip]
    expands = [broadcast(t, a, s[0], [1], [8]) for n in range(step)]
    return loads, expands, nddma(t, a, 0, [2], [0], [1]), store(t, out, 0, 8, [s[0], element(inputs[1], 3)])
"""


def test_a_kernels_step():
    row, host = plan_and_trace(pack_of(KERNEL), CASE)
    assert row.plan == {"used": 2 * 2 * 64 + 64}
    (step,) = evaluate_step(host, *kernels_of(host), 1, 1)
    assert (step.cores, step.steps, step.allowance) == (2, 2, 32)
    assert [(i.op, i.slot.name, i.offset, i.length) for i in step.instructions] == [
        ("copy_in", "s[0]", 1, 5),
        ("duplicate", "t", 1, 6),
        ("ub_copy", "t", 0, 16),
        ("broadcast", "t", 0, 0),
        ("nddma", "t", 0, 0),
        ("store", "t", 0, 8),
    ]
    assert step.instructions[-1].operands[1].offset == 3
    assert len(next(evaluate_step(host, step.kernel, 0, 0)).instructions) == 5
    assert next(evaluate_step(host, step.kernel, 0, 1)).instructions == ()


COMPUTING = """
y = output(bool)
w = workspace(float32, sizeof(int16))
@kernel
def k(core, step):
    cores = 1
    steps = 1
    s = slot(64)
    fill = [gather(s, inputs[0], [2 * i for i in range(3)]), cast(s[8], float32, s, float16, mask=4, repeat=5)]
    add = compute(s, float32, "add", [constant(1), pick(w, [i for i in range(2)])], 2)
    return fill, add, copy_out(s, y, 1, 6, rows=7)
"""


def test_a_step_that_computes():
    _, host = plan_and_trace(pack_of(COMPUTING), CASE)
    (step,) = evaluate_step(host, *kernels_of(host), 0, 0)
    assert [(i.op, i.slot.start, i.tensor.size, i.length, i.repeat, i.rows) for i in step.instructions] == [
        ("gather", 0, host.frame.inputs[0].size, 3, None, 1),
        ("cast", 8, 4, 4, 5, 1),
        ("compute", 0, 4, 2, None, 1),
        ("copy_out", 0, 1, 6, None, 7),
    ]
    assert step.instructions[0].operands[0].indices.at(2) == 4
    assert [(y.name, y.dims) for _, y in host.outputs] == [("y", host.frame.out.dims)]
    assert host.values["w"].numel == 2


def test_no_built_in_is_left_out_above():
    packs = [pack_of(KERNEL), pack_of(COMPUTING), pack_of("\n".join(f"v{k} = {text}" for k, text in enumerate(VALUES)))]
    assert {e.value for pack in packs for e in pack.exprs() if e.kind in ("call", "reduce")} == {*BUILTINS, *REDUCTIONS}
