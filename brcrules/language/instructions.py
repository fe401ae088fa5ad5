"""The memory of a kernel, and what the hardware demands of any instruction. The transfers are in `transfers`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .builtins import builtin, fit
from .hardware import LIMIT
from .long_lists import holds_for_each
from .moves import BLOCK as BLOCK
from .moves import Access, Move, byte_range
from .moves import disjoint_loops as disjoint_loops
from .moves import reach as reach
from .properties import IN_BOUNDS as IN_BOUNDS
from .properties import KERNEL_PROPERTIES as KERNEL_PROPERTIES
from .properties import LIMITS as LIMITS
from .properties import NDDMA_RANK as NDDMA_RANK
from .properties import NO_EMPTY_BROADCAST as NO_EMPTY_BROADCAST
from .properties import READS_MATCH as READS_MATCH
from .properties import WRITTEN_ONCE as WRITTEN_ONCE
from .properties import Requirement as Requirement
from .syntax import Expr
from .trace import INDEX, Trace
from .transfers import TRANSFERS
from .types import DTYPE, INPUT, INT, NAME, OUTPUT, SLOT, TENSOR_OR_DTYPE, list_of
from .values import COMPUTED, Instruction, Operand, Slot, Tensor, Value

MOST_SLOTS = LIMIT["slots"]
IN_GM = "it stays inside GM"


def whole_blocks(size: Int) -> Int:
    return T.mul(T.cdiv(size, BLOCK), BLOCK)


@builtin("slot", SLOT, {"copies": 1}, bytes=INT, copies=INT)
def _slot(trace: Trace, expr: Expr, size: Int, copies: Int) -> Slot:
    sane = T.and_(T.le(0, size), T.le(0, copies))
    trace.check(INDEX, sane, expr, "a slot cannot have {} bytes and {} copies", size, copies)
    return Slot("", whole_blocks(size), copies)  # it is named after the value that holds it


def slot_from(trace: Trace, expr: Expr, slot: Operand, start: Int) -> Slot:
    """`slot[start]`."""
    trace.check(INDEX, isinstance(slot, Slot), expr, "only a slot takes an offset, and this is another operand")
    assert isinstance(slot, Slot)
    return replace(slot, start=fit(trace, expr, T.add(slot.start, start)))


@builtin("sizeof", INT, dtype=TENSOR_OR_DTYPE)
def _sizeof(trace: Trace, expr: Expr, what: Tensor | Int) -> Int:
    return what.size if isinstance(what, Tensor) else trace.size_of(what)


# The host gives these two their names and indices, and an output its shape.
@builtin("output", OUTPUT, {"of": None, "formula": None}, dtype=DTYPE, of=list_of(INPUT), formula=NAME)
def _output(trace: Trace, expr: Expr, dtype: Int, of: Sequence[Value] | None, formula: Int | None) -> Tensor:
    given = [trace.settled(x, expr) for x in (trace.inputs if of is None else of)]
    indices = tuple(sorted({x.index for x in given if isinstance(x, Tensor)}))
    return Tensor(COMPUTED, (), (), 0, dtype, trace.size_of(dtype), of=indices, formula=formula)


@builtin("workspace", OUTPUT, dtype=DTYPE, elements=INT)
def _workspace(trace: Trace, expr: Expr, dtype: Int, elements: Int) -> Tensor:
    trace.check(INDEX, T.le(0, elements), expr, "a workspace cannot have {} elements", elements)
    return Tensor(COMPUTED, (elements,), (False,), 1, dtype, trace.size_of(dtype), scratch=True)


def move_of(i: Instruction, equal_broadcast: str) -> Move:
    return TRANSFERS[i.op].move(i, equal_broadcast)


def limit_requirements(i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
    """The documented limits on one instruction's arguments."""
    yield from TRANSFERS[i.op].limits(i, equal_broadcast)
    # `pick` stands for scalar reads, which may start anywhere.
    if any(isinstance(slot, Slot) and slot.start != 0 for slot in (i.slot, i.source, *i.operands)):
        for access in move_of(i, equal_broadcast).accesses:
            if isinstance(access.place, Slot) and access.start != 0 and not access.indices:
                aligned = T.eq(T.mod(byte_range(access)[0], BLOCK), 0)
                yield Requirement(LIMITS, aligned, f"an offset into `{access.place.name}` is a multiple of 32 bytes")


def inside(access: Access, allowance: Int) -> Requirement:
    """That an access stays inside its slot or tensor."""
    place = access.place
    says = f"it stays inside the slot `{place.name}`" if isinstance(place, Slot) else IN_GM
    if access.indices is None:
        return Requirement(IN_BOUNDS, _fits(access, allowance), says)

    def element_fits(index: Int) -> Bool:
        return _fits(access._replace(start=T.add(access.start, index), span=1), allowance)

    return Requirement(IN_BOUNDS, holds_for_each(access.indices, element_fits), says)


def _fits(access: Access, allowance: Int) -> Bool:
    place, span = access.place, access.span
    if isinstance(place, Tensor):
        end = place.numel if place.scratch else T.add(place.numel, T.div(allowance, place.size))
        return T.and_(T.le(0, access.start), T.le(T.add(access.start, span), end))
    # A slot is whole blocks, so a length that is rounded up to blocks fits whenever the length itself does.
    if access.start == 0 and not access.bit and isinstance(span, T.Term) and span.op == "mul":
        blocks, per_block = span.args
        rounded = isinstance(blocks, T.Term) and blocks.op == "cdiv" and blocks.args[1] == per_block
        if rounded and per_block == T.div(BLOCK, access.size):
            access = access._replace(span=blocks.args[0])
    return T.and_(T.le(1, place.copies), T.le(0, access.start), T.le(byte_range(access)[1], place.bytes))


def bound_requirements(i: Instruction, allowance: Int) -> Iterator[Requirement]:
    """That one instruction stays inside its tensors and slots."""
    move = move_of(i, "copy")
    if move.forwards is not True:
        yield Requirement(IN_BOUNDS, move.forwards, "its strides run forwards")
    yield from dict.fromkeys(inside(access, allowance) for access in move.accesses)
