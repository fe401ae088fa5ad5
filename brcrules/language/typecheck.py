"""Infers the type of every value, so that a mistake is found before any case is run."""

from __future__ import annotations

from collections.abc import Mapping

from .. import limits
from ..errors import nearest
from .builtins import BUILTINS
from .graph import Node
from .mistakes import Mistakes
from .source import PackError
from .syntax import Decl, Expr
from .types import (
    ACTION,
    BOOL,
    DTYPE,
    INDICES,
    INPUT,
    INT,
    INTS,
    NOTHING,
    OUTPUT,
    SLOT,
    TENSOR_ATTRIBUTES,
    WIDTHS,
    Type,
    join,
    list_of,
)

Locals = Mapping[str, Type]
_SCALARS = ("int", "bool", "name", "dtype")


class Typer:
    """`types` has each node's type. A function has one for each way in which it is called."""

    def __init__(self, nodes: dict[str, Node], order: list[str], mistakes: Mistakes | None = None) -> None:
        self.nodes, self._mistakes = nodes, mistakes or Mistakes()
        self.types: dict[str, Type] = {"inputs": list_of(INPUT), "out": OUTPUT, "axes": INTS, "skip": ACTION}
        self.input_ranks: list[Expr] = []  # each `x.rank` whose `x` may be an input
        self._calls: dict[tuple[str, tuple[Type, ...]], Type] = {}
        self._depth = 0
        self._unsure = False  # whether `nothing` stands for an argument that could be anything
        for key in order:
            self._depth = 0
            with self._mistakes.noted():
                self._node(nodes[key])
            if self._mistakes.found:
                self.types.setdefault(key, NOTHING)  # which passes for any type, so that no mistake follows from it
        self._check_uncalled()
        self._mistakes.stop_if_any()

    def _check_uncalled(self) -> None:
        """No call says what the arguments are. `nothing` passes for any type, so the rest is still checked."""
        calls, called = dict(self._calls), {key for key, _ in self._calls}
        self._unsure = True
        for node in self.nodes.values():
            if node.kind in ("function", "record") and node.key not in called:
                self._depth = 0
                with self._mistakes.noted():
                    self._result(node.decl, (NOTHING,) * len(node.decl.params))
        self._calls, self._unsure = calls, False

    def _node(self, node: Node) -> None:
        decl = node.decl
        local = dict.fromkeys(decl.params, INPUT)
        if decl.when is not None:
            self.expect(decl.when, BOOL, local)
        if node.kind in ("value", "rule", "param"):
            self.types[node.key] = self._stored(decl, self.infer(node.expr, local))
        elif node.kind in ("table", "merge"):
            result = NOTHING
            for part in node.parts:
                other = self.nodes[part].decl
                result = _joined(result, self.types[part], other.expr or other)
            self.types[node.key] = self._stored(decl, list_of(result) if decl.params else result)
        elif node.kind in ("step", "ub"):
            self.types[node.key] = INT
        elif node.kind in ("assume", "invariant", "program"):
            self.expect(node.expr, ACTION if node.kind == "program" else BOOL, self.locals_of(decl, ()))
        elif node.kind == "kernel" and "allowance" in decl.options:
            self.expect(decl.options["allowance"], INT, {})
        if node.kind == "param" and self.types[node.key] not in (INT, BOOL) and not self._is_lost(self.types[node.key]):
            raise PackError(node.expr.span, "a parameter is an integer or a condition")

    def _is_lost(self, found: Type) -> bool:
        return found == NOTHING and bool(self._mistakes.found)

    def _stored(self, decl: Decl, found: Type) -> Type:
        wanted = "int" if decl.width in WIDTHS else decl.width
        if wanted and found.leaf.kind != wanted and found.leaf != NOTHING:
            hint = {"name": "name", "bool": "bool", "int": "i64"}.get(found.leaf.kind)
            message = f"`{decl.name}` is {found}, which cannot be stored as {decl.width}"
            raise PackError(decl.span, message, f"declare it as `{hint}`" if hint else "")
        return found

    def locals_of(self, decl: Decl, arguments: tuple[Type, ...]) -> dict[str, Type]:
        """The types of a function's arguments and local values."""
        local = dict(zip(decl.params, arguments))
        for inner in decl.body:
            assert inner.expr is not None
            local[inner.name] = self._stored(inner, self.infer(inner.expr, local))
        return local

    def expect(self, expr: Expr, wanted: Type, local: Locals) -> None:
        found = self.infer(expr, local)
        if found.kind == wanted.kind == "name":
            for name in sorted(found.names - wanted.names) if wanted.names else ():
                raise PackError(expr.span, f'this cannot be "{name}"', nearest(name, wanted.names))
        elif found.leaf.kind == wanted.leaf.kind == "tensor" and not found.leaf.names <= wanted.leaf.names:
            raise PackError(expr.span, "expected inputs, but this can be an output")
        elif all(join(found, option) != option for option in wanted.options or [wanted]):
            hints = {(INT, BOOL): "compare it, as in `x != 0`", (BOOL, INT): "write `int(condition)` for 0 or 1"}
            raise PackError(expr.span, f"expected {wanted}, but this is {found}", hints.get((found, wanted), ""))

    def infer(self, expr: Expr, local: Locals) -> Type:
        kind, args = expr.kind, expr.args
        if kind == "const":
            return BOOL if isinstance(expr.value, bool) else INT
        if kind == "symbol":
            return Type("name", names=frozenset([expr.value]))
        if kind == "mistake":
            return NOTHING
        if kind == "dtype":
            return DTYPE
        if kind in ("local", "ref"):
            return local[expr.value] if kind == "local" else self.types[expr.value]
        if kind in ("and", "or"):
            for clause in args:
                self.expect(clause, BOOL, local)
            return BOOL
        if kind == "if":
            self.expect(args[0], BOOL, local)
            return _joined(self.infer(args[1], local), self.infer(args[2], local), args[2])
        result: Type = getattr(self, f"_{kind}")(expr, local)
        _check_size(expr, result)
        return result

    def _attr(self, expr: Expr, local: Locals) -> Type:
        owner = self.infer(expr.args[0], local)
        if owner == NOTHING:
            return NOTHING
        known = TENSOR_ATTRIBUTES if owner.kind == "tensor" else dict(owner.fields)
        if expr.value not in known:
            hint = "did you mean `dims`?" if expr.value == "shape" else nearest(expr.value, known) if known else ""
            raise PackError(expr.span, f"{owner} has no `{expr.value}`", hint)
        if expr.value == "rank" and owner.kind == "tensor" and owner != OUTPUT:
            self.input_ranks.append(expr)
        return known[expr.value]

    def item_of(self, expr: Expr, local: Locals) -> Type:
        return _item(expr, self.infer(expr, local))

    def _index(self, expr: Expr, local: Locals) -> Type:
        items, index = (self.infer(arg, local) for arg in expr.args)
        if index.kind != "tensor":
            if index not in (INT, NOTHING):
                self.expect(expr.args[1], INT, local)
            if items == SLOT:  # the slot from this element on
                return SLOT
        return _item(expr.args[0], items)

    def _slice(self, expr: Expr, local: Locals) -> Type:
        for bound in expr.args[1:]:
            self.expect(bound, INT, local)
        return list_of(self.item_of(expr.args[0], local))

    def _list(self, expr: Expr, local: Locals) -> Type:
        found = [self.infer(arg, local) for arg in expr.args]
        unsure = self._unsure or self._mistakes.found
        if any(t.leaf == NOTHING for t in found) and all(t.leaf in (ACTION, NOTHING) for t in found) and unsure:
            return NOTHING  # it may be a list of transfers
        if found and all(t.leaf == ACTION for t in found):
            return ACTION  # a list of transfers runs them in order
        item = NOTHING
        for arg, other in zip(expr.args, found):
            item = _joined(item, other, arg)
        return list_of(item)

    def _each(self, expr: Expr, local: Locals) -> Type:
        for variable, items, test in zip(expr.value, expr.args[1::2], expr.args[2::2]):
            local = {**local, variable: self.item_of(items, local)}
            self.expect(test, BOOL, local)
        return list_of(self.infer(expr.args[0], local))

    def _reduce(self, expr: Expr, local: Locals) -> Type:
        items, default = expr.args
        item = self.item_of(items, local)
        if expr.value in ("first", "last"):
            return item if default.absent else _joined(item, self.infer(default, local), default)
        wanted = BOOL if expr.value in ("any", "all") else INT
        if item not in (wanted, NOTHING) and (expr.value, item) != ("sum", BOOL):
            raise PackError(items.span, f"`{expr.value}` needs each item to be {wanted}, not {item}")
        self.expect(default, INT, local)
        return wanted

    def _apply(self, expr: Expr, local: Locals) -> Type:
        key = (expr.value, tuple(self.infer(arg, local) for arg in expr.args))
        if key not in self._calls:
            self._depth += 1
            if self._depth > limits.CALL_DEPTH:
                self._mistakes.stop_at(PackError(expr.span, f"calls nest deeper than the limit of {limits.CALL_DEPTH}"))
            if len(self._calls) > limits.LIST_LENGTH:
                message = f"calls expand past the limit of {limits.LIST_LENGTH:,} signatures"
                self._mistakes.stop_at(PackError(expr.span, message))
            self._calls[key] = self._result(self.nodes[expr.value].decl, key[1])
            self._depth -= 1
        return self._calls[key]

    def _result(self, decl: Decl, arguments: tuple[Type, ...]) -> Type:
        inner = self.locals_of(decl, arguments)
        if decl.expr:
            return self._stored(decl, self.infer(decl.expr, inner))
        return Type("record", fields=tuple((d.name, inner[d.name]) for d in decl.body))

    def _fields(self, expr: Expr, local: Locals) -> Type:
        return Type("record", fields=tuple(zip(expr.keywords, (self.infer(arg, local) for arg in expr.args))))

    def _call(self, expr: Expr, local: Locals) -> Type:
        name, args, spec = expr.value, expr.args, BUILTINS[expr.value]
        if None not in spec.params.values() and spec.result:
            for arg, wanted in zip(args, spec.params.values()):
                if wanted == INDICES:
                    _check_indices(arg)
                if not arg.absent:
                    self.expect(arg, INTS if wanted == INDICES else wanted or INT, local)
            return spec.result
        if name in ("len", "reversed"):
            item = self.item_of(args[0], local)
            return spec.result or list_of(item)
        left = self.infer(args[0], local)
        if name in ("+", "*"):
            if (left.item or left == NOTHING) and name == "+":
                return _joined(left, self.infer(args[1], local), args[1])
            if not left.item and left != INT:
                self.expect(args[0], INT, local)
            self.expect(args[1], INT, local)
            return left
        right = self.item_of(args[1], local) if name in ("in", "not in") else self.infer(args[1], local)
        both = _joined(left, right, args[1])
        if both.leaf.kind not in (*_SCALARS, "tensor", "nothing"):
            raise PackError(expr.span, f"{both} cannot be compared")
        for literal in (e for e in (args[1], *args[1].args) if e.kind == "symbol" and args[1].kind != "if"):
            if literal.value not in left.leaf.names and args[0].kind == "ref" and self._is_sure(args[0].value):
                raise PackError(literal.span, f'this is never "{literal.value}"', nearest(literal.value, left.names))
        return BOOL

    def _is_sure(self, key: str) -> bool:
        """Whether all the names that a node can give are known. A part with a mistake might give any."""
        node = self.nodes.get(key)
        if node is None or not self._mistakes.found:
            return True
        return node.kind == "table" and all(self.nodes[rule].expr.kind == "symbol" for rule in node.parts)


def _item(expr: Expr, found: Type) -> Type:
    if found == NOTHING:
        return NOTHING
    if found.item is None:
        raise PackError(expr.span, f"expected a list, but this is {found}")
    return found.item


def _check_indices(expr: Expr) -> None:
    if expr.kind == "each" and len(expr.value) == 1:
        _, items, test = expr.args
        if (items.kind, items.value) == ("call", "range") and test.kind == "const" and test.value is True:
            return
    hint = "write `[formula for i in range(count)]` in the call itself, with no `if`"
    raise PackError(expr.span, "indices are a formula of the position", hint)


def _check_size(expr: Expr, found: Type) -> None:
    level = [found]
    for _ in range(limits.LIST_DEPTH):
        if sum(len(outer.fields) for outer in level) > limits.LIST_LENGTH:
            raise PackError(expr.span, f"these records are over the limit of {limits.LIST_LENGTH:,} fields in all")
        level = [t for outer in level for t in ([outer.item] if outer.item else dict(outer.fields).values())]
        if not level:
            return
    raise PackError(expr.span, f"lists and records nest deeper than the limit of {limits.LIST_DEPTH}")


def _joined(a: Type, b: Type, at: Expr | Decl) -> Type:
    result = join(a, b)
    if result is None:
        hint = "dtypes are written without quotes" if {a.kind, b.kind} == {"dtype", "name"} else ""
        hint = (
            "a list in brackets, as in `[loads, write]`, makes one transfer of several"
            if a.leaf == b.leaf == ACTION
            else hint
        )
        if {a, b} == {SLOT, INT}:
            hint = "a number among slots is written `constant(1)`"
        raise PackError(at.span, f"expected {a}, but this is {b}", hint or ("the fields differ" if a.fields else ""))
    return result
