"""`brcrules conform`: compare a pack with a real tiler."""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from ..conformance.cases import weight
from ..conformance.compare import Mismatch
from ..conformance.run import Conformance, conform
from ..explanation.account import wrapped
from ..language.pack import Pack, load
from .diff import code_and_options, map_option
from .folders import folder_options, refuse_for_pack
from .options import Settings, json_option, parse_range, space_options, warn

_SHOWN = 5


@click.command("conform", short_help="Compare the pack with a real tiler, recorded or live.")
@click.argument("pack")
@click.argument("file", required=False)
@click.option("--run", metavar="COMMAND", help="A tiler that answers each line of JSON with one.")
@click.option("--source", metavar="FOLDER", help="An operator's folder, whose host is compiled and run.")
@map_option
@click.option("--max-cases", type=int, default=1000, show_default=True, help="How many cases to generate.")
@click.option("--max-elements", "most", metavar="N", help="The largest output.  [default: 2^48, or 2^34 for a folder]")
@click.option("--broadcast", is_flag=True, help="For a folder: inputs of different shapes too.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the generated cases.")
@click.option("--timeout", type=float, default=10, show_default=True, help="Seconds to wait for each answer.")
@click.option("--ignore", metavar="NAME[,NAME...]", multiple=True, help="Keys of an answer not to compare.")
@space_options
@folder_options()
@json_option
def command(
    pack: str,
    file: str | None,
    source: str | None,
    field_map: list[tuple[str, str]],
    most: str | None,
    folder: dict[str, Any],
    ignore: tuple[str, ...],
    settings: Settings,
    as_json: bool,
    **options: Any,
) -> int:
    """Compare each field of the plan with the results recorded in FILE, with the host in --source FOLDER, or
    with the answers of --run COMMAND.

    COMMAND gets generated cases, or those of FILE, as JSON Lines on standard input. It answers each with a line
    that holds the plan's fields, or {"rejected": true}.
    """
    if file is None and options["run"] is None and source is None:
        raise click.UsageError("give a FILE of recorded results, or --run COMMAND, or --source FOLDER")
    if source is not None and options["run"] is not None:
        raise click.UsageError("give --run COMMAND or --source FOLDER, not both")
    loaded, ignored = load(pack), [name.strip() for names in ignore for name in names.split(",")]
    if file is not None and (settings.dtypes or settings.rank or settings.inputs or most):
        warn("--dtype, --rank, --inputs and --max-elements are ignored: they choose among generated cases")
    if source is None:
        refuse_for_pack({**folder, **({"map": field_map} if field_map else {})})
        result = _with_a_tiler(loaded, file, most, settings, ignore=ignored, **options)
    else:
        from ..folder.joining.conforming import conform_folder

        code, space = code_and_options(source, {**folder, **({"max_elements": most} if most else {})}, settings)
        counts = {name: options[name] for name in ("max_cases", "seed")}
        result = conform_folder(loaded, code, space, file, field_map=field_map, ignore=ignored, **counts)
    if result.not_compared:
        why = "the tiler never gives them" if source is None else "only one of the two has them"
        warn(f"not compared, since {why}: {', '.join(result.not_compared)}")
    click.echo(json.dumps(result.to_json()) if as_json else "\n".join(_account(pack, result)))
    return 0 if result.ok else 1


def _with_a_tiler(loaded: Pack, file: str | None, most: str | None, settings: Settings, **options: Any) -> Conformance:
    if file is None:
        space = settings.space()
        options["space"] = (
            space if most is None else replace(space, max_elements=parse_range("--max-elements", most)[1])
        )
    else:
        options.update(params=settings.values(loaded), operator=settings.operator)
    for ending in (signal.SIGTERM, signal.SIGHUP):  # so that the tiler is ended too
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    return conform(loaded, file, **options)


def _account(pack: str, result: Conformance) -> Iterator[str]:
    shown = result.mismatches
    if any(mismatch.line for mismatch in shown):  # recorded cases cannot be shrunk, so show the simplest
        shown = tuple(sorted(shown, key=lambda mismatch: weight(mismatch.case) if mismatch.case else ()))
    for mismatch in shown[:_SHOWN]:
        yield from _mismatch(mismatch)
        yield ""
    count = sum(mismatch.count for mismatch in shown)
    more = f"; --json lists the {len(shown) - _SHOWN} not shown" if len(shown) > _SHOWN else ""
    verdict = f"{count} mismatch{'es' * (count > 1)}" if count else "no mismatch"
    yield f"{pack}: {result.cases} case{'s' * (result.cases != 1)}, {verdict}{more}"


def _mismatch(mismatch: Mismatch) -> Iterator[str]:
    place = f"line {mismatch.line}: " if mismatch.line and mismatch.case else ""
    yield from (line.text for line in wrapped(f"MISMATCH {place}{mismatch.message}"))
    if mismatch.case:
        yield f"  case: {json.dumps(mismatch.case.to_json())}"
    notes = list(mismatch.explanation)
    if mismatch.also:
        notes.append(f"also different: {', '.join(mismatch.also)}")
    if mismatch.case and mismatch.shrunk_from and mismatch.shrunk_from.shapes != mismatch.case.shapes:
        notes.append(f"shrunk from {json.dumps(mismatch.shrunk_from.to_json()['shapes'])}")
    if mismatch.count > 1:
        notes.append(f"{mismatch.count} cases differ in this way")
    yield from (line.text for note in notes for line in wrapped(note, "  "))
