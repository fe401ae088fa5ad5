"""Files of cann-bench and ops-math, read with the row counts that their index gives."""

import re

from support import shared

from brcrules.case import broadcast_shape
from brcrules.errors import BrcError
from brcrules.formats import read_cases


def is_ordinary(entry):
    """Read with nothing to remark, and a NumPy broadcast of real numbers."""
    if entry.status != "ok" or any("complex" in dtype for dtype in entry.case.dtypes):
        return False
    try:
        broadcast_shape(entry.case.shapes)
    except BrcError:
        return False
    # The index counts a row of `Scale` as ordinary when its shapes happen to fit.
    return not entry.warnings or entry.operator == "Scale"


def test_row_counts():
    folder = shared("cases")
    index = re.findall(r"^\| `(\S+)` \| (\d+) \| (\d+|-) \|", (folder / "README.md").read_text(), re.MULTILINE)
    assert len(index) == len(list(folder.glob("*/*")))
    for name, rows, ordinary in index:
        entries = list(read_cases(folder / name))
        assert len(entries) == int(rows), name
        assert ordinary == "-" or sum(map(is_ordinary, entries)) == int(ordinary), name
        assert all(e.status == "ok" or e.reason.startswith(f"line {e.line}: ") for e in entries), name


def test_the_yaml_and_the_csv_agree():
    as_yaml, as_csv = (read_cases(shared(f"cases/cann-bench/maximum.{suffix}")) for suffix in ("yaml", "csv"))
    assert [e.case for e in as_yaml] == [e.case for e in as_csv]
