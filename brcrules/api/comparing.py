"""The public `diff`, `conform` and `lift`, which join packs and operator folders."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import limits
from ..conformance import run as conformance
from ..conformance.run import Conformance
from ..errors import BrcError
from ..language.pack import Pack
from ..profiles import Operator
from ..space import Space
from ..verdicts.report import Report
from .subjects import Subject, opened, opened_code, refuse_keywords

if TYPE_CHECKING:
    from ..folder.joining.spaces import SpaceOptions
    from ..prover.investigate import Progress

FieldMap = Mapping[str, str] | Iterable[tuple[str, str]]


def diff(
    first: Subject,
    second: Subject,
    space: Space | None = None,
    *,
    only: Sequence[str] = (),
    jobs: int = 1,
    cache: bool | str | Path = True,
    seed: int = 0,
    out: str | Path | None = None,
    progress: Progress | None = None,
    **for_folder: Any,
) -> Report:
    """Prove that two tilers plan alike, or find the smallest case in which the status or a field differs.

    Each is a pack, or the path of an operator's folder, whose code is run. With a folder, fields of the same name are
    compared, and `map` pairs others, as in `map={"rows": "rowCount"}`. The other keywords are those of `prove`.
    """
    shared: dict[str, Any] = {"only": only, "jobs": jobs, "cache": cache, "seed": seed, "out": out}
    if isinstance(first, Pack) and isinstance(second, Pack):
        from ..claims import compare

        refuse_keywords("diff", for_folder)
        return compare.diff(first, second, space, progress=progress, **shared)
    from ..folder.joining.comparing import diff_folder

    shared |= {"field_map": for_folder.pop("map", ()), "timeout": for_folder.pop("timeout", limits.DIFF_SECONDS)}
    options, settings = _options(space, for_folder)
    ours, theirs = (one if isinstance(one, Pack) else opened_code(one, **settings) for one in (first, second))
    return diff_folder(ours, theirs, options, progress=progress, **shared)


def conform(
    pack: Pack,
    path: str | Path | None = None,
    *,
    run: str | Sequence[str] | None = None,
    source: str | Path | None = None,
    space: Space | None = None,
    params: Mapping[str, int] | None = None,
    operator: Operator | None = None,
    ignore: Collection[str] = (),
    max_cases: int = 1000,
    seed: int = 0,
    timeout: float = 10,
    **for_folder: Any,
) -> Conformance:
    """Compare the pack, field by field, with the results recorded at `path`, or with a tiler.

    `run` is a shell command or a list of arguments, and has `timeout` seconds for each answer. `source` is an
    operator's folder, whose host is compiled and run; it takes the keywords of `diff`. Either gets the cases at
    `path`, or else `max_cases` cases of `space`. `params` and `operator` complete the cases of a file, as in
    `plan_file`. Keys of an answer that are in `ignore` are not compared.
    """
    shared: dict[str, Any] = {"ignore": ignore, "max_cases": max_cases, "seed": seed}
    if source is None:
        refuse_keywords("conform", for_folder)
        shared |= {"run": run, "space": space, "params": params, "operator": operator, "timeout": timeout}
        return conformance.conform(pack, path, **shared)
    if run is not None:
        raise BrcError("give a tiler to run or an operator's folder, not both")
    from ..folder.joining.conforming import conform_folder

    shared["field_map"] = for_folder.pop("map", ())
    given = {name: value for name, value in (("params", params), ("operator", operator)) if value}
    options, settings = _options(space, {**given, **for_folder})
    return conform_folder(pack, opened_code(source, **settings), options, path, **shared)


def lift(folder: str | Path, space: Space | None = None, **for_folder: Any) -> str:
    """The host of an operator's folder, as the text of a pack. Its code is run. It takes the keywords of `prove`."""
    from ..folder.lifting import lift_folder

    if isinstance(folder, Pack):
        raise BrcError(f"{folder.name} is a pack already; `lift` takes the path of an operator's folder")
    return lift_folder(*opened(folder, space, for_folder))


def _options(space: Space | None, keywords: Mapping[str, Any]) -> tuple[SpaceOptions, dict[str, Any]]:
    """The options of the space, and the folder's settings. A `space` gives those in which it is not the default."""
    from ..folder.joining.spaces import SpaceOptions

    usual, space = Space(), space or Space()
    own = ("dtypes", "rank", "params", "inputs", "operator")
    changed = (name for name in (*own, "max_elements", "soc") if getattr(space, name) != getattr(usual, name))
    given = {**{name: getattr(space, name) for name in changed}, **keywords}
    options = {name: value for name in own if (value := given.pop(name, None)) is not None}
    return SpaceOptions(**options), given
