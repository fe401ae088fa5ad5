"""`report`: puts the page together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from markupsafe import Markup

from ...errors import BrcError
from ...language.pack import Pack
from ...language.printer import show
from ...verdicts.report import Report
from ..decisions import host_tables, rejects, scope_of
from ..dot import to_dot, to_svg
from .markup import Content, document, prose, table, tag
from .rule_map import Grid, maps_section
from .verdicts import banner, counterexamples_section, verdicts_section


def page(pack: Pack, proof: Report, claims: Iterable[str], grid: Grid, coverage: Content = None) -> str:
    """`claims` are all that the pack has, whether or not the proof decided them."""
    sections: dict[str, Content] = {
        "Verdicts": verdicts_section(proof, claims),
        "Counterexamples": counterexamples_section(pack, proof),
        "Decisions": _decisions(pack),
        "Which rule fires": maps_section(pack, grid),
    }
    if coverage is not None:
        sections["Coverage"] = coverage
    lead: list[Content] = [
        tag("p.note", "A review by brcrules of the pack whose text has the digest ", tag("code", pack.digest[:12])),
        (tag("p", prose(paragraph)) for paragraph in pack.doc.split("\n\n") if paragraph),
        banner(proof),
    ]
    return document(pack.name, lead, sections)


def _decisions(pack: Pack) -> Iterator[Content]:
    yield tag("p", "In each table the first rule whose condition holds fires.")
    try:
        svg = to_svg(to_dot(pack, None, dependencies=False))
    except BrcError as error:
        yield [_rule_tables(pack), tag("p.note", "These tables stand in for a drawing. ", prose(f"{error}."))]
    else:
        yield [Markup('<input type="checkbox" id="zoom">'), tag("label", " Full size", for_="zoom")]
        yield tag("div.graph.scroll", Markup(svg[svg.index("<svg") :]))
        yield tag("details", tag("summary", "The same as text"), _rule_tables(pack))


def _rule_tables(pack: Pack) -> Iterator[Content]:
    chains = [("rejects", "", rejects(pack))]
    chains += [(t.name, scope_of(pack, t), [pack.nodes[key] for key in t.parts]) for t in host_tables(pack)]
    for name, scope, rules in chains:
        rows = [
            [
                tag("b", decl.name),
                tag("code", show(decl.when)) if decl.when else "otherwise",
                tag("code", show(decl.expr)) if decl.expr else "no plan",
                decl.why,
            ]
            for decl in (rule.decl for rule in rules)
        ]
        if rows:
            yield [tag("h3", name, " ", tag("small.quiet", scope)), table(["Rule", "When", "Gives", "Why"], rows)]
