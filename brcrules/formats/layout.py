"""How a tiler packs its plan for the kernel. It is data: `NAME.gtest.json` beside the pack `NAME.brc`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import BrcError, nearest
from ..files import RULES, read_json
from ..language.pack import Pack
from ..language.types import WIDTHS

_WORD = 8
_CPP_NAME, _PATH = r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*", r"[\w./+-]+"
_MEMBER = rf"({'|'.join(WIDTHS)})( \w+)?"
# Text stands for a pattern, and a list for any number of such items.
_STRUCT = {"modes": [(int, str)], "whole": bool, "members": [_MEMBER]}
_FILE = {
    **dict.fromkeys(("cores", "ub_bytes", "outputs", "block_count", "mode"), str),
    **{"includes": [_PATH], "compile_info": _CPP_NAME, "notes": [str], "workspaces": [int]},
    **{"keys": [(int, str)], "structs": [_STRUCT]},
}


class Member(NamedTuple):
    field: str  # empty for a member that is no field of the plan
    offset: int
    size: int
    signed: bool


@dataclass(frozen=True)
class Struct:
    members: Sequence[Member]
    whole: bool  # or else only its beginning is known

    def words(self, plan: Mapping[str, Any]) -> list[int]:
        """The struct's bytes as signed 64-bit words. Other members and padding are 0; a last part word is dropped."""
        last, widest = self.members[-1], max(member.size for member in self.members)
        data = bytearray(last.offset + last.size + -(last.offset + last.size) % widest)
        for field, offset, size, _ in self.members:
            data[offset : offset + size] = (plan.get(field, 0) % (1 << 8 * size)).to_bytes(size, "little")
        starts = range(0, len(data) - _WORD + 1, _WORD)
        return [int.from_bytes(data[start : start + _WORD], "little", signed=True) for start in starts]


class Layout:
    """The settings for all packs, then those of each pack that this one extends, then its own."""

    def __init__(self, pack: Pack) -> None:
        self.settings: dict[str, Any] = {}
        for path in [RULES / "gtest.json", *(_beside(source.name) for source in pack.tree.sources)]:
            if path.is_file():
                _check(data := read_json(path), _FILE, str(path))
                self.settings |= data

    def key(self, plan: Mapping[str, Any]) -> int | None:
        keys, mode = self.settings.get("keys", []), plan.get(self.settings.get("mode", ""))
        return keys.index(mode) if mode in keys else None

    def struct(self, plan: Mapping[str, Any]) -> Struct | None:
        """The first that is for the plan's mode, or for any mode, and whose fields the plan has."""
        mode = plan.get(self.settings.get("mode", ""))
        for struct in self.settings.get("structs", ()):
            members = _members(struct.get("members", ()))
            complete = all(isinstance(plan.get(member.field), int) for member in members if member.field)
            if members and complete and mode in struct.get("modes", [mode]):
                return Struct(members, struct.get("whole", False))
        return None


def _beside(source: str) -> Path:
    bundled = RULES / source.removeprefix("rules/")
    return (bundled if source.startswith("rules/") and bundled.is_file() else Path(source)).with_suffix(".gtest.json")


def _members(declared: Sequence[str]) -> list[Member]:
    members, offset = [], 0
    for width, _, field in (text.partition(" ") for text in declared):
        size = int(width[1:]) // 8
        offset += -offset % size  # C aligns each member to its own size
        members.append(Member(field, offset, size, width[0] == "i"))
        offset += size
    return members


def _check(value: Any, form: Any, place: str) -> None:
    if isinstance(form, dict) and isinstance(value, dict):
        for name, item in value.items():
            if name not in form:
                raise BrcError(f"{place}: unknown key `{name}`; {nearest(name, form)}")
            _check(item, form[name], f"{place}: `{name}`")
    elif isinstance(form, list) and isinstance(value, list):
        for item in value:
            _check(item, form[0], place)
    elif isinstance(form, (dict, list)):
        raise BrcError(f"{place} must be {'a list' if isinstance(form, list) else 'an object'}")
    elif not (
        isinstance(value, str) and re.fullmatch(form, value) if isinstance(form, str) else isinstance(value, form)
    ):
        raise BrcError(f"{place} cannot be {value!r:.60}")
