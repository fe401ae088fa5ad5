"""Runs an operator's compiled host on many calls at a time. runtime/host/driver.cpp is the other end."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..chips import FITS_CHIP
from ..errors import BrcError
from .calls import LOCAL_MEMORY, further_workspace
from .calls import Call as Call
from .calls import Fault as Fault
from .calls import Tiling as Tiling
from .child import run_child
from .definition import DTYPE_CODES, ChipConfig, Combination, Definition
from .host_build import build_host
from .layout import Layouts, read_layouts
from .sources import Folder
from .toolchain import is_users, places

MOST_RANK = 25
_BATCH = 2000
_PATIENT_MS, _HASTY_MS, _MOST_HANGS = 1000, 20, 40
_CLAIMS = {
    "division_by_zero": "no_division_by_zero",
    "signed_overflow": "no_overflow",
    "shift": "no_overflow",
    "index": "indices_in_range",
    "no_return": "no_undefined_value",
    "crash": "no_crash",
    "hang": "terminates",
    "not_modelled": "no_crash",
}
_REFUSERS = {"1": "InferShape", "2": "TilingParse", "3": "the tiler"}
PACKED = {"int": "q", "float": "f", "bool": "?"}


class Host:
    """The host of one operator, as it is built for one chip, with any `extra` flags for the compiler."""

    def __init__(self, folder: Folder, definition: Definition, chip: ChipConfig, extra: Sequence[str] = ()) -> None:
        self.folder, self.definition, self.chip = folder, definition, chip
        self._memory = None if "-fsanitize=address" in extra else 1 << 30  # that sanitiser reserves terabytes
        self.sources, self.program = build_host(folder, folder.host_sources(chip.arch), extra)
        self._places: dict[int, str] = {}
        self._endings: dict[tuple[Combination, str], str] = {}
        self.type = definition.name  # the name that its tiler is registered by
        registered = [line.split()[1:] for line in self._ask([], _PATIENT_MS)[0]]
        tilers = {name: (int(has), int(reads)) for name, has, reads in registered if int(has) & 1}
        if self.type not in tilers and len(tilers) != 1:
            raise BrcError(f"{folder.given} has no tiler: nothing under op_host/ registers one for {definition.name}")
        self.type = self.type if self.type in tilers else next(iter(tilers))
        has, reads = tilers[self.type]
        self.infers_shapes = bool(has & 2)
        self.guesses_shapes = False  # in some call so far, InferShape left an output's unset
        # The inputs whose values the host reads, and those values.
        self.values: dict[int, list[Any]] = {
            k: np.ravel(folder.settings.values.get(port.name, [1])).tolist()
            for k, port in enumerate(definition.inputs)
            if port.value_depend or reads >> k & 1 or port.name in folder.settings.values
        }

    @cached_property
    def layouts(self) -> Layouts:
        return read_layouts(self.program)

    def kernel_structs(self) -> str:
        return self.layouts.kernel_structs

    def attributes(self, call: Call) -> dict[str, Any]:
        """The value of every attribute in this call, in the definition's order."""
        return self.definition.attribute_values(call.dtypes, {**self.folder.settings.attributes, **call.attributes})

    def run(self, calls: Sequence[Call]) -> list[Tiling]:
        """One tiling for each call. After the first hang, the others of this batch are given much less time."""
        tilings: list[Tiling] = []
        hangs = 0
        while (done := len(tilings)) < len(calls):
            if hangs > _MOST_HANGS:
                return tilings + [Tiling(call, "skipped", "the host hangs too often") for call in calls[done:]]
            batch = calls[done : done + _BATCH]
            answers = self._ask([self._line(call) for call in batch], _HASTY_MS if hangs else _PATIENT_MS)[1:]
            tilings += [self._tiling(call, lines) for call, lines in zip(batch, answers or [[]])]
            hangs += any(fault.kind == "hang" for fault in tilings[-1].faults)
        return tilings

    def _ask(self, lines: Sequence[str], milliseconds: int) -> list[list[str]]:
        """What was registered, and then the lines of the answer to each case."""
        ended = run_child([self.program, self.type, str(milliseconds)], "".join(lines).encode(), 60, self._memory)
        registered, *answers = re.split(r"(?m)^C$", os.fsdecode(ended.stdout))
        if ended.code and not answers:
            raise BrcError(f"the host of {self.folder.given} crashes or hangs as it starts, in a static constructor")
        cases = [answer.split("\n")[:-1] for answer in answers]
        return [[line for line in registered.splitlines() if line.startswith("I ")], *cases]

    def _line(self, call: Call) -> str:
        platform = call.platform
        words: list[object] = [platform.arch, platform.cores, platform.ub, len(call.shapes)]
        for k, (shape, dtype) in enumerate(zip(call.shapes, call.dtypes.inputs)):
            if len(shape) > MOST_RANK:
                raise BrcError(f"rank {len(shape)} is over CANN's limit of {MOST_RANK}")
            values = "x" + value_bytes(self.values[k], dtype, shape).hex() if k in self.values else "-"
            words += [DTYPE_CODES[dtype], len(shape), *shape, values]
        known = call.dtypes, repr(call.attributes)
        if known not in self._endings:
            outputs = [str(DTYPE_CODES[dtype]) for dtype in call.dtypes.outputs]
            pairs = zip(self.definition.attributes, self.attributes(call).values())
            attributes = [_attribute(attribute.kind, value) for attribute, value in pairs]
            self._endings[known] = " ".join([str(len(outputs)), *outputs, str(len(attributes)), *attributes])
        return " ".join(map(str, words)) + f" {self._endings[known]}\n"

    def _tiling(self, call: Call, lines: Sequence[str]) -> Tiling:
        found = [self._fault(line[2:]) for line in lines if line.startswith("F ")]
        faults = tuple({(fault.kind, fault.where): fault for fault in reversed(found)}.values())[::-1]
        self.guesses_shapes |= "G" in lines
        answers = [line for line in lines if line.startswith(("P ", "R ", "U "))]
        if not answers:
            faults = faults or (Fault("no_crash", "crash", self._entry, "the host ends its process"),)
            return Tiling(call, "fault", faults[-1].message, faults=faults)
        tiling = self._answer(call, answers[0])
        for other in answers[1:]:
            faults = faults or self._undefined(tiling, self._answer(call, other[2:]))
        if tiling.status == "planned" and not 1 <= tiling.block_dim <= call.platform.cores:
            faults += (self._bad_launch(tiling, int(answers[0].split()[3])),)
        return replace(tiling, faults=faults) if faults else tiling

    def _answer(self, call: Call, line: str) -> Tiling:
        if line.startswith("R "):
            stage, _, logged = line[2:].partition("\t")
            place, _, text = logged.partition("\t")
            said = f": {text}" if logged else ""
            said += f" ({self._place(place)})" if is_users(place.partition(" ")[2]) else ""
            return Tiling(call, "rejected", f"{_REFUSERS[stage]} refuses it{said}")
        key, blocks, _, sizes, noted, data, *outputs = line.split()[1:]
        shapes = tuple(tuple(map(int, filter(None, word[1:].split(",")))) for word in outputs)
        if any(extent < 0 for shape in shapes for extent in shape):
            return Tiling(call, "rejected", "InferShape leaves the shape of an output unknown")
        sent = bytes.fromhex(data[1:])
        layout = self.layouts.of(int(noted), len(sent))
        local_memory, workspace, *further = sizes.split(",")
        extras = {LOCAL_MEMORY: int(local_memory)} if local_memory else {}
        extras |= {further_workspace(k): int(size) for k, size in enumerate(further, 1)}
        return Tiling(call, "planned", "", shapes, int(key), int(blocks), int(workspace), sent, layout, extras=extras)

    def _undefined(self, first: Tiling, second: Tiling) -> tuple[Fault, ...]:
        """Two runs of one call gave different answers. Padding between fields does not count."""
        if first.status != second.status:
            what, where = "whether the host takes the case", ""
        elif names := [name for name, value in first.plan.items() if repr(second.plan.get(name)) != repr(value)]:
            name = re.sub(r".*\W", "", names[0])
            setters = {"blockDim": "SetBlockDim", "tilingKey": "SetTilingKey"}.get(name, f"set_{name}")
            what, where = f"`{names[0]}`", self.folder.find(rf"(\.|->)({name}\s*=[^=]|{setters}\()", self.chip.arch)
        else:
            return ()
        message = f"{what} differs between two runs: it rests on memory that was never set, or on an earlier call"
        return (Fault("no_undefined_value", "undefined", where or self._entry, message),)

    def _bad_launch(self, tiling: Tiling, set_at: int) -> Fault:
        message = f"blockDim is {tiling.block_dim:,}, but a launch needs from 1 to {tiling.call.platform.cores} cores"
        where = self._first_users([hex(set_at)] if set_at else [])
        return Fault(FITS_CHIP, "too_many_cores" if tiling.block_dim else "no_cores", where, message)

    @cached_property
    def _entry(self) -> str:
        found = self.folder.find(r"\b(Set)?Tiling\s*\(", self.chip.arch)
        return found or self.folder.place(self.sources[0], 1)

    def _fault(self, line: str) -> Fault:
        kind, place, frames, message = line.split("\t", 3)
        where = self._place(place) if is_users(place.partition(" ")[2]) else self._first_users(frames.split())
        if kind == "not_modelled":
            return Fault(_CLAIMS[kind], kind, where, message, "unknown")
        return Fault(_CLAIMS[kind], kind, where, message)

    def _place(self, text: str) -> str:
        line, _, file = text.partition(" ")
        return self.folder.place(file, int(line))

    def _first_users(self, frames: Sequence[str]) -> str:
        """The innermost line of the operator's own code on a stack."""
        # A return address lies just past its call. One in a shared library has no line, and differs in each run.
        addresses = [address - 1 for frame in frames if frame[:2] == "0x" and (address := int(frame, 16)) < 1 << 32]
        if new := [address for address in addresses if address not in self._places]:
            for address, lines in zip(new, places(self.program, new)):
                self._places[address] = next((self.folder.place(*one) for one in lines if is_users(one[0])), "")
        return next(filter(None, map(self._places.get, addresses)), self._entry)


def value_bytes(values: Sequence[Any], dtype: str, shape: Sequence[int]) -> bytes:
    """An input's values as its dtype holds them, repeated to fill its shape as far as a host could want."""
    count = min(int(np.prod(shape, dtype=float)), 4096)
    try:
        if dtype == "bfloat16":
            return np.resize(np.array(values, "<f4"), count).view("<u2")[1::2].tobytes()
        # NumPy has no floats of a byte or less, so their values are given as bits.
        held_as = "uint8" if re.search("float[468](_|$)", dtype) else dtype
        return np.resize(np.array(values).astype(held_as), count).tobytes()
    except (TypeError, ValueError):
        raise BrcError(f"the values {values!r:.60} cannot be given to an input of dtype {dtype}") from None


def _attribute(kind: str, value: Any) -> str:
    if kind == "string":
        return f"v x{value.encode().hex()}00"
    if kind == "list_list_int":
        return " ".join([f"t {len(value)}", *(_attribute("list_int", row) for row in value)])
    if kind in PACKED:
        return "v x" + struct.pack(f"<{PACKED[kind]}", value).hex()
    return f"l {len(value)} x" + struct.pack(f"<{len(value)}{PACKED[kind.removeprefix('list_')]}", *value).hex()
