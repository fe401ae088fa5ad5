"""Picks a few candidates that between them reach the most, by weight: greedily, and then by exchanges."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..symbolic.arrays import Array

_PASSES = 3


class Cover:
    """`hits` is (targets, candidates). Weights and costs are whole numbers, so every sum is exact."""

    def __init__(self, hits: Array, weights: Array, costs: Array) -> None:
        self.hits, self.weights = hits, weights
        self.chosen: list[int] = []
        self._counts = np.zeros(len(hits), np.int64)
        self._gains = self._worth(np.arange(len(hits))) - costs

    def _worth(self, targets: Array) -> Array:
        """The weight of these targets that each candidate reaches."""
        total = np.zeros(self.hits.shape[1], np.int64)
        for weight in np.unique(self.weights[targets]):
            total += weight * self.hits[targets[self.weights[targets] == weight]].sum(axis=0, dtype=np.int32)
        return total

    def add(self, candidate: int) -> None:
        reached = self.hits[:, candidate]
        self._gains -= self._worth(np.flatnonzero(reached & (self._counts == 0)))
        self._counts += reached
        self.chosen.append(candidate)

    def _remove(self, candidate: int) -> None:
        reached = self.hits[:, candidate]
        self._counts -= reached
        self._gains += self._worth(np.flatnonzero(reached & (self._counts == 0)))
        self.chosen.remove(candidate)

    def fill(self, most: int) -> list[int]:
        """Add the best candidate while there is room, and while one is worth its cost."""
        while len(self.chosen) < most and self._gains.size and self._gains.max() > 0:
            self.add(int(self._gains.argmax()))
        return self.chosen

    def improve(self, most: int, start: Sequence[int] = ()) -> list[int]:
        for candidate in start:
            self.add(candidate)
        self.fill(most)
        for _ in range(_PASSES):
            before = sorted(self.chosen)
            for candidate in list(self.chosen):
                self._remove(candidate)
                self.fill(len(self.chosen) + 1)
            if sorted(self.fill(most)) == before:
                break
        return self.chosen
