"""Imports point one way, and the commands that need no solver load none."""

import ast
import subprocess
import sys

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
    assert nx.descendants(graph, "language") == {"chips", "dtypes", "errors", "files", "limits", "symbolic"}


def test_explain_loads_neither_z3_nor_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "brcrules", "explain", "guide", "4x2", "2"]
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "networkx" in loaded and not {"z3", "numpy"} & loaded
