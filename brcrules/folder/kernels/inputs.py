"""The data that a kernel is given.

Each input draws on a few values, and a *row* is one choice of value for every input. A fixed, scrambled sequence gives
each position its row. An element-wise kernel must then give the same output wherever a row recurs, whatever the shape.
Since every input is a prefix of one long sequence, it is written once and serves all the cases of its dtypes.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...case import Shape
from .elements import Array, ElementType

PERIOD = 65521  # a prime, so that no offset which a tiler gets wrong is likely to be a multiple of it
_MOST_VALUES = {1: 61, 2: 16, 3: 8, 4: 5, 5: 4, 6: 3}  # for each input, by their number
_MOST_VARIED = 10


@cache
def _scrambled() -> Array:
    mixed = np.arange(1, PERIOD + 1, dtype="uint32") * np.uint32(0x9E3779B1)
    for _ in range(2):
        mixed = (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B)
    return mixed >> 8


class InputRows:
    """The rows of one dtype combination. `fixed` has the inputs that do not vary, with their values if given."""

    def __init__(self, types: Sequence[ElementType], fixed: Mapping[int, Sequence[Any] | None], tame: bool) -> None:
        self.types, self.tame = types, tame
        varied = [k for k in range(len(types)) if k not in fixed][:_MOST_VARIED]
        self.given = {k: types[k].encode(values) for k, values in fixed.items() if values is not None}
        self.values = []
        for k, element in enumerate(types):
            samples = element.samples(tame)
            most = _MOST_VALUES.get(len(varied), 2)
            # Inputs that do not vary take ascending values, as they are often the two ends of a range.
            self.values.append(samples[:most] if k in varied else samples[[min(k, 2, len(samples) - 1)]])
        self.counts = [len(values) for values in self.values]
        self.weights = [math.prod(self.counts[:k]) for k in range(len(types))]
        self.rows = math.prod(self.counts)

        # First each value of each input, so that small cases differ everywhere; then every row twice; then any.
        steps = np.arange(max(self.counts, default=1))
        first = sum(
            ((steps + k) % n * weight for k, (n, weight) in enumerate(zip(self.counts, self.weights))), 0 * steps
        )
        every = [np.argsort(_scrambled()[k * self.rows : (k + 1) * self.rows]) for k in range(2)]
        start = np.concatenate([first, *every])
        self.enough = len(start)  # elements, for a run to meet every row twice
        self.sequence = np.concatenate([start, _scrambled()[len(start) :] % self.rows]).astype("uint16")
        self._choices = [self.sequence // weight % n for n, weight in zip(self.counts, self.weights)]

    @cached_property
    def finite(self) -> Array:
        """For each row, whether it holds neither an infinity nor a NaN."""
        finite, rows = np.ones(self.rows, bool), np.arange(self.rows)
        for element, values, weight in zip(self.types, self.values, self.weights):
            finite &= np.isfinite(element.decode(values))[rows // weight % len(values)]
        return finite

    def fill(self, k: int, target: Array, start: int = 0) -> None:
        """Writes input k into `target`, of which the first `start` elements are there already."""
        period = self.given[k] if k in self.given else self.values[k][self._choices[k][: len(target)]]
        if k in self.given:
            target[:] = np.resize(period, len(target))
            return
        for at in range(start - start % PERIOD, len(target), PERIOD):
            target[at : at + PERIOD] = period[: len(target) - at]

    def of_row(self, k: int, row: int) -> Array:
        """The value of input k in a row, as an array of one."""
        return self.values[k][[row // self.weights[k] % self.counts[k]]]

    def are_aligned(self, shapes: Sequence[Shape], elements: int) -> bool:
        """Whether no input that varies is broadcast. The rows of the output are then the sequence itself."""
        return all(math.prod(shape) == elements for shape, count in zip(shapes, self.counts) if count > 1)

    def rows_of(self, shapes: Sequence[Shape], out: Shape) -> Array:
        """The row at each position of the output, flat, as NumPy broadcasting picks the inputs."""
        rows = np.zeros(out, "uint16")
        for k, shape in enumerate(shapes):
            if self.counts[k] > 1:
                rows += np.resize(self._choices[k][: math.prod(shape)] * self.weights[k], shape)
        return rows.ravel()
