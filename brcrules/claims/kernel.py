"""The obligations of a pack's kernels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..engine.obligations import Effort, Later, Obligation, Scope, Setting, Task, Topic, Tree, Use
from ..evaluate.fit import instruction_requirements
from ..evaluate.region import Region
from ..language.hardware import LIMIT
from ..language.properties import IN_BOUNDS, LIMITS, READS_MATCH, WRITTEN_ONCE
from ..symbolic import terms as T
from . import host
from .bounds import in_bounds, stays_inside
from .host import KERNEL, Wanted
from .reads import reads_match
from .steps import AnyStep, steps_of
from .writes import cores_keep_apart, flat_runs_stay_inside, written_once


def kernel_tasks(region: Region, setting: Setting, wanted: Wanted) -> Iterator[Task | Scope]:
    trace = region.host
    live = (*trace.assumed, *trace.guard)
    launches = [trace.defined.get(kernel.key, True) for kernel in trace.pack.kernels]
    yield host.unreached(KERNEL, [*live, *T.conjuncts(T.or_(*launches))])
    if region.empty:
        yield from (host.ruled_out([*live, *T.conjuncts(launch)]) for launch in launches)
    else:
        yield Task(Topic(WRITTEN_ONCE), Obligation("some kernel is launched", live, T.or_(*launches)))
    for run in steps_of(region, setting):
        yield Scope(list(_step(run, wanted)), list(run.step.trace.pins))


def _step(run: AnyStep, wanted: Wanted) -> Iterator[Task]:
    step, most = run.step, LIMIT["slots"]
    if not run.empty:
        yield from (Task(None, lemma) for lemma in flat_runs_stay_inside(run))
    yield from host.values(step.trace, wanted)
    yield from host.invariants(step.trace.invariants, wanted)
    for at, _ in run.stores():
        yield from (Task(None, lemma) for lemma in _lemmas_from(run, at, wanted))
    yield from host.overflows(step.trace, wanted)
    few = T.le(T.total(slot.copies for slot in step.slots), most)
    yield Task(Topic(LIMITS), Obligation(f"there are at most {most} slots", run.launched, few, run.place))
    for at, i in enumerate(run.instructions):
        if wanted(Topic(IN_BOUNDS)):
            yield from (Task(Topic(IN_BOUNDS), tree) for tree in in_bounds(run, at))
        for need in instruction_requirements(i, step):
            yield Task(Topic(need.name), run.in_each_step(need.says, i.when, need.holds, run.place_of(at)))
    yield from (Task(Topic(WRITTEN_ONCE), tree, exact=False) for tree in cores_keep_apart(run))
    if not run.empty:
        for where, output in run.host.outputs:
            yield Task(Topic(WRITTEN_ONCE), Later(partial(written_once, run, where, output)), exact=False)
        yield Task(Topic(READS_MATCH), Later(partial(reads_match, run)), exact=False)


def _lemmas_from(run: AnyStep, at: int, wanted: Wanted) -> Iterator[Tree]:
    """The loads are no larger than the store, so what holds for it is most of what they need."""
    move, when = run.moves[at], run.instructions[at].when
    lemma = partial(run.in_each_step, guard=when, place=run.place_of(at), effort=Effort.FAIR, use=Use.LEMMA)
    length, box = move.target.extents[-1], run.box(move.target)
    yield lemma("a store is not empty", claim=T.and_(*(T.le(1, extent) for extent in move.target.extents)))
    yield lemma("a store is short", claim=T.le(length, LIMIT["copy_bytes"]), effort=Effort.GLANCE)
    if box and box.fits_axes:
        yield lemma("a tile is no longer than its axis", claim=T.le(box.rows, run.frame.out.dims[box.axis]))
    if any(wanted(Topic(name)) for name in (IN_BOUNDS, LIMITS, READS_MATCH)):
        for access in (move.spoils, move.target) if move.spoils else move.accesses:
            yield stays_inside(run, at, access, Effort.FAIR)
