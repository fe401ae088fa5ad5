"""Goes through the tasks of a problem in order, and notes what is proved and what stays in doubt."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..symbolic import terms as T
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Term
from .decide import Decider
from .obligations import AllOf, AnyOf, Argument, Effort, Later, Obligation, Problem, Scope, Task, Topic, Tree, Use
from .records import Records
from .support import NOTHING, Lemma, Support, queries_behind

_MOST_FAILURES = 150  # of obligations in one task, before its remaining options are given up
_FAILURES_IN_A_SEARCH = 3
_NO_ARGUMENT = Obligation("an argument that fits", (), False)


@dataclass(frozen=True)
class Doubt:
    """An obligation that was not proved. If it is `exact`, its topic is false wherever the obligation is.

    `others` are those at which the other options of its task got stuck.
    """

    topic: Topic
    obligation: Obligation
    exact: bool
    others: tuple[Obligation, ...] = ()


@dataclass
class Outcome:
    """A wanted topic with no doubt is proved. `supports` has what its proof rests on."""

    doubts: list[Doubt] = field(default_factory=list)
    supports: dict[Topic, set[Lemma | Term | str]] = field(default_factory=lambda: defaultdict(set))

    def queries(self, topic: Topic) -> set[str]:
        return queries_behind(self.supports[topic])


def discharge(
    problem: Problem,
    decider: Decider,
    wanted: Callable[[Topic], bool] = lambda _: True,
    *,
    every_doubt: bool = False,
    records: Records | None = None,
    is_refuted: Callable[[Topic, Obligation], bool] = lambda *_: False,
) -> Outcome:
    """Once a topic is in doubt, its other obligations are listed as doubts without being tried.

    With `every_doubt`, as for a search, they are tried all the same, and no obligation gets all effort.
    `is_refuted` hears of each obligation that fails. If it knows the topic to be false, no other option is tried.
    """
    walk = _Discharge(decider, wanted, every_doubt, records, is_refuted)
    walk.tasks(problem.tasks)
    return walk.outcome


class _Refuted(Exception):
    """Ends the task in hand."""


class _Discharge:
    def __init__(
        self,
        decider: Decider,
        wanted: Callable[[Topic], bool],
        every_doubt: bool,
        records: Records | None,
        is_refuted: Callable[[Topic, Obligation], bool],
    ) -> None:
        self.decider, self.wanted, self.every_doubt, self.records = decider, wanted, every_doubt, records
        self.is_refuted = is_refuted
        self.topic: Topic | None = None  # of the task in hand
        self.outcome = Outcome()
        self.doubted: set[Topic] = set()
        self.stuck = _NO_ARGUMENT  # the obligation at which the last tree failed
        self.failed: list[Obligation] = []  # all those that failed in the task in hand
        self.built: dict[Later, tuple[Support | None, Obligation]] = {}  # and how each of its late trees ended
        self.count = 0  # of the obligations proved so far
        self.proved: dict[tuple[tuple[Bool, ...], Bool], Support] = {}
        self.settled: dict[Term, Lemma] = {}

    def tasks(self, tasks: Iterable[Task | Scope]) -> None:
        for task in tasks:
            if isinstance(task, Scope):
                with self.decider.knowledge.scope(task.choices):
                    self.tasks(task.tasks)
            elif task.topic is None:
                self.attempt(None, task.tree)
            elif self.wanted(task.topic):
                self.task(task.topic, task.tree, task.exact)

    def task(self, topic: Topic, tree: Tree, exact: bool) -> None:
        if topic in self.doubted:
            if isinstance(tree, Obligation) and tree.claim is not True:
                self.outcome.doubts.append(Doubt(topic, self.decider.folded(tree), exact))
        elif (support := self.attempt(topic, tree)) is not None:
            self.outcome.supports[topic] |= support
        else:
            others = tuple(obligation for obligation in dict.fromkeys(self.failed) if obligation != self.stuck)
            self.outcome.doubts.append(Doubt(topic, self.stuck, exact, others))
            if not (self.every_doubt and exact):
                self.doubted.add(topic)

    def attempt(self, topic: Topic | None, tree: Tree) -> Support | None:
        self.topic, self.failed, self.built = topic, [], {}
        self.decider.budget.renew()
        try:
            return self.tree(tree)
        except _Refuted:
            return None

    def tree(self, tree: Tree) -> Support | None:
        if isinstance(tree, Obligation):
            return self.obligation(tree)
        if isinstance(tree, Later):
            if tree not in self.built:  # a tree may be a part of many others
                self.built[tree] = self.tree(tree.tree), self.stuck
            support, stuck = self.built[tree]
            self.stuck = stuck if support is None else self.stuck
            return support
        if isinstance(tree, AllOf):
            supports = []
            for part in tree.parts:
                if (support := self.tree(part)) is None:
                    return None
                supports.append(support)
            return NOTHING.union(*supports)
        if isinstance(tree, Argument):
            support = self.tree(tree.premises)
            return None if support is None else self.keep(self.decider.folded(tree.conclusion), support)
        return self.first_of(tree)

    def first_of(self, tree: AnyOf) -> Support | None:
        """If every option fails, the one that got furthest says where."""
        furthest, stuck = -1, _NO_ARGUMENT
        most_failures = _FAILURES_IN_A_SEARCH if self.every_doubt else _MOST_FAILURES
        for number, option in enumerate(tree.options if tree.last_is_exact else sorted(tree.options, key=self.fails)):
            before = self.count
            if len(self.failed) > most_failures and not tree.last_is_exact:
                break
            if not (number and self.a_sample_breaks(option)) and (support := self.tree(option)) is not None:
                return support
            if (self.count - before > furthest or tree.last_is_exact) and self.stuck is not _NO_ARGUMENT:
                furthest, stuck = self.count - before, self.stuck
        self.stuck = stuck
        return None

    def fails(self, option: Tree) -> bool:
        """Whether obligations of its kind have always failed so far. Such an option is tried last."""
        tally = isinstance(option, Obligation) and self.decider.solver.habits.get(
            (option.id, option.place, option.effort)
        )
        return bool(tally and tally[False] and not tally[True])

    def a_sample_breaks(self, tree: Tree) -> bool:
        """Whether an obligation that the tree cannot do without is plainly false. That spares proving the others."""
        if isinstance(tree, Later):
            return self.a_sample_breaks(tree.tree)
        if isinstance(tree, AllOf):
            return any(self.a_sample_breaks(part) for part in tree.parts if not isinstance(part, Later))
        points = self.decider.points
        if isinstance(tree, Obligation) and tree.claim is not True and points:
            obligation = self.decider.folded(tree)
            if points.where([*obligation.hypotheses, T.not_(obligation.claim)]) is not None:
                self.stuck = obligation
                self.failed.append(obligation)
                return True
        return False

    def obligation(self, given: Obligation) -> Support | None:
        if given.claim is True:
            return NOTHING
        obligation, settled = self.decider.folded(given), NOTHING
        if self.settled and obligation.use is Use.NONE:
            obligation, settled = self.without_settled(obligation)
        if self.every_doubt and obligation.effort is Effort.ALL:
            obligation = obligation._replace(effort=Effort.FAIR)
        support = self.proved.get(obligation[1:3])
        if support is None and (obligation in self.failed or (support := self.prove(obligation)) is None):
            self.stuck = obligation
            self.failed.append(obligation)
            if self.topic and obligation.effort > Effort.GLANCE and self.is_refuted(self.topic, obligation):
                raise _Refuted
            return None
        self.count += 1
        self.proved[obligation[1:3]] = support
        return self.keep(obligation, support) | settled

    def prove(self, obligation: Obligation) -> Support | None:
        try:
            if self.records and (support := self.records.recall(obligation)) is not None:
                return support
            support = self.decider.prove(obligation)
        except RecursionError:  # terms that are nested too deeply have no proof here
            return None
        self.decider.solver.habits.setdefault((obligation.id, obligation.place, obligation.effort), Counter())[
            support is not None
        ] += 1
        if self.records and support is not None:
            self.records.record(obligation, support)
        return support

    def keep(self, obligation: Obligation, support: Support) -> Support:
        if obligation.use is not Use.NONE:
            lemma = self.decider.learn(obligation, support)
            if self.records:
                self.records.proved(lemma)
            if obligation.use is Use.SETTLE and isinstance(broken := obligation.broken, Term):
                self.settled |= dict.fromkeys(broken.args if broken.op == "or" else [broken], lemma)
        return support

    def without_settled(self, obligation: Obligation) -> tuple[Obligation, Support]:
        roots = (*obligation.hypotheses, obligation.claim)
        used = {term: self.settled[term] for term in T.walk(roots) if term in self.settled}
        *hypotheses, claim = map(Rewriter(dict.fromkeys(used, False)), roots)
        return obligation._replace(hypotheses=tuple(hypotheses), claim=claim), frozenset(used.values())
