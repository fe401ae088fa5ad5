"""What is written reads back the same, and suits the tools it is written for."""

import ast
import csv
import io
import json
from dataclasses import replace

import pytest
import yaml

from brcrules.case import Case
from brcrules.errors import BrcError
from brcrules.formats import notes_on, read_cases, save_cases, write_cases

READABLE = ["jsonl", "ttk", "cann-bench", "cann-bench-csv"]
SUITE = [
    (Case.of([[255, 8193], [8193]], "float16", id="tail"), "one-row tail"),
    (Case.of([[0, 1], [3], [1]], ["uint8", "bool", "float32"], {"coreNum": 3, "on": True}, 7), '=1+1;@x "q"\n对齐'),
    (Case.of([[1 << 33]], "int64", id="=a;-b| brcrules={}"), "| brcrules={"),
    (Case.of([[2]], "int8", id="7"), ""),
]


def read_back(tmp_path, cases, format):
    return [list(read_cases(path)) for path in save_cases(tmp_path / "cases.txt", cases, format)]


@pytest.mark.parametrize("format", READABLE)
def test_cases_read_back_the_same(tmp_path, format):
    for entries in read_back(tmp_path, SUITE, format):
        assert [(e.status, e.case, e.warnings) for e in entries] == [("ok", case, ()) for case, _ in SUITE]


@pytest.mark.parametrize("format", READABLE[1:])
def test_no_cases_read_back_as_none(tmp_path, format):
    assert not any(read_back(tmp_path, [], format))


def test_a_renamed_row_takes_its_new_name(tmp_path):
    path = tmp_path / "cases.yaml"
    path.write_text(write_cases(SUITE[:1], "cann-bench").replace("case_id: 1", "case_id: 9"))
    assert [e.id for e in read_cases(path)] == [9]


@pytest.mark.parametrize("format", ["ttk", "cann-bench-csv"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula(format, delimiter):
    rows = csv.reader(io.StringIO(write_cases(SUITE, format)), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_ttk_rows_are_python_literals_in_the_usual_columns():
    cases = [(Case.of([[4, 1], [], [3]], ["half", "float", "half"]), "a tail"), (Case.of([[], []]), "a tail")]
    first, second = csv.DictReader(io.StringIO(write_cases(cases, "ttk", operator="FloorDiv")))
    assert len(first) == 26 and first["op_name"] == "floor_div"
    assert (first["testcase_name"], second["testcase_name"]) == ("case0001_a_tail", "case0002_a_tail")
    assert ast.literal_eval(first["input_shapes"]) == ((4, 1), (), (3,))
    assert (first["output_shapes"], second["output_shapes"]) == ("((4, 3),)", "((),)")
    assert first["output_dtypes"] == "('float32',)"
    assert all(low > 0 for low, _ in ast.literal_eval(first["input_data_ranges"]))
    assert "('bool',)" in write_cases(cases, "ttk", operator="less_equal")


@pytest.mark.parametrize("name", ["cases.yaml", "cases.csv"])
def test_the_yaml_and_the_csv_of_cann_bench_agree(tmp_path, name):
    as_yaml, as_csv = save_cases(tmp_path / name, SUITE, "cann-bench", operator="floor_div")
    assert (as_yaml.name, as_csv.name) == ("cases.yaml", "cases.csv")
    rows = list(csv.DictReader(io.StringIO(as_csv.read_text("utf-8"))))
    rows = [{k: v if k in ("operator", "note") else json.loads(v) for k, v in row.items()} for row in rows]
    assert rows == yaml.safe_load(as_yaml.read_text("utf-8"))["cases"]
    assert [(row["operator"], row["case_id"]) for row in rows] == [("FloorDiv", n) for n in (1, 2, 3, 4)]


def test_what_cann_bench_cannot_hold_is_told(tmp_path):
    cases = [(Case.of([[], [3]], id="scalar"), ""), (Case.of([[3]], "complex64", id="wave"), "")]
    entries, _ = read_back(tmp_path, cases, "cann-bench")
    assert [e.case for e in entries] == [replace(cases[0][0], shapes=((1,), (3,)))]
    rank, dtype = notes_on(cases, "cann-bench")
    assert "(scalar): rank 0" in rank and "(wave): left out" in dtype
    assert notes_on(cases, "ttk") == notes_on(cases, "jsonl") == []


def test_what_ttk_cannot_run_is_told():
    notes = "\n".join(notes_on([*SUITE, (Case.of([[2], [3]]), "")], "ttk"))
    assert "(7): params" in notes and "30 GiB" in notes and "(5): the shapes do not broadcast" in notes


def test_a_failed_save_changes_nothing(tmp_path):
    (tmp_path / "cases.yaml").write_text("old")
    (tmp_path / "cases.csv").mkdir()
    with pytest.raises(BrcError, match="cannot write .*cases.csv"):
        save_cases(tmp_path / "cases.yaml", SUITE, "cann-bench")
    assert (tmp_path / "cases.yaml").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [("tkk", {}, "did you mean `ttk`"), ("ttk", {"operator": "=A()"}, "must be a name"), ("pytest", {}, "pack")],
)
def test_bad_options(format, options, cause):
    with pytest.raises(BrcError, match=cause):
        write_cases(SUITE, format, **options)


def test_the_pytest_file_holds_the_cases_as_data():
    names = {}
    exec(write_cases(SUITE, "pytest", pack="it's\\a.brc"), names)
    assert names["PACK"] == "it's\\a.brc"
    assert [(Case.of(*p.values[:3]), p.values[3]) for p in names["CASES"]] == [
        (replace(case, id=None), why) for case, why in SUITE
    ]
