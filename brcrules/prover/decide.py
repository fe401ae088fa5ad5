"""Decides claims about one region: by cases, on ever larger slices, with what was proved before as lemmas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations, takewhile
from typing import Any

from ..case import Case
from ..evaluate.interpreter import options_of
from ..evaluate.region import Region
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .context import Context, flags_in, forced_by_folding, without_not
from .encode import Encoder
from .polynomial import FALSE, Poly
from .query import Query
from .samples import Trial
from .slicing import EVERYTHING, EXACT, Cut, slice_of
from .solver import Solver
from .view import View

# How hard to try. A lemma that may well be false gets a GLANCE; a claim of the pack gets it ALL.
GLANCE, FAIR, ALL = range(3)
_SHALLOW = (Cut(1, 0, False), Cut(1, 1, False), Cut(2, 0, True), Cut(2, 2, False))
_MIDDLE = (Cut(2, 1, True), Cut(4, 0, True), Cut(3, 3, False))
_DEEP = (Cut(4, 2, True), Cut(EVERYTHING, 1, True), Cut(4, 4, True), Cut(EVERYTHING, EVERYTHING, True), EXACT)
_SLICE_BUDGET, _EXACT_BUDGET = 150_000, 1_500_000
_FEW_ROUNDS, _MANY_ROUNDS = 8, 25
_MOST_CASES = 400


class Goal:
    """A claim in a context, with the conditions of its guard that the context has not absorbed."""

    def __init__(self, context: Context, guard: Iterable[Bool], claim: Bool) -> None:
        self.context, self.claim = context, context.simplify(claim)
        self.given = tuple(guard), claim
        parts = [part for test in self.given[0] for part in T.conjuncts(context.simplify(test))]
        self.guard = list(dict.fromkeys(part for part in parts if isinstance(part, Term)))
        self.trivial = context.impossible or self.claim is True or any(part is False for part in parts)
        self.tried: dict[str, tuple[Query, str]] = {}

    def within(self, context: Context) -> Goal:
        return Goal(context, *self.given)


class Decider:
    """`others` are further evaluations in the same region, whose terms the claims may mention."""

    def __init__(self, region: Region, solver: Solver, others: Sequence[Any] = ()) -> None:
        self.region, self.solver, self.encoder = region, solver, Encoder()
        self.root = Context(None, {}, [*region.facts, *_orders(region)])
        if region.empty:
            self.root = self.root.assuming(T.eq(region.frame.out.numel, 0))
        self.paths: dict[Term, None] = {}  # what sections and kernels are chosen by: always taken case by case
        self.choices: dict[Term, None] = {}  # what the lengths of lists depend on: by cases only if need be
        self.absorbed: set[Term] = set()  # conditions that nearly every claim has, and so are worth a context
        for host in (region.host, *others):
            self.choices.update(host.tried)
            self.absorbed.update(without_not(test) for test in (*host.guard, *host.assumed))
            for node in host.pack.of_kind("section", "kernel"):
                tests = T.conjuncts(host.defined.get(node.key, True))
                self.paths.update({_subject(test): None for test in tests if isinstance(test, Term)})
        self.lemmas: list[tuple[tuple[Bool, ...], Bool]] = []
        self._never: list[tuple[tuple[Bool, ...], Bool]] = []
        self._excluded: list[frozenset[Bool]] = []
        self._equal: list[tuple[tuple[Bool, ...], Term, Term]] = []
        self._views: dict[Context, View] = {}
        self._forbidden: dict[tuple[Context, Term, Term], bool] = {}
        self._answers: dict[tuple[Any, ...], bool] = {}

    def proves(self, guard: Sequence[Bool], claim: Bool, effort: int = ALL, kind: object = None) -> bool:
        """True only if the claim holds for every case of the region that meets the guard.

        Goals of one `kind` tend to yield to the same tactic, which is then tried first.
        """
        if self._excluded and any(map({p for test in guard for p in T.conjuncts(test)}.issuperset, self._excluded)):
            return True
        context, rest = self.context(guard)
        parts = T.conjuncts(context.simplify(claim))
        return all(self._by_paths(Goal(context, rest, part), effort, kind) for part in parts)

    def learn(self, guard: Sequence[Bool], claim: Bool) -> None:
        """Keep a claim that has been proved, for later proofs to use."""
        self.lemmas.append((tuple(guard), claim))

    def lemma(self, guard: Sequence[Bool], claim: Bool, effort: int = ALL, kind: object = None) -> bool:
        """Prove a claim part by part, and keep each part that holds."""
        proved = True
        for k, part in enumerate(T.conjuncts(claim)):
            if proved := proved and self.proves(guard, part, effort, kind and (kind, k)):
                self.learn(guard, part)
        return proved

    def forget(self, keep: int) -> None:
        """Drop all but the first `keep` lemmas, once the part of the pack that the others speak of is done."""
        del self.lemmas[keep:]
        self._views.clear()

    def exclude(self, conditions: Sequence[Bool]) -> None:
        """These are proved never to hold together, so a claim that has them all in its guard needs no proof."""
        self._excluded.append(frozenset(part for test in conditions for part in T.conjuncts(test)))

    def rule_out(self, guard: Sequence[Bool], test: Bool) -> None:
        """A test is proved never to hold under this guard, so its branch can be cut from every term."""
        self.learn(guard, T.not_(test))
        self._never.append((tuple(guard), test))

    def equate(self, guard: Sequence[Bool], a: Term, b: Term) -> None:
        """Two terms are proved equal under this guard, so one can be written for the other."""
        self._equal.append((tuple(guard), a, b))

    def context(self, guard: Sequence[Bool]) -> tuple[Context, list[Bool]]:
        """The context for a guard, and the conditions that are left over."""
        context, rest = self._pruned(self.root), []
        for test in guard:
            if isinstance(test, Term) and self._makes_context(test):
                context = self._assume(context, test)
            else:
                rest.append(test)
        return context, rest

    def _makes_context(self, test: Term) -> bool:
        subject = _subject(test)
        return without_not(test) in self.absorbed or subject in self.paths or subject in self.choices

    def _assume(self, context: Context, test: Bool) -> Context:
        return self._pruned(context.assuming(context.simplify(test)))

    def _pruned(self, context: Context) -> Context:
        for guard, test in self._never:
            if all(context.simplify(part) is True for part in guard):
                context = context.assuming(T.not_(context.simplify(test)))
        for guard, *pair in self._equal:
            a, b = map(context.simplify, pair)
            if a != b and all(context.simplify(part) is True for part in guard):
                a, b = (b, a) if not isinstance(b, Term) or b in T.walk([a]) else (a, b)
                context = context.merging(b, a) if isinstance(b, Term) else context.assuming(False)
        return context

    def _cases(self, goal: Goal, selectors: Iterable[Term], everywhere: bool = False) -> list[Goal]:
        """The goal for each value of the last of these selectors that it still depends on; none if there is none."""
        context = goal.context
        left = [s for s in selectors if isinstance(context.simplify(s), Term)]
        seen = set(T.walk([goal.claim, *(goal.guard if everywhere else ())])) if left else set()
        for selector in reversed(left):
            if (term := context.simplify(selector)) in seen:
                return [goal.within(self._assume(context, T.eq(selector, value))) for value in options_of(term)]
        return []

    def _by_paths(self, goal: Goal, effort: int, kind: object) -> bool:
        if goal.trivial:
            return True
        if cases := self._cases(goal, self.paths, everywhere=True):
            return all(self._by_paths(case, effort, kind) for case in cases)
        if (claim := self._with_forced_flags(goal)) is not goal.claim:
            parts = T.conjuncts(claim)
            return all(self._by_paths(Goal(goal.context, goal.guard, part), effort, kind) for part in parts)
        key = (goal.context, goal.claim, *goal.guard)
        if key not in self._answers and self._by_tactics(goal, effort, kind):
            self._answers[key] = True
        return key in self._answers

    def _with_forced_flags(self, goal: Goal) -> Bool:
        """The claim with each flag set that one condition of the guard decides, as a mode does an input's axes."""
        used = flags_in(goal.claim)
        forced: dict[Term, bool] = {}
        for test in goal.guard if used else ():
            forced |= forced_by_folding(test)
            if test.op == "eq" and not T.values(test.args[0]):  # such as two strides, or two sizes
                forced |= {flag: False for flag in used if flag in flags_in(test) and self._forbids(goal, test, flag)}
        result: Bool = T.Rewriter(forced)(goal.claim) if forced else goal.claim
        return result

    def _forbids(self, goal: Goal, test: Term, flag: Term) -> bool:
        if (key := (goal.context, test, flag)) not in self._forbidden:
            alone = Goal(goal.context, [T.Rewriter({flag: True})(test), flag], False)
            self._forbidden[key] = alone.trivial or self._linear(alone, Cut(0, 0, True))
        return self._forbidden[key]

    def _by_tactics(self, goal: Goal, effort: int, kind: object) -> bool:
        if self._view(goal.context).ranged(goal.claim, goal.guard) is True:
            return True
        cases = self._cases(goal, self.choices) or self._cases(goal, self.choices, everywhere=True)
        if not cases and effort == ALL:  # each variant of an operator has plain numbers
            cases = self._cases(goal, [self.region.variant] if isinstance(self.region.variant, Term) else [])
        deeper = (_MIDDLE, [*_MIDDLE, *_DEEP], [*_MIDDLE, "sizes", *_DEEP, "persist"])[effort]
        tactics: list[Any] = ["termwise", *_SHALLOW, *(["cases"] if cases else deeper)]
        habits: Counter[object] = self.solver.habits.setdefault((kind, bool(cases)), Counter()) if kind else Counter()
        tactics.sort(key=lambda tactic: habits[tactic] <= 0)
        for tactic in takewhile(lambda _: self.solver.patience > 0, tactics):
            calls = self.solver.calls
            if tactic == "cases":
                done = all(self._by_paths(case, effort, kind and (kind, "case")) for case in cases)
            elif tactic == "termwise":
                done = self._termwise(goal, GLANCE, kind and (kind, "term"))
            elif tactic == "sizes":
                by_size = self._cases(goal, _few_valued_factors(goal.claim))
                done = bool(by_size) and all(self._by_paths(case, effort, kind and (kind, "size")) for case in by_size)
                if by_size and not done:
                    return False
            elif tactic == "persist":
                done = self._persist(goal)
            else:
                done = self._linear(goal, tactic)
            if done:
                if tactic not in (EXACT, "persist"):  # these fit one region only, so they stay the last resort
                    habits[tactic] = max(1, min(3, habits[tactic] + 1))
                return True
            habits[tactic] -= self.solver.calls > calls  # a failure that the cache knew costs nothing
            if isinstance(tactic, Cut) and self._trial.meets([*goal.context.tests, *goal.guard, T.not_(goal.claim)]):
                break
        return False

    @cached_property
    def _trial(self) -> Trial:
        return Trial(self.region)

    def _query(self, goal: Goal, cut: Cut, lemmas: bool = True) -> Query:
        encode = self.encoder.formula
        view = self._view(goal.context)
        facts = view.formulas(goal.guard) if lemmas else view.own
        return slice_of(self.encoder, encode(goal.claim, False), list(map(encode, goal.guard)), facts, cut)

    def _linear(self, goal: Goal, cut: Cut) -> bool:
        if self.encoder.formula(goal.claim, False) is FALSE:  # an identity of polynomials
            return True
        query = self._query(goal, cut)
        if query.text not in goal.tried:
            goal.tried[query.text] = query, self.solver.linear(query, _FEW_ROUNDS)
        return goal.tried[query.text][1] == "unsat"

    def _termwise(self, goal: Goal, effort: int, kind: object) -> bool:
        """A sum is below a huge limit if each of its terms is below an equal share of it."""
        formula = self.encoder.formula(goal.claim)
        terms = {m: factor for m, factor in formula.poly.terms.items() if m}
        limit = formula.poly.terms.get((), 0)
        if formula.op != "ge" or len(terms) < 2 or limit < 1 << 30:
            return False
        share = limit // sum(map(abs, terms.values()))
        parts = (T.le(self.encoder.term(Poly({m: 1 if factor < 0 else -1})), share) for m, factor in terms.items())
        return all(self._by_paths(Goal(goal.context, goal.guard, part), effort, kind) for part in parts)

    def _persist(self, goal: Goal) -> bool:
        """Spend more on the slices that are not known to be too small, unless the claim is plainly false."""
        exact = self._query(goal, EXACT)
        verdict = goal.tried[exact.text][1] if exact.text in goal.tried else "unknown"
        if verdict == "unknown":
            verdict = self.solver.nonlinear(exact, _SLICE_BUDGET)[0]
        if verdict != "unknown":
            return verdict == "unsat"
        open_queries = sorted((q for q, verdict in goal.tried.values() if verdict != "sat"), key=lambda q: len(q.text))
        return any(
            self.solver.nonlinear(query, _SLICE_BUDGET)[0] == "unsat"
            or self.solver.linear(query, _MANY_ROUNDS) == "unsat"
            for query in open_queries
        )

    def _view(self, context: Context) -> View:
        if context not in self._views:
            self._views[context] = View(context, self.encoder)
        self._views[context].catch_up(self.lemmas)
        return self._views[context]

    def proves_merged(self, guard: Sequence[Bool], claims: Sequence[Bool], kind: object = None) -> bool:
        """As `proves`, but first write as one any two quotients or remainders that can be shown equal."""
        context, rest = self.context(guard)
        unequal: set[tuple[Term, Term]] = set()
        while True:
            if all(Goal(context, rest, claim).trivial for claim in claims):
                return True
            roots = [context.simplify(x) for x in (*rest, *claims)]
            twins = [pair for pair in dict.fromkeys(self._alike(roots)) if pair not in unequal]
            for a, b in twins:
                if self._by_paths(Goal(context, rest, T.eq(a, b)), GLANCE, kind and (kind, a.op)):
                    context = context.merging(b, a)  # sound only beside `rest`, which every goal below keeps
                    break
                unequal.add((a, b))
            else:
                return all(self._by_paths(Goal(context, rest, claim), ALL, kind) for claim in claims)

    def _alike(self, roots: Sequence[Bool]) -> Iterator[tuple[Term, Term]]:
        divisions = [t for t in T.walk(roots) if t.op in ("div", "mod", "cdiv") and isinstance(t.args[1], Term)]
        divisions = list(filter(self.encoder.stepwise, divisions))
        pairs = sorted(combinations(divisions, 2), key=lambda pair: divisions.index(pair[1]))
        pairs = [(a, b) for a, b in pairs if a.op == b.op and a.args[1] is b.args[1]]
        # Equal dividends settle everything that is computed from them, so they go first.
        for x, y in ((a.args[0], b.args[0]) for a, b in pairs):
            apart = list((self.encoder.poly(x) - self.encoder.poly(y)).terms) == [()]
            if not apart and all(isinstance(t, Term) and t not in divisions for t in (x, y)):
                yield (y, x) if y in T.walk([x]) else (x, y)
        yield from pairs

    def solve(self, condition: Bool) -> tuple[Case | None, bool]:
        """A case that the solver says meets the condition, or else whether there is proved to be none.

        Replay the case: a search is only approximated.
        """
        values, none = self.values_where(condition)
        return None if values is None else self.region.case(values), none

    def values_where(self, condition: Bool) -> tuple[dict[Term, int] | None, bool]:
        """Values of the unknowns that meet the condition, or else whether there are proved to be none."""
        waiting = [Goal(*self.context(T.conjuncts(condition)), False)]
        none = True
        for count, goal in enumerate(waiting):
            if goal.trivial:
                continue
            if count < _MOST_CASES and (cases := self._cases(goal, [*self.choices, *self.paths], everywhere=True)):
                waiting += cases
                continue
            if self.solver.patience <= 0:
                return None, False
            query = self._query(goal, EXACT, lemmas=False)
            verdict, values = self.solver.nonlinear(query, _SLICE_BUDGET)
            if verdict == "unknown":
                verdict = "unsat" if self.solver.linear(query, _MANY_ROUNDS) == "unsat" else "unknown"
            if verdict == "unknown":
                verdict, values = self.solver.nonlinear(query, _EXACT_BUDGET)
            if verdict == "sat":
                atoms = {self.encoder.atoms[group[0]]: values[k] for k, group in enumerate(query.groups) if k in values}
                return {term: value for term, value in atoms.items() if term.op == "var"}, False
            none = none and verdict == "unsat"
        return None, none


def _orders(region: Region) -> Iterator[Bool]:
    """How the element sizes and an operator's figures compare, so that a proof need not go through each variant."""
    frame = region.frame
    yield from (T.le(x.size, frame.out.size) for x in frame.inputs)
    if isinstance(region.variant, Term):
        figures = [frame.out.size, *(x.size for x in frame.inputs), *map(region.params.get, region.variants[0].params)]
        variants = [T.Rewriter({region.variant: k}) for k in range(len(region.variants))]
        for a, b in permutations(dict.fromkeys(x for x in figures if isinstance(x, Term) and not x.is_bool), 2):
            if all(T.le(at(a), at(b)) is True for at in variants):
                yield T.le(a, b)


def _few_valued_factors(claim: Bool) -> list[Term]:
    """Such as an element size. Once they are constants, rounding to an alignment is linear."""
    operands = (x for term in T.walk([claim]) if term.op in ("div", "cdiv", "mod") for x in term.args[1:])
    factors = (x for term in T.walk([claim]) if term.op == "mul" for x in term.args)
    few = [x for x in dict.fromkeys((*operands, *factors)) if isinstance(x, Term) and x.values and x.lo >= 1]
    return sorted(few, key=lambda x: (len(x.values or ()), -x.id))  # the last goes first, and settles the most


def _subject(test: Term) -> Term:
    """For `x == constant` where x has few values, x; for any other condition, the condition."""
    test = without_not(test)
    if test.op == "eq" and not isinstance(test.args[1], Term) and test.args[0].values:
        subject: Term = test.args[0]
        return subject
    return test
