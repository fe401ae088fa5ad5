"""Prints a pack as the host of an operator: a compact struct for the kernel, and a tiling function that fills it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ... import limits
from ...chips import CORES, UB
from ...dtypes import DTYPES
from ...errors import BrcError
from ...language.graph import Node
from ...language.pack import Pack
from ...language.printer import show
from ...language.types import WIDTHS
from . import kinds as K
from .calls import width_type
from .header import as_text, origin_of, planner, tiler_for
from .support import template
from .text import Names, block, comment, guarded, identifier, spaced
from .tiling import TilingStruct, limit_on

_CANN_DTYPES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}  # the others are spelt as ours are
_USUAL_INPUTS = 2


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


@dataclass(frozen=True)
class _Member:
    """One field of the plan, whichever section it comes from."""

    name: str
    type: str
    bytes: int
    extents: tuple[int, ...]
    counted: bool  # a list whose length follows from neither the rank nor the number of inputs
    nodes: tuple[Node, ...]


class OperatorHost:
    """`name` is the operator's, as its definition has it."""

    def __init__(self, pack: Pack, params: Mapping[str, int], name: str, inputs: int | None) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or identifier(name) != name:
            raise BrcError(f"`{name:.60}` cannot name an operator; write one such as `BroadcastAdd`")
        self.pack, self.name = pack, name
        self.inputs = (limit_on(pack, "len(inputs)") or _USUAL_INPUTS) if inputs is None else inputs
        if not 1 <= self.inputs <= limits.INPUTS:
            raise BrcError(f"the number of inputs must be within the limit of 1..{limits.INPUTS}, not {self.inputs}")
        self.rank = limit_on(pack, "out.rank") or limits.RANK
        self.tiler = tiler_for(pack, params)
        self.plan = TilingStruct(self.tiler)
        self.names = Names()
        members = [self._member(field, nodes) for field, nodes in pack.fields.items()]
        # The widest come first, so that there is no padding between them.
        self.members = sorted(members, key=lambda member: -member.bytes)

    def _member(self, field: str, nodes: list[Node]) -> _Member:
        widths = [str(node.decl.width) for node in nodes]
        low, high = (
            pick(WIDTHS.get(width, WIDTHS["i32"])[end] for width in widths) for end, pick in enumerate((min, max))
        )
        fitting = [name for name, (least, most) in WIDTHS.items() if least <= low and high <= most]
        width = widths[0] if len(set(widths)) == 1 else min(fitting, key=lambda name: int(name[1:]))
        kind, counted = K.join(*(self.tiler.values[node.key].kind for node in nodes)), False
        extents: list[int] = []
        while kind.item:
            if not kind.per and extents:
                raise BrcError(f"`{field}` holds lists of varying length, which the kernel's struct cannot; pad them")
            counted = counted or not kind.per
            extents.append(max(1, min(kind.hi, {K.AXES: self.rank, K.INPUTS: self.inputs}.get(kind.capacity, kind.hi))))
            kind = kind.item
        if width in WIDTHS:
            return _Member(
                self.names.claim(field), width_type(width), int(width[1:]) // 8, tuple(extents), counted, tuple(nodes)
            )
        # A name's number means something only here, so it does not pass for the field itself.
        spelt, size, name = ("bool", 1, field) if width == "bool" else ("int32_t", 4, f"{field}Code")
        return _Member(self.names.claim(name), spelt, size, tuple(extents), counted, tuple(nodes))

    def data_header(self) -> str:
        """The struct that goes to the kernel. It is plain, so that the device's compiler takes it too."""
        lines = []
        for member in self.members:
            notes = [node.decl.why for node in member.nodes][:1]
            if member.nodes[0].decl.width == "name":
                notes.append(", ".join(f"{code}: {text}" for code, text in enumerate(self.tiler.symbols)))
            lines += comment("; ".join(filter(None, notes)))
            lines.append(f"{member.type} {member.name}{''.join(f'[{extent}]' for extent in member.extents)};")
        lines += [f"int32_t {member.name}Count;" for member in self.members if member.counted]
        about = "A field that the case's path does not have is zero, and so is the rest of each array."
        struct = block(f"struct {self.name}TilingData", lines or ["int8_t unused;"], "};")
        parts = [comment(origin_of(self.pack, "tiling data"), 116), ["#pragma once"], ["#include <cstdint>"]]
        return as_text(spaced([*parts, [*comment(about), *struct]])) + "\n"

    def source(self) -> str:
        """The file for op_host/."""
        namespace = f"{snake_case(self.name)}_plan"
        # Where axes are dropped or merged, a case may have more of them than the plan.
        raw_rank = limits.RANK if self.pack.prepare.drop_ones or self.pack.prepare.merge else self.rank
        cases = [
            f"case ge::DT_{_CANN_DTYPES.get(name, name.upper())}: return DType::{identifier(name)};" for name in DTYPES
        ]
        told = {CORES: "platform.GetCoreNumAiv()", UB: "static_cast<int64_t>(ubSize)"}
        params = [
            f"params.{self.tiler.params[name]} = {value};" for name, value in told.items() if name in self.pack.params
        ]
        return template(
            "operator.inc",
            planner=planner(self.tiler, self.plan, namespace, raw_rank, self.inputs),
            namespace=namespace,
            name=self.name,
            file=snake_case(self.name),
            cases=_indented(cases, 2),
            copies=_indented([line for member in self.members for line in self._copies(member)], 1),
            params=_indented(params, 1),
            blocks=self._blocks(),
            key=self._launch("tilingKey") or "0",
            workspace=self._launch("workspace") or "platform.GetLibApiWorkSpaceSize()",
        )

    def _copies(self, member: _Member) -> list[str]:
        lines = []
        for node in member.nodes:
            flags, place = self.plan.places[node.key]
            copy = [f"Copy(data.{member.name}, plan.{place});"]
            copy += [f"data.{member.name}Count = static_cast<int32_t>(plan.{place}.size());"] * member.counted
            lines += guarded(f"if (plan.{flags[0]})", copy) if flags else copy
        return lines

    def _launch(self, field: str) -> str:
        found = (one for one in self.members if one.nodes[0].name == field and not one.extents)
        return next((f"data->{one.name}" for one in found), "")

    def _blocks(self) -> str:
        """The field `blockDim`, or else the one that every kernel takes its `cores` from."""
        counts = {
            show(node.expr) for node in self.pack.of_kind("value") if node.name == "cores" and self.pack.in_kernel(node)
        }
        if found := self._launch("blockDim") or len(counts) == 1 and self._launch(counts.pop()):
            return found
        advice = "store it as the field `blockDim`, or let each kernel's `cores` be one and the same field"
        raise BrcError(f"{self.pack.name} does not say how many cores to launch; {advice}")


def _indented(lines: list[str], depth: int) -> str:
    return as_text(["    " * depth + line for line in lines])
