"""One run of a kernel: its variant is compiled, its tensors are laid out, and the child is asked."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..calls import Fault, Tiling
from ..definition import Combination, Definition
from ..diagnostics import CompileError
from ..host import Host
from ..sources import Folder
from .build import KernelBuilder
from .elements import ELEMENT_TYPES, Array, ElementType
from .entry import UNDECLARED_KEY, find_entry, variant_text
from .findings import make_fault
from .inputs import InputRows
from .missing import not_modelled
from .runner import GmTensor, Launch, Record, Reply, Runner, SharedBytes

# What memory holds before it is set: NaN or -1 in one, and an ordinary number in the other.
JUNK, OTHER_JUNK = 0xFF, 0xCD
# Milliseconds of CPU without progress that make a hang. Once a variant has hung, it is given less, and so
# are the others on a tiny case.
_PATIENT_MS, _HASTY_MS = 500, 50
_TINY_BYTES = 256
_MOST_PROCESSES = 4


class CannotRun(Exception):
    """No case of this variant can be run."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@dataclass
class KernelVariant:
    text: str
    runner: Runner
    raw_pointers: bool = False
    first_hang: Record | None = None


@dataclass(frozen=True)
class BenchResult:
    """`inputs` and `outputs` are shared with the child, and hold only until the next run."""

    reply: Reply
    library: Path
    launch: Launch
    inputs: Sequence[Array]
    outputs: Sequence[Array]
    output_tensors: Sequence[int]  # the place of each output among the launch's tensors


def types_of(names: Sequence[str]) -> list[ElementType]:
    return [ELEMENT_TYPES[name] for name in names]


class Bench:
    def __init__(self, folder: Folder, definition: Definition, host: Host) -> None:
        self.folder, self.definition, self.host = folder, definition, host
        self.entry = find_entry(folder, host.chip)
        self._builder = KernelBuilder(folder, self.entry)
        self._variants: dict[tuple[Combination, int], KernelVariant | Fault] = {}
        self._running: list[Runner] = []  # the most recently used last
        self._has_hung = False
        self._sources: dict[int, SharedBytes] = defaultdict(SharedBytes)
        self._sinks: dict[int, SharedBytes] = defaultdict(SharedBytes)
        self._filled: dict[int, tuple[InputRows | None, int]] = {}  # what each source holds, and how much of it

    def close(self) -> None:
        for runner in self._running:
            runner.close()
        for memory in (*self._sources.values(), *self._sinks.values()):
            memory.close()
        self._running, self._filled = [], {}
        self._sources.clear()
        self._sinks.clear()

    def run(self, tiling: Tiling, rows: InputRows, junk: int = JUNK, only_row: int | None = None) -> BenchResult:
        """With data. `only_row` puts one row at every position."""
        variant = self._variant(tiling)
        inputs = [self._input(k, math.prod(shape), rows, only_row) for k, shape in enumerate(tiling.call.shapes)]
        types = types_of(tiling.call.dtypes.outputs)
        outputs = [self._sinks[k].view(types[k].raw, math.prod(shape)) for k, shape in enumerate(tiling.out_shapes)]
        launch, output_tensors = self._launch(tiling, junk, None)
        reply = self._ask(variant, launch)
        return BenchResult(reply, variant.runner.library, launch, inputs, outputs, output_tensors)

    def trace(self, tiling: Tiling, whole_cores: Sequence[int]) -> BenchResult:
        """With addresses only."""
        variant = self._variant(tiling)
        launch, output_tensors = self._launch(tiling, JUNK, whole_cores)
        reply = self._ask(variant, launch)
        return BenchResult(reply, variant.runner.library, launch, (), (), output_tensors)

    def writer(self, tensor: int, byte: int) -> Record:
        """The `core` and the `trail` of the store that last wrote a byte, in the run just made."""
        return self._running[-1].ask(f"writer {tensor} {byte}\n".encode()).end

    def follows_pointers(self, tiling: Tiling) -> bool:
        return self._variant(tiling).raw_pointers

    def _input(self, k: int, count: int, rows: InputRows, only_row: int | None) -> Array:
        data = self._sources[k].view(rows.types[k].raw, count)
        holds, filled = self._filled.get(k, (None, 0))
        if only_row is not None and k not in rows.given:
            data[:] = rows.of_row(k, only_row)
            self._filled[k] = None, 0
        elif holds is not rows or filled < count:
            rows.fill(k, data, filled if holds is rows else 0)
            self._filled[k] = rows, count
        return data

    def _launch(self, tiling: Tiling, junk: int, whole_cores: Sequence[int] | None) -> tuple[Launch, list[int]]:
        call, with_data = tiling.call, whole_cores is None
        tensors = []
        for k, (port, shape, element) in enumerate(
            zip(self.definition.inputs, call.shapes, types_of(call.dtypes.inputs))
        ):
            source = self._sources[k].path if with_data else "-"
            tensors.append(GmTensor(port.name, "input", math.prod(shape) * element.size, source))
        names, outputs = [tensor.name for tensor in tensors], []
        for k, (port, element) in enumerate(zip(self.definition.outputs, types_of(call.dtypes.outputs))):
            size, sink = math.prod(tiling.out_shapes[k]) * element.size, self._sinks[k].path if with_data else "-"
            # An input and an output of one name are one tensor.
            if port.name in names and (given := tensors[names.index(port.name)]).bytes == size:
                outputs.append(names.index(port.name))
                tensors[outputs[-1]] = GmTensor(port.name, "both", size, given.source, sink)
            else:
                outputs.append(len(tensors))
                tensors.append(GmTensor(port.name, "cleared" if port.cleared else "output", size, "-", sink))
        arguments = [*range(len(names)), *outputs, len(tensors)]
        tensors.append(GmTensor("workspace", "workspace", tiling.workspace))
        if len(arguments) >= self.entry.parameters:
            arguments = list(dict.fromkeys(arguments))
        if len(arguments) == self.entry.parameters:
            arguments.pop()  # the entry takes no workspace
        if len(arguments) + 1 != self.entry.parameters:
            message = f"the entry takes {self.entry.parameters} arguments, but a launch passes {len(arguments) + 1}"
            raise CannotRun(make_fault("not_modelled", self.entry.where, message, False))
        cores = min(tiling.block_dim, call.platform.cores * 4)  # more than the chip has is the host's fault already
        launch = Launch(
            call.platform.ub, cores, tuple(tensors), tuple(arguments), tiling.data, junk, with_data, whole_cores or ()
        )
        return launch, outputs

    def _ask(self, variant: KernelVariant, launch: Launch) -> Reply:
        runner = variant.runner
        self._running = [*(one for one in self._running if one is not runner), runner]
        if len(self._running) > _MOST_PROCESSES:
            self._running.pop(0).close()
        size = sum(tensor.bytes for tensor in launch.tensors if tensor.role != "workspace")
        hasty = variant.first_hang or self._has_hung and size <= _TINY_BYTES
        reply = runner.ask(launch.request(_HASTY_MS if hasty else _PATIENT_MS))
        if reply.has("raw_pointer"):
            variant.runner, variant.raw_pointers = self._runner(variant.text, True), True
            return self._ask(variant, launch)
        for finding in reply.findings:
            if finding["finding"] == "hang":
                # A hang is caught anywhere in its loop. One place for all keeps it one finding.
                variant.first_hang, self._has_hung = variant.first_hang or finding, True
                finding["trail"] = variant.first_hang["trail"]
        return reply

    def _runner(self, text: str, raw_pointers: bool) -> Runner:
        library = self._builder.library(text, raw_pointers)
        return Runner(library, self.host.chip.arch, self.folder.settings.strict, raw_pointers)

    def _variant(self, tiling: Tiling) -> KernelVariant:
        key = tiling.call.dtypes, tiling.key
        if key not in self._variants:
            self._variants[key] = self._compile(tiling)
        if isinstance(variant := self._variants[key], Fault):
            raise CannotRun(variant)
        return variant

    def _compile(self, tiling: Tiling) -> KernelVariant | Fault:
        dtypes, where = tiling.call.dtypes, self.entry.where
        for name in (*dtypes.inputs, *dtypes.outputs):
            if name not in ELEMENT_TYPES:
                return make_fault("not_modelled", where, f"the dtype {name} is not modelled", False)
        for port in (*self.definition.inputs, *self.definition.outputs):
            if port.kind == "dynamic":
                return make_fault(
                    "not_modelled", where, f"`{port.name}` is a list of tensors, which is not modelled", False
                )
        arch, structs = self.host.chip.arch, self.host.kernel_structs()
        text = variant_text(self.entry, self.definition, dtypes, arch, tiling.key, tiling.struct, structs)
        try:
            return KernelVariant(text, self._runner(text, False))
        except CompileError as error:
            if UNDECLARED_KEY in error.message:
                message = f"the tiler sets the key {tiling.key}, for which the kernel declares no template arguments"
                return make_fault("undeclared_key", where, message, False)
            if message := not_modelled(error, self.folder):
                return make_fault("not_modelled", error.where or where, message, False)
            raise
