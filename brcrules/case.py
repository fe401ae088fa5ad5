"""One test case: the input shapes, their dtypes and any parameters."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from . import limits
from .chips import find_chip
from .dtypes import DEFAULT_DTYPE, dtype_name
from .errors import BrcError

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    """Shapes with one dtype each. Build one with `Case.of`, which checks its arguments."""

    shapes: tuple[Shape, ...]
    dtypes: tuple[str, ...]
    params: Mapping[str, int] = field(default_factory=dict, hash=False)
    id: str | int | None = None
    soc: str | None = None  # the chip that it runs on, if one is named
    outputs: tuple[str, ...] = field(default=(), compare=False, repr=False)  # their dtypes, where a case file has them

    @classmethod
    def of(
        cls,
        shapes: Sequence[Sequence[int] | str],
        dtypes: str | Sequence[str] = DEFAULT_DTYPE,
        params: Mapping[str, int] | None = None,
        id: str | int | None = None,
        soc: str | None = None,
    ) -> Case:
        """A case from shapes (lists, or text such as `255x8193`) and one dtype for all, or one each.

        `soc` names a chip. It sets the limits of `fits_chip`, and the chip's parameters that `params` leaves out.
        """
        if not isinstance(shapes, (list, tuple)) or not shapes:
            raise BrcError("a case needs a list of one or more shapes, such as [[255, 8193], [8193]]")
        if len(shapes) > limits.INPUTS:
            raise BrcError(f"{len(shapes)} inputs are over the limit of {limits.INPUTS}")
        names = [dtypes] if isinstance(dtypes, str) else dtypes
        if not isinstance(names, (list, tuple)) or not all(isinstance(name, str) for name in names):
            raise BrcError('dtypes must be names, such as ["float16", "float16"]')
        if len(names) not in (1, len(shapes)):
            raise BrcError(f"{len(names)} dtypes for {len(shapes)} inputs; give one for all, or one each")
        full = tuple(map(dtype_name, names)) * (len(shapes) // len(names))
        if soc is not None and not isinstance(soc, str):
            raise BrcError(f'soc must be the name of a chip, such as "950PR_9589", not {soc!r:.60}')
        chip = None if soc is None else find_chip(soc).name
        return cls(tuple(map(parse_shape, shapes)), full, {} if params is None else _params(params), id, chip)

    def to_json(self) -> dict[str, Any]:
        """The case as it stands in a JSON Lines file."""
        named = {} if self.id is None else {"id": self.id}
        params = {"params": dict(self.params)} if self.params else {}
        soc = {} if self.soc is None else {"soc": self.soc}
        return {**named, "shapes": [list(s) for s in self.shapes], "dtypes": list(self.dtypes), **params, **soc}


def with_known_params(case: Case, names: Container[str]) -> Case:
    return replace(case, params={name: value for name, value in case.params.items() if name in names})


def _params(params: Mapping[str, int]) -> dict[str, int]:
    if not isinstance(params, Mapping):
        raise BrcError('params must map names to values, such as {"coreNum": 64}')
    for name, value in params.items():
        if type(value) is not int and not isinstance(value, Integral):
            raise BrcError(f"parameter `{name}` must be an integer, true or false, not {value!r:.60}")
    return {name: value if isinstance(value, bool) else int(value) for name, value in params.items()}


def parse_shape(shape: Sequence[int] | str) -> Shape:
    """A shape from a list, or from `255x8193`, `255,8193`, `[255, 8193]`, `(8193,)` or `[]`."""
    if isinstance(shape, str):
        shape = _extents_in(shape)
    if not isinstance(shape, (list, tuple)):
        raise BrcError(f"a shape must be a list of extents, not {shape!r:.60}")
    if len(shape) > limits.RANK:
        raise BrcError(f"rank {len(shape)} is over the limit of {limits.RANK}")
    for extent in shape:
        if type(extent) is int and 0 <= extent <= limits.EXTENT:
            continue
        if isinstance(extent, bool) or not isinstance(extent, Integral):
            raise BrcError(f"an extent must be an integer, not {extent!r:.60}")
        if int(extent) < 0:
            raise BrcError(f"extent {extent} is negative; a case needs concrete shapes")
        if int(extent) > limits.EXTENT:
            raise BrcError("an extent is over the limit of 2^63 - 1")
    return tuple(map(int, shape))


def _extents_in(text: str) -> list[int]:
    inner = text.strip()
    bracketed = inner[:1] + inner[-1:] in ("[]", "()")
    if bracketed:
        inner = inner[1:-1].strip()
        if not inner:
            return []
    parts = re.split(r"\s*[x×X,，]\s*", inner.removesuffix(",").strip())
    if not all(re.fullmatch(r"-?[0-9]{1,40}", part) for part in parts):
        raise BrcError(f"cannot read the shape `{text:.60}`; write 255x8193, 255,8193, [255, 8193] or []")
    return [int(part) for part in parts]


def show_shape(shape: Sequence[int]) -> str:
    return "[" + ", ".join(map(str, shape)) + "]"


def broadcast_shape(shapes: Sequence[Shape]) -> Shape:
    """NumPy's broadcast of the shapes; an error names the two that clash."""
    rank = max(map(len, shapes))
    out = [1] * rank
    for shape in shapes:
        for axis, extent in enumerate(shape, rank - len(shape)):
            if extent == 1 or extent == out[axis]:
                continue
            if out[axis] != 1:
                back = axis - rank
                first = next(s for s in shapes if len(s) >= -back and s[back] != 1)
                raise BrcError(
                    f"shapes {show_shape(first)} and {show_shape(shape)} do not broadcast: "
                    f"{out[axis]} against {extent} on axis {axis} of the output"
                )
            out[axis] = extent
    return tuple(out)
