"""The public `explain`, `generate`, `coverage` and `export`, whose subject is a pack or an operator's folder.

Each imports its work when it is called, so that explaining a pack loads no solver.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import limits
from ..case import Case
from ..errors import BrcError
from ..explanation import account
from ..explanation.account import Explanation
from ..generator.goals import Coverage, Suite
from ..language.pack import Pack
from ..space import Range, Space

if TYPE_CHECKING:
    from ..folder.code import OperatorCode
    from ..folder.space import FolderSpace

Subject = Pack | str | Path


def explain(pack: Subject, case: Case, **for_folder: Any) -> Explanation:
    """Plan one case, and say why each value, and each rule or branch, came out as it did.

    A folder's code is run. It takes `settings`, and the keys of the settings file.
    """
    if isinstance(pack, Pack):
        refuse_keywords("explain", for_folder)
        return account.explain(pack, case)
    from ..folder.explaining import explain_host

    return explain_host(opened_code(pack, **for_folder), case)


def generate(
    pack: Subject,
    space: Space | None = None,
    *,
    max_cases: int = 100,
    seed: int = 0,
    extend: Iterable[Case] | None = None,
    rank0: bool = True,
    progress: Callable[[str], None] | None = None,
    kernels: bool = True,
    thorough: bool = False,
    **for_folder: Any,
) -> Suite:
    """Adversarial cases for a pack, or for the host in a folder. The same seed gives the same suite.

    A pack's default space is what one device can run: two inputs of one dtype, at most 2^27 elements, and every
    parameter at its default. With `extend`, only what those cases lack is made. Without `rank0`, every input has
    at least one axis. Without `kernels`, only a pack's host is mutated. With `thorough`, the solver is also asked
    about the kernels' mutants that no sample kills.

    A folder has the space and the keywords that `prove` gives it.
    """
    shared: dict[str, Any] = {"max_cases": max_cases, "seed": seed, "extend": extend, "progress": progress}
    if isinstance(pack, Pack):
        from ..generator import suite

        refuse_keywords("generate", for_folder)
        return suite.generate(pack, space, rank0=rank0, kernels=kernels, thorough=thorough, **shared)
    from ..folder.suites import folder_suite, without_rank0

    code, own, timeout = opened(pack, space, for_folder)
    return folder_suite(code, own if rank0 else without_rank0(own), timeout=timeout, **shared).suite


def coverage(
    pack: Subject,
    cases: Iterable[Case],
    space: Space | None = None,
    *,
    seed: int = 0,
    rank0: bool = True,
    progress: Callable[[str], None] | None = None,
    kernels: bool = True,
    thorough: bool = False,
    **for_folder: Any,
) -> Coverage:
    """Score cases against the rules or branches, the boundaries and the mutants of the space of `generate`.

    A case takes the parameters that the space fixes, unless it has its own. It may lie outside the space.
    The other arguments are as for `generate`.
    """
    shared: dict[str, Any] = {"seed": seed, "progress": progress}
    if isinstance(pack, Pack):
        from ..generator import score

        refuse_keywords("coverage", for_folder)
        return score.coverage(pack, cases, space, rank0=rank0, kernels=kernels, thorough=thorough, **shared)
    from ..folder.suites import folder_coverage, without_rank0

    code, own, timeout = opened(pack, space, for_folder)
    return folder_coverage(code, own if rank0 else without_rank0(own), cases, timeout=timeout, **shared)


def export(
    pack: Subject,
    to: str,
    *,
    params: Mapping[str, int] | None = None,
    main: bool = False,
    namespace: str | None = None,
    case: Case | None = None,
    dependencies: bool = False,
    name: str | None = None,
    inputs: int | None = None,
    **for_folder: Any,
) -> str:
    """The subject as text in another form. `params` replaces the defaults of parameters.

    `cpp` gives the host tiler as a C++17 header in `namespace`; `main` adds a driver for `conform --run`.
    `tiling` gives it as the tiling function of the operator `name`, for that many `inputs`, and `tiling-data` the
    header of the struct that this function sends to the kernel.
    `dot` and `svg` give the decision tree, or with `dependencies` the whole graph, with the path of `case`.

    A folder has only `dot` and `svg`, which give its host's branches. It takes the keywords of `prove`.
    """
    of_pack: dict[str, Any] = {"main": main, "namespace": namespace, "dependencies": dependencies}
    of_pack |= {"name": name, "inputs": inputs}
    if isinstance(pack, Pack):
        from ..exporters import targets

        refuse_keywords("export", for_folder)
        return targets.export(pack, to, params=params, case=case, **of_pack)
    from ..folder.drawing import draw_host

    for keyword in (keyword for keyword, value in of_pack.items() if value):
        raise BrcError(f"`{keyword}` is for a pack, and not for an operator's folder")
    code, space, timeout = opened(pack, None, {"params": params, **for_folder})
    return draw_host(code, space, to, case and replace(case, params={**(params or {}), **case.params}), timeout)


def refuse_keywords(function: str, for_folder: Mapping[str, Any]) -> None:
    for name in for_folder:
        raise TypeError(f"{function}() takes no keyword `{name}` for a pack")


def opened(
    path: str | Path, space: Space | None, keywords: Mapping[str, Any]
) -> tuple[OperatorCode, FolderSpace, float]:
    """A folder's code, space and timeout. A `space` gives the keywords in which it is not the default."""
    usual, space = Space(), space or Space()
    if space.operator or space.inputs != usual.inputs:
        raise BrcError("a space's `operator` and `inputs` are for a pack; a folder's inputs come from its definition")
    names = ("dtypes", "rank", "params", "max_elements", "soc")
    given = {name: getattr(space, name) for name in names if getattr(space, name) != getattr(usual, name)}
    return _opened(path, **{**given, **keywords})


def _opened(
    path: str | Path,
    *,
    dtypes: str | Sequence[str] = (),
    rank: int | Range | None = None,
    params: Mapping[str, int | Range] | None = None,
    timeout: float = limits.HOST_SECONDS,
    **options: Any,
) -> tuple[OperatorCode, FolderSpace, float]:
    from ..folder.space import space_of

    code = opened_code(path, **options)
    return code, space_of(code, dtypes, rank, params), timeout


def opened_code(path: str | Path, *, settings: Any = None, **options: Any) -> OperatorCode:
    from ..folder.code import OperatorCode
    from ..folder.settings import given_settings
    from ..folder.sources import open_folder

    return OperatorCode(open_folder(path, given_settings(settings, options)))
