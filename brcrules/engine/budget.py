"""A limit on the solver's work. It counts the solver's own steps, so a slow machine gives the same verdicts."""

from __future__ import annotations

import math

_CASE_STEPS = 2_000


class Budget:
    """What may still be spent on queries that stay undecided. A stored answer costs as much as a fresh one."""

    def __init__(self, steps: float = math.inf, whole: Budget | None = None) -> None:
        self.left, self._whole = steps, whole
        self._for_each_task: float | None = None

    def limit_each_task(self, steps: float) -> None:
        """From now on each task has this much, so that a hopeless one does not starve those that follow it."""
        self.left, self._for_each_task = min(self.left, steps), steps

    def renew(self) -> None:
        self.left = self._for_each_task or self.left

    def count_cases(self, cases: int) -> None:
        """Thousands of easy cases take as long as one hard query, so a task with a limit pays for them too."""
        if self._for_each_task:
            self.spend(cases * _CASE_STEPS)

    def part(self, share: float) -> Budget:
        """A share of what is left. Whatever is spent from it is spent from this budget too."""
        return Budget(self.left * share, self)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self._whole:
            self._whole.spend(steps)

    @property
    def used_up(self) -> bool:
        return self.left <= 0 or bool(self._whole and self._whole.used_up)
