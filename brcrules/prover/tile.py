"""Reads the shape of a tile out of the offset and length of its store, by dividing polynomials."""

from __future__ import annotations

from dataclasses import dataclass

from ..language import terms as T
from ..language.terms import Bool, Int, Term
from ..language.values import Tensor
from .encode import Encoder
from .polynomial import Monomial, Poly


@dataclass(frozen=True)
class Box:
    """A tile as `rows` along one axis of the output, from `corner`, with all of the later axes.

    By construction the store's offset is that of the corner and its length that of the box.
    """

    corner: tuple[Int, ...]
    rows: Int

    @property
    def axis(self) -> int:
        return len(self.corner) - 1

    @property
    def fits_axes(self) -> bool:
        """A flat run of the output also reads as a box, but one that never moves along the outer axes."""
        return self.axis == 0 or any(c != 0 for c in self.corner[:-1])

    def start_in(self, x: Tensor) -> Int:
        return T.total(map(T.mul, self.corner, x.strides))

    def inside(self, out: Tensor) -> list[Bool]:
        ends = [*(T.add(c, 1) for c in self.corner[:-1]), T.add(self.corner[-1], self.rows)]
        return [*(T.le(0, c) for c in self.corner), *map(T.le, ends, out.dims)]


def as_monomial(poly: Poly) -> Monomial | None:
    return next(iter(poly.terms)) if list(poly.terms.values()) == [1] else None


def box_of(encoder: Encoder, dims: list[Int], offset: Int, length: Int) -> Box | None:
    extents = [as_monomial(encoder.poly(extent)) for extent in dims]
    if None in extents:
        return None
    start, rows, axis = encoder.poly(offset), encoder.poly(length), len(dims) - 1
    while axis > 0:
        (whole_start, odd_start), (whole_rows, odd_rows) = (p.split(extents[axis] or ()) for p in (start, rows))
        if odd_start.terms or odd_rows.terms:
            break
        start, rows, axis = whole_start, whole_rows, axis - 1
    digits = []
    for k in range(axis, 0, -1):
        start, digit = start.split(extents[k] or ())
        digits.append(digit)
    return Box(tuple(encoder.term(digit) for digit in [start, *reversed(digits)]), encoder.term(rows))


def telescoped(encoder: Encoder, x: Int) -> Int:
    """The same value with `(a // b) * b + a % b` folded back into `a`, which undoes an unravelling."""
    poly = encoder.poly(x)
    while True:
        atoms = {atom: encoder.atoms[atom] for monomial in poly.terms for atom in monomial}
        quotients = {_as_fraction(encoder, t): t for t in atoms.values() if t.op == "div"}
        for atom, term in atoms.items():
            if term.op == "mod" and T.bounds(term.args[1])[0] >= 1:
                a, b = term.args
                quotient = T.div(a, b)
                quotient = quotients.get(_as_fraction(encoder, quotient), quotient)
                multiples, rest = poly.split((atom,))
                folded = rest + multiples * (encoder.poly(a) - encoder.poly(b) * encoder.poly(quotient))
                if not any(quotient is encoder.atoms[k] for monomial in folded.terms for k in monomial):
                    poly = folded
                    break
        else:
            return encoder.term(poly)


def _as_fraction(encoder: Encoder, x: Int) -> object:
    """`a // b // c` and `a // (b * c)` are equal for positive b and c, and get the same key."""
    divisor = Poly.of(1)
    while isinstance(x, Term) and x.op == "div" and T.bounds(x.args[1])[0] >= 1:
        x, divisor = x.args[0], divisor * encoder.poly(x.args[1])
    return encoder.poly(x).key, divisor.key
