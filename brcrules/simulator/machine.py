"""Carries out instructions between GM and one core's UB."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import BrcError
from ..language.instructions import WRITTEN_ONCE
from ..language.values import Instruction, Slot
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
from .routes import Route, SourceRead, follows_offset, route_of, width_of
from .values import RealValues

_all_but_offset = attrgetter(*(field.name for field in fields(Instruction) if field.name not in ("offset", "when")))
_KEPT_ELEMENTS = 1 << 22  # in the routes that are kept for later steps
_ROUTE_ELEMENTS = 1 << 10  # what a route counts for, however small


class Stored(NamedTuple):
    """What a transfer writes inside an output. Each source comes with the input that it stands for, if any."""

    where: Where
    sources: list[tuple[int | None, Held]]


class Machine:
    def __init__(
        self,
        inputs: Sequence[Known],
        allowance: int,
        equal_broadcast: str,
        findings: Violations,
        values: RealValues | None = None,
    ) -> None:
        self.allowance, self.equal_broadcast, self.findings, self.values = allowance, equal_broadcast, findings, values
        self.bytes_read = [0] * len(inputs)
        self.bytes_written = 0
        self.touched = 0  # elements, as a measure of the work done
        self.step = 0
        self._buffers: defaultdict[tuple[str | int, int], Buffer] = defaultdict(Buffer)
        self._writers: dict[int, Array] = {}  # for each element of a workspace, 1 + the core that wrote it
        self._routes: dict[object, Route] = {}
        self._kept = 0
        self._ramp = np.arange(0, dtype=np.int32)

    def next_core(self) -> None:
        self._buffers.clear()

    def run(self, i: Known) -> Stored | None:
        route = self._route(i)
        move, where, shift = route.move, route.where, i.offset - route.offset
        target, to_ub = move.target, isinstance(move.target.place, Slot)
        sources = [self._read(i, move, reading, shift) for reading in route.readings]
        if route.spoils is not None:
            garbage = Held(FILLER if to_ub else RESULT, {})
            self._buffer(move.spoils.place).write(width_of(move.spoils), route.spoils, garbage)
        if where is None:
            return None
        if not to_ub:
            self.bytes_written += target.size * (where.stop - where.start if isinstance(where, slice) else len(where))
            if target.place.is_output:
                where = slice(where.start + shift, where.stop + shift) if isinstance(where, slice) else where + shift
                return Stored(where, [(access.owner, held) for access, held in zip(move.sources, sources)])
            self._claim_workspace(i, where)
        held = Held(BAD_BROADCAST, {}) if move.junk else combined(sources)
        if self.values and i.operation:
            held = held._replace(values=self.values.computed(i, sources))
        if route.twice is not None:
            held = held.spoiled(route.twice, OVERLAP)
        self._buffer(target.place).write(width_of(target), where, held)
        return None

    def _route(self, i: Known) -> Route:
        key = _all_but_offset(i)
        route = self._routes.get(key)
        if route is None or i.offset - route.offset not in route.shifts:
            if self._kept > _KEPT_ELEMENTS:
                self._routes, self._kept = {}, 0
            route = self._routes[key] = route_of(i, self.equal_broadcast, self.allowance, self.findings)
            self._kept += route.elements + _ROUTE_ELEMENTS
        self.touched += route.elements
        if self.touched > limits.SIMULATED_MOVES:
            raise BrcError(f"the kernel moves more than the simulator's limit of {limits.SIMULATED_MOVES:,} elements")
        return route

    def _read(self, i: Known, move: Known, reading: SourceRead, shift: int) -> Held:
        access, where, fetched, outside, expands = reading
        place = access.place
        if fetched:
            self.bytes_read[place.index] += fetched
        if where is None:
            return Held(OUTSIDE, {})
        in_gm = type(place) is not Slot
        if in_gm and (place.is_output or place.size != access.size):
            return Held(RESULT if place.is_output else OTHER_WIDTH, {})
        if not in_gm or place.scratch:
            held = self._buffer(place).read(width_of(access), where)
            if expands:
                held = held.select(lambda array: grids.expanded(array, access.extents, access.strides))
            if place.name == i.slot.name and (move.spoils or move.target.place is i.slot):
                held = held.select(np.copy)  # all reads come before all writes
        else:
            held = self._input(place.index, where, shift if shift and follows_offset(i, access) else 0)
        held = held if outside is None else held.spoiled(outside, OUTSIDE)
        return held if access.owner is None else held.owned_by(access.owner)

    def _input(self, index: int, where: Where | int, shift: int) -> Held:
        if isinstance(where, slice):
            count = where.stop - where.start
            if count > len(self._ramp):
                self._ramp = np.arange(count, dtype=np.int32)
            shift += where.start
            where = self._ramp[:count]
        offsets = where + shift
        return Held(SOUND | 1 << index, {index: offsets}, self.values.of_input(index, offsets) if self.values else 0)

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
