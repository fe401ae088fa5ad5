"""Runs a tiler on lines of cases, and finds the one that it cannot answer."""

from __future__ import annotations

import json
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from math import isqrt
from typing import IO, Any

from .. import limits
from ..errors import BrcError
from .compare import Answer

_POLL = 0.05  # seconds between looks at a tiler that prints nothing
_CANNOT_RUN = (126, 127)  # the shell's exit statuses


@dataclass(frozen=True)
class Failure:
    kind: str  # crash, hang, rubbish or no_answer
    message: str
    alone: bool = True  # whether the case does it with no others before it


class Tiler:
    """Each batch gets a new process, with all its cases ready on standard input, so buffering does not matter."""

    def __init__(self, command: str | Sequence[str], timeout: float) -> None:
        if not (command.strip() if isinstance(command, str) else command):
            raise BrcError("the tiler's command is empty")
        if not timeout > 0:
            raise BrcError(f"the timeout must be more than 0 seconds, not {timeout}")
        self.command, self.timeout = _direct(command) if isinstance(command, str) else command, timeout

    def ask(self, lines: Sequence[str]) -> tuple[list[Answer], Failure | None]:
        """The answers up to the first line that the tiler fails on, and that failure."""
        answers, failure = self.attempt(lines)
        if failure is None or len(lines) == 1:
            return ([] if failure else answers), failure
        # A buffer may have swallowed good answers, and a skipped line shifts the rest. So ask again, in parts.
        suspect = min(len(answers), len(lines) - 1)
        size = 1 if len(lines) <= 48 else isqrt(len(lines))
        cuts = sorted({0, suspect, *range(suspect + 1, len(lines), size), len(lines)})
        if suspect == len(lines) - 1:  # that says little: it is also where one skipped line shows
            cuts = sorted({*range(0, len(lines), size), len(lines)})
        answers, started = [], time.monotonic()
        for start, end in zip(cuts, cuts[1:]):
            more, found = self.ask(lines[start:end])
            answers += more
            if found:
                return answers, found
        if failure.kind == "hang" and time.monotonic() - started > self.timeout:
            return answers, None  # it was only slow, and held its answers back
        text = f"{failure.message}; this happens in a run of {len(lines)} cases, but on none of them alone"
        return answers[:suspect], replace(failure, message=text, alone=False)

    def attempt(self, lines: Sequence[str]) -> tuple[list[Answer], Failure | None]:
        """One run. After a failure, the answers so far need not belong to the first lines."""
        answers: list[Answer] = []
        with tempfile.TemporaryFile() as cases:
            cases.write("".join(line + "\n" for line in lines).encode())
            cases.seek(0)
            with self._start(cases) as process:
                try:
                    failure = self._listen(process, answers, len(lines))
                finally:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)  # its own group: the tiler and whatever it started
        return answers, failure

    def _start(self, cases: IO[bytes]) -> subprocess.Popen[bytes]:
        shell, pipe = isinstance(self.command, str), subprocess.PIPE
        try:
            return subprocess.Popen(
                self.command, shell=shell, stdin=cases, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise BrcError(f"cannot run the tiler: {error}") from None

    def _listen(self, process: subprocess.Popen[bytes], answers: list[Answer], wanted: int) -> Failure | None:
        assert process.stdout and process.stderr
        pending = said = b""
        deadline = time.monotonic() + self.timeout
        with selectors.DefaultSelector() as selector:
            for stream in (process.stdout, process.stderr):
                selector.register(stream, selectors.EVENT_READ)
            while selector.get_map() and time.monotonic() < deadline:
                ended = process.poll() is not None
                ready = selector.select(0 if ended else _POLL)
                if ended and not ready:  # something that it started keeps the pipes open
                    break
                for key, _ in ready:
                    if not (data := os.read(key.fd, 1 << 16)):
                        selector.unregister(key.fileobj)
                    elif key.fileobj is process.stderr:
                        said = (said + data)[-2000:]
                    else:
                        *lines, pending = (pending + data).split(b"\n")
                        for line in filter(bytes.strip, lines):
                            if failure := _take(line, answers, wanted):
                                return failure
                            deadline = time.monotonic() + self.timeout
                if len(pending) > limits.CASE_LINE_CHARS:
                    return Failure("rubbish", f"an answer is over the limit of {limits.CASE_LINE_CHARS:,} characters")
        try:
            status = process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            what = "did not exit after its last answer" if len(answers) == wanted else "gave no answer"
            return Failure("hang", f"the tiler {what} within {self.timeout:g} s")
        last_words = f"; it said {_quoted(said.strip()[-300:])}" if said.strip() else ""
        if status in _CANNOT_RUN and not answers:
            raise BrcError(f"cannot run the tiler{last_words}")
        if status:
            return Failure("crash", f"the tiler {_ending(status)}{last_words}")
        if pending.strip() and (failure := _take(pending, answers, wanted)):
            return failure
        return Failure("no_answer", f"the tiler ended without an answer{last_words}") if len(answers) < wanted else None


def _direct(command: str) -> str:
    """A single program takes the shell's place, so that we see its signal, and reap it once it is killed."""
    with suppress(ValueError, IndexError):
        if not set(command) & set(";&|()`\n") and shutil.which(shlex.split(command)[0]):
            return f"exec {command}"
    return command


def _take(line: bytes, answers: list[Answer], wanted: int) -> Failure | None:
    answer: Any = None
    with suppress(ValueError, RecursionError):
        if line.count(b"[") + line.count(b"{") <= limits.CASE_NESTING or _depth(line) <= limits.CASE_NESTING:
            answer = json.loads(line, parse_constant=str)
    if not isinstance(answer, dict):
        return Failure("rubbish", f"the tiler printed {_quoted(line[:200])}, which is not a JSON object")
    if len(answers) == wanted:
        return Failure("rubbish", f"the tiler gave more answers than there were cases: {_quoted(line[:200])}")
    answers.append(answer)
    return None


def _depth(line: bytes) -> int:
    return max(accumulate((c in b"[{") - (c in b"]}") for c in line))


def _quoted(data: bytes) -> str:
    return repr(data.decode(errors="replace"))


def _ending(status: int) -> str:
    with suppress(ValueError):  # a shell reports a signal as 128 and its number
        return f"was killed by {signal.Signals(-status if status < 0 else status - 128).name}"
    return f"exited with status {status}"
