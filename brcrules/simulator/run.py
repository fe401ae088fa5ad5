"""Simulates one case: plans it, runs every step of its kernel, and reports what went wrong."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .. import limits
from ..case import Case
from ..errors import BrcError
from ..evaluate.fit import chip_limits, instruction_requirements
from ..evaluate.frame import aligned_shapes
from ..evaluate.host import Evaluation
from ..evaluate.row import Row, Violation, check_violation, plan_and_trace, summary
from ..evaluate.step import Step, kernels_of
from ..language.graph import UB_BYTES
from ..language.instructions import LIMITS, MOST_SLOTS
from ..language.pack import Pack
from ..language.transfers import TRANSFERS
from .addresses import run_addresses
from .findings import Violations
from .grids import Known
from .machine import Machine
from .output import Output
from .schedule import Schedule, TooLarge
from .values import CHOICES, RealValues

OPERATIONS = tuple(CHOICES)
_FULL_UB = "the slots fill the UB exactly, and Broadcast may need some of what is left for its index tables"


def simulate(pack: Pack, case: Case, *, values: str | None = None) -> Row:
    """Run the pack's kernel on one case, and compare the origin of every element with NumPy's broadcasting.

    The row is that of `plan`, with the kernel's violations added and its figures under `details["simulation"]`.
    With `values`, real data is computed and compared too. Each output should equal its formula; "add" and "maximum"
    stand in where it has none, and "formula" does not. A pack without a kernel gives a row with the status
    `error`. So does a case that is too large, unless its addresses alone show a fault.
    """
    if values not in (None, *OPERATIONS):
        raise BrcError(f"values is formula, add or maximum, not `{values}`")
    row, host = plan_and_trace(pack, case)
    if row.status != "planned" or host is None:
        return row
    try:
        findings, details = _run(host, case, values)
    except TooLarge as error:
        findings, details = run_addresses(host)[0].violations, {"warnings": [f"{error}, so it ran with no data"]}
        if not findings and not row.violations:  # that is no pass, since no value was followed
            return replace(row, status="error", reason=f"{error}; a run with addresses alone showed no fault")
    except BrcError as error:
        return replace(row, status="error", reason=str(error))
    except RecursionError:
        return replace(row, status="error", reason="the pack is over the limit on nesting")
    violations = {violation.name: violation for violation in row.violations} | findings
    return replace(row, violations=tuple(violations.values()), details={**row.details, **details})


def require_kernel(pack: Pack) -> None:
    if not pack.kernels:
        raise BrcError(f"the pack {pack.name} declares no kernel, so there is nothing to simulate")


def _schedule(host: Evaluation) -> Schedule | None:
    require_kernel(host.pack)
    frame: Known = host.frame
    kernels = kernels_of(host)
    largest = max(tensor.numel for tensor in (frame.out, *frame.inputs, *workspaces_of(host)))
    if largest > limits.SIMULATED_ELEMENTS and (kernels or frame.out.numel):
        raise TooLarge(f"{largest:,} elements are over the simulator's limit of {limits.SIMULATED_ELEMENTS:,}")
    return Schedule(host, kernels[0]) if kernels else None


def workspaces_of(host: Evaluation) -> list[Known]:
    declared: list[Known] = [host.values.get(key) for key in host.pack.tensors]
    return [tensor for tensor in declared if tensor and tensor.scratch]


def _run(host: Evaluation, case: Case, operation: str | None) -> tuple[dict[str, Violation], dict[str, Any]]:
    schedule, findings = _schedule(host), Violations()
    values = RealValues(operation, host.frame.inputs, host.pack.symbols) if operation else None
    shapes = aligned_shapes(host.pack, case)
    outputs = {y.index: Output(y, shapes, findings, values) for _, y in host.outputs}
    first: Known = schedule and schedule.first
    equal_broadcast = first.kernel.equal_broadcast if first else "garbage"
    machine = Machine(host.frame.inputs, first.allowance if first else 0, equal_broadcast, findings, values)
    if first and (copies := sum(slot.copies for slot in first.slots)) > MOST_SLOTS:
        text = f"the kernel has {copies} slots, and may have {MOST_SLOTS}"
        findings.add(LIMITS, text, expected=f"at most {MOST_SLOTS}", found=copies)
    issued: dict[str, int] = {}
    busy, failed, tiles = set(), set(), 0
    for core, step, instructions, checked in schedule or ():
        findings.core, findings.step, machine.step = core, step, step
        if step == 0:
            machine.next_core()
        if checked:
            _inspect(checked, findings)
        if instructions is None:
            failed.add(core)
        if not instructions or core in failed:  # what the later steps of such a core would do means nothing
            continue
        busy.add(core)
        for i in instructions:
            issued[i.op] = issued.get(i.op, 0) + 1
            tiles += i.tensor.is_output
            if stored := machine.run(i):
                outputs[i.tensor.index].store(i, stored)
    for output in outputs.values():
        output.finish(whole=not failed)
    used: Known = host.values.get(UB_BYTES) or 0
    capacity = _ub_capacity(host)
    figures = {
        "kernel": first.kernel.key if first else None,
        "tiles": tiles,
        "cores_used": len(busy),
        "ub_bytes": used,
        "ub_fill": round(used / capacity, 4) if capacity else None,
        "bytes_read": machine.bytes_read,
        "bytes_written": machine.bytes_written,
        "instructions": issued,
        "rules": sorted(schedule.rules if schedule else ()),
    }
    if values:
        figures["values"] = {"operation": values.name, "compared": values.compared, "wrong": values.wrong}
    warnings = {"warnings": [_FULL_UB]} if used == capacity and "broadcast" in issued else {}
    return findings.violations, {"simulation": figures, **warnings}


def _inspect(step: Step, findings: Violations) -> None:
    for check in step.trace.checks:
        findings.add(check.name, check_violation(check).message)
    for claim in step.trace.invariants:
        if not claim.holds:
            findings.add(claim.name, summary(claim.message) or "it does not hold")
    for i in () if step.trace.errors else step.instructions or ():
        for need in instruction_requirements(i, step):
            if not need.holds:
                found = TRANSFERS[i.op].arguments(i)
                findings.add(need.name, f"{need.says}; this one has {found}", i, expected=need.says, found=found)


def _ub_capacity(host: Evaluation) -> int:
    """The UB that the kernel may use: what the pack's invariants compare `ub_bytes` with, or else the chip's."""
    bounds: list[Known] = []
    for expr in (e for claim in host.invariants if claim.expr for e in claim.expr.walk()):
        if expr.kind == "call" and expr.value in ("<=", "<", ">=", ">"):
            low, high = expr.args if "<" in expr.value else expr.args[::-1]
            if (low.kind, low.value) == ("ref", UB_BYTES) and all(e.kind != "local" for e in high.walk()):
                bounds.append(host.quietly(high, {}))
    of_chip: Known = chip_limits(host.pack, host.frame.chip, host.values).ub_bytes
    return int(min((bound for bound in bounds if bound is not None), default=of_chip))
