"""How evaluation goes on where an unknown decides which way it goes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from ..language.syntax import Expr
from ..language.trace import NeedsValue, NoValue, Trace
from ..language.values import Action, Choice, LongList, Value, as_bool, options_of, select
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term

Locals = dict[str, Value]


class Branching(Trace, ABC):
    def __init__(self, symbolic: bool) -> None:
        super().__init__()
        self.symbolic = symbolic
        self.tried: dict[Term, None] = {}  # the unknowns whose values were tried one by one
        self.forms_by_pass = 0  # how often the number of a search's pass has decided the length of a list
        self.leaves_to_caller: Callable[[NeedsValue], bool] = lambda _: False

    @abstractmethod
    def eval(self, expr: Expr, local: Locals) -> Value: ...

    def each_way(self, compute: Callable[[], Value]) -> Value:
        """Run `compute`; if it needs the value of an unknown, run it for each and merge the results."""
        try:
            return compute()
        except NeedsValue as need:
            if self.leaves_to_caller(need) and not self._varies_by_pass(need.term):
                raise
            term = need.term
        if not self.searching:
            self.tried[term] = None
        self.forms_by_pass += self._varies_by_pass(term)
        options: dict[int, Value] = {}
        for value in options_of(term):
            self.pins[term] = value
            try:
                result = self.branch(T.eq(term, value), lambda: self.each_way(compute))
            finally:
                del self.pins[term]
            if result is not None:
                options[value] = result
        if not options:
            raise NoValue
        if not all(isinstance(result, (int, Term, Action)) for result in options.values()):
            return Choice(term, options)
        return self.present(select([(T.eq(term, value), result) for value, result in options.items()]))

    def _varies_by_pass(self, term: Term) -> bool:
        """Such a term has no one value outside its search, so only the search can try its values."""
        return bool(self.searching) and not set(self.searching).isdisjoint(T.walk([term]))

    def get(self, expr: Expr, local: Locals, keep_long: bool = False) -> Value:
        """The value of an expression, with the length of a list decided."""
        value = self.eval(expr, local)
        return self.settled(value, expr, keep_long) if value is None or type(value) in (Choice, LongList) else value

    def under(self, test: Bool, expr: Expr, local: Locals) -> Value | None:
        """The value of an expression where `test` holds, or None if it has none there."""
        return self.eval(expr, local) if test is True else self.branch(test, partial(self.eval, expr, local))

    def test_under(self, test: Bool, expr: Expr, local: Locals) -> Bool | None:
        result = self.under(test, expr, local)
        return None if result is None else as_bool(result)

    @staticmethod
    def present(value: Value | None) -> Value:
        if value is None:
            raise NoValue
        return value
