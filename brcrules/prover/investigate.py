"""Decides a subject's claims over a whole space: samples first, then a proof per domain, then smallest examples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, tee
from typing import TypeVar

from ..engine.budget import Budget
from ..engine.discharge import Doubt
from ..engine.obligations import Effort, Obligation, Topic
from ..engine.solver import Solver
from ..jobs import run_tasks
from .attempt import Attempt
from .evidence import Counterexample, Evidence, Stuck
from .hunt import glance, hunt
from .smallest import Shrinker, confirmed
from .subject import NOTE, UNREACHED, Domain, Example, Subject
from .trials import WORK, Trials

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and how much there is
Job = TypeVar("Job")

# The tests of soundness turn this off, so that a wrong encoding cannot hide behind a lucky case.
SAMPLING = True

_SIMULATED = 1 << 16
_MOST_DOUBTS = 3  # a topic is given up once it is in doubt in this many domains
_MOST_PLACES = 8
_RANKS_ONCE_REFUTED = 2
_CASES_WHEN_LATE = 600
_GLANCES, _GLANCE_STEPS = 2, 1_500_000
_SEARCH_STEPS = 8_000_000  # of the solver, for one search for an example
# For one task of a proof, when the subject has to be mended anyway.
# One fault of a kernel mostly breaks its other claims too.
_STEPS_ONCE_REFUTED, _STEPS_ONCE_A_KERNEL_FAILS = 20_000_000, 3_000_000


def investigate(
    subject: Subject,
    claims: Sequence[str],
    sought: Collection[str],
    solver: Solver,
    jobs: int,
    progress: Progress | None,
) -> Evidence:
    """Prove or refute each claim, and for each name that is `sought`, find a witness or prove that there is none."""
    return _Investigation(subject, claims, frozenset(sought), solver, jobs, progress).run()


@dataclass(frozen=True)
class _Agenda:
    """What is still worth the solver's time."""

    provable: frozenset[str]  # claims of which nothing has failed: all that they rest on is wanted
    refutable: frozenset[str]  # the claims whose own topics are wanted, for a counterexample
    closed: frozenset[Topic]
    unreached: frozenset[str]
    refuted: bool = False
    kernel_fails: bool = False

    def wants(self, subject: Subject, topic: Topic) -> bool:
        if topic.claim in (UNREACHED, NOTE):
            return topic.claim == NOTE or topic.part in self.unreached
        needed = topic.claim in self.refutable or any(subject.rests_on(claim, topic) for claim in self.provable)
        return needed and topic not in self.closed


class _Investigation:
    def __init__(
        self,
        subject: Subject,
        claims: Sequence[str],
        sought: frozenset[str],
        solver: Solver,
        jobs: int,
        progress: Progress | None,
    ) -> None:
        self.subject, self.claims, self.sought, self.solver = subject, claims, sought, solver
        self.jobs, self.progress = jobs, progress or (lambda *_: None)
        self.found = Evidence()

    def run(self) -> Evidence:
        found, domains = self.found, self.subject.domains()
        count = len(domains)
        if SAMPLING:
            self._sample()
        self._stage("proving", self._prove, ((k, self._agenda(d)) for k, d in enumerate(domains)), count)
        faults = [(claim, {t: e for t, e in found.broken.items() if t.claim == claim}) for claim in self.claims]
        faults = [fault for fault in faults if fault[1]]
        self._stage("shrinking", partial(self._shrink, min(1, 4 / max(1, len(faults)))), faults, len(faults))
        return found

    def _stage(self, label: str, work: Callable[[Job], Evidence], jobs: Iterable[Job], count: int) -> None:
        def task(job: Job) -> Evidence:
            try:
                found = work(job)
            finally:
                self.solver.cache.close()  # no connection may cross a fork
            found.proofs, self.solver.proofs = self.solver.proofs, {}
            found.timed_out = self.solver.timed_out
            return found

        self.solver.cache.close()
        self.progress(label, 0, count)
        for done, found in enumerate(run_tasks(task, jobs, min(self.jobs, count)), 1):
            self.found.add(found)
            self.progress(label, done, count)

    def _sample(self) -> None:
        """A false claim is far cheaper to refute by luck than to fail to prove."""
        subject, everything = self.subject, self.subject.domains()
        rounds = [(next(subject.usual_domains(), everything), 100, 1 << 28, 0), (everything, 60, subject.most, 0)]
        if any(map(subject.needs_simulation, self.claims)):
            rounds.append((everything, 24, _SIMULATED, _SIMULATED))
        for domains, count, most, simulated in rounds:
            drawn = chain.from_iterable(
                _samples(d, count // len(domains) + 1, min(most, subject.most)) for d in domains
            )
            (ours, theirs), work = tee(drawn), 0
            for example, seen in zip(ours, subject.observe(theirs, simulated)):
                self.found.note(example, seen)
                if (work := work + seen.work) > WORK:
                    break

    def _agenda(self, domain: Domain) -> _Agenda:
        subject, found = self.subject, self.found
        refuted = any(topic.claim in self.claims for topic in found.broken)
        # What is in doubt can no longer be proved. It stays open for a few domains, for a counterexample,
        # unless something is refuted already and it is slow to try.
        closed = set(found.broken)
        for topic, count in found.doubted.items():
            if count >= _MOST_DOUBTS or (refuted and (topic.part or subject.needs_simulation(topic.claim))):
                closed.add(topic)
        provable = (claim for claim in self.claims if not any(subject.rests_on(claim, t) for t in found.failed))
        # A kernel's claim that rests on a fault may have one of its own, which the lowest ranks mostly show.
        dragged_down = {
            claim
            for claim in filter(subject.needs_simulation, self.claims)
            if domain.rank > _RANKS_ONCE_REFUTED and any(subject.rests_on(claim, topic) for topic in found.broken)
        }
        refutable, unreached = frozenset(self.claims) - dragged_down, self.sought - found.witnesses.keys()
        kernel_fails = any(subject.needs_simulation(topic.claim) for topic in found.broken)
        return _Agenda(frozenset(provable), refutable, frozenset(closed), unreached, refuted, kernel_fails)

    def _wanted(self, agenda: _Agenda) -> Callable[[Topic], bool]:
        return cache(partial(agenda.wants, self.subject))

    def _prove(self, job: tuple[int, _Agenda]) -> Evidence:
        domain, agenda, found = self.subject.domains()[job[0]], job[1], Evidence()
        if self.solver.is_late():
            stuck = Stuck("the solver has time left", domain=str(domain))
            return Evidence(stuck={Topic(claim): stuck for claim in self.claims}, may_reach=set(self.sought))
        on_agenda, limit = self._wanted(agenda), Budget()
        if agenda.refuted:
            limit.limit_each_task(_STEPS_ONCE_A_KERNEL_FAILS if agenda.kernel_fails else _STEPS_ONCE_REFUTED)
        attempt = Attempt(
            self.subject,
            domain,
            lambda topic: on_agenda(topic) and topic not in found.broken,
            self.solver,
            limit,
            sampling=SAMPLING,
            is_refuted=partial(self._is_refuted, found, Counter(), Budget(_GLANCE_STEPS)),
        )
        if self.solver.keep:
            found.queries = {topic: attempt.outcome.queries(topic) for topic in attempt.outcome.supports}
        by_topic: dict[Topic, list[Doubt]] = {}
        for doubt in attempt.outcome.doubts:
            by_topic.setdefault(doubt.topic, []).append(doubt)
        budget = Budget(_SEARCH_STEPS * (1 if agenda.refuted else 4))
        for topic, doubts in by_topic.items():
            if topic.claim == NOTE:
                found.notes.add(topic.part)
            elif topic.claim == UNREACHED:
                self._seek_witness(attempt, topic.part, doubts, found)
            else:
                first = doubts[0].obligation
                found.stuck[topic] = attempt.stuck_at(first)
                has_time = found.cases_tried < _CASES_WHEN_LATE or not self.solver.is_late()
                if topic.claim in self.claims and topic not in found.broken and has_time:
                    trials = Trials(self.subject, topic.claim, topic.part or None)
                    if example := hunt(attempt, trials, doubts, budget.part(0.25)):
                        self._observe(
                            example, found, min(trials.simulated, _SIMULATED * 4)
                        )  # it may break other claims too
                        found.broken.setdefault(topic, example)
                    found.cases_tried += trials.count
        return found

    def _is_refuted(
        self,
        found: Evidence,
        glances: Counter[Topic],
        budget: Budget,
        attempt: Attempt,
        topic: Topic,
        failed: Obligation,
    ) -> bool:
        """A kernel's claim has many arguments to try, so its first and its costliest failures are looked into."""
        glances[topic] += 1
        is_due = glances[topic] <= _GLANCES or (failed.effort is Effort.ALL and not budget.used_up)
        if topic.claim in self.claims and self.subject.needs_simulation(topic.claim) and is_due:
            trials = Trials(self.subject, topic.claim)
            rare = attempt.rare_branches if glances[topic] == 1 else []
            if example := glance(attempt, trials, [*rare, failed.broken], budget):
                self._observe(example, found, trials.simulated)
                found.broken.setdefault(topic, example)
                attempt.decider.budget.limit_each_task(_STEPS_ONCE_A_KERNEL_FAILS)
            found.cases_tried += trials.count
        return topic in found.broken

    def _seek_witness(self, attempt: Attempt, name: str, doubts: Sequence[Doubt], found: Evidence) -> None:
        budget, never = Budget(_SEARCH_STEPS), True
        for doubt in doubts:
            if name in found.witnesses:
                return
            example, none = attempt.example(doubt.obligation.broken, self.subject.most, budget)
            if example:
                self._observe(example, found)
            if never and not none and name not in found.witnesses:
                never = attempt.decider.holds(doubt.obligation._replace(effort=Effort.FAIR))
        if not never:
            found.may_reach.add(name)

    def _observe(self, example: Example, found: Evidence, simulated: int = 0) -> None:
        """An example that was found for one purpose may reach other rules, or break other claims."""
        (seen,) = self.subject.observe([example], min(simulated, 4 * _SIMULATED))
        found.note(example, seen)

    def _shrink(self, share: float, job: tuple[str, dict[Topic, Example]]) -> Evidence:
        claim, examples = job
        agenda = _Agenda(frozenset([claim]), frozenset([claim]), frozenset(), frozenset(), refuted=True)

        def attempt(domain: Domain, budget: Budget) -> Attempt:
            wanted = self._wanted(agenda)
            return Attempt(self.subject, domain, wanted, self.solver, budget, sampling=SAMPLING, every_doubt=True)

        shrinker = Shrinker(self.subject, claim, attempt, self.solver.is_late)
        first = min(examples.values(), key=lambda example: self.subject.size(example.case))
        smallest = shrinker.smallest(first, _SEARCH_STEPS * share)
        places: list[Counterexample] = [smallest] if smallest else []
        for topic, example in list(examples.items())[:_MOST_PLACES]:
            if topic.part and all(topic != place.topic for place in places):
                trials = Trials(self.subject, claim, topic.part)
                if place := confirmed(trials, trials.shrunk(trials.tidied(example)), False):
                    places.append(place)
        return Evidence(counterexamples={claim: places[0]}, elsewhere={claim: places[1:]}) if places else Evidence()


def _samples(domain: Domain, count: int, most: int) -> Iterator[Example]:
    return map(domain.example, domain.draw(1 if domain.empty else count, most))
