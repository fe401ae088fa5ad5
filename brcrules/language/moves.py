"""The one form to which every transfer comes down, and which the simulator and the prover both read.

A move has a grid of points. At each point it reads one element of every source, and writes one of its target.
A copy of 100 elements has the grid (100,), one source, and strides of 1. A Duplicate has a source of stride 0, a
Broadcast has a stride of 0 on each axis that it repeats, and an addition has two sources.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .hardware import LIMIT
from .values import LongList, Slot, Tensor

BLOCK = LIMIT["block_bytes"]


class Access(NamedTuple):
    """The point `p` of the grid is the element `start + sum(p[k] * strides[k])` of `place`.

    With `indices`, the grid has one axis, and the element is `start + indices.at(p[0])`.
    """

    place: Slot | Tensor
    size: Int  # of an element, in bytes. Read at another size than it has, an element is garbage
    start: Int
    span: Int  # how many elements from `start` on must lie inside the place; it means nothing with `indices`
    extents: tuple[Int, ...]
    strides: tuple[Int, ...]
    indices: LongList | None = None
    bit: bool = False  # an element is one bit of a mask, so eight of them take `size`
    owner: int | None = None  # what is read is garbage unless it comes from this input and no other


class Move(NamedTuple):
    """All reads come before all writes. An element that two points write is garbage."""

    target: Access
    sources: tuple[Access, ...]
    junk: Bool = False  # all that it writes is garbage
    spoils: Access | None = None  # a part of a slot that becomes garbage, but for what the target covers
    forwards: Bool = True  # no extent or stride is negative; otherwise the spans do not bound the accesses

    @property
    def accesses(self) -> tuple[Access, ...]:
        return (self.spoils, self.target, *self.sources) if self.spoils else (self.target, *self.sources)


def run_of(place: Slot | Tensor, size: Int, start: Int, length: Int, owner: int | None = None) -> Access:
    """Neighbouring elements."""
    return Access(place, size, start, length, (length,), (1,), owner=owner)


def repeated(tensor: Tensor, size: Int, offset: Int, extents: tuple[Int, ...], owner: int | None = None) -> Access:
    """One element of GM at every point."""
    return Access(tensor, size, offset, 1, extents, (0,) * len(extents), owner=owner)


def rows_of(place: Slot | Tensor, size: Int, start: Int, rows: Int, length: Int, pitch: Int) -> Access:
    """Rows whose starts are `pitch` elements apart."""
    if rows == 1:
        return run_of(place, size, start, length)
    span = T.ite(T.le(1, rows), T.add(T.mul(T.sub(rows, 1), pitch), length), 0)
    return Access(place, size, start, span, (rows, length), (pitch, 1))


def reach(extents: Sequence[Int], strides: Sequence[Int]) -> Int:
    """One more than the largest offset of a strided block."""
    result: Int = 1
    for extent, stride in zip(extents, strides):
        if isinstance(stride, T.Term) and stride.op == "ite" and stride.args[1] == 0:
            # A stride that may be 0 is as good as an extent that may be 1, and in that form the sum telescopes.
            repeats, _, stride = stride.args
            if isinstance(extent, T.Term) and extent.op == "ite" and repeats in T.conjuncts(extent.args[0]):
                extent = extent.args[2]
            extent = T.ite(repeats, 1, extent)
        result = T.add(result, T.mul(T.sub(extent, 1), stride))
    return result


def disjoint_loops(extents: Sequence[Int], strides: Sequence[Int]) -> Bool:
    """Each axis steps over all that the axes inside it cover."""
    return T.and_(
        *(T.or_(T.le(extents[k], 1), T.le(reach(extents[k + 1 :], strides[k + 1 :]), s)) for k, s in enumerate(strides))
    )


def byte_range(access: Access) -> tuple[Int, Int]:
    """The first byte of an access without `indices`, and the one after its last."""
    end = T.add(access.start, access.span)
    if access.bit:
        return T.div(access.start, 8), T.cdiv(end, 8)
    return T.mul(access.start, access.size), T.mul(end, access.size)


def share_a_slot(a: Access, b: Access) -> bool:
    return isinstance(a.place, Slot) and isinstance(b.place, Slot) and a.place.name == b.place.name


def apart(a: Access, b: Access) -> Bool:
    """Two accesses without `indices` have no byte of UB in common."""
    if not share_a_slot(a, b):
        return True
    (a_first, a_end), (b_first, b_end) = byte_range(a), byte_range(b)
    return T.or_(T.le(a_end, b_first), T.le(b_end, a_first))
