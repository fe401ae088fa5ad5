"""One case of a proof by cases: what is assumed in it, and how that simplifies terms."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .encode import by_cases


class Context:
    """`facts` hold here, and `simplify` gives a term that is equal wherever they do."""

    def __init__(self, parent: Context | None, changes: dict[Term, Any], facts: list[Bool], test: Bool = True) -> None:
        self.parent = parent
        self.tests: tuple[Bool, ...] = (*parent.tests, test) if parent else ()  # what makes it this case
        self._rewrite = T.Rewriter(changes)
        self._simplified: dict[Term, Any] = {}
        inherited = [self._rewrite(fact) for fact in parent.facts] if parent else []
        parts = [part for fact in (*inherited, *facts) for part in T.conjuncts(fact)]
        self.impossible: bool = any(part is False for part in parts) or bool(parent and parent.impossible)
        self.facts: list[Term] = list(dict.fromkeys(part for part in parts if isinstance(part, Term)))
        self._children: dict[tuple[Any, ...], Context] = {}

    def simplify(self, x: Any) -> Any:
        if not isinstance(x, Term):
            return x
        if x not in self._simplified:
            self._simplified[x] = self._rewrite(self.parent.simplify(x) if self.parent else x)
        return self._simplified[x]

    def assuming(self, test: Bool) -> Context:
        """The case in which a condition holds. It must be simplified for this context already."""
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
                changes[inner] = holds
                if holds and inner.op == "eq" and not isinstance(inner.args[1], Term):
                    changes[inner.args[0]] = inner.args[1]
                if (cases := by_cases(inner)) is inner:
                    facts.append(part)
                else:
                    waiting += T.conjuncts(cases if holds else T.not_(cases))
            self._children[test,] = Context(self, changes, facts, test)
        return self._children[test,]

    def merging(self, term: Term, other: Any) -> Context:
        """The case in which `term` is written as `other`."""
        if (term, other) not in self._children:
            equal = T.eq(term, other)
            self._children[term, other] = Context(self, {term: other}, [equal], equal)
        return self._children[term, other]


@lru_cache(4096)
def flags_in(test: Bool) -> tuple[Term, ...]:
    return tuple(t for t in T.walk([test]) if t.op == "var" and t.is_bool)


@lru_cache(4096)
def forced_by_folding(test: Term) -> dict[Term, bool]:
    """The value of each flag whose other value makes the test plainly false."""
    opened = _opened(test)
    settings = ((flag, value) for flag in flags_in(opened) for value in (False, True))
    return {flag: not value for flag, value in settings if T.Rewriter({flag: value})(opened) is False}


def _opened(test: Bool) -> Bool:
    if isinstance(test, Term) and test.op in ("and", "or", "not"):
        result: Bool = T.BUILD[test.op](*map(_opened, test.args))
        return result
    return by_cases(test) if isinstance(test, Term) else test


def without_not(test: Term) -> Term:
    inner: Term = test.args[0] if test.op == "not" else test
    return inner
