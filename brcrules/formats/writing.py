"""Writing cases, each with the reason it is there, in any of the output formats."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from ..case import Case
from ..errors import BrcError, nearest
from ..files import write_together
from . import cann_bench, pytest_file, ttk
from .operators import Recipient

FORMATS = ("jsonl", "ttk", "cann-bench", "cann-bench-csv", "pytest")
_TABLES = {"ttk": ttk.write, "cann-bench": cann_bench.write_yaml, "cann-bench-csv": cann_bench.write_csv}
_CAVEATS = {"ttk": ttk.caveats, "cann-bench": cann_bench.caveats, "cann-bench-csv": cann_bench.caveats}


def write_cases(
    cases: Sequence[tuple[Case, str]], format: str, *, operator: str | Recipient = "Add", pack: str = ""
) -> str:
    """The text of a case file. `notes_on` tells what the format could not hold."""
    if format not in FORMATS:
        raise BrcError(f"unknown format `{format}`; {nearest(format, FORMATS)}")
    if format == "jsonl":
        return "".join(json.dumps({**case.to_json(), "why": why}) + "\n" for case, why in cases)
    recipient = Recipient.of(operator)
    return pytest_file.write(cases, recipient.name, pack) if format == "pytest" else _TABLES[format](cases, recipient)


def save_cases(
    path: str | Path,
    cases: Sequence[tuple[Case, str]],
    format: str,
    *,
    operator: str | Recipient = "Add",
    pack: str = "",
) -> list[Path]:
    """Write a case file whole or not at all, and return what was written.

    cann-bench wants a YAML file and a CSV file that agree, so that format writes both; `path` may name either.
    """
    target = Path(path)
    formats = {target: format}
    if format == "cann-bench" and (target.is_file() or not target.exists()):
        if target.suffix.lower() == ".csv":
            formats = {target.with_suffix(".yaml"): format, target: "cann-bench-csv"}
        else:
            formats[target.with_suffix(".csv")] = "cann-bench-csv"
    write_together({file: write_cases(cases, form, operator=operator, pack=pack) for file, form in formats.items()})
    return list(formats)


def notes_on(cases: Sequence[tuple[Case, str]], format: str, operator: str | Recipient | None = None) -> list[str]:
    """What to tell the user about cases that `format` changes, leaves out or cannot run: one line for each kind."""
    if format not in _CAVEATS:
        return []
    recipient = Recipient("") if operator is None else Recipient.of(operator)
    affected: dict[str, list[str]] = {}
    for number, (case, _) in enumerate(cases, 1):
        caveats = _CAVEATS[format](case, recipient)
        if recipient.profile and not ((variant := recipient.variant(case)) and variant.declared):
            caveats.append(f"the definition of {recipient.name} does not list these inputs' dtypes")
        if case.params.keys() - recipient.attributes(case).keys():
            caveats.append("params go in the row's remark, which only brcrules reads; a device runs with its own")
        for caveat in caveats:
            affected.setdefault(caveat, []).append(str(number if case.id is None else case.id))
    return [
        f"{len(ids)} of {len(cases)} cases ({', '.join(ids[:8])}{', ...' if len(ids) > 8 else ''}): {caveat}"
        for caveat, ids in affected.items()
    ]
