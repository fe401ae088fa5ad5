"""A report, with its text and its JSON form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..case import Case
from ..errors import BrcError
from .results import Notice, Result, Verdicts
from .text import report_lines

FORMAT = 1


@dataclass(frozen=True)
class Report(Verdicts):
    """The verdicts on one subject. `report["name"]` is the result for one claim, and `str(report)` the text."""

    def __str__(self) -> str:
        return "\n".join(text for text, _ in report_lines(self))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "pack": self.pack,
            **({"against": self.against} if self.against else {}),
            "digest": self.digest,
            "subject": self.subject,
            "space": dict(self.space),
            "assumptions": list(self.assumptions),
            "results": [result.to_json() for result in self.results],
            "dead": list(self.dead),
            "hidden_by": {name: list(hiders) for name, hiders in self.dead.items()},
            "undecided_rules": list(self.undecided_rules),
            "changed_invariants": list(self.changed_invariants),
            "rejects": {name: case.to_json() for name, case in self.rejects.items()},
            "witnesses": {name: case.to_json() for name, case in self.witnesses.items()},
            **({"notices": [one.to_json() for one in self.notices]} if self.notices or self.is_of_folder else {}),
            **({"not_compared": list(self.not_compared)} if self.against and self.is_of_folder else {}),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Report:
        """The report that `to_json` gave."""

        def case(entry: Any) -> Case:
            return Case.of(entry["shapes"], entry["dtypes"], entry.get("params"), soc=entry.get("soc"))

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
                    r.get("where", ""),
                    tuple(r.get("queries", ())),
                    **{key: r[key] for key in ("cases", "source", "command", "details") if key in r},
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
                tuple(
                    Notice(one["name"], one["message"], one["where"], one["case"] and case(one["case"]))
                    for one in data.get("notices", ())
                ),
                tuple(data.get("not_compared", ())),
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise BrcError(f"this is not a report of brcrules: {error} is missing or malformed") from None
