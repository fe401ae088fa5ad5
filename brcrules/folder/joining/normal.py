"""Rewrites terms into a plainer form with no solver, and parts a region into the cases that a tiler tells apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from ...symbolic import terms as T
from ...symbolic.naming import without_not
from ...symbolic.terms import Bool, Term
from ..ir import Inputs, integers
from ..ir.trail import BranchTrail
from .diagrams import Diagrams

Hypotheses = tuple[Bool, ...]
_MOST_CASES = 48


def parts(*tests: Bool) -> Hypotheses:
    return tuple(dict.fromkeys(part for test in tests for part in T.conjuncts(test)))


class Normaliser:
    """Gives a term that is equal wherever the region's facts and the hypotheses hold.

    Products of extents have one order. Conditions and tables with the same logic become one term: by default
    wherever the facts and the hypotheses hold, or more cheaply wherever `logic` does, and never if that is empty.
    """

    def __init__(
        self, inputs: Inputs, hypotheses: Hypotheses, diagrams: Diagrams, logic: Hypotheses | None = None
    ) -> None:
        self.inputs, self.hypotheses, self.diagrams = inputs, parts(*hypotheses), diagrams
        tests = [test for test in self.hypotheses if isinstance(test, Term)]
        self._done: dict[Term, Any] = {without_not(test): test.op != "not" for test in tests}
        stated = (test for test in ((*inputs.facts, *tests) if logic is None else logic) if isinstance(test, Term))
        self._logic = [test for test in stated if without_not(test).op in ("and", "or", "var") or test in (logic or ())]
        self._has_logic = logic != ()
        self._cares: dict[int, Any] = {}
        self._trail = _trail(tuple(test for test in tests if without_not(test).op in ("le", "eq")))
        self._by_logic: dict[tuple[bool, Any], Any] = {}

    def __call__(self, root: Any) -> Any:
        """An arm that is never taken is left alone."""
        if type(root) is not Term:
            return root
        done, stack = self._done, [root]
        while stack:
            term = stack[-1]
            if term in done:
                stack.pop()
                continue
            operands = () if term.op == "var" else term.args
            if term.op == "ite":
                test = done.get(operands[0])
                operands = (
                    operands[:1] if test is None else operands[1:] if type(test) is Term else (operands[2 - test],)
                )
            depth = len(stack)
            stack += [a for a in reversed(operands) if type(a) is Term and a not in done]
            if len(stack) > depth:
                continue
            new = self._plain(term, [done.get(a, a) if type(a) is Term else a for a in term.args]) if operands else term
            if type(new) is Term and new not in done:
                done[new] = self._earlier(self._same_logic(new), term)
            done[term] = done[new] if type(new) is Term else new
        return done[root]

    def _earlier(self, new: Any, old: Term) -> Any:
        return new

    def _plain(self, term: Term, args: list[Any]) -> Any:
        op = term.op
        new: Any
        if op == "eq" and type(args[0]) is Term and not args[0].is_bool:
            ordered = sorted(args, key=_age, reverse=True)
            new = integers.equal(*ordered)
        elif op in ("min", "max"):
            new = T.BUILD[op](*sorted(args, key=_age, reverse=True))
        elif op == "div" and T.bounds(args[1])[0] >= 0:  # a wrap that is gone may have hidden a rounded-up division
            new = integers.quotient(*args)
        else:
            new = term if tuple(args) == term.args else T.BUILD[op](*args)
        if type(new) is not Term:
            return new
        if new.op in ("le", "eq") and (truth := self._trail.truth(new)) is not None:
            return truth
        if new.op in ("min", "max") and (first := self._is_at_most(*new.args)) is not None:
            return new.args[first == (new.op == "max")]
        if new.op == "mod" and type(period := new.args[1]) is int:
            low, high = self._trail.range(new.args[0])
            return new.args[0] if low >= 0 and high < period else new
        if (
            new.op == "add"
            and type(moved := new.args[0]) is Term
            and moved.op == "sub"
            and moved.args[1] == new.args[1]
        ):
            return moved.args[0]  # what is left of a signed wrap
        if new.op == "mul":
            return self._product(new)
        if new.op in ("div", "cdiv") and (rest := _cancelled(*new.args)) is not None:
            return self._product(rest)
        is_of_one = new.op == "ite" and (test := new.args[0]).op == "eq" and test.args[1] == 1
        if is_of_one and self._product(T.mul(new.args[1], test.args[0])) is new.args[2]:
            return new.args[2]  # a product that skips a factor of 1
        return self.inputs.axes.plain(new)

    def _is_at_most(self, a: Any, b: Any) -> bool | None:
        """False if it is at least."""
        (a_lo, a_hi), (b_lo, b_hi) = self._trail.range(a), self._trail.range(b)
        return True if a_hi <= b_lo else False if b_hi <= a_lo else None

    def _product(self, x: Any) -> Any:
        if type(x) is not Term or x.op != "mul" or not x.axes:
            return x
        return self.inputs.whole(T.product(sorted(T.factors(self.inputs.whole(x)), key=_age)))

    def _same_logic(self, term: Term) -> Any:
        is_table = term.op in ("ite", "add") and term.values
        if not self._has_logic or not (is_table or term.op in ("and", "or", "eq")):
            return term
        if (diagram := self.diagrams.of(term)) is None:
            return term
        if term.unknowns not in self._cares:
            near = (test for test in self._logic if test.unknowns & term.unknowns)
            self._cares[term.unknowns] = self.diagrams.of(T.and_(*near)) or 1
        care = self._cares[term.unknowns]
        within = self.diagrams.where(care, diagram)
        for value in term.values or ():
            if within == self.diagrams.where(care, value):
                return bool(value) if term.is_bool else value
        return self._by_logic.setdefault((term.is_bool, within), term)


@lru_cache(maxsize=512)
def _trail(comparisons: Hypotheses) -> BranchTrail:
    """The ranges that follow from them, as the executor works them out."""
    return BranchTrail().taking(T.and_(*comparisons))


def _cancelled(dividend: Any, divisor: Any) -> Any:
    """The quotient, if the divisor is positive and its factors are among the dividend's."""
    if type(divisor) is not Term or divisor.lo < 1:
        return None
    rest = list(T.factors(dividend))
    for factor in T.factors(divisor):
        if factor not in rest:
            return None
        rest.remove(factor)
    return T.product(rest)


def _age(x: Any) -> int:
    return x.id if type(x) is Term else -1


def main_cases(
    inputs: Inputs, paths: Sequence[Bool], roots: Sequence[Any], diagrams: Diagrams
) -> Iterator[tuple[Hypotheses, list[Normaliser]]]:
    """Cases that cover the region, each with the rewritings that lead to it.

    They part at each of the `paths`, and where a search over the axes ends. Within one, most terms are short, and
    the same as in other regions.
    """
    for fact in inputs.facts:  # so that the atoms of one axis lie together, which keeps diagrams small
        diagrams.of(fact)
    start = Normaliser(inputs, (), diagrams, ())
    waiting = [((), [start], list(map(start, paths)), list(map(start, roots)))]
    for given, steps, tests, terms in waiting:
        test = next((test for test in tests if isinstance(test, Term)), None)
        test = _size_test(terms, inputs) if test is None else test
        if test is None or len(waiting) >= _MOST_CASES:
            yield given, steps
            continue
        for side in (test, T.not_(test)):
            is_path = any(test is one for one in tests) or without_not(test).op != "le"
            step = Normaliser(inputs, narrower := parts(*given, side), diagrams, parts(side) * is_path)
            waiting.append((narrower, [*steps, step], list(map(step, tests)), list(map(step, terms))))  # type: ignore[arg-type]


def _size_test(roots: Iterable[Any], inputs: Inputs) -> Term | None:
    """A comparison of the product of the last few extents with a size, that of the fewest first."""
    extents = tuple(inputs.runs) or inputs.extents
    found: dict[int, Term] = {}
    limits = []
    for term in T.walk(roots) if len(extents) > 1 else ():
        if term.op == "le" and T.values(limit := term.args[1]) and T.bounds(limit)[0] > 1:
            factors = T.factors(term.args[0])
            if 0 < len(factors) < len(extents) and {*factors} == {*extents[-len(factors) :]}:
                found[len(factors)] = term
                limits.append(limit)
    if not found:
        return None
    # Where the size is one of a few, what chooses it comes first. Then both sides compare with the same constant.
    return next((term.args[0] for term in T.walk(limits) if term.op == "ite"), found[min(found)])
