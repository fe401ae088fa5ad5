"""The simulator on the bundled packs, against recorded verdicts and on random cases."""

import json
from itertools import islice
from math import prod

import pytest
from quick import invoke, suite_for
from support import golden, shared, write_pack

from brcrules import Case, Space, load, simulate
from brcrules.case import broadcast_shape
from brcrules.conformance.cases import random_cases
from brcrules.formats import read_cases
from brcrules.simulator import schedule

MEMORY = {"accesses_in_bounds", "written_once", "reads_match_broadcast"}


def broken(row):
    assert row.status == "planned", row.reason
    return {violation.name for violation in row.violations}


def check_verdicts(lines):
    pack = load("guide")
    for case, line in lines:
        assert (not broken(simulate(pack, case)) & MEMORY) == line["kernelOk"], case
    assert {line["kernelOk"] for _, line in lines} == {True, False}


def test_recorded_verdicts_on_small_cases():
    judged = ((case, line) for case, line in golden("guide") if line.get("kernelOk") is not None)
    small = [(case, line) for case, line in judged if prod(broadcast_shape(case.shapes)) < 5000]
    check_verdicts([(case, line) for k, (case, line) in enumerate(small) if k % 10 == 0 or not line["kernelOk"]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "source"), [("guide-fixed", "guide"), ("atvoss-fixed", "atvoss"), ("big-small", "big-small")]
)
def test_mended_packs_pass_the_smaller_generated_cases(name, source):
    pack, cases = load(name), (case for case, _ in suite_for(source).cases)
    rows = [simulate(pack, case) for case in cases if 0 < prod(broadcast_shape(case.shapes)) < 1 << 20]
    assert len(rows) > 10 and not any(map(broken, rows))


@pytest.mark.slow
def test_cann_bench_maximum_at_full_size():
    cases = {int(entry.id): entry.case for entry in read_cases(shared("cases/cann-bench/maximum.csv"))}
    guide = load("guide")
    assert len(cases) == 20
    assert [k for k, case in cases.items() if broken(simulate(guide, case))] == [2, 3, 8, 14, 15, 16]
    row = simulate(load("faults/no-expandable-gate"), cases[18], values="maximum")
    assert broken(row) == {"no_empty_ub_broadcast", "reads_match_broadcast", "values_match"}


def test_the_guides_overrun_breaks_only_the_bounds():
    row = simulate(load("guide"), Case.of([[1353729], [1353729]]), values="add")
    assert broken(row) == {"block_tail_in_range", "accesses_in_bounds"}
    assert row.violations[-1].to_json().items() >= {"core": 32, "step": 0, "input": 0, "offset": 1353728}.items()
    assert row.details["simulation"]["values"] == {"operation": "add", "compared": 1353729, "wrong": 0}


@pytest.mark.parametrize(
    ("fault", "shapes", "params", "name"),
    [
        ("aligned-tail", [[3, 5], [5]], {}, "accesses_in_bounds"),
        ("cores-first", [[100, 7000], [7000]], {"ubSize": 131072}, "accesses_in_bounds"),
        ("first-axis-only", [[2, 3, 4000], [3, 1]], {"ubSize": 16384}, "reads_match_broadcast"),
        ("no-guard", [[993, 16], [16]], {}, "no_empty_ub_broadcast"),
        ("no-expandable-gate", [[3, 16000], [16000]], {"ubSize": 262144}, "reads_match_broadcast"),
        ("no-rank-fallback", [[2, 3, 2, 3, 2, 3], [3, 1, 3, 1, 3]], {}, "nddma_rank_fits"),
        ("split-axis-zero", [[2, 20001], [2, 1]], {}, "accesses_in_bounds"),
        ("split-axis-zero", [[2, 2000, 16], [16]], {}, "accesses_in_bounds"),
        ("tiles-without-outer-axes", [[2, 20001], [20001]], {}, "written_once"),
    ],
)
def test_fault_packs(fault, shapes, params, name):
    case = Case.of(shapes, params=params)
    assert not broken(simulate(load("guide-fixed"), case))
    (violation,) = (v for v in simulate(load(f"faults/{fault}"), case).violations if v.name == name)
    assert {"core", "step", "input", "instruction", "offset", "expected", "found"} <= violation.to_json().keys()


def test_reuse_is_right_and_saves_bytes():
    case = Case.of([[640, 15000], [1, 15000]], params={"ubSize": 131072, "coreNum": 8})
    plain, reuse = (simulate(load(name), case) for name in ("guide-fixed", "guide-reuse"))
    assert not broken(reuse)
    assert plain.details["simulation"]["bytes_read"] == [640 * 15000 * 2] * 2
    assert reuse.details["simulation"]["bytes_read"] == [640 * 15000 * 2, 8 * 15000 * 2]


def small_cases(pack, count, seed, **params):
    space = Space(params={"coreNum": (1, 6), "ubSize": (16384, 20000), **params}, max_elements=60000)
    return islice(random_cases(pack, space, seed), count)


def kernel_rules(pack):
    return {node.name for node in pack.of_kind("rule") if pack.in_kernel(node)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "unreachable"), [("guide-reuse", {"nddma_plain_copy"}), ("atvoss-fixed", set()), ("big-small", set())]
)
def test_mended_packs_pass_random_cases_that_reach_every_kernel_rule(name, unreachable):
    pack, reached, ran = load(name), set(), 0
    cases = list(small_cases(pack, 80, seed=1))
    cases.append(Case.of([[993, 16], [16]]))  # a tail of one row
    if "scalarInputMask" in pack.params:
        deep = [[2, 3, 2, 3, 2, 3, 2, 30], [3, 1, 3, 1, 3, 1, 30]]
        cases += [
            Case.of([*deep, []], params={"scalarInputMask": 4, "plainInputMask": 1, "kernelType": k}) for k in (1, 2)
        ]
        cases.append(Case.of([[9000], []], params={"scalarInputMask": 2}))
    for case in cases:
        row = simulate(pack, case, values="maximum")
        if row.status != "rejected":
            assert not broken(row), (case, row.violations)
            reached.update(row.details["simulation"]["rules"])
            ran += row.details["simulation"]["tiles"] > 1
    assert ran > 20
    assert kernel_rules(pack) - reached == unreachable


@pytest.mark.parametrize(
    ("edit", "shapes", "params"),
    [
        ("with_nddma.load.keep_side = override(rule(skip, when=x.strides[a] == 0 and step > 0))", [[900, 9], [9]], {}),
        (
            "with_broadcast.load.keep_expanded = override(rule(skip, when=x.strides[ubSplitAxis] == 0 and step > 0))",
            [[2, 900, 16], [2, 1, 16]],
            {},
        ),
        (
            "one_axis.load.spread_scalar = override(rule(duplicate(slots[x], x, 0, length), when=step == 0))",
            [[9000], []],
            {},
        ),
    ],
)
def test_a_load_that_is_wrongly_skipped_is_seen(tmp_path, edit, shapes, params):
    case = Case.of(shapes, params={"coreNum": 1, "ubSize": 16384, **params})
    assert not broken(simulate(load("atvoss-fixed"), case))
    assert broken(simulate(load(write_pack(tmp_path, f'extends("atvoss-fixed")\n{edit}\n')), case)) == {
        "reads_match_broadcast"
    }


@pytest.mark.parametrize("name", ["faults/no-expandable-gate", "atvoss"])
def test_all_steps_at_once_equal_one_at_a_time(name, monkeypatch):
    pack = load(name)
    cases = list(small_cases(pack, 6, seed=2))
    monkeypatch.setattr(schedule, "_FEW_STEPS", 0)
    monkeypatch.setattr(schedule, "_CHUNK_TRANSFERS", 100)
    at_once = [simulate(pack, case) for case in cases]
    monkeypatch.setattr(schedule, "_FEW_STEPS", 1 << 30)
    assert at_once == [simulate(pack, case) for case in cases]


def test_broadcast_in_a_full_ub_is_only_a_warning():
    pack = load("atvoss")
    full = simulate(pack, Case.of([[255, 8193], [8193]]))
    assert full.ok and "fill the UB exactly" in full.details["warnings"][0]
    assert "warnings" not in simulate(pack, Case.of([[255, 8193], [8193]], params={"ubSize": 254000})).details
    held_back = Case.of([[255, 8193], [8193]], params={"ubSize": 254000, "extraSize": 48})
    assert "warnings" in simulate(pack, held_back).details


def test_command():
    good = invoke("simulate", "guide-fixed", "255x8193", "8193", "--values", "add")
    assert good.returncode == 0 and "tiles 255, cores used 64" in good.stdout
    lines = [{"shapes": shapes, "dtypes": ["fp16"]} for shapes in ([[1353729], []], [[2], [3]], [[10**6, 10**6]])]
    run = invoke("simulate", "guide", "--cases", "-", "--json", stdin="\n".join(map(json.dumps, lines)))
    rows = [json.loads(line) for line in run.stdout.splitlines()]
    assert run.returncode == 1 and [row["status"] for row in rows] == ["planned", "rejected", "error"]
    assert "accesses_in_bounds" in [violation["name"] for violation in rows[0]["violations"]]
    assert "limit of 1,073,741,824" in rows[2]["reason"]
    assert invoke("simulate", "guide").returncode == 2
