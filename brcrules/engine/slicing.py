"""Picks the part of a problem that a goal is likely to need. Leaving facts out can lose a proof, never forge one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..symbolic.polynomial import TRUE, Formula, Poly, join, over
from .encode import CHEAP, LOCAL, Encoder
from .premises import Premises
from .query import Query
from .support import NOTHING, Support

_LARGE = 255  # a goal with a constant above this is about sizes, and needs upper bounds
EVERYTHING = 1000


class Cut(NamedTuple):
    local: int  # how many levels are opened of the definitions that depend on a counter
    outer: int  # and of the others, which the lemmas often sum up well enough
    with_guard: bool  # below the goal's own conditions too, not only below the goal


EXACT = Cut(EVERYTHING + 1, EVERYTHING + 1, True)


def slice_of(premises: Premises, denial: Formula, facts: Mapping[Formula, Support], cut: Cut) -> tuple[Query, Support]:
    """The query that is unsatisfiable if the denied goal follows from this much of the premises, and what it uses."""
    exact, encoder, guard = cut == EXACT, premises.view.encoder, premises.guard_formulas
    formulas = [denial, *(guard if cut.with_guard else ()), *(facts if exact else ())]
    atoms: set[int] = set()
    used = list(facts.values()) if exact else []
    waiting = [(formula, 0, 0) for formula in formulas]
    for formula, local, outer in waiting:
        for atom in sorted(formula.atoms - atoms):
            atoms.add(atom)
            level = encoder.level(atom)
            if level == CHEAP or (local < cut.local if level == LOCAL else outer < cut.outer):
                definition, opened = premises.view.definition(atom)
                if definition is not TRUE:
                    formulas.append(definition)
                    used.append(opened)
                    waiting.append((definition, local + (level == LOCAL), outer + (level > LOCAL)))
    bounded = _largest(denial) > _LARGE or cut.outer >= EVERYTHING
    if not exact:
        others = dict.fromkeys(() if cut.with_guard else guard, NOTHING) | dict(facts)
        useful = _about(encoder, others, atoms, bounded)
        kept = _strongest(encoder, list(useful))
        formulas += kept
        used += map(useful.__getitem__, kept)
    return Query(encoder, formulas, bounded, exact), NOTHING.union(*used)


def _about(encoder: Encoder, facts: dict[Formula, Support], atoms: set[int], bounded: bool) -> dict[Formula, Support]:
    """What the facts say of these atoms alone."""
    memo: dict[Formula, Formula] = {}
    near = [fact for fact in facts if not atoms.isdisjoint(fact.atoms)]
    weakened = [(_within(fact, atoms, memo), fact) for fact in near]
    if bounded:
        weakened += [(_at_best(encoder, fact, atoms), fact) for fact in near if fact.op == "ge" and fact.atoms - atoms]
    return {weak: facts[fact] for weak, fact in weakened if weak is not TRUE and (bounded or _largest(weak) < 1 << 30)}


def _largest(formula: Formula) -> int:
    parts = formula.parts if formula.op == "or" else ()
    return max(
        [abs(formula.poly.terms.get((), 0)), *(abs(part.poly.terms.get((), 0)) for part in (*parts, *formula.parts))]
    )


def _within(fact: Formula, atoms: set[int], memo: dict[Formula, Formula]) -> Formula:
    """What the fact says of these atoms alone: a comparison that has any other counts as true."""
    if fact.atoms <= atoms:
        return fact
    if not fact.parts or atoms.isdisjoint(fact.atoms):
        return TRUE
    if fact not in memo:
        memo[fact] = join(fact.op, (_within(part, atoms, memo) for part in fact.parts))
    return memo[fact]


def _at_best(encoder: Encoder, fact: Formula, atoms: set[int]) -> Formula:
    """`product <= limit` with the limit, which is outside the slice, at its highest."""
    inside = Poly({m: factor for m, factor in fact.poly.terms.items() if atoms.issuperset(m)})
    outside = [(m, factor) for m, factor in fact.poly.terms.items() if not atoms.issuperset(m)]
    if any(factor > 0 for m, factor in inside.terms.items() if m):
        return TRUE
    weakened = inside + sum(factor * encoder.range(m)[factor > 0] for m, factor in outside)
    most = sum(factor * encoder.range(m)[1] for m, factor in weakened.terms.items())
    return weakened >= 0 if most < 0 else TRUE


def _strongest(encoder: Encoder, facts: list[Formula]) -> list[Formula]:
    """Drops `b * c <= n` beside `a * b * c <= n`, so that b and c can count as one factor."""
    limits = {}
    for fact in facts:
        negative = [m for m, factor in fact.poly.terms.items() if m and factor < 0]
        if fact.op == "ge" and len(negative) == 1 and fact.poly.terms[negative[0]] == -1:
            limits[fact] = negative[0], fact.poly.key - {(negative[0], -1)}

    def weaker(fact: Formula) -> bool:
        product, limit = limits[fact]
        more = (over(other, product) for other, same in limits.values() if same == limit)
        return any(extra and encoder.range(extra)[0] >= 1 for extra in more)

    return [fact for fact in facts if fact not in limits or not weaker(fact)]
