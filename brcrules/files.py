"""Reading text however it was saved, and writing files whole or not at all."""

from __future__ import annotations

import json
import math
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from .errors import BrcError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the rules and examples inside the package; a checkout has them beside it.
RULES = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "rules"
EXAMPLES = RULES.with_name("examples")

_NARROW = ["utf_8", "gb18030"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]


def decode_text(data: bytes, name: str) -> str:
    """The text of a file saved as UTF-8, UTF-16, UTF-32 or GBK, without its BOM."""
    # Almost any short run of bytes passes for Chinese in UTF-16, but code and tables in it always hold zero bytes.
    # Without those, how messy a reading looks must not count: a short comment in Chinese looks very messy.
    allowed, mess = (_NARROW + _WIDE, 1.0) if b"\0" in data else (_NARROW, math.inf)
    readings = from_bytes(data, cp_isolation=allowed, threshold=mess, preemptive_behaviour=False)
    if not readings:
        raise BrcError(
            f"{name} is binary data, or text that is not UTF-8, UTF-16, UTF-32 or GBK; "
            "save it as UTF-8, and a workbook as CSV"
        )
    # A lone `×` in UTF-8 is a likelier character in GBK, so UTF-8 wins wherever it fits. Else the best comes first.
    return str(min(readings, key=lambda reading: reading.encoding != "utf_8")).lstrip("\ufeff")


def read_json(path: Path) -> Any:
    try:
        return json.loads(decode_text(path.read_bytes(), str(path)))
    except OSError as error:
        raise BrcError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BrcError(f"{path} is not JSON: {error}") from None


def require_writable(path: str | Path) -> None:
    """For before a long run, whose result would otherwise be lost."""
    if Path(path).is_dir() or not Path(path).parent.is_dir():
        raise BrcError(f"cannot write {path}: it must be a file in a folder that exists")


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
