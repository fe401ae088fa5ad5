"""What has been proved in one setting so far, and the cases into which a goal can be split there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..symbolic import terms as T
from ..symbolic.cases import Context, options_of
from ..symbolic.naming import subject_of, without_not
from ..symbolic.terms import Bool, Int, Term
from .encode import Encoder
from .intervals import Intervals
from .obligations import Setting
from .premises import Orders, Premises
from .support import NOTHING, Lemma, Support
from .view import View


class Knowledge:
    """Every term that it is given must be folded by the setting's naming already."""

    def __init__(self, setting: Setting) -> None:
        self.naming, self.encoder = setting.naming, Encoder()
        self.root = Context(setting.facts).assuming(T.and_(*setting.given))
        self.paths, self.choices = self._folded(setting.paths), self._folded(setting.choices)
        self.last_choices = self._folded(setting.last_choices)
        self._common = {without_not(test) for test in self._folded(setting.common)}
        self._lemmas: list[Lemma] = []
        self._rewrites: list[tuple[Lemma, bool]] = []  # the lemmas that cut branches, or else that merge two terms
        self._excluded: list[tuple[frozenset[Bool], Lemma]] = []
        self._views: dict[Context, View] = {}
        self._premises: dict[tuple[object, ...], Premises] = {}
        self._pruned: dict[Context, tuple[Context, Support]] = {}
        self._paths_taken: dict[tuple[Bool, ...], Context] = {}
        self._intervals: dict[Orders, Intervals] = {}

    def _folded(self, terms: Iterable[Term]) -> dict[Term, None]:
        return dict.fromkeys(term for term in map(self.naming.fold, terms) if isinstance(term, Term))

    def learn(self, lemma: Lemma) -> None:
        self._lemmas.append(lemma)

    def exclude(self, lemma: Lemma) -> None:
        """The lemma's claim never fails, so a goal whose hypotheses say that it does needs no proof."""
        conditions = (*lemma.guard, T.not_(lemma.claim))
        self._excluded.append((frozenset(part for test in conditions for part in T.conjuncts(test)), lemma))

    def rewrite_with(self, lemma: Lemma, merges: bool) -> None:
        """From now on, cut each branch that the lemma rules out, or write the sides of its equation as one."""
        self._rewrites.append((lemma, merges))
        self._premises.clear()
        self._pruned.clear()

    @contextmanager
    def scope(self, choices: Iterable[Term] = (), first: bool = True) -> Iterator[None]:
        """Within it there are further choices, to be taken first or last. What is learnt in it is forgotten after."""
        outer, lemmas, rewrites = self.choices, len(self._lemmas), len(self._rewrites)
        self.choices = outer | self._folded(choices) if first else self._folded(choices) | outer
        self._premises.clear()
        try:
            yield
        finally:
            self.choices = outer
            if len(self._rewrites) > rewrites:
                self._pruned.clear()
            del self._lemmas[lemmas:], self._rewrites[rewrites:]
            self._premises.clear()
            self._intervals.clear()
            for view in self._views.values():
                view.forget(lemmas)

    def premises(self, hypotheses: tuple[Bool, ...]) -> Premises:
        """The hypotheses that are worth a case of their own are taken into the case, and the rest stay a guard."""
        if hypotheses not in self._premises:
            (context, support), rest = self._prune(self.root), []
            for test in hypotheses:
                if isinstance(test, Term) and self._makes_case(test):
                    context, more = self._prune(context.assuming(test))
                    support |= more
                else:
                    rest.append(test)
            parts = {part for test in hypotheses for part in T.conjuncts(test)} if self._excluded else set()
            if lemma := next((lemma for conditions, lemma in self._excluded if conditions <= parts), None):
                rest, support = [False], frozenset([lemma])
            if T.NEVER in hypotheses:  # it has no unknown, so no slice would pick it up
                rest, support = [False], NOTHING
            self._premises[hypotheses] = self.within(context, rest, support)
        return self._premises[hypotheses]

    def path_of(self, hypotheses: tuple[Bool, ...]) -> Context:
        """Only what the hypotheses say of the paths. It rests on no lemma."""
        if hypotheses not in self._paths_taken:
            context = self.root
            for test in hypotheses:
                if isinstance(test, Term) and subject_of(test) in self.paths:
                    context = context.assuming(test)
            self._paths_taken[hypotheses] = context
        return self._paths_taken[hypotheses]

    def within(self, context: Context, guard: Sequence[Bool], support: Support = NOTHING) -> Premises:
        if (key := (context, support, *guard)) not in self._premises:
            if context not in self._views:
                self._views[context] = View(context, self.encoder, self.naming, self._lemmas)
            self._premises[key] = Premises(self._views[context], guard, support, self._intervals)
        return self._premises[key]

    def _makes_case(self, test: Term) -> bool:
        subject = subject_of(test)
        return without_not(test) in self._common or subject in self.paths or subject in self.choices

    def _prune(self, start: Context) -> tuple[Context, Support]:
        if start not in self._pruned:
            context, used = start, []
            for lemma, merges in self._rewrites:
                if all(context.simplify(test) is True for test in lemma.guard):
                    narrower = _merged(context, lemma.claim) if merges else context.assuming(lemma.claim)
                    used += [lemma] * (narrower is not context)
                    context = narrower
            self._pruned[start] = context, frozenset(used)
        return self._pruned[start]

    def cases(self, premises: Premises, roots: Sequence[Bool], selectors: Iterable[Term]) -> list[Premises]:
        """One for each value of the last selector that the roots still depend on; none if there is no such selector."""
        context = premises.context
        left = [(selector, term) for selector in selectors if isinstance(term := context.simplify(selector), Term)]
        seen = self.reached(context, roots) if left else set()
        for selector, term in reversed(left):
            if term in seen:
                cases = (self._prune(context.assuming(T.eq(selector, value))) for value in options_of(term))
                return [self.within(case, premises.given, premises.support | more) for case, more in cases]
        return []

    def reached(self, context: Context, roots: Sequence[Bool | Int]) -> set[Term]:
        """Every term under the roots, and under the definitions of the named values among them."""
        definitions, seen = self.naming.definitions, set()
        waiting = [root for root in roots if type(root) is Term]
        while waiting:
            term = waiting.pop()
            if term not in seen:
                seen.add(term)
                operands = (context.simplify(definitions[term]),) if term in definitions else term.args
                waiting += [operand for operand in operands if type(operand) is Term]
        return seen


def _merged(context: Context, equation: Bool) -> Context:
    assert isinstance(equation, Term) and equation.op == "eq"
    a, b = map(context.simplify, equation.args)
    if a == b:
        return context
    a, b = (b, a) if not isinstance(b, Term) or b in T.walk([a]) else (a, b)
    return context.merging(b, a) if isinstance(b, Term) else context.assuming(False)
