"""`prove`: from a pack and a space to a report."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import z3

from ..errors import BrcError, nearest
from ..evaluate.row import plan
from ..language.pack import Pack
from ..language.printer import show
from ..language.trace import CHECKS
from ..space import Space, describe
from ..verdicts.report import Report
from ..verdicts.results import Result
from .archive import start_archive, write_archive
from .cache import Cache, code_digest, default_folder, digest
from .claims import Claims
from .investigate import Findings, Investigation, Progress
from .solver import Solver
from .survey import ADMITTED, KERNEL, PLANNED, Wanted, applies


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
) -> Report:
    """Prove or refute the pack's invariants, its kernels' properties and its arithmetic, on the whole space.

    `only` picks claims by name, and `kernels=False` leaves the kernels out. `cache` is True for the user's cache,
    False for none, or a folder. `out` is a folder for the report and the queries, which `recheck` reads.
    """
    space, subject = space or Space(), Claims(pack, kernels)
    names = chosen(only, list(subject.says))

    def decide(solver: Solver) -> tuple[Report, Findings]:
        found = Investigation(subject, space, _wanted(subject, names), names, solver).run(jobs, progress)
        return _report(subject, space, names, found), found

    files = [source.name for source in pack.tree.sources]  # a report names them
    question = ("prove", pack.name, files, pack.digest, describe(pack, space), names, kernels)
    return answer(question, decide, cache, seed, out)


def chosen(only: Sequence[str], names: list[str]) -> list[str]:
    only = [only] if isinstance(only, str) else only
    for name in only:
        if name not in names:
            raise BrcError(f"there is no claim `{name}`; {nearest(name, names)}")
    return [name for name in names if name in only or not only]


def answer(
    question: object,
    decide: Callable[[Solver], tuple[Report, Findings]],
    cache: bool | str | Path,
    seed: int,
    out: str | Path | None,
) -> Report:
    """The report, from the cache if this very code has answered this very question with this solver before."""
    if not 0 <= seed < 1 << 31:
        raise BrcError(f"the seed must be within 0..2^31 - 1, not {seed}")
    if out is not None:
        start_archive(Path(out))
    code = code_digest(
        "*.py",
        "symbolic/*.py",
        "language/*.py",
        "verdicts/*.py",
        "evaluate/*.py",
        "prover/*.py",
        "simulator/*.py",
        "batch/*.py",
    )
    key = digest(code, z3.get_full_version(), seed, question)
    with _opened(cache) as store:
        if out is None and (stored := store.get(key)):
            return Report.from_json(json.loads(stored))
        report, found = decide(Solver(store, seed, keep=out is not None))
        if not found.timed_out:
            store.put(key, json.dumps(report.to_json()))
    if out is not None:
        write_archive(Path(out), report, found.proofs.values())
    return report


@contextmanager
def _opened(cache: bool | str | Path) -> Iterator[Cache]:
    # Even with no cache, the workers of one run share their results.
    with tempfile.TemporaryDirectory(prefix="brcrules-") as scratch:
        store = Cache(default_folder() if cache is True else Path(cache or scratch))
        try:
            yield store
        finally:
            store.close()
            store.warn()


def _wanted(subject: Claims, names: list[str]) -> Wanted:
    claims = frozenset(names) - CHECKS.keys()
    kernels = subject.kernels and any(name in CHECKS or name in subject.of_kernels for name in names)
    pack = subject.pack
    rules = {node.name for node in pack.of_kind("rule", "reject") if kernels or not pack.in_kernel(node)}
    reach = {ADMITTED, PLANNED, *map(applies, claims & {n.name for n in subject.invariants}), *([KERNEL] * kernels)}
    return Wanted(claims, subject.checks_for(names), frozenset(rules | reach), kernels)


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


def check_admitted(found: Findings, names: str) -> None:
    if ADMITTED not in found.reached and ADMITTED not in found.may_reach:
        raise BrcError(f"the assumptions of {names} admit no case of this space, so there is nothing to prove")


def _report(subject: Claims, space: Space, names: list[str], found: Findings) -> Report:
    pack, wanted = subject.pack, _wanted(subject, names)
    if not found.broken:
        check_admitted(found, pack.name)
    rules, rejects = ([n.name for n in pack.of_kind(kind) if n.name in wanted.unreached] for kind in ("rule", "reject"))
    unreached = [name for name in (*rules, *rejects) if name not in found.reached]
    return Report(
        pack.name,
        pack.digest,
        describe(pack, space),
        (*assumptions_of(pack), *(_kernel_assumptions(pack) if wanted.kernels else ())),
        tuple(_result(subject, name, found) for name in names),
        {
            n: tuple(r for r in rules if r in found.hiders[n] and r in found.reached)
            for n in rules
            if n in unreached and n not in found.may_reach
        },
        {name: found.reached[name].case for name in rules if name in found.reached},
        {name: found.reached[name].case for name in rejects if name in found.reached},
        tuple(name for name in unreached if name in found.may_reach),
        pack.tree.changes,
    )


def verdict(name: str, says: str, found: Findings, needs: Sequence[str]) -> Result:
    """`needs` must each be reached by some case, or a proof would be vacuous."""
    if example := found.counterexamples.get(name):
        return Result(name, "refuted", says, example.example.case, example.minimal, example.message)
    for (doubted, _), place in found.doubts.items():
        if doubted == name:
            return Result(name, "unknown", says, reason=f"neither proved nor refuted {place}")
    for need in needs:
        if need not in found.reached:
            why = (
                "no case was found that it speaks of"
                if need in found.may_reach
                else "it speaks of no case of this space"
            )
            return Result(name, "unknown", says, reason=f"vacuous: {why}")
    return Result(name, "proved", says)


def _result(subject: Claims, name: str, found: Findings) -> Result:
    stated = any(node.name == name for node in subject.invariants)
    needs = [applies(name) if stated else KERNEL if name in subject.of_kernels else PLANNED]
    result = verdict(name, subject.says[name], found, needs)
    if case := result.counterexample:
        fields = ", ".join(f"{field} {value}" for field, value in plan(subject.pack, case).plan.items())
        how = "" if result.reason == result.says else result.reason
        return replace(result, reason="\n".join(filter(None, [how, fields and f"plan: {fields}"])))
    if result.status == "proved" and name not in CHECKS:
        nodes = subject.rests_on(name)
        for (check, node), place in found.doubts.items():
            if check in CHECKS and node in nodes:
                return replace(result, status="unknown", reason=f"it rests on {check}, which is not proved {place}")
    return result
