"""The `brcrules` command. Each subcommand is a module here, imported only when it is run."""

from __future__ import annotations

import errno
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from ..errors import BrcError

COMMANDS = (
    *("explain", "plan", "prove", "diff", "recheck", "simulate"),
    *("generate", "coverage", "conform", "export", "report", "new"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # click would turn this into 1, which means "refuted"
            _stop(141)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="brcrules")
def brcrules() -> None:
    """Explain, prove and test the tiling rules of Ascend broadcast operators, with no NPU.

    PACK is a bundled name (guide, guide-fixed, atvoss, big-small, faults/no-guard) or a .brc file.

    Exit status: 0 all holds; 1 something is refuted, violated or different; 2 bad usage or input;
    3 nothing is refuted, but something is unknown.
    """


def _stop(status: int, message: str = "") -> NoReturn:
    for stream, text in ((sys.stderr, message and f"{message}\n"), (sys.stdout, "")):
        try:
            stream.write(text)
            stream.flush()
        except OSError:  # or Python would try again on its way out, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def main() -> NoReturn:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before the start
            setattr(sys, name, io.StringIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _stop(brcrules.main(standalone_mode=False) or 0)
    except click.ClickException as error:
        if isinstance(error, click.NoSuchOption) and error.option_name[1:].isdigit():
            _stop(2, "error: an extent is negative; a case needs concrete shapes")
        with suppress(OSError):
            error.show()
        _stop(2)
    except (click.Abort, KeyboardInterrupt):
        _stop(130, "interrupted")
    except BrcError as error:
        _stop(2, f"error: {error}")
    except RecursionError:
        _stop(2, "error: the input is over the limit on nesting")
    except MemoryError:
        _stop(2, "error: out of memory")
    except OSError as error:
        what = error.filename or ("cannot write the output" if error.errno == errno.ENOSPC else "")
        _stop(2, f"error: {what}{': ' * bool(what)}{error.strerror or error}")
