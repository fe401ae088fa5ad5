"""Prints comprehensions, reductions and searches, each as a named function with plain loops."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from ... import limits
from ...language.graph import free_locals
from ...language.parse_expr import WHOLE
from ...language.syntax import Expr
from ...language.types import INT64
from . import kinds as K
from .calls import as_int, function, negated, number, operate, range_of
from .kinds import Kind
from .printer import Printer
from .text import block, guarded, quoted
from .unit import Code, CodeScope


def needs_loop(expr: Expr) -> bool:
    """Whether an expression is written with a `for`."""
    return expr.kind == "each" or (expr.kind == "reduce" and expr.args[0].value != (WHOLE,))


def loop_call(p: Printer, expr: Expr, scope: CodeScope) -> Code:
    if not needs_loop(expr) and (short := _without_loop(p, expr, scope)):
        return short
    read = free_locals(expr)
    inner = replace(scope, variables={name: code for name, code in scope.variables.items() if name in read})
    body, kind = loop_body(p, expr, inner)
    name = p.invent(f"{scope.owner}_{expr.value if expr.kind == 'reduce' else 'list'}")
    p.define(name, kind, [p.declared(code.kind, code.text) for code in inner.variables.values()], body)
    return function(name, kind, *inner.variables.values())


def _without_loop(p: Printer, expr: Expr, scope: CodeScope) -> Code | None:
    items = owner = expr.args[0].args[1]
    if expr.value in ("min", "max") and items.kind == "list" and items.args and expr.args[1].absent:
        return reduce(lambda a, b: operate(expr.value, a, b), [p.typed(arg, scope, K.INT) for arg in items.args])
    while owner.kind == "slice":
        owner = owner.args[0]
    if expr.value == "prod" and (owner.kind, owner.value) == ("attr", "dims"):
        if items.kind == "slice" and items.args[0] is owner and owner.args[0].value == "out" and items.args[2].absent:
            start = p.code(items.args[1], scope) if not items.args[1].absent else number(0)
            if owner.args[0].kind == "ref" and start.kind.sort == "int" and start.kind.lo >= 0:
                place = start.text if start.kind.per == K.AXES else f"min({start.text}, out.rank)"
                return Code(f"elements_from[{place}]", K.COUNT)
        code = p.code(items, scope)
        if code.kind.extents:
            return function("product", K.COUNT, code)
    return None


@dataclass(frozen=True)
class _Loop:
    before: list[str]
    head: str
    first: list[str]  # at the start of each pass
    test: str
    items: Kind


def _from_first_axis(p: Printer, expr: Expr, scope: CodeScope) -> tuple[Expr, str]:
    """`any(k >= a and ... for k in axes)` without its first clause, and the axis at which its loop can begin."""
    each = expr.args[0]
    if expr.value != "any" or len(each.value) > 1 or (each.args[0].kind, each.args[2].kind) != ("and", "const"):
        return expr, "0"
    (limit, *rest), source = each.args[0].args, each.args[1]
    if limit.kind != "call" or limit.value not in (">", ">=") or (source.kind, source.value) != ("ref", "axes"):
        return expr, "0"
    variable, bound = limit.args
    if (variable.kind, variable.value, bound.kind) != ("local", each.value[0], "ref"):
        return expr, "0"
    start = p.code(bound, scope)
    if start.kind.per != K.AXES or start is not p.values[bound.value]:  # or reading it is a check of its own
        return expr, "0"
    shorter = replace(each, args=(replace(each.args[0], args=tuple(rest)), *each.args[1:]))
    return replace(expr, args=(shorter, expr.args[1])), start.text + " + 1" * (limit.value == ">")


def _flagged(p: Printer, expr: Expr) -> Expr | None:
    """The `x` of `any(x.broadcast[k] for k in axes)`, also where a function reads the flag. That needs no loop."""
    each = expr.args[0]
    if expr.value != "any" or len(each.value) > 1:
        return None
    item, source, test = each.args
    if (source.kind, source.value, test.kind, test.value) != ("ref", "axes", "const", True):
        return None
    item = item.args[0] if item.kind == "and" and len(item.args) == 1 else item
    passed: dict[str, Expr] = {}
    if item.kind == "apply":
        decl = p.pack.nodes[item.value].decl
        if decl.body or decl.expr is None or any(arg.kind != "local" for arg in item.args):
            return None
        passed, item = dict(zip(decl.params, item.args)), decl.expr
    if item.kind != "index" or (item.args[0].kind, item.args[0].value) != ("attr", "broadcast"):
        return None
    parts = item.args[0].args[0], item.args[1]
    if any(part.kind != "local" for part in parts):
        return None
    owner, axis = (passed.get(part.value, part) for part in parts)
    return owner if axis.value == each.value[0] else None


def _loops(p: Printer, expr: Expr, scope: CodeScope, start: str) -> tuple[list[_Loop], CodeScope]:
    each = expr if expr.kind == "each" else expr.args[0]
    backwards, loops = expr.value == "last", []
    searches = expr.value in ("first", "last") and len(each.value) == 1
    for depth, (variable, source, test) in enumerate(zip(each.value, each.args[1::2], each.args[2::2])):
        is_range, before, first = (source.kind, source.value) == ("call", "range"), [], []
        if searches and is_range:
            items = range_of("search", *(p.typed(arg, scope, K.INT) for arg in source.args))
            first = ["if (!spend(1)) break;"]
        else:
            items = p.code(source, scope)
        kind, over = items.kind, items.text
        if backwards:
            over = f"{over}.backwards()" if is_range else f"reversed({p.owned(items).text})"
        elif not items.lasting:
            scope, over = p.variable(scope, f"<items {depth}>", kind, "items")
            before = [f"const {p.type(kind)} {over} = {p.owned(items).text};"]
        scope, name = p.variable(scope, variable, kind.each, "item" if variable == WHOLE else "")
        rest = replace(each, value=each.value[depth + 1 :], args=(each.args[0], *each.args[3 + 2 * depth :]))
        head = f"for ({p.declared(kind.each, name, variable in free_locals(rest) | free_locals(test))} : {over})"
        if items.text == "axes":
            steps = "out.rank - 1; {0} >= 0; --{0}" if backwards else start + "; {0} < out.rank; ++{0}"
            head = f"for (int64_t {name} = {steps.format(name)})"
        always = test.kind == "const" and test.value is True
        loops.append(_Loop(before, head, first, "" if always else p.condition(test, scope).text, kind))
        scope = scope.knowing(test)
    return loops, scope


def _nested(loops: list[_Loop], body: list[str]) -> list[str]:
    for loop in reversed(loops):
        body = guarded(f"if ({loop.test})", body) if loop.test else body
        body = [*loop.before, *guarded(loop.head, [*loop.first, *body])]
    return body


def loop_body(p: Printer, expr: Expr, scope: CodeScope) -> tuple[list[str], Kind]:
    """The statements of a function that returns the value of a comprehension or a reduction."""
    expr, start = _from_first_axis(p, expr, scope)
    if (
        expr.kind == "reduce"
        and (owner := _flagged(p, expr))
        and (tensor := p.code(owner, scope)).kind.sort == "tensor"
    ):
        return [f"return {tensor.text}.broadcast.any_from({start});"], K.BOOL
    how = "list" if expr.kind == "each" else expr.value
    element = (expr if how == "list" else expr.args[0]).args[0]
    outer, name = scope, ""
    if how not in ("any", "all", "first", "last"):
        wanted = {"list": "all", "sum": "total", "prod": "total"}.get(how, "best")
        scope, name = p.variable(scope, "<result>", K.NOTHING, wanted)
    loops, inner = _loops(p, expr, scope, start)
    least = reduce(lambda n, loop: 0 if loop.test else n * loop.items.lo, loops, 1)
    most = reduce(lambda n, loop: n * loop.items.hi, loops, 1)
    if how in ("any", "all"):
        test, ends = p.condition(element, inner), how == "any"
        found = guarded(f"if ({(test if ends else negated(test)).text})", [f"return {str(ends).lower()};"])
        return [*_nested(loops, found), f"return {str(not ends).lower()};"], K.BOOL
    item = p.code(element, inner)
    if how == "list":
        kind = K.list_of(item.kind, least, most)
        if len(loops) == 1:
            kind = replace(kind, capacity=loops[0].items.capacity, per="" if loops[0].test else loops[0].items.per)
        text = p.owned(item).text
        push = f"{name}.push({text});" if most <= limits.LIST_LENGTH else f"append({name}, {text});"
        return [f"{p.type(kind)} {name};", *_nested(loops, [push]), f"return {name};"], kind
    if how in ("sum", "prod"):
        step, kind = _accumulate(how, name, as_int(item) if item.kind.sort == "bool" else item, most)
        return [f"int64_t {name} = {int(how == 'prod')};", *_nested(loops, [step]), f"return {name};"], kind

    default = None if expr.args[1].absent else p.code(expr.args[1], outer)
    kind = K.join(item.kind, default.kind if default else item.kind if least else item.kind.or_zero())
    if default is None:
        otherwise = [f"undefined({quoted(f'`{how}` finds nothing, and has no default')});", "return {};"]
    else:
        otherwise = [f"return {p.convert(default, kind).text};"]
    if how in ("first", "last"):
        return [*_nested(loops, [f"return {p.convert(item, kind).text};"]), *otherwise], kind
    worst = "INT64_MAX" if how == "min" else "INT64_MIN"
    step = f"{name} = {how}({name}, {item.text});"
    if least and default is None:
        return [f"int64_t {name} = {worst};", *_nested(loops, [step]), f"return {name};"], kind
    _, seen = p.variable(inner, "<found>", K.BOOL, "found")
    lines = [f"int64_t {name} = {worst};", f"bool {seen} = false;", *_nested(loops, [step, f"{seen} = true;"])]
    return [*lines, *block(f"if (!{seen})", otherwise), f"return {name};"], kind


def _accumulate(how: str, name: str, item: Code, most: int) -> tuple[str, Kind]:
    lo, hi = item.kind.span
    if how == "sum":
        exact = Kind("int", min(0, lo) * most, max(0, hi) * most)
    else:
        largest = max(1, hi, -lo) ** min(most, 64)
        exact = Kind("int", 0 if lo >= 0 else -largest, largest)
    if exact.within(INT64):
        return f"{name} {'+' if how == 'sum' else '*'}= {item.text};", exact
    return f"{name} = {'add' if how == 'sum' else 'mul'}({name}, {item.text});", K.integer(*exact.span)
