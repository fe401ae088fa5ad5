"""Tables rule out a condition only if no values meet it."""

import itertools
from random import Random

from brcrules.generator.tables import Tables
from brcrules.symbolic import terms as T
from brcrules.symbolic.rewriting import Rewriter

SMALL, WIDE, FLAG = T.var("small", 0, 5), T.var("wide", 1, 200), T.flag("flag")


def number(rng, depth):
    if depth == 0:
        return rng.choice([SMALL, SMALL, WIDE, 1, 2, T.ite(FLAG, 1, WIDE)])
    if rng.random() < 0.2:
        return T.ite(condition(rng, depth - 1), number(rng, depth - 1), number(rng, depth - 1))
    operator = rng.choice([T.add, T.sub, T.mul, T.mul, T.div, T.cdiv, T.mod, T.minimum])
    return operator(number(rng, depth - 1), number(rng, rng.randrange(depth)))


def condition(rng, depth):
    compared = rng.choice([T.le, T.lt, T.eq])(number(rng, depth), number(rng, depth))
    if depth == 0 or rng.random() < 0.5:
        return compared
    return rng.choice([T.and_, T.and_, T.or_])(compared, T.not_(condition(rng, depth - 1)))


def test_what_is_ruled_out_never_holds():
    rng, tables = Random(0), Tables()
    drawn = [condition(rng, rng.randint(1, 2)) for _ in range(1500)]
    ruled_out = [one for one in drawn if isinstance(one, T.Term) and tables.never(one)]
    assert len(ruled_out) > 30
    for values in itertools.product(range(6), (1, 2, 3, 7, 200), (False, True)):
        at = Rewriter(dict(zip((SMALL, WIDE, FLAG), values)))
        assert all(at(one) is False for one in ruled_out)


def test_two_formulas_with_one_table_are_the_same():
    size = T.ite(T.le(SMALL, 2), 2, 4)
    assert Tables().never(T.not_(T.eq(T.mul(WIDE, T.div(32, size)), T.mul(WIDE, T.cdiv(32, size)))))
    assert not Tables().never(T.not_(T.eq(T.mul(WIDE, T.div(30, size)), T.mul(WIDE, T.cdiv(30, size)))))
