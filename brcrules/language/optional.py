"""Optional inputs, which are written out in the rest of the language before anything reads the pack."""

from __future__ import annotations

from .syntax import Decl, Expr

OPTIONAL = (("position", "when"), {"when": True})  # the arguments of `optional`, and their defaults


def optional_input(decl: Decl, position: Expr, when: Expr) -> Decl:
    """`inputs[position]`, defined only where `when and position < len(inputs)`."""
    assert decl.expr is not None
    span = decl.expr.span
    inputs = Expr("name", "inputs", (), span)
    given = Expr("call", "<", (position, Expr("call", "len", (inputs,), span)), span)
    always = when.kind == "const" and when.value is True
    test = given if always else Expr("and", None, (when, given), span)
    return decl.but(expr=Expr("index", None, (inputs, position), span), when=test)
