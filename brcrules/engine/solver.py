"""Asks Z3. Budgets count the solver's own steps, not seconds, so a verdict is the same on every machine."""

from __future__ import annotations

import json
import math
import re
import signal
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import current_thread, main_thread
from typing import Any, NamedTuple

import z3

from ..symbolic.polynomial import Monomial
from .budget import Budget
from .cache import Cache, code_digest, digest
from .multiplication import Laws
from .query import Query, declare, text_of

FEW_ROUNDS, MANY_ROUNDS = 8, 25
SLICE_STEPS, EXACT_STEPS = 150_000, 1_500_000
_LINEAR_BUDGET = 400_000
_ROUND_COST = 20_000  # a round of lemmas takes about as long as this many nonlinear steps
_PROBE_BUDGET = 10_000
_MOST_PRODUCTS = 200
_BACKSTOP_MS = 30_000  # Z3 does not count all of its nonlinear work; a result cut short by this is not stored


class Answer(NamedTuple):
    verdict: str  # unsat, sat or unknown
    key: str  # of the query
    values: Mapping[int, int] = {}  # of its atoms, in a model with true products


class Solver:
    """With `keep`, `proofs` gathers the text of each query that was shown unsatisfiable, by its key."""

    def __init__(self, cache: Cache | None = None, seed: int = 0, keep: bool = False) -> None:
        self.cache, self.seed, self.keep = cache or Cache(), seed, keep
        self.proofs: dict[str, str] = {}
        self.calls = 0  # queries that the cache could not answer
        self.deadline = math.inf  # in this process's CPU time; after it, only the cache gives answers
        self.timed_out = False
        self.habits: dict[object, Counter[object]] = {}  # for each kind of goal, how each tactic has done lately
        self.version = digest(z3.get_full_version(), code_digest("engine/multiplication.py", "engine/solver.py"), seed)

    def linear(self, query: Query, rounds: int, budget: Budget) -> Answer:
        """`sat` means that the query has a true model. There are no values."""
        head = query.declarations(linear=True) + query.text
        key = digest(self.version, "linear", rounds, head)
        answer = self.cache.get(key)
        if answer is None and self._is_late(budget):
            answer = "unknown"
        elif answer is None:
            self.calls += 1
            with _ctrl_c_held() as pressed:
                answer = self._refine(query, head, rounds, pressed)
            self._store(key, answer)
        verdict, _, laws = answer.partition("\n")
        if verdict not in ("sat", "unsat"):
            budget.spend(rounds * _ROUND_COST)
            return Answer("unknown", key)
        if verdict == "unsat" and self.keep:
            self.proofs[key] = f"(set-logic QF_LIA)\n{head}; laws of multiplication\n{laws}(check-sat)\n"
        return Answer(verdict, key)

    def nonlinear(self, query: Query, steps: int, budget: Budget) -> Answer:
        """The verdict with true products."""
        text = query.declarations(linear=False) + query.text
        key = digest(self.version, "nonlinear", steps, text)
        answer = self.cache.get(key)
        if answer is None and (not query.is_tame or self._is_late(budget)):
            answer = json.dumps(["unknown", []])
        elif answer is None:
            self.calls += 1
            with _ctrl_c_held():
                answer = self._solve(text, steps)
            self._store(key, answer)
        verdict, values = json.loads(answer)
        if verdict not in ("sat", "unsat"):
            budget.spend(steps)
            return Answer("unknown", key)
        if verdict == "unsat" and self.keep:
            self.proofs[key] = f"(set-logic QF_NIA)\n{text}(check-sat)\n"
        return Answer(verdict, key, dict(values))

    def _is_late(self, budget: Budget) -> bool:
        if late := time.process_time() > self.deadline:
            self.timed_out, budget.left = True, 0
        return late

    def _store(self, key: str, answer: str) -> None:
        if "timeout" not in answer[:12]:
            self.cache.put(key, answer)

    def _solve(self, text: str, budget: int) -> str:
        solver = self._new(budget)
        solver.from_string(text)
        verdict = self._check(solver)
        model = _model(solver) if verdict == "sat" else {}
        return json.dumps([verdict, [(m[0], value) for m, value in model.items() if len(m) == 1]])

    def _refine(self, query: Query, head: str, rounds: int, pressed: list[int]) -> str:
        """Solve the linear form, adding the laws of multiplication that each model breaks."""
        solver, lemmas, added = self._new(_LINEAR_BUDGET), None, ""
        solver.from_string(head)
        for number in range(rounds):
            verdict = self._check(solver)
            if verdict != "sat" or not query.products:
                return f"{verdict}\n{added if verdict == 'unsat' else ''}"
            if number == 1 and query.is_tame and self._has_model(query):  # refining would never end
                return "sat"
            lemmas = lemmas or Laws(query)
            found, products = lemmas.against(_model(solver))
            if not found:
                return "sat" if lemmas.model_is_true() else "unknown"
            if pressed or len(lemmas.products) > _MOST_PRODUCTS:
                break
            text = "".join(declare(product, linear=True) + query.bounds(product) for product in products)
            text += "".join(f"(assert {text_of(lemma)})\n" for lemma in found)
            solver.from_string(text)
            added += text
        return "unknown"

    def _has_model(self, query: Query) -> bool:
        solver = self._new(_PROBE_BUDGET)
        solver.from_string(query.declarations(linear=False) + query.text)
        return self._check(solver) == "sat"

    def _new(self, budget: int) -> Any:
        # A context of its own, or the answer would depend on what was asked before.
        backstop = max(1000, min(_BACKSTOP_MS, 1000 * (self.deadline - time.process_time())))
        solver = z3.SimpleSolver(ctx=z3.Context())
        solver.set(rlimit=budget, timeout=int(backstop), random_seed=self.seed, ctrl_c=False, relevancy=0)
        return solver

    def _check(self, solver: Any) -> str:
        verdict = str(solver.check())
        if verdict == "unknown" and "timeout" in solver.reason_unknown():
            self.timed_out = True
            return "timeout"
        return verdict


@contextmanager
def _ctrl_c_held() -> Iterator[list[int]]:
    """Raised inside Z3's bindings, the interrupt would be lost in a destructor or turned into another error."""
    pressed: list[int] = []
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt


def _model(solver: Any) -> dict[Monomial, int]:
    # One printed model is far cheaper than a call into Z3 for each value.
    values = re.findall(
        r"\(define-fun x([\d*]+) \(\) \w+\s+(?:\(- (\d+)\)|(\d+)|(true)|false)\)", solver.model().sexpr()
    )
    return {
        tuple(map(int, atoms.split("*"))): -int(negative) if negative else int(positive or bool(true))
        for atoms, negative, positive, true in values
    }
