"""What an evaluation keeps track of: the branch it is in, and the checks that the pack must pass there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .. import limits
from ..dtypes import DTYPES, SIZES
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .source import PackError
from .syntax import Expr
from .values import Choice, LongList, Tensor, Value, first_int

DIVISION_BY_ZERO = "no_division_by_zero"
NEGATIVE_DIVISION = "no_negative_division"  # the only one that leaves a value, and so is not an error
OVERFLOW = "no_overflow"
INDEX = "indices_in_range"
UNDEFINED = "no_undefined_value"
CHECKS = {
    DIVISION_BY_ZERO: "No divisor is zero.",
    NEGATIVE_DIVISION: "No operand of a division is negative, where C and Python round differently.",
    OVERFLOW: "Every value fits its declared width, and every intermediate fits 64 bits.",
    INDEX: "Every index is inside its list.",
    UNDEFINED: "Whatever is read has one definition on that path, and every search finds a value.",
}
MOST_OPTIONS = 64

Guard = tuple[Term, ...]


@dataclass(frozen=True)
class Claim:
    """Wherever all of `guard` hold, so should `holds`."""

    name: str
    guard: Guard
    holds: Bool
    node: str  # the key of the graph node that was being evaluated
    expr: Expr | None = None
    message: str = ""
    assumed: Guard = ()  # the pack's assumptions that were settled before this point

    @property
    def broken(self) -> Bool:
        return T.and_(*self.guard, T.not_(self.holds))


class NoValue(Exception):
    """A check has failed for certain in the current branch, which therefore gives no value."""


class NeedsValue(Exception):
    """An unknown decides the form of a list. The interpreter tries each value that it can have."""

    def __init__(self, term: Term, shapes_list: bool) -> None:
        self.term, self.shapes_list = term, shapes_list


class Trace:
    def __init__(self) -> None:
        self.guard: Guard = ()
        self.assumed: Guard = ()
        self.node = ""
        self.pins: dict[Term, int] = {}  # the values being tried for such unknowns
        self.checks: list[Claim] = []
        self.hints: list[Claim] = []  # likely lemmas; the prover uses those that it can prove
        self.searching: list[Term] = []  # the pass numbers of the searches whose tests are being evaluated
        self.steps = 0
        self.listed_lengths = MOST_OPTIONS  # a range that can have more lengths is held as a formula of the position
        self.inputs: tuple[Tensor, ...] = ()
        self.sizes: dict[Int, Int] = {}  # of the dtypes of the inputs and of `out`

    def size_of(self, dtype: Int) -> Int:
        if dtype in self.sizes:
            return self.sizes[dtype]
        last_of_size = {SIZES[name]: k for k, name in enumerate(DTYPES)}
        return first_int([(T.le(dtype, k), size) for size, k in last_of_size.items()])

    def check(self, name: str, holds: Bool, expr: Expr, message: str, *values: object) -> None:
        if holds is True or (isinstance(holds, Term) and holds in self.guard):
            return
        text = message.format(*("..." if isinstance(v, Term) else v for v in values))
        self.checks.append(Claim(name, self.guard, holds, self.node, expr, text, self.assumed))
        if holds is False and name != NEGATIVE_DIVISION:
            raise NoValue

    def hint(self, holds: Bool) -> None:
        if isinstance(holds, Term):
            self.hints.append(Claim("", self.guard, holds, self.node, assumed=self.assumed))

    def spend(self, steps: int, expr: Expr) -> None:
        self.steps += steps
        if self.steps > limits.EXPANSION_STEPS:
            raise PackError(expr.span, f"the pack expands past the limit of {limits.EXPANSION_STEPS:,} steps")

    def branch(self, test: Bool, compute: Callable[[], Value]) -> Value | None:
        """The value of `compute` where `test` holds, or None if it has none there."""
        if not isinstance(test, Term):
            return compute() if test else None
        outer = self.guard
        parts = [part for part in T.conjuncts(test) if isinstance(part, Term) and part not in outer]
        if any(T.not_(part) in outer for part in parts):
            return None
        self.guard = (*outer, *parts)
        try:
            return compute()
        except NoValue:
            return None
        finally:
            self.guard = outer

    def known(self, x: Int, expr: Expr, shapes_list: bool = True) -> int:
        """The value of `x`, which the form of the result depends on."""
        if not isinstance(x, Term):
            return x
        if x in self.pins:
            return self.pins[x]
        if x.op in ("add", "sub", "min", "max") and not all(isinstance(a, Term) for a in x.args):
            inner = next(a for a in x.args if isinstance(a, Term))
            if inner.hi - inner.lo <= MOST_OPTIONS:  # so that `a` and `a + 1` are tried together
                return int(T.BUILD[x.op](*(self.known(a, expr, shapes_list) for a in x.args)))
        if self.too_many(x):
            raise too_many_values(expr)
        raise NeedsValue(x, shapes_list)

    def too_many(self, x: Int, most: int = MOST_OPTIONS) -> bool:
        """Whether `x` has too many possible values to try each."""
        return isinstance(x, Term) and x not in self.pins and x.hi - x.lo > most and not x.values

    def long_list(self, expr: Expr, length: Int, most: int) -> Term:
        """Checks the length of a long list, and gives its position."""
        self.check(INDEX, T.le(length, most), expr, "a list of {} items is over the limit of {:,}", length, most)
        return self.pass_number(min(T.bounds(length)[1], most))

    def pass_number(self, count: int) -> Term:
        """An unknown below `count`, named apart from those of the searches around it."""
        index = T.var(f"<pass {len(self.searching)}>", 0, max(1, count - 1))
        assert isinstance(index, Term)
        return index

    def settled(self, value: Value | None, expr: Expr, keep_long: bool = False) -> Value:
        """The value with its form decided. A long list has no one form, so only `keep_long` lets it through."""
        while isinstance(value, Choice):
            value = value.options.get(self.known(value.selector, expr))
        if value is None:
            raise NoValue
        if isinstance(value, LongList) and not keep_long:
            raise too_many_values(expr)
        return value


def too_many_values(expr: Expr) -> PackError:
    hint = "bound it with `min`; a longer list can only be indexed, measured, mapped, or searched as with `all`"
    return PackError(expr.span, f"this can take more than the limit of {MOST_OPTIONS} values here", hint)
