"""A module's debug information: lines, and the names and types of variables."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cached_property

from .run import Place

_ENTRY = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
USER, STAND_IN, SYSTEM = "user", "stand-in", "system"  # whose code a file is


class DebugInfo:
    """`owner` says whose code a path is, and `shown` how a report writes it."""

    def __init__(self, text: str, owner: Callable[[str], str], shown: Callable[[str], str]) -> None:
        self._text, self._owner, self._shown = text, owner, shown
        self._nodes: dict[str, dict[str, str]] = {}
        self._files: dict[str, tuple[str, str, str]] = {}

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def _line(self, reference: str) -> str:
        return self._lines[int(reference[1:])].partition(" = ")[2]  # nodes are numbered in the order of their lines

    def node(self, reference: str) -> dict[str, str]:
        if reference not in self._nodes:
            self._nodes[reference] = {key: value.strip('"') for key, value in _ENTRY.findall(self._line(reference))}
        return self._nodes[reference]

    def items(self, reference: str) -> list[str]:
        return re.findall(r"!\d+|null", self._line(reference))

    def _file(self, reference: str) -> tuple[str, str, str]:
        """The path, owner and shown name of the file that a node lies in."""
        node = self.node(reference)
        while "file" not in node:
            node = self.node(node["scope"])
        if (file := node["file"]) not in self._files:
            entry = self.node(file)
            raw = os.path.join(entry.get("directory", ""), entry["filename"]).encode("latin-1")
            unescaped = re.sub(rb"\\([0-9A-F]{2})", lambda match: bytes([int(match[1], 16)]), raw)
            path = os.path.normpath(os.fsdecode(unescaped))
            self._files[file] = path, self._owner(path), self._shown(path)
        return self._files[file]

    def path(self, reference: str) -> str:
        return self._file(reference)[0]

    def owner(self, reference: str) -> str:
        return self._file(reference)[1]

    def place(self, reference: str) -> Place:
        node = self.node(reference)
        while node.get("line", "0") == "0" and "scope" in node:  # code that the compiler made has no line
            node = self.node(node["scope"])
        return Place(self._file(reference)[2], int(node.get("line", 0)))

    @cached_property
    def member_names(self) -> frozenset[str]:
        return frozenset(re.findall(r'DW_TAG_member, name: "(\w+)"', self._text))

    def underlying(self, reference: str) -> dict[str, str]:
        """A type without its typedefs and qualifiers; for an enum or a reference, the type behind it."""
        node = self.node(reference)
        while node.get("baseType", "null") != "null" and node["tag"] not in (
            "DW_TAG_array_type",
            "DW_TAG_pointer_type",
        ):
            node = self.node(node["baseType"])
        return node

    def number_kind(self, reference: str) -> str:
        node = self.underlying(reference)
        encoding = node.get("encoding", "")
        if not encoding:
            return "pointer" if node.get("tag") == "DW_TAG_pointer_type" else ""
        return "float" if "float" in encoding else "signed" if "_signed" in encoding else "unsigned"


class Site:
    """The source position of an instruction, looked up only if it is asked for."""

    def __init__(self, debug: DebugInfo, reference: str) -> None:
        self.debug, self.reference = debug, reference

    @cached_property
    def place(self) -> Place:
        return self.debug.place(self.reference)

    @property
    def column(self) -> int:
        return int(self.debug.node(self.reference).get("column", 0))
