"""One attempt to prove a subject's claims in one domain, and the examples that its doubts lead to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain, cycle

from ..engine.budget import Budget
from ..engine.decide import Decider
from ..engine.discharge import discharge
from ..engine.models import find
from ..engine.obligations import Obligation, Topic
from ..engine.points import Point, Points, meeting
from ..engine.records import Records
from ..engine.solver import Solver
from ..symbolic import terms as T
from ..symbolic.naming import is_part
from ..symbolic.printing import names_in, show
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool
from .evidence import Stuck
from .rare import rare_branches
from .subject import Domain, Example, Subject

SMALL, LARGE = 1 << 20, 1 << 25  # a volume that is quick to simulate, and one that takes patience
_POINTS, _MORE_POINTS = 160, 1200
_FEW = 32
_RARE_STEPS, _RARE_COPIES = 600_000, 8  # each copy gets values of its own for the core and the step


class Attempt:
    """`outcome` has the doubts. Without `sampling`, no case is ever drawn at random."""

    def __init__(
        self,
        subject: Subject,
        domain: Domain,
        wanted: Callable[[Topic], bool],
        solver: Solver,
        budget: Budget,
        *,
        sampling: bool,
        every_doubt: bool = False,
        is_refuted: Callable[[Attempt, Topic, Obligation], bool] = lambda *_: False,
    ) -> None:
        self.subject, self.domain, self.sampling = subject, domain, sampling
        self.problem = subject.problem(domain, wanted)
        setting = self.problem.setting
        self.decider = Decider(setting, solver, Points(self._draw, setting.naming) if sampling else None, budget)
        # A record names no query, so a proof that is to be archived is made anew.
        remembers = solver.cache.lasts and not solver.keep
        records = Records(solver.cache, self.decider.knowledge, solver.version) if remembers else None
        self.outcome = discharge(
            self.problem,
            self.decider,
            wanted,
            every_doubt=every_doubt,
            records=records,
            is_refuted=partial(is_refuted, self),
        )
        if records:
            records.save()

    def _draw(self) -> Iterator[Point]:
        most = self.subject.most
        drawn = [*self.domain.draw(_POINTS // 2, min(most, SMALL)), *self.domain.draw(_POINTS // 2, most)]
        drawn += self.more_that_get_through(drawn, min(most, LARGE))
        return chain(drawn, self._in_rare_branches(drawn[0]) if drawn else ())

    def more_that_get_through(self, drawn: list[Point], most: int) -> list[Point]:
        """Where a subject refuses most cases, too few points would be left to say anything of the others."""
        setting = self.problem.setting
        through = T.and_(*setting.common)
        if len(meeting(drawn, through)) >= len(drawn) // 3 or T.and_(through, not self.domain.empty) is False:
            return []
        more = list(self.domain.draw(_MORE_POINTS, most))
        passed = meeting(more, through)
        if 0 < len(passed) < _POINTS:
            # Most are refused for a choice such as the dtype, so they borrow those from a point that passed.
            choices = [unknown for unknown in passed[0] if not unknown.is_bool and unknown.hi - unknown.lo < _FEW]
            mixed = [point | {x: other[x] for x in choices} for point, other in zip(more, cycle(passed))]
            passed += meeting(mixed, T.and_(through, *setting.facts, T.le(self.domain.volume, most)), or_all=False)
        return passed[:_POINTS]

    def _in_rare_branches(self, other: Point) -> Iterator[Point]:
        """`other` has values for the unknowns that the solver leaves out."""
        budget = Budget(_RARE_STEPS)
        for branch in self.rare_branches:
            for most in (SMALL, LARGE):
                if values := find(self.decider, T.and_(branch, T.le(self.domain.volume, most)), budget)[0]:
                    point = {unknown: type(value)(values.get(unknown, value)) for unknown, value in other.items()}
                    if Rewriter(dict(point))(T.and_(*self.problem.setting.facts)) is True:
                        yield from [point] * _RARE_COPIES
                    break

    @cached_property
    def rare_branches(self) -> list[Bool]:
        return rare_branches(self.problem)

    def stuck_at(self, obligation: Obligation) -> Stuck:
        """A part of a named value has a name of its own only for the proof, so here it is written out."""
        naming = self.problem.setting.naming
        claim = Rewriter({part: body for part, body in naming.definitions.items() if is_part(part)})(obligation.claim)
        return Stuck(obligation.id, obligation.place, str(self.domain), show(claim), names_in(obligation.claim))

    def example(self, condition: Bool, most: int, budget: Budget) -> tuple[Example | None, bool]:
        """An example of at most this volume that should meet the condition, or else whether there is proved none."""
        bounded = T.and_(condition, T.le(self.domain.volume, most))
        points = self.decider.points
        values, none = points.where([bounded]) if points else None, False
        if values is None:
            values, none = find(self.decider, bounded, budget)
        return None if values is None else self.domain.example(values), none
