"""`brcrules explain`: the plan of one case, and why."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterable
from typing import Any

import click

from ..explanation.account import Line, explain
from ..language.pack import load
from .options import Settings, case_options, json_option
from .rows import wants_colour

_STYLES: dict[str, dict[str, Any]] = {
    "plain": {"reset": False},
    "heading": {"bold": True},
    "quiet": {"dim": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red", "bold": True},
}


@click.command("explain", short_help="Show one case's plan, and why each rule did or did not fire.")
@click.argument("pack")
@click.argument("shapes", metavar="SHAPE...", nargs=-1, required=True)
@click.option("--why-not", "rule", metavar="RULE", help="Find the nearest case on which this rule fires.")
@case_options
@json_option
def command(pack: str, shapes: tuple[str, ...], rule: str | None, settings: Settings, as_json: bool) -> int:
    """Show the plan for one shape per input, each formula with its numbers, and each rule tried.

    A SHAPE is 255x8193, 255,8193, "[255, 8193]" or "[]".
    """
    gc.freeze()  # or a tenth of this short run goes on searching the imported modules for garbage
    loaded = load(pack)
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
