"""`explain` on a folder: each branch that the host took on one case, with its values, and then the plan."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from ..case import Case
from ..evaluate.row import Row, Violation
from ..explanation.account import Explanation, Line, Tone, show_inputs, show_plan, wrapped
from .calls import Call
from .checking.rig import Rig
from .code import OperatorCode
from .ir import Branch, Inputs, Run, SymbolicHost
from .rows import case_rows

_SECONDS = 20
_MOST_TURNS = 12  # evaluations of one condition that are shown in full, before only its last is


def explain_host(code: OperatorCode, case: Case) -> Explanation:
    """The plan is that of the natively compiled host. The branches come from running its IR on the same numbers."""
    call = code.call(case)
    with Rig(code) as rig:
        (row,) = case_rows(rig, [case], kernel=False)
    run = SymbolicHost(code.host(call.platform.chip)).run(Inputs.of_call(call), call.attributes, _SECONDS)
    details = {**row.details, "branches": list(map(_described, run.branches))}
    if run.gaps and not row.violations and "unknown" not in details:
        message = f"{run.gaps[0].place}: the branches from here on are not shown: {run.gaps[0].reason}"
        details["unknown"] = [Violation("branches", message, {"where": str(run.gaps[0].place)}).to_json()]
    rules = dict.fromkeys(f"{branch.place}: {_condition(branch)}" for branch in run.branches)
    row = replace(row, rules=tuple(rules), violations=(*row.violations, *_unseen(code, run, row)), details=details)
    return Explanation(row, (*_head(code, call, case), Line(""), *_steps(code, run), Line(""), *_outcome(code, row)))


def _unseen(code: OperatorCode, run: Run, row: Row) -> Iterator[Violation]:
    """What compiled code passes over in silence, such as a wrap."""
    seen = {violation.name for violation in row.violations}
    for claim, where, says in dict.fromkeys((check.claim, str(check.place), check.says) for check in run.checks):
        if claim not in seen and not any(entry.covers(claim, where) for entry in code.folder.settings.accepted):
            yield Violation(claim, f"{where}: {says}", {"where": where})


def _condition(branch: Branch) -> str:
    return f"{branch.text} is {str(branch.condition).lower()}"


def _described(branch: Branch) -> dict[str, Any]:
    values = list(branch.compared[1:]) if branch.compared else []
    return {"where": str(branch.place), "condition": branch.text, "taken": branch.condition, "values": values}


def compared(branch: Branch) -> str:
    """The numbers that a branch compared, in a statement that is true."""
    if not branch.compared:
        return ""
    symbol, left, right = branch.compared
    denied = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
    return f"{left} {symbol if branch.condition else denied[symbol]} {right}"


def _head(code: OperatorCode, call: Call, case: Case) -> Iterator[Line]:
    yield from wrapped(f"{code.definition.name}: {show_inputs(case)}", tone="heading")
    platform = call.platform
    given = {"coreNum": platform.cores, "ubSize": platform.ub, **code.host(platform.chip).attributes(call)}
    listed = ", ".join(f"{name} = {value!r}" for name, value in given.items())
    yield from wrapped(f"on {platform.device.name}: {listed}", tone="quiet")


def _events(code: OperatorCode, run: Run) -> Iterator[tuple[object, str, str, Tone]]:
    """Branches and assignments in the order in which they happened, each with a key for its place in the source."""
    done = 0
    for branch in (*run.branches, None):
        upto = len(run.variables) if branch is None else branch.assigned
        for name, place, _, value in run.variables[done:upto]:
            # A variable that is cleared is often filled in by a call, and that is not seen.
            if value != 0 or not re.search(
                rf"\b{re.escape(name)} *= *0[uUlL]*[;,]", code.folder.source_line(str(place))
            ):
                yield (place, name), str(place), f"       {name} = {value}", "quiet"
        done = upto
        if branch is not None:
            numbers = f", as {compared(branch)}" * bool(branch.compared)
            text = f"{str(branch.condition).lower():<7}{branch.text}{numbers}"
            yield (branch.place, branch.column, branch.text), str(branch.place), text, "plain"


def _steps(code: OperatorCode, run: Run) -> Iterator[Line]:
    """A long loop shows its first turns and its last."""
    steps = list(_events(code, run))
    last, counts = {step[0]: k for k, step in enumerate(steps)}, dict.fromkeys((step[0] for step in steps), 0)
    shown = []
    for k, (key, *_) in enumerate(steps):
        counts[key] += 1
        shown.append(counts[key] <= _MOST_TURNS or last[key] == k)
    width = max((len(where) for _, where, _, _ in steps), default=0)
    for is_shown, group in groupby(zip(shown, steps), key=lambda pair: pair[0]):
        stretch = [step for _, step in group]
        if not is_shown:
            yield Line(f"... {len(stretch):,} more, on lines that are shown above", "quiet")
        for _, where, text, tone in stretch if is_shown else ():
            yield Line("".join(c if c.isprintable() else "?" for c in f"{where:<{width}}  {text}"), tone)
    if not run.branches:
        yield Line("the host has no branch on this case", "quiet")


def _outcome(code: OperatorCode, row: Row) -> Iterator[Line]:
    if row.status == "planned":
        yield from wrapped(show_plan(row), "plan: ", "heading", hang=0)
    elif row.status == "rejected" or not row.violations:
        yield from wrapped(f"{row.status}: {row.reason}", tone="bad")
    if row.broken_assumptions:
        yield from wrapped(f"outside the precondition {', '.join(row.broken_assumptions)}", tone="bad")
    for key in ("notices", "unknown"):
        for one in row.details.get(key, ()):
            yield from wrapped(f"{key.removesuffix('s')}: {one['message']}")
    for violation in row.violations:
        yield from wrapped(f"BREAKS {violation.name}: {violation.message}", tone="bad")
        yield from wrapped(source, "    ") if (source := code.folder.source_line(violation.details["where"])) else ()
    if row.status == "planned" and row.ok and "unknown" not in row.details:
        yield Line("ok: the host breaks no claim on this case", "good")
