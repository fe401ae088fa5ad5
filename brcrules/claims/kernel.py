"""The obligations of a pack's kernels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..engine.obligations import AnyOf, Argument, Effort, Later, Obligation, Scope, Setting, Task, Topic, Tree, Use
from ..evaluate.fit import instruction_requirements
from ..evaluate.region import Region
from ..language.hardware import LIMIT
from ..language.instructions import IN_BOUNDS, IN_GM, LIMITS, MOST_SLOTS, READS_MATCH, WRITTEN_ONCE, bound_requirements
from ..language.properties import KERNEL_PROPERTIES
from ..language.values import Instruction
from ..symbolic import terms as T
from . import host
from .host import KERNEL, Wanted
from .reads import inside_the_output, reads_match, within_the_tile
from .steps import AnyStep, steps_of
from .writes import written_once


def kernel_tasks(region: Region, setting: Setting, wanted: Wanted) -> Iterator[Task | Scope]:
    trace = region.host
    live = (*trace.assumed, *trace.guard)
    launches = [trace.defined.get(kernel.key, True) for kernel in trace.pack.kernels]
    yield host.unreached(KERNEL, [*live, *T.conjuncts(T.or_(*launches))])
    if region.empty:
        yield from (host.ruled_out([*live, *T.conjuncts(launch)]) for launch in launches)
    else:
        yield Task(Topic(WRITTEN_ONCE), Obligation("some kernel is launched", live, T.or_(*launches)))
    for run in steps_of(trace, setting):
        yield Scope(list(_step(run, region.empty, wanted)), list(run.step.trace.pins))


def _step(run: AnyStep, empty: bool, wanted: Wanted) -> Iterator[Task]:
    step = run.step
    yield from host.values(step.trace, wanted)
    yield from host.invariants(step.trace.invariants, wanted)
    if step.trace.pack.tensors or any(i.is_new for i in run.instructions):
        # The arguments below know only loads of an input and stores to `out`.
        yield from host.overflows(step.trace, wanted)
        yield from (Task(Topic(name), AnyOf([]), exact=False) for name in KERNEL_PROPERTIES)
        return
    for store in (i for i in run.instructions if i.op == "store"):
        yield from (Task(None, lemma) for lemma in _lemmas_from(run, store, empty, wanted))
    yield from host.overflows(step.trace, wanted)
    few = T.le(T.total(slot.copies for slot in step.slots), MOST_SLOTS)
    yield Task(Topic(LIMITS), Obligation(f"there are at most {MOST_SLOTS} slots", run.launched, few, run.place))
    for instruction in run.instructions:
        yield from _instruction(run, instruction, empty, wanted)
    if not empty:
        yield Task(Topic(WRITTEN_ONCE), Later(partial(written_once, run)), exact=False)
        yield Task(Topic(READS_MATCH), Later(partial(reads_match, run)), exact=False)


def _lemmas_from(run: AnyStep, store: Instruction, empty: bool, wanted: Wanted) -> Iterator[Tree]:
    """The loads are no larger than the store, so what holds for it is most of what they need."""
    lemma = partial(run.in_each_step, guard=store.when, place=str(store.expr.span), effort=Effort.FAIR, use=Use.LEMMA)
    box = run.box(store)
    yield lemma("a store is not empty", claim=T.le(1, store.length))
    yield lemma("a store is short", claim=T.le(store.length, LIMIT["copy_bytes"]), effort=Effort.GLANCE)
    if box and box.fits_axes:
        yield lemma("a tile is no longer than its axis", claim=T.le(box.rows, run.frame.out.dims[box.axis]))
    if any(wanted(Topic(name)) for name in (IN_BOUNDS, LIMITS, READS_MATCH)):
        for need in bound_requirements(store, (), run.step.allowance):
            direct = lemma(need.says, claim=need.holds)
            if need.says == IN_GM and box and box.fits_axes and not empty:
                yield AnyOf([Argument(inside_the_output(run, box, store), direct), direct])
            else:
                yield direct


def _instruction(run: AnyStep, i: Instruction, empty: bool, wanted: Wanted) -> Iterator[Task]:
    place = str(i.expr.span)
    for need in bound_requirements(i, run.frame.inputs, run.step.allowance) if wanted(Topic(IN_BOUNDS)) else ():
        if need.says != IN_GM:  # a lemma, because what fits a slot is far below most limits
            yield Task(Topic(IN_BOUNDS), run.in_each_step(need.says, i.when, need.holds, place, use=Use.LEMMA))
            continue
        direct = run.in_each_step(need.says, i.when, need.holds, place)
        by_the_tile = [] if empty else [Argument(premises, direct) for premises in within_the_tile(run, i)]
        yield Task(Topic(IN_BOUNDS), AnyOf([*by_the_tile, direct], last_is_exact=True) if by_the_tile else direct)
    for need in instruction_requirements(i, run.step):
        yield Task(Topic(need.name), run.in_each_step(need.says, i.when, need.holds, place))
