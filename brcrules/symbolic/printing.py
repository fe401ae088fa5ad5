"""Writes a term as a short formula, for a message."""

from __future__ import annotations

from typing import Any

from . import terms as T
from .terms import Term

_DEPTH, _LENGTH, _MOST_GAPS = 8, 240, 4
_INFIX = {"or": (1, "or"), "and": (2, "and"), "le": (4, "<="), "eq": (4, "=="), "add": (5, "+"), "sub": (5, "-")}
_INFIX |= {"mul": (6, "*"), "div": (6, "//"), "mod": (6, "%")}
_DENIED = {"le": ">", "eq": "!="}


def show(x: Any) -> str:
    """What is too deep or too long is left out. If that would leave mostly gaps, so is all of it."""
    texts = (_show(x, depth, 0) for depth in range(_DEPTH, 0, -1))
    text = next((text for text in texts if len(text) <= _LENGTH), "...")
    return text if text.count("...") <= _MOST_GAPS else "..."


def names_in(x: Any) -> tuple[str, ...]:
    """The names of the unknowns that a term depends on."""
    return tuple(dict.fromkeys(str(term.args[0]) for term in T.walk([x]) if term.op == "var"))


def _show(x: Any, depth: int, around: int) -> str:
    """`around` is how tightly the operator outside it binds."""
    if not isinstance(x, Term):
        return str(x)
    if x.op == "var":
        return str(x.args[0])
    if depth == 0:
        return "..."
    if x.op == "not" and x.args[0].op in _DENIED:
        level, text = 4, f" {_DENIED[x.args[0].op]} ".join(_show(a, depth - 1, 5) for a in x.args[0].args)
    elif x.op == "not":
        level, text = 3, f"not {_show(x.args[0], depth, 3)}"
    elif x.op == "ite":
        test, a, b = (_show(arg, depth - 1, 1) for arg in x.args)
        level, text = 0, f"{a} if {test} else {b}"
    elif x.op in _INFIX:
        level, sign = _INFIX[x.op]
        text = f" {sign} ".join(_show(a, depth - 1, level + (k > 0)) for k, a in enumerate(x.args)) or "False"
    else:
        return f"{x.op}({', '.join(_show(a, depth - 1, 0) for a in x.args)})"
    return f"({text})" if level < around else text
