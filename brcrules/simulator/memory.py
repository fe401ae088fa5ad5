"""UB slots that hold, for each element, the offset in its input that it came from."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ..language.values import Tensor

Origins: TypeAlias = Any  # an int32 array of offsets, or of these marks

UNSET, FILLER, OUTSIDE, BAD_BROADCAST, OVERLAP, RESULT, OTHER_INPUT = range(-1, -8, -1)
_MARKS = {
    UNSET: "garbage that this core never overwrote",
    FILLER: "the padding of a DataCopyPad",
    OUTSIDE: "garbage from out of bounds",
    BAD_BROADCAST: "garbage from a Broadcast",
    OVERLAP: "garbage from overlapping NDDMA loops",
    RESULT: "an earlier result",  # the output counts as input -1
}


def other_input(index: int) -> int:
    """The mark for bytes that were written for another input than they are read as."""
    return OTHER_INPUT - index


def describe(origin: int) -> str:
    return f"element {origin}" if origin >= 0 else _MARKS.get(origin, f"data of input {OTHER_INPUT - origin}")


class Buffer:
    """One copy of a slot. Each input has its own view of the same bytes, which grows as it is used."""

    def __init__(self) -> None:
        self._views: dict[Tensor, Origins] = {}

    def view(self, tensor: Tensor, length: int) -> Origins:
        held = self._views.get(tensor)
        if held is None or len(held) < length:
            grown = np.full(length, UNSET, np.int32)
            if held is not None:
                grown[: len(held)] = held
            held = self._views[tensor] = grown
        return held[:length]

    def claim(self, tensor: Tensor, length: int, places: Any = None) -> Origins:
        """The view to write into. The other inputs lose its first `length` elements, or only those at `places`."""
        view = self.view(tensor, length)
        if len(self._views) > 1:
            size: Any = tensor.size
            for other in [other for other in self._views if other is not tensor]:
                wide: Any = other.size
                lost = self.view(other, -(-length * size // wide))
                if places is None:
                    lost[:] = other_input(tensor.index)
                else:
                    lost[(places[:, None] * size + np.arange(size)) // wide] = other_input(tensor.index)
        return view

    def read(self, tensor: Tensor, length: int) -> Origins:
        """As `view`, but a first look tells another input's data from what was never written."""
        if tensor not in self._views:
            for other, held in list(self._views.items()):
                sizes: Any = other.size, tensor.size
                self.view(tensor, len(held) * sizes[0] // sizes[1])[:] = other_input(other.index)
        return self.view(tensor, length)
