"""Picks the first real error out of what a compiler or a linker printed."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..errors import BrcError
from .sources import Folder

_ERROR = re.compile(r"^(?P<file>.+?):(?P<line>\d+):(?:\d+:)? (?:fatal )?error: (?P<message>.*)")
_PLACE = re.compile(r"^(?:In file included from |\s+from )?(?P<file>/.+?):(?P<line>\d+)[:,]")
_UNDEFINED = re.compile(
    r"(?:(?P<file>/[^:]+):(?P<line>\d+):.*)?undefined (?:reference to [`']|symbol: )(?P<name>[^']+)"
)
_MISSING = re.compile(r"(\S+): No such file or directory|'(.+)' file not found")
_OPBASE = re.compile(r"(op_common/)?(atvoss|op_kernel)/")
_LONGEST = 300


class CompileError(BrcError):
    """A folder does not compile. `where` is the `file:line` of the first error, and `log` all that was printed."""

    def __init__(self, message: str, where: str = "", log: str = "", source: str = "") -> None:
        shown = f"{where}: {message}" if where else message
        super().__init__(shown + (f"\n    {source}" if source else ""))
        self.message, self.where, self.log = message, where, log


def first_error(log: str, folder: Folder | None, is_users: Callable[[str], bool]) -> CompileError:
    """An error inside one of our headers, or one of the system's, is put at the user's line that led there."""

    def at(match: re.Match[str] | None, message: str) -> CompileError:
        if not match or not match["file"]:
            return CompileError(message, log=log)
        if not folder:
            return CompileError(message, f"{match['file']}:{match['line']}", log)
        where = folder.place(match["file"], int(match["line"]))
        return CompileError(message, where, log, folder.source_line(where))

    lines = log.splitlines()
    for number, line in enumerate(lines):
        if match := _UNDEFINED.search(line):
            name = _short(match["name"])
            return at(match, f"`{name}` is not defined in the folder; give the file that defines it with --library")
        if match := _ERROR.match(line):
            # GCC lists the instantiations before the error, and the macros after it. Clang lists both after it.
            before = [one for one in lines[:number] if "required from" in one]
            around = [line, *before, *lines[number + 1 :], *lines[:number]]
            users = (found for one in around if (found := _PLACE.match(one)) and is_users(found["file"]))
            return at(next(users, match), _explained(match["message"]))
    telling = [line for line in lines if re.search("error|multiple definition|exhausted|out of memory", line)]
    return CompileError(_short((telling or lines or ["the compiler failed, and printed nothing"])[0]), log=log)


def undefined_names(log: str) -> list[str]:
    """The functions that a linker missed, or the classes whose tables it missed, without scopes and parameters."""
    signatures = (match["name"] for line in log.splitlines() if (match := _UNDEFINED.search(line)))
    return sorted({name[1] for one in signatures if (name := re.search(r"(\w+)(\[abi:\w+\])?(\(|$)", one))})


def _explained(message: str) -> str:
    if not (match := _MISSING.search(message)):
        return _short(message)
    header = match[1] or match[2]
    if _OPBASE.match(header):
        return f"`{header}` belongs to opbase; give your checkout of it with --include DIR and --library DIR"
    return f"the header `{header}` was not found; give its folder with --include DIR"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
