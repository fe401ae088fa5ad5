"""Evaluates terms on NumPy arrays, exactly, each in the narrowest dtype that its range allows."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, TypeAlias

import numpy as np

from .. import limits
from ..errors import BrcError
from . import terms as T
from .operators import OPERATORS, Range
from .terms import Term

Array: TypeAlias = Any
Compute = Callable[..., Array]

_BY_BITS = [np.min_scalar_type(-(1 << bits)) for bits in range(64)]  # the narrowest signed dtype for so many
_EXACT = np.dtype(object)  # Python's own integers
_JOINS = {"and": np.logical_and, "or": np.logical_or}
_MOST_PASSING = 200
_SEARCH_CELLS = 1 << 16  # rows times passes that a search tries at once


def evaluate_terms(roots: Sequence[Any], given: Mapping[Term, Any]) -> list[Array]:
    """The value of each root, a term or a known value, for the arrays or numbers `given` for its unknowns.

    These broadcast against each other, and so do the results: read-only arrays of bool or int64, or of Python
    integers where int64 is too narrow. The values given must lie in their terms' ranges.
    """
    shape = np.broadcast_shapes(*(np.shape(value) for value in given.values()))
    return [np.broadcast_to(widened(value), shape) for value in Program(roots, given).run(given)]


def widened(values: Array) -> Array:
    """As int64, unless they are conditions or do not fit."""
    values = np.asarray(values)
    if values.dtype == bool:
        return values
    if values.dtype.kind != "i" and values.size and dtype_for(_actual(values)) is _EXACT:
        return values.astype(object, copy=False)
    return values.astype(np.int64, copy=False)


def dtype_for(*ranges: Range) -> np.dtype[Any]:
    """The narrowest dtype that holds these ranges and their negatives."""
    most = max([max(-low, high) for low, high in ranges])
    return _BY_BITS[bits] if (bits := int(most).bit_length()) < 64 else _EXACT


class Program:
    """The steps that compute some terms from their unknowns, or from the terms in `inputs`. Run it many times.

    A search that needs more than `passes` raises BrcError.
    """

    def __init__(
        self, roots: Sequence[Any], inputs: Collection[Term] = (), passes: int = limits.EXPANSION_STEPS
    ) -> None:
        self.inputs: list[tuple[Term, int]] = []
        self._initial: list[Any] = []
        self._places: dict[Any, int] = {}
        steps: list[tuple[Compute, list[int], int]] = []
        for term, operands in _ordered(roots, inputs):
            if operands is None:
                self.inputs.append((term, self._place(term)))
            elif term.op in _JOINS:
                self._places[term] = self._joined(term, steps)
            else:
                compute = _ArraySearch(term, operands, passes) if term.op == "search" else _compute(term)
                steps.append((compute, [self._place(operand) for operand in operands], self._place(term)))
        self._roots = [self._place(root) for root in roots]
        # Dropping each array after its last use lets the allocator hand out memory that is still in the cache.
        last_use = {place: k for k, (_, operands, _) in enumerate(steps) for place in operands}
        for place in self._roots:
            last_use.pop(place, None)
        self._steps = [
            (compute, operands, result, [place for place in operands if last_use.get(place) == k])
            for k, (compute, operands, result) in enumerate(steps)
        ]

    def __len__(self) -> int:
        return len(self._steps)

    def _place(self, value: Any) -> int:
        key = value if isinstance(value, Term) else (type(value), value)
        if key not in self._places:
            self._places[key] = len(self._initial)
            self._initial.append(None if isinstance(value, Term) else _stored(value, value))
        return self._places[key]

    def _joined(self, term: Term, steps: list[tuple[Compute, list[int], int]]) -> int:
        """Two clauses at a time, since many conditions begin with the same guard and can share that part."""
        left, *others = map(self._place, term.args or [term.op == "and"])
        for right in others:
            if (key := (term.op, left, right)) not in self._places:
                self._places[key] = len(self._initial)
                self._initial.append(None)
                steps.append((_JOINS[term.op], [left, right], self._places[key]))
            left = self._places[key]
        return left

    def run(self, given: Mapping[Term, Any]) -> list[Array]:
        """The roots' values, in any integer dtype, and only as broadcast as their own unknowns make them."""
        values = self._initial.copy()
        for term, place in self.inputs:
            values[place] = _stored(term, given[term])
        with np.errstate(all="ignore"):
            for compute, operands, result, spent in self._steps:
                values[result] = compute(*[values[place] for place in operands])
                for place in spent:
                    values[place] = None
        return [values[place] for place in self._roots]


class Values:
    """Terms on one set of cases. Values are kept, so a further term costs only what is new in it.

    The values of numbers whose ids are above `newest` are kept only for a while.
    """

    def __init__(self, given: Mapping[Term, Any], newest: float = math.inf) -> None:
        self._known, self._newest = dict(given), newest
        self._passing: deque[Term] = deque()

    def extended(self, given: Mapping[Term, Any]) -> Values:
        """The same cases, with values for further unknowns."""
        return Values({**self._known, **given})

    def of(self, root: Any) -> Array:
        if not isinstance(root, Term):
            return _stored(root, root)
        if root not in self._known:
            while len(self._passing) > _MOST_PASSING:
                del self._known[self._passing.popleft()]
            with np.errstate(all="ignore"):
                for term, operands in _ordered([root], self._known):
                    if operands is not None:
                        self._known[term] = self._computed(term, operands)
                        if term.id > self._newest and not term.is_bool:
                            self._passing.append(term)
        return self._known[root]

    def _computed(self, term: Term, operands: Sequence[Any]) -> Array:
        values = [self._operand(a) for a in operands]
        if term.op in _JOINS:
            return reduce(_JOINS[term.op], values) if values else np.asarray(term.op == "and")
        compute = _ArraySearch(term, operands, limits.EXPANSION_STEPS) if term.op == "search" else _compute(term)
        return compute(*values)

    def _operand(self, operand: Any) -> Array:
        if not isinstance(operand, Term):
            return _stored(operand, operand)
        return _stored(operand, self._known[operand]) if operand.op == "var" else self._known[operand]


def _ordered(roots: Sequence[Any], inputs: Collection[Term]) -> Iterable[tuple[Term, Sequence[Any] | None]]:
    """Each term after its operands; None stands for those of a term whose value is given."""
    seen: set[Term] = set()
    stack: list[tuple[Term, Sequence[Any] | None]] = [(r, None) for r in reversed(roots) if isinstance(r, Term)]
    while stack:
        term, operands = stack.pop()
        if operands is not None:
            yield term, operands
        elif term not in seen:
            seen.add(term)
            if term.op == "var" or term in inputs:
                yield term, None
                continue
            operands = (term.args[0], *_fixed_in(term)) if term.op == "search" else term.args
            stack.append((term, operands))
            stack += [(a, None) for a in reversed(operands) if isinstance(a, Term) and a not in seen]


def _stored(term: Any, value: Any) -> Array:
    if T.is_bool(term):
        return np.asarray(value, dtype=bool)
    kind = dtype_for(T.bounds(term))
    return widened(value) if kind is _EXACT else np.asarray(value).astype(kind, copy=False)


def _actual(values: Array) -> Range:
    return (int(values.min()), int(values.max())) if values.size else (0, 0)


def _compute(term: Term) -> Compute:
    if term.op == "not":
        return np.logical_not
    if term.op in ("le", "eq"):
        return np.less_equal if term.op == "le" else np.equal
    operands = [T.bounds(a) for a in term.args[-2:]]
    work, kind = dtype_for(*operands, T.bounds(term)), dtype_for(T.bounds(term))
    if work is _EXACT:
        return _unbounded(term.op, kind)
    if term.op == "ite":
        return _choice(kind)
    if term.op in ("div", "cdiv") and min(operands[0][0], operands[1][0]) >= 0:
        most = max(high for _, high in operands)
        if most < 1 << 53:
            return _quotient(term.op, np.float32 if most < 1 << 24 else np.float64, kind, operands[1][0] == 0)
    return _bounded(term.op, work, kind)


@cache
def _bounded(op: str, work: np.dtype[Any], kind: np.dtype[Any]) -> Compute:
    apply = OPERATORS[op].numpy
    return lambda a, b: apply(np, a.astype(work, copy=False), b.astype(work, copy=False)).astype(kind, copy=False)


@cache
def _choice(kind: np.dtype[Any]) -> Compute:
    """Several times as fast as `np.where`, which branches. The difference may wrap; the sum wraps back."""

    def compute(test: Array, a: Array, b: Array) -> Array:
        a, b = a.astype(kind, copy=False), b.astype(kind, copy=False)
        return (a - b) * test.view(np.int8) + b

    return compute


@cache
def _quotient(op: str, real: Any, kind: np.dtype[Any], by_zero: bool) -> Compute:
    """Floating-point division is vectorised, and never rounds across an integer while both operands are exact."""

    def compute(a: Array, b: Array) -> Array:
        exact = np.divide(a.astype(real), b.astype(real))
        result = (np.ceil(exact) if op == "cdiv" else exact).astype(kind)
        return result * (b != 0).view(np.int8) if by_zero else result

    return compute


@cache
def _unbounded(op: str, kind: np.dtype[Any]) -> Compute:
    """For a term that might not fit int64: the values at hand decide, and they mostly do."""

    def compute(*operands: Array) -> Array:
        *test, a, b = operands
        ranges = [_actual(a), _actual(b)]
        work = dtype_for(*ranges, (0, 0) if test else OPERATORS[op].bounds(*ranges))
        result: Array
        if work is _EXACT and op == "mul" and _product_fits(a, b):
            work = np.dtype(np.int64)
        if work is _EXACT and not test:
            result = np.asarray(np.frompyfunc(OPERATORS[op].apply, 2, 1)(a.astype(object), b.astype(object)), object)
        else:
            a, b = a.astype(work), b.astype(work)
            result = np.where(test[0], a, b) if test else OPERATORS[op].numpy(np, a, b)
        return widened(result) if kind is _EXACT else result.astype(kind)

    return compute


def _product_fits(a: Array, b: Array) -> bool:
    """Large factors seldom meet in one case. The margin is far wider than the rounding error."""
    return _EXACT not in (a.dtype, b.dtype) and bool(np.abs(np.multiply(a, b, dtype=np.float64)).max() < 2.0**62)


def _fixed_in(search: Term) -> list[Term]:
    """The largest parts of a search's condition that are the same on every pass."""
    _, index, stop = search.args
    moving = {index} | {term.args[1] for term in T.walk([stop]) if term.op == "search"}
    fixed: dict[Term, None] = {}
    for term in T.walk([stop]):
        operands = [a for a in term.args if isinstance(a, Term)]
        if any(a in moving for a in operands):
            moving.add(term)
            fixed.update(dict.fromkeys(a for a in operands if a not in moving))
    return list(fixed) if stop in moving else [stop]


class _ArraySearch:
    """Tries more and more passes at once, on the rows that have not stopped."""

    def __init__(self, term: Term, operands: Sequence[Any], passes: int) -> None:
        _, self.index, stop = term.args
        self.fixed, self.most = operands[1:], passes
        self.program = Program([stop], set(self.fixed), passes)

    def __call__(self, *operands: Array) -> Array:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        count, *fixed = (np.broadcast_to(operand, shape).ravel() for operand in operands)
        result = count.copy()
        rows, start, width = np.flatnonzero(count > 0), 0, 1
        while rows.size:
            if start > self.most:
                raise BrcError(f"a search is over the limit of {self.most:,} passes")
            passes = np.arange(start, min(start + width, self.index.hi + 1))
            given = {term: values[rows, None] for term, values in zip(self.fixed, fixed)}
            (stops,) = self.program.run({**given, self.index: passes[None, :]})
            stops = stops & (passes < count[rows, None])
            found = stops.any(axis=1)
            result[rows[found]] = start + stops.argmax(axis=1)[found]
            start += passes.size
            rows = rows[~found & (count[rows] > np.int64(start))]
            width = max(1, min(2 * width, _SEARCH_CELLS // max(1, rows.size)))
        return result.reshape(shape)
