"""Terms give the same values on arrays as on single numbers."""

import random

import numpy as np
import pytest

from brcrules.symbolic import terms as T
from brcrules.symbolic.arrays import evaluate_terms
from brcrules.symbolic.operators import OPERATORS
from brcrules.symbolic.rewriting import Rewriter

SPANS = [(0, 5), (-3, 3), (0, 127), (-128, 127), (0, 1 << 24), (1, 1 << 31), (0, 1 << 53), (-(1 << 63), (1 << 63) - 1)]


@pytest.mark.parametrize("seed", range(40))
def test_random_terms(seed):
    rng = random.Random(seed)
    unknowns = [T.var(f"x{k}", *rng.choice(SPANS)) for k in range(4)]
    pool = [*unknowns, 0, 1, 7, 1 << 40, 1 << 70]
    for _ in range(40):
        a, b, c, d = (rng.choice(pool) for _ in range(4))
        op = rng.choice([*OPERATORS, "ite"])
        term = T.ite(rng.choice([T.le, T.eq, T.lt])(c, d), a, b) if op == "ite" else T.BUILD[op](a, b)
        if max(map(abs, T.bounds(term))) < 1 << 300:
            pool.append(term)
    ends = {x: [x.lo, x.lo + 1, x.hi - 1, x.hi, max(x.lo, 0)] for x in unknowns}
    rows = [{x: rng.choice([*ends[x], rng.randint(x.lo, x.hi)]) for x in unknowns} for _ in range(30)]
    expected = [[value(term) for term in pool] for value in map(Rewriter, rows)]
    columns = evaluate_terms(pool, {x: np.array([row[x] for row in rows]) for x in unknowns})
    assert [list(row) for row in zip(*(column.tolist() for column in columns))] == expected
    assert [value.tolist() for value in evaluate_terms(pool, rows[0])] == expected[0]


def test_nested_searches():
    n, i, j = T.var("n", 0, 400), T.var("i", 0, 399), T.var("j", 0, 49)
    root = T.search(50, j, T.le(T.add(i, n), T.mul(j, j)))
    (found,) = evaluate_terms([T.search(n, i, T.eq(T.mod(root, 7), 0))], {n: np.arange(401)})

    def inner(total):
        return next((j for j in range(50) if total <= j * j), 50)

    assert found.tolist() == [next((i for i in range(n) if inner(i + n) % 7 == 0), n) for n in range(401)]
