"""The public `prove`, whose subject is a pack or an operator's folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..claims.prove import prove as prove_pack
from ..language.pack import Pack
from ..prover.investigate import Progress
from ..space import Space
from ..verdicts.report import Report
from .subjects import opened, refuse_keywords


def prove(
    pack: Pack | str | Path,
    space: Space | None = None,
    *,
    only: Sequence[str] = (),
    kernels: bool = True,
    jobs: int = 1,
    cache: bool | str | Path = True,
    seed: int = 0,
    out: str | Path | None = None,
    progress: Progress | None = None,
    **for_folder: Any,
) -> Report:
    """Prove or refute every claim of a pack, or of the host in an operator's folder, on the whole space.

    `only` picks claims by name, and `kernels=False` leaves a pack's kernels out. `cache` is True for the user's
    cache, False for none, or a folder. `out` is a folder for the report and the queries, which `recheck` reads.
    After `timeout` seconds of CPU time, what is left is unknown.

    A folder's code is run. It takes the keywords of `check` (`dtypes`, `rank`, `params`, `settings` and the keys of
    the settings file). A `space` gives the ones in which it is not the default.
    """
    shared: dict[str, Any] = {"only": only, "jobs": jobs, "cache": cache, "seed": seed, "out": out}
    if isinstance(pack, Pack):
        seconds = for_folder.pop("timeout", None)
        refuse_keywords("prove", for_folder)
        return prove_pack(pack, space, kernels=kernels, timeout=seconds, progress=progress, **shared)
    from ..folder.proving import prove_folder
    from ..folder.proving.claims import SAYS
    from ..folder.unbuilt import or_unknown

    def decide() -> Report:
        code, own, timeout = opened(pack, space, for_folder)
        return prove_folder(code, own, timeout=timeout, progress=progress, **shared)

    return or_unknown(decide, pack, SAYS)
