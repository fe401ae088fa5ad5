"""For `diff`: a notice that two packs have different kernels, which a comparison of their plans cannot show."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ..case import Case, with_known_params
from ..errors import BrcError
from ..evaluate.row import plan_and_trace
from ..evaluate.step import kernels_of
from ..language.pack import Pack
from ..language.syntax import without_places
from ..language.values import Instruction, unlike
from ..simulator.schedule import Schedule
from ..verdicts.results import Notice

NAME = "kernels_differ"
_MOST_CASES, _MOST_STEPS, _MOST_NAMED = 100, 200, 5
_Step = tuple[int, int, tuple[Instruction, ...]]


def kernel_notices(first: Pack, second: Pack, cases: Iterable[Case]) -> tuple[Notice, ...]:
    """None if the kernels have the same formulas. The cases are tried for one on which they act differently."""
    if bool(first.kernels) != bool(second.kernels):
        return (Notice(NAME, f"the kernels differ: only {(first if first.kernels else second).name} has one"),)
    ours, theirs = _formulas(first), _formulas(second)
    changed = [key for key in theirs | ours if ours.get(key) != theirs.get(key)]
    if not changed:
        return ()
    where = str((second if changed[0] in theirs else first).nodes[changed[0]].decl.span)
    named = ", ".join(f"`{key}`" for key in changed[:_MOST_NAMED]) + " and more" * (len(changed) > _MOST_NAMED)
    for case in islice(cases, _MOST_CASES):
        with suppress(BrcError):  # a case with too many steps is no use here
            if what := _first_difference(first, second, case):
                return (Notice(NAME, f"the kernels differ, in {named}: {what}", where, case),)
    return (Notice(NAME, f"the kernels differ as written, in {named}; whether they act alike is unknown", where),)


def _formulas(pack: Pack) -> dict[str, object]:
    """All that the kernels are computed from, but for the plan's fields and parameters, which `diff` proves."""
    given = {node.key for node in (*pack.stored, *pack.params.values())}
    inside = [key for key, node in pack.nodes.items() if node.kind == "kernel" or pack.in_kernel(node)]
    needed: set[str] = set()
    waiting = [key for key in (*inside, *pack.tensors) if pack.nodes[key].kind != "invariant"]
    while waiting:
        if (key := waiting.pop()) not in needed and key not in given:
            needed.add(key)
            waiting += pack.graph.predecessors(key)
    # What a block holds are nodes of their own, and a docstring changes nothing.
    decls = {key: node.decl for key, node in pack.nodes.items() if key in needed}
    flat = {k: d.but(body=()) if d.kind in ("kernel", "section", "table") else d for k, d in decls.items()}
    return {key: (without_places(decl.but(why="")), pack.nodes[key].parts) for key, decl in flat.items()}


def _first_difference(first: Pack, second: Pack, case: Case) -> str:
    """Only where the plans are the same, since any other case is reported for its field."""
    (ours, our_host), (theirs, their_host) = (
        plan_and_trace(pack, with_known_params(case, pack.params)) for pack in (first, second)
    )
    shared = ours.plan.keys() & theirs.plan.keys()
    if our_host is None or their_host is None or ours.broken_assumptions or theirs.broken_assumptions:
        return ""
    if {ours.status, theirs.status} != {"planned"} or any(ours.plan[name] != theirs.plan[name] for name in shared):
        return ""
    a, b = ([Schedule(host, kernel) for kernel in kernels_of(host)] for host in (our_host, their_host))
    if not a or not b:
        return "only one is launched" if a or b else ""
    if a[0].cores != b[0].cores:
        return f"they launch {a[0].cores} and {b[0].cores} cores"
    for x, y in zip(_steps(a[0]), _steps(b[0])):
        if x[:2] != y[:2] or unlike(x[2], y[2]) is True:
            core, step = min(x[:2], y[:2])
            return f"core {core} does something else at step {step}"
    return ""


def _steps(schedule: Schedule) -> Iterator[_Step]:
    for work in islice(schedule, _MOST_STEPS):
        yield work.core, work.step, tuple(work.instructions or ())
    yield schedule.cores, 0, ()  # so that a kernel which ends earlier differs there
