"""`diff` where at least one subject is an operator's folder: from the two subjects to a report."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from ... import limits
from ...engine.cache import digest
from ...engine.solver import Solver
from ...errors import BrcError
from ...language.pack import Pack
from ...prover import investigate
from ...prover.evidence import Evidence
from ...prover.investigate import Progress
from ...prover.run import answer, chosen
from ...verdicts.report import Report
from ...verdicts.results import Notice, Result
from ..code import OperatorCode
from ..ir.hosting import ComparedHost
from ..proving.claims import GAP
from ..proving.run import host_subject
from ..space import FolderSpace
from .matching import Matcher
from .outcomes import is_of_launch
from .pairs import STATUS, FieldMap, Pair, left_out, paired
from .sides import HostSide, PackSide, Side
from .spaces import SpaceOptions, space_with_pack, spaces_of_two, without_invariants
from .subject import ADMITTED, BOTH_FAIL, Agreement, fields_of
from .verdicts import AgreementVerdicts

NO_FIELD = "plan"  # the claim of a report that compares no field
_FOLLOWING = 0.7  # the share of the time that may go to following the code
_FEW_REGIONS = 24  # are proved sooner than workers are started


def diff_folder(
    first: Pack | OperatorCode,
    second: Pack | OperatorCode,
    options: SpaceOptions,
    *,
    field_map: FieldMap = (),
    only: Sequence[str] = (),
    jobs: int = 1,
    cache: bool | str | Path = True,
    seed: int = 0,
    out: str | Path | None = None,
    progress: Progress | None = None,
    timeout: float = limits.DIFF_SECONDS,
) -> Report:
    """One result for the status, and one for each pair of fields. `timeout` is in seconds of CPU time."""
    if not timeout > 0:
        raise BrcError(f"the timeout must be a positive number of seconds, not {timeout}")

    def decide(solver: Solver) -> tuple[Report, Evidence]:
        solver.deadline = time.process_time() + timeout
        space, sides, said = _sides(first, second, options, solver, timeout * _FOLLOWING)
        fields = fields_of(sides[0]), fields_of(sides[1])
        # A host that was not followed to its end has fields that nobody knows yet.
        cut = any(isinstance(side, HostSide) and not side.kinds for side in sides)
        pairs = paired(*fields, () if cut else field_map)
        claims = chosen(() if cut else only, [STATUS, *(pair.claim for pair in pairs)])
        subject = Agreement(sides, [p for p in pairs if p.claim in claims], Matcher(solver, investigate.SAMPLING))
        for done, region in enumerate(subject.regions, 1):
            subject.match(region)
            if progress:
                progress("matching", done, len(subject.regions))
        lemmas, solver.proofs = solver.proofs, {}
        sought = [ADMITTED, BOTH_FAIL, *(pair.claim for pair in subject.pairs)]
        found = Evidence()
        if subject.domains():
            workers = jobs if sum(bool(one.open) for one in {*subject.goals.values()}) > _FEW_REGIONS else 1
            found = investigate.investigate(subject, claims, sought, solver, workers, progress)
        if found.unreachable(ADMITTED) and not any(topic.claim == GAP for topic in found.failed):
            names = f"{sides[0].name} and {sides[1].name}"
            raise BrcError(f"the assumptions of {names} admit no case of this space, so there is nothing to prove")
        found.proofs |= lemmas
        verdicts = AgreementVerdicts(subject, found, list(lemmas.values()))
        results = [verdicts.result(claim) for claim in claims]
        results += _if_no_field(sides, pairs) if not only else []
        unpaired = left_out(*fields, pairs)
        notices = [
            Notice("not_compared", f"not compared, in {side.name}: {', '.join(names)}")
            for side, names in zip(sides, unpaired)
            if names
        ]
        report = Report(
            sides[0].name,
            digest(sides[0].digest, sides[1].digest),
            space.describe(),
            tuple(dict.fromkeys([*sides[0].assumptions, *sides[1].assumptions, *said])),
            tuple(results),
            against=sides[1].name,
            notices=(*notices, *_partly_compared(subject), *verdicts.notices),
            not_compared=tuple(dict.fromkeys(name for names in unpaired for name in names)),
        )
        return report, found

    # Headers outside the folder are part of the question, so no whole report is stored. Each query is.
    return answer(None, decide, cache, seed, out)


def _sides(
    first: Pack | OperatorCode, second: Pack | OperatorCode, options: SpaceOptions, solver: Solver, seconds: float
) -> tuple[FolderSpace, tuple[Side, Side], list[str]]:
    codes = [without_invariants(one) for one in (first, second) if isinstance(one, OperatorCode)]
    pack = next((one for one in (first, second) if isinstance(one, Pack)), None)
    if pack:
        space, params, said = space_with_pack(codes[0], pack, options)
        stated = PackSide(pack, space, params, options.operator)
        host = HostSide(
            host_subject(codes[0], space, solver, seconds, ComparedHost, needs_patterns=stated.needs_patterns)
        )
        return space, (stated, host) if pack is first else (host, stated), said
    space, own = spaces_of_two(codes, options)
    hosts = [host_subject(code, part, solver, seconds / 2, ComparedHost) for code, part in zip(codes, own)]
    for k, (code, part) in enumerate(zip(codes, own)):  # both must be cut into the same regions
        if (lowest := hosts[1 - k].by_pattern) and lowest < (hosts[k].by_pattern or lowest + 1):
            hosts[k] = host_subject(code, part, solver, seconds / 2, ComparedHost, by_pattern=lowest)
    return space, (HostSide(hosts[0]), HostSide(hosts[1])), []


def _if_no_field(sides: tuple[Side, Side], pairs: Sequence[Pair]) -> list[Result]:
    """Any two hosts have a launch in common, so that does not count for them."""
    of_hosts = all(isinstance(side, HostSide) for side in sides)
    if any(not of_hosts or not is_of_launch(pair.first) for pair in pairs):
        return []
    reason = f"no field of the {'tiling data' if of_hosts else 'plan'} was compared"
    empty = next((side.name for side in sides if not side.kinds), None)
    advice = f", as no plan of {empty} is known" if empty else "; pair those whose names differ with --map A=B"
    return [Result(NO_FIELD, "unknown", reason=reason + advice)]


def _partly_compared(subject: Agreement) -> list[Notice]:
    if len(subject.hosts) > 1:
        return []
    (host,) = subject.hosts
    members = [pair.first if host is subject.sides[0] else pair.second for pair in subject.pairs]
    if some := [name for name in members if not is_of_launch(name) and host.is_sometimes_left_out(name)]:
        message = f"{host.name} has several structs, so these are compared only where the one that it sends has them"
        return [Notice("partly_compared", f"{message}: {', '.join(some)}")]
    return []
