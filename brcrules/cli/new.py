"""`brcrules new`: a pack or an operator to start from."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from ..errors import BrcError
from ..files import write_whole
from ..language.load import find_pack


@click.command("new", short_help="Write a small, correct pack or operator to start from.")
@click.argument("name")
@click.option("--operator", is_flag=True, help="Write the folder NAME, a whole broadcast operator in C++.")
def command(name: str, operator: bool) -> int:
    """Write NAME.brc, a small tiler with a kernel and invariants. An existing file is never replaced."""
    if operator:
        return _operator(Path(name))
    if os.path.basename(name).removesuffix(".brc").strip(". ") == "":
        raise BrcError(f"`{name}` is no name for a pack; try `brcrules new my-tiler`")
    path = Path(name.removesuffix(".brc") + ".brc")
    if os.path.lexists(path):
        raise BrcError(f"{path} already exists; choose another name")
    write_whole(path, find_pack("starter").read_text(encoding="utf-8"))
    pack = shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
    click.echo(f"wrote {path}; try\n  brcrules explain {pack} 255x8193 8193\n  brcrules prove {pack}")
    return 0


def _operator(folder: Path) -> int:
    from ..exporters.scaffold import write_operator

    write_operator(folder)
    shown = shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
    click.echo(f"wrote {folder}/; its README.md says what to change. Try\n  brcrules check {shown}")
    return 0
