"""Terms: integers and conditions that may depend on unknowns.

Each constructor takes and returns a plain `int` or `bool` wherever the value is known, so one interpreter
serves for single cases and for whole spaces. Equal terms are one object. A term knows its range, and a
comparison that the ranges decide folds to a constant.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from .operators import OPERATORS, Range

FEW = 16  # a term with at most this many possible values lists them
LOCAL = 1

Axes = tuple[int, int]


class Term:
    """`op` is var, ite, le, eq, not, and, or, search, or a key of OPERATORS."""

    __slots__ = ("__weakref__", "args", "axes", "hi", "id", "is_bool", "lo", "op", "unknowns", "values")
    op: str
    args: tuple[Any, ...]
    id: int  # rises from operands to results
    is_bool: bool
    lo: int
    hi: int
    values: frozenset[int] | None
    # (mask, limit): the value lies between 0 and the product of the non-zero output extents in the mask,
    # and no such product exceeds the limit. It is what shows that most products of extents fit 64 bits.
    axes: Axes | None
    unknowns: int  # a bit for each unknown that it depends on, and LOCAL if one of them is local

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value; compare it with `is True` or `is False`")

    def __repr__(self) -> str:
        return self.show(4)

    def show(self, depth: int) -> str:
        if self.op == "var":
            return str(self.args[0])
        shown = [(a.show(depth - 1) if depth else "...") if isinstance(a, Term) else str(a) for a in self.args]
        return f"{self.op}({', '.join(shown)})"


Int: TypeAlias = "int | Term"
Bool: TypeAlias = "bool | Term"

# A `WeakValueDictionary` would do, but its methods are written in Python and took a tenth of all the time.
_terms: dict[tuple[str, tuple[Any, ...]], weakref.ref[Term]] = {}
_LEAST_SWEPT = _sweep_at = 1 << 16
_ids = itertools.count()
_bits: dict[object, int] = {}  # of each unknown, by its name
_TRUTH_VALUES = frozenset((0, 1))


def _existing(op: str, args: tuple[Any, ...]) -> Term | None:
    reference = _terms.get((op, args))
    return reference() if reference else None


def _sweep() -> None:
    """Forget the terms that are gone. The newest go first, because an entry keeps its term's operands alive."""
    global _sweep_at
    keys = list(_terms)
    while keys:
        if _terms[key := keys.pop()]() is None:
            del _terms[key]
    _sweep_at = max(_LEAST_SWEPT, 2 * len(_terms))


def _new(op: str, args: tuple[Any, ...], lo: int, hi: int, values: Any = None, axes: Any = None) -> Term:
    if len(_terms) > _sweep_at:
        _sweep()
    term = Term()
    _terms[op, args] = weakref.ref(term)
    if values is None and hi - lo < FEW:
        values = frozenset(range(lo, hi + 1))
    term.op, term.args, term.id, term.is_bool = op, args, next(_ids), False
    term.lo, term.hi, term.values, term.axes = lo, hi, values, axes
    unknowns = 0
    for arg in args:
        if type(arg) is Term:
            unknowns |= arg.unknowns
    term.unknowns = unknowns or _bits.setdefault(args[:1], 2 << len(_bits))
    return term


def next_id() -> int:
    """Above the id of every term so far, and below those to come."""
    return next(_ids)


def condition(op: str, *args: Any) -> Term:
    """A condition exactly as given, with no folding."""
    term = _existing(op, args)
    if term is None:
        term = _new(op, args, 0, 1, _TRUTH_VALUES)
        term.is_bool = True
    return term


NEVER = condition("or")  # false, for a guard, which holds only terms


def var(name: str, lo: int, hi: int, axis: int | None = None) -> Int:
    """An unknown integer. With `axis`, it is that output extent, and `hi` also bounds the product of them all."""
    if lo == hi:
        return lo
    known = _existing("var", args := (name, lo, hi, axis))
    return known if known is not None else _new("var", args, lo, hi, None, None if axis is None else (1 << axis, hi))


def local(name: str, hi: int) -> Term:
    """An unknown from 0 that takes many values within one case, as the counter of a loop does."""
    known = _existing("var", args := (name, 0, hi, "local"))
    if known is None:
        known = _new("var", args, 0, hi)
        known.unknowns |= LOCAL
    return known


def is_local(x: Any) -> bool:
    return isinstance(x, Term) and bool(x.unknowns & LOCAL)


def depends_on(x: Any, unknown: Term) -> bool:
    return isinstance(x, Term) and x.unknowns & unknown.unknowns == unknown.unknowns


def stand_in(name: str, lo: int, hi: int, axes: Axes | None) -> Term:
    """An unknown that stands for some term, of which it keeps only the bounds."""
    known = _existing("var", args := (name, lo, hi, axes))
    return known if known is not None else _new("var", args, lo, hi, None, axes)


def flag(name: str) -> Term:
    """An unknown condition."""
    return condition("var", name)


def bounds(x: Int) -> Range:
    return (x.lo, x.hi) if isinstance(x, Term) else (x, x)


def values(x: Int) -> frozenset[int] | None:
    return x.values if isinstance(x, Term) else frozenset((x,))


def axes_of(x: Int) -> Axes | None:
    if isinstance(x, Term) and x.axes:
        return x.axes
    lo, hi = bounds(x)
    return (0, 1) if lo >= 0 and hi <= 1 else None


def axes_of_result(op: str, left: Axes | None, right: Axes | None, not_negative: bool) -> Axes | None:
    """From the axes of the last two operands, and whether neither of them is ever negative."""
    if op in ("mul", "max", "ite"):
        if left and right and (op != "mul" or not left[0] & right[0]):
            return left[0] | right[0], max(left[1], right[1])
    elif op in ("div", "cdiv", "mod", "min") and not_negative:
        return left if op in ("div", "cdiv") else right or left
    elif op == "mod":
        return right
    return None


def _integer(op: str, args: tuple[Any, ...], span: Range, few: Iterable[int] | None) -> Int:
    (lo, hi), (a, b) = span, args[-2:]
    if axes := axes_of_result(op, axes_of(a), axes_of(b), bounds(a)[0] >= 0 and bounds(b)[0] >= 0):
        lo, hi = max(lo, 0), min(hi, axes[1])
    listed = None if few is None else frozenset(few)
    if listed is not None:
        lo, hi = min(listed), max(listed)
    return lo if lo == hi else _new(op, args, lo, hi, listed if listed and len(listed) <= FEW else None, axes)


def rounds_down(a: Int, b: Int) -> bool:
    """Whether `a * b` is `x // b * b` for a positive b, which is at most x."""
    return isinstance(a, Term) and a.op == "div" and a.args[1] == b and bounds(b)[0] >= 1


def _binary(op: str, shortcut: Callable[[Any, Any], Int | None]) -> Callable[[Int, Int], Int]:
    operator = OPERATORS[op]
    apply = operator.apply

    def build(a: Int, b: Int) -> Int:
        if not isinstance(a, Term) and not isinstance(b, Term):
            return apply(a, b)
        if (known := _existing(op, (a, b))) is not None:
            return known
        if (short := shortcut(a, b)) is not None:
            return short
        left, right = values(a), values(b)
        few = (apply(x, y) for x in left for y in right) if left and right else None
        lo, hi = operator.bounds(bounds(a), bounds(b))
        if op == "mul" and rounds_down(a, b):
            hi = min(hi, bounds(a.args[0])[1])  # type: ignore[union-attr]
        return _integer(op, (a, b), (lo, hi), few)

    return build


def _lesser(a: Int, b: Int) -> Int | None:
    return a if a is b or bounds(a)[1] <= bounds(b)[0] else b if bounds(b)[1] <= bounds(a)[0] else None


def _greater(a: Int, b: Int) -> Int | None:
    return a if a is b or bounds(a)[0] >= bounds(b)[1] else b if bounds(b)[0] >= bounds(a)[1] else None


def _exact_quotient(a: Int, b: Int) -> Int | None:
    if b == 1:
        return a
    cancels = isinstance(a, Term) and a.op == "mul" and a.args[1] == b and bounds(b)[0] >= 1
    return a.args[0] if cancels else None  # type: ignore[union-attr]


add = _binary("add", lambda a, b: b if a == 0 else a if b == 0 else None)
sub = _binary("sub", lambda a, b: a if b == 0 else 0 if a is b else None)
mul = _binary("mul", lambda a, b: b if a == 1 else a if b == 1 else None)
div = _binary("div", _exact_quotient)
cdiv = _binary("cdiv", _exact_quotient)
mod = _binary("mod", lambda a, b: None)
minimum = _binary("min", _lesser)
maximum = _binary("max", _greater)


def product(factors: Iterable[Int]) -> Int:
    result: Int = 1
    for factor in factors:
        result = mul(result, factor)
    return result


def factors(x: Int) -> tuple[Int, ...]:
    if isinstance(x, Term) and x.op == "mul":
        return (*factors(x.args[0]), *factors(x.args[1]))
    return () if x == 1 else (x,)


def total(parts: Iterable[Int]) -> Int:
    result: Int = 0
    for part in parts:
        result = add(result, part)
    return result


def is_bool(x: Any) -> bool:
    return x.is_bool if isinstance(x, Term) else isinstance(x, bool)


def le(a: Int, b: Int) -> Bool:
    a_lo, a_hi = (a.lo, a.hi) if isinstance(a, Term) else (a, a)
    b_lo, b_hi = (b.lo, b.hi) if isinstance(b, Term) else (b, b)
    if a is b or a_hi <= b_lo:
        return True
    return False if a_lo > b_hi else condition("le", a, b)


def lt(a: Int, b: Int) -> Bool:
    return not_(le(b, a))


def within(x: Int, lo: Int, hi: Int) -> Bool:
    return and_(le(lo, x), le(x, hi))


def eq(a: Any, b: Any) -> Bool:
    if not isinstance(a, Term):
        if not isinstance(b, Term):
            return bool(a == b)
        a, b = b, a
    if a is b:
        return True
    if a.is_bool:
        return or_(and_(a, b), and_(not_(a), not_(b)))
    (lo, hi), few = bounds(b), values(b)
    if a.hi < lo or hi < a.lo or (a.values and few and a.values.isdisjoint(few)):
        return False
    return condition("eq", a, b)


def not_(a: Bool) -> Bool:
    if not isinstance(a, Term):
        return not a
    return a.args[0] if a.op == "not" else condition("not", a)


def _junction(op: str, neutral: bool) -> Callable[..., Bool]:
    def build(*clauses: Bool) -> Bool:
        kept: dict[Term, None] = {}
        for clause in clauses:
            if not isinstance(clause, Term):
                if bool(clause) != neutral:
                    return not neutral
            elif clause.op == op:
                kept.update(dict.fromkeys(clause.args))
            else:
                kept[clause] = None
        if len(kept) < 2:
            return next(iter(kept), neutral)
        if (known := _existing(op, args := tuple(kept))) is not None:
            return known
        for clause in args:
            if clause.op == "not" and clause.args[0] in kept:
                return not neutral
        return condition(op, *args)

    return build


and_ = _junction("and", True)
or_ = _junction("or", False)


def implies(a: Bool, b: Bool) -> Bool:
    return or_(not_(a), b)


def ite(c: Bool, a: Any, b: Any) -> Any:
    if not isinstance(c, Term):
        return a if c else b
    if a == b:
        return a
    if is_bool(a):
        if not isinstance(a, Term):
            return or_(c, b) if a else and_(not_(c), b)
        if not isinstance(b, Term):
            return implies(c, a) if b else and_(c, a)
        return or_(and_(c, a), and_(not_(c), b))
    if c.op == "not":
        c, a, b = c.args[0], b, a
    if (known := _existing("ite", (c, a, b))) is not None:
        return known
    (a_lo, a_hi), (b_lo, b_hi), left, right = bounds(a), bounds(b), values(a), values(b)
    return _integer("ite", (c, a, b), (min(a_lo, b_lo), max(a_hi, b_hi)), left | right if left and right else None)


def search(count: Int, index: Term, stop: Bool) -> Int:
    """The first `index` below `count` at which `stop` holds, or else `count`, which is not negative."""
    if stop is True or count == 0:
        return 0
    if stop is False:
        return count
    known = _existing("search", args := (count, index, stop))
    return known if known is not None else _new("search", args, 0, bounds(count)[1])


BUILD: dict[str, Callable[..., Any]] = {
    "add": add,
    "sub": sub,
    "mul": mul,
    "div": div,
    "cdiv": cdiv,
    "mod": mod,
    "min": minimum,
    "max": maximum,
    "ite": ite,
    "le": le,
    "eq": eq,
    "not": not_,
    "and": and_,
    "or": or_,
    "search": search,
}


def walk(
    roots: Iterable[Any], seen: set[Term] | None = None, definitions: Callable[[Term], Any] | None = None
) -> Iterator[Term]:
    """Every term under the roots, once, operands before results. `definitions` leads on from an unknown."""
    seen = set() if seen is None else seen
    stack = [(root, False) for root in reversed(list(roots)) if isinstance(root, Term)]
    while stack:
        term, ready = stack.pop()
        if ready:
            yield term
        elif term not in seen:
            seen.add(term)
            stack.append((term, True))
            below = (definitions(term),) if definitions and term.op == "var" else term.args
            stack += [(a, False) for a in reversed(below) if isinstance(a, Term) and a not in seen]


def conjuncts(claim: Bool) -> list[Bool]:
    """The separate conditions whose conjunction is `claim`."""
    if not isinstance(claim, Term):
        return [] if claim else [False]
    if claim.op == "and":
        return [part for clause in claim.args for part in conjuncts(clause)]
    if claim.op == "not" and claim.args[0].op == "or":
        return [part for clause in claim.args[0].args for part in conjuncts(not_(clause))]
    return [claim]
