"""Runs a kernel on what its host planned, and gathers every claim's findings for each case."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from ...chips import UB
from ..calls import Call, Fault, Tiling
from ..definition import Combination, Definition
from ..host import Host
from ..platforms import Platform
from ..sources import Folder
from . import huge
from .bench import OTHER_JUNK, Bench, BenchResult, CannotRun, types_of
from .findings import Locator, has_faults
from .golden import Golden
from .inputs import InputRows
from .oracle import Reference, WrongValue, broadcast_shape, find_reference
from .runner import Record, Reply

MOST_DATA = 1 << 27  # elements
_MOST_POINTER_DATA = 1 << 22  # every access through a pointer is a call, and a record of its own
_RUN_TWICE = 1 << 12  # elements, up to which a case that has no other judge is run on both kinds of junk
# A copy that is rounded down is sound if other code moves the rest. These show that none does.
_LOSSES = {"store_rounded_down": "unwritten", "load_rounded_down": "wrong_value"}
_UPSET = ("division_by_zero", "index_out_of_range", "crash", "hang")


@dataclass(frozen=True)
class KernelRun:
    faults: tuple[Fault, ...]  # notices and unknowns too
    ran: bool = False  # to its end or to a fault, and not into something that is not modelled
    judged: bool = False
    why_unjudged: str = ""
    with_data: bool = False
    ub_bytes: int = 0
    buffers: Sequence[tuple[str, int, int]] = ()  # name, start and size
    figures: Mapping[str, Any] = field(default_factory=dict)
    scalar_accesses: int = 0  # of single elements, which is what makes a run slow


class Kernels:
    """The kernel of one operator, for its host's chip. It holds child processes until it is closed."""

    def __init__(self, folder: Folder, definition: Definition, host: Host) -> None:
        self.definition, self.host = definition, host
        self._bench = Bench(folder, definition, host)
        self._locator = Locator(folder, self._bench.entry.where)
        self._golden = Golden(folder.settings.golden) if folder.settings.golden else None
        scalars = [k for k, port in enumerate(definition.inputs) if port.scalar or port.name in folder.settings.scalars]
        self._fixed: dict[int, Sequence[Any] | None] = {**dict.fromkeys(scalars), **host.values}
        self._rows: dict[Combination, InputRows] = {}
        self._upset_anyway: set[tuple[Combination, int]] = set()  # variants that fail on tame values too
        self._references: dict[object, Reference | None] = {}

    def __enter__(self) -> Kernels:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._bench.close()

    def run(self, tilings: Sequence[Tiling], data_limit: int = 1 << 22) -> list[KernelRun]:
        """One run for each tiling. A case with a tensor of more than `data_limit` elements has addresses only."""
        found: dict[int, tuple[BenchResult, str] | Fault] = {}
        # The cases of one dtype combination share their data, and those of one key a process.
        for at in sorted(range(len(tilings)), key=lambda at: (str(tilings[at].call.dtypes), tilings[at].key)):
            try:
                found[at] = self._one(tilings[at], min(data_limit, MOST_DATA))
            except CannotRun as refusal:
                found[at] = refusal.fault
        outcomes = [one[0] for one in found.values() if not isinstance(one, Fault)]
        for library in {outcome.library for outcome in outcomes}:
            self._locator.learn(library, [f for one in outcomes if one.library == library for f in one.reply.findings])
        return [self._summary(found[at]) for at in range(len(tilings))]

    def _one(self, tiling: Tiling, data_limit: int) -> tuple[BenchResult, str]:
        """The outcome with all its findings, and why its values were not judged, if they were not."""
        if self._bench.follows_pointers(tiling):
            data_limit = min(data_limit, _MOST_POINTER_DATA)
        if max(map(math.prod, (*tiling.call.shapes, *tiling.out_shapes))) > data_limit:
            return self._without_data(tiling), "it was run with addresses only"
        rows = self._rows_of(tiling.call.dtypes)
        reference = None if self._golden else self._reference(tiling.call, rows)
        outcome = self._bench.run(tiling, rows)
        if tamed := self._tamed(tiling, rows, outcome):
            outcome, why = self._one(tiling, data_limit)
            outcome.reply.findings.append(tamed)
            return outcome, why
        why = self._judge(tiling, rows, reference, outcome)
        _reword(outcome.reply, tiling.call.platform)
        return outcome, why

    def _rows_of(self, dtypes: Combination) -> InputRows:
        if dtypes not in self._rows:
            # What NumPy and a device make of infinities and of division by zero is no question of tiling.
            self._rows[dtypes] = InputRows(types_of(dtypes.inputs), self._fixed, tame=self._golden is not None)
        return self._rows[dtypes]

    def _reference(self, call: Call, rows: InputRows) -> Reference:
        """Inputs of one element are expanded too, unless the host insists on them."""
        single = {k for k, shape in enumerate(call.shapes) if math.prod(shape) == 1}
        for kept in (sorted(self._fixed), sorted({*self._fixed, *single})):
            key = rows, repr(call.attributes), *kept
            if key not in self._references and len(kept) < len(call.shapes):
                self._references[key] = find_reference(self._bench, call, rows, kept)
            if reference := self._references.get(key):
                return reference
        return Reference(rows, (), "the host takes no inputs of one shape to compare with; name a `golden` function")

    def _tamed(self, tiling: Tiling, rows: InputRows, outcome: BenchResult) -> Record | None:
        """If scalar code fails on a zero or an infinity among our values, goes on without them, and says so."""
        upsets = [one for one in outcome.reply.findings if one["finding"] in _UPSET and one.get("saw_data")]
        variant = tiling.call.dtypes, tiling.key
        if not upsets or rows.tame or variant in self._upset_anyway:
            return None
        tame = InputRows(rows.types, self._fixed, tame=True)
        if self._bench.run(tiling, tame).reply.has(*_UPSET):
            self._upset_anyway.add(variant)
            return None
        self._rows[tiling.call.dtypes] = tame
        text = f"{upsets[0]['text']}, but only for inputs that hold 0, infinity or NaN; they are left out from here on"
        return {**upsets[0], "finding": "data_dependent", "text": text}

    def _judge(self, tiling: Tiling, rows: InputRows, reference: Reference | None, outcome: BenchResult) -> str:
        findings = outcome.reply.findings
        if not outcome.reply.complete or outcome.reply.has("unwritten"):
            return "the kernel does not write all of its output"
        if self._golden:
            attributes = self.host.attributes(tiling.call)
            mismatch, why = self._golden.mismatch(tiling, attributes, outcome.inputs, outcome.outputs), ""
        else:
            assert reference
            mismatch, why = reference.mismatch(tiling, outcome.outputs), reference.why_unjudged
            if broadcast_shape(tiling.call.shapes, rows) is None:
                why = "the inputs do not broadcast; name a `golden` function"
        unexplained = not has_faults(findings)
        if mismatch:
            # Two paths through a kernel often differ on these, and no offset is wrong for them alone.
            kind = "special_values" if mismatch.only_special and unexplained else "wrong_value"
            findings.append(self._at_element(kind, tiling, outcome, mismatch))
        if unexplained and (mismatch or why and tiling.call.elements <= _RUN_TWICE):
            findings += self._undefined(tiling, rows, outcome)
        return why

    def _undefined(self, tiling: Tiling, rows: InputRows, outcome: BenchResult) -> list[Record]:
        """Runs the case again on other junk. An output that changes was computed from memory that was never set."""
        before = [output.copy() for output in outcome.outputs]
        again = self._bench.run(tiling, rows, OTHER_JUNK)
        for k, element in enumerate(types_of(tiling.call.dtypes.outputs) if again.reply.complete else ()):
            if len(changed := np.flatnonzero(~element.agree(again.outputs[k], before[k]))):
                at = int(changed[0])
                found, expected = element.show(before[k], at), element.show(again.outputs[k], at)
                mismatch = WrongValue(
                    k, at, len(changed), found, expected, "other junk in memory that was never set gives"
                )
                return [self._at_element("undefined_output", tiling, again, mismatch)]
        return []

    def _at_element(self, kind: str, tiling: Tiling, outcome: BenchResult, wrong: WrongValue) -> Record:
        """A finding about an element of an output, at the store that wrote it."""
        tensor, size = outcome.output_tensors[wrong.output], outcome.outputs[wrong.output].itemsize
        text = f"{{subject}} is {wrong.found}, where {wrong.because} {wrong.expected}"
        if wrong.count:
            position = [int(at) for at in np.unravel_index(wrong.index, tiling.out_shapes[wrong.output] or (1,))]
            text = f"element {position} of {text}; {wrong.count:,} of {len(outcome.outputs[wrong.output]):,} differ"
        touched, allowed = [wrong.index * size, (wrong.index + 1) * size], [0, outcome.launch.tensors[tensor].bytes]
        details = {"space": "gm", "subject": tensor, "touched": touched, "allowed": allowed}
        return {**self._bench.writer(tensor, touched[0]), "finding": kind, "text": text, **details}

    def _without_data(self, tiling: Tiling) -> BenchResult:
        rows = self._rows_of(tiling.call.dtypes)
        reference, out = self._reference(tiling.call, rows), broadcast_shape(tiling.call.shapes, rows)
        outcome = huge.trace(self._bench, tiling)
        is_elementwise = not reference.why_unjudged and reference.tables[0] is not None
        findings = outcome.reply.findings
        if out and is_elementwise and outcome.reply.complete and not has_faults(findings):
            for wrong in islice(huge.wrong_sources(tiling, outcome, out), 1):
                findings.append({**self._bench.writer(outcome.output_tensors[0], wrong["byte"]), **wrong})
        _reword(outcome.reply, tiling.call.platform)
        return outcome

    def _summary(self, found: tuple[BenchResult, str] | Fault) -> KernelRun:
        if isinstance(found, Fault):
            return KernelRun((found,), why_unjudged="the kernel was not run")
        outcome, why = found
        reply, launch = outcome.reply, outcome.launch
        faults = [self._locator.fault(outcome.library, finding, launch.tensors) for finding in reply.findings]
        distinct: dict[tuple[str, str], Fault] = {}
        for fault in faults:
            distinct.setdefault((fault.kind, fault.where), fault)
        ranked = sorted(distinct.values(), key=lambda fault: (fault.severity != "fault", fault.details["rank"]))
        buffers = [
            (self._locator.buffer_name(file, line), start, end - start)
            for start, end, line, file in reply.layout.get("buffers", ())
        ]
        calls: dict[str, int] = {}
        for name, count in sorted(reply.end.get("calls", ())):
            calls[name] = calls.get(name, 0) + count
        figures = {
            "instructions": calls,
            "gm_read": reply.end.get("read", 0),
            "gm_written": reply.end.get("written", 0),
            "read_up_to": reply.end.get("read_up_to", [])[: len(self.definition.inputs)],
        }
        if not launch.with_data:
            figures = {"cores_run_whole": sum(reach["finished"] for reach in reply.reaches)}
        ran, ub_bytes = not reply.has("not_modelled"), reply.layout.get("ub_bytes", 0)
        accesses = reply.end.get("scalar_accesses", 0)
        return KernelRun(tuple(ranked), ran, not why, why, launch.with_data, ub_bytes, buffers, figures, accesses)


def _reword(reply: Reply, platform: Platform) -> None:
    """Some findings weigh more or less, given the others."""
    findings, device = reply.findings, platform.device
    is_in_reserve = platform.ub == device.params[UB] < reply.layout.get("ub_bytes", 0) <= device.ub_bytes
    kinds = {finding["finding"] for finding in findings}
    for finding in findings:
        if _LOSSES.get(finding["finding"]) in kinds:
            finding["finding"] = "copy_loses_data"
        elif finding["finding"] == "ub_capacity" and is_in_reserve and finding["allowed"][1] == platform.ub:
            finding["finding"] = "ub_reserve"
            finding["text"] += f"; the chip has {device.ub_bytes}, of which the toolkit keeps the rest back"
        elif finding["finding"] == "signed_overflow" and finding["saw_data"]:
            finding["finding"] = "data_dependent"
            finding["text"] += ", after the kernel has read elements of its inputs, on which that may depend"
