"""The pack's own evaluation in one frame, with the notes that its targets and mutants are worked out from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from ..batch.compiled import status_of
from ..evaluate.frame import Frame
from ..evaluate.host import Evaluation, RuleAttempt
from ..evaluate.interpreter import Interpreter, Locals
from ..evaluate.region import Region
from ..evaluate.step import Step, evaluate_step, kernels_of
from ..language.graph import Node
from ..language.pack import Pack
from ..language.source import PackError
from ..language.syntax import Expr
from ..language.trace import MOST_OPTIONS, Claim, Guard, NeedsValue, NoValue
from ..language.values import Slot, Tensor, Value
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .tables import Tables

# A kernel is evaluated once for all of these cores and steps.
CORE, STEP = T.var("probe.core", 0, (1 << 16) - 1), T.var("probe.step", 0, (1 << 32) - 1)
_LONG = 1024

# A formula's value, if it has one, and the checks that it can fail, each under the condition for that.
Result: TypeAlias = "tuple[Value | None, dict[Bool, str]]"


class InRegion(Evaluation):
    """Stops at a reject whose test is one of the `facts`, as with empty outputs: nothing after it matters."""

    facts: Collection[Bool] = ()

    def _reject(self, node: Node) -> None:
        super()._reject(node)
        self.stopped |= self.rejects[-1].test in self.facts


class Operation(NamedTuple):
    """A call, an `and` or an `or`, as it was evaluated once."""

    expr: Expr
    args: Sequence[Value]
    result: Value
    guard: Guard
    node: str
    input: int | None  # whom it is about
    in_kernel: bool


@dataclass
class FormulaReading:
    """A formula was evaluated with these locals, wherever one of the `guards` holds."""

    run: Evaluation
    local: Locals
    pins: dict[Term, int]
    searching: bool
    path: Guard  # the conditions of the sections that it is in, which decide what a name stands for
    shared: dict[object, Result | None]  # by all the readings in one frame
    guards: dict[Guard, None] = field(default_factory=dict)
    only_for_claims: bool = True  # it was evaluated for nothing but invariants of the host
    _results: dict[Expr, Result] = field(default_factory=dict)

    @cached_property
    def where(self) -> Bool:
        return T.or_(*(T.and_(*guard) for guard in self.guards))

    def result(self, formula: Expr) -> Result:
        """What a formula would give in this place, and where it would fail which check. Nothing is recorded."""
        if formula not in self._results:
            self._results[formula] = self._evaluated(formula, every_form=False)
        return self._results[formula]

    def in_every_form(self, formula: Expr) -> Result | None:
        """As `result`, for all the kernel's forms in which it reads the same values. None if it needs their lists."""
        run = self.run
        names, keys = _read_by(run.pack, formula)
        values = (*map(self.local.get, names), *map(run.values.get, keys), *map(run.defined.get, keys))
        if (key := (formula, self.path, _identities(values))) not in self.shared:
            try:
                self.shared[key] = self._evaluated(formula, every_form=True)
            except NeedsValue:
                self.shared[key] = None
        return self.shared[key]

    def _evaluated(self, formula: Expr, every_form: bool) -> Result:
        run = object.__new__(type(self.run))
        vars(run).update(vars(self.run))
        run.observer, run.leaves_to_caller = None, lambda need: every_form and need.shapes_list
        run.checks, run.hints, run.tried, run.steps, run.searching = [], [], {}, 0, []
        # With no guard but its path, one evaluation serves for all of the guards.
        run.guard, run.pins = self.path, {} if every_form else dict(self.pins)
        try:
            value: Value | None = run.each_way(lambda: run.eval(formula, self.local))
        except NoValue:
            value = None
        return value, {check.broken: check.name for check in run.errors}


@lru_cache(maxsize=1 << 14)
def _read_by(pack: Pack, formula: Expr) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The locals and the nodes that a formula reads, itself or in the functions that it calls."""
    parts = list(formula.walk())
    keys = {part.value for part in parts if part.kind == "ref"}
    for called in {part.value for part in parts if part.kind == "apply"}:
        for inner in (expr for decl in pack.nodes[called].decl.walk() for expr in decl.exprs()):
            keys.update(_read_by(pack, inner)[1])
    return tuple({part.value for part in parts if part.kind == "local"}), tuple(keys)


class _Notes:
    """The observer that the host and its kernels share."""

    def __init__(self, pack: Pack) -> None:
        self.formulas = _formulas_of(pack)
        self.operations: list[Operation] = []
        self.readings: defaultdict[Expr, dict[object, FormulaReading]] = defaultdict(dict)
        self.shared: dict[object, Result | None] = {}
        self.paths: set[Bool] = set()  # the conditions of the sections so far
        self.in_kernel = False

    def __call__(self, run: Interpreter, expr: Expr, args: Sequence[Value], result: Value) -> None:
        self.operations.append(Operation(expr, args, result, run.guard, run.node, run.input, self.in_kernel))

    def read(self, run: Evaluation, formula: Expr, local: Locals) -> None:
        key = self.place(run, run, local)
        readings = self.readings[formula]
        if key not in readings:
            readings[key] = FormulaReading(run, dict(local), dict(run.pins), bool(run.searching), key[0], self.shared)
        readings[key].guards[run.guard] = None
        readings[key].only_for_claims &= not self.in_kernel and run.pack.nodes[run.node].kind == "invariant"

    def place(self, source: Evaluation, run: Evaluation, local: Locals) -> tuple[Guard, object]:
        """What tells the readings of a formula apart, its path first."""
        path = tuple([test for test in run.guard if test in self.paths])
        return path, (source, _identities(local.values()), tuple(run.pins.items()), bool(run.searching))


def _identities(values: Iterable[object]) -> tuple[object, ...]:
    """A reading keeps its locals and its evaluation alive, so the ids of their values stay unique."""
    return tuple([(value,) if isinstance(value, int) else id(value) for value in values])


@lru_cache(maxsize=8)
def _formulas_of(pack: Pack) -> dict[Expr, str]:
    """Every whole formula, with the key of its node."""
    decls = [(decl, key) for key, node in pack.nodes.items() for decl in node.decl.walk()]
    return {formula: key for decl, key in decls for formula in (decl.when, decl.expr) if formula is not None}


class _Noting(InRegion):
    def eval(self, expr: Expr, local: Locals) -> Value:
        notes = self.observer
        if not isinstance(notes, _Notes):
            return Interpreter.eval(self, expr, local)
        if expr in notes.formulas:
            notes.read(self, expr, local)
        if self.input is not None or not local or notes.in_kernel:
            return Interpreter.eval(self, expr, local)
        # Outside the tables that are decided for each input, the locals tell which one an expression is about.
        self.input = next((x.index for x in local.values() if isinstance(x, Tensor) and x.index >= 0), None)
        try:
            return Interpreter.eval(self, expr, local)
        finally:
            self.input = None


@dataclass
class Reuse:
    """What a mutant may take from the readings of its original. It stands as the observer, which kernels inherit."""

    notes: _Notes
    source: Evaluation  # the original's host, or its kernel in the form at hand
    stale: Collection[str]  # the nodes that the slip can reach

    def __call__(self, run: Interpreter, expr: Expr, args: Sequence[Value], result: Value) -> None:
        pass


class Rerun(InRegion):
    """A mutant's evaluation. A formula that the slip cannot reach is not evaluated again, whatever its guard is now."""

    def eval(self, expr: Expr, local: Locals) -> Value:
        reuse = self.observer
        assert isinstance(reuse, Reuse)
        key = reuse.notes.formulas.get(expr)
        if key is not None and key not in reuse.stale and not self.searching:
            reading = reuse.notes.readings[expr].get(reuse.notes.place(reuse.source, self, local))
            value, errors = reading.result(expr) if reading else (None, {})
            if value is not None and True not in errors:
                for broken, name in errors.items():
                    self.check(name, T.not_(broken), expr, "")
                return value
        return Interpreter.eval(self, expr, local)


def has_long_search(roots: Iterable[object]) -> bool:
    """Such as a check on each index of a gather. On a sample, it costs as much as thousands of other conditions."""
    return any(term.op == "search" and term.hi > _LONG for term in T.walk(roots))


class Visit(NamedTuple):
    """What evaluating one node added."""

    before: Guard
    after: Guard
    checks: list[Claim]
    rejects: list[RuleAttempt]
    slots: list[tuple[str, Slot]]
    stopped: bool


class Original:
    """The host is evaluated node by node, so that a mutant can take over whatever its slip does not reach."""

    def __init__(
        self,
        pack: Pack,
        frame: Frame,
        symbolic: bool = True,
        facts: Collection[Bool] = (),
        tables: Tables | None = None,
    ) -> None:
        self.pack, self.tables = pack, tables or Tables()
        # A table with an entry for each of up to 64 cores would give the kernel 64 forms. As a formula it gives one,
        # but not everything can be done with such a list.
        try:
            self._evaluate(frame, symbolic, facts, T.FEW)
        except PackError:
            self._evaluate(frame, symbolic, facts, MOST_OPTIONS)

    def _evaluate(self, frame: Frame, symbolic: bool, facts: Collection[Bool], listed_lengths: int) -> None:
        pack, self.notes = self.pack, _Notes(self.pack)
        self.host = host = _Noting(pack, frame, symbolic, self.notes)
        host.facts, host.listed_lengths = facts, listed_lengths
        self.visits: dict[str, Visit] = {}
        for key in pack.host_order:
            if host.stopped:
                break
            guard, checks, rejects, slots = host.guard, len(host.checks), len(host.rejects), len(host.slots)
            host.run([key])
            if pack.nodes[key].kind == "section":
                self.notes.paths.update(T.conjuncts(host.defined.get(key, True)))
            added = host.checks[checks:], host.rejects[rejects:], host.slots[slots:]
            self.visits[key] = Visit(guard, host.guard, *added, host.stopped)
        self.error = status_of(host)[0]
        self.errors = dict.fromkeys(check.broken for check in host.errors)
        self.notes.in_kernel = True
        self.steps: list[Step] = [s for kernel in kernels_of(host) for s in evaluate_step(host, kernel, CORE, STEP)]
        self.newest = T.next_id()
        host.observer = None  # whatever others evaluate later is no part of the pack's run

    @classmethod
    def of(cls, region: Region, tables: Tables | None = None) -> Original:
        """The region takes this evaluation as its host, and is spared one of its own."""
        original = cls(region.pack, region.frame, facts=region.facts, tables=tables)
        region.host = original.host
        return original
