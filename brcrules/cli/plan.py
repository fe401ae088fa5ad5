"""`brcrules plan`: the plan of every case in a file."""

from __future__ import annotations

from typing import Any

import click

from ..language.pack import load
from ..planning import plan_file
from .folders import code_of, folder_options, is_folder, refuse_for_pack
from .options import Settings, case_options, json_option, warn
from .rows import print_rows


@click.command("plan", short_help="Plan every case of a file.")
@click.argument("subject", metavar="PACK|FOLDER")
@click.argument("file")
@case_options
@folder_options()
@json_option
def command(subject: str, file: str, settings: Settings, folder: dict[str, Any], as_json: bool) -> int:
    """Plan every case of FILE: JSON Lines, cann-bench CSV or YAML, TTK CSV or ATK JSON, or - for standard input."""
    if settings.dtypes:
        warn("--dtype is ignored: each case of a file has its own dtypes")
    if is_folder(subject):
        from ..folder.rows import file_rows

        return print_rows(
            file_rows(code_of(subject, folder, settings), file, settings.single(), kernel=False), as_json=as_json
        )
    refuse_for_pack(folder)
    loaded = load(subject)
    rows = plan_file(loaded, file, params=settings.assigned(loaded), operator=settings.operator, soc=settings.soc)
    return print_rows(rows, as_json=as_json)
