"""Suites reach what they say, and what is called impossible is so: checked on every case of a small space."""

import itertools
import json
import os
from dataclasses import replace

import pytest
from quick import invoke, suite_for
from support import cli, write_pack

from brcrules import BrcError, Case, Space, coverage, generate, load, plan, plan_many
from brcrules.evaluate.frame import frame_of
from brcrules.formats import read_cases, write_cases
from brcrules.generator import settle
from brcrules.generator.mutation import mutants

TOY = """
    cores = param(3, within=(1, 4))
    filled = assume(out.numel > 0)
    too_long = reject(when=out.dims[0] > 30)
    axis: i32 = last((k for k in axes if prod(out.dims[k:]) * out.size > 16), default=0)
    tiles: i32 = cdiv(out.dims[axis], 4)
    used: i32 = min(cores, tiles)

    @table(each=inputs)
    def mode(x) -> i32:
        whole = rule(0, when=not any(x.broadcast))
        never = rule(3, when=x.numel > out.numel)
        narrow = rule(1, when=x.dtype in [int8] and out.dims[-1] % 3 == 0)
        other = rule(2)

    @invariant
    def no_idle_core():
        return (used - 1) * cdiv(tiles, used) < tiles
"""
SMALL = Space(
    rank=(1, 2), inputs=2, dtypes=["int8", "float32"], same_dtype=True, declared_ranges=False, max_elements=36
)
OPTIONS = ["--rank", "1..2", "--dtype", "int8,float32", "--max-elements", 36]
# For what does not depend on the rules, a pack that is quick to cover.
TINY = "a = assume(out.numel > 0)\n@table\ndef t() -> i32:\n long = rule(1, when=out.numel > 9)\n short = rule(0)"
TINY_SPACE = replace(SMALL, rank=1)
TINY_OPTIONS = [*OPTIONS, "--rank", 1]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_pack(tmp_path_factory.mktemp("pack"), TINY)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_pack(tmp_path_factory.mktemp("pack"), TOY)


@pytest.fixture(scope="module")
def pack(path):
    return load(path)


@pytest.fixture(scope="module")
def suite(pack):
    return generate(pack, SMALL)


def cases_of(suite):
    return [case for case, _ in suite.cases]


def outcome(pack, case):
    row = plan(pack, case)
    return row.status, row.plan


def statuses(score):
    return {f"{goal.place}: {goal.name}" if goal.kind == "mutant" else goal.name: goal.status for goal in score.goals}


def every_small_case():
    outs = [
        out
        for rank in (1, 2)
        for out in itertools.product(range(1, 37), repeat=rank)
        if out[0] * out[-1] ** (rank - 1) <= 36
    ]
    owners = ((out, who) for out in outs for who in itertools.product([0, 1, None], repeat=len(out)))
    shapes = {tuple(tuple(1 if o == i else d for o, d in zip(who, out)) for i in range(2)) for out, who in owners}
    return [Case.of(pair, dtype) for pair in sorted(shapes) for dtype in SMALL.dtypes]


def assert_kills_are_real(pack, suite):
    said, expected = statuses(suite.coverage), {case: outcome(pack, case) for case in cases_of(suite)}
    for description, mutant in mutants(pack):
        killed = any(outcome(mutant, case) != result for case, result in expected.items())
        assert said[description] == ("reached" if killed else "impossible"), description


def test_each_mutant_is_killed_or_equivalent(pack, suite):
    assert_kills_are_real(pack, suite)
    assert suite.coverage.counts("mutant")["reached"] > 60


@pytest.mark.slow
def test_no_case_tells_an_equivalent_mutant_apart(pack, suite):
    cases, said = every_small_case(), statuses(suite.coverage)
    equivalent = [mutant for description, mutant in mutants(pack) if said[description] == "impossible"]
    assert equivalent
    expected = [outcome(pack, case) for case in cases]
    for mutant in equivalent:
        assert [(row.status, row.plan) for row in plan_many(mutant, cases)] == expected


@pytest.mark.slow
def test_the_whole_space_reaches_no_more_than_the_suite(pack, suite):
    ours, theirs = statuses(suite.coverage), statuses(coverage(pack, every_small_case(), SMALL))
    assert {name for name in theirs if theirs[name] == "reached"} <= {name for name in ours if ours[name] == "reached"}
    assert set(ours.values()) == {"reached", "impossible"}
    assert ours["rule never for input 1"] == "impossible"


def test_cases_are_in_the_space_and_say_why(pack, suite):
    rows = [plan(pack, case) for case in cases_of(suite)]
    assert {rule for row in rows for rule in row.rules} == {"whole", "narrow", "other"}
    assert {row.status for row in rows} == {"planned", "rejected"}
    assert [v.name for v in rows[0].violations] == ["no_idle_core"] and "breaks no_idle_core" in suite.cases[0][1]
    assert any(() in case.shapes for case in cases_of(suite))
    for case, why in suite.cases:
        assert why and len(set(case.dtypes)) == 1 and not case.params
        assert 0 < frame_of(pack, case).out.numel <= 36


def test_too_few_cases_are_reported(tiny):
    few = invoke("generate", tiny, *TINY_OPTIONS, "--max-cases", 2)
    assert len(few.stdout.splitlines()) == 2 and "raise --max-cases" in few.stderr


def test_extending_adds_only_what_is_lacking(tiny):
    pack, first = load(tiny), [Case.of([[10], [1]], "int8", id=1)]
    more = cases_of(generate(pack, TINY_SPACE, extend=first))
    assert more[0].id == 2 and replace(first[0], id=None) not in [replace(case, id=None) for case in more]
    again = generate(pack, TINY_SPACE, extend=first + more)
    assert again.cases == () and set(statuses(again.coverage).values()) == {"reached", "impossible"}


@pytest.mark.parametrize("count", [1, 20])
def test_cases_outside_the_space_count(tiny, count):
    cases = [Case.of([[40 + k], [1]], ["int8", "int64"]) for k in range(count)]
    said = statuses(coverage(load(tiny), [*cases, Case.of([[2], [3]])], TINY_SPACE))
    assert (said["rule long"], said["rule short"]) == ("reached", "missed")


@pytest.mark.slow
def test_the_solver_finds_a_needle(tmp_path):
    pack = load(write_pack(tmp_path, "hit: bool = out.numel * 7919 % 1000003 == 123456"))
    suite = generate(pack, Space(rank=1, inputs=1, dtypes=["int8"], max_elements=1 << 20))
    assert any(plan(pack, case).plan["hit"] for case in cases_of(suite))


def test_sampling_proves_nothing(tmp_path, monkeypatch):
    pack, goal = load(write_pack(tmp_path, "hit: bool = out.numel * out.numel == 2")), "with both sides equal"
    space = replace(TINY_SPACE, max_elements=1000)
    assert [g.status for g in generate(pack, space).coverage.goals if goal in g.name] == ["impossible"]
    monkeypatch.setattr(settle, "_CALLS_IN_ALL", -1)
    assert [g.status for g in generate(pack, space).coverage.goals if goal in g.name] == ["undecided"]


def test_errors_parameters_and_huge_outputs(tmp_path):
    pack = load(write_pack(tmp_path, "n = param(4, within=(0, 9))\nshare: i32 = out.numel // n"))
    suite = generate(pack, Space(rank=1, inputs=1, dtypes=["int8"], max_elements=1 << 33))
    broken = {v.name for case in cases_of(suite) for v in plan(pack, case).violations}
    assert broken == {"no_division_by_zero", "no_overflow"}
    assert {((1 << 31,),), ((1 << 32,),), ((0,),)} <= {case.shapes for case in cases_of(suite)}
    assert_kills_are_real(pack, suite)


def test_the_pre_pass_is_exercised(tmp_path):
    pack = load(write_pack(tmp_path, "p = prepare(drop_ones=True, merge=True)\ndims: i64 = out.dims"))
    suite = generate(pack, replace(SMALL, rank=(1, 4), max_elements=1000))
    assert statuses(suite.coverage)["the pre-pass merges across an axis that it drops"] == "reached"
    unmerged = load(write_pack(tmp_path, "p = prepare(drop_ones=True)\ndims: i64 = out.dims"))
    assert any(outcome(pack, case) != outcome(unmerged, case) for case in cases_of(suite))
    assert max(len(shape) for case in cases_of(suite) for shape in case.shapes) == 4


def test_without_rank_0_no_case_relies_on_it(tmp_path):
    pack = load(write_pack(tmp_path, "n: i32 = 7 if inputs[0].rank == 0 else 3"))
    suite = generate(pack, replace(SMALL, rank=1), rank0=False)
    assert {plan(pack, case).plan["n"] for case in cases_of(suite)} == {3}
    assert set(statuses(suite.coverage).values()) == {"reached", "impossible"}


def test_a_space_with_no_unknowns(tmp_path):
    suite = generate(load(write_pack(tmp_path, "n: i32 = 1")), Space(rank=1, inputs=1, dtypes=["bool"], max_elements=1))
    assert {((),), ((0,),)} <= {case.shapes for case in cases_of(suite)} <= {((),), ((0,),), ((1,),)}


@pytest.mark.parametrize("claim", ["False", "out.numel * out.numel == 2"])
def test_an_empty_space_is_an_error(tmp_path, claim):
    with pytest.raises(BrcError, match="assumptions"):
        generate(load(write_pack(tmp_path, f"a = assume({claim})\nn: i32 = out.rank")), SMALL)


@pytest.mark.parametrize(
    "second, status",
    [
        ("2, when=out.numel > 20", "reached"),
        ("1, when=out.numel > 20", "impossible"),
        ("2, when=out.numel < 5", "impossible"),
        ("2, when=out.numel // (out.numel - 30) > 99", "reached"),  # only by its division by zero
    ],
)
def test_the_order_of_two_rules_matters_only_where_both_would_fire(tmp_path, second, status):
    rules = f"@table\ndef t() -> i32:\n a = rule(1, when=out.numel > 9)\n b = rule({second})\n c = rule(0)"
    goals = generate(load(write_pack(tmp_path, rules)), TINY_SPACE).coverage.goals
    assert [goal.status for goal in goals if "is tried after" in goal.name] == [status]


def test_kernels_are_mutated_only_on_request():
    pack = load("guide")
    host, every = (dict(mutants(pack, kernels)) for kernels in (False, True))
    assert host.keys() < every.keys()
    assert [any("`step == 0`" in description for description in found) for found in (host, every)] == [False, True]
    assert len({mutant.digest for mutant in every.values()} | {pack.digest}) == len(every) + 1


@pytest.mark.slow
def test_a_seed_gives_one_file_in_every_process(path, suite):
    elsewhere = cli("generate", path, *OPTIONS, env={**os.environ, "PYTHONHASHSEED": "1"})
    assert elsewhere.stdout == write_cases(suite.cases, "jsonl")
    assert "rule never for input 0" in elsewhere.stderr


def test_a_written_suite_scores_in_full(tiny, tmp_path):
    out = tmp_path / "cases.yaml"
    made = invoke("generate", tiny, *TINY_OPTIONS, "--dtype", "int8,fp32,c64", "--format", "cann-bench", "--out", out)
    assert "warning" not in made.stderr
    assert made.returncode == 0 and {e.case.dtypes[0] for e in read_cases(out)} == {"int8", "float32"}
    score = json.loads(invoke("coverage", tiny, out.with_suffix(".csv"), *TINY_OPTIONS, "--no-rank0", "--json").stdout)
    assert score["counts"]["mutant"]["reached"] > 10 and not any(c["missed"] for c in score["counts"].values())
    before = out.read_text()
    again = invoke("generate", tiny, "--extend", out, "--out", out)
    assert again.returncode == 2 and "would lose" in again.stderr and out.read_text() == before


def test_bad_rows_are_reported(tiny):
    rows = "\n".join(json.dumps({"shapes": shapes, "dtypes": ["int8"]}) for shapes in ([[3], [1]], 3, [[3], [2]]))
    result = invoke("coverage", tiny, "-", *TINY_OPTIONS, stdin=rows)
    assert result.returncode == 1 and "line 2" in result.stderr and "line 3" in result.stderr
    assert "Mutants that survive" in result.stdout


@pytest.mark.parametrize("option", [("--max-cases", 0), ("--seed", -1), ("--max-elements", 0), ("--out", "no/such/x")])
def test_bad_options(path, option):
    result = invoke("generate", path, *option)
    assert (result.returncode, result.stdout) == (2, "") and result.stderr.startswith("error: ")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["guide", "atvoss"])
def test_bundled_packs_lose_no_mutant(name):
    suite = suite_for(name)
    assert len(suite.cases) <= 100
    assert {goal.status for goal in suite.coverage.goals if goal.kind != "kernel_mutant"} == {"reached", "impossible"}
    assert not suite.coverage.counts("kernel_mutant")["missed"]
