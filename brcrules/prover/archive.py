"""Writes a report with its queries to a folder."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..engine.cache import digest
from ..errors import BrcError
from ..files import write_whole
from ..verdicts.report import Report

INDEX = "index.txt"
QUERY_NAME = re.compile(r"[0-9a-f]{16}\.smt2")


def start_archive(folder: Path) -> None:
    """Before the proof, so that a folder that cannot be written does not waste it."""
    try:
        (folder / "queries").mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder / "queries").close()
    except OSError as error:
        raise BrcError(f"cannot write {folder}: {error.strerror}") from None


def query_file(text: str) -> str:
    """A query's file is named after its text, so a query that was changed can be told."""
    return f"{digest(text)[:16]}.smt2"


def write_archive(folder: Path, report: Report, queries: Iterable[str]) -> None:
    named = {query_file(text): text for text in queries}
    home = folder / "queries"
    try:
        for name, text in named.items():
            write_whole(home / name, text)
        write_whole(home / INDEX, "".join(f"{name}\n" for name in sorted(named)))
        for path in home.iterdir():
            if QUERY_NAME.fullmatch(path.name) and path.name not in named:  # from an earlier proof
                path.unlink()
    except OSError as error:
        raise BrcError(f"cannot write {home}: {error.strerror}") from None
    write_whole(folder / "report.json", json.dumps(report.to_json(), indent=1) + "\n")
    write_whole(folder / "report.txt", f"{report}\n")
