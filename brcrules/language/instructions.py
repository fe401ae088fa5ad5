"""The built-ins of a kernel: slots and transfers, and what the hardware demands of each transfer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .builtins import builtin
from .hardware import LIMIT
from .syntax import Expr
from .trace import INDEX, Trace
from .types import ACTION, INT, INTS, SLOT, TENSOR, list_of
from .values import Action, Element, Instruction, Slot, Tensor

BLOCK = LIMIT["block_bytes"]
MOST_SLOTS = LIMIT["slots"]
MOST_COPY_BYTES = LIMIT["copy_bytes"]
NDDMA_AXES = LIMIT["nddma_axes"]
NDDMA_LOOP = LIMIT["nddma_loop"]
NDDMA_SOURCE = LIMIT["nddma_source"]
BROADCAST_AXES = LIMIT["broadcast_axes"]
BROADCAST_RUN = LIMIT["broadcast_run"]
MOST_DUPLICATES = LIMIT["count"]

IN_BOUNDS = "accesses_in_bounds"
WRITTEN_ONCE = "written_once"
READS_MATCH = "reads_match_broadcast"
LIMITS = "instruction_limits"
NDDMA_RANK = "nddma_rank_fits"
NO_EMPTY_BROADCAST = "no_empty_ub_broadcast"
IN_GM = "it stays inside GM"
KERNEL_PROPERTIES = {
    NDDMA_RANK: "One NDDMA transfer has at most five axes.",
    NO_EMPTY_BROADCAST: "No step issues a Broadcast between equal shapes.",
    LIMITS: "Every transfer keeps to the documented limits of its instruction.",
    IN_BOUNDS: "Every GM and UB access is inside its tensor or slot.",
    WRITTEN_ONCE: "Every output element is written by exactly one step.",
    READS_MATCH: "Every output element is computed from the elements that NumPy broadcasting picks.",
}


def whole_blocks(size: Int) -> Int:
    return T.mul(T.cdiv(size, BLOCK), BLOCK)


@builtin("slot", SLOT, {"copies": 1}, bytes=INT, copies=INT)
def _slot(trace: Trace, expr: Expr, size: Int, copies: Int) -> Slot:
    sane = T.and_(T.le(0, size), T.le(0, copies))
    trace.check(INDEX, sane, expr, "a slot cannot have {} bytes and {} copies", size, copies)
    return Slot("", whole_blocks(size), copies)  # it is named after the value that holds it


builtin("element", SLOT, {"offset": 0}, tensor=TENSOR, offset=INT)(lambda t, e, tensor, offset: Element(tensor, offset))


def _action(trace: Trace, expr: Expr, op: str, slot: Slot, tensor: Tensor, **parts: Any) -> Action:
    slots = not isinstance(slot, Element) and not isinstance(parts.get("source"), Element)
    trace.check(INDEX, slots, expr, "`element` can only be an operand of `store`")
    trace.check(INDEX, (tensor.index < 0) == (op == "store"), expr, "`store` writes `out`; the others read an input")
    return Action((Instruction(op, expr, slot, tensor, **parts),))


@builtin("copy_in", ACTION, slot=SLOT, tensor=TENSOR, offset=INT, length=INT)
def _copy_in(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, offset: Int, length: Int) -> Action:
    return _action(trace, expr, "copy_in", slot, tensor, offset=offset, length=length)


@builtin("duplicate", ACTION, slot=SLOT, tensor=TENSOR, offset=INT, length=INT)
def _duplicate(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, offset: Int, length: Int) -> Action:
    return _action(trace, expr, "duplicate", slot, tensor, offset=offset, length=length)


@builtin("ub_copy", ACTION, slot=SLOT, tensor=TENSOR, source=SLOT, length=INT)
def _ub_copy(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, source: Slot, length: Int) -> Action:
    per_block = T.div(BLOCK, tensor.size)  # the instruction drops a last, partial block
    return _action(
        trace, expr, "ub_copy", slot, tensor, source=source, length=T.mul(T.div(length, per_block), per_block)
    )


@builtin("broadcast", ACTION, slot=SLOT, tensor=TENSOR, source=SLOT, src_shape=INTS, dst_shape=INTS)
def _broadcast(
    trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, source: Slot, src: tuple[Int, ...], dst: tuple[Int, ...]
) -> Action:
    trace.check(INDEX, len(src) == len(dst), expr, "a Broadcast from rank {} to rank {}", len(src), len(dst))
    return _action(trace, expr, "broadcast", slot, tensor, source=source, src_dims=src, extents=dst)


@builtin(
    "nddma", ACTION, {"loops": 0},
    slot=SLOT, tensor=TENSOR, offset=INT, extents=INTS, src_strides=INTS, dst_strides=INTS, loops=INT,
)  # fmt: skip
def _nddma(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, offset: Int, *rest: Any) -> Action:
    extents, src, dst, loops = *rest[:3], trace.known(rest[3], expr)
    agree = len(extents) == len(src) == len(dst) and 0 <= loops <= len(extents)
    message = "{} extents, {} source strides, {} destination strides and {} loops"
    trace.check(INDEX, agree, expr, message, len(extents), len(src), len(dst), loops)
    parts = {"offset": offset, "extents": extents, "src_strides": src, "dst_strides": dst, "loops": loops}
    return _action(trace, expr, "nddma", slot, tensor, **parts)


@builtin("store", ACTION, slot=SLOT, tensor=TENSOR, offset=INT, length=INT, operands=list_of(SLOT))
def _store(trace: Trace, expr: Expr, slot: Slot, out: Tensor, offset: Int, length: Int, operands: Any) -> Action:
    settled = tuple(trace.settled(operand, expr) for operand in operands)
    return _action(trace, expr, "store", slot, out, offset=offset, length=length, operands=settled)


@dataclass(frozen=True)
class Requirement:
    name: str
    holds: Bool
    says: str


def reach(extents: Sequence[Int], strides: Sequence[Int]) -> Int:
    """One more than the largest offset of a strided block."""
    result: Int = 1
    for extent, stride in zip(extents, strides):
        if isinstance(stride, T.Term) and stride.op == "ite" and stride.args[1] == 0:
            # A stride that may be 0 is as good as an extent that may be 1, and in that form the sum telescopes.
            extent, stride = T.ite(stride.args[0], 1, extent), stride.args[2]
        result = T.add(result, T.mul(T.sub(extent, 1), stride))
    return result


def disjoint_loops(extents: Sequence[Int], strides: Sequence[Int]) -> Bool:
    """Each axis steps over all that the axes inside it cover."""
    return T.and_(
        *(T.or_(T.le(extents[k], 1), T.le(reach(extents[k + 1 :], strides[k + 1 :]), s)) for k, s in enumerate(strides))
    )


def same_shapes(broadcast: Instruction) -> Bool:
    return T.and_(*map(T.eq, broadcast.src_dims, broadcast.extents))


def limit_requirements(i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
    """The documented limits on one instruction's arguments."""
    if i.op in ("copy_in", "store"):
        size = T.mul(i.length, i.tensor.size)
        yield Requirement(LIMITS, T.within(size, 0, MOST_COPY_BYTES), f"DataCopyPad moves 0 to {MOST_COPY_BYTES} bytes")
    elif i.op in ("duplicate", "ub_copy"):
        yield Requirement(LIMITS, T.within(i.length, 0, MOST_DUPLICATES), "a count is 0 to 2^31 - 1")
    elif i.op == "nddma":
        extents, src, dst = i.extents[i.loops :], i.src_strides[i.loops :], i.dst_strides[i.loops :]
        for name in (NDDMA_RANK, LIMITS):
            yield Requirement(name, len(extents) <= NDDMA_AXES, f"NDDMA has {NDDMA_AXES} axes, not {len(extents)}")
        small = T.and_(*(T.within(n, 0, NDDMA_LOOP) for n in (*extents, *dst)))
        yield Requirement(LIMITS, small, "NDDMA extents and destination strides are 0 to 2^20 - 1")
        near = T.and_(*(T.within(s, 0, NDDMA_SOURCE) for s in src))
        yield Requirement(LIMITS, near, "NDDMA source strides are 0 to 2^40 - 1")
        span = T.le(T.mul(reach(extents, src), i.tensor.size), NDDMA_SOURCE + 1)
        yield Requirement(LIMITS, span, "one NDDMA transfer spans at most 2^40 bytes")
        ascending = T.and_(*map(T.le, dst[1:], dst))
        yield Requirement(LIMITS, T.implies(ascending, disjoint_loops(extents, dst)), "NDDMA loops must not overlap")
    else:
        yield from _broadcast_limits(i, equal_broadcast)


def _broadcast_limits(i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
    pairs = list(zip(i.src_dims, i.extents))
    yield Requirement(LIMITS, 1 <= len(pairs) <= BROADCAST_AXES, f"a Broadcast has 1 to {BROADCAST_AXES} axes")
    expands = T.and_(*(T.and_(T.le(0, dst), T.or_(T.eq(src, 1), T.eq(src, dst))) for src, dst in pairs))
    yield Requirement(LIMITS, expands, "each source extent of a Broadcast is 1 or the destination's")
    apart = i.source is None or i.source.name != i.slot.name
    yield Requirement(LIMITS, apart, "the source and the destination of a Broadcast are different slots")
    runs: list[Int] = []
    for k, (src, dst) in enumerate(pairs):
        alike = k > 0 and T.eq(T.eq(src, dst), T.eq(*pairs[k - 1]))
        runs.append(T.mul(dst, T.ite(alike, runs[-1], 1) if k else 1))
    short = T.or_(T.le(T.product(i.extents), BROADCAST_RUN), T.and_(*(T.le(run, BROADCAST_RUN) for run in runs)))
    yield Requirement(LIMITS, short, f"neighbouring axes of a Broadcast merge to at most {BROADCAST_RUN} elements")
    if equal_broadcast == "garbage":
        yield Requirement(NO_EMPTY_BROADCAST, T.not_(same_shapes(i)), "a Broadcast between equal shapes gives garbage")


def written(i: Instruction) -> Int:
    """How far into its slot an instruction writes."""
    if i.op == "nddma":
        return reach(i.extents, i.dst_strides)
    return T.product(i.extents) if i.op == "broadcast" else i.length


def in_slot(slot: Slot, tensor: Tensor, length: Int) -> Requirement:
    # A slot is whole blocks, so the padding of a last block fits whenever the data does.
    if isinstance(length, T.Term) and length.op == "mul" and length.args[1] == T.div(BLOCK, tensor.size):
        blocks = length.args[0]
        if isinstance(blocks, T.Term) and blocks.op == "cdiv" and blocks.args[1] == length.args[1]:
            length = blocks.args[0]
    fits = T.and_(T.le(1, slot.copies), T.le(T.mul(length, tensor.size), slot.bytes))
    return Requirement(IN_BOUNDS, fits, f"it stays inside the slot `{slot.name}`")


def bound_requirements(i: Instruction, inputs: Sequence[Tensor], allowance: Int) -> Iterator[Requirement]:
    """That one instruction stays inside its tensors and slots, for the prover; the simulator sees for itself."""

    def in_gm(tensor: Tensor, offset: Int, length: Int) -> Requirement:
        end = T.add(tensor.numel, T.div(allowance, tensor.size))
        return Requirement(IN_BOUNDS, T.and_(T.le(0, offset), T.le(T.add(offset, length), end)), IN_GM)

    if i.op == "nddma":
        forwards = T.and_(*(T.le(0, n) for n in (*i.extents, *i.src_strides, *i.dst_strides)))
        yield Requirement(IN_BOUNDS, forwards, "its strides run forwards")
        yield in_slot(i.slot, i.tensor, written(i))
        yield in_gm(i.tensor, i.offset, reach(i.extents, i.src_strides))
        return
    yield in_slot(i.slot, i.tensor, written(i))
    if i.source:
        yield in_slot(i.source, i.tensor, T.product(i.src_dims) if i.op == "broadcast" else i.length)
    else:
        yield in_gm(i.tensor, i.offset, 1 if i.op == "duplicate" else i.length)
    for tensor, operand in zip(inputs, i.operands):
        yield (
            in_gm(operand.tensor, operand.offset, 1)
            if isinstance(operand, Element)
            else in_slot(operand, tensor, i.length)
        )
