"""Draws a pack's decision tree or its whole dependency graph as DOT or SVG, and the parts of a host's picture."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..case import Case
from ..errors import BrcError
from ..explanation.account import show_inputs
from ..language.graph import Node
from ..language.pack import Pack
from ..language.printer import show
from ..language.syntax import Expr
from .decisions import Path, host_tables, leads, path_of, rejects, scope_of

_INK, _QUIET, _LINE, _PATH, _BAD = "#1f2933", "#52606d", "#9aa5b1", "#1d4ed8", "#c62828"
_LONGEST = 400
_FILLS = {
    "param": "#fff4d6",
    "table": "#e4e7eb",
    "rule": "#f5f7fa",
    "reject": "#fde8e8",
    "assume": "#fde8e8",
    "invariant": "#e3f5e1",
    "function": "#f1ebfa",
    "record": "#f1ebfa",
}
_HEAD = [
    f'graph [fontname="Helvetica", fontsize=12, fontcolor="{_INK}", bgcolor="white", pad=0.2, labelloc=t]',
    f'node [fontname="Helvetica", fontsize=11, fontcolor="{_INK}", color="{_LINE}", shape=box, style=filled]',
    f'edge [fontname="Helvetica", fontsize=10, fontcolor="{_QUIET}", color="{_LINE}", arrowsize=0.7]',
]
_CLUSTER = 'style="rounded,filled"; fillcolor="#f8f9fb"; color="#d9dee4"; labeljust=l;'


def to_dot(pack: Pack, case: Case | None, dependencies: bool) -> str:
    path = path_of(pack, case)
    ids = {key: f"n{number}" for number, key in enumerate(pack.nodes)}
    return picture("pack", pack.name, case, _dependencies(pack, path, ids) if dependencies else _tree(pack, path, ids))


def picture(kind: str, name: str, case: Case | None, body: Iterable[str]) -> str:
    title = _text(name, 100, "b") + (f"<br/>{_text(show_inputs(case), 100, colour=_PATH)}" if case else "")
    return "\n".join([f"digraph {kind} {{", *(f"  {line}" for line in (*_HEAD, f"label=<{title}>", *body)), "}\n"])


def question(node: str, text: str, notes: Sequence[str], values: str, on_path: bool) -> str:
    parts = [_text(text, 50), *(_text(note, 54, colour=_QUIET) for note in notes if note)]
    parts += [_text(values, 50, "b", _PATH)] if values else []
    return f"{node} [label={_box(parts)}, fillcolor=white, margin=0.05{_stroke(on_path)}]"


def ending(node: str, name: str, note: str, is_refusal: bool, on_path: bool) -> str:
    label = _text(name, 50, "b") + (f"<br/>{_text(note, 54, colour=_QUIET)}" if note else "")
    fill = _FILLS["reject"] if is_refusal else "#dbeafe" if on_path else "#eef1f4"
    return f'{node} [label=<{label}>, style="rounded,filled", fillcolor="{fill}"{_stroke(on_path)}]'


def arrow(before: str, after: str, answer: str, on_path: bool) -> str:
    return f'{before} -> {after} [label=" {answer}"{_stroke(on_path)}]'


def to_svg(dot: str) -> str:
    try:
        import pygraphviz
    except ImportError:
        how = 'run `pip install ".[svg]"` in a clone of brcrules, or `pip install pygraphviz`'
        raise BrcError(f"SVG needs pygraphviz: {how}. `--to dot` works without it") from None
    try:
        return str(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot").decode())
    except (OSError, ValueError) as error:
        raise BrcError(f"Graphviz cannot draw the graph: {error}") from None


def _text(text: str, width: int, tag: str = "", colour: str = "") -> str:
    """Any text, for an HTML-like label. Graphviz reads backslashes there too."""
    plain = "".join(c if c.isprintable() else " " for c in text[:_LONGEST]) + "..." * (len(text) > _LONGEST)
    lines = [html.escape(line).replace("\\", "\\\\").replace("]", "&#93;") for line in textwrap.wrap(plain, width)]
    marked = "<br/>".join(lines) or " "
    marked = f"<{tag}>{marked}</{tag}>" if tag else marked
    return f'<font color="{colour}">{marked}</font>' if colour else marked


def _stroke(on_path: bool, colour: str = _PATH) -> str:
    return f', color="{colour}", penwidth=2.2, class="path"' if on_path else ""


def _tree(pack: Pack, path: Path, ids: dict[str, str]) -> Iterator[str]:
    yield "compound=true; newrank=true; nodesep=0.45; ranksep=0.22"
    refusals, tables, links = rejects(pack), host_tables(pack), leads(pack)
    if refusals:
        yield from _chain("rejects", _text("rejects", 60, "b"), refusals, path, ids)
    for table in tables:
        label = f"{_text(table.name, 60, 'b')}  {_text(scope_of(pack, table), 70, colour=_QUIET)}"
        yield from _chain(ids[table.key], label, [pack.nodes[key] for key in table.parts], path, ids)
        if refusals and all(later is not table for _, later, _ in links):
            taken = refusals[-1].key in path.failed and path.tried(table.parts[0])
            yield f'{ids[refusals[-1].key]} -> {ids[table.parts[0]]} [label=" no", {_into(table, ids)}{_stroke(taken)}]'
    for table, later, gates in links:
        label = _text(", ".join(pack.nodes[key].name for key in gates) or "then", 30)
        taken = path.tried(later.parts[0]) and any(key in path.fired for key in gates or table.parts)
        style = f"label=<  {label}>, ltail=cluster_{ids[table.key]}, {_into(later, ids)}{_stroke(taken)}"
        yield f"{ids[table.parts[-1]]} -> {ids[later.parts[0]]} [{style}]"
    if not refusals and not tables:
        yield 'none [label="This pack has no rejects and no tables.", fillcolor=white]'


def _into(table: Node, ids: dict[str, str]) -> str:
    return f"lhead=cluster_{ids[table.key]}, minlen=2"


def _chain(name: str, label: str, rules: list[Node], path: Path, ids: dict[str, str]) -> Iterator[str]:
    """Questions from top to bottom, each with its outcome beside it."""
    yield f"subgraph cluster_{name} {{ label=<{label}>; {_CLUSTER}"
    for rule, below in zip(rules, [*rules[1:], None]):
        at, decl, fired = ids[rule.key], rule.decl, rule.key in path.fired
        question = _box([_text(clause, 50) for clause in _clauses(decl.when)])
        yield f"  {at} [label={question}, fillcolor=white, margin=0.05{_stroke(path.tried(rule.key))}]"
        parts = [_text(rule.name, 50, "b"), *([_text(f"= {show(decl.expr)}", 50)] if decl.expr else [])]
        parts += [_text(decl.why, 54, colour=_QUIET)] if decl.why else []
        if fired and path.fired[rule.key]:
            parts.append(_text(", ".join(f"input {k}" for k in path.fired[rule.key]), 50, "b", _PATH))
        fill = _FILLS["reject"] if rule.kind == "reject" else "#dbeafe" if fired else "#eef1f4"
        style = f'style="rounded,filled", fillcolor="{fill}", margin=0.05{_stroke(fired)}'
        yield f"  {at}_result [label={_box(parts)}, {style}]"
        yield f'  {{ rank=same; {at} -> {at}_result [label="{"yes" if decl.when else ""}"{_stroke(fired)}] }}'
        if below:
            yield f'  {at} -> {ids[below.key]} [label=" no", weight=20{_stroke(rule.key in path.failed)}]'
    yield "}"


def _clauses(test: Expr | None) -> list[str]:
    if test is None or test.kind not in ("and", "or"):
        return [show(test) if test else "otherwise"]
    texts = [f"({show(arg)})" if arg.kind in ("if", "or") else show(arg) for arg in test.args]
    return [texts[0], *(f"{test.kind} {text}" for text in texts[1:])]


def _box(parts: list[str]) -> str:
    """Text set flush left, which looks right even if the viewer's font is not the one that Graphviz measured."""
    rows = "".join(f'<tr><td width="330" align="left" balign="left">{part}</td></tr>' for part in parts)
    return f'<<table border="0" cellspacing="0" cellpadding="2">{rows}</table>>'


def _dependencies(pack: Pack, path: Path, ids: dict[str, str]) -> Iterator[str]:
    yield "rankdir=LR; nodesep=0.12; ranksep=0.5"
    called = {key for key in pack.needed_by(path.evaluated & ids.keys()) if pack.nodes[key].decl.params}
    lit = path.evaluated | {key for key in called if pack.nodes[key].kind in ("function", "record")}
    for key, node in pack.nodes.items():
        note = node.decl.width or ("" if node.kind == "value" else node.kind)
        label = _text(key, 60) + (f" {_text(note, 20, colour=_QUIET)}" if note else "")
        fill = "#dbeafe" if key in path.fired else _FILLS.get(node.kind, "white")
        stroke = _stroke(True, _BAD) if key in path.broken else _stroke(key in lit)
        yield f'{ids[key]} [label=<{label}>, fillcolor="{fill}", height=0.28{stroke}]'
    for a, b in pack.graph.edges:
        kind = pack.graph[a][b]["kind"]
        taken = {"else": a in path.failed, "match": a in path.fired}.get(kind, a in lit and b in lit)
        style = "style=solid" if kind == "needs" else f'style=dashed, label="{kind}"'
        yield f"{ids[a]} -> {ids[b]} [{style}{_stroke(taken)}]"
