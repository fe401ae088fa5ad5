"""What `generate` and `coverage` share: their options, reading a suite, and printing its score."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from ..case import Case
from ..errors import BrcError
from ..evaluate.frame import frame_of
from ..formats import read_cases
from ..formats.entry import at_line
from ..generator.goals import KERNEL_MUTANT, KINDS, MUTANTS, RULE, Coverage
from ..generator.score import DEVICE_SPACE, device_space
from ..language.pack import Pack
from ..space import Space
from .folders import element_count, refuse_for_pack
from .options import Settings, warn

rank0_option = click.option(
    "--rank0/--no-rank0", default=True, help="Whether an input may have rank 0. In cann-bench none may."
)
host_only_option = click.option("--host-only", is_flag=True, help="Do not mutate the kernels.")
thorough_option = click.option(
    "--thorough", is_flag=True, help="Also ask the solver about each kernel mutant that no sample kills. It is slow."
)
seed_option = click.option(
    "--seed", type=int, default=0, show_default=True, help="The same seed gives the same result."
)

_PLURALS = dict(zip(KINDS, ("rules", "counterexamples", "boundaries", "mutants", "kernel mutants")))
_HEADINGS = {
    "missed": ("Missed", "Mutants that survive"),
    "undecided": ("Not reached, and not proved unreachable", "Mutants neither killed nor proved equivalent"),
    "impossible": ("Proved unreachable in this space", "Mutants proved equivalent in this space"),
}


def space_of(pack: Pack, settings: Settings, folder: dict[str, Any], timeout: float | None) -> Space:
    """A pack's. Of a folder's options it takes only --max-elements."""
    others = {**folder, **({"timeout": timeout} if timeout else {})}
    most = others.pop("max_elements", None)
    refuse_for_pack(others)
    base = DEVICE_SPACE if settings.inputs or settings.operator else device_space(pack)
    return settings.space(base if most is None else replace(base, max_elements=element_count(most)))


def tell(message: str) -> None:
    click.echo(message, err=True)


def pack_check(pack: Pack, space: Space) -> Callable[[Case], object]:
    def check(case: Case) -> None:
        pack.check_params(case.params)
        frame_of(pack, case)
        if space.operator:
            space.operator.apply(replace(case, params={**dict.fromkeys(space.params, 0), **case.params}))

    return check


def read_suite(path: str, check: Callable[[Case], object]) -> tuple[list[Case], int]:
    """The file's cases, and how many of its rows are errors. `check` raises for a case that cannot count."""
    cases, errors = [], 0
    for entry in read_cases(path):
        errors += entry.status == "error"
        for message in entry.warnings:
            warn(message)
        if entry.case is None:
            warn(f"not counted: {entry.reason}")
            continue
        cases.append(entry.case)
        try:
            check(entry.case)
        except BrcError as error:
            warn(f"reaches nothing: {at_line(entry.line, error)}")
    return cases, errors


def score_lines(score: Coverage, listed: Sequence[str]) -> Iterator[str]:
    """The goals that have one of the `listed` statuses, and then the totals."""
    for status in listed:
        for mutants, heading in enumerate(_HEADINGS[status]):
            if goals := [g for g in score.goals if g.status == status and (g.kind in MUTANTS) == mutants]:
                yield f"{heading} ({len(goals)}):"
                yield from (f"  {goal.place}{': ' * bool(goal.place)}{goal.name}" for goal in goals)
    yield f"{score.pack}, {score.cases} case{'s' * (score.cases != 1)}:"
    for kind, name in (_PLURALS | ({RULE: "branches"} if "chips" in score.space else {})).items():
        counts = score.counts(kind)
        if kind == KERNEL_MUTANT and not any(counts.values()):
            continue
        verb, none = ("killed", "equivalent") if kind in MUTANTS else ("reached", "unreachable")
        reached, possible = counts["reached"], counts["reached"] + counts["missed"]
        share = f"{100 * reached // possible}%" if possible else ""
        rest = f"{counts['impossible']} proved {none}, {counts['undecided']} undecided"
        yield f"  {name:<16}{reached:>4} of {possible:<4} {verb:<8}{share:>4}   {rest}"
