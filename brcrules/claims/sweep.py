"""Runs of consecutive positions, one for each value of some counters, and the steps that keep what they cover.

Each step here is a piece of the argument for `written_once`, and proofs/README.md says why it is right. It gives
a simpler sweep that covers each position as often as this one does, and the premises on which that is so.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..symbolic import terms as T
from ..symbolic.expansion import Expansion
from ..symbolic.rewriting import substitution
from ..symbolic.terms import Bool, Int, Term


class Premise(NamedTuple):
    what: str
    guard: Sequence[Bool]
    claim: Bool


@dataclass(frozen=True)
class Sweep:
    """There is a run wherever each counter is below its count and the guard holds. Counters start at 0."""

    counts: Mapping[Term, Int]
    guard: tuple[Bool, ...]
    start: Int
    length: Int
    made: int = 0  # how many counters have been named on the way here

    @property
    def exists(self) -> list[Bool]:
        return [*(T.lt(counter, count) for counter, count in self.counts.items()), *self.guard]

    @property
    def end(self) -> Int:
        return T.add(self.start, self.length)

    def mentions(self, counter: Term) -> bool:
        return any(T.depends_on(x, counter) for x in (self.start, self.length, *self.guard, *self.counts.values()))

    def counter(self, count: Int, offset: int = 0) -> Term:
        """A new one. Its range reaches past its count, so that no comparison with the count folds away."""
        return T.local(f"counter{self.made + offset}", max(T.bounds(count)[1], 1 << 63))

    def changed(self, changes: dict[Term, Int], counts: Mapping[Term, Int]) -> Sweep:
        """With these counters in place of its own, and these terms replaced throughout."""
        at = substitution(changes)
        guard = tuple(part for test in self.guard for part in T.conjuncts(at(test)))
        made = self.made + len(counts.keys() - self.counts.keys())
        return Sweep(
            {counter: at(count) for counter, count in counts.items()}, guard, at(self.start), at(self.length), made
        )


def chain(sweep: Sweep, order: Sequence[Term], total: Int, exactly: bool) -> Iterator[Premise]:
    """With the counters nested in this order, outermost first, the runs follow each other from 0 to `total`.

    Unless they must end there `exactly`, the last may go further.
    """
    reaches = T.eq(sweep.end, total) if exactly else T.le(total, sweep.end)
    return _follow(sweep, order, "the last store reaches the end", reaches)


def bounded(sweep: Sweep, order: Sequence[Term], limit: Int) -> Iterator[Premise]:
    """The runs follow each other from 0, and the last ends by the limit. So they all lie between the two."""
    return _follow(sweep, order, "the last store ends in time", T.le(sweep.end, limit))


def _follow(sweep: Sweep, order: Sequence[Term], what: str, of_the_last: Bool) -> Iterator[Premise]:
    exists, zeros = sweep.exists, dict.fromkeys(order, 0)
    first = substitution(dict(zeros))
    yield Premise("the first store starts at 0", [], T.and_(*map(first, exists), T.eq(first(sweep.start), 0)))
    yield Premise("no store has a negative length", exists, T.le(0, sweep.length))
    finished: list[Bool] = []  # that each inner counter is at its last value
    for k, counter in reversed(list(enumerate(order))):
        inner: dict[Term, Int] = dict.fromkeys(order[k + 1 :], 0)
        restarted, advanced = substitution(inner), substitution(inner | {counter: T.add(counter, 1)})
        following = T.and_(*(test for test in map(advanced, exists) if test not in exists))
        follows = T.eq(advanced(sweep.start), sweep.end)
        for case in _cases(finished):
            yield Premise(
                f"the store for the next {counter} starts where this one ends",
                [*exists, *case, *T.conjuncts(following)],
                follows,
            )
        earlier = T.and_(*map(restarted, exists))
        yield Premise(f"no {counter} is left out", T.conjuncts(T.and_(*map(advanced, exists))), earlier)
        yield Premise(
            f"the stores of a {counter} begin with the first",
            exists,
            T.and_(*(t for t in T.conjuncts(earlier) if t not in exists)),
        )
        finished.append(T.not_(following))
    for case in _cases(finished):
        yield Premise(what, [*exists, *case], of_the_last)


def _cases(conditions: Sequence[Bool]) -> list[list[Bool]]:
    """The ways in which all the conditions can hold, where each denies a conjunction. They are easier one by one."""
    cases: list[list[Bool]] = [[]]
    for condition in conditions:
        parts = T.conjuncts(T.not_(condition))
        ways = [[*parts[:k], T.not_(part)] for k, part in enumerate(parts)]
        cases = [case + way for case in cases for way in (ways if len(cases) * len(ways) <= 6 else [[condition]])]
    return cases


def mirrored(sweep: Sweep, total: Int) -> Sweep:
    """Counted from the other end. It covers the positions below `total` once each only if this one does."""
    return replace(sweep, start=T.sub(total, sweep.end))


def reversed_counter(sweep: Sweep, counter: Term) -> Sweep:
    """With one counter running down."""
    return sweep.changed({counter: T.sub(T.sub(sweep.counts[counter], 1), counter)}, sweep.counts)


def absorbed(sweep: Sweep, counter: Term, expansion: Expansion) -> Iterator[tuple[list[Premise], Sweep]]:
    """The runs for all values of one counter follow each other, and so make one longer run."""
    count, guard = sweep.counts[counter], []
    for test in sweep.guard:
        if not T.depends_on(test, counter):
            guard.append(test)
        elif (limit := _limit_on(counter, test, expansion)) is not None:
            count = T.minimum(count, limit)
        else:
            return
    others = {other: bound for other, bound in sweep.counts.items() if other is not counter}
    if any(T.depends_on(bound, counter) for bound in (count, *others.values())):
        return
    rest = Sweep(others, tuple(guard), 0, 0, sweep.made)
    exists, step = [*rest.exists, T.lt(counter, count)], T.add(counter, 1)
    first, following, last = (substitution({counter: value}) for value in (0, step, T.sub(count, 1)))
    follows = T.eq(following(sweep.start), sweep.end)
    premises = [
        Premise("each store starts where the one before ends", [*exists, T.lt(step, count)], follows),
        Premise("no store has a negative length", exists, T.le(0, sweep.length)),
    ]
    start = expansion.normal(first(sweep.start))
    length = expansion.normal(T.sub(last(sweep.end), start))
    some = Premise("each loop makes a pass", rest.exists, T.le(1, count))
    yield [*premises, some], replace(rest, start=start, length=length)
    if some.claim is not True:
        yield premises, replace(rest, start=start, length=T.ite(some.claim, length, 0))
        yield premises, replace(rest, guard=(*guard, some.claim), start=start, length=length)


def _limit_on(counter: Term, test: Bool, expansion: Expansion) -> Int | None:
    """`n`, if the test says just that the counter is below it."""
    strict = isinstance(test, Term) and test.op == "not"
    comparison = T.not_(test) if strict else test
    if not isinstance(comparison, Term) or comparison.op != "le":
        return None
    low, high = comparison.args[::-1] if strict else comparison.args
    limit = expansion.normal(T.add(T.sub(high, low), T.add(counter, int(not strict))))
    return None if T.depends_on(limit, counter) else limit


def restricted(sweep: Sweep, test: Term, holds: bool, expansion: Expansion) -> Sweep:
    """The runs for which the test holds, or those for which it does not."""
    part = sweep.changed({test: holds}, sweep.counts)
    return from_zero(replace(part, guard=(*part.guard, *T.conjuncts(test if holds else T.not_(test)))), expansion)


def from_zero(sweep: Sweep, expansion: Expansion) -> Sweep:
    """The same runs, with each counter counted from the least value that the guard allows, or gone if it has one."""
    while (simpler := next(_shifted(sweep, expansion), None)) is not None:
        sweep = simpler
    return sweep


def _shifted(sweep: Sweep, expansion: Expansion) -> Iterator[Sweep]:
    for counter, count in sweep.counts.items():
        others = {other: bound for other, bound in sweep.counts.items() if other is not counter}
        if count == 1:
            yield sweep.changed({counter: 0}, others)
        for test in sweep.guard:
            rest = tuple(other for other in sweep.guard if other is not test)
            if (value := _value_of(counter, test)) is not None:
                taken = replace(sweep, guard=(*rest, T.le(0, value), T.lt(value, count)))
                yield taken.changed({counter: value}, others)
            denial = T.not_(test)
            least = 1 if _value_of(counter, denial) == 0 else _limit_on(counter, denial, expansion)
            if least is not None and not T.is_local(least):
                least = T.maximum(least, 0)
                counts = {**sweep.counts, counter: expansion.normal(T.sub(count, least))}
                yield replace(sweep, guard=rest).changed({counter: T.add(counter, least)}, counts)


def _value_of(counter: Term, test: Bool) -> Int | None:
    """`n`, if the test says just that the counter is that, and no counter changes it."""
    if not isinstance(test, Term) or test.op != "eq":
        return None
    return next((b for a, b in (test.args, test.args[::-1]) if a is counter and not T.is_local(b)), None)


def factors_of(x: Int) -> Counter[Int]:
    return Counter(T.factors(x))


def split(sweep: Sweep, counter: Term, divisor: Int) -> tuple[list[Premise], Sweep]:
    """One counter becomes two: its quotient and its remainder."""
    count, factors = sweep.counts[counter], factors_of(divisor)
    whole = factors <= factors_of(count)
    outer_count = T.product((factors_of(count) - factors).elements()) if whole else T.cdiv(count, divisor)
    outer, inner = sweep.counter(outer_count), sweep.counter(divisor, 1)
    changes: dict[Term, Int] = {counter: T.add(T.mul(outer, divisor), inner)}
    positive = [T.le(1, divisor)]
    for term in T.walk([sweep.start, sweep.length, *sweep.guard]):
        if term.op in ("div", "mod") and term.args[0] is counter and factors <= factors_of(term.args[1]):
            rest = T.product((factors_of(term.args[1]) - factors).elements())
            if not T.depends_on(rest, counter):
                positive.append(T.le(1, rest))
                above = 0 if rest == 1 else T.mul(T.mod(outer, rest), divisor)
                changes[term] = T.div(outer, rest) if term.op == "div" else T.add(above, inner)
    counts = {other: bound for other, bound in sweep.counts.items() if other is not counter}
    guarded = sweep if whole else replace(sweep, guard=(*sweep.guard, T.lt(counter, count)))
    premise = Premise("each divisor of an index is positive", sweep.exists, T.and_(*positive))
    result = guarded.changed(changes, counts | {outer: outer_count, inner: divisor})
    # Where a divisor is not positive this sweep has no run, so the new one must have none either.
    also = Premise(premise.what, result.exists, substitution(changes)(premise.claim))
    return [premise, also], result


def numbered(sweep: Sweep, number: Term, count: Int) -> tuple[Sweep, Sweep] | None:
    """The counters in `number` matter only through it, so it can be a counter itself.

    That is so if it takes each value below `count` once. The first sweep given is the one that has to show that.
    """
    group = {counter: bound for counter, bound in sweep.counts.items() if T.depends_on(number, counter)}
    others = {counter: bound for counter, bound in sweep.counts.items() if counter not in group}
    own = tuple(test for test in sweep.guard if not any(T.depends_on(test, other) for other in others))
    inner = Sweep(group, own, number, 1, sweep.made)
    counter = sweep.counter(count)
    rest = replace(sweep, guard=tuple(test for test in sweep.guard if test not in own))
    result = rest.changed({number: counter}, {counter: count} | others)
    return None if any(map(result.mentions, group)) or any(map(inner.mentions, others)) else (inner, result)


def permuted(sweep: Sweep, counter: Term, value: Term) -> tuple[list[Premise], Sweep] | None:
    """A counter matters only through `value`, which takes the same values in another order."""
    count = sweep.counts[counter]
    new, other = sweep.counter(count), sweep.counter(count, 1)
    result = sweep.changed({value: new}, {new if old is counter else old: n for old, n in sweep.counts.items()})
    if result.mentions(counter) or T.depends_on(count, counter):
        return None
    exists = [*(test for test in sweep.exists if not T.depends_on(test, counter)), T.lt(counter, count)]
    apart = T.not_(T.eq(value, substitution({counter: other})(value)))
    return [
        Premise("a reordered index stays in its range", exists, T.and_(T.le(0, value), T.lt(value, count))),
        Premise("a reordered index takes no value twice", [*exists, T.lt(other, count), T.lt(counter, other)], apart),
    ], result
