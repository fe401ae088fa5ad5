"""What one run of a host has to satisfy, as a list of obligations in the order in which the code meets them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...chips import CORES, FITS_CHIP
from ...engine.obligations import Obligation, Topic, Use
from ...symbolic import terms as T
from ...symbolic.rewriting import Rewriter
from ...symbolic.terms import Bool, Int, Term
from ..ir import Run

GAP = "<gap>"  # the claim that no case meets something that is not modelled
WRAPS = "wraps"  # the part of no_overflow that is about values that wrap, and not about undefined behaviour
NO_CRASH = "no_crash"
SAYS = {
    "no_division_by_zero": "No divisor is zero.",
    "no_overflow": "No signed overflow, and no wrap that changes a tiling field or a branch.",
    "indices_in_range": "Every index is within its array, and every pointer within its object.",
    "no_undefined_value": "No value is used that was never set.",
    FITS_CHIP: "The launch has from 1 to the chip's cores.",
    NO_CRASH: "The host neither aborts nor lets an exception escape.",
}
_MOST_EARLIER = 48  # checks that a later one is told have passed; leaving some out only makes it harder to prove


class Invariant(NamedTuple):
    applies: Bool  # the host takes the case, and sends the fields that the invariant names
    holds: Bool


@dataclass(frozen=True)
class Demand:
    """`hypotheses` say where it applies, and `known` what else holds there if no fault came first."""

    topic: Topic
    hypotheses: tuple[Bool, ...]
    holds: Bool
    place: str
    says: str
    known: tuple[Bool, ...] = ()
    fatal: bool = False

    @cached_property
    def broken(self) -> Bool:
        return T.and_(*self.hypotheses, T.not_(self.holds))

    @property
    def obligation(self) -> Obligation:
        hypotheses = tuple(
            dict.fromkeys(part for test in (*self.hypotheses, *self.known) for part in T.conjuncts(test))
        )
        use = Use.LEMMA if self.topic.claim not in SAYS else Use.NONE  # an invariant may help with the next
        return Obligation(f"it never happens that {self.says}", hypotheses, self.holds, self.place, use=use)


def demands(run: Run, invariants: Mapping[str, Invariant], places: Mapping[str, str]) -> list[Demand]:
    """`places` has where each invariant is stated."""
    found: dict[tuple[object, ...], Demand] = {}
    for demand in _demands(run, invariants, places):
        if demand.broken is not False:
            found.setdefault((demand.topic, demand.broken), demand)
    return list(found.values())


def _demands(run: Run, invariants: Mapping[str, Invariant], places: Mapping[str, str]) -> Iterator[Demand]:
    passed: dict[Bool, None] = {}

    def known(given: tuple[Bool, ...] = ()) -> tuple[Bool, ...]:
        return (*given, *list(passed)[:_MOST_EARLIER])

    for check in run.checks:
        topic = Topic(check.claim, str(check.place) if check.fatal else WRAPS)
        yield Demand(topic, check.guard, check.condition, str(check.place), check.says, known(check.given), check.fatal)
        if check.fatal and not T.is_local(holds := T.implies(T.and_(*check.guard), check.condition)):
            passed[holds] = None
    for gap in run.gaps:
        topic = Topic(GAP, f"{gap.place}\n{gap.reason}")
        yield Demand(topic, gap.guard, False, str(gap.place), gap.reason, gap.given, True)
    if run.accepts is False:
        return
    accepted, blocks, place = (run.accepts,), run.fields["blockDim"], str(run.places["blockDim"])
    enough, few = T.le(1, blocks), T.le(blocks, run.inputs.params[CORES])
    yield Demand(Topic(FITS_CHIP, f"too many at {place}"), accepted, few, place, "blockDim is over the cores", known())
    yield Demand(Topic(FITS_CHIP, f"none at {place}"), accepted, enough, place, "blockDim is 0", known())
    for name, (applies, holds) in invariants.items():
        yield Demand(Topic(name), (applies,), holds, places[name], f"`{name}` is false", known())


def at_some_turn(condition: Bool, turns: Mapping[Term, Int]) -> Bool:
    """A condition on the turn of a loop, as the condition that there is such a turn. That can be evaluated."""
    for turn, count in turns.items():
        if T.is_local(condition) and turn in T.walk([condition]):
            position = T.var(f"some {turn.args[0]}", 0, max(turn.hi, 1))
            assert isinstance(position, Term)
            condition = T.lt(T.search(count, position, Rewriter({turn: position})(condition)), count)
    return condition
