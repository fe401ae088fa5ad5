"""`brcrules check`: everything that can be asked of an operator's folder."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from ..errors import BrcError
from ..files import require_writable, write_whole
from .folders import check_options, folder_options
from .options import Settings, json_option, space_options
from .proving import echo_lines, jobs_option, progress_bar

if TYPE_CHECKING:
    from ..verdicts.report import Report


@click.command("check", short_help="Check an operator's own C++, host and kernel, with no NPU.")
@click.argument("paths", metavar="FOLDER...", nargs=-1, required=True)
@space_options
@folder_options(kernel=True, space=True)
@click.option("--no-proof", is_flag=True, help="Only test; do not prove the host first.")
@click.option("--seed", type=int, default=0, help="Of the shapes that are drawn at random.")
@jobs_option
@click.option("--junit", metavar="FILE", help="Write the results as JUnit XML too.")
@click.option("--sarif", metavar="FILE", help="Write the findings as SARIF too.")
@json_option
def command(
    paths: tuple[str, ...],
    settings: Settings,
    folder: dict[str, Any],
    no_proof: bool,
    seed: int,
    jobs: int,
    junit: str | None,
    sarif: str | None,
    as_json: bool,
) -> int:
    """Prove the host of an operator, then run its host and kernel on shapes picked to break them.

    FOLDER has op_host/ and op_kernel/, or holds such folders. Its code is compiled and RUN, in a child process.
    """
    from ..folder.checking.many import check_all
    from ..folder.checking.run import check
    from ..folder.sources import operators_under
    from ..verdicts import ci

    for path in filter(None, (junit, sarif)):
        require_writable(path)
    options = {**check_options(folder, settings), "prove": not no_proof, "seed": seed}
    is_one = len(paths) == 1 and operators_under(paths[0]) == [paths[0]]
    outcomes: Mapping[str, Report | BrcError]
    with progress_bar() as progress:
        try:
            if is_one:
                outcomes = {paths[0]: check(paths[0], progress=progress, **options)}
            else:
                outcomes = check_all(paths, jobs=jobs, progress=progress, **options)
        except BrcError as error:
            outcomes, is_one = {paths[0]: error}, True
    try:
        _print(outcomes, is_one, as_json)
    finally:  # trouble with one output must not lose the others
        for out, render in ((junit, ci.junit_of_many), (sarif, ci.sarif)):
            if out:
                write_whole(out, render(outcomes))
    statuses = {2 if isinstance(one, BrcError) else one.exit_status for one in outcomes.values()}
    return next((status for status in (2, 1, 3) if status in statuses), 0)


def _print(outcomes: Mapping[str, Report | BrcError], is_one: bool, as_json: bool) -> None:
    from ..verdicts import text

    for path, outcome in outcomes.items():
        if isinstance(outcome, BrcError) and is_one:
            raise outcome
        if as_json:
            said = {"pack": path, "error": str(outcome)} if isinstance(outcome, BrcError) else outcome.to_json()
            click.echo(json.dumps(said))
        elif isinstance(outcome, BrcError):
            echo_lines([(path, "head"), (f"error: {outcome}", "refuted"), ("", "")])
        elif is_one:
            echo_lines(text.report_lines(outcome))
        elif not outcome.ok:
            echo_lines([*text.trouble_lines(outcome), ("", "")])
    if not is_one and not as_json:
        echo_lines(text.table_lines(outcomes))
