"""`export` on a folder: the host's decisions as a graph, drawn as a pack's are.

The graph joins the runs of cases that between them take each side of every branch. So each edge is one that some
case takes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from .. import limits
from ..case import Case
from ..errors import BrcError, nearest
from ..exporters import dot
from ..generator.goals import RULE, Target
from .code import OperatorCode
from .explaining import compared
from .ir import Run
from .space import FolderSpace
from .suites.aims import side_of
from .suites.run import HostSearch

PICTURES = ("dot", "svg")
_MOST_KEYS = 6  # that an ending lists


class Decision(NamedTuple):
    """A condition of the source at `place`, or with no place the start or an ending."""

    text: str
    place: str = ""


START, PLANNED, REFUSED = Decision("start"), Decision("planned"), Decision("refused")
FAILS, NOT_FOLLOWED = Decision("the host fails"), Decision("not followed further")


def _decision(side: Target) -> Decision:
    return Decision(side.subject[1:-1], side.place)


def _route(run: Run, decisive: set[Decision]) -> list[tuple[Decision, str]]:
    """Each decision with its answer. A check that always passes is kept once, or a helper would tie all together."""
    route, seen = [(START, "")], set(decisive)
    for branch in run.branches:
        decision = _decision(side_of(branch, True))
        if decision in decisive or decision not in seen:
            route.append((decision, "yes" if branch.condition else "no"))
            seen.add(decision)
    failed = any(check.fatal for check in run.checks)
    return [*route, (NOT_FOLLOWED if run.gaps else FAILS if failed else PLANNED if run.accepts else REFUSED, "")]


def decision_graph(
    runs: Iterable[Run], impossible: set[Target], marked: Run | None = None
) -> nx.MultiDiGraph[Decision]:
    """An edge's key is its answer. What the `marked` run passes has the attribute `path`."""
    runs = [*runs, *filter(None, [marked])]
    sides = {(_decision(side_of(branch, True)), branch.condition) for run in runs for branch in run.branches}
    decisive = {decision for decision, holds in sides if (decision, not holds) in sides}
    graph: nx.MultiDiGraph[Decision] = nx.MultiDiGraph()
    for run in runs:
        for (decision, answer), (following, _) in pairwise(_route(run, decisive)):
            graph.add_edge(decision, following, answer, path=run is marked)
        if run.accepts is True:
            graph.nodes[PLANNED].setdefault("keys", set()).add(run.fields["tilingKey"])
    for side in impossible:
        if side.kind == RULE and (decision := _decision(side)) in graph and decision not in decisive:
            graph.nodes[decision]["note"] = f"never {side.outcome.split()[1]} in this space"
    for branch in marked.branches if marked else ():
        graph.nodes[_decision(side_of(branch, True))].setdefault("values", compared(branch))
    return graph


def _lines(graph: nx.MultiDiGraph[Decision]) -> Iterator[str]:
    ids = {decision: f"n{number}" for number, decision in enumerate(graph)}
    on_path = {end for *ends, about in graph.edges(data=True) if about["path"] for end in ends}
    for decision, about in graph.nodes(data=True):
        if decision.place:
            notes = [decision.place.rpartition(":")[0], about.get("note", "")]
            yield dot.question(ids[decision], decision.text, notes, about.get("values", ""), decision in on_path)
        else:
            keys = list(map(str, sorted(about.get("keys", ()))))
            note = f"tilingKey {', '.join(keys[:_MOST_KEYS])}{', ...' * (len(keys) > _MOST_KEYS)}" * bool(keys)
            yield dot.ending(ids[decision], decision.text, note, decision in (REFUSED, FAILS), decision in on_path)
    for before, after, answer, about in graph.edges(keys=True, data=True):
        yield dot.arrow(ids[before], ids[after], str(answer), about["path"])


def draw_host(
    code: OperatorCode, space: FolderSpace, to: str, case: Case | None = None, timeout: float = limits.HOST_SECONDS
) -> str:
    if to not in PICTURES:
        raise BrcError(f"a folder is exported as a picture, and not to `{to}`; {nearest(to, PICTURES)}")
    call = case and code.call(case)
    search = HostSearch(code, space, 0, timeout, None)
    pool, impossible = search.pool, search.seek_branches()
    picks = pool.cover({target for target in pool.best if target.kind != RULE}, len(pool.tried), extras=False)
    calls = [tried.call for tried, _ in picks] or list(pool.tried)[:1]
    graph = decision_graph(map(pool.trace, calls), impossible, pool.trace(call) if call else None)
    text = dot.picture("host", code.definition.name, case, ["nodesep=0.45; ranksep=0.3", *_lines(graph)])
    return text if to == "dot" else dot.to_svg(text)
