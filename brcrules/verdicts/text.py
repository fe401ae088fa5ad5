"""A report as text, and as JUnit XML."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree import ElementTree

from ..case import Case, show_shape
from ..dtypes import DTYPES
from ..language.instructions import KERNEL_PROPERTIES
from ..space import show_range
from .results import SUBJECT, Result, Verdicts


def command_for(verb: str, pack: str, case: Case) -> str:
    """The command that runs one case, ready to paste."""
    words = ["brcrules", verb, pack, *("x".join(map(str, shape)) or "[]" for shape in case.shapes)]
    words += ["--dtype", ",".join(case.dtypes if len(set(case.dtypes)) > 1 else case.dtypes[:1])]
    words += ["--soc", case.soc] if case.soc else []
    return shlex.join(words + [word for name, value in case.params.items() for word in ("--set", f"{name}={value:d}")])


def _show_case(case: Case) -> str:
    inputs = ", ".join(f"{show_shape(shape)} {dtype}" for shape, dtype in zip(case.shapes, case.dtypes))
    return inputs + "".join(f", {name}={value}" for name, value in case.params.items())


def _show_space(space: Mapping[str, Any]) -> str:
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
    return ", ".join(parts)


def _wrapped(lead: str, text: str) -> Iterator[str]:
    for line in text.splitlines():
        hang = " " * len(lead)
        yield from textwrap.wrap(line, 110, initial_indent=lead, subsequent_indent=hang, break_on_hyphens=False)
        lead = hang


def _details(report: Verdicts, result: Result) -> Iterator[str]:
    if case := result.counterexample:
        yield from _wrapped("    ", f"{'minimal case' if result.minimal else 'case'}: {_show_case(case)}")
    yield from _wrapped("    ", result.reason)
    if case:
        of_kernel = result.name in KERNEL_PROPERTIES and "core " in result.reason or result.reason.startswith("core ")
        for pack in filter(None, (report.pack, report.against)):
            yield "    $ " + command_for("simulate" if of_kernel else "explain", pack, case)


def report_lines(report: Verdicts) -> Iterator[tuple[str, str]]:
    """Each line with its tone: a status, `head` or nothing."""
    yield report.pack + (f" against {report.against}" if report.against else ""), "head"
    notes = [("space:    ", _show_space(report.space)), *(("assumes:  ", text) for text in report.assumptions)]
    notes += [("changed:  ", text) for text in report.changed_invariants]
    yield from ((line, "") for lead, text in notes for line in _wrapped(lead, text))
    yield "", ""
    width = max((len(result.name) for result in report.results), default=0)
    for result in report.results:
        says = textwrap.shorten(result.says, max(40, 108 - width))
        yield f"{result.status:<8} {result.name:<{width}}  {says}".rstrip(), result.status
        yield from ((line, "") for line in _details(report, result))
    yield "", ""
    for name, hiders in report.dead.items():
        yield (
            f"dead rule {name}: " + (f"hidden by {', '.join(hiders)}" if hiders else "no case of this space fires it"),
            "unknown",
        )
    for name in report.undecided_rules:
        yield f"rule {name}: no case was found that fires it, nor a proof that none does", "unknown"
    for name, case in report.rejects.items():
        yield from ((line, "") for line in _wrapped("", f"reject {name} is reached by {_show_case(case)}"))
    if report.against:
        yield "Only status and plan are compared. Kernels and invariants are not: `prove` each pack.", ""
    counts = Counter(result.status for result in report.results)
    yield ", ".join(f"{counts[status]} {status}" for status in ("proved", "refuted", "unknown")) + ".", "head"
    yield SUBJECT, ""


def junit(report: Verdicts) -> str:
    """A refuted claim is a failure and an unknown one an error, so that neither can pass for green."""

    def clean(text: str) -> str:
        return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)

    counts = Counter(result.status for result in report.results)
    totals = {"tests": str(len(report.results)), "failures": str(counts["refuted"]), "errors": str(counts["unknown"])}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=clean(report.pack))
    for result in report.results:
        test = ElementTree.SubElement(suite, "testcase", classname=clean(report.pack), name=result.name)
        if result.status != "proved":
            tag = "failure" if result.status == "refuted" else "error"
            verdict = ElementTree.SubElement(test, tag, type=result.status, message=clean(result.reason))
            verdict.text = clean("\n".join(_details(report, result)))
    ElementTree.SubElement(suite, "system-out").text = clean(str(report))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
