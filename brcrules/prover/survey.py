"""Tries to prove every claim of a pack in one region, in an order in which each can serve the next as a lemma."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..evaluate.host import Attempt, Evaluation
from ..language.instructions import (
    IN_BOUNDS,
    IN_GM,
    LIMITS,
    MOST_SLOTS,
    READS_MATCH,
    WRITTEN_ONCE,
    bound_requirements,
    limit_requirements,
)
from ..language.trace import CHECKS, OVERFLOW, Claim
from ..language.values import Instruction
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .decide import ALL, FAIR, GLANCE, Decider
from .reads import inside_the_output, reads_match, within_the_tile
from .steps import AnyStep, steps_of
from .writes import written_once

# Besides rules, these need a case that reaches them, or what is proved of them would be vacuous.
ADMITTED, PLANNED, KERNEL = "<the assumptions>", "<a plan>", "<a kernel>"
_LAST_PATIENCE = 6_000_000


def applies(invariant: str) -> str:
    return f"<{invariant}>"


@dataclass(frozen=True)
class Wanted:
    claims: frozenset[str]  # invariants and kernel properties
    checks: frozenset[tuple[str, str]]  # arithmetic checks, each with the node whose value it is of
    unreached: frozenset[str]  # what no known case reaches
    kernels: bool
    # For a search: note every place where a claim may fail, not only the first, and spend less on each.
    every_doubt: bool = False
    refuted: bool = False  # some claim is, so the pack has to be mended whatever becomes of the others


@dataclass(frozen=True)
class Doubt:
    """A claim that was not proved. `broken` is where it would fail, and `exact` that it could not fail elsewhere."""

    name: str
    broken: Bool
    place: str = ""
    node: str = ""
    exact: bool = True


class Survey:
    """What is wanted and has no doubt is proved for the region. What is not in `may_reach` is proved unreachable."""

    def __init__(self, decider: Decider, wanted: Wanted) -> None:
        self.decider, self.wanted = decider, wanted
        self.effort = FAIR if wanted.every_doubt else ALL
        self.doubts: list[Doubt] = []
        self.may_reach: dict[str, list[Bool]] = defaultdict(list)
        self.hiders: dict[str, set[str]] = defaultdict(set)  # of a dead rule, the earlier ones that take its cases
        self._doubted: set[tuple[str, str]] = set()

    def run(self) -> None:
        host = self.decider.region.host
        if self.assumed_away(host.assumed):
            self.arithmetic(host, lambda check: len(check.assumed) < len(host.assumed))
            return
        self.values(host)
        self.reach(ADMITTED, host.assumed)
        live = [*host.assumed, *host.guard]
        if not host.stopped:
            self.reach(PLANNED, live)
        elif not host.rejects or host.rejects[-1].test is not True:  # an error for certain: nothing after it was seen
            self.doubts += [Doubt(name, T.and_(*live), exact=False) for name in sorted(self.wanted.claims)]
        for claim in host.invariants:
            self.reach(applies(claim.name), _guard(claim))
            if claim.name in self.wanted.claims:
                self._claim(claim)
            elif self.wanted.claims or self.wanted.kernels:
                self.decider.lemma(_guard(claim), claim.holds, GLANCE, claim.name)
        self.arithmetic(host, lambda check: check.name == OVERFLOW)
        if self.wanted.kernels and not host.stopped:
            some = T.or_(*(host.defined.get(kernel.key, True) for kernel in host.pack.kernels))
            self.reach(KERNEL, [*live, *T.conjuncts(some)])
            if self._open(WRITTEN_ONCE) and not self.decider.region.empty and not self.decider.proves(live, some):
                self.doubt(Doubt(WRITTEN_ONCE, T.and_(*live, T.not_(some))))
            for step in steps_of(self.decider):
                self._step(step)

    def assumed_away(self, assumed: Sequence[Bool]) -> bool:
        return self.decider.region.empty and self.decider.proves(assumed, False, GLANCE)

    def values(self, trace: Evaluation) -> None:
        """Node by node: its checks but for overflow, its dead rules, and the sign of its value."""
        by_node: dict[str, list[Claim | Attempt]] = defaultdict(list)
        for claim in (*trace.hints, *trace.checks):
            by_node[claim.node].append(claim)
        for attempt in (*trace.attempts, *trace.rejects):
            by_node[attempt.node.key].append(attempt)
        for key in trace.pack.order:
            for item in by_node.get(key, ()):
                if isinstance(item, Attempt):
                    self._rule(trace, item)
                elif not item.name:
                    if not self.decider.lemma(_guard(item), item.holds, FAIR, ("hint", key)) and self.wanted.refuted:
                        # Tiles run past their tensors, and nearly every later goal would fail slowly.
                        self.decider.solver.patience = min(self.decider.solver.patience, _LAST_PATIENCE)
                elif item.name != OVERFLOW:
                    self._claim(item)
            if key in trace.guards:
                self._sign(key, [*trace.assumed, *trace.guards[key]], trace.values.get(key))

    def _sign(self, key: str, guard: list[Bool], value: object) -> None:
        if isinstance(value, Term) and not value.is_bool and not value.values and value.lo < 1:
            for least in (1, 0):
                if self.decider.lemma(guard, T.le(least, value), GLANCE, ("sign", key, least)):
                    return

    def reach(self, name: str, conditions: Sequence[Bool]) -> bool:
        """Whether this is wanted and proved out of reach here."""
        if name not in self.wanted.unreached:
            return False
        *guard, test = conditions or [True]
        if name not in self.may_reach and self.decider.proves(guard, T.not_(test), FAIR, ("reach", name)):
            self.decider.exclude(conditions)
            return True
        self.may_reach[name].append(T.and_(*conditions))
        return False

    def _rule(self, trace: Evaluation, attempt: Attempt) -> None:
        guard, table = [*attempt.assumed, *attempt.guard], attempt.node.key.rpartition(".")[0]
        rules = trace.pack.nodes[table].parts if attempt.node.kind == "rule" else ()
        if attempt.test is True and rules:
            for key in rules[rules.index(attempt.node.key) + 1 :]:
                self.hiders[trace.pack.nodes[key].name].add(attempt.node.name)
        if attempt.node.name not in self.wanted.unreached or not self.reach(attempt.node.name, [*guard, attempt.test]):
            return
        if attempt.input is None and attempt.test is not False:
            self.decider.rule_out(guard, attempt.test)
        for earlier in trace.attempts[: trace.attempts.index(attempt)] if rules else ():
            if earlier.node.key in rules and earlier.input == attempt.input:
                takes = [*earlier.assumed, *earlier.guard, earlier.test]
                if not self.decider.proves(takes, T.not_(attempt.test), GLANCE, ("hides", earlier.node.key)):
                    self.hiders[attempt.node.name].add(earlier.node.name)

    def arithmetic(self, trace: Evaluation, chosen: Callable[[Claim], bool]) -> None:
        for check in filter(chosen, trace.checks):
            self._claim(check)

    def _claim(self, claim: Claim) -> None:
        node = claim.node if claim.name in CHECKS else ""
        guard, kind = _guard(claim), (claim.name, claim.expr and str(claim.expr.span))
        if node and ((claim.name, node) not in self.wanted.checks or (claim.name, node) in self._doubted):
            return
        prove = self.decider.proves if claim.name == OVERFLOW else self.decider.lemma
        if not prove(guard, claim.holds, self.effort, kind):
            place = str(claim.expr.span) if claim.expr else ""
            self.doubt(Doubt(claim.name, T.and_(*guard, T.not_(claim.holds)), place, node))

    def doubt(self, doubt: Doubt) -> None:
        self.doubts.append(doubt)
        if not (self.wanted.every_doubt and doubt.exact):
            self._doubted.add((doubt.name, doubt.node))

    def _open(self, name: str) -> bool:
        return name in self.wanted.claims and (name, "") not in self._doubted

    def _step(self, run: AnyStep) -> None:
        step, known = run.step, len(self.decider.lemmas)
        run.effort = self.effort
        self.values(step.trace)
        for store in (i for i in step.instructions or () if i.op == "store"):
            self._learn_from(run, store)
        self.arithmetic(step.trace, lambda check: check.name == OVERFLOW)
        place = str(step.trace.pack.nodes[step.kernel.key].decl.span)
        few_slots = T.le(T.total(slot.copies for slot in step.slots), MOST_SLOTS)
        if self._open(LIMITS) and not run.holds([*run.assumed, *step.guard], few_slots, "slots"):
            self.doubt(Doubt(LIMITS, run.doubt, place))
        for instruction in step.instructions or ():
            if run.context.simplify(T.and_(*instruction.when)) is not False:
                self._instruction(run, instruction)
        for name, holds in ((WRITTEN_ONCE, written_once), (READS_MATCH, reads_match)):
            run.doubt, run.place = T.and_(*run.assumed, *step.guard), place
            if self._open(name) and not self.decider.region.empty and not holds(run):
                self.doubt(Doubt(name, run.doubt, run.place, exact=False))
        self.decider.forget(known)

    def _instruction(self, run: AnyStep, i: Instruction) -> None:
        bounds = [*bound_requirements(i, run.frame.inputs, run.step.allowance)]
        fitting: list[Bool] = []  # what fits a slot is far below most limits
        for need in (*bounds, *limit_requirements(i, run.step.kernel.equal_broadcast)):
            if not self._open(need.name) or (need.says == IN_GM and within_the_tile(run, i)):
                continue
            guard = [*i.when, *(fitting if need.name == LIMITS else ())]
            if not run.proves(guard, need.holds, (i.expr.span.line, need.says.partition("`")[0])):
                self.doubt(Doubt(need.name, run.doubt, str(i.expr.span)))
            elif need.name == IN_BOUNDS and need.says != IN_GM:
                fitting.append(need.holds)

    def _learn_from(self, run: AnyStep, store: Instruction) -> None:
        """The loads are no larger than the store, so what holds for it is most of what they need."""
        guard, kind, box = [*run.active, *store.when], (run.step.kernel.key, "store"), run.box(store)
        self.decider.lemma(guard, T.le(1, store.length), FAIR, (*kind, "length"))
        if box and box.fits_axes:
            self.decider.lemma(guard, T.le(box.rows, run.frame.out.dims[box.axis]), FAIR, (*kind, "rows"))
        if self.wanted.claims & {IN_BOUNDS, LIMITS, READS_MATCH}:
            for need in bound_requirements(store, (), run.step.allowance):
                if need.says == IN_GM and box and box.fits_axes and inside_the_output(run, box):
                    self.decider.learn(guard, need.holds)
                else:
                    self.decider.lemma(guard, need.holds, FAIR, (*kind, need.says))


def _guard(claim: Claim) -> list[Bool]:
    return [*claim.assumed, *claim.guard]
