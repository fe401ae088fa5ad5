"""Evaluating on unknowns, then putting a case in, gives what evaluating that case gives."""

import random
from dataclasses import fields
from functools import cache
from math import prod

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from random_packs import pack_of, random_case, random_pack

from brcrules import Case, PackError, Space, load, operator
from brcrules.evaluate.frame import frame_of
from brcrules.evaluate.region import Region, regions
from brcrules.evaluate.row import plan_and_trace
from brcrules.evaluate.step import evaluate_step, kernels_of
from brcrules.language.trace import NEGATIVE_DIVISION
from brcrules.language.values import Choice, Element, Instruction, LongList, Slot, Tensor
from brcrules.symbolic import terms as T
from brcrules.symbolic.rewriting import Rewriter

PACKS = ["guide", "guide-fixed", "atvoss", "atvoss-fixed", "big-small", "starter"]
seeds = st.integers(0, 1 << 32).map(random.Random)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


class Reading:
    """Terms at one assignment, worked out the plain way. Each is also checked against the range it claims."""

    def __init__(self, assignment, outer=None):
        self.assignment, self.known, self.outer = assignment, dict(assignment), outer

    def __call__(self, value):
        if isinstance(value, Choice):
            return self(value.options[self(value.selector)])
        if isinstance(value, tuple):
            return tuple(map(self, value))
        if isinstance(value, LongList):
            return tuple(self(value.at(k)) for k in range(self(value.length)))
        if isinstance(value, Tensor):
            return value.index
        if isinstance(value, (Instruction, Slot, Element)):
            return tuple(self(getattr(value, f.name)) for f in fields(value) if f.name != "when")
        if not isinstance(value, T.Term):
            return value
        if self.outer and not any(T.depends_on(value, index) for index in self.assignment):
            return self.outer(value)  # it is the same in every pass of a search
        if value not in self.known:
            result = self.known[value] = self.search(*value.args) if value.op == "search" else self.apply(value)
            assert value.lo <= result <= value.hi and result in (value.values or [result]), value
        return self.known[value]

    def apply(self, term):
        return T.BUILD[term.op](*map(self, term.args))

    def search(self, count, index, stop):
        passes = range(self(count))
        return next((k for k in passes if Reading({index: k}, self)(stop)), len(passes))

    def broken(self, claims):
        return {claim.name for claim in claims if self(claim.broken)}

    def fired(self, attempts):
        return {(attempt.node.key, attempt.input) for attempt in attempts if self(attempt.fires)}


@cache
def region_for(pack, inputs, rank, empty):
    return Region(pack, Space(), inputs, rank, empty)


def region_of(pack, case):
    out = frame_of(pack, case).out
    return region_for(pack, len(case.shapes), len(out.dims), out.numel == 0)


def assert_host_agrees(pack, case):
    region = region_of(pack, case)
    row, known = plan_and_trace(pack, case)
    unknown, read = region.host, Reading(region.assignment(case))
    assert all(map(read, region.facts))
    errors = read.broken(unknown.errors)
    assert bool(errors) == (row.status == "error")
    if errors:
        assert known.errors[0].name in errors
        return row.status
    assert read.fired(unknown.rejects) == read.fired(known.rejects)
    assert read.fired(unknown.attempts) == read.fired(known.attempts)
    assert read.broken(unknown.assumptions) == read.broken(known.assumptions)
    assert read.broken(unknown.invariants) == read.broken(known.invariants)
    assert read.broken(unknown.checks) == read.broken(known.checks) <= {NEGATIVE_DIVISION}
    for name in pack.fields if row.status == "planned" else ():
        where, value = unknown.field(name)
        assert read(where) == (name in row.plan)
        assert name not in row.plan or read(value) == known.field(name)[1]
        if isinstance(value, T.Term) and not any(term.op == "search" for term in T.walk([value])):
            assert Rewriter(read.assignment)(value) == read(value)
    return row.status


bundled = cache(load)


@pytest.mark.parametrize("name", PACKS)
@seeded(40)
@given(rng=seeds)
def test_bundled_hosts(name, rng):
    pack = bundled(name)
    assert_host_agrees(pack, random_case(rng, pack, rng.choice([1, 2, 3, 4, 8]), rng.randint(1, 3)))


CORE, STEP = T.var("a core", 0, 1023), T.var("a step", 0, 1 << 48)


@cache
def any_steps(region):
    return [step for kernel in kernels_of(region.host) for step in evaluate_step(region.host, kernel, CORE, STEP)]


@pytest.mark.parametrize("name", PACKS)
@seeded(20)
@given(rng=seeds)
def test_bundled_kernels(name, rng):
    pack = bundled(name)
    case = random_case(rng, pack, rng.choice([1, 2, 3, 6]), 2)
    row, host = plan_and_trace(pack, case)
    assume(row.status == "planned" and kernels_of(host))
    (kernel,) = kernels_of(host)
    cores = next(evaluate_step(host, kernel, 0, 0)).cores
    core = rng.choice([cores - 1, rng.randrange(cores)])
    steps = next(evaluate_step(host, kernel, core, 0)).steps
    assume(steps > 0)
    step = rng.choice([0, steps - 1, rng.randrange(steps)])
    (known,) = evaluate_step(host, kernel, core, step)

    region = region_of(pack, case)
    read = Reading({**region.assignment(case), CORE: core, STEP: step})
    (unknown,) = [s for s in any_steps(region) if all(read(s.guard))]
    assert unknown.kernel is kernel and all(read(unknown.active))
    assert read((unknown.cores, unknown.steps, unknown.slots)) == read((cores, steps, known.slots))
    assert read.fired(unknown.trace.attempts) == read.fired(known.trace.attempts)
    assert read(tuple(i for i in unknown.instructions if all(read(i.when)))) == read(known.instructions)


def check_random_pack(rng):
    """The statuses of some cases on a random pack; none if its lists take too many forms to prove."""
    text = random_pack(rng)
    pack, rank, inputs = pack_of(text), rng.randint(1, 3), rng.randint(1, 3)
    try:
        return [assert_host_agrees(pack, random_case(rng, pack, rank, inputs)) for _ in range(6)]
    except PackError as error:
        assert "limit" in error.message, text
        return []
    except AssertionError as error:
        raise AssertionError(text) from error


@seeded(150)
@given(rng=seeds)
def test_random_packs(rng):
    check_random_pack(rng)


@pytest.mark.slow
def test_many_random_packs():
    statuses = [status for seed in range(400) for status in check_random_pack(random.Random(seed))]
    assert statuses.count("planned") > 1500 and statuses.count("error") > 400 and statuses.count("rejected") > 15


PREPARES = [
    "",
    "p = prepare(drop_ones=True)",
    "p = prepare(merge=True)",
    "p = prepare(drop_ones=True, merge=True)",
    "r = [x.rank for x in inputs]",
    "p = prepare(align='left')\nr = [x.rank for x in inputs]",
    "p = prepare(align='left', drop_ones=True, merge=True)",
    "p = prepare(align=axis)\naxis = param(0, within=(0, 2))",
    "p = prepare(align=axis)\naxis = param(1)\nr = [x.rank for x in inputs]",
]


def seen_by(pack, case):
    frame = frame_of(pack, case)
    ranks = [x.rank for x in frame.inputs if pack.reads_input_ranks]
    return frame.out.dims, [(x.dims, x.broadcast, x.dtype, x.size) for x in frame.inputs], ranks, frame.params


@pytest.mark.parametrize("prepare", PREPARES)
def test_a_case_meets_its_regions_facts_and_comes_back(prepare):
    pack, rng, tried = pack_of(f"n = param(3, within=(1, 9))\n{prepare}"), random.Random(0), 0
    for _ in range(200):
        case = random_case(rng, pack, rng.randint(1, 5), rng.randint(1, 4))
        row, run = plan_and_trace(pack, case)
        if row.status != "planned" or prod(filter(None, run.frame.out.dims)) > 1 << 48:  # aligned otherwise
            continue
        tried += 1
        region = region_of(pack, case)
        assignment = region.assignment(case)
        read = Reading(assignment)
        assert all(map(read, region.facts)), case
        assert all(term.lo <= value <= term.hi for term, value in assignment.items()), case
        for ours, theirs in zip((region.frame.out, *region.frame.inputs), (run.frame.out, *run.frame.inputs)):
            for part in ("dims", "broadcast", "strides", "numel", "dtype", "size"):
                assert read(getattr(ours, part)) == getattr(theirs, part), (case, part)
        assert seen_by(pack, region.case(assignment)) == seen_by(pack, case), case
    assert tried > 50


@pytest.mark.parametrize("prepare", PREPARES)
def test_whatever_meets_a_regions_facts_is_a_case_of_it(prepare):
    pack, rng, met = pack_of(f"n = 1\n{prepare}"), random.Random(0), 0
    for region in regions(pack, Space(rank=(1, 3), inputs=(1, 2))):
        unknowns = [t for t in T.walk([*region.facts, *region.params.values()]) if t.op == "var"]
        for _ in range(100):
            assignment = {t: rng.random() < 0.4 if t.is_bool else rng.randint(t.lo, min(t.hi, 3)) for t in unknowns}
            if all(map(Reading(assignment), region.facts)):
                met += 1
                case = region.case(assignment)
                assert repr(region_of(pack, case)) == repr(region)
                assert assignment.items() <= region.assignment(case).items()
    assert met > 100


def test_an_operators_variants_come_back():
    pack, profile = bundled("atvoss"), operator("maximum")
    region = Region(pack, Space(operator=profile, declared_ranges=False), 2, 2, False)
    for variant in profile.variants:
        case = profile.apply(Case.of([[3, 5], [1, 5]], variant.dtypes))
        assert region.case(region.assignment(case)) == case


def test_the_largest_products_keep_their_ranges():
    pack = pack_of("a: i64 = [out.numel, prod(out.dims[1:]) * out.dims[0], out.dims[0] % 7, 7 % max(out.dims[1], 1)]")
    for shape in ([1 << 48, 1, 1], [1 << 16] * 3, [0, 1 << 24, 1 << 24], [1, 1, 1]):
        assert assert_host_agrees(pack, Case.of([shape])) == "planned"


SEARCHES = """
a: i64 = first((n for n in range(100) if n * 3 >= out.numel), default=0)
b: i64 = first((n for n in range(100) if n > a), default=0)
c: i64 = first((n for n in range(100) if first((m for m in range(50) if m * 2 >= n), default=0) > a), default=0)
"""


def test_putting_a_pass_into_one_search_leaves_the_searches_inside_it_alone():
    pack, case = pack_of(SEARCHES), Case.of([[20]])
    assert assert_host_agrees(pack, case) == "planned"
    region = region_of(pack, case)
    assignment = region.assignment(case)
    searches = [term for term in T.walk([region.host.values["b"]]) if term.op == "search"]
    assert len(searches) == 2
    for _, index, stop in (search.args for search in searches):
        for k in range(12):
            assert Reading(assignment)(Rewriter({index: k})(stop)) == Reading({**assignment, index: k})(stop)
