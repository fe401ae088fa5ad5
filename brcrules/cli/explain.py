"""`brcrules explain`: the plan of one case, and why."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterable
from typing import Any

import click

from ..explanation.account import Line, explain
from ..language.pack import load
from .folders import code_of, folder_options, is_folder, refuse_for_folder, refuse_for_pack
from .options import Settings, case_options, json_option
from .rows import wants_colour

_STYLES: dict[str, dict[str, Any]] = {
    "plain": {"reset": False},
    "heading": {"bold": True},
    "quiet": {"dim": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red", "bold": True},
}


@click.command("explain", short_help="Show one case's plan, and each rule or branch that led to it.")
@click.argument("subject", metavar="PACK|FOLDER")
@click.argument("shapes", metavar="SHAPE...", nargs=-1, required=True)
@click.option("--why-not", "rule", metavar="RULE", help="Find the nearest case on which this rule fires.")
@case_options
@folder_options()
@json_option
def command(
    subject: str, shapes: tuple[str, ...], rule: str | None, settings: Settings, folder: dict[str, Any], as_json: bool
) -> int:
    """Show the plan for one shape per input, each formula with its numbers, and each rule tried.

    For a folder, show each branch that its host took, with the line and the values.
    A SHAPE is 255x8193, 255,8193, "[255, 8193]" or "[]".
    """
    gc.freeze()  # or a tenth of this short run goes on searching the imported modules for garbage
    if is_folder(subject):
        from ..folder.explaining import explain_host

        refuse_for_folder({"why-not": rule})
        code = code_of(subject, folder, settings)
        told = explain_host(code, code.case(shapes, settings.dtypes, settings.single()))
        _print([Line(json.dumps(told.row.to_json()))] if as_json else told.lines)
        return 1 if not told.row.ok else 3 if "unknown" in told.row.details else 0
    refuse_for_pack(folder)
    loaded = load(subject)
    case = settings.case(loaded, shapes)
    explanation = explain(loaded, case)
    row, lines, unknown = explanation.row.to_json(), explanation.lines, False
    if rule is not None:
        from ..explanation.why_not import why_not

        answer = why_not(loaded, case, rule)
        row["why_not"], lines, unknown = answer.to_json(), (*lines, Line(""), *answer.lines), answer.status == "unknown"
    if as_json:
        click.echo(json.dumps(row))
    else:
        _print(lines)
    return 1 if not explanation.row.ok else 3 if unknown else 0


def _print(lines: Iterable[Line]) -> None:
    click.echo("\n".join(click.style(line.text, **_STYLES[line.tone]) for line in lines), color=wants_colour())
