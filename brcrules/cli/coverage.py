"""`brcrules coverage`: scores an existing suite."""

from __future__ import annotations

import json
from typing import Any

import click

from .. import limits
from ..generator.score import coverage
from ..language.pack import load
from .folders import code_of, folder_options, is_folder, refuse_for_folder, space_for, timeout_option
from .memory import hold_on_to_memory
from .options import Settings, json_option, space_options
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


@click.command()
@click.argument("subject", metavar="PACK|FOLDER")
@click.argument("file")
@rank0_option
@seed_option
@host_only_option
@thorough_option
@click.option("--all", "everything", is_flag=True, help="Also list what is proved unreachable or equivalent.")
@space_options
@folder_options(space=True)
@timeout_option
@json_option
def command(
    subject: str,
    file: str,
    rank0: bool,
    seed: int,
    host_only: bool,
    thorough: bool,
    everything: bool,
    settings: Settings,
    folder: dict[str, Any],
    timeout: float | None,
    as_json: bool,
) -> int:
    """Score a suite by the rules or branches, boundaries and mutants it reaches.

    The score is out of all that some case of the space can reach; the space is that of `generate`. What the
    suite misses is listed, and `generate --extend FILE` makes cases for it. FILE may be in any case format, or -.
    """
    hold_on_to_memory()
    if is_folder(subject):
        from ..folder.suites import folder_coverage, without_rank0

        refuse_for_folder({"thorough": thorough})
        code = code_of(subject, folder, settings)
        own = space_for(code, settings) if rank0 else without_rank0(space_for(code, settings))
        cases, errors = read_suite(file, code.call)
        score = folder_coverage(code, own, cases, seed=seed, progress=tell, timeout=timeout or limits.HOST_SECONDS)
    else:
        loaded = load(subject)
        space = space_of(loaded, settings, folder, timeout)
        cases, errors = read_suite(file, pack_check(loaded, space))
        score = coverage(
            loaded, cases, space, seed=seed, rank0=rank0, progress=tell, kernels=not host_only, thorough=thorough
        )
    listed = ["impossible"] * everything + ["undecided", "missed"]
    click.echo(json.dumps(score.to_json()) if as_json else "\n".join(score_lines(score, listed)))
    return 1 if errors else 0
