"""Transfers that repeat or reorder elements: Duplicate, Broadcast and gather."""

from __future__ import annotations

from collections.abc import Iterator

from ...chips import Chip
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..builtins import builtin
from ..hardware import LIMIT
from ..moves import Access, Move, apart, repeated, run_of
from ..properties import LIMITS, NO_EMPTY_BROADCAST, Requirement
from ..syntax import Expr
from ..trace import INDEX, Trace
from ..types import ACTION, INDICES, INT, INTS, SLOT, TENSOR, TENSOR_OR_DTYPE
from ..values import Action, Instruction, LongList, Slot, Tensor, strides_of
from .definition import Transfer, count_fits, issue, moved, owner_of, readable
from .operands import access_to, in_place_or_apart, pick


@builtin("duplicate", ACTION, slot=SLOT, tensor=TENSOR, offset=INT, length=INT)
def _duplicate(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, offset: Int, length: Int) -> Action:
    return issue(trace, expr, slot, readable(trace, expr, tensor), offset=offset, length=length)


class _Duplicate(Transfer, op="duplicate"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        size = i.tensor.size
        return Move(run_of(i.slot, size, i.slot.start, i.length), (repeated(i.tensor, size, i.offset, (i.length,)),))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        yield count_fits(i)


@builtin("broadcast", ACTION, slot=SLOT, tensor=TENSOR_OR_DTYPE, source=SLOT, src_shape=INTS, dst_shape=INTS)
def _broadcast(
    trace: Trace, expr: Expr, slot: Slot, what: Tensor | Int, source: Slot, src: tuple[Int, ...], dst: tuple[Int, ...]
) -> Action:
    trace.check(INDEX, len(src) == len(dst), expr, "a Broadcast from rank {} to rank {}", len(src), len(dst))
    return issue(trace, expr, slot, moved(trace, expr, what), source=source, src_dims=src, extents=dst)


def same_shapes(broadcast: Instruction) -> Bool:
    return T.and_(*map(T.eq, broadcast.src_dims, broadcast.extents))


def _expands(broadcast: Instruction) -> Bool:
    pairs = zip(broadcast.src_dims, broadcast.extents)
    return T.and_(*(T.and_(T.le(0, dst), T.or_(T.eq(src, 1), T.eq(src, dst))) for src, dst in pairs))


class _Broadcast(Transfer, op="broadcast"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        assert i.source is not None
        size, extents, held = i.tensor.size, i.extents, T.product(i.src_dims)
        strides = tuple(T.ite(T.eq(n, 1), 0, stride) for n, stride in zip(i.src_dims, strides_of(i.src_dims)))
        source = Access(i.source, size, i.source.start, held, extents, strides, owner=owner_of(i.tensor))
        target = Access(i.slot, size, i.slot.start, T.product(extents), extents, strides_of(extents))
        return Move(target, (source,), T.or_(T.not_(_expands(i)), equal_broadcast == "garbage" and same_shapes(i)))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        assert i.source is not None
        pairs, axes, longest = list(zip(i.src_dims, i.extents)), LIMIT["broadcast_axes"], LIMIT["broadcast_run"]
        yield Requirement(LIMITS, 1 <= len(pairs) <= axes, f"a Broadcast has 1 to {axes} axes")
        yield Requirement(LIMITS, _expands(i), "each source extent of a Broadcast is 1 or the destination's")
        if i.source.name == i.slot.name:
            elsewhere = T.not_(T.eq(i.source.start, i.slot.start))
            separate = T.and_(elsewhere, apart(*self.move(i, equal_broadcast).accesses))
            yield Requirement(LIMITS, separate, "the source and the destination of a Broadcast do not overlap")
        runs: list[Int] = []
        for k, (src, dst) in enumerate(pairs):
            alike = k > 0 and T.eq(T.eq(src, dst), T.eq(*pairs[k - 1]))
            runs.append(T.mul(dst, T.ite(alike, runs[-1], 1) if k else 1))
        short = T.or_(T.le(T.product(i.extents), longest), T.and_(*(T.le(run, longest) for run in runs)))
        yield Requirement(LIMITS, short, f"neighbouring axes of a Broadcast merge to at most {longest} elements")
        if equal_broadcast == "garbage":
            says = "a Broadcast between equal shapes gives garbage"
            yield Requirement(NO_EMPTY_BROADCAST, T.not_(same_shapes(i)), says)

    def needs_of_chip(self, i: Instruction, chip: Chip) -> Iterator[Requirement]:
        if "Broadcast" in chip.lacks:
            yield Requirement(LIMITS, False, f"the chip {chip.name} has no Broadcast")
        elif len(i.extents) > (most := chip.broadcast_axes):
            yield Requirement(LIMITS, False, f"a Broadcast on the chip {chip.name} has at most {most} axes")

    def arguments(self, i: Instruction) -> str:
        return f"the shapes {list(i.src_dims)} and {list(i.extents)}"


@builtin("gather", ACTION, {"source": None}, slot=SLOT, tensor=TENSOR_OR_DTYPE, indices=INDICES, source=SLOT)
def _gather(trace: Trace, expr: Expr, slot: Slot, what: Tensor | Int, indices: LongList, source: Slot | None) -> Action:
    in_gm = source is None and isinstance(what, Tensor)
    trace.check(INDEX, in_gm or source is not None, expr, "`gather` of a dtype needs the slot to read, as `source=`")
    tensor = what if in_gm and isinstance(what, Tensor) else moved(trace, expr, what)
    operand = pick(trace, expr, source or tensor, indices)
    return issue(trace, expr, slot, tensor, length=indices.length, operands=(operand,))


class _Gather(Transfer, op="gather"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        target = run_of(i.slot, i.tensor.size, i.slot.start, i.length)
        source = access_to(i.operands[0], target, target.size, owner_of(i.tensor))
        assert source is not None
        return Move(target, (source,))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        yield from in_place_or_apart(self.move(i, equal_broadcast))
