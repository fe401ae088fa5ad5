"""Plans one case, and the row that reports it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..case import Case
from ..dtypes import DTYPES
from ..errors import BrcError
from ..language.instructions import LIMITS
from ..language.pack import Pack
from ..language.trace import NEGATIVE_DIVISION, Claim
from ..language.types import Type
from ..language.values import Tensor, Value, as_list
from .fit import fit_claims, missing_instruction
from .frame import frame_of
from .host import Evaluation, evaluate


@dataclass(frozen=True)
class Violation:
    """An invariant or check that a case breaks. `details` has any further keys of its JSON form."""

    name: str
    message: str
    details: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "message": self.message, **self.details}


@dataclass(frozen=True)
class Row:
    """What became of one case: `planned`, or else `rejected`, `skipped` or `error` with a `reason`."""

    case: Case | None  # None if it could not be read
    status: str
    plan: Mapping[str, Any] = field(default_factory=dict)
    rules: tuple[str, ...] = ()
    violations: tuple[Violation, ...] = ()
    reason: str = ""
    broken_assumptions: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # further keys of the JSON form

    @property
    def ok(self) -> bool:
        """No error, and nothing violated."""
        return self.status != "error" and not self.violations

    def to_json(self) -> dict[str, Any]:
        row = {**(self.case.to_json() if self.case else {}), "status": self.status}
        if self.status == "planned":
            row.update(plan=dict(self.plan), rules=list(self.rules))
        else:
            row["reason"] = self.reason
        row["violations"] = [violation.to_json() for violation in self.violations]
        if self.broken_assumptions:
            row["broken_assumptions"] = list(self.broken_assumptions)
        return {**row, **self.details}


def plan(pack: Pack, case: Case) -> Row:
    """Plan one case. A case that cannot be planned gives a row that says why; it does not raise."""
    return plan_and_trace(pack, case)[0]


def plan_and_trace(pack: Pack, case: Case) -> tuple[Row, Evaluation | None]:
    status = "error"
    try:
        pack.check_params(case.params)
        status = "rejected"
        frame = frame_of(pack, case)
        status = "error"
        run = evaluate(pack, frame)
        row = _row(case, run)
    except BrcError as error:
        return Row(case, status, reason=str(error)), None
    except RecursionError:
        return Row(case, "error", reason="the pack is over the limit on nesting"), None
    return row, run


def _row(case: Case, run: Evaluation) -> Row:
    pack = run.pack
    outside = tuple(claim.name for claim in run.assumptions if not claim.holds)
    violations = {check.name: check_violation(check) for check in reversed(run.checks)}
    if errors := run.errors:
        reason = violations[errors[0].name].message
        return Row(case, "error", violations=tuple(violations.values()), reason=reason, broken_assumptions=outside)
    if run.stopped:
        return Row(case, "rejected", reason=rejection(run.rejects[-1].node.decl.why, run.rejects[-1].node.name))
    violations |= {c.name: Violation(c.name, summary(c.message)) for c in run.invariants if not c.holds}
    for claim in fit_claims(run):
        if not claim.holds:
            violations.setdefault(claim.name, Violation(claim.name, claim.message))
    if missing := missing_instruction(run):
        violations[LIMITS] = Violation(LIMITS, missing)
    fields = {
        node.name: plain(pack, pack.typer.types[node.key], run.values[node.key])
        for node in pack.stored
        if run.values.get(node.key) is not None
    }
    rules = tuple(dict.fromkeys(attempt.node.name for attempt in run.attempts if attempt.test))
    return Row(case, "planned", fields, rules, tuple(violations.values()), broken_assumptions=outside)


def rejection(why: str, name: str) -> str:
    return f"{why} ({name})" if why else name


def summary(doc: str) -> str:
    return " ".join(doc.split("\n\n")[0].split())


def check_violation(check: Claim) -> Violation:
    place = f"{check.expr.span}: " if check.expr else ""
    if check.name == NEGATIVE_DIVISION:  # worded without its numbers, so that a batch can say the same
        return Violation(check.name, place + "an operand of this division is negative")
    return Violation(check.name, place + check.message)


def plain(pack: Pack, kind: Type, value: Value | None) -> Any:
    """A known value as JSON would hold it."""
    if kind.item:
        return [plain(pack, kind.item, item) for item in as_list(value)]
    if isinstance(value, dict):
        return {name: plain(pack, inner, value[name]) for name, inner in kind.fields}
    if isinstance(value, Tensor):
        return (value.name or "out") if value.index < 0 else f"inputs[{value.index}]"
    if isinstance(value, int) and kind.kind in ("name", "dtype"):
        return pack.symbols[value] if kind.kind == "name" else DTYPES[value]
    return value
