"""Finds the smallest counterexample: default parameters if possible, then the lowest rank, then the fewest elements."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from .. import limits
from ..case import Case
from ..dtypes import DEFAULT_DTYPE
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes, frame_of
from ..evaluate.region import Region
from ..language import terms as T
from ..space import Space, ranks_of
from .decide import Decider
from .encode import CORE, STEP
from .samples import samples, usual_space, usual_values
from .solver import Solver
from .subject import Example, Subject
from .survey import Doubt, Wanted

QUICK_SIMULATION = 1 << 20
_MOST_SOLVES = 80


@dataclass(frozen=True)
class Counterexample:
    example: Example
    message: str
    minimal: bool


def example_where(decider: Decider, condition: T.Bool) -> tuple[Example | None, bool]:
    """An example that the solver says meets the condition, or else whether there is proved to be none."""
    values, none = decider.values_where(condition)
    if values is None:
        return None, none
    step = (values.get(CORE, 0), values.get(STEP, 0)) if CORE in values or STEP in values else None
    return Example(decider.region.case(values), step), False


class Hunt:
    """The search for examples that break one claim."""

    def __init__(self, subject: Subject, name: str) -> None:
        self.subject, self.name = subject, name
        self.simulated = QUICK_SIMULATION if subject.needs_simulation(name) else 0

    def size(self, example: Example) -> tuple[int, int]:
        out = frame_of(self.subject.pack, replace(example.case, params=self._own(example.case))).out
        return len(out.dims), T.bounds(out.numel)[0]

    def _own(self, case: Case) -> dict[str, int]:
        return {name: value for name, value in case.params.items() if name in self.subject.pack.params}

    def breaks(self, example: Example, simulated: int | None = None) -> bool:
        if self.name in self.subject.observe(example).broken:
            return True
        simulated = self.simulated if simulated is None else simulated
        return bool(simulated) and self.name in self.subject.observe(example, simulated).broken

    def first(self, decider: Decider, doubts: list[Doubt]) -> Example | None:
        """Any example, from where a proof got stuck or from samples."""
        region = decider.region
        for doubt in doubts:
            for most in (region.space.max_elements,) if doubt.exact else (1 << 12, QUICK_SIMULATION, 1 << 25):
                example = example_where(decider, T.and_(doubt.broken, T.le(region.frame.out.numel, most)))[0]
                if example and self.breaks(example, self.simulated and 1 << 25):
                    return example
        drawn = samples(region, 40 if self.simulated else 150, self.simulated or region.space.max_elements)
        return next((example for example in map(Example, drawn) if self.breaks(example)), None)

    def smallest(self, known: Example, space: Space, solver: Solver, wanted: Wanted) -> Counterexample | None:
        """None if the simulator does not bear the example out."""
        usual = usual_values(self.subject.pack, space)
        known = self._tidied(self._shrunk(self._tidied(known, space, usual), space), space, usual)
        is_usual = usual.items() <= known.case.params.items()
        best, certain = self._lowest(known if is_usual else None, usual_space(self.subject.pack, space), solver, wanted)
        if best is None:
            best, also = self._lowest(known, space, solver, wanted)
            certain &= also
        for example, minimal in (
            (self._tidied(self._shrunk(best or known, space), space, usual), certain),
            (known, False),
        ):
            if (
                message := self.subject.observe(example, limits.SIMULATED_ELEMENTS if self.simulated else 0).broken.get(
                    self.name
                )
            ) is not None:
                return Counterexample(example, message, minimal)
        return None

    def _lowest(
        self, best: Example | None, space: Space, solver: Solver, wanted: Wanted
    ) -> tuple[Example | None, bool]:
        """The smallest example of the space, and whether it is proved that there is no smaller one."""
        certain = True
        for rank, same_rank in groupby(self.subject.regions(space), lambda region: region.rank):
            if best and rank > self.size(best)[0]:
                break
            for region in sorted(same_rank, key=lambda region: not region.empty):
                ties = best is not None and self.size(best)[0] == rank
                most = self.size(best)[1] - 1 if best and ties else space.max_elements
                if most >= (0 if region.empty else 1):
                    found, sure = self._fewest(region, most, solver, wanted)
                    best, certain = found or best, certain and sure
        return best, certain

    def _fewest(self, region: Region, most: int, solver: Solver, wanted: Wanted) -> tuple[Example | None, bool]:
        survey = self.subject.survey(region, solver, wanted)
        doubts = [doubt for doubt in survey.doubts if doubt.name == self.name]
        best, certain, solves = None, True, 0
        for doubt in doubts:
            least, limit = 0, most
            while least <= most and (solves := solves + 1) <= (_MOST_SOLVES if doubt.exact else 12):
                bounded = T.and_(doubt.broken, T.le(region.frame.out.numel, min(limit, most)))
                example, none = example_where(survey.decider, bounded)
                if example and self.breaks(example):
                    best, most = example, self.size(example)[1] - 1
                else:
                    certain, least = certain and none, min(limit, most) + 1
                    if least > most and not none and best is None and most > QUICK_SIMULATION:
                        least, most = 0, QUICK_SIMULATION  # a smaller one may be easier to find, or to simulate
                limit = math.isqrt(least * most + most) if most > 4 * least else (least + most) // 2
            certain = certain and doubt.exact and least > most
        if best is None and not certain and (example := self.first(survey.decider, [])):
            best = example if self.size(example := self._shrunk(example, region.space))[1] <= most else None
            best = best and example
        return best, certain

    def _shrunk(self, example: Example, space: Space) -> Example:
        """Smaller by trial: axes dropped, and extents lowered."""
        for _ in range(200):
            smaller = (Example(case, example.step) for case in self._smaller(example.case, space))
            if (found := next(filter(self.breaks, smaller), None)) is None:
                break
            example = found
        return example

    def _smaller(self, case: Case, space: Space) -> Iterator[Case]:
        pack = self.subject.pack
        if pack.reads_input_ranks:
            return
        shapes = aligned_shapes(pack, case)
        for axis in range(rank := len(shapes[0])):
            if rank > ranks_of(space)[0]:
                yield replace(case, shapes=tuple(shape[:axis] + shape[axis + 1 :] for shape in shapes))
            extent = max(shape[axis] for shape in shapes)
            for size in dict.fromkeys((1, 2, math.isqrt(extent), extent // 2, extent * 7 // 8, extent - 1)):
                if 0 < size < extent:
                    yield replace(case, shapes=tuple((*s[:axis], min(s[axis], size), *s[axis + 1 :]) for s in shapes))

    def _tidied(self, example: Example, space: Space, usual: dict[str, int]) -> Example:
        """The same size, but as a person would write it: default parameters, one dtype, no padding."""

        def attempt(**changes: object) -> None:
            nonlocal example
            changed = Example(replace(example.case, **changes), example.step)  # type: ignore[arg-type]
            try:
                if changed != example and self.size(changed) == self.size(example) and self.breaks(changed):
                    example = changed
            except BrcError:
                pass

        attempt(params={**example.case.params, **usual})
        for name, value in usual.items():
            attempt(params={**example.case.params, name: value})
        plain = [
            name for name in (*example.case.dtypes, "int8", "int64", "float32", DEFAULT_DTYPE) if name in space.dtypes
        ]
        for name in () if space.operator else plain:
            attempt(dtypes=(name,) * len(example.case.shapes))
        pack = self.subject.pack
        for k, shape in enumerate(example.case.shapes if pack.prepare.align == "right" else ()):
            shapes = list(example.case.shapes)
            shapes[k] = shape[next((axis for axis, extent in enumerate(shape) if extent != 1), len(shape) - 1) :]
            if max(map(len, shapes)) == max(map(len, example.case.shapes)):
                attempt(shapes=tuple(shapes))
        return example
