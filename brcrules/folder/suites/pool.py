"""The cases that have been tried on a host, with what each of them reaches."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...generator.cover import Cover
from ...generator.goals import BOUNDARY, EXTRA, RULE, WEIGHTS, Target
from ...generator.score import DEVICE_SPACE
from ..calls import Call
from ..ir import Inputs, Run
from ..ir.point import AtPoint, NoValueHere
from ..ir.watching import WatchedHost
from ..proving.claims import GAP, demands
from ..proving.stated import invariants
from ..proving.subject import Followed, HostSubject
from .aims import INFECTION, Aims, failure_of, in_dtypes

# How fit a case is to be run on a device. A target is credited only to the fittest cases that reach it.
USUAL, UNUSUAL, REFUSED, FAULTY = range(4)
DEVICE_ELEMENTS = DEVICE_SPACE.max_elements
RUN_SECONDS = 10  # for one case, which takes milliseconds unless it loops


@dataclass
class Tried:
    call: Call
    fitness: int
    targets: set[Target]


class Pool:
    def __init__(self, subject: HostSubject) -> None:
        self.subject, self.aims = subject, Aims(subject.space)
        self.tried: dict[Call, Tried] = {}
        self.best: dict[Target, int] = {}  # the fitness of the best case of the space that reaches it
        self._hosts = dict(subject.hosts)
        self._traces: dict[Call, Run] = {}
        for region in subject.regions:
            self.aims.note(subject.followed[region.inputs].run, region.call({}))

    def host(self, call: Call) -> WatchedHost:
        chip = call.platform.chip
        if chip not in self._hosts:  # a case of a file may name a chip that the space leaves out
            self._hosts[chip] = WatchedHost(self.subject.code.host(chip))
        host = self._hosts[chip]
        assert isinstance(host, WatchedHost)
        return host

    def trace(self, call: Call) -> Run:
        """The run of that one case, on numbers."""
        if call not in self._traces:
            self._traces[call] = self.host(call).run(Inputs.of_call(call), call.attributes, RUN_SECONDS)
        return self._traces[call]

    def add(self, call: Call) -> Tried:
        """A case of the space."""
        if call not in self.tried:
            tried = self.tried[call] = self.attempt(call)
            for target in tuple(tried.targets):
                self.credit(tried, target)
        return self.tried[call]

    def credit(self, tried: Tried, target: Target) -> None:
        tried.targets.add(target)
        if self.tried.get(tried.call) is tried:
            self.best[target] = min(self.best.get(target, FAULTY), tried.fitness)

    def attempt(self, call: Call) -> Tried:
        """On the terms of its region where they cover it, which is much quicker than a run of its own."""
        found = self.subject.located(call) if call.attributes == self.subject.space.attributes else None
        try:
            if found and not any(demand.fatal for demand in found[0].broken_at(found[1])):
                return self._judged(call, *found)
        except NoValueHere:
            pass
        run, code = self.trace(call), self.subject.code
        self.aims.note(run, call)
        stated = invariants(code, call, run)
        return self._judged(call, Followed(run, demands(run, stated, dict.fromkeys(stated, ""))), AtPoint({}))

    def _judged(self, call: Call, followed: Followed, point: AtPoint) -> Tried:
        run, broken = followed.run, {demand.topic.claim for demand in followed.broken_at(point)}
        targets = self.aims.reached(run, call, point) | set(map(failure_of, broken - {GAP}))
        if broken:
            return Tried(call, FAULTY, targets)
        if not point.of(run.accepts):
            return Tried(call, REFUSED, targets)
        whole = any(chip.platform == call.platform for chip in self.subject.space.chips)
        if not whole or call.elements > DEVICE_ELEMENTS:
            return Tried(call, UNUSUAL, targets)
        targets |= {in_dtypes(target, call.dtypes) for target in targets if target.kind in (RULE, BOUNDARY)}
        return Tried(call, USUAL, targets)

    def cover(self, known: Collection[Target], most: int, extras: bool) -> list[tuple[Tried, list[Target]]]:
        """The most useful cases first, each with what it is credited with, from the rarest on."""
        cases, left_out = list(self.tried.values()), (INFECTION,) if extras else (INFECTION, EXTRA)
        targets = sorted(target for target in self.best if target.kind not in left_out and target not in known)
        numbers = {target: number for number, target in enumerate(targets)}
        hits = np.zeros((len(targets), len(cases)), bool)
        for k, one in enumerate(cases):
            hits[[numbers[t] for t in one.targets if t in numbers and self.best[t] == one.fitness], k] = True
        weights = np.array([WEIGHTS[target.kind] for target in targets], np.int64)
        costs = np.array([one.call.elements.bit_length() // 2 for one in cases], np.int64)
        chosen = Cover(hits, weights, costs).improve(most)
        ordered = [chosen[k] for k in Cover(hits[:, chosen], weights, costs[chosen]).fill(len(chosen))]
        rarity = np.count_nonzero(hits, axis=1)
        rows = (sorted(np.flatnonzero(hits[:, k]), key=lambda row: rarity[row]) for k in ordered)
        return [(cases[k], [targets[row] for row in own]) for k, own in zip(ordered, rows)]
