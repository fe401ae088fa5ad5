"""Reading text however it was saved, and writing files whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
from pathlib import Path

from .errors import BrcError


def write_whole(path: str | Path, text: str) -> None:
    """Write UTF-8 text so that `path` holds either its old content or all of the new."""
    data = text.encode("utf-8", "backslashreplace")
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or device cannot be replaced
            return
        target = target.resolve()
        draft = target.with_name(f".{secrets.token_hex(6)}.draft")
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BrcError(f"cannot write {path}: {error.strerror}") from None
