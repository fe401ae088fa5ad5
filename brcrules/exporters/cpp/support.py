"""The fixed parts of a header, which are kept as C++ beside this file."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from string import Template

from ... import limits
from ...language.instructions import BLOCK
from ...symbolic.operators import OPERATORS
from .text import block, indent

_LIMITS = {
    "rank": limits.RANK,
    "inputs": limits.INPUTS,
    "list_length": limits.LIST_LENGTH,
    "passes": limits.EXPANSION_STEPS,
    "nesting": limits.CASE_NESTING,
    "block": BLOCK,
}
# What the tiler's own code names, besides the helpers.
_FIXED = "out inputs axes params result fail failed load elements_from run store given count tiling Align"


def template(name: str, /, **parts: str) -> str:
    return Template((Path(__file__).parent / name).read_text(encoding="utf-8")).substitute(_LIMITS, **parts)


@cache
def _helpers() -> dict[str, list[str]]:
    """Each paragraph of helpers.inc and each operator, by the name of its function."""
    helpers = {
        name: block(f"int64_t {name}(int64_t a, int64_t b)", operator.cpp.body.split("\n"))
        for name, operator in OPERATORS.items()
    }
    for paragraph in template("helpers.inc").strip().split("\n\n")[1:]:
        helpers[re.findall(r"^(?!//).*?(\w+)\(", paragraph, re.MULTILINE)[0]] = paragraph.split("\n")
    return helpers


def names() -> set[str]:
    return {*_helpers(), *_FIXED.split()}


def helpers_for(lines: list[str]) -> str:
    """The helpers that some code calls, and those that they call."""
    helpers, waiting = _helpers(), list(lines)
    used: set[str] = set()
    while waiting:
        code = re.sub(r'"(?:\\.|[^"\\])*"|//.*', "", waiting.pop())
        for name in set(re.findall(r"(?<![.\w])(\w+)[(<]", code)) & helpers.keys() - used:
            used.add(name)
            waiting += helpers[name]
    return "\n".join(line for name in helpers if name in used for line in ("", *indent(helpers[name])))
