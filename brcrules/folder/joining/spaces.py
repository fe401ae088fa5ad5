"""The space on which a folder is compared with a pack, or with another folder."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...chips import CORES, UB
from ...dtypes import SIZES
from ...errors import BrcError, nearest
from ...language.pack import Pack
from ...profiles import Operator
from ...space import Range, show_range
from ..code import OperatorCode
from ..platforms import platforms_of
from ..space import ChipSpace, FolderSpace, space_of


@dataclass(frozen=True)
class SpaceOptions:
    """As the user gave them. `params` may name the platform, a folder's attributes or a pack's parameters."""

    dtypes: str | Sequence[str] = ()
    rank: int | Range | None = None
    params: Mapping[str, int | Range] = field(default_factory=dict)
    inputs: int | Range | None = None
    operator: Operator | None = None


def without_invariants(code: OperatorCode) -> OperatorCode:
    """They are no part of a comparison, and may name fields that only one side has."""
    other = copy.copy(code)
    other.folder = replace(code.folder, settings=replace(code.folder.settings, invariants={}))
    return other


def _own_space(code: OperatorCode, options: SpaceOptions, elsewhere: Sequence[str] = ()) -> FolderSpace:
    count = len(code.definition.inputs)
    low, high = (options.inputs,) * 2 if isinstance(options.inputs, int) else options.inputs or (count, count)
    if not low <= count <= high:
        raise BrcError(f"{code.definition.name} takes {count} input{'s' * (count > 1)}, not {show_range((low, high))}")
    own = [CORES, UB, *(attribute.name for attribute in code.definition.attributes)]
    for name in options.params:
        if name not in (*own, *elsewhere):
            raise BrcError(f"neither subject has a parameter `{name}`; {nearest(name, [*own, *elsewhere])}")
    return space_of(code, options.dtypes, options.rank, {n: v for n, v in options.params.items() if n in own})


def for_packs(code: OperatorCode, space: FolderSpace) -> tuple[FolderSpace, list[str]]:
    """Without the dtypes that the rule language lacks, and a line that says so."""
    lacking = {dtype for chip in space.chips for one in chip.combinations for dtype in one.inputs} - SIZES.keys()
    chips = (
        replace(chip, combinations=tuple(one for one in chip.combinations if lacking.isdisjoint(one.inputs)))
        for chip in space.chips
    )
    space = replace(space, chips=tuple(chip for chip in chips if chip.combinations))
    if not space.chips:
        raise BrcError(
            f"{code.definition.name} takes only dtypes that a pack cannot have: {', '.join(sorted(lacking))}"
        )
    return space, [f"no input is {', '.join(sorted(lacking))}, which a pack cannot have"] * bool(lacking)


def space_with_pack(
    code: OperatorCode, pack: Pack, options: SpaceOptions
) -> tuple[FolderSpace, dict[str, int], list[str]]:
    """The folder's space, the values that were set for the pack, and what is assumed besides."""
    space, said = for_packs(code, _own_space(code, options, list(pack.params)))
    params = {}
    for name, value in options.params.items():
        low, high = (value, value) if isinstance(value, int) else value
        if name in pack.params and name not in (CORES, UB):
            if low != high:
                raise BrcError(f"`{name}` takes one value here, as the folder is not told of it")
            params[name] = low
    pack.check_params(params)
    for name in options.operator.variants[0].params if options.operator else ():
        pack.check_param(name)
    return space, params, said


def spaces_of_two(codes: Sequence[OperatorCode], options: SpaceOptions) -> tuple[FolderSpace, list[FolderSpace]]:
    """Every chip and dtype combination that either folder has, and the part of it that each definition lists."""
    if options.operator:
        raise BrcError("an operator's profile gives parameters to a pack, and there is none here")
    first, second = codes
    names = f"{first.folder.given} and {second.folder.given}"
    if len(first.definition.inputs) != len(second.definition.inputs):
        counts = f"{len(first.definition.inputs)} and {len(second.definition.inputs)}"
        raise BrcError(f"{names} take {counts} inputs, so they have no case in common")
    attributes = [attribute.name for code in codes for attribute in code.definition.attributes]
    spaces = [_own_space(code, options, attributes) for code in codes]
    given = [
        (space.fixed, code.host(space.chips[0].platform.chip).values, code.folder.settings.attributes)
        for code, space in zip(codes, spaces)
    ]
    if given[0] != given[1]:
        raise BrcError(f"{names} differ in their scalars, values or attributes; give both one file with --settings")
    chips: dict[str, ChipSpace] = {}
    for chip in (chip for space in spaces for chip in space.chips):
        known = chips.setdefault(chip.platform.device.name, chip)
        combinations = tuple(dict.fromkeys((*known.combinations, *chip.combinations)))
        chips[chip.platform.device.name] = replace(known, combinations=combinations)
    broadcast, most = any(space.broadcast for space in spaces), max(space.max_elements for space in spaces)
    whole = replace(spaces[0], chips=tuple(chips.values()), broadcast=broadcast, max_elements=most)
    return whole, [_listed_by(code, replace(whole, attributes=own.attributes)) for code, own in zip(codes, spaces)]


def _listed_by(code: OperatorCode, space: FolderSpace) -> FolderSpace:
    chips = []
    for chip in space.chips:
        if any(own.arch == chip.platform.arch for own in code.definition.chips):
            (platform,) = platforms_of(code.definition, chip.platform.device.name)
            combinations = tuple(one for one in chip.combinations if one in platform.chip.combinations)
            own = replace(chip, platform=replace(chip.platform, chip=platform.chip), combinations=combinations)
            chips += [own] * bool(combinations)
    return replace(space, chips=tuple(chips))
