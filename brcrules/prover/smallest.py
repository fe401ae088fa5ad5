"""Finds the smallest counterexample: usual parameters if possible, then the lowest rank, then the least volume."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from .. import limits
from ..engine.budget import Budget
from .attempt import SMALL, Attempt
from .evidence import Counterexample
from .hunt import sampled
from .subject import Domain, Example, Subject
from .trials import Trials

_MOST_SOLVES, _MOST_INEXACT_SOLVES = 80, 12


class Shrinker:
    """`attempt` tries the proof of the claim in a domain, and notes every place where it may fail."""

    def __init__(self, subject: Subject, claim: str, attempt: Callable[[Domain, Budget], Attempt]) -> None:
        self.subject, self.claim, self.attempt = subject, claim, attempt
        self.trials = Trials(subject, claim)

    def smallest(self, known: Example, steps: float) -> Counterexample | None:
        """None if a full run does not bear the example out. It is minimal only if no search ran out of `steps`."""
        trials = self.trials
        known = trials.tidied(trials.shrunk(trials.tidied(known)))
        best, certain = None, True
        for domains in (*self.subject.usual_domains(), self.subject.domains()):
            start = known if any(domain.has(known.case) for domain in domains) else None
            best, sure = self._lowest(start, domains, Budget(steps))
            certain &= sure
            if best:
                break
        best = best or known
        return confirmed(trials, best if certain else trials.shrunk(best), certain) or confirmed(trials, known, False)

    def _lowest(self, best: Example | None, domains: Sequence[Domain], budget: Budget) -> tuple[Example | None, bool]:
        """The smallest example of these domains, and whether it is proved that there is no smaller one."""
        certain = True
        for domain in sorted(domains, key=lambda domain: (domain.rank, not domain.empty)):
            most = self.subject.most
            if best:
                rank, volume = self.subject.size(best.case)
                if domain.rank > rank:
                    break
                wins_ties = domain.empty and not any(0 in shape for shape in best.case.shapes)
                most = volume - (not wins_ties) if domain.rank == rank else most
            if most >= 1:
                found, sure = self._fewest(domain, most, budget)
                best, certain = found or best, certain and sure
        return best, certain

    def _fewest(self, domain: Domain, most: int, budget: Budget) -> tuple[Example | None, bool]:
        """As `_lowest`, in one domain and up to this volume: a bisection for each doubt."""
        # The proof fails on purpose wherever the claim is false, and must leave something for the bisection.
        attempt = self.attempt(domain, budget.part(0.5))
        best, certain, solves = None, True, 0
        for doubt in (doubt for doubt in attempt.outcome.doubts if doubt.topic.claim == self.claim):
            least, limit = 1, most
            while least <= most and (solves := solves + 1) <= (_MOST_SOLVES if doubt.exact else _MOST_INEXACT_SOLVES):
                limit = min(limit, most)
                example, none = attempt.example(doubt.obligation.broken, limit, budget)
                if example and self.trials.breaks(example):
                    best, most = example, self.subject.size(example.case)[1] - 1
                else:
                    certain, least = certain and none, limit + 1
                    if least > most > SMALL and not none and best is None:
                        least, most = 1, SMALL  # a smaller one may be easier to find, or to simulate
                limit = math.isqrt(least * most) if most > 4 * least else (least + most) // 2
            certain = certain and doubt.exact and least > most
        if best is None and not certain and attempt.sampling and most >= 1:
            best = sampled(attempt, self.trials, most)
        return best, certain


def confirmed(trials: Trials, example: Example, minimal: bool) -> Counterexample | None:
    """The example made plain, if it breaks the claim when it is run in full."""
    example = trials.tidied(example)
    fault = trials.replayed(example, limits.SIMULATED_ELEMENTS)
    return fault and Counterexample(example, fault[1], minimal, fault[0])
