"""`export`: a pack as C++, DOT or SVG."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..case import Case
from ..errors import BrcError, nearest
from ..language.pack import Pack
from .cpp.header import to_cpp
from .cpp.operator import OperatorHost
from .dot import to_dot, to_svg

OF_OPERATOR = ("tiling", "tiling-data")
TARGETS = ("cpp", *OF_OPERATOR, "dot", "svg")


def export(
    pack: Pack,
    to: str,
    *,
    params: Mapping[str, int] | None = None,
    main: bool = False,
    namespace: str | None = None,
    case: Case | None = None,
    dependencies: bool = False,
    name: str | None = None,
    inputs: int | None = None,
) -> str:
    """The pack as text in another form. `params` replaces the defaults of parameters.

    `cpp` gives the host tiler as a C++17 header in `namespace`; `main` adds a driver for `conform --run`.
    `tiling` gives it as the tiling function of the operator `name`, for that many `inputs`, and `tiling-data` the
    header of the struct that this function sends to the kernel.
    `dot` and `svg` give the decision tree, or with `dependencies` the whole graph, with the path of `case`.
    """
    if to not in TARGETS:
        raise BrcError(f"cannot export to `{to}`; {nearest(to, TARGETS)}")
    params = Case.of([[]], params=params).params
    pack.check_params(params)
    if to not in OF_OPERATOR and (name is not None or inputs is not None):
        raise BrcError("`name` and `inputs` are for tiling and tiling-data")
    if to != "cpp" and (main or namespace is not None):
        raise BrcError("`main` and `namespace` are for cpp")
    if to == "cpp" or to in OF_OPERATOR:
        if case is not None or dependencies:
            raise BrcError("shapes and `dependencies` are for dot and svg; the C++ tiler takes any shapes")
        try:
            if to == "cpp":
                return to_cpp(pack, params, main, namespace)
            if name is None:
                raise BrcError(f"`{to}` needs the operator's name, such as --name BroadcastAdd")
            host = OperatorHost(pack, params, name, inputs)
            return host.source() if to == "tiling" else host.data_header()
        except RecursionError:
            raise BrcError(
                f"{pack.name} is over the limit on nesting for C++; name the parts of its formulas"
            ) from None
    dot = to_dot(pack, case and replace(case, params={**params, **case.params}), dependencies)
    return dot if to == "dot" else to_svg(dot)
