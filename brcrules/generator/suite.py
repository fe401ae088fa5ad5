"""Makes a suite: the few small cases that reach the most, each with the reason why it is there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..case import Case
from ..errors import BrcError
from ..evaluate.row import plan
from ..language.pack import Pack
from ..space import Space
from ..symbolic.arrays import Array
from .cover import Cover
from .points import distinct
from .score import DEVICE_SPACE, Coverage, coverage_of, reached_by
from .settle import settle
from .spelling import spelled
from .survey import Progress, Survey, describe_target
from .targets import BOUNDARY, COUNTEREXAMPLE, EXTRA, MUTANT, RULE, Target

# A case costs about one for each doubling of its size, so a large one has to earn its place.
_WEIGHTS = {COUNTEREXAMPLE: 1 << 17, RULE: 1 << 15, MUTANT: 1 << 14, BOUNDARY: 1 << 10, EXTRA: 1 << 5}
_ROUNDS = 3
_CHILDREN = 30  # of each chosen case, in each round
_MOST_CHILDREN = 1000  # in one region
_SPELLINGS = 24
_REASONS = 3
REJECTED = "must be rejected; "


@dataclass(frozen=True)
class Suite:
    """`cases` has each case with its reason, most useful first. `coverage` also counts any cases that it extends."""

    cases: tuple[tuple[Case, str], ...]
    coverage: Coverage


def generate(
    pack: Pack,
    space: Space | None = None,
    *,
    max_cases: int = 100,
    seed: int = 0,
    extend: Iterable[Case] | None = None,
    rank0: bool = True,
    progress: Progress | None = None,
) -> Suite:
    """Adversarial cases for a pack. The same seed gives the same suite.

    The default space is what one device can run: two inputs of one dtype, at most 2^27 elements, and every
    parameter at its default. With `extend`, only what those cases lack is made. Without `rank0`, every input has
    at least one axis.
    """
    if max_cases < 1:
        raise BrcError(f"a suite needs room for at least one case, not {max_cases}")
    existing = list(extend or ())
    survey = Survey(pack, space or DEVICE_SPACE, seed, rank0, progress)
    reached = reached_by(survey, existing)
    settle(survey, reached)
    taken = {str(case.id) for case in existing}
    ids = (n for n in count(1) if str(n) not in taken)
    cases = _choose(survey, reached, max_cases, extras=extend is None)
    scored = reached | reached_by(survey, [case for case, _ in cases])
    if survivors := [t for t in survey.mutants if t in survey.common and t not in scored]:
        survey.pursue(survivors)
        cases = _choose(survey, reached, max_cases, extras=extend is None)
        scored = reached | reached_by(survey, [case for case, _ in cases])
    numbered = tuple((replace(case, id=next(ids)), _outcome(pack, case) + why) for case, why in cases)
    return Suite(numbered, coverage_of(survey, len(existing) + len(cases), scored))


def _outcome(pack: Pack, case: Case) -> str:
    """A case that gets no plan must not pass for one that should run."""
    return {"rejected": REJECTED, "error": "the pack cannot plan it; "}.get(plan(pack, case).status, "")


def _choose(survey: Survey, known: set[Target], most: int, extras: bool) -> list[tuple[Case, str]]:
    candidates = _Candidates(survey, known, extras)
    chosen = candidates.cover().improve(most)
    for _ in range(_ROUNDS):
        chosen = candidates.breed(chosen, most)
    reached = set(known)
    needed: list[tuple[Case, str]] = []
    spare: list[tuple[Case, str]] = []  # these reach only extras, and so give way if room is short
    for case, targets in candidates.in_order(chosen):
        case, written = _best_spelling(survey, case, reached)
        new = [target for target in (*targets, *written) if target not in reached]
        (spare if all(target.kind == EXTRA for target in new) else needed).append((case, _reason(new)))
        reached.update(new)
    for target, case in survey.spelled.items():
        if target not in reached:
            needed.append((case, str(target)))
            reached.update(spelled(survey.pack, case))
    return [*needed, *spare][:most]


class _Candidates:
    """The cases that the survey kept, numbered across its regions, and what each reaches."""

    def __init__(self, survey: Survey, known: set[Target], extras: bool) -> None:
        self.survey, self.known, self.extras = survey, known, extras
        self.numbers: dict[Target, int] = {}
        self.homes = np.zeros(0, np.intp)
        self.points: list[Array] = []
        self.hits, self.costs = np.zeros((0, 0), bool), np.zeros(0, np.int64)
        self._extend([ground.points for ground in survey.grounds])

    def _extend(self, points: Sequence[Array]) -> None:
        blocks = []
        for home, (ground, new) in enumerate(zip(self.survey.grounds, points)):
            if not (size := new.shape[1]):
                continue
            hits = ground.hits(new)
            hits |= dict(self.survey.pairs(hits, ground.judge.traits(ground.sampler.given(new), size)))
            wanted = {t: row for t, row in hits.items() if t not in self.known and (self.extras or t.kind != EXTRA)}
            rows = [self.numbers.setdefault(target, len(self.numbers)) for target in wanted]
            blocks.append((rows, len(self.points), np.array(list(wanted.values())).reshape(-1, size)))
            self.points += list(new.T)
            self.homes = np.append(self.homes, [home] * size)
            self.costs = np.append(self.costs, np.frexp(ground.sampler.volume(new))[1] // 2)
        old, self.hits = self.hits, np.zeros((len(self.numbers), len(self.points)), bool)
        self.hits[: old.shape[0], : old.shape[1]] = old
        for rows, start, block in blocks:
            self.hits[rows, start : start + block.shape[1]] = block

    def cover(self, among: Sequence[int] | slice = slice(None)) -> Cover:
        weights = np.array([_WEIGHTS[target.kind] for target in self.numbers], np.int64)
        return Cover(self.hits[:, among], weights, self.costs[among])

    def breed(self, chosen: list[int], most: int) -> list[int]:
        """Try the neighbours of the chosen cases in their places."""
        children, first = [], len(self.points)
        for home, ground in enumerate(self.survey.grounds):
            parents = [self.points[k] for k in chosen if self.homes[k] == home]
            size = min(_CHILDREN * len(parents), _MOST_CHILDREN)
            stacked = np.array(parents, np.int64).reshape(len(parents), len(ground.points)).T
            children.append(distinct(ground.offspring(self.survey.rng, stacked, size)))
        self._extend(children)
        chosen = self.cover().improve(most, chosen)
        # Children that were not chosen would only slow the next round.
        kept = np.union1d(np.arange(first), chosen).astype(np.intp)
        self.points, self.homes, self.costs = [self.points[k] for k in kept], self.homes[kept], self.costs[kept]
        self.hits = self.hits.take(kept, axis=1)
        return [int(k) for k in np.searchsorted(kept, chosen)]

    def in_order(self, chosen: list[int]) -> Iterable[tuple[Case, list[Target]]]:
        """The most useful first, each with its targets from the rarest on."""
        targets, rarity = list(self.numbers), self.hits.sum(axis=1)
        for k in (chosen[k] for k in self.cover(chosen).fill(len(chosen))):
            rows = np.flatnonzero(self.hits[:, k])
            case = self.survey.grounds[self.homes[k]].sampler.case(self.points[k])
            yield case, [targets[row] for row in rows[np.argsort(rarity[rows], kind="stable")]]


def _best_spelling(survey: Survey, case: Case, reached: set[Target]) -> tuple[Case, list[Target]]:
    """The way of writing the case that adds the most; as it is, if none adds anything."""
    ways = survey.spellings(case, _SPELLINGS)
    options = [(way, list(dict.fromkeys(spelled(survey.pack, way)))) for way in ways]
    return max(options, key=lambda option: sum(_WEIGHTS[t.kind] for t in option[1] if t not in reached))


def _reason(targets: list[Target]) -> str:
    """A few of the targets that no earlier case reaches: what is easiest to read first, and one of each kind."""
    order = (COUNTEREXAMPLE, RULE, BOUNDARY, MUTANT, EXTRA)
    main = sorted([t for t in targets if t.kind != EXTRA] or targets, key=lambda t: order.index(t.kind))
    firsts = [next(t for t in main if t.kind == kind) for kind in dict.fromkeys(t.kind for t in main)]
    shown = list(dict.fromkeys([*firsts, *main]))[:_REASONS]
    more = len(main) - len(shown)
    return "; ".join(map(describe_target, shown)) + (f"; and {more} more" if more else "")
