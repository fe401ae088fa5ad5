"""Works out which elements one instruction reads and writes, and reports those that are out of bounds.

No transfer is known here by name. Each comes down to a Move, which says what happens at each point of a grid.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import BrcError
from ..language.instructions import IN_BOUNDS, move_of
from ..language.values import Slot
from . import grids
from .findings import Violations
from .grids import Known
from .memory import Array, Where


class SourceRead(NamedTuple):
    access: Known
    where: Where | int | None  # None if all of it is out of bounds
    fetched: int  # bytes of GM traffic
    outside: Array = None  # the points at which it is out of bounds, if only some are
    expands: bool = False  # `where` is the run of UB that the access's strides are laid over


class Route(NamedTuple):
    """Most steps repeat an earlier one's instruction at another `offset` in GM, and so can use its route again."""

    move: Known
    offset: int
    shifts: range  # by how much the offset may differ, with the route staying the same otherwise
    where: Where | None  # in the target; None if nothing is written
    spoils: Where | None
    twice: Array  # the elements of `where` that several points write, or None
    readings: list[SourceRead]
    elements: int  # a measure of the work


class _Reach(NamedTuple):
    """The points of a grid whose target is in bounds: a run of them in row-major order, or those that `kept` marks."""

    extents: Sequence[int]
    first: int
    last: int
    kept: Array = None


def route_of(i: Known, equal_broadcast: str, allowance: int, findings: Violations) -> Route:
    move: Known = move_of(i, equal_broadcast)
    picks = [grids.picked(source.indices) if source.indices else None for source in move.sources]
    _check(i, move, picks, allowance, findings)
    where, points = _reached(move.target)
    readings = [
        _reading(source, offsets, None if move.junk else points) for source, offsets in zip(move.sources, picks)
    ]
    twice = None
    if isinstance(where, np.ndarray):
        _, places, hits = np.unique(where, return_inverse=True, return_counts=True)
        twice = hits[places] > 1
    spoils = _reached(move.spoils)[0] if move.spoils else None
    if isinstance(spoils, slice) and isinstance(where, slice) and isinstance(move.target.place, Slot):
        spoils = slice(where.stop, spoils.stop) if where.stop < spoils.stop else None
    elements = (points.last - points.first) * (1 + len(readings)) if points else 0
    return Route(move, i.offset, _shifts(i, move), where, spoils, twice, readings, elements)


def follows_offset(i: Known, access: Known) -> bool:
    """Whether this is the access that the instruction's `offset` places in GM."""
    return access.place is i.tensor and not access.indices and (access.place.is_output or not i.operands)


def _shifts(i: Known, move: Known) -> range:
    for access in move.accesses:
        if follows_offset(i, access) and not access.place.scratch and move.forwards:
            spare = room_of(access) - access.start - access.span
            return range(-access.start, spare + 1) if access.start >= 0 and spare >= 0 else range(1)
    return range(1)


def width_of(access: Known) -> int:
    """Of an element, in bits."""
    return 1 if access.bit else int(8 * access.size)


def room_of(access: Known) -> int:
    """How many elements its place has."""
    place = access.place
    if isinstance(place, Slot):
        return int(8 * access.place.bytes // width_of(access)) if place.copies else 0
    return int(place.numel)


def _limited(elements: int) -> int:
    if elements > limits.SIMULATED_TRANSFER:
        raise BrcError(
            f"a transfer of {elements:,} elements is over the simulator's limit of {limits.SIMULATED_TRANSFER:,}"
        )
    return elements


def _reached(access: Known) -> tuple[Where | None, _Reach | None]:
    """The elements inside its place that an access touches, and the points at which it does."""
    extents, start, room = access.extents, access.start, room_of(access)
    if min(extents, default=1) <= 0:
        return None, None
    if grids.is_dense(extents, access.strides):
        first, last = max(0, -start), min(prod(extents), room - start)
        if _limited(last - first) <= 0:
            return None, None
        return slice(start + first, start + last), _Reach(extents, first, last)
    extents = grids.clipped(extents, access.strides, room - start)
    if not _limited(prod(extents)):
        return None, None
    places = grids.offsets_of(extents, access.strides) + grids.near(start)
    kept = (places >= 0) & (places < min(room, grids.FAR))
    return (places[kept], _Reach(extents, 0, len(places), kept)) if kept.any() else (None, None)


def _reading(access: Known, picks: Array, points: _Reach | None) -> SourceRead:
    extents, strides, start, room = access.extents, access.strides, access.start, room_of(access)
    is_input = not isinstance(access.place, Slot) and access.place.index >= 0
    fetched = _distinct(access) * access.place.size if is_input else 0
    if points is None:
        return SourceRead(access, None, fetched)
    _, first, last, kept = points
    if picks is not None:
        offsets = picks[first:last]
    elif kept is not None:
        offsets = grids.offsets_of(points.extents, strides)[kept]
    elif grids.is_dense(extents, strides) and start + first >= 0 and start + last <= room:
        return SourceRead(access, slice(start + first, start + last), fetched)
    elif last - first == prod(extents) and 0 <= start <= room - access.span and min(strides, default=0) >= 0:
        # A whole block that is in bounds is the common case, and needs no test of each offset.
        if not is_input:
            return SourceRead(access, slice(start, start + access.span), fetched, expands=True)
        return SourceRead(
            access, grids.offsets_of(extents, strides).astype(np.int32) + start if any(strides) else start, fetched
        )
    else:
        offsets = grids.offsets_between(extents, strides, first, last)
    offsets = offsets + grids.near(start)
    outside = (offsets < 0) | (offsets >= min(room, grids.FAR))
    if outside.all():
        return SourceRead(access, None, fetched)
    return SourceRead(access, np.where(outside, 0, offsets), fetched, outside if outside.any() else None)


def _distinct(access: Known) -> int:
    """How many elements a read of GM fetches. An axis of stride 0 counts once."""
    if access.indices:
        return int(max(0, access.indices.length))
    if len(access.extents) == 1 and access.strides[0] in (0, 1):
        return int(max(0, min(access.start + access.span, access.place.numel) - max(access.start, 0)))
    if min(access.extents, default=1) <= 0:
        return 0
    return int(prod(extent for extent, stride in zip(access.extents, access.strides) if stride))


def _check(i: Known, move: Known, picks: Sequence[Array], allowance: int, findings: Violations) -> None:
    if not move.forwards:
        found = min(number for access in move.accesses for number in access.extents + access.strides)
        findings.add(IN_BOUNDS, f"an extent or stride is {found}", i, expected="at least 0", found=found)
    touched = [(access, access.start, access.span) for access in move.accesses if not access.indices]
    for access, offsets in zip(move.sources, picks):
        if offsets is not None and offsets.size:
            low, high = int(offsets.min()), int(offsets.max())
            touched.append((access, access.start + low, high - low + 1))
    # Only the first fault is reported, and one in GM is the graver.
    for access, start, span in touched:
        if not isinstance(access.place, Slot):
            _check_gm(i, access, start, span, allowance, findings)
    for access, start, span in touched:
        if isinstance(access.place, Slot):
            _check_ub(i, access, start, span, findings)


def _check_gm(i: Known, access: Known, start: int, span: int, allowance: int, findings: Violations) -> None:
    tensor = access.place
    if start < 0 or start + span > tensor.numel + (0 if tensor.scratch else allowance // tensor.size):
        found, index = f"elements {start} to {start + span - 1}", tensor.index if tensor.index >= 0 else None
        name = f"`{tensor.name}`" if tensor.name else "the output" if tensor.is_output else "the input"
        text = f"touches {found} in GM, but {name} has {tensor.numel}"
        findings.add(IN_BOUNDS, text, i, input=index, offset=start, expected=f"0 to {tensor.numel - 1}", found=found)


def _check_ub(i: Known, access: Known, start: int, span: int, findings: Violations) -> None:
    slot, room = access.place, room_of(access)
    if start < 0 or start + span > room or not slot.copies:
        found = f"elements {start} to {start + span - 1}" if start else f"{span} elements"
        has = f"holds {room}" if slot.copies else "has no copies"
        owner = {} if access.owner is None else {"input": access.owner}
        text = f"touches {found} of the slot `{slot.name}`, which {has}"
        findings.add(IN_BOUNDS, text, i, expected=f"at most {room}", found=found, **owner)
