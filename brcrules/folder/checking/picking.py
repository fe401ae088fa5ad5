"""Picks the calls on which the kernel is run: around what the tiler does, and what tilers tend to get wrong."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...case import Shape
from ...chips import chips_of
from ...dtypes import SIZES
from ..calls import Call
from ..definition import Combination
from ..platforms import Platform
from ..space import ChipSpace, FolderSpace
from .rig import Rig
from .sharing import Picked
from .sizes import SizeLadder, survey

_DATA_IN_ALL, _LEAST_DATA = 6_000_000, 400_000  # elements, for the operator and for one combination
_ADDRESS_CASES, _LEAST_ADDRESS_CASES = 36, 4
_ASKED_DATA, _ASKED_ADDRESS_CASES = 6_000_000, 120
_BROADCAST_FACTOR = 5  # of both budgets
_HUGE_COMBINATIONS, _MOST_THOROUGH = 3, 8
_MANY_CORES = 16
_SMALL = (1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1000, 1024, 4096, 8192)
_SHAPED = (
    (3, 5),
    (16, 32),
    (7, 1, 33),
    (2, 3, 4, 5),
    (2, 1, 3, 1, 5),
    (1, 2, 3, 2, 1, 4),
    (2,) * 7,
    (1,) * 8,
    (2,) * 8,
)
_EMPTY = ((0,), (2, 0, 3))
_EXTENTS = (2, 3, 5, 8, 16, 17, 32, 33, 64, 100, 257)
_MOST_PATTERNS = {1: 16, 2: 16, 3: 27}  # of each rank; 6 of a higher one

Form = Callable[[int], Shape]  # a shape with one extent left open


@dataclass(frozen=True)
class _Target:
    """One dtype combination on one chip."""

    space: FolderSpace
    chip: ChipSpace
    dtypes: Combination
    thorough: bool = False

    @property
    def broadcasts(self) -> bool:
        return self.space.broadcast and len(self.space.free) > 1

    def calls(self, cases: Iterable[Sequence[Shape]], platform: Platform | None = None) -> list[Call]:
        """Those of the cases that lie in the space, once they are raised to its lowest rank."""
        raised = ([(1,) * (self.space.rank[0] - len(shape)) + shape for shape in shapes] for shapes in cases)
        on = platform or self.chip.platform
        return [self.space.call(shapes, self.dtypes, on) for shapes in raised if self.space.holds(shapes)]

    def sweep(self, form: Form, platform: Platform) -> SizeLadder:
        most = self.space.max_elements // math.prod(form(1))
        return SizeLadder(lambda size: self.calls([[form(size)]], platform)[0], most)


def forms(space: FolderSpace) -> list[Form]:
    """A vector first. The others are for a tiler that refuses vectors, or extents that are not aligned."""

    def form(before: Shape, after: Shape = (), unit: int = 1) -> Form:
        return lambda size: (*before, size * unit, *after)

    every = [form(()), form((), (), 32), *(form((1,) * ones) for ones in (1, 2, 3, 4))]
    every += [form((), (32,)), form((), (4, 32)), form((), (4, 8, 32))]
    return [one for one in every if len(one(1)) <= space.rank[1] and math.prod(one(1)) <= space.max_elements]


def openers(space: FolderSpace, chip: ChipSpace, dtypes: Combination) -> list[Call]:
    """A plain call in each form. A tiler that refuses them all takes nothing that is tried here."""
    target = _Target(space, chip, dtypes)
    return [
        call
        for form in forms(space)
        for call in target.calls([[form(min(99, target.sweep(form, chip.platform).most))]])
    ]


def pick(rig: Rig, space: FolderSpace, asked: Sequence[Call], seed: int) -> Picked:
    """`asked` are calls that the solver found on the boundaries of the host's branches."""
    every = [(chip, dtypes) for chip in space.chips for dtypes in chip.combinations]
    # Where there are many combinations, the first few of each mix of widths get the most care.
    firsts = {_widths(chip, dtypes): (chip, dtypes) for chip, dtypes in reversed(every)}
    careful = every if len(every) <= _MOST_THOROUGH else [one for one in every if one in firsts.values()]
    targets = [_Target(space, *one, thorough=one in careful[:_MOST_THOROUGH]) for one in every]
    rig.plan([call for target in targets for call in openers(space, target.chip, target.dtypes)])
    sweeps = [_sweeps(rig, target) for target in targets]
    crossed = [_broadcast_sweeps(target, own) for target, own in zip(targets, sweeps)]
    survey(rig, [sweep for own in (*sweeps, *crossed) for sweep in own])
    candidates = []
    for target, own, others in zip(targets, sweeps, crossed):
        chance = random.Random(seed)
        calls = [*_plain(target, own), *(call for sweep in own for call in _around(sweep, chance))]
        calls += [sweep.at(size) for sweep in others for edge in sweep.edges for size in (edge - 1, edge)]
        candidates.append(calls + list(_broadcasts(target, own, chance) if target.broadcasts else ()))
    rig.plan([*asked, *itertools.chain.from_iterable(candidates)])

    picked, share = Picked(), (_BROADCAST_FACTOR if targets[0].broadcasts else 1) / len(targets)
    for calls in candidates:
        data, addresses = max(_LEAST_DATA, _DATA_IN_ALL * share), max(_LEAST_ADDRESS_CASES, _ADDRESS_CASES * share)
        picked.share_out(rig.plan(calls), int(data), int(addresses))
    picked.share_out(rig.plan(asked), _ASKED_DATA, _ASKED_ADDRESS_CASES)
    leading = [own for one, own in zip(every, sweeps) if one in firsts.values() and own]
    # The last core runs whole, so a huge case on a chip of few cores takes many times as long.
    leading = [own for own in leading if own[0].at(1).platform.cores >= _MANY_CORES] or leading[:1]
    for number, own in enumerate(leading[:_HUGE_COMBINATIONS]):
        picked.addresses_only += _huge(own[0], to_the_limit=number == 0)
    for sweep in (sweep for others in crossed[:1] for sweep in others[:4]):
        picked.addresses_only += _huge(sweep, to_the_limit=False)[1:]
    # An output can be far larger than the inputs, and then than the space.
    planned = rig.plan(picked.addresses_only)
    picked.addresses_only = [tiling.call for tiling in planned if tiling.elements <= space.max_elements]
    return picked


def _widths(chip: ChipSpace, dtypes: Combination) -> object:
    return chip.platform.arch, tuple(map(SIZES.get, dtypes.inputs + dtypes.outputs))


def _broadcast_sweeps(target: _Target, sweeps: Sequence[SizeLadder]) -> list[SizeLadder]:
    """One input is small and the others are whole. Rows are repeated or spread, and their number or length grows."""
    if not (target.broadcasts and target.thorough and sweeps) or target.space.rank[1] < 2:
        return []
    count = len(target.space.free)
    pairs: list[Callable[[int], tuple[Shape, Shape]]] = [
        lambda size: ((size, 32), (1, 32)),
        lambda size: ((size, 33), (size, 1)),
        lambda size: ((3, size), (1, size)),
        lambda size: ((3, size), (3, 1)),
    ]

    def sweep(pair: Callable[[int], tuple[Shape, Shape]], small: int) -> SizeLadder:
        def at(size: int) -> Call:
            return target.calls([[pair(size)[k == small] for k in range(count)]], sweeps[-1].at(1).platform)[0]

        return SizeLadder(at, target.space.max_elements // math.prod(pair(1)[0]))

    fitting = [pair for pair in pairs if target.space.holds(pair(1))]
    return [sweep(pair, count - 1) for pair in fitting] + [sweep(pair, 0) for pair in fitting[:2]]


def _sweeps(rig: Rig, target: _Target) -> list[SizeLadder]:
    """The first has the chip's own cores. On few cores, a small case already has many tiles, and is cheap."""
    answers = rig.plan(openers(target.space, target.chip, target.dtypes))
    taken = [form for form, tiling in zip(forms(target.space), answers) if tiling.status != "rejected"]
    chip, (fewest, most) = target.chip, target.chip.cores
    counts = [most, max(fewest, min(3, most)), fewest] if target.thorough else [most, max(fewest, min(2, most))]
    platforms = [replace(chip.platform, cores=cores) for cores in counts] + [replace(chip.platform, ub=chip.ub[0])]
    if chip.whole_ub and target.thorough:  # tiles are then round numbers, and leave no slack in their buffers
        platforms.insert(1, replace(platforms[1], ub=chip.whole_ub))
    return [target.sweep(form, platform) for form in taken[:1] for platform in dict.fromkeys(platforms)]


def _plain(target: _Target, sweeps: Sequence[SizeLadder]) -> Iterator[Call]:
    for sweep in sweeps[:1]:
        yield from (sweep.at(size) for size in _SMALL[:: 1 if target.thorough else 3] if size <= sweep.most)
        # A count of cores that is no power of two, and that of each smaller chip of this kind.
        fewest, most = target.chip.cores
        for cores in dict.fromkeys((2, 7, *(chip.cores for chip in chips_of(target.chip.platform.chip.soc)))):
            sizes = [size for size in (cores * 129 + 1, 70_001) if size <= sweep.most and fewest <= cores < most]
            yield from (replace(sweep.at(size), platform=replace(target.chip.platform, cores=cores)) for size in sizes)
    yield from target.calls([shape] for shape in (*_SHAPED, (37, 1001), (), *_EMPTY))


def _around(sweep: SizeLadder, chance: random.Random) -> Iterator[Call]:
    cores = sweep.at(1).platform.cores
    sizes = [size for edge in sweep.edges for size in (edge - 1, edge)]
    for number, tile in enumerate(sweep.tiles):
        sizes += [cores * tile + 1, cores * tile]
        if number == 0:
            # A tail that is nearly a whole tile; and a third tile, which is the first to reuse a double buffer.
            sizes += [cores * tile - 1, cores * (2 * tile + tile // 3) + 5]
    top = min(sweep.most, 4 * cores * max(sweep.tiles, default=4096))
    sizes += [round(math.exp(chance.uniform(math.log(top) / 2, math.log(top)))) for _ in range(4)]
    return (sweep.at(size) for size in sizes if 1 <= size <= sweep.most)


def _broadcasts(target: _Target, sweeps: Sequence[SizeLadder], chance: random.Random) -> Iterator[Call]:
    """In a pattern, each axis names the inputs that have its full extent. The others have 1 there."""
    count = len(target.space.free)
    tile = max((length for sweep in sweeps[:1] for length in sweep.tiles), default=4096)
    few_cores = sweeps[-1].at(1).platform if sweeps else None
    for rank in range(1, min(target.space.rank[1], 8) + 1):
        for pattern in _patterns(count, rank, _MOST_PATTERNS.get(rank, 6) if target.thorough else 3, chance):
            small = [(3, 5, 2, 3, 2, 3, 2, 3)[:rank], (2, 2, 2, 2, 2, 2, 8, 32)[-rank:]]
            small += [tuple(chance.choices(_EXTENTS, k=rank))] if rank <= 2 else []
            large = [(3,) * (rank - 1) + (tile + 9,)] if rank <= 2 else []
            if rank == 2:
                small += [(8, 2), (100, 1000)]
                large += [(tile + 9, 3), (640, 512)]
            elif rank == 3:
                large += [(2, 2, tile + 9), (2, tile // 16 + 1, 16)]
            yield from target.calls(_spread(pattern, extents, count, k % 2 == 1) for k, extents in enumerate(small))
            yield from target.calls((_spread(pattern, extents, count, False) for extents in large), few_cores)
    for lone in range(count):
        yield from target.calls([() if k == lone else shape for k in range(count)] for shape in ((33,), (4, 2500)))
        yield from target.calls([[(1, 3) if k == lone else (0, 3) for k in range(count)]])


def _patterns(inputs: int, rank: int, most: int, chance: random.Random) -> list[tuple[int, ...]]:
    """Each is a mask of inputs for every axis. Where there are too many, a sample."""
    masks = range(1, 1 << inputs)
    if len(masks) ** rank <= most:
        return list(itertools.product(masks, repeat=rank))
    return list(dict.fromkeys(tuple(chance.choices(masks, k=rank)) for _ in range(most)))


def _spread(pattern: Sequence[int], extents: Sequence[int], inputs: int, trimmed: bool) -> list[Shape]:
    shapes = [tuple(extent if mask >> k & 1 else 1 for mask, extent in zip(pattern, extents)) for k in range(inputs)]
    if not trimmed:
        return shapes
    return [tuple(itertools.dropwhile(lambda extent: extent == 1, shape)) or (1,) for shape in shapes]


def _huge(sweep: SizeLadder, to_the_limit: bool) -> list[Call]:
    """Past where 32 bits wrap, signed and unsigned, by enough that the last core starts there too."""
    unit = sweep.at(1).elements
    sizes = [((1 << power) + (1 << power - 3)) // unit + 77 for power in (31, 32)] + [sweep.most] * to_the_limit
    return [sweep.at(size) for size in dict.fromkeys(min(size, sweep.most) for size in sizes)]
