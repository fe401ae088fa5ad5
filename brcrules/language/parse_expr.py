"""Turns Python's syntax tree of an expression into ours, refusing whatever the language lacks."""

from __future__ import annotations

import ast
from typing import Any

from .. import limits
from .source import PackError, PackText, Span
from .syntax import Expr

REDUCTIONS = ("any", "all", "sum", "prod", "min", "max", "first", "last")
_WITH_DEFAULT = ("min", "max", "first", "last")

_OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.LShift: "<<", ast.RShift: ">>", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<="},
    **{ast.Gt: ">", ast.GtE: ">=", ast.In: "in", ast.NotIn: "not in"},
}
_INSTEAD: dict[type, str] = {
    ast.Div: "there are only integers: write `//` to round down, or `cdiv(a, b)` to round up",
    ast.BitAnd: "write `bit(mask, i)` to test a bit, `down(x, m)` to align, or `and` between conditions",
    ast.BitOr: "add the bits with `+`, or write `or` between conditions",
    ast.Is: "write `==`",
    ast.IsNot: "write `!=`",
    ast.Lambda: "give the function a name with `def`",
    ast.Dict: "write `fields(a=1, b=2)` for a record",
    ast.Starred: "join lists with `+`",
}


def span_of(source: PackText, node: Any) -> Span:
    def column(line: int, offset: int) -> int:  # Python counts UTF-8 bytes
        text = source.lines[line - 1]
        return offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore"))

    start, end = column(node.lineno, node.col_offset), column(node.end_lineno, node.end_col_offset)
    return Span(source, node.lineno, start, node.end_lineno, end)


def parse_expr(source: PackText, node: ast.expr, depth: int = 0) -> Expr:
    span = span_of(source, node)
    if depth > limits.PACK_NESTING:
        raise PackError(span, f"this expression nests deeper than the limit of {limits.PACK_NESTING}", "name its parts")

    def sub(child: ast.expr | None) -> Expr:
        return Expr("const", None, (), span) if child is None else parse_expr(source, child, depth + 1)

    def operator(op: ast.AST, left: Expr, right: Expr) -> Expr:
        if type(op) not in _OPERATORS:
            raise PackError(span, "this operator is not part of the rule language", _INSTEAD.get(type(op), ""))
        return Expr("call", _OPERATORS[type(op)], (left, right), span)

    match node:
        case ast.Constant(value=str(text)):
            return Expr("symbol", text, (), span)
        case ast.Constant(value=int(number)):
            if number > limits.EXTENT:
                raise PackError(span, "this integer is over the limit of 2^63 - 1")
            return Expr("const", number, (), span)
        case ast.Constant():
            raise PackError(span, "a constant must be an integer, True, False or a quoted name")
        case ast.Name(id=name):
            return Expr("name", name, (), span)
        case ast.Attribute(value=owner, attr=name):
            return Expr("attr", name, (sub(owner),), span)
        case ast.Subscript(value=items, slice=ast.Slice(lower=low, upper=high, step=step)):
            if step is not None:
                raise PackError(span, "a slice cannot have a step", "write `reversed(items)`, or a comprehension")
            return Expr("slice", None, (sub(items), sub(low), sub(high)), span)
        case ast.Subscript(value=items, slice=index):
            return Expr("index", None, (sub(items), sub(index)), span)
        case ast.List(elts=elements) | ast.Tuple(elts=elements) | ast.Set(elts=elements):
            return Expr("list", None, tuple(map(sub, elements)), span)
        case ast.IfExp(test=test, body=then, orelse=otherwise):
            return Expr("if", None, (sub(test), sub(then), sub(otherwise)), span)
        case ast.BoolOp(op=joiner, values=clauses):
            return Expr("and" if isinstance(joiner, ast.And) else "or", None, tuple(map(sub, clauses)), span)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return Expr("call", "not", (sub(operand),), span)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = sub(operand)
            if inner.kind == "const" and type(inner.value) is int:
                return Expr("const", -inner.value, (), span)
            return Expr("call", "-", (Expr("const", 0, (), span), inner), span)
        case ast.UnaryOp(op=ast.Invert()):
            raise PackError(
                span, "this operator is not part of the rule language", "align with `up(x, m)` or `down(x, m)`"
            )
        case ast.BinOp(left=left, op=op, right=right):
            return operator(op, sub(left), sub(right))
        case ast.Compare(left=left, ops=ops, comparators=others):
            sides = [sub(side) for side in (left, *others)]
            for middle in others[:-1]:  # it is read twice, so chains inside it would double at each level
                if any(isinstance(inner, ast.Compare) and len(inner.ops) > 1 for inner in ast.walk(middle)):
                    message = "a chain of comparisons is over the limit on nesting inside another"
                    raise PackError(span_of(source, middle), message, "give it a name")
            links = tuple(operator(op, a, b) for op, a, b in zip(ops, sides, sides[1:]))
            return links[0] if len(links) == 1 else Expr("and", None, links, span)
        case ast.ListComp(elt=element, generators=loops) | ast.GeneratorExp(elt=element, generators=loops):
            depth += len(loops) - 1  # each loop is inside the one before
            names, parts = [], [sub(element)]
            for loop in loops:
                if not isinstance(loop.target, ast.Name) or loop.is_async:
                    hint = "to walk two lists together, loop over the index: `for k in axes`"
                    raise PackError(span_of(source, loop.target), "a loop takes one variable", hint)
                names.append(loop.target.id)
                tests = tuple(map(sub, loop.ifs)) or (Expr("const", True, (), span),)
                parts += [sub(loop.iter), tests[0] if len(tests) == 1 else Expr("and", None, tests, span)]
            return Expr("each", tuple(names), tuple(parts), span)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords) if all(k.arg for k in keywords):
            values = tuple(map(sub, [*args, *(k.value for k in keywords)]))
            return _call(Expr("call", name, values, span, tuple(str(k.arg) for k in keywords)))
    raise PackError(span, "this is not part of the rule language", _INSTEAD.get(type(node), ""))


def _call(call: Expr) -> Expr:
    name, args, span = call.value, call.args, call.span
    positional = len(args) - len(call.keywords)
    if name == "fields":
        if positional or not args:
            raise PackError(span, "`fields` takes named values", "write `fields(axis=0, rows=1)`")
        if len(set(call.keywords)) < len(args):
            raise PackError(span, "a field is given twice")
        return Expr("fields", None, args, span, call.keywords)
    if name not in REDUCTIONS:
        return call
    if name in ("min", "max") and positional > 1 and not call.keywords:
        if positional == 2:
            return call
        args, positional = (Expr("list", None, args, span),), 1
    if positional != 1 or call.keywords not in ((), ("default",) if name in _WITH_DEFAULT else ()):
        default = ", and perhaps `default=`" if name in _WITH_DEFAULT else ""
        raise PackError(span, f"`{name}` takes one list or comprehension{default}")
    items = args[0]
    if items.kind != "each":
        parts = (Expr("name", WHOLE, (), items.span), items, Expr("const", True, (), span))
        items = Expr("each", (WHOLE,), parts, items.span)
    return Expr("reduce", name, (items, args[1] if call.keywords else Expr("const", None, (), span)), span)


# The variable of the comprehension that `prod(items)` is read as. No pack can spell it.
WHOLE = "<item>"
