"""Recognising a case file by its content, and reading it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .. import limits
from ..errors import BrcError
from . import csv_file, json_file
from .entry import Entry
from .source import Source, open_source

_JSON_ARRAY = re.compile(r'\[\s*(\{|\]?$)|\{.*"cases"\s*:\s*\[')
_YAML = re.compile(r"""["']?cases["']?\s*:|-\s+(&\S+\s+)?\{?(operator|case_id|input_shape)\s*:""", re.IGNORECASE)


def read_cases(path: str | Path) -> Iterator[Entry]:
    """An entry for every row of a case file, or of standard input for `-`, in file order.

    A bad row is an entry too. Only a file that cannot be read or recognised raises, once iteration starts.
    """
    with open_source(path) as source:
        entries, limited = _recognise(source)
        for count, entry in enumerate(entries):
            if limited and count == limits.CASE_FILE_ROWS:
                raise BrcError(f"{source.name} is over the limit of {count} rows; JSON Lines has no such limit")
            yield entry


def _recognise(source: Source) -> tuple[Iterator[Entry], bool]:
    """The file's entries, and whether its format is one that is read whole."""
    seen = 0
    in_object = False
    for line in islice(source.peek(), limits.CASE_FILE_ROWS):
        text = line.lstrip("\ufeff").strip()
        is_header = not text.startswith(("{", "[")) and bool(csv_file.delimiter_of(text))
        if not text or text.startswith(json_file.COMMENTS):
            continue
        if is_header:
            return csv_file.read(source.whole(), source.name), True
        # A line such as `{"id": 1,` is a broken line of JSON Lines, unless the next one continues it.
        continues = in_object and text.startswith(('"', "[", "]", "}"))
        if continues or (not seen and _JSON_ARRAY.match(text)):
            return json_file.read_document(source.whole(), source.name), True
        if line.lstrip("\ufeff").startswith("{") and text.endswith("}") or json_file.looks_like_case(text):
            return json_file.read_lines(source.lines()), False
        if _YAML.match(text):
            break
        in_object = not seen and text.startswith("{")
        seen += 1
        if seen > limits.CASE_TITLE_LINES:
            break
    whole = source.whole()
    if not whole.strip():
        raise BrcError(f"{source.name} is empty")
    if re.search(rf"^ *({_YAML.pattern})", whole, re.MULTILINE | re.IGNORECASE):
        from . import yaml_file

        return yaml_file.read(whole), True
    # Only now, since any format may have a comment that lists the columns.
    if any(map(csv_file.delimiter_of, whole.split("\n", limits.CASE_FILE_ROWS))):
        return csv_file.read(whole, source.name), True
    if re.match(r'\s*\{\s*"', whole):
        return json_file.read_document(whole, source.name), True
    raise BrcError(
        f"{source.name} is not a case file, but other text or binary data: expected JSON with `shapes` or ATK's "
        "`inputs`, YAML with `cases:`, or CSV with a column `input_shape`, `input_shapes` or `tensor_view_shapes` "
        f"within {limits.CASE_TITLE_LINES} lines"
    )
