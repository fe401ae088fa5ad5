"""Finds the inputs that an operator takes as scalars, which few definitions say."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from ..code import OperatorCode
from ..space import FolderSpace
from .picking import openers
from .rig import Rig

_MOST_GUESSES = 64
_PROBE_ELEMENTS = 5000


def with_scalars(code: OperatorCode, space: FolderSpace) -> tuple[OperatorCode, FolderSpace, dict[str, str]]:
    """The operator and its space with those inputs fixed, and why each is taken for a scalar."""
    if len(space.free) < 2:
        return code, space, {}
    with Rig(code) as rig:
        if _takes(rig, space):
            found, why = _barely_read(rig, space), "the kernel reads only its first element"
        else:
            found, why = _wanted_by_host(rig, space), "the host refuses it at the shape of the others"
    names = [code.definition.inputs[k].name for k in found]
    return code.with_scalars(names), _fixing(space, found), dict.fromkeys(names, why)


def _fixing(space: FolderSpace, inputs: tuple[int, ...]) -> FolderSpace:
    return replace(space, fixed={**space.fixed, **dict.fromkeys(inputs, (1,))})


def _takes(rig: Rig, space: FolderSpace) -> bool:
    chip = space.chips[0]
    calls = [call for dtypes in chip.combinations[:4] for call in openers(space, chip, dtypes)]
    return any(tiling.status != "rejected" for tiling in rig.plan(calls))


def _wanted_by_host(rig: Rig, space: FolderSpace) -> tuple[int, ...]:
    # Scalars usually come last.
    guesses = (one for count in range(1, len(space.free)) for one in combinations(reversed(space.free), count))
    return next((one for one, _ in zip(guesses, range(_MOST_GUESSES)) if _takes(rig, _fixing(space, one))), ())


def _barely_read(rig: Rig, space: FolderSpace) -> tuple[int, ...]:
    """Inputs of which the kernel reads one block at most, while it reads another input whole."""
    chip = space.chips[0]
    shape = (1,) * (space.rank[0] - 1) + (_PROBE_ELEMENTS,)
    (trial,) = rig.run([space.call([shape], chip.combinations[0], chip.platform)], _PROBE_ELEMENTS)
    reach = trial.run.figures.get("read_up_to") if trial.run and trial.run.ran else None
    if not reach or max(reach) < _PROBE_ELEMENTS:
        return ()
    return tuple(k for k in space.free if 0 < reach[k] <= 32)
