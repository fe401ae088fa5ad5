"""`plan` and `simulate` on a folder: one row for each case, as for a pack."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..case import Case
from ..evaluate.row import Row, Violation
from ..explanation.account import show_plan
from ..formats import read_cases
from ..planning import rows_of
from .calls import Fault
from .checking.rig import Rig, Trial
from .code import OperatorCode
from .conditions import broken_preconditions
from .settings import given_settings
from .sources import open_folder

SIMULATED_ELEMENTS = 1 << 27  # past this the kernel has addresses and no data
_PLANNED_AT_ONCE, _SIMULATED_AT_ONCE = 2000, 16


def plan_folder(
    folder: str | Path, cases: Iterable[Case] | str | Path, *, settings: str | Path | None = None, **options: Any
) -> list[Row]:
    """The host's plan for each case, or for each of a case file. The other arguments are those of `check`."""
    return _rows(OperatorCode(open_folder(folder, given_settings(settings, options))), cases, kernel=False)


def simulate_folder(
    folder: str | Path, cases: Iterable[Case] | str | Path, *, settings: str | Path | None = None, **options: Any
) -> list[Row]:
    """Like `plan_folder`, and runs the kernel too."""
    return _rows(OperatorCode(open_folder(folder, given_settings(settings, options))), cases, kernel=True)


def _rows(code: OperatorCode, cases: Iterable[Case] | str | Path, *, kernel: bool) -> list[Row]:
    if isinstance(cases, (str, Path)):
        return list(file_rows(code, cases, {}, kernel=kernel))
    with Rig(code) as rig:
        return case_rows(rig, cases, kernel=kernel)


def file_rows(code: OperatorCode, path: str | Path, params: Mapping[str, int], *, kernel: bool) -> Iterator[Row]:
    """A case's own parameters win over `params`."""
    code.attributes_in(params)

    def complete(case: Case) -> Case:
        case = replace(case, params={**params, **case.params})
        code.call(case)
        return case

    at_once = _SIMULATED_AT_ONCE if kernel else _PLANNED_AT_ONCE
    with Rig(code) as rig:
        yield from rows_of(read_cases(path), complete, lambda cases: case_rows(rig, cases, kernel=kernel), at_once)


def simulated(code: OperatorCode, case: Case) -> Row:
    with Rig(code) as rig:
        return case_rows(rig, [case], kernel=True)[0]


def case_rows(rig: Rig, cases: Iterable[Case], *, kernel: bool) -> list[Row]:
    """With `kernel`, the kernel is run too. A case that breaks a precondition is run all the same, and says so."""
    rows = []
    calls = [(case, rig.code.call(case)) for case in cases]
    rig.plan([call for _, call in calls], heed_preconditions=False)
    for case, call in calls:
        if kernel:
            rig.hangs = 0
            rig.run([call], SIMULATED_ELEMENTS)
        rows.append(_row(rig.code, case, rig.trials[call]))
    rig.trials.clear()
    return rows


def _row(code: OperatorCode, case: Case, trial: Trial) -> Row:
    tiling, run = trial.tiling, trial.run
    by_severity: dict[str, list[Violation]] = {"fault": [], "notice": [], "unknown": []}
    for fault in trial.faults:
        accepted = any(entry.covers(fault.claim, fault.where) for entry in code.folder.settings.accepted)
        by_severity["notice" if accepted and fault.severity == "fault" else fault.severity].append(_violation(fault))
    details: dict[str, Any] = {}
    for key, severity in (("notices", "notice"), ("unknown", "unknown")):
        details |= {key: [one.to_json() for one in by_severity[severity]]} if by_severity[severity] else {}
    violations, outside = tuple(by_severity["fault"]), broken_preconditions(code, trial.call)
    if tiling.status != "planned":
        status = "rejected" if tiling.status == "rejected" else "error" if violations else "skipped"
        reason = _violation(tiling.faults[-1]).message if tiling.status == "fault" else tiling.reason
        return Row(case, status, violations=violations, reason=reason, broken_assumptions=outside, details=details)
    details["output_shapes"] = [list(shape) for shape in tiling.out_shapes]
    if run and run.ran:
        figures = {"with_data": run.with_data, "judged": run.judged, "why_unjudged": run.why_unjudged}
        details["simulation"] = {**run.figures, **figures, "ub_bytes": run.ub_bytes, "cores_used": tiling.block_dim}
        if not run.with_data and trial.call.elements:
            details["warnings"] = [f"{trial.call.elements:,} elements are run with addresses only, and no values"]
    return Row(case, "planned", tiling.plan, (), violations, broken_assumptions=outside, details=details)


def _violation(fault: Fault) -> Violation:
    details = {"kind": fault.kind, "where": fault.where, **{k: v for k, v in fault.details.items() if k != "rank"}}
    return Violation(fault.claim, f"{fault.where}: {fault.message}" if fault.where else fault.message, details)


def account(code: OperatorCode, row: Row) -> Iterator[tuple[str, str]]:
    """One simulated case in words, as pairs of a lead and a text."""
    figures = row.details.get("simulation", {})
    if row.status == "planned":
        yield "  plan      ", show_plan(row)
    elif not row.violations and "unknown" not in row.details:
        yield f"{row.status}: ", row.reason
    if "instructions" in figures:
        yield "  issued    ", ", ".join(f"{count:,} {name}" for name, count in figures["instructions"].items()) or "-"
        yield "  UB        ", f"{figures['ub_bytes']:,} bytes of buffers"
        yield "  GM bytes  ", f"{figures['gm_read']:,} read, {figures['gm_written']:,} written"
    if figures and not figures["judged"]:
        yield "  values    ", f"not judged: {figures['why_unjudged']}"
    if row.broken_assumptions:
        yield "outside the precondition ", ", ".join(row.broken_assumptions)
    for key in ("notices", "unknown"):
        yield from ((f"{key.removesuffix('s')}: ", one["message"]) for one in row.details.get(key, ()))
    for violation in row.violations:
        yield f"BREAKS {violation.name}", ""
        yield "  ", violation.message
        if source := code.folder.source_line(violation.details["where"]):
            yield "    ", source
    if figures and not row.violations and "unknown" not in row.details:
        yield "ok: ", "no claim is broken on this case"
