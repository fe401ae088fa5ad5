"""The options of a command whose subject may be an operator's folder."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

import click

from .. import limits
from ..errors import BrcError
from .options import Command, Settings

if TYPE_CHECKING:
    from ..folder.code import OperatorCode
    from ..folder.settings import FolderSettings
    from ..folder.space import FolderSpace

_BUILDING = [
    click.option("--include", "-I", metavar="DIR", multiple=True, help="For a folder: search here for headers."),
    click.option("--define", "-D", metavar="NAME[=VALUE]", multiple=True, help="For a folder: define a macro."),
    click.option("--library", metavar="PATH", multiple=True, help="For a folder: more host sources."),
    click.option("--attr", "attributes", metavar="NAME=VALUE", multiple=True, help="For a folder: set an attribute."),
    click.option("--scalar", "scalars", metavar="INPUT", multiple=True, help="For a folder: an input of shape [1]."),
    click.option(
        "--settings", "settings_file", metavar="FILE", help="For a folder: read this in place of its brcrules.yaml."
    ),
]
_RUNNING = [
    click.option("--strict", is_flag=True, help="For a folder: an access into the padding is a fault too."),
    click.option("--golden", metavar="FILE.py:NAME", help="For a folder: judge values against this NumPy function."),
]
_RANGING = [
    click.option("--broadcast", is_flag=True, help="For a folder: inputs of different shapes too."),
    click.option(
        "--max-elements", metavar="N", help="The largest tensor.  [default: 2^34 for a folder, 2^27 for a pack's suite]"
    ),
]
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help=f"The CPU time after which what is left is unknown.  [default: {limits.HOST_SECONDS} for a folder]",
)
_NAMES = ("include", "define", "library", "attributes", "scalars", "settings_file", "strict", "golden", "broadcast")


def folder_options(*, kernel: bool = False, space: bool = False) -> Command:
    """Gives the command one argument, `folder`: the options that were given, for `code_of` or `refuse_for_pack`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            folder = {name: value for name in _NAMES if (value := given.pop(name, None))}
            if (most := given.pop("max_elements", None)) is not None:
                folder["max_elements"] = most
            return command(folder=folder, **given)

        for option in reversed(_BUILDING + _RUNNING * kernel + _RANGING * space):
            run = option(run)
        return run

    return decorate


def is_folder(subject: str) -> bool:
    """A bundled pack's name means that pack, unless a folder of that name is an operator."""
    from ..language.load import bundled_packs

    if os.path.isdir(os.path.join(subject, "op_host")):
        return True
    return os.path.isdir(subject) and subject not in bundled_packs() and not os.path.isfile(f"{subject}.brc")


def refuse_for_pack(folder: dict[str, Any]) -> None:
    for name in folder:
        option = {"attributes": "attr", "scalars": "scalar", "settings_file": "settings"}.get(
            name, name.replace("_", "-")
        )
        raise click.UsageError(f"--{option} is for an operator's folder, and not for a pack")


def refuse_for_folder(given: dict[str, Any]) -> None:
    for option, value in given.items():
        if value not in (None, False):
            raise click.UsageError(f"--{option} is for a pack, and not for an operator's folder")


def element_count(text: str) -> int:
    from ..folder.settings import parse_count

    try:
        return parse_count(text)
    except BrcError as error:
        raise BrcError(f"--max-elements {error}") from None


def folder_settings(folder: dict[str, Any], settings: Settings) -> FolderSettings:
    from ..folder.settings import FolderSettings, parse_attribute

    if settings.operator or settings.inputs:
        raise click.UsageError("--op and --inputs are for a pack; a folder's inputs come from its definition")
    given = {**folder, "attributes": dict(map(parse_attribute, folder.get("attributes", ()))), "soc": settings.soc}
    given["file"] = given.pop("settings_file", "")
    given |= {"max_elements": element_count(folder["max_elements"])} if "max_elements" in folder else {}
    return FolderSettings(**given)


def check_options(folder: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """The command line as the keyword arguments of `check`."""
    space = {"dtypes": settings.dtypes, "rank": settings.rank, "params": settings.params}
    return {**space, "settings": folder_settings(folder, settings)}


def code_of(path: str, folder: dict[str, Any], settings: Settings) -> OperatorCode:
    from ..folder.code import OperatorCode
    from ..folder.sources import open_folder

    return OperatorCode(open_folder(path, folder_settings(folder, settings)))


def space_for(code: OperatorCode, settings: Settings) -> FolderSpace:
    from ..folder.space import space_of

    return space_of(code, settings.dtypes, settings.rank, settings.params)
