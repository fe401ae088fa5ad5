"""From the prover's evidence about an agreement to results. Each counterexample is replayed on both sides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...case import Case
from ...prover import investigate
from ...prover.archive import query_file
from ...prover.evidence import Evidence
from ...prover.run import verdict
from ...verdicts.results import Notice, Result
from ...verdicts.text import show_case
from ..proving.claims import GAP
from ..proving.regions import case_of
from ..proving.replay import Disagreement, sample_calls
from .pairs import STATUS, differences
from .sides import SideAnswer
from .subject import ADMITTED, BOTH_FAIL, UNDEFINED, Agreement


class AgreementVerdicts:
    """`lemmas` are the queries that the executor and the matcher relied on, and so every proof does."""

    def __init__(self, subject: Agreement, found: Evidence, lemmas: Sequence[str]) -> None:
        self.subject, self.found = subject, found
        self._lemmas = set(map(query_file, lemmas))
        cases = [example.case for example in found.witnesses.values()]
        if investigate.SAMPLING:
            cases += [case_of(call) for host in subject.hosts for call in sample_calls(host.subject)]
        self._seen: dict[str, Case] = {}  # the smallest of those cases in which each claim fails
        for case, answers in zip(cases, self._answers(cases)):
            for claim in differences(subject.fields, answers, subject.pairs):
                self._seen[claim] = min(self._seen.get(claim, case), case, key=subject.size)

    def _answers(self, cases: Sequence[Case]) -> list[tuple[SideAnswer, SideAnswer]]:
        first, second = self.subject.sides
        return list(zip(first.answers(cases), second.answers(cases)))

    def _replayed(self, claim: str, case: Case, minimal: bool) -> Result | None:
        subject = self.subject
        (answers,) = self._answers([case])
        if not (how := differences(subject.fields, answers, subject.pairs).get(claim)):
            return None
        commands = "\n".join(filter(None, (side.command(case) for side in subject.sides)))
        return Result(claim, "refuted", "", case, minimal, how, command=commands)

    def result(self, claim: str) -> Result:
        smallest = self.found.counterexamples.get(claim)
        if smallest and (refuted := self._replayed(claim, smallest.example.case, smallest.minimal)):
            return refuted
        result = self._unrefuted(claim)
        if smallest:
            case = show_case(smallest.example.case)
            result = Result(
                claim, "unknown", reason=f"they seem to differ for {case}, but a native run does not show it"
            )
        if claim in self._seen and (refuted := self._replayed(claim, self._seen[claim], False)):
            # The terms cannot show a host that hangs, or that keeps something from one call to the next.
            if (
                result.status == "proved"
                and "it is error in" not in refuted.reason
                and "and error" not in refuted.reason
            ):
                raise Disagreement(f"`{claim}` was proved, but for {show_case(self._seen[claim])}, {refuted.reason}")
            return refuted
        return result

    def _unrefuted(self, claim: str) -> Result:
        found = self.found
        for topic in sorted(found.failed, key=lambda topic: topic not in found.broken):
            if topic.claim in (GAP, UNDEFINED):
                name, where, reason = topic.part.split("\n", 2)
                if topic.claim == UNDEFINED:
                    how = f"both fail for {show_case(found.broken[topic].case)}" if topic in found.broken else ""
                    reason = f"{reason}, and past that line C++ promises nothing; {how or 'both may fail there'}"
                    reason += "; `prove` it and mend that first, or keep such cases out with a precondition"
                return Result(claim, "unknown", reason=f"in {name}, {reason}", where=where)
        unreplayed = replace(found, counterexamples={})
        result = verdict(self.subject, claim, "", unreplayed, [ADMITTED if claim == STATUS else claim])
        if result.status == "proved":
            return replace(result, queries=tuple(sorted({*result.queries, *self._lemmas})))
        if self.subject.matcher.solver.timed_out or found.timed_out:
            return replace(result, reason=f"{result.reason}\nThe time ran out; raise --timeout, or narrow the space.")
        return result

    @property
    def notices(self) -> list[Notice]:
        if (example := self.found.witnesses.get(BOTH_FAIL)) is None:
            return []
        (answers,) = self._answers([example.case])
        how = next((f": {answer.reason}" for answer in answers if answer.reason), "")
        return [Notice("both_fail", f"both fail on some cases, which count as the same status{how}", case=example.case)]
