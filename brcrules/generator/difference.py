"""Where a mutant differs from its pack: first in the one formula that has the slip, and then in the plan."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import networkx as nx

from ..errors import BrcError
from ..evaluate.host import Evaluation
from ..language.graph import Node
from ..language.pack import Pack
from ..language.syntax import Expr
from ..language.trace import OVERFLOW
from ..language.values import as_bool, differ, unlike
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .goals import KERNEL_MUTANT
from .mutation import Mutant
from .original import FormulaReading, Original, Rerun, Reuse

# Whether a condition is proved never to hold; the proof can take the unknowns listed case by case.
Never = Callable[[Bool, list[Term]], bool]


@dataclass(frozen=True)
class Difference:
    exact: Bool
    parts: list[Bool]  # wherever `exact` holds, one of these does; each is simpler to rule out
    choices: list[Term]  # the mutant's unknowns with few values, which a proof can take case by case


def infections(
    original: Original, mutant: Mutant, matters: Callable[[Bool], bool] = lambda where: True
) -> Iterator[tuple[Bool, Bool]]:
    """Pairs of where the slipped formula is evaluated, and where it then gives something else.

    A case that meets no pair runs exactly as in the pack. That is far cheaper to tell than whether it kills.
    The slip is worked out only in the places that the caller says it `matters`.
    """
    if mutant.slip is None:
        yield from (pair for pair in _decided_by(original, mutant) if matters(pair[0]))
        return
    formula, part = mutant.slip
    for reading in original.notes.readings[formula[0]].values():
        if (reading.only_for_claims and mutant.target.kind == KERNEL_MUTANT) or not matters(reading.where):
            continue
        changed = _changed(reading, part)
        if changed is False or original.tables.never(changed):
            continue
        changed = changed if part == formula else _changed(reading, formula)
        if changed is not False:
            yield reading.where, changed


def _changed(reading: FormulaReading, versions: tuple[Expr, Expr]) -> Bool:
    if reading.searching:  # the formula speaks of one pass of a search, which no case names
        return True
    try:
        shared = [result for result in map(reading.in_every_form, versions) if result] if reading.pins else []
        (old, old_errors), (new, new_errors) = shared if len(shared) == 2 else map(reading.result, versions)
    except BrcError:
        return True
    errors = [broken for broken in (*old_errors, *new_errors) if (broken in old_errors) != (broken in new_errors)]
    if old is None or new is None:
        return True
    return T.or_(unlike(old, new), *errors)


def _decided_by(original: Original, mutant: Mutant) -> list[tuple[Bool, Bool]]:
    """A rule that is left out matters only where it fires, or where its test fails a check."""
    rules = [original.pack.nodes[key] for key in (mutant.rule, mutant.passed_by) if key]
    tests = [rule.decl.when for rule in rules if rule.decl.when is not None]
    if len(tests) == 2:
        found = [(r.where, _order_matters(r, tests, rules)) for r in original.notes.readings[tests[0]].values()]
        return [(where, matters) for where, matters in found if matters is not False]
    runs = [original.host, *(step.trace for step in original.steps)]
    places = [attempt.fires for run in runs for attempt in run.attempts if attempt.node.key == mutant.rule]
    places += [check.broken for run in runs for check in run.errors if check.node == mutant.rule]
    return [(where, True) for where in places if where is not False]


def _order_matters(reading: FormulaReading, tests: Sequence[Expr], rules: Sequence[Node]) -> Bool:
    """Where two rules would both fire and give different values, or where the test of either fails a check."""
    try:
        (first, first_errors), (second, second_errors) = map(reading.result, tests)
    except BrcError:
        return True
    if first is None or second is None:
        return True
    both = T.and_(as_bool(first), as_bool(second))
    both = both is not False and T.and_(both, _changed(reading, (rules[0].expr, rules[1].expr)))
    return T.or_(both, *first_errors, *second_errors)


def plan_difference(original: Original, mutant: Mutant, whole: bool = True, never: Never | None = None) -> Difference:
    """Unless `whole`, a kill is missed if it is only an overflow, or an error in an invariant or a slot.

    With `never`, a value that is proved unchanged goes no further.
    """
    ours, pack = original.host, original.pack
    theirs, changed = rerun(original, mutant, pack.host_order if whole else _planning(pack), never)
    taken_over = set() if whole else set(map(id, ours.checks))
    checks = (c for c in theirs.errors if whole or (c.name != OVERFLOW and id(c) not in taken_over))
    their_errors = dict.fromkeys(check.broken for check in checks)
    new = [broken for broken in their_errors if broken not in original.errors]
    gone = [broken for broken in original.errors if whole and broken not in their_errors]
    refused = [T.or_(*(reject.fires for reject in host.rejects)) for host in (ours, theirs)]
    outcome = [T.not_(T.eq(*refused))]
    for name, nodes in pack.fields.items():
        if any(node.key in changed for node in nodes):
            (here, a), (there, b) = ours.field(name), theirs.field(name)
            for differs in (T.not_(T.eq(here, there)), T.and_(here, there, differ(a, b))):
                outcome.append(T.and_(*ours.guard, T.not_(refused[0]), differs))
    mended = T.and_(T.or_(*gone), T.not_(T.or_(*their_errors))) if gone else False
    exact = T.or_(T.and_(T.not_(original.error), T.or_(*new, *outcome)), mended)
    return Difference(exact, [part for part in (*outcome, *new, *gone) if part is not False], list(theirs.tried))


@lru_cache(maxsize=8)
def _planning(pack: Pack) -> list[str]:
    needed = pack.needed_by(node.key for node in (*pack.stored, *pack.of_kind("reject")))
    return [key for key in pack.host_order if key in needed]


def rerun(original: Original, mutant: Mutant, keys: Iterable[str], never: Never | None) -> tuple[Evaluation, set[str]]:
    """The mutant's host, and the nodes that have changed in it. Only what the slip can reach is evaluated again."""
    ours = original.host
    theirs = Rerun(
        mutant.pack, ours.frame, ours.symbolic, Reuse(original.notes, ours, _reached(original.pack, mutant.key))
    )
    theirs.facts, theirs.listed_lengths = ours.facts, ours.listed_lengths
    stale, changed = {mutant.key}, set()
    for key in keys:
        visit = original.visits.get(key)
        if visit and key not in stale and visit.before == theirs.guard:
            _take_over(key, ours, theirs)
            theirs.checks += visit.checks
            theirs.rejects += visit.rejects
            theirs.slots += visit.slots
            theirs.guard, theirs.stopped = visit.after, visit.stopped
        else:
            theirs.run([key])
            if visit and not theirs.stopped and visit.before == theirs.guard and _same(key, ours, theirs, never):
                _take_over(key, ours, theirs)
            else:
                changed.add(key)
                stale.update(ours.pack.graph.succ[key])
        if theirs.stopped:
            return theirs, set(ours.pack.host_order)
    return theirs, changed


@lru_cache(maxsize=1024)
def _reached(pack: Pack, key: str) -> set[str]:
    return {key, *nx.descendants(pack.graph, key)}


def _take_over(key: str, ours: Evaluation, theirs: Evaluation) -> None:
    if key in ours.values:
        theirs.values[key] = ours.values[key]
    theirs.defined[key] = ours.defined.get(key, True)


def _same(key: str, ours: Evaluation, theirs: Evaluation, never: Never | None) -> bool:
    node = ours.pack.nodes[key]
    if node.kind in ("function", "record", "rule"):
        return False
    here, there = ours.defined.get(key, True), theirs.defined.get(key, True)
    a, b = ours.values.get(key), theirs.values.get(key)
    if here is there and a == b:
        return True
    if never is None or (a is None) != (b is None) or ours.pack.in_kernel(node):
        return False
    tests = (T.not_(T.eq(here, there)), T.and_(here, differ(a, b)))
    return all(never(T.and_(*theirs.guard, test), list(theirs.tried)) for test in tests)
