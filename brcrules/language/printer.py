"""Writes an expression back as text, perhaps with values in the place of its parts."""

from __future__ import annotations

from collections.abc import Callable

from .builtins import BUILTINS
from .parse_expr import WHOLE
from .syntax import Expr

_IF, _OR, _AND, _NOT, _COMPARE, _SHIFT, _SUM, _PRODUCT, _POWER, _ATOM = range(10)
PRECEDENCE = {
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not in"), _COMPARE),
    **{"<<": _SHIFT, ">>": _SHIFT, "+": _SUM, "-": _SUM, "*": _PRODUCT, "//": _PRODUCT, "%": _PRODUCT, "**": _POWER},
}


def show(expr: Expr, instead: Callable[[Expr], str | None] = lambda _: None, level: int = _IF) -> str:
    """`instead` may give the text for any part."""
    if (given := instead(expr)) is not None:
        return given
    text, own = _show(expr, lambda part, level=_IF: show(part, instead, level))
    return f"({text})" if own < level else text


def _show(expr: Expr, part: Callable[..., str]) -> tuple[str, int]:
    kind, value, args = expr.kind, expr.value, expr.args
    if kind == "const":
        return "" if value is None else str(value), _ATOM
    if kind == "symbol":
        return f'"{value}"', _ATOM
    if kind in ("name", "local", "ref", "dtype"):
        return str(value).rpartition(".")[2], _ATOM
    if kind == "attr":
        return f"{part(args[0], _ATOM)}.{value}", _ATOM
    if kind in ("index", "slice"):
        return f"{part(args[0], _ATOM)}[{':'.join(map(part, args[1:]))}]", _ATOM
    if kind == "list":
        return f"[{', '.join(map(part, args))}]", _ATOM
    if kind == "fields":
        return f"fields({', '.join(f'{name}={part(arg)}' for name, arg in zip(expr.keywords, args))})", _ATOM
    if kind == "each":
        return f"[{_loops(expr, part)}]", _ATOM
    if kind == "reduce":
        items, default = args
        inner = part(items.args[1]) if items.value == (WHOLE,) else _loops(items, part)
        if not default.absent:
            inner = (inner if items.value == (WHOLE,) else f"({inner})") + f", default={part(default)}"
        return f"{value}({inner})", _ATOM
    if kind == "if":
        return f"{part(args[1], _OR)} if {part(args[0], _OR)} else {part(args[2])}", _IF
    if kind in ("and", "or"):
        level = _AND if kind == "and" else _OR
        return f" {kind} ".join(part(arg, level + 1) for arg in args), level
    return _show_call(expr, part)


def _show_call(expr: Expr, part: Callable[..., str]) -> tuple[str, int]:
    name, args = expr.value, expr.args
    if name == "not":
        return f"not {part(args[0], _NOT)}", _NOT
    if name in PRECEDENCE:
        level = PRECEDENCE[name]
        return f"{part(args[0], level + (level in (_COMPARE, _POWER)))} {name} {part(args[1], level + 1)}", level
    keywords = list(BUILTINS[name].params) if expr.kind == "call" and name in BUILTINS else []
    shown: list[str] = []
    for k, arg in enumerate(args):
        if keywords and keywords[k] in BUILTINS[name].defaults and arg.span == expr.span:
            continue  # a default has its call's place
        shown.append(part(arg) if k == len(shown) else f"{keywords[k]}={part(arg)}")
    return f"{name.rpartition('.')[2]}({', '.join(shown)})", _ATOM


def _loops(each: Expr, part: Callable[..., str]) -> str:
    text = part(each.args[0])
    for variable, items, test in zip(each.value, each.args[1::2], each.args[2::2]):
        always = test.kind == "const" and test.value is True
        text += f" for {variable} in {part(items, _OR)}" + ("" if always else f" if {part(test, _OR)}")
    return text
