"""Turns trials and findings into the verdicts and notices of a report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...case import Case
from ...chips import FITS_CHIP, FITS_CHIP_SAYS
from ...verdicts.results import Notice, Result
from ..calls import refusals
from ..code import OperatorCode
from ..conditions import speaks_of
from ..space import FolderSpace
from .findings import Finding, oddness
from .rig import Rig, Trial

VALUES = "reads_match_broadcast"
SAYS = {
    "no_division_by_zero": "No divisor is zero.",
    "indices_in_range": "Every index is within its array.",
    "no_undefined_value": "No value is used before it is set.",
    "no_overflow": "No signed overflow, and no wrap that changes a field, a branch or a length.",
    FITS_CHIP: FITS_CHIP_SAYS,
    "accesses_in_bounds": "Every access stays within its tensor or buffer.",
    "written_once": "Every output element is written, and by one core.",
    VALUES: "Every output element comes from the right input elements.",
    "instruction_limits": "Every call keeps to the documented limits of the chip.",
    "queues_balanced": "Queues, buffers and events are used in matching pairs.",
    "no_crash": "Neither the host nor the kernel crashes.",
    "terminates": "The host and the kernel finish.",
}


def verdicts(rig: Rig, findings: Sequence[Finding], proofs: Sequence[Result]) -> tuple[list[Result], list[Notice]]:
    """Refutations come first, the worst at the top. `proofs` are the prover's verdicts on the host."""
    code = rig.code
    settings = code.folder.settings
    says = {**SAYS, **settings.invariants}
    tested = [(one.rank(), _refuted(code, one, says)) for one in findings if one.fault.severity == "fault"]
    places = {(result.name, result.where) for _, result in tested}
    proved = [_ranked(code, one) for one in proofs if one.status == "refuted" and (one.name, one.where) not in places]
    results, notices, excused = [], [], []
    for _, result in sorted([*tested, *proved], key=lambda pair: pair[0]):
        if entry := next((one for one in settings.accepted if one.covers(result.name, result.where)), None):
            message = f"{result.name}: {result.reason}\naccepted because: {entry.reason}"
            notices.append(Notice("accepted", message, result.where, result.counterexample))
            excused.append(entry)
        else:
            results.append(result)
    for entry in (one for one in settings.accepted if one not in excused):
        notices.append(Notice("stale_acceptance", f"{entry.claim} is accepted here, but was not found", entry.where))

    gaps = [one for one in findings if one.fault.severity == "unknown"]
    for claim in [name for name in says if name not in {result.name for result in results}]:
        proof = next((one for one in proofs if one.name == claim and one.status != "refuted"), None)
        result = _held(rig, claim, says[claim], gaps, proof)
        if any(entry.claim == claim for entry in excused) and result.status == "tested":
            result = replace(result, reason=f"{result.reason}, apart from what is accepted")
        results.append(result)
    results.sort(key=lambda result: ("refuted", "unknown", "proved", "tested").index(result.status))
    return results, notices


def _refuted(code: OperatorCode, finding: Finding, says: dict[str, str]) -> Result:
    fault, case = finding.fault, finding.trial.call.case()
    run = finding.trial.run
    details = {"kind": fault.kind, **{key: value for key, value in fault.details.items() if key != "rank"}}
    if run and details.get("space") == "ub":
        details["buffers"] = [list(buffer) for buffer in run.buffers]
    result = Result(
        fault.claim, "refuted", says.get(fault.claim, ""), case, finding.minimal, fault.message, fault.where
    )
    return _shown(code, replace(result, cases=finding.cases, details=details))


def _shown(code: OperatorCode, result: Result, verb: str = "simulate") -> Result:
    assert result.counterexample is not None
    command = result.command or code.folder.command(verb, result.counterexample)
    return replace(result, source=code.folder.source_line(result.where), command=command)


def _ranked(code: OperatorCode, proof: Result) -> tuple[tuple[int, ...], Result]:
    assert proof.counterexample is not None
    return (oddness(code.call(proof.counterexample)), 0, 0, 1), _shown(code, proof, "explain")


def _held(rig: Rig, claim: str, says: str, gaps: Sequence[Finding], proof: Result | None) -> Result:
    """The verdict on a claim that nothing refutes."""
    is_proved = proof is not None and proof.status == "proved"
    trials = list(rig.trials.values())
    planned = [trial for trial in trials if trial.tiling.status == "planned"]
    ran = [trial.run for trial in trials if trial.run and trial.run.ran]
    of_host_alone = claim not in SAYS
    if proof and is_proved and of_host_alone:
        return proof
    if gap := next((one for one in gaps if one.is_of_host or not of_host_alone), None):
        return Result(claim, "unknown", says, reason=gap.fault.message, where=gap.fault.where)
    if planned and (text := rig.code.folder.settings.invariants.get(claim)):
        planned = [trial for trial in planned if speaks_of(rig.code, trial.call, text, trial.tiling.plan)]
        if not planned:
            return Result(claim, "unknown", says, reason="vacuous: no plan that was tried has all the fields it names")
    cases = len(planned) if of_host_alone else sum(run.judged for run in ran) if claim == VALUES else len(ran)
    if cases:
        lead = "the host is proved; the kernel held" if is_proved else "held"
        return Result(claim, "tested", says, reason=f"{lead} on {cases:,} case{'s' * (cases > 1)}", cases=cases)
    if ran:
        why = next(filter(None, (run.why_unjudged for run in ran)), "no case had data")
        return Result(claim, "unknown", says, reason=f"no values were judged: {why}")
    return Result(claim, "unknown", says, reason=_why_nothing_ran(trials))


def _why_nothing_ran(trials: Sequence[Trial]) -> str:
    if any(trial.faults for trial in trials):
        return "the kernel was never run, because of the host's faults"
    reasons = [trial.tiling.reason for trial in trials if trial.tiling.status == "rejected"]
    if not reasons:
        return "no case that was tried meets the preconditions"
    advice = "give the `attributes`, `scalars` or `values` that it needs in brcrules.yaml, or try `simulate`"
    return f"the host refuses every case that was tried; {reasons[0]}; {advice}"


def kernel_assumptions(code: OperatorCode, space: FolderSpace) -> Iterator[str]:
    yield from (f"the kernel is built with {macro}" for macro in code.folder.mode_macros)
    for chip in (chip for chip in space.chips if chip.whole_ub):
        yield f"on {chip.platform.chip.soc} a tiler may also be told of the whole UB; ubSize={chip.whole_ub} is tested"


def rejects(rig: Rig) -> dict[str, Case]:
    return refusals(one.tiling for one in rig.trials.values())


def remarks(rig: Rig, space: FolderSpace, findings: Sequence[Finding]) -> Iterator[Notice]:
    """What is worth a look, and what the run left out."""
    definition = rig.code.definition
    for one in (one for one in findings if one.fault.severity == "notice"):
        yield Notice(one.fault.kind, one.fault.message, one.fault.where, one.trial.call.case())
    for chip in (chip for chip in definition.chips if not chip.arch):
        yield Notice("chip_not_checked", f"{chip.soc} is left out, as brcrules has no figures of that chip")
    if rig.has_given_up:
        yield Notice("cut_short", f"after {rig.hangs} hangs the kernel was not run on the remaining cases")
    if not space.broadcast and _would_broadcast(rig, space):
        yield Notice("try_broadcast", "InferShape broadcasts; if no API layer expands the inputs, try --broadcast")
    yield from _left_out(rig, space)


def _left_out(rig: Rig, space: FolderSpace) -> Iterator[Notice]:
    by_dtypes: dict[object, list[Trial]] = {}
    for trial in rig.trials.values():
        by_dtypes.setdefault((trial.call.platform.chip, trial.call.dtypes), []).append(trial)
    unrun, unjudged = [], []
    for chip in space.chips:
        for dtypes in chip.combinations:
            runs = [trial.run for trial in by_dtypes.get((chip.platform.chip, dtypes), ()) if trial.run]
            named = f"{dtypes} on {chip.platform.chip.soc}" if len(space.chips) > 1 else str(dtypes)
            if not runs:
                unrun.append(named)
            elif any(run.ran for run in runs) and not any(run.judged for run in runs):
                unjudged.append(f"{named} ({runs[0].why_unjudged})")
    if unrun and any(trial.run for trial in rig.trials.values()):
        yield Notice("dtypes_not_run", "the kernel was never run for " + "; ".join(unrun))
    if unjudged and any(trial.run.judged for trial in rig.trials.values() if trial.run):
        yield Notice("values_not_judged", "no values were judged for " + "; ".join(unjudged))


def _would_broadcast(rig: Rig, space: FolderSpace) -> bool:
    if len(space.free) < 2:
        return False
    chip = space.chips[0]
    shapes = [(1, 5), *[(3, 1)] * (len(space.free) - 1)]
    (tiling,) = rig.code.host(chip.platform.chip).run([space.call(shapes, chip.combinations[0], chip.platform)])
    return (3, 5) in tiling.out_shapes
