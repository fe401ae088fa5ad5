"""Transfers that compute: `compute` and `cast` from slots to slots, and `store` from slots to an output."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...chips import Chip
from ...dtypes import DTYPES
from ...symbolic import terms as T
from ...symbolic.terms import Int
from ..builtins import builtin
from ..hardware import LIMIT
from ..moves import Access, Move, rows_of, run_of
from ..names import number_of
from ..operations import OPERATIONS
from ..properties import LIMITS, Requirement
from ..syntax import Expr
from ..trace import INDEX, Trace
from ..types import ACTION, DTYPE, INT, SLOT, TENSOR, Type, list_of
from ..values import Action, Constant, Instruction, Operand, Pick, Slot, Tensor, Value
from .definition import TRANSFERS, Transfer, count_fits, issue, moved, pads_or_is_whole
from .operands import access_to, in_place_or_apart

_OPERATION = Type("name", names=frozenset(OPERATIONS))
_NAMES = {number_of(name): name for name in OPERATIONS}
_AMOUNT: dict[str, int | None] = {"count": None, "mask": None, "repeat": None}
_AMOUNT_TYPES = dict.fromkeys(_AMOUNT, INT)
_PARTS = [DTYPES.index(name) for name in ("float16", "float32")]
_PAIRS = [DTYPES.index(name) for name in ("complex32", "complex64")]


def _operands(trace: Trace, expr: Expr, given: Sequence[Value], length: Int) -> tuple[Operand, ...]:
    operands: Any = tuple(trace.settled(operand, expr) for operand in given)
    for picked in (operand.indices.length for operand in operands if isinstance(operand, Pick)):
        trace.check(INDEX, T.eq(picked, length), expr, "`pick` gives {} elements, for a count of {}", picked, length)
    return tuple(operands)


def _vector(trace: Trace, expr: Expr, sources: Sequence[Value], *amount: Int | None) -> dict[str, Any]:
    """The operands, and how many elements: a count, or so many repeats of a mask."""
    count, mask, repeat = amount
    one_form = (count is None) == (mask is not None) == (repeat is not None)
    trace.check(INDEX, one_form, expr, "`{}` takes either `count`, or both `mask` and `repeat`", expr.value)
    length = mask if count is None else count
    assert length is not None
    operands = _operands(trace, expr, sources, length)
    picks = any(isinstance(operand, Pick) for operand in operands)
    trace.check(INDEX, repeat is None or not picks, expr, "`pick` goes with `count`, not with `mask` and `repeat`")
    return {"operands": operands, "length": length, "repeat": repeat}


@builtin("compute", ACTION, _AMOUNT, slot=SLOT, dtype=DTYPE, op=_OPERATION, sources=list_of(SLOT), **_AMOUNT_TYPES)
def _compute(trace: Trace, expr: Expr, slot: Slot, dtype: Int, op: Int, sources: Any, *amount: Int | None) -> Action:
    name = _NAMES[trace.known(op, expr, shapes_list=False)]
    operation, result = OPERATIONS[name], dtype
    message = '"{}" takes {} sources, not {}'
    trace.check(INDEX, len(sources) == operation.sources, expr, message, name, operation.sources, len(sources))
    parts = _vector(trace, expr, sources, *amount)
    if operation.reads_mask:
        trace.check(INDEX, isinstance(parts["operands"][0], Slot), expr, 'the mask of "{}" is a slot', name)
    if operation.pairs:
        halves, floats = (T.eq(dtype, part) for part in _PARTS)
        trace.check(INDEX, T.or_(halves, floats), expr, '"{}" takes float16 or float32', name)
        result = T.ite(halves, *_PAIRS)
    return issue(
        trace, expr, slot, moved(trace, expr, result), operation=name, reads=(moved(trace, expr, dtype),), **parts
    )


@builtin("cast", ACTION, _AMOUNT, slot=SLOT, dtype=DTYPE, source=SLOT, source_dtype=DTYPE, **_AMOUNT_TYPES)
def _cast(trace: Trace, expr: Expr, slot: Slot, dtype: Int, source: Slot, old: Int, *amount: Int | None) -> Action:
    parts = _vector(trace, expr, [source], *amount)
    return issue(
        trace, expr, slot, moved(trace, expr, dtype), operation="copy", reads=(moved(trace, expr, old),), **parts
    )


class _Vector(Transfer):
    def per_repeat(self, i: Instruction) -> Int:
        """A repeat takes a fixed number of bytes of its widest operand."""
        return T.div(LIMIT["repeat_bytes"], T.maximum(i.tensor.size, i.reads[0].size))

    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        operation, size = OPERATIONS[i.operation], i.reads[0].size
        rows, pitch = (1, 0) if i.repeat is None else (i.repeat, self.per_repeat(i))
        grid = rows_of(i.slot, size, 0, rows, i.length, pitch)
        target = access_to(i.slot, grid, 1 if operation.writes_mask else i.tensor.size, bit=operation.writes_mask)
        assert target is not None
        masks = [access_to(i.operands[0], grid, 1, bit=True)] if operation.reads_mask else []
        sources = masks + [access_to(operand, grid, size) for operand in i.operands[len(masks) :]]
        return Move(target, tuple(source for source in sources if source))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        if i.repeat is None:
            yield count_fits(i)
        else:
            times, size = LIMIT["repeat_times"], LIMIT["repeat_bytes"]
            yield Requirement(LIMITS, T.within(i.repeat, 0, times), f"a vector instruction repeats 0 to {times} times")
            says = f"a mask covers 0 to {size} bytes of the widest operand"
            yield Requirement(LIMITS, T.within(i.length, 0, self.per_repeat(i)), says)
        yield from in_place_or_apart(self.move(i, equal_broadcast))

    def arguments(self, i: Instruction) -> str:
        amount = f"{i.length} elements" if i.repeat is None else f"{i.repeat} repeats of {i.length} elements"
        return f"{amount}, from {i.reads[0].size} bytes each to {i.tensor.size}"


class _Compute(_Vector, op="compute"):
    pass


class _Cast(_Vector, op="cast"):
    pass


@builtin("store", ACTION, slot=SLOT, tensor=TENSOR, offset=INT, length=INT, operands=list_of(SLOT))
def _store(trace: Trace, expr: Expr, slot: Slot, out: Tensor, offset: Int, length: Int, given: Any) -> Action:
    trace.check(INDEX, out.is_output, expr, "`store` writes `out`, or an output that the pack declares")
    operands = _operands(trace, expr, given, length)
    numbers = any(isinstance(operand, Constant) for operand in operands)
    trace.check(INDEX, not numbers, expr, "each operand of `store` stands for an input, so none is a `constant`")
    reads = tuple(x for x in trace.inputs if out.of is None or x.index in out.of)
    return issue(trace, expr, slot, out, offset=offset, length=length, operands=operands, reads=reads)


class _Store(Transfer, op="store"):
    """Any computation and its copy to GM in one. The result passes through the slot, and cannot be read back."""

    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        target = run_of(i.tensor, i.tensor.size, i.offset, i.length)
        sources: Any = [access_to(operand, target, x.size, x.index) for x, operand in zip(i.reads, i.operands)]
        spoils: Access = run_of(i.slot, i.tensor.size, i.slot.start, i.length)
        return Move(target, tuple(sources), spoils=spoils)

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        yield from TRANSFERS["copy_out"].limits(i, equal_broadcast)

    def needs_of_chip(self, i: Instruction, chip: Chip) -> Iterator[Requirement]:
        return pads_or_is_whole(i, chip)
