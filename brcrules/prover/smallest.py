"""Finds the smallest counterexample: default parameters if possible, then the lowest rank, then the fewest elements."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import groupby, takewhile

from .. import limits
from ..evaluate.region import Region
from ..space import Space
from ..symbolic import terms as T
from .decide import Decider
from .encode import CORE, STEP
from .samples import SAMPLED_STEPS, samples, usual_space, usual_values
from .solver import Solver
from .subject import Example, Subject
from .survey import Doubt, Wanted
from .trials import QUICK_SIMULATION, Trials

_PATIENT_SIMULATION = 1 << 25
_MOST_SOLVES, _MOST_INEXACT_SOLVES = 80, 12


@dataclass(frozen=True)
class Counterexample:
    example: Example
    message: str
    minimal: bool


def example_where(decider: Decider, condition: T.Bool) -> tuple[Example | None, bool]:
    """An example that the solver says meets the condition, or else whether there is proved to be none."""
    values, none = decider.values_where(condition)
    if values is None:
        return None, none
    step = (values.get(CORE, 0), values.get(STEP, 0)) if CORE in values or STEP in values else None
    return Example(decider.region.case(values), step), False


class Hunt:
    """The search for examples that break one claim."""

    def __init__(self, subject: Subject, name: str) -> None:
        self.subject, self.name, self.trials = subject, name, Trials(subject, name)

    def first(self, decider: Decider, doubts: list[Doubt]) -> Example | None:
        """Any example, from where a proof got stuck or from samples."""
        everything = decider.region.space.max_elements
        for doubt in doubts:
            for most in (everything,) if doubt.exact else (1 << 12, QUICK_SIMULATION, _PATIENT_SIMULATION):
                example = example_where(decider, _within(decider.region, doubt, most))[0]
                if example and self.trials.breaks(example, _PATIENT_SIMULATION):
                    return example
        return self._sampled(decider.region, everything)

    def _sampled(self, region: Region, most: int) -> Example | None:
        count, most = (40, min(most, QUICK_SIMULATION)) if self.trials.simulates else (150, most)
        limit = self.trials.steps + SAMPLED_STEPS
        drawn = takewhile(lambda _: self.trials.steps <= limit, map(Example, samples(region, count, most)))
        return next(filter(self.trials.breaks, drawn), None)

    def smallest(self, known: Example, space: Space, solver: Solver, wanted: Wanted) -> Counterexample | None:
        """None if the simulator does not bear the example out. It is not minimal if the solver's patience runs out."""
        pack, trials, patience = self.subject.pack, self.trials, solver.patience
        known = trials.tidied(trials.shrunk(trials.tidied(known, space), space), space)
        is_usual = usual_values(pack, space).items() <= known.case.params.items()
        best, certain = self._lowest(known if is_usual else None, usual_space(pack, space), solver, wanted)
        if best is None:
            solver.patience = patience
            best, also = self._lowest(known, space, solver, wanted)
            certain &= also
        best = best or known
        for example, minimal in ((best if certain else trials.shrunk(best, space), certain), (known, False)):
            example = trials.tidied(example, space)
            if (message := trials.replayed(example, limits.SIMULATED_ELEMENTS)) is not None:
                return Counterexample(example, message, minimal)
        return None

    def _lowest(
        self, best: Example | None, space: Space, solver: Solver, wanted: Wanted
    ) -> tuple[Example | None, bool]:
        """The smallest example of the space, and whether it is proved that there is no smaller one."""
        certain = True
        for rank, same_rank in groupby(self.subject.regions(space), lambda region: region.rank):
            for region in sorted(same_rank, key=lambda region: not region.empty):
                best_rank, elements = self.trials.size(best) if best else (rank + 1, 0)
                if rank > best_rank:
                    return best, certain
                most = elements - 1 if rank == best_rank else space.max_elements
                if most >= (0 if region.empty else 1):
                    found, sure = self._fewest(region, most, solver, wanted)
                    best, certain = found or best, certain and sure
        return best, certain

    def _fewest(self, region: Region, most: int, solver: Solver, wanted: Wanted) -> tuple[Example | None, bool]:
        """As `_lowest`, in one region and with at most `most` elements: a bisection for each doubt."""
        # The survey fails on purpose wherever the claim is false, and must leave something for the bisection.
        patience, solver.patience = solver.patience, solver.patience / 2
        survey = self.subject.survey(region, solver, wanted)
        solver.patience = patience / 2 + max(0, solver.patience)
        best, certain, solves = None, True, 0
        for doubt in (doubt for doubt in survey.doubts if doubt.name == self.name):
            least, limit = 0, most
            while least <= most and (solves := solves + 1) <= (_MOST_SOLVES if doubt.exact else _MOST_INEXACT_SOLVES):
                limit = min(limit, most)
                example, none = example_where(survey.decider, _within(region, doubt, limit))
                if example and self.trials.breaks(example):
                    best, most = example, self.trials.size(example)[1] - 1
                else:
                    certain, least = certain and none, limit + 1
                    if least > most > QUICK_SIMULATION and not none and best is None:
                        least, most = 0, QUICK_SIMULATION  # a smaller one may be easier to find, or to simulate
                limit = math.isqrt(least * most + most) if most > 4 * least else (least + most) // 2
            certain = certain and doubt.exact and least > most
        if best is None and not certain and (example := self._sampled(region, most)):
            best = example if self.trials.size(example)[1] <= most else None
        return best, certain


def _within(region: Region, doubt: Doubt, most: int) -> T.Bool:
    return T.and_(doubt.broken, T.le(region.frame.out.numel, most))
