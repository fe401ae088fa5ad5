"""Proves that each stored element is computed from the input elements that broadcasting picks.

The positions of a tile form a small grid. They are followed backwards from the store, through whichever
transfer last wrote each slot, until they are offsets in an input. A slot that this step does not write must hold
what an earlier step needed, and that step is right by induction.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..language.instructions import disjoint_loops, in_slot, reach, same_shapes, written
from ..language.values import Element, Instruction, Slot, Tensor, strides_of
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int
from .decide import FAIR, GLANCE
from .encode import CORE, STEP
from .steps import AnyStep
from .tile import Box, as_monomial


def reads_match(run: AnyStep) -> bool:
    instructions = run.step.instructions
    if instructions is None:
        return False
    return all(_store_is_right(run, instructions, k) for k, i in enumerate(instructions) if i.op == "store")


def within_the_tile(run: AnyStep, load: Instruction) -> bool:
    """The load reads only between the input's elements for the first and the last position of a stored box.

    Broadcasting maps a position of the output to an element of the input, so such a load stays inside GM.
    """
    lengths = {"copy_in": load.length, "duplicate": 1, "nddma": reach(load.extents, load.src_strides)}
    if load.op not in lengths:
        return False
    x, out, length = load.tensor, run.frame.out, lengths[load.op]
    for store in (i for i in run.step.instructions or () if i.op == "store"):
        if (box := run.box(store)) and box.fits_axes:
            span = reach([box.rows, *out.dims[box.axis + 1 :]], x.strides[box.axis :])
            if (
                run.proves(load.when, T.le(length, span), "within the tile", GLANCE)
                and run.proves(load.when, T.eq(load.offset, box.start_in(x)), "at the corner")
                and inside_the_output(run, box)
            ):
                return True
    return False


def inside_the_output(run: AnyStep, box: Box) -> bool:
    """The box is not empty and lies inside the output, so its store stays inside GM."""
    claims = [T.le(0, run.step.allowance), T.le(1, box.rows), *box.inside(run.frame.out)]
    return not run.decider.region.empty and run.proves([], T.and_(*claims), "the tile is inside", FAIR)


def _store_is_right(run: AnyStep, instructions: Sequence[Instruction], at: int) -> bool:
    box = run.box(instructions[at])
    doubts = []
    for shape in [box, None] if box and box.fits_axes else [None, box] if box else [None]:
        if _Store(run, instructions, at, shape).is_right():
            return True
        doubts.append((run.doubt, run.place))
    run.doubt, run.place = doubts[0]
    return False


@dataclass
class _Store:
    """A store, seen as a box of the output or, without one, as a flat run of it."""

    run: AnyStep
    instructions: Sequence[Instruction]
    at: int
    box: Box | None

    def __post_init__(self) -> None:
        self.store, out = self.instructions[self.at], self.run.frame.out
        self.extents = [self.box.rows, *out.dims[self.box.axis + 1 :]] if self.box else [self.store.length]

    def _proves(self, guard: Sequence[Bool], claim: Bool, *kind: object) -> bool:
        return self.run.proves(guard, claim, (self.box is None, *kind))

    def is_right(self) -> bool:
        run, store = self.run, self.store
        guard: list[Bool] = list(store.when)
        run.place = f"{store.expr.span}, where the tile must be a box inside the output or a flat run of it"
        if not run.proves(guard, T.le(1, self.extents[0]), "a tile is not empty", GLANCE):
            guard.append(T.le(1, self.extents[0]))
        inside = self.box.inside(run.frame.out) if self.box else [T.le(0, store.offset)]
        if not all(self._proves(guard, claim, "inside", k == len(inside) - 1) for k, claim in enumerate(inside)):
            return False
        strides = strides_of(self.extents)
        return self._fits(store) and all(
            self._operand(guard, x, operand, strides) for x, operand in zip(run.frame.inputs, store.operands)
        )

    def _operand(self, guard: list[Bool], x: Tensor, operand: Slot | Element, strides: Sequence[Int]) -> bool:
        if isinstance(operand, Slot):
            return self._follow(guard, x, operand, strides, self.store.length, self.at)
        if operand.tensor.index != x.index:
            return self._proves(guard, False, "another input")
        return self._is_expected(guard, x, operand.offset, [0] * len(strides), "element")

    def _fits(self, writer: Instruction) -> bool:
        """What is written past the end of a slot cannot be read back."""
        return self._proves(writer.when, in_slot(writer.slot, writer.tensor, written(writer)).holds, "fits", writer.op)

    def _follow(self, guard: list[Bool], x: Tensor, slot: Slot, strides: Sequence[Int], end: Int, before: int) -> bool:
        """Are these positions of the slot, all below `end`, right for input `x` before the instruction `before`?"""
        known = set(guard)
        for at in reversed(range(before)):
            writer = self.instructions[at]
            if writer.slot.name != slot.name or any(T.not_(test) in known for test in writer.when):
                continue
            if not self._written_by([*guard, *writer.when], x, strides, end, at):
                return False
            runs = T.and_(*(test for test in writer.when if test not in known))
            if runs is True:
                return True
            guard = [*guard, T.not_(runs)]
        if self.run.proves(guard, False, "always written", GLANCE):
            return True
        return self._is_kept(guard, x, slot) if before == self.at else self._proves(guard, False, "never stale")

    def _written_by(self, guard: list[Bool], x: Tensor, strides: Sequence[Int], end: Int, at: int) -> bool:
        writer = self.instructions[at]
        kind = writer.expr.span.line
        if self.run.context.simplify(T.and_(*writer.when)) is False:
            return True
        self.run.place = f"{writer.expr.span}, for input {x.index}"
        if writer.tensor.index != x.index:
            return self._proves(guard, False, "another input")
        if writer.op in ("nddma", "broadcast"):
            needs, sources = self._through_axes(writer, strides)
            end = T.product(writer.src_dims)
        else:
            needs = [T.le(end, writer.length)]
            sources = [0 if writer.op == "duplicate" else stride for stride in strides]
        if not self._fits(writer) or not self._proves(guard, T.and_(*needs), "covers", kind):
            return False
        if writer.source:
            return self._follow(guard, x, writer.source, sources, end, at)
        return self._is_expected(guard, x, writer.offset, sources, kind)

    def _through_axes(self, writer: Instruction, strides: Sequence[Int]) -> tuple[list[Bool], list[Int]]:
        """What must hold for the grid to lie along the transfer's axes, and its strides in the transfer's source."""
        extents = writer.extents
        if writer.op == "nddma":
            dst, src = writer.dst_strides, writer.src_strides
            needs = [disjoint_loops(extents, dst)]
        else:
            dst = strides_of(extents)
            src = tuple(T.ite(T.eq(n, 1), 0, s) for n, s in zip(writer.src_dims, strides_of(writer.src_dims)))
            needs = [T.or_(T.eq(n, 1), T.eq(n, extent)) for n, extent in zip(writer.src_dims, extents)]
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
        encoder, simplify = self.run.decider.encoder, self.run.context.simplify
        for axis, (extent, step) in enumerate(zip(extents, dst)):
            divisor = as_monomial(encoder.poly(simplify(step)))
            if divisor is not None and simplify(extent) != 1:
                quotient, remainder = encoder.poly(simplify(stride)).split(divisor)
                if not remainder.terms:
                    return axis, encoder.term(quotient)
        return None, 0

    def _is_expected(self, guard: list[Bool], x: Tensor, offset: Int, strides: Sequence[Int], kind: object) -> bool:
        only_element = T.and_(T.eq(x.numel, 1), T.eq(offset, 0), *(stride == 0 for stride in strides))
        if only_element is not False and self.run.proves(guard, only_element, ("scalar", kind), GLANCE):
            return True
        if self.box:
            along = zip(self.extents, strides, x.strides[self.box.axis :])
            claims = [T.eq(offset, self.box.start_in(x))]
            claims += [T.or_(T.le(n, 1), T.eq(found, wanted)) for n, found, wanted in along]
        else:
            single = T.le(self.extents[0], 1)
            scalar = T.and_(T.eq(offset, 0), T.or_(single, T.eq(strides[0], 0)))
            whole = [*map(T.eq, x.dims, self.run.frame.out.dims), T.eq(offset, self.store.offset)]
            claims = [T.or_(T.and_(T.eq(x.numel, 1), scalar), T.and_(*whole, T.or_(single, T.eq(strides[0], 1))))]
        return all(self._proves(guard, claim, "expected", kind, k > 0) for k, claim in enumerate(claims))

    def _is_kept(self, guard: list[Bool], x: Tensor, slot: Slot) -> bool:
        """The step that last used this copy of the slot needed at least the same elements, and left them there."""
        run = self.run
        run.place = f"{self.store.expr.span}, where no transfer of this step loads input {x.index}"
        later = [T.and_(*i.when) for i in self.instructions[self.at :] if i.slot.name == slot.name]
        copies = T.values(run.context.simplify(slot.copies))
        if copies is None or (later and not run.proves([], T.not_(T.or_(*later)), "left alone", FAIR)):
            return self._proves(guard, False, "never stale")
        for count in sorted(copies):
            here = [*guard, T.eq(slot.copies, count)]
            if not self._proves(here, count > 0 and T.le(count, STEP), "an earlier step"):
                return False
            corner = self.box.corner if self.box else ()
            stored, rows, *before = run.at(CORE, T.sub(STEP, count), T.and_(*self.store.when), self.extents[0], *corner)
            claims = [stored, T.le(self.extents[0], rows), self.box is not None or T.eq(x.numel, 1)]
            claims += [T.or_(repeats, T.eq(a, b)) for repeats, a, b in zip(x.broadcast, corner, before)]
            here = [*run.active, *here, T.le(count, STEP)]
            if not run.decider.proves_merged(here, claims, (run.step.kernel.key, "kept")):
                run.doubt = T.and_(*here, T.not_(T.and_(*claims)))
                return False
        return True
