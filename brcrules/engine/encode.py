"""Translates conditions into formulas over polynomials, and says what the solver is told of each atom."""

from __future__ import annotations

from ..symbolic import terms as T
from ..symbolic.cases import by_branches, by_cases
from ..symbolic.expansion import Expansion
from ..symbolic.naming import is_aligned_size, is_searched_value
from ..symbolic.operators import OPERATORS
from ..symbolic.polynomial import FALSE, TRUE, Formula, Poly, join, literal
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int, Term

# How readily a slice opens an atom's definition: always, as deep as it goes for local terms, or as for the rest.
CHEAP, LOCAL, OUTER = range(3)


class Encoder(Expansion):
    def __init__(self) -> None:
        super().__init__()
        self._formulas: dict[tuple[Term, bool], Formula] = {}
        self._definitions: dict[int, Formula] = {}
        self._levels: dict[int, int] = {}

    def _poly(self, term: Term) -> Poly:
        """Whole multiples of a divisor come out of its division: `(q * b + r) // b` is `q + r // b`."""
        if (exact := self._exact_quotient(term)) is not None:
            return exact
        if term.op in ("div", "mod") and T.is_local(term) and T.bounds(term.args[1])[0] >= 1:
            dividend, divisor = map(self.poly, term.args)
            if list(divisor.terms.values()) == [1] and (monomial := next(iter(divisor.terms))):
                multiples, rest = dividend.split(monomial)
                if multiples.terms and all(factor > 0 for factor in rest.terms.values()):
                    of_rest = self.poly(T.BUILD[term.op](self.term(rest), term.args[1]))
                    return multiples + of_rest if term.op == "div" else of_rest
        return super()._poly(term)

    def _exact_quotient(self, term: Term) -> Poly | None:
        """As of `blocks * 256 // 4`."""
        if term.op not in ("div", "cdiv") or isinstance(divisor := term.args[1], Term) or divisor < 1:
            return None
        terms = self.poly(term.args[0]).terms
        return None if any(n % divisor for n in terms.values()) else Poly({m: n // divisor for m, n in terms.items()})

    def level(self, atom: int) -> int:
        if atom not in self._levels:
            term = self.atoms[atom]
            by_constant = term.op in ("div", "cdiv", "mod") and not isinstance(term.args[1], Term)
            by_flag = term.op == "ite" and term.args[0].op == "var"
            by_flag = by_flag and all(not isinstance(a, Term) or a.op == "var" for a in term.args)
            cheap = by_constant or by_flag or is_searched_value(term)
            self._levels[atom] = CHEAP if cheap else LOCAL if T.is_local(term) else OUTER
        return self._levels[atom]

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
        if (cases := by_cases(claim)) is not claim or (cases := by_branches(claim)) is not claim:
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
            self._definitions[atom] = self.is_value_of(self.atoms[atom], self.atoms[atom])
        return self._definitions[atom]

    def is_value_of(self, holder: Term, term: Int, quotient: Term | None = None) -> Formula:
        """That the atom `holder` has the value of `term`. For a remainder, `quotient` may stand for its quotient."""
        result = self.atom(holder)
        if not isinstance(term, Term) or (term.op == "var" and term is not holder):
            return result == self.poly(term)
        if term is not holder and (exact := self._exact_quotient(term)) is not None:
            return result == exact
        if term.op == "ite":
            test, a, b = term.args
            then, otherwise = result == self.poly(a), result == self.poly(b)
            return (self.formula(test, False) | then) & (self.formula(test) | otherwise)
        if term.op == "mul" and is_aligned_size(term):
            return result == self.poly(term.args[0]) * self.poly(term.args[1])
        if term.op == "mul":
            return TRUE if term is holder else result == self.poly(term)
        if term.op in ("add", "sub"):
            a, b = map(self.poly, term.args)
            return result == (a + b if term.op == "add" else a - b)
        if term.op == "search":
            # No induction: only that it stops here, and did not stop at the first pass or the one before this.
            count, index, stop = term.args
            here, first, before = (Rewriter({index: at})(stop) for at in (holder, 0, T.sub(holder, 1)))
            found = (result >= self.poly(count)) | self.formula(here)
            earlier = (result <= 0) | (self.formula(first, False) & self.formula(before, False))
            return (result <= self.poly(count)) & found & earlier
        relation = OPERATORS[term.op].relation if term.op in OPERATORS else None
        if relation is None:
            return TRUE
        a, b = term.args
        whole = self.poly(T.div(a, b) if quotient is None else quotient) if term.op == "mod" else None
        meaning: Formula = relation(result, self.poly(a), _Divisor(self.poly(b), T.bounds(b)[0] >= 1), whole)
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
