"""What the commands that run a solver share: their options, the progress bar and the printed report."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ..files import write_whole
from ..jobs import usable_cores
from .memory import hold_on_to_memory
from .options import Command, json_option, space_options
from .rows import wants_colour

if TYPE_CHECKING:
    from ..verdicts.report import Report

_COLOURS = {"proved": "green", "tested": "green", "refuted": "red", "unknown": "yellow"}
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=lambda: min(8, usable_cores()),
    help="Processes; default: one a core, up to 8.",
)
_OPTIONS: list[Any] = [
    space_options,
    click.option("--only", metavar="NAME[,NAME...]", multiple=True, help="Decide these claims alone."),
    jobs_option,
    click.option("--no-cache", is_flag=True, help="Ignore stored results, and store none."),
    click.option("--seed", type=int, default=0, help="The solver's random seed."),
    click.option("--out", metavar="DIR", help="Write the report and the SMT-LIB queries, for `recheck`."),
    click.option("--junit", metavar="FILE", help="Write the results as JUnit XML too."),
    json_option,
]


def proof_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """On a terminal only. It redraws when told, as a thread of its own would not survive the workers' fork."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("sampling", total=None)
        yield lambda label, done, total: bar.update(task, description=label, completed=done, total=total, refresh=True)


def echo_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Each line comes with its tone: a status, `head` or nothing."""
    for line, tone in lines:
        coloured = tone and wants_colour()
        click.echo(click.style(line, fg=_COLOURS.get(tone), bold=tone == "head") if coloured else line)


def run_and_print(
    decide: Callable[..., Report],
    only: tuple[str, ...],
    no_cache: bool,
    junit: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    from ..verdicts import ci, text

    hold_on_to_memory()
    names = [name.strip() for given in only for name in given.split(",")]
    with progress_bar() as progress:
        report = decide(only=names, cache=not no_cache, progress=progress, **options)
    try:
        echo_lines([(json.dumps(report.to_json()), "")] if as_json else text.report_lines(report))
    finally:  # trouble with one output must not lose the other
        if junit:
            write_whole(junit, ci.junit(report))
    return report.exit_status
