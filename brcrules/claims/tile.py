"""Reads the shape of a tile out of the offset and length of its store, by dividing polynomials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..language.values import Tensor
from ..symbolic import terms as T
from ..symbolic.expansion import Expansion
from ..symbolic.polynomial import Monomial, Poly, over, times
from ..symbolic.terms import Bool, Int, Term

Digit = tuple[object, Monomial, "Monomial | None"]


class Axis(NamedTuple):
    """A tile has `extent` elements along the output's axis of this number, `step` apart."""

    number: int
    extent: Int
    step: Int = 1


@dataclass(frozen=True)
class Box:
    """A tile as `rows` along one axis of the output, from `corner`, with all of the later axes.

    A store of several rows with gaps repeats that `across` the same axis or an earlier one.
    By construction the store's offset is that of the corner, and its length and gaps those of the box.
    """

    corner: tuple[Int, ...]
    rows: Int
    provided: tuple[Bool, ...] = ()  # what that construction rests on
    across: tuple[Axis, ...] = ()

    @property
    def axis(self) -> int:
        return len(self.corner) - 1

    @property
    def counts(self) -> list[Int]:
        return [*(axis.extent for axis in self.across), self.rows]

    @property
    def fits_axes(self) -> bool:
        """A flat run of the output also reads as a box, but one that never moves along the outer axes."""
        return (
            self.axis == 0
            or bool(self.across)
            or any(c != 0 for c in self.corner[:-1])
            or not T.is_local(self.corner[-1])
        )

    def axes(self, out: Tensor) -> list[Axis]:
        later = (Axis(k, out.dims[k]) for k in range(self.axis + 1, len(out.dims)))
        return [*self.across, Axis(self.axis, self.rows), *later]

    def start_in(self, x: Tensor) -> Int:
        return T.total(map(T.mul, self.corner, x.strides))

    def inside(self, out: Tensor) -> list[Bool]:
        """Given that none of its `counts` is below 1."""
        ends = [*(T.add(c, 1) for c in self.corner[:-1]), T.add(self.corner[-1], self.rows)]
        for number, extent, step in self.across:
            ends[number] = T.add(ends[number], T.mul(T.sub(extent, 1), step))
        starts = (*self.corner, *(axis.step for axis in self.across))
        return [*self.provided, *(T.le(0, start) for start in starts), *map(T.le, ends, out.dims)]


def digits_of(offset: Int, dims: Sequence[Int]) -> list[Int]:
    """The coordinates of an offset, spelled as `unravel` spells them."""
    digits = []
    for extent in dims[:0:-1]:
        digits.append(T.mod(offset, extent))
        offset = T.div(offset, extent)
    return [offset, *reversed(digits)]


def stacked(expansion: Expansion, box: Box, dims: list[Int], count: Int, pitch: Int) -> Box | None:
    """So many of the box, `pitch` elements apart, if that is a step along one of its outer axes."""
    for number in range(box.axis + 1):
        stride = as_monomial(expansion.poly(T.product(dims[number + 1 :])))
        step, rest = expansion.poly(pitch).split(stride or ())
        if stride is not None and not rest.terms:
            return replace(box, across=(Axis(number, count, expansion.term(step)),))
    return None


def as_monomial(poly: Poly) -> Monomial | None:
    return next(iter(poly.terms)) if list(poly.terms.values()) == [1] else None


def box_of(expansion: Expansion, dims: list[Int], offset: Int, length: Int, reads: Sequence[Int]) -> Box | None:
    """`reads` are the offsets of the step's loads, whose spelling of a coordinate is the one to use."""
    extents = [as_monomial(expansion.poly(extent)) for extent in dims]
    if None in extents:
        return None
    start, rows, axis = expansion.poly(offset), expansion.poly(length), len(dims) - 1
    while axis > 0:
        (whole_start, odd_start), (whole_rows, odd_rows) = (p.split(extents[axis] or ()) for p in (start, rows))
        if odd_start.terms or odd_rows.terms:
            break
        start, rows, axis = whole_start, whole_rows, axis - 1
    digits = []
    for k in range(axis, 0, -1):
        start, digit = start.split(extents[k] or ())
        digits.append(digit)
    box = Box(tuple(expansion.term(digit) for digit in [start, *reversed(digits)]), expansion.term(rows))
    return _unravelled(expansion, box, dims, reads)


def _unravelled(expansion: Expansion, box: Box, dims: list[Int], reads: Sequence[Int]) -> Box:
    """A store at `row * width + column` has all its outer axes in one number, which only the loads take apart."""
    last = next((k for k, coordinate in enumerate(box.corner) if coordinate != 0), 0)
    if last == 0 or any(T.bounds(extent)[0] < 1 for extent in dims):
        return box
    spelled = {_as_digit(expansion, term): term for term in T.walk(reads) if term.op in ("div", "mod")}
    number = box.corner[last]
    keys: list[Digit] = []
    for extent in dims[last:0:-1]:
        keys.insert(0, _as_digit(expansion, T.mod(number, extent)))
        number = T.div(number, extent)
    wraps = _as_digit(expansion, number) not in spelled
    keys.insert(0, _as_digit(expansion, T.mod(number, dims[0]) if wraps else number))
    if not all(key in spelled for key in keys):
        return box
    provided = (T.le(0, number), T.lt(number, dims[0])) if wraps else ()
    return Box((*(spelled[key] for key in keys), *box.corner[last + 1 :]), box.rows, provided)


def telescoped(expansion: Expansion, x: Int) -> Int:
    """The same value with `(a // b) * b + a % b` folded back into `a`, which undoes an unravelling."""
    poly = expansion.poly(x)
    while True:
        atoms = {atom: expansion.atoms[atom] for monomial in poly.terms for atom in monomial}
        quotients = {_as_digit(expansion, t): t for t in atoms.values() if t.op == "div"}
        for atom, term in atoms.items():
            if term.op == "mod" and T.bounds(term.args[1])[0] >= 1:
                a, b = term.args
                quotient = T.div(a, b)
                quotient = quotients.get(_as_digit(expansion, quotient), quotient)
                multiples, rest = poly.split((atom,))
                folded = rest + multiples * (expansion.poly(a) - expansion.poly(b) * expansion.poly(quotient))
                if not any(quotient is expansion.atoms[k] for monomial in folded.terms for k in monomial):
                    poly = folded
                    break
        else:
            return expansion.term(poly)


def _as_digit(expansion: Expansion, x: Int) -> Digit:
    """`x` as `number // divisor % modulus`, the same for `a // b // c` as for `a // (b * c)`, and so on."""
    if isinstance(x, Term) and x.op in ("div", "mod") and T.bounds(x.args[1])[0] >= 1:
        number, divisor, modulus = _as_digit(expansion, x.args[0])
        factors = _factors(expansion, x.args[1])
        if modulus is not None and not Counter(factors) <= Counter(modulus):
            number, divisor, modulus = expansion.poly(x.args[0]).key, (), None
        if x.op == "mod":
            return number, divisor, factors
        return number, times(divisor, factors), None if modulus is None else over(modulus, factors)
    return expansion.poly(x).key, (), None


def _factors(expansion: Expansion, x: Int) -> Monomial:
    """A positive value as a product of atoms; one that is no such product stands for itself."""
    if (monomial := as_monomial(expansion.poly(x))) is not None:
        return monomial
    return next(iter(expansion.atom(x).terms)) if isinstance(x, Term) else (-x,)
