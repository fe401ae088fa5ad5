"""The cases of a pack's space: its domains, and which case is smaller or plainer than another."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ..case import Case, with_known_params
from ..chips import CORES, UB, known_chips
from ..dtypes import DEFAULT_DTYPE
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes, frame_of
from ..evaluate.region import Region, regions
from ..language.pack import Pack
from ..space import Space, param_ranges, ranks_of
from ..symbolic.terms import bounds
from .domain import PackDomain

_PLAIN_DTYPES = (DEFAULT_DTYPE, "float32", "int64", "int8")


class PackCases:
    """The part of a subject that is about its space, and not about its claims."""

    def __init__(self, pack: Pack, space: Space) -> None:
        self.pack, self.space, self.most = pack, space, space.max_elements
        self._varying = {name: span for name, span in param_ranges(pack, space).items() if span[0] < span[1]}

    @cached_property
    def _usual(self) -> dict[str, int]:
        """The default of each parameter that varies, where the space allows it."""
        defaults = {name: self.pack.default(name) for name in self._varying}
        kinds = {name: bool if self.pack.is_switch(name) else int for name in defaults}
        return {n: kinds[n](value) for n, value in defaults.items() if value is not None and self._allows({n: value})}

    def _allows(self, params: Mapping[str, int]) -> bool:
        return all(self._varying[name][0] <= value <= self._varying[name][1] for name, value in params.items())

    @cached_property
    def _platforms(self) -> list[dict[str, int]]:
        """What each real chip of the space would set, after the pack's own defaults."""
        names = [name for name in (CORES, UB) if name in self._varying and not self.pack.is_switch(name)]
        offers = [self._usual, *(chip.params for chip in known_chips())]
        distinct = dict.fromkeys(tuple(one[name] for name in names) for one in offers if one.keys() >= {*names})
        return [platform for values in distinct if values and self._allows(platform := dict(zip(names, values)))]

    def regions(self, space: Space) -> list[Region]:
        return regions(self.pack, space)

    def domains(self) -> Sequence[PackDomain]:
        return [PackDomain(region) for region in self.regions(self.space)]

    def usual_domains(self) -> Iterator[Sequence[PackDomain]]:
        if self._usual:
            usual = replace(self.space, params={**self.space.params, **self._usual})
            yield [PackDomain(region) for region in self.regions(usual)]
        if self._platforms:
            yield [PackDomain(region, self._platforms) for region in self.regions(self.space)]

    def size(self, case: Case) -> tuple[int, int]:
        try:
            dims = frame_of(self.pack, with_known_params(case, self.pack.params)).out.dims
        except BrcError:  # a change of its parameters has left the shapes unaligned
            return 0, 0
        return len(dims), math.prod(max(1, bounds(extent)[0]) for extent in dims)

    def smaller(self, case: Case) -> Iterator[Case]:
        """With an axis dropped, or an extent lowered."""
        if self.pack.reads_input_ranks:
            return
        shapes = aligned_shapes(self.pack, case)
        extents = [max(column) for column in zip(*shapes)]
        for axis in range(len(extents)) if len(extents) > ranks_of(self.space)[0] else ():
            yield replace(case, shapes=tuple(shape[:axis] + shape[axis + 1 :] for shape in shapes))
        for sizes in zip(*((1, 2, math.isqrt(n), n // 2, n * 7 // 8, n * 63 // 64, n - 1) for n in extents)):
            for axis, size in enumerate(sizes):
                if 0 < size < extents[axis]:
                    yield replace(case, shapes=tuple((*s[:axis], min(s[axis], size), *s[axis + 1 :]) for s in shapes))

    def plainer(self, case: Case) -> Iterator[Case]:
        """With parameters nearer their defaults, with one common dtype, or with less padding."""
        for params in self._nearer(case.params):
            if not params.items() <= case.params.items():
                yield replace(case, params={**case.params, **params})
        for name in () if self.space.operator else dict.fromkeys((*_PLAIN_DTYPES, *sorted(case.dtypes))):
            if set(case.dtypes) == {name}:
                break
            if name in self.space.dtypes:
                yield replace(case, dtypes=(name,) * len(case.shapes))
        for k, shape in enumerate(case.shapes if self.pack.prepare.align == "right" else ()):
            shapes = list(case.shapes)
            shapes[k] = shape[next((axis for axis, extent in enumerate(shape) if extent != 1), len(shape) - 1) :]
            if shapes[k] != shape and max(map(len, shapes)) == max(map(len, case.shapes)):
                yield replace(case, shapes=tuple(shapes))

    def _nearer(self, params: Mapping[str, int]) -> Iterator[dict[str, int]]:
        """All the defaults; a real chip; then each parameter at its default, or some of the way there."""
        usual = {name: value for name, value in self._usual.items() if name in params}
        yield usual
        on_chip: Mapping[str, int] = {}
        for platform in self._platforms:
            if platform.items() <= params.items():
                on_chip = platform
                break
            yield platform
        for name, default in usual.items():
            distance = default - params[name]
            if name not in on_chip:
                yield {name: default}
                steps = (abs(distance) >> shift for shift in range(1, abs(distance).bit_length()))
                yield from ({name: params[name] + (step if distance > 0 else -step)} for step in steps)
