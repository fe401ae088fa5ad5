"""`brcrules recheck`."""

from __future__ import annotations

import click

from ..prover.second_solver import recheck
from .proving import jobs_option, progress_bar


@click.command("recheck")
@click.argument("folder", metavar="DIR")
@click.option("--timeout", type=float, default=20.0, help="Seconds per query; default 20.")
@jobs_option
def command(folder: str, timeout: float, jobs: int) -> int:
    """Prove the queries of `prove --out DIR` again, with cvc5."""
    with progress_bar() as progress:
        result = recheck(folder, seconds=timeout, jobs=jobs, progress=progress)
    for path in result.contradicted:
        click.echo(f"contradicted {path}: cvc5 found a model")
    for line in result.undecided:
        click.echo(f"undecided {line}")
    wrong, open_ = len(result.contradicted), len(result.undecided)
    total = result.confirmed + wrong + open_
    click.echo(f"cvc5 re-proved {result.confirmed} of {total} queries; {wrong} contradicted, {open_} undecided.")
    if not total:
        click.echo("That proof needed no query: the ranges of its values decided everything.")
    return 1 if wrong else 3 if open_ else 0
