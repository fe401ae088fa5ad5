"""Cuts a space into regions, in each of which the pack's lists have fixed lengths and the rest is unknown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..case import Case
from ..dtypes import DTYPES, SIZES
from ..errors import BrcError
from ..language.pack import Pack
from ..language.values import Tensor, first_int
from ..space import Space, chip_params, input_counts, param_ranges, ranks_of, variants_of
from ..symbolic import terms as T
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int, Term
from .frame import Frame, alignment, frame_of
from .host import Evaluation, evaluate


class Region:
    """The cases of a space with so many inputs, this rank after the pre-pass, and an empty output or not.

    `frame` holds the unknowns, and `facts` what ties them together. Every case of the space is an assignment
    that meets the facts of exactly one region (`assignment`), and every such assignment is a case (`case`).
    """

    def __init__(self, pack: Pack, space: Space, inputs: int, rank: int, empty: bool) -> None:
        self.pack, self.space, self.count, self.rank, self.empty = pack, space, inputs, rank, empty
        self._facts: list[Bool] = []
        least = 0 if empty else 2 if pack.prepare.drop_ones and rank > 1 else 1
        self.extents = tuple(T.var(f"out{k}", least, max(space.max_elements, least), axis=k) for k in range(rank))
        # Whether an input has 1 where the output has another extent.
        self.repeats = [[inputs > 1 and T.flag(f"in{i}.repeats{k}") for k in range(rank)] for i in range(inputs)]
        self.variants = [variant for variant in variants_of(space) if len(variant.dtypes) == inputs]
        self.variant = T.var("variant", 0, max(0, len(self.variants) - 1))
        self.params = self._params()
        self.vary(pack, param_ranges(pack, space))
        self.ranks = [T.var(f"in{i}.rank", 0, rank) if pack.reads_input_ranks else rank for i in range(inputs)]
        frame = Frame.around(self.extents, [self._input(i) for i in range(inputs)], self.params, space.soc)
        set_by_name = {*space.params, *chip_params(pack, space.soc), *(n for v in self.variants for n in v.params)}
        self.frame = replace(frame, or_default=(pack.formula_defaults - set_by_name) & frozenset(self.params))
        self._facts += [*self._shape_facts(), *self._rank_facts()]
        self.facts: list[Bool] = [part for fact in self._facts for part in T.conjuncts(fact)]

    def __repr__(self) -> str:
        return f"{self.count} input{'s' * (self.count > 1)}, rank {self.rank}{', empty' * self.empty}"

    @cached_property
    def host(self) -> Evaluation:
        return evaluate(self.pack, self.frame, symbolic=True)

    def _by_variant(self, values: Sequence[Any]) -> Any:
        return first_int([(T.eq(self.variant, k), value) for k, value in enumerate(values)])

    def _params(self) -> dict[str, Int]:
        params: dict[str, Int] = {}
        for name in self.variants[0].params if self.variants else ():
            kind = bool if self.pack.is_switch(name) else int
            params[name] = self._by_variant([kind(variant.params[name] or 0) for variant in self.variants])
        return params

    def vary(self, pack: Pack, ranges: Mapping[str, tuple[int, int]]) -> None:
        """Give these parameters of a pack their ranges, before anything is evaluated."""
        for name, (low, high) in ranges.items():
            if pack.is_switch(name):
                self.params[name] = bool(low) if low == high else T.flag(f"param.{name}")
            else:
                self.params[name] = T.var(f"param.{name}", int(low), int(high))

    def _input(self, i: int) -> Tensor:
        if self.variants:
            dtype = self._by_variant([DTYPES.index(variant.dtypes[i]) for variant in self.variants])
            size = self._by_variant([SIZES[variant.dtypes[i]] for variant in self.variants])
        else:
            allowed = [DTYPES.index(name) for name in self.space.dtypes]
            dtype = T.var(f"in{0 if self.space.same_dtype else i}.dtype", allowed[0], allowed[-1])
            self._facts += [T.not_(T.eq(dtype, k)) for k in range(allowed[0], allowed[-1]) if k not in allowed]
            last_of_size = {SIZES[DTYPES[k]]: k for k in allowed}
            size = first_int([(T.le(dtype, k), size) for size, k in last_of_size.items()])
        dims = tuple(T.ite(repeats, 1, extent) for repeats, extent in zip(self.repeats[i], self.extents))
        broadcast = tuple(T.and_(repeats, T.le(1, extent)) for repeats, extent in zip(self.repeats[i], self.extents))
        return Tensor(i, dims, broadcast, self.ranks[i], dtype, size)

    def _shape_facts(self) -> Iterator[Bool]:
        prepare, limit = self.pack.prepare, self.space.max_elements
        volume = T.product(T.maximum(extent, 1) for extent in self.extents)
        # Not T.le: the extents' ranges already count on this fact, and would fold it away.
        yield T.condition("le", volume, limit) if isinstance(volume, Term) else volume <= limit
        if self.empty:
            yield T.or_(*(T.eq(extent, 0) for extent in self.extents))
        previous: list[Bool] = []
        for extent, repeats in zip(self.extents, zip(*self.repeats)):
            yield T.not_(T.and_(*repeats))
            yield from (T.implies(flag, T.not_(T.eq(extent, 1))) for flag in repeats)
            if prepare.drop_ones and self.rank > 1:
                yield T.not_(T.eq(extent, 1))
            signature = [flag if prepare.drop_ones else T.or_(flag, T.eq(extent, 1)) for flag in repeats]
            if prepare.merge and previous:
                yield T.not_(T.and_(*map(T.eq, signature, previous)))
            previous = signature

    def _starts(self) -> list[Int]:
        """The axis of the output at which each input's own axes begin."""
        align = alignment(self.pack, self.params)
        if isinstance(align, str):
            return [T.sub(self.rank, rank) if align == "right" else 0 for rank in self.ranks]
        return [T.ite(T.within(rank, 1, self.rank - 1), align, 0) for rank in self.ranks]

    def _rank_facts(self) -> Iterator[Bool]:
        yield self.rank == 1 or T.or_(*(T.eq(rank, self.rank) for rank in self.ranks))
        for x, start in zip(self.frame.inputs, self._starts()):
            end = T.add(start, x.rank)
            yield T.and_(T.le(0, start), T.le(end, self.rank))
            yield from (T.or_(T.and_(T.le(start, k), T.lt(k, end)), T.eq(dim, 1)) for k, dim in enumerate(x.dims))

    def case(self, assignment: Mapping[Term, int]) -> Case:
        """The case for these values of the unknowns. One that is left out takes its lowest value."""
        inputs = self.frame.inputs
        roots = [*self.params.values(), *(t for x in inputs for t in (*x.dims, x.dtype, x.rank))]
        lowest = {t: False if t.is_bool else t.lo for t in T.walk(roots) if t.op == "var"}
        value = Rewriter(lowest | {t: bool(v) if t.is_bool else v for t, v in assignment.items()})
        padding = (1,) * (ranks_of(self.space)[0] - self.rank)  # the pre-pass takes these away again
        shapes = [
            padding + tuple(map(value, x.dims))[value(start) :][: value(x.rank)]
            for x, start in zip(inputs, self._starts())
        ]
        if padding and not self.pack.prepare.drop_ones:
            shapes = [shape[len(padding) :] for shape in shapes]
        dtypes = tuple(DTYPES[value(x.dtype)] for x in inputs)
        params = {name: value(term) for name, term in self.params.items()}
        return self._showing_a_bad_default(Case(tuple(shapes), dtypes, params, soc=self.space.soc))

    def _showing_a_bad_default(self, case: Case) -> Case:
        """The host checks a default even while its parameter varies. A case fails that check only if it is unset."""
        for name in sorted(self.frame.or_default):
            unset = replace(case, params={other: value for other, value in case.params.items() if other != name})
            with suppress(BrcError):
                if any(check.node == name for check in evaluate(self.pack, frame_of(self.pack, unset)).checks):
                    return unset
        return case

    def assignment(self, case: Case) -> dict[Term, int]:
        """The values of the unknowns for a case of this region."""
        frame = frame_of(self.pack, case)
        pairs: list[tuple[Any, Any]] = list(zip(self.extents, frame.out.dims))
        for ours, theirs, repeats in zip(self.frame.inputs, frame.inputs, self.repeats):
            pairs += [(ours.dtype, theirs.dtype), (ours.rank, theirs.rank)]
            pairs += zip(repeats, (dim != extent for dim, extent in zip(theirs.dims, frame.out.dims)))
        pairs += [(self.params[name], value) for name, value in frame.params.items() if name in self.params]
        for k, variant in enumerate(self.variants):
            if variant.dtypes == case.dtypes and variant.params.items() <= case.params.items():
                pairs.append((self.variant, k))
        return {term: value for term, value in pairs if isinstance(term, Term) and term.op == "var"}


def regions(pack: Pack, space: Space) -> list[Region]:
    """Lowest rank first. Where the pre-pass lowers ranks, every rank that it can give is covered."""
    ranks = ranks_of(space)
    if pack.prepare.drop_ones or pack.prepare.merge:
        ranks = range(1, ranks[-1] + 1)
    every = (
        Region(pack, space, n, rank, empty) for rank in ranks for n in input_counts(space) for empty in (False, True)
    )
    return [region for region in every if not any(fact is False for fact in region.facts)]
