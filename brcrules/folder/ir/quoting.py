"""The source text of a condition. The compiler gives only its operator's position, so the rest is sought."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

from .debug import Site

_PIECE = re.compile(
    rb'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\w+_cast\s*<[^()]*>|\w+|&&|\|\||::|[-+*/%&|^=!<>]=|.', re.S
)
_ENDS = {b"&&", b"||", b",", b";", b"?", b":", b"=", b"{", b"}", b"return", b"+=", b"-=", b"*=", b"/="}
_OPEN, _CLOSE = (b"(", b"["), (b")", b"]")
_WINDOW = 6  # lines on each side


@lru_cache(maxsize=64)
def _lines(path: str, changed: int) -> list[bytes]:
    return Path(path).read_bytes().splitlines(keepends=True)


def condition_text(site: Site, part: int = 0, parts: int = 1) -> str:
    """All the conditions in a macro's argument have one position, and are told apart by their order."""
    path = Path(site.debug.path(site.reference))
    if not path.is_file():  # a #line directive may name any file
        return ""
    lines, row = _lines(str(path), path.stat().st_mtime_ns), site.place.line - 1
    before = b"".join(lines[max(row - _WINDOW, 0) : row])
    text, position = before + b"".join(lines[row : row + _WINDOW]), len(before) + max(site.column - 1, 0)
    matches = [match for match in _PIECE.finditer(text) if not match[0].startswith((b"//", b"/*"))]
    pieces = [match[0] for match in matches]
    at = next((k for k, match in enumerate(matches) if match.end() > position), len(pieces))
    opening = b"".join(pieces[at : at + 3])
    if re.match(rb"(?:[A-Z][A-Z_0-9]+|if|while|switch)\s?\(", opening):  # a macro's condition is its first argument
        start = pieces.index(b"(", at) + 1
        chosen = _reach(pieces[start:], _OPEN, _CLOSE, {b",", b";"})
    else:
        left = b"".join(_own_statement(_reach(pieces[:at][::-1], _CLOSE, _OPEN, _ENDS)[::-1]))
        start = at + (pieces[at : at + 1] in ([b"+="], [b"-="], [b"*="], [b"/="]))
        right = [*pieces[at:start], *_reach(pieces[start:], _OPEN, _CLOSE, _ENDS)]
        chosen = [left.lstrip(b"! \t\r\n"), *right]  # `!` only swaps the arms
        return _shown(chosen) + (f" (part {part + 1})" if parts > 1 else "")
    operands = re.split(r"&&|\|\|", _shown(chosen))
    if len(operands) != parts:
        return f"{_shown(chosen)} (part {part + 1})"
    return _balanced(operands[part].strip())


def _own_statement(pieces: list[bytes]) -> list[bytes]:
    """Without the `if (...)` or the like that a statement with no braces follows."""
    first = next((k for k, piece in enumerate(pieces) if piece.strip()), 0)
    if pieces[first : first + 1] in ([b"else"], [b"do"]):
        return _own_statement(pieces[first + 1 :])
    if pieces[first : first + 1] in ([b"if"], [b"while"], [b"for"]) and b"(" in pieces:
        inside = pieces.index(b"(") + 1
        return _own_statement(pieces[inside + len(_reach(pieces[inside:], _OPEN, _CLOSE, set())) + 1 :])
    return pieces


def is_logged(site: Site) -> bool:
    """Whether the position is that of a log macro, whose arguments decide nothing."""
    path = Path(site.debug.path(site.reference))
    lines = _lines(str(path), path.stat().st_mtime_ns)[site.place.line - 1 :] if path.is_file() else []
    return bool(lines and re.match(rb"\w*LOG\w*\s*\(", lines[0][max(site.column - 1, 0) :]))


def _shown(pieces: list[bytes]) -> str:
    return " ".join(b"".join(pieces).decode(errors="replace").split())


def _balanced(text: str) -> str:
    """An operand of && or || without the brackets that belong to its neighbours, or a `!`."""
    text = text.lstrip("! ")
    while text.count("(") > text.count(")") and text[0] == "(":
        text = text[1:].lstrip("! ")
    while text.count(")") > text.count("(") and text[-1] == ")":
        text = text[:-1].rstrip()
    return text


def _reach(
    pieces: list[bytes], deeper: tuple[bytes, ...], shallower: tuple[bytes, ...], ends: set[bytes]
) -> list[bytes]:
    depth = 0
    for k, piece in enumerate(pieces):
        depth += (piece in deeper) - (piece in shallower)
        if depth < 0 or (depth == 0 and piece in ends):
            return pieces[:k]
    return pieces
