"""Where a mutant of a kernel differs from its pack: in the launch, or in the transfers of some step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from ..evaluate.host import Evaluation
from ..evaluate.step import Step, evaluate_step
from ..language.pack import Kernel, Pack
from ..language.values import Instruction, unlike
from ..symbolic import terms as T
from ..symbolic.terms import Bool
from .difference import Difference, rerun
from .mutation import Mutant
from .original import CORE, STEP, Original, Reuse


def launch_difference(original: Original, mutant: Mutant, forms: Sequence[Step]) -> Difference:
    """The conditions speak of the unknowns CORE and STEP: a case kills the mutant if they hold at any step.

    They cover only the cases whose kernel takes one of the `forms`.
    """
    ours, pack = original.host, original.pack
    if ours.stopped:
        return Difference(False, [], [])
    theirs, _ = rerun(original, mutant, _without_claims(pack), None)
    parts = [check.broken for check in theirs.errors if check.broken not in original.errors]
    choices, reuse = dict(theirs.tried), theirs.observer
    assert isinstance(reuse, Reuse)
    for kernel in () if theirs.stopped else pack.kernels:
        if mutant.key not in _needs(pack, kernel):
            continue
        here, there = ours.defined.get(kernel.key, True), theirs.defined.get(kernel.key, True)
        parts.append(T.and_(*ours.guard, T.not_(T.eq(here, there))))
        parts.append(T.and_(*ours.guard, here, unlike(_slots(ours, kernel), _slots(theirs, kernel))))
        for step in forms if there is not False else ():
            if step.kernel is kernel:
                reuse.source = step.trace
                for other in evaluate_step(theirs, kernel, CORE, STEP, step.trace.pins):
                    parts += (T.and_(*step.guard, *other.guard, part) for part in _step_differences(step, other))
                    choices |= other.trace.tried
    parts = [part for part in dict.fromkeys(parts) if part is not False]
    return Difference(T.and_(T.not_(original.error), T.or_(*parts)), parts, list(choices))


@lru_cache(maxsize=8)
def _without_claims(pack: Pack) -> list[str]:
    return [key for key in pack.host_order if pack.nodes[key].kind != "invariant"]


@lru_cache(maxsize=64)
def _needs(pack: Pack, kernel: Kernel) -> set[str]:
    return pack.needed_by(key for key, node in pack.nodes.items() if kernel.key in (key, node.block))


def _slots(host: Evaluation, kernel: Kernel) -> tuple[Any, ...]:
    return tuple(slot for owner, slot in host.slots if owner == kernel.key)


def _step_differences(ours: Step, theirs: Step) -> Iterator[Bool]:
    our_errors, their_errors = (dict.fromkeys(c.broken for c in step.trace.errors) for step in (ours, theirs))
    sound = T.not_(T.or_(*our_errors))
    yield from (T.and_(sound, broken) for broken in their_errors if broken not in our_errors)
    gone = [broken for broken in our_errors if broken not in their_errors]
    yield from (T.and_(broken, T.not_(T.or_(*their_errors))) for broken in gone)
    if ours.cores is None or theirs.cores is None:
        return
    yield T.and_(unlike(ours.cores, theirs.cores), sound)
    if ours.steps is None or theirs.steps is None:
        return
    yield T.and_(T.lt(CORE, ours.cores), unlike(ours.steps, theirs.steps), sound)
    if ours.instructions is not None and theirs.instructions is not None:
        for issued, others in ((ours.instructions, theirs.instructions), (theirs.instructions, ours.instructions)):
            yield from (T.and_(*ours.active, sound, alone) for alone in _without_a_twin(issued, others))


def _without_a_twin(issued: Sequence[Instruction], others: Sequence[Instruction]) -> Iterator[Bool]:
    """For each transfer, where it is issued and none of the others does the same. No slip only changes their order."""
    for i in issued:
        alike = [other for other in others if (other.op, other.slot.name) == (i.op, i.slot.name)]
        pairs = [(other.when, unlike(i, other, ("expr", "when"))) for other in alike]
        if (i.when, False) not in pairs:
            # Given that `i` is issued, the conditions that the other shares with it hold.
            twins = (T.and_(*(test for test in when if test not in i.when), T.not_(differs)) for when, differs in pairs)
            yield T.and_(*i.when, T.not_(T.or_(*twins)))
