"""`brcrules simulate`: run the kernel of a pack or a folder on given cases."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..case import Case
from ..evaluate.row import Row
from ..explanation.account import show_inputs, show_plan, wrapped
from ..formats import read_cases
from ..language.pack import load
from ..planning import rows_of
from ..simulator.run import OPERATIONS, require_kernel, simulate
from .folders import code_of, folder_options, is_folder, refuse_for_pack
from .options import Settings, case_options, json_option, warn
from .rows import print_rows

if TYPE_CHECKING:
    from ..folder.code import OperatorCode


@click.command("simulate", short_help="Run the kernel, and compare every element with NumPy's broadcasting.")
@click.argument("pack", metavar="PACK|FOLDER")
@click.argument("shapes", metavar="[SHAPE]...", nargs=-1)
@click.option("--cases", "file", metavar="FILE", help="Simulate every case of a file, or of standard input for -.")
@click.option(
    "--values",
    type=click.Choice(OPERATIONS),
    is_flag=False,
    flag_value="formula",
    help="Also compute on real data: each output's formula, or add or maximum where it has none.",
)
@case_options
@folder_options(kernel=True)
@json_option
def command(
    pack: str,
    shapes: tuple[str, ...],
    file: str | None,
    values: str | None,
    settings: Settings,
    folder: dict[str, Any],
    as_json: bool,
) -> int:
    """Run the kernel on one SHAPE per input, or on the cases of a file, on a model of GM and UB."""
    if bool(shapes) == (file is not None):
        raise click.UsageError("give either one SHAPE for each input, or --cases FILE")
    if file is not None and settings.dtypes:
        warn("--dtype is ignored: each case of a file has its own dtypes")
    if is_folder(pack):
        if values:
            raise click.UsageError("--values is for a pack; a folder's kernel does its own arithmetic, see --golden")
        return _on_folder(code_of(pack, folder, settings), shapes, file, settings, as_json)
    refuse_for_pack(folder)
    loaded = load(pack)
    require_kernel(loaded)
    if file is not None:
        complete = settings.applier(loaded)
        rows = rows_of(read_cases(file), complete, lambda cases: (simulate(loaded, c, values=values) for c in cases))
        return print_rows(rows, as_json=as_json)
    case = settings.case(loaded, shapes)
    row = simulate(loaded, case, values=values)
    return _print(pack, case, row, _account(row), as_json)


def _on_folder(code: OperatorCode, shapes: tuple[str, ...], file: str | None, settings: Settings, as_json: bool) -> int:
    from ..folder import rows

    if file is not None:
        return print_rows(rows.file_rows(code, file, settings.single(), kernel=True), as_json=as_json)
    case = code.case(shapes, settings.dtypes, settings.single())
    row = rows.simulated(code, case)
    return _print(code.folder.given, case, row, rows.account(code, row), as_json)


def _print(subject: str, case: Case, row: Row, account: Iterator[tuple[str, str]], as_json: bool) -> int:
    if as_json:
        return print_rows([row], as_json=True)
    for warning in row.details.get("warnings", ()):
        warn(warning)
    for lead, text in [("", f"{subject}: {show_inputs(case)}"), *account]:
        click.echo("\n".join(line.text for line in wrapped(text, lead, hang=0)))
    return 1 if not row.ok else 3 if "unknown" in row.details else 0


def _account(row: Row) -> Iterator[tuple[str, str]]:
    if row.status != "planned":
        yield f"{row.status}: ", row.reason
        return
    figures = row.details.get("simulation", {})  # a case that ran with no data has none
    yield "  plan      ", show_plan(row)
    if figures.get("kernel"):
        fill = "" if figures["ub_fill"] is None else f", {figures['ub_fill']:.2%} full"
        read = ", ".join(f"{count:,} from input {k}" for k, count in enumerate(figures["bytes_read"]))
        yield "  kernel    ", f"{figures['kernel']}; tiles {figures['tiles']:,}, cores used {figures['cores_used']:,}"
        yield "  issued    ", ", ".join(f"{count:,} {name}" for name, count in figures["instructions"].items()) or "-"
        yield "  UB        ", f"{figures['ub_bytes']:,} bytes of slots{fill}"
        yield "  GM bytes  ", f"{read}, {figures['bytes_written']:,} to the output"
    elif figures:
        yield "  kernel    ", "none applies"
    if values := figures.get("values"):
        yield "  values    ", f"{values['operation']}: {values['wrong']:,} of {values['compared']:,} stored are wrong"
    if row.broken_assumptions:
        yield "outside the assumption ", ", ".join(row.broken_assumptions)
    for violation in row.violations:
        yield f"BREAKS {violation.name}", ""
        if violation.message:
            yield "  ", violation.message
    if not row.violations:
        yield "ok: ", "every output element is written once, from the elements that NumPy picks"
