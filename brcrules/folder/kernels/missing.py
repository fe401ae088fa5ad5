"""Tells a kernel that uses what we do not model from one that is simply wrong, by the compiler's first error."""

from __future__ import annotations

import re
from functools import cache

from ..diagnostics import CompileError
from ..sources import Folder
from .build import HEADER

_NAME = r"'(?:[\w:]*::)?(?P<name>\w+)"
# As GCC and Clang word it.
_UNDECLARED = [
    re.compile(pattern)
    for pattern in (
        _NAME + "' (was not declared|has not been declared|does not name a|is not a member of|in namespace|is not a)",
        _NAME + "' in '.*' does not name",
        "there are no arguments to " + _NAME,
        "has no (?:non-static data )?member named " + _NAME,
        "(no member named|no type named|no template named|undeclared identifier|unknown type name) " + _NAME,
        "call to function " + _NAME + "' that is neither visible",
    )
]
_NO_SUCH_FORM = re.compile(
    r"(?:no matching (?:member )?(?:function|constructor) for (?:call to|initialization of)"
    r"|call of overloaded|call to) "
    r"'(?:\w+(?:<[^(]*?>)?::)*?(?P<name>\w+)(?:<[^(]*>)?(?:\(|')"
)
_BUILT_IN = re.compile(r"__|(copy|set|get|load|asc|vector)_")


@cache
def _declared() -> frozenset[str]:
    """The names of the API in our headers. Those of the standard library come along, and do no harm."""
    text = "".join(path.read_text(encoding="utf-8") for path in HEADER.parent.iterdir())
    names = re.findall(r"\b[A-Z]\w+", re.sub(r"//.*", "", text))
    endings = {"", *re.findall(r"\bName##(\w+)", text)}  # that a macro puts after a name
    return frozenset(name + ending for name in names for ending in endings)


def not_modelled(error: CompileError, folder: Folder) -> str:
    """What to tell the user, or nothing if the error is the kernel's own."""
    if match := re.search(r"brcrules: (.* is not modelled)", error.message):
        return match[1]
    line = folder.source_line(error.where)
    if (match := _NO_SUCH_FORM.search(error.message)) and match["name"] in _declared() and "AscendC" in error.log:
        return f"this form of `{match['name']}` is not modelled"
    match = next(filter(None, (pattern.search(error.message) for pattern in _UNDECLARED)), None)
    if not match:
        return ""
    name = match["name"]
    scope = error.message.partition("did you mean")[0]
    if re.search(r"'(?:class |struct |const )*(AscendC|brc)\b", scope) or re.search(rf"AscendC::{name}\b", line):
        return f"`{name}` is not modelled"
    if name.isupper():
        return f"`{name}` is not modelled; if it is a macro that your build sets, give it with --define"
    # An unknown variable is a slip of the kernel's. An unknown type or function may well be the toolkit's.
    if name[0].isupper() or name.endswith("_t") or _BUILT_IN.match(name):
        return f"`{name}` is not modelled"
    return f"`{name}` is not modelled" if re.search(rf"\b{name}\s*\(", line) else ""
