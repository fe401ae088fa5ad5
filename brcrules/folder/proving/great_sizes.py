"""Faults that show only at great sizes, as when a 32-bit field wraps.

Terms with wraps in them are hard for a solver. So the least failing size is sought by trial, and the host is then
followed again on the sizes below it, where the wraps are gone. A proof there makes the counterexample the smallest,
and says up to which size the claim holds.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...case import Case
from ...chips import CORES
from ...engine.obligations import Topic
from ...prover.subject import Example
from .regions import HostRegion
from .subject import HostSubject

GREAT = 1 << 16
_SAMPLES = 24  # in each region that has something to break
_MOST_REGIONS = 40
_MOST_PLACES = 6


def great_faults(subject: HostSubject, claim: str) -> dict[Topic, Case]:
    """The least case that was found for each place, least first; or nothing, if the claim also fails on small ones."""
    trials = _Descent(subject, claim)
    regions = [r for r in subject.domains() if any(d.topic.claim == claim for d in subject.followed[r.inputs].demands)]
    for region in regions[:_MOST_REGIONS]:
        trials.explore(region)
        if trials.least <= GREAT:
            return {}
    ordered = sorted(trials.found.items(), key=lambda fault: subject.size(fault[1])[::-1])
    return {topic: trials.tidied(case, topic) for topic, case in ordered[:_MOST_PLACES]}


class _Descent:
    def __init__(self, subject: HostSubject, claim: str) -> None:
        self.subject, self.claim = subject, claim
        self.found: dict[Topic, Case] = {}
        self.least = subject.most + 1

    def _topics(self, case: Case) -> list[Topic]:
        (seen,) = self.subject.observe([Example(case)])
        return [topic for topic in seen.broken if topic.claim == self.claim]

    def _fails(self, case: Case) -> bool:
        topics, volume = self._topics(case), self.subject.size(case)[1]
        for topic in topics:
            if topic not in self.found or volume < self.subject.size(self.found[topic])[1]:
                self.found[topic] = case
        self.least = min(self.least, volume) if topics else self.least
        return bool(topics)

    def explore(self, region: HostRegion) -> None:
        """Only a case that is smaller than the least so far is worth a descent."""
        most = self.least - 1
        cases = [region.example(point).case for point in region.draw(2 if region.empty else _SAMPLES, most)]
        failing = [case for case in (*cases, *self._largest(region, most)) if self._fails(case)]
        if not failing or self.least <= GREAT:
            return
        case = min(failing, key=self.subject.size)
        for cores in dict.fromkeys((case.params[CORES], *region.chip.cores)):
            if self._fails(other := replace(case, params={**case.params, CORES: cores})):
                case = self._lowered(other)

    def _largest(self, region: HostRegion, most: int) -> Iterator[Case]:
        if region.rank and not region.empty:
            case = self.subject.reshaped(region.example({}).case, 1, lambda _: (most,))
            yield from (replace(case, params={**case.params, CORES: cores}) for cores in region.chip.cores)

    def _lowered(self, case: Case) -> Case:
        """A bisection on each extent in turn."""
        for back in range(self.subject.size(case)[0], 0, -1):
            low, high = 1, self.subject.extents(case)[-back]
            while low < high:
                middle = 1 if low == 1 else (low + high) // 2
                if self._fails(smaller := self.subject.reshaped(case, back, lambda n: (min(n, middle),))):  # noqa: B023
                    case, high = smaller, middle
                else:
                    low = middle + 1
        return case

    def tidied(self, case: Case, topic: Topic) -> Case:
        while plainer := next((one for one in self.subject.plainer(case) if topic in self._topics(one)), None):
            case = plainer
        return case
