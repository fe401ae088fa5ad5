"""Finds the sizes at which a tiler changes its mind, by asking it.

Nothing here knows what a field means. A field is a *counter* if it starts near zero and never falls as the size grows,
as a number of cores or of tiles does. It is a *switch* if it takes few values, and a *tile* if it settles on one.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ...dtypes import SIZES
from ..calls import Call, Tiling
from .rig import Rig

_COUNTED_TO = 3  # one, two and many
_SWITCH_VALUES = 4
_MOST_EDGES = 12
_TILE_ELEMENTS = range(32, 1 << 18)
_MOST_TILES = 3


@dataclass
class SizeLadder:
    """Calls that differ only in one size, from 1 to `most`."""

    at: Callable[[int], Call]
    most: int
    edges: list[int] = field(default_factory=list)  # at each, the tiler answers unlike it does for one less
    tiles: list[int] = field(default_factory=list)  # lengths that may be a tile's, in elements

    def ladder(self) -> list[int]:
        """Sizes that double. Most are odd, so that a tail is not zero by chance."""
        rungs = [(1 << power) + 37 for power in range(7, 25)] + [(1 << power) + 37 for power in range(26, 62, 2)]
        return [size for size in (1, 5, 43, *rungs) if size < self.most] + [self.most]


def survey(rig: Rig, sweeps: Sequence[SizeLadder]) -> None:
    """Fill in the edges and tiles of all the sweeps. They are searched together, since each batch costs a process."""
    rig.plan([sweep.at(size) for sweep in sweeps for size in sweep.ladder()])
    gaps = []
    for sweep in sweeps:
        sizes = sweep.ladder()
        answers = rig.plan([sweep.at(size) for size in sizes])
        planned = [tiling for tiling in answers if tiling.status == "planned"]
        sweep.tiles = _tiles(planned)
        manner = _manner(planned)
        changes = [(low, high) for (low, a), (high, b) in pairwise(zip(sizes, answers)) if manner(a) != manner(b)]
        gaps += [(sweep, manner, low, high) for low, high in changes[:_MOST_EDGES]]
    while gaps:
        probes = [[low, *_between(low, high), high] for _, _, low, high in gaps]
        answered = iter(rig.plan([gap[0].at(size) for gap, sizes in zip(gaps, probes) for size in sizes]))
        narrower = []
        for (sweep, manner, _, _), sizes in zip(gaps, probes):
            manners = [manner(next(answered)) for _ in sizes]
            low, high = next(pair for pair, (a, b) in zip(pairwise(sizes), pairwise(manners)) if a != b)
            if high - low == 1:
                sweep.edges.append(high)
            elif not any(fault.kind == "hang" for fault in rig.trials[sweep.at(high)].faults):
                narrower.append((sweep, manner, low, high))
        gaps = narrower


def _between(low: int, high: int) -> list[int]:
    return sorted({low + (high - low) * k // 4 for k in (1, 2, 3)} - {low, high})


def _columns(tilings: Sequence[Tiling]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for tiling in tilings:
        for name, value in tiling.fields.items():
            if isinstance(value, int):
                columns.setdefault(name, []).append(value)
    return columns


def _manner(planned: Sequence[Tiling]) -> Callable[[Tiling], Hashable]:
    """What sums up the kind of an answer: it changes where the kernel is likely to take another path."""
    # Past 2^30 a narrow field may wrap, and would no longer look like a counter.
    columns = _columns([tiling for tiling in planned if tiling.call.elements < 1 << 30])
    switches = [name for name, values in columns.items() if len(set(values)) <= _SWITCH_VALUES and max(values) < 16]
    counters = [name for name, values in columns.items() if values == sorted(values) and max(values[:3]) < _COUNTED_TO]

    def manner(tiling: Tiling) -> Hashable:
        launch = tiling.key, min(tiling.block_dim, _COUNTED_TO), tiling.block_dim >= tiling.call.platform.cores
        counts = [min(tiling.fields.get(name, 0), _COUNTED_TO) for name in counters]
        return tiling.status, *launch, *counts, *map(tiling.fields.get, switches)

    return manner


def _tiles(planned: Sequence[Tiling]) -> list[int]:
    large = [tiling for tiling in planned if tiling.call.elements < 1 << 30][-3:]
    settled = [values[0] for values in _columns(large).values() if len(set(values)) == 1]
    lengths = sorted({value for value in settled if value in _TILE_ELEMENTS}, reverse=True)
    if not large:
        return []
    call = large[0].call
    width = SIZES.get(call.dtypes.inputs[0], 1)
    # No buffer takes over half the UB, so a larger number is in bytes, or is the UB's own size.
    lengths = [length for length in lengths if length * width <= call.platform.ub // 2] or lengths
    # A kernel may keep its tile to itself. It is then likely to be a power of two.
    return lengths[:_MOST_TILES] or [8192]
