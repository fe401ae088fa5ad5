"""`report`: runs what a review needs, and has the page drawn from the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from ..claims.prove import prove
from ..claims.subject import claims_of
from ..errors import BrcError
from ..exporters.review.page import page
from ..exporters.review.rule_map import grid_of
from ..exporters.review.suite import coverage_section
from ..generator.score import DEVICE_SPACE, coverage
from ..language.pack import Pack
from ..planning import plan_file
from ..space import Range, Space, param_ranges
from ..verdicts.report import Report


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
        scored = None
        if self.cases is not None:
            score = coverage(pack, [row.case for row in self.rows if row.case], _suite_space(self.space))
            scored = coverage_section(Path(self.cases).name, self.rows, score)
        return page(pack, proof, claims_of(pack), self.grid, scored)


def _suite_space(space: Space) -> Space:
    """The space of `coverage`, changed wherever the proof's space departs from its own default."""
    given = {field.name: getattr(space, field.name) for field in fields(Space)}
    changes = {name: value for name, value in given.items() if value != getattr(Space(), name)}
    base = replace(DEVICE_SPACE, inputs=space.inputs, same_dtype=False) if space.operator else DEVICE_SPACE
    return replace(base, **changes)
