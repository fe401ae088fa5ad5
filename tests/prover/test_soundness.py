"""On a space small enough to enumerate, `prove` says of a mutant exactly what running every case says."""

import math
import os
import random
from itertools import product
from pathlib import Path

import pytest

from brcrules import BrcError, Case, Space, diff, load, plan, prove, simulate
from brcrules.generator.mutation import mutants

MUTANTS = int(os.environ.get("BRCRULES_MUTANTS", 2))  # of each pack; raise it for a longer search
MOST_ELEMENTS = 12
# Tiny buffers and wide elements, so that a dozen elements make several tiles on several cores.
SETTINGS = {
    "guide-fixed": {"coreNum": (1, 3), "ubSize": 256},
    "guide-reuse": {"coreNum": (1, 2), "ubSize": 256},
    "big-small": {"coreNum": (1, 3), "ubSize": 192},
    "starter": {"coreNum": (1, 3), "ubSize": 192},
    "unlike/columns-outside": {"coreNum": (1, 3), "ubSize": 96},
    "unlike/indexed-by-hand": {"coreNum": (1, 3), "ubSize": 192},
    "unlike/shrink-to-fit": {"coreNum": (1, 3), "ubSize": 192},
    "atvoss-fixed": {
        **{"coreNum": (1, 2), "ubSize": 256, "minDtypeBytes": 128, "bufferNumNddma": 6, "bufferNumUb": 8},
        **{"kernelType": (1, 2), "preferMultiCore": False, "varNum": 0},
    },
}


def every_case(rank, params):
    values = [range(v[0], v[1] + 1) if isinstance(v, tuple) else [v] for v in params.values()]
    for out in product(range(MOST_ELEMENTS + 1), repeat=rank):
        if math.prod(filter(None, out)) <= MOST_ELEMENTS:
            pairs = [{(n, n), (n, 1), (1, n)} for n in out]
            for axes, setting in product(product(*map(sorted, pairs)), product(*values)):
                yield Case.of(list(zip(*axes)), "int64", dict(zip(params, setting)))


def sample(name, count, seed, kernels=True):
    pack = load(Path(__file__).parent / f"{name}.brc" if "/" in name else name)
    return random.Random(seed).sample(list(mutants(pack, kernels)), count)


def check_mutant(name, description, pack, rank):
    """The verdicts, once each has been held against every case."""
    space = Space(rank=rank, inputs=2, dtypes=["int64"], params=SETTINGS[name], max_elements=MOST_ELEMENTS)
    try:
        report = prove(pack, space, cache=False)
    except BrcError as error:
        assert "admit no case" in str(error) or "limit" in str(error), description
        return []
    broken, fired = {}, set()
    for case in every_case(rank, SETTINGS[name]):
        row = simulate(pack, case)
        if not row.broken_assumptions:
            broken |= {violation.name: case for violation in row.violations}
            fired.update(row.rules)
    for result in report.results:
        if result.status == "proved":
            assert result.name not in broken, (description, result.name, broken.get(result.name))
        elif result.status == "refuted":
            assert result.name in broken, (description, result)
    assert fired.isdisjoint(report.dead), description
    return [result.status for result in report.results]


def check_sample(name, count, seed, rank):
    statuses = [s for mutant in sample(name, count, seed) for s in check_mutant(name, *mutant, rank)]
    assert statuses.count("proved") > len(statuses) // 3
    return statuses


def test_mutants_of_a_small_pack():
    assert "refuted" in check_sample("starter", 2, seed=0, rank=2)


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_mutants_of_each_pack(name):
    check_sample(name, MUTANTS, seed=1, rank=2)


@pytest.mark.slow
def test_diff_of_mutants():
    pack, params = load("guide-fixed"), SETTINGS["guide-fixed"]
    space = Space(rank=2, inputs=2, dtypes=["int64"], params=params, max_elements=MOST_ELEMENTS)
    rows = [(case, plan(pack, case)) for case in every_case(2, params)]
    statuses = set()
    for description, mutant in sample("guide-fixed", 2 * MUTANTS, seed=2, kernels=False):
        different = set()
        for case, ours in rows:
            theirs = plan(mutant, case)
            if ours.status != theirs.status:
                different.add("status")
            else:
                different.update(name for name in pack.fields if ours.plan.get(name) != theirs.plan.get(name))
        for result in diff(pack, mutant, space, cache=False).results:
            statuses.add(result.status)
            assert result.status != ("proved" if result.name in different else "refuted"), (description, result)
    assert {"proved", "refuted"} <= statuses
