"""Prints rows as they come, as a table or as JSON Lines."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import click
from rich.cells import cell_len

from ..evaluate.row import Row
from ..explanation.account import show_plan
from ..planning import chunks
from .options import warn

_HEADER = ("case", "shapes", "dtypes", "status")
_SAMPLE = 100  # the columns are as wide as this many rows need
_WIDEST = 44


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def print_rows(rows: Iterable[Row], *, as_json: bool) -> int:
    """Print the rows, and their warnings and a count on standard error. Returns the exit status."""
    counts: Counter[str] = Counter()
    unknowns: set[str] = set()  # what a folder's code does that is not modelled

    def counted() -> Iterator[Row]:
        for row in rows:
            counts["violating" if row.status == "planned" and row.violations else row.status] += 1
            unknowns.update(one["message"] for one in row.details.get("unknown", ()))
            for warning in row.details.get("warnings", ()):
                warn(warning)
            yield row

    for line in (json.dumps(row.to_json()) for row in counted()) if as_json else _table(counted()):
        sys.stdout.write(line + "\n")
    sys.stdout.flush()
    if not as_json or not counts:
        click.echo(_summary(counts), err=True)
    return 1 if counts["error"] or counts["violating"] else 3 if unknowns else 0


def _summary(counts: Counter[str]) -> str:
    broken = f" ({counts['violating']} with a violation)" if counts["violating"] else ""
    parts = [f"{counts['planned'] + counts['violating']} planned{broken}"]
    parts += [f"{counts[status]} {status}" for status in ("rejected", "skipped", "error") if counts[status]]
    return f"{counts.total()} case{'s' * (counts.total() != 1)}: {', '.join(parts)}"


def _table(rows: Iterable[Row]) -> Iterator[str]:
    batches = chunks(rows, _SAMPLE)
    sample = next(batches, [])
    widths = [min(_WIDEST, max(map(cell_len, column))) for column in zip(_HEADER, *map(_cells, sample))]
    indent = " " * (min(widths[0], 8) + 2)
    colour = wants_colour()

    def styled(text: str, **style: Any) -> str:
        return click.style(_printable(text), **style) if colour else _printable(text)

    if sample:
        yield styled(_aligned(_HEADER, widths, "rules fired, or what went wrong"), bold=True)
    for row in chain(sample, chain.from_iterable(batches)):
        yield styled(_aligned(_cells(row), widths, _verdict(row)), fg=None if row.ok else "red")
        if row.plan:
            yield styled(indent + show_plan(row), dim=True)
        if row.status == "planned":
            yield from (styled(f"{indent}{v.name}: {v.message}", fg="red") for v in row.violations if v.message)
        for kind in ("unknown", "notices"):
            yield from (
                styled(f"{indent}{kind.removesuffix('s')}: {one['message']}") for one in row.details.get(kind, ())
            )


def _aligned(cells: Sequence[str], widths: Sequence[int], last: str) -> str:
    padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths))
    return "  ".join([*padded, last]).rstrip()


def _cells(row: Row) -> tuple[str, ...]:
    name = row.case.id if row.case else row.details.get("id")
    if name is None:
        name = f"line {row.details['line']}" if "line" in row.details else "-"
    if row.case is None:
        return str(name), "", "", row.status
    shapes = " ".join("x".join(map(str, shape)) or "[]" for shape in row.case.shapes)
    dtypes = row.case.dtypes
    return str(name), shapes, ",".join(dtypes if len(set(dtypes)) > 1 else dtypes[:1]), row.status


def _verdict(row: Row) -> str:
    parts = [", ".join(row.rules) if row.status == "planned" else row.reason.split("\n")[0]]
    if row.status == "planned" and row.violations:
        parts.append("BREAKS " + ", ".join(violation.name for violation in row.violations))
    if row.broken_assumptions:
        parts.append("outside the assumption " + ", ".join(row.broken_assumptions))
    return "; ".join(filter(None, parts))


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
