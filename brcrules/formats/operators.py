"""The operator that a case file is for: what it returns, which attributes it gets, and which data suits it.

Where no profile tells, its name does, by the patterns in `rules/operator-names.json`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ..case import Case, Shape, broadcast_shape
from ..dtypes import SIZES
from ..errors import BrcError
from ..files import RULES, read_json
from ..profiles import Attribute, Operator, Variant, bundled_profile


@cache
def _known() -> Any:
    return read_json(RULES / "operator-names.json")


def check_operator_name(operator: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", operator):
        raise BrcError(f"the operator must be a name such as Add or floor_div, not {operator!r:.60}")


def snake_case(operator: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", operator).lower()


def camel_case(operator: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in operator.split("_"))


def _family(operator: str) -> str:
    """One spelling for an operator, whether it is named as a kernel, an ACLNN call or a function of torch."""
    return snake_case(operator.rpartition(".")[2]).removeprefix("aclnn_").removeprefix("inplace_")


def unlike_numpy(operator: str, case: Case) -> str | None:
    """A warning, if the operator would align these shapes in its own way."""
    family = _family(operator)
    if family in _known()["outer_products"]:
        return f"`{operator}` is an outer product, not a NumPy broadcast"
    alignment = _known()["alignment"].get(family)
    if alignment and len({len(shape) for shape in case.shapes if math.prod(shape) != 1}) > 1:
        return f"`{operator}` {alignment}, but the case is read as a NumPy broadcast"
    return None


def bench_dtypes(operator: str | None) -> list[str]:
    """The dtypes that cann-bench's task of this name lists, or else those that its reference functions can run."""
    bench = _known()["cann-bench"]
    return list(bench["tasks"].get(_family(operator or ""), bench["dtypes"]))


def _numpy_output(case: Case) -> Shape:
    return broadcast_shape(case.shapes)


@dataclass(frozen=True)
class Recipient:
    """The operator that cases are written for."""

    name: str
    profile: Operator | None = None  # its dtypes and attributes, where they are known
    # The parameters that reach the operator as attributes, each with its default.
    attribute_params: Mapping[str, int] = field(default_factory=dict)
    broadcast: Callable[[Case], Shape] = _numpy_output  # raises BrcError for shapes that the operator cannot align

    @classmethod
    def of(cls, operator: str | Recipient) -> Recipient:
        """A bare name gets the bundled profile of that name, if there is one."""
        recipient = cls(operator, bundled_profile(_family(operator))) if isinstance(operator, str) else operator
        check_operator_name(recipient.name)
        return recipient

    def variant(self, case: Case) -> Variant | None:
        return self.profile.variant_for(case) if self.profile else None

    def output_shape(self, case: Case) -> Shape | None:
        try:
            return self.broadcast(case)
        except BrcError:
            return None

    def output_dtypes(self, case: Case) -> tuple[str, ...]:
        """The profile's; else bool for a comparison, or the widest input, complex before float before integer."""
        variant = self.variant(case)
        if variant and variant.outputs:
            return variant.outputs
        if re.fullmatch(_known()["bool_output"], _family(self.name)):
            return ("bool",)
        return (max(case.dtypes, key=lambda d: ("complex" in d, "float" in d, SIZES[d], d != "bool")),)

    def attributes(self, case: Case) -> dict[str, Attribute]:
        """In the order of the operator's definition. A parameter of the case wins over a default."""
        defaults = {**(self.profile.attributes if self.profile else {}), **self.attribute_params}
        return {name: case.params.get(name, default) for name, default in defaults.items()}

    def value_ranges(self, case: Case) -> list[tuple[float, float]]:
        """For each input, values that give a varied output, so that an element from the wrong place shows."""
        family = _family(self.name)
        roles = next((roles for names, roles in _known()["inputs"].items() if re.fullmatch(names, family)), ["any"])
        found = []
        for position, dtype in enumerate(case.dtypes):
            ranges = _known()["ranges"][roles[min(position, len(roles) - 1)]]
            kind = "float" if "float" in dtype else dtype.rstrip("0123456789")
            low, high = ranges.get(dtype) or ranges[kind]
            found.append((low, high))
        return found
