"""Picks the part of a problem that a goal is likely to need. Leaving facts out can lose a proof, never forge one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .encode import Encoder
from .polynomial import TRUE, Formula, Poly, join, over
from .query import Query

_LARGE = 255  # a goal with a constant above this is about sizes, and needs upper bounds
EVERYTHING = 1000


class Cut(NamedTuple):
    step: int  # how many levels of the kernel's definitions are opened
    host: int  # and of the host's, which the invariants often sum up well enough
    with_guard: bool  # below the goal's own conditions too, not only below the goal


EXACT = Cut(EVERYTHING + 1, EVERYTHING + 1, True)


def slice_of(encoder: Encoder, denial: Formula, guard: Sequence[Formula], facts: Sequence[Formula], cut: Cut) -> Query:
    """The query that is unsatisfiable if the denied goal follows from this much of the guard and the facts."""
    exact = cut == EXACT
    formulas = [denial, *(guard if cut.with_guard else ()), *(facts if exact else ())]
    atoms: set[int] = set()
    opened = {"step": 0, "host": 0}
    waiting = [(formula, opened) for formula in formulas]
    for formula, depths in waiting:
        for atom in sorted(formula.atoms - atoms):
            atoms.add(atom)
            level = encoder.level(atom)
            opens = level == "free" or depths[level] < getattr(cut, level)
            if opens and (definition := encoder.definition(atom)) is not TRUE:
                formulas.append(definition)
                waiting.append((definition, {name: n + (name == level) for name, n in depths.items()}))
    bounded = _largest(denial) > _LARGE or cut.host >= EVERYTHING
    if not exact:
        memo: dict[Formula, Formula] = {}
        others = [*(() if cut.with_guard else guard), *facts]
        others = [fact for fact in others if not atoms.isdisjoint(fact.atoms)]
        weakened = [_within(fact, atoms, memo) for fact in others]
        if bounded:
            weakened += [_at_best(encoder, fact, atoms) for fact in others if fact.op == "ge" and fact.atoms - atoms]
        useful = [f for f in dict.fromkeys(weakened) if f is not TRUE and (bounded or _largest(f) < 1 << 30)]
        formulas += _strongest(encoder, useful)
    return Query(encoder, formulas, bounded, exact)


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
