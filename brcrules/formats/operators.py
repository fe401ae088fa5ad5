"""What an operator's name tells: how it aligns its inputs, what it returns, and which data is safe for it."""

from __future__ import annotations

import math
import re

from ..case import Case
from ..dtypes import SIZES
from ..errors import BrcError

_OWN_ALIGNMENT = {
    "select": "aligns its condition on the left",
    "bias_add": "aligns its bias on the channel axis",
    "scale": "aligns its scale on the axis that an attribute names",
}
_OUTER_PRODUCTS = ("ger", "outer")
_PREDICATE = re.compile(r"(less|greater|not)(_equal)?|equal|is_close|logical_\w+|(lt|le|gt|ge|eq|ne)(_tensor)?")
_DIVISION = re.compile(r"(^|_)(x?div[a-z]*|f?mod|remainder|pow)(_|$)")


def check_operator_name(operator: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", operator):
        raise BrcError(f"the operator must be a name such as Add or floor_div, not {operator!r:.60}")


def snake_case(operator: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", operator).lower()


def camel_case(operator: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in operator.split("_"))


def _family(operator: str) -> str:
    """`aclnnBiasAdd`, `BiasAdd` and `torch.bias_add` are one operator."""
    return snake_case(operator.rpartition(".")[2]).removeprefix("aclnn_").removeprefix("inplace_")


def unlike_numpy(operator: str, case: Case) -> str | None:
    """A warning, if the operator would align these shapes in its own way."""
    family = _family(operator)
    if family in _OUTER_PRODUCTS:
        return f"`{operator}` is an outer product, not a NumPy broadcast"
    if family in _OWN_ALIGNMENT and len({len(shape) for shape in case.shapes if math.prod(shape) != 1}) > 1:
        return f"`{operator}` {_OWN_ALIGNMENT[family]}, but the case is read as a NumPy broadcast"
    return None


def output_dtype(operator: str, case: Case) -> str:
    """bool for a comparison; else the widest input, complex before float before integer."""
    if _PREDICATE.fullmatch(_family(operator)):
        return "bool"
    return max(case.dtypes, key=lambda d: ("complex" in d, "float" in d, SIZES[d], d != "bool"))


def value_ranges(operator: str, case: Case) -> list[tuple[int, int]]:
    """Small values that each dtype holds, with no zero in a divisor."""
    positive = _DIVISION.search(_family(operator))
    return [
        (1 if positive else 0 if dtype == "bool" or dtype.startswith("uint") else -2, 1 if dtype == "bool" else 2)
        for dtype in case.dtypes
    ]
