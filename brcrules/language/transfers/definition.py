"""What a transfer's definition consists of.

To add a transfer, register a built-in that makes its Instruction, and a subclass of Transfer under the same
name. The simulator, the prover and the review page need nothing else.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from ...chips import Chip
from ...symbolic import terms as T
from ...symbolic.terms import Int
from ..hardware import LIMIT
from ..moves import BLOCK, Move
from ..properties import LIMITS, Requirement
from ..syntax import Expr
from ..trace import INDEX, Trace
from ..values import COMPUTED, Action, Instruction, Operand, Slot, Tensor

TRANSFERS: dict[str, Transfer] = {}


class Transfer(ABC):
    """`equal_broadcast` is the kernel's option of that name."""

    def __init_subclass__(cls, op: str | None = None) -> None:
        if op:
            TRANSFERS[op] = cls()

    @abstractmethod
    def move(self, i: Instruction, equal_broadcast: str) -> Move:
        """Which elements it reads and writes. Its bounds follow from this."""

    @abstractmethod
    def limits(self, i: Instruction, equal_broadcast: str) -> Iterable[Requirement]:
        """The documented limits on its arguments. That its slots are aligned goes without saying."""

    def needs_of_chip(self, i: Instruction, chip: Chip) -> Iterable[Requirement]:
        """What a chip must have for it, where some chip does not."""
        return ()

    def arguments(self, i: Instruction) -> str:
        """Its numbers, for a message about a limit."""
        return f"{i.length} elements of {i.tensor.size} bytes"


def count_fits(i: Instruction) -> Requirement:
    return Requirement(LIMITS, T.within(i.length, 0, LIMIT["count"]), "a count is 0 to 2^31 - 1")


def pads_or_is_whole(i: Instruction, chip: Chip) -> Iterator[Requirement]:
    if "DataCopyPad" in chip.lacks:
        whole = T.and_(*(T.eq(T.mod(T.mul(n, i.tensor.size), BLOCK), 0) for n in (i.length, i.gm_gap)))
        yield Requirement(LIMITS, whole, f"the chip {chip.name} has no DataCopyPad, so it copies whole 32-byte blocks")


def issue(trace: Trace, expr: Expr, slot: Operand, tensor: Tensor, **parts: Any) -> Action:
    """The instruction of the call `expr`."""
    for given in (slot, parts.get("source") or slot):
        message = "`element`, `constant` and `pick` can only be an operand of `store`, `compute` or `cast`"
        trace.check(INDEX, isinstance(given, Slot), expr, message)
    assert isinstance(slot, Slot)
    return Action((Instruction(expr.value, expr, slot, tensor, **parts),))


def readable(trace: Trace, expr: Expr, tensor: Tensor) -> Tensor:
    message = "`{}` reads an input or a workspace, and this is an output"
    trace.check(INDEX, not tensor.is_output, expr, message, expr.value)
    return tensor


def moved(trace: Trace, expr: Expr, what: Tensor | Int) -> Tensor:
    """What a transfer inside UB moves: the data of one input, or any values of a dtype."""
    if isinstance(what, Tensor):
        message = "`{}` takes the input whose data it moves, or the dtype of computed values"
        trace.check(INDEX, what.index >= 0, expr, message, expr.value)
        return what
    return Tensor(COMPUTED, (), (), 0, what, trace.size_of(what))


def owner_of(tensor: Tensor) -> int | None:
    return tensor.index if tensor.index >= 0 else None
