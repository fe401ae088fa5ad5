"""`brcrules report`: one offline page for a release review."""

from __future__ import annotations

from typing import Any

import click

from ..files import require_writable, write_whole
from ..language.pack import load
from .folders import check_options, folder_options, is_folder, refuse_for_pack
from .options import Settings, parse_range, space_options
from .proving import jobs_option, progress_bar


@click.command("report", short_help="Write one HTML page for a release review.")
@click.argument("pack", metavar="PACK|FOLDER")
@click.option("--out", required=True, metavar="FILE.html", help="The page to write.")
@click.option("--cases", metavar="FILE", help="Add the coverage of this suite.")
@click.option(
    "--map",
    "shapes",
    metavar="SHAPE",
    multiple=True,
    help="An input of the rule maps, with the extents M and N to vary; once per input.  [default: MxN, N]",
)
@click.option("--map-m", metavar="LO..HI", help="The range of M.  [default: 1..65536]")
@click.option("--map-n", metavar="LO..HI", help="The range of N.  [default: 1..65536]")
@space_options
@click.option("--only", metavar="NAME[,NAME...]", multiple=True, help="Decide these claims alone.")
@click.option("--host-only", is_flag=True, help="Leave the kernels out of the proof.")
@click.option("--no-cache", is_flag=True, help="Ignore stored results, and store none.")
@jobs_option
@folder_options(kernel=True, space=True)
def command(
    pack: str,
    out: str,
    cases: str | None,
    shapes: tuple[str, ...],
    map_m: str | None,
    map_n: str | None,
    only: tuple[str, ...],
    host_only: bool,
    no_cache: bool,
    jobs: int,
    settings: Settings,
    folder: dict[str, Any],
) -> int:
    """Prove a pack, and write a page with the verdicts, each counterexample, the decisions and the rule maps.

    The page needs no other file. It is written whatever the verdicts are; the exit status is that of `prove`.
    A folder is checked, and its page draws each failing access on the UB.
    """
    require_writable(out)
    if is_folder(pack):
        if cases or shapes or map_m or map_n or only or host_only:
            raise click.UsageError("--cases, --map, --only and --host-only are for a pack")
        return _of_folder(pack, out, settings, folder)
    refuse_for_pack(folder)
    from ..api.reviewing import Review
    from ..claims.prove import prove

    loaded, space = load(pack), settings.space()
    ranges = {"M": map_m, "N": map_n}
    extents = {name: parse_range(f"--map-{name.lower()}", text) for name, text in ranges.items() if text is not None}
    review = Review(loaded, space, cases, shapes, extents)
    names = [name.strip() for given in only for name in given.split(",")]
    with progress_bar() as bar:
        proof = prove(loaded, space, only=names, kernels=not host_only, jobs=jobs, cache=not no_cache, progress=bar)
    write_whole(out, review.page(proof))
    click.echo(f"wrote {out}: {proof.totals}", err=True)
    unreadable = sum(row.status == "error" for row in review.rows)
    if unreadable:
        click.echo(f"{unreadable} of the rows of {cases} cannot be read or evaluated; the page lists them", err=True)
    return 1 if unreadable else proof.exit_status


def _of_folder(path: str, out: str, settings: Settings, folder: dict[str, Any]) -> int:
    from ..folder.checking.page import page
    from ..folder.checking.run import check

    with progress_bar() as bar:
        report = check(path, progress=bar, **check_options(folder, settings))
    write_whole(out, page(report))
    click.echo(f"wrote {out}: {report.totals}", err=True)
    return report.exit_status
