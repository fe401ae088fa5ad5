"""`brcrules export`: a pack as C++, DOT or SVG."""

from __future__ import annotations

import click

from ..errors import BrcError
from ..exporters.targets import TARGETS, export
from ..files import write_whole
from ..language.pack import Pack, load
from .options import Settings, case_options


@click.command("export", short_help="Print a pack as a C++ tiler, or as a graph.")
@click.argument("pack")
@click.argument("shapes", metavar="[SHAPE...]", nargs=-1)
@click.option("--to", required=True, type=click.Choice(TARGETS), help="What to make.")
@click.option("--out", metavar="FILE", help="Write to a file, not to standard output.")
@click.option("--main", is_flag=True, help="cpp: add a driver for `conform --run`.")
@click.option("--namespace", metavar="NAME", help="cpp: the namespace. Default: PACK_tiling.")
@click.option("--name", metavar="NAME", help="tiling, tiling-data: the operator, such as BroadcastAdd.")
@click.option("--inputs", "count", type=int, help="tiling, tiling-data: the most inputs.  [default: 2]")
@click.option("--dependencies", is_flag=True, help="dot, svg: draw every value, not only the decisions.")
@case_options
def command(
    pack: str,
    shapes: tuple[str, ...],
    to: str,
    out: str | None,
    main: bool,
    namespace: str | None,
    name: str | None,
    count: int | None,
    dependencies: bool,
    settings: Settings,
) -> int:
    """Print the host tiler as one C++17 header, or the decision tree as DOT or SVG.

    `tiling` is an operator's tiling function for op_host/, and `tiling-data` its struct for op_kernel/.
    With one SHAPE per input, the graph shows their path. For cpp, --set, --soc and --op become the defaults.
    """
    loaded = load(pack)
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
