"""Each kind of instruction as a closure over its registers, with a short way for plain constants."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from ...symbolic import terms as T
from . import integers, memory
from .debug import Site
from .state import State
from .syntax import IrType
from .values import UNSET, Missing, NotModelled, Packed, Partial, Unmergeable, Wrapped, merge, pair, signed

Operation: TypeAlias = Callable[[State, list[Any]], None]  # of the state and the registers

_QUICK: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_DIVISIONS = {"udiv": operator.floordiv, "sdiv": operator.floordiv, "urem": operator.mod, "srem": operator.mod}
BINARY = {*_QUICK, *_DIVISIONS, "shl", "lshr", "ashr"}


def general(to: int, site: Site | None, apply: Callable[..., Any], *operands: int) -> Operation:
    """An instruction with no short way: `apply` takes the state and the operands' values."""

    def step(s: State, r: list[Any]) -> None:
        s.site = site or s.site
        r[to] = apply(s, *[r[k] for k in operands])

    return step


def move(to: int, source: int) -> Operation:
    def step(s: State, r: list[Any]) -> None:
        r[to] = r[source]

    return step


def not_modelled(what: str, site: Site | None) -> Operation:
    def step(s: State, r: list[Any]) -> None:
        s.site = site or s.site
        raise NotModelled(what)

    return step


def binary(op: str, to: int, a: int, b: int, bits: int, is_signed: bool, site: Site | None, system: bool) -> Operation:
    """The standard library's own wraps, as in a hash, are meant, so there a constant keeps no ideal value."""
    half = 1 << bits - 1
    quick = _QUICK.get(op) or _DIVISIONS.get(op)
    is_unsigned_ring = op in integers.SIGNS and not is_signed and not system
    least = 1 if op in _DIVISIONS else integers.least_negative(bits) if is_unsigned_ring else -half
    lowest = -half if op in ("and", "or", "xor") or system else 0

    def step(s: State, r: list[Any]) -> None:
        x, y = r[a], r[b]
        plain = type(x) is int and type(y) is int
        if plain and quick and x >= least and y >= least and lowest <= (value := quick(x, y)) < half:
            r[to] = value
            return
        s.site = site or s.site
        if op in integers.SIGNS:
            result = integers.arithmetic(s, op, x, y, bits, is_signed)
        elif op in _DIVISIONS:
            result = integers.divide(s, op, x, y, bits)
        elif quick:
            result = integers.bitwise(s, op, x, y, bits)
        else:
            result = integers.shift(s, op, x, y, bits)
        r[to] = signed(result.value, bits) if system and plain and type(result) is Wrapped else result

    return step


def comparison(predicate: str, to: int, a: int, b: int, bits: int, site: Site | None) -> Operation:
    test = getattr(operator, predicate[-2:])
    equality, any_sign = predicate in ("eq", "ne"), predicate[0] != "u"

    def step(s: State, r: list[Any]) -> None:
        x, y = r[a], r[b]
        numbers = type(x) is int and type(y) is int and (any_sign or (x >= 0 and y >= 0))
        if numbers or (equality and type(x) is tuple and (y == 0 or _both_known(x, y))):
            r[to] = test(x, y)
        else:
            s.site = site or s.site
            r[to] = integers.compare(s, predicate, x, y, bits)

    return step


def _both_known(a: tuple[Any, Any], b: Any) -> bool:
    return type(b) is tuple and type(a[1]) is int and type(b[1]) is int


def resize(op: str, to: int, source: int, bits: int, new_bits: int, site: Site | None, system: bool) -> Operation:
    """The standard library means to cut characters and bit patterns, but not a size that is too great for an item."""
    half = 1 << new_bits - 1
    most_cut = half if new_bits > 8 else 1 << bits

    def step(s: State, r: list[Any]) -> None:
        x = r[source]
        if type(x) is int and new_bits == 1:
            r[to] = bool(x & 1)
        elif type(x) is int and bits > 1 and (0 <= x < half or (system and op != "zext" and x < most_cut)):
            r[to] = x if 0 <= x < half else signed(x, new_bits)
        else:
            s.site = site or s.site
            if op == "trunc":
                r[to] = integers.truncate(s, x, new_bits)
            else:
                r[to] = integers.extend(s, x, bits, new_bits, op == "sext")

    return step


def load(to: int, address: int, kind: IrType, site: Site | None) -> Operation:
    size = (kind.bits + 7) // 8 if kind.kind in ("int", "ptr") else -1

    def step(s: State, r: list[Any]) -> None:
        pointer = r[address]
        if type(pointer) is tuple and (block := s.memory.get(pointer[0])):
            cell = block.cells.get(pointer[1])
            if cell and cell[0] == size and type(cell[1]) in _PLAIN and type(block.size) is int:
                r[to] = cell[1]
                if s.touched is not None:
                    s.touched.append((pointer[0], pointer[1], size))
                return
        s.site = site or s.site
        r[to] = memory.load(s, pointer, kind)

    return step


_PLAIN = (int, tuple, T.Term)


def store(address: int, source: int, kind: IrType, site: Site | None) -> Operation:
    size = (kind.bits + 7) // 8 if kind.kind in ("int", "ptr") else -1

    def step(s: State, r: list[Any]) -> None:
        pointer, value = r[address], r[source]
        s.site = site or s.site
        if type(pointer) is tuple and type(value) in _PLAIN and (block := s.memory.get(pointer[0])):
            at = pointer[1]
            if block.owner == s.owner and type(block.size) is int and type(at) is int:
                cell = block.cells.get(at)
                if cell[0] == size if cell else 0 <= at < at + size <= block.size and block.is_free(at, size):
                    block.cells[at] = size, value, s.site
                    if s.touched is not None:
                        s.touched.append((pointer[0], at, size))
                    return
        memory.store(s, pointer, kind, value)

    return step


def forget(address: int) -> Operation:
    """A declaration in a loop makes a new variable each time round."""

    def step(s: State, r: list[Any]) -> None:
        key = r[address][0]
        if (block := s.memory[key]).cells or block.zeros:
            s.memory[key] = memory.Block(block.size, s.owner)

    return step


def element(to: int, base: int, offset: int, scaled: list[tuple[int, int, int]], site: Site | None) -> Operation:
    """An address: the base, a constant offset, and for each (register, bits, size) that many items."""

    def step(s: State, r: list[Any]) -> None:
        pointer = r[base]
        distance: Any = offset
        for register, bits, size in scaled:
            if type(index := r[register]) is not int:
                s.site = site or s.site
                index, ideal = integers.read(s, index, bits, True)
                if index is not ideal:
                    integers.unchanged(s, T.eq(index, ideal), "an index")
            distance = T.add(distance, T.mul(index, size))
        if type(pointer) is not tuple:
            s.site = site or s.site
            if type(pointer := s.present(pointer)) is not tuple:
                r[to] = integers.arithmetic(s, "add", pointer, distance, 64, False)
                return
        at = pointer[1]
        r[to] = pointer[0], at + distance if type(at) is int and not scaled else T.add(at, distance)

    return step


def branch_condition(s: State, value: Any) -> T.Bool:
    """A condition that is about to choose a path, which no wrap may have changed."""
    value = integers.condition(s, value)
    actual, ideal = pair(value)
    if type(value) is Wrapped:
        integers.unchanged(s, T.eq(actual, ideal), f"the branch at {s.place}", value.site)
    if (truth := s.trail.truth(actual)) is None:
        truth = s.run.inputs.axes.truth(actual, s.trail.guard)
    return actual if truth is None else truth


def select(s: State, test: Any, a: Any, b: Any) -> Any:
    test = branch_condition(s, test)
    try:
        if isinstance(test, T.Term):
            return merge(test, a, b)
    except Unmergeable:
        pass
    return a if s.decided(test) else b


def beside_a_bit_field(s: State, word: Any) -> Any:
    """Setting a bit field reads the whole word, whose other bits need not be set yet. They are taken as 0."""
    if type(word) is Packed:
        return Packed(tuple((at, size, beside_a_bit_field(s, part)) for at, size, part in word.cells))
    if type(word) is Partial:
        return merge(word.defined, word.value, 0)
    return 0 if type(word) in (Missing, tuple) else word


def extracted(whole: Any, path: list[int]) -> Any:
    for index in path:
        if type(whole) is not list:
            return whole if type(whole) is Missing else UNSET
        whole = whole[index]
    return whole


def inserted(whole: list[Any], path: list[int], item: Any) -> list[Any]:
    first, *rest = path
    return [*whole[:first], inserted(whole[first], rest, item) if rest else item, *whole[first + 1 :]]
