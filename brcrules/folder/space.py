"""The calls that a verdict on a folder is about."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..case import Shape, show_shape
from ..chips import CORES, UB
from ..dtypes import dtype_name
from ..errors import BrcError
from ..space import Range, show_range
from .calls import COMBINATION, Call
from .code import OperatorCode
from .definition import Combination
from .host import MOST_RANK
from .platforms import Platform, platforms_of

MAX_ELEMENTS = 1 << 34
_LITTLE_UB = 1024  # bytes


@dataclass(frozen=True)
class ChipSpace:
    """One chip's part of a space. `platform` has the most cores and the largest UB of the two ranges."""

    platform: Platform
    cores: Range
    ub: Range
    combinations: tuple[Combination, ...]
    whole_ub: int | None = None  # tested too, where a toolkit may or may not keep a little of the UB back


@dataclass(frozen=True)
class FolderSpace:
    """Inputs have one shape, or with `broadcast` any that broadcast. Those of `fixed` always have the shape given."""

    chips: tuple[ChipSpace, ...]
    inputs: int
    rank: Range = (0, 8)
    max_elements: int = MAX_ELEMENTS  # bounds the product of the non-zero extents
    broadcast: bool = False
    fixed: Mapping[int, Shape] = field(default_factory=dict)
    attributes: Mapping[str, int] = field(default_factory=dict)  # from --set, on top of those of the settings
    rank0: bool = True  # whether an input of a lower rank than the output may have none

    @property
    def free(self) -> list[int]:
        """The positions of the inputs whose shapes vary."""
        return [k for k in range(self.inputs) if k not in self.fixed]

    def call(self, shapes: Sequence[Shape], dtypes: Combination, platform: Platform) -> Call:
        """A call from the shapes of the free inputs, or from one shape for them all."""
        given = dict(zip(self.free, list(shapes) * len(self.free)))
        every = tuple(self.fixed[k] if k in self.fixed else given[k] for k in range(self.inputs))
        return Call(every, dtypes, platform, self.attributes)

    def holds(self, shapes: Sequence[Shape]) -> bool:
        """Whether these shapes of the free inputs, which broadcast, are within the bounds."""
        rank = max(map(len, shapes), default=0)
        extents = map(max, zip(*((1,) * (rank - len(shape)) + shape for shape in shapes)))
        return self.rank[0] <= rank <= self.rank[1] and math.prod(filter(None, extents)) <= self.max_elements

    def describe(self) -> dict[str, Any]:
        """The space as a report states it: the keys of a pack's, and then each chip."""
        combinations = [one for chip in self.chips for one in chip.combinations]
        spans = {CORES: [chip.cores for chip in self.chips], UB: [chip.ub for chip in self.chips]}
        spans |= {name: [(value, value)] for name, value in self.attributes.items()}
        return {
            "rank": list(self.rank),
            "inputs": [self.inputs, self.inputs],
            "dtypes": list(dict.fromkeys(dtype for one in combinations for dtype in one.inputs)),
            "same_dtype": False,
            "max_elements": self.max_elements,
            "params": {name: [min(all_)[0], max(high for _, high in all_)] for name, all_ in spans.items()},
            "broadcast": self.broadcast,
            "chips": [
                {
                    "soc": chip.platform.chip.soc,
                    CORES: list(chip.cores),
                    UB: list(chip.ub),
                    "combinations": [[list(one.inputs), list(one.outputs)] for one in chip.combinations],
                }
                for chip in self.chips
            ],
        }


def space_of(
    code: OperatorCode,
    dtypes: str | Sequence[str] = (),
    rank: int | Range | None = None,
    params: Mapping[str, int | Range] | None = None,
) -> FolderSpace:
    """The default space of a folder, as its settings and these options change it."""
    settings, definition = code.folder.settings, code.definition
    spans = {name: _span(name, value) for name, value in (params or {}).items()}
    ranks = (0, 8) if rank is None else _span("rank", rank)
    if ranks[0] < 0 or ranks[1] > MOST_RANK:
        raise BrcError(f"`rank` must be within the limit of 0..{MOST_RANK}, not {show_range(ranks)}")
    attributes = code.attributes_in({name: low for name, (low, _) in spans.items()})
    for name in attributes:
        if spans[name][0] != spans[name][1]:
            raise BrcError(f"the attribute `{name}` takes one value, not a range")
    if COMBINATION in spans:
        raise BrcError(f"`{COMBINATION}` picks the dtypes of one case; for a space, give --dtype")
    names = [dtype_name(name) for name in ([dtypes] if isinstance(dtypes, str) else dtypes)]
    chips = []
    for platform in platforms_of(definition, settings.soc, {name: high for name, (_, high) in spans.items()}):
        platform.told({name: low for name, (low, _) in spans.items()})
        cores = spans.get(CORES, (platform.cores if settings.soc else 1, platform.cores))
        if combinations := code.combinations(platform, names):
            is_open = UB not in spans and not settings.soc and 0 < platform.device.reserved < _LITTLE_UB
            ub, whole = spans.get(UB, (platform.ub, platform.ub)), platform.device.ub_bytes if is_open else None
            chips.append(ChipSpace(platform, cores, ub, tuple(combinations), whole))
    if not chips:
        raise BrcError(f"{definition.name} has no input of dtype {', '.join(names)}")
    definition.attribute_values(chips[0].combinations[0], {**settings.attributes, **attributes})
    fixed = code.fixed_shapes(chips[0].platform.chip)
    most = settings.max_elements or MAX_ELEMENTS
    return FolderSpace(tuple(chips), len(definition.inputs), ranks, most, settings.broadcast, fixed, attributes)


def _span(name: str, value: int | Range) -> Range:
    low, high = (value, value) if isinstance(value, int) else value
    if low > high:
        raise BrcError(f"the range {low}..{high} of `{name}` is empty")
    return low, high


def assumptions(code: OperatorCode, space: FolderSpace) -> list[str]:
    """What a verdict on this space takes for granted."""
    definition, settings = code.definition, code.folder.settings
    host = code.host(space.chips[0].platform.chip)
    said = [f"{name}: {text}" for name, text in settings.preconditions.items()]
    for k, shape in sorted(space.fixed.items()):
        has = f"the values {host.values[k]}" if k in host.values else f"the shape {show_shape(shape)}"
        said.append(f"the input {definition.inputs[k].name} has {has}")
    given = {**settings.attributes, **space.attributes}
    values = definition.attribute_values(space.chips[0].combinations[0], given)
    shown = [
        f"{one.name} is the output's dtype"
        if definition.follows_output(one) and one.name not in given
        else f"{one.name}={values[one.name]!r}" + " (a guess)" * (one.default is None and one.name not in given)
        for one in definition.attributes
    ]
    said += ["the attributes are " + ", ".join(shown)] if shown else []
    for kind, what in (("optional", "is given"), ("dynamic", "has one tensor")):
        said += [f"the {kind} input {port.name} {what}" for port in definition.inputs if port.kind == kind]
    if not host.infers_shapes:
        said.append("there is no InferShape, so each output has the first input's shape")
    if host.guesses_shapes:
        said.append("InferShape leaves the shape of an output unset, so it has the first input's")
    return said
