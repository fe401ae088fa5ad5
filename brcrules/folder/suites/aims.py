"""What a suite aims at in a host, read off its runs. One definition serves for terms and for one case's numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from ...generator.goals import BOUNDARY, COUNTEREXAMPLE, EXTRA, RULE, Target
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..calls import Call
from ..ir import Branch, Run
from ..ir.point import AtPoint
from ..ir.run import Spot
from ..proving.claims import at_some_turn
from ..space import FolderSpace
from .slips import HostMutant, Test, mutants_at, name_of, place_of

INFECTION = "infection"  # a mutant's spot gives a wrong value, which a case needs in order to kill it


def _leaves(rest: int) -> Test:
    return lambda a, b: T.and_(T.lt(1, b), T.lt(0, a), T.eq(T.mod(T.sub(a, rest), b), 0))


_COMPARISON: dict[str, Test] = {
    "with both sides equal": T.eq,
    "with its left side one less": lambda a, b: T.eq(T.add(a, 1), b),
    "with its left side one more": lambda a, b: T.eq(a, T.add(b, 1)),
}
_DIVISION = {"is exact": _leaves(0), "leaves 1 over": _leaves(1), "is 1 short": _leaves(-1)}
_CHOICE: dict[str, Test] = {
    "with its first value lower": T.lt,
    "with both values equal": T.eq,
    "with its second value lower": lambda a, b: T.lt(b, a),
}
_BOUNDARIES = {
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), _COMPARISON),
    **dict.fromkeys(("/", "%", "CeilDiv", "FloorDiv", "CeilAlign", "FloorAlign", "rounding"), _DIVISION),
    **dict.fromkeys(("min", "max"), _CHOICE),
}


def side_of(branch: Branch, holds: bool) -> Target:
    return Target(RULE, f"`{branch.text}`", f"is {str(holds).lower()}", f"{branch.place}:{branch.column}")


def infection_of(mutant: Target) -> Target:
    return mutant._replace(kind=INFECTION)


def failure_of(claim: str) -> Target:
    return Target(COUNTEREXAMPLE, claim, "fails")


def in_dtypes(target: Target, dtypes: object) -> Target:
    """The same target again for one dtype combination, for which the kernel is other code."""
    return target._replace(kind=EXTRA, outcome=f"{target.outcome}, in {dtypes}")


class Aims:
    """Gathers the `targets` and `mutants` of every run that it is shown."""

    def __init__(self, space: FolderSpace) -> None:
        self.space = space
        self.targets: dict[Target, None] = {}
        self.mutants: dict[Target, HostMutant] = {}
        self._tests: dict[Spot, list[tuple[Target, Test]]] = {}

    def _at(self, spot: Spot) -> list[tuple[Target, Test]]:
        if spot not in self._tests:
            sides = _BOUNDARIES.get(spot.op, {}).items()
            tests = [(Target(BOUNDARY, name_of(spot), says, place_of(spot)), test) for says, test in sides]
            for mutant in mutants_at(spot):
                self.mutants[mutant.target] = mutant
                tests.append((infection_of(mutant.target), mutant.slip.matters))
            self._tests[spot] = tests
        return self._tests[spot]

    def _of_inputs(self, run: Run, call: Call, value: Callable[[Any], Any]) -> Iterator[tuple[Target, Bool]]:
        shapes = [[value(extent) for extent in run.inputs.shapes[k]] for k in self.space.free]
        rank, count = max(map(len, shapes), default=0), len(shapes)
        extents: list[Int] = [extent for shape in shapes for extent in shape]
        yield Target(BOUNDARY, "the dtypes are", f"{call.dtypes} on {call.platform.chip.soc}"), True
        if self.space.rank[0] <= rank <= self.space.rank[1]:
            says = f"{rank}{', with no axis of 1' * bool(rank)}"
            yield Target(BOUNDARY, "the rank is", says), T.and_(*(T.lt(1, extent) for extent in extents))
        yield Target(BOUNDARY, "the tensors are", "empty"), T.or_(*(T.eq(extent, 0) for extent in extents))
        yield Target(BOUNDARY, "there is", "one element"), T.and_(*(T.eq(extent, 1) for extent in extents))
        for own, k in zip(shapes, self.space.free if self.space.broadcast and count > 1 else ()):
            yield Target(BOUNDARY, f"input {k}", "has a lower rank"), len(own) < rank
            for back, axis in ((1, "last"), (len(own), "first")) if own else ():
                longer = (T.lt(1, shape[-back]) for shape in shapes if len(shape) >= back)
                repeats = T.and_(T.eq(own[-back], 1), T.or_(*longer))
                yield Target(BOUNDARY, f"input {k}", f"is broadcast on its {axis} axis"), repeats

    def note(self, run: Run, call: Call) -> None:
        """`call` gives the run's chip and dtypes."""
        self.targets.update((target, None) for target, _ in self._of_inputs(run, call, lambda x: x))
        self.targets.update((side_of(branch, holds), None) for branch in run.branches for holds in (True, False))
        for spot in dict.fromkeys(visit.spot for visit in run.visits):
            self.targets.update((target, None) for target, _ in self._at(spot))

    def conditions(self, run: Run, call: Call, wanted: Callable[[Target], bool]) -> dict[Target, list[Bool]]:
        """For each target, the ways in which a case of the run may reach it."""
        found: dict[Target, dict[Bool, None]] = defaultdict(dict)
        for target, condition in self._of_inputs(run, call, lambda x: x):
            if wanted(target):
                found[target][T.and_(*run.inputs.assumed, condition)] = None
        for branch in run.branches:
            for holds, test in ((True, branch.condition), (False, T.not_(branch.condition))):
                if test is not False and wanted(target := side_of(branch, holds)):
                    found[target][T.and_(*branch.guard, test)] = None
        open_tests = cache(lambda spot: [pair for pair in self._at(spot) if wanted(pair[0])])
        for spot, guard, left, right in run.visits:
            for target, between in open_tests(spot):
                if (test := between(left, right)) is not False:
                    found[target][T.and_(*guard, test)] = None
        return {target: [way for way in ways if way is not False] for target, ways in found.items()}

    def reached(self, run: Run, call: Call, point: AtPoint) -> set[Target]:
        """What one case of the run reaches, if it meets no fault."""
        found = {target for target, holds in self._of_inputs(run, call, point.of) if holds}

        def at_a_turn(*tests: Bool) -> bool:
            return bool(point.of(at_some_turn(T.and_(*tests), run.turns)))

        for branch in run.branches:
            if run.turns and any(map(T.is_local, branch.guard)):
                sides = ((True, branch.condition), (False, T.not_(branch.condition)))
                found.update(side_of(branch, holds) for holds, test in sides if at_a_turn(*branch.guard, test))
            elif point.meets(branch.guard):
                found.add(side_of(branch, bool(point.of(branch.condition))))
        for spot, guard, left, right in run.visits:
            if run.turns and any(map(T.is_local, guard)):
                found.update(target for target, test in self._at(spot) if at_a_turn(*guard, test(left, right)))
            elif point.meets(guard):
                a, b = point.of(left), point.of(right)
                found.update(target for target, test in self._at(spot) if test(a, b))
        return found
