"""Results on disk, keyed by a hash of everything that they depend on. Trouble with the cache never stops a proof."""

from __future__ import annotations

import hashlib
import logging
import os
import sqlite3
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path


def default_folder() -> Path:
    if folder := os.environ.get("BRCRULES_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "brcrules"


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


@cache
def code_digest(*patterns: str) -> str:
    """A hash of some of this package's source, so that a result never outlives the code that made it."""
    package = Path(__file__).parent.parent
    paths = (path for pattern in patterns for path in sorted(package.glob(pattern)))
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, paths))).hexdigest()


class Cache:
    """Without a folder it only remembers within this process. Several processes can share a folder.

    It `lasts` if a later run will read it. Otherwise only what this run can use again is worth storing.
    """

    def __init__(self, folder: Path | None = None, lasts: bool = False) -> None:
        self.folder, self.lasts = folder, lasts
        self.trouble = ""  # why results are not being stored
        self._memory: dict[str, str] = {}
        self._database: sqlite3.Connection | None = None
        self._rebuilt = False

    def get(self, key: str) -> str | None:
        if key not in self._memory:
            for (packed,) in self._run("SELECT value FROM results WHERE key = ?", key):
                with suppress(zlib.error, TypeError, ValueError):  # a damaged row fails its checksum
                    stored_key, _, value = zlib.decompress(packed).decode().partition(":")
                    if stored_key == key:
                        self._memory[key] = value
        return self._memory.get(key)

    def put(self, key: str, value: str) -> None:
        self._memory[key] = value
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?)", key, zlib.compress(f"{key}:{value}".encode(), 1))

    def close(self) -> None:
        """It opens again when it is next used."""
        if self._database is not None:
            with suppress(sqlite3.Error):
                self._database.close()
        self._database = None

    def warn(self) -> None:
        if self.trouble:
            logging.getLogger("brcrules").warning("warning: %s", self.trouble)

    def _run(self, statement: str, *values: object) -> list[tuple[bytes]]:
        if self.folder is None or self.trouble:
            return []
        path = self.folder / "proofs.sqlite"
        try:
            if self._database is None:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._database = sqlite3.connect(path, timeout=10, isolation_level=None)
                # Every row has a checksum, so a write that was cut short needs no journal on disk.
                self._database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
                self._database.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB)")
            return self._database.execute(statement, values).fetchall()
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self.close()
            if "locked" in str(error):
                return []
            if (
                self._rebuilt
                or isinstance(error, OSError)
                or any(w in str(error) for w in ("readonly", "full", "open"))
            ):
                self.trouble = f"cannot use the cache in {self.folder} ({error}); results are not being stored"
                return []
            self._rebuilt = True
            with suppress(OSError):
                path.unlink()
            return self._run(statement, *values)
