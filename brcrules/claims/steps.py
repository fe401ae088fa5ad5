"""A kernel's step with its core and its number unknown, and obligations about every such step at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..engine.obligations import Effort, Obligation, Setting, Use
from ..evaluate.host import Evaluation
from ..evaluate.step import Step, evaluate_step, kernels_of
from ..language.values import Instruction
from ..symbolic import terms as T
from ..symbolic.cases import Context
from ..symbolic.expansion import Expansion
from ..symbolic.terms import Bool, Int
from .domain import CORE, STEP
from .tile import Box, box_of


class AnyStep:
    """`launched` holds wherever the kernel runs in this form, and `active` in each step that runs."""

    def __init__(self, step: Step, setting: Setting, context: Context) -> None:
        self.step, self.frame, self.naming, self._context = step, step.trace.frame, setting.naming, context
        self.launched: tuple[Bool, ...] = (*step.trace.assumed, *step.guard)
        self.active: tuple[Bool, ...] = (*step.trace.assumed, *step.active)
        self.place = str(step.trace.pack.nodes[step.kernel.key].decl.span)
        self.expansion = Expansion()
        self.instructions = [i for i in step.instructions or () if self.simplify(T.and_(*i.when)) is not False]
        self._boxes: dict[int, Box | None] = {}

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

    def box(self, store: Instruction) -> Box | None:
        if id(store) not in self._boxes:
            offset, length, *dims = map(self.simplify, (store.offset, store.length, *self.frame.out.dims))
            reads = [i.offset for i in self.instructions if i.op != "store"]
            reads += [getattr(operand, "offset", 0) for operand in store.operands]
            self._boxes[id(store)] = box_of(self.expansion, dims, offset, length, list(map(self.simplify, reads)))
        return self._boxes[id(store)]

    def at(self, core: Int, step: Int, *terms: Any) -> list[Any]:
        """The terms for another step. They mean something only under a guard that says that this step exists."""
        return list(map(T.substitution({CORE: core, STEP: step}), map(self.simplify, terms)))


def steps_of(host: Evaluation, setting: Setting) -> Iterator[AnyStep]:
    """One for each kernel, and each form that its lists can take, unless it plainly never runs."""
    root = Context(setting.facts).assuming(T.and_(*setting.given))

    def where(conditions: Sequence[Bool]) -> Context:
        context = root
        for test in conditions:
            context = context.assuming(setting.naming.fold(test))
        return context

    for kernel in kernels_of(host):
        if not where([*host.assumed, *host.guard, *T.conjuncts(host.defined.get(kernel.key, True))]).impossible:
            for step in evaluate_step(host, kernel, CORE, STEP):
                if not (context := where([*step.trace.assumed, *step.guard])).impossible:
                    yield AnyStep(step, setting, context)
