"""The chip that a tiler is told it runs on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..chips import CORES, UB, Chip, chips_of, find_chip
from ..errors import BrcError
from .definition import ChipConfig, Definition

_MOST = {CORES: 4096, UB: 1 << 22}


@dataclass(frozen=True)
class Platform:
    chip: ChipConfig  # as the definition registers it
    device: Chip
    cores: int
    ub: int  # as the tiler is told

    @property
    def arch(self) -> int:
        return self.device.arch

    def told(self, params: Mapping[str, int]) -> Platform:
        """The same chip, with any `coreNum` and `ubSize` of `params`."""
        for name, most in _MOST.items():
            if not 1 <= params.get(name, 1) <= most:
                raise BrcError(f"`{name}` must be within 1..{most}, not {params[name]}")
        return replace(self, cores=params.get(CORES, self.cores), ub=params.get(UB, self.ub))


def platforms_of(
    definition: Definition, soc: str | None = None, params: Mapping[str, int] | None = None
) -> list[Platform]:
    """The chip named, or else the largest of each kind that the operator registers for, most cores first.

    Two SoCs that would build and run the same code count as one.
    """
    registered = ", ".join(chip.soc for chip in definition.chips) or "no chip"
    if soc is not None:
        device = find_chip(soc)
        alike = [chip for chip in definition.chips if chip.arch == device.arch]
        if not alike:
            raise BrcError(f"{definition.name} is not registered for {soc}, only for {registered}")
        pairs = [(max(alike, key=lambda chip: chip.soc == device.soc), device)]
    else:
        pairs = [(chip, chips_of(chip.soc)[0]) for chip in definition.chips if chip.arch]
        if not pairs:
            raise BrcError(f"{definition.name} is registered for {registered}, which brcrules has no figures of")
    distinct: dict[object, Platform] = {}
    for chip, device in sorted(pairs, key=lambda pair: (-pair[1].cores, pair[0].soc != "ascend910b")):
        platform = Platform(chip, device, device.cores, device.params[UB]).told(params or {})
        distinct.setdefault((chip.arch, chip.op_file, chip.combinations), platform)
    return list(distinct.values())
