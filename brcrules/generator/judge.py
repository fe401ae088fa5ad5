"""Tells which targets the cases of one frame reach, and which mutants they kill."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from ..errors import BrcError
from ..evaluate.frame import Frame
from ..language.pack import Pack
from ..symbolic.arrays import Array, Program
from ..symbolic.terms import Bool, Term
from .difference import Original
from .mutation import Mutant
from .targets import CORE, MUTANT, PROBED_CORES, PROBED_STEPS, STEP, Scope, Sightings, Target

_CHUNK = 4096


def target_of(mutant: Mutant) -> Target:
    return Target(MUTANT, mutant.change, "", str(mutant.place))


class Judge:
    def __init__(
        self, pack: Pack, scope: Scope, frame: Frame, symbolic: bool = True, facts: Collection[Bool] = ()
    ) -> None:
        self.sightings = Sightings(pack, scope).watch(frame, symbolic, facts)
        self.original = Original(pack, frame, symbolic, facts)
        self.tests = {target: self.sightings.reached(target) for target in self.sightings.conditions}
        self._programs: list[tuple[list[Target], Program]] = []
        self._compiled: dict[Target, Bool] = {}

    def watch(self, mutant: Mutant, whole: bool) -> None:
        """Also tell where this mutant is killed."""
        try:
            self.tests[target_of(mutant)] = self.original.difference(mutant, whole).exact
        except BrcError:  # the slip takes the pack past a limit; the solver's turn leaves it undecided
            self.tests[target_of(mutant)] = False

    def hits(self, given: Mapping[Term, Array], count: int) -> dict[Target, Array]:
        """For each target that can be reached in this frame, whether each case does."""
        if new := {
            t: test for t, test in self.tests.items() if test is not False and self._compiled.get(t) is not test
        }:
            self._compiled |= new
            self._programs.append((list(new), Program(list(new.values()))))
        return {t: row for targets, program in self._programs for t, row in zip(targets, holds(program, given, count))}

    def traits(self, given: Mapping[Term, Array], count: int) -> dict[str, Array]:
        traits = self.sightings.traits
        return dict(zip(traits, holds(Program(list(traits.values())), given, count)))


def probed(given: Mapping[Term, Array]) -> dict[Term, Array]:
    """With the probed cores and steps along two further axes."""
    assert isinstance(CORE, Term) and isinstance(STEP, Term)
    return {**given, CORE: np.array(PROBED_CORES)[:, None, None], STEP: np.array(PROBED_STEPS)[:, None]}


def holds(program: Program, given: Mapping[Term, Array], count: int) -> Array:
    """Whether each of the program's conditions holds in each case, at any probed core and step."""
    parts = []
    for start in range(0, max(count, 1), _CHUNK):
        values = program.run(probed({term: array[start : start + _CHUNK] for term, array in given.items()}))
        parts.append(np.empty((len(values), min(_CHUNK, count - start)), bool))
        for k, value in enumerate(values):
            parts[-1][k] = value.any(axis=(0, 1)[: value.ndim - 1]) if value.ndim > 1 else value
    return np.concatenate(parts, axis=1)
