"""An operator's host, on a space, as a subject for the prover."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, product
from typing import Any

from ... import limits
from ...case import Case, Shape, broadcast_shape
from ...chips import CORES, FITS_CHIP, UB
from ...engine.obligations import Obligation, Problem, Setting, Task, Topic
from ...errors import BrcError
from ...prover.subject import UNREACHED, Example, Seen
from ...symbolic import terms as T
from ...symbolic.terms import Bool
from ..calls import Call
from ..code import OperatorCode
from ..definition import ChipConfig
from ..ir import Gap, Inputs, Place, Run, SymbolicHost
from ..ir.inputs import bits_of
from ..ir.point import AtPoint, NoValueHere
from ..space import FolderSpace
from .claims import GAP, NO_CRASH, SAYS, WRAPS, Demand, Invariant, at_some_turn, demands
from .patterns import count_patterns, distinct, part_of, pattern_of, patterns
from .regions import HostRegion, case_of, regions, usual_regions
from .stated import invariants

PLANNED = "<a plan>"
_STOPS = ("no_division_by_zero", NO_CRASH, FITS_CHIP)  # after these no wrong plan is made


@dataclass(frozen=True, eq=False)
class Followed:
    """A region's run, and what is asked of it."""

    run: Run
    demands: list[Demand]
    stated: Mapping[str, Invariant] = field(default_factory=dict)

    @cached_property
    def sought(self) -> dict[str, Bool]:
        """What some case must reach, or a proof is vacuous: a plan, and one that each invariant speaks of."""
        return {PLANNED: self.run.accepts, **{name: one.applies for name, one in self.stated.items()}}

    @cached_property
    def _faults(self) -> list[tuple[Demand, Bool]]:
        return [(demand, at_some_turn(demand.broken, self.run.turns)) for demand in self.demands]

    def broken_at(self, point: AtPoint) -> list[Demand]:
        """What one case breaks, up to its first fatal fault."""
        broken = []
        for demand, condition in self._faults:
            if point.of(condition):
                broken.append(demand)
                if demand.fatal:
                    break
        return broken

    @property
    def outline(self) -> tuple[Hashable, int]:
        """What is asked, and the bits of the unknowns in it."""
        asked = tuple((demand.topic, demand.broken) for demand in self.demands)
        return (*self.sought.items(), asked), bits_of([*self.sought.values(), *(broken for _, broken in asked)])


class HostSubject:
    """Every region is run at once, by the `deadline` in CPU time. `hosts` has one for each chip of the space.

    A region is cut into its broadcast patterns if the host has too many paths in it, or its rank is `by_pattern` or
    more. One that `needs_patterns` picks is always cut, on every axis.
    """

    def __init__(
        self,
        code: OperatorCode,
        space: FolderSpace,
        hosts: Mapping[ChipConfig, SymbolicHost],
        deadline: float,
        chosen: Callable[[HostRegion], bool] = lambda _: True,
        by_pattern: int | None = None,
        needs_patterns: Callable[[HostRegion], bool] = lambda _: False,
    ) -> None:
        self.code, self.space, self.hosts, self.most = code, space, hosts, space.max_elements
        self.by_pattern = by_pattern  # the lowest rank from which that is done
        self.regions: list[HostRegion] = []
        self.settled: set[Topic] = set()  # refuted already, so that the prover need not look at them
        self.followed: dict[Inputs, Followed] = {}
        self.region_of: dict[Inputs, HostRegion] = {}
        self._by_key: dict[tuple[object, ...], HostRegion] = {}
        self._cut_wholly: dict[tuple[object, ...], bool] = {}  # for each region that is cut
        self._deadline = deadline
        self._given_up: Gap | None = None
        stated = code.folder.settings.invariants
        self._places = {name: code.folder.setting_place(name) for name in stated}
        for name in stated.keys() & SAYS.keys():
            raise BrcError(f"{self._places[name]}: `{name}` is a built-in claim, so an invariant needs another name")
        for _, same_rank in groupby(filter(chosen, regions(code, space)), lambda region: region.rank):
            self._follow_rank(list(same_rank), needs_patterns)
        self._distinct = distinct(self.regions, lambda region: self.followed[region.inputs].outline)

    def up_to(self, elements: int, claim: str) -> HostSubject:
        """The smaller cases of those regions in which the claim may fail."""
        asked = (
            r for r in self._distinct if any(self.rests_on(claim, d.topic) for d in self.followed[r.inputs].demands)
        )
        # Regions that share an outline may still differ behind a gap, which the smaller cases may get past.
        unknown = (r for r in self.regions if self.followed[r.inputs].run.gaps)
        keys, space = set(map(self._key_of, (*asked, *unknown))), replace(self.space, max_elements=elements)
        deadline = next(iter(self.hosts.values())).solver.deadline
        return HostSubject(self.code, space, self.hosts, deadline, lambda r: self._key_of(r) in keys, self.by_pattern)

    def _key_of(self, region: HostRegion) -> tuple[object, ...]:
        return self._key(region.chip.platform.chip, region.dtypes, region.inputs.shapes, region.empty)

    def _follow_rank(self, same_rank: list[HostRegion], needs_patterns: Callable[[HostRegion], bool]) -> None:
        rank = same_rank[0].rank
        runs: dict[HostRegion, Run] = {}
        wholly = {region: needs_patterns(region) for region in same_rank}
        for region in same_rank if self.by_pattern is None or rank < self.by_pattern else ():
            may_be_cut = rank > 1 and self.space.broadcast and not self._given_up
            if wholly[region] and (runs or not may_be_cut or region.empty):
                continue
            runs[region] = run = self._run(region, limits.HOST_MERGED_SEGMENTS * may_be_cut)
            if may_be_cut and run.segments > limits.HOST_MERGED_SEGMENTS:
                self.by_pattern, self._given_up, runs = rank, None, {}
                break
        cut = [region for region in same_rank if wholly[region] or region not in runs]
        if len(self.regions) + sum(count_patterns(region, wholly[region]) for region in cut) > limits.HOST_PATTERNS:
            reason = f"each broadcast pattern is followed apart, and rank {rank} has too many; lower --rank"
            self._given_up = self._given_up or Gap(Place("op_host", 0), (), reason)
        # The dtypes of one pattern follow each other, so that the host soon sees which calls they have in common.
        for (is_cut, *_), alike in groupby(same_rank, lambda one: (one in cut, wholly[one], one.inputs.shapes)):
            group = list(alike)
            if not is_cut or self._given_up:
                for region in group:
                    self._add(self._key_of(region), region, runs.get(region) or self._run(region))
                continue
            self._cut_wholly |= dict.fromkeys(map(self._key_of, group), wholly[group[0]])
            for pattern, region in product(patterns(group[0], wholly[group[0]]), group):
                if part := part_of(self.code, region, pattern):
                    self._add((*self._key_of(region), pattern), part, self._run(part))

    def _run(self, region: HostRegion, segments: int = 0) -> Run:
        if self._given_up:  # what is too much at one rank is so at the next
            return Run(region.inputs, gaps=[self._given_up], given_up=True)
        host = self.hosts[region.chip.platform.chip]
        run = host.run(region.inputs, self.space.attributes, self._deadline - time.process_time(), segments)
        self._given_up = replace(run.gaps[-1], guard=()) if run.given_up else None
        return run

    def _add(self, key: tuple[object, ...], region: HostRegion, run: Run) -> None:
        call = Call((), region.dtypes, region.chip.platform, self.space.attributes)
        stated = invariants(self.code, call, run)
        self.followed[region.inputs] = Followed(run, demands(run, stated, self._places), stated)
        self.region_of[region.inputs] = self._by_key[key] = region
        self.regions.append(region)

    @staticmethod
    def _key(chip: ChipConfig, dtypes: object, shapes: Sequence[Sequence[object]], empty: bool) -> tuple[object, ...]:
        return chip, dtypes, tuple(map(len, shapes)), empty

    @cached_property
    def claims(self) -> list[str]:
        """`no_crash` is a claim only of a host that has some way to abort."""
        aborts = any(demand.topic.claim == NO_CRASH for one in self.followed.values() for demand in one.demands)
        return [*self.code.folder.settings.invariants, *(name for name in SAYS if aborts or name != NO_CRASH)]

    def domains(self) -> Sequence[HostRegion]:
        return self._distinct

    def usual_domains(self) -> Iterator[Sequence[HostRegion]]:
        return usual_regions(self._distinct)

    def problem(self, domain: Any, wanted: Callable[[Topic], bool]) -> Problem:
        followed = self.followed[domain.inputs]
        tasks = [Task(demand.topic, demand.obligation) for demand in followed.demands]
        tasks = [task for task in tasks if task.topic and task.topic not in self.settled and wanted(task.topic)]
        for name, reached in followed.sought.items():
            if reached is not False:
                tasks.append(Task(Topic(UNREACHED, name), Obligation("no case is taken", (), T.not_(reached))))
        return Problem(self.setting(domain), tasks)

    def setting(self, region: HostRegion) -> Setting:
        pins = [T.eq(unknown, value) for unknown, value in region.pinned]
        return Setting([*region.inputs.facts, *pins], given=pins)

    def rests_on(self, claim: str, topic: Topic) -> bool:
        """Past a gap nothing is known, and past undefined behaviour the compiled code goes on with any value."""
        undefined = topic.claim in SAYS and topic.claim not in _STOPS and topic.part != WRAPS
        return topic.claim in (claim, GAP) or undefined

    def needs_simulation(self, claim: str) -> bool:
        return False

    def located(self, call: Call) -> tuple[Followed, AtPoint] | None:
        """The run that covers a call, and the call as a point of it; None if the call is outside the space."""
        free = [call.shapes[k] for k in self.space.free]
        key = self._key(call.platform.chip, call.dtypes, call.shapes, any(0 in shape for shape in free))
        if key in self._cut_wholly:
            key = (*key, pattern_of(call.shapes, self.space.free, self._cut_wholly[key]))
        if (region := self._by_key.get(key)) is None:
            return None
        inputs, case = region.inputs, call.case()
        values = inputs.values(case)
        point = AtPoint(values)
        inside = all(x.is_bool or x.lo <= value <= x.hi for x, value in values.items())
        if inside and inputs.case(values).shapes == call.shapes and point.meets((*inputs.facts, *inputs.assumed)):
            return self.followed[inputs], point
        return None

    def observe(self, examples: Iterable[Example], simulated: int = 0) -> Iterator[Seen]:
        """On the terms, which is far quicker than a process. What is reported is then replayed natively."""
        for example in examples:
            seen = Seen(work=1000)
            try:
                if found := self.located(self.code.call(example.case)):
                    followed, point = found
                    broken = followed.broken_at(point)
                    seen.broken = {demand.topic: demand.says for demand in reversed(broken)}
                    seen.work += 200 * len(followed.demands) + 5000 * len(followed.run.turns)
                    if not any(demand.fatal for demand in broken):
                        seen.reached |= {name for name, reached in followed.sought.items() if point.of(reached)}
            except NoValueHere:
                seen.work *= 100
            yield seen

    def extents(self, case: Case) -> Shape:
        return broadcast_shape([(), *(case.shapes[k] for k in self.space.free)])

    def size(self, case: Case) -> tuple[int, int]:
        extents = self.extents(case)
        return len(extents), math.prod(filter(None, extents))

    def reshaped(self, case: Case, back: int, change: Callable[[int], Shape]) -> Case:
        """The case with one axis, counted from the last, changed in each free input that has it."""
        shapes = list(case.shapes)
        for k in self.space.free:
            if (at := len(shapes[k]) - back) >= 0:
                shapes[k] = (*shapes[k][:at], *change(shapes[k][at]), *shapes[k][at + 1 :])
        return replace(case, shapes=tuple(shapes))

    def smaller(self, case: Case) -> Iterator[Case]:
        extents = self.extents(case)
        if len(extents) > 1 and not self.space.broadcast:
            flat = (*(1,) * (self.space.rank[0] - 1), math.prod(extents))
            shapes = tuple(self.space.fixed.get(k, flat) for k in range(self.space.inputs))
            yield from [replace(case, shapes=shapes)] if len(flat) < len(extents) else []
        for back in range(1, len(extents) + 1):
            yield self.reshaped(case, back, lambda _: ())
        for sizes in zip(*((1, 2, math.isqrt(n), n // 2, n * 7 // 8, n - 1) for n in reversed(extents))):
            for back, size in enumerate(sizes, 1):
                if 0 < size < extents[-back]:
                    yield self.reshaped(case, back, lambda n, size=size: (min(n, size),))  # type: ignore[misc]

    def plainer(self, case: Case) -> Iterator[Case]:
        """The whole chip, and the first of the operator's dtypes."""
        call = self.code.call(case)
        chip = next(chip for chip in self.space.chips if chip.platform.chip == call.platform.chip)
        for name, usual in ((CORES, chip.cores[1]), (UB, chip.ub[1])):
            if case.params[name] != usual:
                yield replace(case, params={**case.params, name: usual})
        for dtypes in chip.combinations[: chip.combinations.index(call.dtypes)]:
            yield case_of(replace(call, dtypes=dtypes))
