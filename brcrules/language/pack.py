"""A checked pack: the one model that every reading starts from."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import BrcError, nearest
from .constants import constant
from .graph import UB_BYTES, Node, build_graph
from .load import Tree, find_pack, read_tree
from .mistakes import Mistakes
from .names import number_of
from .operations import parse_formula
from .source import PackError
from .syntax import Expr
from .trace import Trace
from .typecheck import Typer
from .types import BOOL, INT
from .values import COMPUTED


@dataclass(frozen=True)
class Prepare:
    """What happens to the shapes before the pack sees them."""

    drop_ones: bool = False
    merge: bool = False
    align: str = "right"  # right, left, or the parameter that names the axis where shorter inputs start


@dataclass(frozen=True)
class Kernel:
    key: str
    order: tuple[str, ...]  # the nodes to evaluate for a step
    core: str
    step: str
    equal_broadcast: str  # garbage or copy
    allowance: Expr | None


class Pack:
    """A rule pack, parsed and checked. Get one from `load`. Only `name`, `doc` and `digest` are public."""

    def __init__(self, name: str, tree: Tree, mistakes: Mistakes) -> None:
        self.name, self.doc, self.tree = name, tree.doc, tree
        if not tree.decls:
            mistakes.stop_if_any()
            raise BrcError(f"{name} declares nothing; `brcrules new NAME` writes a pack to start from")
        self.nodes, self.graph = build_graph(tree.decls, mistakes)
        self._needs = self.graph.reverse()
        self.order = self._evaluation_order()
        self.typer = Typer(self.nodes, self.order, mistakes)
        self.reads_input_ranks = bool(self.typer.input_ranks)
        self.params = {node.name: node for node in self.of_kind("param")}
        self.ranges: dict[str, tuple[int, int]] = {}
        self.formula_defaults: frozenset[str] = frozenset()  # checked against `within` in each case, not here
        for param in (param for param in self.params.values() if "within" in param.decl.options):
            with mistakes.noted():
                self.ranges[param.name] = self._range(param)
                self.formula_defaults |= set() if self._default_is_inside(param.name) else {param.name}
        with mistakes.noted():
            self.prepare = self._prepare()
        self.kernels: list[Kernel] = []
        for node in self.of_kind("kernel"):
            with mistakes.noted():
                self.kernels.append(self._kernel(node))
        with mistakes.noted():
            self._check_slots()
        with mistakes.noted():
            self.tensors = self._declared_tensors()
        mistakes.stop_if_any()
        stepwise = {key for kernel in self.kernels for key in kernel.order}
        self.host_order = [key for key in self.order if key not in stepwise]

    def __repr__(self) -> str:
        return f"<pack {self.name}>"

    @cached_property
    def digest(self) -> str:
        """A hash of the pack's text, and of the packs that it extends."""
        return hashlib.sha256("\0".join(source.text for source in self.tree.sources).encode()).hexdigest()

    def of_kind(self, *kinds: str) -> list[Node]:
        """Nodes in the order in which the pack declares them."""
        return [node for node in self.nodes.values() if node.kind in kinds]

    def in_kernel(self, node: Node) -> bool:
        return node.block is not None and self.nodes[node.block].kind == "kernel"

    @cached_property
    def stored(self) -> list[Node]:
        """The values with a stored type outside the kernels."""
        return [node for node in self.of_kind("value", "table") if node.decl.width and not self.in_kernel(node)]

    @cached_property
    def fields(self) -> dict[str, list[Node]]:
        """The plan: each stored value's definition on each path."""
        fields: dict[str, list[Node]] = {}
        for node in self.stored:
            fields.setdefault(node.name, []).append(node)
        return fields

    def needed_by(self, keys: Iterable[str]) -> set[str]:
        """The keys, and every node that they depend on."""
        import networkx as nx  # slow to import, and a command on a folder never needs it

        return {key for layer in nx.bfs_layers(self._needs, list(keys)) for key in layer}

    def exprs(self) -> list[Expr]:
        """Every expression of the pack, at every depth."""
        decls = [d for node in self.nodes.values() for d in node.decl.walk()]
        return [e for decl in decls for top in decl.exprs() for e in top.walk()]

    @cached_property
    def symbols(self) -> dict[int, str]:
        """The pack's quoted names, by their numbers."""
        return {number_of(expr.value): expr.value for expr in self.exprs() if expr.kind == "symbol"}

    def calls(self, kernel: Kernel, builtin: str) -> bool:
        decls = [decl for key in self.needed_by(kernel.order) for decl in self.nodes[key].decl.walk()]
        return any((e.kind, e.value) == ("call", builtin) for d in decls for top in d.exprs() for e in top.walk())

    def tensor_index(self, key: str) -> int:
        """The index of a declared output or workspace."""
        return COMPUTED - 1 - self.tensors.index(key)

    def check_param(self, name: str) -> None:
        if name not in self.params:
            raise BrcError(f"the pack {self.name} has no parameter `{name}`; {nearest(name, self.params)}")

    def check_params(self, params: Mapping[str, int]) -> None:
        for name, value in params.items():
            self.check_param(name)
            if self.is_switch(name) and value not in (0, 1):
                raise BrcError(f"the parameter `{name}` is true or false, not {value}")
            if value.bit_length() > 63:
                raise BrcError(f"the parameter `{name}` is over the limit of 64 bits")

    def default(self, name: str) -> int | None:
        """A parameter's default, unless it depends on the case."""
        try:
            return constant(self.params[name].expr, self.nodes)
        except BrcError:
            return None

    def is_switch(self, name: str) -> bool:
        """Whether a parameter is a condition, not an integer."""
        return self.typer.types[name] == BOOL

    def _evaluation_order(self) -> list[str]:
        """Rejects come first, in the pack's order, so that nothing is computed for a case that one refuses."""
        assumptions = [node.key for node in self.of_kind("assume")]
        simple = [key for key in assumptions if all(self._is_given(k) for k in self.needed_by([key]) - {key})]
        rejects = [node.key for node in self.of_kind("reject")]
        stage: dict[str, int] = {}
        for number, root in enumerate([*simple, *rejects, *assumptions]):
            stage = dict.fromkeys(self.needed_by([root]), number) | stage
        last = len(self.nodes)
        place = {
            key: (stage.get(key, last + (n.kind == "invariant")), k) for k, (key, n) in enumerate(self.nodes.items())
        }
        import networkx as nx

        return list(nx.lexicographical_topological_sort(self.graph, place.__getitem__))

    def _is_given(self, key: str) -> bool:
        node = self.nodes[key]
        return node.kind == "function" or (node.kind in ("param", "value") and node.expr.kind == "const")

    def _range(self, param: Node) -> tuple[int, int]:
        within = param.decl.options["within"]
        if within.kind != "list" or len(within.args) != 2:
            raise PackError(within.span, "`within` takes the lowest and the highest value", "write `within=(1, 64)`")
        for bound in within.args:
            self.typer.expect(bound, self.typer.types[param.key], {})
        low, high = (int(constant(bound, self.nodes)) for bound in within.args)
        if low > high:
            raise PackError(within.span, f"the range {low}..{high} is empty")
        return low, high

    def _default_is_inside(self, name: str) -> bool:
        """True if that is sure for every case. A default that is sure to be outside is refused."""
        trace, expr, (low, high) = Trace(), self.params[name].expr, self.ranges[name]
        try:
            default = constant(expr, self.nodes, trace)
        except PackError:
            return False
        if not low <= default <= high:
            raise PackError(expr.span, f"the default {default} is outside `within`, so no proof would cover it")
        return not trace.checks and not any(self.nodes[key].block for key in self.needed_by([name]))

    def _prepare(self) -> Prepare:
        declared = self.of_kind("prepare")
        if len(declared) > 1:
            raise PackError(declared[1].decl.span, "a pack has one `prepare`", f"override `{declared[0].name}`")
        options = declared[0].decl.options if declared else {}
        for name, expr in options.items():
            if name != "align":
                if not isinstance(expr.value, bool):
                    raise PackError(expr.span, f"`{name}` is True or False")
            elif expr.kind == "name" and expr.value in self.params and not self.is_switch(expr.value):
                if expr.value in ("left", "right"):
                    raise PackError(expr.span, f'this could be taken for "{expr.value}"', "rename the parameter")
                constant(self.params[expr.value].expr, self.nodes)
            elif expr.kind != "symbol" or expr.value not in ("left", "right"):
                raise PackError(expr.span, '`align` is "right", "left" or an integer parameter')
        prepare = Prepare(**{name: expr.value for name, expr in options.items()})
        if (prepare.drop_ones or prepare.merge) and self.reads_input_ranks:
            raise PackError(declared[0].decl.span, "an input has no `rank` of its own once axes are dropped or merged")
        return prepare

    def _kernel(self, node: Node) -> Kernel:
        key, options = node.key, node.decl.options
        core, step = (f"{key}.{name}" for name in node.decl.params)
        for name, forbidden in (("cores", {core, step}), ("steps", {step})):
            count = self.nodes.get(f"{key}.{name}")
            if count is None or count.kind not in ("value", "table") or self.typer.types[count.key] != INT:
                hint = "`cores` is how many cores run, and `steps` how many steps this core takes"
                raise PackError(node.decl.span, f"the kernel `{key}` must define the integer `{name}`", hint)
            if wrong := forbidden & self.needed_by([count.key]):
                raise PackError(count.decl.span, f"`{name}` cannot depend on `{self.nodes[min(wrong)].name}`")
        equal = options.get("equal_broadcast")
        if equal and (equal.kind != "symbol" or equal.value not in ("garbage", "copy")):
            raise PackError(equal.span, '`equal_broadcast` is "garbage" or "copy"')
        on_host = self.needed_by([UB_BYTES])
        if step in on_host or core in on_host:
            raise PackError(node.decl.span, "the size of a slot cannot depend on the core or the step")
        order = tuple(k for k in self.order if self.nodes[k].block == key and k not in on_host)
        return Kernel(key, order, core, step, equal.value if equal else "garbage", options.get("allowance"))

    def _check_slots(self) -> None:
        """A slot is known by the name of the value that declares it."""
        allowed = set()
        for node in (self.nodes[key] for key in self.nodes[UB_BYTES].parts):
            if self.in_kernel(node):
                allowed.add(node.expr.args[0] if node.expr.kind == "each" else node.expr)
        for expr in self.exprs():
            if expr.kind == "call" and expr.value == "slot" and expr not in allowed:
                hint = "write `name = slot(...)` or `name = [slot(...) for x in inputs]`"
                raise PackError(expr.span, "a slot is declared as a value of its own, in a kernel", hint)

    def _declared_tensors(self) -> list[str]:
        """The keys of the outputs and workspaces. Like a slot, each is known by the value that declares it."""
        declaring = {node.expr: node.key for node in self.of_kind("value") if not self.in_kernel(node)}
        calls = [e for e in self.exprs() if e.kind == "call" and e.value in ("output", "workspace")]
        for call in calls:
            if call not in declaring:
                hint = f"write `name = {call.value}(...)` at the top level, or in a section"
                raise PackError(call.span, "an output or a workspace is a value of its own, outside the kernels", hint)
            if call.value == "output" and not (formula := call.args[-1]).absent:
                for text in sorted(self.typer.infer(formula, {}).names):
                    try:
                        parse_formula(text)
                    except BrcError as error:
                        raise PackError(formula.span, str(error)) from None
        return [declaring[call] for call in calls]


def load(pack: str | Path) -> Pack:
    """Load and check a pack, by its bundled name (`guide`, `faults/no-guard`) or its path."""
    mistakes = Mistakes()
    try:
        return Pack(str(pack), read_tree(find_pack(str(pack)), mistakes), mistakes)
    except PackError as error:
        mistakes.stop_at(error)
    except RecursionError:
        raise BrcError(f"{pack} is over the limit on nesting: too many calls and brackets inside each other") from None
