"""`brcrules generate`: writes a small suite of adversarial cases."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from ..errors import BrcError
from ..files import write_whole
from ..formats import FORMATS, notes_on, save_cases, write_cases
from ..formats.gtest import write_gtest
from ..formats.operators import check_operator_name
from ..generator.suite import REJECTED, generate
from ..language.pack import load
from ..space import Space
from .memory import hold_on_to_memory
from .options import Settings, space_options, warn
from .scores import max_elements_option, rank0_option, read_suite, score_lines, seed_option, space_of, tell


@click.command()
@click.argument("pack")
@click.option("--format", "form", type=click.Choice([*FORMATS, "gtest"]), default="jsonl", show_default=True)
@click.option("--max-cases", type=int, default=100, show_default=True, help="The most cases to write.")
@max_elements_option
@rank0_option
@seed_option
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
@click.option("--extend", metavar="FILE", help="Write only the cases that this suite lacks.")
@click.option("--name", metavar="OPERATOR", help="The operator that the file names.  [default: --op's, or Add]")
@space_options
def command(
    pack: str,
    form: str,
    max_cases: int,
    max_elements: int | None,
    rank0: bool,
    seed: int,
    out: str | None,
    extend: str | None,
    name: str | None,
    settings: Settings,
) -> int:
    """Write a few small cases that reach every rule and boundary.

    They also kill every mutant of the pack that can be killed, and come most useful first, each with its reason.
    By default they are what one device can run: two inputs of one dtype, at most 2^27 elements, and every
    parameter at its default. What was not reached is listed on standard error.
    """
    hold_on_to_memory()
    loaded, space = load(pack), space_of(settings, max_elements)
    name = name or (settings.operator.name if settings.operator else "Add")
    if form != "jsonl":
        check_operator_name(name)
    if form.startswith("cann-bench"):
        space, rank0 = _without_complex(space), False  # so that the score is that of the file
    out = None if out == "-" else out
    if out is not None:
        _check_target(Path(out), extend, form)
    existing, errors = (None, 0) if extend is None else read_suite(loaded, space, extend)
    suite = generate(loaded, space, max_cases=max_cases, seed=seed, extend=existing, rank0=rank0, progress=tell)
    if out is not None and form != "gtest":
        written = save_cases(out, suite.cases, form, operator=name, pack=pack)
    else:
        gtest = form == "gtest"
        text = (
            write_gtest(loaded, suite.cases, operator=name)
            if gtest
            else write_cases(suite.cases, form, operator=name, pack=pack)
        )
        written = [] if out is None else [Path(out)]
        write_whole(out, text) if out is not None else click.echo(text, nl=False)
    tell("\n".join(score_lines(suite.coverage, ["impossible", "undecided", "missed"])))
    if any(goal.status == "missed" for goal in suite.coverage.goals):
        warn(f"{max_cases} cases do not reach all that can be reached; raise --max-cases")
    if form not in ("jsonl", "pytest", "gtest") and (
        refused := [c.id for c, why in suite.cases if why.startswith(REJECTED)]
    ):
        warn(f"the pack rejects the cases {', '.join(map(str, refused))}, so on a device they should fail at tiling")
    for note in notes_on(suite.cases, form):
        warn(note)
    if written:
        tell(f"wrote {len(suite.cases)} cases to {' and '.join(map(str, written))}")
    return 1 if errors else 0


def _without_complex(space: Space) -> Space:
    dtypes = [dtype for dtype in space.dtypes if not dtype.startswith("complex")]
    if not dtypes:
        raise BrcError("cann-bench has no complex dtypes; choose another --dtype or --format")
    operator = space.operator
    if operator:
        real = tuple(v for v in operator.variants if not any(dtype.startswith("complex") for dtype in v.dtypes))
        operator = replace(operator, variants=real or operator.variants)
    return replace(space, dtypes=dtypes, operator=operator)


def _check_target(out: Path, extend: str | None, form: str) -> None:
    """Before the work, not after it."""
    if not out.parent.is_dir() or out.is_dir():
        raise BrcError(f"cannot write {out}: {'it is a folder' if out.is_dir() else 'there is no such folder'}")
    twin = out.with_suffix(".yaml" if out.suffix.lower() == ".csv" else ".csv")
    for file in (out, twin) if form == "cann-bench" else (out,):
        if extend and file.is_file() and Path(extend).exists() and file.samefile(extend):
            raise BrcError(f"only the new cases are written, so {file} would lose its own; choose another --out")
