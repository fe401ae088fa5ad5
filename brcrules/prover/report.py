"""What a proof or a comparison found, and its JSON form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..case import Case
from ..errors import BrcError, nearest

FORMAT = 1
SUBJECT = "These verdicts are about the pack as written, not about a device or the code that the pack describes."


@dataclass(frozen=True)
class Result:
    """One claim: `proved`, `refuted` with a counterexample, or `unknown`. `reason` says how or why."""

    name: str
    status: str
    says: str = ""
    counterexample: Case | None = None
    minimal: bool = False
    reason: str = ""

    def to_json(self) -> dict[str, Any]:
        case = self.counterexample and self.counterexample.to_json()
        verdict = {"name": self.name, "status": self.status, "counterexample": case, "minimal": self.minimal}
        return {**verdict, "says": self.says, "reason": self.reason}


@dataclass(frozen=True)
class Report:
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
        """Every claim is proved."""
        return all(result.status == "proved" for result in self.results)

    def __getitem__(self, name: str) -> Result:
        for result in self.results:
            if result.name == name:
                return result
        raise BrcError(f"the report has no result `{name}`; {nearest(name, (r.name for r in self.results))}")

    def __str__(self) -> str:
        from .text import report_lines

        return "\n".join(text for text, _ in report_lines(self))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "pack": self.pack,
            **({"against": self.against} if self.against else {}),
            "digest": self.digest,
            "subject": SUBJECT,
            "space": dict(self.space),
            "assumptions": list(self.assumptions),
            "results": [result.to_json() for result in self.results],
            "dead": list(self.dead),
            "hidden_by": {name: list(hiders) for name, hiders in self.dead.items()},
            "undecided_rules": list(self.undecided_rules),
            "changed_invariants": list(self.changed_invariants),
            "rejects": {name: case.to_json() for name, case in self.rejects.items()},
            "witnesses": {name: case.to_json() for name, case in self.witnesses.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Report:
        """The report that `to_json` gave."""

        def case(entry: Any) -> Case:
            return Case.of(entry["shapes"], entry["dtypes"], entry.get("params"))

        try:
            if data["format"] != FORMAT:
                raise BrcError(f"the report has format {data['format']}, and this release reads format {FORMAT}")
            results = tuple(
                Result(
                    r["name"],
                    r["status"],
                    r["says"],
                    r["counterexample"] and case(r["counterexample"]),
                    r["minimal"],
                    r["reason"],
                )
                for r in data["results"]
            )
            return cls(
                data["pack"],
                data["digest"],
                data["space"],
                tuple(data["assumptions"]),
                results,
                {name: tuple(data["hidden_by"][name]) for name in data["dead"]},
                {name: case(entry) for name, entry in data["witnesses"].items()},
                {name: case(entry) for name, entry in data["rejects"].items()},
                tuple(data["undecided_rules"]),
                tuple(data["changed_invariants"]),
                data.get("against"),
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise BrcError(f"this is not a report of brcrules: {error} is missing or malformed") from None
