"""A case file or standard input as text, whatever its encoding and line endings."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import BrcError
from ..files import decode_text

_BLOCK = 1 << 16


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head[: len(buffer)] or self._rest.read1(len(buffer))
        self._head = self._head[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


class Source:
    """Look at the first lines with `peek`, then take the text once, by `lines` or `whole`.

    Bytes that are not UTF-8 come as surrogate escapes from `peek` and `lines`; `whole` decodes them.
    """

    def __init__(self, stream: Any, name: str) -> None:
        self.name = name
        head = b""
        while len(head) < 16 and (more := stream.read1(_BLOCK)):
            head += more
        # Only JSON Lines is read as a stream, so JSON's own rule tells how wide its characters are.
        encoding = json.detect_encoding(head)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        buffered = io.BufferedReader(_Rewound(head, stream), _BLOCK)
        self._text = io.TextIOWrapper(buffered, encoding, errors, newline="")
        self._peeked: list[str] = []

    def _piece(self) -> str:
        return self._text.readline(limits.CASE_LINE_CHARS + 1)

    def peek(self) -> Iterator[str]:
        """The lines, a long one in pieces, without using them up."""
        size = 0
        while piece := self._piece():
            self._peeked.append(piece)
            size = self._within_limit(size + len(piece))
            yield piece

    def lines(self) -> Iterator[str | None]:
        """Each line, in constant memory; None for one that is over the limit."""
        peeked = iter(self._peeked)
        while line := next(peeked, "") or self._piece():
            if len(line) <= limits.CASE_LINE_CHARS or line[-1] in "\r\n":
                yield line
                continue
            yield None
            while line and line[-1] not in "\r\n":
                line = next(peeked, "") or self._piece()

    def whole(self) -> str:
        text = "".join(self._peeked) + self._text.read(limits.CASE_FILE_CHARS + 1)
        self._within_limit(len(text))
        text = decode_text(text.encode("utf-8", "surrogateescape"), self.name)
        # Ctrl-Z ends a file that was saved by DOS tools.
        return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")

    def _within_limit(self, size: int) -> int:
        if size > limits.CASE_FILE_CHARS:
            raise BrcError(
                f"{self.name} is over the limit of {limits.CASE_FILE_CHARS} characters; JSON Lines has no such limit"
            )
        return size


@contextmanager
def open_source(path: str | Path) -> Iterator[Source]:
    name = "standard input" if path == "-" else str(path)
    if path == "-" and sys.stdin is None:
        raise BrcError("cannot read standard input: it is closed")
    try:
        with ExitStack() as stack:
            yield Source(sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb")), name)
    except OSError as error:
        raise BrcError(f"cannot read {name}: {error.strerror or error}") from None
