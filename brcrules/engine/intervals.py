"""Narrows the ranges of terms by the comparisons that are known. That settles most checks with no solver."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..symbolic import terms as T
from ..symbolic.operators import OPERATORS
from ..symbolic.terms import Bool, Int, Term
from .support import NOTHING, Support, of_all


@dataclass(slots=True)
class Narrowed:
    lo: int
    hi: int
    axes: T.Axes | None
    support: Support


_EITHER = Narrowed(0, 1, None, NOTHING)


@lru_cache(1024)
def _constant(x: int) -> Narrowed:
    return Narrowed(x, x, (0, 1) if 0 <= x <= 1 else None, NOTHING)


def _is_own(span: Narrowed, x: Int) -> bool:
    return type(x) is not Term or (span.lo == x.lo and span.hi == x.hi and (span.axes == x.axes or x.hi <= 1))


def is_order(fact: Term) -> bool:
    return fact.op == "le" or (fact.op == "not" and fact.args[0].op == "le")


class Intervals:
    """`orders` are comparisons that hold, each with its support. `definition` opens a named value, or gives None."""

    def __init__(self, orders: Iterable[tuple[Term, Support]], definition: Callable[[Term], Int | None] | None = None):
        self._definition = definition
        self._above: dict[Term, list[tuple[Any, int, Support]]] = {}  # a bound, and by how much it is exceeded
        self._below: dict[Term, list[tuple[int, Support]]] = {}
        self._spans: dict[Term, Narrowed] = {}
        self._products: list[tuple[Term, Int, Support]] = []  # each with its bound
        self._at_most: dict[tuple[Int, Int], Support | None] = {}
        for fact, support in orders:
            strict = int(fact.op == "not")
            low, high = fact.args[0].args[::-1] if strict else fact.args
            if isinstance(low, Term):
                self._above.setdefault(low, []).append((high, strict, support))
                if low.op == "mul":
                    self._products.append((low, high, support))
            else:
                self._below.setdefault(high, []).append((low + strict, support))

    def proves(self, claim: Bool) -> Support | None:
        span = self.span(claim)
        if span.lo == 1:
            return span.support
        if isinstance(claim, Term) and claim.op == "or":
            return next((support for part in claim.args if (support := self.proves(part)) is not None), None)
        if isinstance(claim, Term) and claim.op == "le" and isinstance(claim.args[0], Term):
            return self._by_a_larger_product(*claim.args)
        return None

    def _by_a_larger_product(self, low: Term, high: Int) -> Support | None:
        """`low` is no more than a product that is known to be at most `high`."""
        ours = T.factors(low)
        for product, bound, known in reversed(self._products):
            within = self._is_at_most(bound, high)
            if within is not None and (smaller := self._has_smaller_factors(ours, T.factors(product))) is not None:
                return known | within | smaller
        return None

    def _has_smaller_factors(self, ours: Sequence[Int], theirs: Sequence[Int]) -> Support | None:
        """Each of ours is from 0 to a factor of theirs, or to 1. No factor of theirs serves twice, or is below 1."""
        spans = [self.span(factor) for factor in theirs]
        if any(span.lo < 1 for span in spans):
            return None
        left, supports = list(theirs), [span.support for span in spans]
        for factor in sorted(ours, key=lambda factor: factor not in theirs):
            matches = ((k, self._is_at_most(factor, other)) for k, other in enumerate([1, *left]))
            position, support = next((match for match in matches if match[1] is not None), (0, None))
            if support is None or self.span(factor).lo < 0:
                return None
            supports += [support, self.span(factor).support]
            if position:
                del left[position - 1]
        return NOTHING.union(*supports)

    def _is_at_most(self, a: Int, b: Int) -> Support | None:
        if a == b:
            return NOTHING
        if (a, b) not in self._at_most:
            ours, theirs = self.span(a), self.span(b)
            support = ours.support | theirs.support if ours.hi <= theirs.lo else None
            if support is None and isinstance(a, Term):
                support = next((known for bound, _, known in self._above.get(a, ()) if bound == b), None)
                if support is None and a.op == "ite":
                    support = of_all(self._is_at_most(branch, b) for branch in a.args[1:])
            self._at_most[a, b] = support
        return self._at_most[a, b]

    def span(self, x: Any) -> Narrowed:
        """The range of an integer; for a condition, within 0 and 1."""
        if type(x) is not Term:
            return _constant(int(x))
        span = self._spans.get(x)
        if span is None:
            # The plain range stands meanwhile, in case its own bounds lead back to it.
            self._spans[x] = span = Narrowed(x.lo, x.hi, T.axes_of(x), NOTHING)
            span = self._of_condition(x) if x.is_bool else self._of_operands(x, span)
            if x in self._below or x in self._above:
                span = self._bounded(x, span)
            self._spans[x] = span
        return span

    def _of_condition(self, test: Term) -> Narrowed:
        if test.op == "not":
            inner = self.span(test.args[0])
            return Narrowed(1 - inner.hi, 1 - inner.lo, None, inner.support)
        if test.op in ("and", "or"):
            decisive, parts = int(test.op == "or"), [self.span(part) for part in test.args]
            for part in parts:
                if part.lo == part.hi == decisive:
                    return part
            if all(part.lo == part.hi for part in parts):
                return Narrowed(1 - decisive, 1 - decisive, None, NOTHING.union(*(part.support for part in parts)))
        elif test.op != "var":
            a, b = map(self.span, test.args)
            holds = a.hi <= b.lo and (test.op == "le" or b.hi <= a.lo)
            if holds or a.lo > b.hi or (test.op == "eq" and b.lo > a.hi):
                return Narrowed(int(holds), int(holds), None, a.support | b.support)
        return _EITHER

    def _of_operands(self, term: Term, plain: Narrowed) -> Narrowed:
        if self._definition and term.op == "var" and (body := self._definition(term)) is not None:
            span = self.span(body)
            narrowed = (max(span.lo, term.lo), min(span.hi, term.hi), span.axes or plain.axes)
            return plain if narrowed == (plain.lo, plain.hi, plain.axes) else Narrowed(*narrowed, span.support | {term})
        if term.op not in OPERATORS and term.op != "ite":
            return plain
        left, right = term.args[-2:]
        a, b = self.span(left), self.span(right)
        if _is_own(a, left) and _is_own(b, right):  # the term's range was worked out from just these
            return plain
        if term.op == "ite":
            lo, hi = min(a.lo, b.lo), max(a.hi, b.hi)
        else:
            lo, hi = OPERATORS[term.op].bounds((a.lo, a.hi), (b.lo, b.hi))
        if axes := T.axes_of_result(term.op, a.axes, b.axes, a.lo >= 0 and b.lo >= 0):
            lo, hi = max(lo, 0), min(hi, axes[1])
        narrowed = (max(lo, term.lo), min(hi, term.hi), axes or plain.axes)
        if narrowed == (plain.lo, plain.hi, plain.axes) or narrowed[0] > narrowed[1]:
            return plain
        return Narrowed(*narrowed, a.support | b.support)

    def _bounded(self, term: Term, span: Narrowed) -> Narrowed:
        lo, hi, axes, support = span.lo, span.hi, span.axes, span.support
        for least, known in self._below.get(term, ()):
            if lo < least <= hi:
                lo, support = least, support | known
        for bound, gap, known in self._above.get(term, ()):
            limit = self.span(bound)
            fewer_axes = lo >= 0 and limit.axes and (not axes or limit.axes[0].bit_count() < axes[0].bit_count())
            if lo <= limit.hi - gap and (limit.hi - gap < hi or fewer_axes):
                hi, axes = min(hi, limit.hi - gap), limit.axes if fewer_axes else axes
                support = support | known | limit.support
        return Narrowed(lo, hi, axes, support)
