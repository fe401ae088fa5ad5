"""Runs a kernel with addresses and no data. That is far quicker, but cannot tell where a value came from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import limits
from ..errors import BrcError
from ..evaluate.fit import instruction_requirements
from ..evaluate.host import Evaluation
from ..evaluate.row import check_violation, summary
from ..evaluate.step import Step, kernels_of, probes
from ..language.instructions import Requirement, bound_requirements, move_of
from ..language.values import Instruction
from ..symbolic import terms as T
from .findings import Violations
from .grids import Known
from .output import check_runs
from .schedule import Schedule


def faults_of(step: Step) -> Iterator[tuple[str, str]]:
    """What one known step breaks by itself, with how."""
    yield from ((check.name, check_violation(check).message) for check in step.trace.checks)
    yield from ((claim.name, summary(claim.message)) for claim in step.trace.invariants if not claim.holds)
    for i, need in _requirements(step):
        if not need.holds:
            yield need.name, f"{i.expr.span}: {i.op} breaks the rule that {need.says}"


def _requirements(step: Step) -> Iterator[tuple[Instruction, Requirement]]:
    for i in step.instructions or ():
        yield from ((i, need) for need in instruction_requirements(i, step))
        yield from ((i, need) for need in bound_requirements(i, step.allowance))


def run_addresses(host: Evaluation) -> tuple[Violations, bool]:
    """The faults found, and whether every store was seen. Of too many steps, only the first and last few are run."""
    findings = Violations()
    try:
        for (findings.core, findings.step), step in probes(host):
            for name, how in faults_of(step):
                findings.add(name, how)
        return findings, all(_every_step(Schedule(host, kernel), findings) for kernel in kernels_of(host))
    except BrcError:
        return findings, False


def _every_step(schedule: Schedule, findings: Violations) -> bool:
    general = schedule.general
    if general is None:
        return False
    active = T.and_(*general.active)
    faults = [check.broken for check in (*general.trace.checks, *general.trace.invariants)]
    faults += [T.and_(active, *i.when, T.not_(need.holds)) for i, need in _requirements(general)]
    faults = [fault for fault in dict.fromkeys(faults) if fault is not False]
    stores = [i for i in general.instructions or () if i.tensor.is_output]
    shapes = [part for i in stores for part in (T.and_(active, *i.when), *_shape_of(i))]
    runs: dict[int, list[Any]] = {y.index: [] for _, y in schedule.host.outputs}
    whole, inspected = True, set()
    for cores, steps, value in schedule.columns([*faults, *shapes]):
        for fault in faults:
            if fault not in inspected and value[fault].any():
                inspected.add(fault)
                findings.core, findings.step = (int(column[value[fault].argmax()]) for column in (cores, steps))
                step = schedule.step_at(findings.core, findings.step)
                whole = whole and not step.trace.errors
                for name, how in faults_of(step):
                    findings.add(name, how)
        for i in stores if whole else ():
            lanes = value[T.and_(active, *i.when)]
            parts = (*(value[part] for part in _shape_of(i)), cores, steps)
            runs[i.tensor.index].append(_rows(*(part[lanes] for part in parts)))
    for _, y in schedule.host.outputs if whole else ():
        output: Known = y
        table = np.concatenate([np.zeros((0, 4), np.int64), *runs[y.index]])
        table[:, :2] = table[:, :2].clip(0, output.numel)
        check_runs(output, table[table[:, 0] < table[:, 1]], findings, "store", whole=True)
    return whole


def _shape_of(store: Instruction) -> tuple[Any, ...]:
    """Its start, its length, its rows and their pitch."""
    target = move_of(store, "copy").target
    rows = (target.extents[0], target.strides[0]) if len(target.extents) > 1 else (1, 0)
    return target.start, target.extents[-1], *rows


def _rows(start: Any, length: Any, rows: Any, pitch: Any, cores: Any, steps: Any) -> Any:
    """The start, end, core and step of each row."""
    rows = np.maximum(rows, 0)
    if object in (start.dtype, length.dtype, pitch.dtype) or rows.sum(dtype=float) > limits.SIMULATED_STEPS:
        raise BrcError("there are too many rows, or they lie too far apart")
    lane = np.repeat(np.arange(len(rows)), rows)
    first = start[lane] + (np.arange(len(lane)) - (np.cumsum(rows) - rows)[lane]) * pitch[lane]
    return np.stack([first, first + length[lane], cores[lane], steps[lane]], 1)
