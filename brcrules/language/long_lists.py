"""Claims about every item of a list that is held as a formula of the position."""

from __future__ import annotations

from collections.abc import Callable

from .. import limits
from ..symbolic import terms as T
from ..symbolic.rewriting import free_unknowns
from ..symbolic.terms import Bool, Int, Term
from .values import LongList, as_int


def passes_over(length: Int, position: Term) -> Int:
    """How far a search over a list goes. A list that is longer than its position can count has failed a check."""
    return T.minimum(length, position.hi + 1)


def settled_search(end: Int) -> Int:
    """A search's result as a number, if it depends on no unknown but its own index."""
    if not isinstance(end, Term) or free_unknowns(end):
        return end
    from ..symbolic.arrays import Program  # NumPy is slow to load, and few packs come here

    return int(Program([end], passes=limits.GATHER_LENGTH).run({})[0])


def holds_for_each(items: LongList, test: Callable[[Int], Bool]) -> Bool:
    """Whether every item of a list of integers passes. It is enough to test the first one that does not."""
    if items.item is None:
        return True
    count = passes_over(items.length, items.position)
    end = settled_search(T.search(count, items.position, T.not_(test(as_int(items.item)))))
    inside = T.lt(end, count)
    return inside is False or T.implies(inside, test(as_int(items.at(end))))
