"""Runs examples against one claim, and makes a counterexample smaller and plainer by trial. No solver is asked."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import tee

from ..case import Case
from ..engine.obligations import Topic
from .attempt import SMALL
from .subject import Example, Seen, Subject

WORK = 1_500_000  # in steps of evaluation, for one round of samples
_MOST_ROUNDS, _WORK_TO_IMPROVE = 40, 400_000


class Trials:
    """With `part`, only a fault at that place counts."""

    def __init__(self, subject: Subject, claim: str, part: str | None = None) -> None:
        self.subject, self.claim, self.part = subject, claim, part
        self.simulates = subject.needs_simulation(claim)
        self.work = self.count = 0
        self.simulated = 0  # how large a simulation the last example that broke the claim was allowed
        self._passed: set[tuple[str, int]] = set()

    def replayed(self, example: Example, simulated: int) -> tuple[Topic, str] | None:
        """Where and how the example breaks the claim, if it does."""
        (seen,) = self.subject.observe([replace(example, claim=self.claim)], simulated * self.simulates)
        return self._fault(seen)

    def _fault(self, seen: Seen) -> tuple[Topic, str] | None:
        self.work, self.count = self.work + seen.work, self.count + 1
        ours = (fault for fault in seen.broken.items() if fault[0].claim == self.claim)
        return next((fault for fault in ours if self.part in (None, fault[0].part)), None)

    def breaks(self, example: Example, simulated: int = SMALL) -> bool:
        return self.first([example], simulated) is not None

    def first(self, examples: Iterable[Example], simulated: int = SMALL, work: int = WORK) -> Example | None:
        """The first example that breaks the claim, if one comes before this much work is done."""
        limit = self.work + work
        ours, theirs = tee(example for example in examples if (repr(example), simulated) not in self._passed)
        for example, seen in zip(ours, self.subject.observe(theirs)):
            # A look at a few steps is quick, and often enough. The whole kernel is run only if it shows nothing.
            if self._fault(seen):
                return example
            if self.simulates and self.replayed(example, simulated):
                self.simulated = simulated
                return example
            self._passed.add((repr(example), simulated))
            if self.work > limit:
                break
        return None

    def shrunk(self, example: Example) -> Example:
        return self._improved(example, self.subject.smaller)

    def tidied(self, example: Example) -> Example:
        """The same size, but as a person would write it."""
        size = self.subject.size(example.case)
        return self._improved(
            example, lambda case: (c for c in self.subject.plainer(case) if self.subject.size(c) == size)
        )

    def _improved(self, example: Example, changes: Callable[[Case], Iterator[Case]]) -> Example:
        limit = self.work + _WORK_TO_IMPROVE
        for _ in range(_MOST_ROUNDS):
            changed = (Example(case, example.step) for case in changes(example.case))
            better = self.first(changed, max(SMALL, self.simulated), limit - self.work) if self.work < limit else None
            if better is None:
                break
            example = better
        return example
