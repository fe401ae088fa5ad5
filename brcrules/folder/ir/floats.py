"""Floating point. Constants are computed; a float made from a size is a fraction of terms, rounded as IEEE 754 does."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from ...symbolic import terms as T
from ...symbolic.terms import Int, Term
from . import integers
from .state import State
from .values import Either, Missing, NotModelled, Partial, Real, merge, pair

_DIGITS = {32: 24, 64: 53}
_FLOAT: dict[int, Any] = {32: np.float32, 64: np.float64}
_UNSIGNED: dict[int, Any] = {32: np.uint32, 64: np.uint64}
_OPERATIONS: dict[str, Any] = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide}
_OPERATIONS["frem"] = np.fmod
_RELATIONS: dict[str, Any] = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_OF_LIBM = """ceil floor trunc round rint nearbyint fabs copysign fmod fmin fmax sqrt cbrt hypot pow exp exp2 expm1
    log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc"""
_FUNCTIONS = frozenset(_OF_LIBM.split())
_C_NAMES = {"minnum": "fmin", "maxnum": "fmax"}  # of two of LLVM's intrinsics
_MOST_ROWS = 100
_MOST_EXPONENT = 120  # well inside the range of normal floats
UNMODELLED = Missing("this floating-point arithmetic on a value that depends on the case")


def _narrowed(x: Any, bits: int) -> float:
    if bits not in _FLOAT:
        raise NotModelled("a floating type other than float and double")
    with np.errstate(all="ignore"):
        return float(_FLOAT[bits](x))


def to_bits(x: float, bits: int) -> int:
    return int(_FLOAT[bits](_narrowed(x, bits)).view(_UNSIGNED[bits]))


def from_bits(pattern: int, bits: int) -> float:
    _narrowed(0, bits)  # refuses a width that is not modelled
    return float(_UNSIGNED[bits](pattern % (1 << bits)).view(_FLOAT[bits]))


def _each(s: State, apply: Callable[..., Any], *operands: Any) -> Any:
    """Apply to each alternative. A float that is not modelled gives another, which is a gap only if it is used."""
    for x in operands:
        missing = x.missing if type(x) is Partial else x
        if type(missing) is Missing and missing.reason:
            return missing
    present = [s.present(x) for x in operands]
    for k, x in enumerate(present):
        if type(x) is Either:
            arms = (_each(s, apply, *present[:k], arm, *present[k + 1 :]) for arm in (x.then, x.otherwise))
            return merge(x.test, *arms)
    return apply(*present)


def _fraction(s: State, x: Any) -> tuple[Int, Int] | None:
    """The exact value of a float, with a positive denominator."""
    if type(x) is float:
        return x.as_integer_ratio() if math.isfinite(x) else None
    if type(x) is not Real:
        return None
    if not x.digits:
        return x.top, x.bottom
    if not s.shows(T.le(0, x.top)):
        return None
    most, (least_bottom, most_bottom) = s.trail.range(x.top)[1], s.trail.range(x.bottom)
    if type(x.bottom) is int and x.bottom & (x.bottom - 1) == 0 and most <= 1 << x.digits:
        return x.top, x.bottom
    lowest, highest = -most_bottom.bit_length(), (most // max(least_bottom, 1)).bit_length()
    if max(-lowest, highest) > _MOST_EXPONENT:
        return None
    # One row for each exponent e, where 2^(e-1) <= value < 2^e. All rows count in the finest unit.
    scale = x.digits - lowest
    table: Int | None = None
    for exponent in range(highest, lowest - 1, -1):
        top, bottom = _scaled(x.top, x.bottom, x.digits - exponent)
        row = T.mul(_nearest_even(top, bottom), 1 << exponent - lowest)
        table = row if table is None else T.ite(T.lt(*_scaled(x.top, x.bottom, -exponent)), row, table)
    assert table is not None
    return table, 1 << scale


def _scaled(top: Int, bottom: Int, power: int) -> tuple[Int, Int]:
    return (T.mul(top, 1 << power), bottom) if power >= 0 else (top, T.mul(bottom, 1 << -power))


def _nearest_even(top: Int, bottom: Int) -> Int:
    if bottom == 1:
        return top
    whole, twice_rest = T.div(top, bottom), T.mul(T.mod(top, bottom), 2)
    return T.add(whole, T.ite(T.lt(bottom, T.add(twice_rest, T.mod(whole, 2))), 1, 0))


def _real(top: Int, bottom: Int, bits: int) -> Any:
    if isinstance(top, Term) or isinstance(bottom, Term):
        return Real(top, bottom, _DIGITS[bits])
    if bits == 32 and bottom == 1 and abs(top) >> 53:  # going through a double would round twice
        spare = abs(top).bit_length() - 24
        top = round(Fraction(top, 1 << spare)) << spare
    return _narrowed(top / bottom, bits)


def from_integer(s: State, value: Any, bits: int, is_signed: bool, float_bits: int) -> Any:
    _narrowed(0, float_bits)
    value, ideal = integers.read(s, value, bits, is_signed)
    if value is not ideal:
        integers.unchanged(s, T.eq(value, ideal), "a value that is converted to a float")
    if few := T.values(value):
        return _table(value, sorted(few), lambda one: _real(one, 1, float_bits))
    return _real(value, 1, float_bits)


def _table(x: Int, possible: Sequence[int], each: Callable[[int], float]) -> Any:
    """One float for each value that x can have."""
    table = each(possible[-1])
    for one in possible[:-1]:
        test = integers.equal(x, one)
        table = merge(test, each(one), table) if isinstance(test, Term) else each(one) if test else table
    return table


def binary(s: State, op: str, a: Any, b: Any, bits: int) -> Any:
    def apply(x: Any, y: Any) -> Any:
        if type(x) is float and type(y) is float:
            with np.errstate(all="ignore"):
                return _narrowed(_OPERATIONS[op](x, y), bits)
        left, right = _fraction(s, x), _fraction(s, y)
        if not left or not right or op == "frem" or (op == "fdiv" and not s.shows(T.le(1, right[0]))):
            return UNMODELLED
        if op == "fmul":
            return _real(T.mul(left[0], right[0]), T.mul(left[1], right[1]), bits)
        first, second = T.mul(left[0], right[1]), T.mul(right[0], left[1])
        if op == "fdiv":
            return _real(first, second, bits)
        return _real((T.add if op == "fadd" else T.sub)(first, second), T.mul(left[1], right[1]), bits)

    return _each(s, apply, a, b)


def resize(s: State, value: Any, bits: int) -> Any:
    def apply(x: Any) -> Any:
        if type(x) is float:
            return _narrowed(x, bits)
        if bits == 64:
            return x
        exact = _fraction(s, x)
        return _real(*exact, bits) if exact and bits in _DIGITS else UNMODELLED

    return _each(s, apply, value)


def compare(s: State, predicate: str, a: Any, b: Any) -> Any:
    def apply(x: Any, y: Any) -> Any:
        if any(type(z) is float and math.isnan(z) for z in (x, y)):
            return predicate[0] == "u"
        if predicate in ("ord", "uno"):
            return predicate == "ord"
        if type(x) is float and type(y) is float:
            return _RELATIONS[predicate[1:]](x, y)
        left, right = _fraction(s, x), _fraction(s, y)
        if not left or not right:
            return UNMODELLED
        return integers.COMPARE[predicate[1:]](T.mul(left[0], right[1]), T.mul(right[0], left[1]))

    return _each(s, apply, a, b)


def _whole(s: State, x: Any, upwards: bool) -> Int | None:
    """The floor or ceiling. A quotient of small enough integers never rounds onto or past an integer."""
    small = type(x) is Real and x.digits and s.within(x.top, 0, (1 << x.digits) - 1)
    exact = (x.top, x.bottom) if small else _fraction(s, x)
    return exact and (T.cdiv if upwards else T.div)(*exact)


def to_integer(s: State, value: Any, bits: int, is_signed: bool) -> Any:
    def apply(x: Any) -> Any:
        if type(x) is float:
            return integers.result(s, *[int(x) if math.isfinite(x) else 1 << 200] * 2, bits)
        whole = _whole(s, x, False) if type(x) is Real and s.shows(T.le(0, x.top)) else None
        return UNMODELLED if whole is None else whole

    whole = pair(integers.number(s, _each(s, apply, value)))[0]
    fits = T.within(whole, *integers.span(bits, is_signed))
    s.require("no_overflow", fits, f"a float does not fit {integers.type_name(bits, is_signed)}")
    return integers.result(s, whole, whole, bits)


def times_power_of_two(bits: int, s: State, value: Any, exponent: Any) -> Any:
    power = integers.read(s, exponent, 32, True)[0]
    if isinstance(power, Term):
        return UNMODELLED
    with np.errstate(all="ignore"):
        return _each(s, lambda x: _narrowed(np.ldexp(x, power), bits) if type(x) is float else UNMODELLED, value)


def has_function(name: str) -> bool:
    return name in _FUNCTIONS or name in _C_NAMES


def _in_libm(name: str, bits: int, *operands: float) -> float:
    """The C library gives the same last bit as in the native build, which NumPy does not."""
    _narrowed(0, bits)  # refuses a width that is not modelled
    kind = ctypes.c_float if bits == 32 else ctypes.c_double
    prototype = ctypes.CFUNCTYPE(kind, *[kind] * len(operands))
    return float(prototype((_C_NAMES.get(name, name) + "f" * (bits == 32), _libm()))(*operands))


@cache
def _libm() -> ctypes.CDLL:
    return ctypes.CDLL("libm.so.6")


def function(s: State, name: str, operands: list[Any], bits: int) -> Any:
    def apply(*xs: Any) -> Any:
        if all(type(x) is float for x in xs):
            return _in_libm(name, bits, *xs)
        if name in ("ceil", "floor"):
            whole = _whole(s, xs[0], name == "ceil")
            return UNMODELLED if whole is None else Real(whole, 1, 0)
        x, *others = xs  # a small number, such as that of the cores, is taken value by value
        lo, hi = s.trail.range(x.top) if type(x) is Real and x.bottom == 1 else (0, _MOST_ROWS)
        if lo < 0 or hi >= _MOST_ROWS:
            return UNMODELLED
        return _table(x.top, range(lo, hi + 1), lambda one: apply(float(one), *others))

    return _each(s, apply, *operands)


def is_of_class(s: State, value: Any, mask: int) -> Any:
    """std::isnan and its kin. The mask's bits are two NaNs, then the classes from minus to plus infinity."""

    def apply(x: Any) -> Any:
        if type(x) is not float:
            return UNMODELLED
        if math.isnan(x):
            return bool(mask & 3)
        away = 3 if math.isinf(x) else 0 if x == 0 else 2
        return bool(mask >> (6 + away if math.copysign(1, x) > 0 else 5 - away) & 1)

    return _each(s, apply, value)
