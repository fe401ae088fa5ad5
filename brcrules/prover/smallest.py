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
_MOST_INEXACT_WORK = 400_000  # a search that cannot show a case to be minimal is not worth many simulations


class Shrinker:
    """`attempt` tries the proof of the claim in a domain, and notes every place where it may fail."""

    def __init__(
        self, subject: Subject, claim: str, attempt: Callable[[Domain, Budget], Attempt], is_late: Callable[[], bool]
    ) -> None:
        self.subject, self.claim, self.attempt, self.is_late = subject, claim, attempt, is_late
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
            if most >= 1 and self.is_late():
                return best, False
            if most >= 1:
                found, sure = self._fewest(domain, most, budget)
                best, certain = found or best, certain and sure
        return best, certain

    def _fewest(self, domain: Domain, most: int, budget: Budget) -> tuple[Example | None, bool]:
        """As `_lowest`, in one domain and up to this volume: a bisection for each doubt."""
        # The proof fails on purpose wherever the claim is false, and must leave something for the bisection.
        attempt = self.attempt(domain, budget.part(0.5))
        doubts = [doubt for doubt in attempt.outcome.doubts if doubt.topic.claim == self.claim]
        leads = [(doubt.obligation.broken, doubt.exact) for doubt in doubts]
        best, certain, solves = None, all(doubt.exact for doubt in doubts), 0
        for condition, exact in leads if certain else [*((test, False) for test in attempt.rare_branches), *leads]:
            least, limit = 1, most
            while least <= most and (solves := solves + 1) <= (_MOST_SOLVES if exact else _MOST_INEXACT_SOLVES):
                if not exact and self.trials.work > _MOST_INEXACT_WORK:
                    break
                limit = min(limit, most)
                example, none = attempt.example(condition, limit, budget)
                if example and self.trials.breaks(example, max(SMALL, self.trials.simulated)):
                    best, most = example, self.subject.size(example.case)[1] - 1
                else:
                    certain, least = certain and none, limit + 1
                    if least > most > SMALL and not none and best is None:
                        least, most = 1, SMALL  # a smaller one may be easier to find, or to simulate
                limit = math.isqrt(least * most) if most > 4 * least else (least + most) // 2
            certain = certain and least > most
        if best is None and not certain and attempt.sampling and most >= 1 and self.trials.work < _MOST_INEXACT_WORK:
            best = sampled(attempt, self.trials, most, _MOST_INEXACT_WORK // 4)
        return best, certain


def confirmed(trials: Trials, example: Example, minimal: bool) -> Counterexample | None:
    """The example made plain, if it breaks the claim when it is run in full."""
    example = trials.tidied(example)
    fault = trials.replayed(example, limits.SIMULATED_ELEMENTS)
    return fault and Counterexample(example, fault[1], minimal, fault[0])
