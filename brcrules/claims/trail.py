"""Where the elements of a tile lie at some moment, and where they lay before the move that put them there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..language.moves import Access, Move, byte_range, disjoint_loops, reach
from ..language.values import Slot, Tensor, as_int, strides_of
from ..symbolic import terms as T
from ..symbolic.polynomial import Poly, over
from ..symbolic.terms import Bool, Int, Term
from .steps import AnyStep


class Trail(NamedTuple):
    """The point `p` of a tile's grid is at `start + sum(p[k] * strides[k])`, which is from `low` and below `end`.

    A grid with no axes is one point, whose position in the tile is an unknown of its own.
    """

    access: Access  # says the place, the width and the owner
    start: Int
    strides: tuple[Int, ...]
    low: Int
    end: Int

    @classmethod
    def along(cls, access: Access, start: Int, strides: Sequence[Int]) -> Trail:
        """Somewhere within the access."""
        if not strides:
            return cls(access, start, (), start, T.add(start, 1))
        return cls(access, start, tuple(strides), access.start, T.add(access.start, access.span))

    def misses(self, written: Access) -> Bool:
        """That a write to the same place, whose strides run forwards, touches none of its bytes."""
        span = T.maximum(written.span, reach(written.extents, written.strides))  # padding lies past the span
        first, end = byte_range(self.access._replace(start=self.low, span=T.sub(self.end, self.low)))
        their_first, their_end = byte_range(written._replace(span=span))
        return T.or_(T.le(end, their_first), T.le(their_end, first), *(T.le(n, 0) for n in written.extents))


class Passage(NamedTuple):
    """If `valid` and `reached` hold, the move writes every point of a trail, from these trails in its sources."""

    valid: Bool
    reached: Bool
    sources: list[Trail]
    exact: bool = False  # if `valid` holds and `reached` does not, the move writes no point of the trail


def index_at(access: Access, position: Int) -> Int:
    """What an access with `indices` adds to its start there. A list that has no items is never read."""
    item = access.indices and access.indices.at(position)
    return 0 if item is None else as_int(item)


def is_same_place(a: Slot | Tensor, b: Slot | Tensor) -> bool:
    if isinstance(a, Slot) and isinstance(b, Slot):
        return a.name == b.name
    return isinstance(a, Tensor) and isinstance(b, Tensor) and a.index == b.index


def passages(run: AnyStep, trail: Trail, extents: Sequence[Int], move: Move) -> Iterator[Passage]:
    """The ways in which a move may be what wrote a trail with these extents."""
    target = move.target
    if trail.strides and any(source.indices for source in move.sources):
        return
    if len(target.extents) == 1 and run.simplify(target.strides[0]) == 1:
        yield _through_a_run(run, trail, move, target.extents[0], True)
        return
    base = _by_division(run, T.sub(trail.start, target.start), target)
    steps = [_by_division(run, stride, target) for stride in trail.strides]
    crosses = any(step != 0 for k, along in enumerate(steps) for step in (*along[:k], *along[k + 1 :]))
    if crosses and len(steps) == len(target.extents):  # the same axes, with extents that are spelled another way
        alike: list[list[Int]] = [[int(k == axis) for k in range(len(steps))] for axis in range(len(steps))]
        yield _through_axes(trail, extents, move, base, alike)
    yield _through_axes(trail, extents, move, base, steps)
    if target.extents:
        yield _through_a_run(run, trail, move, T.product(target.extents), _is_one_run(move))
    if not trail.strides:
        yield _through_axes(trail, extents, move, _by_remainders(T.sub(trail.start, target.start), target), [])


def _is_one_run(move: Move) -> Bool:
    """That a move of several axes leaves no gaps, so that each source steps evenly through it."""
    target = move.target
    needs = [T.eq(target.strides[-1], 1), *(T.le(0, n) for n in target.extents)]
    for access in (target, *move.sources):
        steps = zip(target.extents, access.strides, strides_of(target.extents))
        needs += [T.or_(T.le(n, 1), T.eq(stride, T.mul(dense, access.strides[-1]))) for n, stride, dense in steps]
    return T.and_(*needs)


def _through_a_run(run: AnyStep, trail: Trail, move: Move, length: Int, valid: Bool) -> Passage:
    first, sources = move.target.start, []
    index = _minus(run, trail.start, first)
    for source in move.sources:
        step = source.strides[-1]
        if source.indices:
            sources.append(Trail.along(source, T.add(source.start, index_at(source, index)), ()))
        elif step == 1:
            start, low, end = (T.add(source.start, _minus(run, x, first)) for x in (trail.start, trail.low, trail.end))
            sources.append(Trail(source, start, trail.strides, low, end))
        else:
            strides = [T.mul(stride, step) for stride in trail.strides]
            sources.append(Trail.along(source, T.add(source.start, T.mul(index, step)), strides))
    reached = T.and_(T.le(first, trail.low), T.le(trail.end, T.add(first, length)))
    return Passage(valid, reached, sources, exact=not trail.strides)


def _minus(run: AnyStep, a: Int, b: Int) -> Int:
    return a if b == 0 else run.expansion.normal(run.simplify(T.sub(a, b)))


def _through_axes(
    trail: Trail, extents: Sequence[Int], move: Move, base: Sequence[Int], steps: Sequence[Sequence[Int]]
) -> Passage:
    """The trail starts at the point `base` of the move. `steps` has how far each of its axes goes along those."""
    target = move.target
    needs = [T.eq(trail.start, T.add(target.start, T.total(map(T.mul, base, target.strides))))]
    for extent, stride, along in zip(extents, trail.strides, steps):
        needs.append(T.or_(T.le(extent, 1), T.eq(stride, T.total(map(T.mul, along, target.strides)))))
        needs += [T.le(0, step) for step in along]
    for axis, (start, extent) in enumerate(zip(base, target.extents)):
        needs += [T.le(0, start), T.le(T.add(start, reach(extents, [along[axis] for along in steps])), extent)]
    sources = []
    for source in move.sources:
        theirs = list(map(_plainly, source.strides, source.extents))
        start, *strides = (T.total(map(T.mul, point, theirs)) for point in (base, *steps))
        sources.append(Trail.along(source, T.add(source.start, start), strides))
    dense = target.strides == strides_of(target.extents)
    return Passage(dense or disjoint_loops(target.extents, target.strides), T.and_(*needs), sources)


def _plainly(stride: Int, extent: Int) -> Int:
    """`0 if (1 if t else extent) == 1 else s` as `0 if t else s`. They differ only where no step is taken."""
    if isinstance(stride, Term) and stride.op == "ite" and stride.args[0].op == "eq":
        size, one = stride.args[0].args
        if one == 1 and size.op == "ite" and size.args[1:] == (1, extent):
            chosen: Int = T.ite(size.args[0], *stride.args[1:])
            return chosen
    return stride


def _by_division(run: AnyStep, offset: Int, access: Access) -> list[Int]:
    """A guess at the point that is so far into an access: each stride, outermost first, takes the terms it divides."""
    expansion = run.expansion
    rest, point = expansion.poly(run.simplify(offset)), []
    for extent, stride in zip(access.extents, access.strides):
        divisor = expansion.poly(run.simplify(stride))
        quotient = Poly({}) if run.simplify(extent) == 1 else _quotient(rest, divisor)
        rest -= quotient * divisor
        point.append(expansion.term(quotient))
    return point


def _quotient(dividend: Poly, divisor: Poly) -> Poly:
    """As far as it goes, by the divisor's longest term."""
    if not divisor.terms:
        return Poly({})
    monomial, factor = max(divisor.terms.items(), key=lambda term: len(term[0]))
    parts = ((over(m, monomial), f) for m, f in dividend.terms.items())
    return Poly({m: f // factor for m, f in parts if m is not None and f // factor and not (m and f % factor)})


def _by_remainders(offset: Int, access: Access) -> list[Int]:
    point = []
    for stride in access.strides:
        point.append(T.div(offset, stride))
        offset = T.mod(offset, stride)
    return point
