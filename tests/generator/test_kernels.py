"""What a suite says of a kernel's mutants agrees with running every step of them, on every case of a small space."""

import itertools
from dataclasses import replace

import pytest
from support import write_pack

from brcrules import Case, Space, coverage, generate, load, simulate
from brcrules.evaluate.row import plan_and_trace
from brcrules.evaluate.step import evaluate_step, kernels_of
from brcrules.generator.mutation import mutants_of
from brcrules.generator.score import DEVICE_SPACE, device_space

PACK = """
    filled = assume(out.numel > 0)
    tiles: i32 = cdiv(out.numel, 4)
    share: i32 = cdiv(tiles, 2)
    used: i32 = cdiv(tiles, share)

    def stepsOf(core):
        return tiles - core * share if core == used - 1 else share

    @kernel
    def run(core, step):
        cores = used
        steps = stepsOf(core)
        held = [slot(4 * out.size, copies=2) for x in inputs]
        result = slot(4 * out.size)
        start = (core * share + step) * 4
        length = min(4, out.numel - start)

        @table(each=inputs)
        def load(x):
            whole = rule(copy_in(held[x], x, start, length), when=x.numel == out.numel)
            spread = rule(duplicate(held[x], x, 0, 4), when=step < 2)
            kept = rule(skip)

        write = store(result, out, start, length, held)
        return load, write
"""
SPACE = Space(rank=1, inputs=2, dtypes=["int64"], declared_ranges=False, max_elements=34)
EVERY_CASE = [Case.of(shapes, "int64") for n in range(1, 35) for shapes in ([[n], [n]], [[n], [1]], [[1], [n]])]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return load(write_pack(tmp_path_factory.mktemp("pack"), PACK))


@pytest.fixture(scope="module")
def suite(pack):
    return generate(pack, SPACE, thorough=True)


def launch(pack, case):
    """Every step as it comes, so that a comparison can stop at the first difference."""
    row, host = plan_and_trace(pack, case)
    yield row.status, host.slots
    for kernel in kernels_of(host) if row.status == "planned" else ():
        first = next(evaluate_step(host, kernel, 0, 0))
        yield first.cores
        for core in range(first.cores or 0):
            steps = next(evaluate_step(host, kernel, core, 0)).steps
            yield steps
            for number in range(steps or 0):
                issued = next(evaluate_step(host, kernel, core, number)).instructions
                yield issued and [replace(i, expr=None, tensor=i.tensor.index, reads=()) for i in issued]


def told_apart(pack, mutant, cases):
    pairs = (pair for case in cases for pair in itertools.zip_longest(launch(pack, case), launch(mutant, case)))
    return any(ours != theirs for ours, theirs in pairs)


def kernel_mutants(pack, score):
    said = {f"{goal.place}: {goal.name}": goal.status for goal in score.goals}
    return [(m, said[m.description]) for m in mutants_of(pack, kernels=True) if m.target.kind == "kernel_mutant"]


def test_each_kill_is_real_and_nothing_is_left(pack, suite):
    cases = [case for case, _ in suite.cases]
    for mutant, status in kernel_mutants(pack, suite.coverage):
        assert status == ("reached" if told_apart(pack, mutant.pack, cases) else "impossible"), mutant.description
    assert suite.coverage.counts("kernel_mutant")["reached"] > 80


@pytest.mark.slow
def test_no_case_tells_an_equivalent_mutant_apart(pack, suite):
    equivalent = [mutant for mutant, status in kernel_mutants(pack, suite.coverage) if status == "impossible"]
    assert equivalent and not any(told_apart(pack, mutant.pack, EVERY_CASE) for mutant in equivalent)


def test_a_suite_of_single_tiles_misses_a_forgotten_offset(pack, suite, tmp_path):
    single = [Case.of([[4], [4]], "int64"), Case.of([[3], [1]], "int64")]
    survivors = [goal.name for goal in coverage(pack, single, SPACE).goals if goal.status == "missed"]
    assert "`core * share + step` becomes `core * share` in `start`" in survivors
    faulty = load(write_pack(tmp_path, PACK.replace("core * share + step", "core * share")))
    assert all(simulate(faulty, case).ok for case in single)
    assert not all(simulate(faulty, case).ok for case, _ in suite.cases)


def test_kernels_can_be_left_alone(pack, suite):
    score = generate(pack, SPACE, kernels=False).coverage
    assert not any(score.counts("kernel_mutant").values()) and score.counts("mutant") == suite.coverage.counts("mutant")


def changes(name):
    return [mutant.target.subject for mutant in mutants_of(load(name), kernels=True)]


@pytest.mark.parametrize(
    "name, old, new",
    [
        ("compare", '"gt", wide', '"ge", wide'),
        ("compare", "cast(wide[x], float32,", "cast(wide[x], float16,"),
        ("compare", "[mask, constant(1), constant(0)]", "[mask, constant(0), constant(1)]"),
        ("two-outputs", "copy_out(pairs, pair,", "is left out"),
        ("fused", '"add", [result, slots[addend]]', '"sub", [result, slots[addend]]'),
        ("gather", "`start + i`", "`start`"),
    ],
)
def test_computation_is_mutated(name, old, new):
    assert any(old in change and new in change for change in changes(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["compare", "two-outputs", "gather"])
def test_suites_decide_every_mutant_of_kernels_that_compute(name):
    score = generate(load(name), replace(DEVICE_SPACE, rank=(1, 2), dtypes=["float16"]), thorough=True).coverage
    assert {goal.status for goal in score.goals if "mutant" in goal.kind} == {"reached", "impossible"}
    assert score.counts("kernel_mutant")["reached"] > 100


def test_the_default_space_has_as_many_inputs_as_the_pack_takes(tmp_path):
    single = write_pack(tmp_path, "unary = assume(len(inputs) == 1)\nn: i32 = out.rank")
    assert [device_space(load(name)).inputs for name in ("guide", "fused", single)] == [2, 3, 1]
