"""What a proof, a check or a comparison found, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..case import Case
from ..errors import BrcError, nearest

SUBJECT = "These verdicts are about the pack as written, not about a device or the code that the pack describes."


@dataclass(frozen=True)
class Result:
    """One claim: `proved`, `refuted` with a counterexample, or `unknown`. `reason` says how or why.

    A claim about a folder can also be `tested`, which is no proof. `where` is the `file:line` of a fault,
    and `queries` names the files of a stored proof that the verdict rests on.
    """

    name: str
    status: str
    says: str = ""
    counterexample: Case | None = None
    minimal: bool = False
    reason: str = ""
    where: str = ""
    queries: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        case = self.counterexample and self.counterexample.to_json()
        verdict = {"name": self.name, "status": self.status, "counterexample": case, "minimal": self.minimal}
        extras = {"where": self.where, "queries": list(self.queries)}
        return {**verdict, "says": self.says, "reason": self.reason, **{k: v for k, v in extras.items() if v}}


@dataclass(frozen=True)
class Verdicts:
    """`report["name"]` is the result for one claim.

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
    against: str | None = None  # in a comparison, the second pack

    @property
    def ok(self) -> bool:
        """Every claim is proved or, for a folder, tested."""
        return all(result.status in ("proved", "tested") for result in self.results)

    def __getitem__(self, name: str) -> Result:
        for result in self.results:
            if result.name == name:
                return result
        raise BrcError(f"the report has no result `{name}`; {nearest(name, (r.name for r in self.results))}")
