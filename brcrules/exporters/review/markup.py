"""The parts that review pages are made of, in HTML and SVG. htpy escapes every string that is not `Markup`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import htpy
from markupsafe import Markup

Content: TypeAlias = htpy.Node

# The page needs no script and no other file, so the browser is told to allow none.
_HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""


def tag(name: str, *content: Content, **attributes: str | float) -> Markup:
    """`name` may carry classes, as in `p.note`. An underscore in an attribute's name stands for a hyphen."""
    name, *classes = name.split(".")
    values = {key: f"{value:.1f}" if isinstance(value, float) else value for key, value in attributes.items()}
    return Markup(htpy.Element(name)(class_=classes, **values)[content])


def table(heads: Sequence[str], rows: Iterable[Iterable[Content]]) -> Markup:
    head = tag("tr", (tag("th", text) for text in heads))
    return tag("div.scroll", tag("table", head, (tag("tr", (tag("td", cell) for cell in row)) for row in rows)))


def picture(width: int, height: int, label: str, shapes: Content) -> Markup:
    box = f"0 0 {width} {height}"
    return tag("svg.picture", shapes, width=width, height=height, viewBox=box, role="img", aria_label=label)


def legend(entries: Iterable[tuple[str, str]]) -> Markup:
    """Each entry is a class and what it means."""
    return tag("ul.legend", (tag("li", tag(f"span.swatch.{name}"), text) for name, text in entries))


def prose(text: str) -> Content:
    """Text in which backquotes mark code."""
    parts = text.split("`")
    return text if len(parts) % 2 == 0 else [tag("code", p) if k % 2 else p for k, p in enumerate(parts)]


def document(title: str, lead: Content, sections: Mapping[str, Content]) -> str:
    """A whole page: its title, what leads it, links to its sections, and those."""
    ids = {name: name.lower().replace(" ", "-") for name in sections}
    links = tag("nav", (tag("a", name, href=f"#{ids[name]}") for name in sections))
    parts = (tag("section", tag("h2", name), content, id=ids[name]) for name, content in sections.items())
    style = Markup(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    head = tag("head", Markup(_HEAD), tag("title", f"{title}: review"), tag("style", style))
    body = tag("body", tag("h1", title), lead, links, parts)
    page = tag("html", head, body, lang="en")
    # A control character in a user's text is shown, so that it cannot reorder or hide what is around it.
    return "<!DOCTYPE html>\n" + "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in page) + "\n"
