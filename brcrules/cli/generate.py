"""`brcrules generate`: writes a small suite of adversarial cases."""

from __future__ import annotations

from pathlib import Path

import click

from ..case import Case, Shape, broadcast_shape
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes
from ..files import write_whole
from ..formats import FORMATS, notes_on, save_cases, write_cases
from ..formats.gtest import write_gtest
from ..formats.operators import Recipient, check_operator_name
from ..generator.goals import REJECTED
from ..generator.suite import generate
from ..language.pack import Pack, load
from ..profiles import Operator
from .memory import hold_on_to_memory
from .options import Settings, space_options, warn
from .scores import (
    host_only_option,
    max_elements_option,
    rank0_option,
    read_suite,
    score_lines,
    seed_option,
    space_of,
    tell,
    thorough_option,
)
from .suites import runnable_space


@click.command()
@click.argument("pack")
@click.option("--format", "form", type=click.Choice([*FORMATS, "gtest"]), default="jsonl", show_default=True)
@click.option("--max-cases", type=int, default=100, show_default=True, help="The most cases to write.")
@max_elements_option
@rank0_option
@seed_option
@host_only_option
@thorough_option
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
    host_only: bool,
    thorough: bool,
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
    recipient = _recipient(loaded, name, settings.operator)
    if form != "jsonl":
        check_operator_name(recipient.name)
    named = bool(name or settings.operator)
    space = runnable_space(space, form, recipient, named=named, dtypes_given=bool(settings.dtypes))
    rank0 = rank0 and not form.startswith("cann-bench")  # so that the score is that of the file
    out = None if out == "-" else out
    if out is not None:
        _check_target(Path(out), extend, form)
    existing, errors = (None, 0) if extend is None else read_suite(loaded, space, extend)
    suite = generate(
        loaded,
        space,
        max_cases=max_cases,
        seed=seed,
        extend=existing,
        rank0=rank0,
        progress=tell,
        kernels=not host_only,
        thorough=thorough,
    )
    if out is not None and form != "gtest":
        written = save_cases(out, suite.cases, form, operator=recipient, pack=pack)
    else:
        gtest = form == "gtest"
        text = (
            write_gtest(loaded, suite.cases, operator=recipient)
            if gtest
            else write_cases(suite.cases, form, operator=recipient, pack=pack)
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
    for note in notes_on(suite.cases, form, recipient):
        warn(note)
    if written:
        tell(f"wrote {len(suite.cases)} cases to {' and '.join(map(str, written))}")
    return 1 if errors else 0


def _recipient(pack: Pack, name: str | None, profile: Operator | None) -> Recipient:
    """The operator that the file is for. The parameter by which the pack aligns its inputs is an attribute of it."""
    if name and not profile:
        profile = Recipient.of(name).profile
    axis = pack.prepare.align
    attributes = {axis: pack.default(axis) or 0} if axis not in ("left", "right") else {}

    def broadcast(case: Case) -> Shape:
        return broadcast_shape(aligned_shapes(pack, case)) if any(case.shapes) else ()

    return Recipient(name or (profile.name if profile else "Add"), profile, attributes, broadcast)


def _check_target(out: Path, extend: str | None, form: str) -> None:
    """Before the work, not after it."""
    if not out.parent.is_dir() or out.is_dir():
        raise BrcError(f"cannot write {out}: {'it is a folder' if out.is_dir() else 'there is no such folder'}")
    twin = out.with_suffix(".yaml" if out.suffix.lower() == ".csv" else ".csv")
    for file in (out, twin) if form == "cann-bench" else (out,):
        if extend and file.is_file() and Path(extend).exists() and file.samefile(extend):
            raise BrcError(f"only the new cases are written, so {file} would lose its own; choose another --out")
