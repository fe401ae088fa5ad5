"""What a tiler is given in one run: shapes and a platform that may be terms, with a fixed rank and dtypes."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ...case import Case
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from ..calls import Call
from .axes import Axes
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
    # In one broadcast pattern: an unknown for the product of each run of like axes, with their extents.
    runs: Mapping[Term, tuple[Term, ...]] = field(default_factory=dict)
    is_one_pattern: bool = False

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
        return [term for term in T.walk([*roots, *self.runs]) if term.op == "var"]

    @cached_property
    def general(self) -> tuple[Int | None, ...]:
        """What other ranks and patterns may have too."""
        return (self.elements, *self.params.values(), *self.runs)

    def looks_at_shapes(self, unknowns: int) -> bool:
        """Whether these bits of `Term.unknowns` have any unknown that is not general."""
        return bool(unknowns & self._shape_bits)

    @cached_property
    def _shape_bits(self) -> int:
        return bits_of(unknown for unknown in self.unknowns if unknown not in self.general)

    @cached_property
    def axes(self) -> Axes:
        return _axes(self.extents, self.shapes, self.facts)

    def in_outline(self) -> Inputs:
        """Just the general unknowns, with the facts about them alone."""
        sizes = (self.elements,) if isinstance(self.elements, Term) else tuple(self.runs)
        facts = tuple(fact for fact in self.facts if not self.looks_at_shapes(bits_of([fact])))
        elements = self.elements if isinstance(self.elements, Term) else None
        return Inputs((sizes,), (), self.params, facts, sizes, elements, runs={run: (run,) for run in self.runs})

    @cached_property
    def volume(self) -> Int:
        """The product of the extents that are not 0."""
        if isinstance(self.elements, Term):
            return self.elements
        return T.product(T.maximum(extent, 1) for extent in self.runs or self.extents)

    def whole(self, x: Int) -> Int:
        """x, with its own unknown for a product of all the extents, or of all those of a run, in any order."""
        if not isinstance(x, Term) or x.op != "mul" or not x.axes:
            return x
        factors = T.factors(x)
        for run, members in self.runs.items():
            if len(members) > 1 and {*members} <= {*factors}:
                return self.whole(T.product([*(factor for factor in factors if factor not in members), run]))
        is_all = self.elements is not None and len(factors) == len(self.extents) and {*factors} == {*self.extents}
        return self.elements if is_all else x  # type: ignore[return-value]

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
        return values | {run: math.prod(values[x] for x in members) for run, members in self.runs.items()}

    def draw(self, count: int, most: int, seed: int = 0) -> Iterator[dict[Term, int]]:
        """Points that meet the facts and have a volume of at most `most`, the same on every run."""
        chance = random.Random(f"{[len(shape) for shape in self.shapes]} {self.dtypes} {most + seed}")
        extents = [extent for extent in self.extents if isinstance(extent, Term) and extent.op == "var"]
        most = min(most, T.bounds(self.volume)[1])
        seen: set[tuple[int, ...]] = set()
        flags = bits_of(unknown for unknown in self.unknowns if unknown.is_bool)
        tests = [*(fact for fact in self.facts if not bits_of([fact]) & flags), *self.assumed]  # flags are mended
        for _ in range(count * _TRIES):
            point = {unknown: _anywhere(unknown, chance) for unknown in self.unknowns}
            sizes = _split(_size(most, chance), len(extents), chance)
            point.update((extent, max(extent.lo, size)) for extent, size in zip(extents, sizes))
            point.update({run: math.prod(point[x] for x in members) for run, members in self.runs.items()})
            if self.runs and math.prod(point[run] for run in self.runs) > most:
                continue
            if self.elements == 0 and (may_be_empty := [extent for extent in extents if not extent.lo]):
                point[chance.choice(may_be_empty)] *= 0 in self.extents and chance.random() < 0.8
            elif isinstance(self.elements, Term):
                point[self.elements] = math.prod(point[extent] for extent in extents)
            if flags:
                self._mend_flags(point, chance)
            key = tuple(point.values())
            if key not in seen and AtPoint(point).meets(tests):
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


_axes = lru_cache(maxsize=16)(Axes)  # the runs for all dtypes share them


def bits_of(terms: Iterable[object]) -> int:
    """The bits of all the unknowns that these terms depend on."""
    bits = 0
    for term in terms:
        bits |= term.unknowns if isinstance(term, Term) else 0
    return bits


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
