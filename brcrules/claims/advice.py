"""What a user can do about an obligation of a pack that was neither proved nor refuted."""

from __future__ import annotations

from collections.abc import Callable

from ..language.instructions import READS_MATCH, WRITTEN_ONCE
from ..language.pack import Pack
from ..prover.evidence import Stuck

_OF_CLAIMS = {
    WRITTEN_ONCE: "state as invariants that the cores' shares add up to the whole, and a share's tiles to the share",
    READS_MATCH: "`unravel` the tile's number once, and take every offset from that with `offset`, the store's too",
}


def advice_for(pack: Pack, timed_out: bool) -> Callable[[str, Stuck], str]:
    def advice(claim: str, stuck: Stuck) -> str:
        keys = dict.fromkeys(name.partition("#")[0].partition(":")[0].partition("[")[0] for name in stuck.names)
        values = [f"`{pack.nodes[key].name}`" for key in keys if key in pack.nodes and "." in key or key in pack.fields]
        steps = ["give it more time, with `--timeout`"] if timed_out else []
        if values:
            steps.append(
                f"state what bounds {', '.join(values[:3])} as an invariant, which later proofs use as a lemma"
            )
        if claim in _OF_CLAIMS:
            steps.append(_OF_CLAIMS[claim])
        if any(name.endswith(".dtype") for name in stuck.names):
            steps.append("prove one dtype at a time, with `--dtype`")
        elif varying := [name.removeprefix("param.") for name in stuck.names if name.startswith("param.")]:
            steps.append(f"prove one value at a time, with `--set {varying[0]}=VALUE` or `--soc`")
        return "; or ".join(steps or ["state a smaller fact as an invariant, which later proofs use as a lemma"])

    return advice
