"""Cases in JSON: one on each line, or a document that holds an array or indented objects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from .. import limits
from ..case import Case
from ..errors import BrcError
from ..files import decode_text
from . import atk, cann_bench
from .cells import FENCE, key_of
from .entry import TOO_BIG, TOO_DEEP, Entry, at_line, checked_id, checked_params, unreadable
from .row import read_row

COMMENTS = ("#", "//", FENCE)
_OWN_KEYS = frozenset(("id", "shapes", "dtypes", "params", "soc"))
_CASE_KEY = re.compile(r"""["']\s*(shapes|dtypes|inputs|input_shape|cases)\s*["']\s*:""", re.IGNORECASE)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # how `Source.lines` gives such bytes
_BETWEEN_VALUES = re.compile(rf"[\s,\ufeff]+|({'|'.join(COMMENTS)}).*")
_FIRST_KEY = re.compile(r'\{\s*("\w+")')
_decode = json.JSONDecoder().raw_decode


def looks_like_case(line: str) -> bool:
    """Whether a line is meant as a case of its own, broken or not."""
    return line.startswith("{") and not line.endswith((",", "[", "{", "]")) and bool(_CASE_KEY.search(line))


def read_lines(lines: Iterable[str | None]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield unreadable(number, f"the line is over the limit of {limits.CASE_LINE_CHARS} characters")
            continue
        if not line.isascii() and _NOT_UTF8.search(line):
            try:
                line = decode_text(line.encode("utf-8", "surrogateescape"), "the line")
            except BrcError as error:
                yield unreadable(number, error)
                continue
        line = line.lstrip("\ufeff").strip().rstrip("\x1a")
        if line.startswith(COMMENTS):
            continue
        # Joining two files can leave two cases on one line.
        position = 0
        while position < len(line):
            try:
                value, end = _parse(line, position)
            except BrcError as error:
                yield unreadable(number, error)
                break
            yield _entry(value, number)
            if end == len(line) or not isinstance(value, dict):
                break
            position = _skip(line, end)


def read_document(text: str, name: str) -> Iterator[Entry]:
    """The objects of a document, one at a time, so that each has its line and a broken one spares the others."""
    if "{" in text and not _CASE_KEY.search(text):
        raise BrcError(f"{name} is JSON, but holds no case: no object has `shapes`, or ATK's `inputs`")
    start = end = errors = 0
    line = 1
    in_array = False
    while (following := _skip(text, end)) < len(text):
        line += text.count("\n", start, following)
        start = following
        if text[start] == ("]" if in_array else "["):
            in_array, end = not in_array, start + 1
            continue
        try:
            value, end = _parse(text, start)
        except BrcError as error:
            errors += 1
            if errors > limits.JSON_SYNTAX_ERRORS:
                raise BrcError(f"{name} is over the limit of {limits.JSON_SYNTAX_ERRORS} JSON syntax errors") from None
            resumed = _next_object(text, start)
            yield unreadable(line, error if resumed else f"{error}; no case was found after it")
            if not resumed:
                return
            end = resumed
            continue
        wrapped = value.get("cases") if isinstance(value, dict) and "shapes" not in value else None
        for item in wrapped if isinstance(wrapped, list) else [value]:
            yield _entry(item, line)
    if in_array:
        yield unreadable(line, "the array has no closing `]`; the file may be cut short")


def _skip(text: str, position: int) -> int:
    while gap := _BETWEEN_VALUES.match(text, position):
        position = gap.end()
    return position


def _next_object(text: str, start: int) -> int | None:
    """Where the object after a broken one begins: at the same indent, or else with the same first key."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    if not before.strip():
        found = text.find(f"\n{before}{{", start)
        return None if found < 0 else found + 1 + len(before)
    key = _FIRST_KEY.match(text, start)
    sibling = re.compile(r",\s*(\{)\s*" + (key[1] if key else "")).search(text, start)
    return sibling.start(1) if sibling else None


def _parse(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _decode(text, start)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        raise BrcError(f"not valid JSON: {error.msg.removesuffix(' at')} at {place}") from None
    except RecursionError:
        raise BrcError(TOO_DEEP) from None
    except ValueError:
        raise BrcError(TOO_BIG) from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.CASE_NESTING:
        level = [value]
        for _ in range(limits.CASE_NESTING):
            items = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
            level = [item for item in items if isinstance(item, (list, dict))]
        if level:
            raise BrcError(TOO_DEEP)
    return value, end


def _entry(value: Any, line: int) -> Entry:
    if not isinstance(value, dict):
        return unreadable(line, f"a case must be an object with `shapes` and `dtypes`, not {value!r:.60}")
    if "shapes" not in value:
        keyed = {key_of(key): item for key, item in value.items()}
        if "shapes" not in keyed and ("inputs" in keyed or "input_shape" in keyed):
            return read_row(atk.read if "inputs" in keyed else cann_bench.read, keyed, line)
    extra = {}
    for key in [key for key in value if key not in _OWN_KEYS]:
        own = key.strip().lower()
        if own in _OWN_KEYS and own not in value:
            value[own] = value[key]
        else:
            extra[key] = value[key]
    id = None
    try:
        id = checked_id(value.get("id"))
        if "shapes" not in value or "dtypes" not in value:
            raise BrcError(f"the case has no `{'dtypes' if 'shapes' in value else 'shapes'}`")
        case = Case.of(value["shapes"], value["dtypes"], checked_params(value.get("params")), id, value.get("soc"))
    except BrcError as error:
        return Entry(line, id, None, "error", at_line(line, error), (), None, extra)
    return Entry(line, id, case, "ok", "", (), None, extra)
