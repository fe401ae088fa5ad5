"""Has the prover decide a host's claims, and finds up to which size those hold that fail only at great ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...engine.solver import Solver
from ...prover import investigate
from ...prover.evidence import Counterexample, Evidence
from ...prover.investigate import Progress
from ...prover.subject import Example
from .great_sizes import GREAT, great_faults
from .subject import PLANNED, HostSubject

_FEW_REGIONS = 24  # are proved sooner than workers are started
_MOST_DESCENTS = 4


@dataclass
class Inquiry:
    solver: Solver
    jobs: int
    progress: Progress | None

    def __post_init__(self) -> None:
        self.sizes: dict[str, int] = {}  # for a refuted claim, the number of elements up to which it is proved
        self.smaller: list[HostSubject] = []  # which may have been followed further than the whole

    def evidence(self, subject: HostSubject, claims: Sequence[str], descents: int = _MOST_DESCENTS) -> Evidence:
        great = {claim: great_faults(subject, claim) if investigate.SAMPLING else {} for claim in claims}
        subject.settled = {topic for faults in great.values() for topic in faults}
        others = [claim for claim in claims if not great[claim]]
        workers = self.jobs if len(subject.domains()) > _FEW_REGIONS else 1
        found = Evidence()
        if others:
            stated = [claim for claim in others if claim in subject.code.folder.settings.invariants]
            sought = [PLANNED, *stated] if descents == _MOST_DESCENTS else []
            found = investigate.investigate(subject, others, sought, self.solver, workers, self.progress)
        for claim, faults in great.items():
            found.broken.update({topic: Example(case) for topic, case in faults.items()})
            if places := [Counterexample(Example(case), "", False, topic) for topic, case in faults.items()]:
                found.counterexamples[claim], found.elsewhere[claim] = places[0], places[1:]
            if claim in found.counterexamples and descents:
                self._look_below(subject, claim, found, descents)
        return found

    def _look_below(self, subject: HostSubject, claim: str, found: Evidence, descents: int) -> None:
        first = found.counterexamples[claim]
        rank, volume = subject.size(first.example.case)
        if volume <= GREAT:
            return
        smaller = subject.up_to(volume - 1, claim)
        self.smaller.append(smaller)
        below = self.evidence(smaller, [claim], descents - 1)
        found.proofs |= below.proofs
        if lesser := below.counterexamples.get(claim):
            if not first.minimal:  # which it is if it is the least on a whole chip
                found.counterexamples[claim] = lesser
                found.elsewhere[claim] = [
                    one for one in (first, *found.elsewhere.get(claim, ())) if one.topic != lesser.topic
                ]
        elif not any(smaller.rests_on(claim, topic) for topic in below.failed):
            self.sizes[claim] = volume - 1
            found.counterexamples[claim] = replace(
                first, minimal=first.minimal or rank <= max(1, subject.space.rank[0])
            )
