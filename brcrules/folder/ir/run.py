"""What one symbolic run of a tiler found. It is plain data over terms, which every job on a folder reads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...symbolic.terms import Bool, Int, Term
from .inputs import Inputs

Guard = tuple[Bool, ...]  # conditions that hold together


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Check:
    """Wherever the guard holds, the condition must.

    After a `fatal` check fails, C++ gives the program no meaning, so all that the run says later is about the
    cases that pass it. The other checks are about wrapped values, which are followed exactly.
    """

    claim: str
    guard: Guard
    condition: Bool
    place: Place
    says: str  # what is wrong if it fails
    fatal: bool = True
    given: Guard = ()  # what is known to hold under the guard, unless an earlier fatal check fails


@dataclass(frozen=True)
class Branch:
    """One evaluation of a condition in the user's source. `compared` is its operator and two sides, if it has them."""

    place: Place
    column: int
    text: str
    guard: Guard
    condition: Bool
    loop: bool = False
    compared: tuple[str, Int, Int] | None = None
    assigned: int = 0  # how many of the run's `variables` came before it


@dataclass(frozen=True)
class Spot:
    """A comparison, some arithmetic or a call of a rounding helper in the user's source."""

    place: Place
    column: int
    number: int  # among those at this position, of which a macro has many
    op: str
    text: Callable[[], str] = field(compare=False)

    def __hash__(self) -> int:
        return self.place.line << 10 | self.column


class SpotVisit(NamedTuple):
    """One evaluation of a spot, with its operands."""

    spot: Spot
    guard: Guard
    left: Int
    right: Int


@dataclass(frozen=True)
class Gap:
    """Something that is not modelled, or was cut. Nothing is known of the cases that meet the guard."""

    place: Place
    guard: Guard
    reason: str
    given: Guard = ()


@dataclass
class Run:
    """`fields` ends with blockDim, tilingKey and workspace. It means something only where the tiler `accepts`."""

    inputs: Inputs
    accepts: Bool = False
    fields: dict[str, Int] = field(default_factory=dict)
    opaque: dict[str, str] = field(default_factory=dict)  # the fields that have no term, and why
    floats: dict[str, Int] = field(default_factory=dict)  # of those, each choice of constants, as a double's bits
    unknown_floats: set[str] = field(default_factory=set)  # and the rest
    sent: dict[str, Bool] = field(default_factory=dict)  # for every field, where the struct that is sent has it
    wraps: dict[Term, tuple[Int, list[Guard]]] = field(default_factory=dict)  # each with what it wraps, and where
    places: dict[str, Place] = field(default_factory=dict)  # where each field was set
    checks: list[Check] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    visits: list[SpotVisit] = field(default_factory=list)  # only a `WatchedHost` notes them
    gaps: list[Gap] = field(default_factory=list)
    names: dict[Term, str] = field(default_factory=dict)  # the C++ variable that first held a term
    variables: list[tuple[str, Place, Guard, Int]] = field(default_factory=list)  # each assignment, in order
    # What lies in a searching loop speaks of any of its turns, through one of these variables, each below its bound.
    turns: dict[Term, Int] = field(default_factory=dict)
    assumptions: set[str] = field(default_factory=set)
    arrays: dict[object, dict[int, int]] = field(default_factory=dict)  # in each object: offset, and size in bytes
    keeps_state: bool = False  # it changes a global of the user's
    # If it is a list, a number that was never set is any number and no fault. Each use then adds its unknown.
    unset: list[Term] | None = None
    segments: int = 0  # how much work it was
    given_up: bool = False  # it reached a limit on work, and its last gap says which
