"""Runs a program in a child process, with limits on its time, memory and output."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_OUTPUT_BYTES = 1 << 30
_WALL_PER_CPU_SECOND = 10  # a busy machine must not turn a slow run into a hang


@dataclass(frozen=True)
class Ended:
    stdout: bytes
    stderr: bytes
    code: int  # negative if a signal ended it
    timed_out: bool

    @property
    def signal(self) -> int:
        return max(0, -self.code)


def limited(argv: Sequence[str | Path], cpu_seconds: int, memory: int | None) -> list[str]:
    """The command, behind a shell that sets its limits. They then hold before any of the program has run."""
    limits = ["-c 0", f"-S -t {cpu_seconds}", f"-H -t {cpu_seconds + 2}", f"-f {_OUTPUT_BYTES // 512}"]
    limits += [f"-d {memory // 1024}"] if memory else []
    script = "".join(f"ulimit {limit} 2>/dev/null; " for limit in limits) + 'exec "$@"'
    return ["/bin/sh", "-c", script, "sh", *map(str, argv)]


def run_child(
    argv: Sequence[str | Path], stdin: bytes = b"", cpu_seconds: int = 10, memory: int | None = 1 << 30
) -> Ended:
    """Run it in an empty folder of its own, so that a file which it writes lands nowhere that matters."""
    with (
        tempfile.TemporaryDirectory(prefix="brcrules-") as scratch,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as errors,
    ):
        process = subprocess.Popen(
            limited(argv, cpu_seconds, memory),
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=errors,
            cwd=scratch,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": scratch},
            start_new_session=True,
        )
        # A timer and not `communicate(timeout=)`, which polls and so adds up to 50 ms to every compile.
        timer = threading.Timer(cpu_seconds * _WALL_PER_CPU_SECOND, _end_group, [process.pid])
        timer.start()
        try:
            process.communicate(stdin)
        finally:
            expired = timer.finished.is_set()
            timer.cancel()
            _end_group(process.pid)
            process.wait()
            timer.join()
        out.seek(0)
        errors.seek(0)
        timed_out = expired or process.returncode == -signal.SIGXCPU
        return Ended(out.read(), errors.read(1 << 22), process.returncode, timed_out)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
