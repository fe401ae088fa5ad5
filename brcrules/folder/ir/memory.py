"""Memory, as objects of typed cells. A cell keeps the value that was stored, so most loads are one look-up."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress
from math import gcd
from operator import is_not
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Int, Term
from . import floats, integers
from .state import State
from .syntax import IrType
from .values import UNSET, Either, Missing, NotModelled, Packed, Partial, Real, Unmergeable, Wrapped, merge, signed

_WIDEST_CELL = 16
_MOST_POSITIONS = 512  # that an index which depends on the case may have
_MOST_FILLED = 1 << 16  # bytes
Stretch = tuple[int, int]


class Block:
    """`cells` maps an offset to (size, value, site). A byte in no cell is 0 inside `zeros`, and unset elsewhere."""

    __slots__ = ("cells", "owner", "size", "zeros")

    def __init__(self, size: Int, owner: int, zeros: tuple[Stretch, ...] = ()) -> None:
        self.size, self.owner, self.zeros = size, owner, zeros
        self.cells: dict[int, tuple[int, Any, Any]] = {}

    def copy(self, owner: int) -> Block:
        other = Block(self.size, owner, self.zeros)
        other.cells = dict(self.cells)
        return other

    def overlapping(self, start: int, end: int) -> list[int]:
        cells = self.cells
        if len(cells) < end - start + _WIDEST_CELL:
            return sorted(at for at, cell in cells.items() if at < end and at + cell[0] > start)
        return [at for at in range(start - _WIDEST_CELL + 1, end) if at in cells and at + cells[at][0] > start]

    def is_free(self, start: int, size: int) -> bool:
        return not self.cells or self.cells.keys().isdisjoint(range(start, start + size)) and not self._reaches(start)

    def _reaches(self, start: int) -> bool:
        """Whether a cell that begins before this offset goes past it."""
        for at in range(start - 1, start - _WIDEST_CELL, -1):
            if cell := self.cells.get(at):
                return at + cell[0] > start
        return False

    def _background(self, start: int, end: int) -> Iterator[tuple[int, int, Any]]:
        for low, high in self.zeros:
            if max(low, start) < min(high, end):
                if low > start:
                    yield start, low - start, UNSET
                    start = low
                yield start, min(high, end) - start, 0
                start = min(high, end)
        if start < end:
            yield start, end - start, UNSET

    def read(self, s: State, start: int, size: int) -> Any:
        cell = self.cells.get(start)
        if cell is not None and cell[0] == size:
            return cell[1]
        pieces: list[tuple[int, int, Any]] = []
        reached, end = start, start + size
        for at in self.overlapping(start, end):
            pieces += self._background(reached, at)
            width, value, _ = self.cells[at]
            low, reached = max(at, start), min(at + width, end)
            pieces.append((low, reached - low, _slice(s, value, width, low - at, reached - low)))
        pieces += self._background(reached, end)
        if len(pieces) == 1:
            return pieces[0][2]
        if all(type(piece[2]) is int for piece in pieces):
            return signed(sum(value % (1 << 8 * width) << 8 * (at - start) for at, width, value in pieces), 8 * size)
        return Packed(tuple((at - start, width, value) for at, width, value in pieces))

    def clear(self, s: State, start: int, end: int) -> None:
        """Remove the cells in a stretch, keeping the parts of them that lie outside it."""
        for at in self.overlapping(start, end):
            width, value, site = self.cells.pop(at)
            if at < start:
                self.cells[at] = start - at, _slice(s, value, width, 0, start - at), site
            if at + width > end:
                self.cells[end] = at + width - end, _slice(s, value, width, end - at, at + width - end), site

    def write(self, s: State, start: int, size: int, value: Any, site: Any) -> None:
        cell = self.cells.get(start)
        if self.cells and (cell is None or cell[0] != size or type(value) is Packed):
            self.clear(s, start, start + size)
        if type(value) is Packed:
            self.cells.update({start + at: (width, part, site) for at, width, part in value.cells})
        else:
            self.cells[start] = size, value, site

    def set_zeros(self, start: int, end: int, inside: list[Stretch]) -> None:
        kept = [part for low, high in self.zeros for part in ((low, min(high, start)), (max(low, end), high))]
        joined: list[Stretch] = []
        for low, high in sorted(part for part in kept + inside if part[0] < part[1]):
            if joined and joined[-1][1] == low:
                low = joined.pop()[0]
            joined.append((low, high))
        self.zeros = tuple(joined)


def constant_block(kind: IrType, value: Any) -> Block:
    """A global with its initial value, or with None for all zeros."""
    block = Block(kind.size, 0, ((0, kind.size),))
    pending = [(kind, 0, value)]
    while pending:
        kind, start, value = pending.pop()
        if type(value) is list:
            members = map(kind.member, range(len(value)))
            pending += [(part, start + at, item) for (part, at), item in zip(members, value)]
        elif value is not None and value is not UNSET and (type(value) is not int or value):
            block.cells[start] = (kind.bits + 7) // 8, int(value) if type(value) is bool else value, None
    return block


def _slice(s: State, value: Any, width: int, at: int, size: int) -> Any:
    """Some bytes of a cell's value."""
    kind = type(value)
    if size == width or kind is Missing:
        return value
    if kind is Partial:
        return merge(value.defined, _slice(s, value.value, width, at, size), value.missing)
    if kind is Either:
        return merge(value.test, *(_slice(s, arm, width, at, size) for arm in (value.then, value.otherwise)))
    if kind is Packed:
        whole = Block(width, 0)
        whole.write(s, 0, width, value, None)
        return whole.read(s, at, size)
    if kind in (tuple, Real):
        return Missing("reading a part of a pointer or a float")
    bits: Any = floats.to_bits(value, width * 8) if kind is float else value.value if kind is Wrapped else value
    part = T.mod(T.div(T.ite(bits, 1, 0) if T.is_bool(bits) else bits, 1 << 8 * at), 1 << 8 * size)
    return part if isinstance(part, Term) else signed(part, 8 * size)


def locate(s: State, pointer: Any, size: Int) -> tuple[Any, Block, Int]:
    """The key, block and offset that a pointer names, checked for an access of that size."""
    if type(pointer) is not tuple:
        pointer = s.present(pointer)
        if type(pointer) is int and 0 <= pointer < 4096:
            raise s.fail("indices_in_range", "a null pointer is followed")
        if type(pointer) is not tuple:
            raise NotModelled("a pointer that is made from a number")
    key, offset = pointer
    block = s.memory.get(key) or s.initial(key)
    if block is None:
        raise s.fail("indices_in_range", "an object is used after the end of its life")
    s.touch(key, offset, size)
    inside = T.and_(T.le(0, offset), T.le(T.add(offset, size), block.size))
    if inside is not True:
        known = not isinstance(inside, Term)
        says = f"{size} bytes at offset {offset} of an object of {block.size}" if known else "bytes outside an object"
        s.require("indices_in_range", inside, f"{says} are touched")
    return key, block, offset


def writable(s: State, key: Any, block: Block) -> Block:
    if block.owner != s.owner:
        block = s.memory[key] = block.copy(s.owner)
    return block


@lru_cache(maxsize=4096)
def _stride(x: Int) -> tuple[int, int]:
    """(step, start), such that x is always start plus a multiple of step."""
    if not isinstance(x, Term):
        return 0, x
    if x.op not in ("add", "sub", "mul", "ite"):
        return 1, 0
    (a_step, a), (b_step, b) = map(_stride, x.args[-2:])
    if x.op == "mul":
        return gcd(a_step * b_step, a_step * b, b_step * a), a * b
    if x.op == "ite":
        return gcd(a_step, b_step, a - b), a
    return gcd(a_step, b_step), a + b if x.op == "add" else a - b


def _positions(s: State, block: Block, offset: Term, size: int) -> list[int]:
    lo, hi = s.trail.range(offset)
    lo, hi = max(lo, 0), min(hi, s.trail.range(block.size)[1] - size)
    step, start = _stride(offset)
    positions = range(lo + (start - lo) % max(step, 1), hi + 1, max(step, 1))
    if offset.values:
        return sorted(at for at in offset.values if at in positions) or [lo]
    if positions[_MOST_POSITIONS:]:
        raise NotModelled(f"an index that depends on the case, into more than {_MOST_POSITIONS} items,")
    return list(positions) or [lo]


def _where(s: State, offset: Term, at: int, there: Any, elsewhere: Any) -> Any:
    test = integers.equal(offset, at)
    try:
        if isinstance(test, Term) and s.trail.truth(test) is None:
            return merge(test, there, elsewhere)
    except Unmergeable:
        pass
    return there if s.decided(test) else elsewhere


def load(s: State, pointer: Any, kind: IrType) -> Any:
    if kind.kind in ("struct", "array"):
        key, _, start = locate(s, pointer, 0)
        members = map(kind.member, range(kind.count or len(kind.offsets)))
        return [load(s, (key, T.add(start, at)), part) for part, at in members]
    size = (kind.bits + 7) // 8
    _, block, offset = locate(s, pointer, size)
    if not isinstance(offset, Term):
        return retyped(s, block.read(s, offset, size), kind)
    *others, last = _positions(s, block, offset, size)

    def item(at: int) -> Any:
        value = retyped(s, block.read(s, at, size), kind)
        return s.present(value) if type(value) is Term else value

    value = item(last)
    for at in reversed(others):
        value = _where(s, offset, at, item(at), value)
    return value


def retyped(s: State, value: Any, kind: IrType) -> Any:
    """The same bits as a float, or as an integer."""
    form = type(value)
    if form is Either:
        return merge(value.test, retyped(s, value.then, kind), retyped(s, value.otherwise, kind))
    if form is Partial:
        return merge(value.defined, retyped(s, value.value, kind), value.missing)
    if kind.kind == "float":
        if form is Packed and kind.bits == 64:  # two floats on their way through one register
            return value
        bits = value.value if form is Wrapped else value
        if type(bits) is int:
            return floats.from_bits(bits, kind.bits)
        return value if form in (float, Real, Missing) else floats.UNMODELLED
    if form is float:
        return signed(floats.to_bits(value, kind.bits), kind.bits)
    return value


def store(s: State, pointer: Any, kind: IrType, value: Any) -> None:
    if type(value) is list:
        key, _, start = locate(s, pointer, 0)
        for k, item in enumerate(value):
            part, at = kind.member(k)
            store(s, (key, T.add(start, at)), part, item)
        return
    size = (kind.bits + 7) // 8
    key, block, offset = locate(s, pointer, size)
    if not isinstance(offset, Term):
        writable(s, key, block).write(s, offset, size, value, s.site)
        return
    positions = _positions(s, block, offset, size)
    values = [_where(s, offset, at, value, block.read(s, at, size)) for at in positions]
    if any(b - a < size for a, b in zip(positions, positions[1:])):
        raise NotModelled("a store at an unaligned offset that depends on the case")
    block = writable(s, key, block)
    for at, chosen in zip(positions, values):
        block.write(s, at, size, chosen, s.site)


def _stretch(s: State, pointer: Any, size: int) -> tuple[Any, Block, int]:
    key, block, offset = locate(s, pointer, size)
    return key, block, s.constant(offset, "the address of a copy")


def copy(s: State, target: Any, source: Any, size: int) -> None:
    if size == 0:
        return
    (_, origin, start), (key, block, to) = _stretch(s, source, size), _stretch(s, target, size)
    end, moved = start + size, {}
    for at in origin.overlapping(start, end):
        width, value, site = origin.cells[at]
        low, high = max(at, start), min(at + width, end)
        moved[low - start + to] = high - low, _slice(s, value, width, low - at, high - low), site
    zeros = [(max(low, start) - start + to, min(high, end) - start + to) for low, high in origin.zeros]
    block = writable(s, key, block)
    block.clear(s, to, to + size)
    block.cells.update(moved)
    if zeros or block.zeros:
        block.set_zeros(to, to + size, zeros)


def fill(s: State, target: Any, byte: Any, size: int) -> None:
    if size == 0:
        return
    key, block, start = _stretch(s, target, size)
    block = writable(s, key, block)
    block.clear(s, start, start + size)
    if byte == 0:
        block.set_zeros(start, start + size, [(start, start + size)])
    elif size > _MOST_FILLED:
        raise NotModelled(f"filling more than {_MOST_FILLED} bytes")
    else:
        block.cells.update(dict.fromkeys(range(start, start + size), (1, byte, s.site)))


def differences(a: Block, b: Block) -> list[Stretch]:
    """The (offset, size) of each piece in which two versions of a block may differ.

    A computed number is not cut at the edges of the other version's cells, since its bytes would not show that it has
    wrapped. Two paths that differ so, as over an empty and a full std::optional, cannot be merged.
    """
    spans: set[Stretch] = set()
    computed: set[Stretch] = set()
    for one, other in ((a, b), (b, a)):
        for at in compress(one.cells, map(is_not, one.cells.values(), map(other.cells.get, one.cells))):
            cell, twin = one.cells[at], other.cells.get(at)
            if twin is None or twin[0] != cell[0] or twin[1] is not cell[1]:
                spans.add((at, at + cell[0]))
                if type(cell[1].value if type(cell[1]) is Partial else cell[1]) in (Term, Wrapped, Either):
                    computed.add((at, at + cell[0]))
    ends = [] if a.zeros == b.zeros else sorted({*chain(*a.zeros)} ^ {*chain(*b.zeros)})
    for low, high in zip(ends[::2], ends[1::2]):  # where just one of the two has zeros
        if high - low > _MOST_FILLED:
            raise Unmergeable
        cells = sorted((at, at + block.cells[at][0]) for block in (a, b) for at in block.overlapping(low, high))
        for start, end in [*cells, (high, high)]:  # only the bytes that lie in no cell show the zeros
            spans.update((at, min(at + 4, start)) for at in range(low, start, 4))
            low = max(low, end)
    within = {at for low, high in computed for at in range(low + 1, high)}
    spans = {span for span in spans if within.isdisjoint(span) or span in computed or not _lies_in(span, computed)}
    cuts = sorted({edge for span in spans for edge in span})
    pieces: set[Stretch] = set()
    for low, high in spans:
        edges = cuts[bisect_left(cuts, low) : bisect_left(cuts, high) + 1]
        pieces.update((start, end - start) for start, end in zip(edges, edges[1:]))
    return sorted(pieces)


def _lies_in(span: Stretch, others: set[Stretch]) -> bool:
    return any(low <= span[0] and span[1] <= high for low, high in others)


def merged(test: Term, first: State, second: State) -> dict[Any, Block]:
    """The memory of two paths as one."""
    memory = dict(first.memory)
    for key in first.memory.keys() | second.memory.keys():
        a, b = first.memory.get(key), second.memory.get(key)
        if a is b:
            continue
        a, b = a or first.initial(key), b or first.initial(key)
        if a is None or b is None:
            raise Unmergeable
        block = memory[key] = a.copy(0)
        block.size = T.ite(test, a.size, b.size)
        for at, size in differences(a, b):
            value = merge(test, a.read(first, at, size), b.read(second, at, size))
            sites = [cell[2] for cell in (a.cells.get(at), b.cells.get(at)) if cell]
            block.write(first, at, size, value, sites[0] if sites else None)
    return memory
