"""`brcrules lift`."""

from __future__ import annotations

import os
from typing import Any

import click

from .. import limits
from ..errors import BrcError
from ..files import write_whole
from .folders import code_of, folder_options, space_for
from .options import Settings, space_options


@click.command("lift")
@click.argument("path", metavar="FOLDER")
@click.option(
    "--out", "--output", "-o", "output", metavar="FILE", help="Write the pack here, if there is no such file yet."
)
@space_options
@folder_options(space=True)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=limits.HOST_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="The CPU time after which to give up.",
)
def command(path: str, output: str | None, settings: Settings, folder: dict[str, Any], timeout: float) -> int:
    """Print the host of an operator's folder as a pack."""
    from ..folder.lifting import lift_folder

    if output and os.path.lexists(output):  # a lifted pack is meant to be edited, and the edits would be lost
        raise BrcError(f"{output} exists already; remove it, or choose another name")
    code = code_of(path, folder, settings)
    text = lift_folder(code, space_for(code, settings), timeout)
    if output:
        write_whole(output, text)
    click.echo(f"wrote {output}\n" if output else text, nl=False)
    return 0
