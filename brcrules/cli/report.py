"""`brcrules report`: one offline page for a release review."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import click

from ..errors import BrcError
from ..files import write_whole
from ..language.pack import load
from .options import Settings, parse_range, space_options
from .proving import jobs_option, progress_bar


@click.command("report", short_help="Write one HTML page for a release review.")
@click.argument("pack")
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
) -> int:
    """Prove a pack, and write a page with the verdicts, each counterexample, the decisions and the rule maps.

    The page needs no other file. It is written whatever the verdicts are; the exit status is that of `prove`.
    """
    from ..claims.prove import prove
    from ..exporters.review.page import Review

    loaded, space = load(pack), settings.space()
    if Path(out).is_dir() or not Path(out).parent.is_dir():
        raise BrcError(f"cannot write {out}: it must be a file in a folder that exists")
    ranges = {"M": map_m, "N": map_n}
    extents = {name: parse_range(f"--map-{name.lower()}", text) for name, text in ranges.items() if text is not None}
    review = Review(loaded, space, cases, shapes, extents)
    names = [name.strip() for given in only for name in given.split(",")]
    with progress_bar() as bar:
        proof = prove(loaded, space, only=names, kernels=not host_only, jobs=jobs, cache=not no_cache, progress=bar)
    write_whole(out, review.page(proof))
    counts = Counter(result.status for result in proof.results)
    totals = ", ".join(f"{counts[status]} {status}" for status in ("proved", "refuted", "unknown"))
    click.echo(f"wrote {out}: {totals}", err=True)
    unreadable = sum(row.status == "error" for row in review.rows)
    if unreadable:
        click.echo(f"{unreadable} of the rows of {cases} cannot be read or evaluated; the page lists them", err=True)
    return 1 if counts["refuted"] or unreadable else 3 if counts["unknown"] else 0
