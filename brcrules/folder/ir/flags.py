"""Integers that are sets of flags, such as one bit for each axis. Bit by bit, they are plain conditions."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term

Bits = tuple[Bool, ...]  # in two's complement, lowest first. The last stands for all the higher ones too
_WIDEST, _DEEPEST = 130, 150
LOGIC: dict[str, Callable[[Bool, Bool], Bool]] = {"and": T.and_, "or": T.or_, "xor": lambda a, b: T.not_(T.eq(a, b))}


def of(x: Int) -> Bits | None:
    """The bits of a constant, or of choices and sums of constants in which nothing is ever carried."""
    return _of(x, _DEEPEST)


@lru_cache(maxsize=1 << 14)
def _of(x: Int, depth: int) -> Bits | None:
    if not isinstance(x, Term):
        return tuple(bool(x >> k & 1) for k in range(x.bit_length() + 1)) if x.bit_length() < _WIDEST else None
    if x.op not in ("ite", "add") or not depth:
        return None
    if (left := _of(x.args[-2], depth - 1)) is None or (right := _of(x.args[-1], depth - 1)) is None:
        return None
    if x.op == "ite":
        return combined(lambda a, b: T.ite(x.args[0], a, b), left, right)
    return combined(T.or_, left, right) if all(bit is False for bit in combined(T.and_, left, right)) else None


def combined(logic: Callable[[Bool, Bool], Bool], a: Bits, b: Bits) -> Bits:
    return tuple(logic(a[min(k, len(a) - 1)], b[min(k, len(b) - 1)]) for k in range(max(len(a), len(b))))


def number(bits: Bits) -> Int:
    weights = [*(1 << k for k in range(len(bits) - 1)), -(1 << len(bits) - 1)]
    return T.total(T.ite(bit, weight, 0) for bit, weight in zip(bits, weights))


def shifted_right(bits: Bits, count: int) -> Int:
    return number(bits[min(count, len(bits) - 1) :])
