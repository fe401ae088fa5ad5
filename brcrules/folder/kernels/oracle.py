"""Judges a kernel's values by the kernel itself.

A small reference run, on inputs of one shape, gives the output for each row of input values. Every other case must
reproduce it, with its inputs picked as NumPy broadcasts them. So a wrong offset shows, and a wrong formula does not.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...case import Shape
from ..calls import Call, Tiling
from .bench import OTHER_JUNK, Bench, BenchResult, CannotRun, types_of
from .elements import Array
from .inputs import PERIOD, InputRows

_NOT_ELEMENTWISE = "its outputs depend on more than the inputs at their own position; name a `golden` function"
_PROBE_ELEMENTS = (256, 1024)


@dataclass(frozen=True)
class WrongValue:
    output: int
    index: int
    count: int  # of wrong elements in that output
    found: str
    expected: str
    because: str
    only_special: bool = False  # every wrong element has an infinity or a NaN among its inputs


@dataclass
class Reference:
    """For each output, its value in each row; None for one that is not of the inputs' shape."""

    rows: InputRows
    tables: Sequence[Array | None] = ()
    why_unjudged: str = ""

    @cached_property
    def _periods(self) -> list[Array | None]:
        return [None if table is None else table[self.rows.sequence] for table in self.tables]

    def mismatch(self, tiling: Tiling, outputs: Sequence[Array]) -> WrongValue | None:
        shapes = tiling.call.shapes
        out = broadcast_shape(shapes, self.rows)
        if out is None:
            return None
        rows = None if self.rows.are_aligned(shapes, math.prod(out)) else self.rows.rows_of(shapes, out)
        for k, element in enumerate(types_of(tiling.call.dtypes.outputs)[: len(self.tables)]):
            table, period = self.tables[k], self._periods[k]
            if table is None or period is None or len(outputs[k]) != math.prod(out):
                continue
            first, count, only_special = None, 0, True
            for at in range(0, len(outputs[k]), PERIOD):
                found = outputs[k][at : at + PERIOD]
                own = self.rows.sequence[: len(found)] if rows is None else rows[at : at + PERIOD]
                agree = element.agree(found, period[: len(found)] if rows is None else table[own])
                if not agree.all():
                    first = at + int(agree.argmin()) if first is None else first
                    count += len(found) - int(agree.sum())
                    only_special = only_special and not self.rows.finite[own[~agree]].any()
            if first is not None:
                row = int(self.rows.sequence[first % PERIOD] if rows is None else rows[first])
                given = ", ".join(one.show(self.rows.of_row(j, row), 0) for j, one in enumerate(self.rows.types))
                because = f"the kernel itself gives elsewhere for the inputs ({given})"
                shown = element.show(outputs[k], first), element.show(table, row)
                return WrongValue(k, first, count, *shown, because, only_special)
        return None


def broadcast_shape(shapes: Sequence[Shape], rows: InputRows) -> Shape | None:
    """Of the inputs that vary, if they have one."""
    try:
        return np.broadcast_shapes(*(shape for shape, count in zip(shapes, rows.counts) if count > 1))
    except ValueError:
        return None


def find_reference(bench: Bench, call: Call, rows: InputRows, kept: Sequence[int]) -> Reference | None:
    """From calls like this one, in which the inputs `kept` have its shapes. None if the host takes no such call."""
    size = -(-rows.enough // 256) * 256
    tilings = list(_planned(bench, call, kept, (size, 4096, 8192)))
    if not tilings:
        return None
    consistent, why = None, "no reference run ends"
    for tiling in tilings:
        try:
            outcome = bench.run(tiling, rows, OTHER_JUNK)
        except CannotRun:
            continue
        if not outcome.reply.complete or outcome.reply.has("unwritten"):
            continue
        reference = _tabulate(tiling, outcome, rows)
        if all(table is None for table in reference.tables):
            return Reference(rows, (), "no output has the shape of the inputs; name a `golden` function")
        if (wrong := reference.mismatch(tiling, outcome.outputs)) and not wrong.only_special:
            why = _NOT_ELEMENTWISE
        elif not outcome.reply.has("ub_write_oob", "gm_read_oob", "write_race"):
            # A kernel that reads no input has no offset to get wrong, and one value everywhere is all that it can give.
            return _unless_constant(reference) if outcome.reply.end.get("read") else reference
        else:
            consistent = consistent or reference
    reference_or_none = consistent or (_row_by_row(bench, call, rows, kept) if why == _NOT_ELEMENTWISE else None)
    return _unless_constant(reference_or_none) if reference_or_none else Reference(rows, (), why)


def _planned(bench: Bench, call: Call, kept: Sequence[int], sizes: Sequence[int]) -> Iterator[Tiling]:
    """For each size, the first shape that the host takes: a vector, or else one of the call's rank."""
    rank = max(map(len, call.shapes), default=1)
    calls = []
    for size in sizes:
        for shape in ((size,), (*[1] * (rank - 1), size), (*[1] * (rank - 2), size // 64, 64)):
            calls.append(replace(call, shapes=tuple(own if k in kept else shape for k, own in enumerate(call.shapes))))
    tilings = bench.host.run(calls)
    for at in range(0, len(tilings), 3):
        yield from [one for one in tilings[at : at + 3] if one.status == "planned" and one.block_dim][:1]


def _tabulate(tiling: Tiling, outcome: BenchResult, rows: InputRows) -> Reference:
    out = broadcast_shape(tiling.call.shapes, rows) or ()
    positions = rows.rows_of(tiling.call.shapes, out)
    tables: list[Array | None] = []
    for output in outcome.outputs:
        if len(output) == len(positions):
            # A row that an input kept small never meets takes the first value, and is never looked up.
            table = np.full(rows.rows, output[0])
            table[positions] = output
        tables.append(table if len(output) == len(positions) else None)
    return Reference(rows, tables)


def _unless_constant(reference: Reference) -> Reference:
    if all(table is None or (table == table[0]).all() for table in reference.tables):
        reference.why_unjudged = "its output is the same for all inputs, so a wrong offset would not show"
    return reference


def _row_by_row(bench: Bench, call: Call, rows: InputRows, kept: Sequence[int]) -> Reference | None:
    """For a kernel that gives one row different outputs. Either it reads from wrong places, or it is not element-wise.

    With one row at every position, the place that is read makes no difference. So the first kind then gives one value
    nearly everywhere, whatever the size. A softmax or a running sum does not.
    """
    tilings = list(_planned(bench, call, kept, _PROBE_ELEMENTS))
    if len(tilings) < len(_PROBE_ELEMENTS):
        return None
    types = types_of(call.dtypes.outputs)
    tables = [np.zeros(rows.rows, element.raw) for element in types]
    for row in range(rows.rows):
        for tiling in tilings if row < 4 else tilings[:1]:
            outcome = bench.run(tiling, rows, OTHER_JUNK, row)
            if not outcome.reply.complete or any(len(output) != tiling.call.elements for output in outcome.outputs):
                return None
            for table, output, element in zip(tables, outcome.outputs, types):
                if tiling is tilings[0]:
                    table[row] = np.sort(output)[len(output) // 2]
                if 4 * element.agree(output, np.full_like(output, table[row])).sum() < 3 * len(output):
                    return None
    return Reference(rows, tables)
