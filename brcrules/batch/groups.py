"""Sorts cases into groups that share one frame of unknowns, and gives the unknowns their arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ..case import Case
from ..chips import find_chip
from ..dtypes import DTYPES, SIZES
from ..errors import BrcError
from ..evaluate.frame import Frame, aligned_shapes, collapsed_axes
from ..language.pack import Pack, Prepare
from ..language.values import Tensor, first_int
from ..space import chip_params
from ..symbolic import terms as T
from ..symbolic.arrays import Array
from ..symbolic.operators import Range
from ..symbolic.terms import Int, Term

_VOLUMES = ((1 << 24) - 1, (1 << 31) - 1, 1 << 48, 1 << 62)
_WORTH_SPECIALISING = 2048  # rows; fewer share one general frame, since each frame costs an evaluation
_LAST_OF_SIZE = {size: k for k, size in enumerate(SIZES.values())}
POSITIONS = {name: k for k, name in enumerate(DTYPES)}


@dataclass(frozen=True)
class Columns:
    """Cases with the same number of inputs and the same parameters set. The last axis runs over the cases."""

    dims: Sequence[Array]  # for each input (axes, cases), aligned with the output
    ranks: Sequence[Array]
    dtypes: Sequence[Array]  # positions in DTYPES
    params: Mapping[str, Array]


@dataclass(frozen=True)
class GroupLayout:
    """What the cases of a group have in common. The narrower its ranges, the less there is to compute."""

    rank: int
    extents: Range  # the upper end also bounds their product
    ranks: tuple[Range, ...]
    dtypes: tuple[Range, ...]
    params: tuple[tuple[str, bool, Range], ...]  # with whether each is a switch
    soc: str | None = None

    @cached_property
    def unknowns(self) -> dict[tuple[str, int, int], Int]:
        found: dict[tuple[str, int, int], Int] = {}
        for k in range(self.rank):
            found["out", 0, k] = T.var(f"out{k}", *self.extents, axis=k)
        for i, (rank, dtype) in enumerate(zip(self.ranks, self.dtypes)):
            found["rank", i, 0], found["dtype", i, 0] = T.var(f"in{i}.rank", *rank), T.var(f"in{i}.dtype", *dtype)
            found |= {("one", i, k): T.flag(f"in{i}.one{k}") for k in range(self.rank)}
        for k, (name, switch, (low, high)) in enumerate(self.params):
            label = f"param.{name}"
            found["param", 0, k] = (bool(low) if low == high else T.flag(label)) if switch else T.var(label, low, high)
        return found

    @cached_property
    def frame(self) -> Frame:
        unknowns, axes = self.unknowns, range(self.rank)
        extents = tuple(unknowns["out", 0, k] for k in axes)
        inputs = []
        for i in range(len(self.dtypes)):
            ones: list[T.Bool] = [T.eq(unknowns["one", i, k], True) for k in axes]
            dims = tuple(T.ite(one, 1, extent) for one, extent in zip(ones, extents))
            broadcast = tuple(T.and_(one, T.lt(1, extent)) for one, extent in zip(ones, extents))
            dtype = unknowns["dtype", i, 0]
            size = first_int([(T.le(dtype, k), size) for size, k in _LAST_OF_SIZE.items()])
            inputs.append(Tensor(i, dims, broadcast, unknowns["rank", i, 0], dtype, size))
        params = {name: unknowns["param", 0, k] for k, (name, _, _) in enumerate(self.params)}
        return Frame.around(extents, inputs, params, self.soc)


@dataclass(frozen=True)
class Group:
    rows: Array  # positions among the cases given
    layout: GroupLayout
    given: dict[Term, Array]


def groups_of_cases(pack: Pack, cases: Sequence[Case]) -> Iterator[Group]:
    """A case that is in no group has to be evaluated on its own."""
    alike: dict[tuple[int, int, tuple[str, ...], str | None], list[tuple[int, list[tuple[int, ...]]]]] = defaultdict(
        list
    )
    for position, case in enumerate(cases):
        try:
            pack.check_params(case.params)
            shapes = aligned_shapes(pack, case)
            if case.soc and pack.kernels and find_chip(case.soc).lacks:
                continue  # its kernel has to be looked at, for an instruction that the chip lacks
        except BrcError:
            continue
        alike[len(shapes), len(shapes[0]), tuple(sorted(case.params)), case.soc].append((position, shapes))
    for (_, _, names, soc), members in alike.items():
        rows = np.array([position for position, _ in members])
        chosen = [cases[position] for position, _ in members]
        columns = Columns(
            list(np.array([shapes for _, shapes in members], np.int64).transpose(1, 2, 0)),
            list(np.array([list(map(len, case.shapes)) for case in chosen]).T),
            list(np.array([[POSITIONS[name] for name in case.dtypes] for case in chosen]).T),
            {name: np.full(len(chosen), value, np.int64) for name, value in chip_params(pack, soc).items()}
            | {name: np.array([case.params[name] for case in chosen], np.int64) for name in names},
        )
        for group in split(pack, columns)[0]:
            yield Group(rows[group.rows], replace(group.layout, soc=soc), group.given)


def split(pack: Pack, columns: Columns) -> tuple[list[Group], Array]:
    """The groups, and where the shapes do not broadcast. Outputs past 2^62 elements are in no group either."""
    ones = [dims == 1 for dims in columns.dims]
    out = reduce(np.maximum, columns.dims)
    if empty := not all(dims.all() for dims in columns.dims):
        out = out * reduce(np.logical_and, (dims != 0 for dims in columns.dims))
    agree = reduce(np.logical_and, (one | (dims == out) for one, dims in zip(ones, columns.dims))).all(axis=0)
    with np.errstate(over="ignore"):
        volume = (np.maximum(out, 1) if empty else out).prod(axis=0, dtype=np.float64)
    usable = agree & (volume < _VOLUMES[-1] // 2)
    parts = [(len(out), usable)]
    if pack.prepare.drop_ones or pack.prepare.merge:
        out, ones, ranks = _collapse(pack.prepare, out, ones)
        parts = [(rank, usable & (ranks == rank)) for rank in range(1, len(out) + 1)]
    groups = []
    for rank, inside in parts:
        if (rows := np.flatnonzero(inside)).size:
            pick = slice(None) if rows.size == inside.size else rows
            arrays = {("out", 0, k): out[k, pick] for k in range(rank)}
            for i, one in enumerate(ones):
                arrays |= {("one", i, k): one[k, pick] for k in range(rank)}
                arrays["rank", i, 0], arrays["dtype", i, 0] = columns.ranks[i][pick], columns.dtypes[i][pick]
            arrays |= {("param", 0, k): values[pick] for k, values in enumerate(columns.params.values())}
            layout = _layout(pack, columns, rank, arrays, empty, volume[pick])
            given = {term: arrays[key] for key, term in layout.unknowns.items() if isinstance(term, Term)}
            groups.append(Group(rows, layout, given))
    return groups, ~agree


def _layout(
    pack: Pack, columns: Columns, rank: int, arrays: Mapping[tuple[str, int, int], Array], empty: bool, volume: Array
) -> GroupLayout:
    special, inputs, largest = volume.size >= _WORTH_SPECIALISING, range(len(columns.dims)), volume.max()
    most = next(limit for limit in _VOLUMES[0 if special else 2 :] if largest <= limit)
    ranks = tuple((0, rank) if pack.reads_input_ranks else (rank, rank) for _ in inputs)
    spans = [_span(arrays["dtype", i, 0]) for i in inputs]
    dtypes = tuple(span if special and span[0] == span[1] else (0, len(DTYPES) - 1) for span in spans)
    params = []
    for k, name in enumerate(columns.params):
        low, high = _span(arrays["param", 0, k])
        if low != high:  # rounded outwards, so that the next chunk has the same layout
            size = 1 << min(bits for bits in (4, 12, 20, 32, 63) if max(-low, high).bit_length() <= bits)
            low, high = -size if low < 0 else 0, size - 1
        params.append((name, pack.is_switch(name), (low, high)))
    return GroupLayout(rank, (int(special and not empty), most), ranks, dtypes, tuple(params))


def _span(values: Array) -> Range:
    return (int(values[0]),) * 2 if values.strides == (0,) else (int(values.min()), int(values.max()))


def _collapse(prepare: Prepare, out: Array, ones: Sequence[Array]) -> tuple[Array, list[Array], Array]:
    """The pre-pass for all cases at once: extents, where each input has extent 1, and the rank that is left."""
    cases = np.arange(out.shape[1])
    merged, full = np.ones(out.shape, np.int64), np.zeros(out.shape, np.int32)
    patterns = np.asarray(sum((~one).astype(np.int32) << i for i, one in enumerate(ones)))
    for place, extent, pattern in zip(collapsed_axes(prepare, ones), out, patterns):
        merged[place, cases] *= extent
        full[place, cases] |= pattern
    return merged, [(full >> i) & 1 == 0 for i in range(len(ones))], place + 1
