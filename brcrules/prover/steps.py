"""A kernel's step with its core and its number unknown, as the kernel proofs see it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..evaluate.step import Step, evaluate_step, kernels_of
from ..language.values import Instruction
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .decide import ALL, FAIR, Decider
from .encode import CORE, STEP
from .tile import Box, box_of


class AnyStep:
    """Proves claims about every step at once. `doubt` is where the last claim that resisted would be broken."""

    def __init__(self, decider: Decider, step: Step) -> None:
        self.decider, self.step, self.frame = decider, step, decider.region.frame
        self.assumed = step.trace.assumed
        self.context = decider.context([*self.assumed, *step.guard])[0]
        self.active: tuple[Bool, ...] = (*self.assumed, *step.active)
        self.doubt: Bool = False
        self.place = ""  # the transfer that is being looked at
        self.effort = ALL

    def proves(self, guard: Sequence[Bool], claim: Bool, kind: object, effort: int = ALL) -> bool:
        """The claim holds in each step that runs and meets the guard."""
        return self.holds([*self.active, *guard], claim, kind, effort)

    def holds(self, guard: Sequence[Bool], claim: Bool, kind: object, effort: int = ALL) -> bool:
        proved = self.decider.proves(guard, claim, min(effort, self.effort), (self.step.kernel.key, kind))
        if not proved:
            self.doubt = T.and_(*guard, T.not_(claim))
        return proved

    def box(self, store: Instruction) -> Box | None:
        offset, length, *dims = map(self.context.simplify, (store.offset, store.length, *self.frame.out.dims))
        reads = [self.context.simplify(i.offset) for i in self.step.instructions or () if i.op != "store"]
        return box_of(self.decider.encoder, dims, offset, length, reads)

    def at(self, core: Int, step: Int, *terms: Any) -> list[Any]:
        """The terms for another step. They mean something only under a guard that says that this step exists."""
        return list(map(T.Rewriter({CORE: core, STEP: step}), map(self.context.simplify, terms)))


def steps_of(decider: Decider) -> Iterator[AnyStep]:
    """One for each kernel and each form that its lists can take in the region."""
    host = decider.region.host
    for kernel in kernels_of(host):
        applies = [*host.assumed, *host.guard, *T.conjuncts(host.defined.get(kernel.key, True))]
        if decider.context(applies)[0].impossible or (decider.region.empty and decider.proves(applies, False, FAIR)):
            continue
        for step in evaluate_step(host, kernel, CORE, STEP):
            decider.choices.update(dict.fromkeys(step.trace.pins))
            any_step = AnyStep(decider, step)
            if not any_step.context.impossible:
                yield any_step
