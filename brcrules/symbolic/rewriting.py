"""Replaces parts of terms, and folds what follows from that."""

from __future__ import annotations

from typing import Any

from . import terms as T
from .terms import Term


def free_unknowns(root: Term) -> frozenset[Term]:
    """The unknowns that a term depends on. The index of a search is not one of them."""
    free: dict[Any, frozenset[Term]] = {}
    for term in T.walk([root]):
        if term.op == "search":
            count, index, stop = term.args
            free[term] = free.get(count, frozenset()) | (free[stop] - {index})
        else:
            inner = [free[operand] for operand in term.args if isinstance(operand, Term)]
            free[term] = frozenset([term]) if term.op == "var" else frozenset().union(*inner)
    return free[root]


class Rewriter:
    """Replaces terms by others that are equal to them, and folds what follows from that. Results are remembered.

    With `again`, a result that turns out to be one of the replaced terms is replaced too.
    """

    def __init__(self, changes: dict[Term, Any], again: bool = True) -> None:
        self.changes, self._again = changes, changes if again else {}
        self.done = dict(changes)
        self._inside: dict[Term, Rewriter | None] = {}
        # A term can hold a replaced one only if it is no older, and has that one's unknowns. The newest is tested.
        self._oldest = min((term.id for term in changes), default=float("inf"))
        self._unknowns = 0
        for term in changes:
            self._unknowns |= 1 << term.unknowns.bit_length() - 1

    def change(self, term: Term, value: Any) -> None:
        """One more replacement. What has been rewritten already stays as it is."""
        self.done[term], self._oldest = value, min(self._oldest, term.id)
        self._unknowns |= 1 << term.unknowns.bit_length() - 1

    def _inside_search(self, index: Term) -> Rewriter:
        """A search's index is its own. What holds of that unknown outside says nothing of each pass."""
        if index not in self._inside:
            kept = {a: b for a, b in self.changes.items() if not (T.depends_on(a, index) and index in free_unknowns(a))}
            self._inside[index] = None if len(kept) == len(self.changes) else Rewriter(kept, bool(self._again))
        return self._inside[index] or self

    def __call__(self, root: Any) -> Any:
        done, unknowns, oldest = self.done, self._unknowns, self._oldest
        if type(root) is not Term or not root.unknowns & unknowns or root.id < oldest:
            return root
        stack = [] if root in done else [root]
        while stack:
            term = stack[-1]
            operands = term.args
            if term.op == "search" and term not in done and (inside := self._inside_search(operands[1])) is not self:
                result: Any = T.search(self(operands[0]), operands[1], inside(operands[2]))
                done[stack.pop()] = self._again.get(result, result)
                continue
            if term.op == "ite":  # its test comes first, so that a branch which is not taken is left alone
                test = operands[0]
                if test not in done and test.unknowns & unknowns and test.id >= oldest:
                    operands = (test,)
                elif type(test := done.get(test, test)) is not Term:
                    operands = (operands[1 if test else 2],)
            depth = len(stack)
            for a in operands:
                if type(a) is Term and a.unknowns & unknowns and a not in done and a.id >= oldest:
                    stack.append(a)
            if len(stack) == depth and stack.pop() not in done:
                args = tuple([done.get(a, a) for a in term.args])
                result = term if args == term.args else T.BUILD[term.op](*args)
                done[term] = self._again.get(result, result)
        return done[root]


def substitution(changes: dict[Term, Any]) -> Rewriter:
    """All the replacements at once, though one's result may be what another replaces."""
    return Rewriter(changes, again=False)
