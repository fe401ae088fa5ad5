"""Judges what a kernel writes to one output: each element from the right places, and each exactly once."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from math import prod

import numpy as np

from ..case import Shape
from ..dtypes import DTYPES
from ..language.instructions import READS_MATCH, WRITTEN_ONCE
from .findings import Violations
from .grids import Known
from .machine import Stored
from .memory import SOUND, Array, Held, Where, describe, inputs_in, made_of
from .truth import Truth
from .values import RealValues, decode

VALUES_MATCH = "values_match"


class Output:
    def __init__(self, tensor: Known, shapes: Sequence[Shape], findings: Violations, values: RealValues | None) -> None:
        self.tensor, self.findings, self.values = tensor, findings, values
        self.inputs: Sequence[int] = range(len(shapes)) if tensor.of is None else tensor.of
        self.numel = prod(0 if 0 in extents else max(extents) for extents in zip(*shapes))
        self._truth = Truth(shapes if self.numel else [(1,)])
        self._stores = array("i")  # start, end, core and step of each run of elements
        self._op = "store"
        if values:
            values.formula_of(tensor)

    def store(self, i: Known, stored: Stored) -> None:
        where, sources = stored
        self._op = i.op
        self._record(where)
        if READS_MATCH in self.findings and not self.values:
            return
        if not isinstance(where, slice):
            self._judge(i, where, self._truth.origins_at(where), sources)
            return
        for window, there, here in self._truth.windows(where.start, where.stop):
            parts = sources
            if here.stop - here.start < where.stop - where.start:
                parts = [(owner, held.select(lambda x: x[here])) for owner, held in sources]  # noqa: B023
            offsets = range(where.start + here.start, where.start + here.stop)
            self._judge(i, offsets, [origins[there] for origins in window.origins], parts)

    def _record(self, where: Where) -> None:
        core, step = self.findings.core or 0, self.findings.step or 0
        if isinstance(where, slice):
            self._stores.extend((where.start, where.stop, core, step))
            return
        breaks = np.flatnonzero(np.diff(where) != 1)
        starts, ends = where[np.append(0, breaks + 1)], where[np.append(breaks, -1)] + 1
        self._stores.frombytes(np.stack(np.broadcast_arrays(starts, ends, core, step), 1).astype(np.int32).tobytes())

    def _judge(self, i: Known, offsets: Array, wanted: Sequence[Array], sources: list[tuple[int | None, Held]]) -> None:
        for owner, held in sources:
            inputs = self.inputs if owner is None else (owner,)
            wrong = held.made != made_of(*inputs)
            for k in inputs:
                differs = wanted[k] != held.origins.get(k, -1)
                wrong = differs if wrong is False else wrong | differs
            if wrong is True or (wrong is not False and wrong.any()):
                at = int(np.argmax(wrong))
                self._misread(i, int(offsets[at]), {k: int(wanted[k][at]) for k in inputs}, held, at)
        if self.values:
            self._compare(i, self.values, offsets, wanted, sources)

    def _misread(self, i: Known, offset: int, wanted: dict[int, int], held: Held, at: int) -> None:
        made = int(_item(held.made, at))
        found = {k: int(_item(held.origins[k], at)) for k in inputs_in(made)} if made >= SOUND else {}
        index = next((k for k in wanted if found.get(k) != wanted[k]), None)
        name, what = _name(self.tensor, offset), describe(made)
        if index is None or (made < SOUND and len(wanted) > 1):
            text = f"{name} should be {describe(made_of(*wanted))}, but gets {what}"
            expected = describe(made_of(*wanted))
            self.findings.add(READS_MATCH, text, i, input=None, offset=offset, expected=expected, found=what)
            return
        gets = f"element {found[index]}" if index in found else what
        text = f"{name} needs element {wanted[index]} of the input, but gets {gets}"
        facts = {"input": index, "offset": offset, "expected": wanted[index], "found": found.get(index, what)}
        self.findings.add(READS_MATCH, text, i, **facts)

    def _compare(
        self,
        i: Known,
        values: RealValues,
        offsets: Array,
        origins: Sequence[Array],
        sources: list[tuple[int | None, Held]],
    ) -> None:
        y, count = self.tensor, len(offsets)
        wanted = values.result(y, {k: values.of_input(k, origins[k]) for k in self.inputs})
        # A `store` has one source for each input, and works out the formula itself.
        by_input = {owner: held.values for owner, held in sources if owner is not None}
        got = values.result(y, by_input) if by_input or not sources else sources[0][1].values
        wanted, got = np.broadcast_to(wanted, count), np.broadcast_to(np.asarray(got, np.uint64), count)
        garbage = np.zeros(count, bool)
        for _, held in sources:
            garbage |= held.made < SOUND
        differs = values.differ(y, wanted, got) | garbage
        values.compared += count
        if differs.any():
            values.wrong += int(differs.sum())
            at = int(differs.argmax())
            expected, found = (f"{decode(bits[at], DTYPES[y.dtype])[0]:.7g}" for bits in (wanted, got))
            found, offset = "nan" if garbage[at] else found, int(offsets[at])
            text = f"{_name(self.tensor, offset)} should be {expected}, but is {found}"
            self.findings.add(VALUES_MATCH, text, i, offset=offset, expected=expected, found=found)

    def finish(self, whole: bool) -> None:
        check_runs(self.tensor, np.array(self._stores, np.int32).reshape(-1, 4), self.findings, self._op, whole)


def check_runs(output: Known, runs: Array, findings: Violations, op: str, whole: bool) -> None:
    """`runs` has the start, end, core and step of each run of elements that was stored.

    `whole` says that every step ran, so that an element that is not written by now never will be.
    """
    runs = runs[np.argsort(runs[:, 0], kind="stable")]
    # In order of offset, each run has to start just where the one before it ended.
    starts, ends = np.append(runs[:, 0], output.numel), np.append(0, runs[:, 1])
    faults = np.flatnonzero(starts != ends if whole else starts < ends)
    if not faults.size:
        return
    k = faults[0]
    start, end = int(starts[k]), int(ends[k])
    if start > end:
        text = f"nothing writes {_name(output, end)}, the first of {start - end} in a row"
        findings.add(WRITTEN_ONCE, text, core=None, step=None, offset=end, expected=1, found=0)
    else:
        (core, step), (other_core, other_step) = runs[k, 2:].tolist(), runs[k - 1, 2:].tolist()
        text = f"{_name(output, start)} is also written by core {other_core}, step {other_step}"
        times = int(((runs[:, 0] <= start) & (start < runs[:, 1])).sum())
        place = {"core": core, "step": step, "instruction": op, "offset": start}
        findings.add(WRITTEN_ONCE, text, None, **place, expected=1, found=times)


def _name(output: Known, offset: int) -> str:
    element = f"element {offset} {[int(c) for c in np.unravel_index(offset, output.dims)]}"
    return f"{element} of `{output.name}`" if output.name else f"output {element}"


def _item(part: Array, at: int) -> Array:
    return part[at] if isinstance(part, np.ndarray) else part
