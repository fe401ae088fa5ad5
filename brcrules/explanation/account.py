"""The account of one case: each value with its formula, each rule tried, and what the case breaks."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..case import Case, broadcast_shape, show_shape
from ..evaluate.frame import aligned_shapes
from ..evaluate.host import Evaluation, RuleAttempt
from ..evaluate.row import Row, plan_and_trace, summary
from ..language.graph import UB_BYTES, Node
from ..language.pack import Pack
from ..language.syntax import Expr
from ..language.types import BOOL, TENSOR
from ..language.values import Tensor
from .narrator import Bindings, Narrator

WIDTH = 100
_LONGEST = 4000  # characters of one statement
Tone = Literal["plain", "heading", "quiet", "good", "bad"]


class Line(NamedTuple):
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Explanation:
    """Why a case gets its `row`. `str()` gives the text; `lines` has the same with a tone for each line."""

    row: Row
    lines: tuple[Line, ...]

    def __str__(self) -> str:
        return "\n".join(line.text for line in self.lines)


def explain(pack: Pack, case: Case) -> Explanation:
    """Plan one case, and say why each value and each rule came out as it did."""
    row, run = plan_and_trace(pack, case)
    lines = list(wrapped(f"{pack.name}: {show_inputs(case)}", tone="heading"))
    if run is None:
        first, *rest = row.reason.split("\n")
        lines += [*wrapped(f"{row.status}: {first}", tone="bad"), *map(Line, rest)]
    else:
        lines += _Account(row, run).lines(case)
    # One blank line between blocks, however many asked for it.
    return Explanation(row, tuple(line for line, before in zip(lines, [Line(""), *lines]) if line.text or before.text))


def show_inputs(case: Case) -> str:
    return ", ".join(f"{show_shape(shape)} {dtype}" for shape, dtype in zip(case.shapes, case.dtypes))


def show_plan(row: Row) -> str:
    pairs = (
        f"{name}={json.dumps(value, separators=(',', ':'), ensure_ascii=False)}" for name, value in row.plan.items()
    )
    return " ".join(pairs).replace('"', "")


def wrapped(text: str, lead: str = "", tone: Tone = "plain", hang: int = 4) -> Iterator[Line]:
    text = " ".join(text[:_LONGEST].split()) + " ..." * (len(text) > _LONGEST)
    text = text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)
    parts = textwrap.wrap(
        text,
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * (len(lead) + hang),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return (Line(part, tone) for part in parts or [lead.rstrip()])


def _equation(sides: Sequence[str], indent: int = 0, tone: Tone = "plain") -> Iterator[Line]:
    """`a = b = c`, broken before an equals sign where it is too long."""
    line = sides[0]
    lead = " " * indent
    for side in sides[1:]:
        if line != sides[0] and len(f"{lead}{line} = {side}") > WIDTH:
            yield from wrapped(line, lead, tone)
            line, lead = "", " " * (indent + min(len(sides[0]) + 1, 16))
        line = f"{line} = {side}".lstrip()
    yield from wrapped(line, lead, tone)


class _Account:
    def __init__(self, row: Row, run: Evaluation) -> None:
        self.row, self.run, self.pack = row, run, run.pack
        self.says = Narrator(run)

    def lines(self, case: Case) -> Iterator[Line]:
        yield from self._shapes(case)
        yield from self._params(case)
        failed = {check.node for check in self.run.errors}
        for node in (self.pack.nodes[key] for key in self.pack.host_order):
            if self.pack.in_kernel(node):
                continue
            if node.kind == "table":
                yield from self._table(node)
            elif node.kind in ("value", "param") and (self._is_computed(node) or node.key in failed):
                yield from self._formula(node.name, node.expr, Bindings(), 0)
        yield from self._kernel()
        yield Line("")
        yield from self._outcome()

    def _is_computed(self, node: Node) -> bool:
        """Whether it has a value here that is worth a line: a plain constant shows where it is used."""
        if self.run.values.get(node.key) is None or node.key in self.run.frame.params:
            return False
        if node.key in self.pack.tensors:  # its line would only repeat the pack
            return False
        if node.kind == "param":
            return node.expr.kind != "const"
        readers = {self.pack.nodes[key].kind for key in self.pack.graph.succ[node.key]}
        if readers == {"invariant"} and self.pack.typer.types[node.key] == BOOL and not node.decl.width:
            return False
        return bool(node.decl.width) or any(e.kind in ("ref", "apply") for e in node.expr.walk())

    def _shapes(self, case: Case) -> Iterator[Line]:
        frame = self.run.frame
        whole = broadcast_shape(aligned_shapes(self.pack, case))
        collapsed = f", collapsed to {list(frame.out.dims)}" if whole != frame.out.dims else ""
        yield from wrapped(f"out: {show_shape(whole)}{collapsed}, {frame.out.numel} elements", "  ")
        for x in frame.inputs:
            axes = [str(k) for k, repeats in enumerate(x.broadcast) if repeats]
            along = f"repeats along {'axes' if axes[1:] else 'axis'} {', '.join(axes)}" if axes else "does not repeat"
            yield from wrapped(f"inputs[{x.index}]: {list(x.dims)}, {x.size}-byte elements, {along}", "  ")

    def _params(self, case: Case) -> Iterator[Line]:
        listed = [
            f"{name}={self.run.frame.params.get(name, node.expr.value)}" + "*" * (name in case.params)
            for name, node in self.pack.params.items()
            if name in case.params or node.expr.kind == "const"
        ]
        if listed:
            yield from wrapped(f"parameters{' (* is set)' * bool(case.params)}: {', '.join(listed)}", "  ")
        yield Line("")

    def _formula(self, name: str, expr: Expr, scope: Bindings, indent: int) -> Iterator[Line]:
        says = self.says
        taken, kind = says.taken(expr, scope), says.type(expr, scope)
        if taken.kind == "fields":
            for field, arg in zip(taken.keywords, taken.args):
                yield from self._formula(f"{name}.{field}", arg, scope, indent)
            return
        sides = says.chain(taken, scope)
        if taken.kind == "apply" and kind.fields:
            sides = list(dict.fromkeys([sides[0], says.numbers(taken, scope)]))
        elif kind == BOOL:
            sides = list(dict.fromkeys([sides[0], sides[-1]]))
        yield from _equation([name, *sides], indent)
        reasons = []
        while expr is not taken:
            reasons.append(says.because(expr.args[0], scope))
            expr = expr.args[1 if says.value(expr.args[0], scope) else 2]
            if says.budget < 0:
                return
        if kind == BOOL:
            reasons.append(says.because(taken, scope))
        elif taken.kind == "reduce" and taken.value in ("first", "last"):
            reasons.append(says.found(taken, scope))
        if any(reasons):
            yield from wrapped("since " + "; ".join(filter(None, reasons)), " " * (indent + 4), "quiet")
        if taken.kind == "apply" and kind != BOOL and indent < 8 and says.budget > 0:
            yield from self._body(taken, scope, indent + 4)

    def _body(self, call: Expr, scope: Bindings, indent: int) -> Iterator[Line]:
        decl, inner = self.pack.nodes[call.value].decl, self.says.inside(call, scope, rename=False)
        for name, expr in [*((local.name, local.expr) for local in decl.body), (decl.name, decl.expr)]:
            if expr is not None:
                yield from self._formula(name, expr, inner, indent)
                if inner.values.get(name, True) is None:
                    return

    def _table(self, table: Node) -> Iterator[Line]:
        attempts = [attempt for attempt in self.run.attempts if attempt.node.key in table.parts]
        for index in dict.fromkeys(attempt.input for attempt in attempts):
            tried = [attempt for attempt in attempts if attempt.input == index]
            name, scope = table.name, Bindings()
            if index is not None:
                x: Tensor = self.run.frame.inputs[index]
                name, scope = f"{name}[{index}]", scope.binding(table.decl.params[0], x, TENSOR)
            yield Line("")
            whose = "" if index is None else f", for {table.decl.params[0]} = inputs[{index}]"
            yield from wrapped(f"{table.name}{whose}:", tone="heading")
            width = min(24, max(len(attempt.node.name) for attempt in tried))
            for attempt in tried:
                yield from self._attempt(attempt, scope, width)
            if tried[-1].test:
                yield from self._formula(name, tried[-1].node.expr, scope, 2)
            yield Line("")

    def _attempt(self, attempt: RuleAttempt, scope: Bindings, width: int) -> Iterator[Line]:
        decl = attempt.node.decl
        lead = f"  {'fired' if attempt.test else 'no':5}  {decl.name:{width}}  "
        if decl.when is not None and not attempt.test:
            yield from wrapped(self.says.failure(decl.when, scope), lead, hang=0)
            return
        facts = self.says.because(decl.when, scope) if decl.when else ""
        yield from wrapped(decl.why or (f"since {facts}" if facts else "it is the fallback"), lead, "good", hang=0)
        if decl.why and facts:
            yield from wrapped(f"since {facts}", " " * len(lead), "quiet", hang=0)

    def _kernel(self) -> Iterator[Line]:
        if self.run.slots and UB_BYTES in self.run.values:
            slots = [f"{slot.name}={slot.copies}x{slot.bytes}" for _, slot in self.run.slots if slot.copies]
            total = self.run.values[UB_BYTES]
            yield Line("")
            yield from wrapped(f"kernel {self.run.slots[0][0]}: ub_bytes = {total}, in {', '.join(slots)}")

    def _outcome(self) -> Iterator[Line]:
        run, row = self.run, self.row
        if row.status == "planned":
            yield from wrapped(f"planned: {show_plan(row) or 'no stored fields'}", tone="heading")
        elif row.status == "rejected":
            test = run.rejects[-1].node.decl.when
            assert test is not None
            yield from wrapped(f"rejected: {row.reason}", tone="bad")
            yield from wrapped(f"since {self.says.because(test, Bindings()) or 'it always fires'}", "    ")
        for title, claims in (("outside the assumption", run.assumptions), ("BREAKS", run.invariants)):
            for claim in (claim for claim in claims if not claim.holds):
                assert claim.expr is not None
                why = f": {summary(claim.message)}" if claim.message else ""
                yield from wrapped(f"{title} {claim.name}{why}", tone="bad")
                scope = self.says.with_locals(claim.node, Bindings())
                yield from wrapped(self.says.failure(claim.expr, scope), "    ")
        for check in reversed({check.name: check for check in reversed(run.checks)}.values()):
            assert check.expr is not None
            title = "error" if check in run.errors else "BREAKS"
            yield from wrapped(f"{title} {check.name}: {check.expr.span}: {check.message}", tone="bad")
            yield from map(Line, check.expr.span.excerpt().split("\n"))
        told = {claim.name for claim in (*run.invariants, *run.checks)}
        for violation in (violation for violation in row.violations if violation.name not in told):
            yield from wrapped(f"BREAKS {violation.name}: {violation.message}", tone="bad")
        if row.status == "planned" and (held := sum(bool(claim.holds) for claim in run.invariants)):
            rest = "; `brcrules simulate` checks the kernel's transfers" * bool(run.slots)
            yield Line(f"{held} of {len(run.invariants)} invariants hold here{rest}", "good" if row.ok else "plain")
