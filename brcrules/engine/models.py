"""Asks the solver for values that meet a condition."""

from __future__ import annotations

from ..symbolic import terms as T
from ..symbolic.polynomial import TRUE
from ..symbolic.terms import Bool
from .budget import Budget
from .decide import Decider
from .points import Point
from .slicing import EXACT, slice_of
from .solver import EXACT_STEPS, MANY_ROUNDS, SLICE_STEPS

_MOST_CASES = 400
_STEPS_TO_ASK, _STEPS_PER_CHARACTER = 8_000, 3  # what even an easy query costs, in a solver of its own


def find(decider: Decider, condition: Bool, budget: Budget | None = None) -> tuple[Point | None, bool]:
    """Values of the unknowns that meet the condition, or else whether there are proved to be none.

    Replay what it finds, because a search is only approximated.
    """
    knowledge, solver, budget = decider.knowledge, decider.solver, budget or decider.budget
    waiting = [knowledge.premises(tuple(T.conjuncts(decider.fold(condition))))]
    none = True
    for count, premises in enumerate(waiting):
        if premises.impossible:
            continue
        selectors = [*knowledge.choices, *knowledge.paths]
        if count < _MOST_CASES and (cases := knowledge.cases(premises, premises.guard, selectors)):
            waiting += cases
            continue
        if budget.used_up:
            return None, False
        query, _ = slice_of(premises, TRUE, premises.own_facts, EXACT)
        budget.spend(_STEPS_TO_ASK + len(query.text) * _STEPS_PER_CHARACTER)
        answer = solver.nonlinear(query, SLICE_STEPS, budget)
        if answer.verdict == "unknown" and solver.linear(query, MANY_ROUNDS, budget).verdict == "unsat":
            continue
        if answer.verdict == "unknown":
            answer = solver.nonlinear(query, EXACT_STEPS, budget)
        if answer.verdict == "sat":
            atoms = {decider.encoder.atoms[query.groups[k][0]]: value for k, value in answer.values.items()}
            return {
                t: value for t, value in atoms.items() if t.op == "var" and t not in knowledge.naming.originals
            }, False
        none = none and answer.verdict == "unsat"
    return None, none
