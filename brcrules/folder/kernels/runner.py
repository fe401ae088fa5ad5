"""The child process that runs one compiled kernel, case after case. runtime/kernel/main.cpp is the other end."""

from __future__ import annotations

import json
import mmap
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...chips import lacking
from ...errors import BrcError
from ...language.hardware import LIMIT
from ..child import limited
from .build import runner_program
from .elements import Array

_MEMORY = 768 << 20  # of its own; the tensors are shared, and come on top
_CPU_SECONDS = 3600
_LEAST_SHARED = 1 << 26  # a page costs nothing until it is used, and growing costs a new mapping

Record = dict[str, Any]


class SharedBytes:
    """Memory that the child maps too, by its path."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self._file = os.fdopen(os.memfd_create("brcrules"), "r+b")
        else:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.path = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"
        self._bytes = np.empty(0, "uint8")

    def view(self, dtype: np.dtype[Any], count: int) -> Array:
        size = count * dtype.itemsize
        if size >= len(self._bytes):
            self._file.truncate(max(size + 1, _LEAST_SHARED))
            self._bytes = np.frombuffer(mmap.mmap(self._file.fileno(), 0), "uint8")
        return self._bytes[:size].view(dtype)

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class GmTensor:
    name: str
    role: str  # input, output, both, cleared or workspace
    bytes: int
    source: str = "-"  # the paths of the memory that holds it before the run, and after
    sink: str = "-"


@dataclass(frozen=True)
class Launch:
    ub: int
    cores: int
    tensors: tuple[GmTensor, ...]
    arguments: tuple[int, ...]  # the tensor that each is, up to the tiling data
    tiling: bytes
    junk: int
    with_data: bool
    whole_cores: Sequence[int] = ()  # without data, the others stop after a few transfers

    def request(self, tick: int) -> bytes:
        words: list[object] = ["run", self.ub, self.cores, self.junk, int(self.with_data), tick]
        words += [len(self.whole_cores), *self.whole_cores, len(self.tensors)]
        for tensor in self.tensors:
            words += [tensor.role, tensor.bytes, tensor.source, tensor.sink]
        words += [len(self.arguments), *self.arguments, len(self.tiling), *self.tiling]
        return " ".join(map(str, words)).encode() + b"\n"


@dataclass
class Reply:
    """`end` is done; stopped, when a fault ended a core; or died, when it ended the process."""

    end: Record = field(default_factory=dict)
    findings: list[Record] = field(default_factory=list)
    layout: Record = field(default_factory=dict)
    reaches: list[Record] = field(default_factory=list)  # of each core, in a run without data

    @property
    def complete(self) -> bool:
        return bool(self.end["end"] == "done")

    def has(self, *kinds: str) -> bool:
        return any(finding["finding"] in kinds for finding in self.findings)


class Runner:
    """Starts the child when it is first asked, and again after a case has ended it."""

    def __init__(self, library: Path, arch: int, strict: bool, raw_pointers: bool) -> None:
        numbers = {**LIMIT, "strict": int(strict), "raw_pointers": int(raw_pointers)}
        options = [f"{name}={value}" for name, value in numbers.items()] + [f"lacks={one}" for one in lacking(arch)]
        self.library = library
        self._command = limited([runner_program(), library, *options], _CPU_SECONDS, _MEMORY)
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes) -> Reply:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        reply = Reply()
        with suppress(BrokenPipeError):
            process.stdin.write(request)
            process.stdin.flush()
        with suppress(ValueError):  # a line that was cut short, by a process that has died
            for line in process.stdout:
                record = json.loads(os.fsdecode(line))
                if "end" in record:
                    reply.end = record
                    break
                if "buffers" in record:
                    reply.layout = record
                else:
                    (reply.findings if "finding" in record else reply.reaches).append(record)
        if not reply.end:
            reply.end = {"end": "died"}
            reply.findings.append({"finding": "crash", "text": "the kernel ends its process", "trail": []})
        if reply.end["end"] in ("died", "failed") or reply.has("out_of_memory"):
            self.close()
        if reply.end["end"] == "failed":
            raise BrcError(f"the kernel cannot be run: {reply.end['why'].removeprefix(f'{self.library}: ')}")
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        self._scratch = tempfile.TemporaryDirectory(prefix="brcrules-")  # so a file that it writes lands nowhere
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._scratch.name,
        )
        return self._process

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(BrokenPipeError):
                process.communicate()
            self._scratch.cleanup()
