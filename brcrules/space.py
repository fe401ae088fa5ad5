"""A set of cases, for a proof or a generated suite to range over."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import limits
from .chips import find_chip
from .dtypes import DTYPES, dtype_name
from .errors import BrcError
from .language.pack import Pack
from .profiles import Operator, Variant

Range = tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Space:
    """The default is every broadcast pattern at ranks 1 to 8, with 1 to 4 inputs of any dtypes.

    A range is `(lowest, highest)`, or one number. `params` fixes parameters or gives them a range. The others
    range as the pack declares, unless `declared_ranges` is off, and otherwise follow their default.
    `max_elements` bounds the product of the output's non-zero extents. An `operator` fixes the number of
    inputs, their dtypes and the parameters that its profile gives. `soc` names a chip: it sets the limits of
    `fits_chip`, and fixes the chip's parameters that `params` leaves out.
    """

    rank: int | Range = (1, 8)
    inputs: int | Range = (1, 4)
    dtypes: Sequence[str] = DTYPES
    params: Mapping[str, int | Range] = field(default_factory=dict)
    max_elements: int = 1 << 48
    same_dtype: bool = False
    declared_ranges: bool = True
    operator: Operator | None = None
    soc: str | None = None

    def __post_init__(self) -> None:
        names = set(map(dtype_name, [self.dtypes] if isinstance(self.dtypes, str) else self.dtypes))
        object.__setattr__(self, "dtypes", tuple(name for name in DTYPES if name in names))
        if self.soc is not None:
            object.__setattr__(self, "soc", find_chip(self.soc).name)
        if not names:
            raise BrcError("a space needs at least one dtype")
        for name, most in (("rank", limits.RANK), ("inputs", limits.INPUTS), ("max_elements", 1 << 62)):
            low, high = _range(name, getattr(self, name))
            if low < 1 or high > most:
                raise BrcError(f"`{name}` must be within the limit of 1..{most}, not {show_range((low, high))}")
        for name, value in self.params.items():
            _range(name, value)


def _range(name: str, value: int | Range) -> Range:
    low, high = (value, value) if isinstance(value, int) else value
    if low > high:
        raise BrcError(f"the range {low}..{high} of `{name}` is empty")
    return low, high


def show_range(span: Range) -> str:
    return f"{span[0]:d}" if span[0] == span[1] else f"{span[0]:d}..{span[1]:d}"


def ranks_of(space: Space) -> range:
    low, high = _range("rank", space.rank)
    return range(low, high + 1)


def variants_of(space: Space) -> list[Variant]:
    """The operator's variants that the space allows; none without an operator."""
    if space.operator is None:
        return []
    low, high = _range("inputs", space.inputs)
    counted = [v for v in space.operator.variants if low <= len(v.dtypes) <= high]
    if not counted:
        raise BrcError(f"{space.operator.name} does not take {show_range((low, high))} inputs")
    # `--dtype float16` on an operator with a bool mask means the variants that have float16 in them.
    allowed = [v for v in counted if set(v.dtypes) <= set(space.dtypes)]
    allowed = allowed or [v for v in counted if set(v.dtypes) & set(space.dtypes)]
    if not allowed:
        raise space.operator.no_variant(space.dtypes)
    # No kernel is built for dtypes that the definition leaves out, so they count only when nothing else is asked for.
    allowed = [v for v in allowed if v.declared] or allowed
    return [replace(v, params=space.operator.params_of(v, space.params)) for v in allowed]


def input_counts(space: Space) -> list[int]:
    low, high = _range("inputs", space.inputs)
    return sorted({len(v.dtypes) for v in variants_of(space)}) or list(range(low, high + 1))


def chip_params(pack: Pack, soc: str | None) -> dict[str, int]:
    """What the chip tells a tiler, as far as the pack has an integer parameter for it."""
    told = {} if soc is None else find_chip(soc).params
    return {name: value for name, value in told.items() if name in pack.params and not pack.is_switch(name)}


def set_params(pack: Pack, space: Space) -> dict[str, int | Range]:
    """The parameters that the space sets, through its chip or by name."""
    return {**chip_params(pack, space.soc), **space.params}


def param_ranges(pack: Pack, space: Space) -> dict[str, Range]:
    """The parameters that are set or that vary, apart from those of an operator's profile."""
    ranges = dict(pack.ranges) if space.declared_ranges else {}
    for variant in variants_of(space):
        pack.check_params({name: value or 0 for name, value in variant.params.items()})
        ranges = {name: span for name, span in ranges.items() if name not in variant.params}
    for name, value in set_params(pack, space).items():
        ranges[name] = _range(name, value)
        for end in ranges[name]:
            pack.check_params({name: end})
    return ranges


def describe(pack: Pack, space: Space) -> dict[str, Any]:
    """The space as a report states it."""
    ranks, counts, variants = ranks_of(space), input_counts(space), variants_of(space)
    stated: dict[str, Any] = {
        # Merging alone lowers the rank of some shapes only, so the lower ranks are covered whole.
        "rank": [1 if pack.prepare.merge and not pack.prepare.drop_ones else ranks[0], ranks[-1]],
        "inputs": [counts[0], counts[-1]],
        "dtypes": [d for d in DTYPES if any(d in v.dtypes for v in variants)] or list(space.dtypes),
        "same_dtype": space.same_dtype,
        "max_elements": space.max_elements,
        "params": {name: [int(low), int(high)] for name, (low, high) in param_ranges(pack, space).items()},
    }
    if space.soc:
        stated["soc"] = space.soc
    if space.operator:
        stated["operator"] = space.operator.name
        stated["variants"] = [{"dtypes": list(v.dtypes), **v.params} for v in variants]
    return stated
