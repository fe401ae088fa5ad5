"""The nearest case on which a rule would fire, or a proof that there is none."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Literal

from .. import limits
from ..case import Case, Shape, broadcast_shape
from ..engine.solver import Solver
from ..errors import BrcError, nearest
from ..evaluate.frame import aligned_shapes, frame_of
from ..evaluate.host import Evaluation
from ..evaluate.region import Region
from ..evaluate.row import plan_and_trace
from ..language.graph import Node
from ..language.pack import Pack
from ..profiles import Operator, Variant
from ..prover.subject import Example
from ..space import Space, describe, show_range
from ..symbolic import terms as T
from ..verdicts.text import command_for
from .account import Line, show_inputs, wrapped
from .nearest import NearestSearch, fires

_HIGHEST_RANK = 9  # one more than a proof covers, since packs tend to reject there


@dataclass(frozen=True)
class WhyNot:
    """`status` is `fires` (on the given case), `found` (on `case`, which was replayed), `never` or `unknown`.

    `changed` says which of shapes, rank, dtypes, params and inputs differ in `case`. `minimal` is true if it is
    proved that nothing is nearer. `never` is proved for all of `space`, within the pack's assumptions.
    """

    rule: str
    status: Literal["fires", "found", "never", "unknown"]
    space: dict[str, Any]
    case: Case | None = None
    changed: tuple[str, ...] = ()
    minimal: bool = False
    lines: tuple[Line, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def to_json(self) -> dict[str, Any]:
        answer = {"rule": self.rule, "status": self.status, "space": self.space}
        if self.case is None:
            return answer
        return {**answer, "case": self.case.to_json(), "changed": list(self.changed), "minimal": self.minimal}


def why_not(pack: Pack, case: Case, rule: str, *, seconds: float = 120) -> WhyNot:
    """Find the nearest case on which a rule or a reject fires, or prove that there is none.

    Extents and broadcast patterns change first; then, only if that is not enough, the rank, the dtypes, the
    parameters within their ranges, and the number of inputs. After `seconds`, no new question goes to the solver.
    """
    rules = {node.name: node for node in pack.of_kind("reject", "rule")}
    if rule not in rules:
        raise BrcError(f"the pack {pack.name} has no rule `{rule}`; {nearest(rule, rules)}")
    row, given = plan_and_trace(pack, case)
    if given is None:
        raise BrcError(f"there is no case to start from: {row.reason}")
    answer = _RuleQuestion(pack, case, given, rules[rule], time.monotonic() + seconds).answer()
    return replace(answer, lines=tuple(_lines(pack, given, answer)))


class _RuleQuestion:
    def __init__(self, pack: Pack, case: Case, given: Evaluation, rule: Node, deadline: float) -> None:
        self.pack, self.case, self.given, self.rule, self.deadline = pack, case, given, rule, deadline
        self.solver, self.dims = Solver(), [int(extent) for extent in given.frame.out.dims if isinstance(extent, int)]
        params: dict[str, Any] = dict(case.params)
        for name in pack.ranges.keys() & params.keys():
            params[name] = min(pack.ranges[name][0], params[name]), max(pack.ranges[name][1], params[name])
        self.widest = Space(
            rank=(1, min(limits.RANK, max(_HIGHEST_RANK, len(self.dims) + 1))),
            inputs=(1, max(4, len(case.shapes))),
            params=params,
            max_elements=min(1 << 62, max(Space().max_elements, prod(filter(None, self.dims)))),
        )
        self.stated = describe(pack, self.widest)

    def answer(self) -> WhyNot:
        result = WhyNot(self.rule.name, "unknown", self.stated)
        already = replace(result, status="fires", case=self.case, minimal=True)
        if fires(self.pack, self.rule, Example(self.case)):
            return already
        nothing_nearer = never = True
        dead: dict[tuple[int, int, bool], bool] = {}
        for number, (space, inputs) in enumerate(self._spaces()):
            for kind in self._kinds(inputs):
                if time.monotonic() > self.deadline:
                    return result
                if number and kind not in dead:  # one proof for the widest space spares those for the others
                    widest = self._search(self.widest, kind)
                    dead[kind] = widest.find() is None and widest.sure
                    never &= dead[kind]
                if dead.get(kind):
                    continue
                search = self._search(space, kind)
                if (example := search.find()) is not None:
                    example = search.nearest(example, self.given)
                    if fires(self.pack, self.rule, replace(example, case=self.case)):  # in a step not tried above
                        return already
                    found = self._tidied(example)
                    minimal = nothing_nearer and search.sure
                    return replace(result, status="found", case=found, changed=self._changed(found), minimal=minimal)
                nothing_nearer &= search.sure
        return replace(result, status="never") if never else result

    def _search(self, space: Space, kind: tuple[int, int, bool]) -> NearestSearch:
        return NearestSearch(Region(self.pack, space, *kind), self.rule, self.solver, self.deadline)

    def _spaces(self) -> Iterator[tuple[Space, int]]:
        """Ever more is free to change."""
        count = len(self.case.shapes)
        same_dtypes = Operator("the case", (Variant(self.case.dtypes, {}),))
        same_params = replace(self.widest, params=self.case.params, declared_ranges=False)
        yield replace(same_params, operator=same_dtypes), count
        yield same_params, count
        yield replace(self.widest, operator=same_dtypes), count
        for inputs in sorted(range(1, self.stated["inputs"][1] + 1), key=lambda n: abs(n - count)):
            yield self.widest, inputs

    def _kinds(self, inputs: int) -> list[tuple[int, int, bool]]:
        """The regions, nearest rank first. An empty output is the last resort, unless the case has one."""
        ranks = sorted(range(1, self.stated["rank"][1] + 1), key=lambda rank: abs(rank - len(self.dims)))
        return [(inputs, rank, empty) for empty in (0 in self.dims, 0 not in self.dims) for rank in ranks]

    def _tidied(self, example: Example) -> Case:
        """Written as the given case is: no parameters at their defaults, and no more leading ones."""
        found = example.case
        defaults = {name: self.pack.params[name].expr for name in found.params if name not in self.case.params}
        plain = {name for name, e in defaults.items() if e.kind == "const" and e.value == found.params[name]}
        found = replace(found, params={name: value for name, value in found.params.items() if name not in plain})
        shapes = self._uncollapsed(found)
        for k, given in enumerate(self.case.shapes[: len(shapes)]):
            while len(given) < min(len(shapes[k]), max(map(len, self.case.shapes))) and shapes[k][0] == 1:
                shapes[k] = shapes[k][1:]
        shorter = replace(found, shapes=tuple(shapes))
        same = self.pack.prepare.align == "right" and fires(self.pack, self.rule, replace(example, case=shorter))
        return shorter if same else found

    def _uncollapsed(self, found: Case) -> list[Shape]:
        """The solver sees shapes after the pre-pass. Where it kept their rank, give them the case's axes again."""
        frame = frame_of(self.pack, found)
        whole = broadcast_shape(aligned_shapes(self.pack, self.case))
        if len(frame.out.dims) != len(self.dims) or 0 in whole or self.dims in ([1], list(whole)):
            return list(found.shapes)
        shapes = [[1] * len(whole) for _ in found.shapes]
        axes = (k for k, extent in enumerate(whole) if extent > 1)
        for axis, old in enumerate(self.dims):
            merged: list[int] = []
            while prod(whole[k] for k in merged) < old:
                merged.append(next(axes))
            for shape, x in zip(shapes, frame.inputs):
                left = T.bounds(x.dims[axis])[0]
                for k in merged[:-1]:
                    shape[k] = whole[k] if left % whole[k] == 0 else 1
                    left //= shape[k]
                if merged:
                    shape[merged[-1]] = left
        return list(map(tuple, shapes))

    def _changed(self, found: Case) -> tuple[str, ...]:
        case = self.case
        differs = {
            "shapes": found.shapes != case.shapes,
            "rank": max(map(len, found.shapes)) != max(map(len, case.shapes)),
            "dtypes": any(ours != theirs for ours, theirs in zip(found.dtypes, case.dtypes)),
            "params": found.params != case.params,
            "inputs": len(found.shapes) != len(case.shapes),
        }
        return tuple(name for name, differing in differs.items() if differing)


def _lines(pack: Pack, given: Evaluation, answer: WhyNot) -> Iterator[Line]:
    rule, case, space = f"`{answer.rule}`", answer.case, answer.space
    if answer.status == "fires":
        yield from wrapped(f"{rule} already fires on this case", tone="good")
    elif case is not None:
        near = "the nearest case" if answer.minimal else "this case (a nearer one may exist)"
        yield from wrapped(f"{rule} fires on {near}: {show_inputs(case)}", tone="good")
        collapsed = pack.prepare.drop_ones or pack.prepare.merge
        note = f"; measured from the collapsed output, {list(given.frame.out.dims)}" * collapsed
        yield from wrapped(f"changed: {', '.join(answer.changed)}{note}", "  ")
        yield Line("  " + command_for("explain", pack.name, case))
    else:
        proved = answer.status == "never"
        verdict = "never fires: proved" if proved else "is unknown: no case was found, and no proof that there is none,"
        ranges = [f"{name} {show_range(space[name])}" for name in ("rank", "inputs")]
        ranges += ["any dtypes", f"up to {space['max_elements']} elements"]
        ranges += [f"{name} {show_range(span)}" for name, span in space["params"].items()]
        ranges += ["other parameters at their defaults"] * bool(pack.params.keys() - space["params"].keys())
        assumed = ", ".join(node.name for node in pack.of_kind("assume"))
        text = f"{rule} {verdict} for {', '.join(ranges)}" + f", assuming {assumed}" * bool(assumed)
        yield from wrapped(text, tone="heading" if proved else "bad")
