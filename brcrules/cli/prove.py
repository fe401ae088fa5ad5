"""`brcrules prove`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from ..language.pack import load
from .options import Settings
from .proving import proof_options, run_and_print


@click.command("prove")
@click.argument("pack")
@click.option("--host-only", is_flag=True, help="Leave the kernels out.")
@proof_options
def command(pack: str, host_only: bool, settings: Settings, **options: Any) -> int:
    """Prove a pack's invariants, or find the smallest case that breaks one."""
    from ..claims.prove import prove

    return run_and_print(partial(prove, load(pack), settings.space(), kernels=not host_only), **options)
