"""Reading text however it was saved, and writing files whole or not at all."""

from __future__ import annotations

import codecs
import json
import os
import re
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import BrcError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the rules inside the package; a checkout has them beside it.
RULES = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "rules"

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE = 4096


def decode_text(data: bytes, name: str) -> str:
    """The text of a file saved as UTF-8, UTF-16, UTF-32 or GBK, without its BOM."""
    encoding = wide_encoding(data)
    refuse_binary(data, encoding, name)
    try:
        text = data.decode(encoding) if encoding else decode_narrow(data)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding or "latin-1", "replace").count("\n") + 1
        expected = encoding.upper() if encoding else "UTF-8 or GBK"
        raise BrcError(f"{name}, line {line}: not {expected} text; save the file as UTF-8") from None
    return text.lstrip("\ufeff")


def read_json(path: Path) -> Any:
    try:
        return json.loads(decode_text(path.read_bytes(), str(path)))
    except OSError as error:
        raise BrcError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BrcError(f"{path} is not JSON: {error}") from None


def wide_encoding(head: bytes) -> str | None:
    """The kind of UTF-16 or UTF-32 that a file begins in, by its BOM or by the zero bytes of ASCII text."""
    for encoding in _WIDE:
        if head.startswith("\ufeff".encode(encoding)):
            return encoding
    if b"\0" in head[:_SAMPLE]:
        for encoding in _WIDE:
            text = head[:_SAMPLE].decode(encoding, "replace")
            if 2 * len(re.findall("[ -~\t\r\n]", text)) > len(text):
                return encoding
    return None


def decode_narrow(data: bytes) -> str:
    """UTF-8, or else GBK, which is what Chinese Windows saves. The error raised is that of UTF-8."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        try:
            return data.removeprefix(codecs.BOM_UTF8).decode("gb18030")
        except UnicodeDecodeError:
            raise error from None


def refuse_binary(head: bytes, encoding: str | None, name: str) -> None:
    """Raise if a file does not begin as text. One stray control character does not make it binary."""
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BrcError(f"{name} is a workbook or an archive, not text; save it as CSV, or unpack it")
    text = head[:_SAMPLE].decode(encoding or "latin-1", "replace")
    if 50 * len(_CONTROL.findall(text)) > len(text):
        raise BrcError(f"{name} is binary data, not text")


def write_whole(path: str | Path, text: str) -> None:
    """Write UTF-8 text so that `path` holds either its old content or all of the new."""
    write_together({Path(path): text})


def write_together(texts: Mapping[Path, str]) -> None:
    """Like `write_whole` for files that must agree: none is replaced until all are drafted."""
    drafts: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            data = text.encode("utf-8", "backslashreplace")
            if path.exists() and not path.is_file():
                path.write_bytes(data)  # a pipe or device cannot be replaced
                continue
            draft = drafts[path] = path.resolve().with_name(f".{secrets.token_hex(6)}.draft")
            draft.write_bytes(data)
            if path.exists():
                shutil.copymode(path, draft)
        for path, draft in drafts.items():
            os.replace(draft, path.resolve())
    except OSError as error:
        raise BrcError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
