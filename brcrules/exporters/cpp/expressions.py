"""Prints each kind of expression as C++."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ... import limits
from ...language.graph import Node, free_locals
from ...language.pack import Pack
from ...language.source import PackError
from ...language.syntax import Decl, Expr
from ...language.types import WIDTHS
from . import kinds as K
from .calls import call, fitted, number, width_type
from .kinds import Kind
from .loops import loop_body, loop_call, needs_loop
from .printer import Printer
from .text import Names, identifier, quoted
from .unit import AND, ATOM, CHOICE, COMPARE, OR, Code, CodeScope, Facts, facts_of


@dataclass(frozen=True)
class Calls:
    """What holds at every call of a function."""

    arguments: tuple[Kind, ...]
    facts: Facts

    def also(self, other: Calls) -> Calls:
        return Calls(tuple(map(K.join, self.arguments, other.arguments)), self.facts & other.facts)


Signature = tuple[str, tuple[Kind, ...]]


class ExpressionPrinter(Printer):
    def __init__(self, pack: Pack, known: Mapping[Signature, Calls]) -> None:
        super().__init__(pack)
        self.known = known
        self.calls: dict[Signature, Calls] = {}
        self.symbols: dict[str, str] = {}
        self.flags: dict[str, str] = {}  # for a node that only some paths define, the condition that this one does
        self.names: dict[str, str] = {}  # of the nodes
        self._enumerators = Names()
        self._printed: dict[tuple[str, Calls], Code] = {}

    def code(self, expr: Expr, scope: CodeScope) -> Code:
        code: Code = getattr(self, f"_{expr.kind}")(expr, scope)
        if code.kind.cells > limits.EXPORT_LIST_ITEMS:
            message = f"in C++ this list needs room for more than the limit of {limits.EXPORT_LIST_ITEMS:,} items"
            raise PackError(expr.span, message, "bound the lengths of its ranges with `min`")
        return code

    def stored(self, decl: Decl, code: Code) -> Code:
        """The value, checked against its declared width."""
        if decl.width not in WIDTHS or code.kind.leaf.within(WIDTHS[decl.width]):
            return code
        if not code.kind.item:
            return fitted(code, decl.width, f"`{decl.name}`")
        reason = quoted(f"an item of `{decl.name}` does not fit {decl.width}")
        return replace(code, text=f"fit_each<{width_type(decl.width)}>({code.text}, {reason})", lasting=False)

    def is_defined(self, node: Node, facts: Facts) -> bool:
        if node.key not in self.flags or node.key in facts:
            return True
        if node.kind == "merge":
            return any(self.is_defined(self.pack.nodes[part], facts) for part in node.parts)
        inside = node.block is None or self.is_defined(self.pack.nodes[node.block], facts)
        return inside and facts.issuperset(facts_of(node.decl.when))

    def _const(self, expr: Expr, scope: CodeScope) -> Code:
        return number(expr.value)

    def _symbol(self, expr: Expr, scope: CodeScope) -> Code:
        if expr.value not in self.symbols:
            self.symbols[expr.value] = self._enumerators.claim(expr.value)
        return Code(f"Name::{self.symbols[expr.value]}", K.NAME)

    def _dtype(self, expr: Expr, scope: CodeScope) -> Code:
        return Code(f"DType::{identifier(expr.value)}", K.DTYPE)

    def _local(self, expr: Expr, scope: CodeScope) -> Code:
        return scope.variables[expr.value]

    def _ref(self, expr: Expr, scope: CodeScope) -> Code:
        if expr.value not in self.values:
            raise PackError(expr.span, "a plan cannot depend on a kernel's transfers when it is exported")
        code = self.values[expr.value]
        if expr.value not in self.flags or self.is_defined(self.pack.nodes[expr.value], scope.facts):
            return code
        return Code(f"need({self.flags[expr.value]}, {code.text})", code.kind.or_zero(), lasting=True)

    def _attr(self, expr: Expr, scope: CodeScope) -> Code:
        owner, name = self.code(expr.args[0], scope), expr.value
        if owner.kind.fields:
            member = self.record(owner.kind)[1][name]
            return Code(f"{owner.at(ATOM)}.{member}", dict(owner.kind.fields)[name], lasting=owner.lasting)
        kind = K.attribute(owner.kind, name)
        if name == "strides":
            return Code(f"strides_of({owner.text})", kind)
        if (owner.text, name) == ("out", "rank"):
            kind = replace(kind, lo=1)
        return Code(f"{owner.at(ATOM)}.{name}", kind, borrowed=bool(kind.item), lasting=owner.lasting)

    def _index(self, expr: Expr, scope: CodeScope) -> Code:
        items, index = (self.code(arg, scope) for arg in expr.args)
        if index.kind.sort == "tensor":
            index = Code(f"{index.at(ATOM)}.index", K.attribute(index.kind, "index"))
        item, place = items.kind.each, index.kind
        if expr.args[1].kind == "const" and place.lo < 0:
            if -place.lo <= items.kind.lo and items.lasting:
                return Code(f"{items.at(ATOM)}[{items.at(ATOM)}.size() - {-place.lo}]", item, lasting=True)
            return Code(f"from_end({items.text}, {-place.lo})", item.or_zero())
        if place.within((0, items.kind.lo - 1)) or (place.per and place.per == items.kind.per):
            return Code(f"{items.at(ATOM)}[{index.text}]", item, lasting=items.lasting)
        return Code(f"at({items.text}, {index.text})", item.or_zero())

    def _slice(self, expr: Expr, scope: CodeScope) -> Code:
        items, ends = self.code(expr.args[0], scope), []
        for end, absent in zip(expr.args[1:], ("0", "")):
            code = Code(absent, K.COUNT) if end.absent else self.typed(end, scope, K.INT)
            ends.append(code.text if end.kind == "const" or code.kind.lo >= 0 else f"bound({code.text})")
        text = f"slice({', '.join(filter(None, [items.text, *ends]))})"
        return Code(text, replace(items.kind, lo=0, per=""), borrowed=True, lasting=items.lasting)

    def _list(self, expr: Expr, scope: CodeScope) -> Code:
        if len(expr.args) > limits.LIST_LENGTH:
            raise PackError(expr.span, f"this list is over the limit of {limits.LIST_LENGTH:,} items")
        items = [self.code(arg, scope) for arg in expr.args]
        item = K.join(*(code.kind for code in items))
        texts = ", ".join(self.convert(code, item).text for code in items)
        return Code(f"list<{self.type(item)}>({texts})", K.list_of(item, len(items), len(items)))

    def _fields(self, expr: Expr, scope: CodeScope) -> Code:
        return self.build_record({n: self.code(arg, scope) for n, arg in zip(expr.keywords, expr.args)}, scope.owner)

    def _if(self, expr: Expr, scope: CodeScope) -> Code:
        test = self.condition(expr.args[0], scope)
        sides = self.code(expr.args[1], scope.knowing(expr.args[0])), self.code(expr.args[2], scope)
        kind = K.join(*(side.kind for side in sides))
        a, b = (self.convert(side, kind) for side in sides)
        return Code(f"{test.at(OR)} ? {a.at(OR)} : {b.text}", K.join(a.kind, b.kind), CHOICE, a.narrow and b.narrow)

    def _and(self, expr: Expr, scope: CodeScope) -> Code:
        clauses = []
        for arg in expr.args:
            clauses.append(self.condition(arg, scope))
            scope = scope.knowing(arg)
        return clauses[0] if len(clauses) == 1 else Code(" && ".join(c.at(AND) for c in clauses), K.BOOL, AND)

    def _or(self, expr: Expr, scope: CodeScope) -> Code:
        return Code(" || ".join(self.condition(arg, scope).at(COMPARE) for arg in expr.args), K.BOOL, OR)

    def _call(self, expr: Expr, scope: CodeScope) -> Code:
        return call(self, expr, scope)

    def _each(self, expr: Expr, scope: CodeScope) -> Code:
        return loop_call(self, expr, scope)

    _reduce = _each

    def _apply(self, expr: Expr, scope: CodeScope) -> Code:
        arguments = [self.owned(self.code(arg, scope)) for arg in expr.args]
        here = Calls(tuple(code.kind for code in arguments), scope.facts)
        signature = expr.value, tuple(kind.widest() for kind in here.arguments)
        self.calls[signature] = self.calls.get(signature, here).also(here)
        calls = self.known.get(signature)
        if calls is None or calls.also(here) != calls:
            calls = Calls(signature[1], frozenset())
        if (expr.value, calls) not in self._printed:
            self._printed[expr.value, calls] = self._function(self.pack.nodes[expr.value], calls)
        function = self._printed[expr.value, calls]
        return Code(f"{function.text}({', '.join(code.text for code in arguments)})", function.kind)

    def _function(self, node: Node, calls: Calls) -> Code:
        decl = node.decl
        scope = CodeScope(decl.name, calls.facts)
        read = set().union(*(free_locals(expr) for inner in decl.walk() for expr in inner.exprs()))
        params, lines = [], []
        for param, kind in zip(decl.params, calls.arguments):
            scope, name = self.variable(scope, param, kind)
            params.append(self.declared(kind, name, param in read))
        for inner in decl.body:
            assert inner.expr is not None
            value = self.owned(self.stored(inner, self.code(inner.expr, replace(scope, owner=inner.name))))
            scope, name = self.variable(scope, inner.name, value.kind)
            unused = "" if inner.name in read or decl.expr is None else "[[maybe_unused]] "
            lines.append(f"{unused}const {self.type(value.kind)} {name} = {value.text};")
        if decl.expr is not None and needs_loop(decl.expr) and decl.width not in WIDTHS:
            body, result = loop_body(self, decl.expr, scope)
        else:
            if decl.expr is None:
                value = self.build_record({inner.name: scope.variables[inner.name] for inner in decl.body}, decl.name)
            else:
                value = self.owned(self.stored(decl, self.code(decl.expr, scope)))
            body, result = [f"return {value.text};"], value.kind
        again = any(key == node.key for key, _ in self._printed)  # with other types
        name = self.invent(decl.name) if again else self.names[node.key]
        self.define(name, result, params, lines + body, decl.why)
        return Code(name, result)
