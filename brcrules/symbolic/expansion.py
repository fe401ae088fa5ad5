"""Multiplies terms out into polynomials. Whatever is not a sum or a product becomes a numbered atom."""

from __future__ import annotations

from . import terms as T
from .naming import is_aligned_size, is_searched_value
from .operators import Range
from .polynomial import Monomial, Poly
from .terms import Int, Term

# A product that would expand past these stays an atom, of which only its range is known.
_MOST_TERMS, _MOST_FACTORS = 400, 48


class Expansion:
    """With `keeps_sums`, a factor that is a sum of several counters, such as a tile's number, stays one atom."""

    def __init__(self, keeps_sums: bool = True) -> None:
        self._keeps_sums = keeps_sums
        self.atoms: list[Term] = []
        self._numbers: dict[Term, int] = {}
        self._polys: dict[Term, Poly] = {}
        self._ranges: dict[Monomial, Range] = {}

    def atom(self, term: Term) -> Poly:
        if term not in self._numbers:
            self._numbers[term] = len(self.atoms)
            self.atoms.append(term)
        return Poly({(self._numbers[term],): 1})

    def poly(self, x: Int) -> Poly:
        if not isinstance(x, Term):
            return Poly.of(int(x))
        if x not in self._polys:
            self._polys[x] = self._poly(x)
        return self._polys[x]

    def _poly(self, term: Term) -> Poly:
        if term.op in ("add", "sub", "mul") and not is_searched_value(term):
            if term.op != "mul":
                a, b = map(self.poly, term.args)
                return a + b if term.op == "add" else a - b
            a, b = map(self._factor, term.args)
            degree = sum(max(map(len, poly.terms), default=0) for poly in (a, b))
            if len(a.terms) * len(b.terms) <= _MOST_TERMS and degree <= _MOST_FACTORS and not is_aligned_size(term):
                return a * b
        elif term.op == "ite" and 0 in term.args[1:] and not term.values:
            # A stride that is 0 or a product becomes one product, so that its factors can cancel.
            test, a, b = term.args
            return self.poly(T.ite(test, int(a != 0), int(b != 0))) * self.poly(b if a == 0 else a)
        return self.atom(term)

    def _factor(self, x: Int) -> Poly:
        poly = self.poly(x)
        if self._keeps_sums and isinstance(x, Term) and len(poly.terms) > 1 and T.is_local(x):
            atoms = {self.atoms[atom] for monomial in poly.terms for atom in monomial}
            if sum(atom.op in ("var", "ite", "min", "max") and T.is_local(atom) for atom in atoms) > 1:
                return self.atom(x)
        return poly

    def term(self, poly: Poly) -> Int:
        return T.total(T.mul(T.product(self.atoms[a] for a in monomial), f) for monomial, f in poly.terms.items())

    def normal(self, x: Int) -> Int:
        """The same value, multiplied out, with whatever cancels gone."""
        return self.term(self.poly(x))

    def range(self, monomial: Monomial) -> Range:
        if monomial not in self._ranges:
            self._ranges[monomial] = T.bounds(T.product(self.atoms[atom] for atom in monomial))
        return self._ranges[monomial]
