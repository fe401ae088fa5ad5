"""`prove` for a pack: from the pack and a space to a report."""

from __future__ import annotations

import math
import textwrap
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .. import limits
from ..case import Case
from ..engine.solver import Solver
from ..errors import BrcError
from ..evaluate.row import plan
from ..language.pack import Pack
from ..language.printer import show
from ..language.syntax import without_places
from ..prover.evidence import Evidence
from ..prover.investigate import Progress, investigate
from ..prover.run import answer, chosen, verdict
from ..simulator.run import simulate
from ..space import Space, describe
from ..verdicts.report import Report
from ..verdicts.results import Result
from ..verdicts.text import command_for, show_case
from .advice import advice_for
from .host import ADMITTED, hiding
from .subject import PackClaims


def prove(
    pack: Pack,
    space: Space | None = None,
    *,
    only: Sequence[str] = (),
    kernels: bool = True,
    jobs: int = 1,
    cache: bool | str | Path = True,
    seed: int = 0,
    out: str | Path | None = None,
    progress: Progress | None = None,
    timeout: float | None = None,
) -> Report:
    """Prove or refute the pack's invariants, its kernels' properties and its arithmetic, on the whole space.

    `only` picks claims by name, and `kernels=False` leaves the kernels out. `cache` is True for the user's cache,
    False for none, or a folder. `out` is a folder for the report and the queries, which `recheck` reads.
    """
    space = space or Space()
    names = chosen(only, list(PackClaims(pack, space, kernels).says))
    # A kernel's rules are sought only if some claim looks into the kernel.
    on_host = {node.name for node in pack.of_kind("invariant")} - set(PackClaims(pack, space, kernels).of_kernels)
    on_host -= {node.name for node in pack.of_kind("invariant") if pack.in_kernel(node)}
    subject = PackClaims(pack, space, kernels and not on_host.issuperset(names))

    def decide(solver: Solver) -> tuple[Report, Evidence]:
        solver.deadline = time.process_time() + (timeout or math.inf)
        sought = {ADMITTED, *map(subject.reached_by, names), *(node.name for node in subject.rules)}
        found = investigate(subject, names, sought, solver, jobs, progress)
        return _report(subject, names, found), found

    # A mutant has its pack's text, and differs only in its nodes.
    meaning = without_places((pack.tree.decls, *((node.decl, node.parts) for node in pack.nodes.values())))
    question = ("prove", meaning, describe(pack, space), names, kernels)
    layout = (pack.digest, pack.name, [source.name for source in pack.tree.sources])
    report = answer(question, decide, cache, seed, out, layout)
    return replace(report, pack=pack.name, digest=pack.digest, changed_invariants=pack.tree.changes)


def assumptions_of(pack: Pack) -> list[str]:
    stated = pack.of_kind("assume")
    return [f"{node.name}: {show(node.expr)}" + (f" ({node.decl.why})" if node.decl.why else "") for node in stated]


def _kernel_assumptions(pack: Pack) -> list[str]:
    notes = []
    for meaning, text in (("garbage", "gives garbage"), ("copy", "is a plain copy")):
        kernels = [k.key for k in pack.kernels if k.equal_broadcast == meaning and pack.calls(k, "broadcast")]
        notes += [f"in the kernel {key}, a Broadcast between equal shapes {text}" for key in kernels]
    allowed = [(k.key, show(k.allowance)) for k in pack.kernels if k.allowance]
    return notes + [f"the kernel {key} may go {size} bytes past the end of a tensor" for key, size in allowed]


def check_admitted(found: Evidence, names: str) -> None:
    if found.unreachable(ADMITTED):
        raise BrcError(f"the assumptions of {names} admit no case of this space, so there is nothing to prove")


def _report(subject: PackClaims, names: list[str], found: Evidence) -> Report:
    pack = subject.pack
    if not found.broken:
        check_admitted(found, pack.name)
    rules, rejects = ([node.name for node in subject.rules if node.kind == kind] for kind in ("rule", "reject"))
    live = [name for name in rules if name in found.witnesses]
    return Report(
        pack.name,
        pack.digest,
        describe(pack, subject.space),
        (*assumptions_of(pack), *(_kernel_assumptions(pack) if subject.kernels else ())),
        tuple(_result(subject, name, found) for name in names),
        {name: tuple(r for r in live if hiding(r, name) in found.notes) for name in filter(found.unreachable, rules)},
        {name: found.witnesses[name].case for name in live},
        {name: found.witnesses[name].case for name in rejects if name in found.witnesses},
        tuple(name for name in (*rules, *rejects) if name not in found.witnesses and name in found.may_reach),
        pack.tree.changes,
    )


def _result(subject: PackClaims, name: str, found: Evidence) -> Result:
    pack = subject.pack
    advice = advice_for(pack, found.timed_out)
    result = verdict(subject, name, subject.says[name], found, [subject.reached_by(name)], advice)
    if (case := result.counterexample) is None:
        return result
    row = plan(pack, case)
    fields = ", ".join(f"{field} {_short(value)}" for field, value in row.plan.items())
    lines = ["" if result.reason == result.says else result.reason, fields and f"plan: {fields}"]
    others = found.elsewhere.get(name, [])
    lines += [f"also on {show_case(other.example.case)}: {other.message}" for other in others]
    elsewhere = [{"counterexample": other.example.case.to_json(), "reason": other.message} for other in others]
    return replace(
        result,
        reason="\n".join(filter(None, lines)),
        command=command_for(_verb_for(subject, name, case), pack.name, case),
        details={"elsewhere": elsewhere} if elsewhere else {},
    )


def _short(value: object) -> str:
    return textwrap.shorten(str(value), 120, placeholder=" ...]")


def _verb_for(subject: PackClaims, name: str, case: Case) -> str:
    """`simulate` shows a kernel's fault, unless the case is so large that it passes over the step."""
    if any(violation.name == name for violation in plan(subject.pack, case).violations):
        return "explain"
    if subject.size(case)[1] <= limits.SIMULATED_ELEMENTS:
        return "simulate"
    return "simulate" if any(v.name == name for v in simulate(subject.pack, case).violations) else "explain"
