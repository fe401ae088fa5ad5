"""What the solver is told agrees with the concrete evaluator, and every lemma about products is true."""

import math
import random

import pytest
from random_packs import pack_of, random_case, random_pack

from brcrules import PackError, Space, load
from brcrules.claims.domain import setting_of
from brcrules.engine.budget import Budget
from brcrules.engine.decide import Decider
from brcrules.engine.encode import Encoder
from brcrules.engine.multiplication import Laws
from brcrules.engine.obligations import Setting
from brcrules.engine.query import Query
from brcrules.engine.slicing import EXACT, slice_of
from brcrules.engine.solver import Solver
from brcrules.evaluate.frame import frame_of
from brcrules.evaluate.region import Region
from brcrules.evaluate.row import plan_and_trace
from brcrules.language.values import differ
from brcrules.symbolic import terms as T
from brcrules.symbolic.polynomial import TRUE
from brcrules.symbolic.rewriting import Rewriter


def ask_z3(conditions):
    """The verdict on the exact encoding, with no simplification by cases in between."""
    premises = Decider(Setting([]), Solver()).knowledge.premises(tuple(conditions))
    if premises.impossible:
        return "unsat"
    return Solver().nonlinear(slice_of(premises, TRUE, {}, EXACT)[0], 3_000_000, Budget()).verdict


def compare_with_z3(pack, case):
    """Z3 admits the evaluator's plan for this case, and no other. Returns whether there was a plan that Z3 decided."""
    row, known = plan_and_trace(pack, case)
    if row.status != "planned":
        return False
    out = frame_of(pack, case).out
    region = Region(pack, Space(), len(case.shapes), len(out.dims), out.numel == 0)
    pinned = [T.eq(term, value) for term, value in region.assignment(case).items()]
    same = [*region.host.guard]
    for name in pack.fields:
        where, value = region.host.field(name)
        same += [where, T.not_(differ(value, known.field(name)[1]))] if name in row.plan else [T.not_(where)]
    admits = ask_z3([*same, *pinned, *region.facts])
    approximate = any(term.op == "search" for term in T.walk(same))
    admits_another = "unsat" if approximate else ask_z3([T.not_(T.and_(*same)), *pinned, *region.facts])
    assert admits != "unsat" and admits_another != "sat"
    return (admits, admits_another) == ("sat", "unsat")


@pytest.mark.parametrize("name", ["guide", "guide-fixed", "atvoss", "big-small"])
def test_z3_agrees_with_the_evaluator_on_the_packs(name):
    pack, rng = load(name), random.Random(0)
    cases = [random_case(rng, pack, rng.randint(1, 4), rng.randint(1, 3)) for _ in range(12)]
    assert sum(compare_with_z3(pack, case) for case in cases) >= 8


@pytest.mark.parametrize("count", [80, pytest.param(400, marks=pytest.mark.slow)])
def test_z3_agrees_with_the_evaluator_on_random_expressions(count):
    compared = 0
    for seed in range(count):
        rng = random.Random(seed)
        pack = pack_of(text := random_pack(rng))
        try:
            compared += compare_with_z3(pack, random_case(rng, pack, rng.randint(1, 3), rng.randint(1, 2)))
        except PackError as error:
            assert "limit" in error.message, text
        except AssertionError as error:
            raise AssertionError(text) from error
    assert compared > count // 3


def random_term(rng, atoms, depth):
    if depth == 0:
        return rng.choice([*atoms, *atoms, rng.randint(-2, 4)])
    op = rng.choice([T.add, T.sub, T.mul, T.mul, T.mul, T.div, T.cdiv, T.mod, T.minimum, T.maximum])
    return op(random_term(rng, atoms, depth - 1), random_term(rng, atoms, rng.randrange(depth)))


def random_condition(rng, atoms):
    test = rng.choice([T.le, T.lt, T.eq])(random_term(rng, atoms, 2), random_term(rng, atoms, 2))
    return T.not_(test) if rng.random() < 0.3 else test


def holds(formula, value):
    if formula.op in ("and", "or"):
        return (all if formula.op == "and" else any)(holds(part, value) for part in formula.parts)
    total = sum(factor * math.prod(map(value.get, monomial)) for monomial, factor in formula.poly.terms.items())
    return {"ge": total >= 0, "eq": total == 0, "ne": total != 0}[formula.op]


def test_lemmas_hold_for_true_products():
    rng, checked = random.Random(0), 0
    for _ in range(150):
        atoms = [T.var(f"v{k}", rng.choice([-4, 0, 1, 2]), rng.choice([3, 6, 50])) for k in range(3)]
        atoms.append(T.ite(T.flag("repeats"), 1, atoms[0]))
        encoder = Encoder()
        query = Query(encoder, [encoder.formula(random_condition(rng, atoms)) for _ in range(3)], rng.random() < 0.5)
        lemmas, numbers = Laws(query), range(len(query.groups))

        def draw():
            ranges = [query.range((k,)) for k in numbers]  # noqa: B023
            return [
                rng.randint(-6 if lo is None else max(lo, -6), 7 if hi is None else min(hi, 7)) for lo, hi in ranges
            ]

        if not query.products or any(
            (low or 0) > 7 or (high or 0) < -6 for low, high in map(query.range, zip(numbers))
        ):
            continue
        for _ in range(4):
            wrong = {(k,): v for k, v in enumerate(draw())} | {m: rng.randint(-9, 30) for m in lemmas.products}
            found = lemmas.against(wrong)[0]
            for values in (dict(enumerate(draw())) for _ in range(10)):
                stated = ((query.range(m), math.prod(map(values.get, m))) for m in query.products)
                if all(low is None or low <= value for (low, _), value in stated):
                    checked += len(found)
                    assert all(holds(lemma, values) for lemma in found), (query.text, values)
    assert checked > 10_000


@pytest.mark.parametrize("count", [25, pytest.param(200, marks=pytest.mark.slow)])
def test_no_random_claim_is_proved_that_a_case_breaks(count):
    region = Region(pack_of("n = param(1, within=(-2, 4))"), Space(max_elements=12), 1, 2, False)
    atoms = [*region.extents, region.params["n"]]
    points = [(a, b, n) for a in range(1, 13) for b in range(1, 12 // a + 1) for n in range(-2, 5)]
    rng, proved = random.Random(1), 0
    for _ in range(count):
        guard, claim = random_condition(rng, atoms), random_condition(rng, atoms)
        if Decider(setting_of(region), Solver()).proves([guard], claim):
            proved += 1
            assert all(Rewriter(dict(zip(atoms, point)))(T.implies(guard, claim)) for point in points), (guard, claim)
    assert proved > count // 10


def test_a_product_is_bounded_factor_by_factor_only_as_far_as_that_holds():
    m, n, a, b = T.var("m", 1, 1 << 24), T.var("n", 1, 1 << 24), T.var("a", 1, 8), T.var("b", 1, 8)
    down, across = T.cdiv(m, T.cdiv(m, a)), T.cdiv(n, T.cdiv(n, b))

    def bounded(claim):
        decider = Decider(Setting([]), Solver())
        return decider._factorwise(decider.knowledge.premises(()), claim, None) is not None

    assert bounded(T.le(T.mul(down, across), 64))
    assert not bounded(T.le(T.mul(down, across), 63))
    assert not bounded(T.le(T.mul(T.sub(a, m), T.sub(b, n)), 64))  # each is at most 8, and both can be negative
    assert not bounded(T.le(0, T.mul(down, T.sub(b, n))))


def test_a_rank_that_an_assumption_rules_out_needs_no_query():
    region, solver = Region(pack_of("matrix = assume(out.rank == 2)"), Space(), 1, 1, False), Solver()
    assert Decider(setting_of(region), solver).proves(region.host.assumed, T.le(region.extents[0], 7))
    assert solver.calls == 0
