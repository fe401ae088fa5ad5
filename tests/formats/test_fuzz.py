"""Seeded fuzzing: damaged files never crash a reader, and any suite reads back the same."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brcrules.case import Case
from brcrules.dtypes import DTYPES
from brcrules.errors import BrcError
from brcrules.formats import read_cases, save_cases, write_cases

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=40)
FORMATS = ["jsonl", "ttk", "cann-bench", "cann-bench-csv"]
SUITE = [(Case.of([[4, 3], [3]], "float16", {"n": 1}, "a"), "why"), (Case.of([[1]], "int8"), "")]
TENSOR = {"type": "tensor", "dtype": "fp16", "shape": [2], "range_values": [0, 1]}
SEEDS = [
    *(write_cases(SUITE, format) for format in FORMATS),
    *(json.dumps([{"id": 0, "name": "add", "inputs": [TENSOR, TENSOR]}] * 2, indent=n) for n in (None, 1)),
    'api_name,tensor_view_shapes,tensor_dtypes,output_tensor_indexes\naclnnAbs,"((2,),(2,))",int8,"(-1,)"\n',
]
PIECES = st.sampled_from([*"[](){},:;'\"\n\t -#&*!|\\0", "null", "-1", "1e9", "<<: ", "- ", "[]", "\\ud800", "对"])
EDITS = st.tuples(st.integers(0, 999), st.integers(0, 6), PIECES.map(str.encode) | st.binary(max_size=3))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from([1.5, "fp16", "tensor", "", "2x3"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(list(TENSOR)), inner),
    max_leaves=8,
)
KEYS = st.sampled_from(["id", "shapes", "dtypes", "params", "inputs", "name", "input_shape", "dtype", "case_id"])
TEXT = st.lists(PIECES | st.sampled_from(["| brcrules=", "=", "input_shape"]) | st.text(max_size=2)).map("".join)
CASES = st.builds(
    Case.of,
    st.lists(st.lists(st.integers(0, 1 << 40), min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from([dtype for dtype in DTYPES if "complex" not in dtype]),
    st.dictionaries(TEXT, st.integers(-9, 1 << 40), max_size=1),
    st.integers(-1, 3) | TEXT,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "cases"


def check(path, data):
    path.write_bytes(data)
    try:
        entries = list(read_cases(path))
    except BrcError as error:
        assert str(path) in str(error)
        return
    for entry in entries:
        assert entry.case if entry.status == "ok" else entry.reason.startswith(f"line {entry.line}: ")
        assert entry.reason.isprintable()


@pytest.mark.parametrize("seed", range(len(SEEDS)))
@QUICK
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_damaged_files(path, seed, edits):
    data = SEEDS[seed].encode()
    for place, cut, piece in edits:
        place %= len(data)
        data = data[:place] + piece + data[place + cut :]
    check(path, data)


@QUICK
@given(st.lists(st.dictionaries(KEYS, VALUES), min_size=1, max_size=3))
def test_values_of_any_type(path, objects):
    path.write_text("".join(json.dumps(value) + "\n" for value in objects))
    assert [entry.line for entry in read_cases(path)] == list(range(1, len(objects) + 1))


@QUICK
@given(st.lists(st.tuples(CASES, TEXT), min_size=1, max_size=3), st.sampled_from(FORMATS))
def test_any_suite_reads_back_the_same(path, suite, format):
    for written in save_cases(path, suite, format):
        assert [entry.case for entry in read_cases(written)] == [case for case, _ in suite]
