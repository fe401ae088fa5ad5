"""Looks for a case that breaks a claim whose proof got stuck. A claim is `unknown` only after this finds none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from ..engine.budget import Budget
from ..engine.discharge import Doubt
from ..symbolic import terms as T
from ..symbolic.terms import Bool
from .attempt import LARGE, SMALL, Attempt
from .subject import Example
from .trials import WORK, Trials

_TINY = 1 << 12
_MOST_DOUBTS, _MOST_LEADS, _MOST_BOUNDARIES = 8, 4, 40
_SIMULATED_SAMPLES, _SAMPLES = 40, 600


def hunt(attempt: Attempt, trials: Trials, doubts: Sequence[Doubt], budget: Budget) -> Example | None:
    """First where the obligations would fail, then in rare branches, at boundaries, and at random."""
    example = trials.first(_suggested(attempt, trials, doubts, budget), LARGE)
    example = example or glance(attempt, trials, attempt.rare_branches, budget)
    if example is None and attempt.sampling:
        example = trials.first(_at_boundaries(attempt, trials, doubts), LARGE)
        example = example or sampled(attempt, trials, attempt.subject.most)
    return example


def glance(attempt: Attempt, trials: Trials, conditions: Sequence[Bool], budget: Budget) -> Example | None:
    """One small example for each condition. That is much less work than the rest of a proof that cannot succeed."""
    sizes = dict.fromkeys(min(size, attempt.subject.most) for size in (_TINY, SMALL, LARGE))

    def smallest(condition: Bool) -> Example | None:
        return next(filter(None, (attempt.example(condition, size, budget)[0] for size in sizes)), None)

    return trials.first(filter(None, map(smallest, conditions)), LARGE)


def _suggested(attempt: Attempt, trials: Trials, doubts: Sequence[Doubt], budget: Budget) -> Iterator[Example]:
    most = attempt.subject.most
    for doubt in doubts[:_MOST_DOUBTS]:
        small = [min(size, most) for size in (_TINY, SMALL, LARGE)]
        sizes = dict.fromkeys([most] if doubt.exact else small if trials.simulates else [*small, most])
        leads = [doubt.obligation, *doubt.others[:_MOST_LEADS]]
        conditions = [lead.broken for lead in leads]
        if doubt.exact:  # a case ends at its first fault, so it has to get past those before this one
            conditions.append(T.and_(conditions[0], T.not_(_earlier(attempt, doubt))))
        for size in sizes:
            for condition in dict.fromkeys(conditions):
                if example := attempt.example(condition, size, budget)[0]:
                    yield example


def _earlier(attempt: Attempt, doubt: Doubt) -> Bool:
    """Where one of the doubts before this one is a fault."""
    doubts = attempt.outcome.doubts
    before = [other for other in doubts[: doubts.index(doubt)] if other.exact and other.topic.part]
    faults = (other for other in before if attempt.subject.rests_on(other.topic.claim, other.topic))
    return T.or_(*(other.obligation.broken for other in faults if other.topic != doubt.topic))


def _at_boundaries(attempt: Attempt, trials: Trials, doubts: Sequence[Doubt]) -> Iterator[Example]:
    """For each comparison that the stuck obligations depend on: a case on each side of it, and one on it."""
    points, most = attempt.decider.points, SMALL if trials.simulates else attempt.subject.most
    obligations = [lead for doubt in doubts[:_MOST_DOUBTS] for lead in (doubt.obligation, *doubt.others)]
    roots = [attempt.decider.fold(obligation.broken) for obligation in obligations]
    terms = attempt.decider.knowledge.reached(attempt.decider.knowledge.root, roots)
    compared = [term.args[-2:] for term in sorted(terms, key=lambda t: -t.id) if term.op in ("le", "eq", "min", "max")]
    sides = chain.from_iterable((T.lt(a, b), T.eq(a, b), T.lt(b, a)) for a, b in compared[:_MOST_BOUNDARIES])
    around = [*obligations[0].hypotheses, T.le(attempt.domain.volume, most)] if obligations else []
    for side in sides if points else ():
        if points and (values := points.where([*around, side])) is not None:
            yield attempt.domain.example(values)


def sampled(attempt: Attempt, trials: Trials, most: int, work: int = WORK) -> Example | None:
    count, most = (_SIMULATED_SAMPLES, min(most, SMALL)) if trials.simulates else (_SAMPLES, most)
    drawn = list(attempt.domain.draw(count, most))
    drawn += attempt.more_that_get_through(drawn, most)[:count]
    return trials.first(map(attempt.domain.example, drawn), work=work)
