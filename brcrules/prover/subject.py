"""What an investigation is about: the claims of one pack, or the agreement of two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from .. import limits
from ..case import Case
from ..evaluate.host import Evaluation
from ..evaluate.region import Region
from ..evaluate.row import Row
from ..language.pack import Pack
from ..space import Space
from .solver import Solver
from .survey import Survey, Wanted


@dataclass(frozen=True)
class Example:
    case: Case
    step: tuple[int, int] | None = None  # the core and step of the kernel that the solver pointed at


@dataclass
class Seen:
    """What happened when an example was run."""

    broken: dict[str, str] = field(default_factory=dict)  # each claim that it breaks, with how
    reached: set[str] = field(default_factory=set)
    steps: int = 0  # of evaluation, as `steps_of_plan` counts them


class Subject(Protocol):
    pack: Pack

    def checks_for(self, names: Sequence[str]) -> frozenset[tuple[str, str]]:
        """The arithmetic checks, each with a node, that a proof of these claims needs."""

    def regions(self, space: Space) -> list[Region]: ...

    def survey(self, region: Region, solver: Solver, wanted: Wanted) -> Survey:
        """Prove what can be proved in the region."""

    def observe(self, example: Example, simulated: int = 0) -> Seen:
        """Run the example; its whole kernel too, if that is no more work than `simulated` elements."""

    def needs_simulation(self, name: str) -> bool: ...


def steps_of_plan(row: Row, host: Evaluation | None) -> int:
    """An error that leaves no evaluation has run into a limit, as a long search can."""
    return host.steps if host else limits.EXPANSION_STEPS * (row.status == "error")
