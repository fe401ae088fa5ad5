"""Outputs, computation, offsets, rows, gathers and workspaces, on small kernels with one planted fault each."""

import random
import re

import numpy as np
import pytest
from random_packs import pack_of, random_case
from small_kernels import BOUNDS, CASE, CASES, READS, VALUES, pack_with
from support import ROOT

from brcrules import Case, load, simulate
from brcrules.dtypes import DTYPES
from brcrules.language.operations import OPERATIONS
from brcrules.simulator import schedule
from brcrules.simulator.values import decode, encode


def found(row):
    assert row.status == "planned", row.reason
    return {violation.name: violation.to_json() for violation in row.violations}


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
