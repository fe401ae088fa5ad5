"""The layout of the tiling data, from the debug information of the compiled host."""

from __future__ import annotations

import json
import math
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..symbolic import terms as T
from ..symbolic.terms import Int
from .child import run_child
from .toolchain import content_hash, stored, tool

_ENTRY = re.compile(r"^ <(\d+)><([0-9a-f]+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)\n((?:    <.*\n)*)", re.M)
_RECORDS = ("structure_type", "class_type", "union_type")
_CODES = {"int": {1: "b", 2: "h", 4: "i", 8: "q"}, "float": {4: "f", 8: "d"}, "bool": {1: "?"}}
_CODES["uint"] = {size: code.upper() for size, code in _CODES["int"].items()}
_OF_ENCODING = {2: "bool", 4: "float", 5: "int", 6: "int"}  # DWARF's; the rest are unsigned


@dataclass(frozen=True)
class TilingField:
    """A number, or an array of numbers. Inside nested structs its name is a path, such as `inner.x` or `rows[1].x`."""

    name: str
    offset: int
    size: int  # of one number
    kind: str  # int, uint, float or bool
    extents: tuple[int, ...] = ()
    bits: tuple[int, ...] = ()  # of a bit field: where it starts in the bytes that hold it, and how wide it is

    def from_bytes(self, parts: Iterable[Int]) -> Int:
        """The value of a bit field, from the bytes that hold it."""
        first, count = self.bits
        whole = T.total(T.mul(part, 1 << 8 * k) for k, part in enumerate(parts))
        half = (self.kind == "int") << count - 1
        return T.sub(T.mod(T.add(T.div(whole, 1 << first), half), 1 << count), half)

    def read(self, data: bytes) -> Any:
        if self.bits:
            return self.from_bytes(data[self.offset : self.offset + self.size])
        numbers: Any = struct.unpack_from(
            f"<{math.prod(self.extents)}{_CODES[self.kind][self.size]}", data, self.offset
        )
        if not self.extents:
            return numbers[0]
        numbers = list(numbers)
        for extent in reversed(self.extents[1:]):
            numbers = [numbers[start : start + extent] for start in range(0, len(numbers), extent)]
        return numbers


@dataclass(frozen=True)
class TilingLayout:
    name: str = ""
    size: int = 0
    fields: tuple[TilingField, ...] = ()

    def read(self, data: bytes) -> dict[str, Any]:
        padded = data.ljust(self.size, b"\0")
        return {one.name: one.read(padded) for one in self.fields}


@dataclass(frozen=True)
class Layouts:
    """Every struct that a host may send."""

    noted: dict[int, TilingLayout]  # by the address of its brc::NoteTiling
    others: list[TilingLayout]  # with "tiling" in their names, for a host that copies the bytes itself
    kernel_structs: str  # the C++ of those declared by BEGIN_TILING_DATA_DEF, which a kernel cannot include

    @property
    def members(self) -> list[TilingField]:
        """Those of every struct that is likely to be sent."""
        return [one for layout in self.noted.values() or self.others for one in layout.fields]

    def of(self, address: int, size: int) -> TilingLayout:
        return self.noted.get(address) or next((one for one in self.others if one.size == size), TilingLayout())


def read_layouts(program: Path) -> Layouts:
    def write(path: Path) -> None:
        dump = run_child([tool("readelf"), "--debug-dump=info", program], cpu_seconds=120, memory=None).stdout
        path.write_text(json.dumps(_DebugInfo(dump.decode(errors="replace")).summary()))

    def layout(name: str, size: int, fields: list[Any]) -> TilingLayout:
        members = (TilingField(a, b, c, d, tuple(extents), tuple(bits)) for a, b, c, d, extents, *bits in fields)
        return TilingLayout(name, size, tuple(members))

    noted, others, structs = json.loads(stored([program, content_hash([__file__])], ".json", write).read_text())
    return Layouts({int(at): layout(*one) for at, one in noted.items()}, [layout(*one) for one in others], structs)


@dataclass
class _Entry:
    tag: str
    text: str  # its attributes, which are parsed only for the few entries that matter
    children: list[_Entry] = field(default_factory=list)

    def get(self, name: str) -> str:
        match = re.search(rf"DW_AT_{name}\s*: (?:\(.*?\): )?(.*)", self.text)
        return match[1].strip() if match else ""

    def number(self, name: str, default: int = 0) -> int:
        words = self.get(name).strip("<>").split()
        return int(words[0], 0) if words else default


class _DebugInfo:
    """The entries that `readelf` prints, as a tree."""

    def __init__(self, dump: str) -> None:
        self.entries: dict[int, _Entry] = {}
        parents: dict[int, _Entry] = {}
        for depth, offset, tag, text in _ENTRY.findall(dump):
            level = int(depth)
            entry = parents[level] = self.entries[int(offset, 16)] = _Entry(tag, text)
            if level:
                parents[level - 1].children.append(entry)

    def summary(self) -> list[Any]:
        noted, others = {}, {}
        declared: dict[str, str] = {}
        for entry in self.entries.values():
            if entry.tag == "subprogram" and "DW_AT_low_pc" in entry.text:
                origin = self.entries.get(entry.number("specification"), entry)
                if "NoteTiling" in origin.text and entry.number("low_pc"):
                    argument = next(child for child in entry.children if child.tag == "formal_parameter")
                    noted[entry.number("low_pc")] = self._layout(self._type_of(self._type_of(argument)))
            elif entry.tag in _RECORDS and entry.children and entry.number("byte_size"):
                if self._is_by_macro(entry):
                    self._declare(entry, declared)
                if "tiling" in entry.get("name").lower() and entry.get("name") not in ("TilingData", "TilingContext"):
                    others[entry.get("name")] = self._layout(entry)
        likeliest = sorted(others.values(), key=lambda layout: "data" not in layout[0].lower())
        return [noted, [layout for layout in likeliest if layout[2]], "".join(declared.values())]

    def _type_of(self, entry: _Entry) -> _Entry:
        found = self.entries.get(entry.number("type"), _Entry("void", ""))
        return self._type_of(found) if found.tag in ("typedef", "const_type", "volatile_type") else found

    def _members(self, record: _Entry) -> list[_Entry]:
        members = (child for child in record.children if child.tag in ("member", "inheritance"))
        return [one for one in members if "DW_AT_declaration" not in one.text]

    def _element(self, member: _Entry) -> tuple[_Entry, list[int]]:
        """A member's type and no extents, or for an array the type of its elements and its extents."""
        kind, extents = self._type_of(member), []
        while kind.tag == "array_type":
            counts = (axis.number("count", axis.number("upper_bound", -1) + 1) for axis in kind.children)
            extents += [count % (1 << 64) for count in counts]  # GCC gives an array of no items the bound 2^64 - 1
            kind = self._type_of(kind)
        return kind, extents

    def _kind(self, number: _Entry) -> str:
        kind = _OF_ENCODING.get(number.number("encoding"), "uint")
        return kind if number.number("byte_size") in _CODES[kind] else "uint"

    def _layout(self, record: _Entry) -> list[Any]:
        return [record.get("name"), record.number("byte_size"), list(self._fields(record, "", 0))]

    def _fields(self, record: _Entry, prefix: str, start: int) -> Iterator[list[Any]]:
        for member in self._members(record):
            name, offset = prefix + member.get("name"), start + member.number("data_member_location")
            kind, extents = self._element(member)
            size = kind.number("byte_size")
            if count := member.number("bit_size"):
                # DWARF counts from the start of the struct, or in its older form from the top of a number.
                old = 8 * (offset - start + member.number("byte_size")) - member.number("bit_offset") - count
                byte, first = divmod(member.number("data_bit_offset", old), 8)
                yield [name, start + byte, (first + count + 7) // 8, self._kind(kind), [], first, count]
            elif kind.tag not in _RECORDS:
                if size in _CODES["uint"] and all(extents):
                    yield [name, offset, size, self._kind(kind), extents]
            elif extents:
                for k in range(math.prod(extents)):
                    yield from self._fields(kind, f"{name}[{k}].", offset + k * size)
            else:
                yield from self._fields(kind, f"{name}." if member.get("name") else prefix, offset)

    def _is_by_macro(self, record: _Entry) -> bool:
        first = record.children[0]
        return first.tag == "inheritance" and self._type_of(first).get("name").startswith("MacroTiling<")

    def _declare(self, record: _Entry, declared: dict[str, str]) -> None:
        """Add the record's C++, after that of the records inside it."""
        lines = []
        for member in self._members(record):
            kind, extents = self._element(member)
            if member.tag == "inheritance":
                continue
            if kind.tag in _RECORDS:
                self._declare(kind, declared)
                spelt = kind.get("name")
            else:
                bits, number = 8 * kind.number("byte_size"), self._kind(kind)
                spelt = {"bool": "bool", "float": "float" if bits == 32 else "double"}.get(number, f"{number}{bits}_t")
            lines.append(f"    {spelt} {member.get('name')}{''.join(f'[{extent}]' for extent in extents)};\n")
        aligned = "alignas(8) " if self._is_by_macro(record) else ""
        declared.setdefault(record.get("name"), f"struct {aligned}{record.get('name')} {{\n{''.join(lines)}}};\n")
