"""Slots and workspaces that hold, for each element, the elements of the inputs that it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import limits
from ..errors import BrcError

Array: TypeAlias = Any
Where: TypeAlias = "slice | Array"  # a run of elements, or their offsets one by one

# What an element is made of: SOUND and one bit for each input that it came from, or one of the marks below 1.
SOUND = 1 << limits.INPUTS
UNSET, FILLER, OUTSIDE, BAD_BROADCAST, OVERLAP, RESULT, OTHER_WIDTH, MIXED, SEVERAL, OTHER_INPUT = range(0, -10, -1)
_MARKS = {
    UNSET: "garbage that this core never overwrote",
    FILLER: "the padding of a DataCopyPad",
    OUTSIDE: "garbage from out of bounds",
    BAD_BROADCAST: "garbage from a Broadcast",
    OVERLAP: "garbage from overlapping writes of one transfer",
    RESULT: "an earlier result",
    OTHER_WIDTH: "bytes that were written at another width",
    MIXED: "a value computed from two different elements of one input",
    SEVERAL: "a value that is not of this input alone",
}


def made_of(*inputs: int) -> int:
    return SOUND | sum(1 << index for index in inputs)


def inputs_in(made: int) -> list[int]:
    return [index for index in range(limits.INPUTS) if made >> index & 1]


def describe(made: int) -> str:
    if made < SOUND:
        return _MARKS.get(made, f"data of input {OTHER_INPUT - made}")
    inputs = inputs_in(made)
    return (
        f"a value computed from input{'s' * (len(inputs) > 1)} {', '.join(map(str, inputs))}"
        if inputs
        else "a constant"
    )


class Held(NamedTuple):
    """Some elements. Any part may be one number that stands for all of them."""

    made: Array
    origins: dict[int, Array]  # by input; they count only where `made` has that input
    values: Array = 0  # their bits, if real values are computed

    def select(self, part: Callable[[Array], Array]) -> Held:
        def of(array: Array) -> Array:
            return part(array) if isinstance(array, np.ndarray) else array

        return Held(_plain(of(self.made)), {k: of(offsets) for k, offsets in self.origins.items()}, of(self.values))

    def spoiled(self, where: Array, mark: int) -> Held:
        return self._replace(made=np.where(where, mark, self.made)) if where.any() else self

    def owned_by(self, index: int) -> Held:
        """With garbage in place of whatever does not come from this input alone."""
        if isinstance(self.made, int):
            return self if self.made == SOUND | 1 << index else self._replace(made=_as_input(self.made, index))
        kinds, places = np.unique(self.made, return_inverse=True)
        return self._replace(made=np.array([_as_input(made, index) for made in kinds.tolist()], np.int32)[places])


def _as_input(made: int, index: int) -> int:
    if made < SOUND or made == made_of(index):
        return made
    inputs = inputs_in(made)
    return OTHER_INPUT - inputs[0] if len(inputs) == 1 else SEVERAL


def _plain(made: Array) -> Array:
    """As one number if all elements agree, which they mostly do."""
    if isinstance(made, np.ndarray) and made.size and made[0] == made[-1] and (made == made[0]).all():
        return int(made[0])
    return made


def combined(sources: Sequence[Held]) -> Held:
    """What is computed from these, element by element. Its values are left to the caller."""
    if len(sources) < 2:
        return sources[0] if sources else Held(SOUND, {})
    made, origins = sources[0].made, dict(sources[0].origins)
    for source in sources[1:]:
        mixed: Array = False
        for k, offsets in source.origins.items():
            ours, theirs = made >> k & 1, source.made >> k & 1
            if k in origins and np.any(ours):
                mixed = mixed | ((origins[k] != offsets) & (ours & theirs != 0))
                offsets = origins[k] if np.all(ours) else np.where(ours, origins[k], offsets)
            origins[k] = offsets
        union = np.where(mixed, MIXED, made | source.made) if np.any(mixed) else made | source.made
        made = np.where(made < SOUND, made, np.where(source.made < SOUND, source.made, union))
        made = _plain(made) if made.ndim else int(made)
    return Held(made, origins)


class _View:
    """A buffer's bytes as elements of one width. It grows as it is used."""

    def __init__(self) -> None:
        self.made = np.zeros(0, np.int32)
        self.origins: dict[int, Array] = {}
        self.values: Array = None
        self._alike = (0, 0, UNSET)  # a run that is known to be all of one make, which spares most reads a scan

    def made_at(self, where: Where) -> Array:
        start, stop, made = self._alike
        return (
            made
            if isinstance(where, slice) and start <= where.start and where.stop <= stop
            else _plain(self.made[where])
        )

    def mark(self, where: Where, made: Array) -> None:
        start, stop, known = self._alike
        if not isinstance(where, slice):
            self._alike = (0, 0, UNSET)
        elif isinstance(made, int) and made == known and start <= where.start and where.stop <= stop:
            return
        elif where.start < stop or where.stop - where.start > stop - start:
            self._alike = (where.start, where.stop, made) if isinstance(made, int) else (0, 0, UNSET)
        self.made[where] = made

    def reach(self, end: int) -> None:
        if end > len(self.made):
            self.made = _grown(self.made, end)
            self.origins = {k: _grown(offsets, end) for k, offsets in self.origins.items()}
            self.values = None if self.values is None else _grown(self.values, end)


def _grown(array: Array, end: int) -> Array:
    grown = np.zeros(max(end, 2 * len(array)), array.dtype)
    grown[: len(array)] = array
    return grown


class Buffer:
    """One copy of a slot, or one core's view of a workspace. Widths are in bits."""

    def __init__(self) -> None:
        self._views: dict[int, _View] = {}
        self._top = 0  # the bit after the last one written

    def _view(self, width: int, end: int) -> _View:
        view = self._views.get(width)
        if view is None:
            view = self._views[width] = _View()
            view.reach(self._top // width)
            view.made[:] = OTHER_WIDTH
        if end > len(view.made):
            if end > limits.SIMULATED_TRANSFER:
                most = limits.SIMULATED_TRANSFER
                raise BrcError(f"a slot or workspace is used past the simulator's limit of {most:,} elements")
            view.reach(end)
        return view

    def read(self, width: int, where: Where) -> Held:
        """A run comes as views of the buffer, which the next write may change."""
        view = self._view(width, where.stop if type(where) is slice else int(where.max()) + 1)
        made = view.made_at(where)
        present = made if type(made) is int else np.bitwise_or.reduce(made[made >= SOUND])
        origins = {k: offsets[where] for k, offsets in view.origins.items() if present > 0 and present >> k & 1}
        return Held(made, origins, 0 if view.values is None else view.values[where])

    def write(self, width: int, where: Where, held: Held) -> None:
        made, origins, values = held
        end = where.stop if type(where) is slice else int(where.max()) + 1
        view = self._view(width, end)
        if end * width > self._top:
            self._top = end * width
        view.mark(where, made)
        for k, offsets in origins.items():
            if k not in view.origins:
                view.origins[k] = np.zeros(len(view.made), np.int32)
            view.origins[k][where] = offsets
        if type(values) is not int:  # a plain 0 stands for no values at all
            view.values = np.zeros(len(view.made), np.uint64) if view.values is None else view.values
            view.values[where] = values
        if len(self._views) > 1:
            for other, lost in self._overlapped(width, where, end):
                other.mark(lost, OTHER_WIDTH)

    def _overlapped(self, width: int, where: Where, end: int) -> Iterator[tuple[_View, Where]]:
        for wide, other in self._views.items():
            if wide != width:
                stop = -(-end * width // wide)
                other.reach(stop)
                if isinstance(where, slice):
                    yield other, slice(where.start * width // wide, stop)
                else:
                    yield other, where[:, None] * width // wide + np.arange(max(1, width // wide))
