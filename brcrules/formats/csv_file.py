"""Cases in a CSV table: finding its header and delimiter, and splitting its rows."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator

from .. import limits
from ..errors import BrcError
from . import cann_bench, ttk
from .cells import FENCE, key_of
from .entry import Entry, at_line, unreadable
from .row import RowReader, read_row

# The column of shapes tells the layout. Beside it stand the column of dtypes and the reader.
_LAYOUTS: dict[str, tuple[str, RowReader]] = {
    "input_shapes": ("input_dtypes", ttk.read_kernel),
    "tensor_view_shapes": ("tensor_dtypes", ttk.read_aclnn),
    "input_shape": ("dtype", cann_bench.read),
    "stc_inputs": ("", ttk.refuse_old),
    "dyn_inputs": ("", ttk.refuse_old),
}
_KNOWN = (*ttk.COLUMNS, *ttk.ACLNN_COLUMNS, *cann_bench.COLUMNS, *_LAYOUTS)
_SPELLINGS = {column.replace("_", ""): column for column in _KNOWN}
_MAY_BE_HEADER = re.compile(r"(input|view)[ _-]?shape|(stc|dyn)[ _-]?inputs", re.IGNORECASE)
_LONG_CELL = f"a cell is over the limit of {limits.CASE_CELL_CHARS} characters"


def delimiter_of(line: str) -> str | None:
    """The delimiter, if the line is a header: it names a column of shapes and another known column."""
    if len(line) <= limits.CASE_LINE_CHARS and _MAY_BE_HEADER.search(line):
        for delimiter in ",;\t|，":
            columns = set(_columns(line, delimiter)) - {""}
            if len(columns) > 1 and not columns.isdisjoint(_LAYOUTS):
                return delimiter
    return None


def read(text: str, name: str) -> Iterator[Entry]:
    if text.count("\n") > limits.CASE_FILE_ROWS + limits.CASE_TITLE_LINES:
        raise BrcError(f"{name} is over the limit of {limits.CASE_FILE_ROWS} rows; JSON Lines has no such limit")
    lines = text.split("\n")
    columns: list[str] = []
    delimiter = ""
    position = 0
    while position < len(lines):
        line, number = lines[position], position + 1
        position += 1
        # A header can come again, where files were joined.
        if not (columns and line.startswith("#")) and (found := delimiter_of(line)):
            delimiter, columns = found, _columns(line, found)
            reader = _reader(columns, f"{name}, line {number}")
        elif columns and line.strip() and not line.startswith(FENCE):
            try:
                cells, position = _record(lines, number - 1, delimiter, len(columns))
            except BrcError as error:
                yield unreadable(number, error)
                continue
            if line.startswith("#") and (columns[0] or len(cells) < len(columns)):
                yield Entry(number, status="skipped", reason=at_line(number, "the row is commented out"))
            elif any(cells):
                yield read_row(reader, dict(zip(columns, cells)), number)


def _columns(line: str, delimiter: str) -> list[str]:
    """A header's columns, with "" for each unknown one."""
    cells = line.split(delimiter) if '"' not in line else _split(line, delimiter)
    return [_SPELLINGS.get(key_of(cell).strip("#'\"").replace("_", ""), "") for cell in cells]


def _reader(columns: list[str], place: str) -> RowReader:
    if len(columns) > limits.CASE_COLUMNS:
        raise BrcError(f"{place}: {len(columns)} columns are over the limit of {limits.CASE_COLUMNS}")
    for column in _SPELLINGS.values():
        if columns.count(column) > 1:
            raise BrcError(f"{place}: the column `{column}` appears twice")
    dtypes, reader = next(layout for shapes, layout in _LAYOUTS.items() if shapes in columns)
    if dtypes and dtypes not in columns:
        raise BrcError(f"{place}: the header has no column `{dtypes}`")
    return reader


def _split(line: str, delimiter: str) -> list[str]:
    """One line's cells, however they are quoted or padded; none if one is too long."""
    padding = " " if delimiter == "\t" else " \t"
    line = re.sub(f'(?<={re.escape(delimiter)})[{padding}\xa0\u3000]+(?=")', "", line)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _record(lines: list[str], first: int, delimiter: str, width: int) -> tuple[list[str], int]:
    """The trimmed cells of the row that starts at `first`, and where the next row starts."""
    line = lines[first]
    if len(line) > limits.CASE_LINE_CHARS:
        raise BrcError(f"the line is over the limit of {limits.CASE_LINE_CHARS} characters")
    if "\0" in line:
        raise BrcError("the row holds a zero byte")
    cells, end = _split(line, delimiter), first + 1
    if not cells:
        raise BrcError(_LONG_CELL)
    if line.count('"') % 2:
        # Either a cell holds a line break, or a stray quote is about to swallow the rows below.
        below = (part + "\n" for part in lines[first : first + limits.CASE_ROW_LINES])
        reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            whole = next(reader)
        except csv.Error:
            raise BrcError(
                f'a quote (") is not closed at the end of a cell within {limits.CASE_ROW_LINES} lines'
            ) from None
        if reader.line_num > 1 and len(cells) >= width <= len(_split(lines[end], delimiter)):
            raise BrcError('a quote (") is not closed')
        cells, end = whole, first + reader.line_num
    if max(map(len, cells)) > limits.CASE_CELL_CHARS:
        raise BrcError(_LONG_CELL)
    return [cell.strip() for cell in cells], end
