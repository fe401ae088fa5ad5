"""Makes a pack's names and words safe in C++, and lays out lines."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable

WIDTH = 120

_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete do
double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace
new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return
short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef
typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
_MACROS = """
NULL EOF BUFSIZ NAN INFINITY NDEBUG CHAR_BIT EXIT_SUCCESS EXIT_FAILURE BIG_ENDIAN LITTLE_ENDIAN BYTE_ORDER EDOM ERANGE
EINVAL assert errno offsetof stdin stdout stderr linux unix i386
"""
_TYPES = "std size_t Array DType Flags Input List Name Params Range Result Status Support Tensor Tiler Tiling View"
_RESERVED = frozenset(f"{_KEYWORDS} {_MACROS} {_TYPES} kMaxRank kMaxInputs kPlanRank".split())
_STANDARD = re.compile(
    r"u?int\d+_t|BRCRULES_\w+_HPP"
    r"|(U?INT(\d*|MAX|PTR|_LEAST\d+|_FAST\d+)|U?L?LONG|U?SHRT|[SUW]?CHAR|WINT|S?SIZE|PTRDIFF|SIG_ATOMIC|RAND|PATH)"
    r"_(MIN|MAX|C|WIDTH)"
)


def identifier(name: str) -> str:
    """The name itself if C++ allows it, or else one like it."""
    spelt = "".join(c if re.fullmatch("[A-Za-z0-9]", c) else "_" if c.isascii() else f"u{ord(c):04x}" for c in name)
    spelt = re.sub("_+", "_", spelt).lstrip("_")
    if not spelt[:1].isalpha():
        spelt = f"v{spelt}"
    return f"{spelt}_" if spelt in _RESERVED or _STANDARD.fullmatch(spelt) else spelt


class Names:
    """Hands out distinct identifiers."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def claim(self, name: str, avoid: Iterable[str] = ()) -> str:
        chosen, number, others = identifier(name), 1, set(avoid)
        stem = chosen.rstrip("_")
        while chosen in self.taken or chosen in others:
            chosen = f"{stem}_{number if number > 1 else ''}"
            number += 1
        self.taken.add(chosen)
        return chosen


def camel(name: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in identifier(name).split("_"))


def quoted(text: str) -> str:
    """A string literal. A second question mark is escaped, or it could begin a trigraph."""

    def escaped(c: str) -> str:
        if c.isprintable():
            return f"\\{c}" if c in '\\"' else c
        return "".join(f"\\{byte:03o}" for byte in c.encode(errors="backslashreplace"))

    return '"' + re.sub(r"(?<=\?)\?", r"\\?", "".join(map(escaped, text))) + '"'


def comment(text: str, width: int = WIDTH - 12) -> list[str]:
    """Comment lines. None ends in a backslash or its trigraph, which would swallow the next line."""
    lines: list[str] = []
    for paragraph in filter(str.strip, text.split("\n\n")):
        plain = "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in " ".join(paragraph.split()))
        lines += ["", *textwrap.wrap(plain, width, break_on_hyphens=False)]
    return [f"// {line}{'.' if line.endswith((chr(92), '??/')) else ''}".rstrip() for line in lines[1:]]


def literal(value: int) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "INT64_MIN" if value == -(1 << 63) else str(value)


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def block(head: str, body: Iterable[str], end: str = "}") -> list[str]:
    return [f"{head} {{", *indent(body), end]


def guarded(head: str, body: list[str]) -> list[str]:
    """An `if` or a `for`, on one line if it governs one short statement."""
    if len(body) == 1 and len(head) + len(body[0]) < WIDTH - 20 and not body[0].startswith(("if ", "for ")):
        return [f"{head} {body[0]}"]
    return block(head, body)


def spaced(groups: Iterable[list[str]]) -> list[str]:
    """The groups of lines, with an empty line between them."""
    return [line for group in groups if group for line in ("", *group)][1:]


_TOKENS = re.compile(r'"(?:\\.|[^"\\])*"|[()]|(?<= )(?:&&|\|\||\?|:) |, ')


def folded(line: str) -> list[str]:
    """A long statement, broken at its outermost operators."""
    lines, margin = [], " " * (len(line) - len(line.lstrip()) + 4)
    while len(line) > WIDTH and not line.lstrip().startswith("//"):
        depth, breaks = 0, []
        for token in _TOKENS.finditer(line):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            at = token.end() if token[0] == ", " else token.start()
            if token[0].endswith(" ") and len(margin) + 16 < at <= WIDTH:
                breaks.append((depth, -at))
        if not breaks:
            break
        at = -min(breaks)[1]
        lines.append(line[:at].rstrip())
        line = margin + line[at:]
    return [*lines, line]
