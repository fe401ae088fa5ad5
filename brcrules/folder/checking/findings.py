"""Groups the faults of many trials by place, ranks the groups, and shrinks the case of each."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...case import Shape
from ...chips import chips_of
from ..calls import Call, Fault
from ..space import FolderSpace
from .rig import Rig, Trial
from .sharing import DATA_LIMIT

_MOST_SHRUNK = 8
_MOST_STEPS = 150  # for one finding
_MOST_ELEMENTS = 12_000_000  # that the kernel may run on for one finding
_HUGE = 1 << 30
_HOST_RANK = {"no_cores": 2, "too_many_cores": 1, "invariant": 1}

Search = Generator[Call, bool, None]  # proposes calls, and is told whether each still fails


@dataclass
class Finding:
    """One fault at one place, with the best case that shows it."""

    fault: Fault
    trial: Trial
    cases: int = 1
    minimal: bool = False

    @property
    def is_of_host(self) -> bool:
        return self.fault in self.trial.tiling.faults

    def rank(self) -> tuple[int, ...]:
        """A wrong result on an everyday case comes first, and the block count of an empty tensor last."""
        harm = self.fault.details.get("rank", _HOST_RANK.get(self.fault.kind, 0))
        # A stray access is nearer the cause than the wrong values that follow from it.
        is_symptom = self.fault.claim in ("reads_match_broadcast", "written_once")
        return oddness(self.trial.call), harm // 2, is_symptom, harm, self.trial.call.elements


def oddness(call: Call) -> int:
    """0 for an everyday call; then a count of cores that no chip has, a huge tensor, and an empty one."""
    if call.elements == 0:
        return 3
    if call.elements >= _HUGE:
        return 2
    return int(call.platform.cores not in (chip.cores for chip in chips_of(call.platform.device.soc)))


def _size(call: Call) -> tuple[int, ...]:
    # A fault that [1] shows too should not look like a matter of rank 0.
    return oddness(call), call.elements, () in call.shapes, sum(map(len, call.shapes)), -call.platform.cores


def _identity(fault: Fault) -> tuple[str, ...]:
    """A hang is caught on any line of its loop, so its file is its place."""
    place = fault.where.rpartition(":")[0] if fault.kind == "hang" else fault.where
    return fault.severity, fault.claim, fault.kind, place


def grouped(trials: Iterable[Trial]) -> list[Finding]:
    findings: dict[tuple[str, ...], Finding] = {}
    for trial in trials:
        for identity, fault in {_identity(fault): fault for fault in reversed(trial.faults)}.items():
            if (known := findings.get(identity)) is None:
                findings[identity] = Finding(fault, trial)
                continue
            known.cases += 1
            if _size(trial.call) < _size(known.trial.call):
                known.fault, known.trial = fault, trial
    return sorted(findings.values(), key=Finding.rank)


def shrink(rig: Rig, space: FolderSpace, findings: Sequence[Finding]) -> None:
    """Give the worst findings smaller cases. They are searched in step, since each batch costs a process."""
    for one in findings:
        one.minimal = one.trial.call.elements <= 1 and max(map(len, one.trial.call.shapes)) <= 1
    chosen = [one for one in findings if one.fault.claim != "terminates" and one.trial.call.elements][:_MOST_SHRUNK]
    searches = [_Shrinking(one, space) for one in chosen]
    costly = [search for search in searches if search.is_costly]
    searches = [search for search in searches if search not in costly[1:]]
    while searches := [search for search in searches if search.proposal]:
        rig.plan([search.proposal for search in searches if search.proposal])
        for search in searches:
            search.step(rig)


class _Shrinking:
    def __init__(self, finding: Finding, space: FolderSpace) -> None:
        self.finding, self.space = finding, space
        self.steps, self.elements = _MOST_STEPS, _MOST_ELEMENTS
        run = finding.trial.run
        # Only a wrong value needs data, and addresses alone are ten times as fast.
        needs_data = finding.fault.claim == "reads_match_broadcast" or bool(
            run and run.with_data and self.best.elements < 1 << 17
        )
        self.data_limit = DATA_LIMIT if needs_data else 0
        self.search = self._search()
        self.proposal = next(self.search, None)

    @property
    def best(self) -> Call:
        return self.finding.trial.call

    def step(self, rig: Rig) -> None:
        call, finding = self.proposal, self.finding
        assert call is not None
        if not finding.is_of_host:
            rig.run([call], self.data_limit)
            self.elements -= call.elements if self.data_limit else min(call.elements // 10, _MOST_ELEMENTS // 6)
        trial = rig.trials[call]
        again = next((fault for fault in trial.faults if _identity(fault) == _identity(finding.fault)), None)
        if again:
            finding.fault, finding.trial = again, trial
        self.steps -= 1
        try:
            proposal = self.search.send(again is not None)
            self.proposal = proposal if self.steps > 0 and self.elements > 0 and not rig.has_given_up else None
        except StopIteration:
            self.proposal, finding.minimal = None, not (rig.has_given_up or self.is_costly)

    @property
    def is_costly(self) -> bool:
        """Each run of the kernel on a huge case takes a large part of a second, which is too much for a bisection."""
        return not self.finding.is_of_host and self.best.elements >= _HUGE

    def _to_a_wrap(self) -> Search:
        """Such a fault usually starts where 32 bits wrap, so try just past the power of two below."""
        if rank := max(map(len, self._shapes), default=0):
            axis = max(range(-rank, 0), key=self._extent)
            wrap = 1 << min(32, self.best.elements.bit_length() - 1)
            if (extent := wrap * self._extent(axis) // self.best.elements + 1) < self._extent(axis):
                yield self._with(self._resized(axis, extent))

    def _search(self) -> Search:
        """Move to a real chip, lower the rank, then each extent; and again, until nothing more is gained."""
        before = None
        while before != self.best:
            before = self.best
            for call in self._on_a_real_chip():
                if (yield call):
                    break
            for shapes in self._of_lower_rank():
                if self.space.holds(shapes) and (yield self._with(shapes)):
                    break
            else:
                if self.is_costly:
                    yield from self._to_a_wrap()
                    return
                for axis in range(-max(map(len, self._shapes), default=0), 0):
                    yield from self._bisect(axis)

    @property
    def _shapes(self) -> list[Shape]:
        return [self.best.shapes[k] for k in self.space.free]

    def _with(self, shapes: Sequence[Shape]) -> Call:
        return self.space.call(shapes, self.best.dtypes, self.best.platform)

    def _on_a_real_chip(self) -> Iterator[Call]:
        platform, shapes = self.best.platform, self._shapes
        own = next(chip.platform for chip in self.space.chips if chip.platform.chip == platform.chip)
        if oddness(self.best) != 1 or platform.cores >= own.cores:
            return
        for real in dict.fromkeys((own, replace(own, ub=platform.ub))):
            yield replace(self.best, platform=real)
            rank = max(map(len, shapes), default=0)
            # The same work for each core.
            scaled = self._resized(-rank, self._extent(-rank) * own.cores // platform.cores) if rank else shapes
            if self.space.holds(scaled) and (call := self._with(scaled)).elements <= DATA_LIMIT:
                yield replace(call, platform=real)

    def _of_lower_rank(self) -> Iterator[list[Shape]]:
        shapes = self._shapes
        rank = max(map(len, shapes), default=0)
        if rank > 1 and len(set(shapes)) == 1:
            yield [(self.best.elements,)] * len(shapes)
        for axis in range(-rank, 0) if rank > 1 else ():
            yield [tuple(extent for k, extent in enumerate(shape, -len(shape)) if k != axis) for shape in shapes]

    def _extent(self, axis: int) -> int:
        return max(shape[axis] for shape in self._shapes if len(shape) >= -axis)

    def _resized(self, axis: int, extent: int) -> list[Shape]:
        """An input that is broadcast along this axis stays so."""
        old = self._extent(axis)
        return [
            tuple(extent if (k, own) == (axis, old) else own for k, own in enumerate(shape, -len(shape)))
            for shape in self._shapes
        ]

    def _bisect(self, axis: int) -> Search:
        """The fault need not be monotonic in the size, so this finds a size that fails where one less does not."""
        good = 0
        for extent in (1, 2, 3):
            if extent < self._extent(axis) and not (yield self._with(self._resized(axis, extent))):
                good = extent
        if self._extent(axis) - 1 <= good or not (yield from self._can_fall(axis)):
            return
        while (bad := self._extent(axis)) - good > 1:
            middle = (good + bad) // 2
            if not (yield self._with(self._resized(axis, middle))):
                good = middle

    def _can_fall(self, axis: int) -> Generator[Call, bool, bool]:
        """Whether a smaller size fails. Some of those tried keep the tail, for a fault that depends on it."""
        extent = self._extent(axis)
        for smaller in (extent % 64, extent % 1024, extent // 2, extent - extent // 1024 * 512, extent - 1):
            if 3 < smaller < extent and (yield self._with(self._resized(axis, smaller))):
                return True
        return False
