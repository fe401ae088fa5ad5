"""What the prover needs of a subject: a pack, an operator folder, or the agreement of two of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..case import Case
from ..engine.obligations import Problem, Topic
from ..symbolic.terms import Int, Term

# `Topic(UNREACHED, name)` is the claim that no case reaches `name`: a rule, a branch, or whatever a claim speaks of.
# A case that breaks it is a witness, and a claim with no witness is vacuous.
UNREACHED = "<unreached>"
# `Topic(NOTE, text)` is no claim. The prover tries it, and lists the text if it is not proved.
NOTE = "<note>"


@dataclass(frozen=True)
class Example:
    case: Case
    step: tuple[int, int] | None = None  # the core and step of a kernel that the solver pointed at
    claim: str = ""  # the one that it is run for, if any; work that only the others need may be left out


@dataclass
class Seen:
    """What happened when an example was run."""

    broken: dict[Topic, str] = field(default_factory=dict)  # each topic that it breaks, with how
    reached: set[str] = field(default_factory=set)
    work: int = 0  # in steps of evaluation; sampling stops early when cases are slow


class Domain(Protocol):
    """A part of a space in which the subject is one set of terms. `str` of it says which part, for a report."""

    @property
    def rank(self) -> int: ...

    @property
    def empty(self) -> bool:
        """Whether the output of each of its cases has no elements."""

    @property
    def volume(self) -> Int:
        """The product of the output's extents that are not 0. A smaller counterexample has less of it."""

    def has(self, case: Case) -> bool:
        """Whether the parameters of a case of the space are those of this domain. Its shapes do not count."""

    def example(self, values: Mapping[Term, int]) -> Example:
        """The example for these values of the unknowns. One that is left out may take any value."""

    def draw(self, count: int, most: int) -> Iterator[dict[Term, int]]:
        """Up to `count` values for all the unknowns, the same on every run. They meet the domain's facts,
        and have a volume of at most `most`."""


class Subject(Protocol):
    """A subject together with its space."""

    @property
    def most(self) -> int:
        """The largest volume in the space."""

    def domains(self) -> Sequence[Domain]:
        """They cover the whole space, lowest rank first."""

    def usual_domains(self) -> Iterator[Sequence[Domain]]:
        """Parts of the space in which a counterexample tells more, the best first: the defaults, a real chip."""

    def problem(self, domain: Domain, wanted: Callable[[Topic], bool]) -> Problem:
        """All that must be proved in the domain. It is pure, and may leave out the topics that are not wanted."""

    def rests_on(self, claim: str, topic: Topic) -> bool:
        """Whether the claim cannot be proved unless the topic is. That is so of its own topics, too."""

    def needs_simulation(self, claim: str) -> bool:
        """Whether only a run of the whole kernel shows for sure that a case breaks the claim."""

    def observe(self, examples: Iterable[Example], simulated: int = 0) -> Iterator[Seen]:
        """Run each example for real; its whole kernel too, if that is no more work than `simulated` elements."""

    def size(self, case: Case) -> tuple[int, int]:
        """The rank of its domain, and its volume."""

    def smaller(self, case: Case) -> Iterator[Case]:
        """Smaller cases of the space to try in its place, the boldest first."""

    def plainer(self, case: Case) -> Iterator[Case]:
        """Cases of the space that a person would sooner write, each one step nearer to the usual, the boldest first."""
