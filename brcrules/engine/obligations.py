"""What there is to prove, as data: and/or trees of obligations over terms.

A front end builds a `Problem` with a pure function, and asks no solver while it does so. The engine discharges it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..symbolic import terms as T
from ..symbolic.naming import Naming
from ..symbolic.terms import Bool, Term


class Effort(IntEnum):
    """How hard to try. A guess that may well be false gets a glance, and a user's claim gets it all."""

    GLANCE = 0
    FAIR = 1
    ALL = 2


class Use(Enum):
    """What later proofs make of an obligation, once it is proved."""

    NONE = auto()
    LEMMA = auto()  # a fact wherever its hypotheses hold
    PRUNE = auto()  # the same, and each branch that the claim rules out is cut from every term
    MERGE = auto()  # the claim is `T.condition("eq", a, b)`, and one side is written for the other
    SETTLE = auto()  # its `broken` condition is written as false


class Obligation(NamedTuple):
    """Wherever all the hypotheses hold, so does the claim.

    `id` says in words what is shown. Obligations with one id and place tend to yield to the same tactic.
    With `twins`, quotients that can be shown equal are first written as one.
    """

    id: str
    hypotheses: tuple[Bool, ...]
    claim: Bool
    place: str = ""
    effort: Effort = Effort.ALL
    use: Use = Use.NONE
    twins: bool = False

    @property
    def broken(self) -> Bool:
        return T.and_(*self.hypotheses, T.not_(self.claim))


@dataclass(frozen=True)
class AllOf:
    parts: Sequence[Tree]


@dataclass(frozen=True)
class AnyOf:
    """The options are tried in order. With none, there is no proof.

    With `last_is_exact`, the others are only short cuts to the last, so that one says why the whole has failed.
    """

    options: Sequence[Tree]
    last_is_exact: bool = False


@dataclass(frozen=True)
class Argument:
    """A step that is made on paper: if the premises are proved, the conclusion counts as proved."""

    premises: Tree
    conclusion: Obligation


@dataclass(frozen=True, eq=False)
class Later:
    """A tree that is built only if it is needed, as the second option of an AnyOf seldom is."""

    build: Callable[[], Tree]

    @cached_property
    def tree(self) -> Tree:
        return self.build()


Tree: TypeAlias = "Obligation | AllOf | AnyOf | Argument | Later"


class Topic(NamedTuple):
    """A claim of a report, or the part of it that concerns one place."""

    claim: str
    part: str = ""


class Task(NamedTuple):
    """A tree that must be proved for its topic to hold. With no topic, it is only a help to the tasks after it.

    It is `exact` if the topic is false wherever an obligation is. An argument that can fail for other reasons is not.
    """

    topic: Topic | None
    tree: Tree
    exact: bool = True


@dataclass(frozen=True)
class Scope:
    """Tasks whose lemmas are of no use to the tasks after them. `choices` add to those of the setting."""

    tasks: Sequence[Task]
    choices: Sequence[Term] = ()


@dataclass(frozen=True)
class Setting:
    """What holds throughout a problem, and hints on how to split it into cases. The hints cannot affect a verdict.

    `paths` are conditions, or terms with few values, that are always taken case by case. `choices` are taken so
    only if need be, the last first, and `last_choices` only for a claim that gets all effort. `common` are
    conditions that nearly every obligation has among its hypotheses.
    A proof that never looks into the definition of a value in `naming` survives an edit to it.
    """

    facts: Sequence[Bool]
    paths: Sequence[Term] = ()
    choices: Sequence[Term] = ()
    last_choices: Sequence[Term] = ()
    common: Sequence[Term] = ()
    naming: Naming = field(default_factory=Naming)
    given: Sequence[Bool] = ()  # further facts, which are also used to simplify every term


@dataclass(frozen=True)
class Problem:
    """The tasks are taken in order, so that each can use the lemmas of those before it, and never its own."""

    setting: Setting
    tasks: Sequence[Task | Scope]
