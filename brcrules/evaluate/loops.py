"""The meaning of comprehensions, reductions and searches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from .. import limits
from ..language.builtins import check_length, fit, range_length, sized
from ..language.long_lists import passes_over, settled_search
from ..language.parse_expr import WHOLE
from ..language.syntax import Expr
from ..language.trace import MOST_OPTIONS, NEGATIVE_DIVISION, UNDEFINED, Claim, too_many_values
from ..language.values import LongList, Value, as_bool, as_int, as_list, first_of, is_plain
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .branching import Branching, Locals

_SEARCHES = ("first", "last", "any", "all")
_UNROLLED = 16  # a longer range under `first` or `last` becomes a search

# Values, each with the condition on which it counts.
Found = list[tuple[Bool, Value]]


class Loops(Branching):
    def passes(
        self, each: Expr, source: Value, local: Locals, going: Callable[[], Bool], backwards: bool, depth: int = 0
    ) -> Iterator[tuple[Bool, Locals]]:
        """Each pass of a comprehension's loops, with the condition on which its filters let it through."""
        items = as_list(self.settled(source, each.args[1 + 2 * depth]))
        self.spend(len(items), each)
        for item in items[::-1] if backwards else items:
            if (still := going()) is False:
                return
            inner = {**local, each.value[depth]: item}
            kept = self.test_under(still, each.args[2 + 2 * depth], inner)
            if kept is None or kept is False:
                continue
            if depth + 1 == len(each.value):
                yield kept, inner
                continue
            # The list's length is decided inside the branch: a length that fails there is no failure outside it.
            more = self.branch(_both(going, kept), partial(self.get, each.args[3 + 2 * depth], inner))
            deeper = self.passes(each, more or (), inner, partial(_both, going, kept), backwards, depth + 1)
            yield from ((T.and_(kept, also), innermost) for also, innermost in deeper)

    def _each(self, expr: Expr, local: Locals) -> Value:
        source = self.get(expr.args[1], local, keep_long=True)
        if isinstance(source, LongList) and len(expr.value) == 1 and expr.args[2].value is True:
            return self.mapped(source, lambda item: self.eval(expr.args[0], {**local, expr.value[0]: item}), expr)
        items = []
        for kept, inner in self.passes(expr, source, local, lambda: True, False):
            if self.known(kept, expr):
                items.append(self.eval(expr.args[0], inner))
                check_length(expr, len(items))
        return sized(self, expr, tuple(items))

    def mapped(self, items: LongList, compute: Callable[[Value], Value], expr: Expr) -> LongList:
        """A comprehension over a long list. Its checks are made at the first position that fails one."""

        def at(index: Int) -> Value:
            return compute(self.present(items.at(index)))

        position = self.pass_number(items.position.hi + 1)
        item, checks = self._any_pass(position, at)
        if not is_plain(item):
            raise too_many_values(expr)
        count = passes_over(items.length, position)
        end = self._first_stop(count, position, item is None, checks)
        self.branch(T.lt(end, count), partial(at, end))
        return LongList(items.length, position, item)

    def indices(self, each: Expr, local: Locals) -> LongList:
        """A comprehension over a range as a formula of the position, however few items it has."""
        element, source, _ = each.args
        start, stop, step = (as_int(self.eval(arg, local)) for arg in source.args)
        count = range_length(self, source, start, stop, step)
        position = self.long_list(each, count, limits.GATHER_LENGTH)
        numbers = LongList(count, position, T.add(start, T.mul(position, step)))
        return self.mapped(numbers, lambda number: self.eval(element, {**local, each.value[0]: number}), each)

    def _reduce(self, expr: Expr, local: Locals) -> Value:
        name, each = expr.value, expr.args[0]
        source = each.args[1]
        if name in ("first", "last") and len(each.value) == 1 and (source.kind, source.value) == ("call", "range"):
            start, stop, step = (as_int(self.eval(arg, local)) for arg in source.args)
            count = range_length(self, source, start, stop, step)
            return self._search(expr, local, count, lambda place: T.add(start, T.mul(place, step)))
        items = self.get(source, local, keep_long=name in _SEARCHES and len(each.value) == 1)
        if isinstance(items, LongList):
            count = passes_over(items.length, items.position)
            return self._search(expr, local, count, lambda place: self.present(items.at(place)))
        found: Found
        if name in ("sum", "prod") and each.value == (WHOLE,):  # the commonest loop by far
            found = [(True, item) for item in as_list(items)]
            self.spend(len(found), expr)
        else:
            found = self._found(name, each, items, local)
        if name == "any":
            return T.or_(*(T.and_(kept, as_bool(item)) for kept, item in found))
        if name == "all":
            return T.and_(*(T.implies(kept, as_bool(item)) for kept, item in found))
        if name in ("sum", "prod"):
            return self._accumulated(expr, found)
        return self._or_default(expr, local, found if name in ("first", "last") else _extreme(name, found))

    def _found(self, name: str, each: Expr, items: Value, local: Locals) -> Found:
        """The items of a reduction, as far as it needs them."""
        going: Bool = True
        found: Found = []
        for kept, inner in self.passes(each, items, local, lambda: going, name == "last"):  # noqa: B023
            item = self.under(kept if going is True else T.and_(going, kept), each.args[0], inner)
            if item is None:
                continue
            found.append((kept, item))
            if name in ("any", "all"):
                decides = as_bool(item) if name == "any" else T.not_(as_bool(item))
                going = T.and_(going, T.not_(T.and_(kept, decides)))
            elif name in ("first", "last"):
                going = T.and_(going, T.not_(kept))
        return found

    def _accumulated(self, expr: Expr, found: Found) -> Int:
        combine, neutral = (T.mul, 1) if expr.value == "prod" else (T.add, 0)
        result: Int = neutral
        for kept, item in found:
            number = T.ite(as_bool(item), 1, 0) if T.is_bool(item) else item
            result = fit(self, expr, combine(result, T.ite(kept, number, neutral)))
        return result

    def _or_default(self, expr: Expr, local: Locals, found: Sequence[tuple[Bool, Value | None]]) -> Value:
        exists, default = T.or_(*(kept for kept, _ in found)), expr.args[1]
        if default.absent:
            self.check(UNDEFINED, exists, expr, "`{}` finds nothing, and has no default", expr.value)
        result = None if default.absent else self.under(T.not_(exists), default, local)
        return self.present(first_of([*found, (True, result)]))

    def _search(self, expr: Expr, local: Locals, count: Int, item: Callable[[Int], Value]) -> Value:
        """`first`, `last`, `any` or `all` over a range or a long list, which is never built."""
        name, (variable,), (element, _, test) = expr.value, expr.args[0].value, expr.args[0].args

        def at(index: Int) -> Locals:
            return {**local, variable: item(T.sub(T.sub(count, 1), index) if name == "last" else index)}

        def stops(index: Int) -> Value:
            inner = at(index)
            kept = as_bool(self.eval(test, inner))
            if name in ("first", "last"):
                return kept
            holds = self.test_under(kept, element, inner)
            return kept if holds is None else T.and_(kept, holds if name == "any" else T.not_(holds))

        most = T.bounds(count)[1]
        found: list[tuple[Bool, Value | None]] = []
        going: Bool = True
        for index in self._passes_to_make(count, stops) if self.symbolic and most > _UNROLLED else range(most):
            self.spend(1, expr)
            inside = T.lt(index, count)
            met = self.branch(T.and_(going, inside), partial(stops, index))
            if met is None or met is False:
                continue
            if name in ("any", "all"):
                found.append((T.and_(inside, as_bool(met)), None))
            else:
                kept = inside if isinstance(index, Term) else T.and_(inside, as_bool(met))
                found.append((kept, self.branch(T.and_(going, kept), lambda: self.eval(element, at(index)))))  # noqa: B023
            if (going := T.and_(going, T.not_(found[-1][0]))) is False:
                break
        if name in ("any", "all"):
            return going if name == "all" else T.not_(going)
        return self._or_default(expr, local, found)

    def _passes_to_make(self, count: Int, stops: Callable[[Int], Value]) -> Sequence[Int]:
        """Just the pass at which a search ends: the first that meets the test or cannot be evaluated.

        The caller evaluates the test again there, and so makes exactly the checks that could fail.
        """
        most, before = T.bounds(count)[1], self.forms_by_pass
        index = self.pass_number(most)
        met, checks = self._any_pass(index, stops)
        if self.forms_by_pass > before and most <= MOST_OPTIONS + 1:  # each pass has to be taken by itself anyway
            return range(most)
        return [self._first_stop(count, index, met is None or as_bool(met), checks)]

    def _any_pass(self, index: Term, compute: Callable[[Int], Value]) -> tuple[Value | None, list[Claim]]:
        """The value of a pass whose number is unknown, and its checks, which are not recorded."""
        outer = self.checks, self.hints, self.symbolic
        self.checks, self.hints, self.symbolic = [], [], True
        self.searching.append(index)
        try:
            return self.branch(T.condition("eq", index, index), partial(compute, index)), self.checks
        finally:
            self.checks, self.hints, self.symbolic = outer
            self.searching.pop()

    def _first_stop(self, count: Int, index: Term, met: Bool, checks: Sequence[Claim]) -> Int:
        """The first pass that meets the test or fails one of its checks; `count` if none does."""

        def first(stop: Bool) -> Int:
            end = T.search(count, index, stop)
            return end if self.symbolic and T.bounds(count)[1] > limits.GATHER_LENGTH else settled_search(end)

        inner = len(self.guard) + 1
        broken = {c: T.and_(*c.guard[inner:], T.not_(c.holds)) for c in checks}
        end = first(T.or_(met, T.or_(*(when for c, when in broken.items() if c.name != NEGATIVE_DIVISION))))
        for check, when in broken.items():
            if check.name == NEGATIVE_DIVISION and check.expr:  # it does not end the search, so earlier passes count
                self.check(check.name, T.le(end, first(when)), check.expr, "{}", check.message)
        return end


def _both(going: Callable[[], Bool], kept: Bool) -> Bool:
    return T.and_(going(), kept)


def _extreme(name: str, found: Found) -> Found:
    """The least or the greatest of the items that count, if any does."""
    if not found:
        return []
    exists, best = found[0]
    for kept, item in found[1:]:
        better = T.ite(exists, T.BUILD[name](best, item), item)
        best, exists = T.ite(kept, better, best), T.or_(exists, kept)
    return [(exists, best)]
