"""The review page of a folder: its verdicts, and each finding with the access drawn on the memory that it touches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...exporters.review.markup import Content, document, legend, picture, prose, table, tag
from ...exporters.review.verdicts import banner
from ...verdicts.results import Notice, Result, Verdicts
from ...verdicts.text import show_case, show_space

_WIDTH, _MARGIN = 960, 12
_BAR_TOP, _BAR_HEIGHT, _ACCESS_HEIGHT = 24, 40, 12
_LETTER = 6.5  # the width of one, in a label


def page(report: Verdicts) -> str:
    """One self-contained HTML page."""
    findings = [result for result in report.results if result.status == "refuted"]
    sections: dict[str, Content] = {
        "Verdicts": _verdicts(report),
        "Findings": [_finding(number, one) for number, one in enumerate(findings, 1)] or tag("p.note", "None."),
        "Notices": _notices(report),
    }
    note = tag("p.note", "A check by brcrules of the sources that have the digest ", tag("code", report.digest[:12]))
    return document(report.pack, [note, banner(report)], sections)


def _verdicts(report: Verdicts) -> Iterator[Content]:
    def row(number: int, result: Result) -> list[Content]:
        if result.status == "refuted":  # these come first, so their numbers are those of the findings
            how: Content = tag("a", f"Finding {number}, at {result.where}", href=f"#finding-{number}")
        else:
            how = [f"{result.where}: " * bool(result.where), prose(result.reason)]
        badge = tag(f"span.badge.{result.status}", result.status)
        return [badge, tag("code", result.name), [prose(result.says), tag("div.quiet", how)]]

    yield table(["Verdict", "Claim", "What it says"], (row(*numbered) for numbered in enumerate(report.results, 1)))
    refused = [f"{show_case(case)}: {reason}" for reason, case in report.rejects.items()]
    lists = {"Space": show_space(report.space).splitlines(), "Assumptions": report.assumptions, "Refused": refused}
    for title, items in lists.items():
        yield [tag("h3", title), tag("ul", (tag("li", prose(item)) for item in items))] if items else None


def _notices(report: Verdicts) -> Content:
    def row(notice: Notice) -> list[Content]:
        seen = tag("div.quiet", show_case(notice.case)) if notice.case else None
        return [tag("code", notice.name), tag("code", notice.where), [prose(notice.message), seen]]

    return table(["Notice", "Place", "What"], map(row, report.notices)) if report.notices else tag("p.note", "None.")


def _finding(number: int, result: Result) -> Content:
    assert result.counterexample is not None
    case = result.counterexample
    content = [
        tag("h3", f"{number}. ", tag("code.bad", result.name), " at ", tag("code", result.where)),
        tag("pre", result.source) if result.source else None,
        tag("p", prose(result.reason)),
        tag("p.quiet", "A minimal case: " if result.minimal else "Case: ", show_case(case)),
        _memory(result.details, case.params.get("ubSize", 0)),
        tag("pre.command", result.command),
    ]
    return tag("article", content, id=f"finding-{number}")


def _memory(details: Mapping[str, Any], ub_size: int) -> Content:
    """The UB with its buffers, or one tensor in GM, and below it the bytes that the access touches."""
    if "touched" not in details or "allowed" not in details:
        return None
    (low, high), (first, last) = details["touched"], details["allowed"]
    is_ub = details.get("space") == "ub"
    blocks = details.get("buffers", ()) if is_ub else [(details.get("buffer", ""), first, last - first)]
    size = ub_size if is_ub else last
    begin, end = min(0, low), max(size, high, 1, *(start + length for _, start, length in blocks))

    def at(byte: int) -> float:
        return _MARGIN + (byte - begin) * (_WIDTH - 2 * _MARGIN) / (end - begin)

    def bar(kind: str, start: int, stop: int, top: int, height: int, title: str) -> Content:
        width = max(2.0, at(stop) - at(start) - 1)  # a few stray bytes must still be seen
        return tag(f"rect.{kind}", tag("title", title), x=at(start), y=top, width=width, height=height)

    shapes: list[Content] = [bar("idle", 0, size, _BAR_TOP, _BAR_HEIGHT, "free")]
    for name, start, length in blocks:
        kind = "faulty" if start <= first < start + length and last <= start + length else "short"
        shapes.append(
            bar(kind, start, start + length, _BAR_TOP, _BAR_HEIGHT, f"{name}: bytes {start:,} to {start + length:,}")
        )
        if (letters := int((at(start + length) - at(start) - 4) / _LETTER)) >= 3:
            shapes.append(tag("text", name[:letters], x=at(start) + 3, y=_BAR_TOP + 24))
    below = _BAR_TOP + _BAR_HEIGHT + 6
    for kind, start, stop in _parts(low, high, first, last):
        shapes.append(bar(kind, start, stop, below, _ACCESS_HEIGHT, f"bytes {start:,} to {stop:,}"))
    side = {"x": at(low)} if at(low) < _WIDTH / 2 else {"x": at(high), "text_anchor": "end"}
    shapes.append(tag("text.alarm", f"bytes {low:,} to {high:,}", y=below + _ACCESS_HEIGHT + 16, **side))
    shapes.append(tag("line.cut", x1=at(size), x2=at(size), y1=_BAR_TOP - 6, y2=below + _ACCESS_HEIGHT))
    shapes += [tag("text", "0", x=at(0), y=14), tag("text", f"{size:,} bytes", x=at(size), y=14, text_anchor="end")]
    what = f"The UB of core {details.get('core', 0)}" if is_ub else f"{details.get('buffer', 'A tensor')}, in GM"
    keys = [("faulty", "the buffer meant" if is_ub else "the tensor"), *[("short", "other buffers")] * is_ub]
    keys += [("full", "the access, inside it"), ("overrun", "the access, outside it")]
    drawing = tag("div.scroll", picture(_WIDTH, below + _ACCESS_HEIGHT + 24, what, shapes))
    return tag("figure", tag("figcaption", tag("b", what)), drawing, legend(keys))


def _parts(low: int, high: int, first: int, last: int) -> Sequence[tuple[str, int, int]]:
    """The parts of an access that lie inside the allowed range, and those that lie outside."""
    parts = [
        ("full", max(low, first), min(high, last)),
        ("overrun", low, min(high, first)),
        ("overrun", max(low, last), high),
    ]
    return [(kind, start, stop) for kind, start, stop in parts if start < stop]
