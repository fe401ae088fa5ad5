"""Carries out moves between GM and one core's UB, and reports those that leave their bounds.

It knows no transfer by name. Each comes down to a Move, which says what is read and written at each point of a grid.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import BrcError
from ..language.instructions import IN_BOUNDS, WRITTEN_ONCE, move_of
from ..language.values import Slot
from . import grids
from .findings import Violations
from .grids import Known
from .memory import (
    BAD_BROADCAST,
    FILLER,
    OTHER_WIDTH,
    OUTSIDE,
    OVERLAP,
    RESULT,
    SOUND,
    Array,
    Buffer,
    Held,
    Where,
    combined,
)
from .values import RealValues


class Stored(NamedTuple):
    """What a transfer writes inside an output. Each source comes with the input that it stands for, if any."""

    where: Where
    sources: list[tuple[int | None, Held]]


class _Points(NamedTuple):
    """The points of a grid whose target is in bounds: a run of them in row-major order, or those that `kept` marks."""

    extents: Sequence[int]
    first: int
    last: int
    kept: Array = None


class Machine:
    def __init__(
        self,
        inputs: Sequence[Known],
        allowance: int,
        equal_broadcast: str,
        findings: Violations,
        values: RealValues | None,
    ) -> None:
        self.allowance, self.equal_broadcast, self.findings, self.values = allowance, equal_broadcast, findings, values
        self.bytes_read = [0] * len(inputs)
        self.bytes_written = 0
        self.touched = 0  # elements, as a measure of the work done
        self.step = 0
        self._buffers: defaultdict[tuple[str | int, int], Buffer] = defaultdict(Buffer)
        self._writers: dict[int, Array] = {}  # for each element of a workspace, 1 + the core that wrote it
        self._ramp = np.arange(0, dtype=np.int32)

    def next_core(self) -> None:
        self._buffers.clear()

    def run(self, i: Known) -> Stored | None:
        move: Known = move_of(i, self.equal_broadcast)
        target = move.target
        picks = [grids.picked(source.indices) if source.indices else None for source in move.sources]
        self._check(i, move, picks)
        where, points = self._reached(target)
        sources = (
            [] if move.junk or points is None else [self._read(*pair, points) for pair in zip(move.sources, picks)]
        )
        sources = self._detached(move, sources)
        if move.spoils:
            self._spoil(move.spoils, where if isinstance(target.place, Slot) else None)
        if points is None:
            return None
        if not isinstance(target.place, Slot):
            count = where.stop - where.start if isinstance(where, slice) else len(where)
            self.bytes_written += count * target.size
            if target.place.is_output:
                return Stored(where, [(access.owner, held) for access, held in zip(move.sources, sources)])
            self._claim_workspace(i, where)
        held = Held(BAD_BROADCAST, {}) if move.junk else combined(sources)
        if self.values and i.operation:
            held = held._replace(values=self.values.computed(i, sources))
        if not isinstance(where, slice):
            _, places, hits = np.unique(where, return_inverse=True, return_counts=True)
            held = held.spoiled(hits[places] > 1, OVERLAP)
        self._buffer(target.place).write(_width(target), where, held)
        return None

    def _detached(self, move: Known, sources: list[Held]) -> list[Held]:
        """All reads come before all writes, so what is read from a slot that is also written is copied."""
        written = {access.place.name for access in (move.target, move.spoils) if access}
        return [
            held.select(np.copy) if isinstance(access.place, Slot) and access.place.name in written else held
            for access, held in zip(move.sources, sources)
        ]

    def _spoil(self, spoils: Known, covered: Where | None) -> None:
        where, points = self._reached(spoils)
        if isinstance(where, slice) and isinstance(covered, slice):
            where = slice(max(where.start, covered.stop), where.stop)
        if points and (not isinstance(where, slice) or where.start < where.stop):
            self._buffer(spoils.place).write(_width(spoils), where, Held(RESULT if covered is None else FILLER, {}))

    def _reached(self, access: Known) -> tuple[Where, _Points | None]:
        """The elements inside its place that an access touches, and the points at which it does."""
        extents, start, room = access.extents, access.start, _room(access)
        if min(extents, default=1) <= 0:
            return slice(0, 0), None
        if access.strides == (1,) or grids.is_dense(extents, access.strides):
            first, last = max(0, -start), min(prod(extents), room - start)
            if last <= first:
                return slice(0, 0), None
            self._spend(last - first)
            return slice(start + first, start + last), _Points(extents, first, last)
        extents = grids.clipped(extents, access.strides, room - start)
        places = grids.offsets_of(extents, access.strides) + grids.near(start) if self._spend(prod(extents)) else None
        if places is None or not (kept := (places >= 0) & (places < min(room, grids.FAR))).any():
            return slice(0, 0), None
        return places[kept], _Points(extents, 0, len(places), kept)

    def _read(self, access: Known, picks: Array, points: _Points) -> Held:
        held = self._fetch(access, picks, points)
        return held if access.owner is None else held.owned_by(access.owner)

    def _fetch(self, access: Known, picks: Array, points: _Points) -> Held:
        extents, strides, start, room = access.extents, access.strides, access.start, _room(access)
        _, first, last, kept = points
        self._spend(last - first)
        if picks is not None:
            offsets = picks[first:last]
        elif kept is not None:
            offsets = grids.offsets_of(points.extents, strides)[kept]
        elif (strides == (1,) or grids.is_dense(extents, strides)) and 0 <= start + first <= start + last <= room:
            return self._elements(access, slice(start + first, start + last))
        elif last - first == prod(extents) and 0 <= start <= room - access.span and min(strides, default=0) >= 0:
            return self._block(access)
        else:
            offsets = grids.offsets_between(extents, strides, first, last)
        offsets = offsets + grids.near(start)
        outside = (offsets < 0) | (offsets >= min(room, grids.FAR))
        if outside.all():
            return Held(OUTSIDE, {})
        return self._elements(access, np.where(outside, 0, offsets)).spoiled(outside, OUTSIDE)

    def _block(self, access: Known) -> Held:
        """A whole strided block that is in bounds. This is the common case, and needs no test of each offset."""
        extents, strides, start = access.extents, access.strides, access.start
        if isinstance(access.place, Slot) or access.place.scratch:
            held = self._elements(access, slice(start, start + access.span))
            return held.select(lambda array: grids.expanded(array, extents, strides))
        return self._elements(access, grids.narrow_offsets(extents, strides) + start if any(strides) else start)

    def _elements(self, access: Known, where: Where) -> Held:
        place = access.place
        if not isinstance(place, Slot) and place.size != access.size:
            return Held(OTHER_WIDTH, {})
        if isinstance(place, Slot) or place.scratch:
            return self._buffer(place).read(_width(access), where)
        if place.is_output:
            return Held(RESULT, {})
        if isinstance(where, slice):
            if where.stop - where.start > len(self._ramp):
                self._ramp = np.arange(where.stop - where.start, dtype=np.int32)
            where = self._ramp[: where.stop - where.start] + where.start
        values = self.values.of_input(place.index, where) if self.values else 0
        return Held(SOUND | 1 << place.index, {place.index: where}, values)

    def _buffer(self, place: Known) -> Buffer:
        if isinstance(place, Slot):
            copies: Known = place.copies
            return self._buffers[place.name, self.step % (copies or 1)]
        return self._buffers[place.index, 0]

    def _claim_workspace(self, i: Known, where: Where) -> None:
        """Nothing here orders the cores, so an element that two of them write holds no certain value."""
        core = (self.findings.core or 0) + 1
        if i.tensor.index not in self._writers:
            self._writers[i.tensor.index] = np.zeros(i.tensor.numel, np.int32)
        writers = self._writers[i.tensor.index]
        if (shared := (writers[where] != 0) & (writers[where] != core)).any():
            at = int(shared.argmax())
            offset = where.start + at if isinstance(where, slice) else int(where[at])
            text = f"element {offset} of the workspace `{i.tensor.name}` is also written by core {writers[offset] - 1}"
            self.findings.add(WRITTEN_ONCE, text, i, offset=offset, expected=1, found=2)
        writers[where] = core

    def _spend(self, elements: int) -> int:
        self.touched += elements
        if elements > limits.SIMULATED_TRANSFER:
            most = limits.SIMULATED_TRANSFER
            raise BrcError(f"a transfer of {elements:,} elements is over the simulator's limit of {most:,}")
        if self.touched > limits.SIMULATED_MOVES:
            raise BrcError(f"the kernel moves more than the simulator's limit of {limits.SIMULATED_MOVES:,} elements")
        return elements

    def _check(self, i: Known, move: Known, picks: Sequence[Array]) -> None:
        """Reports what is out of bounds, and counts what is read from the inputs."""
        if not move.forwards:
            found = min(number for access in move.accesses for number in access.extents + access.strides)
            self.findings.add(IN_BOUNDS, f"an extent or stride is {found}", i, expected="at least 0", found=found)
        in_gm = not isinstance(move.target.place, Slot)
        if in_gm:
            self._in_bounds(i, move.target, move.target.start, move.target.span)
        for access, offsets in zip(move.sources, picks):
            if offsets is None:
                self._in_bounds(i, access, access.start, access.span)
            elif offsets.size:
                low, high = int(offsets.min()), int(offsets.max())
                self._in_bounds(i, access, access.start + low, high - low + 1)
            if not isinstance(access.place, Slot) and access.place.index >= 0:
                self.bytes_read[access.place.index] += _distinct(access) * access.place.size
        if last := move.spoils if in_gm else move.target:
            self._in_bounds(i, last, last.start, last.span)

    def _in_bounds(self, i: Known, access: Known, start: int, span: int) -> None:
        place, room = access.place, _room(access)
        index = access.owner if access.owner is not None else i.tensor.index if i.tensor.index >= 0 else None
        if isinstance(place, Slot):
            if start < 0 or start + span > room or not place.copies:
                part = f"{span} elements" if not start else f"elements {start} to {start + span - 1}"
                has = f"holds {room}" if place.copies else "has no copies"
                text = f"touches {part} of the slot `{place.name}`, which {has}"
                self.findings.add(IN_BOUNDS, text, i, input=index, expected=f"at most {room}", found=part)
        elif start < 0 or start + span > room + (0 if place.scratch else self.allowance // place.size):
            found = f"elements {start} to {start + span - 1}"
            name = f"`{place.name}`" if place.name else "the output" if place.is_output else "the input"
            index = place.index if place.index >= 0 else None
            text = f"touches {found} in GM, but {name} has {room}"
            self.findings.add(IN_BOUNDS, text, i, input=index, offset=start, expected=f"0 to {room - 1}", found=found)


def _width(access: Known) -> int:
    return 1 if access.bit else int(8 * access.size)


def _room(access: Known) -> int:
    """How many elements its place has."""
    place: Known = access.place
    if type(place) is Slot:
        return int(8 * access.place.bytes // _width(access)) if place.copies else 0
    return int(place.numel)


def _distinct(access: Known) -> int:
    """How many elements a read of GM fetches. An axis of stride 0 counts once."""
    if access.indices:
        return int(max(0, access.indices.length))
    if len(access.extents) == 1 and access.strides[0] in (0, 1):
        return int(max(0, min(access.start + access.span, access.place.numel) - max(access.start, 0)))
    if min(access.extents, default=1) <= 0:
        return 0
    return int(prod(extent for extent, stride in zip(access.extents, access.strides) if stride))
