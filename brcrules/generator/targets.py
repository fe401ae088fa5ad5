"""What a suite should reach. Every target is read off the pack, by watching it being evaluated."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..dtypes import DTYPES, SIZES
from ..evaluate.host import Evaluation
from ..evaluate.region import Region
from ..evaluate.step import Step
from ..language.graph import Node
from ..language.printer import show
from ..language.syntax import Expr
from ..language.trace import CHECKS
from ..language.types import DTYPE, INT
from ..language.values import as_bool, as_int
from ..symbolic import terms as T
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int, Term
from .goals import BOUNDARY, COUNTEREXAMPLE, EXTRA, RULE, Target
from .kinds import types_of
from .original import CORE, STEP, Operation, Original, has_long_search

_ORDERINGS = ("<", "<=", ">", ">=", "==", "!=")
_DIVISIONS = ("//", "%", "cdiv", "down", "up")
_ARMS = {"min": (0, 1), "max": (0, 1), "clamp": (0, 1, 2)}
_TELLING = {*_ORDERINGS, *_DIVISIONS, *_ARMS, "in", "not in"}


@dataclass(frozen=True)
class SpaceFacts:
    """The targets that depend on the whole space, and not on one frame."""

    axes: tuple[str, ...]  # the fields that pick an axis
    values: Mapping[str, Sequence[int]]  # the fields that have few values
    dtypes: Sequence[str]
    max_elements: int

    @classmethod
    def of(cls, regions: Sequence[Region], dtypes: Sequence[str]) -> SpaceFacts:
        pack, axes, values = regions[0].pack, [], {}
        for name, nodes in pack.fields.items():
            found = [
                (r.host, r.host.values[n.key]) for r in regions for n in nodes if r.host.values.get(n.key) is not None
            ]
            if pack.typer.types[nodes[0].key] != INT:
                continue
            options = [T.values(as_int(value)) for _, value in found]
            if any(value in host.tried and value.hi == len(host.frame.out.dims) - 1 for host, value in found):
                axes.append(name)
            elif None not in options and len(few := {v for some in options for v in some or ()}) <= T.FEW:
                values[name] = sorted(few)
        return cls(tuple(axes), values, dtypes, regions[0].space.max_elements)


class Sightings:
    """The targets in one frame. A case reaches one where any of its conditions holds."""

    def __init__(self, original: Original, scope: SpaceFacts) -> None:
        self.pack, self.scope, self.error = original.pack, scope, original.error
        self.conditions: dict[Target, dict[Bool, None]] = {}
        self.edges: dict[Term, None] = {}  # terms whose changes of value are boundaries
        self.traits: dict[str, Bool] = {}  # what a rare target is worth reaching again with
        self.is_slow = False  # a kernel's checks run over long lists
        seen = set()
        for operation in original.notes.operations:
            if self._is_telling(operation):
                # A function that is called twice with the same arguments adds nothing the second time.
                key = operation.expr, operation.guard, operation.input, *map(id, operation.args)
                if key not in seen:
                    seen.add(key)
                    self._observe(operation)
        self._outcomes(original.host)
        self._shapes(original.host)
        for step in original.steps:
            self._kernel(step)

    def add(self, target: Target, *tests: Bool) -> None:
        conditions = self.conditions.setdefault(target, {})
        if (condition := T.and_(*tests)) is not False:
            conditions[condition] = None

    def reached(self, target: Target) -> Bool:
        """A case that cannot be planned reaches nothing, except for the check that it breaks."""
        somewhere = T.or_(*self.conditions.get(target, ()))
        return (
            somewhere
            if target.kind == COUNTEREXAMPLE and target.outcome in CHECKS
            else T.and_(somewhere, T.not_(self.error))
        )

    def _kernel(self, step: Step) -> None:
        self._rules(step.trace)
        if step.cores is not None:
            self._edge(step.cores)
        if step.steps is not None and isinstance(CORE, Term) and isinstance(STEP, Term):
            self._edge(Rewriter({CORE: 0, STEP: 0})(step.steps))  # where the first core gets one more step
        slow = has_long_search(check.broken for check in step.trace.checks)
        self.is_slow |= slow
        for check in () if slow else step.trace.checks:
            self.add(Target(EXTRA, f"the kernel `{step.kernel.key}` breaks", check.name), check.broken)
        # A stale slot, or a wrong offset between tiles, shows only once a core has gone on from its first tile.
        for attempt in step.trace.attempts:
            target = Target(EXTRA, f"rule {attempt.node.name}", f"after the first core and step {_whom(attempt.input)}")
            self.add(target, attempt.fires, T.lt(0, CORE), T.lt(0, STEP))

    def _outcomes(self, host: Evaluation) -> None:
        for node in self.pack.of_kind("rule"):  # also those that are never tried here
            for i in range(len(host.frame.inputs)) if node.decl.params else [None]:
                self.add(rule_target(node, i), False)
        self._rules(host)
        for node in self.pack.of_kind("reject"):
            fires = (attempt.fires for attempt in host.rejects if attempt.node is node)
            self.add(Target(RULE, f"reject {node.name}", "", str(node.decl.span)), T.or_(*fires))
        for node in self.pack.of_kind("invariant"):
            broken = (claim.broken for claim in host.invariants if claim.node == node.key)
            self.add(Target(COUNTEREXAMPLE, "breaks", node.name, str(node.decl.span)), T.or_(*broken))
        for check in host.checks:
            self.add(Target(COUNTEREXAMPLE, "breaks", check.name), check.broken)

    def _rules(self, run: Evaluation) -> None:
        for attempt in run.attempts:
            self.add(rule_target(attempt.node, attempt.input), attempt.fires)

    def _shapes(self, host: Evaluation) -> None:
        out, inputs, rank = host.frame.out, host.frame.inputs, len(host.frame.out.dims)
        planned = T.and_(*host.guard, not host.stopped)
        self.add(Target(BOUNDARY, "the output", f"has rank {rank}"), planned)
        self.add(Target(BOUNDARY, "the output", "has one element"), T.eq(out.numel, 1))
        self.add(Target(BOUNDARY, "the output", "is empty"), T.eq(out.numel, 0))
        self.add(Target(BOUNDARY, "there are", f"{len(inputs)} inputs"), planned)
        for x in inputs:
            self.add(
                Target(BOUNDARY, f"input {x.index}", "has one element, and the output more"),
                T.eq(x.numel, 1),
                T.lt(1, out.numel),
            )
            for name in self.scope.dtypes:
                self.add(Target(BOUNDARY, "an input", f"is {name}"), planned, T.eq(x.dtype, DTYPES.index(name)))
            if len(inputs) > 1:
                alone = T.and_(*(T.eq(T.or_(*y.broadcast), y is x) for y in inputs))
                self.traits[f"only input {x.index} broadcast"] = alone
        # Extents of 1, and equal ones, hide a slip in an index or in a product over the axes.
        unlike = (T.and_(T.lt(1, d), T.not_(T.eq(d, out.dims[k - 1]))) for k, d in enumerate(out.dims))
        self.traits["three or more unlike axes"] = T.and_(rank > 2, *unlike)
        for size in sorted({SIZES[name] for name in self.scope.dtypes}):
            self.traits[f"{size}-byte elements"] = T.eq(out.size, size)
        widest = max(SIZES[name] for name in self.scope.dtypes)
        for unit, amount, most in (("elements", out.numel, 1), ("bytes", T.mul(out.numel, out.size), widest)):
            for bits in (bits for bits in (31, 32) if self.scope.max_elements * most >= 1 << bits):
                self._edge(T.le(1 << bits, amount), T.lt(1 << bits, amount))
                near = 1 << bits - 8
                for side, low, high in (("just under", -near, -1), ("exactly", 0, 0), ("just over", 1, near)):
                    inside = T.within(amount, (1 << bits) + low, (1 << bits) + high)
                    self.add(Target(BOUNDARY, "the output", f"has {side} 2^{bits} {unit}"), planned, inside)
        for name, values in self.scope.values.items():
            where, value = host.field(name)
            for option in values:
                self.add(
                    Target(BOUNDARY, name, f"is {option}"), planned, where, value is not None and T.eq(value, option)
                )
        for name in self.scope.axes:
            where, value = host.field(name)
            if value is not None:
                self._axis(host, name, T.and_(planned, where), as_int(value))

    def _axis(self, host: Evaluation, name: str, where: Bool, axis: Int) -> None:
        """Each axis that a field can pick, and each place of an input's only broadcast axis beside it."""
        rank = len(host.frame.out.dims)
        for k in range(rank):
            self.add(Target(BOUNDARY, name, f"is {k} at rank {rank}"), where, T.eq(axis, k))
        for attempt in host.attempts:
            for depth in range(1, rank + 1):
                target = Target(EXTRA, f"rule {attempt.node.name}", f"with {depth} axes from {name} on")
                self.add(target, where, attempt.fires, T.eq(axis, rank - depth))
        for x in host.frame.inputs:
            for k in range(rank):
                alone = T.and_(where, *(flag if j == k else T.not_(flag) for j, flag in enumerate(x.broadcast)))
                end = (
                    "first axis"
                    if k == 0
                    else "last axis"
                    if k == rank - 1
                    else "last axis but one"
                    if k == rank - 2
                    else "a middle axis"
                )
                for side, test in (
                    ("well before", T.lt(k + 1, axis)),
                    ("just before", T.eq(axis, k + 1)),
                    ("at", T.eq(axis, k)),
                    ("just after", T.eq(axis, k - 1)),
                    ("well after", T.lt(axis, k - 1)),
                ):
                    self.add(Target(BOUNDARY, f"input {x.index}", f"is broadcast only {side} {name}"), alone, test)
                    self.add(Target(EXTRA, f"input {x.index}", f"is broadcast only {side} {name} ({end})"), alone, test)

    def _edge(self, *terms: Int) -> None:
        self.edges.update(dict.fromkeys(term for term in terms if isinstance(term, Term)))

    @staticmethod
    def _is_telling(operation: Operation) -> bool:
        return operation.expr.kind in ("and", "or") or operation.expr.value in _TELLING

    def _observe(self, operation: Operation) -> None:
        expr, args, result, in_kernel = operation.expr, operation.args, operation.result, operation.in_kernel
        types, name = types_of(self.pack), expr.value
        # An invariant's tight spots are targets. Its other parts decide nothing that a tiler does.
        in_claim = self.pack.nodes[operation.node].kind in ("invariant", "assume")
        outcomes: list[tuple[str, str, Bool]]
        if expr.kind in ("and", "or"):
            outcomes = [] if in_claim else _clauses(expr, [as_bool(arg) for arg in args], operation.input)
        elif name in _ORDERINGS and types.get(expr.args[0]) == INT:
            a, b = map(as_int, args)
            if not in_kernel:
                self._edge(T.le(a, b), T.lt(a, b))
            sides = EXTRA if in_claim or in_kernel else BOUNDARY
            outcomes = [(EXTRA if in_kernel else BOUNDARY, "with both sides equal", T.eq(a, b))]
            for side, low, high in (("below", a, b), ("above", b, a)):
                outcomes += [(sides, f"with the left side {side}", T.lt(low, high))]
                outcomes += [(EXTRA, f"with the left side one {side}", T.eq(T.add(low, 1), high))]
        elif in_claim or in_kernel:
            return
        elif name in _DIVISIONS:
            a, b = map(as_int, args)
            self._edge(T.div(a, b))
            rest = T.mod(a, b)
            outcomes = [(BOUNDARY, "divides exactly", T.eq(rest, 0)), (BOUNDARY, "is one over", T.eq(rest, 1))]
            outcomes += [(BOUNDARY, "is one under", T.and_(T.lt(0, rest), T.eq(T.add(rest, 1), b)))]
        elif name in _ARMS:
            self._edge(*(T.le(as_int(args[0]), as_int(other)) for other in args[1:]))
            alone = (T.and_(*(T.not_(T.eq(result, args[j])) for j in _ARMS[name] if j != k)) for k in _ARMS[name])
            outcomes = [(BOUNDARY, f"gives `{show(arm)}`", test) for arm, test in zip(expr.args, alone)]
        elif name in ("in", "not in") and types.get(expr.args[0]) == DTYPE:
            outcomes = [(BOUNDARY, f"for {dtype}", T.eq(args[0], DTYPES.index(dtype))) for dtype in self.scope.dtypes]
        else:
            return
        subject, place = _shown(expr)
        guard = T.and_(*operation.guard)
        for kind, outcome, test in outcomes:
            self.add(Target(kind, subject, outcome, place), guard, test)


def rule_target(rule: Node, whom: int | None) -> Target:
    return Target(RULE, f"rule {rule.name}", _whom(whom), str(rule.decl.span))


@lru_cache(maxsize=4096)
def _shown(expr: Expr) -> tuple[str, str]:
    return f"`{show(expr)}`", str(expr.span)


def _clauses(expr: Expr, clauses: Sequence[Bool], whom: int | None) -> list[tuple[str, str, Bool]]:
    """Each clause deciding alone, and none doing so. Those after one that is known to decide do not count."""
    neutral: Iterable[Bool] = clauses if expr.kind == "and" else map(T.not_, clauses)
    passed, (usual, odd) = list(neutral), ("true", "false") if expr.kind == "and" else ("false", "true")
    outcomes = [(BOUNDARY, f"with every clause {usual} {_whom(whom)}".strip(), T.and_(*passed))]
    for k, clause in enumerate(expr.args):
        alone = k < len(passed) and T.and_(*passed[:k], T.not_(passed[k]), *passed[k + 1 :])
        outcomes.append((BOUNDARY, f"with only {_shown(clause)[0]} {odd} {_whom(whom)}".strip(), alone))
    return outcomes


def _whom(index: int | None) -> str:
    return "" if index is None else f"for input {index}"
