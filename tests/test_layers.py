"""Imports point one way, and the commands that need no solver load none."""

import ast
import subprocess
import sys
from collections import defaultdict
from importlib.util import resolve_name

import networkx as nx
from support import ROOT


def imports():
    """Which folder or top-level module of the package imports which."""
    graph, package = nx.DiGraph(), ROOT / "brcrules"
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                targets = [node.module.partition(".")[0]] if node.module else [alias.name for alias in node.names]
                graph.add_edges_from((parts[0], target) for target in targets if target != parts[0])
    return graph


def test_imports_point_towards_the_language():
    graph = imports()
    assert list(nx.simple_cycles(graph)) == []
    assert nx.descendants(graph, "language") == {"dtypes", "errors", "files", "limits", "symbolic"}


def modules():
    """The syntax tree of each module, by its dotted name, with the package that its relative imports start from."""
    for path in (ROOT / "brcrules").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        tree = ast.parse(path.read_text(encoding="utf-8"))
        yield ".".join(parts).removesuffix(".__init__"), ".".join(parts[:-1]), tree


def test_no_modules_form_a_cycle():
    """Imports inside functions, and those that only the type checker sees, count too."""
    found, graph = list(modules()), nx.DiGraph()
    known = {name for name, _, _ in found}
    for name, package, tree in found:
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                graph.add_edges_from((name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    graph.add_edge(name, f"{source}.{alias.name}" if f"{source}.{alias.name}" in known else source)
    assert graph.has_edge("brcrules.language.pack", "brcrules.language.graph")
    assert [sorted(group) for group in nx.strongly_connected_components(graph) if len(group) > 1] == []


def test_no_class_name_is_used_twice():
    homes = defaultdict(list)
    for name, _, tree in modules():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(name)
    assert homes["Pack"] == ["brcrules.language.pack"]
    assert {name: places for name, places in homes.items() if len(places) > 1} == {}


def test_the_review_page_runs_no_prover():
    code = "import sys, brcrules.exporters.review.page; sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_explain_loads_neither_z3_nor_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "brcrules", "explain", "guide", "4x2", "2"]
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "networkx" in loaded and not {"z3", "numpy"} & loaded
