"""The two parts into which a condition cuts a sweep have just the runs of the whole."""

from collections import Counter
from itertools import product

import pytest

from brcrules.claims.domain import CORE, STEP
from brcrules.claims.sweep import Sweep, restricted
from brcrules.symbolic import terms as T
from brcrules.symbolic.expansion import Expansion
from brcrules.symbolic.rewriting import substitution

N = T.var("n", -2, 5)
TESTS = [T.le(N, STEP), T.le(STEP, N), T.eq(STEP, N), T.eq(N, CORE), T.eq(CORE, 0), T.eq(STEP, 2), T.le(CORE, STEP)]


def runs(sweep, n):
    points = (dict(zip(sweep.counts, point)) for point in product(range(7), repeat=len(sweep.counts)))
    values = (substitution({N: n, **point}) for point in points)
    return Counter((at(sweep.start), at(sweep.length)) for at in values if all(map(at, sweep.exists)))


@pytest.mark.parametrize("test", TESTS, ids=repr)
def test_no_run_is_lost_or_gained(test):
    start = T.add(T.add(T.mul(CORE, 10), STEP), T.ite(test, 100, 0))
    for guard in [(), *((other,) for other in TESTS), *((T.not_(other),) for other in TESTS)]:
        whole = Sweep({CORE: 3, STEP: T.add(CORE, 2)}, guard, start, T.add(STEP, 1))
        one, other = (restricted(whole, test, holds, Expansion()) for holds in (True, False))
        assert all(runs(one, n) + runs(other, n) == runs(whole, n) for n in range(-2, 6)), guard
