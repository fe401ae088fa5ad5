"""`prove` on a folder: from its code and a space to a report."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ... import limits
from ...engine.solver import Solver
from ...errors import BrcError
from ...prover import investigate
from ...prover.evidence import Evidence
from ...prover.investigate import Progress
from ...prover.run import answer, chosen
from ...verdicts.report import Report
from ...verdicts.results import Result
from ..calls import Call
from ..code import OperatorCode
from ..ir import SymbolicHost
from ..space import FolderSpace, assumptions
from .boundaries import boundary_calls
from .evidence import Inquiry
from .subject import HostSubject
from .verdicts import HostVerdicts


def host_subject(
    code: OperatorCode,
    space: FolderSpace,
    solver: Solver,
    seconds: float,
    kind: type[SymbolicHost] = SymbolicHost,
    **cutting: Any,
) -> HostSubject:
    """The host followed in every region of the space, within that much CPU time."""
    chips = [chip.platform.chip for chip in space.chips]
    hosts = {chip: kind(code.host(chip), solver, investigate.SAMPLING) for chip in chips}
    subject = HostSubject(code, space, hosts, time.process_time() + seconds, **cutting)
    if not subject.regions:
        raise BrcError(f"the preconditions of {code.folder.given} admit no case of this space")
    return subject


def prove_folder(
    code: OperatorCode,
    space: FolderSpace,
    *,
    only: Sequence[str] = (),
    jobs: int = 1,
    cache: bool | str | Path = True,
    seed: int = 0,
    out: str | Path | None = None,
    progress: Progress | None = None,
    timeout: float = limits.HOST_SECONDS,
    then: Callable[[HostSubject, Solver], object] = lambda *_: None,
    kind: type[SymbolicHost] = SymbolicHost,
) -> Report:
    """`timeout` is in seconds of CPU time, of which half may go to following the code. `then` is given the subject."""
    if not timeout > 0:
        raise BrcError(f"the timeout must be a positive number of seconds, not {timeout}")

    def decide(solver: Solver) -> tuple[Report, Evidence]:
        solver.deadline = time.process_time() + timeout
        subject = host_subject(code, space, solver, timeout / 2, kind)
        ranges, claims = dict(solver.proofs), chosen(only, subject.claims)
        inquiry = Inquiry(solver, jobs, progress)
        found = inquiry.evidence(subject, claims)
        verdicts = HostVerdicts(subject, found, inquiry, list(ranges.values()))
        claims += [] if only else sorted(verdicts.behind_gaps.keys() - set(claims))
        results = tuple(result for claim in claims for result in verdicts.results(claim))
        found.proofs |= ranges | solver.proofs
        then(subject, solver)
        said = stated_assumptions(subject)
        return Report(code.folder.given, code.digest, space.describe(), said, results, rejects=verdicts.refusals), found

    # Headers outside the folder are part of the question, so no whole report is stored. Each query is.
    return answer(None, decide, cache, seed, out)


def stated_assumptions(subject: HostSubject) -> tuple[str, ...]:
    space = subject.space
    said = assumptions(subject.code, space)
    said += sorted({text for one in subject.followed.values() for text in one.run.assumptions})
    if space.broadcast and len(space.free) > 2:
        said.append("at most one input has a lower rank than the output")
    return tuple(said)


def prove_host(
    code: OperatorCode, space: FolderSpace, timeout: float = limits.HOST_SECONDS, cache: bool | str | Path = True
) -> tuple[list[Result], list[Call]]:
    """For `check`: the host's verdicts, and calls on each side of every branch and boundary for the kernel to run."""
    calls: list[Call] = []
    report = prove_folder(
        code,
        space,
        timeout=timeout,
        cache=cache,
        then=lambda subject, solver: calls.extend(boundary_calls(subject, solver)),
    )
    return list(report.results), calls
