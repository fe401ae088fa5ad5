"""From the prover's evidence about a host to results, each of whose counterexamples has been replayed natively."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...case import Case
from ...prover import investigate
from ...prover.archive import query_file
from ...prover.evidence import Counterexample, Evidence
from ...prover.run import verdict
from ...verdicts.results import Result
from ..calls import Call, Fault, Tiling, refusals
from .claims import GAP, SAYS
from .evidence import Inquiry
from .regions import case_of
from .replay import Disagreement, compare, native, replay, sample_calls
from .subject import PLANNED, HostSubject

_MOST_FIELDS = 24  # that a counterexample's plan shows


class HostVerdicts:
    """`ranges` are the queries that the executor relied on, and so every proof does."""

    def __init__(self, subject: HostSubject, found: Evidence, inquiry: Inquiry, ranges: Sequence[str]) -> None:
        self.subject, self.found, self.inquiry, self.ranges = subject, found, inquiry, ranges
        examples = [one.example for claim in found.counterexamples for one in self._counterexamples(claim)]
        calls = [subject.code.call(example.case) for example in (*examples, *found.witnesses.values())]
        calls += sample_calls(subject) if investigate.SAMPLING else []
        self.tilings: dict[Call, Tiling] = {tiling.call: tiling for tiling in native(subject, dict.fromkeys(calls))}
        self.behind_gaps: dict[str, tuple[Call, Fault]] = {}
        for call in self.tilings:
            for fault in self._compared(call):
                self.behind_gaps.setdefault(fault.claim, (call, fault))

    def _compared(self, call: Call) -> list[Fault]:
        """A proof is about the first call in a process. A host that writes to a global may differ on a later one."""
        try:
            return compare(self.subject, self.tilings[call])
        except Disagreement:
            (self.tilings[call],) = native(self.subject, [call])
            return compare(self.subject, self.tilings[call])

    def _counterexamples(self, claim: str) -> list[Counterexample]:
        first = self.found.counterexamples.get(claim)
        return [first, *self.found.elsewhere.get(claim, ())] if first else []

    @property
    def refusals(self) -> dict[str, Case]:
        """The smallest of the cases that were run, for each way in which the host refuses."""
        return refusals(self.tilings.values())

    def results(self, claim: str) -> Iterator[Result]:
        """One for each place where the claim is refuted, or else one in all."""
        folder = self.subject.code.folder
        for result in self._results(claim):
            if case := result.counterexample:
                result = replace(
                    result, source=folder.source_line(result.where), command=folder.command("explain", case)
                )
            yield result

    def _results(self, claim: str) -> Iterator[Result]:
        says = SAYS.get(claim) or self.subject.code.folder.settings.invariants.get(claim, "The host finishes.")
        replayed = [self._replayed(claim, says, one, k == 0) for k, one in enumerate(self._counterexamples(claim))]
        if refuted := {(one.where, one.reason): one for one in replayed if one.status == "refuted"}:
            yield from refuted.values()
        elif claim in self.behind_gaps:
            call, fault = self.behind_gaps[claim]
            yield Result(claim, "refuted", says, case_of(call), False, fault.message, fault.where)
        else:
            yield replayed[0] if replayed else self._unrefuted(claim, says)

    def _replayed(self, claim: str, says: str, one: Counterexample, first: bool) -> Result:
        case = one.example.case
        tiling = self.tilings[self.subject.code.call(case)]
        subjects = (self.subject, *self.inquiry.smaller)
        home = next(subject for subject in subjects if one.topic in next(subject.observe([one.example])).broken)
        seen = replay(home, one.topic, tiling)
        if not seen.shown:
            shapes = " ".join("x".join(map(str, shape)) or "[]" for shape in case.shapes)
            reason = f"{seen.message}, for {shapes} in {','.join(case.dtypes)}, but a native run does not show it"
            return Result(claim, "unknown", says, reason=f"{reason}; read that line", where=seen.where)
        lines = [seen.message]
        if first and (size := self.inquiry.sizes.get(claim)):
            lines.append(f"it holds up to size {size:,}: it is proved for every case of at most that many elements")
        if tiling.status == "planned":
            fields = [f"{name} {value}" for name, value in tiling.plan.items() if len(str(value)) < 60]
            lines.append("plan: " + ", ".join(fields[-_MOST_FIELDS:]))
        return Result(claim, "refuted", says, case, one.minimal, "\n".join(lines), seen.where)

    def _unrefuted(self, claim: str, says: str) -> Result:
        found, unknown = self.found, Result(claim, "unknown", says)
        for topic in sorted(found.failed, key=lambda topic: topic not in found.broken):
            if topic.claim == GAP:
                where, _, reason = topic.part.partition("\n")
                advice = "; keep such cases out with a precondition, or test them with `check`" * (";" not in reason)
                return replace(unknown, reason=reason + advice, where=where)
        for topic in found.failed:
            if topic.claim != claim and topic.part and self.subject.rests_on(claim, topic):
                how = "fails" if topic in found.broken else "is not proved"
                reason = f"it rests on {topic.claim}, which {how} at {topic.part}; past that line C++ promises nothing"
                return replace(unknown, reason=reason)
        result = verdict(self.subject, claim, says, found, [PLANNED] if claim in SAYS else [PLANNED, claim])
        if result.reason.startswith("vacuous") and PLANNED in found.witnesses:
            return replace(unknown, reason="vacuous: no plan was found that has all the fields it names")
        if result.reason.startswith("vacuous"):
            how = "every case of this space" if found.unreachable(PLANNED) else "every case that was tried"
            refused = next((t for t in self.tilings.values() if t.status != "planned"), None)
            why = f" ({refused.reason})" if refused else ""
            advice = "give it inputs that it takes, with `scalars`, `values` or `attributes` in brcrules.yaml"
            place = re.search(r"\(([^()]+:\d+)\)$", refused.reason if refused else "")
            reason = f"vacuous: the host refuses or fails {how}{why}; {advice}"
            return replace(unknown, reason=reason, where=place[1] if place else "")
        if result.status == "proved":
            return replace(result, queries=tuple(sorted({*result.queries, *map(query_file, self.ranges)})))
        if self.inquiry.solver.timed_out or found.timed_out:
            return replace(result, reason=f"{result.reason}\nThe time ran out; raise --timeout, or narrow the space.")
        return result
