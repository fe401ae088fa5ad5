"""The violations of one run: the first of each name, with its place."""

from __future__ import annotations

from typing import Any

from ..evaluate.row import Violation
from ..language.values import Instruction


class Violations:
    def __init__(self) -> None:
        self.core: int | None = None
        self.step: int | None = None
        self.violations: dict[str, Violation] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.violations

    def add(self, name: str, text: str, i: Instruction | None = None, **facts: Any) -> None:
        """`facts` are the offset, what was expected and found, and any part of the place that differs from here."""
        if name in self.violations:
            return
        details = {
            "core": self.core,
            "step": self.step,
            "input": i.tensor.index if i and i.tensor.index >= 0 else None,
            "instruction": i.op if i else None,
            "offset": i.offset if i and _has_offset(i) else None,
            "expected": None,
            "found": None,
            **facts,
        }
        place = [f"{key} {details[key]}" for key in ("core", "step", "input") if details[key] is not None]
        if details["instruction"]:
            place.append(details["instruction"] + (f" at {i.expr.span}" if i else ""))
        self.violations[name] = Violation(name, f"{', '.join(place)}: {text}" if place else text, details)


def _has_offset(i: Instruction) -> bool:
    """It moves a run or a block between GM and UB."""
    return i.source is None and (i.tensor.is_output or not i.operands)
