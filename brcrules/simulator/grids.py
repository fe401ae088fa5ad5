"""The offsets that an access touches, for one case."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from .. import limits
from ..language.values import strides_of
from ..symbolic.arrays import Program, widened
from .memory import Array

Known: TypeAlias = Any  # an Instruction, Access, Slot or Tensor whose numbers are all plain integers

FAR = 1 << 34  # beyond every tensor and slot that is simulated; clamping to it keeps offsets inside int64


def near(offset: int) -> int:
    return max(-FAR, min(offset, FAR))


@lru_cache(maxsize=256)
def is_dense(extents: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    """The points, in row-major order, are neighbouring elements."""
    return all(n == 1 or stride == packed for n, stride, packed in zip(extents, strides, strides_of(extents)))


def offsets_of(extents: Sequence[int], strides: Sequence[int]) -> Array:
    """Of all points, in row-major order."""
    offsets = np.zeros(1, np.int64)
    for extent, stride in zip(extents[::-1], strides[::-1]):
        if extent != 1:
            offsets = (np.arange(extent)[:, None] * near(stride) + offsets).ravel()
    return offsets


def offsets_between(extents: Sequence[int], strides: Sequence[int], first: int, last: int) -> Array:
    """Of a run of the points, in a grid that may be far too large to list."""
    points, offsets = np.arange(last - first) + near(first), np.zeros(last - first, np.int64)
    for extent, stride in zip(extents[::-1], strides[::-1]):
        points, digits = np.divmod(points, near(extent))
        offsets += digits * near(stride)
    return offsets


def picked(indices: Known) -> Array:
    """The offsets that a formula gives."""
    count = max(indices.length, 0)
    if not count:
        return np.zeros(0, np.int64)
    (offsets,) = Program([indices.item], passes=limits.EXPANSION_STEPS).run({indices.position: np.arange(count)})
    return np.broadcast_to(np.clip(widened(offsets), -FAR, FAR), count).astype(np.int64)


def clipped(extents: Sequence[int], strides: Sequence[int], room: int) -> list[int]:
    """The extents without the passes that start beyond `room`."""
    if min(strides) < 0:
        return list(extents)
    return [min(n, max(0, -(-room // stride))) if stride else n for n, stride in zip(extents, strides)]


def expanded(array: Array, extents: Sequence[int], strides: Sequence[int]) -> Array:
    """The elements of a contiguous array at each point, faster than by their offsets."""
    axes = [k for k, extent in enumerate(extents) if extent > 1]
    steps = [strides[k] * array.itemsize for k in axes]
    return np.ndarray([extents[k] for k in axes], array.dtype, array, 0, steps).reshape(-1)
