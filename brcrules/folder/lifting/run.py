"""`lift`: from a folder and a space to the text of a pack."""

from __future__ import annotations

import time
from dataclasses import replace

from ... import limits
from ...engine.solver import Solver
from ...errors import BrcError
from ..code import OperatorCode
from ..definition import ChipConfig
from ..ir import SymbolicHost
from ..joining.matching import Matcher
from ..joining.spaces import for_packs
from ..proving.regions import regions
from ..space import FolderSpace, assumptions
from .drafts import drafts_of
from .phrases import Phrasing
from .readings import Reading, reading_of, with_empty_tensors
from .writing import PackWriter

_USUAL_UB = 128 << 10, 256 << 10


def lift_folder(code: OperatorCode, space: FolderSpace, timeout: float = limits.HOST_SECONDS) -> str:
    """`timeout` is in seconds of CPU time."""
    if not timeout > 0:
        raise BrcError(f"the timeout must be a positive number of seconds, not {timeout}")
    space, notes = for_packs(code, space)
    matcher = Matcher(Solver())
    matcher.solver.deadline = time.process_time() + timeout
    hosts = {chip.platform.chip: SymbolicHost(code.host(chip.platform.chip), matcher.solver) for chip in space.chips}
    cores = 1, max(chip.cores[1] for chip in space.chips)
    ub = min(_USUAL_UB[0], *(chip.ub[0] for chip in space.chips)), max(_USUAL_UB[1], *(c.ub[1] for c in space.chips))
    readings: list[Reading] = []
    # With one range of UB sizes for all chips, the formulas name `ubSize`. Failing that, each chip keeps its own.
    for is_wide in (True, False):
        chips = tuple(replace(chip, cores=cores, ub=ub if is_wide else chip.ub) for chip in space.chips)
        readings = _readings(code, replace(space, chips=chips), hosts, matcher, is_wide)
        if readings:
            break
    if not any(reading.fields for reading in readings):
        gaps = [gap for reading in readings for gap in reading.run.gaps]
        why = f"{gaps[0].place}: {gaps[0].reason}" if gaps else "it refuses or fails on every case of this space"
        raise BrcError(f"cannot lift {code.folder.given}: {why}")
    floats = dict.fromkeys(name.partition("[")[0] for reading in readings for name in reading.run.opaque)
    notes += [
        note for note in assumptions(code, space) if note.partition(":")[0] not in code.folder.settings.preconditions
    ]
    notes += sorted({note for reading in readings for note in reading.run.assumptions})
    notes += [f"it needs none of the fields that are floats: {', '.join(floats)}"] * bool(floats)
    try:
        phrasing = Phrasing()
        return PackWriter(code, space, readings, phrasing, matcher).text(*drafts_of(readings, phrasing, matcher), notes)
    except RecursionError:
        raise BrcError(f"cannot lift {code.folder.given}: its formulas are over the limit on nesting") from None


def _readings(
    code: OperatorCode, space: FolderSpace, hosts: dict[ChipConfig, SymbolicHost], matcher: Matcher, may_fail: bool
) -> list[Reading]:
    """With `may_fail`, there are none if something is not modelled, or two chips plan one case differently."""
    found: dict[object, Reading] = {}
    for region in (with_empty_tensors(code, one) for one in regions(code, space) if not one.empty):
        seconds = matcher.solver.deadline - time.process_time()
        run = hosts[region.chip.platform.chip].run(region.inputs, space.attributes, seconds)
        if run.given_up:
            raise BrcError(f"cannot lift {code.folder.given} at {region}: {run.gaps[-1].place}: {run.gaps[-1].reason}")
        reading = reading_of(region, run, matcher)
        key = reading.ranks, region.inputs.dtypes, *reading.params.values()
        known = found.setdefault(key, reading)
        if differs := (known.admitted, known.taken, known.fields) != (reading.admitted, reading.taken, reading.fields):
            found[key, region.chip.platform.chip] = reading
        if may_fail and (differs or run.gaps):
            return []
    return list(found.values())
