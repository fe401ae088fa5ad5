"""A report as text."""

from __future__ import annotations

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..case import Case, show_shape
from ..chips import CORES, UB
from ..dtypes import DTYPES
from ..errors import BrcError
from ..language.instructions import KERNEL_PROPERTIES
from ..space import show_range
from .results import STATUSES, SUBJECT_FOLDER, Result, Verdicts


def command_for(verb: str, pack: str, case: Case) -> str:
    """The command that runs one case, ready to paste."""
    words = ["brcrules", verb, pack, *("x".join(map(str, shape)) or "[]" for shape in case.shapes)]
    words += ["--dtype", ",".join(case.dtypes if len(set(case.dtypes)) > 1 else case.dtypes[:1])]
    words += ["--soc", case.soc] if case.soc else []
    return shlex.join(words + [word for name, value in case.params.items() for word in ("--set", f"{name}={value:d}")])


def show_case(case: Case) -> str:
    inputs = ", ".join(f"{show_shape(shape)} {dtype}" for shape, dtype in zip(case.shapes, case.dtypes))
    return inputs + "".join(f", {name}={value}" for name, value in case.params.items())


def show_space(space: Mapping[str, Any]) -> str:
    if space.get("chips") == []:
        return "no case was tried"
    dtypes, most = space["dtypes"], space["max_elements"]
    parts = [
        f"rank {show_range(space['rank'])}",
        f"{show_range(space['inputs'])} inputs",
        f"all {len(DTYPES)} dtypes" if len(dtypes) == len(DTYPES) else "dtypes " + " ".join(dtypes),
        f"up to 2^{most.bit_length() - 1} elements" if most.bit_count() == 1 else f"up to {most:,} elements",
        *(["one dtype for all inputs"] if space["same_dtype"] else []),
        *(f"{name} {show_range(span)}" for name, span in space["params"].items()),
        *([f"the parameters of {space['operator']}"] if "operator" in space else []),
    ]
    return ", ".join(parts) if "chips" not in space else _show_folder_space(space, parts[0], parts[3])


def _show_folder_space(space: Mapping[str, Any], rank: str, elements: str) -> str:
    shapes = ["inputs that broadcast" if space["broadcast"] else "inputs of one shape"] * (space["inputs"][0] > 1)
    lines = [", ".join([rank, elements, *shapes])]
    for chip in space["chips"]:
        count = len(chip["combinations"])
        dtypes = " ".join(dict.fromkeys(dtype for inputs, _ in chip["combinations"] for dtype in inputs))
        platform = ", ".join(f"{name} {show_range(chip[name])}" for name in (CORES, UB))
        lines.append(f"{chip['soc']}: {platform}, {count} dtype combination{'s' * (count > 1)} of {dtypes}")
    return "\n".join(lines)


def _wrapped(lead: str, text: str) -> Iterator[str]:
    for line in text.splitlines():
        hang = " " * len(lead)
        yield from textwrap.wrap(line, 110, initial_indent=lead, subsequent_indent=hang, break_on_hyphens=False)
        lead = hang


def detail_lines(report: Verdicts, result: Result) -> Iterator[str]:
    if result.where and report.is_of_folder:
        yield f"    {result.where}" + (f": {textwrap.shorten(result.source, 120)}" if result.source else "")
    if case := result.counterexample:
        yield from _wrapped("    ", f"{'minimal case' if result.minimal else 'case'}: {show_case(case)}")
    yield from _wrapped("    ", result.reason)
    if result.command:
        yield from (f"    $ {command}" for command in result.command.splitlines())
    elif case:
        of_kernel = result.name in KERNEL_PROPERTIES and "core " in result.reason or result.reason.startswith("core ")
        for pack in filter(None, (report.pack, report.against)):
            yield "    $ " + command_for("simulate" if of_kernel else "explain", pack, case)


def report_lines(report: Verdicts) -> Iterator[tuple[str, str]]:
    """Each line with its tone: a status, `head` or nothing."""
    yield report.pack + (f" against {report.against}" if report.against else ""), "head"
    notes = [("space:    ", show_space(report.space)), *(("assumes:  ", text) for text in report.assumptions)]
    notes += [("changed:  ", text) for text in report.changed_invariants]
    yield from ((line, "") for lead, text in notes for line in _wrapped(lead, text))
    yield "", ""
    yield from _result_lines(report, report.results)
    yield "", ""
    for notice in report.notices:
        seen = f" ({show_case(notice.case)})" if notice.case else ""
        text = f"{notice.where}: " * bool(notice.where) + notice.message.replace("\n", "; ") + seen
        yield from ((line, "") for line in _wrapped("accepted: " if notice.name == "accepted" else "notice:   ", text))
    for name, hiders in report.dead.items():
        yield (
            f"dead rule {name}: " + (f"hidden by {', '.join(hiders)}" if hiders else "no case of this space fires it"),
            "unknown",
        )
    for name in report.undecided_rules:
        yield f"rule {name}: no case was found that fires it, nor a proof that none does", "unknown"
    for name, case in report.rejects.items():
        of_pack = "", f"reject {name} is reached by {show_case(case)}"
        said = ("refused:  ", f"{show_case(case)}: {name}") if report.is_of_folder else of_pack
        yield from ((line, "") for line in _wrapped(*said))
    if report.against and report.is_of_folder:
        yield "Only status and plan are compared. Kernels and output shapes are not: `check` a folder.", ""
    elif report.against:
        yield "The verdicts are on status and plan alone. For its kernels and invariants, `prove` each pack.", ""
    yield f"{report.totals}.", "head"
    yield report.subject, ""


def _result_lines(report: Verdicts, results: Sequence[Result]) -> Iterator[tuple[str, str]]:
    width = max((len(result.name) for result in results), default=0)
    last = None
    for result in results:
        is_tested = result.status == "tested"
        says = textwrap.shorten(result.reason if is_tested else result.says, max(40, 108 - width))
        # One call that is not modelled leaves every claim of a folder unknown, and is told once.
        is_repeat = report.is_of_folder and result.status == "unknown" and last == (result.where, result.reason)
        last = result.where, result.reason
        yield f"{result.status:<8} {result.name:<{width}}  {'likewise' if is_repeat else says}".rstrip(), result.status
        yield from ((line, "") for line in detail_lines(report, result) if not is_tested and not is_repeat)


def trouble_lines(report: Verdicts) -> Iterator[tuple[str, str]]:
    """Only what is refuted or unknown, for one report among many."""
    yield report.pack, "head"
    yield from _result_lines(report, [one for one in report.results if one.status in ("refuted", "unknown")])


def table_lines(outcomes: Mapping[str, Verdicts | BrcError]) -> Iterator[tuple[str, str]]:
    """One row for each folder, with its worst finding."""
    rows = [("operator", "status", "cases", "notices", "worst finding")]
    for path, one in outcomes.items():
        if isinstance(one, BrcError):
            rows.append((path, "error", "", "", textwrap.shorten(str(one).splitlines()[0], 70)))
            continue
        status = {0: "tested", 1: "refuted", 3: "unknown"}[one.exit_status]
        worst = next(result for result in one.results if result.status == status or one.ok)
        found = (
            "" if one.ok else f"{worst.name} at {worst.where}" if worst.where else textwrap.shorten(worst.reason, 70)
        )
        cases = max((result.cases for result in one.results if result.name in KERNEL_PROPERTIES), default=0)
        rows.append((path, status, f"{cases:,}", str(len(one.notices)), found))
    a, b, c, d = (max(len(row[column]) for row in rows) for column in range(4))
    for number, (path, status, cases_run, notices, found) in enumerate(rows):
        tone = "head" if number == 0 else "refuted" if status == "error" else status
        yield f"{path:<{a}}  {status:<{b}}  {cases_run:>{c}}  {notices:>{d}}  {found}".rstrip(), tone
    counts = Counter(row[1] for row in rows[1:])
    totals = ", ".join(f"{counts[status]} {status}" for status in (*STATUSES, "error") if counts[status])
    yield f"{len(outcomes)} operator{'s' * (len(outcomes) > 1)}: {totals}.", "head"
    yield SUBJECT_FOLDER, ""
