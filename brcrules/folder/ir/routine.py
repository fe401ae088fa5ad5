"""A function made ready to run: straight stretches of steps, each ended by a jump, a choice, a call or a return."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .debug import Site
from .steps import Operation

JUMP, BRANCH, SWITCH, CALL, RETURN = range(5)


@dataclass(eq=False, slots=True)
class Segment:
    """`operand` is the register that is tested, called or returned. `targets` ends with the `else` or `default`."""

    label: str
    steps: list[Operation] = field(default_factory=list)
    ending: int = RETURN
    targets: list[Any] = field(default_factory=list)
    operand: int = 0
    site: Site | None = None
    arguments: list[int] = field(default_factory=list)  # of a call; or the constants of a switch
    result: int = 0  # the register of a call's result; or the width of a switch
    loop_end: int = -1  # for the head of a loop, the last segment that jumps back to it
    reads: set[int] = field(default_factory=set)  # the registers that it reads before it writes them
    writes: set[int] = field(default_factory=set)


@dataclass(eq=False)
class Routine:
    """Segments are in the order of the source, so a jump to an earlier one closes a loop."""

    name: str
    registers: list[Any] = field(default_factory=list)  # as they start, with the constants in place
    parameters: list[int] = field(default_factory=list)
    copied: list[tuple[int, int]] = field(default_factory=list)  # (register, size) of each struct passed by value
    objects: list[tuple[int, int]] = field(default_factory=list)  # (register, size) of each local that is in memory
    segments: list[Segment] = field(default_factory=list)
    catches: bool = False

    @cached_property
    def live(self) -> list[set[int]]:
        """For each segment, the registers whose values may still be read from its start on."""
        live = [set(segment.reads) for segment in self.segments]
        changed = True
        while changed:
            changed = False
            for k in reversed(range(len(live))):
                segment, before = self.segments[k], len(live[k])
                for target in segment.targets:
                    live[k] |= live[target] - segment.writes
                changed |= len(live[k]) > before
        return live

    def first_exit(self, head: int) -> Segment | None:
        """The first test that can leave the loop with this head."""
        last = self.segments[head].loop_end
        for segment in self.segments[head : last + 1]:
            leaves = (not head <= k <= last or "cond.cleanup" in self.segments[k].label for k in segment.targets)
            if segment.ending == BRANCH and any(leaves):
                return segment
        return None

    def entered_only_at(self, head: int) -> bool:
        """Whether no `goto` leads into the middle of the loop."""
        last = self.segments[head].loop_end
        outside = self.segments[:head] + self.segments[last + 1 :]
        return not any(head < k <= last for segment in outside for k in segment.targets)
