"""What a tiler is given in one run: shapes and a platform that may be terms, with a fixed rank and dtypes."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...case import Case
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from ..calls import Call
from .point import AtPoint

_TRIES = 8  # for each point that is asked for


@dataclass(frozen=True, eq=False)
class Inputs:
    """`params` has coreNum and ubSize, and `extents` those of the inputs' broadcast.

    If `elements` is given, it is written for the product of all the extents, so that runs at different ranks share
    their terms. A fact must then say that the two are equal.
    """

    shapes: tuple[tuple[Int, ...], ...]
    dtypes: tuple[str, ...]
    params: Mapping[str, Int]
    facts: tuple[Bool, ...] = ()
    extents: tuple[Int, ...] = ()
    elements: Int | None = None
    outputs: tuple[str, ...] = ()  # their dtypes; if left out, the first that the definition has for these inputs
    assumed: tuple[Bool, ...] = field(default=())  # preconditions, with which every guard starts

    @classmethod
    def of(cls, case: Case) -> Inputs:
        """One case, whose params give coreNum and ubSize."""
        return cls(case.shapes, case.dtypes, case.params)

    @classmethod
    def of_call(cls, call: Call) -> Inputs:
        return cls(call.shapes, call.dtypes.inputs, call.case().params, outputs=call.dtypes.outputs)

    @cached_property
    def unknowns(self) -> list[Term]:
        roots = [*self.extents, self.elements, *(x for shape in self.shapes for x in shape), *self.params.values()]
        return [term for term in T.walk(roots) if term.op == "var"]

    @cached_property
    def volume(self) -> Int:
        """The product of the extents that are not 0."""
        if isinstance(self.elements, Term):
            return self.elements
        return T.product(T.maximum(extent, 1) for extent in self.extents)

    def whole(self, x: Int) -> Int:
        """`elements`, if x is the product of all the extents in any order; else x."""
        if self.elements is None or not isinstance(x, Term) or x.op != "mul" or not x.axes:
            return x
        factors, waiting = [], [x]
        while waiting:
            factor = waiting.pop()
            if isinstance(factor, Term) and factor.op == "mul":
                waiting += factor.args
            else:
                factors.append(factor)
        return self.elements if len(factors) == len(self.extents) and set(factors) == set(self.extents) else x

    def case(self, values: Mapping[Term, int]) -> Case:
        """An unknown that is left out takes its usual value: the lowest for an extent, the highest for the rest."""
        point = {u: False if u.is_bool else u.hi if u in self.params.values() else u.lo for u in self.unknowns}
        point.update(values)
        if self.elements is not None and values.keys().isdisjoint(self.extents):
            last = self.extents[-1] if self.extents else None
            if isinstance(last, Term):
                point.update({extent: 1 for extent in self.extents if isinstance(extent, Term)})
                point[last] = AtPoint(point).of(self.elements)
        at = AtPoint(point)
        shapes = tuple(tuple(map(at.of, shape)) for shape in self.shapes)
        return Case(shapes, self.dtypes, {name: at.of(value) for name, value in self.params.items()})

    def values(self, case: Case) -> dict[Term, int]:
        """The unknowns' values for a case with these ranks. An extent is a variable, or `ite(flag, 1, variable)`."""
        values: dict[Term, int] = {x: case.params[name] for name, x in self.params.items() if isinstance(x, Term)}
        pairs = [pair for shapes in zip(self.shapes, case.shapes) for pair in zip(*shapes) if isinstance(pair[0], Term)]
        for term, size in sorted(pairs, key=lambda pair: pair[1] != 1):
            assert isinstance(term, Term)
            if isinstance(extent := term.args[2] if term.op == "ite" else term, Term):
                values[extent] = size
        for term, size in pairs:
            if isinstance(term, Term) and term.op == "ite":
                values[term.args[0]] = size != values.get(term.args[2], term.args[2])
        if isinstance(self.elements, Term):
            values[self.elements] = math.prod(map(AtPoint(values).of, self.extents))
        return values

    def draw(self, count: int, most: int, seed: int = 0) -> Iterator[dict[Term, int]]:
        """Points that meet the facts and have a volume of at most `most`, the same on every run."""
        chance = random.Random(f"{[len(shape) for shape in self.shapes]} {self.dtypes} {most + seed}")
        extents = [extent for extent in self.extents if isinstance(extent, Term) and extent.op == "var"]
        most = min(most, T.bounds(self.volume)[1])
        seen: set[tuple[int, ...]] = set()
        has_flags = any(unknown.is_bool for unknown in self.unknowns)
        for _ in range(count * _TRIES):
            point = {unknown: _anywhere(unknown, chance) for unknown in self.unknowns}
            point.update(zip(extents, _split(_size(most, chance), len(extents), chance)))
            if self.elements == 0 and extents:
                point[chance.choice(extents)] = 0
            elif isinstance(self.elements, Term):
                point[self.elements] = math.prod(point[extent] for extent in extents)
            if has_flags:
                self._mend_flags(point, chance)
            key = tuple(point.values())
            if key not in seen and AtPoint(point).meets((*self.facts, *self.assumed)):
                seen.add(key)
                yield point
                if len(seen) == count:
                    return

    def _mend_flags(self, point: dict[Term, int], chance: random.Random) -> None:
        """Some input has each extent of the output, and none is said to repeat an axis of extent 1."""
        for back, extent in enumerate(reversed(self.extents), 1):
            column = [shape[-back] for shape in self.shapes if len(shape) >= back]
            flags = [x.args[0] for x in column if isinstance(x, Term) and x.op == "ite" and x.args[0] in point]
            if isinstance(extent, Term) and point.get(extent) == 1:
                point.update(dict.fromkeys(flags, False))
            elif flags and all(point[flag] for flag in flags):
                point[chance.choice(flags)] = False


def _anywhere(unknown: Term, chance: random.Random) -> int:
    if unknown.is_bool:
        return chance.random() < 0.3
    where = chance.random()
    inside = unknown.lo + int(2 * where * (unknown.hi - unknown.lo + 1))
    return inside if where < 0.5 else unknown.lo if where < 0.67 else unknown.hi


def _size(most: int, chance: random.Random) -> int:
    """Even in the logarithm, and often at a power of two or next to one."""
    size = 2 ** chance.uniform(0, math.log2(most))
    if chance.random() < 0.4:
        size = 2 ** round(math.log2(size)) + chance.choice((-1, 0, 0, 1))
    return most if chance.random() < 0.04 else max(1, min(most, int(size)))


def _split(total: int, parts: int, chance: random.Random) -> Sequence[int]:
    """Extents whose product is at most the total. Often one axis has it all, which keeps a chosen total exact."""
    sizes = [1] * parts
    for k in range(parts - 1 if chance.random() < 0.7 else 0):
        sizes[k] = max(1, int(total ** (chance.random() * 1.5 / (parts - k))))
        total //= sizes[k]
    if parts:
        sizes[-1] = max(total, 1)
    chance.shuffle(sizes)
    return sizes
