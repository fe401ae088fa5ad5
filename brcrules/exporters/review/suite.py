"""The part of the page that scores a suite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ... import limits
from ...evaluate.row import Row
from ...explanation.account import show_inputs
from ...generator.goals import KINDS, Coverage
from .markup import Content, prose, table, tag
from .verdicts import space_list

_LISTS = {
    "missed": "Missed, though some case of the space would reach it",
    "undecided": "Not reached, and not proved unreachable",
    "impossible": "Proved unreachable in this space",
}


def coverage_section(name: str, rows: Sequence[Row], score: Coverage) -> Iterator[Content]:
    statuses = ", ".join(f"{count:,} {status}" for status, count in Counter(row.status for row in rows).items())
    yield tag("p", tag("code", name), f": {statuses or 'no cases'}. A mutant is reached when a case kills it.")
    heads = ["Goal", "Reached", "", "Missed", "Undecided", "Proved unreachable"]
    yield table(heads, (_score(kind, score.counts(kind)) for kind in KINDS))
    yield [tag("h3", "Space of the goals"), space_list(score.space)]
    flagged = [row for row in rows if row.status != "planned" or row.violations or row.broken_assumptions]
    title = "Cases without a plan, or that break a host invariant or an assumption"
    yield _folded(title, ["Line", "Id", "Inputs", "Outcome"], [_flagged(row) for row in flagged], True)
    for status, title in _LISTS.items():
        goals: list[list[Content]] = [
            [goal.kind, tag("code", goal.name), goal.place] for goal in score.goals if goal.status == status
        ]
        yield _folded(title, ["Goal", "What", "Where"], goals, False)


def _score(kind: str, counts: dict[str, int]) -> list[Content]:
    reached, possible = counts["reached"], counts["reached"] + counts["missed"]
    meter = tag("meter", value=reached, max=possible) if possible else None
    return [kind, f"{reached} of {possible}", meter, *(str(counts[status]) for status in _LISTS)]


def _flagged(row: Row) -> list[Content]:
    name = row.case.id if row.case else row.details.get("id")
    broken = ", ".join(f"`{name}`" for name in (*(v.name for v in row.violations), *row.broken_assumptions))
    outcome = f"breaks {broken}" if row.status == "planned" else f"{row.status}: {row.reason}"
    inputs = show_inputs(row.case) if row.case else ""
    return [str(row.details.get("line", "")), "" if name is None else str(name)[:100], inputs, prose(outcome)]


def _folded(title: str, heads: list[str], rows: list[list[Content]], shown: bool) -> Content:
    if not rows:
        return None
    more = len(rows) - limits.REPORT_ROWS
    body = [table(heads, rows[: limits.REPORT_ROWS]), tag("p.note", f"And {more:,} more.") if more > 0 else None]
    return tag("details", tag("summary", f"{title} ({len(rows):,})"), body, open=shown)
