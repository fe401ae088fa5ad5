"""Puts cases to a running tiler, and shrinks those on which it differs from the pack."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from .. import limits
from ..case import Case
from ..evaluate.parameters import parameters_of
from ..evaluate.row import Row, plan_and_trace
from ..language.pack import Pack
from ..space import Space
from .cases import simpler_cases, weight
from .compare import Answer, Mismatch, compare, plain_answer
from .tiler import Failure, Tiler

_KINDS_SHRUNK = 5


@dataclass(frozen=True)
class Question:
    """A case, the pack's row for it, and the case as it is sent: with the value of every parameter."""

    case: Case
    row: Row
    sent: Case
    ordinary: bool  # the shapes broadcast, the pack can evaluate them, and they meet its assumptions

    @property
    def line(self) -> str:
        return json.dumps({**self.sent.to_json(), "params": dict(self.sent.params)})


def question(pack: Pack, case: Case) -> Question:
    row, run = plan_and_trace(pack, case)
    ordinary = run is not None and row.status != "error" and not row.broken_assumptions
    return Question(case, row, replace(case, params=parameters_of(pack, case, run), soc=None), ordinary)


class Examiner:
    """With no `tiler`, a subclass gives the answers."""

    def __init__(self, pack: Pack, tiler: Tiler | None, space: Space | None, ignore: Collection[str]) -> None:
        self.pack, self.tiler, self.space, self.ignore = pack, tiler, space, ignore
        self.given: defaultdict[frozenset[str], set[str]] = defaultdict(set)  # the tiler's fields, for each path's

    def ask(self, questions: Sequence[Question]) -> tuple[list[Answer], Failure | None]:
        assert self.tiler
        return self.tiler.ask([q.line for q in questions])

    def required(self, asked: Question) -> Collection[str]:
        """The fields that the answer must have, as it has them for other cases of this path."""
        return self.given.get(frozenset(asked.row.plan), ())

    def simpler(self, case: Case) -> Iterable[Question]:
        return (question(self.pack, other) for other in simpler_cases(self.pack, self.space, case))

    def examine(self, questions: Sequence[Question]) -> tuple[int, list[Mismatch]]:
        """How many cases were tried, and one mismatch for each way of differing. A failure ends the run."""
        answers, failure = self.ask(questions)
        for asked, answer in zip(questions, answers):
            self.given[frozenset(asked.row.plan)].update(plain_answer(self.pack, answer, self.ignore) or ())
        alike: defaultdict[tuple[str, str | None], list[tuple[Question, Mismatch]]] = defaultdict(list)
        for asked, answer in zip(questions, answers):
            if mismatch := self.judge(asked, answer):
                alike[mismatch.kind, mismatch.field].append((asked, mismatch))
        mismatches = [self._failed(questions[len(answers)], failure)] if failure else []
        for group in sorted(alike.values(), key=len, reverse=True):
            asked, mismatch = min(group, key=lambda pair: weight(pair[0].case))
            if len(mismatches) < _KINDS_SHRUNK:
                mismatch = self._shrunk(asked, mismatch)
            mismatches.append(replace(mismatch, count=len(group)))
        return len(answers) + bool(failure), mismatches

    def judge(self, asked: Question, answer: Answer) -> Mismatch | None:
        mismatch = compare(self.pack, asked.row, plain_answer(self.pack, answer, self.ignore), self.required(asked))
        return mismatch and replace(mismatch, case=asked.sent)

    def _failed(self, asked: Question, failure: Failure) -> Mismatch:
        mismatch = Mismatch(failure.kind, asked.sent, failure.message)
        # Each step of shrinking a hang would cost a timeout.
        return self._shrunk(asked, mismatch) if failure.alone and failure.kind != "hang" else mismatch

    def _first_alike(self, questions: Sequence[Question], wanted: Mismatch) -> tuple[Question, Mismatch] | None:
        answers, failure = self.ask(questions) if questions else ([], None)
        for asked, answer in zip(questions, answers):
            mismatch = self.judge(asked, answer)
            if mismatch and (mismatch.kind, mismatch.field) == (wanted.kind, wanted.field):
                return asked, mismatch
        if failure and failure.alone and failure.kind == wanted.kind:
            return questions[len(answers)], Mismatch(failure.kind, questions[len(answers)].sent, failure.message)
        return None

    def _shrunk(self, start: Question, mismatch: Mismatch) -> Mismatch:
        if not start.ordinary:
            return mismatch
        if not self._first_alike([start], mismatch):
            return replace(mismatch, message=f"{mismatch.message}; but not when this is the only case of a run")
        asked, deadline = start, time.monotonic() + limits.SHRINK_SECONDS
        while time.monotonic() < deadline:
            options = self.simpler(asked.case)
            found = self._first_alike([option for option in options if option.ordinary], mismatch)
            if not found or not self._first_alike([found[0]], mismatch):
                break
            asked, mismatch = found
        return mismatch if asked is start else replace(mismatch, shrunk_from=start.sent)
