"""The part of the page that tells what was proved, and shows each counterexample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ... import limits
from ...case import Case
from ...dtypes import DTYPES
from ...errors import BrcError
from ...evaluate.row import Violation, plan_and_trace
from ...explanation.account import explain, show_inputs
from ...language.pack import Pack
from ...simulator.run import simulate
from ...verdicts.report import Report
from ...verdicts.results import Result, Verdicts
from ...verdicts.text import command_for
from .markup import Content, prose, table, tag
from .tiles import output_size, tiles_figure

_ORDER = ("refuted", "unknown", "tested", "proved")


def banner(proof: Verdicts) -> Content:
    counts = Counter(result.status for result in proof.results)
    worst = next((status for status in _ORDER if counts[status]), "unknown")
    totals = ", ".join(f"{counts[status]} {status}" for status in _ORDER if status != "tested" or counts[status])
    bounds = "Each verdict holds for the space and under the assumptions below."
    return tag(f"div.banner.{worst}", tag("b", totals), tag("p", prose(f"{bounds} {proof.subject}")))


def space_list(space: Mapping[str, Any]) -> Content:
    def span(ends: Sequence[int]) -> str:
        return " to ".join(dict.fromkeys(f"{end:,}" for end in ends))

    most = space["max_elements"]
    dtypes = f"all {len(DTYPES)}" if len(space["dtypes"]) == len(DTYPES) else ", ".join(space["dtypes"])
    mixed = "the operator's combinations" if "operator" in space else "one per case" if space["same_dtype"] else "mixed"
    params = [f"{name} {span(ends)}" for name, ends in space["params"].items()]
    others = "the operator's or their defaults" if "operator" in space else "their defaults"
    facts = {
        "Operator": space.get("operator"),
        "Output rank": span(space["rank"]),
        "Inputs": f"{span(space['inputs'])}, in every broadcast pattern",
        "Elements": "up to " + (f"2^{most.bit_length() - 1}" if most.bit_count() == 1 else f"{most:,}"),
        "Dtypes": f"{dtypes}; {mixed}",
        "Parameters": "; ".join([*params, f"{'the others' if params else 'all'} at {others}"]),
    }
    return tag("dl", ([tag("dt", name), tag("dd", text)] for name, text in facts.items() if text))


def _counterexamples(proof: Report) -> list[tuple[Case, list[Result]]]:
    """Each distinct case, with the results that it refutes."""
    found: dict[Case, list[Result]] = {}
    for result in proof.results:
        if result.counterexample:
            found.setdefault(result.counterexample, []).append(result)
    return list(found.items())


def verdicts_section(proof: Report, claims: Iterable[str]) -> Iterator[Content]:
    numbers = {r.name: k for k, (_, results) in enumerate(_counterexamples(proof), 1) for r in results}

    def row(result: Result) -> list[Content]:
        name, says = result.name, [prose(result.says)]
        if name in numbers:
            says += [" ", tag("a", f"Counterexample {numbers[name]}", href=f"#counterexample-{numbers[name]}")]
        elif result.status != "proved" and result.reason:
            says.append(tag("div.quiet", prose(result.reason)))
        return [tag(f"span.badge.{result.status}", result.status), tag("code", name), says]

    results = sorted(proof.results, key=lambda result: _ORDER.index(result.status))
    yield table(["Verdict", "Property", "What it says"], map(row, results))
    decided = {result.name for result in results}
    if left_out := [f"`{name}`" for name in claims if name not in decided]:
        yield tag("p", tag("b", "Left out of this run: "), prose(", ".join(left_out)))
    yield [tag("h3", "Space"), space_list(proof.space)]
    yield from _listed("Assumptions", proof.assumptions or ["None."])
    yield from _listed("Inherited invariants that were changed", proof.changed_invariants)
    reached = [f"`{name}`, by {_show_case(case)}" for name, case in proof.rejects.items()]
    yield from _listed("Rejects that can be reached", reached)
    dead = [f"`{name}`" + (f", hidden by {', '.join(by)}" if by else "") for name, by in proof.dead.items()]
    yield from _listed("Rules that never fire in this space", dead)
    yield from _listed("Rules neither reached nor proved dead", [f"`{name}`" for name in proof.undecided_rules])


def _show_case(case: Case) -> str:
    return show_inputs(case) + "".join(f", {name}={value}" for name, value in case.params.items())


def _listed(title: str, items: Sequence[str]) -> Iterator[Content]:
    if items:
        yield [tag("h3", title), tag("ul", (tag("li", prose(item)) for item in items))]


def counterexamples_section(pack: Pack, proof: Report) -> Iterator[Content]:
    found = _counterexamples(proof)
    if not found:
        yield tag("p.note", "None was found.")
    for number, (case, results) in enumerate(found, 1):
        heading = tag("h3", f"{number}. {_show_case(case)}")
        yield tag("article", heading, _counterexample(pack, case, results), id=f"counterexample-{number}")


def _counterexample(pack: Pack, case: Case, results: list[Result]) -> Iterator[Content]:
    row, host = plan_and_trace(pack, case)
    violations: Sequence[Violation] = row.violations
    host = host if row.status == "planned" else None
    if host and pack.kernels and output_size(host) <= limits.REPORT_SIMULATED_ELEMENTS:
        violations = simulate(pack, case).violations
    messages = {violation.name: violation.message for violation in violations}

    def refuted(result: Result) -> Content:
        why = messages.get(result.name) or result.reason.partition("plan: ")[0] or result.says
        why = f"this case breaks “{why}”" if why and why == result.says else why
        minimal = tag("span.quiet", " (a minimal case)") if result.minimal else None
        return tag("li", tag("code.bad", result.name), minimal, ": " * bool(why), prose(why))

    yield tag("ul", map(refuted, results))
    places = {(v.details.get("core"), v.details.get("step")): v.message for v in violations}
    marked = {(core, step): text for (core, step), text in places.items() if core is not None and step is not None}
    try:
        yield tiles_figure(host, marked) if host else tag("p.note", "There is no plan, and so no tiles.")
    except BrcError as error:
        yield tag("p.note", f"The tiles cannot be drawn: {error}")
    lines: list[Content] = [[tag(f"span.{line.tone}", line.text), "\n"] for line in explain(pack, case).lines]
    yield tag("details", tag("summary", "Explanation"), tag("pre", lines), open="")
    yield tag("pre.command", command_for("explain", pack.name, case))
