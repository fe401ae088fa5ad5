"""The picture of one case's tiles over its cores."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from ... import limits
from ...evaluate.fit import instruction_requirements
from ...evaluate.host import Evaluation
from ...evaluate.step import Step, evaluate_step, kernels_of
from ...language.instructions import bound_requirements, move_of
from ...language.values import Tensor
from ...simulator.grids import Known
from ...symbolic.terms import bounds
from .accesses import accesses_figure
from .markup import Content, legend, picture, tag

_MEANINGS = {
    "full": "a tile",
    "short": "a shorter tile",
    "overrun": "overruns a tensor or a slot",
    "faulty": "breaks another rule of the kernel",
    "idle": "stores nothing",
}
_LEFT, _TOP, _WIDTH, _ROW, _STRIP = 64, 34, 896, 17, 70

Place = tuple[int, int]  # a core and a step


class Landing(NamedTuple):
    """One write to an output. With several rows, `end` is that of the last."""

    output: int
    start: int
    end: int
    elements: int


@dataclass(frozen=True)
class Tile:
    look: str  # a key of _MEANINGS
    landings: tuple[Landing, ...] = ()
    note: str = ""

    @property
    def length(self) -> int:
        return sum(landing.elements for landing in self.landings)


def output_size(host: Evaluation) -> int:
    return bounds(host.frame.out.numel)[1]


def tiles_figure(host: Evaluation, marked: dict[Place, str]) -> Content:
    """`marked` has what the simulator found wrong, by its place."""
    kernels = kernels_of(host)
    if not kernels:
        return tag("p.note", "No kernel runs for this case, so there are no tiles to draw.")

    def step_at(core: int, number: int) -> Step:
        return next(evaluate_step(host, kernels[0], core, number))

    total = step_at(0, 0).cores
    if not isinstance(total, int) or total < 1:
        return tag("p.note", f"The kernel starts {total or 'no'} cores, so there are no tiles to draw.")
    cores = _some(total, limits.REPORT_CORES, (core for core, _ in marked))
    counts = {core: n if isinstance(n := step_at(core, 0).steps, int) else 0 for core in cores}
    most = max(1, *counts.values())
    ends = [count - 1 for count in sorted(set(counts.values()))[:2]]
    steps = _some(most, limits.REPORT_STEPS, [*(number for _, number in marked), *ends])
    tiles = {(c, s): _tile(step_at(c, s), host) for c in cores for s in steps if s < counts[c]}
    longest = max((tile.length for tile in tiles.values()), default=0)
    for place, tile in tiles.items():
        if place in marked and tile.look != "overrun":
            tiles[place] = replace(tile, look="faulty", note=marked[place])
        elif tile.look == "full" and tile.length < longest:
            tiles[place] = replace(tile, look="short")

    outputs, bottom = [y for _, y in host.outputs], _TOP + _ROW * len(steps)
    strips = [_strip(tiles, y, bottom + 34 + k * _STRIP) for k, y in enumerate(outputs)]
    shapes = [_grid(cores, steps, counts, tiles), *strips]
    says = [f"Kernel {kernels[0].key}; cores: {total:,}; steps per core: up to {most:,}."]
    if len(cores) < total or len(steps) < most:
        says.append(f"Only {len(cores)} of the cores and {len(steps)} of the steps are drawn.")
    if red := [place for place, tile in tiles.items() if tile.look == "overrun"]:
        says.append(f"First overrun drawn: {_title(red[0], tiles[red[0]])}.")
    if negative := [core for core, count in counts.items() if count < 0]:
        says.append(f"Core {negative[0]} is given {counts[negative[0]]:,} steps (marked !).")
    looks = {tile.look for tile in tiles.values()}
    figure = tag(
        "figure",
        tag("div.scroll", picture(_LEFT + _WIDTH + 8, bottom + 6 + _STRIP * len(outputs), "tiles over cores", shapes)),
        legend((look, text) for look, text in _MEANINGS.items() if look in looks),
        tag("figcaption", " ".join(says)),
    )
    wrong = red or [place for place, tile in tiles.items() if tile.look == "faulty"]
    return figure, [accesses_figure(step_at(*place), *place) for place in wrong[:1]]


def _some(count: int, most: int, wanted: Iterable[int]) -> list[int]:
    """All numbers below `count` if there are few; otherwise those wanted, and the first and the last."""
    if count <= most:
        return list(range(count))
    ends = (n for k in range(most) for n in (k, count - 1 - k))
    return sorted(list(dict.fromkeys([*(n for n in wanted if 0 <= n < count), *ends]))[:most])


def _tile(step: Step, host: Evaluation) -> Tile:
    if step.trace.errors or step.instructions is None:
        return Tile("faulty", note=next((error.message for error in step.trace.errors), "it has no value"))
    targets: list[Known] = [move_of(i, "copy").target for i in step.instructions if i.tensor.is_output]
    landings = tuple(Landing(t.place.index, t.start, t.start + t.span, prod(t.extents)) for t in targets if t.span > 0)
    for i in step.instructions:
        for need in bound_requirements(i, step.allowance):
            if not need.holds:
                return Tile("overrun", landings, f"{i.op} breaks “{need.says}”")
    for i in step.instructions:
        for need in instruction_requirements(i, step):
            if not need.holds:
                return Tile("faulty", landings, need.says)
    for claim in step.trace.invariants:
        if not claim.holds:
            return Tile("faulty", landings, f"it breaks {claim.name}")
    return Tile("full" if targets else "idle", landings)


def _title(place: Place, tile: Tile) -> str:
    parts = dict.fromkeys(f"{landing.elements:,} elements at {landing.start:,}" for landing in tile.landings[:4])
    stored = f" stores {' and '.join(parts)}" if parts else ""
    return f"core {place[0]}, step {place[1]}{stored}{'; ' * bool(tile.note)}{tile.note}"


def _grid(cores: list[int], steps: list[int], counts: dict[int, int], tiles: dict[Place, Tile]) -> Iterator[Content]:
    width = min(56.0, _WIDTH / len(cores))
    yield tag("text", "core", x=_LEFT - 8, y=_TOP - 8, text_anchor="end")
    free = 0.0  # where the next label may begin
    for column, core in enumerate(cores):
        x = _LEFT + column * width
        if column and cores[column - 1] != core - 1:
            yield tag("line.cut", x1=x - 1, x2=x - 1, y1=_TOP - 24, y2=_TOP + _ROW * len(steps))
        if x >= free and (width > 30 or column % 4 == 0):
            yield tag("text", str(core), x=x + 1, y=_TOP - 8)
            free = x + 7 * len(str(core)) + 8
        if counts[core] < 0:
            hint = tag("title", f"core {core} is given {counts[core]:,} steps")
            yield tag("text.alarm", "!", hint, x=x + width / 2 - 1, y=_TOP + 12, text_anchor="middle")
        for row, number in enumerate(steps):
            if tile := tiles.get((core, number)):
                hint = tag("title", _title((core, number), tile))
                yield tag(f"rect.{tile.look}", hint, x=x, y=_TOP + row * _ROW, width=width - 2, height=_ROW - 2)
    for row, number in enumerate(steps):
        y = _TOP + row * _ROW
        label = f"step {number}" if number < 1000 else str(number) if number < 10**8 else f"{number:.1e}"
        yield tag("text", label, x=_LEFT - 8, y=y + 12, text_anchor="end")
        if row and steps[row - 1] != number - 1:
            yield tag("line.cut", x1=4, x2=_LEFT + width * len(cores), y1=y - 1, y2=y - 1)


def _strip(tiles: dict[Place, Tile], output: Tensor, y: int) -> Iterator[Content]:
    """Where the tiles land in GM, against an output's own extent."""
    numel = bounds(output.numel)[1]
    stored = [(place, part) for place, tile in tiles.items() for part in tile.landings if part.output == output.index]
    low = min([0, *(part.start for _, part in stored)])
    high = max([1, numel, *(part.end for _, part in stored)])
    scale = _WIDTH / (high - low)
    yield tag("text", "in GM", x=_LEFT - 8, y=y + 13, text_anchor="end")
    for place, part in sorted(stored, key=lambda pair: tiles[pair[0]].look in ("overrun", "faulty")):
        tile = tiles[place]
        x, width = _LEFT + (part.start - low) * scale, max(1.0, (part.end - part.start) * scale - 1)
        yield tag(f"rect.{tile.look}", tag("title", _title(place, tile)), x=x, y=y, width=width, height=18)
    yield tag("rect.outline", x=_LEFT - low * scale - 1, y=y - 3, width=numel * scale + 1, height=24)
    yield tag("text", f"the output{f' {output.name}' * bool(output.name)}: {numel:,} elements", x=_LEFT, y=y - 9)
    if high > max(1, numel):
        text = f"{high - numel:,} elements past its end"
        yield tag("text.alarm", text, x=_LEFT + _WIDTH, y=y + 36, text_anchor="end")
