"""Decides one claim: by cases, on ever larger slices, with what was proved before as lemmas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import combinations, islice, product

from ..symbolic import terms as T
from ..symbolic.polynomial import FALSE, Monomial, Poly
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int, Term
from .budget import Budget
from .flags import Flags
from .knowledge import Knowledge
from .obligations import Effort, Obligation, Setting, Use
from .points import Points
from .premises import Premises
from .query import Query
from .slicing import EVERYTHING, EXACT, Cut, slice_of
from .solver import FEW_ROUNDS, MANY_ROUNDS, SLICE_STEPS, Solver
from .support import NOTHING, Lemma, Support, of_all


class _Tactic(Enum):
    """The ways to prove a goal, besides asking the solver about a slice."""

    TERMWISE = auto()  # bound or cancel the terms of a sum one by one
    FACTORWISE = auto()  # bound each factor of a product by an unknown that it is computed from
    RANGES = auto()  # narrow the ranges, through the definitions of named values
    CHOICES = auto()  # take one of the setting's choices case by case
    QUICK_SIZES = auto()  # the same for a factor with few values, with a glance at each case
    SIZES = auto()  # and with full effort
    BRANCHES = auto()  # take the two sides of a condition in the goal
    PERSIST = auto()  # give the solver more time


_SHALLOW = (Cut(1, 0, False), Cut(2, 0, True), Cut(1, 1, False), Cut(2, 2, False))
_MIDDLE = (Cut(2, 1, True), Cut(4, 0, True), Cut(3, 3, False))
_DEEP = (Cut(4, 2, True), Cut(EVERYTHING, 1, True), Cut(4, 4, True), Cut(EVERYTHING, EVERYTHING, True), EXACT)
_DEEPER: dict[Effort, Sequence[Cut | _Tactic]] = {
    Effort.GLANCE: _MIDDLE,
    Effort.FAIR: (*_MIDDLE, _Tactic.SIZES, *_DEEP, _Tactic.BRANCHES),
    Effort.ALL: (*_MIDDLE, _Tactic.FACTORWISE, _Tactic.SIZES, *_DEEP, _Tactic.BRANCHES, _Tactic.PERSIST),
}
_MOST_BRANCHES, _MOST_LEAVES, _MOST_BOUNDS = 9, 2048, 256
_Tried = dict[str, tuple[Query, Support, str]]  # by its text, each slice that was asked, what it used, and the verdict


class Decider:
    """Proves claims in one setting. With `points`, it gives up on a claim as soon as a sample breaks it."""

    def __init__(self, setting: Setting, solver: Solver, points: Points | None = None, budget: Budget | None = None):
        self.knowledge, self.solver, self.points = Knowledge(setting), solver, points
        self.budget = budget or Budget()
        self.encoder, self.fold = self.knowledge.encoder, setting.naming.fold
        self._fold_all = cache(lambda tests, fold=self.fold: tuple(map(fold, tests)))  # many obligations share them
        self._flags = Flags()
        self._proved: dict[tuple[object, ...], Support] = {}
        self._forbidden: dict[tuple[object, ...], Support | None] = {}
        self._is_false: bool | None = None  # of the obligation in hand, once the points have been asked
        self._in_hand: Sequence[Bool] = ()
        self._leaves = 1  # how many cases there would be, if all were split as far as the one in hand

    def proves(self, hypotheses: Sequence[Bool], claim: Bool, effort: Effort = Effort.ALL, kind: str = "") -> bool:
        """True only if the claim holds wherever the setting's facts and the hypotheses do."""
        return self.holds(Obligation(kind, tuple(hypotheses), claim, effort=effort))

    def holds(self, obligation: Obligation) -> bool:
        """As `proves`, and what is proved is put to the obligation's use."""
        obligation = self.folded(obligation)
        if (support := self.prove(obligation)) is not None:
            self.learn(obligation, support)
        return support is not None

    def folded(self, obligation: Obligation) -> Obligation:
        hypotheses, claim = self._fold_all(obligation.hypotheses), obligation.claim
        if obligation.use is Use.MERGE and isinstance(claim, Term):  # it keeps its sides, even if they are conditions
            return obligation._replace(hypotheses=hypotheses, claim=T.condition("eq", *map(self.fold, claim.args)))
        return obligation._replace(hypotheses=hypotheses, claim=self.fold(claim))

    def learn(self, obligation: Obligation, support: Support) -> Lemma:
        """Put a folded obligation that has been proved to its use."""
        lemma, use = Lemma(obligation.hypotheses, obligation.claim, support), obligation.use
        if use is Use.PRUNE:
            self.knowledge.exclude(lemma)
        if isinstance(lemma.claim, Term) and use is not Use.NONE:
            if use is not Use.MERGE:
                self.knowledge.learn(lemma)
            if use in (Use.PRUNE, Use.MERGE):
                self.knowledge.rewrite_with(lemma, merges=use is Use.MERGE)
        return lemma

    def prove(self, obligation: Obligation) -> Support | None:
        """What a proof of a folded obligation rests on, or None if none was found."""
        premises = self.knowledge.premises(obligation.hypotheses)
        kind = obligation.id and (obligation.id, obligation.place)
        claim = obligation.claim
        if obligation.use is Use.MERGE and isinstance(claim, Term):
            claim = T.eq(*claim.args)
        self._in_hand, self._is_false = (*obligation.hypotheses, T.not_(claim)), None
        if obligation.twins:
            return self._with_twins_merged(premises, claim, kind)
        return self._each_part(premises, claim, obligation.effort, kind)

    def _each_part(self, premises: Premises, claim: Bool, effort: Effort, kind: object) -> Support | None:
        if premises.impossible:
            return premises.support
        parts = T.conjuncts(premises.context.simplify(claim))
        support = of_all(self._by_paths(premises, part, effort, kind) for part in parts)
        return None if support is None else support | premises.support

    def _by_paths(self, premises: Premises, claim: Bool, effort: Effort, kind: object) -> Support | None:
        premises.catch_up()
        if isinstance(claim, Term):
            if claim in premises.known:
                return premises.known[claim]
            if (support := premises.intervals.proves(claim)) is not None:
                return support
        if cases := self.knowledge.cases(premises, [claim, *premises.guard], self.knowledge.paths):
            return of_all(self._each_part(case, claim, effort, kind) for case in cases)
        simpler, reason = self._with_forced_flags(premises, claim)
        if simpler is not claim:
            return of_all([self._each_part(premises, simpler, effort, kind), reason])
        key = (premises.context, claim, *premises.guard)
        if key not in self._proved and (support := self._by_tactics(premises, claim, effort, kind)) is not None:
            self._proved[key] = support
        return self._proved.get(key)

    def _with_forced_flags(self, premises: Premises, claim: Bool) -> tuple[Bool, Support]:
        """The claim with each flag set that one hypothesis decides."""
        used, support = self._flags.within(claim), NOTHING
        forced: dict[Term, bool] = {}
        for test in premises.guard if used else ():
            decided = self._flags.forced(test)
            if decided is None:
                return True, NOTHING
            forced |= decided
            if test.op == "eq" and not T.values(test.args[0]):  # such as two strides, or two sizes
                for flag in sorted(used & self._flags.within(test), key=lambda flag: flag.id):
                    if (reason := self._forbids(premises, test, flag)) is not None:
                        forced[flag], support = False, support | reason
        return (claim, NOTHING) if used.isdisjoint(forced) else (Rewriter(forced)(claim), support)

    def _forbids(self, premises: Premises, test: Term, flag: Term) -> Support | None:
        if (key := (premises.context, test, flag)) not in self._forbidden:
            alone = self.knowledge.within(premises.context, [Rewriter({flag: True})(test), flag])
            self._forbidden[key] = NOTHING if alone.impossible else self._linear(alone, False, Cut(0, 0, True), {})
        return self._forbidden[key]

    def _by_tactics(self, premises: Premises, claim: Bool, effort: Effort, kind: object) -> Support | None:
        if self.encoder.formula(claim, False) is FALSE:  # an identity of polynomials
            return NOTHING
        knowledge = self.knowledge
        cases = knowledge.cases(premises, [claim], knowledge.choices)
        cases = cases or knowledge.cases(premises, premises.guard, knowledge.choices)
        if not cases and effort is Effort.ALL:
            cases = knowledge.cases(premises, [claim], knowledge.last_choices)
        habits: Counter[object] = self.solver.habits.setdefault((kind, bool(cases)), Counter()) if kind else Counter()
        tried: _Tried = {}
        tactics = _tactics_for(claim, effort, bool(cases))
        if isinstance(kind, tuple) and kind[1] is _Tactic.BRANCHES and _Tactic.BRANCHES in tactics:
            tactics.insert(tactics.index(_SHALLOW[2]), tactics.pop(tactics.index(_Tactic.BRANCHES)))  # go on splitting
        for tactic in sorted(tactics, key=lambda tactic: habits[tactic] <= 0):
            if self.budget.used_up:
                break
            calls = self.solver.calls
            if isinstance(tactic, Cut):
                support = self._linear(premises, claim, tactic, tried)
            elif tactic is _Tactic.RANGES:
                support = premises.opened_intervals.proves(claim)
            elif tactic is _Tactic.TERMWISE:
                support = self._termwise(premises, claim, kind and (kind, tactic))
            elif tactic is _Tactic.FACTORWISE:
                support = self._factorwise(premises, claim, kind and (kind, tactic))
            elif tactic is _Tactic.PERSIST:
                support = self._persist(premises, claim, tried)
            elif parts := cases or knowledge.cases(premises, [claim], self._selectors(premises, claim, tactic)):
                each = Effort.GLANCE if tactic is _Tactic.QUICK_SIZES else effort
                support = self._each_case(parts, claim, each, kind and (kind, tactic), is_choice=bool(cases))
                if support is None and tactic in (_Tactic.SIZES, _Tactic.BRANCHES) and habits[tactic] <= 0:
                    break  # each case has had all the other tactics
            else:
                continue
            if support is not None:
                if tactic not in (EXACT, _Tactic.PERSIST):  # these fit one setting only, so they stay the last resort
                    habits[tactic] = max(1, min(3, habits[tactic] + 1))
                return support
            habits[tactic] -= self.solver.calls > calls  # a failure that the cache knew costs nothing
            if isinstance(tactic, Cut) and self._sample_breaks_it():
                break
        return None

    def _each_case(
        self, cases: Sequence[Premises], claim: Bool, effort: Effort, kind: object, is_choice: bool
    ) -> Support | None:
        """Splits inside splits multiply, and no budget counts the cases that succeed, so their number has a limit."""
        self.budget.count_cases(len(cases))
        outer = self._leaves
        self._leaves *= 1 if is_choice else len(cases)
        try:
            if self._leaves > _MOST_LEAVES:
                return None
            return of_all(self._each_part(case, claim, effort, kind) for case in cases)
        finally:
            self._leaves = outer

    def _sample_breaks_it(self) -> bool:
        if self._is_false is None:
            self._is_false = self.points is not None and self.points.where(self._in_hand) is not None
        return self._is_false

    def _linear(self, premises: Premises, claim: Bool, cut: Cut, tried: _Tried) -> Support | None:
        premises.catch_up()
        query, used = slice_of(premises, self.encoder.formula(claim, False), premises.facts, cut)
        if query.text in tried:
            return None
        answer = self.solver.linear(query, FEW_ROUNDS, self.budget)
        tried[query.text] = query, used, answer.verdict
        return used | {answer.key} if answer.verdict == "unsat" else None

    def _termwise(self, premises: Premises, claim: Bool, kind: object) -> Support | None:
        """A sum is below a huge limit if each of its terms is below an equal share of it."""
        formula = self.encoder.formula(claim)
        if formula.op == "eq":
            return self._by_coefficients(premises, formula.poly, kind)
        terms = {m: factor for m, factor in formula.poly.terms.items() if m}
        limit = formula.poly.terms.get((), 0)
        if formula.op != "ge" or len(terms) < 2 or limit < 1 << 30:
            return None
        share = limit // sum(map(abs, terms.values()))
        parts = (T.le(self.encoder.term(Poly({m: 1 if factor < 0 else -1})), share) for m, factor in terms.items())
        return of_all(self._each_part(premises, part, Effort.GLANCE, kind) for part in parts)

    def _factorwise(self, premises: Premises, claim: Bool, kind: object) -> Support | None:
        """A product is within a constant limit if no factor is negative, and the product of their bounds is."""
        if not isinstance(claim, Term) or claim.op != "le":
            return None
        low, high = claim.args
        shown = cache(lambda part: self._each_part(premises, part, Effort.FAIR, kind))
        factors = T.factors(high if isinstance(low, int) and low <= 0 else low if isinstance(high, int) else 1)
        if len(factors) < 2:
            return None
        signs = [T.le(0, factor) for factor in factors]
        if isinstance(low, int):
            return of_all(map(shown, signs))
        for bounds in islice(product(*(self._bounds_for(premises, factor) for factor in factors)), _MOST_BOUNDS):
            enough = T.le(T.product(bounds), high) is True
            if enough and (support := of_all(map(shown, [*map(T.le, factors, bounds), *signs]))) is not None:
                return support
        return None

    def _bounds_for(self, premises: Premises, factor: Int) -> list[Int]:
        """Guesses: the factor itself, and each extent or parameter under it."""
        terms = sorted(self.knowledge.reached(premises.context, [factor]), key=lambda term: term.id)
        unknowns = (x for x in terms if x.op == "var" and not (x.is_bool or T.is_local(x)))
        return list(dict.fromkeys([factor, *(x for x in unknowns if x not in self.knowledge.naming.definitions)]))

    def _by_coefficients(self, premises: Premises, poly: Poly, kind: object) -> Support | None:
        """A sum is 0 if, for each product of local values in it, the terms that have that product cancel."""
        groups: dict[Monomial, dict[Monomial, int]] = {}
        for monomial, factor in poly.terms.items():
            local = tuple(atom for atom in monomial if T.is_local(self.encoder.atoms[atom]))
            groups.setdefault(local, {})[monomial] = factor
        if len(groups) < 2 or any(len(group) < 2 for group in groups.values()):
            return None
        parts = (T.eq(self.encoder.term(Poly(group)), 0) for group in groups.values())
        return of_all(self._each_part(premises, part, Effort.GLANCE, kind) for part in parts)

    def _persist(self, premises: Premises, claim: Bool, tried: _Tried) -> Support | None:
        """Spend more on the slices that are not known to be too small, unless the claim is plainly false."""
        exact, used = slice_of(premises, self.encoder.formula(claim, False), premises.facts, EXACT)
        if exact.text in tried and tried[exact.text][2] == "sat":
            return None
        answer = self.solver.nonlinear(exact, SLICE_STEPS, self.budget)
        if answer.verdict != "unknown":
            return used | {answer.key} if answer.verdict == "unsat" else None
        for query, used, verdict in sorted(tried.values(), key=lambda attempt: len(attempt[0].text)):
            if verdict != "sat" and not self.budget.used_up:
                answer = self.solver.nonlinear(query, SLICE_STEPS, self.budget)
                if answer.verdict == "unknown":
                    answer = self.solver.linear(query, MANY_ROUNDS, self.budget)
                if answer.verdict == "unsat":
                    return used | {answer.key}
        return None

    def _selectors(self, premises: Premises, claim: Bool, tactic: _Tactic) -> list[Term]:
        """What a tactic may take case by case. The last goes first."""
        if tactic is _Tactic.BRANCHES:
            tests = dict.fromkeys(term.args[0] for term in T.walk([claim]) if term.op == "ite")
            return sorted(tests, key=lambda test: not T.is_local(test)) if len(tests) <= _MOST_BRANCHES else []
        # Such as an element size. Once they are constants, rounding to an alignment is linear.
        terms = sorted(self.knowledge.reached(premises.context, [claim]), key=lambda term: term.id)
        divisors = (term.args[1] for term in terms if term.op in ("div", "cdiv", "mod"))
        factors = (x for term in terms if term.op == "mul" for x in term.args)
        few = [x for x in dict.fromkeys((*divisors, *factors)) if isinstance(x, Term) and x.values and x.lo >= 1]
        return sorted(few, key=lambda x: (len(x.values or ()), -x.id))

    def _with_twins_merged(self, premises: Premises, claim: Bool, kind: object) -> Support | None:
        """First write as one any two quotients or remainders that can be shown equal."""
        unequal: set[tuple[Term, Term]] = set()
        while not premises.impossible and premises.context.simplify(claim) is not True:
            twins = self._alike([*premises.guard, premises.context.simplify(claim)])
            for a, b in (pair for pair in dict.fromkeys(twins) if pair not in unequal):
                support = self._each_part(premises, T.eq(a, b), Effort.GLANCE, kind and (kind, a.op))
                if support is not None:
                    # They are equal only beside the guard, which every later goal keeps.
                    premises = self.knowledge.within(premises.context.merging(b, a), premises.given, support)
                    break
                unequal.add((a, b))
            else:
                break
        return self._each_part(premises, claim, Effort.ALL, kind)

    def _alike(self, roots: Sequence[Bool]) -> Iterator[tuple[Term, Term]]:
        divisions = [t for t in T.walk(roots) if t.op in ("div", "mod", "cdiv") and isinstance(t.args[1], Term)]
        divisions = list(filter(T.is_local, divisions))
        pairs = sorted(combinations(divisions, 2), key=lambda pair: divisions.index(pair[1]))
        pairs = [(a, b) for a, b in pairs if a.op == b.op and a.args[1] is b.args[1]]
        # Equal dividends settle everything that is computed from them, so they go first.
        for x, y in ((a.args[0], b.args[0]) for a, b in pairs):
            apart = list((self.encoder.poly(x) - self.encoder.poly(y)).terms) == [()]
            if not apart and all(isinstance(t, Term) and t not in divisions for t in (x, y)):
                yield (y, x) if y in T.walk([x]) else (x, y)
        yield from pairs


def _tactics_for(claim: Bool, effort: Effort, has_choices: bool) -> list[Cut | _Tactic]:
    """The cheapest first."""
    tactics: list[Cut | _Tactic] = [_Tactic.TERMWISE, *_SHALLOW[:2]]
    # The proof of a claim about the host is likely to open definitions anyway.
    tactics.insert(len(tactics) if T.is_local(claim) else 0, _Tactic.RANGES)
    if effort is Effort.ALL and not has_choices and _is_rounded(claim):
        tactics.append(_Tactic.QUICK_SIZES)
    return [*tactics, *_SHALLOW[2:], *([_Tactic.CHOICES] if has_choices else _DEEPER[effort])]


def _is_rounded(claim: Bool) -> bool:
    """Whether it is about a size in bytes that was rounded to whole blocks."""
    if T.is_local(claim):
        return False
    quotients = (term.args[0] for term in T.walk([claim]) if term.op in ("div", "cdiv"))
    return any(isinstance(factor, Term) and factor.values for dividend in quotients for factor in T.factors(dividend))
