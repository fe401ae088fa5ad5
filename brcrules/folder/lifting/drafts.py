"""Groups a host's runs by rank, so that ranks which the code treats alike share one set of formulas."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..joining.matching import Matcher, Matching
from ..joining.outcomes import Index
from .phrases import Phrase, Phrasing
from .readings import Reading, Remark

Ranks = tuple[int, ...]  # of the inputs whose shapes vary


@dataclass
class Draft:
    """The formulas for some ranks. Each assumption and each reject comes with its reason."""

    excused: list[tuple[Phrase, str]]
    refusals: list[tuple[Phrase, str]]
    fields: dict[str, Phrase]
    readings: list[Reading] = field(default_factory=list)

    @property
    def ranks(self) -> list[Ranks]:
        return sorted({reading.ranks for reading in self.readings})

    @property
    def conditions(self) -> list[Phrase]:
        return [phrase for phrase, _ in (*self.excused, *self.refusals)]


def drafts_of(readings: Sequence[Reading], phrasing: Phrasing, matcher: Matcher) -> tuple[list[Draft], list[Ranks]]:
    """The drafts, and the ranks that are refused outright. The highest rank goes first, as it shows the most."""
    by_ranks: dict[Ranks, list[Reading]] = {}
    for reading in sorted(readings, key=lambda one: (-max(one.ranks, default=0), -sum(one.ranks))):
        by_ranks.setdefault(reading.ranks, []).append(reading)
    drafts: list[Draft] = []
    refused = []
    scalars = (one for one in readings if not any(one.ranks))
    bare = {name for one in scalars for name, items in one.fields.items() if all(x == 0 for x in items.values())}
    for ranks, group in by_ranks.items():
        draft = next((one for one in drafts if all(_fits(one, reading, matcher) for reading in group)), None)
        if draft is None and all(reading.taken is False and reading.admitted is True for reading in group):
            refused.append(ranks)
            continue
        if draft is None:
            drafts.append(draft := _draft(group, phrasing, bare))
        draft.readings += group
    return drafts, refused


def _draft(group: Sequence[Reading], phrasing: Phrasing, bare: set[str]) -> Draft:
    def lines(remarks: Mapping[Reading, Sequence[Remark]]) -> list[tuple[Phrase, str]]:
        reasons = {remark.key: remark.why for listed in remarks.values() for remark in listed}
        tests = {one: {remark.key: remark.test for remark in listed} for one, listed in remarks.items()}
        return [(phrasing.of({one: tests[one].get(key, False) for one in group}), why) for key, why in reasons.items()]

    planning = [reading for reading in group if reading.fields]
    fields = {
        name: phrasing.array({one: _nested(one.fields.get(name, {}), depth) for one in planning}, name in bare)
        for name, depth in {
            name: len(next(iter(items))) for one in planning for name, items in one.fields.items()
        }.items()
    }
    return Draft(lines({one: one.excused for one in group}), lines({one: one.refusals for one in group}), fields)


def _nested(items: Mapping[Index, Int], depth: int) -> Any:
    """Lists without the zeros at their ends, but never without an item."""
    if not depth:
        return items.get((), 0)
    length = max((index[0] + 1 for index, value in items.items() if index and value != 0), default=1)
    rows: list[dict[Index, Int]] = [{} for _ in range(length)]
    for index, value in items.items():
        if index and index[0] < length:
            rows[index[0]][index[1:]] = value
    return [_nested(row, depth - 1) for row in rows]


def _flat(value: Any, index: Index = ()) -> Iterator[tuple[Index, Int]]:
    if isinstance(value, list):
        yield from (pair for k, item in enumerate(value) for pair in _flat(item, (*index, k)))
    else:
        yield index, value


def _fits(draft: Draft, reading: Reading, matcher: Matcher) -> bool:
    """Whether the draft's formulas are proved to be those of this run too."""
    try:
        excused, refused = (T.or_(*(one.on(reading) for one, _ in lines)) for lines in (draft.excused, draft.refusals))
        ours = {name: dict(_flat(phrase.on(reading))) for name, phrase in draft.fields.items()}
    except IndexError:
        return False
    same = [
        T.eq(ours.get(name, {}).get(index, 0), reading.fields.get(name, {}).get(index, 0))
        for name in {**ours, **reading.fields}
        for index in {**ours.get(name, {}), **reading.fields.get(name, {})}
    ]
    claims: list[tuple[tuple[Bool, ...], list[Bool]]] = [
        ((), [T.eq(T.not_(excused), reading.admitted), T.eq(T.not_(refused), reading.taken)]),
        ((reading.admitted, reading.taken), same),
    ]
    for given, goals in claims:
        case = Matching(matcher, reading.inputs, given)
        if False in case.hypotheses or not (goals := [goal for goal in goals if goal is not True]):
            continue
        if any(map(case.breaks, goals)):
            return False
        left = (one for cases in matcher.left_of(reading.inputs, case.hypotheses, goals, frozenset()) for one in cases)
        if not all(case.proves(claim, hypotheses) for hypotheses, claim in left):
            return False
    return True
