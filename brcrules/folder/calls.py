"""One call of an operator, what its host makes of it, and what can go wrong on the way."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..case import Case, Shape
from ..chips import CORES, UB
from .definition import Combination
from .layout import TilingLayout
from .platforms import Platform

COMBINATION = "combination"  # the parameter that tells apart combinations whose inputs have the same dtypes
_MOST_REJECTS = 8


@dataclass(frozen=True)
class Call:
    shapes: tuple[Shape, ...]  # of the inputs
    dtypes: Combination
    platform: Platform
    attributes: Mapping[str, Any] = field(default_factory=dict, hash=False)  # on top of those of the settings

    def case(self) -> Case:
        """The call as a case, from which `Operator.call` gives it back."""
        params = {CORES: self.platform.cores, UB: self.platform.ub}
        alike = [one for one in self.platform.chip.combinations if one.inputs == self.dtypes.inputs]
        if self.dtypes in alike[1:]:
            params[COMBINATION] = alike.index(self.dtypes)
        soc = self.platform.device.name
        return Case(
            self.shapes, self.dtypes.inputs, {**params, **self.attributes}, soc=soc, outputs=self.dtypes.outputs
        )

    @cached_property
    def elements(self) -> int:
        """Of the inputs' broadcast, or of the largest input where they have none."""
        rank = max(map(len, self.shapes), default=0)
        axes = zip(*((1,) * (rank - len(shape)) + shape for shape in self.shapes))
        return math.prod(0 if 0 in extents else max(extents) for extents in axes)


@dataclass(frozen=True)
class Fault:
    claim: str
    kind: str
    where: str
    message: str
    severity: str = "fault"  # or notice, or unknown
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)


LAUNCH = ("blockDim", "tilingKey", "workspace")
LOCAL_MEMORY = "launch.localMemory"  # in the plan of a host that sets it


@dataclass(frozen=True)
class Tiling:
    """`planned`; `rejected` by the host, with its `reason`; or ended by a `fault`. Any of them may have faults."""

    call: Call
    status: str
    reason: str = ""
    out_shapes: tuple[Shape, ...] = ()
    key: int = 0
    block_dim: int = 0
    workspace: int = 0
    data: bytes = b""
    layout: TilingLayout = TilingLayout()
    faults: tuple[Fault, ...] = ()
    extras: Mapping[str, int] = field(default_factory=dict, hash=False)  # the parts of a launch that few hosts set

    @property
    def elements(self) -> int:
        """The size of the kernel's work. An output may be far larger than the inputs, as in an outer product."""
        return max([self.call.elements, *map(math.prod, self.out_shapes)])

    @property
    def struct(self) -> str:
        return self.layout.name

    @cached_property
    def fields(self) -> dict[str, Any]:
        return self.layout.read(self.data)

    @property
    def plan(self) -> dict[str, Any]:
        """The members of the tiling data, and the launch."""
        members = {member_name(name): value for name, value in self.fields.items()}
        return {**members, **self.extras, **dict(zip(LAUNCH, (self.block_dim, self.key, self.workspace)))}


def member_name(name: str) -> str:
    """What a plan calls a member of the tiling data, which may have a name that the launch has too."""
    return f"tiling.{name}" if name in LAUNCH else name


def further_workspace(k: int) -> str:
    """The plan's name for a workspace after the first."""
    return f"launch.workspace{k}"


def refusals(tilings: Iterable[Tiling]) -> dict[str, Case]:
    """The smallest case for each way in which the host refuses."""
    refused = sorted(tilings, key=lambda tiling: tiling.call.elements)
    ways: dict[str, tuple[str, Call]] = {}
    for tiling in (one for one in refused if one.status == "rejected"):
        place = re.search(r"\([^()]+:\d+\)$", tiling.reason)
        ways.setdefault(place[0] if place else re.sub(r"\d+", "", tiling.reason), (tiling.reason, tiling.call))
    return {reason: call.case() for reason, call in list(ways.values())[:_MOST_REJECTS]}
