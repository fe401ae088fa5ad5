"""`brcrules plan`: the plan of every case in a file."""

from __future__ import annotations

import click

from ..language.pack import load
from ..planning import plan_file
from .options import Settings, case_options, json_option, warn
from .rows import print_rows


@click.command("plan", short_help="Plan every case of a file.")
@click.argument("pack")
@click.argument("file")
@case_options
@json_option
def command(pack: str, file: str, settings: Settings, as_json: bool) -> int:
    """Plan every case of FILE: JSON Lines, cann-bench CSV or YAML, TTK CSV or ATK JSON, or - for standard input."""
    loaded = load(pack)
    if settings.dtypes:
        warn("--dtype is ignored: each case of a file has its own dtypes")
    rows = plan_file(loaded, file, params=settings.assigned(loaded), operator=settings.operator, soc=settings.soc)
    return print_rows(rows, as_json=as_json)
