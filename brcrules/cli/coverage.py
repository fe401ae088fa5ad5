"""`brcrules coverage`: scores an existing suite."""

from __future__ import annotations

import json

import click

from ..generator.score import coverage
from ..language.pack import load
from .memory import hold_on_to_memory
from .options import Settings, json_option, space_options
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


@click.command()
@click.argument("pack")
@click.argument("file")
@max_elements_option
@rank0_option
@seed_option
@host_only_option
@thorough_option
@click.option("--all", "everything", is_flag=True, help="Also list what is proved unreachable or equivalent.")
@space_options
@json_option
def command(
    pack: str,
    file: str,
    max_elements: int | None,
    rank0: bool,
    seed: int,
    host_only: bool,
    thorough: bool,
    everything: bool,
    settings: Settings,
    as_json: bool,
) -> int:
    """Score a suite by the rules, boundaries and mutants it reaches.

    The score is out of all that some case of the space can reach; the space is that of `generate`. What the
    suite misses is listed, and `generate --extend FILE` makes cases for it. FILE may be in any case format, or -.
    """
    hold_on_to_memory()
    loaded, space = load(pack), space_of(settings, max_elements)
    cases, errors = read_suite(loaded, space, file)
    score = coverage(
        loaded, cases, space, seed=seed, rank0=rank0, progress=tell, kernels=not host_only, thorough=thorough
    )
    listed = ["impossible"] * everything + ["undecided", "missed"]
    click.echo(json.dumps(score.to_json()) if as_json else "\n".join(score_lines(score, listed)))
    return 1 if errors else 0
