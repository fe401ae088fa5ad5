"""One case of a proof by cases: what is assumed in it, and how that simplifies terms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import terms as T
from .rewriting import Rewriter
from .terms import Bool, Term


class Context:
    """`facts` hold here, and `simplify` gives a term that is equal wherever they do."""

    def __init__(
        self, facts: Iterable[Bool] = (), parent: Context | None = None, changes: dict[Term, Any] | None = None
    ) -> None:
        self.parent = parent
        self._rewrite = Rewriter(changes or {})
        self._simplified: dict[Term, Any] = {}
        inherited = [self._rewrite(fact) for fact in parent.facts] if parent else []
        parts = [part for fact in (*inherited, *facts) for part in T.conjuncts(fact)]
        self.impossible: bool = any(part is False for part in parts) or bool(parent and parent.impossible)
        self.facts: list[Term] = list(dict.fromkeys(part for part in parts if isinstance(part, Term)))
        self._children: dict[tuple[Any, ...], Context] = {}

    def simplify(self, x: Any) -> Any:
        if type(x) is not Term or self.parent is None:
            return x
        if x not in self._simplified:
            self._simplified[x] = self._rewrite(self.parent.simplify(x))
        return self._simplified[x]

    def assuming(self, test: Bool) -> Context:
        """The case in which a condition holds too."""
        test = self.simplify(test)
        if test is True:
            return self
        if (test,) not in self._children:
            changes: dict[Term, Any] = {}
            facts: list[Bool] = []
            waiting = T.conjuncts(test)
            for part in waiting:
                if not isinstance(part, Term):
                    facts.append(part)
                    continue
                inner, holds = (part.args[0], False) if part.op == "not" else (part, True)
                if changes.setdefault(inner, holds) != holds:
                    facts.append(False)
                if holds and inner.op == "eq" and not isinstance(inner.args[1], Term):
                    changes[inner.args[0]] = inner.args[1]
                if (cases := by_cases(inner)) is inner:
                    facts.append(part)
                else:
                    waiting += T.conjuncts(cases if holds else T.not_(cases))
            self._children[test,] = Context(facts, self, changes)
        return self._children[test,]

    def merging(self, term: Term, other: Any) -> Context:
        """The case in which `term` is written as `other`."""
        if (term, other) not in self._children:
            self._children[term, other] = Context([T.eq(term, other)], self, {term: other})
        return self._children[term, other]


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


def by_branches(claim: Term) -> Bool:
    """An equation between a choice and one of its branches, or a choice like it, as a condition on its test."""
    for side, other in (claim.args, claim.args[::-1]) if claim.op == "eq" else ():
        if isinstance(side, Term) and side.op == "ite":
            test, a, b = side.args
            if other in (a, b):
                return T.or_(test if other == a else T.not_(test), T.eq(a, b))
            if isinstance(other, Term) and other.op == "ite" and other.args[1:] == (a, b):
                return T.or_(T.eq(test, other.args[0]), T.eq(a, b))
    return claim


def options_of(term: Term) -> list[int]:
    """Each value that a term can have."""
    return [True, False] if term.is_bool else sorted(term.values or range(term.lo, term.hi + 1))
