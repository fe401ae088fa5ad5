"""Makes a suite: the few small cases that reach the most, each with the reason why it is there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ..case import Case
from ..errors import BrcError
from ..evaluate.row import plan
from ..language.pack import Pack
from ..space import Space
from .candidates import Candidates
from .goals import EXTRA, REJECTED, WEIGHTS, Suite, Target, reason_for
from .score import coverage_of, device_space, reached_by
from .settle import settle
from .spelling import spelled
from .survey import Exploration, Progress

_ROUNDS = 1
_SPELLINGS = 12


class _Pick(NamedTuple):
    case: Case
    new: list[Target]  # what no earlier case reaches
    targets: list[Target]  # all that it is known to reach


def generate(
    pack: Pack,
    space: Space | None = None,
    *,
    max_cases: int = 100,
    seed: int = 0,
    extend: Iterable[Case] | None = None,
    rank0: bool = True,
    progress: Progress | None = None,
    kernels: bool = True,
    thorough: bool = False,
) -> Suite:
    """Adversarial cases for a pack. The same seed gives the same suite.

    The default space is what one device can run: two inputs of one dtype, at most 2^27 elements, and every
    parameter at its default. With `extend`, only what those cases lack is made. Without `rank0`, every input has
    at least one axis. Without `kernels`, only the host is mutated. With `thorough`, the solver is also asked about
    the kernels' mutants that no sample kills.
    """
    if max_cases < 1:
        raise BrcError(f"a suite needs room for at least one case, not {max_cases}")
    existing = list(extend or ())
    search = Exploration(pack, space or device_space(pack), seed, rank0, progress, kernels)
    known = reached_by(search, existing)
    search.seek_targets()
    Candidates(search, known, extras=False).try_on_mutants(known)
    search.seek_mutants(known, thorough)
    settle(search, known, thorough)
    picks = _choose(search, known, max_cases, extras=extend is None)
    reached = known.union(*(pick.targets for pick in picks))
    if any(target in search.reached and target not in reached for target in search.mutants):
        # A mutant is credited only to some of the cases that kill it, and those may have been left out.
        reached = reached_by(search, [pick.case for pick in picks], reached)
    taken = {str(case.id) for case in existing}
    ids = (n for n in count(1) if str(n) not in taken)
    cases = tuple((replace(case, id=next(ids)), _outcome(pack, case) + reason_for(new)) for case, new, _ in picks)
    return Suite(cases, coverage_of(search, len(existing) + len(cases), reached))


def _outcome(pack: Pack, case: Case) -> str:
    """A case that gets no plan must not pass for one that should run."""
    return {"rejected": REJECTED, "error": "the pack cannot plan it; "}.get(plan(pack, case).status, "")


def _choose(search: Exploration, known: set[Target], most: int, extras: bool) -> list[_Pick]:
    candidates = Candidates(search, known, extras)
    chosen = candidates.cover().improve(most)
    for _ in range(_ROUNDS):
        chosen = candidates.breed(chosen, most)
    reached = set(known)
    needed: list[_Pick] = []
    spare: list[_Pick] = []  # these reach only extras, and so give way if room is short
    for case, targets in candidates.in_order(chosen):
        case, written = _best_spelling(search, case, reached)
        new = [target for target in (*targets, *written) if target not in reached]
        (spare if all(target.kind == EXTRA for target in new) else needed).append(_Pick(case, new, targets + written))
        reached.update(new)
    for target, case in search.spelled.items():
        if target not in reached:
            needed.append(_Pick(case, [target], list(spelled(search.pack, case))))
            reached.update(needed[-1].targets)
    return [*needed, *spare][:most]


def _best_spelling(search: Exploration, case: Case, reached: set[Target]) -> tuple[Case, list[Target]]:
    """The way of writing the case that adds the most; as it is, if none adds anything."""
    ways = search.spellings(case, _SPELLINGS)
    options = [(way, list(dict.fromkeys(spelled(search.pack, way)))) for way in ways]
    return max(options, key=lambda option: sum(WEIGHTS[t.kind] for t in option[1] if t not in reached))
