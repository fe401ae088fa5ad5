"""What a computation can read: a slot, one element of GM, a number, or elements picked by a formula."""

from __future__ import annotations

from collections.abc import Iterator

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..builtins import builtin
from ..long_lists import holds_for_each
from ..moves import Access, Move, apart, byte_range, repeated, share_a_slot
from ..properties import LIMITS, Requirement
from ..syntax import Expr
from ..trace import DIVISION_BY_ZERO, INDEX, Trace
from ..types import INDICES, INT, SLOT, TENSOR, TENSOR_OR_SLOT
from ..values import Constant, Element, LongList, Operand, Pick, Slot, Tensor
from .definition import readable

builtin("element", SLOT, {"offset": 0}, tensor=TENSOR, offset=INT)(lambda t, e, tensor, offset: Element(tensor, offset))


@builtin("constant", SLOT, {"over": 1}, number=INT, over=INT)
def _constant(trace: Trace, expr: Expr, number: Int, over: Int) -> Constant:
    trace.check(DIVISION_BY_ZERO, T.not_(T.eq(over, 0)), expr, "division of {} by zero", number)
    return Constant(number, over)


@builtin("pick", SLOT, source=TENSOR_OR_SLOT, indices=INDICES)
def pick(trace: Trace, expr: Expr, source: Tensor | Operand, indices: LongList) -> Pick:
    trace.check(INDEX, isinstance(source, (Tensor, Slot)), expr, "`{}` reads a tensor or a slot", expr.value)
    assert isinstance(source, (Tensor, Slot))
    return Pick(readable(trace, expr, source) if isinstance(source, Tensor) else source, indices)


def access_to(operand: Operand, like: Access, size: Int, owner: int | None = None, bit: bool = False) -> Access | None:
    """How an operand is read, on the grid of `like`. A constant is read from nowhere."""
    if isinstance(operand, Slot):
        start = T.mul(operand.start, 8) if bit else operand.start  # a mask's offset counts bytes
        return Access(operand, size, start, like.span, like.extents, like.strides, None, bit, owner)
    if isinstance(operand, Element):
        return repeated(operand.tensor, size, operand.offset, like.extents, owner)
    if isinstance(operand, Pick):
        start = operand.source.start if isinstance(operand.source, Slot) else 0
        return Access(operand.source, size, start, 0, like.extents, (0,), operand.indices, owner=owner)
    return None


def in_place_or_apart(move: Move) -> Iterator[Requirement]:
    """The vector unit works a repeat at a time, so a result must not land on what a later repeat reads."""
    target = move.target
    for source in move.sources:
        if not share_a_slot(target, source):
            continue
        if source.indices:
            yield Requirement(LIMITS, _never_picked(target, source), "a gather does not read its own destination")
        else:
            no_wider = T.and_(T.le(target.size, source.size), target.bit or not source.bit)
            in_place = T.and_(T.eq(byte_range(target)[0], byte_range(source)[0]), no_wider)
            says = "a result overlaps its source only from the same start, and only if it is no wider"
            yield Requirement(LIMITS, T.or_(in_place, apart(target, source)), says)


def _never_picked(target: Access, source: Access) -> Bool:
    def elsewhere(index: Int) -> Bool:
        return apart(target, source._replace(start=T.add(source.start, index), span=1))

    assert source.indices is not None
    return holds_for_each(source.indices, elsewhere)
