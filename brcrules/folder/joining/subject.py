"""The agreement of a host with a pack or with another host, as a subject for the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

from ...case import Case
from ...engine.obligations import Effort, Obligation, Problem, Task, Topic
from ...prover.subject import UNREACHED, Example, Seen
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Term
from ..ir import Inputs
from ..ir.inputs import bits_of
from ..ir.point import AtPoint, NoValueHere
from ..proving.claims import GAP
from ..proving.patterns import distinct
from ..proving.regions import HostRegion, usual_regions
from .matching import Matcher, Matching, about_searches
from .normal import Hypotheses, main_cases, parts
from .outcomes import SideOutcome
from .pairs import STATUS, Fields, Pair, sameness
from .sides import HostSide, PackSide, Side, region_key

ADMITTED = "<the assumptions>"
BOTH_FAIL = "<a case on which both fail>"
UNDEFINED = "<undefined>"  # the claim that neither has undefined behaviour where both fail


@dataclass(frozen=True)
class Goals:
    """What is left to prove in a region, and where each thing that is sought would be seen."""

    open: tuple[tuple[Topic, Hypotheses, Bool], ...]
    sought: tuple[tuple[str, Bool], ...]

    @cached_property
    def unknowns(self) -> int:
        asked = (test for _, given, claim in self.open for test in (*given, claim))
        return bits_of([*asked, *(test for _, test in self.sought)])


def fields_of(side: Side) -> Fields:
    return Fields(side.name, side.kinds, side.aliases, isinstance(side, PackSide))


class Agreement:
    """Whatever the matcher proves on the way is no longer among the obligations."""

    def __init__(self, sides: tuple[Side, Side], pairs: Sequence[Pair], matcher: Matcher) -> None:
        self.sides, self.pairs, self.matcher = sides, pairs, matcher
        self.fields = fields_of(sides[0]), fields_of(sides[1])
        self.hosts = [side for side in sides if isinstance(side, HostSide)]
        self._lead = self.hosts[0].subject
        self.most = self._lead.most
        regions = {key: region for host in reversed(self.hosts) for key, region in host.regions.items()}
        self.regions = sorted(regions.values(), key=lambda region: region.rank)
        self.goals: dict[tuple[object, ...], Goals] = {}
        self._alike: dict[object, SideOutcome] = {}
        self._made: dict[tuple[object, ...], Goals] = {}

    def match(self, region: HostRegion) -> None:
        first, second = (side.outcome(region) for side in self.sides)
        inputs = region.inputs
        if not inputs.looks_at_shapes(first.unknowns | second.unknowns):
            inputs = inputs.in_outline()
        first, second = self._shared(first), self._shared(second)
        if (key := (first, second, *inputs.facts, *inputs.unknowns)) not in self._made:
            self._made[key] = self._by_cases(inputs, first, second)
        self.goals[region_key(region)] = self._made[key]

    def _shared(self, outcome: SideOutcome) -> SideOutcome:
        if outcome not in self._alike:
            self._alike[outcome] = self._alike.setdefault(outcome.content, outcome)
        return self._alike[outcome]

    @cached_property
    def _distinct(self) -> list[HostRegion]:
        """To be read once every region is matched."""
        goals = {region: self.goals[region_key(region)] for region in self.regions}
        asked = {region: (one, one.unknowns) for region, one in goals.items() if one.open or one.sought}
        return distinct(asked, asked.__getitem__)

    def _by_cases(self, inputs: Inputs, first: SideOutcome, second: SideOutcome) -> Goals:
        paths, terms = (*first.paths, *second.paths), (*first.terms, *second.terms)
        each = []
        for given, steps in main_cases(inputs, paths, terms, self.matcher.diagrams):
            rewrite = partial(reduce, lambda x, step: step(x), steps)
            each.append(self._goals(inputs, given, first.rewritten(rewrite), second.rewritten(rewrite)))
        return Goals(
            tuple(goal for one in each for goal in one.open), tuple(test for one in each for test in one.sought)
        )

    def _goals(self, inputs: Inputs, given: Hypotheses, first: SideOutcome, second: SideOutcome) -> Goals:
        outcomes = first, second
        stated_by_hosts = (one.assumed for side, one in zip(self.fields, outcomes) if not side.is_pack)
        preconditions = [*given, *(test for tests in stated_by_hosts for test in tests)]
        start = Matching(self.matcher, inputs, tuple(preconditions))
        failures = [[one for one in outcome.failures if not start.passes(one)] for outcome in outcomes]
        errors = [T.or_(*(failure.broken for failure in side)) for side in failures]
        # An assumption that cannot be evaluated is an error, and excuses nothing.
        assumed = (T.or_(test, error) for one, error in zip(outcomes, errors) for test in one.assumed)
        admitted = parts(*preconditions, *map(start, assumed))
        left: list[tuple[Topic, Hypotheses, Bool]] = []
        inside = Matching(self.matcher, inputs, admitted)
        for side, outcome in zip(self.fields, outcomes):
            for gap in (gap for gap in outcome.gaps if not inside.passes(gap)):
                left.append((Topic(GAP, f"{side.name}\n{gap.place}\n{gap.says}"), admitted, T.not_(gap.broken)))
        known = parts(*admitted, *(claim for _, _, claim in left))
        for side, own, other in zip(self.fields, failures, reversed(errors)):
            for failure in (failure for failure in own if failure.undefined and other is not False):
                topic = Topic(UNDEFINED, f"{side.name}\n{failure.place}\n{failure.says}")
                left.append((topic, known, T.not_(T.and_(failure.broken, other))))

        shared = frozenset(_terms(first, self.pairs, 0)) & frozenset(_terms(second, self.pairs, 1))
        status = T.and_(T.eq(*errors), T.or_(errors[0], T.eq(first.planned, second.planned)))
        (cases,) = self.matcher.left_of(inputs, known, [status], shared)
        left += [(Topic(STATUS), *case) for case in cases]
        both_plan = parts(*known, *map(start, (first.planned, second.planned, *map(T.not_, errors))))
        sought = [(ADMITTED, T.and_(*known)), (BOTH_FAIL, T.and_(*known, *errors))]
        if False not in both_plan:
            stated = [sameness(self.fields, first, second, pair) for pair in self.pairs]
            same = [claim for _, claim in stated]
            for pair, cases in zip(self.pairs, self.matcher.left_of(inputs, both_plan, same, shared)):
                left += [(Topic(pair.claim), *case) for case in cases]
            sought += [(pair.claim, T.and_(*both_plan, where)) for pair, (where, _) in zip(self.pairs, stated)]
        return Goals(tuple(left), tuple((name, test) for name, test in sought if test is not False))

    def domains(self) -> Sequence[HostRegion]:
        return self._distinct

    def usual_domains(self) -> Iterator[Sequence[HostRegion]]:
        return usual_regions(self._distinct)

    def problem(self, domain: Any, wanted: Callable[[Topic], bool]) -> Problem:
        goals = self.goals[region_key(domain)]
        tasks = [
            Task(topic, Obligation(_in_words(topic), (*given, *about_searches([claim])), claim, twins=True))
            for topic, given, claim in goals.open
            if wanted(topic)
        ]
        for name, test in goals.sought:
            never = Obligation(f"no case reaches {name}", (), T.not_(test), effort=Effort.GLANCE)
            tasks.append(Task(Topic(UNREACHED, name), never))
        return Problem(self._lead.setting(domain), tasks)

    def rests_on(self, claim: str, topic: Topic) -> bool:
        return topic.claim in (claim, GAP, UNDEFINED)

    def needs_simulation(self, claim: str) -> bool:
        return False

    def observe(self, examples: Iterable[Example], simulated: int = 0) -> Iterator[Seen]:
        """On the terms, which is far quicker than a process. What is reported is then replayed natively."""
        for example in examples:
            seen = Seen(work=2000)
            try:
                if found := self._located(example.case):
                    goals, point = found
                    broken = (topic for topic, given, claim in goals.open if point.meets((*given, T.not_(claim))))
                    seen.broken = dict.fromkeys(broken, "")
                    seen.reached = {name for name, test in goals.sought if point.of(test)}
            except NoValueHere:
                seen.work *= 100
            yield seen

    def _located(self, case: Case) -> tuple[Goals, AtPoint] | None:
        for host in self.hosts:
            if (call := host.call(case)) and (found := host.subject.located(call)):
                region = host.subject.region_of[found[0].run.inputs]
                return self.goals[region_key(region)], found[1]
        return None

    def size(self, case: Case) -> tuple[int, int]:
        return self._lead.size(case)

    def smaller(self, case: Case) -> Iterator[Case]:
        return self._lead.smaller(case)

    def plainer(self, case: Case) -> Iterator[Case]:
        for host in self.hosts:
            if call := host.call(case):
                return host.subject.plainer(replace(case, params={**case.params, **call.case().params}))
        return iter(())


def _terms(outcome: SideOutcome, pairs: Sequence[Pair], side: int) -> Iterator[Term]:
    items = (item for pair in pairs for item in outcome.items(pair[1 + side], 1).values())
    return T.walk([outcome.planned, *(item.value for item in items)])


def _in_words(topic: Topic) -> str:
    if topic.claim in (GAP, UNDEFINED):
        return f"it never happens that {topic.part.splitlines()[-1]}"
    return "the status is the same" if topic.claim == STATUS else f"`{topic.claim}` is the same"
