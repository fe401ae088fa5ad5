"""Cases on the boundaries of a pack's comparisons and divisions: the generator's sampling, without its solver."""

from __future__ import annotations

from itertools import chain, zip_longest

import numpy as np

from ..case import Case
from ..evaluate.region import regions
from ..generator.judge import Judge
from ..generator.original import Original
from ..generator.points import Sampler, distinct
from ..generator.spelling import spellings
from ..generator.targets import SpaceFacts
from ..language.pack import Pack
from ..space import Space, describe

_REGIONS, _TURNS = 8, 4
_SAMPLES = 1000  # at most, in each


def boundary_cases(pack: Pack, space: Space, count: int, seed: int) -> list[Case]:
    """Up to `count` cases. In each of some regions there is one for every target reached, the rarest first."""
    rng = np.random.default_rng(seed)
    every = [region for region in regions(pack, space) if not region.empty]
    # Every rank has its turn before any has a second one.
    shuffled = [every[k] for k in rng.permutation(len(every))]
    ranks = [[region for region in shuffled if region.rank == rank] for rank in sorted({r.rank for r in every})]
    chosen = list(filter(None, chain.from_iterable(zip_longest(*ranks))))[:_REGIONS]
    originals = [Original.of(region) for region in chosen]
    scope = SpaceFacts.of(chosen, describe(pack, space)["dtypes"])
    found = []
    for region, original in zip(chosen, originals):
        judge = Judge(original, scope)
        sampler = Sampler(region, list(judge.sightings.edges))
        points = sampler.sample(rng, min(2 * count + 2, _SAMPLES))
        points = distinct(np.concatenate([sampler.snap(rng, points), points], axis=1))
        hits = [np.flatnonzero(row) for row in judge.hits(sampler.given(points), points.shape[1]).values()]
        # A slip may show on only some of a target's cases, so the targets take turns while there is room.
        picks = [rng.choice(row) for _ in range(_TURNS) for row in sorted(hits, key=len) if row.size]
        picks += list(rng.permutation(points.shape[1])[:count])
        found.append([sampler.case(points[:, k]) for k in list(dict.fromkeys(picks))[: -(-count // len(chosen))]])
    cases = list(filter(None, chain.from_iterable(zip_longest(*found))))[:count]
    return [spellings(pack, space, case, rng, 1)[-1] for case in cases]
