"""The built-in functions and operator symbols: for each, its signature, its meaning and its checks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .. import limits
from ..symbolic import terms as T
from ..symbolic.operators import OPERATORS
from ..symbolic.terms import Bool, Int, Term
from .source import PackError
from .syntax import Expr
from .trace import DIVISION_BY_ZERO, INDEX, NEGATIVE_DIVISION, OVERFLOW, Trace
from .types import BOOL, INT, INTS, TENSOR, WIDTHS, Type
from .values import Choice, LongList, Tensor, Value, as_int, strides_of


@dataclass(frozen=True)
class Builtin:
    params: dict[str, Type | None]  # None: the type checker has a rule of its own for it
    result: Type | None
    run: Callable[..., Value]  # (trace, expr, *arguments)
    defaults: Mapping[str, int | None]  # None: the argument can be left out, and `run` then gets None


BUILTINS: dict[str, Builtin] = {}
Run = TypeVar("Run", bound=Callable[..., Value])


def builtin(
    name: str, result: Type | None, defaults: Mapping[str, int | None] | None = None, /, **params: Type | None
) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        BUILTINS[name] = Builtin(params, result, run, defaults or {})
        return run

    return register


# Ranges multiply along with their terms, so repeated products would soon have bounds of a million digits.
_VAST = 1 << 1024


def fit(trace: Trace, expr: Expr, x: Int, width: str = "i64") -> Int:
    """Checks that `x` fits, and gives a value that equals it wherever it does."""
    lo, hi = WIDTHS[width]
    least, most = T.bounds(x)
    if lo <= least and most <= hi:
        return x
    trace.check(OVERFLOW, T.within(x, lo, hi), expr, "{} does not fit {}", x, width)
    if isinstance(x, Term) and (most > _VAST or least < -_VAST):
        return T.minimum(T.maximum(x, lo), hi)
    return x


def check_length(expr: Expr, length: int) -> None:
    if length > limits.LIST_LENGTH:
        raise PackError(expr.span, f"a list of {length:,} items is over the limit of {limits.LIST_LENGTH:,}")


def sized(trace: Trace, expr: Expr, value: tuple[Value, ...] | dict[str, Value]) -> Value:
    """A new list or record, counted in full: lists can share their items, and so multiply unseen."""
    count = 0
    waiting: list[tuple[Value, ...] | dict[str, Value] | Choice] = [value]
    while waiting:
        whole = waiting.pop()
        parts = whole.options if isinstance(whole, Choice) else whole
        count += len(parts)
        if count > limits.VALUE_ITEMS:
            raise PackError(expr.span, f"this value is over the limit of {limits.VALUE_ITEMS:,} items in all")
        items = parts.values() if isinstance(parts, dict) else parts
        waiting += [item for item in items if isinstance(item, (tuple, dict, Choice))]
    trace.spend(count, expr)
    return value


def _check_axes(trace: Trace, expr: Expr, count: int) -> None:
    if count > limits.INDEX_AXES:
        raise PackError(expr.span, f"{count:,} axes are over the limit of {limits.INDEX_AXES} for `{expr.value}`")
    trace.spend(count**2, expr)


@builtin("+", None, a=None, b=None)
def plus(trace: Trace, expr: Expr, a: Value, b: Value) -> Value:
    if isinstance(a, tuple) and isinstance(b, tuple):
        check_length(expr, len(a) + len(b))
        return sized(trace, expr, a + b)
    return fit(trace, expr, T.add(as_int(a), as_int(b)))


@builtin("-", INT, a=INT, b=INT)
def minus(trace: Trace, expr: Expr, a: Int, b: Int) -> Int:
    return fit(trace, expr, T.sub(a, b))


def times(trace: Trace, expr: Expr, a: Int, b: Int) -> Int:
    return fit(trace, expr, T.mul(a, b))


@builtin("*", None, a=None, b=None)
def _multiply_or_repeat(trace: Trace, expr: Expr, a: Value, b: Int) -> Value:
    if isinstance(a, tuple):
        count = trace.known(T.maximum(b, 0), expr)
        check_length(expr, len(a) * count)
        return sized(trace, expr, a * count)
    return fit(trace, expr, T.mul(as_int(a), b))


def _division(op: str) -> Callable[[Trace, Expr, Int, Int], Int]:
    def run(trace: Trace, expr: Expr, a: Int, b: Int) -> Int:
        if type(a) is int and type(b) is int and a >= 0 and b > 0:  # nothing can go wrong
            return OPERATORS[op].apply(a, b)
        trace.check(DIVISION_BY_ZERO, T.not_(T.eq(b, 0)), expr, "division of {} by zero", a)
        signs = T.and_(T.le(0, a), T.le(0, b))
        trace.check(NEGATIVE_DIVISION, signs, expr, "C and Python round {} over {} differently", a, b)
        return fit(trace, expr, T.BUILD[op](a, b))

    return run


divide = builtin("//", INT, a=INT, b=INT)(_division("div"))
remainder = builtin("%", INT, a=INT, b=INT)(_division("mod"))
divide_up = builtin("cdiv", INT, a=INT, b=INT)(_division("cdiv"))


@builtin("**", INT, base=INT, exponent=INT)
def power(trace: Trace, expr: Expr, base: Int, exponent: Int) -> Int:
    trace.check(OVERFLOW, T.within(exponent, 0, 63), expr, "the exponent {} is outside the limit of 0..63", exponent)
    count = trace.known(T.maximum(T.minimum(exponent, 63), 0), expr, shapes_list=False)
    trace.spend(count, expr)
    result: Int = 1
    for _ in range(count):
        result = times(trace, expr, result, base)
    return result


def equal(trace: Trace, expr: Expr, a: Value, b: Value) -> Bool:
    if type(a) is int and type(b) is int:
        return a == b
    a, b = trace.settled(a, expr), trace.settled(b, expr)
    if isinstance(a, tuple) and isinstance(b, tuple):
        trace.spend(len(a), expr)
        return len(a) == len(b) and T.and_(*(equal(trace, expr, x, y) for x, y in zip(a, b)))
    return T.eq(a.index, b.index) if isinstance(a, Tensor) and isinstance(b, Tensor) else T.eq(a, b)


def member(trace: Trace, expr: Expr, a: Value, items: Sequence[Value]) -> Bool:
    trace.spend(len(items), expr)
    return T.or_(*(equal(trace, expr, a, item) for item in items))


builtin("==", BOOL, a=None, b=None)(equal)
builtin("!=", BOOL, a=None, b=None)(lambda t, e, a, b: T.not_(equal(t, e, a, b)))
builtin("in", BOOL, a=None, b=None)(member)
builtin("not in", BOOL, a=None, b=None)(lambda t, e, a, b: T.not_(member(t, e, a, b)))
builtin("<", BOOL, a=INT, b=INT)(lambda t, e, a, b: T.lt(a, b))
builtin("<=", BOOL, a=INT, b=INT)(lambda t, e, a, b: T.le(a, b))
builtin(">", BOOL, a=INT, b=INT)(lambda t, e, a, b: T.lt(b, a))
builtin(">=", BOOL, a=INT, b=INT)(lambda t, e, a, b: T.le(b, a))
builtin("not", BOOL, a=BOOL)(lambda t, e, a: T.not_(a))
builtin("<<", INT, a=INT, b=INT)(lambda t, e, a, b: times(t, e, a, power(t, e, 2, b)))
builtin(">>", INT, a=INT, b=INT)(lambda t, e, a, b: divide(t, e, a, power(t, e, 2, b)))
builtin("min", INT, a=INT, b=INT)(lambda t, e, a, b: T.minimum(a, b))
builtin("max", INT, a=INT, b=INT)(lambda t, e, a, b: T.maximum(a, b))
builtin("abs", INT, x=INT)(lambda t, e, x: T.maximum(x, minus(t, e, 0, x)))
builtin("clamp", INT, x=INT, low=INT, high=INT)(lambda t, e, x, low, high: T.minimum(T.maximum(x, low), high))
builtin("down", INT, x=INT, multiple=INT)(lambda t, e, x, m: times(t, e, divide(t, e, x, m), m))
builtin("up", INT, x=INT, multiple=INT)(lambda t, e, x, m: times(t, e, divide_up(t, e, x, m), m))
builtin("bit", BOOL, mask=INT, i=INT)(lambda t, e, m, i: T.eq(T.mod(divide(t, e, m, power(t, e, 2, i)), 2), 1))
builtin("int", INT, condition=BOOL)(lambda t, e, condition: T.ite(condition, 1, 0))
builtin("len", INT, items=None)(lambda t, e, items: items.length if isinstance(items, LongList) else len(items))
builtin("reversed", None, items=None)(lambda t, e, items: sized(t, e, items[::-1]))


def _cast(width: str) -> Callable[[Trace, Expr, Int], Int]:
    def run(trace: Trace, expr: Expr, x: Int) -> Int:
        fit(trace, expr, x, width)
        # Past the check an unsigned value is not negative, and saying so spares the checks on all that follows.
        return T.maximum(x, 0) if WIDTHS[width][0] == 0 else x

    return run


for _width in WIDTHS:
    builtin(_width, INT, x=INT)(_cast(_width))


def range_length(trace: Trace, expr: Expr, start: Int, stop: Int, step: Int) -> Int:
    trace.check(DIVISION_BY_ZERO, T.not_(T.eq(step, 0)), expr, "the step of a range is zero")
    backwards = T.bounds(step)[1] < 0
    span, stride = (T.sub(start, stop), T.sub(0, step)) if backwards else (T.sub(stop, start), step)
    return T.maximum(T.cdiv(span, stride), 0)


@builtin("range", INTS, {"step": 1}, start=INT, stop=INT, step=INT)
def _range(trace: Trace, expr: Expr, start: Int, stop: Int, step: Int) -> tuple[Int, ...] | LongList:
    if isinstance(start, Term) and start.values:
        start = trace.known(start, expr)
    if isinstance(stop, Term) and stop.values:
        stop = trace.known(stop, expr)
    count = range_length(trace, expr, start, stop, step)
    if trace.too_many(count, trace.listed_lengths):
        position = trace.long_list(expr, count, limits.LIST_LENGTH)
        return LongList(count, position, T.add(start, T.mul(position, step)))
    length = trace.known(count, expr)
    check_length(expr, length)
    trace.spend(length, expr)
    return tuple(T.add(start, T.mul(k, step)) for k in range(length))


@builtin("strides", INTS, dims=INTS)
def _strides(trace: Trace, expr: Expr, dims: Sequence[Int]) -> tuple[Int, ...]:
    _check_axes(trace, expr, len(dims))
    return tuple(fit(trace, expr, stride) for stride in strides_of(dims))


@builtin("unravel", INTS, number=INT, extents=INTS)
def _unravel(trace: Trace, expr: Expr, number: Int, extents: Sequence[Int]) -> tuple[Int, ...]:
    """Row-major digits. The first is not wrapped, so a number that is too large runs past the end."""
    _check_axes(trace, expr, len(extents))
    digits = []
    for k in reversed(range(len(extents))):
        trace.hint(T.le(0, number))
        trace.hint(T.lt(number, T.product(extents[: k + 1])))
        digits.append(remainder(trace, expr, number, extents[k]) if k else number)
        number = T.div(number, extents[k])
    return tuple(reversed(digits))


@builtin("offset", INT, tensor=TENSOR, coordinates=INTS)
def _offset(trace: Trace, expr: Expr, tensor: Tensor, coordinates: Sequence[Int]) -> Int:
    """Where the element that the output has at these leading coordinates lies in `tensor`."""
    fits = len(coordinates) <= len(tensor.dims)
    trace.check(INDEX, fits, expr, "{} coordinates for {} axes", len(coordinates), len(tensor.dims))
    result: Int = 0
    for coordinate, extent, stride in zip(coordinates, tensor.dims, tensor.strides):
        if tensor.index < 0:
            trace.hint(T.le(0, coordinate))
            trace.hint(T.lt(coordinate, extent))
        result = fit(trace, expr, T.add(result, times(trace, expr, coordinate, stride)))
    return result
