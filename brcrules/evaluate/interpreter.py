"""The meaning of every kind of expression, on known values and on unknowns alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..dtypes import DTYPES
from ..language.builtins import BUILTINS, check_length, fit, sized
from ..language.instructions import slot_from
from ..language.names import number_of
from ..language.pack import Pack
from ..language.syntax import Decl, Expr
from ..language.trace import INDEX, UNDEFINED
from ..language.types import INDICES, WIDTHS, Type
from ..language.values import Action, Choice, LongList, Operand, Tensor, Value, as_bool, as_int, as_list, merge, select
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .branching import Locals as Locals
from .loops import Loops

# Told of each call, `and` and `or`: the interpreter, the expression, its arguments' values, and its own.
Observer = Callable[["Interpreter", Expr, Sequence[Value], Value], None]

_LEAVES = ("const", "local")
_TRIES_VALUES = ("call", "index", "attr", "reduce", "apply")
# The built-ins with an argument that can be left out or can be a long list.
_SPECIAL_ARGUMENTS = {
    name for name, spec in BUILTINS.items() if None in spec.defaults.values() or INDICES in spec.params.values()
} | {"len"}


class Interpreter(Loops):
    def __init__(self, pack: Pack, symbolic: bool, observer: Observer | None = None) -> None:
        super().__init__(symbolic)
        self.pack, self.observer = pack, observer
        self.values: dict[str, Value | None] = {}  # None for one that no path defines
        self.defined: dict[str, Bool] = {}  # where a value exists, if not everywhere
        self.input: int | None = None  # whom a table is being decided for

    def eval(self, expr: Expr, local: Locals) -> Value:
        kind = expr.kind
        if kind in _LEAVES:
            self.steps += 1
            value: Value = expr.value if kind == "const" else local[expr.value]
            return value
        self.spend(1, expr)
        if self.symbolic and kind in _TRIES_VALUES:
            return self.each_way(partial(_RULES[kind], self, expr, local))
        return _RULES[kind](self, expr, local)

    def stored(self, decl: Decl, expr: Expr, value: Value) -> Value:
        """The value, checked against its declared width."""
        if decl.width in WIDTHS:
            if isinstance(value, (tuple, Choice, LongList)):
                self.each_way(lambda: self._stored_items(decl, expr, self.settled(value, expr, keep_long=True)))
            else:
                self.spend(1, expr)
                fit(self, expr, as_int(value), decl.width)
        return value

    def _stored_items(self, decl: Decl, expr: Expr, items: Value) -> Value:
        if isinstance(items, LongList):
            return self.mapped(items, lambda item: self.stored(decl, expr, item), expr)
        return tuple(self.stored(decl, expr, item) for item in as_list(items))

    def locals_of(self, decl: Decl, arguments: Sequence[Value]) -> Locals:
        local = dict(zip(decl.params, arguments))
        for inner in decl.body:
            assert inner.expr is not None
            local[inner.name] = self.stored(inner, inner.expr, self.eval(inner.expr, local))
        return local

    def read(self, key: str, place: Expr) -> Value:
        """The value of a node, which this path must define."""
        node = self.pack.nodes.get(key) if self.guard else None
        if node and node.kind == "merge":  # inside one path, the other paths' formulas stay out of its terms
            key = next((part for part in node.parts if self._is_on_path(part) and part in self.values), key)
        if not self._is_on_path(key):
            message = "`{}` is not defined on this path"
            self.check(UNDEFINED, self.defined[key], place, message, key.rpartition(".")[2])
        return self.present(self.values.get(key))

    def _is_on_path(self, key: str) -> bool:
        defined = self.defined.get(key, True)
        return defined is True or all(part in self.guard for part in T.conjuncts(defined))

    def _attr(self, expr: Expr, local: Locals) -> Value:
        owner = self.get(expr.args[0], local)
        if isinstance(owner, dict):
            return owner[expr.value]
        assert isinstance(owner, Tensor)
        for number in owner.strides if expr.value == "strides" else [owner.numel] if expr.value == "numel" else ():
            fit(self, expr, number)
        value: Value = getattr(owner, expr.value)
        return value

    def _index(self, expr: Expr, local: Locals) -> Value:
        items, given = self.get(expr.args[0], local, keep_long=True), self.get(expr.args[1], local)
        index = given.index if isinstance(given, Tensor) else as_int(given)
        if isinstance(index, Term):
            index = self.pins.get(index, index)
        if not isinstance(items, (tuple, LongList)):
            assert isinstance(items, Operand)
            return slot_from(self, expr, items, index)
        length = len(items) if isinstance(items, tuple) else items.length
        # Only a literal counts from the end. A computed index that goes negative is the pack's slip.
        at = T.add(index, length) if expr.args[1].kind == "const" and expr.args[1].value < 0 else index
        if isinstance(at, int) and isinstance(items, tuple) and 0 <= at < len(items):
            return self.present(items[at])
        self.check(INDEX, T.within(at, 0, T.sub(length, 1)), expr, "index {} is outside a list of {}", index, length)
        if isinstance(items, LongList):
            return self.present(items.at(at))
        self.spend(len(items), expr)
        if not self.searching and isinstance(at, Term) and at.values:
            self.tried[at] = None
        return self.present(select([(T.eq(at, k), item) for k, item in enumerate(items)]))

    def _slice(self, expr: Expr, local: Locals) -> Value:
        items = as_list(self.get(expr.args[0], local))
        ends: list[int | None] = []
        for bound in expr.args[1:]:
            if bound.kind == "const":
                ends.append(bound.value)
                continue
            value = as_int(self.eval(bound, local))
            if isinstance(value, int) and value >= 0:
                ends.append(value)
                continue
            self.check(INDEX, T.le(0, value), bound, "the slice bound {} is negative", value)
            ends.append(self.known(T.maximum(T.minimum(value, len(items)), 0), bound))
        self.spend(len(items), expr)
        return items[ends[0] : ends[1]]

    def _list(self, expr: Expr, local: Locals) -> Value:
        items = sized(self, expr, tuple([self.eval(arg, local) for arg in expr.args]))
        return self.transfers(items, expr) if _holds_actions(items) else items

    def _fields(self, expr: Expr, local: Locals) -> Value:
        return sized(self, expr, {name: self.eval(arg, local) for name, arg in zip(expr.keywords, expr.args)})

    def transfers(self, value: Value, expr: Expr) -> Action:
        """Lists of transfers as one transfer. Lists that turn out to be empty do nothing."""
        value = self.settled(value, expr)
        if isinstance(value, Action):
            return value
        parts = [self.transfers(item, expr) for item in as_list(value)]
        check_length(expr, count := sum(len(part.instructions) for part in parts))
        self.spend(count, expr)
        return Action(tuple(i for part in parts for i in part.instructions))

    def _if(self, expr: Expr, local: Locals) -> Value:
        test = self.eval(expr.args[0], local)
        if not isinstance(test, Term):
            return self.eval(expr.args[1 if test else 2], local)
        then, otherwise = self.under(test, expr.args[1], local), self.under(T.not_(test), expr.args[2], local)
        return self.present(merge(test, then, otherwise))

    def _junction(self, expr: Expr, local: Locals) -> Bool:
        wanted = expr.kind == "and"
        going: Bool = True
        clauses = []
        for arg in expr.args:
            clause = self.under(going, arg, local)
            if clause is None:
                break
            clauses.append(as_bool(clause))
            going = T.and_(going, clauses[-1] if wanted else T.not_(clauses[-1]))
            if going is False:
                break
        result = T.and_(*clauses) if wanted else T.or_(*clauses)
        if self.observer and not self.searching:
            self.observer(self, expr, clauses, result)
        return result

    def _call(self, expr: Expr, local: Locals) -> Value:
        builtin = BUILTINS[expr.value]
        arguments: list[Any]
        if expr.value in _SPECIAL_ARGUMENTS:
            arguments = [self._argument(arg, wanted, local) for arg, wanted in zip(expr.args, builtin.params.values())]
        else:
            arguments = [self.get(arg, local) for arg in expr.args]
        result = builtin.run(self, expr, *arguments)
        if self.observer and not self.searching:
            self.observer(self, expr, arguments, result)
        return result

    def _argument(self, arg: Expr, wanted: Type | None, local: Locals) -> Value | None:
        if arg.absent:
            return None
        return self.indices(arg, local) if wanted is INDICES else self.get(arg, local, keep_long=wanted is None)

    def _apply(self, expr: Expr, local: Locals) -> Value:
        decl = self.pack.nodes[expr.value].decl
        inner = self.locals_of(decl, [self.eval(arg, local) for arg in expr.args])
        if decl.expr is None:
            return sized(self, expr, {field.name: inner[field.name] for field in decl.body})
        return self.stored(decl, decl.expr, self.eval(decl.expr, inner))


def _holds_actions(value: Value) -> bool:
    if isinstance(value, (tuple, Choice)):
        return any(map(_holds_actions, value if isinstance(value, tuple) else value.options.values()))
    return isinstance(value, Action)


_RULES: dict[str, Callable[[Interpreter, Expr, Locals], Value]] = {
    "symbol": lambda run, expr, local: number_of(expr.value),
    "dtype": lambda run, expr, local: DTYPES.index(expr.value),
    "ref": lambda run, expr, local: run.read(expr.value, expr),
    "and": Interpreter._junction,
    "or": Interpreter._junction,
    **{
        kind: getattr(Interpreter, f"_{kind}")
        for kind in ("attr", "index", "slice", "list", "fields", "if", "call", "apply", "each", "reduce")
    },
}
