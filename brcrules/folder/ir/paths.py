"""Joins the paths that have come to one place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ... import limits
from ...symbolic.terms import Term
from . import memory
from .state import State
from .trail import joined
from .values import Unmergeable, merge

Thread = tuple[State, list[Any]]  # a path's state, and the registers of the running function


def _merge_two(a: Thread, b: Thread, live: set[int]) -> Thread | None:
    (first, first_registers), (second, second_registers) = a, b
    test, trail = joined(first.trail, second.trail)
    if not isinstance(test, Term):  # then one of the two has no case
        return a if test else b
    registers = first_registers.copy()
    try:
        for k in live:
            if first_registers[k] is not second_registers[k]:
                registers[k] = merge(test, first_registers[k], second_registers[k])
        blocks = memory.merged(test, first, second)
    except Unmergeable:
        return None
    state = first.copy(trail)
    state.memory, state.allocations = blocks, max(first.allocations, second.allocations)
    return state, registers


def merge_all(threads: list[Thread], live: set[int], check_limits: Callable[[State], None]) -> list[Thread]:
    """Paths that parted last are merged first, so that their conditions cancel."""
    threads = sorted(threads, key=lambda thread: -len(thread[0].trail.guard))
    kept: list[Thread] = []
    while threads:
        thread = threads.pop(0)
        trail = thread[0].trail
        for other in sorted(threads, key=lambda other: -trail.common(other[0].trail).depth):
            check_limits(thread[0])
            if both := _merge_two(thread, other, live):
                threads = [both, *(one for one in threads if one is not other)]
                threads.sort(key=lambda thread: -len(thread[0].trail.guard))
                break
        else:
            kept.append(thread)
    for state, _ in kept[limits.HOST_PATHS :]:
        state.gap(f"more than {limits.HOST_PATHS} paths that hold different pointers meet here, so some were cut")
    return kept[: limits.HOST_PATHS]
