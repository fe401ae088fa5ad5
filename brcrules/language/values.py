"""The values that are not integers or conditions, and how two of them merge under an unknown condition."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeAlias

from ..errors import BrcError
from ..symbolic import terms as T
from ..symbolic.rewriting import Rewriter, free_unknowns
from ..symbolic.terms import Bool, Int, Term
from .syntax import Expr


def strides_of(dims: Sequence[Int]) -> tuple[Int, ...]:
    return tuple(T.product(dims[k + 1 :]) for k in range(len(dims)))


COMPUTED = -2  # that of no tensor, but of values in UB, of which only the dtype is said. Declared tensors come below


@dataclass(frozen=True, eq=False)
class Tensor:
    """An input, padded to the output's rank, or with an index below 0, an output or a workspace."""

    index: int
    dims: tuple[Int, ...]
    broadcast: tuple[Bool, ...]
    rank: Int
    dtype: Int  # a position in DTYPES
    size: Int
    name: str = ""  # of the value that declares it
    of: tuple[int, ...] | None = None  # the inputs that an output is computed from; None for all
    formula: Int | None = None  # what an output equals, as a quoted name
    scratch: bool = False  # a workspace

    @cached_property
    def is_output(self) -> bool:
        return self.index < 0 and self.index != COMPUTED and not self.scratch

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
    start: Int = 0  # where a transfer begins in it, in elements of the size that the transfer uses there


@dataclass(frozen=True)
class Element:
    """An operand that is read straight from GM and needs no slot."""

    tensor: Tensor
    offset: Int


@dataclass(frozen=True)
class Constant:
    """An operand that is the same number everywhere."""

    number: Int
    over: Int


@dataclass(frozen=True)
class LongList:
    """A list that is too long, or has too many possible lengths, to be built. `item` is its item at any `position`."""

    length: Int
    position: Term
    item: Value | None  # None if no position has one, so that the list is empty or has failed a check

    def at(self, index: Int) -> Value | None:
        """The item at an index below the length."""
        if index is self.position:
            return self.item
        if isinstance(index, Term):
            self._check_no_capture(index)
            if self.position in T.walk([index]):  # one rewriter would take its own result for the position
                spare = T.var("<position>", self.position.lo, self.position.hi)
                assert isinstance(spare, Term)
                return LongList(self.length, spare, self.at(spare)).at(index)
        item: Value | None = rewritten(self.item, Rewriter({self.position: index}))
        return item

    def _check_no_capture(self, index: Term) -> None:
        """A search inside the item would take an unknown of the index for its own, if the two had one name."""
        searches = [term for term in T.walk(_terms_in(self.item)) if term.op == "search"]
        unknowns = free_unknowns(index) if searches else ()
        if any(term.args[1] in unknowns and self.position in free_unknowns(term) for term in searches):
            raise BrcError("searches and long lists are over the limit on nesting inside each other")


@dataclass(frozen=True)
class Pick:
    """An operand whose elements are read one by one, at these indices."""

    source: Slot | Tensor
    indices: LongList


Operand: TypeAlias = Slot | Element | Constant | Pick


@dataclass(frozen=True)
class Instruction:
    """One transfer. Offsets, lengths and strides count elements of `tensor`."""

    op: str  # a key of TRANSFERS
    expr: Expr
    slot: Slot  # the one written, or the one that goes to GM
    tensor: Tensor  # the one in GM; inside UB, what is written
    when: tuple[Term, ...] = ()  # it runs if all of these hold
    offset: Int = 0  # in GM
    length: Int = 0
    source: Slot | None = None
    extents: tuple[Int, ...] = ()
    src_dims: tuple[Int, ...] = ()
    src_strides: tuple[Int, ...] = ()
    dst_strides: tuple[Int, ...] = ()
    loops: int = 0  # outer axes of an NDDMA that the kernel loops over
    operands: tuple[Operand, ...] = ()
    reads: tuple[Tensor, ...] = ()  # what the operands are read as: for `store` one each, otherwise one for all
    rows: Int = 1
    gm_gap: Int = 0
    ub_gap: Int = 0  # in blocks
    operation: str = ""  # a key of OPERATIONS
    repeat: Int | None = None  # with it, `length` is the mask


@dataclass(frozen=True)
class Action:
    instructions: tuple[Instruction, ...] = ()


@dataclass(frozen=True)
class Choice:
    """A value, such as a list, whose very form depends on the unknown `selector`."""

    selector: Term
    options: dict[int, Value]


# A condition is a bool or a Term; a dtype and a quoted name are integers. A tuple is a list, and a dict a record.
Value: TypeAlias = "int | Term | tuple[Value, ...] | dict[str, Value] | Tensor | Operand | Action | Choice | LongList"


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


def is_plain(value: Value | None) -> bool:
    """It holds only integers and conditions, in lists and records of one form."""
    if isinstance(value, (tuple, dict)):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, (int, Term))


def rewritten(value: Value | None, rewrite: Rewriter) -> Any:
    """A plain value with its terms rewritten."""
    if isinstance(value, tuple):
        return tuple(rewritten(item, rewrite) for item in value)
    if isinstance(value, dict):
        return {name: rewritten(item, rewrite) for name, item in value.items()}
    return rewrite(value)


def _terms_in(value: Value | None) -> list[Term]:
    if isinstance(value, (tuple, dict)):
        return [term for item in (value.values() if isinstance(value, dict) else value) for term in _terms_in(item)]
    return [value] if isinstance(value, Term) else []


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
    if isinstance(value, LongList):
        raise BrcError("a list's length can take too many values here to try each")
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
    if isinstance(a, Choice):
        return T.or_(*(T.and_(T.eq(a.selector, v), differ(option, b)) for v, option in a.options.items()))
    if isinstance(b, Choice):
        return T.or_(*(T.and_(T.eq(b.selector, v), differ(a, option)) for v, option in b.options.items()))
    if isinstance(a, LongList) or isinstance(b, LongList):
        return _long_lists_differ(a, b) if isinstance(a, LongList) else differ(b, a)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) != len(b) or T.or_(*map(differ, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return T.or_(*(differ(a[name], b[name]) for name in a))
    return T.not_(T.eq(a, b)) if isinstance(a, (int, Term)) else True


def _long_lists_differ(a: LongList, b: Value) -> Bool:
    if not isinstance(b, LongList):
        items = as_list(b)
        shared = items[: a.position.hi + 1]
        return T.or_(T.not_(T.eq(a.length, len(items))), *(differ(a.at(k), item) for k, item in enumerate(shared)))
    # The position that can count less far is within the range of both.
    position = min(a.position, b.position, key=lambda term: term.hi)
    ours, theirs = a.at(position), b.at(position)
    count = T.ite(_one_formula(ours, theirs, position), 0, T.minimum(a.length, position.hi + 1))
    end = T.search(count, position, differ(ours, theirs))
    inside = T.lt(end, count)
    return T.or_(T.not_(T.eq(a.length, b.length)), inside is not False and T.and_(inside, differ(a.at(end), b.at(end))))


def _one_formula(a: Any, b: Any, position: Term) -> Bool:
    """Where two items are the same formula of the position, with equal numbers in it. That spares a search."""
    tests, seen, waiting = [], set(), [(a, b)]
    while waiting:
        x, y = waiting.pop()
        if not isinstance(x, (int, Term)) or not isinstance(y, (int, Term)):
            return False
        if x is y or (x, y) in seen:
            continue
        seen.add((x, y))
        if not T.depends_on(x, position) and not T.depends_on(y, position):
            tests.append(T.eq(x, y))
        elif (
            isinstance(x, Term)
            and isinstance(y, Term)
            and (x.op, len(x.args)) == (y.op, len(y.args))
            and x.op != "search"
        ):
            waiting += zip(x.args, y.args)
        else:
            return False
    return T.and_(*tests)


_FIELDS = {
    kind: [part.name for part in fields(kind)] for kind in (Tensor, Slot, Element, Constant, Pick, Instruction, Action)
}


def unlike(a: Any, b: Any, ignored: Collection[str] = ("expr",)) -> Bool:
    """As `differ`, but it looks into tensors, slots and transfers too. Where a transfer is written does not count."""
    if a is b:
        return False
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) != len(b) or T.or_(*map(unlike, a, b))
    if type(a) in _FIELDS and type(a) is type(b):
        pairs = [(getattr(a, name), getattr(b, name)) for name in _FIELDS[type(a)] if name not in ignored]
        return T.or_(*[unlike(x, y) for x, y in pairs if x is not y])
    return a is None or b is None or differ(a, b)
