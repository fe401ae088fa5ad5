"""Compares one answer of a tiler with the pack's row, and explains the first value that differs."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..case import Case
from ..errors import nearest
from ..evaluate.host import Evaluation
from ..evaluate.row import Row, plan_and_trace
from ..explanation.narrator import Bindings, Narrator
from ..language.graph import Node
from ..language.pack import Pack
from ..language.types import TENSOR

Answer = Mapping[str, Any]

_SOURCES_SHOWN = 6


@dataclass(frozen=True)
class Mismatch:
    """Where a tiler and a pack part ways, or where the tiler gave no usable answer.

    `kind` is `field`, `status` (only one of them rejects), `unknown_field`, `empty`, `error` (the pack cannot
    evaluate the case, or the line cannot be read), `crash`, `hang`, `rubbish` or `no_answer`.
    """

    kind: str
    case: Case | None
    message: str
    field: str | None = None  # the first that differs, in the order of evaluation
    expected: Any = None  # by the pack
    found: Any = None  # in the tiler's answer
    also: tuple[str, ...] = ()  # later fields that differ too
    explanation: tuple[str, ...] = ()
    line: int | None = None  # in the recorded file
    shrunk_from: Case | None = None
    count: int = 1  # how many cases fail in this way

    def to_json(self) -> dict[str, Any]:
        entry = {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}
        return entry | {name: value.to_json() for name, value in entry.items() if isinstance(value, Case)}


def plain_answer(pack: Pack, answer: Answer, ignore: Collection[str]) -> Answer | None:
    """The fields of an answer, which may also have the form of a row or a recorded line. None if it rejects."""
    for wrapper in ("expect", "plan"):
        if wrapper not in pack.fields and isinstance(answer.get(wrapper), dict):
            answer = answer[wrapper]
    if answer.get("rejected") == 1 or answer.get("status") == "rejected":
        return None
    aside = {"id", "rejected"}.difference(pack.fields).union(ignore)
    return {name: value for name, value in answer.items() if name not in aside}


def compare(pack: Pack, row: Row, answer: Answer | None, required: Collection[str] = ()) -> Mismatch | None:
    """A field that the answer lacks is not compared, unless it is `required`."""
    case = row.case
    if row.status == "error":
        return Mismatch("error", case, f"the pack cannot evaluate this case: {row.reason}")
    if answer is None:
        if row.status == "rejected":
            return None
        return Mismatch("status", case, "the tiler rejects a case that the pack plans", None, "planned", "rejected")
    if not answer:
        return Mismatch("empty", case, "the answer has no field to compare", found={})
    for name in (name for name in answer if name not in pack.fields):
        text = f"the pack has no field {_shown(name)}, which the answer gives as {_shown(answer[name])}"
        return Mismatch("unknown_field", case, f"{text}; {nearest(name, pack.fields)}", name, found=answer[name])
    if row.status == "rejected":
        text = f"the tiler plans a case that the pack rejects: {row.reason}"
        return Mismatch("status", case, text, None, "rejected", "planned")
    nodes = [node for node in map(pack.nodes.__getitem__, pack.host_order) if node in pack.fields.get(node.name, ())]
    compared = [name for name in row.plan if name in answer or name in required]
    differing = [name for name in compared if not _same(row.plan[name], answer.get(name))]
    # A struct has members for the other paths too; they count only if the tiler has filled them.
    surplus = [name for name, value in answer.items() if name not in row.plan and not _blank(value)]
    if not differing and not surplus:
        return None if compared else Mismatch("empty", case, "the answer has no field of this path", found=dict(answer))
    if len(differing) > 1 and case and (run := plan_and_trace(pack, case)[1]):
        differing = [node.name for node in nodes if node.name in differing and run.values.get(node.key) is not None]
    name, *also = differing + surplus
    ours = f"has {_shown(row.plan[name])}" if name in row.plan else "has none on this path"
    theirs = _shown(answer[name]) if name in answer else "gives none, though it does for other cases of this path"
    text = f"{name}: the pack {ours}, the tiler {theirs}"
    return Mismatch("field", case, text, name, row.plan.get(name), answer.get(name), tuple(also))


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list):
        return isinstance(theirs, list) and len(ours) == len(theirs) and all(map(_same, ours, theirs))
    return bool(ours == theirs) and (isinstance(ours, bool) or not isinstance(theirs, bool))


def _blank(value: Any) -> bool:
    return all(map(_blank, value)) if isinstance(value, list) else not value


def _shown(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 200 else text[:200] + "..."


def explained(pack: Pack, mismatch: Mismatch) -> Mismatch:
    """With the pack's formula for the field, after those of the values in between that the tiler does not show."""
    run = plan_and_trace(pack, mismatch.case)[1] if mismatch.kind == "field" and mismatch.case else None
    nodes = [node for node in pack.fields.get(mismatch.field or "", ()) if run and run.values.get(node.key) is not None]
    if not run or not nodes:
        return mismatch
    says = Narrator(run)
    lines = [line for node in [*_sources(run, nodes[0]), nodes[0]] for line in _derivation(says, node)]
    return replace(mismatch, explanation=(*lines, f"defined at {nodes[0].decl.span}"))


def _sources(run: Evaluation, field: Node) -> list[Node]:
    """The nearest computed values behind a field that are not fields themselves."""
    pack, found = run.pack, {field.key: None}
    waiting = [field.key]
    for key in waiting:
        for node in (pack.nodes[k] for k in pack.graph.pred[key] if k not in found):
            if node.kind != "section" and node not in pack.fields.get(node.name, ()):
                found[node.key] = None
                waiting.append(node.key)
    computed = [
        node
        for node in map(pack.nodes.__getitem__, waiting[1:])
        if run.values.get(node.key) is not None
        and (node.kind == "table" or (node.kind == "value" and node.expr.kind not in ("const", "list")))
    ]
    return sorted(computed[:_SOURCES_SHOWN], key=lambda node: pack.host_order.index(node.key))


def _derivation(says: Narrator, node: Node) -> Iterator[str]:
    if node.kind != "table":
        yield " = ".join([node.name, *says.chain(node.expr, Bindings())])
        return
    for attempt in (a for a in says.run.attempts if a.node.key in node.parts):
        name, scope, rule = node.name, Bindings(), attempt.node
        if attempt.input is not None:
            name = f"{name}[{attempt.input}]"
            scope = scope.binding(node.decl.params[0], says.run.frame.inputs[attempt.input], TENSOR)
        if rule.decl.when is not None and not attempt.test:
            yield f"{name}: not {rule.name}, since {says.failure(rule.decl.when, scope)}"
            continue
        facts = says.because(rule.decl.when, scope) if rule.decl.when else ""
        yield f"{' = '.join([name, *says.chain(rule.expr, scope)])}, by {rule.name}{f', since {facts}' * bool(facts)}"
