"""The host's decisions, as a pack's graph orders them, and the path that one case takes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import networkx as nx

from ..case import Case
from ..errors import BrcError
from ..evaluate.row import plan_and_trace
from ..language.graph import Node
from ..language.pack import Pack
from ..language.printer import show
from ..language.syntax import Expr


def host_tables(pack: Pack) -> list[Node]:
    nodes = (pack.nodes[key] for key in pack.host_order)
    return [node for node in nodes if node.kind == "table" and not pack.in_kernel(node)]


def rejects(pack: Pack) -> list[Node]:
    return [pack.nodes[key] for key in pack.host_order if pack.nodes[key].kind == "reject"]


def conditions(pack: Pack, table: Node) -> list[Expr]:
    """Where a table is decided: its section's condition, and its own."""
    whens = (pack.nodes[table.block].decl.when if table.block else None, table.decl.when)
    return [when for when in whens if when is not None]


def scope_of(pack: Pack, table: Node) -> str:
    """Such as: for each input x, if path == "multi_dim"."""
    each = [f"for each input {name}" for name in table.decl.params]
    tests = " and ".join(map(show, conditions(pack, table)))
    return ", ".join([*each, *([f"if {tests}"] if tests else [])])


def leads(pack: Pack) -> list[tuple[Node, Node, list[str]]]:
    """Each table, a table that directly follows from it, and the rules that lead there; none if any rule may."""
    tables = {node.key: node for node in host_tables(pack)}
    order: nx.DiGraph[str] = nx.DiGraph()
    order.add_edges_from((a, b) for b in tables for a in sorted(pack.needed_by([b])) if a in tables and a != b)
    direct = nx.transitive_reduction(order)
    pairs = [(a, b) for a in tables.values() for b in tables.values() if direct.has_edge(a.key, b.key)]
    return [(a, b, _gates(pack, a, b)) for a, b in pairs]


def _gates(pack: Pack, table: Node, later: Node) -> list[str]:
    results = {key: pack.nodes[key].expr for key in table.parts}
    if len({e.kind for e in results.values()}) == 1:
        for when in conditions(pack, later):
            if (when.kind, when.value) == ("call", "==") and when.args[0].kind == "ref":
                left, right = when.args
                if left.value == table.key and right.kind in ("symbol", "const"):
                    return [key for key, e in results.items() if (e.kind, e.value) == (right.kind, right.value)]
    return []


@dataclass
class Path:
    """What became of one case. Empty if there is no case."""

    failed: set[str] = field(default_factory=set)  # rules and rejects that were tried in vain
    fired: dict[str, list[int]] = field(default_factory=dict)  # with the inputs, where a table is decided for each
    evaluated: set[str] = field(default_factory=set)
    broken: set[str] = field(default_factory=set)  # invariants, assumptions and values with no result

    def tried(self, key: str) -> bool:
        return key in self.failed or key in self.fired


def path_of(pack: Pack, case: Case | None) -> Path:
    if case is None:
        return Path()
    row, run = plan_and_trace(pack, case)
    if run is None:
        raise BrcError(row.reason)
    path = Path(fired=defaultdict(list))
    for attempt in (*run.rejects, *run.attempts):
        if attempt.test:
            path.fired[attempt.node.key] += [] if attempt.input is None else [attempt.input]
        else:
            path.failed.add(attempt.node.key)
    path.broken = {claim.node for claim in (*run.errors, *run.assumptions, *run.invariants) if not claim.holds}
    path.evaluated = {key for key, value in run.values.items() if value is not None} | path.failed | set(path.fired)
    path.evaluated -= {key for key, applies in run.defined.items() if not applies}
    path.evaluated |= {node.block for node in pack.nodes.values() if node.block and node.key in path.evaluated}
    return path
