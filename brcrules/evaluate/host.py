"""Walks the decision graph in order, giving each node its value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..language.builtins import fit
from ..language.graph import UB_BYTES, Node
from ..language.pack import Pack
from ..language.syntax import Expr
from ..language.trace import NEGATIVE_DIVISION, OVERFLOW, UNDEFINED, Claim, Guard, NoValue
from ..language.values import Action, Slot, Tensor, Value, alternatives, as_bool, as_int, first_of, select
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .frame import Frame
from .interpreter import Interpreter, Locals, Observer


@dataclass(frozen=True)
class RuleAttempt:
    """A rule or a reject that is tried where all of `guard` hold, and fires there if `test` does."""

    node: Node
    input: int | None
    guard: Guard
    test: Bool
    assumed: Guard

    @property
    def fires(self) -> Bool:
        return T.and_(*self.guard, self.test)


class Evaluation(Interpreter):
    """The values of a pack in one frame, and all that it claims there. `evaluate` makes one."""

    def __init__(self, pack: Pack, frame: Frame, symbolic: bool, observer: Observer | None = None) -> None:
        super().__init__(pack, symbolic, observer)
        self.frame, self.inputs = frame, frame.inputs
        self.sizes = {x.dtype: x.size for x in (frame.out, *frame.inputs)}
        self.values.update(inputs=frame.inputs, out=frame.out, axes=tuple(range(len(frame.out.dims))), skip=Action())
        self.guards: dict[str, Guard] = {}  # for unknowns: what holds wherever each value was computed
        self.attempts: list[RuleAttempt] = []
        self.rejects: list[RuleAttempt] = []
        self.assumptions: list[Claim] = []
        self.invariants: list[Claim] = []
        # Each with the key of its kernel. A slot that only some cases declare has no copies in the others.
        self.slots: list[tuple[str, Slot]] = []
        self.stopped = False  # for certain rejected or in error; otherwise `guard` says where it is not rejected

    def run(self, keys: Iterable[str]) -> None:
        for key in keys:
            node = self.pack.nodes[key]
            if node.kind in ("rule", "function", "record", "prepare", "step"):
                continue
            self.node, self.input = key, None
            try:
                self._visit(node)
            except NoValue:
                self.stopped = True
            if self.stopped:
                return

    def _visit(self, node: Node) -> None:
        applies = self.defined.get(node.block or "", True)
        if node.decl.when is not None and node.kind != "reject":
            applies = T.and_(applies, self._optional(applies, node.decl.when))
        if node.kind == "merge":
            applies = T.or_(*(self.defined.get(part, True) for part in node.parts))
        if applies is not True:
            self.defined[node.key] = applies
        if node.kind == "kernel":
            self._exclusive(node, [k.key for k in self.pack.kernels if k.key in self.values] + [node.key])
            self.values[node.key] = True
        elif node.kind == "reject":
            self._reject(node)
        elif node.kind != "section":
            self.values[node.key] = self.branch(applies, lambda: self.each_way(lambda: self._value(node)))
            if node.block and node.key in self.pack.nodes[UB_BYTES].parts:
                self.slots += [(node.block, slot) for slot in _declared_slots(self.values[node.key])]

    def _optional(self, applies: Bool, test: Expr) -> Bool:
        result = self.test_under(applies, test, {})
        return result is not None and result

    def _value(self, node: Node) -> Value:
        decl = node.decl
        if self.symbolic and node.kind in ("value", "table"):
            self.guards.setdefault(node.key, self.guard)
        if node.kind == "param":
            return self._param(node)
        if node.kind == "merge":
            self._exclusive(node, node.parts)
            return self.present(select([(self.defined.get(key, True), self.values.get(key)) for key in node.parts]))
        if node.kind == "ub":
            sizes = (T.ite(self.defined.get(k, True), T.mul(slot.bytes, slot.copies), 0) for k, slot in self.slots)
            return fit(self, Expr("name", UB_BYTES, (), decl.span), T.total(sizes))
        if node.kind == "table":
            if not decl.params:
                return self._table(node, {})
            return tuple([self._table(node, {decl.params[0]: x}) for x in self.frame.inputs])
        value = self.stored(decl, node.expr, self.eval(node.expr, self.locals_of(decl, ())))
        if node.kind in ("assume", "invariant"):
            self._claim(node, as_bool(value))
        elif node.kind == "program":
            value = self.transfers(value, node.expr)
        elif node.key in self.pack.nodes[UB_BYTES].parts:
            value = _named(self.settled(value, node.expr), node.name)
        elif node.key in self.pack.tensors:
            value = self._declared_tensor(node, self.settled(value, node.expr))
        return value

    def _declared_tensor(self, node: Node, tensor: Value) -> Tensor:
        assert isinstance(tensor, Tensor)
        out = self.frame.out
        if not tensor.scratch:
            tensor = replace(tensor, dims=out.dims, broadcast=out.broadcast, rank=out.rank)
        return replace(tensor, index=self.pack.tensor_index(node.key), name=node.name)

    @property
    def outputs(self) -> list[tuple[Bool, Tensor]]:
        """What a kernel has to write, and where: the outputs that the pack declares, or else `out`."""
        declared: list[tuple[Bool, Tensor]] = []
        for key in self.pack.tensors:
            if (value := self.values.get(key)) is not None:
                forms = alternatives(value, self.defined.get(key, True))
                declared += [(where, y) for where, y in forms if isinstance(y, Tensor) and y.is_output]
        plain = T.not_(T.or_(*(where for where, _ in declared)))
        return declared if plain is False else [*declared, (plain, self.frame.out)]

    def _param(self, node: Node) -> Value:
        given = self.frame.params.get(node.key)
        if given is not None and node.key not in self.frame.or_default:
            return given
        default = as_int(self.eval(node.expr, {}))
        if node.key in self.pack.formula_defaults:
            low, high = self.pack.ranges[node.key]
            number = T.ite(as_bool(default), 1, 0) if T.is_bool(default) else default
            message = "the default of `{}` is {}, which is outside its `within` of {}..{}"
            self.check(OVERFLOW, T.within(number, low, high), node.expr, message, node.name, default, low, high)
        return default if given is None else given

    def _exclusive(self, node: Node, keys: Iterable[str]) -> None:
        earlier: Bool = False
        for key in keys:
            applies = self.defined.get(key, True)
            place = Expr("name", key, (), self.pack.nodes[key].decl.span)
            what = "two kernels apply" if node.kind == "kernel" else f"`{node.name}` has two definitions"
            self.check(UNDEFINED, T.not_(T.and_(earlier, applies)), place, "{} on this path", what)
            earlier = T.or_(earlier, applies)

    def _table(self, table: Node, local: Locals) -> Value:
        self.input = next((x.index for x in local.values() if isinstance(x, Tensor)), None)
        outcomes: list[tuple[Bool, Value | None]] = []
        outer = self.guard
        try:
            for rule in (self.pack.nodes[key] for key in table.parts):
                self.node = rule.key
                test = True if rule.decl.when is None else as_bool(self.eval(rule.decl.when, local))
                self.attempts.append(RuleAttempt(rule, self.input, self.guard, test, self.assumed))
                outcomes.append((test, self.under(test, rule.expr, local)))
                if test is True:
                    break
                self.guard += _terms(T.not_(test))
        except NoValue:
            if self.guard == outer:
                raise
        finally:
            self.guard, self.node = outer, table.key
        result = self.present(first_of(outcomes))
        return self.stored(table.decl, Expr("name", table.name, (), table.decl.span), result)

    def _reject(self, node: Node) -> None:
        assert node.decl.when is not None
        test = as_bool(self.eval(node.decl.when, {}))
        self.rejects.append(RuleAttempt(node, None, self.guard, test, self.assumed))
        self.stopped = test is True
        self.guard += _terms(T.not_(test))

    def _claim(self, node: Node, holds: Bool) -> None:
        claim = Claim(node.name, self.guard, holds, node.key, node.expr, node.decl.why, self.assumed)
        (self.assumptions if node.kind == "assume" else self.invariants).append(claim)
        if node.kind == "assume":
            kept = T.not_(claim.broken)
            self.assumed += _terms(T.NEVER if kept is False else kept)

    @property
    def errors(self) -> list[Claim]:
        """The checks whose failure leaves a case without a plan."""
        return [check for check in self.checks if check.name != NEGATIVE_DIVISION]

    def field(self, name: str) -> tuple[Bool, Value | None]:
        """Where a field of the plan is defined, and its value there."""
        options = [(self.defined.get(n.key, True), self.values.get(n.key)) for n in self.pack.fields[name]]
        return T.or_(*(where for where, value in options if value is not None)), select(options)

    def quietly(self, expr: Expr, local: Locals) -> Value | None:
        """The value of any expression once evaluation is over, or None if it has none. Nothing is recorded."""
        kept, self.checks, self.steps = self.checks, [], 0
        try:
            return self.eval(expr, local)
        except NoValue:
            return None
        finally:
            self.checks = kept


def _named(slots: Value, name: str) -> Value:
    if isinstance(slots, tuple):
        return tuple(_named(slot, f"{name}[{k}]") for k, slot in enumerate(slots))
    assert isinstance(slots, Slot)
    return replace(slots, name=name)


def _declared_slots(value: Value | None) -> Iterator[Slot]:
    """The slots of each form that a declaration can take, with their copies counted only where it takes that form."""
    for where, form in [] if value is None else alternatives(value):
        for slot in form if isinstance(form, tuple) else [form]:
            assert isinstance(slot, Slot)
            yield replace(slot, copies=T.ite(where, slot.copies, 0))


def _terms(test: Bool) -> Guard:
    return tuple(part for part in T.conjuncts(test) if isinstance(part, Term))


def evaluate(pack: Pack, frame: Frame, *, symbolic: bool = False, observer: Observer | None = None) -> Evaluation:
    """Evaluate all that the host computes. With `symbolic`, the frame may hold unknowns."""
    evaluation = Evaluation(pack, frame, symbolic, observer)
    evaluation.run(pack.host_order)
    return evaluation
