"""`brcrules generate`: writes a small suite of adversarial cases."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from .. import limits
from ..case import Case, Shape, broadcast_shape
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes
from ..files import write_whole
from ..formats import FORMATS, notes_on, save_cases, write_cases
from ..formats.gtest import write_gtest
from ..formats.operators import Recipient, check_operator_name
from ..generator.goals import REJECTED, Suite
from ..generator.suite import generate
from ..language.pack import Pack, load
from ..profiles import Operator
from .folders import code_of, folder_options, is_folder, refuse_for_folder, space_for, timeout_option
from .memory import hold_on_to_memory
from .options import Settings, space_options, warn
from .scores import (
    host_only_option,
    pack_check,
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
@click.argument("subject", metavar="PACK|FOLDER")
@click.option("--format", "form", type=click.Choice([*FORMATS, "gtest"]), default="jsonl", show_default=True)
@click.option("--max-cases", type=int, default=100, show_default=True, help="The most cases to write.")
@rank0_option
@seed_option
@host_only_option
@thorough_option
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
@click.option("--extend", metavar="FILE", help="Write only the cases that this suite lacks.")
@click.option(
    "--name", metavar="OPERATOR", help="The operator that the file names.  [default: the folder's or --op's, or Add]"
)
@space_options
@folder_options(space=True)
@timeout_option
def command(subject: str, form: str, out: str | None, extend: str | None, max_cases: int, **options: Any) -> int:
    """Write a few small cases that reach every rule or branch, and every boundary.

    They also kill every mutant that can be killed, and come most useful first, each with its reason.
    For a pack they are by default what one device can run: two inputs of one dtype, at most 2^27 elements, and every
    parameter at its default. For a folder the space is that of `prove`, and a case is larger than that, or has part of
    a chip, only where it must. What was not reached is listed on standard error.
    """
    hold_on_to_memory()
    out = None if out == "-" else out
    if out is not None:
        _check_target(Path(out), extend, form)
    made = (_for_folder if is_folder(subject) else _for_pack)(subject, form, extend, max_cases, **options)
    suite, recipient = made.suite, made.recipient
    if out is not None and made.text is None:
        written = save_cases(out, suite.cases, form, operator=recipient, pack=subject)
    else:
        text = write_cases(suite.cases, form, operator=recipient, pack=subject) if made.text is None else made.text
        written = [] if out is None else [Path(out)]
        write_whole(out, text) if out is not None else click.echo(text, nl=False)
    tell("\n".join(score_lines(suite.coverage, ["impossible", "undecided", "missed"])))
    if any(goal.status == "missed" for goal in suite.coverage.goals):
        warn(f"{max_cases} cases do not reach all that can be reached; raise --max-cases")
    if form not in ("jsonl", "pytest", "gtest") and (
        refused := [c.id for c, why in suite.cases if why.startswith(REJECTED)]
    ):
        who = "host" if is_folder(subject) else "pack"
        warn(f"the {who} rejects the cases {', '.join(map(str, refused))}, so on a device they should fail at tiling")
    for note in (*made.notes, *notes_on(suite.cases, form, recipient)):
        warn(note)
    if written:
        tell(f"wrote {len(suite.cases)} cases to {' and '.join(map(str, written))}")
    return 1 if made.errors else 0


class _Made(NamedTuple):
    suite: Suite
    recipient: Recipient
    errors: int  # rows of the suite that it extends which could not be read
    text: str | None = None  # of a format that is code, and so depends on the subject
    notes: Sequence[str] = ()


def _for_pack(
    pack: str,
    form: str,
    extend: str | None,
    max_cases: int,
    *,
    rank0: bool,
    seed: int,
    host_only: bool,
    thorough: bool,
    name: str | None,
    settings: Settings,
    folder: dict[str, Any],
    timeout: float | None,
) -> _Made:
    loaded = load(pack)
    space = space_of(loaded, settings, folder, timeout)
    recipient = _recipient(loaded, name, settings.operator)
    if form != "jsonl":
        check_operator_name(recipient.name)
    named = bool(name or settings.operator)
    space = runnable_space(space, form, recipient, named=named, dtypes_given=bool(settings.dtypes))
    rank0 = rank0 and not form.startswith("cann-bench")  # so that the score is that of the file
    existing, errors = (None, 0) if extend is None else read_suite(extend, pack_check(loaded, space))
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
    text = write_gtest(loaded, suite.cases, operator=recipient) if form == "gtest" else None
    return _Made(suite, recipient, errors, text)


def _for_folder(
    path: str,
    form: str,
    extend: str | None,
    max_cases: int,
    *,
    rank0: bool,
    seed: int,
    host_only: bool,
    thorough: bool,
    name: str | None,
    settings: Settings,
    folder: dict[str, Any],
    timeout: float | None,
) -> _Made:
    from ..folder.suites import folder_suite, without_rank0, writing

    refuse_for_folder({"thorough": thorough})
    code = code_of(path, folder, settings)
    check_operator_name(name := name or code.definition.name)
    space = writing.runnable(space_for(code, settings), form)
    existing, errors = (None, 0) if extend is None else read_suite(extend, code.call)
    made = folder_suite(
        code,
        space if rank0 else without_rank0(space),
        max_cases=max_cases,
        seed=seed,
        extend=existing,
        progress=tell,
        timeout=timeout or limits.HOST_SECONDS,
    )
    recipient, notes = writing.recipient_of(code, made, name), writing.notes_on(made)
    if form in ("gtest", "pytest"):
        text = writing.write_gtest(code, made, recipient) if form == "gtest" else writing.write_pytest(code, made)
        return _Made(made.suite, recipient, errors, text, notes)
    return _Made(made.suite if form == "jsonl" else writing.for_a_device(made), recipient, errors, None, notes)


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
