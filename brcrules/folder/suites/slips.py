"""The mutants of a host. Each is one spot of its C++ that gives a wrong value every time."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...generator.goals import MUTANT, Target
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..ir.run import Spot
from ..ir.watching import Wrong

Test = Callable[[Int, Int], Bool]


class SpotSlip(NamedTuple):
    """`matters` holds wherever the wrong value can differ from the right one."""

    says: str
    wrong: Wrong
    matters: Test = lambda a, b: True


def _below(a: Int, b: Int) -> Bool:
    return T.eq(T.add(a, 1), b)


def _above(a: Int, b: Int) -> Bool:
    return _below(b, a)


def _unequal(a: Int, b: Int) -> Bool:
    return T.not_(T.eq(a, b))


def _inexact(a: Int, b: Int) -> Bool:
    return _unequal(T.mod(a, b), 0)


def _forgotten(neutral: int) -> SpotSlip:
    return SpotSlip("loses its right side", lambda a, b: a, lambda a, b: _unequal(b, neutral))


def _rounds(says: str, wrong: Wrong) -> SpotSlip:
    """A helper gives a value of its own for a divisor of 0, and C++ rounds negative numbers in another way."""
    return SpotSlip(says, wrong, lambda a, b: T.or_(_inexact(a, b), T.le(b, 0), T.lt(a, 0)))


_SLIPS = {
    "<": [
        SpotSlip("becomes `<=`", T.le, T.eq),
        SpotSlip("has a limit one less", lambda a, b: T.lt(T.add(a, 1), b), _below),
    ],
    "<=": [
        SpotSlip("becomes `<`", T.lt, T.eq),
        SpotSlip("has a limit one more", lambda a, b: T.le(a, T.add(b, 1)), _above),
    ],
    ">": [
        SpotSlip("becomes `>=`", lambda a, b: T.le(b, a), T.eq),
        SpotSlip("has a limit one more", lambda a, b: T.lt(T.add(b, 1), a), _above),
    ],
    ">=": [
        SpotSlip("becomes `>`", lambda a, b: T.lt(b, a), T.eq),
        SpotSlip("has a limit one less", lambda a, b: T.le(b, T.add(a, 1)), _below),
    ],
    "==": [
        SpotSlip("never holds", lambda a, b: False, T.eq),
        SpotSlip("also holds one above", lambda a, b: T.or_(T.eq(a, b), _above(a, b)), _above),
    ],
    "!=": [SpotSlip("always holds", lambda a, b: True, T.eq), SpotSlip("never holds", lambda a, b: False, _unequal)],
    "+": [_forgotten(0), SpotSlip("gives one less", lambda a, b: T.sub(T.add(a, b), 1))],
    "-": [_forgotten(0), SpotSlip("gives one less", lambda a, b: T.sub(T.sub(a, b), 1))],
    "*": [_forgotten(1)],
    "/": [_forgotten(1), _rounds("rounds up", T.cdiv)],
    "%": [_rounds("gives 0", lambda a, b: 0)],
    "FloorDiv": [_rounds("rounds up", T.cdiv)],
    "CeilDiv": [
        _rounds("rounds down", T.div),
        SpotSlip("adds one even if it is exact", lambda a, b: T.add(T.div(a, b), 1)),
    ],
    "FloorAlign": [_rounds("does not round", lambda a, b: a)],
    "CeilAlign": [
        SpotSlip("does not round", lambda a, b: a),
        SpotSlip("rounds down", lambda a, b: T.mul(T.div(a, b), b)),
    ],
    "min": [
        SpotSlip("keeps only its first value", lambda a, b: a, lambda a, b: T.lt(b, a)),
        SpotSlip("keeps only its second value", lambda a, b: b, T.lt),
    ],
    "max": [
        SpotSlip("keeps only its first value", lambda a, b: a, T.lt),
        SpotSlip("keeps only its second value", lambda a, b: b, lambda a, b: T.lt(b, a)),
    ],
}


class HostMutant(NamedTuple):
    target: Target
    spot: Spot
    slip: SpotSlip


def place_of(spot: Spot) -> str:
    return f"{spot.place}:{spot.column}"


def name_of(spot: Spot) -> str:
    """The spots of one macro share a position, so all but the first have their number."""
    what = "the rounding" if spot.op == "rounding" else f"`{spot.op}`"
    return f"{what}{f' (number {spot.number + 1})' * bool(spot.number)} in `{spot.text()}`"


def mutants_at(spot: Spot) -> list[HostMutant]:
    slips = _SLIPS.get(spot.op, ())
    return [HostMutant(Target(MUTANT, name_of(spot), slip.says, place_of(spot)), spot, slip) for slip in slips]
