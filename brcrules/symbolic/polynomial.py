"""Polynomials over numbered atoms, and formulas about them with negation pushed to the leaves."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

Monomial = tuple[int, ...]  # sorted atoms; () is the constant


def times(a: Monomial, b: Monomial) -> Monomial:
    return tuple(sorted(a + b)) if a and b else a or b


def over(a: Monomial, b: Monomial) -> Monomial | None:
    """`a / b`, if it is exact."""
    rest = list(a)
    for atom in b:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def common(a: Monomial, b: Monomial) -> Monomial:
    rest, shared = list(b), []
    for atom in a:
        if atom in rest:
            rest.remove(atom)
            shared.append(atom)
    return tuple(shared)


class Poly:
    """Comparing two gives a Formula, so that an operator's relation can be written as plain arithmetic."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms

    @staticmethod
    def of(x: Poly | Monomial | int) -> Poly:
        return x if isinstance(x, Poly) else Poly({x: 1} if isinstance(x, tuple) else {(): x} if x else {})

    def _plus(self, other: Poly | int, sign: int) -> Poly:
        terms = dict(self.terms)
        for monomial, factor in Poly.of(other).terms.items():
            if total := terms.get(monomial, 0) + sign * factor:
                terms[monomial] = total
            else:
                del terms[monomial]
        return Poly(terms)

    def __add__(self, other: Poly | int) -> Poly:
        return self._plus(other, 1)

    def __sub__(self, other: Poly | int) -> Poly:
        return self._plus(other, -1)

    def __neg__(self) -> Poly:
        return Poly({monomial: -factor for monomial, factor in self.terms.items()})

    def __mul__(self, other: Poly | int) -> Poly:
        terms: dict[Monomial, int] = {}
        for b, y in Poly.of(other).terms.items():
            for a, x in self.terms.items():
                monomial = times(a, b)
                terms[monomial] = terms.get(monomial, 0) + x * y
        return Poly({monomial: factor for monomial, factor in terms.items() if factor})

    def __ge__(self, other: Poly | int) -> Formula:
        return literal("ge", self - other)

    def __le__(self, other: Poly | int) -> Formula:
        return literal("ge", Poly.of(other) - self)

    def __gt__(self, other: Poly | int) -> Formula:
        return literal("ge", self - other - 1)

    def __lt__(self, other: Poly | int) -> Formula:
        return literal("ge", Poly.of(other) - self - 1)

    def __eq__(self, other: Any) -> Formula:  # type: ignore[override]
        return literal("eq", self - other)

    def __ne__(self, other: Any) -> Formula:  # type: ignore[override]
        return literal("ne", self - other)

    @property
    def key(self) -> frozenset[tuple[Monomial, int]]:
        return frozenset(self.terms.items())

    def split(self, divisor: Monomial) -> tuple[Poly, Poly]:
        """(quotient, remainder): the terms that `divisor` divides, divided by it, and the others."""
        quotient, remainder = {}, {}
        for monomial, factor in self.terms.items():
            if (rest := over(monomial, divisor)) is None:
                remainder[monomial] = factor
            else:
                quotient[rest] = factor
        return Poly(quotient), Poly(remainder)

    def content(self) -> Monomial:
        """The monomial that divides every term."""
        shared = None
        for monomial in self.terms:
            shared = monomial if shared is None else common(shared, monomial)
            if not shared:
                break
        return shared or ()


class Formula:
    """`ge`, `eq` and `ne` compare `poly` with 0; `flag` and `unflag` test its atom; `and` and `or` join `parts`."""

    __slots__ = ("atoms", "op", "parts", "poly")

    def __init__(self, op: str, poly: Poly, parts: tuple[Formula, ...] = ()) -> None:
        self.op, self.poly, self.parts = op, poly, parts
        self.atoms: frozenset[int] = frozenset().union(*poly.terms, *[part.atoms for part in parts])

    def __and__(self, other: Formula) -> Formula:
        return join("and", (self, other))

    def __or__(self, other: Formula) -> Formula:
        return join("or", (self, other))


ZERO = Poly({})
TRUE, FALSE = Formula("and", ZERO), Formula("or", ZERO)


def literal(op: str, poly: Poly) -> Formula:
    terms = poly.terms
    constant = terms.get((), 0)
    divisor = math.gcd(*[factor for monomial, factor in terms.items() if monomial])
    if divisor == 0:
        return TRUE if {"ge": constant >= 0, "eq": constant == 0, "ne": constant != 0}[op] else FALSE
    if divisor > 1:
        if op != "ge" and constant % divisor:
            return TRUE if op == "ne" else FALSE
        poly = Poly({monomial: factor // divisor for monomial, factor in terms.items() if factor // divisor})
    return Formula(op, poly)


def join(op: str, parts: Iterable[Formula]) -> Formula:
    neutral, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    kept: dict[Formula, None] = {}
    for part in parts:
        if part is decisive:
            return decisive
        if part.op == op:
            kept.update(dict.fromkeys(part.parts))
        else:
            kept[part] = None
    return Formula(op, ZERO, tuple(kept)) if len(kept) > 1 else next(iter(kept), neutral)
