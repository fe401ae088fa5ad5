"""Checks several folders at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...errors import BrcError
from ...jobs import run_tasks, usable_cores
from ...verdicts.report import Report
from ..sources import operators_under
from .run import Progress, check


def check_all(
    folders: str | Path | Iterable[str | Path],
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Report | BrcError]:
    """`check` each operator in or below these folders, in parallel. One that cannot be read gives its error."""
    given = [folders] if isinstance(folders, (str, Path)) else folders
    paths = list(dict.fromkeys(path for folder in given for path in operators_under(folder)))

    def work(path: str) -> tuple[str, Report | str]:
        try:
            return path, check(path, **options)
        except BrcError as error:
            return path, str(error)

    def finished() -> Iterator[tuple[str, Report | str]]:
        for done, outcome in enumerate(run_tasks(work, paths, min(len(paths), jobs or usable_cores())), 1):
            if progress:
                progress(Path(outcome[0]).name, done, len(paths))
            yield outcome

    if progress:
        progress("checking", 0, len(paths))
    outcomes = dict(finished())
    return {path: BrcError(one) if isinstance(one := outcomes[path], str) else one for path in paths}
