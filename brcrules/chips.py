"""The chips that brcrules knows, from `rules/chips.json`. docs/hardware.md gives the source of each figure."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from .errors import BrcError, nearest
from .files import RULES, read_json

CORES, UB = "coreNum", "ubSize"  # the parameters through which a tiler learns of its chip
FITS_CHIP = "fits_chip"
FITS_CHIP_SAYS = "A launch has from 1 to the chip's cores, and its buffers fit the UB."


@dataclass(frozen=True)
class Chip:
    name: str  # such as 910B3
    soc: str  # the name that an operator's definition registers with AddConfig, such as ascend910b
    arch: int  # 3510, 2201, ...
    cores: int  # those that run vector kernels
    ub_bytes: int  # what each core has
    reserved: int  # how much of that the platform library does not tell a tiler about
    lacks: frozenset[str]  # instructions, such as NDDMA, and forms of them
    broadcast_axes: int  # the most that one Broadcast takes

    @property
    def params(self) -> dict[str, int]:
        """What a tiler is told on this chip."""
        return {CORES: self.cores, UB: self.ub_bytes - self.reserved}


@cache
def lacking(arch: int) -> tuple[str, ...]:
    """The instructions that chips of an architecture, such as 2201, do not have."""
    return tuple(name for name, archs in read_json(RULES / "chips.json")["lacking"].items() if arch in archs)


@cache
def known_chips() -> tuple[Chip, ...]:
    """Every chip. Within a SoC, those with the most cores come first."""
    chips = []
    for soc, facts in read_json(RULES / "chips.json")["socs"].items():
        shared = facts[UB], facts["reserved"], frozenset(lacking(facts["arch"])), facts["broadcastAxes"]
        for group in facts["chips"]:
            chips += [Chip(name, soc, facts["arch"], group[CORES], *shared) for name in group["names"]]
    return tuple(chips)


def chips_of(soc: str) -> list[Chip]:
    """The chips that `AddConfig(soc)` registers an operator for, largest first. There are none for an unknown name."""
    return [chip for chip in known_chips() if chip.soc == soc.lower()]


@cache
def largest_chip() -> Chip:
    return max(known_chips(), key=lambda chip: (chip.cores, chip.ub_bytes))


@cache
def find_chip(name: str) -> Chip:
    """A chip by its name (`Ascend910B3`, `950PR_9589`, `9589`), or the largest of a SoC (`ascend910b`)."""
    given = name.strip()
    wanted = given.lower().removeprefix("ascend").lstrip("_- ")
    refused = read_json(RULES / "chips.json")["refused"]
    # As in CANN itself, `ascend910b` is the SoC of the 910B1 to 910B4, and `Ascend910B` is another, older chip.
    if wanted in refused and given != f"ascend{wanted}":
        raise BrcError(f"the chip `{name}` {refused[wanted]}")
    named = [chip for chip in known_chips() if chip.name.lower() == wanted] or chips_of(given)
    if named:
        return named[0]
    by_ending = [chip for chip in known_chips() if chip.name.lower().endswith(f"_{wanted}")]
    if len({(chip.soc, chip.cores) for chip in by_ending}) != 1:
        names = [known for chip in known_chips() for known in (chip.name, chip.soc)]
        raise BrcError(f"unknown chip `{name}`; {nearest(wanted, names)}")
    return by_ending[0]
