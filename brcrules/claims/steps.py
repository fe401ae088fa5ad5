"""A kernel's step with its core and its number unknown, and obligations about every such step at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..engine.obligations import Effort, Obligation, Setting, Use
from ..evaluate.region import Region
from ..evaluate.step import Step, evaluate_step, kernels_of
from ..language.instructions import move_of
from ..language.moves import Access, Move
from ..language.values import LongList, Tensor
from ..symbolic import terms as T
from ..symbolic.cases import Context
from ..symbolic.expansion import Expansion
from ..symbolic.rewriting import substitution
from ..symbolic.terms import Bool, Int
from .domain import CORE, STEP
from .tile import Box, box_of, stacked


class AnyStep:
    """`launched` holds wherever the kernel runs in this form, and `active` in each step that runs."""

    def __init__(self, region: Region, step: Step, setting: Setting, context: Context) -> None:
        self.step, self.frame, self.naming, self._context = step, step.trace.frame, setting.naming, context
        self.launched: tuple[Bool, ...] = (*step.trace.assumed, *step.guard)
        self.active: tuple[Bool, ...] = (*step.trace.assumed, *step.active)
        self.place = str(step.trace.pack.nodes[step.kernel.key].decl.span)
        self.expansion = Expansion()
        self.instructions = [i for i in step.instructions or () if self.simplify(T.and_(*i.when)) is not False]
        self.moves = [move_of(i, step.kernel.equal_broadcast) for i in self.instructions]
        if fixed := _fixed(self.launched):  # with its dtype put in, a row's pitch is the value that the pack names
            fold, put_in = self.naming.fold, substitution(fixed)
            self.moves = [_rewritten(move, lambda x: fold(put_in(fold(x)))) for move in self.moves]
        self.host, self.empty = region.host, region.empty
        self._boxes: dict[Access, Box | None] = {}

    def simplify(self, x: Any) -> Any:
        """A term as it reads wherever the kernel is launched in this form."""
        return self._context.simplify(self.naming.fold(x))

    def in_each_step(
        self,
        what: str,
        guard: Sequence[Bool],
        claim: Bool,
        place: str,
        effort: Effort = Effort.ALL,
        use: Use = Use.NONE,
    ) -> Obligation:
        return Obligation(what, (*self.active, *guard), claim, place, effort, use)

    def place_of(self, at: int) -> str:
        return str(self.instructions[at].expr.span)

    def stores(self) -> list[tuple[int, Tensor]]:
        """The position of each instruction that writes an output, with that output."""
        places = (move.target.place for move in self.moves)
        return [(at, place) for at, place in enumerate(places) if isinstance(place, Tensor) and place.is_output]

    def box(self, target: Access) -> Box | None:
        """What a store writes, as a box of the output, if it can be seen as one."""
        if target not in self._boxes:
            offset, length, *dims = map(self.simplify, (target.start, target.extents[-1], *self.frame.out.dims))
            loads = [source for move in self.moves for source in move.sources if isinstance(source.place, Tensor)]
            box = box_of(self.expansion, dims, offset, length, [self.simplify(load.start) for load in loads])
            if box and len(target.extents) > 1:
                box = stacked(self.expansion, box, dims, *map(self.simplify, (target.extents[0], target.strides[0])))
            self._boxes[target] = box
        return self._boxes[target]

    @cached_property
    def first(self) -> AnyStep:
        """With the moves of this core's first step. Its obligations still speak of any step, which may read them."""
        return self.with_moves_of(0)

    def with_moves_of(self, step: Int, exists: Sequence[T.Term] = ()) -> AnyStep:
        """Those of another step of this core, which are made only where it `exists`."""
        other, there = copy(self), substitution({STEP: step})
        other.instructions = [replace(i, when=(*exists, *map(there, i.when))) for i in self.instructions]
        other.moves = [_rewritten(move, there) for move in self.moves]
        return other

    def at(self, core: Int, step: Int, *terms: Any) -> list[Any]:
        """The terms for another step. They mean something only under a guard that says that this step exists."""
        return list(map(substitution({CORE: core, STEP: step}), map(self.simplify, terms)))


def _fixed(conditions: Sequence[Bool]) -> dict[T.Term, Int]:
    """The unknowns with few values, such as a dtype, of which the conditions leave one."""
    parts = (part for test in conditions for part in T.conjuncts(test))
    equations = (part.args for part in parts if isinstance(part, T.Term) and part.op == "eq")
    return {x: value for x, value in equations if x.op == "var" and x.values and isinstance(value, int)}


def _rewritten(part: Any, rewrite: Callable[[Any], Any]) -> Any:
    """A move, or a part of one, with its terms rewritten. A place is the same in every step."""
    if isinstance(part, LongList):
        return LongList(rewrite(part.length), part.position, _rewritten(part.item, rewrite))
    if isinstance(part, tuple):
        items = [_rewritten(item, rewrite) for item in part]
        return type(part)(*items) if isinstance(part, (Move, Access)) else tuple(items)
    return rewrite(part) if isinstance(part, T.Term) else part


def steps_of(region: Region, setting: Setting) -> Iterator[AnyStep]:
    """One for each kernel, and each form that its lists can take, unless it plainly never runs."""
    host, root = region.host, Context(setting.facts).assuming(T.and_(*setting.given))

    def where(conditions: Sequence[Bool]) -> Context:
        context = root
        for test in conditions:
            context = context.assuming(test is not T.NEVER and setting.naming.fold(test))
        return context

    for kernel in kernels_of(host):
        if not where([*host.assumed, *host.guard, *T.conjuncts(host.defined.get(kernel.key, True))]).impossible:
            for step in evaluate_step(host, kernel, CORE, STEP):
                if not (context := where([*step.trace.assumed, *step.guard])).impossible:
                    yield AnyStep(region, step, setting, context)
