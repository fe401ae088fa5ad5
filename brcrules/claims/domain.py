"""A region of a pack's space as the prover sees it: its setting for the engine, and random values for its unknowns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations
from random import Random

from ..case import Case
from ..engine.obligations import Setting
from ..evaluate.host import Evaluation
from ..evaluate.region import Region
from ..language.values import Value
from ..prover.subject import Example
from ..symbolic import terms as T
from ..symbolic.naming import Naming, subject_of
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int, Term

_LAST = (1 << 63) - 2
CORE, STEP = T.local("core", _LAST), T.local("step", _LAST)


def setting_of(region: Region, others: Sequence[Evaluation] = (), named: bool = False) -> Setting:
    """`others` are further evaluations in the region. With `named`, proofs refer to the host's values by name."""
    paths: dict[Term, None] = {}
    hosts = (region.host, *others)
    for host in hosts:
        for node in host.pack.of_kind("section", "kernel"):
            tests = T.conjuncts(host.defined.get(node.key, True))
            paths.update({subject_of(test): None for test in tests if isinstance(test, Term)})
    choices = list(dict.fromkeys(term for host in hosts for term in host.tried))
    values = (pair for key in region.host.guards for pair in _integers(key, region.host.values.get(key)))
    return Setting(
        [*region.facts, *_orders(region)],
        list(paths),
        choices,
        [region.variant] if isinstance(region.variant, Term) else [],  # each variant of an operator has plain numbers
        [test for host in hosts for test in (*host.guard, *host.assumed)],
        Naming(values, [*paths, *choices]) if named else Naming(),
        [T.eq(T.product(region.extents), 0)] if region.empty else [],
    )


def _integers(name: str, value: Value | None) -> Iterator[tuple[str, Int]]:
    if isinstance(value, Term):
        yield name, value
    elif isinstance(value, dict):
        yield from (pair for field, item in value.items() for pair in _integers(f"{name}:{field}", item))
    elif isinstance(value, tuple):
        yield from (pair for k, item in enumerate(value) for pair in _integers(f"{name}[{k}]", item))


def _orders(region: Region) -> Iterator[Bool]:
    """How the element sizes and an operator's figures compare, so that a proof need not go through each variant."""
    sizes = [x.size for x in region.frame.inputs]
    widest = sizes[0]
    for size in sizes[1:]:
        widest = T.maximum(widest, size)
    yield from (T.le(size, widest) for size in sizes)
    if isinstance(region.variant, Term):
        figures = [region.frame.out.size, *sizes, *map(region.params.get, region.variants[0].params)]
        variants = [Rewriter({region.variant: k}) for k in range(len(region.variants))]
        for a, b in permutations(dict.fromkeys(x for x in figures if isinstance(x, Term) and not x.is_bool), 2):
            if all(T.le(at(a), at(b)) is True for at in variants):
                yield T.le(a, b)


class PackDomain:
    """With `platforms`, it holds only the cases that have one of these sets of parameters."""

    def __init__(self, region: Region, platforms: Sequence[Mapping[str, int]] = ()) -> None:
        self.region, self.rank, self.empty = region, region.rank, region.empty
        self.volume = T.product(T.maximum(extent, 1) for extent in region.extents)
        self._platforms = [{region.params[name]: value for name, value in one.items()} for one in platforms]
        if platforms:
            region.facts.append(T.or_(*(T.and_(*map(T.eq, one, one.values())) for one in self._platforms)))

    def __str__(self) -> str:
        return repr(self.region)

    def has(self, case: Case) -> bool:
        values = {self.region.params[name]: v for name, v in case.params.items() if name in self.region.params}
        fixed = all(case.params.get(name) == v for name, v in self.region.params.items() if not isinstance(v, Term))
        return fixed and (not self._platforms or any(one.items() <= values.items() for one in self._platforms))

    def example(self, values: Mapping[Term, int]) -> Example:
        step = (values.get(CORE, 0), values.get(STEP, 0)) if CORE in values or STEP in values else None
        return Example(self.region.case(values), step)

    def draw(self, count: int, most: int) -> Iterator[dict[Term, int]]:
        facts = [*self.region.facts, T.le(self.volume, most)]
        drawn = ((values, Rewriter(values)) for values in self._guesses(count * 10, most))
        return islice((values for values, at in drawn if all(at(fact) is True for fact in facts)), count)

    def _guesses(self, count: int, most: int) -> Iterator[dict[Term, int]]:
        """Values for the unknowns, most of which meet the region's facts."""
        region, rng = self.region, Random(f"{self} {most}")
        roots = [*region.params.values(), *(t for x in region.frame.inputs for t in (*x.dims, x.dtype, x.rank))]
        unknowns = [t for t in T.walk([*roots, *region.extents]) if t.op == "var"]
        dtypes = [x.dtype for x in region.frame.inputs if isinstance(x.dtype, Term) and x.dtype.op == "var"]
        for _ in range(count):
            values = {t: rng.random() < 0.5 if t.is_bool else _number(rng, t.lo, t.hi) for t in unknowns}
            if dtypes and rng.random() < 0.5:
                values |= dict.fromkeys(dtypes, values[dtypes[0]])
            platform = rng.choice(self._platforms) if self._platforms else {}
            values |= {unknown: value for unknown, value in platform.items() if isinstance(unknown, Term)}
            yield values | _shapes(region, rng, min(most, region.space.max_elements))


def _number(rng: Random, low: int, high: int) -> int:
    """Any size is as likely as any other, and many are next to a power of two, where a tiler's decisions change."""
    chance = rng.random()
    if high - low < 32 or chance < 0.25:
        return rng.randint(low, high)
    number = low + int((high - low + 2) ** rng.random()) - 1
    return max(low, min(high, _rounded(rng, number) if chance > 0.7 else number))


def _rounded(rng: Random, number: int) -> int:
    return (1 << max(0, number.bit_length() - 1)) + rng.choice([-1, 0, 0, 1])


def _shapes(region: Region, rng: Random, most: int) -> dict[Term, int]:
    values: dict[Term, int] = {}
    room = max(1, int(most ** rng.uniform(0.15, 1)))
    zero = rng.randrange(region.rank) if region.empty else None
    scalars = [rng.random() < 0.1 for _ in region.repeats]
    whole = [rng.random() < 0.3 for _ in region.repeats]
    axes = rng.sample(range(region.rank), region.rank)
    for axis in axes:
        if axis == axes[-1]:
            size = _rounded(rng, room) if rng.random() < 0.3 else room
        else:
            size = rng.choice([1, 2, 3, 16, 64, _number(rng, 1, room)])
        size = 0 if axis == zero else max(T.bounds(region.extents[axis])[0], 1, min(size, room))
        room = max(1, room // max(1, size))
        for _ in range(8):
            drawn = [size != 1 and (one or (not full and rng.random() < 0.4)) for one, full in zip(scalars, whole)]
            if not all(drawn):
                break
        pairs = [(region.extents[axis], size), *zip((flags[axis] for flags in region.repeats), drawn)]
        values |= {term: value for term, value in pairs if isinstance(term, Term)}
    if region.pack.prepare.merge:
        _alternate(region, rng, values)
    return values


def _alternate(region: Region, rng: Random, values: dict[Term, int]) -> None:
    """After merging, neighbouring axes differ in which inputs repeat."""
    columns = [[flag for flag in column if isinstance(flag, Term)] for column in zip(*region.repeats)]
    for previous, column in zip(columns, columns[1:]):
        refused = [values[flag] for flag in previous], [True] * len(column)
        while column and [values[flag] for flag in column] in refused:
            values |= {flag: rng.random() < 0.4 for flag in column}
