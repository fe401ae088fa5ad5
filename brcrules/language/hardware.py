"""The one table of instruction limits, read by the packs' simulator and prover and by the kernels' runtime."""

from __future__ import annotations

import json

from ..files import RULES

_TABLE = json.loads((RULES / "limits.json").read_text(encoding="utf-8"))

# docs/hardware.md gives the source of each.
LIMIT: dict[str, int] = _TABLE["limits"]


def lacking(arch: int) -> list[str]:
    """The instructions that chips of an architecture, such as 2201, do not have."""
    return [name for name, archs in _TABLE["lacking"].items() if arch in archs]
