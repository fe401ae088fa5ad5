"""Evaluates the few expressions that must be known before any case is, such as a parameter's range."""

from __future__ import annotations

from .builtins import BUILTINS
from .graph import Node
from .source import PackError
from .syntax import Expr
from .trace import NoValue, Trace


def constant(expr: Expr, nodes: dict[str, Node], trace: Trace | None = None) -> int:
    trace = trace or Trace()
    trace.spend(1, expr)
    if expr.kind == "const":
        return int(expr.value)
    if expr.kind == "ref" and expr.value in nodes and nodes[expr.value].kind == "value":
        return constant(nodes[expr.value].expr, nodes, trace)
    if expr.kind != "call":
        raise PackError(expr.span, "this must be a constant")
    try:
        value = BUILTINS[expr.value].run(trace, expr, *(constant(arg, nodes, trace) for arg in expr.args))
    except NoValue:
        raise PackError(expr.span, trace.checks[-1].message) from None
    if not isinstance(value, int):
        raise PackError(expr.span, "this must be a constant")
    return int(value)
