"""Proves that every output element is written exactly once.

The stores, taken in some order, must form a chain: the first starts at 0, each starts where the one before ends,
and the last reaches the end of the output. The orders tried are core by core, round robin, and, for a kernel
that nests two loops in its steps, core by core with those loops swapped.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..evaluate.interpreter import first_of
from ..language.types import INT64
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .decide import GLANCE
from .encode import CORE, STEP
from .steps import AnyStep
from .tile import telescoped

# Given a guard and the next (core, step) under it, or None for the end of the chain: is the link sound?
Link = Callable[[Sequence[Bool], "tuple[Int, Int] | None", str], bool]


def written_once(run: AnyStep) -> bool:
    step = run.step
    if step.instructions is None or step.cores is None or step.steps is None:
        return False
    stores = [(T.and_(*i.when), i) for i in step.instructions if i.op == "store"]
    if not run.proves([], T.eq(T.total(T.ite(when, 1, 0) for when, _ in stores), 1), "one store") or not stores:
        return False
    run.place = f"{stores[0][1].expr.span}, where each store must start at the end of another"
    start, length = (
        run.context.simplify(first_of([(w, getattr(i, part)) for w, i in stores])) for part in ("offset", "length")
    )
    start = telescoped(run.decider.encoder, _without_idle_wraps(run, start))
    end = T.add(start, length)

    def link(guard: Sequence[Bool], following: tuple[Int, Int] | None, kind: str) -> bool:
        claim = T.eq(run.at(*following, start)[0], end) if following else T.le(run.frame.out.numel, end)
        return run.proves(guard, claim, kind)

    first_steps, first_start = run.at(0, 0, step.steps, start)
    begins = T.and_(T.le(1, step.cores), T.le(1, first_steps), T.eq(first_start, 0))
    if not run.holds([*run.assumed, *step.guard], begins, "first store") or not run.proves(
        [], T.le(0, length), "length"
    ):
        return False
    if _core_by_core(run, step.cores, step.steps, link):
        return True
    doubt = run.doubt
    nested = [t.args[1] for t in T.walk([start]) if t.op == "mod" and t.args[0] is STEP]
    proved = _round_robin(run, step.cores, step.steps, link) or any(
        _loops_swapped(run, step.cores, step.steps, link, (start, end), inner) for inner in nested
    )
    run.doubt = doubt
    return proved


def _without_idle_wraps(run: AnyStep, start: Int) -> Int:
    """Drops a `% n` that never wraps, as on the outermost digit of an index that was unravelled by hand."""
    encoder = run.decider.encoder
    atoms = [encoder.atoms[atom] for monomial in encoder.poly(telescoped(encoder, start)).terms for atom in monomial]
    wraps = [t for t in dict.fromkeys(atoms) if t.op == "mod" and t.args[1] in run.frame.out.dims]
    idle = {t: t.args[0] for t in wraps if run.proves([], T.within(t.args[0], 0, T.sub(t.args[1], 1)), "wrap", GLANCE)}
    result: Int = T.Rewriter(idle)(start)
    return result


def _core_by_core(run: AnyStep, cores: Int, steps: Int, link: Link) -> bool:
    within = link([T.lt(T.add(STEP, 1), steps)], (CORE, T.add(STEP, 1)), "next step")
    return within and _between_cores(run, cores, steps, link, [T.eq(T.add(STEP, 1), steps)])


def _between_cores(run: AnyStep, cores: Int, steps: Int, link: Link, last_step: list[Bool]) -> bool:
    following = T.add(CORE, 1)
    more_cores, next_steps = T.lt(following, cores), run.at(following, 0, steps)[0]
    no_gap = [*run.assumed, *run.step.guard, more_cores, T.le(1, next_steps)]
    return (
        run.holds(no_gap, T.le(1, steps), "idle cores come last")
        and link([*last_step, more_cores, T.le(1, next_steps)], (following, 0), "next core")
        and link([*last_step, T.not_(more_cores)], None, "last core")
        and link([*last_step, more_cores, T.le(next_steps, 0)], None, "before idle cores")
    )


def _loops_swapped(run: AnyStep, cores: Int, steps: Int, link: Link, store: tuple[Int, Int], inner: Int) -> bool:
    """A core's steps in the order of `step % inner` first and `step // inner` second."""
    if STEP in T.walk([inner]) or not run.proves([], T.within(inner, 1, steps), "inner loop"):
        return False
    (start, end), outer, place = store, T.div(STEP, inner), T.mod(STEP, inner)
    assert isinstance(outer, T.Term) and isinstance(place, T.Term)
    goes_on, another = T.lt(T.add(STEP, inner), steps), T.lt(T.add(place, 1), inner)
    moves: list[tuple[list[Bool], dict[T.Term, Int]]] = [
        ([goes_on], {STEP: T.add(STEP, inner), outer: T.add(outer, 1), place: place}),
        ([T.not_(goes_on), another], {STEP: T.add(place, 1), outer: 0, place: T.add(place, 1)}),
    ]
    return all(
        run.proves(guard, T.eq(_moved(start, move), end), ("swapped", k)) for k, (guard, move) in enumerate(moves)
    ) and _between_cores(run, cores, steps, link, [T.not_(goes_on), T.not_(another)])


def _moved(x: Int, move: dict[T.Term, Int]) -> Int:
    """All replacements at once, though one's result may be what another replaces."""
    stand_ins = {old: T.var(f"<moved {k}>", *INT64) for k, old in enumerate(move)}
    results = {stand_ins[old]: new for old, new in move.items()}
    result: Int = T.Rewriter(results)(T.Rewriter(stand_ins)(x))  # type: ignore[arg-type]
    return result


def _round_robin(run: AnyStep, cores: Int, steps: Int, link: Link) -> bool:
    following = T.add(CORE, 1)
    more_cores, next_steps = T.lt(following, cores), run.at(following, 0, steps)[0]
    in_this_round = T.and_(more_cores, T.lt(STEP, next_steps))
    another_round = T.lt(T.add(STEP, 1), run.at(0, 0, steps)[0])
    return (
        link([more_cores, T.lt(STEP, next_steps)], (following, STEP), "along the round")
        and run.holds([*run.assumed, *run.step.guard, more_cores], T.le(next_steps, steps), "shares never grow")
        and link([T.not_(in_this_round), another_round], (0, T.add(STEP, 1)), "next round")
        and link([T.not_(in_this_round), T.not_(another_round)], None, "last round")
    )
