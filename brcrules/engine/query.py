"""A set of formulas as SMT-LIB text. Atoms are renumbered, so that equal problems from different places are one."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache

from ..symbolic.polynomial import Formula, Monomial, Poly
from .encode import Encoder

_VAST = 1 << 200  # no proof needs a bound past this, and Z3 labours over such numbers
_HIGHEST_POWER = 4
_PRODUCT = re.compile(r"x\d+(?:\*\d+)+")
_COMPARISONS = {"ge": ">=", "eq": "=", "ne": "distinct"}


def number(n: int) -> str:
    return str(n) if n >= 0 else f"(- {-n})"


@cache
def name(monomial: Monomial) -> str:
    return "x" + "*".join(map(str, monomial))


def comparison(op: str, terms: Iterable[tuple[Monomial, int]]) -> str:
    constant, parts = 0, []
    for monomial, factor in sorted(terms):
        if monomial:
            parts.append(name(monomial) if factor == 1 else f"(* {number(factor)} {name(monomial)})")
        else:
            constant = factor
    total = parts[0] if len(parts) == 1 else f"(+ {' '.join(parts)})"
    return f"({_COMPARISONS[op]} {total} {number(-constant)})"


def text_of(formula: Formula) -> str:
    """A small formula whose atoms are numbered already."""
    if formula.op in _COMPARISONS:
        return comparison(formula.op, formula.poly.terms.items())
    if not formula.parts:
        return "true" if formula.op == "and" else "false"
    return f"({formula.op} {' '.join(map(text_of, formula.parts))})"


class Query:
    """Is this conjunction satisfiable? `text` states it, but for the declarations of its names.

    Unless the query is `exact`, it leaves out what rarely matters and would keep it from matching others: upper
    bounds (kept if `bounded`), and the difference between factors that only ever occur together.
    """

    def __init__(self, encoder: Encoder, formulas: Sequence[Formula], bounded: bool, exact: bool = False) -> None:
        self._encoder, self._bounded = encoder, bounded or exact
        self._uses: dict[Formula, int] = {}
        for formula in formulas:
            self._count(formula)
        leaves = [f for f in self._uses if f.op not in ("and", "or")]
        originals = list(dict.fromkeys(m for leaf in leaves for m in leaf.poly.terms if m))
        self.groups = self._groups(originals, exact)  # the encoder's atoms behind each of ours
        numbers = {group[0]: k for k, group in enumerate(self.groups)}
        self._renamed = {m: tuple(sorted([numbers[a] for a in m if a in numbers])) for m in [(), *originals]}
        self.flags = [k for k, group in enumerate(self.groups) if encoder.atoms[group[0]].is_bool]
        self.products = list(dict.fromkeys(m for m in self._renamed.values() if len(m) > 1))
        self._leaves, self._numbers = leaves, numbers
        self._lines = [self.bounds((k,)) for k in range(len(self.groups)) if k not in self.flags]
        self._lines += map(self.bounds, self.products)
        self._shown: dict[Formula, str] = {}
        for formula in formulas:
            self._lines.append(f"(assert {self._show(formula)})\n")
        self.text = "".join(self._lines)

    def _count(self, formula: Formula) -> None:
        self._uses[formula] = self._uses.get(formula, 0) + 1
        if self._uses[formula] == 1:
            for part in formula.parts:
                self._count(part)

    def _groups(self, monomials: list[Monomial], exact: bool) -> list[Monomial]:
        places: dict[int, list[int]] = {}
        for k, monomial in enumerate(monomials):
            for atom in monomial:
                places.setdefault(atom, []).append(k)
        groups: dict[object, list[int]] = {}
        for atom, where in places.items():
            term = self._encoder.atoms[atom]
            alone = exact or term.lo < 1 or term.values or len(set(where)) < len(where)
            groups.setdefault(atom if alone else tuple(where), []).append(atom)
        return [tuple(group) for group in groups.values()]

    def _show(self, formula: Formula) -> str:
        if formula in self._shown:
            return self._shown[formula]
        op = formula.op
        if op in _COMPARISONS:
            text = comparison(op, [(self._renamed[m], factor) for m, factor in formula.poly.terms.items()])
        elif op in ("flag", "unflag"):
            text = f"f{self._renamed[next(iter(formula.poly.terms))][0]}"
            text = text if op == "flag" else f"(not {text})"
        elif not formula.parts:
            text = text_of(formula)
        else:
            text = f"({op} {' '.join([self._show(part) for part in formula.parts])})"
            if self._uses[formula] > 1:
                label = f"b{len(self._lines)}"
                self._lines.append(f"(assert (=> {label} {text}))\n")
                text = label
        self._shown[formula] = text
        return text

    def range(self, monomial: Monomial) -> tuple[int | None, int | None]:
        """The bounds that this query states for an atom or a product, or that follow from those of its factors."""
        if len(monomial) > 1 and monomial not in self.products:
            # Nothing may be used that is not in the text, or equal texts could have different answers.
            lows, highs = zip(*(self.range((atom,)) for atom in monomial))
            if None in lows or min(lows) < 0:
                return None, None
            return math.prod(lows), None if None in highs else math.prod(highs)
        low, high = self._encoder.range(tuple(sorted([atom for k in monomial for atom in self.groups[k]])))
        if self._bounded:
            return None if low < -_VAST else min(low, _VAST), None if high > _VAST else high
        return min(low, 2) if low >= 0 else None, None

    def values(self, atom: int) -> list[int]:
        """An atom's possible values, if they are few."""
        return sorted(self._encoder.atoms[self.groups[atom][0]].values or ())

    def bounds(self, monomial: Monomial) -> str:
        x = name(monomial)
        if len(monomial) == 1 and (few := self.values(monomial[0])):
            if few[-1] - few[0] >= len(few):
                return f"(assert (or {' '.join(f'(= {x} {number(value)})' for value in few)}))\n"
            return f"(assert (<= {number(few[0])} {x} {number(few[-1])}))\n"
        low, high = self.range(monomial)
        if low is None:
            return "" if high is None else f"(assert (<= {x} {number(high)}))\n"
        return f"(assert (<= {number(low)} {x}{'' if high is None else ' ' + number(high)}))\n"

    def with_true_products(self) -> str:
        """In `text` each product is an unknown of its own, which can only admit more models."""
        return _PRODUCT.sub(lambda product: f"(* {product[0].replace('*', ' x')})", self.text)

    @property
    def is_tame(self) -> bool:
        """On high powers or vast numbers, Z3's nonlinear solver can run on past all of its limits."""
        powers = (product.count(atom) for product in self.products for atom in product)
        numbers = (abs(factor) for leaf in self._leaves for factor in leaf.poly.terms.values())
        return max(powers, default=1) <= _HIGHEST_POWER and max(numbers, default=0) <= _VAST

    def polys(self, op: str = "") -> list[Poly]:
        """Each polynomial that is compared with 0, or that is compared by `op`."""
        compared = (leaf.poly for leaf in self._leaves if leaf.op in _COMPARISONS and op in ("", leaf.op))
        return [Poly({self._renamed[m]: factor for m, factor in poly.terms.items()}) for poly in compared]

    def twins(self) -> dict[int, Poly]:
        found = {}
        for k, group in enumerate(self.groups):
            twin = self._encoder.twin(group[0]) if len(group) == 1 else None
            if twin is not None and all(m in self._renamed for m in twin.terms):
                found[k] = Poly({self._renamed[m]: factor for m, factor in twin.terms.items()})
        return found
