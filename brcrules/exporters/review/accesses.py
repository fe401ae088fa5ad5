"""The picture of one step: what each of its instructions reads and writes, against the slot or tensor."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ... import limits
from ...evaluate.step import Step
from ...language.instructions import inside, move_of
from ...language.values import Slot
from ...simulator.grids import Known, picked
from ...simulator.routes import room_of
from .markup import Content, legend, picture, tag

_LEFT, _WIDTH, _RIGHT, _ROW = 300, 400, 268, 16
_MEANINGS = {"reads": "is read", "writes": "is written", "past": "is out of bounds"}


class _Bar(NamedTuple):
    instruction: str  # empty after an instruction's first bar
    look: str  # reads or writes
    name: str
    first: int
    end: int
    room: int
    unit: str
    fits: bool


def accesses_figure(step: Step, core: int, number: int) -> Content:
    bars = [bar for i in step.instructions or () for bar in _bars(i, step)]
    if not bars:
        return None
    # If there are too many, those up to the first overrun say most.
    end = max(limits.REPORT_ACCESSES, next((k + 1 for k, bar in enumerate(bars) if not bar.fits), 0))
    shown = bars[end - limits.REPORT_ACCESSES : end]
    says = f"Core {core}, step {number}: each access, against the outline of its slot or tensor."
    if len(shown) < len(bars):
        says += f" Only {len(shown)} of the {len(bars):,} are drawn."
    shapes = [_drawn(bar, 4 + row * _ROW) for row, bar in enumerate(shown)]
    drawing = picture(_LEFT + _WIDTH + _RIGHT, 8 + _ROW * len(shown), "the accesses of one step", shapes)
    return tag("figure", tag("div.scroll", drawing), legend(_MEANINGS.items()), tag("figcaption", says))


def _bars(i: Known, step: Step) -> Iterator[_Bar]:
    move: Known = move_of(i, step.kernel.equal_broadcast)
    label = (
        f"{i.op}{f' {i.operation}' * (i.op == 'compute')}, {Path(i.expr.span.source.name).stem[:24]}:{i.expr.span.line}"
    )
    through = [move.spoils] if move.spoils and not isinstance(move.target.place, Slot) else []
    for access in (*move.sources, *through, move.target):
        first, span, place = access.start, access.span, access.place
        if access.indices and (offsets := picked(access.indices)).size:
            first, span = first + int(offsets.min()), int(offsets.max() - offsets.min()) + 1
        name = place.name or (f"inputs[{place.index}]" if place.index >= 0 else "out")
        look = "reads" if any(access is source for source in move.sources) else "writes"
        unit = "bits" if access.bit else f"× {access.size} B"
        fits = bool(inside(access, step.allowance).holds)
        yield _Bar(label, look, name, first, first + max(span, 0), room_of(access), unit, fits)
        label = ""


def _drawn(bar: _Bar, y: int) -> Iterator[Content]:
    low, high = min(0, bar.first), max(1, bar.room, bar.end)

    def box(look: str, first: int, end: int) -> Content:
        x, width = _LEFT + (first - low) * _WIDTH / (high - low), (end - first) * _WIDTH / (high - low)
        return tag(f"rect.{look}", x=x, y=y + 1, width=max(1.5, width), height=_ROW - 5) if first < end else None

    yield tag("text", bar.instruction, x=0, y=y + 11)
    yield tag("text", bar.name, x=_LEFT - 8, y=y + 11, text_anchor="end")
    yield box(bar.look, bar.first, bar.end)
    if not bar.fits:
        yield box("past", bar.first, min(0, bar.end)), box("past", max(bar.first, bar.room), bar.end)
    yield box("frame", 0, bar.room)
    text = f"{bar.first:,} to {bar.end - 1:,} of {bar.room:,} {bar.unit}" if bar.first < bar.end else "nothing"
    yield tag("text" if bar.fits else "text.alarm", text, x=_LEFT + _WIDTH + 8, y=y + 11)
