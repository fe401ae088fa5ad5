"""What a register or a memory cell can hold, and how the values of two paths become one.

- An integer is an `int` or a term that is *congruent* to the machine's bits. LLVM's integers have no sign, and we
  choose none until a comparison, division or extension needs it. A plain `int` lies in its signed range, and a
  negative one is a bit pattern: the literal -1 may as well be UINT32_MAX.
- A condition is a `bool` or a boolean term, a float is a `float`, and a struct is a list.
- A pointer is the tuple (object, offset), and null is 0.
- The classes below cover the rest.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term

_MOST_ALTERNATIVES = 100


class NotModelled(Exception):
    """The path needs something that the executor does not have. The message names it."""


class PathEnds(Exception):
    """No case goes on from here."""


class NeedsFork(Exception):
    """An instruction must know this condition, so it is run again on each side of it."""

    def __init__(self, test: Term) -> None:
        self.test = test


class Unmergeable(Exception):
    """Two paths hold different pointers, and so stay apart."""


@dataclass(frozen=True, slots=True)
class Wrapped:
    """An integer or condition, beside the `ideal` one that arithmetic without any wrap would have given.

    A computed constant outside the range that both signs share is kept so too, which tells it from a literal.
    `site` is where such a constant left its type's range.
    """

    value: Any
    ideal: Any
    site: Any = None


@dataclass(frozen=True, slots=True)
class Missing:
    """No value. With a `reason` it is one that is not modelled; without, it is uninitialised memory."""

    reason: str = ""


UNSET = Missing()


@dataclass(frozen=True, slots=True)
class Partial:
    """A value that exists only where `defined` holds."""

    defined: Term
    value: Any
    missing: Missing


@dataclass(frozen=True, slots=True, eq=False)
class Either:
    """A choice that no term can stand for: between floats, or with a literal whose sign is still open."""

    test: Term
    then: Any
    otherwise: Any
    size: int


@dataclass(frozen=True, slots=True)
class Packed:
    """Several cells read as one integer, as when a small struct is passed in a register."""

    cells: tuple[tuple[int, int, Any], ...]  # offset, size, value


@dataclass(frozen=True, slots=True)
class Real:
    """The float nearest to `top / bottom` that has `digits` binary digits. With `digits` 0 it is exactly that."""

    top: Int
    bottom: Int
    digits: int


def signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return ((value + half) & (2 * half - 1)) - half


def pair(value: Any) -> tuple[Any, Any]:
    """An integer's own value and its ideal one."""
    return (value.value, value.ideal) if type(value) is Wrapped else (value, value)


def paired(value: Any, ideal: Any, site: Any = None) -> Any:
    return value if value == ideal else Wrapped(value, ideal, site)


def computed(value: Any) -> Any:
    """What a term has turned out to be. A constant that some width cannot hold must not pass for a literal."""
    return Wrapped(value, value) if type(value) is int and not 0 <= value < 128 else value


def divided_in(test: Term) -> tuple[Int, Int] | None:
    """(a, b), for the test `a % b == 0` with a b that is never 0."""
    rest, zero = test.args[0], test.args[-1]
    if test.op == "eq" and zero == 0 and rest.op == "mod" and T.bounds(rest.args[1])[0] > 0:
        return rest.args[0], rest.args[1]
    return None


def choose(test: Bool, a: Any, b: Any) -> Any:
    """`ite`, which knows the usual spellings of a minimum, a maximum and a rounded-up division."""
    if isinstance(test, Term) and not T.is_bool(a):
        if test.op == "not":
            test, a, b = test.args[0], b, a
        assert isinstance(test, Term)
        if test.op == "le" and test.args == (a, b):
            return T.minimum(a, b)
        if test.op == "le" and test.args == (b, a):
            return T.maximum(a, b)
        if test.op == "eq" and test.args == (b, 0) and a == 1 and T.bounds(b)[0] >= 0:
            return T.maximum(b, 1)
        if (
            test.op == "eq"
            and test.args[1] == 1
            and isinstance(b, Term)
            and b.args == (a, test.args[0])
            and b.op == "mul"
        ):
            return b  # a product that skips each factor of 1
        if (division := divided_in(test)) and a is T.div(*division) and b is T.add(a, 1):
            return T.cdiv(*division)
    return T.ite(test, a, b)


def as_number(value: Any) -> Any:
    """An `Either` of integers as one integer, its literals read as signed."""
    if type(value) is not Either:
        return value
    return _merge_numbers(value.test, as_number(value.then), as_number(value.otherwise))


def _merge_numbers(test: Term, a: Any, b: Any) -> Any:
    if not all(type(x) in (int, bool, Term, Wrapped) for x in (a, b)):
        return Missing("a value that differs in kind between paths")
    (a_value, a_ideal), (b_value, b_ideal) = pair(a), pair(b)
    value = choose(test, a_value, b_value)
    if a_value is not a_ideal or b_value is not b_ideal:
        value = paired(value, choose(test, a_ideal, b_ideal))
    return computed(value) if Wrapped in (type(a), type(b)) else value


def merge(test: Term, a: Any, b: Any) -> Any:
    """The value that is `a` where the test holds and `b` elsewhere."""
    kinds = type(a), type(b)
    if a is b or (kinds[0] is kinds[1] and kinds[0] is not float and a == b):
        return a
    if Missing in kinds or Partial in kinds:
        return _merge_partial(test, a, b)
    if tuple in kinds:
        if kinds[0] is kinds[1] and a[0] == b[0] and Term in (type(a[1]), type(b[1])):
            return a[0], T.ite(test, a[1], b[1])
        raise Unmergeable
    if list in kinds:
        return [merge(test, x, y) for x, y in zip(a, b)]
    if Packed in kinds:
        if kinds[0] is not kinds[1] or [cell[:2] for cell in a.cells] != [cell[:2] for cell in b.cells]:
            raise Unmergeable
        return Packed(tuple((x[0], x[1], merge(test, x[2], y[2])) for x, y in zip(a.cells, b.cells)))
    if any(type(x) in (float, Real, Either) or (type(x) is int and x < 0) for x in (a, b)):
        return a if kinds == (float, float) and repr(a) == repr(b) else _either(test, a, b)
    return _merge_numbers(test, a, b)


def _merge_partial(test: Term, a: Any, b: Any) -> Any:
    sides = [x if type(x) is Partial else None for x in (a, b)]
    defined = [side.defined if side else type(x) is not Missing for side, x in zip(sides, (a, b))]
    values = [side.value if side else x for side, x in zip(sides, (a, b)) if type(x) is not Missing]
    absent = [side.missing if side else x for side, x in zip(sides, (a, b)) if side or type(x) is Missing]
    missing = max(absent, key=lambda one: one.reason)  # not modelled is the weaker thing to say
    if not values:
        return missing
    value = merge(test, *values) if len(values) == 2 else values[0]
    where = T.ite(test, *defined)
    if type(value) is Missing or where is False:
        return value if type(value) is Missing else missing
    return value if where is True else Partial(where, value, missing)


def _either(test: Term, a: Any, b: Any) -> Any:
    for first, second, when in ((a, b, test), (b, a, T.not_(test))):
        if type(first) is int and type(second) is Either:  # a status code is one literal on many paths
            for same, other, then in (
                (second.then, second.otherwise, second.test),
                (second.otherwise, second.then, T.not_(second.test)),
            ):
                if type(same) is int and same == first:
                    joined = T.or_(when, then)
                    return _either(joined, first, other) if isinstance(joined, Term) else first
    size = sum(x.size if type(x) is Either else 1 for x in (a, b))
    either = Either(test, a, b, size)
    return either if size <= _MOST_ALTERNATIVES else as_number(either)
