"""What a proof rests on: earlier lemmas, the definitions that it opened, and the solver's queries."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from ..symbolic.terms import Bool, Term


@dataclass(frozen=True, eq=False)
class Lemma:
    """A claim that is proved wherever all of the guard holds."""

    guard: tuple[Bool, ...]
    claim: Bool
    support: Support


# A Term is a named unknown whose definition was opened, and a str is the key of a query.
Support: TypeAlias = "frozenset[Lemma | Term | str]"
NOTHING: Support = frozenset()


def of_all(proofs: Iterable[Support | None]) -> Support | None:
    """The support of several proofs together, or None as soon as one of them is missing."""
    parts = []
    for support in proofs:
        if support is None:
            return None
        parts.append(support)
    return parts[0] if len(parts) == 1 else NOTHING.union(*parts)


def queries_behind(support: Iterable[Lemma | Term | str]) -> set[str]:
    """The queries of a proof, and those of every lemma that it used, however indirectly."""
    seen = set(support)
    waiting = [item for item in seen if isinstance(item, Lemma)]
    while waiting:
        new = waiting.pop().support - seen
        seen |= new
        waiting += [item for item in new if isinstance(item, Lemma)]
    return {item for item in seen if isinstance(item, str)}
