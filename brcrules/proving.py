"""The public `prove`, whose subject is a pack or an operator's folder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import limits
from .claims.prove import prove as prove_pack
from .errors import BrcError
from .language.pack import Pack
from .prover.investigate import Progress
from .space import Range, Space
from .verdicts.report import Report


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

    A folder's code is run. It takes the keywords of `check` (`dtypes`, `rank`, `params`, `settings` and the keys of
    the settings file), and a `timeout` in seconds of CPU time. A `space` gives the ones in which it is not the default.
    """
    shared: dict[str, Any] = {"only": only, "jobs": jobs, "cache": cache, "seed": seed, "out": out}
    if not isinstance(pack, Pack):
        return _prove_path(pack, {**shared, "progress": progress}, **{**_as_keywords(space), **for_folder})
    for name in for_folder:
        raise TypeError(f"prove() takes no keyword `{name}` for a pack")
    return prove_pack(pack, space, kernels=kernels, progress=progress, **shared)


def _as_keywords(space: Space | None) -> dict[str, Any]:
    usual, space = Space(), space or Space()
    if space.operator or space.inputs != usual.inputs:
        raise BrcError("a space's `operator` and `inputs` are for a pack; a folder's inputs come from its definition")
    names = ("dtypes", "rank", "params", "max_elements", "soc")
    return {name: getattr(space, name) for name in names if getattr(space, name) != getattr(usual, name)}


def _prove_path(
    path: str | Path,
    shared: Mapping[str, Any],
    *,
    dtypes: str | Sequence[str] = (),
    rank: int | Range | None = None,
    params: Mapping[str, int | Range] | None = None,
    settings: Any = None,
    timeout: float = limits.HOST_SECONDS,
    **options: Any,
) -> Report:
    from .folder.code import OperatorCode
    from .folder.proving import prove_folder
    from .folder.settings import given_settings
    from .folder.sources import open_folder
    from .folder.space import space_of

    code = OperatorCode(open_folder(path, given_settings(settings, options)))
    return prove_folder(code, space_of(code, dtypes, rank, params), timeout=timeout, **shared)
