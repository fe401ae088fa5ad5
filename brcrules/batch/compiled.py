"""A pack's results for one layout, as a program over arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from ..errors import BrcError
from ..evaluate.fit import fit_claims
from ..evaluate.host import Evaluation, evaluate
from ..language.pack import Pack
from ..language.values import Value, alternatives
from ..symbolic import terms as T
from ..symbolic.arrays import Array, Program
from ..symbolic.terms import Bool
from .groups import Group, GroupLayout

# A longer search is left to one-case evaluation, which knows when the pack has taken too many steps.
_PASSES = 1024
Lookup = Callable[[Any], Array]


def status_of(host: Evaluation) -> tuple[Bool, Bool]:
    """Where a case is an error, and where it is rejected."""
    error = T.or_(*(check.broken for check in host.errors))
    return error, T.and_(T.not_(error), T.or_(*(reject.fires for reject in host.rejects)))


def leaves(value: Value) -> Iterator[Any]:
    if isinstance(value, tuple):
        yield from (leaf for item in value for leaf in leaves(item))
    else:
        yield value


class Compiled:
    """With `names`, only the status and those fields are computed. Without, all that a row holds."""

    def __init__(self, pack: Pack, layout: GroupLayout, names: tuple[str, ...] | None) -> None:
        host = evaluate(pack, layout.frame, symbolic=True)
        self.error, self.rejected = status_of(host)
        # Each form that a field can take, with the condition for it, in the order of a row's plan.
        self.fields = [
            (node, where, form)
            for node in pack.stored
            if (value := host.values.get(node.key)) is not None and (names is None or node.name in names)
            for where, form in alternatives(value, host.defined.get(node.key, True))
        ]
        roots = [self.error, self.rejected, *(x for _, where, form in self.fields for x in (where, *leaves(form)))]
        if names is None:
            self.unusual = T.or_(self.rejected, *(claim.broken for claim in (*host.checks, *fit_claims(host))))
            self.rules = [(attempt.node.name, attempt.fires) for attempt in host.attempts]
            self.invariants = [(claim, claim.broken) for claim in host.invariants]
            self.assumptions = [(claim.name, claim.broken) for claim in host.assumptions]
            roots += [self.unusual, *(test for _, test in (*self.rules, *self.invariants, *self.assumptions))]
        self._roots = roots
        self._program = Program(roots, passes=_PASSES)

    def run(self, group: Group) -> Lookup:
        values = {id(root): value for root, value in zip(self._roots, self._program.run(group.given))}
        return lambda root: values[id(root)]


@lru_cache(maxsize=256)
def _compiled(pack: Pack, layout: GroupLayout, names: tuple[str, ...] | None) -> Compiled | None:
    try:
        return Compiled(pack, layout, names)
    except (BrcError, RecursionError):  # a list whose length these unknowns leave open, for one
        return None


def run_group(pack: Pack, group: Group, names: tuple[str, ...] | None = None) -> tuple[Compiled, Lookup] | None:
    """The program and its values, or None if these cases have to be evaluated one by one."""
    compiled = _compiled(pack, group.layout, names)
    try:
        return (compiled, compiled.run(group)) if compiled else None
    except BrcError:
        return None
