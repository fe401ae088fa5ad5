"""`brcrules prove`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from .. import limits
from ..language.pack import load
from ..verdicts.report import Report
from .folders import code_of, folder_options, is_folder, refuse_for_pack, space_for, timeout_option
from .options import Settings
from .proving import proof_options, run_and_print


@click.command("prove")
@click.argument("subject", metavar="PACK|FOLDER")
@click.option("--host-only", is_flag=True, help="Leave the kernels out.")
@proof_options
@folder_options(space=True)
@timeout_option
def command(
    subject: str, host_only: bool, settings: Settings, folder: dict[str, Any], timeout: float | None, **options: Any
) -> int:
    """Prove a pack or a C++ tiler, or find the smallest case that breaks it."""
    if is_folder(subject):
        return run_and_print(partial(_prove_folder, subject, folder, settings, timeout), **options)
    from ..claims.prove import prove

    refuse_for_pack(folder)
    decide = partial(prove, load(subject), settings.space(), kernels=not host_only, timeout=timeout)
    return run_and_print(decide, **options)


def _prove_folder(
    path: str, folder: dict[str, Any], settings: Settings, timeout: float | None, **options: Any
) -> Report:
    from ..folder.proving import prove_folder
    from ..folder.proving.claims import SAYS
    from ..folder.unbuilt import or_unknown

    def decide() -> Report:
        code = code_of(path, folder, settings)
        return prove_folder(code, space_for(code, settings), timeout=timeout or limits.HOST_SECONDS, **options)

    return or_unknown(decide, path, SAYS)
