"""What the output should be made of, by NumPy's own broadcasting. Nothing here reads the pack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from ..case import Shape
from .memory import Array

_WINDOW = 1 << 16  # elements; small enough to stay in the cache


class Window:
    """Some whole rows of the output, and for each input the offset that every element must be read from."""

    def __init__(self, start: int, shape: Shape, parts: Sequence[tuple[int, Shape]]) -> None:
        self.start, self.end, self.shape = start, start + prod(shape), shape
        sources = [np.arange(first, first + prod(dims), dtype=np.int32).reshape(dims) for first, dims in parts]
        self.origins = [np.broadcast_to(x, shape).ravel() if x.shape != shape else x.ravel() for x in sources]


class Truth:
    """The output is expanded one window at a time, so memory does not grow with it."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        self.out = np.broadcast_shapes(*shapes)
        self.axis = max((k for k in range(len(self.out)) if prod(self.out[k:]) > _WINDOW), default=0)
        self.inner = prod(self.out[self.axis + 1 :])
        self._last: Window | None = None

    def coordinates(self, offset: int) -> list[int]:
        return [int(c) for c in np.unravel_index(offset, self.out)]

    def origins_at(self, offsets: Array) -> list[Array]:
        """For scattered elements of the output. To broadcast is to clip a coordinate to an axis of extent 1."""
        axes = [k for k, extent in enumerate(self.out) if extent > 1] or [0]
        corner = np.unravel_index(offsets, [self.out[k] for k in axes])
        return [np.ravel_multi_index(corner, [shape[k] for k in axes], "clip") for shape in self.shapes]

    def windows(self, start: int, end: int) -> Iterator[tuple[Window, slice, slice]]:
        """The windows over a range of the output, each with the part they share: in the window, and in the range."""
        at = start
        while at < end:
            window = self._last
            if window is None or not window.start <= at < window.end:
                window = self._last = self._window(at)
            stop = min(end, window.end)
            yield window, slice(at - window.start, stop - window.start), slice(at - start, stop - start)
            at = stop

    def _window(self, offset: int) -> Window:
        axis, start = self.axis, offset - offset % self.inner
        corner = self.coordinates(start)
        rows = min(_WINDOW // self.inner, self.out[axis] - corner[axis])
        parts = []
        for shape in self.shapes:
            first = 0
            for extent, coordinate in zip(shape, corner):
                first = first * extent + (coordinate if extent > 1 else 0)
            parts.append((first, (rows if shape[axis] > 1 else 1, *shape[axis + 1 :])))
        return Window(start, (rows, *self.out[axis + 1 :]), parts)
