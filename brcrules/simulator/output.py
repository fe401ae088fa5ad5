"""Judges what a kernel stores: each element from the right places, and each exactly once."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from math import prod

import numpy as np

from ..case import Shape
from ..language.instructions import READS_MATCH, WRITTEN_ONCE
from ..language.values import Instruction
from .findings import Findings
from .memory import Origins, describe
from .truth import Truth, Values

VALUES_MATCH = "values_match"


class Output:
    def __init__(self, shapes: Sequence[Shape], findings: Findings, values: Values | None) -> None:
        self.findings, self.values = findings, values
        self.numel = prod(0 if 0 in extents else max(extents) for extents in zip(*shapes))
        self._truth = Truth(shapes if self.numel else [(1,)])
        self._stores = array("i")  # start, end, core and step of each

    def store(self, i: Instruction, start: int, operands: Sequence[Origins]) -> None:
        findings, end = self.findings, start + len(operands[0])
        if end == start:
            return
        self._stores.extend((start, end, findings.core or 0, findings.step or 0))
        if READS_MATCH in findings and not self.values:
            return
        for window, there, here in self._truth.windows(start, end):
            for k, (wanted, operand) in enumerate(zip(window.origins, operands)):
                if (differs := wanted[there] != operand[here]).any():
                    at = int(differs.argmax())
                    self._misread(i, k, start + here.start + at, int(wanted[there][at]), int(operand[here][at]))
            if self.values:
                wanted, got = self.values.expected(window)[there], self.values.computed([x[here] for x in operands])
                self.values.compared += len(got)
                if (differs := wanted != got).any():
                    self.values.wrong += int(differs.sum())
                    at = int(differs.argmax())
                    self._miscomputed(i, start + here.start + at, f"{wanted[at]:.7g}", f"{got[at]:.7g}")

    def _name(self, offset: int) -> str:
        return f"output element {offset} {self._truth.coordinates(offset)}"

    def _misread(self, i: Instruction, index: int, offset: int, expected: int, found: int) -> None:
        text = f"{self._name(offset)} needs element {expected} of the input, but gets {describe(found)}"
        shown = found if found >= 0 else describe(found)
        self.findings.add(READS_MATCH, text, i, input=index, offset=offset, expected=expected, found=shown)

    def _miscomputed(self, i: Instruction, offset: int, expected: str, found: str) -> None:
        text = f"{self._name(offset)} should be {expected}, but is {found}"
        self.findings.add(VALUES_MATCH, text, i, offset=offset, expected=expected, found=found)

    def finish(self, whole: bool) -> None:
        """`whole` says that every step ran, so that an element that is not written by now never will be."""
        stores = np.array(self._stores, np.int32).reshape(-1, 4)
        stores = stores[np.argsort(stores[:, 0], kind="stable")]
        # In order of offset, each store has to start just where the one before it ended.
        starts, ends = np.append(stores[:, 0], self.numel), np.append(0, stores[:, 1])
        faults = np.flatnonzero(starts != ends if whole else starts < ends)
        if not faults.size:
            return
        k = faults[0]
        start, end = int(starts[k]), int(ends[k])
        if start > end:
            text = f"nothing writes {self._name(end)}, the first of {start - end} in a row"
            self.findings.add(WRITTEN_ONCE, text, core=None, step=None, offset=end, expected=1, found=0)
        else:
            (core, step), (other_core, other_step) = stores[k, 2:].tolist(), stores[k - 1, 2:].tolist()
            text = f"{self._name(start)} is also written by core {other_core}, step {other_step}"
            times = int(((stores[:, 0] <= start) & (start < stores[:, 1])).sum())
            place = {"core": core, "step": step, "instruction": "store", "offset": start}
            self.findings.add(WRITTEN_ONCE, text, None, **place, expected=1, found=times)
