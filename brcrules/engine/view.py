"""The facts, lemmas and definitions as they read in one case of a proof."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..symbolic import terms as T
from ..symbolic.cases import Context
from ..symbolic.naming import Naming
from ..symbolic.polynomial import TRUE, Formula
from ..symbolic.terms import Bool, Int, Term
from .encode import Encoder
from .support import NOTHING, Lemma, Support


class LemmaPart(NamedTuple):
    """A part of a lemma, simplified. It holds wherever the conditions do."""

    number: int  # of the lemma
    conditions: frozenset[Term]
    fact: Term
    support: Support


class View:
    """`lemmas` is the list of all that is proved so far. It is shared, and read again whenever it has grown."""

    def __init__(self, context: Context, encoder: Encoder, naming: Naming, lemmas: Sequence[Lemma]) -> None:
        self.context, self.encoder, self._naming, self._lemmas = context, encoder, naming, lemmas
        self._facts = frozenset(context.facts)
        self._readings: list[LemmaPart] = []
        self._read = 0
        self._conditions: dict[tuple[Bool, ...], frozenset[Term] | None] = {}
        self._definitions: dict[int, tuple[Formula, Support]] = {}

    def readings(self) -> list[LemmaPart]:
        for number in range(self._read, len(self._lemmas)):
            lemma = self._lemmas[number]
            if lemma.guard not in self._conditions:
                self._conditions[lemma.guard] = self._left_of(lemma.guard)
            if (conditions := self._conditions[lemma.guard]) is not None:
                parts = (part for part in T.conjuncts(self.context.simplify(lemma.claim)) if isinstance(part, Term))
                self._readings += [LemmaPart(number, conditions, part, frozenset([lemma])) for part in parts]
        self._read = len(self._lemmas)
        return self._readings

    def forget(self, keep: int) -> None:
        """All but the first `keep` lemmas have been dropped."""
        while self._readings and self._readings[-1].number >= keep:
            self._readings.pop()
        self._read = min(self._read, keep)

    def _left_of(self, guard: Sequence[Bool]) -> frozenset[Term] | None:
        """The conditions of a guard that this case does not settle, or None if it rules the guard out."""
        left: list[Term] = []
        for test in guard:
            for part in T.conjuncts(self.context.simplify(test)):
                if not isinstance(part, Term):
                    return None
                left.append(part)
        return frozenset(left) - self._facts

    def formulas(self, fact: Term) -> Sequence[Formula]:
        formula = self.encoder.formula(fact)
        return formula.parts if formula.op == "and" else (formula,)

    def body(self, unknown: Term) -> Int | None:
        """The definition of a named value, as it reads here."""
        body: Int | None = self.context.simplify(self._naming.definitions.get(unknown))
        return body

    def definition(self, atom: int) -> tuple[Formula, Support]:
        """What the solver is told of an atom, and the named value, if any, whose definition that opens."""
        encoder, term = self.encoder, self.encoder.atoms[atom]
        is_named = term in self._naming.definitions
        if not is_named and term.op != "mod":
            return encoder.definition(atom), NOTHING
        if atom not in self._definitions:
            body, value = self.body(term) if is_named else term, encoder.atom(term)
            assert body is not None
            low, high = T.bounds(body)
            bounds = (value >= low if low > term.lo else TRUE) & (value <= high if high < term.hi // 2 else TRUE)
            quotient = self._quotients.get(body.args) if isinstance(body, Term) and body.op == "mod" else None
            opened = frozenset(x for x in (term, quotient) if x is not None and x in self._naming.definitions)
            self._definitions[atom] = encoder.is_value_of(term, body, quotient) & bounds, opened
        return self._definitions[atom]

    @cached_property
    def _quotients(self) -> dict[tuple[Any, ...], Term]:
        """The named value that is `a // b`. `a % b` is stated with it, so that the two are plainly related."""
        named = (unknown for unknown, body in self._naming.originals.items() if body.op == "div")
        bodies = {unknown: self.body(unknown) for unknown in named}
        return {body.args: unknown for unknown, body in bodies.items() if isinstance(body, Term) and body.op == "div"}
