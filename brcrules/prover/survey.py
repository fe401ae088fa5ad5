"""Tries to prove every claim of a pack in one region, in an order in which each can serve the next as a lemma."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..evaluate.host import Attempt, Evaluation
from ..language import terms as T
from ..language.instructions import (
    IN_BOUNDS,
    KERNEL_PROPERTIES,
    LIMITS,
    MOST_SLOTS,
    READS_MATCH,
    WRITTEN_ONCE,
    Requirement,
    bound_requirements,
    limit_requirements,
)
from ..language.terms import Bool, Term
from ..language.trace import CHECKS, NEGATIVE_DIVISION, OVERFLOW, Claim
from ..language.values import Instruction
from .decide import ALL, FAIR, GLANCE, Decider
from .reads import reads_match
from .steps import AnyStep, steps_of
from .writes import written_once


@dataclass(frozen=True)
class Doubt:
    """A claim that was not proved. `broken` is where it would fail; `node` is the value whose check it is."""

    name: str
    broken: Bool
    place: str = ""
    node: str = ""


@dataclass(frozen=True)
class Wanted:
    claims: frozenset[str]  # invariants and kernel properties
    nodes: frozenset[str]  # the values whose arithmetic is to be checked
    rules: frozenset[str]  # rules and rejects that no known case fires


@dataclass
class Survey:
    """Whatever is wanted and has no entry in `doubts` is proved for the region. So is a rule not in `may_fire` dead."""

    decider: Decider
    wanted: Wanted
    doubts: list[Doubt] = field(default_factory=list)
    may_fire: dict[str, list[Bool]] = field(default_factory=lambda: defaultdict(list))
    _doubted: set[tuple[str, str]] = field(default_factory=set)

    def run(self) -> None:
        host = self.decider.region.host
        if self.decider.region.empty and self.decider.proves(host.assumed, False, GLANCE):
            self._arithmetic(host, lambda check: len(check.assumed) < len(host.assumed))
            self._rules(host.rejects)
            return
        self._values(host)
        for claim in host.invariants:
            if claim.name in self.wanted.claims:
                self._claim(claim)
            elif self.wanted.claims:
                self.decider.lemma(_guard(claim), claim.holds, GLANCE, claim.name)
        self._arithmetic(host, lambda check: check.name == OVERFLOW)
        pack = host.pack
        stepwise = {key for kernel in pack.kernels for key in kernel.order}
        if stepwise & self.wanted.nodes or any(pack.nodes[key].name in self.wanted.rules for key in stepwise):
            self._some_kernel_applies(host)
            for step in steps_of(self.decider):
                self._step(step)

    def _values(self, trace: Evaluation) -> None:
        """Node by node: its checks but for overflow, its dead rules, and the sign of its value."""
        by_node: dict[str, list[Claim | Attempt]] = defaultdict(list)
        for claim in (*trace.hints, *trace.checks):
            by_node[claim.node].append(claim)
        for attempt in (*trace.attempts, *trace.rejects):
            by_node[attempt.node.key].append(attempt)
        for key in trace.pack.order:
            for item in by_node.get(key, ()):
                if isinstance(item, Attempt):
                    self._rules([item])
                elif not item.name:
                    self.decider.lemma(_guard(item), item.holds, FAIR, ("hint", key))
                elif item.name != OVERFLOW and key in self.wanted.nodes:
                    self._claim(item)
            if key in trace.guards and key in self.wanted.nodes:
                self._sign(key, [*trace.assumed, *trace.guards[key]], trace.values.get(key))

    def _sign(self, key: str, guard: list[Bool], value: object) -> None:
        if isinstance(value, Term) and not value.is_bool and not value.values and value.lo < 1:
            for least in (1, 0):
                if self.decider.lemma(guard, T.le(least, value), GLANCE, ("sign", key, least)):
                    return

    def _rules(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            name, guard = attempt.node.name, [*attempt.assumed, *attempt.guard]
            if name in self.wanted.rules:
                if name in self.may_fire or not self.decider.proves(guard, T.not_(attempt.test), ALL, name):
                    self.may_fire[name].append(T.and_(*guard, attempt.test))
                elif attempt.input is None:
                    self.decider.rule_out(guard, attempt.test)

    def _arithmetic(self, trace: Evaluation, chosen: Callable[[Claim], bool]) -> None:
        for check in trace.checks:
            if check.node in self.wanted.nodes and chosen(check):
                self._claim(check)

    def _claim(self, claim: Claim) -> None:
        is_check = claim.name in CHECKS
        node = claim.node if is_check else ""
        if (claim.name, node) in self._doubted and is_check:
            return
        guard, kind = _guard(claim), (claim.name, claim.expr and str(claim.expr.span), claim.message)
        prove = self.decider.proves if claim.name == OVERFLOW else self.decider.lemma
        if not prove(guard, claim.holds, ALL, kind):
            place = str(claim.expr.span) if claim.expr else ""
            self._doubt(Doubt(claim.name, T.and_(*guard, T.not_(claim.holds)), place, node))

    def _doubt(self, doubt: Doubt) -> None:
        self.doubts.append(doubt)
        self._doubted.add((doubt.name, doubt.node))

    def _open(self, name: str) -> bool:
        return name in self.wanted.claims and (name, "") not in self._doubted

    def _some_kernel_applies(self, host: Evaluation) -> None:
        applies = T.or_(*(host.defined.get(kernel.key, True) for kernel in host.pack.kernels))
        guard = [*host.assumed, *host.guard]
        runs = not host.stopped and not self.decider.region.empty
        if runs and self._open(WRITTEN_ONCE) and not self.decider.proves(guard, applies, ALL, "some kernel"):
            self._doubt(Doubt(WRITTEN_ONCE, T.and_(*guard, T.not_(applies))))

    def _step(self, run: AnyStep) -> None:
        step = run.step
        known = len(self.decider.lemmas)
        self._values(step.trace)
        self._arithmetic(step.trace, lambda check: check.name == OVERFLOW)
        place = str(step.trace.pack.nodes[step.kernel.key].decl.span)
        few_slots = T.le(T.total(slot.copies for slot in step.slots), MOST_SLOTS)
        if self._open(LIMITS) and not run.holds([*run.assumed, *step.guard], few_slots, "slots"):
            self._doubt(Doubt(LIMITS, run.doubt, place))
        for store in (i for i in step.instructions or () if i.op == "store"):
            # The loads are no larger than the store, so what holds for it is most of what they need.
            lemmas = [T.le(1, store.length), *(r.holds for r in bound_requirements(store, (), step.allowance))]
            for k, lemma in enumerate(lemmas if self.wanted.claims & {IN_BOUNDS, LIMITS, READS_MATCH} else ()):
                self.decider.lemma([*run.active, *store.when], lemma, FAIR, (step.kernel.key, "store", k))
        for instruction, requirement in _requirements(run):
            kind = (instruction.expr.span.line, requirement.says.partition("`")[0])
            if self._open(requirement.name) and not run.proves(instruction.when, requirement.holds, kind):
                self._doubt(Doubt(requirement.name, run.doubt, str(instruction.expr.span)))
        for name, holds in ((WRITTEN_ONCE, written_once), (READS_MATCH, reads_match)):
            if self._open(name) and not self.decider.region.empty and not holds(run):
                self._doubt(Doubt(name, run.doubt, place))
        self.decider.forget(known)


def _guard(claim: Claim) -> list[Bool]:
    return [*claim.assumed, *claim.guard]


def _requirements(run: AnyStep) -> Iterator[tuple[Instruction, Requirement]]:
    step = run.step
    for instruction in step.instructions or ():
        if run.context.simplify(T.and_(*instruction.when)) is not False:
            yield from ((instruction, r) for r in limit_requirements(instruction, step.kernel.equal_broadcast))
            yield from ((instruction, r) for r in bound_requirements(instruction, run.frame.inputs, step.allowance))
