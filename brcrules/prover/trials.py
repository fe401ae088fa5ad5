"""Runs examples against one claim, and makes a counterexample smaller and plainer by trial. No solver is asked."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..case import Case
from ..dtypes import DEFAULT_DTYPE
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes, frame_of
from ..space import Space, ranks_of
from ..symbolic.terms import bounds
from .samples import usual_values
from .subject import Example, Subject

QUICK_SIMULATION = 1 << 20
_MOST_ROUNDS = 40


class Trials:
    def __init__(self, subject: Subject, name: str) -> None:
        self.subject, self.pack, self.name = subject, subject.pack, name
        self.simulates = subject.needs_simulation(name)
        self.steps = 0  # of evaluation, so far
        self._passed: set[tuple[str, int]] = set()

    def size(self, example: Example) -> tuple[int, int]:
        """The rank after the pre-pass, and the elements."""
        own = {name: value for name, value in example.case.params.items() if name in self.pack.params}
        out = frame_of(self.pack, replace(example.case, params=own)).out
        return len(out.dims), bounds(out.numel)[0]

    def replayed(self, example: Example, simulated: int) -> str | None:
        """How the example breaks the claim, if it does."""
        seen = self.subject.observe(example, simulated if self.simulates else 0)
        self.steps += seen.steps
        return seen.broken.get(self.name)

    def breaks(self, example: Example, simulated: int = QUICK_SIMULATION) -> bool:
        if (key := (repr(example), simulated)) in self._passed:
            return False
        if any(self.replayed(example, most) is not None for most in ((0, simulated) if self.simulates else (0,))):
            return True
        self._passed.add(key)
        return False

    def shrunk(self, example: Example, space: Space) -> Example:
        """With axes dropped and extents lowered."""
        for _ in range(0 if self.pack.reads_input_ranks else _MOST_ROUNDS):
            smaller = (Example(case, example.step) for case in self._smaller(example.case, space))
            if (found := next(filter(self.breaks, smaller), None)) is None:
                break
            example = found
        return example

    def _smaller(self, case: Case, space: Space) -> Iterator[Case]:
        """The boldest changes first."""
        shapes = aligned_shapes(self.pack, case)
        extents = [max(column) for column in zip(*shapes)]
        for axis in range(len(extents)) if len(extents) > ranks_of(space)[0] else ():
            yield replace(case, shapes=tuple(shape[:axis] + shape[axis + 1 :] for shape in shapes))
        for sizes in zip(*((1, 2, math.isqrt(n), n // 2, n * 7 // 8, n * 63 // 64, n - 1) for n in extents)):
            for axis, size in enumerate(sizes):
                if 0 < size < extents[axis]:
                    yield replace(case, shapes=tuple((*s[:axis], min(s[axis], size), *s[axis + 1 :]) for s in shapes))

    def tidied(self, example: Example, space: Space) -> Example:
        """The same size, but as a person would write it: default parameters, one dtype, no padding."""

        def attempt(case: Case) -> Example:
            changed = Example(case, example.step)
            with suppress(BrcError):
                if changed != example and self.size(changed) == self.size(example) and self.breaks(changed):
                    return changed
            return example

        usual = usual_values(self.pack, space)
        for values in (usual, *({name: value} for name, value in usual.items())):
            example = attempt(replace(example.case, params={**example.case.params, **values}))
        for name in () if space.operator else (*example.case.dtypes, "int8", "int64", "float32", DEFAULT_DTYPE):
            if name in space.dtypes:
                example = attempt(replace(example.case, dtypes=(name,) * len(example.case.shapes)))
        for k, shape in enumerate(example.case.shapes if self.pack.prepare.align == "right" else ()):
            shapes = list(example.case.shapes)
            shapes[k] = shape[next((axis for axis, extent in enumerate(shape) if extent != 1), len(shape) - 1) :]
            if max(map(len, shapes)) == max(map(len, example.case.shapes)):
                example = attempt(replace(example.case, shapes=tuple(shapes)))
        return example
