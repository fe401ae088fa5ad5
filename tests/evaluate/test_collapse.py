"""Dropping and merging axes leaves every output element reading the same element of each input.

An axis falls into one of 2^inputs classes, by which inputs have its full extent. `collapse` asks of an extent only
whether it is 1, so one shape stands for all with the same classes. Its extents are distinct primes: two products of
them are equal only if they are equal for any extents, which makes each check an identity and not a sample.
"""

from dataclasses import dataclass
from itertools import product
from math import prod

import pytest

from brcrules.evaluate.frame import collapse
from brcrules.language.pack import Prepare

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19)
BOTH = Prepare(drop_ones=True, merge=True)
PREPARES = [BOTH, Prepare(drop_ones=True), Prepare(merge=True), Prepare()]


def shapes(inputs, rank, extents=PRIMES):
    for classes in product(range(1 << inputs), repeat=rank):
        out = tuple(extent if full else 1 for extent, full in zip(extents, classes))
        yield out, [tuple(e if full >> i & 1 else 1 for e, full in zip(extents, classes)) for i in range(inputs)]


def strides(dims):
    return [prod(dims[k + 1 :]) * (extent != 1) for k, extent in enumerate(dims)]


def keeps_addresses(out, inputs, new_out, new_inputs):
    """Addresses are linear in the coordinates, so it is enough that one step along each old axis moves as far."""
    if prod(out) != prod(new_out) or not all(d in (1, o) for x in new_inputs for d, o in zip(x, new_out)):
        return False
    old, new = [strides(x) for x in (out, *inputs)], [strides(x) for x in (new_out, *new_inputs)]
    for k, extent in enumerate(out):
        if extent > 1:
            axis = next(j for j, merged in enumerate(new_out) if merged % extent == 0)
            step = prod(inner for inner in out[k + 1 :] if new_out[axis] % inner == 0)
            if any(before[k] != step * after[axis] for before, after in zip(old, new, strict=True)):
                return False
    return True


def check(prepare, inputs, most_rank):
    for rank in range(1, most_rank + 1):
        for out, given in shapes(inputs, rank):
            assert keeps_addresses(out, given, *collapse(prepare, out, given)), given


@pytest.mark.parametrize("prepare", PREPARES)
@pytest.mark.parametrize(("inputs", "rank"), [(1, 8), (2, 5), (3, 3), (4, 2)])
def test_small_ranks(prepare, inputs, rank):
    check(prepare, inputs, rank)


@pytest.mark.slow
@pytest.mark.parametrize("prepare", PREPARES[:3])
@pytest.mark.parametrize(("inputs", "rank"), [(2, 8), (3, 5), (4, 4)])
def test_high_ranks(prepare, inputs, rank):
    check(prepare, inputs, rank)


def test_the_check_notices_a_wrong_merge():
    assert not keeps_addresses((2, 3), [(2, 3), (1, 3)], (6,), [(6,), (3,)])
    assert not keeps_addresses((2, 3), [(2, 3), (1, 3)], (6,), [(6,), (6,)])
    assert not keeps_addresses((2, 3, 5), [(2, 1, 5), (2, 3, 5)], (10, 3), [(10, 1), (10, 3)])


def test_element_by_element():
    def addresses(out, dims):
        return [sum(c * s for c, s in zip(at, strides(dims))) for at in product(*map(range, out))]

    for out, given in shapes(2, 4, extents=(2, 3, 2, 2)):
        new_out, new = collapse(BOTH, out, given)
        assert [addresses(out, x) for x in given] == [addresses(new_out, x) for x in new]


@dataclass(frozen=True, eq=False)
class Opaque:
    """An extent other than 1, which can be multiplied and compared with 1, and nothing else."""

    value: int

    def __eq__(self, other):
        assert other == 1
        return False

    def __mul__(self, other):
        return Opaque(self.value * getattr(other, "value", other))

    def __bool__(self):
        raise AssertionError

    __rmul__ = __mul__


@pytest.mark.parametrize("prepare", PREPARES)
def test_it_asks_only_whether_an_extent_is_one(prepare):
    for known, hidden in zip(shapes(2, 4), shapes(2, 4, list(map(Opaque, PRIMES)))):
        out, inputs = collapse(prepare, *hidden)
        out, *inputs = (tuple(getattr(extent, "value", extent) for extent in x) for x in (out, *inputs))
        assert (out, inputs) == collapse(prepare, *known)
