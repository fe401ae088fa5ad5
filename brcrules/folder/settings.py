"""What a team would repeat on every command line, kept in `brcrules.yaml`. docs/check.md describes the file."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml

from ..errors import BrcError, nearest
from ..files import decode_text

SETTINGS_FILE = "brcrules.yaml"
_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Accepted:
    """A finding that the team has read and decided to live with. `where` is a file, or `file:line`."""

    claim: str
    where: str
    reason: str

    def covers(self, claim: str, where: str) -> bool:
        return claim == self.claim and self.where in (where, where.rpartition(":")[0])


@dataclass(frozen=True, kw_only=True)
class FolderSettings:
    """Each field is a key of the file. Paths in the file are relative to it."""

    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    library: tuple[str, ...] = ()
    broadcast: bool = False
    strict: bool = False
    soc: str | None = None
    max_elements: int | None = None
    scalars: tuple[str, ...] = ()  # inputs that always have the shape [1]
    values: Mapping[str, Any] = field(default_factory=dict)  # of inputs whose values the host reads
    attributes: Mapping[str, Any] = field(default_factory=dict)
    golden: str = ""  # `file.py:function`
    preconditions: Mapping[str, str] = field(default_factory=dict)
    invariants: Mapping[str, str] = field(default_factory=dict)
    accepted: tuple[Accepted, ...] = ()
    file: str = ""  # where they were read from; not a key

    def over(self, base: FolderSettings) -> FolderSettings:
        """These settings on top of others: lists are joined, and a single value replaces the other."""
        merged: dict[str, Any] = {}
        for name in (one.name for one in fields(self)):
            mine, theirs = getattr(self, name), getattr(base, name)
            if isinstance(theirs, tuple):
                merged[name] = (*theirs, *([mine] if isinstance(mine, str) else mine))
            elif isinstance(theirs, Mapping):
                merged[name] = {**theirs, **mine}
            else:
                merged[name] = mine or theirs
        return FolderSettings(**merged)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would quietly drop the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_settings(path: Path) -> FolderSettings:
    try:
        with path.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise BrcError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise BrcError(f"{path} is over the limit of 1 MiB for a settings file")
    try:
        # Text that is pasted from a web page has no-break spaces, which YAML takes for letters.
        given = yaml.load(decode_text(data, str(path)).replace("\xa0", " "), _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BrcError(f"{path}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BrcError(f"{path} is not YAML: {error}") from None
    if not isinstance(given, dict):
        raise BrcError(f"{path} must map keys to values, such as `broadcast: true`")
    return anchored(FolderSettings(**_read_keys(given, f"{path}: "), file=str(path)), path.parent)


def _read_keys(given: Mapping[Any, Any], lead: str) -> dict[str, Any]:
    read = {}
    for key, value in given.items():
        name = str(key).replace("-", "_")
        if name not in _READERS:
            raise BrcError(f"{lead}there is no key `{key}`; {nearest(name, _READERS)}")
        try:
            if value is not None:
                read[name] = _READERS[name](value)
        except BrcError as error:
            raise BrcError(f"{lead}`{key}` {error}") from None
    return read


def anchored(settings: FolderSettings, base: Path) -> FolderSettings:
    """The settings with their paths made absolute, since the compiler runs elsewhere."""

    def absolute(path: str | Path) -> str:
        return str((base / Path(path).expanduser()).absolute())

    return replace(
        settings,
        include=tuple(map(absolute, settings.include)),
        library=tuple(map(absolute, settings.library)),
        golden=settings.golden if settings.golden.partition(":")[0] in ("", "numpy") else absolute(settings.golden),
    )


def given_settings(settings: str | Path | FolderSettings | None, options: Mapping[str, Any]) -> FolderSettings:
    """The arguments of a Python call: a settings file to read, and keys of that file."""
    base = settings if isinstance(settings, FolderSettings) else FolderSettings(file=str(settings or ""))
    return FolderSettings(**_read_keys(options, "")).over(base)


def parse_attribute(assignment: str) -> tuple[str, Any]:
    """`NAME=VALUE`, with the value in YAML: `alpha=0.5`, `mode=tanh` or `axes=[0,1]`."""
    name, equals, value = assignment.partition("=")
    with suppress(yaml.YAMLError, ValueError):
        if equals:
            return name.strip(), yaml.safe_load(value) if value else ""
    raise BrcError(f"--attr takes NAME=VALUE, not `{assignment:.60}`")


def parse_count(text: str) -> int:
    """A number of elements, written out or as a power such as `2^31`."""
    if match := re.fullmatch(r"([0-9]{1,19})(?:(?:\^|\*\*)([0-9]{1,2}))?", text.strip()):
        count: int = int(match[1]) ** int(match[2] or 1)
        if 1 <= count <= 1 << 62:
            return count
    raise BrcError(f"must be a number from 1 to 2^62, such as 1000000 or 2^31, not `{text:.60}`")


def _text(value: Any) -> str:
    if not isinstance(value, (str, int, Path)) or isinstance(value, bool):
        raise BrcError("must be text")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, (list, tuple)) else [value]))


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise BrcError("must be true or false")
    return value


def _named(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BrcError("must map names to values")
    return {str(name): item for name, item in value.items()}


def _conditions(value: Any) -> dict[str, str]:
    conditions = _named(value)
    for name, text in conditions.items():
        if not name.isidentifier() or not isinstance(text, str):
            raise BrcError(f"must map names to conditions, such as `not_empty: out.numel > 0`; see `{name}`")
    return conditions


def _accepted(value: Any) -> tuple[Accepted, ...]:
    keys = {"claim", "where", "reason"}
    if not isinstance(value, list) or not all(isinstance(one, dict) and set(one) == keys for one in value):
        raise BrcError("must be a list whose entries each have a `claim`, a `where` and a `reason`")
    return tuple(Accepted(**{key: _text(text) for key, text in one.items()}) for one in value)


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("include", "define", "library", "scalars"), _texts),
    **dict.fromkeys(("broadcast", "strict"), _switch),
    **dict.fromkeys(("soc", "golden"), _text),
    **dict.fromkeys(("values", "attributes"), _named),
    **dict.fromkeys(("preconditions", "invariants"), _conditions),
    "max_elements": lambda value: parse_count(_text(value)),
    "accepted": _accepted,
}
