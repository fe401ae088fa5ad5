"""Decides a subject's claims over a whole space: samples first, then a proof per region, then smallest examples."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..evaluate.region import Region
from ..jobs import run_tasks
from ..language.trace import OVERFLOW
from ..space import Space
from .samples import SAMPLED_STEPS, samples, usual_space
from .smallest import Counterexample, Hunt, example_where
from .solver import Solver
from .subject import Example, Seen, Subject
from .survey import Wanted

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and how much there is
_SIMULATED = 1 << 16
_MOST_DOUBTS = 3
_PATIENCE = 12_000_000  # for one search for an example, in the solver's steps


@dataclass
class Findings:
    """A claim or check with no entry in `doubts` or `broken` holds in every region."""

    broken: dict[str, Example] = field(default_factory=dict)
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)
    doubts: dict[tuple[str, str], str] = field(default_factory=dict)  # (name, node): where the proof stuck
    doubted: Counter[tuple[str, str]] = field(default_factory=Counter)  # and in how many regions
    reached: dict[str, Example] = field(default_factory=dict)
    may_reach: set[str] = field(default_factory=set)
    hiders: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    proofs: dict[str, str] = field(default_factory=dict)
    timed_out: bool = False

    def note(self, example: Example, seen: Seen) -> None:
        self.broken = dict.fromkeys(seen.broken, example) | self.broken
        self.reached = dict.fromkeys(sorted(seen.reached), example) | self.reached

    def add(self, other: Findings) -> None:
        self.broken, self.reached = other.broken | self.broken, other.reached | self.reached
        self.doubts = other.doubts | self.doubts
        self.doubted.update(other.doubts.keys())
        self.counterexamples |= other.counterexamples
        self.may_reach |= other.may_reach
        self.proofs |= other.proofs
        self.timed_out |= other.timed_out
        for name, hiders in other.hiders.items():
            self.hiders[name] |= hiders


class Investigation:
    def __init__(self, subject: Subject, space: Space, wanted: Wanted, names: list[str], solver: Solver) -> None:
        self.subject, self.space, self.wanted, self.names, self.solver = subject, space, wanted, names, solver
        self.found = Findings()

    def run(self, jobs: int, progress: Progress | None) -> Findings:
        found, count = self.found, len(self.subject.regions(self.space))
        self._sample()
        self._stage("proving", self._prove, ((k, self._still_wanted()) for k in range(count)), count, jobs, progress)
        broken = [(name, found.broken[name]) for name in self.names if name in found.broken]
        self._stage("shrinking", self._shrink, iter(broken), len(broken), jobs, progress)
        for name, _ in broken:
            if name not in found.counterexamples:
                found.doubts.setdefault((name, ""), "by a case that broke one step but passed the simulator")
        return found

    def _stage(
        self,
        label: str,
        work: Callable[[Any], Findings],
        tasks: Iterator[Any],
        count: int,
        jobs: int,
        progress: Progress | None,
    ) -> None:
        def task(argument: Any) -> Findings:
            self.solver.patience = math.inf
            try:
                found = work(argument)
            finally:
                self.solver.cache.close()  # no connection may cross a fork
            found.proofs, self.solver.proofs = self.solver.proofs, {}
            found.timed_out = self.solver.timed_out
            return found

        self.solver.cache.close()
        if progress:
            progress(label, 0, count)
        for done, found in enumerate(run_tasks(task, tasks, min(jobs, count)), 1):
            self.found.add(found)
            if progress:
                progress(label, done, count)

    def _sample(self) -> None:
        """A false claim is far cheaper to refute by luck than to fail to prove."""
        usual, everything = usual_space(self.subject.pack, self.space), self.space.max_elements
        rounds = [(usual, 160, 1 << 28, 0), (self.space, 100, everything, 0)]
        if any(map(self.subject.needs_simulation, self.names)):
            rounds.append((self.space, 100, _SIMULATED, _SIMULATED))
        for space, count, most, simulated in rounds:
            regions, steps = self.subject.regions(space), 0
            drawn = (samples(region, 1 if region.empty else count // len(regions) + 1, most) for region in regions)
            for example in map(Example, chain.from_iterable(drawn)):
                self.found.note(example, seen := self.subject.observe(example, simulated))
                if (steps := steps + seen.steps) > SAMPLED_STEPS:
                    break

    def _still_wanted(self) -> Wanted:
        found, wanted = self.found, self.wanted
        # What is in doubt can no longer be proved. It stays open for a few regions, for a counterexample,
        # unless something is refuted already and it is slow to try: a check or a kernel's property.
        refuted = not found.broken.keys().isdisjoint(self.names)
        closed = {
            (name, node)
            for (name, node), count in found.doubted.items()
            if count >= _MOST_DOUBTS or (refuted and (node or self.subject.needs_simulation(name)))
        }
        claims = wanted.claims - found.broken.keys() - {name for name, _ in closed}
        provable = (name for name in self.names if name not in found.broken and (name, "") not in closed)
        checks = [needs for name in provable if (needs := self.subject.checks_for([name])).isdisjoint(closed)]
        unreached = wanted.unreached - found.reached.keys()
        return Wanted(claims, frozenset().union(*checks), unreached, wanted.kernels, refuted=refuted)

    def _prove(self, task: tuple[int, Wanted]) -> Findings:
        number, wanted = task
        region: Region = self.subject.regions(self.space)[number]
        survey, found = self.subject.survey(region, self.solver, wanted), Findings()
        found.may_reach, found.hiders = set(survey.may_reach), survey.hiders
        for doubt in reversed(survey.doubts):
            found.doubts[doubt.name, doubt.node] = (
                f"at {doubt.place}, with {region}" if doubt.place else f"with {region}"
            )
        for name in dict.fromkeys(doubt.name for doubt in survey.doubts):
            doubts = [doubt for doubt in survey.doubts if doubt.name == name]
            self.solver.patience = _PATIENCE / (4 if wanted.refuted else 1)
            sought = name in self.names and name not in found.broken
            if sought and (example := Hunt(self.subject, name).first(survey.decider, doubts)):
                found.note(example, self.subject.observe(example))  # it may break other claims too
                found.broken[name] = example
        for name, conditions in survey.may_reach.items():
            never, self.solver.patience = True, _PATIENCE
            for condition in conditions:
                example, none = (None, False) if name in found.reached else example_where(survey.decider, condition)
                never &= none
                if example:
                    found.note(example, self.subject.observe(example))
            if never:
                found.may_reach.remove(name)
        return found

    def _shrink(self, task: tuple[str, Example]) -> Findings:
        name, example = task
        checks = frozenset(c for c in self.wanted.checks if c[0] == name or c[0] != OVERFLOW)
        is_check = any(c[0] == name for c in checks)
        kernels = self.wanted.kernels and (is_check or self.subject.needs_simulation(name))
        wanted = Wanted(self.wanted.claims & {name}, checks, frozenset(), kernels, every_doubt=True)
        self.solver.patience = _PATIENCE * min(1, 4 / len(self.found.broken.keys() & {*self.names}))
        smallest = Hunt(self.subject, name).smallest(example, self.space, self.solver, wanted)
        return Findings(counterexamples={name: smallest} if smallest else {})
