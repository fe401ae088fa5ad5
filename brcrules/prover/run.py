"""From evidence to verdicts, and from a question to a report that is cached or archived."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..engine.cache import Cache, code_digest, default_folder, digest
from ..engine.solver import Solver
from ..errors import BrcError, nearest
from ..verdicts.report import Report
from ..verdicts.results import Result
from . import investigate
from .archive import query_file, start_archive, write_archive
from .evidence import Evidence, Stuck
from .subject import Subject


def chosen(only: Sequence[str], names: list[str]) -> list[str]:
    only = [only] if isinstance(only, str) else only
    for name in only:
        if name not in names:
            raise BrcError(f"there is no claim `{name}`; {nearest(name, names)}")
    return [name for name in names if name in only or not only]


def answer(
    question: object,
    decide: Callable[[Solver], tuple[Report, Evidence]],
    cache: bool | str | Path,
    seed: int,
    out: str | Path | None,
    layout: object = None,
) -> Report:
    """The report, from the cache if this very code has answered this very question with this solver before.

    `layout` is whatever moves only the places that a report names. A report that is all proved names none, so
    it outlives a change of layout. With no question, no report is stored.
    """
    if not 0 <= seed < 1 << 31:
        raise BrcError(f"the seed must be within 0..2^31 - 1, not {seed}")
    if out is not None:
        start_archive(Path(out))
    with _opened(cache) as store:
        solver = Solver(store, seed, keep=out is not None)
        placeless = digest(code_digest("**/*.py", "**/*.json"), solver.version, investigate.SAMPLING, question)
        placed, stores = digest(placeless, layout), question is not None and out is None
        if stores and (stored := store.get(placeless) or store.get(placed)):
            return Report.from_json(json.loads(stored))
        report, found = decide(solver)
        if stores and not found.timed_out:
            store.put(placeless if report.ok else placed, json.dumps(report.to_json()))
    if out is not None:
        write_archive(Path(out), report, found.proofs.values())
    return report


@contextmanager
def _opened(cache: bool | str | Path) -> Iterator[Cache]:
    # Even with no cache, the workers of one run share their results.
    with tempfile.TemporaryDirectory(prefix="brcrules-") as scratch:
        store = Cache(default_folder() if cache is True else Path(cache or scratch), lasts=bool(cache))
        try:
            yield store
        finally:
            store.close()
            store.warn()


def verdict(
    subject: Subject,
    claim: str,
    says: str,
    found: Evidence,
    needs: Sequence[str],
    advice: Callable[[str, Stuck], str] | None = None,
) -> Result:
    """`needs` must each be reached by some case, or a proof would be vacuous. `advice` says what to do when stuck."""
    if example := found.counterexamples.get(claim):
        return Result(claim, "refuted", says, example.example.case, example.minimal, example.message)
    unknown = Result(claim, "unknown", says)
    failed = sorted((t for t in found.failed if subject.rests_on(claim, t)), key=lambda t: t.claim == claim)
    tried = f"None of {found.cases_tried:,} cases broke it."
    for topic in failed:  # what it rests on comes first, since that has to be mended first
        stuck = found.stuck.get(topic)
        if topic.claim != claim:
            how = "is refuted" if topic in found.broken else "is not proved"
            where = _describe(stuck) if stuck else f"in `{topic.part}`" * bool(topic.part)
            return replace(unknown, reason=f"it rests on {topic.claim}, which {how} {where}".strip())
        if stuck:
            lines = [f"neither proved nor refuted {_describe(stuck)}", tried]
            lines += [f"To settle it, {advice(claim, stuck)}."] if advice else []
            return replace(unknown, reason="\n".join(lines), where=stuck.place)
        return replace(unknown, reason="neither proved nor refuted: a case broke one step, but passed when run in full")
    for need in needs:
        if need not in found.witnesses:
            why = (
                "it speaks of no case of this space"
                if found.unreachable(need)
                else "no case was found that it speaks of"
            )
            return replace(unknown, reason=f"vacuous: {why}")
    keys = {key for topic, keys in found.queries.items() if subject.rests_on(claim, topic) for key in keys}
    return Result(claim, "proved", says, queries=tuple(sorted(query_file(found.proofs[key]) for key in keys)))


def _describe(stuck: Stuck) -> str:
    place = f"at {stuck.place}, " * bool(stuck.place)
    formula = f", as `{stuck.formula}`" * (stuck.formula not in ("", "False", "..."))
    return f"{place}with {stuck.domain}: the proof needs that {stuck.what}{formula}"
