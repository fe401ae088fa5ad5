"""What is known of a value when it is exported: its type, its range, and how long a list can be.

Ranges decide which checks are left out, so they hold even after a check has failed and evaluation runs on.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from ... import limits
from ...language.types import INT64
from ...symbolic.operators import Range

AXES, INPUTS = "kMaxRank", "kMaxInputs"


@dataclass(frozen=True)
class Kind:
    sort: str  # as `Type.kind`; a slot is the integer of its bytes
    lo: int = 0  # an integer's value, or a list's length. A tensor has 1, or 0 if it may stand in for a missing one.
    hi: int = 0
    item: Kind | None = None
    fields: tuple[tuple[str, Kind], ...] = ()
    capacity: str = ""  # AXES or INPUTS, if a list is no longer than that
    per: str = ""  # AXES or INPUTS: a list has one item for each, and an integer or tensor is the place of one
    extents: bool = False  # a list is a part of one tensor's extents, so that its product fits

    @property
    def span(self) -> Range:
        return self.lo, self.hi

    @property
    def each(self) -> Kind:
        return self.item or NOTHING

    @property
    def leaf(self) -> Kind:
        return self.item.leaf if self.item else self

    @property
    def form(self) -> tuple[str, ...]:
        """The sorts, from the outermost list to its leaves."""
        return (self.sort, *(self.item.form if self.item else ()))

    @property
    def cells(self) -> int:
        return max(1, self.hi) * self.item.cells if self.item else sum(k.cells for _, k in self.fields) or 1

    def within(self, span: Range) -> bool:
        return span[0] <= self.lo and self.hi <= span[1]

    def or_zero(self) -> Kind:
        """This, or the zero-filled value that stands in for one that could not be had."""
        fields = tuple((name, kind.or_zero()) for name, kind in self.fields)
        return replace(self, lo=min(self.lo, 0), hi=max(self.hi, 0), fields=fields, per="" if self.item else self.per)

    def widest(self) -> Kind:
        """Any value of the same C++ type."""
        if self.sort == "int":
            return INT
        fields = tuple((name, kind.widest()) for name, kind in self.fields)
        return Kind(self.sort, 0, self.hi, self.item and self.item.widest(), fields, self.capacity)


def integer(lo: int, hi: int, limit: Range = INT64) -> Kind:
    """A checked result stops at the limit that it would pass."""
    lo, hi = (max(limit[0], min(end, limit[1])) for end in (lo, max(lo, hi)))
    return Kind("int", lo, hi)


def list_of(item: Kind, lo: int, hi: int, capacity: str = "") -> Kind:
    return Kind("list", min(lo, limits.LIST_LENGTH), min(hi, limits.LIST_LENGTH), item, capacity=capacity)


def one_per(per: str, item: Kind) -> Kind:
    return Kind("list", 1, limits.RANK if per == AXES else limits.INPUTS, item, capacity=per, per=per)


def join(*kinds: Kind) -> Kind:
    return reduce(_join, kinds, NOTHING)


def _join(a: Kind, b: Kind) -> Kind:
    if a.sort != b.sort:  # only an item of an empty list can differ, once the pack is checked
        return b if a.sort == "nothing" else a
    theirs = dict(b.fields)
    return Kind(
        a.sort,
        min(a.lo, b.lo),
        max(a.hi, b.hi),
        a.item and _join(a.item, b.each),
        tuple((name, _join(kind, theirs[name])) for name, kind in a.fields),
        a.capacity if a.capacity == b.capacity else "",
        a.per if a.per == b.per or b == ZERO else b.per if a == ZERO else "",  # there is always a place 0
        a.extents and b.extents,
    )


NOTHING, BOOL, NAME, DTYPE = map(Kind, ("nothing", "bool", "name", "dtype"))
INT, COUNT, ZERO = integer(*INT64), integer(0, INT64[1]), integer(0, 0)
AXIS = Kind("int", 0, limits.RANK - 1, per=AXES)
OUTPUT, INPUT = Kind("tensor", 1, 1), Kind("tensor", 1, 1, per=INPUTS)


def attribute(tensor: Kind, name: str) -> Kind:
    found = {
        "dims": replace(one_per(AXES, COUNT), extents=True),
        "strides": one_per(AXES, COUNT),
        "broadcast": one_per(AXES, BOOL),
        "numel": COUNT,
        "rank": integer(0, limits.RANK),
        "dtype": DTYPE,
        "size": integer(1, 8),
        "index": Kind("int", 0 if tensor.per else -2 - limits.PACK_DECLARATIONS, limits.INPUTS - 1, per=tensor.per),
    }[name]
    return found if tensor.lo else found.or_zero()
