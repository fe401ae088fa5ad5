"""The obligations of a pack's host, in an order in which each can serve the next as a lemma."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from ..engine.obligations import AnyOf, Effort, Obligation, Task, Topic, Use
from ..evaluate.host import Evaluation, RuleAttempt
from ..language.trace import CHECKS, OVERFLOW, Claim
from ..prover.subject import NOTE, UNREACHED
from ..symbolic import terms as T
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Term

Wanted = Callable[[Topic], bool]

# Besides rules, these need a case that reaches them, or what is proved of them would be vacuous.
ADMITTED, PLANNED, KERNEL = "<the assumptions>", "<a plan>", "<a kernel>"


def applies(invariant: str) -> str:
    return f"<{invariant}>"


def hiding(earlier: str, rule: str) -> str:
    """The note that an earlier rule of a table may take some of a rule's cases."""
    return f"{earlier} hides {rule}"


def topic_of(claim: Claim) -> Topic:
    """A check is told apart by the value that it is made in. Any other claim is one whole."""
    return Topic(claim.name, claim.node if claim.name in CHECKS else "")


def hypotheses_of(item: Claim | RuleAttempt) -> tuple[Bool, ...]:
    return (*item.assumed, *item.guard)


def unreached(name: str, conditions: Sequence[Bool]) -> Task:
    """That the conditions never all hold. If so, later proofs leave that branch out."""
    *guard, test = conditions or [True]
    never = Obligation(f"no case reaches {name}", tuple(guard), T.not_(test), effort=Effort.GLANCE, use=Use.PRUNE)
    return Task(Topic(UNREACHED, name), never)


def ruled_out(conditions: Sequence[Bool]) -> Task:
    """A guess that the conditions never all hold, which would spare every obligation that has them."""
    return Task(None, Obligation("no case is left", tuple(conditions), False, effort=Effort.GLANCE, use=Use.PRUNE))


def equal_sizes(trace: Evaluation) -> Iterator[Task]:
    """Where a pack restricts the dtypes, a guess that all elements have one size. Kernels then need no dtype at all."""
    first, *others = tensors = (*trace.frame.inputs, trace.frame.out)
    live = (*trace.assumed, *trace.guard)
    dtypes = T.total(x.dtype for x in tensors)
    if isinstance(dtypes, Term) and any(isinstance(test, Term) and T.depends_on(dtypes, test) for test in live):
        for x in reversed(others):
            if isinstance(T.eq(first.size, x.size), Term):
                same = T.condition("eq", first.size, x.size)
                yield Task(None, Obligation("the elements have one size", live, same, "", Effort.FAIR, Use.MERGE))


def values(trace: Evaluation, wanted: Wanted) -> Iterator[Task]:
    """Node by node: its checks but for overflow, its rules that may be dead, and the sign of its value."""
    by_node: dict[str, list[Claim | RuleAttempt]] = defaultdict(list)
    for claim in (*trace.hints, *trace.checks):
        by_node[claim.node].append(claim)
    for attempt in (*trace.attempts, *trace.rejects):
        by_node[attempt.node.key].append(attempt)
    for key in trace.pack.order:
        for item in by_node.get(key, ()):
            if isinstance(item, RuleAttempt):
                yield from _rule(trace, item, wanted)
            elif not item.name:
                hint = Obligation(f"a hint in {key} holds", hypotheses_of(item), item.holds, "", Effort.FAIR, Use.LEMMA)
                yield Task(None, hint)
            elif item.name != OVERFLOW:
                yield from claimed(item, wanted)
        if key in trace.guards:
            yield from _sign(key, (*trace.assumed, *trace.guards[key]), trace.values.get(key))


def overflows(trace: Evaluation, wanted: Wanted) -> Iterator[Task]:
    """These come late, because the invariants bound the values. A kernel's would only clutter later proofs."""
    for check in trace.checks:
        if check.name == OVERFLOW:
            yield from claimed(check, wanted, Use.NONE if T.is_local(check.holds) else Use.LEMMA)


def invariants(claims: Sequence[Claim], wanted: Wanted) -> Iterator[Task]:
    """One that is not wanted still gets a glance, since it may be the lemma that another claim needs."""
    for claim in claims:
        yield unreached(applies(claim.name), hypotheses_of(claim))
        if wanted(topic_of(claim)):
            yield from claimed(claim, wanted)
        else:
            yield from (Task(None, part._replace(effort=Effort.GLANCE)) for part in _parts(claim, Use.LEMMA))


def claimed(claim: Claim, wanted: Wanted, use: Use = Use.LEMMA) -> Iterator[Task]:
    if wanted(topic := topic_of(claim)):
        yield from (Task(topic, part) for part in _parts(claim, use))


def _parts(claim: Claim, use: Use) -> Iterator[Obligation]:
    place, parts = str(claim.expr.span) if claim.expr else "", T.conjuncts(claim.holds)
    if use in (Use.NONE, Use.SETTLE):
        parts = [claim.holds]
    for number, part in enumerate(parts, 1):
        which = f"part {number} of " * (len(parts) > 1)
        yield Obligation(f"{which}{claim.name} holds", hypotheses_of(claim), part, place, use=use)


def _sign(key: str, guard: tuple[Bool, ...], value: object) -> Iterator[Task]:
    if isinstance(value, Term) and not value.is_bool and not value.values and value.lo < 1:
        signs = [
            Obligation(f"{key} is at least {least}", guard, T.le(least, value), effort=Effort.GLANCE, use=Use.LEMMA)
            for least in ((0,) if T.is_local(value) and _starts_at_zero(value) else (1, 0))
        ]
        yield Task(None, AnyOf(signs))


def _starts_at_zero(value: Term) -> bool:
    """Whether it is plainly 0 while every counter is, as an offset is."""
    counters = [term for term in T.walk([value]) if term.op == "var" and T.is_local(term)]
    return bool(Rewriter(dict.fromkeys(counters, 0))(value) == 0)


def _rule(trace: Evaluation, attempt: RuleAttempt, wanted: Wanted) -> Iterator[Task]:
    nodes, name = trace.pack.nodes, attempt.node.name
    table = nodes[attempt.node.key.rpartition(".")[0]].parts if attempt.node.kind == "rule" else ()
    for key in table[table.index(attempt.node.key) + 1 :] if table and attempt.test is True else ():
        yield Task(Topic(NOTE, hiding(name, nodes[key].name)), AnyOf([]))
    if not wanted(Topic(UNREACHED, name)):
        return
    yield unreached(name, [*hypotheses_of(attempt), attempt.test])
    for earlier in trace.attempts[: trace.attempts.index(attempt)] if table else ():
        if earlier.node.key in table and earlier.input == attempt.input:
            note, takes = hiding(earlier.node.name, name), (*hypotheses_of(earlier), earlier.test)
            yield Task(Topic(NOTE, note), Obligation(note, takes, T.not_(attempt.test), effort=Effort.GLANCE))
