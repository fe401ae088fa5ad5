"""Gives a row for every entry of a case file, in file order and in constant memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .case import Case
from .chips import find_chip
from .errors import BrcError
from .evaluate.row import Row, plan
from .language.pack import Pack
from .profiles import Operator
from .space import chip_params

if TYPE_CHECKING:
    from .formats import Entry

_Item = TypeVar("_Item")
_ONE_BY_ONE = 300  # so many cases take about as long as importing NumPy, which a short file is spared
_AT_ONCE = 8192


def plan_file(
    pack: Pack,
    path: str | Path,
    *,
    params: Mapping[str, int] | None = None,
    operator: Operator | None = None,
    soc: str | None = None,
) -> Iterator[Row]:
    """Plan every case of a file in any supported format, or of standard input for `-`.

    A case's own parameters win over `params`, those over the chip's, and those over the operator's. Each row's
    `details` has its `line` and any `warnings`. A row that cannot be read is reported and the rest go on; only a
    bad file raises.
    """
    from .formats import read_cases

    complete = completer(pack, params or {}, soc, operator)

    def together(cases: list[Case]) -> Iterator[Row]:
        from .batch import plan_many

        return plan_many(pack, cases)

    entries = read_cases(path)
    first = rows_of(islice(entries, _ONE_BY_ONE), complete, lambda cases: (plan(pack, case) for case in cases))
    return chain(first, rows_of(entries, complete, together, _AT_ONCE))


def completer(
    pack: Pack, params: Mapping[str, int], soc: str | None, operator: Operator | None
) -> Callable[[Case], Case]:
    """What gives a case its chip and parameters. The case's own win, then `params`, the chip's and the operator's."""
    pack.check_params(params)
    chip = None if soc is None else find_chip(soc).name

    def complete(case: Case) -> Case:
        if params or chip or case.soc:
            own = case.soc or chip
            merged = {**chip_params(pack, own), **params, **case.params}
            case = Case(case.shapes, case.dtypes, merged, case.id, own, case.outputs)
        return operator.apply(case) if operator else case

    return complete


def rows_of(
    entries: Iterable[Entry],
    complete: Callable[[Case], Case],
    work: Callable[[list[Case]], Iterable[Row]],
    at_once: int = 1,
) -> Iterator[Row]:
    """A row for each entry. `complete` adds parameters to a case, and `work` turns `at_once` cases into rows."""
    for chunk in chunks(((_case_or_row(entry, complete), _place(entry)) for entry in entries), at_once):
        done = iter(work([item for item, _ in chunk if isinstance(item, Case)]))
        for item, place in chunk:
            row = next(done) if isinstance(item, Case) else item
            warnings = [*place.get("warnings", ()), *row.details.get("warnings", ())]
            yield replace(row, details={**row.details, **place, **({"warnings": warnings} if warnings else {})})


def _place(entry: Entry) -> dict[str, Any]:
    return {"line": entry.line, "warnings": entry.warnings} if entry.warnings else {"line": entry.line}


def _case_or_row(entry: Entry, complete: Callable[[Case], Case]) -> Case | Row:
    if entry.status != "ok" or entry.case is None:
        return Row(entry.case, entry.status, reason=entry.reason, details={} if entry.id is None else {"id": entry.id})
    try:
        return complete(entry.case)
    except BrcError as error:
        return Row(entry.case, "error", reason=f"line {entry.line}: {error}")


def chunks(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    """Lists of up to `size` items. If reading them fails, those read so far still come out first."""
    rest = iter(items)
    while True:
        chunk: list[_Item] = []
        try:
            chunk.extend(islice(rest, size))
        except BrcError:
            if chunk:
                yield chunk
            raise
        if not chunk:
            return
        yield chunk
