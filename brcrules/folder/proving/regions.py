"""Cuts a folder's space into regions, in each of which the chip, the dtypes and every input's rank are fixed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...case import Case
from ...chips import CORES, UB
from ...prover.subject import Example
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from ..calls import Call
from ..code import OperatorCode
from ..definition import Combination
from ..ir import Inputs
from ..space import ChipSpace, FolderSpace
from .stated import preconditions


@dataclass(frozen=True, eq=False)
class HostRegion:
    """With `pinned`, only those of its cases in which these unknowns have these values."""

    space: FolderSpace
    chip: ChipSpace
    dtypes: Combination
    inputs: Inputs
    pinned: tuple[tuple[Term, int], ...] = ()

    def __str__(self) -> str:
        ranks = [len(self.inputs.shapes[k]) for k in self.space.free]
        shown = f"rank {self.rank}" if len(set(ranks)) < 2 else f"ranks {', '.join(map(str, ranks))}"
        return f"{shown}{', empty' * self.empty}, {','.join(self.dtypes.inputs)}, {self.chip.platform.chip.soc}"

    @property
    def rank(self) -> int:
        return len(self.inputs.extents)

    @property
    def empty(self) -> bool:
        return self.inputs.elements == 0

    @property
    def volume(self) -> Int:
        return self.inputs.volume

    def on_the_whole_chip(self) -> HostRegion:
        return replace(self, pinned=tuple((x, x.hi) for x in self.inputs.params.values() if isinstance(x, Term)))

    def has(self, case: Case) -> bool:
        pinned = dict(self.pinned)
        alike = all(case.params[name] == pinned[x] for name, x in self.inputs.params.items() if x in pinned)
        return alike and self.empty == any(0 in case.shapes[k] for k in self.space.free)

    def call(self, values: Mapping[Term, int]) -> Call:
        case = self.inputs.case({**values, **dict(self.pinned)})
        return Call(case.shapes, self.dtypes, self.chip.platform.told(case.params), self.space.attributes)

    def example(self, values: Mapping[Term, int]) -> Example:
        return Example(case_of(self.call(values)))

    def draw(self, count: int, most: int, seed: int = 0) -> Iterator[dict[Term, int]]:
        return ({**point, **dict(self.pinned)} for point in self.inputs.draw(count, most, seed))


def case_of(call: Call) -> Case:
    """With the attributes that were set, so that the case alone repeats the call."""
    case = call.case()
    return replace(case, params={**case.params, **call.attributes})


def input_ranks(space: FolderSpace, rank: int) -> Iterator[tuple[int, ...]]:
    """The ranks of the free inputs. Under broadcasting, one at a time is also given each lower rank."""
    count = len(space.free)
    yield (rank,) * count
    for k in range(count if space.broadcast and count > 1 else 0):
        for lower in reversed(range(not space.rank0, rank)):
            yield (*(rank,) * k, lower, *(rank,) * (count - k - 1))


def regions(code: OperatorCode, space: FolderSpace) -> list[HostRegion]:
    """Lowest rank first. A region that the preconditions plainly rule out is left out."""
    found = []
    for rank in range(space.rank[0], space.rank[1] + 1) if space.free else [0]:
        for empty in (False, True) if rank else (False,):
            for ranks in input_ranks(space, rank):
                for chip in space.chips:
                    for dtypes in chip.combinations:
                        inputs = _inputs(space, chip, dtypes, ranks, empty)
                        call = Call((), dtypes, chip.platform, space.attributes)
                        if (assumed := preconditions(code, call, inputs)) is not False:
                            inputs = replace(inputs, assumed=tuple(T.conjuncts(assumed)))
                            found.append(HostRegion(space, chip, dtypes, inputs))
    return found


def _inputs(space: FolderSpace, chip: ChipSpace, dtypes: Combination, ranks: Sequence[int], empty: bool) -> Inputs:
    rank, most = max(ranks, default=0), space.max_elements
    elements = 0 if empty else T.var("elements", 1, most if rank else 1)
    extents = (elements,) if rank == 1 else tuple(T.var(f"out{k}", int(not empty), most, axis=k) for k in range(rank))
    facts: list[Bool] = []
    if rank > 1 and empty:
        # Not T.le: the extents' ranges already count on this fact, and would fold it away.
        volume = T.product(T.maximum(extent, 1) for extent in extents)
        facts += [T.condition("le", volume, most)] if isinstance(volume, Term) else []
        facts.append(T.or_(*(T.eq(extent, 0) for extent in extents)))
    elif rank > 1:
        facts.append(T.eq(elements, T.product(extents)))
    shapes: dict[int, list[Int]] = {k: [] for k in space.free}
    for axis, extent in enumerate(extents):
        having = [k for k, own in zip(space.free, ranks) if rank - axis <= own]
        may_repeat = space.broadcast and len(having) > 1 and extent != 1
        repeats = [may_repeat and T.flag(f"in{k}.repeats{axis}") for k in having]
        facts += [T.not_(T.and_(*repeats)), *(T.implies(flag, T.not_(T.eq(extent, 1))) for flag in repeats)]
        for k, flag in zip(having, repeats):
            shapes[k].append(T.ite(flag, 1, extent))
    every = tuple(space.fixed[k] if k in space.fixed else tuple(shapes[k]) for k in range(space.inputs))
    params = {CORES: T.var(CORES, *chip.cores), UB: T.var(UB, *chip.ub)}
    kept = tuple(fact for fact in facts if fact is not True)
    return Inputs(every, dtypes.inputs, params, kept, extents, elements, dtypes.outputs)


def usual_regions(regions: Sequence[HostRegion]) -> Iterator[Sequence[HostRegion]]:
    """Tensors that are not empty: first on a whole chip, and then on any part of one."""
    full = [region for region in regions if not region.empty]
    whole = [region.on_the_whole_chip() for region in full]
    if any(region.pinned for region in whole):
        yield whole
    if full and len(full) < len(regions):
        yield full
