"""`diff`: proves that two packs give the same plans, or finds the smallest case in which a field differs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..case import Case
from ..errors import BrcError
from ..evaluate.host import Evaluation, evaluate
from ..evaluate.region import Region, regions
from ..evaluate.row import plan_and_trace
from ..language.pack import Pack
from ..language.trace import NEGATIVE_DIVISION, OVERFLOW
from ..language.values import differ
from ..space import Range, Space, describe, param_ranges
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from ..verdicts.report import Report
from .cache import digest
from .decide import ALL, FAIR, GLANCE, Decider
from .investigate import Findings, Investigation, Progress
from .run import answer, assumptions_of, check_admitted, chosen, verdict
from .solver import Solver
from .subject import Example, Seen, steps_of_plan
from .survey import ADMITTED, Doubt, Survey, Wanted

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
    """
    space = space or Space()
    ranges = _shared_ranges(first, second, space)
    subjects = [_Agreement(first, second, space, ranges)]
    # While a parameter varies, both packs get the same value, which would hide a change of its default.
    if changed := {name for name in ranges.keys() - space.params.keys() if not _same_default(first, second, name)}:
        subjects.append(_Agreement(first, second, space, {n: r for n, r in ranges.items() if n not in changed}))
    names = chosen(only, list(dict.fromkeys([STATUS, *map(_claim_for, [*first.fields, *second.fields])])))
    stated = describe(first, subjects[0].space)
    stated["params"] |= {name: list(span) for name, span in subjects[0].extra.items()}

    def decide(solver: Solver) -> tuple[Report, Findings]:
        found = Findings()
        for subject in subjects:
            wanted = Wanted(frozenset(names), subject.checks_for(names), frozenset([ADMITTED]), kernels=False)
            found.add(Investigation(subject, subject.space, wanted, names, solver).run(jobs, progress))
        check_admitted(found, f"{first.name} and {second.name}")
        results = tuple(verdict(name, "", found, [ADMITTED]) for name in names)
        assumed = tuple(dict.fromkeys([*assumptions_of(first), *assumptions_of(second)]))
        both = digest(first.digest, second.digest)
        return Report(first.name, both, stated, assumed, results, against=second.name), found

    question = ("diff", first.name, first.digest, second.name, second.digest, stated, sorted(changed), names)
    return answer(question, decide, cache, seed, out)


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


class _Agreement:
    """Both packs get the same value from each of the `ranges`, and their own default for any other parameter."""

    def __init__(self, first: Pack, second: Pack, space: Space, ranges: dict[str, Range]) -> None:
        self.pack, self.other = first, second
        own = {name: span for name, span in ranges.items() if name in first.params}
        self.space = replace(space, params=own, declared_ranges=False)
        self.extra = {name: span for name, span in ranges.items() if name not in own}
        # Terms can be compared only if both packs see the same shapes.
        axes = [name for name in [first.prepare.align] if name in first.params and name not in ranges]
        self.same_shapes = (
            first.prepare == second.prepare
            and all(_same_default(first, second, name) for name in axes)
            and (first.reads_input_ranks or not second.reads_input_ranks)
        )

    def checks_for(self, names: Sequence[str]) -> frozenset[tuple[str, str]]:
        return frozenset()  # an error is a status like any other, so each region's survey asks for all of them

    def regions(self, space: Space) -> list[Region]:
        found = regions(self.pack, space)
        for region in found:
            region.vary(self.other, self.extra)
        return found

    def needs_simulation(self, name: str) -> bool:
        return False

    def observe(self, example: Example, simulated: int = 0) -> Seen:
        runs = [plan_and_trace(pack, _for(pack, example.case)) for pack in (self.pack, self.other)]
        (ours, _), (theirs, _), steps = *runs, max(steps_of_plan(*run) for run in runs)
        if ours.broken_assumptions or theirs.broken_assumptions:
            return Seen(steps=steps)
        a, b = (
            {STATUS: row.status, **{_claim_for(f): v for f, v in row.plan.items() if ours.status == theirs.status}}
            for row in (ours, theirs)
        )

        def shown(name: str) -> str:
            x, y = (json.dumps(side[name]) if name in side else "not set" for side in (a, b))
            return f"{name} is {x} in {self.pack.name}, and {y} in {self.other.name}"

        return Seen({name: shown(name) for name in a | b if a.get(name) != b.get(name)}, {ADMITTED}, steps)

    def survey(self, region: Region, solver: Solver, wanted: Wanted) -> Survey:
        if not self.same_shapes:
            survey = Survey(Decider(region, solver), wanted)
            survey.doubts = [
                Doubt(name, False, "`prepare`, which gives the packs different shapes", exact=False)
                for name in sorted(wanted.claims)
            ]
            survey.may_reach[ADMITTED] = [True]
            return survey
        ours, theirs = region.host, evaluate(self.other, region.frame, symbolic=True)
        survey = Survey(Decider(region, solver, [theirs]), replace(wanted, unreached=frozenset(), every_doubt=True))
        assumed: list[Bool] = [*ours.assumed, *theirs.assumed]
        early = any(len(check.assumed) < len(host.assumed) for host in (ours, theirs) for check in host.checks)
        if early or not survey.assumed_away(assumed):
            _compare(survey, ours, theirs, assumed, wanted)
            if wanted.unreached:
                survey.may_reach[ADMITTED] = [T.and_(*assumed)]
        return survey


def _for(pack: Pack, case: Case) -> Case:
    return replace(case, params={name: value for name, value in case.params.items() if name in pack.params})


def _compare(survey: Survey, ours: Evaluation, theirs: Evaluation, assumed: list[Bool], wanted: Wanted) -> None:
    decider = survey.decider
    errors = [_errors(survey, host) for host in (ours, theirs)]
    survey.doubts.clear()
    live = [*assumed, *ours.guard, *theirs.guard]
    if not ours.stopped and not theirs.stopped:
        _merge_equal_values(decider, ours, theirs, live)
    planned = [T.and_(*host.guard, not host.stopped) for host in (ours, theirs)]
    # An assumption that cannot be evaluated is an error, and excuses nothing.
    admitted = [T.or_(test, error) for host, error in zip((ours, theirs), errors) for test in host.assumed]
    claims = {STATUS: (admitted, T.and_(T.eq(*errors), T.or_(errors[0], T.eq(*planned))))}
    fields = {*ours.pack.fields, *theirs.pack.fields} if not ours.stopped and not theirs.stopped else ()
    for name in (name for name in fields if _claim_for(name) in wanted.claims):
        (here, a), (there, b) = (h.field(name) if name in h.pack.fields else (False, None) for h in (ours, theirs))
        kinds = {
            host.pack.typer.types[node.key].shape for host in (ours, theirs) for node in host.pack.fields.get(name, ())
        }
        same = T.not_(T.and_(here, there)) if len(kinds) > 1 else T.implies(here, T.not_(differ(a, b)))
        claims[_claim_for(name)] = [*live, *map(T.not_, errors)], T.and_(T.eq(here, there), same)
    for name, (guard, claim) in sorted(claims.items()):
        if name in wanted.claims and not decider.proves(
            guard, claim, FAIR if wanted.every_doubt else ALL, ("diff", name)
        ):
            survey.doubt(Doubt(name, T.and_(*guard, T.not_(claim))))


def _errors(survey: Survey, host: Evaluation) -> Bool:
    """Where the pack gives an error: wherever a check fails that could not be proved."""
    survey.doubts.clear()
    survey.wanted = replace(survey.wanted, checks=frozenset((check.name, check.node) for check in host.checks))
    survey.values(host)
    for claim in host.invariants:
        survey.decider.lemma([*claim.assumed, *claim.guard], claim.holds, GLANCE, claim.name)
    survey.arithmetic(host, lambda check: check.name == OVERFLOW)
    return T.or_(*(doubt.broken for doubt in survey.doubts if doubt.name != NEGATIVE_DIVISION))


def _merge_equal_values(decider: Decider, ours: Evaluation, theirs: Evaluation, live: list[Bool]) -> None:
    """In order of evaluation, so that whatever is computed from equal values becomes the very same term."""
    for key in (key for key in ours.pack.host_order if key in ours.guards and key in theirs.guards):
        a, b = ours.values.get(key), theirs.values.get(key)
        guard = [*live, *ours.guards[key], *theirs.guards[key]]
        pairs = (
            [(a[name], b[name]) for name in a if name in b] if isinstance(a, dict) and isinstance(b, dict) else [(a, b)]
        )
        for x, y in pairs:
            if not isinstance(x, Term) or not isinstance(y, Term) or x is y or x.is_bool != y.is_bool:
                continue
            if decider.proves(guard, T.eq(x, y), FAIR, ("merge", key)):
                decider.equate(guard, x, y)
