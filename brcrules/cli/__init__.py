"""The `brcrules` command: how it starts and ends. Little is imported before Ctrl-C is looked after."""

from __future__ import annotations

import errno
import io
import os
import signal
import sys
from typing import NoReturn

INTERNAL_ERROR = 70  # EX_SOFTWARE. Python would exit with 1, which means "refuted".


class _Signals:
    """Makes a request to stop an exception, so that temporary files and child processes are cleared away."""

    def __init__(self) -> None:
        self.received = 0
        self._process = os.getpid()
        wanted = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
        self._before = {number: signal.signal(number, self._interrupt) for number in wanted}

    def _interrupt(self, number: int, frame: object) -> None:
        if os.getpid() != self._process:  # a forked worker, which leaves the clearing up to its parent
            os._exit(128 + number)
        self.received = number
        raise KeyboardInterrupt

    def restore(self) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)


def main() -> NoReturn:
    signals = _Signals()
    try:
        _prepare_streams()
        # No command multiplies matrices, and NumPy's idle threads would spin for a tenth of a second each.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from .group import run

        status, message = run(), ""
    except (Exception, KeyboardInterrupt) as error:
        # A library that is interrupted may raise an error of its own in place of ours.
        if signals.received or isinstance(error, KeyboardInterrupt):
            status, message = 128 + (signals.received or signal.SIGINT), "interrupted"
        else:
            status, message = _failure(error)
    finally:
        signals.restore()
    _stop(status, message)


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before the start
            setattr(sys, name, io.StringIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _failure(error: BaseException) -> tuple[int, str]:
    import traceback

    from ..errors import BrcError

    if isinstance(error, BrcError):
        return 2, f"error: {error}"
    if isinstance(error, RecursionError):
        return 2, "error: the input is over the limit on nesting"
    if isinstance(error, MemoryError):
        return 2, "error: out of memory"
    if isinstance(error, OSError):
        what = error.filename or ("cannot write the output" if error.errno == errno.ENOSPC else "")
        return 2, f"error: {what}{': ' * bool(what)}{error.strerror or error}"
    trace = "".join(traceback.format_exception(error))
    return INTERNAL_ERROR, f"{trace}internal error: this is a fault in brcrules, and says nothing about your input"


def _stop(status: int, message: str) -> NoReturn:
    for stream, text in ((sys.stderr, message and f"{message}\n"), (sys.stdout, "")):
        try:
            stream.write(text)
            stream.flush()
        except OSError:  # or Python would try again on its way out, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(int(status))
