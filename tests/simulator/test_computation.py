"""Outputs, computation, offsets, rows, gathers and workspaces, on small kernels with one planted fault each."""

import random
import re

import numpy as np
import pytest
from random_packs import pack_of, random_case
from support import ROOT

from brcrules import Case, load, simulate
from brcrules.dtypes import DTYPES
from brcrules.language.operations import OPERATIONS
from brcrules.simulator import schedule
from brcrules.simulator.values import decode, encode

# Each of 2 cores takes 3 rows of a [6, 20] output; y is one row.
TOP = {"z": 'output(float32, formula="max(x0, x1)")', "w": "workspace(float16, 40)"}
PARTS = {
    "a": "slot(64, copies=2)",
    "b": "slot(128)",
    "t": "slot(256)",
    "r": "slot(96, copies=2)",
    "load_x": "copy_in(a, x, row * 20, 20)",
    "load_y": "copy_in(b, y, 0, 20)",
    "work": 'compute(t, float16, "max", [a, b], 20)',
    "widen": "cast(r, float32, t, float16, 20)",
    "write": "copy_out(r, z, row * 20, 20)",
}
CASE = Case.of([[6, 20], [20]])
BOUNDS, ONCE, READS, LIMITS = "accesses_in_bounds", "written_once", "reads_match_broadcast", "instruction_limits"
VALUES, INDEX = "values_match", "indices_in_range"


def pack_with(extra="", **changes):
    top = "".join(f"{name} = {changes.pop(name, text)}\n" for name, text in TOP.items())
    parts = {"cores": "2", "steps": "3", "row": "core * 3 + step", **PARTS, **changes}
    body = "".join(f"    {name} = {text}\n" for name, text in parts.items())
    kernel = f"@kernel\ndef k(core, step):\n{body}{extra}\n    return load_x, load_y, work, widen, write\n"
    return pack_of(f"x = inputs[0]\ny = inputs[1]\n{top}{kernel}")


def found(row):
    assert row.status == "planned", row.reason
    return {violation.name: violation.to_json() for violation in row.violations}


def larger(sources, amount="20", slot="t", dtype="float16"):
    return f'compute({slot}, {dtype}, "max", [{sources}], {amount})'


ONCE_ONLY = "copy_in(b, y, 0, 20) if step == 0 else skip"
THROUGH_W = "[copy_in(t, y, 0, 20), copy_out(t, w, {}, 20), copy_in(b, w, {}, 20)]"
MASKED = '[{}, compute(b[64], float16, "lt", [a, a], 20), compute(t, float16, "select", [{}, t, t], 20)]'
CASES = [
    ({}, set()),
    # Counts and widths.
    ({"work": larger("a, b", "32")}, set()),
    ({"work": larger("a, b", "33")}, {BOUNDS}),
    ({"work": larger("a, b", "19")}, {READS}),
    ({"work": larger("a, b", "-1")}, {LIMITS, READS}),
    ({"work": larger("a, b", "10", dtype="float32")}, {READS}),
    ({"r": "slot(64)"}, {BOUNDS, READS}),
    ({"widen": "cast(r, float16, t, float16, 20)"}, {READS}),
    ({"widen": "cast(r, int32, t, float16, 20)"}, {VALUES}),
    ({"work": larger("a, b", "mask=20, repeat=1")}, set()),
    ({"work": larger("a, b", "mask=10, repeat=2")}, {BOUNDS, READS}),
    ({"work": larger("a, b", "mask=20, repeat=0")}, {READS}),
    ({"work": f"[{larger('a, b')}, {larger('b, b', 'mask=1, repeat=256', 'b')}]", "b": "slot(65536)"}, {LIMITS}),
    ({"work": f"[{larger('a, b')}, {larger('b, b', 'mask=128, repeat=255', 'b')}]", "b": "slot(65536)"}, set()),
    ({"widen": "cast(r, float32, t, float16, mask=64, repeat=1)", "r": "slot(512)"}, set()),
    ({"widen": "cast(r, float32, t, float16, mask=65, repeat=1)", "r": "slot(512)"}, {LIMITS}),
    ({"work": larger("a, b", "20, mask=20")}, {INDEX}),
    ({"work": larger("a")}, {INDEX}),
    # What a value comes from.
    ({"work": larger("a, a")}, {READS}),
    ({"work": larger("a, constant(2)")}, {READS}),
    ({"work": 'compute(t, float16, "add", [a, b], 20)'}, {VALUES}),
    ({"work": f"[{larger('a, constant(-3, 2)')}, {larger('t, b')}]"}, set()),
    ({"work": f"[{larger('a, constant(1, 2)')}, {larger('t, b')}]"}, {VALUES}),
    ({"work": larger("a, element(y, 3)")}, {READS}),
    ({"z": 'output(float32, of=[x], formula="x0")', "work": larger("a, a")}, set()),
    ({"z": 'output(float32, of=[x], formula="x0")'}, {READS}),
    ({"work": MASKED.format(larger("a, b"), "b[64]"), "b": "slot(128)"}, set()),
    ({"work": MASKED.format(larger("a, b"), "b")}, {READS}),
    # A skipped load.
    ({"load_y": ONCE_ONLY}, set()),
    ({"load_y": ONCE_ONLY, "work": larger("a, b", slot="b"), "widen": "cast(r, float32, b, float16, 20)"}, {READS}),
    (
        {"load_y": ONCE_ONLY, "work": larger("a, b", slot="b[32]"), "widen": "cast(r, float32, b[32], float16, 20)"},
        set(),
    ),
    # Offsets and overlaps.
    ({"load_y": "copy_in(b[16], y, 0, 20)", "work": larger("a, b[8][8]")}, set()),
    ({"load_y": "copy_in(b[8], y, 0, 20)", "work": larger("a, b[8]")}, {LIMITS}),
    ({"load_y": "copy_in(b[48], y, 0, 20)", "work": larger("a, b[48]")}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b[0 - 16], y, 0, 20)"}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b[2 ** 60], y, 0, 20)"}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b[16 * step], y, 0, 20)", "work": larger("a, b[16 * step]")}, set()),
    ({"load_y": "[copy_in(b, y, 0, 16), copy_in(b[16], y, 16, 4)]"}, set()),
    ({"widen": "cast(t, float32, t, float16, 20)", "write": "copy_out(t, z, row * 20, 20)"}, {LIMITS}),
    ({"widen": "cast(t[16], float32, t, float16, 20)", "write": "copy_out(t[16], z, row * 20, 20)"}, set()),
    ({"load_y": "copy_in(t[16], y, 0, 20)", "work": larger("a, t[16]")}, {LIMITS}),
    # Rows.
    ({"load_y": "copy_in(b, y, 0, 10, rows=2)"}, {READS}),
    (
        {
            "load_y": "copy_in(b, y, 0, 10, rows=2)",
            "work": larger("a, pick(b, [i // 10 * 16 + i % 10 for i in range(20)])"),
        },
        set(),
    ),
    ({"load_y": "copy_in(b, y, 0, 20, rows=2, gm_gap=-20)", "work": larger("a, b[32]")}, set()),
    ({"load_y": "copy_in(b, y, 0, 20, rows=2, gm_gap=-20, ub_gap=1)"}, {BOUNDS}),
    ({"load_y": "copy_in(b, y, 0, 20, rows=2, gm_gap=-21)"}, {BOUNDS, LIMITS}),
    ({"load_y": "copy_in(b, y, 0, 20, rows=4096, gm_gap=-20)", "b": "slot(64 * 4096)"}, {LIMITS, "fits_chip"}),
    ({"write": "[copy_out(r, z, row * 20, 8, rows=2), copy_out(r[16], z, row * 20 + 16, 4)]"}, set()),
    ({"write": "[copy_out(r, z, row * 20, 4, rows=3, gm_gap=4), copy_out(r[4], z, row * 20 + 4, 4, 2, 4)]"}, {LIMITS}),
    ({"write": "copy_out(r, z, row * 20, 4, rows=3, gm_gap=4)"}, {ONCE}),
    ({"write": "copy_out(r, z, row * 20, 10, rows=2)"}, {BOUNDS, READS}),
    # Gathers.
    ({"load_x": "gather(a, x, [row * 20 + i for i in range(20)])"}, set()),
    ({"load_y": "gather(b, y, [19 - i for i in range(19, -1, -1)])"}, set()),
    ({"load_y": "gather(b, y, [i + int(row == 4 and i == 19) for i in range(20)])"}, {BOUNDS, READS}),
    (
        {"load_y": "gather(b, y, [i + 0 // (i + row - 23 + 2 * int(i < 19) * 20) for i in range(20)])"},
        {"no_division_by_zero", "no_negative_division"},
    ),
    ({"load_y": "[copy_in(t, y, 0, 20), gather(b, y, [i for i in range(20)], source=t)]"}, set()),
    ({"load_y": "[copy_in(t, y, 0, 20), gather(b, x, [i for i in range(20)], source=t)]"}, {READS}),
    ({"load_y": "[copy_in(b, y, 0, 20), gather(b, float16, [i for i in range(20)], source=b)]"}, {LIMITS}),
    ({"load_y": "gather(b, y, [0 for i in range(2 ** 40)])"}, {INDEX}),
    ({"work": larger("a, pick(y, [i for i in range(19)])")}, {INDEX}),
    # Outputs and the workspace.
    ({"write": "copy_out(r, z, row * 20, 19)"}, {ONCE}),
    ({"write": "copy_out(r, out, row * 20, 20)"}, {INDEX}),
    ({"write": "store(r, z, row * 20, 20, [a, b])"}, set()),
    ({"w": 'output(bool, formula="x0 < x1")'}, {ONCE}),
    ({"load_y": THROUGH_W.format("core * 20", "core * 20")}, set()),
    ({"load_y": THROUGH_W.format("0", "0")}, {ONCE}),
    ({"load_y": THROUGH_W.format("core * 20", "0")}, {READS}),
    ({"load_y": THROUGH_W.format("core * 21", "core * 21")}, {BOUNDS, READS}),
    ({"extra": "    @invariant\n    def early():\n        return row < 6"}, set()),
    ({"extra": "    @invariant(when=core == 1)\n    def early():\n        return step != 1"}, {"early"}),
]


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize(("changes", "names"), CASES, ids=[" ".join(changes.values()) for changes, _ in CASES])
def test_planted_fault(monkeypatch, changes, names, one_by_one):
    monkeypatch.setattr(schedule, "_FEW_STEPS", 99 if one_by_one else 0)
    wrong_values = {VALUES} if READS in names else set()
    assert found(simulate(pack_with(**changes), CASE, values="formula")).keys() == names | wrong_values


def test_a_chain_names_the_input_and_the_output():
    row = simulate(pack_with(load_x="copy_in(a, x, row * 20 - int(row == 4), 20)"), CASE)
    place = {"core": 1, "step": 1, "input": 0, "instruction": "copy_out", "offset": 80, "expected": 80, "found": 79}
    assert found(row)[READS].items() >= place.items()
    assert "element 80 [4, 0] of `z`" in row.violations[0].message


def test_values_need_a_formula_over_the_outputs_inputs():
    assert "has no formula" in simulate(pack_with(z="output(float32)"), CASE, values="formula").reason
    assert found(simulate(pack_with(z="output(float32)"), CASE, values="add")).keys() == {VALUES}
    assert "reads x2" in simulate(pack_with(z='output(float32, formula="x2")'), CASE, values="add").reason


@pytest.mark.parametrize(
    ("dtype", "over", "wrong"),
    [
        ("float32", 10**4, True),
        ("float32", 10**6, False),
        ("float16", 100, True),
        ("float16", 10**4, False),
        ("int32", 1, True),
    ],
)
def test_the_tolerance_goes_by_the_dtype(dtype, over, wrong):
    work = f'[compute(t, {dtype}, "mul", [a, b], 20), compute(t, {dtype}, "add", [t, constant(1, {over})], 20)]'
    parts = {"a": "slot(96)", "work": work, "widen": "skip", "write": "copy_out(t, z, row * 20, 20)"}
    row = simulate(
        pack_with(z=f'output({dtype}, formula="x0 * x1")', **parts), Case.of(CASE.shapes, dtype), values="formula"
    )
    assert found(row).keys() == ({VALUES} if wrong else set())


@pytest.mark.parametrize("dtype", DTYPES)
def test_bits_hold_a_dtypes_values(dtype):
    numbers = np.array([0, 1] if dtype == "bool" else [0, 1, 100, *([] if dtype.startswith("u") else [-3])])
    numbers = numbers + 0.5j if "complex" in dtype else numbers
    assert decode(encode(numbers, dtype), dtype).tolist() == numbers.tolist()


def test_bfloat16_rounds_to_the_nearest_even():
    assert decode(encode(np.array([257.0, 259.0, 257.5]), "bfloat16"), "bfloat16").tolist() == [256, 260, 258]


@pytest.mark.parametrize(
    ("name", "inputs", "dtypes", "instruction"),
    [
        ("fused", [3], ["float16", "float32", "int32"], "broadcast"),
        ("compare", [2], ["float16", "bfloat16", "int16", "float32"], "cast"),
        ("two-outputs", [2, 3], ["float16", "float32"], "copy_out"),
        ("gather", [1, 2, 3], ["int8", "float32"], "gather"),
    ],
)
def test_the_bundled_packs_agree_with_numpy(name, inputs, dtypes, instruction):
    pack, rng, issued = load(name), random.Random(0), set()
    for _ in range(25):
        shapes = random_case(rng, pack, rng.randint(1, 5), rng.choice(inputs), 20_000).shapes
        case = Case.of(shapes, rng.choice(dtypes), {"coreNum": rng.choice([1, 3, 8]), "ubSize": 16384})
        row = simulate(pack, case, values="add")
        assert row.ok, (case, row.violations, row.reason)
        issued |= {*row.details.get("simulation", {}).get("instructions", ())}
    assert instruction in issued


@pytest.mark.parametrize(
    ("name", "shapes", "broken"),
    [
        ("output-wider-than-slot", ["1000x33", "33"], BOUNDS),
        ("cast-past-slot", ["1000x33", "33"], BOUNDS),
        ("skipped-load-overwritten", ["1", "2000000", "1"], READS),
        ("unaligned-rows", ["2x3"], READS),
    ],
)
def test_the_bundled_faults_show(name, shapes, broken):
    assert broken in found(simulate(load(f"faults/{name}"), Case.of(shapes)))


def test_the_manuals_examples_add_up_to_a_correct_pack():
    page = (ROOT / "docs/computation.md").read_text(encoding="utf-8")
    pack = pack_of("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    row = simulate(pack, Case.of([[5, 1001], [5, 1001]]), values="formula")
    assert row.ok and row.details["simulation"]["values"]["compared"] == 2 * 5005
    assert all(f'`"{name}"`' in page for name in OPERATIONS)
