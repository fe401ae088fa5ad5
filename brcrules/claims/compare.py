"""`diff`: proves that two packs give the same plans, or finds the smallest case in which a field differs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from pathlib import Path

from ..case import Case, with_known_params
from ..engine.cache import digest
from ..engine.obligations import AnyOf, Effort, Obligation, Problem, Setting, Task, Topic, Use
from ..engine.solver import Solver
from ..errors import BrcError
from ..evaluate.host import Evaluation, evaluate
from ..evaluate.region import Region, regions
from ..evaluate.row import plan_and_trace
from ..language.pack import Pack
from ..language.source import PackError
from ..language.trace import NEGATIVE_DIVISION, OVERFLOW
from ..language.values import differ
from ..prover.evidence import Evidence, Stuck
from ..prover.investigate import Progress, investigate
from ..prover.run import answer, chosen, verdict
from ..prover.subject import UNREACHED, Domain, Example, Seen
from ..space import Range, Space, describe, param_ranges, set_params
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from ..verdicts.report import Report
from . import host
from .cases import PackCases
from .domain import PackDomain, setting_of
from .host import ADMITTED, Wanted, hypotheses_of
from .other_kernel import kernel_notices
from .prove import assumptions_of, check_admitted
from .subject import work_of_plan

_MOST_SUBSETS = 16
_SAMPLED_VOLUMES = (1 << 22, 1 << 16, 1 << 25)
STATUS = "status"


def diff(
    first: Pack,
    second: Pack,
    space: Space | None = None,
    *,
    only: Sequence[str] = (),
    jobs: int = 1,
    cache: bool | str | Path = True,
    seed: int = 0,
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> Report:
    """One result for the status and one for each field of either plan, on the cases that both packs' assumptions admit.

    A field is compared where both packs give a plan. The options are those of `prove`.
    A notice says so if the kernels differ.
    """
    space = space or Space()
    ranges = _shared_ranges(first, second, space)
    # While a parameter varies, both packs get the same value, which would hide a change of its default.
    # So they are also compared with each choice of such parameters left unset.
    free = ranges.keys() - set_params(first, space).keys() - set_params(second, space).keys()
    changed = sorted(name for name in free if not _same_default(first, second, name))
    subsets = [
        unset for count in range(len(changed) + 1) for unset in islice(combinations(changed, count), _MOST_SUBSETS)
    ]
    subjects = [
        _Agreement(first, second, space, {name: span for name, span in ranges.items() if name not in unset})
        for unset in subsets[:_MOST_SUBSETS]
    ]
    names = chosen(only, list(dict.fromkeys([STATUS, *map(_claim_for, [*first.fields, *second.fields])])))
    stated = describe(first, subjects[0].space)
    stated["params"] |= {name: list(span) for name, span in subjects[0].extra.items()}

    def decide(solver: Solver) -> tuple[Report, Evidence]:
        found = Evidence()
        for subject in subjects:
            open_names = [name for name in names if name not in found.counterexamples]
            found.add(investigate(subject, open_names, [ADMITTED], solver, jobs, progress))
        if len(subsets) > len(subjects):
            stuck = Stuck(
                f"fewer defaults differ; fix some with `--set`: {', '.join(changed)}", domain="defaults unset"
            )
            found.add(Evidence(stuck=dict.fromkeys(map(Topic, names), stuck)))
        check_admitted(found, f"{first.name} and {second.name}")
        results = tuple(verdict(subjects[0], name, "", found, [ADMITTED]) for name in names)
        assumed = tuple(dict.fromkeys([*assumptions_of(first), *assumptions_of(second)]))
        notices = kernel_notices(first, second, _small_cases(subjects[-1]))
        both = digest(first.digest, second.digest)
        return Report(first.name, both, stated, assumed, results, against=second.name, notices=notices), found

    question = ("diff", first.name, first.digest, second.name, second.digest, stated, changed, names)
    return answer(question, decide, cache, seed, out)


def _small_cases(subject: _Agreement) -> Iterator[Case]:
    """A few from each domain, each also with every parameter at its lowest, which gives a core many steps."""
    domains = [domain for domain in subject.domains() if not domain.empty]
    lowest = {name: low for name, (low, _) in param_ranges(subject.pack, subject.space).items()}
    for most in _SAMPLED_VOLUMES:
        for domain in domains:
            for values in domain.draw(16 // len(domains) + 1, min(most, subject.most)):
                case = domain.example(values).case
                yield case
                yield replace(case, params={**case.params, **lowest})


def _claim_for(field: str) -> str:
    return f"plan.{field}" if field == STATUS else field


def _shared_ranges(first: Pack, second: Pack, space: Space) -> dict[str, Range]:
    """The parameters that vary or are set in either pack, each over the ranges of both."""
    for name in space.params:
        (first if name not in second.params else second).check_param(name)
    for name in first.params.keys() & second.params.keys():
        if first.is_switch(name) != second.is_switch(name):
            raise BrcError(f"`{name}` is a condition in one pack and an integer in the other")
    ours, theirs = (
        param_ranges(pack, replace(space, params={n: v for n, v in space.params.items() if n in pack.params}))
        for pack in (first, second)
    )
    both = {
        name: (min(low, theirs[name][0]), max(high, theirs[name][1]))
        for name, (low, high) in ours.items()
        if name in theirs
    }
    return ours | theirs | both


def _same_default(first: Pack, second: Pack, name: str) -> bool:
    if name not in first.params or name not in second.params:
        return True
    return first.default(name) is not None and first.default(name) == second.default(name)


class _Agreement(PackCases):
    """Both packs get the same value from each of the `ranges`, and their own default for any other parameter."""

    def __init__(self, first: Pack, second: Pack, space: Space, ranges: dict[str, Range]) -> None:
        own = {name: span for name, span in ranges.items() if name in first.params}
        super().__init__(first, replace(space, params=own, declared_ranges=False))
        self.other = second
        self.extra = {name: span for name, span in ranges.items() if name not in own}
        # Terms can be compared only if both packs see the same shapes.
        axes = [name for name in [first.prepare.align] if name in first.params and name not in ranges]
        self.same_shapes = (
            first.prepare == second.prepare
            and all(_same_default(first, second, name) for name in axes)
            and (first.reads_input_ranks or not second.reads_input_ranks)
        )

    def rests_on(self, claim: str, topic: Topic) -> bool:
        return topic.claim == claim  # an error is a status like any other

    def regions(self, space: Space) -> list[Region]:
        found = regions(self.pack, space)
        for region in found:
            region.vary(self.other, self.extra)
        return found

    def needs_simulation(self, claim: str) -> bool:
        return False

    def observe(self, examples: Iterable[Example], simulated: int = 0) -> Iterator[Seen]:
        return map(self._observe, examples)

    def _observe(self, example: Example) -> Seen:
        runs = [plan_and_trace(pack, with_known_params(example.case, pack.params)) for pack in (self.pack, self.other)]
        (ours, _), (theirs, _), steps = *runs, max(work_of_plan(*run) for run in runs)
        if ours.broken_assumptions or theirs.broken_assumptions:
            return Seen(work=steps)
        a, b = (
            {STATUS: row.status, **{_claim_for(f): v for f, v in row.plan.items() if ours.status == theirs.status}}
            for row in (ours, theirs)
        )

        def shown(name: str) -> str:
            x, y = (json.dumps(side[name]) if name in side else "not set" for side in (a, b))
            return f"{name} is {x} in {self.pack.name}, and {y} in {self.other.name}"

        return Seen(
            {Topic(name): shown(name) for name in a | b if json.dumps(a.get(name)) != json.dumps(b.get(name))},
            {ADMITTED},
            steps,
        )

    def problem(self, domain: Domain, wanted: Wanted) -> Problem:
        assert isinstance(domain, PackDomain)
        region = domain.region
        if not self.same_shapes:
            return self._in_doubt(region, Obligation("both packs have the same `prepare`", (), False))
        try:
            ours, theirs = region.host, evaluate(self.other, region.frame, symbolic=True)
        except PackError as error:
            what = f"the packs can be evaluated for all cases at once, but {error.message}"
            return self._in_doubt(region, Obligation(what, (), False, str(error.span)))
        assumed = (*ours.assumed, *theirs.assumed)
        tasks = [host.ruled_out(assumed)] if region.empty and assumed else []
        tasks += [*_arithmetic(ours), *_arithmetic(theirs), host.unreached(ADMITTED, assumed)]
        if not ours.stopped and not theirs.stopped:
            tasks += _equal_values(ours, theirs, (*assumed, *ours.guard, *theirs.guard))
        return Problem(setting_of(region, [theirs]), [*tasks, *_agreements(ours, theirs, wanted)])

    def _in_doubt(self, region: Region, obligation: Obligation) -> Problem:
        claims = [STATUS, *map(_claim_for, [*self.pack.fields, *self.other.fields])]
        topics = [*map(Topic, claims), Topic(UNREACHED, ADMITTED)]
        return Problem(Setting(region.facts), [Task(topic, obligation, exact=False) for topic in topics])


def _arithmetic(trace: Evaluation) -> Iterator[Task]:
    """Each check that is proved drops out of the condition under which the pack gives an error."""
    checks_only = host.values(trace, lambda topic: topic.claim != UNREACHED)
    for task in (task for task in checks_only if not isinstance(task.tree, AnyOf) or task.topic is None):
        yield Task(None, task.tree._replace(effort=Effort.FAIR) if isinstance(task.tree, Obligation) else task.tree)
    yield from (task for task in host.invariants(trace.invariants, lambda _: False) if task.topic is None)
    for check in sorted(trace.errors, key=lambda check: check.name == OVERFLOW):
        place = str(check.expr.span) if check.expr else ""
        yield Task(
            None, Obligation(f"{check.name} holds", hypotheses_of(check), check.holds, place, Effort.FAIR, Use.SETTLE)
        )


def _errors(trace: Evaluation) -> Bool:
    return T.or_(*(T.and_(*hypotheses_of(c), T.not_(c.holds)) for c in trace.checks if c.name != NEGATIVE_DIVISION))


def _equal_values(ours: Evaluation, theirs: Evaluation, live: tuple[Bool, ...]) -> Iterator[Task]:
    """In order of evaluation, so that whatever is computed from equal values becomes the very same term."""
    for key in (key for key in ours.pack.host_order if key in ours.guards and key in theirs.guards):
        a, b = ours.values.get(key), theirs.values.get(key)
        guard = (*live, *ours.guards[key], *theirs.guards[key])
        pairs = [(a[n], b[n]) for n in a if n in b] if isinstance(a, dict) and isinstance(b, dict) else [(a, b)]
        for x, y in pairs:
            if isinstance(x, Term) and isinstance(y, Term) and x is not y and x.is_bool == y.is_bool:
                yield Task(
                    None, Obligation(f"`{key}` is the same", guard, T.condition("eq", x, y), "", Effort.FAIR, Use.MERGE)
                )


def _agreements(ours: Evaluation, theirs: Evaluation, wanted: Wanted) -> Iterator[Task]:
    sides = (ours, theirs)
    errors = [_errors(side) for side in sides]
    planned = [T.and_(*side.guard, not side.stopped) for side in sides]
    # An assumption that cannot be evaluated is an error, and excuses nothing.
    admitted = tuple(T.or_(test, error) for side, error in zip(sides, errors) for test in side.assumed)
    same_status = T.and_(T.eq(*errors), T.or_(errors[0], T.eq(*planned)))
    yield Task(Topic(STATUS), Obligation("the status is the same", admitted, same_status))
    both_plan = (*ours.assumed, *theirs.assumed, *ours.guard, *theirs.guard, *map(T.not_, errors))
    fields = dict.fromkeys([*ours.pack.fields, *theirs.pack.fields]) if not ours.stopped and not theirs.stopped else ()
    for name in (name for name in fields if wanted(Topic(_claim_for(name)))):
        (here, a), (there, b) = (side.field(name) if name in side.pack.fields else (False, None) for side in sides)
        kinds = {side.pack.typer.types[node.key].shape for side in sides for node in side.pack.fields.get(name, ())}
        same = T.not_(T.and_(here, there)) if len(kinds) > 1 else T.implies(here, T.not_(differ(a, b)))
        yield Task(
            Topic(_claim_for(name)), Obligation(f"`{name}` is the same", both_plan, T.and_(T.eq(here, there), same))
        )
