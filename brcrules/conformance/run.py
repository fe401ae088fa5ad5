"""`conform`: whether a real tiler gives the plans that a pack does."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .. import limits
from ..case import Case
from ..errors import BrcError
from ..evaluate.row import plan
from ..formats import Entry, read_cases
from ..formats.cells import key_of
from ..language.pack import Pack
from ..language.source import PackError
from ..profiles import Operator
from ..space import Space
from .cases import random_cases
from .compare import Mismatch, compare, explained, plain_answer
from .live import Examiner, Question, question
from .tiler import Tiler

_TRIES_PER_CASE = 10


@dataclass(frozen=True)
class Conformance:
    """The outcome of `conform`. `not_compared` has the fields of the pack's plans that the tiler never gave."""

    cases: int
    mismatches: tuple[Mismatch, ...]
    not_compared: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.mismatches

    def to_json(self) -> dict[str, Any]:
        mismatches = [mismatch.to_json() for mismatch in self.mismatches]
        return {"cases": self.cases, "mismatches": mismatches, "not_compared": list(self.not_compared)}


def conform(
    pack: Pack,
    path: str | Path | None = None,
    *,
    run: str | Sequence[str] | None = None,
    space: Space | None = None,
    params: Mapping[str, int] | None = None,
    operator: Operator | None = None,
    ignore: Collection[str] = (),
    max_cases: int = 1000,
    seed: int = 0,
    timeout: float = 10,
) -> Conformance:
    """Compare the pack, field by field, with the results recorded at `path` or with the tiler that `run` starts.

    `run` is a shell command or a list of arguments. It gets the cases at `path`, or else `max_cases` cases of
    `space`, and `timeout` seconds for each answer. `params` and `operator` complete the cases of a file, as in
    `plan_file`. Keys of an answer that are in `ignore` are not compared.
    """
    if not pack.fields:
        raise BrcError(f"the pack {pack.name} has no plan to compare: no value has a stored type such as `i64`")
    given = dict(params or {})
    pack.check_params(given)

    def complete(case: Case) -> Case:
        case = replace(case, params={**given, **case.params})
        return operator.apply(case) if operator else case

    if path is not None and space is not None:
        raise BrcError("a space is for generated cases; a file has its own")
    if run is None:
        if path is None:
            raise BrcError("give a file of recorded results, or a tiler to run")
        result = _recorded(pack, _cases_of(path, complete), ignore)
    elif path is None:
        tiler, space = Tiler(run, timeout), space or Space()
        space = replace(space, params={**given, **space.params}, operator=space.operator or operator)
        result = _live(Examiner(pack, tiler, space, ignore), _generated(pack, space, max_cases, seed))
    else:
        examiner, items = Examiner(pack, Tiler(run, timeout), None, ignore), list(_cases_of(path, complete))
        result = _live(examiner, [question(pack, case) for _, case in items if isinstance(case, Case)])
        unread = [problem for _, problem in items if isinstance(problem, Mismatch)]
        result = replace(result, mismatches=(*unread, *result.mismatches))
    if not result.cases and result.ok:
        raise BrcError(f"there is no case to compare in {path or 'this space, within the assumptions of the pack'}")
    return replace(
        result,
        mismatches=tuple(explained(pack, mismatch) for mismatch in result.mismatches),
        not_compared=tuple(name for name in result.not_compared if name not in ignore),
    )


def _cases_of(path: str | Path, complete: Callable[[Case], Case]) -> Iterator[tuple[Entry, Case | Mismatch]]:
    for entry in (entry for entry in read_cases(path) if entry.status != "skipped"):
        try:
            yield entry, complete(entry.case) if entry.case else Mismatch("error", None, entry.reason, line=entry.line)
        except BrcError as error:
            yield entry, Mismatch("error", entry.case, str(error), line=entry.line)


def _recorded(pack: Pack, items: Iterator[tuple[Entry, Case | Mismatch]], ignore: Collection[str]) -> Conformance:
    mismatches, count, recorded = [], 0, False
    planned: dict[str, None] = {}
    given: set[str] = set()
    for entry, case in items:
        count += 1
        line = {key_of(key): value for key, value in entry.extra.items()}
        expect = next((line[key] for key in ("expect", "plan") if key in line), None)
        if expect is None and (line.get("rejected") is True or line.get("status") == "rejected"):
            expect = {"rejected": True}
        recorded |= expect is not None or isinstance(case, Mismatch)
        if isinstance(case, Mismatch):
            mismatch: Mismatch | None = case
        elif not isinstance(expect, dict):
            mismatch = Mismatch("empty", case, "the line has no object `expect` to compare with")
        else:
            row, answer = plan(pack, case), plain_answer(pack, expect, ignore)
            planned |= dict.fromkeys(row.plan)
            given.update(answer or ())
            mismatch = compare(pack, row, answer)
        if mismatch:
            mismatches.append(replace(mismatch, line=entry.line))
    if count and not recorded:
        raise BrcError("the file has cases but no recorded results: give each line an `expect`, or name a tiler to run")
    return Conformance(count, tuple(mismatches), tuple(name for name in planned if name not in given))


def _live(examiner: Examiner, questions: Sequence[Question]) -> Conformance:
    count, mismatches = examiner.examine(questions) if questions else (0, [])
    given = set().union(*examiner.given.values())
    planned = set().union(*examiner.given)
    return Conformance(
        count, tuple(mismatches), tuple(name for name in examiner.pack.fields if name in planned - given)
    )


def check_count(count: int, seed: int) -> None:
    if not 1 <= count <= limits.CONFORM_CASES:
        raise BrcError(f"the number of cases must be within the limit of 1..{limits.CONFORM_CASES:,}, not {count}")
    if seed < 0:
        raise BrcError(f"the seed must be a whole number from 0 up, not {seed}")


def _generated(pack: Pack, space: Space, count: int, seed: int) -> list[Question]:
    """Half on boundaries, and the rest random. Where the pack is undefined, a tiler may do anything."""
    check_count(count, seed)
    from .boundaries import boundary_cases  # it needs NumPy

    random = islice(random_cases(pack, space, seed), _TRIES_PER_CASE * count + 1000)
    try:
        cases = chain(boundary_cases(pack, space, count // 2, seed), random)
    except PackError:  # its lists vary too much to be evaluated on unknowns, which single cases do not need
        cases = chain(random)
    return list(islice((asked for case in cases if (asked := question(pack, case)).ordinary), count))
