"""The text of a cell: parsing nested lists without evaluating them, and keeping written text harmless."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import limits
from ..errors import BrcError
from .entry import TOO_BIG, TOO_DEEP

FENCE = "```"  # around text that was pasted from Markdown
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[-+\w.]+|\S""")
_INTEGER = re.compile(r"[-+]?(0|[1-9](_?[0-9])*)")
_CLOSER = {"(": ")", "[": "]"}
# What input methods and word processors type instead; NFKC covers the full-width forms.
_TYPED = str.maketrans("‘’“”【】、−", "''\"\"[],-", "\u200b\ufeff")


def plain(text: str) -> str:
    """Trimmed text with ASCII digits and punctuation."""
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPED)).strip()


def key_of(name: str) -> str:
    """A column or key as the formats spell it: `Input Shape` is `input_shape`."""
    return re.sub(r"[\s-]+", "_", plain(name).lower())


def integer(word: str) -> int | None:
    """The value of a decimal integer. `010` is none: some tools take it for 8 and some for 10."""
    if not _INTEGER.fullmatch(word):
        return None
    if len(word) > limits.INTEGER_BITS or int(word).bit_length() > limits.INTEGER_BITS:
        raise BrcError(TOO_BIG)
    return int(word)


def value_of(row: Mapping[str, Any], column: str) -> Any:
    """A row's value under `column`, with text parsed as a JSON or Python literal. Blank is None."""
    cell = row.get(column)
    if not isinstance(cell, str):
        return cell
    try:
        return parse_cell(cell)
    except BrcError as error:
        raise BrcError(f"cannot read {column} `{cell.strip():.60}`: {error}") from None


def parse_cell(text: str) -> Any:
    """Integers, names and None, in lists. As in Python, `(4)` is 4 and `4, 3` is a list."""
    text = plain(text)
    if text.startswith(("'(", "'[")) and text.endswith((")", "]")):
        text = text[1:]  # a spreadsheet's mark for "this is text"
    if not text:
        return None
    return _items(_TOKEN.findall(text)[::-1], "", 0)


def _items(tokens: list[str], closer: str, depth: int) -> Any:
    """The values up to `closer`. Tokens are taken from the end of the list, and "" stands for the cell's end."""
    if depth > limits.CASE_NESTING:
        raise BrcError(TOO_DEEP)
    items: list[Any] = []
    commas = 0
    while (token := tokens.pop() if tokens else "") != closer:
        if not token:
            raise BrcError(f"`{closer}` is missing")
        if commas == len(items):
            items.append(_items(tokens, _CLOSER[token], depth + 1) if token in _CLOSER else _atom(token))
        elif token == ",":
            commas += 1
        else:
            raise BrcError(f"unexpected `{token:.20}`; a cell holds plain values and is never evaluated")
    return items[0] if len(items) == 1 and not commas and closer != "]" else items


def _atom(token: str) -> str | int | None:
    if len(token) > 1 and token[0] in "'\"":
        return token[1:-1]
    if token.isidentifier():
        return None if token.lower() in ("none", "null") else token
    number = integer(token)
    if number is None:
        raise BrcError(f"`{token:.20}` is not an integer or a name")
    return number


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """A CSV file in which no cell is a formula to a spreadsheet."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([inert(str(row.get(column, ""))) for column in columns] for row in rows)
    return out.getvalue()


def inert(text: str) -> str:
    """Text that starts no formula, also where a spreadsheet splits cells at semicolons."""
    return re.sub(r"""(^|;)(?=[\s"]*[-=+@－＝＋＠])""", r"\1'", text)
