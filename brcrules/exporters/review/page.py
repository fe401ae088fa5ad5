"""`report`: puts the page together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...claims.prove import prove
from ...errors import BrcError
from ...generator.score import coverage
from ...language.pack import Pack
from ...language.printer import show
from ...planning import plan_file
from ...space import Range, Space, param_ranges
from ...verdicts.report import Report
from ..decisions import host_tables, rejects, scope_of
from ..dot import to_dot, to_svg
from .markup import Content, Markup, document, prose, table, tag
from .rule_map import grid_of, maps_section
from .suite import coverage_section, suite_space
from .verdicts import banner, counterexamples_section, verdicts_section


def report(
    pack: Pack,
    space: Space | None = None,
    *,
    proof: Report | None = None,
    cases: str | Path | None = None,
    map_shapes: Sequence[str] | None = None,
    map_extents: Mapping[str, Range] | None = None,
) -> str:
    """One self-contained HTML page for a review. It proves the pack over `space`, unless `proof` already has.

    `cases` is a case file to score. The rule maps are drawn for `map_shapes`, one for each input, in which the
    extents M and N vary: `["MxN", "N"]` by default. `map_extents` gives them ranges, as in `{"N": (1, 64)}`.
    """
    space = space or Space()
    review = Review(pack, space, cases, map_shapes, map_extents or {})
    return review.page(prove(pack, space) if proof is None else proof)


class Review:
    """Making one checks the options and reads the cases, so that a mistake shows before a long proof."""

    def __init__(
        self,
        pack: Pack,
        space: Space,
        cases: str | Path | None,
        map_shapes: Sequence[str] | None,
        map_extents: Mapping[str, Range],
    ) -> None:
        self.pack, self.space, self.cases = pack, space, cases
        self.grid = grid_of(pack, space, map_shapes, map_extents)
        fixed = {name: low for name, (low, high) in param_ranges(pack, space).items() if low == high}
        self.rows = [] if cases is None else list(plan_file(pack, cases, params=fixed, operator=space.operator))

    def page(self, proof: Report) -> str:
        pack = self.pack
        if proof.digest != pack.digest or proof.against:
            raise BrcError(f"this is not a proof of the present text of {pack.name}")
        sections: dict[str, Content] = {
            "Verdicts": verdicts_section(pack, proof),
            "Counterexamples": counterexamples_section(pack, proof),
            "Decisions": _decisions(pack),
            "Which rule fires": maps_section(pack, self.grid),
        }
        if self.cases is not None:
            score = coverage(pack, [row.case for row in self.rows if row.case], suite_space(self.space))
            sections["Coverage"] = coverage_section(Path(self.cases).name, self.rows, score)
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
        yield [Markup('<input type="checkbox" id="zoom">'), tag("label", " Full size", **{"for": "zoom"})]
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
