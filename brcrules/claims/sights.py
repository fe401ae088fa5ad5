"""Ways to see what a store writes, each of which tells where in an input its elements must come from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol

from ..language.moves import Access
from ..language.values import Tensor, strides_of
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .steps import AnyStep
from .tile import Box, box_of, digits_of
from .trail import Trail, index_at

AT_THE_CORNER = "a load starts at the input's element for the tile's corner"
Claims = list[tuple[str, Bool]]


class Sight(Protocol):
    """The stored elements as a grid with these extents, wherever `guard` holds. That is so if `inside` holds too."""

    extents: Sequence[Int]
    guard: Sequence[Bool]
    inside: Bool

    def trail(self, source: Access) -> Trail | None:
        """Where the store reads them."""

    def expects(self, x: Tensor, trail: Trail) -> Iterator[Claims]:
        """Sets of claims, from any one of which a trail in `x` is at the elements that broadcasting picks."""

    def anchors(self, x: Tensor) -> Iterator[list[tuple[Bool, Int]]]:
        """Sets of terms, each with an excuse. Two steps need the same elements of `x` if they agree on one set."""


def sights_of(run: AnyStep, target: Access) -> Iterator[Sight]:
    """The likeliest first."""
    box = run.box(target)
    flat: list[Sight] = [_Run(run, target)] if len(target.extents) == 1 else []
    boxed: list[Sight] = [_Boxed(run, box)] if box else []
    yield from [*boxed, *flat] if box and box.fits_axes else [*flat, *boxed]
    yield from [_PointOfBox(run, box)] if box and box.fits_axes else []
    yield _Point(run, target)


def _scalar(x: Tensor, trail: Trail) -> Iterator[Claims]:
    only_element = T.and_(T.eq(x.numel, 1), T.eq(trail.start, 0), *(stride == 0 for stride in trail.strides))
    if only_element is not False:
        yield [("the input is a scalar", only_element)]


class _Boxed:
    def __init__(self, run: AnyStep, box: Box) -> None:
        self.box, self.axes = box, box.axes(run.frame.out)
        self.extents: Sequence[Int] = [axis.extent for axis in self.axes]
        self.guard: Sequence[Bool] = [T.le(1, count) for count in box.counts]
        self.inside = T.and_(*box.inside(run.frame.out))

    def trail(self, source: Access) -> Trail | None:
        if source.indices:
            return None
        outer = source.strides[:-1]
        strides = [T.mul(stride, source.strides[-1]) for stride in strides_of(self.extents[len(outer) :])]
        return Trail.along(source, source.start, [*outer, *strides])

    def expects(self, x: Tensor, trail: Trail) -> Iterator[Claims]:
        wanted = [T.mul(axis.step, x.strides[axis.number]) for axis in self.axes]
        in_step = (T.or_(T.le(n, 1), T.eq(a, b)) for n, a, b in zip(self.extents, trail.strides, wanted))
        yield from _scalar(x, trail)
        yield [
            (AT_THE_CORNER, T.eq(trail.start, self.box.start_in(x))),
            ("a load has the input's strides", T.and_(*in_step)),
        ]

    def anchors(self, x: Tensor) -> Iterator[list[tuple[Bool, Int]]]:
        yield [*zip(x.broadcast, self.box.corner), *((False, axis.step) for axis in self.axes)]


class _Run:
    """One flat run, for inputs that are scalars or have the output's shape."""

    def __init__(self, run: AnyStep, target: Access) -> None:
        self.out, self.start = run.frame.out, target.start
        self.extents: Sequence[Int] = target.extents
        self.guard: Sequence[Bool] = [T.le(1, target.extents[0])]
        self.inside: Bool = True

    def trail(self, source: Access) -> Trail | None:
        return None if source.indices else Trail.along(source, source.start, source.strides)

    def expects(self, x: Tensor, trail: Trail) -> Iterator[Claims]:
        single, (stride,) = T.le(self.extents[0], 1), trail.strides
        scalar = T.and_(T.eq(x.numel, 1), T.eq(trail.start, 0), T.or_(single, T.eq(stride, 0)))
        whole = T.and_(T.eq(x.numel, self.out.numel), T.eq(trail.start, self.start), T.or_(single, T.eq(stride, 1)))
        yield [("the input is a scalar, or is read as the output is written", T.or_(scalar, whole))]

    def anchors(self, x: Tensor) -> Iterator[list[tuple[Bool, Int]]]:
        yield [(T.eq(x.numel, 1), self.start)]


def _positions(extents: Sequence[Int]) -> tuple[list[Int], list[Bool]]:
    """An unknown for each axis, and that it is below the extent."""
    points: list[Int] = [0 if n == 1 else T.local(f"position{k}", 1 << 63) for k, n in enumerate(extents)]
    return points, list(map(T.lt, points, extents))


def _at(source: Access, point: Sequence[Int]) -> Trail:
    offset = index_at(source, point[0]) if source.indices else T.total(map(T.mul, point, source.strides))
    return Trail.along(source, T.add(source.start, offset), ())


class _PointOfBox:
    """Any one element of a box. It can be followed through a gather, or into a slot that is filled in parts."""

    def __init__(self, run: AnyStep, box: Box) -> None:
        axes, outer = box.axes(run.frame.out), len(box.counts) - 1
        point, guard = _positions([axis.extent for axis in axes])
        along_row = T.total(map(T.mul, point[outer:], strides_of([axis.extent for axis in axes[outer:]])))
        self.point = [*point[:outer], along_row]
        self.coordinates = [*box.corner, *[0] * (len(run.frame.out.dims) - len(box.corner))]
        for axis, position in zip(axes, point):
            self.coordinates[axis.number] = T.add(self.coordinates[axis.number], T.mul(position, axis.step))
        self.extents: Sequence[Int] = ()
        self.guard: Sequence[Bool] = guard
        self.inside = T.and_(*box.inside(run.frame.out))

    def trail(self, source: Access) -> Trail | None:
        return _at(source, self.point)

    def expects(self, x: Tensor, trail: Trail) -> Iterator[Claims]:
        yield [(_PICKED, T.eq(trail.start, T.total(map(T.mul, self.coordinates, x.strides))))]

    def anchors(self, x: Tensor) -> Iterator[list[tuple[Bool, Int]]]:
        yield list(zip(x.broadcast, self.coordinates))


class _Point:
    """Any one element, whose coordinates are the digits of its offset."""

    def __init__(self, run: AnyStep, target: Access) -> None:
        self.run, out = run, run.frame.out
        self.point, guard = _positions(list(map(run.simplify, target.extents)))
        self.offset = run.simplify(_at(target, self.point).start)
        self.extents: Sequence[Int] = ()
        self.guard: Sequence[Bool] = [*guard, T.le(0, self.offset), T.lt(self.offset, out.numel)]
        self.inside: Bool = True

    def trail(self, source: Access) -> Trail | None:
        return _at(source, self.point)

    def expects(self, x: Tensor, trail: Trail) -> Iterator[Claims]:
        out = self.run.frame.out
        yield from _scalar(x, trail)
        if self.run.expansion.normal(self.run.simplify(T.sub(trail.start, self.offset))) == 0:
            yield [("the input has the output's shape", T.eq(x.numel, out.numel))]
        yield from ([claim] for claim in picks_element(self.run, x, self.offset, trail.start))

    def anchors(self, x: Tensor) -> Iterator[list[tuple[Bool, Int]]]:
        yield list(zip(x.broadcast, digits_of(self.offset, self.run.frame.out.dims)))


_PICKED = "a load reads the element that broadcasting picks"


def picks_element(run: AnyStep, x: Tensor, offset: Int, read: Int) -> Iterator[tuple[str, Bool]]:
    """Claims, each of which says that `read` is the element of `x` for an offset inside the output."""
    out = run.frame.out
    box = box_of(run.expansion, list(map(run.simplify, out.dims)), offset, 1, [run.simplify(read)])
    plain = T.eq(read, T.total(map(T.mul, digits_of(offset, out.dims), x.strides)))
    if box and box.fits_axes and run.simplify(plain) is not True:
        yield _PICKED, T.and_(T.eq(read, box.start_in(x)), *box.inside(out))
    yield _PICKED, plain
