"""The obligations that each access of a step stays inside its tensor or slot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..engine.obligations import AllOf, AnyOf, Argument, Effort, Obligation, Tree, Use
from ..language.instructions import inside
from ..language.moves import Access, reach
from ..language.values import Slot, Tensor
from ..symbolic import terms as T
from ..symbolic.terms import Bool
from .reads import INSIDE
from .sights import AT_THE_CORNER, picks_element
from .steps import AnyStep
from .tile import Box
from .trail import index_at

_POSITION = T.local("position0", 1 << 63)


def in_bounds(run: AnyStep, at: int, effort: Effort = Effort.ALL) -> Iterator[Tree]:
    move, when = run.moves[at], run.instructions[at].when
    yield run.in_each_step("its strides run forwards", when, move.forwards, run.place_of(at), effort)
    for access in move.accesses:
        yield stays_inside(run, at, access, effort)


def stays_inside(run: AnyStep, at: int, access: Access, effort: Effort) -> Tree:
    """In GM, most accesses are inside because the tile is. That is far easier to show than their own bounds."""
    guard: list[Bool] = list(run.instructions[at].when)
    place = access.place
    if access.indices:
        guard.append(T.lt(_POSITION, access.indices.length))
        access = access._replace(start=T.add(access.start, index_at(access, _POSITION)), span=1, indices=None)
    need = inside(access, run.step.allowance)
    # What fits a slot or a store is far below most limits, so it serves as a lemma.
    use = Use.LEMMA if isinstance(place, Slot) or place.is_output else Use.NONE
    direct = run.in_each_step(need.says, guard, need.holds, run.place_of(at), effort, use)
    if isinstance(place, Slot) or place.scratch or run.empty:
        return direct
    short_cuts = _as_a_box(run, at, access) if place.is_output else _within_the_tile(run, at, place, access, guard)
    allowed = run.in_each_step("the allowance is not negative", (), T.le(0, run.step.allowance), run.place)
    arguments = [Argument(AllOf([allowed, premises]), direct) for premises in short_cuts]
    return AnyOf([*arguments, direct], last_is_exact=True) if arguments else direct


def _as_a_box(run: AnyStep, at: int, target: Access) -> Iterator[Tree]:
    if target == run.moves[at].target and (box := run.box(target)) and box.fits_axes:
        yield _box_is_inside(run, at, box, run.instructions[at].when)


def _box_is_inside(run: AnyStep, at: int, box: Box, guard: Sequence[Bool]) -> Obligation:
    when = run.instructions[at].when
    claim = T.and_(*(T.le(1, count) for count in box.counts), *box.inside(run.frame.out))
    guard = when if set(when) <= set(guard) else guard
    return run.in_each_step(INSIDE, guard, claim, run.place_of(at), Effort.FAIR, Use.LEMMA)


def _within_the_tile(run: AnyStep, at: int, x: Tensor, load: Access, guard: Sequence[Bool]) -> Iterator[Tree]:
    """That the load reads only between the input's elements for the first and the last position of a stored box.

    Broadcasting maps a position of the output to an element of the input, so such a load stays inside the input.
    """
    place, out = run.place_of(at), run.frame.out
    for store, _ in run.stores():
        target = run.moves[store].target
        if T.depends_on(load.start, _POSITION):  # a gather, each of whose elements may be that of a stored one
            offset = run.simplify(T.add(target.start, _POSITION))
            within = run.in_each_step(
                "the tile is inside the output", guard, T.within(offset, 0, T.sub(out.numel, 1)), place
            )
            for what, claim in picks_element(run, x, offset, load.start):
                yield AllOf([run.in_each_step(what, guard, claim, place, Effort.FAIR), within])
        elif (box := run.box(target)) and box.fits_axes:
            axes = box.axes(out)
            span = reach([axis.extent for axis in axes], [T.mul(axis.step, x.strides[axis.number]) for axis in axes])
            short, at_corner = T.le(load.span, span), T.eq(load.start, box.start_in(x))
            yield AllOf(
                [
                    run.in_each_step("a load is no longer than its tile", guard, short, place, Effort.GLANCE),
                    run.in_each_step(AT_THE_CORNER, guard, at_corner, place, Effort.FAIR),
                    _box_is_inside(run, store, box, guard),
                ]
            )
