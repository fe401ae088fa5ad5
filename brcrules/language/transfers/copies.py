"""Transfers that move elements as they are: into UB, inside it, and out of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...chips import Chip
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..builtins import builtin
from ..hardware import LIMIT
from ..moves import BLOCK, Access, Move, apart, disjoint_loops, reach, rows_of, run_of
from ..properties import LIMITS, NDDMA_RANK, Requirement
from ..syntax import Expr
from ..trace import INDEX, Trace
from ..types import ACTION, INT, INTS, SLOT, TENSOR, TENSOR_OR_DTYPE
from ..values import Action, Instruction, Slot, Tensor
from .definition import Transfer, count_fits, issue, moved, owner_of, pads_or_is_whole, readable

_ONE_ROW = {"rows": 1, "gm_gap": 0, "ub_gap": 0}
_PADDED = {"slot": SLOT, "tensor": TENSOR, "offset": INT, "length": INT, **dict.fromkeys(_ONE_ROW, INT)}


class _DataCopyPad(Transfer):
    """Rows between GM and UB. In UB each starts on a block."""

    def sides(self, i: Instruction) -> tuple[Access, Access, Int]:
        """The rows in UB and in GM, and the length of a row with its padding."""
        size = i.tensor.size
        per_block = T.div(BLOCK, size)
        padded = T.mul(T.cdiv(i.length, per_block), per_block)
        if i.rows == 1:
            return run_of(i.slot, size, i.slot.start, i.length), run_of(i.tensor, size, i.offset, i.length), padded
        ub = rows_of(i.slot, size, i.slot.start, i.rows, i.length, T.add(padded, T.mul(i.ub_gap, per_block)))
        return ub, rows_of(i.tensor, size, i.offset, i.rows, i.length, T.add(i.length, i.gm_gap)), padded

    def forwards(self, ub: Access, gm: Access) -> Bool:
        if len(ub.extents) == 1:
            return True
        return T.or_(T.le(ub.extents[0], 1), T.and_(T.le(0, ub.strides[0]), T.le(0, gm.strides[0])))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        size, most = i.tensor.size, LIMIT["copy_bytes"]
        yield Requirement(LIMITS, T.within(T.mul(i.length, size), 0, most), f"DataCopyPad moves 0 to {most} bytes")
        if (i.rows, i.gm_gap, i.ub_gap) == (1, 0, 0):
            return
        rows, blocks = LIMIT["copy_blocks"], LIMIT["copy_ub_gap"]
        yield Requirement(LIMITS, T.within(i.rows, 0, rows), f"DataCopyPad moves 0 to {rows} rows")
        yield Requirement(LIMITS, T.within(i.ub_gap, 0, blocks), f"a gap in UB is 0 to {blocks} blocks")
        yield Requirement(LIMITS, T.le(T.mul(i.gm_gap, size), LIMIT["copy_gm_gap"]), "a gap in GM is under 2^40 bytes")
        if i.op == "copy_in":
            yield Requirement(LIMITS, T.le(0, T.add(i.gm_gap, i.length)), "a read steps back by one row at most")
        else:
            yield Requirement(LIMITS, T.le(0, i.gm_gap), "the gap of a write to GM is not negative")

    def needs_of_chip(self, i: Instruction, chip: Chip) -> Iterator[Requirement]:
        return pads_or_is_whole(i, chip)

    def arguments(self, i: Instruction) -> str:
        row = super().arguments(i)
        if (i.rows, i.gm_gap, i.ub_gap) == (1, 0, 0):
            return row
        return f"{i.rows} rows of {row}, with gaps of {i.gm_gap} elements in GM and {i.ub_gap} blocks in UB"


@builtin("copy_in", ACTION, _ONE_ROW, **_PADDED)
def _copy_in(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, offset: Int, length: Int, *rows: Int) -> Action:
    readable(trace, expr, tensor)
    return issue(trace, expr, slot, tensor, offset=offset, length=length, **dict(zip(_ONE_ROW, rows)))


class _CopyIn(_DataCopyPad, op="copy_in"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        ub, gm, padded = self.sides(i)
        # A slot is whole blocks, so the padding fits whenever the data does, and the span can stay as it is.
        with_padding = Access(ub.place, ub.size, ub.start, ub.span, (*ub.extents[:-1], padded), ub.strides)
        return Move(ub, (gm,), spoils=with_padding, forwards=self.forwards(ub, gm))


@builtin("copy_out", ACTION, _ONE_ROW, **_PADDED)
def _copy_out(trace: Trace, expr: Expr, slot: Slot, tensor: Tensor, offset: Int, length: Int, *rows: Int) -> Action:
    trace.check(INDEX, tensor.index < 0, expr, "`copy_out` writes an output or a workspace, and this is an input")
    return issue(trace, expr, slot, tensor, offset=offset, length=length, **dict(zip(_ONE_ROW, rows)))


class _CopyOut(_DataCopyPad, op="copy_out"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        ub, gm, _ = self.sides(i)
        return Move(gm, (ub,), forwards=self.forwards(ub, gm))


@builtin("ub_copy", ACTION, slot=SLOT, tensor=TENSOR_OR_DTYPE, source=SLOT, length=INT)
def _ub_copy(trace: Trace, expr: Expr, slot: Slot, what: Tensor | Int, source: Slot, length: Int) -> Action:
    tensor = moved(trace, expr, what)
    per_block = T.div(BLOCK, tensor.size)  # the instruction drops a last, partial block
    return issue(trace, expr, slot, tensor, source=source, length=T.mul(T.div(length, per_block), per_block))


class _UbCopy(Transfer, op="ub_copy"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        assert i.source is not None
        source = run_of(i.source, i.tensor.size, i.source.start, i.length, owner_of(i.tensor))
        return Move(run_of(i.slot, i.tensor.size, i.slot.start, i.length), (source,))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        yield count_fits(i)
        target, source = self.move(i, equal_broadcast).accesses
        whole_or_none = T.or_(T.eq(target.start, source.start), apart(target, source))
        yield Requirement(LIMITS, whole_or_none, "a source and its destination overlap wholly or not at all")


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
    return issue(trace, expr, slot, readable(trace, expr, tensor), **parts)


class _Nddma(Transfer, op="nddma"):
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        size, extents = i.tensor.size, i.extents
        target = Access(i.slot, size, i.slot.start, reach(extents, i.dst_strides), extents, i.dst_strides)
        source = Access(i.tensor, size, i.offset, reach(extents, i.src_strides), extents, i.src_strides)
        return Move(target, (source,), forwards=T.and_(*(T.le(0, n) for n in extents + i.src_strides + i.dst_strides)))

    def limits(self, i: Instruction, equal_broadcast: str) -> Iterator[Requirement]:
        extents, src, dst = i.extents[i.loops :], i.src_strides[i.loops :], i.dst_strides[i.loops :]
        axes, far = LIMIT["nddma_axes"], LIMIT["nddma_source"]
        for name in (NDDMA_RANK, LIMITS):
            yield Requirement(name, len(extents) <= axes, f"NDDMA has {axes} axes, not {len(extents)}")
        small = T.and_(*(T.within(n, 0, LIMIT["nddma_loop"]) for n in (*extents, *dst)))
        yield Requirement(LIMITS, small, "NDDMA extents and destination strides are 0 to 2^20 - 1")
        near = T.and_(*(T.within(s, 0, far) for s in src))
        yield Requirement(LIMITS, near, "NDDMA source strides are 0 to 2^40 - 1")
        span = T.le(T.mul(reach(extents, src), i.tensor.size), far + 1)
        yield Requirement(LIMITS, span, "one NDDMA transfer spans at most 2^40 bytes")
        ascending = T.and_(*map(T.le, dst[1:], dst))
        yield Requirement(LIMITS, T.implies(ascending, disjoint_loops(extents, dst)), "NDDMA loops must not overlap")

    def needs_of_chip(self, i: Instruction, chip: Chip) -> Iterator[Requirement]:
        if "NDDMA" in chip.lacks:
            yield Requirement(LIMITS, False, f"the chip {chip.name} has no NDDMA")

    def arguments(self, i: Instruction) -> str:
        return f"extents {list(i.extents)}, strides {list(i.src_strides)} in GM and {list(i.dst_strides)} in UB"
