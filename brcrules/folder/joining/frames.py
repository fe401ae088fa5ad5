"""Shows a pack the shapes of a region of a folder's space, exactly as `frame_of` would show it each case."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...dtypes import DTYPES, SIZES
from ...evaluate.frame import Frame, alignment, collapsed_axes
from ...language.pack import Pack
from ...language.values import Tensor
from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int
from ..ir import Inputs

Dims = tuple[Int, ...]
Prepared = tuple[Dims, tuple[Dims, ...], Bool]  # the dims of the output and of each input, and where they broadcast


def collapses(pack: Pack) -> bool:
    return pack.prepare.drop_ones or pack.prepare.merge


def prepared(pack: Pack, inputs: Inputs, shapes: Sequence[Dims], params: Mapping[str, Int]) -> Prepared | None:
    """None if that depends on more than the region fixes."""
    rank, align = max(1, *map(len, shapes)), alignment(pack, params)
    padded = []
    for shape in shapes:
        spare = rank - len(shape)
        start = 0 if align == "left" or not spare or not shape else spare if align == "right" else align
        if not isinstance(start, int):
            return None
        if not 0 <= start <= spare:
            return (1,), ((1,),) * len(shapes), False
        padded.append((*(1,) * start, *shape, *(1,) * (spare - start)))
    out: Dims = inputs.extents or (1,)
    broadcasts: Bool = True
    if any(ours != (*(1,) * (rank - len(shape)), *shape) for ours, shape in zip(padded, shapes)):
        out = tuple(map(_widest, zip(*padded)))
        pairs = (pair for shape in padded for pair in zip(shape, out))
        broadcasts = T.and_(*(T.or_(T.eq(x, 1), T.eq(x, whole)) for x, whole in pairs))
    if not collapses(pack) or rank == 1:
        return out, tuple(padded), broadcasts
    ones = [[T.eq(extent, 1) for extent in shape] for shape in padded]
    if not all(isinstance(one, bool) for row in ones for one in row):
        return None
    places = list(collapsed_axes(pack.prepare, ones))

    def collapsed(shape: Dims) -> Dims:
        groups = ([x for x, at in zip(shape, places) if at == place] for place in range(places[-1] + 1))
        return tuple(inputs.whole(T.product(group)) for group in groups)

    return collapsed(out), tuple(map(collapsed, padded)), broadcasts


def empty_frames(most_rank: int, inputs: int, most: int) -> Iterator[tuple[Dims, tuple[Dims, ...]]]:
    """Dims in unknowns of their own, which cover every empty output up to this rank."""
    for rank in range(1, most_rank + 1):
        for zero in range(rank):
            out = tuple(0 if k == zero else T.var(f"any{k}", 0, most) for k in range(rank))
            yield out, tuple(tuple(T.var(f"any{i}.{k}", 0, most) for k in range(rank)) for i in range(inputs))


def _widest(column: Dims) -> Int:
    extent = column[0]
    for other in column[1:]:
        extent = T.ite(T.eq(extent, 1), other, extent)
    return extent


def frame(
    out: Dims, shapes: Sequence[Dims], ranks: Sequence[int], dtypes: Sequence[str], params: Mapping[str, Int]
) -> Frame:
    tensors = [
        Tensor(k, dims, tuple(map(_repeats, dims, out)), rank, DTYPES.index(dtype), SIZES[dtype])
        for k, (dims, rank, dtype) in enumerate(zip(shapes, ranks, dtypes))
    ]
    return Frame.around(out, tensors, params)


def _repeats(own: Int, whole: Int) -> Bool:
    if own is whole:
        return False
    if isinstance(own, T.Term) and own.op == "ite" and own.args[0].op == "var" and own.args[1:] == (1, whole):
        return T.and_(own.args[0], T.le(1, whole))  # a region's flag is never set on an axis of extent 1
    return T.and_(T.eq(own, 1), T.lt(1, whole))
