"""What `compute` can do to elements, and the formulas that say what an output should equal."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import limits
from ..errors import BrcError, nearest


@dataclass(frozen=True)
class VectorOperation:
    sources: int
    numpy: Callable[..., Any]  # takes the module, then the sources' values
    writes_mask: bool = False  # one bit for each element, as AscendC's Compare
    reads_mask: bool = False  # its first source is such a mask
    pairs: bool = False  # it joins two floats into a complex number


def _ufuncs(sources: int, writes_mask: bool = False, **names: str) -> dict[str, VectorOperation]:
    def of(name: str) -> VectorOperation:
        return VectorOperation(sources, lambda np, *values: getattr(np, name)(*values), writes_mask)

    return {ours: of(theirs) for ours, theirs in names.items()}


OPERATIONS: dict[str, VectorOperation] = {
    "copy": VectorOperation(1, lambda np, x: x),
    **_ufuncs(1, abs="abs", neg="negative", exp="exp", log="log", sqrt="sqrt", sin="sin", cos="cos", tanh="tanh"),
    **_ufuncs(1, floor="floor", ceil="ceil", trunc="trunc", round="rint"),
    **_ufuncs(2, add="add", sub="subtract", mul="multiply", div="true_divide", pow="power", mod="mod"),
    **_ufuncs(2, min="minimum", max="maximum"),
    **_ufuncs(2, True, lt="less", le="less_equal", gt="greater", ge="greater_equal", eq="equal", ne="not_equal"),
    "select": VectorOperation(3, lambda np, mask, a, b: np.where(mask, a, b), reads_mask=True),
    "complex": VectorOperation(2, lambda np, real, imaginary: real + 1j * imaginary, pairs=True),
}

_SIGNS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow", ast.Mod: "mod"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
}


@dataclass(frozen=True)
class ValueFormula:
    """`op` is an operation, or `input` or `number` with the `value` that it stands for."""

    op: str
    parts: tuple[ValueFormula, ...] = ()
    value: float = 0

    @property
    def inputs(self) -> set[int]:
        return {int(self.value)} if self.op == "input" else {k for part in self.parts for k in part.inputs}


def parse_formula(text: str) -> ValueFormula:
    """From text such as `x0 * x1 + exp(x2)`. It is never executed."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise BrcError('this formula cannot be read; write one such as "x0 * x1 + x2"') from None
    return _formula(tree, 0)


def _formula(node: ast.expr, depth: int) -> ValueFormula:
    if depth > limits.PACK_NESTING:
        raise BrcError(f"this formula nests deeper than the limit of {limits.PACK_NESTING}")

    def applied(name: str, *parts: ast.expr) -> ValueFormula:
        if name not in OPERATIONS:
            raise BrcError(f"there is no operation `{name}`; {nearest(name, OPERATIONS)}")
        if len(parts) != OPERATIONS[name].sources:
            raise BrcError(f"`{name}` takes {OPERATIONS[name].sources} arguments, not {len(parts)}")
        return ValueFormula(name, tuple(_formula(part, depth + 1) for part in parts))

    match node:
        case ast.Name(id=name) if re.fullmatch(r"x[0-9]{1,2}", name):
            return ValueFormula("input", value=int(name[1:]))
        case ast.Name(id=name):
            raise BrcError(f"a formula has no `{name}`; its inputs are x0, x1 and so on")
        case ast.Constant(value=int(number) | float(number)) if abs(number) <= limits.EXTENT:
            return ValueFormula("number", value=number)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return applied("neg", operand)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _SIGNS:
            return applied(_SIGNS[type(sign)], left, right)
        case ast.Compare(left=left, ops=[relation], comparators=[right]) if type(relation) in _SIGNS:
            return applied(_SIGNS[type(relation)], left, right)
        case ast.IfExp(test=test, body=then, orelse=otherwise):
            return applied("select", test, then, otherwise)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return applied(name, *arguments)
    raise BrcError("a formula holds inputs, numbers, arithmetic, comparisons, and calls of the operations of `compute`")
