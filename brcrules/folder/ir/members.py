"""Keeps a pointer that was made from a struct's array inside that array. The compiler checks only `array[index]`."""

from __future__ import annotations

from typing import Any

from ...symbolic import terms as T
from . import integers
from .state import State

_SAYS = "a pointer into an array is used outside it, where another member of the struct lies"


def note(size: int, s: State, pointer: Any) -> None:
    """The array at this address, of that many bytes, has just become a pointer."""
    if type(pointer) is tuple and type(pointer[1]) is int:
        s.touch(pointer[0], 0, 0)
        s.run.arrays.setdefault(pointer[0], {})[pointer[1]] = size


def check_item(size: int, s: State, base: Any, item: Any) -> None:
    """`item` is `&base[index]`, and is about to be read or written."""
    if type(base) is tuple and type(item) is tuple and type(base[1]) is int:
        s.touch(base[0], 0, 0)
        for start, length in s.run.arrays.get(base[0], {}).items():
            if start <= base[1] < start + length:
                s.require("indices_in_range", T.within(item[1], start, start + length - size), _SAYS)


def check_length(size: int, s: State, length: Any, *room: Any) -> None:
    """So many bytes are written at an array of that size, unless they are over a secure call's `room`."""
    count, *most = (integers.read(s, value, 64, False)[0] for value in (length, *room))
    s.require("indices_in_range", T.or_(T.le(count, size), *(T.lt(limit, count) for limit in most)), _SAYS)
