"""One path through the host: its memory, what is known on it, and where its findings go."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, Protocol

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from .debug import Site
from .run import Check, Gap, Place, Run
from .trail import BranchTrail
from .values import UNSET, Either, Missing, NeedsFork, NotModelled, Partial, PathEnds, computed

_NOWHERE = Place("op_host", 0)
_MOST_VALUES = 256  # that a path is forked into, where an instruction needs a constant
Touch = tuple[Any, int, int]  # an object, an offset and a size
_owners = itertools.count(1)


class Advisor(Protocol):
    setting: object  # all that its answers depend on, unless they are about a run's own shapes
    asked_of_shapes: int  # how many of them were

    def shows(self, trail: BranchTrail, claim: Bool) -> bool:
        """True only if the claim holds for every case on the trail."""

    def reaches(self, trail: BranchTrail) -> bool:
        """True only if some case is known to be on the trail."""


class State:
    """`memory` maps an object's key to its block. A block is shared with other paths unless this one is its owner."""

    __slots__ = ("advisor", "allocations", "initial", "memory", "owner", "run", "site", "touched", "trail")

    def __init__(self, run: Run, advisor: Advisor, trail: BranchTrail, initial: Callable[[Any], Any]) -> None:
        self.run, self.advisor, self.trail = run, advisor, trail
        self.initial = initial  # gives the block of a global that no path has written
        self.memory: dict[Any, Any] = {}
        self.owner = next(_owners)
        self.allocations = 0
        self.touched: list[Touch] | None = None  # each access to memory on any path, where calls are remembered
        self.site: Site | None = None  # the last position in the user's code

    def copy(self, trail: BranchTrail) -> State:
        other = State(self.run, self.advisor, trail, self.initial)
        other.memory, other.allocations, other.site = dict(self.memory), self.allocations, self.site
        self.owner, other.touched = next(_owners), self.touched
        return other

    def touch(self, key: Any, offset: Int, size: Int) -> None:
        """An access at a place that depends on the case counts as one of the whole object."""
        if self.touched is not None and (block := self.memory.get(key) or self.initial(key)):
            end = T.bounds(block.size)[1]
            is_known = isinstance(offset, int) and isinstance(size, int) and 0 <= offset <= offset + size <= end
            self.touched.append((key, offset, size) if is_known else (key, 0, end))  # type: ignore[arg-type]

    @property
    def place(self) -> Place:
        return self.site.place if self.site else _NOWHERE

    def require(self, claim: str, condition: Bool, says: str) -> None:
        """A check whose failure leaves the program without meaning. The path goes on with the cases that pass."""
        truth = self.trail.truth(condition)
        if truth:
            return
        self.note(claim, truth is None and condition, says)
        self.trail = self.trail.granting(condition)
        if self.trail.impossible:
            raise PathEnds

    def fail(self, claim: str, says: str) -> PathEnds:
        self.note(claim, False, says)
        return PathEnds()

    def note(self, claim: str, condition: Bool, says: str, fatal: bool = True, site: Site | None = None) -> None:
        place = site.place if site else self.place
        self.run.checks.append(Check(claim, self.trail.guard, condition, place, says, fatal, self.trail.given))

    def gap(self, reason: str, where: Bool = True) -> None:
        self.run.gaps.append(Gap(self.place, self.trail.taking(where).guard, reason, self.trail.given))

    def follow(self, condition: Bool) -> None:
        """Go on with the cases that meet the condition."""
        self.trail = self.trail.taking(condition)
        if self.trail.impossible:
            raise PathEnds

    def shows(self, claim: Bool) -> bool:
        """Whether the claim is known to hold on this path, by its ranges or else by the solver."""
        if (truth := self.trail.truth(claim)) is not None:
            return truth
        if proved := self.advisor.shows(self.trail, claim):
            self.trail = self.trail.granting(claim)
        return proved

    def within(self, x: Int, lo: int, hi: int) -> bool:
        if not isinstance(x, Term):
            return lo <= x <= hi
        if lo <= x.lo and x.hi <= hi:
            return True
        low, high = self.trail.range(x)
        return (lo <= low or self.shows(T.le(lo, x))) and (high <= hi or self.shows(T.le(x, hi)))

    def present(self, value: Any) -> Any:
        """A value that is about to be used, with what this path has decided taken out of it."""
        while True:
            kind = type(value)
            if kind is Term:
                if value.values and not value.is_bool and 0 <= (span := self.trail.range(value))[0] == span[1]:
                    return computed(span[0])  # such as a size that only a mode decides, in the code for one mode
                is_choice = value.op in ("ite", "min", "max")
                return computed(self.trail.settled(self.run.inputs.axes.plain(value))) if is_choice else value
            if kind is Either and (truth := self.trail.truth(value.test)) is not None:
                value = value.then if truth else value.otherwise
            elif self.run.unset is not None and (any_number := self._if_never_set(value)) is not None:
                value = any_number
            elif kind is Partial:
                self._need(value.defined, value.missing)
                value = value.value
            elif kind is Missing:
                self._need(False, value)
            else:
                return value

    def _if_never_set(self, value: Any) -> Int | None:
        is_partial = type(value) is Partial and type(value.value) in (int, Term) and not T.is_bool(value.value)
        if (value.missing if is_partial else value) is not UNSET or (is_partial and self.trail.truth(value.defined)):
            return None
        assert self.run.unset is not None
        unknown = T.stand_in(f"<unset {len(self.run.unset)}>", 0, (1 << 64) - 1, None)
        self.run.unset.append(unknown)
        self.run.assumptions.add(f"what {self.place} reads before it is set is some number; no plan depends on which")
        return T.ite(value.defined, value.value, unknown) if is_partial else unknown

    def _need(self, defined: Bool, missing: Missing) -> None:
        if not missing.reason:
            self.require("no_undefined_value", defined, "a value is used that was never set")
        elif self.trail.truth(defined) is False:
            raise NotModelled(missing.reason)
        elif not self.shows(defined):
            self.gap(f"{missing.reason} is not modelled", T.not_(defined))
            self.follow(defined)

    def decided(self, test: Bool) -> bool:
        """The condition's value, if need be by running the instruction again on each side of it."""
        truth = self.trail.truth(test)
        if truth is None:
            assert isinstance(test, Term)
            raise NeedsFork(test)
        return truth

    def constant(self, x: Int, what: str) -> int:
        """The value of a term that has few, by forking on it."""
        lo, hi = self.trail.range(x)
        if lo == hi:
            return lo
        few = sorted(value for value in T.values(x) or () if lo <= value <= hi)
        if not few and hi - lo >= _MOST_VALUES:
            if not self.within(x, 0, _MOST_VALUES - 1) or self.trail.range(x) == (lo, hi):
                raise NotModelled(f"{what} that depends on the case")
            return self.constant(x, what)
        if len(few) == 1:
            return few[0]
        test = T.le(x, few[(len(few) - 1) // 2] if few else (lo + hi) // 2)
        assert isinstance(test, Term)
        raise NeedsFork(test)
