"""`check`, from the folder to its report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import BrcError
from ...space import Range
from ...verdicts.report import Report
from ...verdicts.results import Notice, Result
from ..calls import Call
from ..code import OperatorCode
from ..diagnostics import CompileError
from ..settings import FolderSettings, given_settings
from ..sources import open_folder
from ..space import FolderSpace, assumptions, space_of
from ..unbuilt import or_unknown
from .findings import grouped, shrink
from .picking import pick
from .reporting import SAYS, kernel_assumptions, rejects, remarks, verdicts
from .rig import Rig
from .scalars import with_scalars
from .sharing import run_picked

Progress = Callable[[str, int, int], None]
_PROOF_SECONDS = 20  # of CPU time; `prove` takes a longer --timeout
_STAGES = ("compiling", "proving the host", "asking the tiler", "running the kernel", "shrinking")


def check(
    folder: str | Path,
    *,
    dtypes: str | Sequence[str] = (),
    rank: int | Range | None = None,
    params: Mapping[str, int | Range] | None = None,
    prove: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
    settings: str | Path | FolderSettings | None = None,
    **options: Any,
) -> Report:
    """Compile an operator's folder, prove its host, and run its host and kernel on adversarial shapes.

    This runs the folder's code. `settings` names a settings file, in place of the folder's `brcrules.yaml`.
    `options` are keys of that file, such as `define=["DEBUG=1"]` or `broadcast=True`, and go on top of it.
    """
    given = given_settings(settings, options)
    return or_unknown(lambda: _check(folder, given, dtypes, rank, params, prove, seed, progress), folder, SAYS)


def _check(
    folder: str | Path,
    settings: FolderSettings,
    dtypes: str | Sequence[str],
    rank: int | Range | None,
    params: Mapping[str, int | Range] | None,
    prove: bool,
    seed: int,
    progress: Progress | None,
) -> Report:
    def begin(stage: str) -> None:
        if progress:
            progress(stage, _STAGES.index(stage), len(_STAGES))

    begin("compiling")
    code = OperatorCode(open_folder(folder, settings))
    for name in SAYS.keys() & code.folder.settings.invariants.keys():
        raise BrcError(f"{code.folder.settings.file}: the invariant `{name}` has the name of a built-in claim")
    code, space, scalars = with_scalars(code, space_of(code, dtypes, rank, params))
    begin("proving the host")
    proofs, boundaries, notices = _host_proofs(code, space) if prove else ([], [], [])
    notices += [Notice("scalar_input", f"{name} is taken for a scalar: {why}") for name, why in scalars.items()]
    with Rig(code) as rig:
        begin("asking the tiler")
        picked = pick(rig, space, boundaries, seed)
        begin("running the kernel")
        run_picked(rig, picked)
        begin("shrinking")
        findings = grouped(rig.trials.values())
        shrink(rig, space, [one for one in findings if one.fault.severity == "fault"])
        results, accepted = verdicts(rig, findings, proofs)
        notices = [*accepted, *remarks(rig, space, findings), *notices]
        assumed = (*assumptions(code, space), *kernel_assumptions(code, space))
        return Report(
            str(folder),
            code.digest,
            space.describe(),
            assumed,
            tuple(results),
            rejects=rejects(rig),
            notices=tuple(notices),
        )


def _host_proofs(code: OperatorCode, space: FolderSpace) -> tuple[list[Result], list[Call], list[Notice]]:
    """The prover's verdicts on the host, and calls on each side of its branches."""
    from ..ir import INSTALL_HINT, has_clang
    from ..proving import prove_host

    if not has_clang():
        gain = "a proof covers every size, and gives the kernel a shape on each side of every branch"
        return [], [], [Notice("host_not_proved", f"the host is only tested; {gain}: {INSTALL_HINT}")]
    try:
        results, calls = prove_host(code, space, timeout=_PROOF_SECONDS)
    except CompileError as error:
        return (
            [],
            [],
            [Notice("host_not_proved", f"the host is only tested, as clang says: {error.message}", error.where)],
        )
    undecided: dict[tuple[str, str], list[str]] = {}
    for result in (one for one in results if one.status == "unknown"):
        undecided.setdefault((result.where, result.reason), []).append(result.name)
    notices = [
        Notice("host_not_proved", f"tested, and not proved, for the host: {', '.join(names)}; {reason}", where)
        for (where, reason), names in undecided.items()
    ]
    return results, calls, notices
