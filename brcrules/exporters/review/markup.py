"""Builds HTML and SVG. Every string is text, and is escaped; only `Markup` is not."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

# The page needs no script and no other file, so the browser is told to allow none.
_HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""


@dataclass(frozen=True)
class Markup:
    source: str


Content: TypeAlias = "Markup | str | None | Iterable[Content]"


def _escaped(text: str) -> str:
    return html.escape("".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text))


def rendered(content: Content) -> str:
    if isinstance(content, Markup):
        return content.source
    return _escaped(content) if isinstance(content, str) else "".join(map(rendered, content or ()))


def tag(name: str, *content: Content, **attributes: str | float) -> Markup:
    """`name` may carry classes, as in `p.note`. An underscore in an attribute's name stands for a hyphen."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    values = {key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in attributes.items()}
    listed = "".join(f' {key.replace("_", "-")}="{_escaped(value)}"' for key, value in values.items())
    return Markup(f"<{name}{listed}>{rendered(content)}</{name}>")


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
    return f"<!DOCTYPE html>\n{rendered(tag('html', head, body, lang='en'))}\n"
