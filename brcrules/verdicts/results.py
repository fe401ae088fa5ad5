"""What a proof, a check or a comparison found, as plain data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..case import Case
from ..errors import BrcError, nearest

STATUSES = ("proved", "tested", "refuted", "unknown")
SUBJECT = "These verdicts are about the pack as written, not about a device or the code that the pack describes."
SUBJECT_HOST = "These verdicts are about the code as compiled against stand-in headers, not about a device."
SUBJECT_FOLDER = "The code ran on a CPU model of the chip, not on a device. `tested` is no proof."


@dataclass(frozen=True)
class Result:
    """One claim: `proved`, `refuted` with a counterexample, or `unknown`. `reason` says how or why.

    A claim about a folder can also be `tested`, which is no proof. `where` is the `file:line` of a fault,
    `source` the text of that line, and `command` what repeats it. `cases` counts those that it held or failed on.
    `queries` names the files of a stored proof that the verdict rests on.
    """

    name: str
    status: str
    says: str = ""
    counterexample: Case | None = None
    minimal: bool = False
    reason: str = ""
    where: str = ""
    queries: tuple[str, ...] = ()
    cases: int = 0
    source: str = ""
    command: str = ""
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the buffer, the range touched and so on

    def to_json(self) -> dict[str, Any]:
        case = self.counterexample and self.counterexample.to_json()
        verdict = {"name": self.name, "status": self.status, "counterexample": case, "minimal": self.minimal}
        extras = {"where": self.where, "queries": list(self.queries), "cases": self.cases}
        extras |= {"source": self.source, "command": self.command, "details": dict(self.details)}
        return {**verdict, "says": self.says, "reason": self.reason, **{k: v for k, v in extras.items() if v}}


@dataclass(frozen=True)
class Notice:
    """Something that is worth a look, but changes no status."""

    name: str
    message: str
    where: str = ""
    case: Case | None = None

    def to_json(self) -> dict[str, Any]:
        case = self.case and self.case.to_json()
        return {"name": self.name, "message": self.message, "where": self.where, "case": case}


@dataclass(frozen=True)
class Verdicts:
    """`report["name"]` is the result for one claim. A folder's claim that fails at several places has one for each.

    `dead` maps each rule that never fires to the earlier rules that take its cases, `rejects` each reject that
    can be reached to a case, and `witnesses` each live rule to one. `undecided_rules` has the rest of both.
    """

    pack: str
    digest: str
    space: Mapping[str, Any]
    assumptions: tuple[str, ...]
    results: tuple[Result, ...]
    dead: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    witnesses: Mapping[str, Case] = field(default_factory=dict)
    rejects: Mapping[str, Case] = field(default_factory=dict)
    undecided_rules: tuple[str, ...] = ()
    changed_invariants: tuple[str, ...] = ()
    against: str | None = None  # in a comparison, the second subject
    notices: tuple[Notice, ...] = ()
    not_compared: tuple[str, ...] = ()  # in a comparison with a folder, the fields that have no partner

    @property
    def is_of_folder(self) -> bool:
        return "chips" in self.space

    @property
    def subject(self) -> str:
        """What the verdicts are about, and what they are not."""
        if self.is_of_folder and not any(result.cases for result in self.results):
            return SUBJECT_HOST
        return SUBJECT_FOLDER if self.is_of_folder else SUBJECT

    @property
    def totals(self) -> str:
        counts = Counter(result.status for result in self.results)
        return ", ".join(f"{counts[status]} {status}" for status in STATUSES if status != "tested" or counts[status])

    @property
    def exit_status(self) -> int:
        statuses = {result.status for result in self.results}
        return 1 if "refuted" in statuses else 3 if "unknown" in statuses else 0

    @property
    def ok(self) -> bool:
        """Every claim is proved or, for a folder, tested."""
        return all(result.status in ("proved", "tested") for result in self.results)

    def __getitem__(self, name: str) -> Result:
        for result in self.results:
            if result.name == name:
                return result
        raise BrcError(f"the report has no result `{name}`; {nearest(name, (r.name for r in self.results))}")
