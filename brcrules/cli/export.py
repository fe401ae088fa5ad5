"""`brcrules export`: a pack as C++, and a pack or a folder as DOT or SVG."""

from __future__ import annotations

from typing import Any

import click

from .. import limits
from ..errors import BrcError
from ..exporters.targets import TARGETS, export
from ..files import write_whole
from ..language.pack import Pack, load
from .folders import code_of, folder_options, is_folder, refuse_for_folder, refuse_for_pack, space_for, timeout_option
from .options import Settings, case_options


@click.command("export", short_help="Print a pack as a C++ tiler, or a pack or a folder as a graph.")
@click.argument("subject", metavar="PACK|FOLDER")
@click.argument("shapes", metavar="[SHAPE...]", nargs=-1)
@click.option("--to", required=True, type=click.Choice(TARGETS), help="What to make.")
@click.option("--out", metavar="FILE", help="Write to a file, not to standard output.")
@click.option("--main", is_flag=True, help="cpp: add a driver for `conform --run`.")
@click.option("--namespace", metavar="NAME", help="cpp: the namespace. Default: PACK_tiling.")
@click.option("--name", metavar="NAME", help="tiling, tiling-data: the operator, such as BroadcastAdd.")
@click.option("--inputs", "count", type=int, help="tiling, tiling-data: the most inputs.  [default: 2]")
@click.option("--dependencies", is_flag=True, help="dot, svg: draw every value, not only the decisions.")
@click.option("--rank", metavar="N|LO..HI", help="For a folder: the ranks whose branches are drawn.")
@timeout_option
@case_options
@folder_options(space=True)
def command(
    subject: str,
    shapes: tuple[str, ...],
    to: str,
    out: str | None,
    main: bool,
    namespace: str | None,
    name: str | None,
    count: int | None,
    dependencies: bool,
    timeout: float | None,
    settings: Settings,
    folder: dict[str, Any],
) -> int:
    """Print the host tiler as one C++17 header, or the decision tree as DOT or SVG.

    `tiling` is an operator's tiling function for op_host/, and `tiling-data` its struct for op_kernel/.
    With one SHAPE per input, the graph shows their path. For cpp, --set, --soc and --op become the defaults.
    A folder's graph has the branches of its host.
    """
    if is_folder(subject):
        options = {"main": main, "namespace": namespace, "name": name, "inputs": count, "dependencies": dependencies}
        refuse_for_folder(options)
        return _write(_drawn(subject, shapes, to, settings, folder, timeout), out)
    refuse_for_pack({**folder, **{name: 1 for name, given in (("timeout", timeout), ("rank", settings.rank)) if given}})
    loaded = load(subject)
    case = settings.case(loaded, shapes) if shapes else None
    params = _defaults(loaded, settings) if to not in ("dot", "svg") else settings.values(loaded)
    text = export(
        loaded,
        to,
        params=params,
        main=main,
        namespace=namespace,
        case=case,
        dependencies=dependencies,
        name=name,
        inputs=count,
    )
    return _write(text, out)


def _drawn(
    path: str, shapes: tuple[str, ...], to: str, settings: Settings, folder: dict[str, Any], timeout: float | None
) -> str:
    from ..folder.drawing import draw_host

    code = code_of(path, folder, settings)
    case = code.case(shapes, settings.dtypes, settings.single()) if shapes else None
    return draw_host(code, space_for(code, settings), to, case, timeout or limits.HOST_SECONDS)


def _write(text: str, out: str | None) -> int:
    if out is None or out == "-":
        click.echo(text.encode(), nl=False)
    else:
        write_whole(out, text)
    return 0


def _defaults(pack: Pack, settings: Settings) -> dict[str, int]:
    """An operator's parameters depend on the dtypes, so --dtype must leave one set of them."""
    values, operator = settings.values(pack), settings.operator
    if operator is None:
        if settings.dtypes:
            raise BrcError("the C++ tiler takes any dtypes; --dtype only picks the parameters of --op")
        return values
    if not settings.dtypes:
        raise BrcError(f"the parameters of {operator.name} depend on the dtypes; choose them with --dtype")
    count = len(settings.dtypes) if len(settings.dtypes) > 1 else len(operator.variants[0].dtypes)
    return dict(settings.case(pack, ["[]"] * count).params)
