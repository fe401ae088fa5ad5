"""Steps that change nothing, and only note for other jobs what the user's code did: its branches and its variables."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Term
from . import integers
from .debug import Site
from .quoting import condition_text
from .run import Branch
from .state import State
from .steps import Operation
from .values import Either, Wrapped, as_number, pair

SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
Comparison = tuple[str, int, int, int]  # predicate, two registers, bits


def decision(
    test: int, compared: Comparison | None, site: Site, loop: bool, order: Callable[[], tuple[int, int]]
) -> Operation:
    text = cache(lambda: condition_text(site, *order()))

    def step(s: State, r: list[Any]) -> None:
        s.site = site
        condition = pair(integers.condition(s, r[test]))[0]
        truth = s.trail.truth(condition)
        sides = None
        if compared and not any(type(s.present(r[k])) is tuple for k in compared[1:3]):
            left, right = integers.sides(s, compared[0], r[compared[1]], r[compared[2]], compared[3])
            sides = SYMBOLS[compared[0][-2:]], left[0], right[0]
        known = condition if truth is None else truth
        assigned = len(s.run.variables)
        s.run.branches.append(Branch(site.place, site.column, text(), s.trail.guard, known, loop, sides, assigned))

    return step


def switch(operand: int, bits: int, constants: list[int], site: Site) -> Operation:
    text = cache(lambda: condition_text(site))

    def step(s: State, r: list[Any]) -> None:
        s.site = site
        guard = s.trail.guard
        for constant in constants:
            (value, _), (wanted, _) = integers.sides(s, "eq", r[operand], constant, bits)
            test = integers.equal(value, wanted)
            shown, sides, assigned = f"{text()} == {constant}", ("==", value, wanted), len(s.run.variables)
            s.run.branches.append(Branch(site.place, site.column, shown, guard, test, False, sides, assigned))
            if test is True:
                break

    return step


def assignment(name: str, source: int, bits: int, kind: str, site: Site) -> Operation:
    """`kind` is the variable's sign, where the debug information gives it."""

    def step(s: State, r: list[Any]) -> None:
        if type(r[source]) not in (int, Term, Wrapped, Either):
            return
        value = pair(as_number(r[source]))[0]
        if isinstance(value, Term):
            s.run.names.setdefault(value, name)
        elif type(value) is not int:
            return
        low, high = s.trail.range(value)
        is_signed = kind == "signed" or (not kind and low < 0)
        lo, hi = integers.span(bits, is_signed)
        if not T.is_bool(value):
            held = value if lo <= low and high <= hi else integers.wrap(value, bits, is_signed)
            s.run.variables.append((name, site.place, s.trail.guard, held))

    return step
