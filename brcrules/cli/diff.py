"""`brcrules diff`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from ..language.pack import load
from .options import Settings
from .proving import proof_options, run_and_print


@click.command("diff")
@click.argument("first", metavar="PACK")
@click.argument("second", metavar="PACK")
@proof_options
def command(first: str, second: str, settings: Settings, **options: Any) -> int:
    """Prove that two packs plan alike, or show each field that can differ."""
    from ..claims.compare import diff

    return run_and_print(partial(diff, load(first), load(second), settings.space()), **options)
