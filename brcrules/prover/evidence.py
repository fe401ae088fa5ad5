"""What an investigation has learnt so far."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ..engine.obligations import Topic
from .subject import Example, Seen


@dataclass(frozen=True)
class Counterexample:
    example: Example
    message: str
    minimal: bool
    topic: Topic


@dataclass(frozen=True)
class Stuck:
    """Where a proof stopped: the obligation in words, its place, and its domain."""

    what: str
    place: str = ""
    domain: str = ""
    formula: str = ""  # the claim of the obligation, in the subject's own names
    names: tuple[str, ...] = ()  # the named values in that claim


@dataclass
class Evidence:
    """A wanted topic that is neither in `stuck` nor in `broken` is proved in every domain."""

    broken: dict[Topic, Example] = field(default_factory=dict)
    stuck: dict[Topic, Stuck] = field(default_factory=dict)
    doubted: Counter[Topic] = field(default_factory=Counter)  # in how many domains
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)  # the smallest for each claim
    elsewhere: dict[str, list[Counterexample]] = field(default_factory=dict)  # and one for each other place
    witnesses: dict[str, Example] = field(default_factory=dict)
    may_reach: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    cases_tried: int = 0
    queries: dict[Topic, set[str]] = field(default_factory=dict)  # the keys of those that each proof rests on
    proofs: dict[str, str] = field(default_factory=dict)  # the text of each query, by its key
    timed_out: bool = False

    def unreachable(self, name: str) -> bool:
        """Whether a name that was sought is proved out of reach."""
        return name not in self.witnesses and name not in self.may_reach

    @property
    def failed(self) -> list[Topic]:
        return list(self.broken | dict.fromkeys(self.stuck))

    def note(self, example: Example, seen: Seen) -> None:
        self.cases_tried += 1
        for topic in seen.broken:
            self.broken.setdefault(topic, example)
        for name in sorted(seen.reached):
            self.witnesses.setdefault(name, example)

    def add(self, other: Evidence) -> None:
        """What was found first is kept."""
        self.broken |= other.broken | self.broken
        self.witnesses |= other.witnesses | self.witnesses
        self.stuck |= other.stuck | self.stuck
        self.doubted.update(other.stuck.keys())
        self.counterexamples |= other.counterexamples | self.counterexamples
        self.elsewhere |= other.elsewhere | self.elsewhere
        self.may_reach |= other.may_reach
        self.notes |= other.notes
        self.cases_tried += other.cases_tried
        self.proofs |= other.proofs
        self.timed_out |= other.timed_out
        for topic, keys in other.queries.items():
            self.queries.setdefault(topic, set()).update(keys)
