"""Reads one pack file into a list of edits: what it declares, overrides and removes. Nothing is executed."""

from __future__ import annotations

import ast
import inspect
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from ..errors import nearest
from .mistakes import Mistakes
from .parse_expr import parse_expr, span_of
from .source import PackError, PackText, Span
from .syntax import Decl, Expr
from .types import WIDTHS

# For each declaring call: its positional argument, if any, and its keywords.
DECLARING_CALLS: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "param": ("default", ("within", "why")),
    "assume": ("condition", ("why",)),
    "reject": (None, ("when", "why", "before")),
    "rule": ("result", ("when", "why", "before")),
    "prepare": (None, ("drop_ones", "merge", "align")),
}
_DECORATORS = {
    "table": ("when", "each"),
    "record": (),
    "invariant": ("when",),
    "section": ("when",),
    "kernel": ("when", "equal_broadcast", "allowance"),
}
_CPP_HABITS = {
    r"^\s*//|/\*": "a comment starts with `#`",
    r"&&|\|\||![^=]": "write `and`, `or` and `not`",
    r"\?.*:": "write `a if condition else b`",
    r"^\s*(const |auto |u?int\w* )": "write `name = value`, or `name: i64 = value` for a field of the plan",
    r"//": "`//` divides; a comment starts with `#`",
}
_IN_BLOCK = ("value", "function", "record", "table", "invariant")
MAY_HOLD = {
    "pack": (*_IN_BLOCK, "param", "assume", "reject", "prepare", "section", "kernel"),
    "section": _IN_BLOCK,
    "kernel": _IN_BLOCK,
    "table": ("rule",),
    **dict.fromkeys(("function", "record", "invariant"), ("value",)),
}


@dataclass(frozen=True)
class Edit:
    action: str  # add, override or remove
    path: tuple[str, ...]
    span: Span
    decl: Decl | None = None
    before: str | None = None


@dataclass(frozen=True)
class PackFile:
    doc: str
    base: Expr | None
    edits: list[Edit]
    replaceable: list[Expr]  # names that a pack which extends this one may define anew, with no `override`


def parse(source: PackText, mistakes: Mistakes) -> PackFile:
    doc, statements = _split_doc(_python_tree(source).body)
    base, edits, replaceable = None, [], []
    for statement in statements:
        try:
            match statement:
                case ast.Expr(value=ast.Call(func=ast.Name(id="extends"), args=[ast.Constant(value=str()) as name])):
                    if base is not None:
                        raise PackError(span_of(source, statement), "a pack can extend only one other")
                    base = parse_expr(source, name)
                case ast.Expr(value=ast.Call(func=ast.Name(id="replaceable"), args=names, keywords=[])):
                    replaceable += [parse_expr(source, name) for name in names]
                case ast.Delete(targets=targets):
                    edits += [Edit("remove", _path(source, t), span_of(source, t)) for t in targets]
                case _:
                    edits.append(_edit(source, statement))
        except PackError as error:
            mistakes.add(error)
            mistakes.lost.update(_names_defined(statement))
            _note_inner_mistakes(source, statement, mistakes)
    return PackFile(doc, base, edits, replaceable)


def _names_defined(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Store):
            yield node.id if isinstance(node, ast.Name) else node.attr


def _note_inner_mistakes(source: PackText, block: ast.stmt, mistakes: Mistakes) -> None:
    """Reading a `def` ends at its first mistake, so each of its lines is then tried alone."""
    for statement in block.body if isinstance(block, ast.FunctionDef) else ():
        with mistakes.noted():
            if isinstance(statement, ast.Return) and statement.value:
                parse_expr(source, statement.value)
            elif not isinstance(statement, ast.Expr):
                _edit(source, statement)
        _note_inner_mistakes(source, statement, mistakes)


def _python_tree(source: PackText) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source.text)
    except SyntaxError as error:
        line, column = error.lineno or 1, max(0, (error.offset or 1) - 1)
        code = source.lines[line - 1].partition("#")[0] if line <= len(source.lines) else ""
        hint = next((hint for habit, hint in _CPP_HABITS.items() if re.search(habit, code)), "")
        hint = "this is past Python's limit on nesting; name the parts" if "too many" in error.msg else hint
        message = "this integer is over the limit of 2^63 - 1" if "string conversion" in error.msg else error.msg
        raise PackError(Span(source, line, column, line, column + 1), message, hint) from None
    except (RecursionError, MemoryError):
        raise PackError(Span(source, 1, 0, 1, 1), "an expression is over the limit on nesting") from None
    except ValueError as error:
        raise PackError(Span(source, 1, 0, 1, 1), str(error)) from None


def _split_doc(body: list[ast.stmt]) -> tuple[str, list[ast.stmt]]:
    match body:
        case [ast.Expr(value=ast.Constant(value=str(doc))), *rest]:
            return inspect.cleandoc(doc), rest
    return "", body


def _path(source: PackText, target: ast.expr) -> tuple[str, ...]:
    names: list[str] = []
    while isinstance(target, ast.Attribute):
        names.append(target.attr)
        target = target.value
    if not isinstance(target, ast.Name):
        raise PackError(span_of(source, target), "expected one name, such as `rows` or `table.rule`")
    return (target.id, *reversed(names))


def _edit(source: PackText, statement: ast.stmt) -> Edit:
    match statement:
        case ast.Assign(targets=[target], value=value):
            return _assignment(source, target, None, value)
        case ast.AnnAssign(target=target, annotation=annotation, value=ast.expr() as value):
            return _assignment(source, target, _width(source, annotation), value)
        case ast.FunctionDef():
            return _definition(source, statement)
        case ast.If():
            hint = "write `a if condition else b`, a `@table` of rules, or a `@section(when=...)`"
        case ast.For() | ast.While() | ast.AugAssign():
            hint = "values never change: use a comprehension, or `first(n for n in range(...) if ...)` to search"
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Call(func=ast.Name(id="extends"))):
            hint = 'built-ins need no import; to build on another pack, write `extends("name")`'
        case _:
            hint = "a pack holds `name = formula` lines and `def` blocks"
    raise PackError(span_of(source, statement), "this statement is not part of the rule language", hint)


def _width(source: PackText, annotation: ast.expr) -> str:
    name = annotation.id if isinstance(annotation, ast.Name) else ""
    if name not in (known := (*WIDTHS, "name", "bool")):
        short = name.removesuffix("_t").replace("uint", "u").replace("int", "i")
        raise PackError(span_of(source, annotation), "unknown stored type", nearest(short, known))
    return name


def _assignment(source: PackText, target: ast.expr, width: str | None, value: ast.expr) -> Edit:
    path, span = _path(source, target), span_of(source, target)
    expr, action = parse_expr(source, value), "add"
    if expr.kind == "call" and expr.value == "override":
        if len(expr.args) != 1 or expr.keywords:
            raise PackError(expr.span, "`override` takes the new definition and nothing else")
        expr, action = expr.args[0], "override"
    if expr.kind != "call" or expr.value not in DECLARING_CALLS:
        return Edit(action, path, span, Decl("value", path[-1], span, expr, width=width))
    kind = expr.value
    positional, allowed = DECLARING_CALLS[kind]
    options = _keywords(expr, positional, allowed)
    if kind == "reject" and "when" not in options:
        raise PackError(expr.span, "`reject` needs `when=`")
    if width:
        raise PackError(span, f"a {kind} cannot have a stored type", "copy it into a value that has one")
    why, before, when = options.pop("why", None), options.pop("before", None), options.pop("when", None)
    if why and why.kind != "symbol":
        raise PackError(why.span, "`why` takes text in quotes")
    if before and before.kind not in ("name", "symbol"):
        raise PackError(before.span, "`before` takes the name of a rule")
    first = expr.args[0] if positional else None
    decl = Decl(kind, path[-1], span, first, when, options=options, why=why.value if why else "")
    return Edit(action, path, span, decl, before.value if before else None)


def _keywords(call: Expr, positional: str | None, allowed: tuple[str, ...]) -> dict[str, Expr]:
    count = len(call.args) - len(call.keywords)
    if count != (1 if positional else 0):
        wanted = f"its {positional}, then " if positional else ""
        raise PackError(call.span, f"`{call.value}` takes {wanted}only named arguments", ", ".join(allowed))
    for keyword, arg in zip(call.keywords, call.args[count:]):
        if keyword not in allowed:
            raise PackError(arg.span, f"`{call.value}` has no `{keyword}`", nearest(keyword, allowed))
        if call.keywords.count(keyword) > 1:
            raise PackError(arg.span, f"`{keyword}` is given twice")
    return dict(zip(call.keywords, call.args[count:]))


def _definition(source: PackText, node: ast.FunctionDef) -> Edit:
    start = span_of(source, node)
    span = Span(source, start.line, start.column + 4, start.line, start.column + 4 + len(node.name))
    kind, action, options = "function", "add", {}
    for decorator in (parse_expr(source, d) for d in node.decorator_list):
        if (decorator.kind, decorator.value) == ("name", "override"):
            action = "override"
        elif decorator.kind in ("name", "call") and decorator.value in _DECORATORS and kind == "function":
            kind, options = decorator.value, _keywords(decorator, None, _DECORATORS[decorator.value])
        else:
            hint = nearest(str(decorator.value), [*_DECORATORS, "override"])
            raise PackError(decorator.span, "unknown or second decorator", hint)
    params = _parameters(node, span, kind, options.pop("each", None))
    doc, statements = _split_doc(node.body)
    result = None
    if kind in ("function", "invariant", "kernel"):
        last = statements[-1] if statements else None
        if not isinstance(last, ast.Return) or last.value is None:
            if last is not None:
                _edit(source, last)  # an `if` or a loop here has a better hint
            raise PackError(span, f"the {kind} `{node.name}` must end in `return`")
        result, statements = parse_expr(source, last.value), statements[:-1]
    body = []
    for inner in (_edit(source, s) for s in statements):
        if inner.action != "add" or len(inner.path) > 1 or inner.before or inner.decl is None:
            raise PackError(inner.span, "edits go at the top level", f"write `{node.name}.{inner.path[-1]} = ...`")
        body.append(inner.decl)
    if node.returns and kind not in ("function", "table"):
        raise PackError(span, f"a {kind} cannot have a stored type")
    width = _width(source, node.returns) if node.returns else None
    decl = Decl(kind, node.name, span, result, options.pop("when", None), width, params, tuple(body), options, doc)
    return Edit(action, (node.name,), span, decl)


def _parameters(node: ast.FunctionDef, span: Span, kind: str, each: Expr | None) -> tuple[str, ...]:
    args = node.args
    params = tuple(arg.arg for arg in args.args)
    special = args.defaults or args.vararg or args.kwarg or args.kwonlyargs or args.posonlyargs
    if special or any(arg.annotation for arg in args.args) or len(set(params)) < len(params):
        raise PackError(span, "arguments are distinct plain names, with no defaults or types")
    if each and (each.kind, each.value) != ("name", "inputs"):
        raise PackError(each.span, "a table can only be decided for `each=inputs`")
    wanted = {"table": ["x"] if each else [], "invariant": [], "section": [], "kernel": ["core", "step"]}.get(kind)
    if wanted is not None and len(params) != len(wanted):
        hint = "add `each=inputs` to decide a table once per input" if kind == "table" and not each else ""
        raise PackError(span, f"write this {kind} as `def {node.name}({', '.join(wanted)})`", hint)
    return params
