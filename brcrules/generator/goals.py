"""What a suite aims at, and how it is scored. Nothing here depends on what the suite is made from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..case import Case

KINDS = ("rule", "counterexample", "boundary", "mutant", "kernel_mutant")
RULE, COUNTEREXAMPLE, BOUNDARY, MUTANT, KERNEL_MUTANT = KINDS
MUTANTS = (MUTANT, KERNEL_MUTANT)
EXTRA = "extra"  # worth having if there is room; never proved, counted or listed
STATUSES = ("reached", "missed", "impossible", "undecided")
REJECTED = "must be rejected; "

# A case costs about one for each doubling of its size, so a large one has to earn its place.
WEIGHTS = {
    COUNTEREXAMPLE: 1 << 17,
    RULE: 1 << 15,
    MUTANT: 1 << 14,
    KERNEL_MUTANT: 1 << 14,
    BOUNDARY: 1 << 10,
    EXTRA: 1 << 5,
}
_REASONS = 3


class Target(NamedTuple):
    kind: str
    subject: str
    outcome: str
    place: str = ""

    def __str__(self) -> str:
        return f"{self.subject} {self.outcome}".strip()


@dataclass(frozen=True)
class Goal:
    """A rule, counterexample, boundary, mutant or kernel_mutant (its `kind`), and what became of it.

    `reached`: a case of the suite reaches it, or kills it. `missed`: none does, but a case of the space would.
    `impossible`: it is proved that no case of the space does. `undecided`: neither a case nor a proof was found.
    """

    kind: str
    name: str
    place: str  # in the source, where there is one
    status: str


@dataclass(frozen=True)
class Coverage:
    pack: str
    space: Mapping[str, Any]
    cases: int
    goals: tuple[Goal, ...]

    def counts(self, kind: str) -> dict[str, int]:
        """How many goals of this kind have each status."""
        counted = Counter(goal.status for goal in self.goals if goal.kind == kind)
        return {status: counted[status] for status in STATUSES}

    def to_json(self) -> dict[str, Any]:
        head = {"pack": self.pack, "space": dict(self.space), "cases": self.cases}
        return {**head, "counts": {kind: self.counts(kind) for kind in KINDS}, "goals": [vars(g) for g in self.goals]}


@dataclass(frozen=True)
class Suite:
    """`cases` has each case with its reason, most useful first. `coverage` also counts any cases that it extends."""

    cases: tuple[tuple[Case, str], ...]
    coverage: Coverage


def goals_of(
    targets: Iterable[Target],
    reached: Collection[Target],
    reachable: Collection[Target],
    impossible: Collection[Target],
) -> tuple[Goal, ...]:
    """Each target with its status, by kind. The suite has `reached` some, and a case is known for the `reachable`."""

    def status(target: Target) -> str:
        known = zip(STATUSES, (reached, reachable, impossible))
        return next((name for name, members in known if target in members), "undecided")

    ordered = sorted(targets, key=lambda target: KINDS.index(target.kind))
    return tuple(Goal(target.kind, str(target), target.place, status(target)) for target in ordered)


def describe_target(target: Target) -> str:
    return f"kills the mutant where {target}" if target.kind in MUTANTS else str(target)


def reason_for(targets: list[Target]) -> str:
    """Why a case is there, from the targets that no earlier case reaches: the easiest to read, and one of each kind."""
    order = (COUNTEREXAMPLE, RULE, BOUNDARY, MUTANT, KERNEL_MUTANT, EXTRA)
    main = sorted([t for t in targets if t.kind != EXTRA] or targets, key=lambda t: order.index(t.kind))
    firsts = [next(t for t in main if t.kind == kind) for kind in dict.fromkeys(t.kind for t in main)]
    shown = list(dict.fromkeys([*firsts, *main]))[:_REASONS]
    more = len(main) - len(shown)
    return "; ".join(map(describe_target, shown)) + (f"; and {more} more" if more else "")
