"""Picks the calls on which the kernel is run: around what the tiler does, and what tilers tend to get wrong."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...case import Shape
from ...chips import chips_of
from ...dtypes import SIZES
from ..calls import Call
from ..definition import Combination
from ..platforms import Platform
from ..space import ChipSpace, FolderSpace
from .rig import Rig
from .sizes import Sweep, survey

DATA_LIMIT = 1 << 22  # elements of one case
_DATA_IN_ALL, _LEAST_DATA = 6_000_000, 400_000  # elements, for the operator and for one combination
_ADDRESS_CASES, _LEAST_ADDRESS_CASES = 36, 4
_HUGE_COMBINATIONS = 3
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


@dataclass
class Picked:
    with_data: list[Call] = field(default_factory=list)
    addresses_only: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class _Target:
    """One dtype combination on one chip."""

    space: FolderSpace
    chip: ChipSpace
    dtypes: Combination

    def calls(self, cases: Iterable[Sequence[Shape]], platform: Platform | None = None) -> list[Call]:
        """Those of the cases that lie in the space, once they are raised to its lowest rank."""
        raised = ([(1,) * (self.space.rank[0] - len(shape)) + shape for shape in shapes] for shapes in cases)
        on = platform or self.chip.platform
        return [self.space.call(shapes, self.dtypes, on) for shapes in raised if self.space.holds(shapes)]

    def sweep(self, form: Form, platform: Platform) -> Sweep:
        most = self.space.max_elements // math.prod(form(1))
        return Sweep(lambda size: self.calls([[form(size)]], platform)[0], most)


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


def pick(rig: Rig, space: FolderSpace, extra: Sequence[Call], seed: int) -> Picked:
    """`extra` are calls that the solver found on the boundaries of the host's branches."""
    targets = [_Target(space, chip, dtypes) for chip in space.chips for dtypes in chip.combinations]
    rig.plan([call for target in targets for call in openers(space, target.chip, target.dtypes)])
    sweeps = [_sweeps(rig, target, thorough=len(targets) <= 12) for target in targets]
    survey(rig, [sweep for own in sweeps for sweep in own])
    picked = Picked()
    widths: set[object] = set()
    for target, own in zip(targets, sweeps):
        chance = random.Random(seed)
        calls = [*_plain(target, own), *(call for sweep in own for call in _around(sweep, chance))]
        if space.broadcast and len(space.free) > 1:
            calls += _broadcasts(target, own, chance, thorough=len(targets) <= 12)
        asked = [
            call for call in extra if (call.platform.chip, call.dtypes) == (target.chip.platform.chip, target.dtypes)
        ]
        _share_out(rig, calls, asked, len(targets), picked)
        width = target.chip.platform.arch, tuple(map(SIZES.get, target.dtypes.inputs + target.dtypes.outputs))
        if own and width not in widths and len(widths) < _HUGE_COMBINATIONS:
            picked.addresses_only += _huge(own[0], is_first=not widths)
            widths.add(width)
    return picked


def _sweeps(rig: Rig, target: _Target, thorough: bool) -> list[Sweep]:
    """The first has the chip's own cores. On few cores, a small case already has many tiles, and is cheap."""
    answers = rig.plan(openers(target.space, target.chip, target.dtypes))
    taken = [form for form, tiling in zip(forms(target.space), answers) if tiling.status != "rejected"]
    chip, (fewest, most) = target.chip, target.chip.cores
    counts = [most, max(fewest, min(3, most)), *([fewest] if thorough else [])]
    platforms = [replace(chip.platform, cores=cores) for cores in counts] + [replace(chip.platform, ub=chip.ub[0])]
    return [target.sweep(form, platform) for form in taken[:1] for platform in dict.fromkeys(platforms)]


def _plain(target: _Target, sweeps: Sequence[Sweep]) -> Iterator[Call]:
    for sweep in sweeps[:1]:
        yield from (sweep.at(size) for size in _SMALL if size <= sweep.most)
        # A count of cores that is no power of two, and that of each smaller chip of this kind.
        fewest, most = target.chip.cores
        for cores in dict.fromkeys((2, 7, *(chip.cores for chip in chips_of(target.chip.platform.chip.soc)))):
            sizes = [size for size in (cores * 129 + 1, 70_001) if size <= sweep.most and fewest <= cores < most]
            yield from (replace(sweep.at(size), platform=replace(target.chip.platform, cores=cores)) for size in sizes)
    yield from target.calls([shape] for shape in (*_SHAPED, (37, 1001), (), *_EMPTY))


def _around(sweep: Sweep, chance: random.Random) -> Iterator[Call]:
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


def _broadcasts(target: _Target, sweeps: Sequence[Sweep], chance: random.Random, thorough: bool) -> Iterator[Call]:
    """In a pattern, each axis names the inputs that have its full extent. The others have 1 there."""
    count = len(target.space.free)
    tile = max((length for sweep in sweeps[:1] for length in sweep.tiles), default=4096)
    few_cores = sweeps[-1].at(1).platform if sweeps else None
    for rank in range(1, min(target.space.rank[1], 8) + 1):
        for pattern in _patterns(count, rank, _MOST_PATTERNS.get(rank, 6) if thorough else 6, chance):
            small = [(3, 5, 2, 3, 2, 3, 2, 3)[:rank], (2, 2, 2, 2, 2, 2, 8, 32)[-rank:]]
            small += [tuple(chance.choices(_EXTENTS, k=rank))] if rank <= 2 else []
            large = [(3,) * (rank - 1) + (tile + 9,)] if rank <= 2 else []
            if rank == 2:
                small += [(8, 2), (100, 1000)]
                large += [(tile + 9, 3), (640, 512)]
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


def _share_out(rig: Rig, calls: Sequence[Call], asked: Sequence[Call], targets: int, picked: Picked) -> None:
    """Real data goes to the smallest calls, as far as this target's share lasts. A few of the rest get addresses."""
    every = list(dict.fromkeys([*calls, *asked]))
    taken = [tiling for tiling in rig.plan(every) if tiling.status == "planned"]
    taken.sort(key=lambda tiling: tiling.call.elements)
    left = max(_LEAST_DATA, _DATA_IN_ALL // targets)
    keys: set[int] = set()
    rest = []
    for tiling in taken:
        elements = tiling.call.elements
        if elements <= min(left, DATA_LIMIT) or tiling.key not in keys and elements <= DATA_LIMIT:
            picked.with_data.append(tiling.call)
            keys.add(tiling.key)
            left -= elements
        else:
            rest.append(tiling)
    most = max(_LEAST_ADDRESS_CASES, _ADDRESS_CASES // targets)
    unseen = {tiling.key: tiling.call for tiling in reversed(rest) if tiling.key not in keys}
    own = [tiling.call for tiling in rest if tiling.call not in asked]
    picked.addresses_only += [*unseen.values(), *own[:: math.ceil(len(own) / most) or 1]]
    picked.addresses_only += [tiling.call for tiling in rest if tiling.call in asked][: 2 * most]


def _huge(sweep: Sweep, is_first: bool) -> list[Call]:
    """Past where 32 bits wrap, signed and unsigned, by enough that the last core starts there too."""
    unit = sweep.at(1).elements
    sizes = [((1 << power) + (1 << power - 3)) // unit + 77 for power in (31, 32)] + [sweep.most] * is_first
    return [sweep.at(size) for size in dict.fromkeys(min(size, sweep.most) for size in sizes)]
