"""An operator's folder once it has been read: its definition, its host for each chip, and calls of it."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ..case import Case, Shape
from ..chips import CORES, UB
from ..errors import BrcError, nearest
from .calls import COMBINATION, Call
from .definition import ChipConfig, Combination, read_definition
from .host import Host
from .platforms import Platform, platforms_of
from .settings import FolderSettings
from .sources import Folder
from .toolchain import content_hash


class OperatorCode:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.definition = read_definition(folder)
        self._hosts: dict[ChipConfig, Host] = {}
        names = [port.name for port in self.definition.inputs]
        for name in (*folder.settings.scalars, *folder.settings.values):
            if name not in names:
                raise BrcError(f"{self.definition.name} has no input `{name}`; {nearest(name, names)}")
        if not names:
            raise BrcError(f"{self.definition.name} has no input, so there is no shape to call it with")

    def with_scalars(self, names: Sequence[str]) -> OperatorCode:
        """The same operator, as if `--scalar` had named these inputs."""
        if not names:
            return self
        other, added = copy.copy(self), FolderSettings(scalars=tuple(names))
        folder = self.folder
        other.folder = replace(folder, settings=added.over(folder.settings), options=added.over(folder.options))
        return other

    def host(self, chip: ChipConfig) -> Host:
        if chip not in self._hosts:
            self._hosts[chip] = Host(self.folder, self.definition, chip)
        return self._hosts[chip]

    @cached_property
    def digest(self) -> str:
        """A hash of the files under op_host/ and op_kernel/."""
        paths = (path for top in ("op_host", "op_kernel") for path in (self.folder.root / top).rglob("*"))
        return content_hash(sorted(path for path in paths if path.is_file()))

    def fixed_shapes(self, chip: ChipConfig) -> dict[int, Shape]:
        """The inputs whose shape does not vary: scalars, and those whose values the host reads."""
        ports = enumerate(self.definition.inputs)
        scalars = {k: (1,) for k, port in ports if port.scalar or port.name in self.folder.settings.scalars}
        return {**scalars, **{k: (len(values),) for k, values in self.host(chip).values.items()}}

    def attributes_in(self, params: Mapping[str, int]) -> dict[str, int]:
        """The parameters that are attributes. Any other must be one of the platform's."""
        known = [CORES, UB, COMBINATION, *(attribute.name for attribute in self.definition.attributes)]
        for name in params:
            if name not in known:
                raise BrcError(f"{self.definition.name} has no parameter `{name}`; {nearest(name, known)}")
        return {name: value for name, value in params.items() if name not in known[:3]}

    def combinations(self, platform: Platform, dtypes: Sequence[str]) -> list[Combination]:
        """Those whose inputs have only these dtypes, or else have one of them. With no dtypes, all."""
        every = list(platform.chip.combinations)
        within = [one for one in every if set(one.inputs) <= set(dtypes)]
        return (within or [one for one in every if set(one.inputs) & set(dtypes)]) if dtypes else every

    def case(self, shapes: Sequence[str], dtypes: Sequence[str], params: Mapping[str, int]) -> Case:
        """The case for shapes of a command line. One dtype stands for the first combination that has it."""
        platform = platforms_of(self.definition, self.folder.settings.soc)[0]
        if len(dtypes) <= 1 and len(shapes) == len(self.definition.inputs):
            dtypes = next((one.inputs for one in self.combinations(platform, dtypes)), dtypes)
            return Case(Case.of(list(shapes)).shapes, tuple(dtypes) * (len(shapes) // len(dtypes)), params)
        return Case.of(list(shapes), list(dtypes) or "float32", params)

    def call(self, case: Case) -> Call:
        """The call that a case stands for. It is an error if the definition does not allow it."""
        name, ports = self.definition.name, self.definition.inputs
        if len(case.shapes) != len(ports):
            listed = ", ".join(port.name for port in ports)
            raise BrcError(
                f"{name} takes {len(ports)} input{'s' * (len(ports) > 1)} ({listed}), not {len(case.shapes)}"
            )
        attributes = self.attributes_in(case.params)
        platforms = platforms_of(self.definition, case.soc or self.folder.settings.soc, case.params)
        for platform in platforms:
            alike = [one for one in platform.chip.combinations if one.inputs == case.dtypes]
            if not alike:
                continue
            named = next((k for k, one in enumerate(alike) if one.outputs == case.outputs), 0)
            if not 0 <= (position := case.params.get(COMBINATION, named)) < len(alike):
                raise BrcError(f"`{COMBINATION}` must be within 0..{len(alike) - 1} for these dtypes")
            return Call(case.shapes, alike[position], platform, attributes)
        taken = dict.fromkeys(",".join(one.inputs) for one in platforms[0].chip.combinations)
        raise BrcError(f"{name} does not take {','.join(case.dtypes)}; it takes {' | '.join(taken)}")
