"""The premises from which each stored element is computed from the input elements that broadcasting picks.

The positions of a tile form a small grid. They are followed backwards from the store, through whichever
transfer last wrote each slot, until they are offsets in an input. A slot that this step does not write must hold
what an earlier step needed, and that step is right by induction.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ..engine.obligations import AllOf, AnyOf, Effort, Later, Obligation, Tree
from ..language.instructions import disjoint_loops, in_slot, reach, same_shapes, written
from ..language.values import Element, Instruction, Operand, Slot, Tensor, strides_of
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .domain import CORE, STEP
from .steps import AnyStep
from .tile import Box, as_monomial


def reads_match(run: AnyStep) -> Tree:
    if run.step.instructions is None:
        return Obligation("the step can be evaluated", run.active, False, run.place)
    return AllOf([_store_is_right(run, at) for at, i in enumerate(run.instructions) if i.op == "store"])


def within_the_tile(run: AnyStep, load: Instruction) -> Iterator[Tree]:
    """That the load reads only between the input's elements for the first and the last position of a stored box.

    Broadcasting maps a position of the output to an element of the input, so such a load stays inside GM.
    """
    lengths = {"copy_in": load.length, "duplicate": 1, "nddma": reach(load.extents, load.src_strides)}
    x, out, place = load.tensor, run.frame.out, str(load.expr.span)
    for store in (i for i in run.instructions if i.op == "store" and load.op in lengths):
        if (box := run.box(store)) and box.fits_axes:
            span = reach([box.rows, *out.dims[box.axis + 1 :]], x.strides[box.axis :])
            short, at_corner = T.le(lengths[load.op], span), T.eq(load.offset, box.start_in(x))
            yield AllOf(
                [
                    run.in_each_step("a load is no longer than its tile", load.when, short, place, Effort.GLANCE),
                    run.in_each_step(_AT_THE_CORNER, load.when, at_corner, place),
                    inside_the_output(run, box, store, load.when),
                ]
            )


def inside_the_output(run: AnyStep, box: Box, store: Instruction, guard: Sequence[Bool] | None = None) -> Tree:
    """That the box is not empty and lies inside the output, so that its store stays inside GM."""
    claim = T.and_(T.le(0, run.step.allowance), T.le(1, box.rows), *box.inside(run.frame.out))
    guard = store.when if guard is None or set(store.when) <= set(guard) else guard
    return run.in_each_step(_INSIDE, guard, claim, str(store.expr.span), Effort.FAIR)


_AT_THE_CORNER = "a load starts at the input's element for the tile's corner"
_INSIDE = "the tile is a box inside the output"


def _is_repeated(source: Int, extent: Int) -> Bool:
    """That a Broadcast's source has 1 on an axis. Where the extent is 1 too, either answer will do."""
    chosen = isinstance(source, Term) and source.op == "ite" and source.args[1:] == (1, extent)
    return source.args[0] if chosen and isinstance(source, Term) else T.eq(source, 1)


def _store_is_right(run: AnyStep, at: int) -> Tree:
    box = run.box(run.instructions[at])
    shapes = [box, None] if box and box.fits_axes else [None, box] if box else [None]
    return AnyOf([Later(_Store(run, at, shape).is_right) for shape in shapes])


class _Store:
    """A store, seen as a box of the output or, without one, as a flat run of it."""

    def __init__(self, run: AnyStep, at: int, box: Box | None) -> None:
        self.run, self.at, self.box, self.store = run, at, box, run.instructions[at]
        self.extents = [box.rows, *run.frame.out.dims[box.axis + 1 :]] if box else [self.store.length]

    def _needs(
        self, what: str, guard: Sequence[Bool], claim: Bool, i: Instruction, effort: Effort = Effort.ALL
    ) -> Tree:
        return self.run.in_each_step(what, guard, claim, str(i.expr.span), effort)

    def is_right(self) -> Tree:
        run, store = self.run, self.store
        guard = [*store.when, T.le(1, self.extents[0])]
        inside = T.and_(*self.box.inside(run.frame.out)) if self.box else T.le(0, store.offset)
        strides = strides_of(self.extents)
        operands = [self._operand(guard, x, operand, strides) for x, operand in zip(run.frame.inputs, store.operands)]
        return AllOf([self._needs(_INSIDE, guard, inside, store), self._fits(store), *operands])

    def _operand(self, guard: list[Bool], x: Tensor, operand: Operand, strides: Sequence[Int]) -> Tree:
        if isinstance(operand, Slot):
            return self._follow(guard, x, operand, strides, self.store.length, self.at)
        if not isinstance(operand, Element) or operand.tensor.index != x.index:
            return self._needs(f"operand {x.index} is of input {x.index}", guard, False, self.store)
        return self._is_expected(guard, x, operand.offset, [0] * len(strides), self.store)

    def _fits(self, writer: Instruction) -> Tree:
        """What is written past the end of a slot cannot be read back."""
        need = in_slot(writer.slot, writer.tensor, written(writer))
        return self._needs(need.says, writer.when, need.holds, writer)

    def _follow(self, guard: list[Bool], x: Tensor, slot: Slot, strides: Sequence[Int], end: Int, before: int) -> Tree:
        """That these positions of the slot, all below `end`, are right for `x` before the instruction `before`."""
        known, parts, reader = set(guard), [], self.run.instructions[before]
        for at in reversed(range(before)):
            writer = self.run.instructions[at]
            if writer.slot.name != slot.name or any(T.not_(test) in known for test in writer.when):
                continue
            parts.append(self._written_by([*guard, *writer.when], x, strides, end, at))
            runs = T.and_(*(test for test in writer.when if test not in known))
            if runs is True:
                return AllOf(parts)
            guard = [*guard, T.not_(runs)]
        always = partial(self._needs, f"each step loads `{slot.name}` before it is read", guard, False, reader)
        kept = [Later(partial(self._is_kept, guard, x, slot))] if before == self.at else []
        return AllOf([*parts, AnyOf([always(Effort.GLANCE), *kept, always()])])

    def _written_by(self, guard: list[Bool], x: Tensor, strides: Sequence[Int], end: Int, at: int) -> Tree:
        writer = self.run.instructions[at]
        if writer.tensor.index != x.index:
            return self._needs(f"the slot holds input {x.index}", guard, False, writer)
        if writer.op in ("nddma", "broadcast"):
            needs, sources = self._through_axes(writer, strides)
            end = T.product(writer.src_dims)
        else:
            needs = [T.le(end, writer.length)]
            sources = [0 if writer.op == "duplicate" else stride for stride in strides]
        covers = self._needs("the transfer writes all that is read", guard, T.and_(*needs), writer)
        if writer.source:
            return AllOf([self._fits(writer), covers, self._follow(guard, x, writer.source, sources, end, at)])
        return AllOf([self._fits(writer), covers, self._is_expected(guard, x, writer.offset, sources, writer)])

    def _through_axes(self, writer: Instruction, strides: Sequence[Int]) -> tuple[list[Bool], list[Int]]:
        """What must hold for the grid to lie along the transfer's axes, and its strides in the transfer's source."""
        extents = writer.extents
        if writer.op == "nddma":
            dst, src = writer.dst_strides, writer.src_strides
            needs = [disjoint_loops(extents, dst)]
        else:
            dst = strides_of(extents)
            repeats = map(_is_repeated, writer.src_dims, extents)
            src = tuple(T.ite(test, 0, stride) for test, stride in zip(repeats, strides_of(writer.src_dims)))
            needs = [T.or_(_is_repeated(n, extent), T.eq(n, extent)) for n, extent in zip(writer.src_dims, extents)]
            needs.append(writer.source != writer.slot)
            needs.append(self.run.step.kernel.equal_broadcast == "copy" or T.not_(same_shapes(writer)))
        steps: list[list[Int]] = [[0] * len(strides) for _ in extents]  # of each grid axis along each of the transfer's
        sources: list[Int] = []
        for k, stride in enumerate(strides):
            axis, multiple = self._axis_of(stride, extents, dst)
            if axis is None:
                needs.append(T.or_(T.le(self.extents[k], 1), T.eq(stride, 0)))
            else:
                steps[axis][k] = multiple
                needs.append(T.le(0, multiple))
            sources.append(0 if axis is None else T.mul(multiple, src[axis]))
        needs += [T.le(reach(self.extents, along), extent) for along, extent in zip(steps, extents)]
        return needs, sources

    def _axis_of(self, stride: Int, extents: Sequence[Int], dst: Sequence[Int]) -> tuple[int | None, Int]:
        """The outermost axis whose stride divides this one, and the quotient."""
        expansion, simplify = self.run.expansion, self.run.simplify
        for axis, (extent, step) in enumerate(zip(extents, dst)):
            divisor = as_monomial(expansion.poly(simplify(step)))
            if divisor is not None and simplify(extent) != 1:
                quotient, remainder = expansion.poly(simplify(stride)).split(divisor)
                if not remainder.terms:
                    return axis, expansion.term(quotient)
        return None, 0

    def _is_expected(self, guard: list[Bool], x: Tensor, offset: Int, strides: Sequence[Int], i: Instruction) -> Tree:
        if self.box:
            along = zip(self.extents, strides, x.strides[self.box.axis :])
            in_step = T.and_(*(T.or_(T.le(n, 1), T.eq(found, wanted)) for n, found, wanted in along))
            general: Tree = AllOf(
                [
                    self._needs(_AT_THE_CORNER, guard, T.eq(offset, self.box.start_in(x)), i),
                    self._needs("a load has the input's strides", guard, in_step, i),
                ]
            )
        else:
            single = T.le(self.extents[0], 1)
            scalar = T.and_(T.eq(x.numel, 1), T.eq(offset, 0), T.or_(single, T.eq(strides[0], 0)))
            whole = [*map(T.eq, x.dims, self.run.frame.out.dims), T.eq(offset, self.store.offset)]
            either = T.or_(scalar, T.and_(*whole, T.or_(single, T.eq(strides[0], 1))))
            general = self._needs("the input is a scalar, or is read as the output is written", guard, either, i)
        only_element = T.and_(T.eq(x.numel, 1), T.eq(offset, 0), *(stride == 0 for stride in strides))
        if only_element is False:
            return general
        return AnyOf([self._needs("the input is a scalar", guard, only_element, i, Effort.GLANCE), general])

    def _is_kept(self, guard: list[Bool], x: Tensor, slot: Slot) -> Tree:
        """The step that last used this copy of the slot needed at least the same elements, and left them there."""
        run, store = self.run, self.store
        later = [T.and_(*i.when) for i in run.instructions[self.at :] if i.slot.name == slot.name]
        copies = T.values(run.simplify(slot.copies))
        if copies is None:
            return AnyOf([])
        parts = [self._needs(f"nothing overwrites `{slot.name}`", [], T.not_(T.or_(*later)), store, Effort.FAIR)]
        for count in sorted(copies):
            here = [*guard, T.eq(slot.copies, count)]
            parts.append(self._needs("an earlier step filled the slot", here, count > 0 and T.le(count, STEP), store))
            corner = self.box.corner if self.box else ()
            stored, rows, *before = run.at(CORE, T.sub(STEP, count), T.and_(*store.when), self.extents[0], *corner)
            same = [stored, T.le(self.extents[0], rows), self.box is not None or T.eq(x.numel, 1)]
            same += [T.or_(repeats, T.eq(a, b)) for repeats, a, b in zip(x.broadcast, corner, before)]
            what = f"the earlier step needed the same elements of input {x.index}"
            kept = run.in_each_step(what, [*here, T.le(count, STEP)], T.and_(*same), str(store.expr.span))
            parts.append(kept._replace(twins=True))
        return AllOf(parts)
