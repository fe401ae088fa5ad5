"""What each core does at each step of a kernel, for one case, in plain numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np

from .. import limits
from ..errors import BrcError
from ..evaluate.fit import instruction_requirements
from ..evaluate.host import Evaluation
from ..evaluate.step import Step, evaluate_step
from ..language.pack import Kernel
from ..language.source import PackError
from ..language.trace import CHECKS, NEGATIVE_DIVISION
from ..language.values import COMPUTED, Instruction, LongList, Operand, Tensor
from ..symbolic import terms as T
from ..symbolic.arrays import evaluate_terms
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Term

_FEW_STEPS = 3  # evaluating so few one by one is cheaper than evaluating them all at once
_CHUNK_TRANSFERS = 1 << 15


class TooLarge(BrcError):
    """A case has more elements or steps than can be simulated with data."""


class Work(NamedTuple):
    """One step. `checked` is its own evaluation, which is there at least for the first step that fails each check."""

    core: int
    step: int
    instructions: Sequence[Instruction] | None  # None if the step's formulas give no value
    checked: Step | None = None


class Schedule:
    """Making one counts the steps, and raises BrcError if they are over the limit."""

    def __init__(self, host: Evaluation, kernel: Kernel) -> None:
        self.host, self.kernel = host, kernel
        self.rules: dict[str, None] = {}  # the kernel's rules that have fired so far
        self.first = self.step_at(0, 0)
        if isinstance(self.first.allowance, Term):
            raise BrcError("a kernel's `allowance` cannot depend on the core or the step")
        cores = self.first.cores
        self.cores = max(cores, 0) if isinstance(cores, int) else 0
        _within("cores", self.cores, limits.SIMULATED_STEPS)
        self._core, self._step = T.var("<core>", 0, max(self.cores - 1, 1)), T.var("<step>", 0, limits.SIMULATED_STEPS)
        few = self.cores * max(_count(self.first), 1) <= _FEW_STEPS
        self._counts = self._counted() if few else []
        self.general = None if few and sum(self._counts) <= _FEW_STEPS else self._generalised()
        if self.general:
            self._counts = self._counted_at_once(self.general)
        elif not few:
            _within("cores", self.cores, limits.SIMULATED_SINGLE_STEPS)
            self._counts = self._counted()
        most = limits.SIMULATED_STEPS if self.general else limits.SIMULATED_SINGLE_STEPS
        _within("steps", sum(self._counts), most)

    def __iter__(self) -> Iterator[Work]:
        """Core by core. A core with no steps still appears once, since counting them can fail a check."""
        if self.general:
            return self._at_once(self.general)
        places = ((core, step) for core, count in enumerate(self._counts or [0]) for step in range(max(count, 1)))
        return (self._single(core, step) for core, step in places)

    def step_at(self, core: Any, step: Any) -> Step:
        return next(evaluate_step(self.host, self.kernel, core, step))

    def _counted(self) -> list[int]:
        return [_count(self.step_at(core, 0) if core else self.first) for core in range(self.cores)]

    def _single(self, core: int, number: int) -> Work:
        step = self.step_at(core, number) if core or number else self.first
        self.rules.update({attempt.node.name: None for attempt in step.trace.attempts if attempt.test})
        return Work(core, number, None if step.trace.errors else step.instructions, step)

    def _generalised(self) -> Step | None:
        """The step for any core and number, unless its very form varies too much with them."""
        try:
            step, *other_forms = islice(evaluate_step(self.host, self.kernel, self._core, self._step), 2)
        except PackError:
            return None
        return None if other_forms or step.instructions is None or step.steps is None else step

    def _given(self, cores: Any, steps: Any) -> dict[Any, Any]:
        return {self._core: cores, self._step: steps}

    def _counted_at_once(self, general: Step) -> list[int]:
        assert general.steps is not None
        # Where counting the steps fails, the count means nothing.
        errors = [check.broken for check in general.trace.errors]
        failed = T.or_(*(error for error in errors if self._step not in set(T.walk([error]))))
        roots = [T.ite(failed, 0, T.maximum(general.steps, 0))]
        counts: list[int] = evaluate_terms(roots, self._given(np.arange(self.cores), 0))[0].tolist()
        return counts

    def _at_once(self, general: Step) -> Iterator[Work]:
        instructions = general.instructions or ()
        active = T.and_(*general.active)
        faults = [(check.name, check.broken) for check in (*general.trace.checks, *general.trace.invariants)]
        faults += [
            (need.name, T.and_(active, *i.when, T.not_(need.holds)))
            for i in instructions
            for need in instruction_requirements(i, general)
            if need.holds is not True
        ]
        fires = [attempt.fires for attempt in general.trace.attempts]
        runs = [T.and_(active, *i.when) for i in instructions]
        numbers = [n for i in instructions for n in _unknowns(i)]
        roots = list(dict.fromkeys([*(when for _, when in faults), *fires, *runs, *numbers]))
        inspected: set[str] = set()
        for cores, steps, value in self.columns(roots, _CHUNK_TRANSFERS // (len(instructions) + 1) + 1):
            alive = np.ones(len(cores), bool)
            inspect = set()
            for name, when in faults:
                if (broken := value[when] & alive).any():
                    if name not in inspected:
                        inspected.add(name)
                        inspect.add(int(broken.argmax()))
                    if name in CHECKS and name != NEGATIVE_DIVISION:
                        alive &= ~broken
            for attempt, when in zip(general.trace.attempts, fires):
                if (value[when] & alive).any():
                    self.rules[attempt.node.name] = None
            issued: list[list[Instruction]] = [[] for _ in range(len(cores))]
            for i, when in zip(instructions, runs):
                lanes = np.flatnonzero(value[when] & alive)
                places = partial(self._places, cores[lanes], steps[lanes])
                for lane, instruction in zip(lanes.tolist(), _instances(i, value, lanes, places)):
                    issued[lane].append(instruction)
            for lane, (core, step, sound) in enumerate(zip(cores.tolist(), steps.tolist(), alive.tolist())):
                yield self._single(core, step) if lane in inspect else Work(core, step, issued[lane] if sound else None)

    def _places(self, cores: Any, steps: Any) -> Iterator[Rewriter]:
        for core, step in zip(cores.tolist(), steps.tolist()):
            yield Rewriter(self._given(core, step))

    def columns(self, roots: Sequence[Any], size: int = _CHUNK_TRANSFERS) -> Iterator[tuple[Any, Any, dict[Any, Any]]]:
        """The cores and numbers of so many steps at a time, with the value of each term of `general` in them."""
        counts = np.maximum(self._counts, 1)
        ends = np.cumsum(counts)
        for start in range(0, ends[-1], size):
            lanes = np.arange(start, min(start + size, ends[-1]))
            cores = np.searchsorted(ends, lanes, "right")
            steps = lanes - (ends[cores] - counts[cores])
            yield cores, steps, dict(zip(roots, evaluate_terms(roots, self._given(cores, steps))))


def _count(step: Step) -> int:
    return max(step.steps, 0) if isinstance(step.steps, int) else 0


def _within(what: str, count: int, most: int) -> None:
    if count > most:
        raise TooLarge(f"{count:,} {what} are over the simulator's limit of {most:,}")


def _fields(part: Any) -> Sequence[Any]:
    """What a part of an instruction is made of, in the order in which its class takes it."""
    if isinstance(part, Tensor) and part.index != COMPUTED:  # the host made it, so it is known
        return ()
    if isinstance(part, (Instruction, Tensor, Operand)):
        return [() if field.name == "when" else getattr(part, field.name) for field in fields(part)]
    return part if isinstance(part, tuple) else ()


def _unknowns(part: Any) -> list[Term]:
    """The terms in a part of an instruction. A formula of the position is left as it is."""
    if isinstance(part, LongList):
        return _unknowns(part.length)
    return [part] if isinstance(part, Term) else [term for inner in _fields(part) for term in _unknowns(inner)]


def _instances(part: Any, value: dict[Any, Any], lanes: Any, places: Callable[[], Iterable[Rewriter]]) -> Iterable[Any]:
    """An instruction, or a part of one, with its numbers in each of these lanes."""
    if isinstance(part, Term):
        numbers: list[int] = value[part][lanes].tolist()
        return numbers
    if isinstance(part, LongList):
        lengths = _instances(part.length, value, lanes, places)
        return (LongList(length, part.position, at(part.item)) for length, at in zip(lengths, places()))
    if not isinstance(part, Instruction) and not _varies(part):
        return repeat(part, len(lanes))
    columns = [_instances(inner, value, lanes, places) for inner in _fields(part)]
    return zip(*columns) if isinstance(part, tuple) else map(type(part), *columns)


def _varies(part: Any) -> bool:
    return isinstance(part, (Term, LongList)) or any(map(_varies, _fields(part)))
