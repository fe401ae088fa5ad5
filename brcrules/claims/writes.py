"""The premises from which every output element is written exactly once.

The stores are runs of the output, one for each core, step and store. The steps of `sweep` rewrite those counters
until the runs plainly follow each other. Which steps will do is read off the terms, and each guess is an option.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, permutations
from typing import Any

from ..engine.obligations import AllOf, AnyOf, Argument, Effort, Later, Obligation, Tree, Use
from ..language.values import Tensor, first_int
from ..symbolic import terms as T
from ..symbolic.expansion import Expansion
from ..symbolic.rewriting import substitution
from ..symbolic.terms import Bool, Int, Term
from . import sweep as S
from .domain import CORE, STEP
from .steps import AnyStep
from .sweep import Premise, Sweep
from .tile import telescoped
from .trail import is_same_place

_MOST_CHANGES = 4  # renumberings and reorderings, one after another
_MOST_GUESSES = 6


def written_once(run: AnyStep, where: Bool, output: Tensor) -> Tree:
    """For one output, which has to be written `where` a condition holds."""
    step, launched = run.step, (*run.launched, *T.conjuncts(where))
    stores = [at for at, written in run.stores() if written.index == output.index]
    never = Obligation(f"the kernel stores `{output.name or 'out'}`", launched, False, run.place)
    if step.instructions is None or step.cores is None or step.steps is None or not stores:
        return never
    search = _Search(run, launched, run.place_of(stores[0]))
    total = run.simplify(output.numel)
    sweeps = list(_sweeps(run, {CORE: run.simplify(step.cores), STEP: run.simplify(step.steps)}, stores))
    plain = [(premises, one) for premises, one in sweeps[:1] if len(one.counts) == 2]
    usual = [search.after(premises, search.in_usual_order(one, total)) for premises, one in plain]
    others = [search.after(premises, Later(partial(search.covers, one, total, False))) for premises, one in sweeps]
    others += [search.after(premises, Later(partial(search.starts_late, one, total))) for premises, one in sweeps]
    others += [search.after(premises, Later(partial(search.in_parts, one, total))) for premises, one in sweeps]
    return AnyOf([*usual, *others, *([] if where is True else [never._replace(effort=Effort.FAIR)])])


def flat_runs_stay_inside(run: AnyStep) -> Iterator[Tree]:
    """Lemmas for stores that go through the output as one long row. Each by itself is hard to bound, but if they
    follow each other, it is enough to bound the last."""
    step, out = run.step, run.frame.out
    if step.cores is None or step.steps is None:
        return
    counts = {CORE: run.simplify(step.cores), STEP: run.simplify(step.steps)}
    targets = [run.moves[at].target for at, _ in run.stores()]
    sizes = dict.fromkeys(
        run.simplify(x.size)
        for x in (*run.frame.inputs, *(target.place for target in targets))
        if isinstance(x, Tensor)
    )
    limits = dict.fromkeys([out.numel, *(T.add(out.numel, T.div(step.allowance, size)) for size in sizes)])
    search = _Search(run, run.launched, run.place)
    for start, length in dict.fromkeys((run.simplify(t.start), run.simplify(t.span)) for t in targets):
        if T.is_local(start) and not any(t.op in ("div", "mod") and T.is_local(t) for t in T.walk([start])):
            sweep = Sweep(counts, (), start, length)
            for limit in limits:
                claim = T.and_(T.le(0, start), T.le(sweep.end, limit))
                lemma = run.in_each_step("a store ends in time", (), claim, run.place, Effort.GLANCE, Use.LEMMA)
                yield AnyOf([lemma, Argument(search.after(S.bounded(sweep, [CORE, STEP], limit)), lemma)])


def cores_keep_apart(run: AnyStep) -> Iterator[Tree]:
    """That no two cores write one element of a workspace."""
    targets = [(at, move.target) for at, move in enumerate(run.moves) if getattr(move.target.place, "scratch", False)]
    other = partial(run.at, T.local("other core", CORE.hi), T.local("other step", STEP.hi))
    for at, ours in targets:
        when, place = run.instructions[at].when, run.place_of(at)
        yield run.in_each_step("its strides run forwards", when, run.moves[at].forwards, place)
        for theirs_at, theirs in targets:
            if is_same_place(ours.place, theirs.place):
                core, start, span, *runs = other(
                    CORE, theirs.start, theirs.span, *run.active, *run.instructions[theirs_at].when
                )
                apart = T.or_(T.le(T.add(ours.start, ours.span), start), T.le(T.add(start, span), ours.start))
                guard = [*when, *runs, T.lt(CORE, core), T.le(1, ours.span), T.le(1, span)]
                yield run.in_each_step("two cores write different parts of a workspace", guard, apart, place)


def _sweeps(run: AnyStep, counts: dict[Term, Int], stores: Sequence[int]) -> Iterator[tuple[list[Premise], Sweep]]:
    """Ways to see the stores of all steps as one sweep."""
    columns: list[list[Any]] = []
    for at in stores:
        target = run.moves[at].target
        rows, pitch = (target.extents[0], target.strides[0]) if len(target.extents) > 1 else (1, 0)
        length = target.extents[-1]
        if run.simplify(pitch) == run.simplify(length):  # rows with no gap are one run
            length, rows = T.mul(T.maximum(rows, 0), T.maximum(length, 0)), 1
        parts = (T.and_(*run.instructions[at].when), target.start, length, rows, pitch)
        when, *shape = map(run.simplify, parts)
        # Stores of one shape that exclude each other, as for each dtype, count as one.
        same = next(
            (c for c in columns if c[1:] == shape and all(T.and_(w, when) is False for w in _options(c[0]))), None
        )
        if same:
            same[0] = T.or_(same[0], when)
        else:
            columns.append([when, *shape])
    ways = list(_joined(counts, [store[:3] for store in columns])) if all(store[3] == 1 for store in columns) else []
    if len(columns) > 1 or not ways:  # each store of a step, and each of its rows, is then a value of a counter
        blank = Sweep(counts, (), 0, 0)
        which = blank.counter(len(columns))
        when, start, length, rows, pitch = (_by_position(which, list(column)) for column in zip(*columns))
        row = blank.counter(rows, 1)
        more = {counter: count for counter, count in ((which, len(columns)), (row, rows)) if count != 1}
        start = start if rows == 1 else T.add(start, T.mul(row, pitch))
        ways.append(([], Sweep(counts | more, tuple(T.conjuncts(when)), start, length, 2)))
    yield from ways
    for premises, sweep in ways:  # an empty store may be anywhere
        if T.bounds(sweep.length)[0] < 1:
            yield premises, replace(sweep, guard=(*sweep.guard, T.le(1, sweep.length)))


def _options(test: Bool) -> Sequence[Bool]:
    return test.args if isinstance(test, Term) and test.op == "or" else [test]


def _joined(counts: dict[Term, Int], stores: list[list[Any]]) -> Iterator[tuple[list[Premise], Sweep]]:
    """The stores of a step follow each other, in their own order or its reverse, and so make one run."""
    every_step, some = Sweep(counts, (), 0, 0).exists, T.or_(*(when for when, _, _ in stores))
    if len(stores) == 1:
        if isinstance(some, Term) and not T.is_local(some):
            yield [Premise("each step stores", every_step, some)], Sweep(counts, (), *stores[0][1:])
        yield [], Sweep(counts, tuple(T.conjuncts(some)), *stores[0][1:])
        return
    for ordered in (stores, stores[::-1]):
        start = first_int([(when, offset) for when, offset, _ in ordered])
        length: Int = 0
        premises = []
        for when, offset, part in ordered:
            follows = T.and_(T.eq(offset, T.add(start, length)), T.le(0, part))
            premises.append(Premise("the stores of a step follow each other", [*every_step, when], follows))
            length = T.add(length, T.ite(when, part, 0))
        if some is not True:
            yield [*premises, Premise("each step stores", every_step, some)], Sweep(counts, (), start, length)
        yield premises, Sweep(counts, tuple(T.conjuncts(some)), start, length)


def _by_position(which: Term, options: list[Any]) -> Any:
    """The option at this position. What they have in common is written once, so that it can be recognised."""
    first = options[0]
    if all(option is first or option == first for option in options):
        return first
    terms = [x for x in options if isinstance(x, Term) and x.op not in ("var", "search")]
    if len(terms) == len(options) and len({(term.op, len(term.args)) for term in terms}) == 1:
        shared: Int = T.BUILD[terms[0].op](*(_by_position(which, list(args)) for args in zip(*(t.args for t in terms))))
        return shared
    if not T.is_bool(first):
        expansion = Expansion(keeps_sums=False)
        gaps = {expansion.normal(T.sub(b, a)) for a, b in zip(options, options[1:])}
        if len(gaps) == 1:
            return T.add(first, T.mul(which, gaps.pop()))
    return first_int([(T.eq(which, k), option) for k, option in enumerate(options)])


class _Search:
    def __init__(self, run: AnyStep, launched: Sequence[Bool], place: str) -> None:
        self.run, self.launched, self.place = run, launched, place
        self.expansion = Expansion(keeps_sums=False)

    def after(self, premises: Iterable[Premise], *then: Tree, effort: Effort = Effort.FAIR) -> Tree:
        launched = self.launched
        needs = (Obligation(what, (*launched, *guard), claim, self.place, effort) for what, guard, claim in premises)
        return AllOf([*needs, *then])

    def in_usual_order(self, sweep: Sweep, total: Int) -> Tree:
        """Core by core, as most kernels go. Trying it first spares them the search."""
        sweep = replace(sweep, start=telescoped(self.run.expansion, sweep.start))
        return self.after(S.chain(sweep, [CORE, STEP], total, False), effort=Effort.ALL)

    def covers(self, sweep: Sweep, total: Int, exactly: bool, changes: int = 0) -> Tree:
        """That the sweep covers each position below `total` once; with `exactly`, and no other."""
        options: list[Tree] = []
        if division := _division_of_a_counter(sweep):
            premises, parts = S.split(sweep, *division)
            options.append(self.after(premises, Later(partial(self.covers, parts, total, exactly, changes))))
        for index in _indices(sweep) if changes < _MOST_CHANGES else ():
            options.append(Later(partial(self._through, sweep, index, total, exactly, changes + 1)))
        if not changes and isinstance(sweep.start, Term) and (factored := self._factored(sweep.start)) is not None:
            scaled = sweep.changed({sweep.start: factored}, sweep.counts)
            options.append(Later(partial(self.covers, scaled, total, exactly, 1)))
        plain = replace(sweep, start=self.expansion.normal(telescoped(self.run.expansion, sweep.start)))
        directly = Later(partial(self._ascending, plain, total, exactly))
        return AnyOf([*options, directly] if division else [directly, *options])

    def starts_late(self, sweep: Sweep, total: Int) -> Tree:
        """As `covers`, where the first steps store nothing, as when a pipeline fills."""
        shifted = S.from_zero(sweep, self.expansion)
        return AnyOf([]) if shifted is sweep else self.covers(shifted, total, False)

    def in_parts(self, sweep: Sweep, total: Int, changes: int = 0) -> Tree:
        """As `covers`, where some runs cover all below a border and the others the rest: a main loop and a tail."""
        options = []
        for test in _forks(sweep) if changes < _MOST_CHANGES else ():
            parts = [S.restricted(sweep, test, holds, self.expansion) for holds in (True, False)]
            options += [Later(partial(self._one_then_other, a, b, total, changes + 1)) for a, b in (parts, parts[::-1])]
        return AnyOf(options)

    def _one_then_other(self, low: Sweep, high: Sweep, total: Int, changes: int) -> Tree:
        border = self.expansion.normal(substitution(dict.fromkeys(high.counts, 0))(high.start))
        if T.is_local(border):
            return AnyOf([])
        high, rest = replace(high, start=T.sub(high.start, border)), T.sub(total, border)
        has_low, has_high, is_above = T.le(1, border), T.le(1, rest), T.le(0, self.expansion.normal(high.start))
        below, above = (_Search(self.run, (*self.launched, has), self.place) for has in (has_low, has_high))
        premises = [
            Premise("a part with no elements stores nothing", [*low.exists, T.le(1, low.length)], has_low),
            Premise("no store of the later part starts too early", [*high.exists, T.le(1, high.length)], is_above),
        ]
        upper = [Later(partial(above.covers, high, rest, False)), Later(partial(above.in_parts, high, rest, changes))]
        return self.after(premises, Later(partial(below.covers, low, border, True)), AnyOf(upper))

    def _factored(self, start: Term) -> Int | None:
        """`a * tile + b * tile` as `(a + b) * tile`, in which the number of the tile can be seen."""
        poly = self.expansion.poly(start)
        scale = tuple(atom for atom in poly.content() if not T.is_local(self.expansion.atoms[atom]))
        if not scale or len(poly.terms) < 2 or start.op == "mul":
            return None
        return T.mul(self.expansion.term(poly.split(scale)[0]), T.product(self.expansion.atoms[a] for a in scale))

    def _through(self, sweep: Sweep, index: Term, total: Int, exactly: bool, changes: int) -> Tree:
        """The ways to make `index` a counter."""
        options: list[Tree] = []
        counters = [counter for counter in sweep.counts if T.depends_on(index, counter)]
        for count in self._counts_for(sweep, index) if len(counters) > 1 else ():
            if pair := S.numbered(sweep, index, count):
                numbering = Later(partial(self.covers, pair[0], count, True, changes))
                options.append(AllOf([numbering, Later(partial(self.covers, pair[1], total, exactly, changes))]))
        for counter in counters:
            if step := S.permuted(sweep, counter, index):
                options.append(self.after(step[0], Later(partial(self.covers, step[1], total, exactly, changes))))
        return AnyOf(options)

    def _counts_for(self, sweep: Sweep, index: Term) -> Iterator[Int]:
        """Guesses at how many values an index takes: what it is compared with, or what was shared among the cores."""
        hints = [self.run.simplify(hint.holds) for hint in self.run.step.trace.hints]
        denied = (test.args[0] for test in (*hints, *sweep.guard) if isinstance(test, Term) and test.op == "not")
        guesses = [test.args[0] for test in denied if test.op == "le" and test.args[1] is index]
        roots = [*sweep.counts.values(), *sweep.guard, index]
        terms = list(T.walk(roots, definitions=lambda term: self.run.simplify(self.run.naming.definitions.get(term))))
        guesses += [term.args[0] for term in reversed(terms) if term.op in ("div", "cdiv", "mod")]
        guesses.append(T.product(count for counter, count in sweep.counts.items() if T.depends_on(index, counter)))
        guesses += [part for term in terms if T.is_local(term) and term.op != "var" for part in term.args]
        usable = (x for x in guesses if isinstance(x, Term) and not x.is_bool and not T.is_local(x))
        return islice(dict.fromkeys(usable), _MOST_GUESSES)

    def _ascending(self, sweep: Sweep, total: Int, exactly: bool) -> Tree:
        """With each counter turned so that the start rises with it."""
        falling = [counter for counter in sweep.counts if self._weight(sweep, counter)[2] < 0]
        turned = [S.mirrored(sweep, total)] if falling and len(falling) == len(sweep.counts) else []
        for counter in falling:
            sweep = S.reversed_counter(sweep, counter)
        sweeps = (replace(one, start=self.expansion.normal(one.start)) for one in (*turned, sweep))
        return AnyOf([Later(partial(self._follow, one, total, exactly)) for one in sweeps])

    def _follow(self, sweep: Sweep, total: Int, exactly: bool) -> Tree:
        """That the runs follow each other: as they are, or once an inner counter has been absorbed into them."""
        counters = sorted(sweep.counts, key=lambda counter: self._weight(sweep, counter)[:2], reverse=True)
        orders = islice(permutations(counters), _MOST_GUESSES)
        chains = [Later(partial(self._chain, sweep, order, total, exactly)) for order in orders]
        longer = [Later(partial(self._absorb, sweep, counter, total, exactly)) for counter in counters[:-4:-1]]
        return AnyOf([*chains, *longer] if len(counters) <= 2 else [*longer, *chains])

    def _chain(self, sweep: Sweep, order: Sequence[Term], total: Int, exactly: bool) -> Tree:
        return self.after(S.chain(sweep, order, total, exactly))

    def _absorb(self, sweep: Sweep, counter: Term, total: Int, exactly: bool) -> Tree:
        ways = list(S.absorbed(sweep, counter, self.expansion))
        if not ways:
            return AnyOf([])
        shared = ways[-1][0]
        options = [
            self.after(needs[len(shared) :], Later(partial(self._follow, one, total, exactly))) for needs, one in ways
        ]
        return self.after(shared, AnyOf(options))

    def _weight(self, sweep: Sweep, counter: Term) -> tuple[int, int, int]:
        """How far a counter moves the start: the extents and the factors in its stride, and that stride's sign."""
        atoms, extents = self.expansion.atoms, set(map(self.run.simplify, self.run.frame.out.dims))
        strides = [
            (
                sum(atoms[atom] in extents for atom in monomial),
                len(monomial) + (abs(factor) > 1),
                1 if factor > 0 else -1,
            )
            for monomial, factor in self.expansion.poly(sweep.start).terms.items()
            if any(atoms[atom] is counter for atom in monomial)
        ]
        return max(strides, default=(len(extents), 0, 1))


def _division_of_a_counter(sweep: Sweep) -> tuple[Term, Int] | None:
    """A counter that the start divides, with its simplest divisor."""
    divisions = [term.args for term in T.walk([sweep.start]) if term.op in ("div", "mod")]
    usable = [(a, b) for a, b in divisions if a in sweep.counts and not T.depends_on(b, a) and b != 1]
    return min(usable, key=lambda pair: S.factors_of(pair[1]).total(), default=None)


def _forks(sweep: Sweep) -> list[Term]:
    """Conditions that may part the runs: which store of a step it is, and what the start chooses by."""
    stores = [T.eq(c, 0) for c, count in sweep.counts.items() if c not in (CORE, STEP) and isinstance(count, int)]
    choices = [term.args[0] for term in T.walk([sweep.start]) if term.op == "ite"][::-1]
    tests = (test for test in dict.fromkeys((*stores, *choices)) if isinstance(test, Term) and T.is_local(test))
    return list(islice(tests, _MOST_GUESSES))


def _indices(sweep: Sweep) -> list[Term]:
    """Parts of the start that may stand for a counter: what it divides or scales, the outermost first."""
    terms = list(T.walk([sweep.start]))[::-1]
    divided = [term.args[0] for term in terms if term.op in ("div", "mod")]
    scaled = [factor for term in terms if term.op == "mul" for factor in term.args]
    added = [part for term in terms if term.op in ("add", "sub") for part in term.args]
    found = (x for x in dict.fromkeys((*divided, *scaled, *added)) if T.is_local(x) and x.op not in ("var", "mul"))
    return list(islice((x for x in found if x is not sweep.start and _hides_a_counter(sweep, x)), _MOST_GUESSES))


def _hides_a_counter(sweep: Sweep, index: Term) -> bool:
    without: Bool = substitution({index: sweep.counter(index)})(sweep.start)
    return any(T.depends_on(index, counter) and not T.depends_on(without, counter) for counter in sweep.counts)
