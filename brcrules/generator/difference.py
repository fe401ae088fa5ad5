"""Where a mutant's status or plan differs from its pack's. Only what the slip can reach is evaluated again."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..batch.compiled import status_of
from ..errors import BrcError
from ..evaluate.frame import Frame
from ..evaluate.host import Attempt, Evaluation
from ..language.graph import Node
from ..language.pack import Pack
from ..language.trace import OVERFLOW, Claim, Guard
from ..language.values import Slot, differ
from ..symbolic import terms as T
from ..symbolic.terms import Bool
from .mutation import Mutant

# Whether a condition is proved never to hold; the proof can take the unknowns listed case by case.
Never = Callable[[Bool, list[T.Term]], bool]


@dataclass(frozen=True)
class Difference:
    exact: Bool
    parts: list[Bool]  # wherever `exact` holds, one of these does; each is simpler to rule out
    choices: list[T.Term]  # the mutant's unknowns with few values, which a proof can take case by case


@dataclass(frozen=True)
class _Visit:
    """What evaluating one node added."""

    before: Guard
    after: Guard
    checks: list[Claim]
    rejects: list[Attempt]
    slots: list[tuple[str, Slot]]
    stopped: bool


class InRegion(Evaluation):
    """Stops at a reject whose test is one of the `facts`, as with empty outputs: nothing after it matters."""

    facts: Collection[Bool] = ()

    def _reject(self, node: Node) -> None:
        super()._reject(node)
        self.stopped |= self.rejects[-1].test in self.facts


class Original:
    """The pack's evaluation in one frame, node by node."""

    def __init__(self, pack: Pack, frame: Frame, symbolic: bool, facts: Collection[Bool] = ()) -> None:
        self.host = host = InRegion(pack, frame, symbolic)
        host.facts = facts
        self.visits: dict[str, _Visit] = {}
        for key in pack.host_order:
            if host.stopped:
                break
            guard, checks, rejects, slots = host.guard, len(host.checks), len(host.rejects), len(host.slots)
            host.run([key])
            added = host.checks[checks:], host.rejects[rejects:], host.slots[slots:]
            self.visits[key] = _Visit(guard, host.guard, *added, host.stopped)
        self.error, self.rejected = status_of(host)
        self._checks = set(map(id, host.checks))
        self._errors = dict.fromkeys(check.broken for check in host.errors)
        planning = pack.needed_by(node.key for node in (*pack.stored, *pack.of_kind("reject")))
        self.planning = [key for key in pack.host_order if key in planning]
        self.readers = {key: list(pack.graph.succ[key]) for key in pack.host_order}

    def difference(self, mutant: Mutant, whole: bool = True, never: Never | None = None) -> Difference:
        """Unless `whole`, a kill is missed if it is only an overflow, or an error in an invariant or a slot.
        With `never`, a value that is proved unchanged goes no further."""
        ours = self.host
        theirs, changed = self._rerun(mutant, ours.pack.host_order if whole else self.planning, never)
        checks = (c for c in theirs.errors if whole or (c.name != OVERFLOW and id(c) not in self._checks))
        their_errors = dict.fromkeys(check.broken for check in checks)
        new = [broken for broken in their_errors if broken not in self._errors]
        gone = [broken for broken in self._errors if whole and broken not in their_errors]
        refused = [T.or_(*(reject.fires for reject in host.rejects)) for host in (ours, theirs)]
        outcome = [T.not_(T.eq(*refused))]
        for name, nodes in ours.pack.fields.items():
            if any(node.key in changed for node in nodes):
                (here, a), (there, b) = ours.field(name), theirs.field(name)
                for unlike in (T.not_(T.eq(here, there)), T.and_(here, there, differ(a, b))):
                    outcome.append(T.and_(*ours.guard, T.not_(refused[0]), unlike))
        mended = T.and_(T.or_(*gone), T.not_(T.or_(*their_errors))) if gone else False
        exact = T.or_(T.and_(T.not_(self.error), T.or_(*new, *outcome)), mended)
        return Difference(exact, [part for part in (*outcome, *new, *gone) if part is not False], list(theirs.tried))

    def kills(self, mutant: Mutant) -> bool:
        """For a frame of known values."""
        try:
            return self.difference(mutant, whole=self.error is True).exact is True
        except BrcError:
            return False

    def _rerun(self, mutant: Mutant, keys: list[str], never: Never | None) -> tuple[Evaluation, set[str]]:
        ours = self.host
        theirs = InRegion(mutant.pack, ours.frame, ours.symbolic)
        theirs.facts = ours.facts
        stale, changed = {mutant.key}, set()
        for key in keys:
            visit = self.visits.get(key)
            if visit and key not in stale and visit.before == theirs.guard:
                self._copy(key, theirs)
                theirs.checks += visit.checks
                theirs.rejects += visit.rejects
                theirs.slots += visit.slots
                theirs.guard, theirs.stopped = visit.after, visit.stopped
            else:
                theirs.run([key])
                if visit and not theirs.stopped and self._same(key, theirs, never):
                    self._copy(key, theirs)
                else:
                    changed.add(key)
                    stale.update(self.readers[key])
            if theirs.stopped:
                return theirs, set(keys)
        return theirs, changed

    def _copy(self, key: str, theirs: Evaluation) -> None:
        if key in self.host.values:
            theirs.values[key] = self.host.values[key]
        theirs.defined[key] = self.host.defined.get(key, True)

    def _same(self, key: str, theirs: Evaluation, never: Never | None) -> bool:
        ours, kind = self.host, self.host.pack.nodes[key].kind
        if kind in ("function", "record", "rule") or self.visits[key].before != theirs.guard:
            return False
        here, there = ours.defined.get(key, True), theirs.defined.get(key, True)
        a, b = ours.values.get(key), theirs.values.get(key)
        if here is there and a == b:
            return True
        if never is None or (a is None) != (b is None) or ours.pack.in_kernel(ours.pack.nodes[key]):
            return False
        tests = (T.not_(T.eq(here, there)), T.and_(here, differ(a, b)))
        return all(never(T.and_(*theirs.guard, test), list(theirs.tried)) for test in tests)
