"""Evaluates one step of a kernel, on top of what the host computed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..language.pack import Kernel
from ..language.syntax import Expr
from ..language.trace import INDEX, Guard, NeedsValue, NoValue
from ..language.values import Action, Instruction, Slot, as_int, options_of
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .host import Evaluation


@dataclass(frozen=True)
class Step:
    """A kernel's step where all of `guard` hold. `trace` has its values, checks and rules.

    A part is None where evaluation has failed for certain; `trace.errors` says why. The checks and rules of
    the step itself are guarded by `0 <= core < cores` and `0 <= step < steps`, and `active` is that guard.
    """

    kernel: Kernel
    guard: Guard
    active: Guard
    cores: Int | None
    steps: Int | None
    instructions: tuple[Instruction, ...] | None
    slots: tuple[Slot, ...]
    allowance: Int
    trace: Evaluation


def kernels_of(host: Evaluation) -> list[Kernel]:
    """The kernels that can apply. For a single case there is at most one."""
    return [] if host.stopped else [k for k in host.pack.kernels if host.defined.get(k.key, True) is not False]


def evaluate_step(
    host: Evaluation, kernel: Kernel, core: Int, step: Int, pins: dict[Term, int] | None = None
) -> Iterator[Step]:
    """`core` and `step` may be unknowns. There is one result for each form that the host's unknowns can give
    the kernel's lists, such as each split axis, and so exactly one if the host evaluated a single case.
    With `pins`, there are only the forms in which those unknowns have those values."""
    waiting: list[dict[Term, int]] = [pins or {}]
    while waiting:
        pins = waiting.pop(0)
        where = T.and_(host.defined.get(kernel.key, True), *(T.eq(term, value) for term, value in pins.items()))
        if pins and where is False:
            continue
        try:
            yield _evaluate(host, kernel, core, step, pins, where)
        except NeedsValue as need:
            waiting += [{**pins, need.term: value} for value in options_of(need.term)]


def probes(trace: Evaluation, given: tuple[int, int] | None = None) -> Iterator[tuple[tuple[int, int], Step]]:
    """A few steps of a single case's kernel: the given one, and those at the ends of the first and last core."""
    for kernel in kernels_of(trace):
        places, done = [*([given] if given else []), (0, 0)], set()
        for place in places:
            if place in done or min(place) < 0:
                continue
            done.add(place)
            step = next(evaluate_step(trace, kernel, *place))
            cores, steps = (count if isinstance(count, int) else 1 for count in (step.cores, step.steps))
            places += [(place[0], steps - 1), (cores - 1, 0), (0, min(2, steps - 1))] if place[1] == 0 else []
            if step.trace.errors or (place[0] < cores and place[1] < steps):
                yield place, step


def _evaluate(host: Evaluation, kernel: Kernel, core: Int, step: Int, pins: dict[Term, int], where: Bool) -> Step:
    pack, key = host.pack, kernel.key
    unknowns = {x for x in (core, step) if isinstance(x, Term)}
    run = type(host)(pack, host.frame, host.symbolic or bool(unknowns), host.observer)
    run.values, run.defined = {**host.values, kernel.core: core, kernel.step: step}, dict(host.defined)
    run.pins, run.assumed, run.node = dict(pins), host.assumed, key
    run.listed_lengths = host.listed_lengths
    run.leaves_to_caller = lambda need: need.shapes_list and unknowns.isdisjoint(T.walk([need.term]))
    run.defined.pop(key, None)
    run.guard = guard = (*host.guard, *(p for p in T.conjuncts(where) if isinstance(p, Term)))
    allowance: Int = 0
    try:
        allowance = as_int(run.eval(kernel.allowance, {})) if kernel.allowance else 0
    except NoValue:
        run.stopped = True
    remaining = [k for k in kernel.order if k not in host.values]
    counts: dict[str, Int] = {}
    for name, number in (("cores", core), ("steps", step)):
        needed = pack.needed_by([f"{key}.{name}"])
        run.run([] if run.stopped else [k for k in remaining if k in needed])
        remaining = [k for k in remaining if k not in needed]
        if (count := _count(run, f"{key}.{name}")) is None:
            break
        counts[name] = count
        inside = T.and_(T.le(0, number), T.lt(number, count))
        run.guard += tuple(p for p in T.conjuncts(inside) if isinstance(p, Term))
        if inside is False:  # no such step, so nothing runs
            remaining, run.values[f"{key}.return"] = [], Action()
            counts.setdefault("steps", 0)
            break
    active = run.guard
    run.run([] if run.stopped else remaining)
    action = run.values.get(f"{key}.return")
    instructions = _checked(run, action.instructions) if isinstance(action, Action) else None
    slots = tuple(slot for owner, slot in host.slots if owner == key)
    return Step(kernel, guard, active, counts.get("cores"), counts.get("steps"), instructions, slots, allowance, run)


def _count(run: Evaluation, key: str) -> Int | None:
    """`cores` or `steps`. It may be a table with a `when`, which leaves it undefined in some cases."""
    if run.stopped:
        return None
    run.node = key
    try:
        return as_int(run.read(key, Expr("name", key, (), run.pack.nodes[key].decl.span)))
    except NoValue:
        run.stopped = True
        return None


def _checked(run: Evaluation, instructions: tuple[Instruction, ...]) -> tuple[Instruction, ...] | None:
    out = run.frame.out
    has_out = T.or_(*(where for where, y in run.outputs if y is out))
    try:
        for i in instructions:
            if i.op == "store" and len(i.operands) != len(i.reads):
                message = "`store` has {} operands for {} inputs"
                run.check(INDEX, T.not_(T.and_(*i.when)), i.expr, message, len(i.operands), len(i.reads))
            if i.tensor is out and has_out is not True:
                message = "the pack declares its outputs, so `out` only gives their shape and cannot be written"
                run.check(INDEX, T.implies(T.and_(*i.when), has_out), i.expr, message)
    except NoValue:
        return None
    return instructions
