"""The meaning of each transfer, on small kernels with one planted fault each."""

import random
from math import prod

import numpy as np
import pytest
from support import write_pack

from brcrules import BrcError, Case, load, simulate
from brcrules.simulator import truth

# Each of 2 cores takes 3 rows of a [6, 20] output; y is one row.
PARTS = {
    "options": "",
    "cores": "2",
    "steps": "3",
    "a": "slot(64, copies=2)",
    "b": "slot(64, copies=2)",
    "spare": "slot(64)",
    "result": "slot(64, copies=2)",
    "load_x": "copy_in(a, x, row * 20, 20)",
    "load_y": "copy_in(b, y, 0, 20)",
    "write": "store(result, out, row * 20, 20, [a, b])",
}
CASE = Case.of([[6, 20], [20]])
BOUNDS, ONCE, READS, LIMITS = "accesses_in_bounds", "written_once", "reads_match_broadcast", "instruction_limits"


@pytest.fixture
def pack_with(tmp_path):
    def build(**changes):
        parts = PARTS | changes
        head = f"x = inputs[0]\ny = inputs[1]\n@kernel{parts.pop('options')}\ndef k(core, step):\n"
        body = "".join(f"    {name} = {text}\n" for name, text in {"row": "core * 3 + step", **parts}.items())
        return load(write_pack(tmp_path, f"{head}{body}    return load_x, load_y, write\n"))

    return build


def found(row):
    assert row.status == "planned", row.reason
    return {violation.name: violation.to_json() for violation in row.violations}


THROUGH_SPARE = "[copy_in(spare, y, 0, 20), {}]"
CASES = [
    ({}, set()),
    ({"load_y": "copy_in(b, y, 0, 20) if step < 2 else skip"}, set()),
    ({"load_y": "copy_in(b, y, 0, 20) if step < 1 else skip"}, {READS}),
    ({"load_y": "copy_in(b, y, 0, 20) if step < 1 else skip", "b": "slot(64)"}, set()),
    ({"load_y": "copy_in(b, y, 0, 20) if core < 1 else skip"}, {READS}),
    ({"load_y": "copy_in(b, y, 0, 19)"}, {READS}),
    ({"load_y": "[copy_in(b, y, 0, 20), copy_in(b, y, 0, 16)]"}, set()),
    ({"load_y": "[copy_in(b, y, 0, 20), copy_in(b, y, 0, 15)]"}, {READS}),
    ({"load_y": "copy_in(b, y, 0, 21)"}, {BOUNDS}),
    ({"load_y": "copy_in(b, y, 0, 21)", "options": "(allowance=2)"}, set()),
    ({"load_y": "copy_in(b, y, 0, 22)", "options": "(allowance=3)"}, {BOUNDS}),
    ({"load_y": "copy_in(b, y, -1, 20)"}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b, y, 2 ** 62, 20)"}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b, y, 0, 2 ** 40)"}, {BOUNDS, LIMITS}),
    ({"load_y": "copy_in(b, y, 0, -1)"}, {LIMITS, READS}),
    ({"load_y": "copy_in(b, x, 0, 20)"}, {READS}),
    ({"load_y": "copy_in(a, y, 0, 20)", "write": "store(result, out, row * 20, 20, [a, a])"}, {READS}),
    ({"load_y": "duplicate(b, y, 0, 20)"}, {READS}),
    ({"load_y": "[copy_in(b, y, 0, 20), duplicate(b, y, 0, 1)]"}, set()),
    ({"load_y": "[copy_in(b, y, 0, 20), duplicate(spare, y, 20, 1)]"}, {BOUNDS}),
    ({"load_y": THROUGH_SPARE.format("ub_copy(b, y, spare, 32)")}, set()),
    ({"load_y": THROUGH_SPARE.format("ub_copy(b, y, spare, 20)")}, {READS}),
    ({"load_y": THROUGH_SPARE.format("ub_copy(b, y, spare, 48)")}, {BOUNDS}),
    ({"load_y": THROUGH_SPARE.format("ub_copy(b, x, spare, 32)")}, {READS}),
    ({"load_y": THROUGH_SPARE.format("broadcast(b, y, spare, [20], [20])")}, {"no_empty_ub_broadcast", READS}),
    (
        {"load_y": THROUGH_SPARE.format("broadcast(b, y, spare, [20], [20])"), "options": '(equal_broadcast="copy")'},
        set(),
    ),
    ({"load_y": THROUGH_SPARE.format("broadcast(b, y, spare, [1, 20], [2, 20])")}, {BOUNDS}),
    ({"load_y": THROUGH_SPARE.format("broadcast(b, y, spare, [1, 20], [2 ** 40, 20])")}, {BOUNDS, LIMITS}),
    ({"load_y": THROUGH_SPARE.format("broadcast(b, y, spare, [10], [20])")}, {LIMITS, READS}),
    ({"load_y": THROUGH_SPARE.format("broadcast(b, y, spare, [10, 1], [10, 2])")}, {READS}),
    ({"load_y": "[copy_in(b, y, 0, 20), broadcast(b, y, b, [1, 20], [2, 20])]", "b": "slot(80)"}, {LIMITS}),
    ({"load_y": "nddma(b, y, 0, [4, 5], [5, 1], [5, 1])"}, set()),
    ({"load_y": "nddma(b, y, 0, [5, 4], [1, 5], [1, 5])"}, set()),
    ({"load_y": "nddma(b, y, 0, [4, 5], [1, 4], [5, 1])"}, {READS}),
    ({"load_y": "[nddma(b, y, 0, [10, 2], [2, 1], [2, 1]), nddma(b, y, 0, [10], [2], [2])]"}, set()),
    ({"load_y": "nddma(b, y, 0, [10], [2], [2])"}, {READS}),
    ({"load_y": "nddma(b, y, 0, [3, 10], [5, 1], [5, 1])"}, {LIMITS, READS}),
    ({"load_y": "nddma(b, y, 0, [3, 10], [5, 1], [5, 1], loops=1)"}, {READS}),
    ({"load_y": "nddma(b, y, 0, [9, 5], [5, 1], [5, 1])"}, {BOUNDS}),
    ({"load_y": "nddma(b, y, 19, [20], [-1], [1])"}, {BOUNDS, LIMITS, READS}),
    ({"load_y": "nddma(b, y, 0, [1] * 5 + [20], [20] * 5 + [1], [20] * 5 + [1])"}, {"nddma_rank_fits", LIMITS}),
    ({"load_y": "nddma(b, y, 0, [1] * 5 + [20], [20] * 5 + [1], [20] * 5 + [1], loops=1)"}, set()),
    ({"b": "slot(32)"}, {BOUNDS, READS}),
    ({"b": "slot(64, copies=0)"}, {BOUNDS, READS}),
    ({"result": "slot(32)"}, {BOUNDS}),
    ({"spare": "slot(32, copies=58)"}, set()),
    ({"spare": "slot(32, copies=59)"}, {LIMITS}),
    ({"write": "store(result, out, row * 20, 19, [a, b])"}, {ONCE}),
    ({"write": "store(result, out, row * 20, 20, [b, a])"}, {READS}),
    ({"write": "store(result, out, row * 20, 20, [a, element(y)])"}, {READS}),
    ({"write": "[store(result, out, row * 20, 20, [a, b]) for twice in range(2)]"}, {ONCE}),
    ({"write": "store(a, out, row * 20, 20, [a, b])"}, set()),
    ({"write": "store(b, out, row * 20, 20, [a, b])", "load_y": "copy_in(b, y, 0, 20) if step < 2 else skip"}, {READS}),
    ({"steps": "2"}, {ONCE}),
    ({"steps": "4"}, {ONCE, BOUNDS}),
    ({"steps": "6 - 7 * core"}, set()),
    ({"cores": "3"}, {BOUNDS}),
    ({"cores": "0"}, {ONCE, "fits_chip"}),
    ({"options": "(when=out.rank == 1)"}, {ONCE}),
    ({"row": "core * 3 + step + 0 // (core + step - 3)"}, {"no_division_by_zero", "no_negative_division"}),
    ({"row": "core * 3 + step + 0 * ((step - 1) // 2)"}, {"no_negative_division"}),
    ({"row": "i8(40 * (core * 3 + step)) // 40"}, {"no_overflow"}),
    ({"row": "[0, 1, 2, 3, 4][core * 3 + step]"}, {"indices_in_range"}),
    ({"steps": "3 // (1 - core)"}, {"no_division_by_zero"}),
    ({"cores": "2 // (out.rank - 2)"}, {"no_division_by_zero"}),
    ({"row": "core * 3 + sum([1 for k in range(step)])"}, set()),
    ({"row": "core * 3 + first(k for k in range(100) if k >= step)"}, set()),
]


@pytest.mark.parametrize(("changes", "names"), CASES, ids=[" ".join(changes.values()) for changes, _ in CASES])
def test_planted_fault(pack_with, changes, names):
    wrong_values = {"values_match"} if READS in names else set()
    assert found(simulate(pack_with(**changes), CASE, values="add")).keys() == names | wrong_values


def test_a_violation_names_its_place(pack_with):
    row = simulate(pack_with(load_x="copy_in(a, x, row * 20 - int(row == 4), 20)"), CASE)
    place = {"core": 1, "step": 1, "input": 0, "instruction": "store", "offset": 80, "expected": 80, "found": 79}
    assert found(row)[READS].items() >= place.items()
    assert "output element 80 [4, 0]" in row.violations[0].message


def test_an_element_operand_repeats(pack_with):
    pack = pack_with(load_y="skip", write="store(result, out, row * 20, 20, [a, element(y, row)])")
    row = simulate(pack, Case.of([[6, 20], [6, 1]]))
    assert not found(row)
    assert row.details["simulation"]["bytes_read"] == [240, 12]


@pytest.mark.parametrize(("length", "names"), [(0, set()), (1, {READS})])
def test_a_narrower_input_overwrites_a_shared_slot(pack_with, length, names):
    pack = pack_with(load_y=f"[copy_in(b, y, 0, 20), duplicate(a, y, 0, {length})]")
    assert found(simulate(pack, Case.of([[6, 20], [20]], ["float16", "int8"]))).keys() == names


def test_the_truth_follows_the_packs_alignment(tmp_path):
    pack = load(write_pack(tmp_path, 'extends("big-small")\nshapes = override(prepare(align="left"))\n'))
    assert not found(simulate(pack, Case.of([[7, 7], [7]]), values="add"))


def test_windows_make_up_numpys_whole_broadcast(monkeypatch):
    monkeypatch.setattr(truth, "_WINDOW", 11)
    rng = random.Random(0)
    for _ in range(200):
        out = [rng.randint(1, 7) for _ in range(rng.randint(1, 4))]
        shapes = [tuple(rng.choice([1, n]) for n in out) for _ in range(3)]
        whole = [x.ravel() for x in np.broadcast_arrays(*(np.arange(prod(s)).reshape(s) for s in shapes))]
        start, end = sorted(rng.sample(range(len(whole[0]) + 1), 2))
        parts = list(truth.Truth(shapes).windows(start, end))
        for k, expected in enumerate(whole):
            assert np.array_equal(np.concatenate([w.origins[k][there] for w, there, _ in parts]), expected[start:end])


@pytest.mark.parametrize(
    ("changes", "shapes", "what"),
    [
        ({}, [[1 << 31], [1]], "elements"),
        ({"steps": "2 ** 50"}, [[6, 20], [20]], "steps"),
        ({"cores": "2 ** 50"}, [[6, 20], [20]], "cores"),
        ({"steps": "10 ** 5", "row": "sum([1 for k in range(step)])"}, [[6, 20], [20]], "steps"),
    ],
)
def test_too_large_never_passes(pack_with, changes, shapes, what):
    pack, case = pack_with(**changes), Case.of(shapes)
    row = simulate(pack, case)
    assert row.status == "error" or row.violations
    assert f"{what} are over the simulator's limit" in (row.reason or row.details["warnings"][0])


def test_a_huge_transfer_is_refused(pack_with):
    row = simulate(pack_with(b="slot(2 ** 40)", load_y="duplicate(b, y, 0, 2 ** 30)"), CASE)
    assert row.status == "error" and "limit" in row.reason


def test_no_kernel_is_no_pass(tmp_path):
    pack = load(write_pack(tmp_path, "length: i64 = out.numel\n"))
    assert "no kernel" in simulate(pack, CASE).reason
    with pytest.raises(BrcError, match="add or maximum"):
        simulate(pack, CASE, values="mul")
