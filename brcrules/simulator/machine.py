"""Carries out transfers between GM and one core's UB, and reports those that leave their bounds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np

from .. import limits
from ..errors import BrcError
from ..language.instructions import BLOCK, IN_BOUNDS, reach
from ..language.values import Element, strides_of
from .findings import Findings
from .memory import BAD_BROADCAST, FILLER, OUTSIDE, OVERLAP, Buffer, Origins, other_input

Known: TypeAlias = Any  # an Instruction, Slot or Tensor whose numbers are all plain integers

_FAR = 1 << 34  # beyond every tensor and slot that is simulated; clamping to it keeps offsets inside int64


class Machine:
    def __init__(self, inputs: Sequence[Known], allowance: int, equal_broadcast: str, findings: Findings) -> None:
        self.inputs, self.allowance, self.findings = inputs, allowance, findings
        self.equal_broadcast = equal_broadcast
        self.bytes_read = [0] * len(inputs)
        self.bytes_written = 0
        self.touched = 0  # elements, as a measure of the work done
        self.step = 0
        self._buffers: defaultdict[tuple[str, int], Buffer] = defaultdict(Buffer)
        self._ramp = np.arange(0, dtype=np.int32)

    def next_core(self) -> None:
        self._buffers.clear()

    def copy_in(self, i: Known) -> None:
        first, last = self._in_gm(i, i.tensor, i.offset, i.length)
        length = self._in_ub(i, i.slot, i.tensor, i.length)
        self.bytes_read[i.tensor.index] += (last - first) * i.tensor.size
        view = self._buffer(i.slot).claim(i.tensor, length + -length % (BLOCK // i.tensor.size))
        view[length:] = FILLER
        if last - first < i.length:
            view[:length] = OUTSIDE
        if (count := min(last, length) - first) > 0:
            if count > len(self._ramp):
                self._ramp = np.arange(count, dtype=np.int32)
            np.add(self._ramp[:count], i.offset + first, out=view[first : first + count])

    def duplicate(self, i: Known) -> None:
        origin = self._element(i, i.tensor, i.offset)
        self._buffer(i.slot).claim(i.tensor, self._in_ub(i, i.slot, i.tensor, i.length))[:] = origin

    def ub_copy(self, i: Known) -> None:
        length = self._in_ub(i, i.slot, i.tensor, i.length)
        source = self._read(i, i.source, i.tensor, i.length, length)
        self._buffer(i.slot).claim(i.tensor, length)[:] = source

    def broadcast(self, i: Known) -> None:
        wanted, held = prod(i.extents), prod(i.src_dims)
        length = self._in_ub(i, i.slot, i.tensor, wanted)
        source = self._read(i, i.source, i.tensor, held, min(held, length))
        view = self._buffer(i.slot).claim(i.tensor, length)
        expands = all(dst > 0 and src in (1, dst) for src, dst in zip(i.src_dims, i.extents))
        if not expands or (i.src_dims == i.extents and self.equal_broadcast == "garbage"):
            view[:] = BAD_BROADCAST
        elif length == wanted:
            kept = [k for k, extent in enumerate(i.extents) if extent > 1]
            view.reshape([i.extents[k] for k in kept])[...] = source.reshape([i.src_dims[k] for k in kept])
        elif length:
            strides: Any = [0 if src == 1 else stride for src, stride in zip(i.src_dims, strides_of(i.src_dims))]
            view[:] = source[_offsets(_clipped(i.extents, strides_of(i.extents), length), strides)[:length]]

    def nddma(self, i: Known) -> None:
        if min((0, *i.extents, *i.src_strides, *i.dst_strides)) < 0:
            found = min(*i.extents, *i.src_strides, *i.dst_strides)
            self.findings.add(IN_BOUNDS, f"an extent or stride is {found}", i, expected="at least 0", found=found)
        span, wanted, dense = _footprint(i.extents, i.src_strides, i.dst_strides)
        first, last = self._in_gm(i, i.tensor, i.offset, span)
        length = self._in_ub(i, i.slot, i.tensor, wanted)
        if min(i.extents, default=1) <= 0:
            return
        repeated = (extent for extent, stride in zip(i.extents, i.src_strides) if stride)
        self.bytes_read[i.tensor.index] += prod(repeated) * i.tensor.size
        if dense and length == wanted and last - first == span:
            pattern = _pattern if length <= 1 << 20 else _pattern.__wrapped__
            np.add(pattern(i.extents, i.src_strides), i.offset, out=self._buffer(i.slot).claim(i.tensor, length))
        else:
            self._scatter(i)

    def _scatter(self, i: Known) -> None:
        """An NDDMA with gaps, overlaps or parts out of bounds."""
        room = _room(i.slot, i.tensor)
        extents = _clipped(i.extents, i.dst_strides, room) if min((0, *i.dst_strides)) == 0 else i.extents
        self._spend(prod(extents))
        places = _offsets(extents, i.dst_strides)
        origins = _offsets(extents, i.src_strides) + max(-_FAR, min(i.offset, _FAR))
        inside = (places >= 0) & (places < min(room, _FAR))
        places, origins = places[inside], origins[inside]
        if places.size:
            origins[(origins < 0) | (origins >= i.tensor.numel)] = OUTSIDE
            length = self._spend(int(places.max()) + 1)
            origins[np.bincount(places)[places] > 1] = OVERLAP
            self._buffer(i.slot).claim(i.tensor, length, places)[places] = origins

    def store(self, i: Known) -> tuple[int, list[Origins]]:
        """Where the part inside the output starts, and the origins of that part in each operand."""
        first, last = self._in_gm(i, i.tensor, i.offset, i.length)
        self._in_ub(i, i.slot, i.tensor, i.length)
        self.bytes_written += (last - first) * i.tensor.size
        operands = []
        for tensor, operand in zip(self.inputs, i.operands):
            if isinstance(operand, Element):
                origin = self._element(i, operand.tensor, operand.offset)
                origin = origin if operand.tensor is tensor else other_input(operand.tensor.index)
                operands.append(np.broadcast_to(np.int32(origin), self._spend(last - first)))
            else:
                operands.append(self._read(i, operand, tensor, i.length, last if last > first else 0)[first:])
        if i.slot in i.operands or (i.slot.name, self.step % max(i.slot.copies, 1)) in self._buffers:
            operands = [operand.copy() for operand in operands]  # the result takes the place of an input
            self._buffer(i.slot).claim(i.tensor, max(0, min(i.length, _room(i.slot, i.tensor))))
        return i.offset + first, operands

    def _buffer(self, slot: Known) -> Buffer:
        return self._buffers[slot.name, self.step % (slot.copies or 1)]

    def _spend(self, elements: int) -> int:
        self.touched += elements
        if elements > limits.SIMULATED_TRANSFER:
            most = limits.SIMULATED_TRANSFER
            raise BrcError(f"a transfer of {elements:,} elements is over the simulator's limit of {most:,}")
        if self.touched > limits.SIMULATED_MOVES:
            raise BrcError(f"the kernel moves more than the simulator's limit of {limits.SIMULATED_MOVES:,} elements")
        return elements

    def _read(self, i: Known, slot: Known, tensor: Known, length: int, needed: int) -> Origins:
        """The first `needed` elements of a read of `length`."""
        inside, needed = self._in_ub(i, slot, tensor, length), max(needed, 0)
        if inside >= needed:
            return self._buffer(slot).read(tensor, needed)
        rest = np.full(self._spend(needed) - inside, OUTSIDE, np.int32)
        return np.concatenate([self._buffer(slot).read(tensor, inside), rest])

    def _element(self, i: Known, tensor: Known, offset: Any) -> int:
        first, last = self._in_gm(i, tensor, offset, 1)
        if last == first:
            return OUTSIDE
        if tensor.index >= 0:
            self.bytes_read[tensor.index] += tensor.size
        return int(offset)

    def _in_gm(self, i: Known, tensor: Known, offset: int, length: int) -> tuple[int, int]:
        """The range of the access that is inside the tensor, counted from its own start."""
        numel = tensor.numel
        if (offset < 0 or offset + length > numel + self.allowance // tensor.size) and IN_BOUNDS not in self.findings:
            found = f"elements {offset} to {offset + length - 1}"
            name, index = ("the output", None) if tensor.index < 0 else ("the input", tensor.index)
            text = f"touches {found} in GM, but {name} has {numel}"
            self.findings.add(IN_BOUNDS, text, i, input=index, offset=offset, expected=f"0 to {numel - 1}", found=found)
        first = max(0, -offset)
        return first, max(first, min(length, numel - offset))

    def _in_ub(self, i: Known, slot: Known, tensor: Known, length: int) -> int:
        """How many elements of the access are inside the slot."""
        room = _room(slot, tensor)
        if length > room or not slot.copies:
            has = f"holds {room}" if slot.copies else "has no copies"
            text = f"touches {length} elements of the slot `{slot.name}`, which {has}"
            index = tensor.index if tensor.index >= 0 else None
            self.findings.add(IN_BOUNDS, text, i, input=index, expected=f"at most {room}", found=f"{length} elements")
        return self._spend(max(0, min(length, room)))


def _room(slot: Known, tensor: Known) -> int:
    return int(slot.bytes // tensor.size) if slot.copies else 0


@lru_cache(maxsize=64)
def _footprint(extents: Any, src: Any, dst: Any) -> tuple[Any, Any, bool]:
    """How far an NDDMA reaches in GM and in UB, and whether it fills the UB part in order."""
    dense = all(
        n == 1 or (to == packed and by >= 0) for n, by, to, packed in zip(extents, src, dst, strides_of(extents))
    )
    return reach(extents, src), reach(extents, dst), dense


@lru_cache(maxsize=16)
def _pattern(extents: tuple[int, ...], strides: tuple[int, ...]) -> Origins:
    return _offsets(extents, strides).astype(np.int32)


def _offsets(extents: Sequence[int], strides: Sequence[int]) -> Any:
    """The offsets of a strided block, in row-major order."""
    offsets = np.zeros(1, np.int64)
    for extent, stride in zip(extents[::-1], strides[::-1]):
        if extent != 1:
            offsets = (np.arange(extent)[:, None] * max(-_FAR, min(stride, _FAR)) + offsets).ravel()
    return offsets


def _clipped(extents: Sequence[int], strides: Sequence[Any], room: int) -> list[int]:
    """The extents without the passes that start beyond `room`."""
    return [min(extent, -(-room // stride)) if stride else extent for extent, stride in zip(extents, strides)]
