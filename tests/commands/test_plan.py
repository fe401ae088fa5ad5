"""Planning a file of cases."""

import json
import os
import random
import subprocess
import sys

import pytest
from quick import invoke
from random_packs import random_case
from support import cli, shared

from brcrules import BrcError, Case, load, operator, plan, plan_file
from brcrules.case import broadcast_shape
from brcrules.formats import read_cases, write_cases
from brcrules.planning import chunks

MIXED = """\
{"id": "a", "shapes": [[255, 8193], [8193]], "dtypes": ["fp16", "fp16"]}
{"id": "b", "shapes": [[3]], "dtypes": ["float61"]}

{"id": "c", "shapes": [[3], [4]], "dtypes": ["int8", "int8"]}
{"shapes": [[1353729]], "dtypes": ["int8"], "params": {"coreNum": 3}}
{"id": "e\\u001b", "shapes": [[3]], "dtypes": ["int8"], "params": {"cores": 3}}
"""


def test_every_row_comes_back_in_order_with_its_line():
    result = cli(
        "plan",
        "guide",
        "-",
        "--json",
        "--set",
        "coreNum=7",
        stdin=MIXED,
        env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
    )
    rows = list(map(json.loads, result.stdout.splitlines()))
    assert [(row.get("id"), row["line"], row["status"]) for row in rows] == [
        ("a", 1, "planned"),
        ("b", 2, "error"),
        ("c", 4, "rejected"),
        (None, 5, "planned"),
        ("e\x1b", 6, "error"),
    ]
    assert (rows[0]["plan"]["blockNum"], rows[3]["plan"]["blockNum"]) == (7, 3)
    assert result.returncode == 1 and " numpy\n" not in result.stderr


def test_the_table():
    result = invoke("plan", "guide", "-", stdin=MIXED)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[1] == "a 255x8193 8193 float16 planned multi_dim, whole_rows, no_broadcast, nddma"
    assert "brcMode=[0,1]" in lines[2] and "unknown dtype `float61`" in lines[3] and "\x1b" not in result.stdout
    assert result.stderr == "5 cases: 2 planned, 1 rejected, 2 error\n"


def test_skipped_rows_and_warnings_leave_the_status_alone():
    text = (
        "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,is_enabled\n"
        'off,Mul,"((2,),(2,))","(\'int8\',)","((2,),)",0\n'
        'odd,Mul,"((2,),(2,))","(\'int8\',)","((5,),)",1\n'
    )
    result = invoke("plan", "guide", "-", "--json", stdin=text)
    off, odd = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, off["id"], off["status"], odd["status"]) == (0, "off", "skipped", "planned")
    assert result.stderr == f"warning: {odd['warnings'][0]}\n"


def test_a_missing_file():
    result = invoke("plan", "guide", "nowhere.csv")
    assert (result.returncode, result.stdout) == (2, "") and "nowhere.csv" in result.stderr


def test_dtypes_that_the_operator_lacks_spoil_only_their_row(tmp_path):
    (path := tmp_path / "cases.jsonl").write_text(MIXED)
    rows = list(plan_file(load("atvoss"), path, operator=operator("maximum")))
    assert rows[0].status == "planned" and "line 5: maximum does not take" in rows[3].reason


def test_a_long_file_gives_the_rows_of_plan(tmp_path):
    pack, rng = load("starter"), random.Random(0)
    cases = [random_case(rng, pack, 2, 2) for _ in range(700)]
    (path := tmp_path / "cases.jsonl").write_text("".join(json.dumps(c.to_json()) + "\n{}\n" for c in cases))
    rows = [row.to_json() for row in plan_file(pack, path)]
    assert [row.pop("line") for row in rows] == list(range(1, 1401))
    assert rows[::2] == [plan(pack, case).to_json() for case in cases]


def test_rows_read_before_a_file_goes_bad_are_not_lost():
    def items():
        yield from range(3)
        raise BrcError("cut short")

    pieces = chunks(items(), 2)
    assert [next(pieces), next(pieces)] == [[0, 1], [2]]
    with pytest.raises(BrcError):
        next(pieces)


def test_a_closed_pipe(tmp_path):
    (path := tmp_path / "cases.jsonl").write_text(MIXED * 500)
    command = [sys.executable, "-m", "brcrules", "plan", "guide", path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_cann_benchs_maximum():
    rows = plan_file(load("guide"), shared("cases/cann-bench/maximum.csv"))
    assert [row.case.id for row in rows if not row.ok] == [2, 3, 8, 14, 15, 16]


@pytest.mark.slow
def test_every_real_row_that_broadcasts_is_planned():
    pack = load("guide")
    for path in shared("cases").glob("*/*"):
        for entry, row in zip(read_cases(path), plan_file(pack, path), strict=True):
            try:
                out = broadcast_shape(entry.case.shapes) if entry.status == "ok" else None
            except BrcError:
                out = None
            ordinary = out is not None and 0 not in out and len(out) <= 8
            assert row.status == "planned" if ordinary else row.reason or row.broken_assumptions, (path, row)


def test_the_pytest_file_runs_and_fails_on_a_fault(tmp_path):
    suite = [(Case.of([[3], [1]], id="fine"), "small"), (Case.of([[1353729], [1]], id="overrun"), "65 tiles")]
    (tmp_path / "test_cases.py").write_text(write_cases(suite, "pytest", pack="guide"))
    result = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 1 passed" in result.stdout and "test_case[overrun]" in result.stdout
