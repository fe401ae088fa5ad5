"""The meaning of comprehensions, reductions and searches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..language.builtins import check_length, fit, range_length, sized
from ..language.parse_expr import WHOLE
from ..language.syntax import Expr
from ..language.trace import NEGATIVE_DIVISION, UNDEFINED
from ..language.values import Value, as_bool, as_int, as_list, first_of
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .branching import Branching, Locals

_UNROLLED = 16  # a longer range under `first` or `last` becomes a search

# Values, each with the condition on which it counts.
Found = list[tuple[Bool, Value]]


class Loops(Branching):
    def passes(
        self, each: Expr, local: Locals, going: Callable[[], Bool], backwards: bool = False, depth: int = 0
    ) -> Iterator[tuple[Bool, Locals]]:
        """Each pass of a comprehension's loops, with the condition on which its filters let it through."""
        # The list's length is decided inside the branch: a length that fails there is no failure outside it.
        source = self.branch(going(), partial(self.get, each.args[1 + 2 * depth], local))
        items = () if source is None else as_list(source)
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
            deeper = self.passes(each, inner, partial(_both, going, kept), backwards, depth + 1)
            yield from ((T.and_(kept, also), innermost) for also, innermost in deeper)

    def _each(self, expr: Expr, local: Locals) -> Value:
        items = []
        for kept, inner in self.passes(expr, local, lambda: True):
            if self.known(kept, expr):
                items.append(self.eval(expr.args[0], inner))
                check_length(expr, len(items))
        return sized(self, expr, tuple(items))

    def _reduce(self, expr: Expr, local: Locals) -> Value:
        name, each = expr.value, expr.args[0]
        source = each.args[1]
        if name in ("first", "last") and len(each.value) == 1 and (source.kind, source.value) == ("call", "range"):
            return self._search(expr, local)
        found: Found
        if name in ("sum", "prod") and each.value == (WHOLE,):  # the commonest loop by far
            found = [(True, item) for item in as_list(self.get(source, local))]
            self.spend(len(found), expr)
        else:
            found = self._found(name, each, local)
        if name == "any":
            return T.or_(*(T.and_(kept, as_bool(item)) for kept, item in found))
        if name == "all":
            return T.and_(*(T.implies(kept, as_bool(item)) for kept, item in found))
        if name in ("sum", "prod"):
            return self._accumulated(expr, found)
        return self._or_default(expr, local, found if name in ("first", "last") else _extreme(name, found))

    def _found(self, name: str, each: Expr, local: Locals) -> Found:
        """The items of a reduction, as far as it needs them."""
        going: Bool = True
        found: Found = []
        for kept, inner in self.passes(each, local, lambda: going, name == "last"):  # noqa: B023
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

    def _search(self, expr: Expr, local: Locals) -> Value:
        """`first` or `last` over a range, which is never built as a list."""
        (variable,), (element, source, test) = expr.args[0].value, expr.args[0].args
        start, stop, step = (as_int(self.eval(arg, local)) for arg in source.args)
        count = range_length(self, source, start, stop, step)

        def at(index: Int) -> Locals:
            place = T.sub(T.sub(count, 1), index) if expr.value == "last" else index
            return {**local, variable: T.add(start, T.mul(place, step))}

        found: list[tuple[Bool, Value | None]] = []
        going: Bool = True
        most = T.bounds(count)[1]
        for index in [self._stop_index(count, test, at)] if self.symbolic and most > _UNROLLED else range(most):
            self.spend(1, expr)
            inside = T.lt(index, count)
            kept = self.test_under(T.and_(going, inside), test, at(index))
            if kept is None or kept is False:
                continue
            kept = inside if isinstance(index, Term) else T.and_(inside, kept)
            found.append((kept, self.under(T.and_(going, kept), element, at(index))))
            if (going := T.and_(going, T.not_(kept))) is False:
                break
        return self._or_default(expr, local, found)

    def _stop_index(self, count: Int, test: Expr, at: Callable[[Int], Locals]) -> Int:
        """Where a search ends: at the first pass that meets the test or cannot be evaluated.

        The caller evaluates the test again there, and so makes exactly the checks that could fail.
        """
        index = T.var(f"<pass {len(self.searching)}>", 0, T.bounds(count)[1] - 1)
        assert isinstance(index, Term)
        outer = self.checks, self.hints
        self.checks, self.hints = [], []
        self.searching.append(index)
        try:
            met = self.test_under(T.condition("eq", index, index), test, at(index))
            checks = self.checks
        finally:
            self.checks, self.hints = outer
            self.searching.pop()
        inner = len(self.guard) + 1
        broken = {c: T.and_(*c.guard[inner:], T.not_(c.holds)) for c in checks}
        errors = T.or_(*(when for c, when in broken.items() if c.name != NEGATIVE_DIVISION))
        end = T.search(count, index, T.or_(met is None or met, errors))
        for check, when in broken.items():
            if check.name == NEGATIVE_DIVISION and check.expr:  # it does not end the search, so earlier passes count
                self.check(check.name, T.le(end, T.search(count, index, when)), check.expr, "{}", check.message)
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
