"""The values that are not integers or conditions, and how two of them merge under an unknown condition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .syntax import Expr


def strides_of(dims: Sequence[Int]) -> tuple[Int, ...]:
    return tuple(T.product(dims[k + 1 :]) for k in range(len(dims)))


@dataclass(frozen=True, eq=False)
class Tensor:
    """An input, padded to the output's rank, or the output (index -1)."""

    index: int
    dims: tuple[Int, ...]
    broadcast: tuple[Bool, ...]
    rank: Int
    dtype: Int  # a position in DTYPES
    size: Int

    @cached_property
    def numel(self) -> Int:
        return T.product(self.dims)

    @cached_property
    def strides(self) -> tuple[Int, ...]:
        return tuple(T.ite(repeats, 0, stride) for repeats, stride in zip(self.broadcast, strides_of(self.dims)))


@dataclass(frozen=True)
class Slot:
    """A UB buffer. Step `j` uses copy `j % copies`."""

    name: str
    bytes: Int  # of one copy, rounded up to whole blocks
    copies: Int


@dataclass(frozen=True)
class Element:
    """An operand that is read straight from GM and needs no slot."""

    tensor: Tensor
    offset: Int


@dataclass(frozen=True)
class Instruction:
    """One transfer. Offsets, lengths and strides count elements of `tensor`."""

    op: str  # copy_in, nddma, duplicate, broadcast, ub_copy or store
    expr: Expr
    slot: Slot  # the one written
    tensor: Tensor
    when: tuple[Term, ...] = ()  # it runs if all of these hold
    offset: Int = 0  # in GM
    length: Int = 0
    source: Slot | None = None
    extents: tuple[Int, ...] = ()
    src_dims: tuple[Int, ...] = ()
    src_strides: tuple[Int, ...] = ()
    dst_strides: tuple[Int, ...] = ()
    loops: int = 0  # outer axes of an NDDMA that the kernel loops over
    operands: tuple[Slot | Element, ...] = ()


@dataclass(frozen=True)
class Action:
    instructions: tuple[Instruction, ...] = ()


@dataclass(frozen=True)
class Choice:
    """A value, such as a list, whose very form depends on the unknown `selector`."""

    selector: Term
    options: dict[int, Value]


# A condition is a bool or a Term; a dtype and a quoted name are integers. A tuple is a list, and a dict a record.
Value: TypeAlias = "int | Term | tuple[Value, ...] | dict[str, Value] | Tensor | Slot | Element | Action | Choice"


# The type checker has passed the pack, so a failure of these three is a fault in brcrules.
def as_int(value: Value | None) -> Int:
    assert isinstance(value, (int, Term))
    return value


def as_bool(value: Value | None) -> Bool:
    assert isinstance(value, (bool, Term))
    return value


def as_list(value: Value | None) -> tuple[Value, ...]:
    assert isinstance(value, tuple)
    return value


def options_of(term: Term) -> list[int]:
    return [True, False] if term.is_bool else sorted(term.values or range(term.lo, term.hi + 1))


def merge(test: Bool, a: Value | None, b: Value | None) -> Value | None:
    """`a if test else b`. None stands for a branch that cannot give a value."""
    if a is None or b is None:
        return b if a is None else a
    if not isinstance(test, Term):
        return a if test else b
    return _either(test, a, b)


def _either(test: Term, a: Value, b: Value) -> Value:
    if isinstance(a, (int, Term)):
        number: Int = T.ite(test, a, b)
        return number
    if isinstance(a, Action) and isinstance(b, Action):
        return Action(_only_if(test, a) + _only_if(T.not_(test), b))
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(_either(test, x, y) for x, y in zip(a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return {name: _either(test, a[name], b[name]) for name in a}
    return a if a == b else Choice(test, {True: a, False: b})


def first_of(options: Sequence[tuple[Bool, Value | None]]) -> Value | None:
    """The value of the first condition that holds; the last value stands for all that is left."""
    result = None
    for test, value in reversed(options):
        if test is not False:
            result = merge(test, value, result)
    return result


def first_int(options: Sequence[tuple[Bool, Int]]) -> Int:
    return as_int(first_of(options))


def select(options: Sequence[tuple[Bool, Value | None]]) -> Value | None:
    """The value whose condition holds, where exactly one does."""
    possible = [(test, value) for test, value in options if test is not False and value is not None]
    actions = [(test, value) for test, value in possible if isinstance(value, Action)]
    if actions and len(actions) == len(possible):
        return Action(tuple(i for test, action in actions for i in _only_if(test, action)))
    return first_of(possible)


def _only_if(test: Bool, action: Action) -> tuple[Instruction, ...]:
    tests = tuple(t for t in T.conjuncts(test) if isinstance(t, Term))
    return tuple(replace(i, when=tests + i.when) for i in action.instructions)


def alternatives(value: Value, test: Bool = True) -> list[tuple[Bool, Value]]:
    """The forms that a value can take, each free of choices at every level, with its condition."""
    if isinstance(value, Choice):
        tests = {v: T.and_(test, T.eq(value.selector, v)) for v in value.options}
        return [a for v, t in tests.items() if t is not False for a in alternatives(value.options[v], t)]
    if not isinstance(value, tuple):
        return [(test, value)]
    forms: list[tuple[Bool, tuple[Value, ...]]] = [(test, ())]
    for item in value:
        forms = [(t, (*done, form)) for so_far, done in forms for t, form in alternatives(item, so_far)]
    return list(forms)


def differ(a: Value | None, b: Value | None) -> Bool:
    """Where two values of one type are not equal."""
    if a is None or b is None or a == b:
        return False
    if isinstance(a, Choice) or isinstance(b, Choice):
        return T.or_(*(T.and_(t, differ(x, y)) for s, x in alternatives(a) for t, y in alternatives(b, s)))
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) != len(b) or T.or_(*map(differ, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return T.or_(*(differ(a[name], b[name]) for name in a))
    return T.not_(T.eq(a, b)) if isinstance(a, (int, Term)) else True
