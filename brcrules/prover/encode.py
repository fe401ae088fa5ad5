"""Translates terms into formulas over polynomials. Whatever is not a sum or a product is an atom with a definition."""

from __future__ import annotations

from ..language.types import INT64
from ..symbolic import terms as T
from ..symbolic.operators import OPERATORS, Range
from ..symbolic.terms import Bool, Int, Term
from .polynomial import FALSE, TRUE, Formula, Monomial, Poly, join, literal

_MOST_TERMS = 400  # a product that would expand past this stays an atom, of which only its range is known


def _unknown(name: str) -> Term:
    term = T.var(name, 0, INT64[1] - 1)
    assert isinstance(term, Term)
    return term


CORE, STEP = _unknown("core"), _unknown("step")


class Encoder:
    def __init__(self) -> None:
        self.atoms: list[Term] = []
        self._numbers: dict[Term, int] = {}
        self._polys: dict[Term, Poly] = {}
        self._formulas: dict[tuple[Term, bool], Formula] = {}
        self._definitions: dict[int, Formula] = {}
        self._ranges: dict[Monomial, Range] = {}
        self._levels: dict[int, str] = {}
        self._walked: set[Term] = set()
        self._of_step: set[Term] = set()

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
        if term.op in ("add", "sub", "mul") and not _is_searched_value(term):
            if term.op != "mul":
                a, b = map(self.poly, term.args)
                return a + b if term.op == "add" else a - b
            a, b = map(self._factor, term.args)
            if len(a.terms) * len(b.terms) <= _MOST_TERMS and not _is_aligned_size(term):
                return a * b
        elif term.op == "ite" and 0 in term.args[1:] and not term.values:
            # A stride that is 0 or a product becomes one product, so that its factors can cancel.
            test, a, b = term.args
            return self.poly(T.ite(test, int(a != 0), int(b != 0))) * self.poly(b if a == 0 else a)
        return self.atom(term)

    def _factor(self, x: Int) -> Poly:
        """A tile's number is multiplied as a whole: spread over core and step, its bounds would be hard to see."""
        poly = self.poly(x)
        if (
            isinstance(x, Term)
            and len(poly.terms) > 1
            and {CORE, STEP} <= {self.atoms[a] for m in poly.terms for a in m}
        ):
            return self.atom(x)
        return poly

    def level(self, atom: int) -> str:
        """`free` if its definition is so cheap that every slice has it; `step` if a kernel computes it; or `host`."""
        if atom not in self._levels:
            term = self.atoms[atom]
            by_constant = term.op in ("div", "cdiv", "mod") and not isinstance(term.args[1], Term)
            by_flag = term.op == "ite" and term.args[0].op == "var"
            by_flag = by_flag and all(not isinstance(a, Term) or a.op == "var" for a in term.args)
            free = by_constant or by_flag or _is_searched_value(term)
            self._levels[atom] = "free" if free else "step" if self.stepwise(term) else "host"
        return self._levels[atom]

    def stepwise(self, root: Term) -> bool:
        for term in T.walk([root], self._walked):
            if term in (CORE, STEP) or not self._of_step.isdisjoint(term.args):
                self._of_step.add(term)
        return root in self._of_step

    def term(self, poly: Poly) -> Int:
        return T.total(T.mul(T.product(self.atoms[a] for a in monomial), f) for monomial, f in poly.terms.items())

    def range(self, monomial: Monomial) -> Range:
        if monomial not in self._ranges:
            self._ranges[monomial] = T.bounds(T.product(self.atoms[atom] for atom in monomial))
        return self._ranges[monomial]

    def formula(self, claim: Bool, holds: bool = True) -> Formula:
        """That the claim holds, or that it does not."""
        if not isinstance(claim, Term):
            return TRUE if claim == holds else FALSE
        key = (claim, holds)
        if key not in self._formulas:
            self._formulas[key] = self._formula(claim, holds)
        return self._formulas[key]

    def _formula(self, claim: Term, holds: bool) -> Formula:
        if claim.op == "var":
            return Formula("flag" if holds else "unflag", self.atom(claim))
        if claim.op == "not":
            return self.formula(claim.args[0], not holds)
        if claim.op in ("and", "or"):
            return join("and" if (claim.op == "and") == holds else "or", [self.formula(c, holds) for c in claim.args])
        if (cases := by_cases(claim)) is not claim:
            return self.formula(cases, holds)
        a, b = map(self.poly, claim.args)
        difference = b - a
        positive = tuple(atom for atom in difference.content() if self.atoms[atom].lo >= 1)
        if positive:
            difference = difference.split(positive)[0]
        if claim.op == "eq":
            return literal("eq" if holds else "ne", difference)
        return difference >= 0 if holds else difference < 0

    def definition(self, atom: int) -> Formula:
        """All that is known of an atom beyond its range."""
        if atom not in self._definitions:
            self._definitions[atom] = self._definition(self.atoms[atom])
        return self._definitions[atom]

    def _definition(self, term: Term) -> Formula:
        result = self.atom(term)
        if term.op == "ite":
            test, a, b = term.args
            then, otherwise = result == self.poly(a), result == self.poly(b)
            return (self.formula(test, False) | then) & (self.formula(test) | otherwise)
        if term.op == "mul" and _is_aligned_size(term):
            return result == self.poly(term.args[0]) * self.poly(term.args[1])
        if term.op in ("add", "sub"):
            a, b = map(self.poly, term.args)
            return result == (a + b if term.op == "add" else a - b)
        if term.op == "search":
            # No induction: only that it stops here, and did not stop at the first pass or the one before this.
            count, index, stop = term.args
            here, first, before = (T.Rewriter({index: at})(stop) for at in (term, 0, T.sub(term, 1)))
            found = (result >= self.poly(count)) | self.formula(here)
            earlier = (result <= 0) | (self.formula(first, False) & self.formula(before, False))
            return (result <= self.poly(count)) & found & earlier
        relation = OPERATORS[term.op].relation if term.op in OPERATORS else None
        if relation is None:
            return TRUE
        a, b = term.args
        quotient = self.poly(T.div(a, b)) if term.op == "mod" else None
        meaning: Formula = relation(result, self.poly(a), _Divisor(self.poly(b), T.bounds(b)[0] >= 1), quotient)
        return meaning

    def twin(self, atom: int) -> Poly | None:
        """For an atom that is 1 or else some other value, as an input's extent is: that value."""
        term = self.atoms[atom]
        if term.op != "ite" or term.values or 1 not in term.args[1:]:
            return None
        return self.poly(term.args[2] if term.args[1] == 1 else term.args[1])


class _Divisor(Poly):
    """A polynomial that may know itself positive, which spares the solver the other signs of a division."""

    __slots__ = ("positive",)

    def __init__(self, poly: Poly, positive: bool) -> None:
        super().__init__(poly.terms)
        self.positive = positive

    def __le__(self, other: Poly | int) -> Formula:
        return FALSE if self._against_zero(other) else super().__le__(other)

    def __ge__(self, other: Poly | int) -> Formula:
        return TRUE if self._against_zero(other) else super().__ge__(other)

    def __ne__(self, other: object) -> Formula:  # type: ignore[override]
        return TRUE if self._against_zero(other) else super().__ne__(other)

    def _against_zero(self, other: object) -> bool:
        return self.positive and isinstance(other, int) and other == 0


def _is_aligned_size(product: Term) -> bool:
    """A size rounded down to some alignment. How it was rounded rarely matters, so it is kept as an atom."""
    a, b = product.args
    return T.rounds_down(a, b) and T.values(b) is not None


def _is_searched_value(term: Term) -> bool:
    """`start + pass * step` where a search ends. Multiplied out, it would hide that a product has it as a factor."""
    if term.op != "add" or not isinstance(moved := term.args[1], Term):
        return False
    inner = moved.args[0] if moved.op == "mul" else moved
    inner = inner.args[1] if isinstance(inner, Term) and inner.op == "sub" else inner  # counted from the end
    return isinstance(inner, Term) and inner.op == "search"


def by_cases(claim: Term) -> Bool:
    """A comparison of a table's result with a constant, as a condition on the table's rules."""
    if claim.op in ("eq", "le"):
        for side, other in (claim.args, claim.args[::-1]):
            if isinstance(side, Term) and side.op == "ite" and side.values and not isinstance(other, Term):
                test, *branches = side.args
                a, b = (T.BUILD[claim.op](*(x if arg is side else arg for arg in claim.args)) for x in branches)
                result: Bool = T.ite(test, *(by_cases(c) if isinstance(c, Term) else c for c in (a, b)))
                return result
    return claim
