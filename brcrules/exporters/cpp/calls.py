"""Prints the built-in functions and operators, leaving out each check that the ranges show cannot fail."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...language.builtins import BUILTINS
from ...language.source import PackError
from ...language.syntax import Expr
from ...language.types import INT64, WIDTHS
from ...symbolic.operators import OPERATORS
from . import kinds as K
from .kinds import Kind
from .printer import Printer
from .text import literal, quoted
from .unit import AND, ATOM, COMPARE, OR, PRODUCT, SUM, UNARY, Code, CodeScope

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "//": "div", "%": "mod", "cdiv": "cdiv", "min": "min", "max": "max"}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_INTS = K.list_of(K.INT, 0, 0)


def number(value: int) -> Code:
    if isinstance(value, bool):
        return Code(literal(value), K.BOOL)
    return Code(literal(value), K.integer(value, value), UNARY if value < 0 else ATOM, narrow=abs(value) < 1 << 31)


def width_type(width: str) -> str:
    return f"{'u' * width.startswith('u')}int{width[1:]}_t"


def fitted(x: Code, width: str, what: str) -> Code:
    if x.kind.within(WIDTHS[width]):
        return x
    text = f"fit<{width_type(width)}>({x.text}, {quoted(f'{what} does not fit {width}')})"
    return Code(text, K.integer(*x.kind.span, WIDTHS[width]))


def function(name: str, kind: Kind, *arguments: Code) -> Code:
    return Code(f"{name}({', '.join(code.text for code in arguments)})", kind)


def operate(name: str, a: Code, b: Code) -> Code:
    operator = OPERATORS[name]
    exact = Kind("int", *operator.bounds(a.kind.span, b.kind.span))
    safe = exact.within(INT64) and (operator.relation is None or (a.kind.lo >= 0 and b.kind.lo > 0))
    if not (safe and operator.cpp.infix):
        return function(name, K.integer(*exact.span), a, b)
    if (a.text, name, b.text) == ("out.rank", "sub", "1"):
        exact = K.AXIS
    level = SUM if operator.cpp.infix in "+-" else PRODUCT
    narrow = a.narrow and b.narrow and exact.within(WIDTHS["i32"])
    left = f"int64_t{{{a.text}}}" if a.narrow and b.narrow and not narrow else a.at(level)
    return Code(f"{left} {operator.cpp.infix} {b.at(level + 1)}", exact, level, narrow)


def negated(test: Code) -> Code:
    return Code(f"!{test.at(UNARY)}", K.BOOL, UNARY)


def as_int(test: Code) -> Code:
    return function("as_int", K.integer(0, 1), test)


def range_of(name: str, start: Code, stop: Code, step: Code) -> Code:
    """`range`, or `search` for one that is never a list."""
    a, b = start.kind, stop.kind
    rising, falling = K.integer(a.lo, b.hi - 1), K.integer(b.lo + 1, a.hi)
    item = rising if step.kind.lo >= 0 else falling if step.kind.hi <= 0 else K.join(rising, falling)
    length = (item.hi - item.lo) // max(1, step.kind.lo, -step.kind.hi) + 1
    arguments = (start, stop) if step.text == "1" else (start, stop, step)
    return replace(function(name, K.list_of(item, 0, length), *arguments), borrowed=True, lasting=True)


def _two_to(exponent: Code) -> Code:
    lo, hi = exponent.kind.span
    if not exponent.kind.within((0, 62)):
        return function("two_to", K.integer(1, INT64[1]), exponent)
    if exponent.text == str(lo):
        return number(1 << lo)
    return Code(f"(int64_t{{1}} << {exponent.at(UNARY)})", K.integer(1 << lo, 1 << hi))


def _power(base: Code, exponent: Code) -> Code:
    if base.text == "2":
        return _two_to(exponent)
    if base.kind.lo < 0 or not exponent.kind.within((0, 63)):
        return function("power", K.INT, base, exponent)
    return function("power", K.integer(0, max(1, base.kind.hi) ** exponent.kind.hi), base, exponent)


def _rounded(name: str, division: str) -> Callable[[Code, Code], Code]:
    return lambda x, m: function(name, operate("mul", operate(division, x, m), m).kind, x, m)


# The built-ins that take only integers.
_ARITHMETIC: dict[str, Callable[..., Code]] = {
    "**": _power,
    "<<": lambda a, b: _two_to(b) if a.text == "1" else operate("mul", a, _two_to(b)),
    ">>": lambda a, b: operate("div", a, _two_to(b)),
    "abs": lambda x: function("abs", K.integer(0, max(x.kind.hi, -x.kind.lo)), x),
    "clamp": lambda x, lo, hi: function("clamp", operate("min", operate("max", x, lo), hi).kind, x, lo, hi),
    "down": _rounded("down", "div"),
    "up": _rounded("up", "cdiv"),
    "bit": lambda mask, i: function("bit", K.BOOL, mask, i),
    "slot": lambda size, copies: function("slot", K.INT, size, copies),
    "range": lambda start, stop, step: range_of("range", start, stop, step),
}


def call(p: Printer, expr: Expr, scope: CodeScope) -> Code:
    name, args = expr.value, expr.args
    if name in ("not", "int"):
        return (negated if name == "not" else as_int)(p.condition(args[0], scope))
    if name in ("in", "not in"):
        return _member(p, expr, scope)
    if name == "output":
        key = next(key for key in p.pack.tensors if p.pack.nodes[key].expr is expr)
        return Code(f"output({p.code(args[0], scope).text}, {p.pack.tensor_index(key)})", K.OUTPUT)
    if name == "workspace":
        raise PackError(expr.span, "a plan cannot depend on a workspace when it is exported", "name its size instead")
    given = [p.code(arg, scope) for arg in args]
    if name == "sizeof":
        (what,) = given
        size = f"{what.at(ATOM)}.size" if what.kind.sort == "tensor" else f"size_of({what.text})"
        return Code(size, K.integer(0, 8))
    if name in _COMPARISONS:
        return _compare(p, name, *given)
    if name in ("len", "reversed", "strides", "unravel", "offset") or any(code.kind.item for code in given):
        return _of_lists(p, expr, given)
    given = [code if code.kind.sort == "int" else p.convert(code, K.INT) for code in given]
    if name in _OPERATORS:
        return operate(_OPERATORS[name], *given)
    if name in WIDTHS:
        return fitted(given[0], name, "a value")
    if name in _ARITHMETIC:
        return _ARITHMETIC[name](*given)
    raise _not_on_host(expr)


def _not_on_host(expr: Expr) -> PackError:
    return PackError(expr.span, f"a plan cannot depend on {BUILTINS[expr.value].result} when it is exported")


def _alike(p: Printer, a: Code, b: Code) -> tuple[Code, Code]:
    """Two values that C++ can compare."""
    if a.kind.form == b.kind.form:
        return a, b
    kind = K.join(a.kind, b.kind)
    return p.convert(a, kind), p.convert(b, kind)


def _compare(p: Printer, name: str, a: Code, b: Code) -> Code:
    a, b = _alike(p, a, b)
    if a.text == b.text:  # compilers warn of such a comparison
        return Code(f"(static_cast<void>({a.text}), {literal(name in ('==', '<=', '>='))})", K.BOOL)
    if a.kind.sort in ("list", "tensor"):
        same = function("equal", K.BOOL, a, b)
        return same if name == "==" else negated(same)
    level = ATOM if a.kind.sort == "bool" else SUM
    return Code(f"{a.at(level)} {name} {b.at(level)}", K.BOOL, COMPARE)


def _member(p: Printer, expr: Expr, scope: CodeScope) -> Code:
    wanted, (left, right) = expr.value == "in", expr.args
    item = p.code(left, scope)
    if right.kind == "list" and right.args and item.lasting and all(map(p.is_constant, right.args)):
        tests = [_compare(p, "==" if wanted else "!=", item, p.code(arg, scope)).text for arg in right.args]
        return Code((" || " if wanted else " && ").join(tests), K.BOOL, OR if wanted else AND)
    items = p.code(right, scope)
    if item.kind.form != items.kind.each.form:
        kind = K.join(item.kind, items.kind.each)
        item, items = p.convert(item, kind), p.convert(items, replace(items.kind, item=kind))
    found = function("contains", K.BOOL, items, item)
    return found if wanted else negated(found)


def _of_lists(p: Printer, expr: Expr, given: list[Code]) -> Code:
    name, first, last = expr.value, given[0], given[-1]
    a, b = first.kind, last.kind
    if name == "len":
        return Code(f"{first.at(ATOM)}.size()", K.integer(*a.span))
    if name == "reversed":
        return function(name, a, p.owned(first))
    if name == "+":
        item = K.join(a.each, b.each)
        kind = K.list_of(item, a.lo + b.lo, a.hi + b.hi)
        parts = [
            x if p.type(x.kind.each) == p.type(item) else p.convert(x, K.list_of(item, 0, x.kind.hi)) for x in given
        ]
        return function(f"concat<{p.type(kind)}>", kind, *parts)
    if name == "*":
        kind = K.list_of(a.each, a.lo * max(0, b.lo), a.hi * max(0, b.hi))
        return function(f"repeat<{p.type(kind)}>", kind, first, last)
    if name not in ("strides", "unravel", "offset"):
        raise _not_on_host(expr)
    if not b.item:
        last = p.convert(last, _INTS)
    if name == "offset":
        return function(name, K.INT, p.convert(first, K.OUTPUT), last)
    kind = replace(last.kind, item=K.COUNT if name == "strides" and b.each.lo >= 0 else K.INT, extents=False)
    return function(name, kind, *given[:-1], p.owned(last))
