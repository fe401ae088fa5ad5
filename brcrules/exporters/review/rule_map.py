"""Maps of which rule fires as two extents vary."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from ... import limits
from ...batch import plan_many
from ...case import Case, parse_shape
from ...dtypes import DEFAULT_DTYPE
from ...errors import BrcError
from ...evaluate.frame import frame_of
from ...evaluate.row import Row
from ...language.graph import Node
from ...language.pack import Pack
from ...space import Range, Space, input_counts, param_ranges, variants_of
from ..decisions import host_tables, scope_of
from .markup import Content, legend, picture, tag

_DEFAULT_EXTENTS = (1, 1 << 16)
_COLOURS = 10  # the classes c0 to c9 of the style sheet
_LEFT, _TOP, _SIDE = 62, 8, 400
_WITHOUT_RULE = {"rejected": "refused", "error": "overrun", "not decided": "idle"}


@dataclass(frozen=True)
class Grid:
    """The cases of a map, row by row. M goes up and N to the right."""

    shapes: Sequence[str]
    m: list[int]
    n: list[int]
    cases: list[Case]


def grid_of(pack: Pack, space: Space, shapes: Sequence[str] | None, extents: Mapping[str, Range]) -> Grid:
    if not shapes:
        count = min(input_counts(space), key=lambda n: abs(n - 2))
        shapes = ["MxN", "N", *["MxN"] * count][:count]
    if isinstance(shapes, str) or not all(any(letter in shape for shape in shapes) for letter in "MN"):
        raise BrcError("a map needs one shape per input, with the extents M and N among them, such as MxN and N")
    if other := extents.keys() - {"M", "N"}:
        raise BrcError(f"the extents of a map are M and N, not `{min(other)}`")
    m, n = (_samples(letter, *extents.get(letter, _DEFAULT_EXTENTS)) for letter in "MN")
    params = {name: low for name, (low, high) in param_ranges(pack, space).items() if low == high}
    dtypes: Sequence[str] = [DEFAULT_DTYPE if DEFAULT_DTYPE in space.dtypes else space.dtypes[0]]
    if variants := [v for v in variants_of(space) if len(v.dtypes) == len(shapes)]:
        variant = next((v for v in variants if dtypes[0] in v.dtypes), variants[0])
        dtypes, params = variant.dtypes, {**{k: v for k, v in variant.params.items() if v is not None}, **params}
    pack.check_params(params)

    def case(a: int, b: int) -> Case:
        return Case.of([_filled(shape, {"M": a, "N": b}) for shape in shapes], dtypes, params)

    frame_of(pack, case(m[-1], m[-1]))  # raises if the shapes never broadcast
    return Grid(shapes, m, n, [case(a, b) for a in m for b in n])


def _filled(shape: str, values: dict[str, int]) -> Sequence[int]:
    try:
        return parse_shape(re.sub(r"(?<![\dMN])[MN](?![\dMN])", lambda letter: str(values[letter[0]]), shape))
    except BrcError:
        raise BrcError(f"cannot read the map's shape `{shape:.60}`; write it as MxN, 8xMx1 or []") from None


def _samples(letter: str, low: int, high: int) -> list[int]:
    """Every extent if there are few. Otherwise powers of two, and unaligned extents between them."""
    if not 0 <= low <= high <= limits.EXTENT:
        raise BrcError(f"{low}..{high} is no range of extents for {letter}")
    most = limits.REPORT_MAP_EXTENTS
    if high < 8 * low or high - low < most:
        return sorted({low + (high - low) * k // (most - 1) for k in range(most)})
    choices = [(1 << k, (1 << k) + 1, (3 << k) // 2 | 1) for k in range(63)]
    fitting = ({low, high, *(e for three in choices for e in three[:n] if low < e < high)} for n in (3, 2, 1))
    found = sorted(next((some for some in fitting if len(some) <= most), {low, high, *(c[0] for c in choices[::2])}))
    return [extent for extent in found if low <= extent <= high]


def maps_section(pack: Pack, grid: Grid) -> Iterator[Content]:
    rows, first = list(plan_many(pack, grid.cases)), grid.cases[0]
    inputs = ", ".join(f"{shape} {dtype}" for shape, dtype in zip(grid.shapes, first.dtypes))
    given = "".join(f"{name}={value}, " for name, value in first.params.items())
    yield tag(
        "p",
        "Inputs ",
        tag("code", inputs),
        f", with {given}{'other ' * bool(given)}parameters at their defaults. Each cell is one case, "
        f"{len(rows):,} in all: a sample, not a proof. Point at a cell for its extents.",
    )
    figures, uniform = [], []
    for table in host_tables(pack):
        outcomes = [_outcome(pack, table, row) for row in rows]
        if len(set(outcomes)) > 1:
            figures.append((len(set(outcomes)), _figure(pack, table, grid, outcomes, rows)))
        else:
            uniform.append(f"{table.name}: {outcomes[0]}")
    yield tag("div.maps", (figure for _, figure in sorted(figures, key=lambda pair: -pair[0])))  # the richest first
    if uniform:
        yield tag("p.note", f"The same in every cell: {'; '.join(uniform)}.")
    elif not figures:
        yield tag("p.note", "The host of this pack has no tables.")


def _outcome(pack: Pack, table: Node, row: Row) -> str:
    fired = [name for key in table.parts if (name := pack.nodes[key].name) in row.rules]
    return row.status if row.status != "planned" else " + ".join(fired) or "not decided"


def _figure(pack: Pack, table: Node, grid: Grid, outcomes: list[str], rows: list[Row]) -> Content:
    ruled = [outcome for outcome in dict.fromkeys(outcomes) if outcome not in _WITHOUT_RULE]
    looks = {outcome: f"c{k % _COLOURS}" for k, outcome in enumerate(ruled)}
    looks |= {outcome: look for outcome, look in _WITHOUT_RULE.items() if outcome in outcomes}
    width, height, shapes = _SIDE / len(grid.n), _SIDE / len(grid.m), []
    for j, m in enumerate(grid.m):
        y, first = _TOP + _SIDE - (j + 1) * height, j * len(grid.n)
        for outcome, run in groupby(range(len(grid.n)), outcomes[first : first + len(grid.n)].__getitem__):
            columns = list(run)
            across = " to ".join(dict.fromkeys(str(grid.n[k]) for k in (columns[0], columns[-1])))
            box = {"x": _LEFT + columns[0] * width, "y": y, "width": len(columns) * width + 0.3, "height": height + 0.3}
            shapes.append(tag(f"rect.{looks[outcome]}", tag("title", f"M = {m}, N = {across}: {outcome}"), **box))
        for k, row in enumerate(rows[first : first + len(grid.n)]):
            if row.status == "planned" and row.violations:
                hint = tag("title", f"M = {m}, N = {grid.n[k]} breaks {', '.join(v.name for v in row.violations)}")
                shapes.append(tag("circle.broken", hint, cx=_LEFT + (k + 0.5) * width, cy=y + height / 2, r=2))
    for j, text in _ticks(grid.m):
        shapes.append(tag("text", text, x=_LEFT - 5, y=_TOP + _SIDE - (j + 0.5) * height + 4, text_anchor="end"))
    for k, text in _ticks(grid.n):
        shapes.append(tag("text", text, x=_LEFT + (k + 0.5) * width, y=_TOP + _SIDE + 15, text_anchor="middle"))
    shapes.append(tag("text.axis", "M", x=2, y=_TOP + _SIDE // 2))
    shapes.append(tag("text.axis", "N", x=_LEFT + _SIDE // 2, y=_TOP + _SIDE + 32))
    entries = [(look, outcome) for outcome, look in looks.items()]
    if any(row.status == "planned" and row.violations for row in rows):
        entries.append(("broken", "breaks a host invariant"))
    return tag(
        "figure",
        tag("figcaption", tag("b", table.name), " ", scope_of(pack, table)),
        picture(_LEFT + _SIDE + 22, _TOP + _SIDE + 38, f"the rules of {table.name} over M and N", shapes),
        legend(entries),
    )


def _ticks(extents: list[int]) -> Iterator[tuple[int, str]]:
    """A few well-spaced labels, at powers of two where there are enough of those."""
    round_ones = [k for k, extent in enumerate(extents) if extent.bit_count() == 1]
    last = -len(extents)
    for k in round_ones if len(round_ones) > 4 else range(len(extents)):
        if 8 * (k - last) >= len(extents):
            last, extent = k, extents[k]
            yield (
                k,
                str(extent)
                if extent < 10**6
                else f"2^{extent.bit_length() - 1}"
                if k in round_ones
                else f"{extent:.2e}",
            )
