"""`brcrules diff`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from .. import limits
from ..language.pack import load
from .folders import code_of, folder_options, is_folder, refuse_for_pack
from .options import Settings
from .proving import proof_options, run_and_print

if TYPE_CHECKING:
    from ..folder.code import OperatorCode
    from ..folder.joining.spaces import SpaceOptions


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = []
    for text in (text for listed in given for text in listed.split(",")):
        first, _, second = (word.strip() for word in text.partition("="))
        if not first or not second:
            raise click.UsageError(f"--map takes A=B, a field of each subject, not `{text:.60}`")
        pairs.append((first, second))
    return pairs


map_option = click.option(
    "--map", "field_map", metavar="A=B", multiple=True, callback=_pairs, help="For a folder: compare field A with B."
)


def code_and_options(path: str, folder: dict[str, Any], settings: Settings) -> tuple[OperatorCode, SpaceOptions]:
    """Beside a pack, a folder takes --op and --inputs too."""
    from ..folder.joining.spaces import SpaceOptions

    options = SpaceOptions(settings.dtypes, settings.rank, settings.params, settings.inputs, settings.operator)
    return code_of(path, folder, replace(settings, inputs=None, operator=None)), options


@click.command("diff")
@click.argument("first", metavar="PACK|FOLDER")
@click.argument("second", metavar="PACK|FOLDER")
@map_option
@proof_options
@folder_options(space=True)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help=f"For a folder: the CPU time after which what is left is unknown.  [default: {limits.DIFF_SECONDS}]",
)
def command(
    first: str,
    second: str,
    field_map: list[tuple[str, str]],
    settings: Settings,
    folder: dict[str, Any],
    timeout: float | None,
    **options: Any,
) -> int:
    """Prove that two tilers plan alike, or show each field that can differ."""
    if not is_folder(first) and not is_folder(second):
        from ..claims.compare import diff

        refuse_for_pack(
            {name: value for name, value in {**folder, "timeout": timeout, "map": field_map}.items() if value}
        )
        return run_and_print(partial(diff, load(first), load(second), settings.space()), **options)
    from ..folder.joining.comparing import diff_folder

    subjects: dict[str, Any] = {name: load(name) for name in (first, second) if not is_folder(name)}
    for name in (name for name in (first, second) if name not in subjects):
        subjects[name], space = code_and_options(name, folder, settings)
    own: dict[str, Any] = {"field_map": field_map, "timeout": timeout or limits.DIFF_SECONDS}
    return run_and_print(partial(diff_folder, subjects[first], subjects[second], space, **own), **options)
