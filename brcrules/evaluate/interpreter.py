"""The meaning of every kind of expression, on known values and on unknowns alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

from ..dtypes import DTYPES
from ..language.builtins import BUILTINS, check_length, fit, plus, range_length, sized, times
from ..language.pack import Pack
from ..language.parse_expr import WHOLE
from ..language.syntax import Decl, Expr
from ..language.trace import INDEX, NEGATIVE_DIVISION, UNDEFINED, NeedsValue, NoValue, Trace
from ..language.types import WIDTHS
from ..language.values import Action, Choice, Tensor, Value, merge, symbol_code
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term

Locals = dict[str, Value]
# Told of each call, `and` and `or`: the interpreter, the expression, its arguments' values, and its own.
Observer = Callable[["Interpreter", Expr, Sequence[Value], Value], None]

_UNROLLED = 16  # a longer range under `first` or `last` becomes a search
_LEAVES = ("const", "local")
_TRIES_VALUES = ("call", "index", "attr", "reduce", "apply")


class Interpreter(Trace):
    def __init__(self, pack: Pack, symbolic: bool, observer: Observer | None = None) -> None:
        super().__init__()
        self.pack, self.symbolic, self.observer = pack, symbolic, observer
        self.values: dict[str, Value] = {}
        self.defined: dict[str, Bool] = {}  # where a value exists, if not everywhere
        self.input: int | None = None  # whom a table is being decided for
        self.searching = 0
        self.tried: dict[Term, None] = {}  # the unknowns whose values were tried one by one
        self.leaves_to_caller: Callable[[NeedsValue], bool] = lambda _: False

    def eval(self, expr: Expr, local: Locals) -> Value:
        kind = expr.kind
        if kind in _LEAVES:
            self.steps += 1
            return expr.value if kind == "const" else local[expr.value]
        self.spend(1, expr)
        if self.symbolic and kind in _TRIES_VALUES:
            return self.each_way(partial(_RULES[kind], self, expr, local))
        return _RULES[kind](self, expr, local)

    def each_way(self, compute: Callable[[], Value]) -> Value:
        """Run `compute`; if it needs the value of an unknown, run it for each and merge the results."""
        try:
            return compute()
        except NeedsValue as need:
            if self.leaves_to_caller(need):
                raise
            term = need.term
        if not self.searching:
            self.tried[term] = None
        results = {}
        for value in options_of(term):
            self.pins[term] = value
            try:
                results[value] = self.branch(T.eq(term, value), lambda: self.each_way(compute))
            finally:
                del self.pins[term]
        options = {value: result for value, result in results.items() if result is not None}
        if not options:
            raise NoValue
        if not all(isinstance(result, (int, Term, Action)) for result in options.values()):
            return Choice(term, options)
        return select([(T.eq(term, value), result) for value, result in options.items()])

    def get(self, expr: Expr, local: Locals) -> Value:
        """The value of an expression, with the length of a list decided."""
        value = self.eval(expr, local)
        return self.settled(value, expr) if value is None or type(value) is Choice else value

    def under(self, test: Bool, expr: Expr, local: Locals) -> Value:
        return self.eval(expr, local) if test is True else self.branch(test, partial(self.eval, expr, local))

    def stored(self, decl: Decl, expr: Expr, value: Value) -> Value:
        """The value, checked against its declared width."""
        if decl.width in WIDTHS:
            if isinstance(value, (tuple, Choice)):
                self.each_way(lambda: tuple(self.stored(decl, expr, item) for item in self.settled(value, expr)))
            elif value is not None:
                self.spend(1, expr)
                fit(self, expr, value, decl.width)
        return value

    def locals_of(self, decl: Decl, arguments: Sequence[Value]) -> Locals:
        local = dict(zip(decl.params, arguments))
        for inner in decl.body:
            assert inner.expr is not None
            local[inner.name] = self.stored(inner, inner.expr, self.eval(inner.expr, local))
        return local

    def _ref(self, expr: Expr, local: Locals) -> Value:
        key = expr.value
        defined = self.defined.get(key, True)
        if defined is not True and not all(part in self.guard for part in T.conjuncts(defined)):
            self.check(UNDEFINED, defined, expr, "`{}` is not defined on this path", key.rpartition(".")[2])
        value = self.values.get(key)
        if value is None:
            raise NoValue
        return value

    def _attr(self, expr: Expr, local: Locals) -> Value:
        owner = self.get(expr.args[0], local)
        if not isinstance(owner, Tensor):
            return owner[expr.value]
        value = getattr(owner, expr.value)
        for number in value if expr.value == "strides" else [value] if expr.value == "numel" else ():
            fit(self, expr, number)
        return value

    def _index(self, expr: Expr, local: Locals) -> Value:
        items, index = self.get(expr.args[0], local), self.get(expr.args[1], local)
        if isinstance(index, Tensor):
            index = index.index
        elif isinstance(index, Term):
            index = self.pins.get(index, index)
        # Only a literal counts from the end. A computed index that goes negative is the pack's slip.
        at = index + len(items) if expr.args[1].kind == "const" and index < 0 else index
        if type(at) is int and 0 <= at < len(items):
            return self.present(items[at])
        self.check(INDEX, T.within(at, 0, len(items) - 1), expr, "index {} is outside a list of {}", index, len(items))
        self.spend(len(items), expr)
        if not self.searching and at.values:
            self.tried[at] = None
        return self.present(select([(T.eq(at, k), item) for k, item in enumerate(items)]))

    def _slice(self, expr: Expr, local: Locals) -> Value:
        items = self.get(expr.args[0], local)
        ends: list[int | None] = []
        for bound in expr.args[1:]:
            if bound.kind == "const":
                ends.append(bound.value)
                continue
            value = self.eval(bound, local)
            if type(value) is int and value >= 0:
                ends.append(value)
                continue
            self.check(INDEX, T.le(0, value), bound, "the slice bound {} is negative", value)
            ends.append(self.known(T.maximum(T.minimum(value, len(items)), 0), bound))
        self.spend(len(items), expr)
        return items[ends[0] : ends[1]]

    def _list(self, expr: Expr, local: Locals) -> Value:
        items = sized(self, expr, tuple([self.eval(arg, local) for arg in expr.args]))
        if items and _holds_actions(items) and (action := self._sequence(items, expr)):
            return action
        return items

    def _fields(self, expr: Expr, local: Locals) -> Value:
        return sized(self, expr, {name: self.eval(arg, local) for name, arg in zip(expr.keywords, expr.args)})

    def _sequence(self, value: Value, expr: Expr) -> Action | None:
        value = self.settled(value, expr)
        if not isinstance(value, tuple):
            return value if isinstance(value, Action) else None
        parts = [self._sequence(item, expr) for item in value]
        check_length(expr, count := sum(len(part.instructions) for part in parts if part))
        self.spend(count, expr)
        return None if None in parts else Action(tuple(i for part in parts if part for i in part.instructions))

    def _if(self, expr: Expr, local: Locals) -> Value:
        test = self.eval(expr.args[0], local)
        if not isinstance(test, Term):
            return self.eval(expr.args[1 if test else 2], local)
        then, otherwise = self.under(test, expr.args[1], local), self.under(T.not_(test), expr.args[2], local)
        return self.present(merge(test, then, otherwise))

    def _junction(self, expr: Expr, local: Locals) -> Bool:
        wanted = expr.kind == "and"
        going: Bool = True
        clauses = []
        for arg in expr.args:
            clause = self.under(going, arg, local)
            if clause is None:
                break
            clauses.append(clause)
            going = T.and_(going, clause if wanted else T.not_(clause))
            if going is False:
                break
        result = T.and_(*clauses) if wanted else T.or_(*clauses)
        if self.observer:
            self.observer(self, expr, clauses, result)
        return result

    def _call(self, expr: Expr, local: Locals) -> Value:
        arguments = [self.get(arg, local) for arg in expr.args]
        result = BUILTINS[expr.value].run(self, expr, *arguments)
        if self.observer:
            self.observer(self, expr, arguments, result)
        return result

    def _apply(self, expr: Expr, local: Locals) -> Value:
        decl = self.pack.nodes[expr.value].decl
        inner = self.locals_of(decl, [self.eval(arg, local) for arg in expr.args])
        if decl.expr is None:
            return sized(self, expr, {field.name: inner[field.name] for field in decl.body})
        return self.stored(decl, decl.expr, self.eval(decl.expr, inner))

    def passes(
        self, each: Expr, local: Locals, going: Callable[[], Bool], backwards: bool = False, depth: int = 0
    ) -> Iterator[tuple[Bool, Locals]]:
        """Each pass of a comprehension's loops, with the condition on which its filters let it through."""
        items = self.under(going(), each.args[1 + 2 * depth], local)
        items = () if items is None else self.settled(items, each)
        self.spend(len(items), each)
        for item in items[::-1] if backwards else items:
            if (still := going()) is False:
                return
            inner = {**local, each.value[depth]: item}
            kept = self.under(still, each.args[2 + 2 * depth], inner)
            if kept is None or kept is False:
                continue
            if depth + 1 == len(each.value):
                yield kept, inner
                continue
            deeper = self.passes(each, inner, lambda kept=kept: T.and_(going(), kept), backwards, depth + 1)  # type: ignore[misc]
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
        if name == "prod" and each.value == (WHOLE,) and not self.symbolic:  # the commonest loop by far
            self.spend(len(factors := self.eval(source, local)), expr)
            return reduce(partial(times, self, expr), factors, 1)
        going: Bool = True
        found: list[tuple[Bool, Value]] = []
        for kept, inner in self.passes(each, local, lambda: going, name == "last"):  # noqa: B023
            item = self.under(kept if going is True else T.and_(going, kept), each.args[0], inner)
            if item is None:
                continue
            found.append((kept, item))
            if name in ("any", "all", "first", "last"):
                ends = T.and_(kept, item if name == "any" else T.not_(item) if name == "all" else True)
                going = T.and_(going, T.not_(ends))
        if name == "any":
            return T.or_(*(T.and_(kept, item) for kept, item in found))
        if name == "all":
            return T.and_(*(T.implies(kept, item) for kept, item in found))
        if name in ("sum", "prod"):
            result: Int = int(name == "prod")
            for kept, item in found:
                number = T.ite(item, 1, 0) if T.is_bool(item) else item
                result = (times if name == "prod" else plus)(
                    self, expr, result, T.ite(kept, number, int(name == "prod"))
                )
            return result
        return self._or_default(expr, local, found if name in ("first", "last") else _extreme(name, found))

    def _or_default(self, expr: Expr, local: Locals, found: list[tuple[Bool, Value]]) -> Value:
        exists, default = T.or_(*(kept for kept, _ in found)), expr.args[1]
        if default.absent:
            self.check(UNDEFINED, exists, expr, "`{}` finds nothing, and has no default", expr.value)
        result = None if default.absent else self.under(T.not_(exists), default, local)
        return self.present(first_of([*found, (True, result)]))

    def _search(self, expr: Expr, local: Locals) -> Value:
        """`first` or `last` over a range, which is never built as a list."""
        (variable,), (element, source, test) = expr.args[0].value, expr.args[0].args
        start, stop, step = (self.eval(arg, local) for arg in source.args)
        count = range_length(self, source, start, stop, step)

        def at(index: Int) -> Locals:
            place = T.sub(T.sub(count, 1), index) if expr.value == "last" else index
            return {**local, variable: T.add(start, T.mul(place, step))}

        found: list[tuple[Bool, Value]] = []
        going: Bool = True
        most = T.bounds(count)[1]
        for index in [self._stop_index(count, test, at)] if self.symbolic and most > _UNROLLED else range(most):
            self.spend(1, expr)
            inside = T.lt(index, count)
            kept = self.under(T.and_(going, inside), test, at(index))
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
        index = T.var(f"<pass {self.searching}>", 0, T.bounds(count)[1] - 1)
        assert isinstance(index, Term)
        outer = self.checks, self.hints, self.observer
        self.checks, self.hints, self.observer = [], [], None
        self.searching += 1
        try:
            met = self.branch(T.condition("eq", index, index), lambda: self.eval(test, at(index)))
            checks = self.checks
        finally:
            self.checks, self.hints, self.observer = outer
            self.searching -= 1
        inner = len(self.guard) + 1
        broken = {c: T.and_(*c.guard[inner:], T.not_(c.holds)) for c in checks}
        errors = T.or_(*(when for c, when in broken.items() if c.name != NEGATIVE_DIVISION))
        end = T.search(count, index, T.or_(met is None or met, errors))
        for check, when in broken.items():
            if check.name == NEGATIVE_DIVISION and check.expr:  # it does not end the search, so earlier passes count
                self.check(check.name, T.le(end, T.search(count, index, when)), check.expr, "{}", check.message)
        return end

    @staticmethod
    def present(value: Value) -> Value:
        if value is None:
            raise NoValue
        return value


def options_of(term: Term) -> list[int]:
    return [True, False] if term.is_bool else sorted(term.values or range(term.lo, term.hi + 1))


def select(options: Sequence[tuple[Bool, Value]]) -> Value:
    """The value whose condition holds, where exactly one does."""
    options = [(test, value) for test, value in options if test is not False and value is not None]
    if options and isinstance(options[0][1], Action):
        return Action(tuple(i for test, action in options for i in merge(test, action, Action()).instructions))
    return first_of(options)


def first_of(options: Sequence[tuple[Bool, Value]]) -> Value:
    """The value of the first condition that holds; the last value stands for all that is left."""
    result = None
    for test, value in reversed(options):
        if test is not False:
            result = merge(test, value, result)
    return result


def _extreme(name: str, found: list[tuple[Bool, Value]]) -> list[tuple[Bool, Value]]:
    exists: Bool = False
    best: Any = None
    for kept, item in found:
        better = item if best is None else T.ite(exists, T.BUILD[name](best, item), item)
        best, exists = merge(kept, better, best), T.or_(exists, kept)
    return [(exists, best)] if found else []


def _holds_actions(value: Value) -> bool:
    if isinstance(value, (tuple, Choice)):
        return any(map(_holds_actions, value if isinstance(value, tuple) else value.options.values()))
    return isinstance(value, Action)


_RULES: dict[str, Callable[[Interpreter, Expr, Locals], Value]] = {
    "symbol": lambda run, expr, local: symbol_code(expr.value),
    "dtype": lambda run, expr, local: DTYPES.index(expr.value),
    "and": Interpreter._junction,
    "or": Interpreter._junction,
    **{
        kind: getattr(Interpreter, f"_{kind}")
        for kind in ("ref", "attr", "index", "slice", "list", "fields", "if", "call", "apply", "each", "reduce")
    },
}
