"""What is known on a path: the branches taken, and the ranges and truths that follow from them with no solver.

Trails form a tree that all runs of a host share, so that what is worked out for one rank serves the next.
"""

from __future__ import annotations

from typing import Any

from ...symbolic import terms as T
from ...symbolic.operators import OPERATORS, Range
from ...symbolic.terms import Bool, Int, Term

_DEPTH = 48  # how far below a term its operands are looked at
_BASE_WEIGHT = 64


class BranchTrail:
    """`guard` has the branch conditions. `given` has what was proved under them, or checked on the way."""

    def __init__(self, parent: BranchTrail | None = None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.guard: tuple[Bool, ...] = parent.guard if parent else ()
        self.given: tuple[Bool, ...] = parent.given if parent else ()
        self.taken: Bool = True  # the branch that leads here from the parent
        self.impossible: bool = parent.impossible if parent else False
        self._known: dict[Term, bool] = dict(parent._known) if parent else {}
        self._limits: dict[Term, Range] = dict(parent._limits) if parent else {}
        self._ranges: dict[Term, Range] = {}
        self._truths: dict[Term, bool | None] = {}
        self._changed: list[Term] = []  # of these, more is known here than on the parent
        self._children: dict[tuple[Bool, bool], BranchTrail] = {}
        self._weight: list[int] = parent._weight if parent else [0]
        self._weight[0] += _BASE_WEIGHT + len(self._known) + len(self._limits)

    def weight(self) -> int:
        """About how many entries the whole tree holds, as a measure of its memory."""
        return self._weight[0]

    def taking(self, condition: Bool) -> BranchTrail:
        return self._child(condition, True)

    def granting(self, condition: Bool) -> BranchTrail:
        return self._child(condition, False)

    def _child(self, condition: Bool, branch: bool) -> BranchTrail:
        if condition is True:
            return self
        if (child := self._children.get((condition, branch))) is None:
            child = self._children[condition, branch] = BranchTrail(self)
            added = tuple(part for part in T.conjuncts(condition) if child._learn(part))
            if branch:
                child.taken, child.guard = condition, self.guard + added
            else:
                child.given = self.given + added
        return child

    def _learn(self, condition: Bool) -> bool:
        """Take one more condition as true, and say whether it is news."""
        if (truth := self.truth(condition)) is not None:
            self.impossible |= not truth
            return False
        assert isinstance(condition, Term)
        holds = condition.op != "not"
        atom = condition if holds else condition.args[0]
        self._narrow(atom, holds)
        self._known[atom] = holds
        self._changed.append(atom)
        if atom.op == "le" and all(isinstance(side, Term) for side in atom.args):  # as `_says` reads it
            self._changed += atom.args
        self._ranges, self._truths = {}, {}
        if atom.op == ("or" if holds else "and"):
            open_parts = [part for part in atom.args if self.truth(part) is not (not holds)]
            if len(open_parts) == 1:  # all the others are ruled out
                for part in T.conjuncts(open_parts[0] if holds else T.not_(open_parts[0])):
                    self._learn(part)
        return True

    def _narrow(self, atom: Term, holds: bool) -> None:
        if atom.op not in ("le", "eq"):
            return
        a, b = atom.args
        (a_lo, a_hi), (b_lo, b_hi) = self.range(a), self.range(b)
        if atom.op == "le" and holds:
            spans = (a_lo, min(a_hi, b_hi)), (max(a_lo, b_lo), b_hi)
        elif atom.op == "le":
            spans = (max(a_lo, b_lo + 1), a_hi), (b_lo, min(b_hi, a_hi - 1))
        elif holds:
            spans = ((max(a_lo, b_lo), min(a_hi, b_hi)),) * 2
        else:
            spans = (a_lo + (a_lo == b_lo == b_hi), a_hi - (a_hi == b_lo == b_hi)), (b_lo, b_hi)
        for term, span in zip((a, b), spans):
            if isinstance(term, Term):
                few = [value for value in term.values or () if span[0] <= value <= span[1]]
                self.impossible |= bool(term.values) and not few
                self._limits[term] = (min(few), max(few)) if few else span
                self._changed.append(term)

    def _source(self, x: Term) -> BranchTrail:
        """The earliest trail that knows as much of a term as this one. It may have the answer already."""
        trail, age, lacking = self, x.id, ~x.unknowns
        while trail.parent and x not in trail._ranges and x not in trail._truths:
            for term in trail._changed:
                if term.id <= age and not term.unknowns & lacking:
                    return trail
            trail = trail.parent
        return trail

    def range(self, x: Int, depth: int = _DEPTH) -> Range:
        if not isinstance(x, Term):
            return x, x
        if (span := self._ranges.get(x)) is None:
            if (source := self._source(x)) is not self:
                span = self._ranges[x] = source.range(x, depth)
                self._weight[0] += 1
                return span
            lo, hi = self._limits.get(x) or (x.lo, x.hi)
            if depth and x.op not in ("var", "search"):
                low, high = self._derived(x, depth - 1)
                if max(lo, low) <= min(hi, high):  # otherwise no case comes here, and any answer is right
                    lo, hi = max(lo, low), min(hi, high)
            span = self._ranges[x] = lo, hi
            self._weight[0] += 3
        return span

    def _derived(self, x: Term, depth: int) -> Range:
        a, b = x.args[-2:]
        left, right = self.range(a, depth), self.range(b, depth)
        if x.op == "ite":
            truth = self.truth(x.args[0], depth)
            if truth is None:
                return min(left[0], right[0]), max(left[1], right[1])
            return left if truth else right
        if x.op not in OPERATORS:
            return x.lo, x.hi
        lo, hi = OPERATORS[x.op].bounds(left, right)
        if x.op == "div" and right[0] >= 1 and self._says(b, a) is True:
            lo = max(lo, 1)
        if x.op == "mul" and (tiles := _before_the_last(x)) and self.range(tiles[1], depth)[0] >= 1:
            hi = min(hi, self.range(tiles[0], depth)[1] - 1)
        if x.op == "sub":
            if (tiles := _before_the_last(b)) and tiles[0] is a and (size := self.range(tiles[1], depth))[0] >= 1:
                lo, hi = max(lo, 1), min(hi, size[1])
            if self._says(b, a) is True or _rounded_down(b, a):
                lo = max(lo, 0)
            if self._says(a, b) is False:
                lo = max(lo, 1)
        return lo, hi

    def _says(self, a: Int, b: Int) -> bool | None:
        comparison = T.le(a, b)
        return self._known.get(comparison) if isinstance(comparison, Term) else comparison

    def truth(self, condition: Bool, depth: int = _DEPTH) -> bool | None:
        """Whether the condition holds here, or None if that is not plain."""
        if not isinstance(condition, Term):
            return condition
        if (known := self._known.get(condition)) is not None or not depth:
            return known
        if condition not in self._truths:
            source = self._source(condition)
            self._truths[condition] = (
                self._judge(condition, depth - 1) if source is self else source.truth(condition, depth)
            )
        return self._truths[condition]

    def _judge(self, condition: Term, depth: int) -> bool | None:
        op = condition.op
        if op == "not":
            inner = self.truth(condition.args[0], depth)
            return None if inner is None else not inner
        if op in ("and", "or"):
            decisive, parts = op == "or", {self.truth(part, depth) for part in condition.args}
            return decisive if decisive in parts else None if None in parts else not decisive
        if op not in ("le", "eq"):
            return None
        (a_lo, a_hi), (b_lo, b_hi) = (self.range(side, depth) for side in condition.args)
        if op == "le":
            return True if a_hi <= b_lo else False if a_lo > b_hi else None
        return False if a_hi < b_lo or b_hi < a_lo else True if a_lo == a_hi == b_lo == b_hi else None

    def settled(self, x: Any, depth: int = 2) -> Any:
        """A term without the outer choices that this path has decided, such as those of an early return."""
        while type(x) is Term and x.op == "ite":
            test, then, otherwise = x.args
            truth = self.truth(test)
            if truth is not None:
                x = then if truth else otherwise
                continue
            if depth and type(then) is Term and then.op == "ite":
                then = self.taking(test).settled(then, depth - 1)
            if depth and type(otherwise) is Term and otherwise.op == "ite":
                otherwise = self.taking(T.not_(test)).settled(otherwise, depth - 1)
            return T.ite(test, then, otherwise)
        return x

    def common(self, other: BranchTrail) -> BranchTrail:
        a, b = self, other
        while a is not b:
            a, b = (a.parent, b) if a.depth >= b.depth else (a, b.parent)  # type: ignore[assignment]
        return a

    def since(self, ancestor: BranchTrail) -> list[Bool]:
        """The branches taken after an earlier trail."""
        taken: list[Bool] = []
        trail = self
        while trail is not ancestor and trail.parent:
            if trail.taken is not True:
                taken.append(trail.taken)
            trail = trail.parent
        return taken[::-1]


def _before_the_last(x: Int) -> tuple[Int, Int] | None:
    """(n, size), if x is `(cdiv(n, size) - 1) * size`. For a positive size, n is more than that by 1 to `size`."""
    for count, size in (x.args, x.args[::-1]) if isinstance(x, Term) and x.op == "mul" else ():
        if isinstance(count, Term) and count.op == "sub" and count.args[1] == 1:
            tiles = count.args[0]
            if tiles.op == "cdiv" and tiles.args[1] == size:
                return tiles.args[0], size
    return None


def _rounded_down(x: Int, whole: Int) -> bool:
    """Whether x is `whole // b * b` for a positive b."""
    if not isinstance(x, Term) or x.op != "mul":
        return False
    return any(T.rounds_down(a, b) and a.args[0] is whole for a, b in (x.args, x.args[::-1]))


def joined(a: BranchTrail, b: BranchTrail) -> tuple[Bool, BranchTrail]:
    """For two paths that share no case: a condition that holds on the first only, and the trail of both."""
    base = a.common(b)
    left, right = a.since(base), b.since(base)
    if left and right and left[0] == T.not_(right[0]):
        test = left[0]
        if len(left) == 1 or len(right) == 1:  # c or (not c and rest) is c or rest
            short, long = (left, right) if len(left) == 1 else (right, left)
            both = T.or_(short[0], T.and_(*long[1:]))
        else:
            both = T.or_(T.and_(*left), T.and_(*right))
    else:
        test = min(T.and_(*left), T.not_(T.and_(*right)), key=lambda c: len(c.args) if isinstance(c, Term) else 1 << 30)
        both = T.or_(T.and_(*left), T.and_(*right))
    return test, base if base.taking(T.not_(both)).impossible else base.taking(both)
