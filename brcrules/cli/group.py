"""The subcommands and their usage errors. Each subcommand is a module here, imported only when it is run."""

from __future__ import annotations

import sys
from contextlib import suppress
from importlib import import_module

import click

from ..errors import BrcError

COMMANDS = (
    *("check", "explain", "plan", "prove", "diff", "lift", "recheck", "simulate"),
    *("generate", "coverage", "conform", "export", "report", "new"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__package__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # click would turn this into 1, which means "refuted"
            raise click.exceptions.Exit(141) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="brcrules")
def brcrules() -> None:
    """Explain, prove and test the tiling rules of Ascend broadcast operators, with no NPU.

    PACK is a bundled name (guide, guide-fixed, atvoss, big-small, faults/no-guard) or a .brc file.
    FOLDER is an operator's own C++, with op_host/ and op_kernel/; most commands take one in place of a pack.

    Exit status: 0 all holds; 1 something is refuted, violated or different; 2 bad usage or input;
    3 nothing is refuted, but something is unknown; 70 a fault in brcrules itself.
    """


def run() -> int:
    """Run the command line, and give its exit status."""
    try:
        return brcrules.main(standalone_mode=False) or 0
    except click.ClickException as error:
        if isinstance(error, click.NoSuchOption) and error.option_name[1:].isdigit():
            raise BrcError("an extent is negative; a case needs concrete shapes") from None
        with suppress(OSError):
            error.show()
        return 2
    except click.Abort:
        raise KeyboardInterrupt from None
