"""Branches that a random case all but never takes, because they need one exact value. Faults hide behind them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..engine.obligations import Obligation, Problem, Scope, Task, Tree
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term

_MOST = 6
_SAMPLED = 3  # samples often have a value up to this


def rare_branches(problem: Problem) -> list[Bool]:
    """Conditions under which one is taken. Those with the most exact values come first."""
    found: dict[Term, Bool] = {}
    seen: set[Term] = set()
    for obligation in _stated(problem.tasks):
        for term in T.walk([*obligation.hypotheses, obligation.claim], seen):
            if _exact_values(term):
                around = (test for test in obligation.hypotheses if T.is_local(term) or not T.is_local(test))
                found[term] = T.and_(*around, term)
    return [found[test] for test in sorted(found, key=lambda test: -_exact_values(test))[:_MOST]]


def _exact_values(test: Term) -> int:
    if test.op == "and":
        return sum(map(_exact_values, test.args))
    if test.op != "eq" or isinstance(test.args[1], Term) or test.args[0].values:
        return 0
    return int(abs(test.args[1]) > _SAMPLED)


def _stated(trees: Iterable[Task | Scope | Tree]) -> Iterator[Obligation]:
    """The obligations that stand by themselves. Between them they mention every value."""
    for tree in trees:
        if isinstance(tree, Obligation):
            yield tree
        elif isinstance(tree, (Task, Scope)):
            yield from _stated([tree.tree] if isinstance(tree, Task) else tree.tasks)
