"""Reports in the forms that CI reads: JUnit XML and SARIF."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from ..errors import BrcError
from .results import Result, Verdicts
from .text import detail_lines, report_lines, show_case

Outcomes = Mapping[str, Verdicts | BrcError]  # by subject; an error stands for one that could not be read
_UNREADABLE = "compiles"


def junit(report: Verdicts) -> str:
    return junit_of_many({report.pack: report})


def junit_of_many(outcomes: Outcomes) -> str:
    """A refuted claim is a failure and an unknown one an error, so that neither can pass for green."""
    root = ElementTree.Element("testsuites")
    every: Counter[str] = Counter()
    for subject, outcome in outcomes.items():
        results = _results(outcome)
        counts = Counter(result.status for result in results)
        every += counts
        suite = ElementTree.SubElement(root, "testsuite", _totals(counts), name=_clean(subject))
        names = Counter(result.name for result in results)
        for result in results:
            # Tools take two tests of one name for one test.
            name = f"{result.name} at {result.where}" if names[result.name] > 1 else result.name
            test = ElementTree.SubElement(suite, "testcase", classname=_clean(subject), name=_clean(name))
            if result.where:
                file, line = _place(subject, result.where)
                test.attrib |= {"file": _clean(file), "line": str(line)}
            if result.status in ("refuted", "unknown"):
                tag = "failure" if result.status == "refuted" else "error"
                message = f"{result.where}: {result.reason}" if result.where else result.reason
                verdict = ElementTree.SubElement(test, tag, type=result.status, message=_clean(message))
                lines = [message] if isinstance(outcome, BrcError) else detail_lines(outcome, result)
                verdict.text = _clean("\n".join(lines))
        if not isinstance(outcome, BrcError):
            ElementTree.SubElement(suite, "system-out").text = _clean("\n".join(t for t, _ in report_lines(outcome)))
    root.attrib |= _totals(every)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _results(outcome: Verdicts | BrcError) -> tuple[Result, ...]:
    if not isinstance(outcome, BrcError):
        return outcome.results
    placed = re.match(r"([^:\n]+:\d+): (.*)", str(outcome), re.S)
    where, reason = placed.groups() if placed else ("", str(outcome))
    return (Result(_UNREADABLE, "unknown", "The folder can be read and compiled.", reason=reason, where=where),)


def _totals(counts: Counter[str]) -> dict[str, str]:
    return {"tests": str(counts.total()), "failures": str(counts["refuted"]), "errors": str(counts["unknown"])}


def _clean(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)


def _place(subject: str, where: str) -> tuple[str, int]:
    """The file, relative to the working directory if it lies below it, and the line."""
    file, _, line = where.rpartition(":")
    file, line = (file, line) if line.isdigit() else (where, "1")
    path = Path(os.path.abspath(os.path.join(subject, file)))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path), int(line)


def sarif(outcomes: Outcomes) -> str:
    """SARIF 2.1.0. A refutation is an error, an unknown a warning and a notice a note."""
    rules: dict[str, str] = {}
    entries = []
    for subject, outcome in outcomes.items():
        for rule, says, entry in _sarif_entries(subject, outcome):
            rules.setdefault(rule, says or rule)
            entries.append({"ruleId": rule, **entry})
    described = [{"id": rule, "shortDescription": {"text": says}} for rule, says in rules.items()]
    run = {"tool": {"driver": {"name": "brcrules", "rules": described}}, "results": entries}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_entries(subject: str, outcome: Verdicts | BrcError) -> Iterator[tuple[str, str, dict[str, Any]]]:
    def entry(level: str, where: str, *lines: str) -> dict[str, Any]:
        file, line = _place(subject, where)
        uri = Path(file).as_uri() if os.path.isabs(file) else quote(os.fsencode(file))
        location = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
        return {"level": level, "message": {"text": "\n".join(filter(None, lines))}, "locations": [location]}

    for result in (one for one in _results(outcome) if one.status in ("refuted", "unknown")):
        level = "warning" if result.status == "unknown" and result.name != _UNREADABLE else "error"
        case = f"case: {show_case(result.counterexample)}" if result.counterexample else ""
        yield result.name, result.says, entry(level, result.where, result.reason, case, result.command)
    for notice in () if isinstance(outcome, BrcError) else outcome.notices:
        suppressed = {"suppressions": [{"kind": "external"}]} if notice.name == "accepted" else {}
        yield notice.name, "", {**entry("note", notice.where, notice.message), **suppressed}
