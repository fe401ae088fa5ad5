"""cann-bench's YAML, parsed a case at a time, so that a syntax error spares the other cases.

Values are built from the parser's events: no tag constructs anything, and aliases are counted as they expand.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from .. import limits
from ..errors import BrcError
from . import cann_bench
from .cells import FENCE, integer, key_of
from .entry import TOO_DEEP, Entry, unreadable
from .row import read_row

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ITEM = re.compile(r"( *)-(\s|$)")
_OPEN_KEY = re.compile(r"""\s*["']?([\w-]+)["']?\s*:\s*(&\S+\s*)?(#.*)?$""")
_SILENT = re.compile(rf"\s*(#|$)|%|{FENCE}|(---|\.\.\.)\s*(#|$)")


class _YamlNode(NamedTuple):
    value: Any
    size: int
    depth: int


def read(text: str) -> Iterator[Entry]:
    builder = _Builder()
    for line, piece, is_case in _pieces(text):
        try:
            value = builder.build(piece)
        except BrcError as error:
            yield unreadable(line, error)
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
            where = f" at line {line + mark.line}" if mark else ""
            yield unreadable(line, f"not valid YAML: {problem or str(error).splitlines()[0]}{where}")
        else:
            for item in _cases_in(value, is_case):
                if isinstance(item, dict):
                    yield read_row(cann_bench.read, item, line)
                else:
                    yield unreadable(line, f"a case must be a map with `input_shape` and `dtype`, not {item!r:.60}")


def _cases_in(value: Any, is_case: bool) -> list[Any]:
    """Outside the list of cases, keys other than `cases` only hold anchors or a title."""
    if isinstance(value, dict) and not is_case and "input_shape" not in value:
        value = value.get("cases") or []
    elif isinstance(value, list) and not is_case:
        return value
    return value if isinstance(value, list) else [value]


def _pieces(text: str) -> Iterator[tuple[int, str, bool]]:
    """The text cut before each case and each top-level key: the first line, the piece, and whether it is a case."""
    piece: list[str] = []
    first, is_case = 1, False
    in_cases, indent = True, None
    for number, line in enumerate(io.StringIO(text), 1):
        line = line.lstrip("\ufeff")
        if _SILENT.match(line):
            if piece:
                piece.append(line if line[:1] == " " else "\n")
            continue
        item = _ITEM.match(line)
        key = _OPEN_KEY.match(line) if not piece or line[0] not in " \t" else None
        starts_case = False
        if item and in_cases:
            indent = len(item[1]) if indent is None else indent
            starts_case = len(item[1]) <= indent
        # A key of a case that lost its indent does not end the list.
        elif key and key_of(key[1]) not in cann_bench.COLUMNS:
            in_cases, indent = key_of(key[1]) == "cases", None
        if starts_case or not piece or not (item or line[0] in " \t]}{"):
            if piece:
                yield first, "".join(piece), is_case
            piece, first, is_case = [], number, starts_case
        piece.append(line)
    if piece:
        yield first, "".join(piece), is_case


class _Builder:
    """Builds the pieces of one file, which share their anchors."""

    def __init__(self) -> None:
        self._anchors: dict[str, _YamlNode] = {}
        self._expanded = 0

    def build(self, text: str) -> Any:
        if len(text) > limits.CASE_LINE_CHARS:
            raise BrcError(f"the case is over the limit of {limits.CASE_LINE_CHARS} characters")
        events = yaml.parse(text, Loader=_LOADER)
        values = [self._node(event, events, 0).value for event in events if isinstance(event, yaml.NodeEvent)]
        return values[0] if len(values) == 1 else values

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> _YamlNode:
        if isinstance(event, yaml.AliasEvent):
            return self._expand(str(event.anchor), depth)
        if depth > limits.CASE_NESTING:
            raise BrcError(TOO_DEEP)
        if isinstance(event, yaml.ScalarEvent):
            node = _YamlNode(event.value if event.style else _scalar(event.value), 1 + len(event.value), 0)
        else:
            children = []
            while not isinstance(child := next(events), yaml.CollectionEndEvent):
                children.append(self._node(child, events, depth + 1))
            values = [child.value for child in children]
            node = _YamlNode(
                values if isinstance(event, yaml.SequenceStartEvent) else _mapping(values),
                1 + sum(child.size for child in children),
                1 + max((child.depth for child in children), default=0),
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _expand(self, anchor: str, depth: int) -> _YamlNode:
        if anchor not in self._anchors:
            raise BrcError(f"the alias `*{anchor:.60}` has no anchor before it")
        node = self._anchors[anchor]
        if depth + node.depth > limits.CASE_NESTING:
            raise BrcError(TOO_DEEP)
        if self._expanded + node.size > limits.YAML_ALIAS_CHARS:
            raise BrcError(f"aliases expand past the limit of {limits.YAML_ALIAS_CHARS} characters")
        self._expanded += node.size
        return node


def _scalar(text: str) -> str | int | None:
    """An unquoted scalar. No case needs floats or booleans, so they stay text."""
    if text.lower() in ("", "~", "null", "none"):
        return None
    number = integer(text)
    return text if number is None else number


def _mapping(items: list[Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for written, value in zip(items[::2], items[1::2]):
        key = key_of(str(written))
        if key == "<<":
            for base in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(base, dict):
                    raise BrcError("`<<` can only merge maps")
                merged |= base
        elif key in own and key in cann_bench.COLUMNS:
            raise BrcError(f"`{key}` appears twice in one case; is a `-` missing?")
        else:
            own[key] = value
    return merged | own
