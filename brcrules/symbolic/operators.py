"""The integer operators, each with all of its readings: Python, ranges, NumPy, the solver and C++.

Every other built-in is composed of these. Division by zero gives 0 in each reading, so that an operator
is total; the check that goes with it is what makes the case an error.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Range = tuple[int, int]


@dataclass(frozen=True)
class Cpp:
    """An operator in exported C++."""

    body: str  # of a function of `a` and `b`. After a failure it still gives a value within the operator's bounds.
    infix: str = ""  # stands for that function where nothing overflows, and a division has a >= 0 and b > 0


@dataclass(frozen=True)
class IntegerOperator:
    apply: Callable[[int, int], int]
    bounds: Callable[[Range, Range], Range]
    numpy: Callable[[Any, Any, Any], Any]  # (the numpy module, a, b)
    cpp: Cpp
    # What the solver is told of the result `r`, with `q` for `a // b`. Polynomials need no such relation.
    relation: Callable[[Any, Any, Any, Any], Any] | None = None


def _div(a: int, b: int) -> int:
    return a // b if b else 0


def _cdiv(a: int, b: int) -> int:
    return -(-a // b) if b else 0


def _corners(apply: Callable[[int, int], int]) -> Callable[[Range, Range], Range]:
    """Bounds of an operator that is monotonic in each operand while the second keeps its sign."""

    def bounds(a: Range, b: Range) -> Range:
        seconds = b if b[0] > 0 else [*b, *(v for v in (-1, 0, 1) if b[0] < v < b[1])]
        results = [apply(x, y) for x in a for y in seconds]
        return min(results), max(results)

    return bounds


def _product_bounds(a: Range, b: Range) -> Range:
    corners = (a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1])
    return min(corners), max(corners)


def _mod_bounds(a: Range, b: Range) -> Range:
    high = max(0, b[1] - 1)
    return min(0, b[0] + 1), min(high, a[1]) if a[0] >= 0 else high


def _by_sign(b: Any, positive: Any, negative: Any, zero: Any) -> Any:
    return ((b <= 0) | positive) & ((b >= 0) | negative) & ((b != 0) | zero)


def _is_floor(r: Any, a: Any, b: Any) -> Any:
    return _by_sign(b, (r * b <= a) & (a < r * b + b), (r * b >= a) & (a > r * b + b), r == 0)


def _is_remainder(r: Any, a: Any, b: Any, q: Any) -> Any:
    exact = r == a - q * b
    return _by_sign(b, exact & (r >= 0) & (r < b), exact & (r <= 0) & (r > b), r == 0)


def _cpp_checked(name: str, infix: str, upwards: str) -> Cpp:
    return Cpp(f"int64_t r;\nreturn __builtin_{name}_overflow(a, b, &r) ? overflow({upwards}) : r;", infix)


def _cpp_division(positive: str, by_minus_one: str, signed: str, infix: str = "") -> Cpp:
    rare = f"if (b == 0) return zero_divisor();\nif (b == -1) return {by_minus_one};"
    return Cpp(f"if (__builtin_expect(a > 0 && b > 0, 1)) return {positive};\n{rare}\nreturn {signed};", infix)


OPERATORS = {
    "add": IntegerOperator(
        lambda a, b: a + b,
        lambda a, b: (a[0] + b[0], a[1] + b[1]),
        lambda np, a, b: a + b,
        _cpp_checked("add", "+", "b > 0"),
    ),
    "sub": IntegerOperator(
        lambda a, b: a - b,
        lambda a, b: (a[0] - b[1], a[1] - b[0]),
        lambda np, a, b: a - b,
        _cpp_checked("sub", "-", "b < 0"),
    ),
    "mul": IntegerOperator(
        lambda a, b: a * b,
        _product_bounds,
        lambda np, a, b: a * b,
        _cpp_checked("mul", "*", "(a < 0) == (b < 0)"),
    ),
    "div": IntegerOperator(
        _div,
        _corners(_div),
        lambda np, a, b: np.floor_divide(a, b),
        _cpp_division("a / b", "sub(0, a)", "a / b - (a % b != 0 && (a < 0) != (b < 0))", "/"),
        lambda r, a, b, q: _is_floor(r, a, b),
    ),
    "cdiv": IntegerOperator(
        _cdiv,
        _corners(_cdiv),
        lambda np, a, b: -np.floor_divide(-a, b),
        _cpp_division("(a - 1) / b + 1", "sub(0, a)", "a / b + (a % b != 0 && (a < 0) == (b < 0))"),
        lambda r, a, b, q: _is_floor(-r, -a, b),
    ),
    "mod": IntegerOperator(
        lambda a, b: a % b if b else 0,
        _mod_bounds,
        lambda np, a, b: np.remainder(a, b),
        _cpp_division("a % b", "0", "a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b", "%"),
        _is_remainder,
    ),
    "min": IntegerOperator(
        min,
        lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
        lambda np, a, b: np.minimum(a, b),
        Cpp("return a < b ? a : b;"),
        lambda r, a, b, q: (r <= a) & (r <= b) & ((r >= a) | (r >= b)),
    ),
    "max": IntegerOperator(
        max,
        lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
        lambda np, a, b: np.maximum(a, b),
        Cpp("return a < b ? b : a;"),
        lambda r, a, b, q: (r >= a) & (r >= b) & ((r <= a) | (r <= b)),
    ),
}
