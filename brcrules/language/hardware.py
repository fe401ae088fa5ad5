"""The one table of instruction limits, read by the packs' simulator and prover and by the kernels' runtime."""

from __future__ import annotations

from ..files import RULES, read_json

# docs/hardware.md gives the source of each.
LIMIT: dict[str, int] = read_json(RULES / "limits.json")["limits"]
