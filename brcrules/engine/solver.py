"""Asks Z3. Limits count the solver's own steps, not seconds, so a slow machine gives the same verdicts."""

from __future__ import annotations

import json
import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

import z3

from .budget import Budget
from .cache import Cache, code_digest, digest
from .multiplication import Laws
from .query import Query, text_of
from .session import Session, ctrl_c_held, declarations

FEW_ROUNDS, MANY_ROUNDS = 8, 25
SLICE_STEPS, EXACT_STEPS = 150_000, 1_500_000
_LINEAR_STEPS = 400_000
_ROUND_COST = 20_000  # a round of laws takes about as long as this many nonlinear steps
_PROBE_STEPS = 10_000
_MOST_PRODUCTS = 200
_BACKSTOP_MS = 30_000  # Z3 does not count all of its nonlinear work; a result cut short by this is not stored
_SESSION_QUERIES = 100  # Z3 keeps something of each query, and slows down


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
        self.version = digest(z3.get_full_version(), code_digest("engine/*.py"), seed)
        self._sessions: dict[int, Session] = {}

    def is_late(self) -> bool:
        """Whether the deadline has passed. A caller that asks gives something up for it, so that is noted."""
        late = time.process_time() > self.deadline
        self.timed_out |= late
        return late

    def linear(self, query: Query, rounds: int, budget: Budget) -> Answer:
        """With each product an unknown of its own. `sat` means that the query has a true model; no values are given."""
        key = digest(self.version, "linear", rounds, query.text)
        verdict, _, laws = self._answer(key, budget, lambda pressed: self._refine(query, rounds, pressed)).partition(
            "\n"
        )
        if verdict not in ("sat", "unsat"):
            budget.spend(rounds * _ROUND_COST)
            return Answer("unknown", key)
        if verdict == "unsat" and self.keep:
            text = f"{query.text}; laws of multiplication\n{laws}"
            self.proofs[key] = f"(set-logic QF_LIA)\n{declarations(text)}{text}(check-sat)\n"
        return Answer(verdict, key)

    def nonlinear(self, query: Query, steps: int, budget: Budget) -> Answer:
        """The verdict with true products."""
        text = query.with_true_products()
        key = digest(self.version, "nonlinear", steps, text)
        answer = self._answer(key, budget, lambda _: self._solve(text, steps)) if query.is_tame else "unknown"
        verdict, _, values = answer.partition("\n")
        if verdict not in ("sat", "unsat"):
            budget.spend(steps)
            return Answer("unknown", key)
        if verdict == "unsat" and self.keep:
            self.proofs[key] = f"(set-logic QF_NIA)\n{declarations(text)}{text}(check-sat)\n"
        return Answer(verdict, key, dict(json.loads(values)))

    def _answer(self, key: str, budget: Budget, ask: Callable[[list[int]], str]) -> str:
        """A verdict on the first line, and what goes with it on the others."""
        if (answer := self.cache.get(key)) is not None:
            return answer
        if time.process_time() > self.deadline:
            answer, budget.left = "timeout", 0
        else:
            self.calls += 1
            with ctrl_c_held() as pressed:
                answer = ask(pressed)
        if answer.startswith("timeout"):
            self.timed_out = True
        else:
            self.cache.put(key, answer)
        return answer

    def _solve(self, text: str, steps: int) -> str:
        # A session of its own, so that the model does not depend on what was asked before.
        session = self._new_session(steps)
        verdict = session.check(text)
        model = session.model() if verdict == "sat" else {}
        return f"{verdict}\n{json.dumps([(m[0], value) for m, value in model.items()])}"

    def _refine(self, query: Query, rounds: int, pressed: list[int]) -> str:
        """Solve the linear form, adding the laws of multiplication that each model breaks."""
        session, laws, text, added = self._session(_LINEAR_STEPS), None, query.text, ""
        with session.query():
            for number in range(rounds):
                verdict = session.check(text)
                if verdict != "sat" or not query.products:
                    return f"{verdict}\n{added if verdict == 'unsat' else ''}"
                if number == 2 and query.is_tame and self._has_model(query):  # refining would never end
                    return "sat"
                laws = laws or Laws(query)
                found, products = laws.against(session.model())
                if not found:
                    return "sat" if laws.model_is_true() else "unknown"
                if time.process_time() > self.deadline:
                    return "timeout"
                if pressed or len(laws.products) > _MOST_PRODUCTS:
                    break
                text = "".join([*map(query.bounds, products), *(f"(assert {text_of(law)})\n" for law in found)])
                added += text
        return "unknown"

    def _has_model(self, query: Query) -> bool:
        session = self._session(_PROBE_STEPS)
        with session.query():
            return session.check(query.with_true_products()) == "sat"

    def _session(self, steps: int) -> Session:
        if steps not in self._sessions or self._sessions[steps].queries >= _SESSION_QUERIES:
            self._sessions[steps] = self._new_session(steps)
        return self._sessions[steps]

    def _new_session(self, steps: int) -> Session:
        left = 1000 * (self.deadline - time.process_time())
        if steps == _LINEAR_STEPS:
            # Z3 counts all of its linear work, and a timer costs each check a thread's wake-up. But with large
            # numbers a step is slow, so a deadline needs one. The session serves many queries, so it gets a share.
            return Session(steps, None if left == math.inf else int(max(1000, left / 4)), self.seed)
        return Session(steps, int(max(1000, min(_BACKSTOP_MS, left))), self.seed)
