"""What a pack is given: the tensors after alignment and the pre-pass, and the parameters that were set."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..case import Case, Shape, broadcast_shape, show_shape
from ..chips import Chip, find_chip
from ..dtypes import DTYPES, SIZES
from ..errors import BrcError
from ..language.constants import constant
from ..language.pack import Pack, Prepare
from ..language.values import Tensor
from ..space import chip_params
from ..symbolic import terms as T
from ..symbolic.terms import Int


@dataclass(frozen=True)
class Frame:
    out: Tensor
    inputs: tuple[Tensor, ...]
    params: Mapping[str, Int]
    chip: Chip | None = None
    # Parameters whose whole range stands for their default too, which must therefore be shown to lie in it.
    or_default: frozenset[str] = frozenset()

    @classmethod
    def around(
        cls, extents: tuple[Int, ...], inputs: Sequence[Tensor], params: Mapping[str, Int], soc: str | None = None
    ) -> Frame:
        """The frame whose output has these extents, and the dtype of the first of the widest inputs."""
        dtype, size = inputs[0].dtype, inputs[0].size
        for x in inputs[1:]:
            dtype, size = T.ite(T.lt(size, x.size), x.dtype, dtype), T.maximum(size, x.size)
        out = Tensor(-1, extents, (False,) * len(extents), len(extents), dtype, size)
        return cls(out, tuple(inputs), params, None if soc is None else find_chip(soc))


def alignment(pack: Pack, params: Mapping[str, Int]) -> str | Int:
    """`left`, `right`, or the axis at which shorter inputs start."""
    align = pack.prepare.align
    return align if align in ("left", "right") else params.get(align, constant(pack.params[align].expr, pack.nodes))


def aligned_shapes(pack: Pack, case: Case) -> list[Shape]:
    """The inputs' shapes, padded with ones to the output's rank as the operator aligns them."""
    rank = max(1, *map(len, case.shapes))
    align = alignment(pack, case.params)
    shapes = []
    for shape in case.shapes:
        spare = rank - len(shape)
        start = 0 if align == "left" or not spare or not shape else spare if align == "right" else align
        if not isinstance(start, int) or not 0 <= start <= spare:
            raise BrcError(f"the shape {show_shape(shape)} cannot start at axis {start} of an output of rank {rank}")
        shapes.append((1,) * start + shape + (1,) * (spare - start))
    return shapes


def collapsed_axes(prepare: Prepare, ones: Sequence[Sequence[Any]]) -> Iterator[Any]:
    """For each axis, the axis that it becomes part of. `ones` says where each input has extent 1.

    An axis on which all inputs have 1 is dropped, which is to make it part of a neighbour. Neighbours on which
    the same inputs have 1 are merged. Only operators are used, so that this serves for one case and for arrays.
    """
    rank, previous = 0, -1
    for column in zip(*ones):
        pattern = sum(one * (1 << i) for i, one in enumerate(column))
        stays = (pattern != (1 << len(column)) - 1) | (not prepare.drop_ones)
        rank = rank + (stays & ((pattern != previous) | (not prepare.merge)))
        previous = previous + stays * (pattern - previous)
        yield rank - (rank > 0)


def collapse(prepare: Prepare, out: Shape, shapes: Sequence[Shape]) -> tuple[Shape, list[Shape]]:
    """The output's shape and the inputs' after the pre-pass."""
    if not prepare.drop_ones and not prepare.merge:
        return out, list(shapes)
    places = list(collapsed_axes(prepare, [[extent == 1 for extent in shape] for shape in shapes]))

    def collapsed(shape: Shape) -> Shape:
        extents = [1] * (places[-1] + 1)
        for place, extent in zip(places, shape):
            extents[place] *= extent
        return tuple(extents)

    return collapsed(out), [collapsed(shape) for shape in shapes]


def frame_of(pack: Pack, case: Case) -> Frame:
    """A BrcError says why the shapes do not broadcast."""
    shapes = aligned_shapes(pack, case)
    out = broadcast_shape(case.shapes if pack.prepare.align == "right" else shapes) or (1,)
    out, shapes = collapse(pack.prepare, out, shapes)
    inputs = tuple(
        Tensor(k, dims, tuple(d == 1 and o > 1 for d, o in zip(dims, out)), len(given), DTYPES.index(name), SIZES[name])
        for k, (dims, given, name) in enumerate(zip(shapes, case.shapes, case.dtypes))
    )
    params = {name: bool(value) if pack.is_switch(name) else int(value) for name, value in case.params.items()}
    return Frame.around(out, inputs, chip_params(pack, case.soc) | params, case.soc)
