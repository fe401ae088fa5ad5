"""What is claimed of every kernel, and the parts that such a claim is made of."""

from __future__ import annotations

from dataclasses import dataclass

from ..symbolic.terms import Bool

IN_BOUNDS = "accesses_in_bounds"
WRITTEN_ONCE = "written_once"
READS_MATCH = "reads_match_broadcast"
LIMITS = "instruction_limits"
NDDMA_RANK = "nddma_rank_fits"
NO_EMPTY_BROADCAST = "no_empty_ub_broadcast"
KERNEL_PROPERTIES = {
    NDDMA_RANK: "One NDDMA transfer has at most five axes.",
    NO_EMPTY_BROADCAST: "No step issues a Broadcast between equal shapes.",
    LIMITS: "Every transfer keeps to the documented limits of its instruction.",
    IN_BOUNDS: "Every GM and UB access is inside its tensor or slot.",
    WRITTEN_ONCE: "Every output element is written by exactly one step.",
    READS_MATCH: "Every output element is computed from the elements that NumPy broadcasting picks.",
}


@dataclass(frozen=True)
class Requirement:
    """One thing that an instruction must meet for the property `name` to hold."""

    name: str
    holds: Bool
    says: str
