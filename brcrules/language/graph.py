"""Resolves a pack's names and builds its decision graph.

Values, functions, tables and rules are nodes. An edge `needs` runs from what is read to its reader, `else`
from a rule to the next one tried, and `match` from a rule to its table. Evaluation follows this graph.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from .. import limits
from ..dtypes import SIZES, dtype_name
from ..errors import BrcError, nearest
from . import instructions  # noqa: F401  (registers the kernel's built-ins)
from .builtins import BUILTINS
from .mistakes import Mistakes
from .optional import OPTIONAL, optional_input
from .parse import DECLARING_CALLS, MAY_HOLD
from .parse_expr import REDUCTIONS
from .source import PackError
from .syntax import Decl, Expr
from .trace import CHECKS

if TYPE_CHECKING:
    import networkx as nx

    Graph: TypeAlias = nx.DiGraph[str]

GIVEN = ("inputs", "out", "axes", "skip")
UB_BYTES = "ub_bytes"


@dataclass(frozen=True)
class Node:
    """A declaration with its names resolved. Besides the kinds of `Decl` there are:

    merge    one name that several sections define; `parts` are their keys
    step     a kernel's core or step number
    program  what a kernel does in one step
    ub       the bytes of all slots; `parts` are the values that declare them
    """

    key: str
    kind: str
    decl: Decl
    block: str | None = None  # the section or kernel that holds it
    parts: tuple[str, ...] = ()  # a table's rules, among others

    @property
    def name(self) -> str:
        return self.decl.name

    @property
    def expr(self) -> Expr:
        assert self.decl.expr is not None
        return self.decl.expr


def build_graph(decls: Sequence[Decl], mistakes: Mistakes) -> tuple[dict[str, Node], Graph]:
    import networkx as nx  # slow to import, and a command on a folder never needs it

    nodes = _Resolver(decls, mistakes).nodes
    graph: Graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    for key, node in nodes.items():
        graph.add_edges_from(((needed, key) for needed in _needs(node) if needed in nodes), kind="needs")
        if node.kind == "table":
            rules = node.parts
            graph.add_edges_from(((needed, rules[0]) for needed in _needs(node) if needed in nodes), kind="needs")
            graph.add_edges_from(zip(rules, rules[1:]), kind="else")
            graph.add_edges_from(((rule, key) for rule in rules), kind="match")
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [nodes[edge[1]] for edge in reversed(nx.find_cycle(graph))]
        raise _circular([node.decl for node in cycle], [node.key for node in cycle])
    return nodes, graph


def _circular(decls: Sequence[Decl], names: Sequence[str]) -> PackError:
    path = " -> ".join([*names, names[0]])
    return PackError(decls[0].span, f"`{names[0]}` depends on itself", f"each needs the next, in a cycle: {path}")


def _needs(node: Node) -> Iterable[str]:
    own = [node.decl, *(node.decl.body if node.kind in ("function", "record", "invariant") else ())]
    if node.kind in ("merge", "ub"):
        return node.parts
    read = [e.value for d in own for top in d.exprs() for e in top.walk() if e.kind in ("ref", "apply")]
    return [*read, node.block] if node.block else read


class _Resolver:
    def __init__(self, decls: Sequence[Decl], mistakes: Mistakes) -> None:
        self.mistakes = mistakes
        self.nodes: dict[str, Node] = {}
        self.rules: dict[str, Decl] = {}
        self.optionals: dict[str, Decl] = {}  # as written, with no name resolved
        self._expanding: set[str] = set()
        self.scopes: dict[str | None, dict[str, str]] = defaultdict(dict)
        for decl in decls:
            try:
                _check_body("pack", [decl])
            except PackError as error:
                if mistakes.lost.isdisjoint(inner.name for inner in decl.walk()):
                    mistakes.add(error)
                mistakes.lost.update(inner.name for inner in decl.walk())
            else:
                self._declare(decl, None)
        self._export_sections()
        self._expand_optionals()
        for key, node in self.nodes.items():
            if node.kind not in ("merge", "prepare"):
                self.nodes[key] = replace(node, decl=self._resolve_decl(node))
        slots = tuple(key for key, node in self.nodes.items() if node.kind == "value" and _declares_slots(node.expr))
        if decls:
            place = self.nodes[slots[0]].decl.span if slots else decls[0].span
            self.nodes[UB_BYTES] = Node(UB_BYTES, "ub", Decl("value", UB_BYTES, place), parts=slots)

    def _declare(self, decl: Decl, block: str | None) -> None:
        key = f"{block}.{decl.name}" if block else decl.name
        if decl.name in (*GIVEN, UB_BYTES, *SIZES) or (decl.params and decl.name in (*REDUCTIONS, "fields")):
            raise PackError(decl.span, f"`{decl.name}` is built in", "choose another name")
        if decl.kind == "invariant" and decl.name in CHECKS:
            raise PackError(decl.span, f"`{decl.name}` is checked without being stated", "choose another name")
        if decl.kind in ("value", "param", "table", "function", "record"):
            self.scopes[block][decl.name] = key
        if decl.kind in ("section", "kernel"):
            self.nodes[key] = Node(key, decl.kind, decl.but(expr=None, body=()))
            for inner in decl.body:
                self._declare(inner, key)
            for name in decl.params:
                if name in self.scopes[key]:
                    raise PackError(decl.span, f"`{name}` is both an argument and a value of `{key}`")
                step = self.scopes[key][name] = f"{key}.{name}"
                self.nodes[step] = Node(step, "step", Decl("value", name, decl.span), key)
            if decl.kind == "kernel":
                program = Decl("value", decl.name, decl.span, decl.expr and _transfers(decl.expr))
                self.nodes[f"{key}.return"] = Node(f"{key}.return", "program", program, key)
        elif decl.kind == "table":
            for rule in decl.body:
                if first := self.rules.get(rule.name):
                    raise PackError(rule.span, f"there is already a rule `{rule.name}`, at {first.span}")
                self.rules[rule.name] = rule
                self.nodes[f"{key}.{rule.name}"] = Node(
                    f"{key}.{rule.name}", "rule", rule.but(params=decl.params), block
                )
            self.nodes[key] = Node(key, "table", decl.but(body=()), block, tuple(f"{key}.{r.name}" for r in decl.body))
        else:
            self.nodes[key] = Node(key, decl.kind, decl, block)

    def _export_sections(self) -> None:
        """What a section defines can be read from anywhere, on the paths where the section applies."""
        exported: dict[str, list[str]] = defaultdict(list)
        for block, names in self.scopes.items():
            if block and self.nodes[block].kind == "section":
                for name, key in names.items():
                    exported[name].append(key)
        for name, keys in exported.items():
            decl = self.nodes[keys[0]].decl
            if name in self.nodes:
                hint = "define it either once for all paths, or in each section"
                raise PackError(decl.span, f"`{name}` is already defined, at {self.nodes[name].decl.span}", hint)
            if len(keys) == 1:
                self.scopes[None][name] = keys[0]
            elif all(self.nodes[key].kind in ("value", "table") for key in keys):
                self.scopes[None][name] = name
                self.nodes[name] = Node(name, "merge", Decl("value", name, decl.span), parts=tuple(keys))

    def _expand_optionals(self) -> None:
        """An optional input is an ordinary value with a `when`."""
        if self._own_function("optional", self.scopes[None]):
            return
        for key, node in self.nodes.items():
            call = node.decl.expr
            if node.kind == "value" and not node.block and call and (call.kind, call.value) == ("call", "optional"):
                self.optionals[key] = optional_input(node.decl, *_bind(call, *OPTIONAL))
                self.nodes[key] = replace(node, decl=self.optionals[key])

    def _own_function(self, name: str, scope: dict[str, str]) -> bool:
        return name in scope and self.nodes[scope[name]].kind in ("function", "record")

    def _presence(self, call: Expr) -> Expr:
        """`present(x)` is the condition on which the optional input `x` is defined."""
        (asked,) = _bind(call, ["input"], {})
        declared = self.optionals.get(asked.value) if asked.kind == "ref" else None
        if declared is None or declared.when is None:
            hint = "declare one at the top level, as in `bias = optional(2)`"
            raise PackError(asked.span, "`present` takes the name of an optional input", hint)
        if asked.value in self._expanding:
            raise _circular([declared], [asked.value])
        self._expanding.add(asked.value)
        try:
            test = self._resolve(declared.when, self.scopes[None], frozenset())
        finally:
            self._expanding.remove(asked.value)
        if sum(1 for _ in test.walk()) > limits.LIST_LENGTH:
            raise PackError(call.span, "optional inputs are over the limit on nesting", "name the condition")
        return replace(test, span=call.span)

    def _resolve_decl(self, node: Node) -> Decl:
        decl = node.decl
        scope = {**self.scopes[None], **self.scopes[node.block]}
        local = frozenset([*decl.params, *(d.name for d in decl.body)] if node.kind != "kernel" else ())

        def resolve(expr: Expr | None, names: frozenset[str] = local) -> Expr | None:
            return expr and self._resolve(expr, scope, names)

        when = resolve(decl.when, local if node.kind == "rule" else frozenset())
        options = {name: self._resolve(expr, scope, frozenset()) for name, expr in decl.options.items()}
        body = _in_order([inner.but(expr=resolve(inner.expr)) for inner in decl.body])
        return decl.but(expr=resolve(decl.expr), when=when, options=options, body=body)

    def _resolve(self, expr: Expr, scope: dict[str, str], local: frozenset[str]) -> Expr:
        try:
            return self._resolved(expr, scope, local)
        except PackError as error:
            if self.mistakes.stopped:
                raise
            if expr.value not in self.mistakes.lost:
                self.mistakes.add(error)
            return Expr("mistake", None, (), expr.span)

    def _resolved(self, expr: Expr, scope: dict[str, str], local: frozenset[str]) -> Expr:
        name = expr.value
        if expr.kind == "name":
            if name in local:
                return replace(expr, kind="local")
            if name in SIZES:
                return replace(expr, kind="dtype")
            if name in (*GIVEN, UB_BYTES):
                return replace(expr, kind="ref")
            if name not in scope:
                raise PackError(expr.span, f"unknown name `{name}`", self._hint(name, [*scope, *local, *GIVEN]))
            if self.nodes[scope[name]].kind in ("function", "record"):
                raise PackError(expr.span, f"`{name}` is a function", f"call it: `{name}(...)`")
            return replace(expr, kind="ref", value=scope[name])
        if expr.kind == "each":
            parts = []
            for variable, items, test in zip(name, expr.args[1::2], expr.args[2::2]):
                parts.append(self._resolve(items, scope, local))
                local |= {variable}
                parts.append(self._resolve(test, scope, local))
            return replace(expr, args=(self._resolve(expr.args[0], scope, local), *parts))
        if expr.args:
            expr = replace(expr, args=tuple(self._resolve(arg, scope, local) for arg in expr.args))
        return self._resolve_call(expr, scope) if expr.kind == "call" else expr

    def _hint(self, name: str, known: list[str]) -> str:
        if name in self.rules:
            return f'`{name}` is a rule; compare its table with the rule\'s result, such as `"{name}"`'
        if name in ("true", "false"):
            return f"write `{name.title()}`"
        with suppress(BrcError):
            return f"did you mean `{dtype_name(name)}`?"
        close = nearest(name, [*known, *SIZES])
        return close if close.endswith("?") else nearest(name, known)

    def _resolve_call(self, call: Expr, scope: dict[str, str]) -> Expr:
        name = call.value
        callee = self.nodes.get(scope.get(name, ""))
        if callee and callee.kind in ("function", "record"):
            return Expr("apply", callee.key, _bind(call, callee.decl.params, {}), call.span)
        if name in BUILTINS:
            if name == "range" and len(call.args) == 1 and not call.keywords:
                call = replace(call, args=(Expr("const", 0, (), call.span), *call.args))
            return Expr("call", name, _bind(call, list(BUILTINS[name].params), BUILTINS[name].defaults), call.span)
        if name == "present":
            return self._presence(call)
        if name == "optional":
            raise PackError(call.span, "`optional` is a value of its own, at the top level", "write `x = optional(2)`")
        if callee:
            raise PackError(call.span, f"`{name}` is not a function", f"for one input's value, write `{name}[x]`")
        if name in (*DECLARING_CALLS, "override"):
            raise PackError(call.span, f"`{name}` cannot be part of a formula", f"write `name = {name}(...)`")
        functions = [n for n, key in scope.items() if self.nodes[key].kind in ("function", "record")]
        known = [*functions, *filter(str.isidentifier, BUILTINS), *REDUCTIONS, "optional", "present"]
        raise PackError(call.span, f"unknown function `{name}`", nearest(name, known))


def _bind(call: Expr, params: Sequence[str], defaults: Mapping[str, int | None]) -> tuple[Expr, ...]:
    count = len(call.args) - len(call.keywords)
    given = dict(zip(params, call.args[:count])) | dict(zip(call.keywords, call.args[count:]))
    bound = {name: Expr("const", value, (), call.span) for name, value in defaults.items()} | given
    if len(given) != len(call.args) or set(bound) != set(params):
        raise PackError(call.span, f"wrong arguments for `{call.value}`", f"it takes ({', '.join(params)})")
    return tuple(bound[name] for name in params)


def _declares_slots(expr: Expr) -> bool:
    return any(e.kind == "call" and e.value == "slot" for e in expr.walk())


def _check_body(kind: str, body: Sequence[Decl], taken: Sequence[str] = ()) -> None:
    seen: dict[str, Decl] = {}
    for decl in body:
        if decl.kind not in MAY_HOLD.get(kind, ()):
            holders = [holder for holder, kinds in MAY_HOLD.items() if decl.kind in kinds]
            raise PackError(decl.span, f"a {kind} cannot hold this {decl.kind}", f"it goes in a {' or '.join(holders)}")
        if decl.name in seen or decl.name in taken:
            raise PackError(decl.span, f"`{decl.name}` is defined twice", "values never change; use a new name")
        seen[decl.name] = decl
        _check_body(decl.kind, decl.body, decl.params)
        if decl.kind == "table":
            if not decl.body or decl.body[-1].when is not None:
                raise PackError(
                    decl.span, f"the table `{decl.name}` has no fallback", "end it with a rule without `when`"
                )
            if early := next((rule for rule in decl.body[:-1] if rule.when is None), None):
                raise PackError(early.span, f"`{early.name}` always fires, so it must be the last rule of its table")


def _in_order(body: list[Decl]) -> tuple[Decl, ...]:
    """A function's local values, each after those that it reads."""
    if not body:
        return ()
    import networkx as nx

    position = {decl.name: k for k, decl in enumerate(body)}
    graph: Graph = nx.DiGraph()
    graph.add_nodes_from(position)
    graph.add_edges_from((name, d.name) for d in body for name in sorted(_locals_read(d)) if name in position)
    if not nx.is_directed_acyclic_graph(graph):
        names = [edge[1] for edge in reversed(nx.find_cycle(graph))]
        raise _circular([body[position[name]] for name in names], names)
    return tuple(body[position[name]] for name in nx.lexicographical_topological_sort(graph, position.__getitem__))


def _locals_read(decl: Decl) -> set[str]:
    return set().union(*map(free_locals, decl.exprs()))


def free_locals(expr: Expr) -> set[str]:
    if expr.kind == "local":
        return {expr.value}
    if expr.kind != "each":
        return set().union(*map(free_locals, expr.args))
    free = free_locals(expr.args[0])
    for variable, items, test in reversed(list(zip(expr.value, expr.args[1::2], expr.args[2::2]))):
        free = (free | free_locals(test)) - {variable} | free_locals(items)
    return free


def _transfers(returned: Expr) -> Expr:
    """What a kernel returns as one list, which may have been joined with `+` or be a single comprehension."""
    if returned.kind == "list":
        return returned
    parts = tuple(map(_transfers, returned.args)) if (returned.kind, returned.value) == ("call", "+") else (returned,)
    return Expr("list", None, parts, returned.span)
