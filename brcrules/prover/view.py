"""The facts and lemmas as they read in one context."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .context import Context, without_not
from .encode import Encoder
from .polynomial import TRUE, Formula


class View:
    def __init__(self, context: Context, encoder: Encoder) -> None:
        self.context, self.encoder = context, encoder
        self.own = [part for fact in context.facts for part in self._parts(fact)]
        self._lemmas: list[tuple[frozenset[Term], Term, list[Formula]]] = []
        self._seen = 0
        self._clamps: dict[tuple[Term, ...], T.Rewriter] = {}

    def _parts(self, fact: Bool) -> list[Formula]:
        formula = self.encoder.formula(fact)
        return [] if formula is TRUE else list(formula.parts) if formula.op == "and" else [formula]

    def catch_up(self, lemmas: list[tuple[tuple[Bool, ...], Bool]]) -> None:
        for guard, claim in lemmas[self._seen :]:
            needs: list[Bool] = []
            for test in guard:
                needs += T.conjuncts(self.context.simplify(test))
                if needs and needs[-1] is False:
                    break
            else:
                conditions = frozenset(test for test in needs if isinstance(test, Term)) - set(self.context.facts)
                for part in T.conjuncts(self.context.simplify(claim)):
                    if isinstance(part, Term):
                        self._lemmas.append((conditions, part, self._parts(part)))
        self._seen = len(lemmas)

    def formulas(self, guard: Sequence[Term]) -> list[Formula]:
        known = set(guard)
        return self.own + [part for needs, _, parts in self._lemmas if needs <= known for part in parts]

    def ranged(self, claim: Bool, guard: Sequence[Term]) -> Any:
        """The claim with each term clamped to the bounds that are known for it, which often decides it."""
        known = set(guard)
        facts = (*(fact for needs, fact, _ in self._lemmas if needs <= known), *guard)
        orders = tuple(fact for fact in facts if without_not(fact).op == "le")
        if orders not in self._clamps:
            self._clamps[orders] = _clamping(orders)
        return self._clamps[orders](claim)


def _clamping(orders: Sequence[Term]) -> T.Rewriter:
    rewrite = T.Rewriter({})
    # Operands first, so that the range of a result follows from their clamped ranges.
    for fact in sorted(orders, key=lambda fact: max(x.id for x in without_not(fact).args if isinstance(x, Term))):
        low, high = fact.args if fact.op == "le" else fact.args[0].args[::-1]
        if isinstance(low, Term):
            rewrite.change(low, T.minimum(rewrite(low), rewrite(high)))
        else:
            rewrite.change(high, T.maximum(rewrite(high), low + (fact.op == "not")))
    return rewrite
