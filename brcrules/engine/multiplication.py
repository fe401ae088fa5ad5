"""Truths about multiplication that the linear form of a query has forgotten, chosen by what its model gets wrong.

Nearly all are instances of one law: for w >= 0, `a >= t` gives `w * a >= w * t`, and so does `<=`. Every lemma
holds for all integers, whatever the query says, so adding one can never make a satisfiable query unsatisfiable.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from ..symbolic.polynomial import FALSE, Formula, Monomial, Poly, common, join, over, times
from .query import Query

_NEAR_ZERO = (-2, -1, 0, 1, 2)
_PER_ROUND = 100

Scaling = tuple[Monomial, Poly, Sequence[int]]  # z, a, and the values of t to try


class Laws:
    def __init__(self, query: Query) -> None:
        self.query = query
        self.polys = list({poly.key: poly for poly in query.polys()}.values())
        self._equations = [poly for poly in query.polys("eq") if len(poly.terms) > 1]
        self._rounds = 0
        self.twins = query.twins()
        self.products = dict.fromkeys(query.products)
        self.model: Mapping[Monomial, int] = {}
        self._factor_lemmas: dict[Monomial, list[Formula]] = {}
        self._nested = [scaling for poly in self.polys for scaling in _horner(poly)]

    def against(self, model: Mapping[Monomial, int]) -> tuple[list[Formula], list[Monomial]]:
        """Lemmas that the model breaks, and the products that they bring in. The cheaper kinds come first."""
        self.model = model
        if self.model_is_true():
            return [], []
        self._factor_lemmas |= {m: list(self._of_factors(m)) for m in self.products if m not in self._factor_lemmas}
        found = [lemma for lemmas in self._factor_lemmas.values() for lemma in lemmas if not self._holds(lemma)]
        found += self._scaled([*self._peeled(), *self._nested, *self._pairs(near=True)])
        self._rounds += 1
        found += self._equations_scaled() if self._rounds > 2 else []
        found = found or self._scaled(self._pairs(near=False)) or self._scaled(self._multiples())
        new = list(
            dict.fromkeys(m for lemma in found for m in _monomials(lemma) if len(m) > 1 and m not in self.products)
        )
        self.products.update(dict.fromkeys(new))
        return found, new

    def model_is_true(self) -> bool:
        return all(self._value(m) == math.prod(self.model.get((atom,), 0) for atom in m) for m in self.products)

    def _value(self, monomial: Monomial) -> int:
        value = self.model.get(monomial)
        return math.prod([self.model.get((atom,), 0) for atom in monomial]) if value is None else value

    def _sum(self, poly: Poly, z: Monomial = ()) -> int:
        return sum([factor * self._value(times(m, z)) for m, factor in poly.terms.items()])

    def _holds(self, formula: Formula) -> bool:
        if formula.op in ("and", "or"):
            return (all if formula.op == "and" else any)(map(self._holds, formula.parts))
        value = self._sum(formula.poly)
        return value >= 0 if formula.op == "ge" else (value == 0) == (formula.op == "eq")

    def _below(self, monomial: Monomial, least: int) -> Formula:
        """That the monomial is below `least`, unless its stated range rules that out."""
        low = self.query.range(monomial)[0]
        return FALSE if low is not None and low >= least else Poly.of(monomial) < least

    def _of_factors(self, monomial: Monomial) -> Iterator[Formula]:
        """What the signs of its factors say of a product, and how it compares with the product of their twins."""
        product, factors = Poly.of(monomial), [Poly.of((atom,)) for atom in dict.fromkeys(monomial)]
        negative, small = (join("or", [self._below((atom,), least) for atom in monomial]) for least in (0, 1))
        if small is not FALSE:
            yield join("and", [x != 0 for x in factors]) | (product == 0)
            yield negative | (product >= 0)
        yield small | join("and", [product >= x for x in factors])
        yield join("or", [x != 1 for x in factors]) | (product == 1)
        pairs = [(Poly.of((atom,)), self.twins[atom]) for atom in monomial if atom in self.twins]
        if pairs:
            other = Poly.of(tuple(atom for atom in monomial if atom not in self.twins))
            for _, twin in pairs:
                other *= twin
            above = join("or", [x > twin for x, twin in pairs])
            yield join("or", [x != twin for x, twin in pairs]) | (product == other)
            yield negative | above | (product <= other)
            yield small | above | join("and", [x >= twin for x, twin in pairs]) | (product < other)

    def _scaled(self, candidates: Iterable[Scaling]) -> list[Formula]:
        found: list[Formula] = []
        for z, a, thresholds in candidates:
            if len(found) >= _PER_ROUND:
                break
            size, value, result = self._value(z), self._sum(a), self._sum(a, z)
            if result == size * value:
                continue
            least = max(-1, min(1, size))
            if size == 0 or (size == 1 and not thresholds[0] <= value <= thresholds[-1]):
                found.append((Poly.of(z) != size) | (a * Poly.of(z) == a * size))
            # With w = z - 1, or w = -1 - z for a negative z: w >= 0, so w * (a - t) has the sign of a - t.
            gaps = [(t, least * (result - size * t) - (value - t)) for t in thresholds if least]
            too_low = any(value >= t and gap < 0 for t, gap in gaps)
            too_high = any(value <= t and gap > 0 for t, gap in gaps)
            if too_low or too_high:
                w = Poly.of(z) * least - 1
                scaled, wrong_sign = a * w, self._below(z, 1) if least > 0 else w < 0
                found += [wrong_sign | (a < t) | (scaled >= w * t) for t in (thresholds if too_low else ())]
                found += [wrong_sign | (a > t) | (scaled <= w * t) for t in (thresholds if too_high else ())]
        return found

    def _peeled(self) -> Iterator[Scaling]:
        """Each product as one factor times the rest. A factor with few values makes it exactly linear."""
        uses = Counter(atom for m in self.products for atom in m)
        for monomial in self.products:
            rests = {atom: over(monomial, (atom,)) or () for atom in monomial}
            few = [atom for atom in rests if self.query.values(atom)]
            known = [atom for atom, rest in rests.items() if len(rest) == 1 or rest in self.products]
            for atom in few[:1] or known or [min(rests, key=uses.__getitem__)]:
                ends = [end for end in self.query.range((atom,)) if end is not None and end > 2]
                yield rests[atom], Poly.of((atom,)), self.query.values(atom) or [0, 1, 2, *ends]

    def _pairs(self, near: bool) -> Iterator[Scaling]:
        """Products with a common factor are ordered as their other factors are. `near`: those are known already."""
        for a, b in combinations(self.products, 2):
            if z := common(a, b):
                x, y = over(a, z) or (), over(b, z) or ()
                if near == all(len(m) < 2 or m in self.products for m in (x, y)):
                    yield z, Poly.of(x) - Poly.of(y), _NEAR_ZERO if x and y else (-1, 0, 1)

    def _equations_scaled(self) -> list[Formula]:
        """`r = a - b * q` gives `r * z = a * z - b * q * z`, which is worth saying where most of these are known."""
        found = []
        for poly in self._equations:
            if self._sum(poly) == 0:
                for z in dict.fromkeys(over(product, m) for m in poly.terms if m for product in self.query.products):
                    new = sum(len(p := times(m, z or ())) > 1 and p not in self.products for m in poly.terms)
                    if z and new <= 1 and self._sum(poly, z) != 0:
                        found.append((poly != 0) | (poly * Poly.of(z) == 0))
        return found[:_PER_ROUND]

    def _multiples(self) -> Iterator[Scaling]:
        """A comparison of the query, multiplied through by whatever turns one of its terms into a known product."""
        for poly in self.polys:
            atoms = {atom for m in poly.terms for atom in m}
            if len(poly.terms) > 1:
                for z in dict.fromkeys(over(product, m) for m in poly.terms if m for product in self.products):
                    unknown = (len(p := times(m, z or ())) > 1 and p not in self.products for m in poly.terms)
                    if z and atoms.isdisjoint(z) and sum(unknown) <= 2:
                        yield z, poly, (-1, 0)


def _horner(poly: Poly) -> Iterator[Scaling]:
    """The nested form z * (z' * (...) + ...) + ..., which is how an offset is compared with a size."""
    uses = Counter(atom for m in poly.terms for atom in dict.fromkeys(m))
    for atom, count in uses.most_common(1):
        if count > 1:
            multiples, rest = poly.split((atom,))
            shared = multiples.content()
            inner = multiples.split(shared)[0]
            yield times((atom,), shared), inner, (-1, 0, 1)
            yield from _horner(inner)
            yield from _horner(rest)


def _monomials(formula: Formula) -> Iterator[Monomial]:
    yield from formula.poly.terms
    for part in formula.parts:
        yield from _monomials(part)
