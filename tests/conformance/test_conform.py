"""`conform` on recorded files, on the C++ example, and on tilers that misbehave."""

import json
import shutil
import subprocess
import sys
import time
from itertools import islice
from math import prod
from pathlib import Path

import pytest
from quick import invoke
from support import ROOT, shared, write_pack

from brcrules import BrcError, Space, conform, limits, load, operator, plan
from brcrules.case import broadcast_shape
from brcrules.conformance.cases import random_cases, simpler_cases

PACK = """
cores = param(4, within=(1, 8))
width = param(len(inputs) + 1)
too_deep = reject(when=out.rank > 3)
share: i64 = cdiv(length, cores)
length: i64 = out.numel * width
"""
TILER = """
import json, os, sys, time
from math import prod
{before}
for number, line in enumerate({lines}):
    case = json.loads(line)
    rank = max(1, *map(len, case["shapes"]))
    columns = zip(*([1] * (rank - len(shape)) + shape for shape in case["shapes"]))
    n = prod(0 if 0 in column else max(column) for column in columns)
    length = n * case["params"]["width"]
    answer = {{"share": -(-length // case["params"]["cores"]), "length": length}}
    if rank > 3:
        answer = {{"rejected": True}}
    {fault}
    print(json.dumps(answer), flush={flush})
{after}
"""
STYLES = {
    "flushing": {"flush": True},
    "buffered": {},
    "reading all first": {"lines": "sys.stdin.readlines()"},
}
SPACE = Space(rank=(1, 4), inputs=2, dtypes=["float16"], max_elements=10000)


@pytest.fixture
def pack(tmp_path):
    return load(write_pack(tmp_path, PACK))


@pytest.fixture
def ask(tmp_path, pack):
    def run(timeout=20, ignore=(), **parts):
        script = tmp_path / "tiler.py"
        defaults = {"before": "", "lines": "sys.stdin", "fault": "", "flush": False, "after": ""}
        script.write_text(TILER.format(**defaults | parts))
        command = [sys.executable, "-I", "-S", str(script)]
        return conform(pack, run=command, space=SPACE, max_cases=40, timeout=timeout, ignore=ignore)

    return run


def numel(case):
    return prod(broadcast_shape(case.shapes))


@pytest.mark.parametrize("style", STYLES)
def test_a_right_tiler_passes(ask, style):
    assert ask(**STYLES[style]).to_json() == {"cases": 40, "mismatches": [], "not_compared": []}


def test_a_mismatch_is_shrunk_and_explained_at_its_first_field(ask):
    (mismatch,) = ask(fault="if n > 100 and rank < 4: answer = {'share': -1, 'length': length + 1}").mismatches
    assert (mismatch.field, mismatch.expected, mismatch.found, mismatch.also) == ("length", 303, 304, ("share",))
    assert numel(mismatch.case) == 101 and mismatch.case.params == {"cores": 4, "width": 3}
    assert "length = out.numel * width = 101 * 3 = 303" in mismatch.explanation


@pytest.mark.slow
@pytest.mark.parametrize(
    ("style", "fault", "kind", "says"),
    [
        ("buffered", "print('oops', file=sys.stderr); os._exit(3)", "crash", "status 3; it said 'oops'"),
        ("flushing", "os.kill(os.getpid(), 9)", "crash", "SIGKILL"),
        ("reading all first", "print('debug')", "rubbish", "'debug'"),
        ("flushing", "print('{}')", "rubbish", "more answers"),
        ("buffered", "continue", "no_answer", "without an answer"),
    ],
)
def test_a_failure_is_reported_with_its_case(ask, style, fault, kind, says):
    (mismatch,) = ask(fault=f"if rank == 4: {fault}", **STYLES[style]).mismatches
    assert mismatch.kind == kind and says in mismatch.message
    assert len(broadcast_shape(mismatch.case.shapes)) == 4 and numel(mismatch.case) <= 1


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("answer = {}", "empty"),
        ("answer = {'rejected': False}", "empty"),
        ("answer = {'lenght': length}", "unknown_field"),
        ("answer = {'rejected': True}", "status"),
        ("answer = {'length': length}", "status"),
        ("answer = {**answer, 'length': str(length)}", "field"),
        ("if n > 1: answer.pop('share', 0)", "field"),
        ("answer = [1]", "rubbish"),
        ("print('[' * 100000)", "rubbish"),
        ("sys.stdout.write('x' * 3000000)", "rubbish"),
    ],
)
def test_answers_that_are_no_pass(ask, monkeypatch, fault, kind):
    monkeypatch.setattr(limits, "SHRINK_SECONDS", 0)
    assert [mismatch.kind for mismatch in ask(fault=fault).mismatches] == [kind]


def test_fields_left_out_or_ignored(ask):
    result = ask(fault="answer.pop('share', 0); answer['key'] = 8", ignore=["key"])
    assert result.ok and result.not_compared == ("share",)


@pytest.mark.slow
def test_a_failure_that_needs_earlier_cases(ask):
    (mismatch,) = ask(fault="if number == 30: sys.exit(1)", flush=True, lines="sys.stdin").mismatches[-1:]
    assert mismatch.kind == "crash" and "none of them alone" in mismatch.message


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize("hangs", [True, False])
def test_nothing_is_left_running(ask, tmp_path, hangs):
    pids = tmp_path / "pids"
    before = f"if not (child := os.fork()): time.sleep(60); os._exit(0)\nprint(child, file=open({str(pids)!r}, 'a'))"
    result = ask(
        timeout=1 if hangs else 20, before=before, fault=f"if rank == 4 and {hangs}: time.sleep(60)", flush=True
    )
    assert [(m.kind, len(broadcast_shape(m.case.shapes))) for m in result.mismatches] == [("hang", 4)] * hangs
    deadline = time.monotonic() + 5
    while any(map(is_running, pids.read_text().split())):
        assert time.monotonic() < deadline


def test_a_tiler_that_cannot_start(pack):
    for command in ("./no-such-tiler", ["./no-such-tiler"], " "):
        with pytest.raises(BrcError, match="cannot run|is empty"):
            conform(pack, run=command, space=SPACE, max_cases=5)


def record(tmp_path, *lines):
    path = tmp_path / "recorded.jsonl"
    path.write_text("".join(json.dumps({"shapes": [[5]], "dtypes": ["int8"], **line}) + "\n" for line in lines))
    return path


def test_recorded_lines(pack, tmp_path):
    path = record(
        tmp_path,
        {"expect": {"length": 10, "share": 3}},
        {"expect": {"length": 10, "share": 2}},
        {"expect": {"rejected": True}},
        {"expect": {"rejected": True}, "shapes": [[2], [3]]},
        {"expect": {}},
        {},
        {"expect": {"length": 10}, "params": {"cores": 0}},
        {"expect": {"length": 10}, "shapes": "five"},
    )
    result = conform(pack, path)
    kinds = {2: "field", 3: "status", 5: "empty", 6: "empty", 7: "error", 8: "error"}
    assert result.cases == 8 and {mismatch.line: mismatch.kind for mismatch in result.mismatches} == kinds
    with pytest.raises(BrcError, match="no recorded results"):
        conform(pack, record(tmp_path, {}))


@pytest.mark.slow
def test_the_golden_file():
    result = conform(load("atvoss"), ROOT / "tests" / "golden" / "atvoss.jsonl")
    assert result.to_json() == {"cases": 1200, "mismatches": [], "not_compared": []}


def test_upstream_unit_tests():
    result = conform(load("atvoss"), shared("golden/atvoss-unit-tests.jsonl"))
    assert result.ok and result.cases == 90


def test_command(tmp_path):
    pack, path = write_pack(tmp_path, PACK), record(tmp_path, {"expect": {"length": 10, "share": 2}})
    wrong = invoke("conform", pack, path)
    assert wrong.returncode == 1 and "share = cdiv(length, cores) = cdiv(10, 4) = 3" in wrong.stdout
    right = invoke("conform", pack, path, "--set", "cores=5", "--json")
    assert right.returncode == 0 and json.loads(right.stdout)["mismatches"] == []
    live = invoke("conform", pack, path, "--run", f"'{sys.executable}' -m brcrules plan '{pack}' - --json")
    assert live.returncode == 0 and "1 case, no mismatch" in live.stdout
    assert invoke("conform", pack).returncode == 2


@pytest.mark.parametrize(
    "space",
    [
        Space(rank=(2, 3), inputs=(2, 3), dtypes=["int8", "int64"], params={"coreNum": (2, 5)}, max_elements=999),
        Space(operator=operator("add"), rank=(2, 3), params={"coreNum": (2, 5)}, max_elements=999),
    ],
)
def test_random_and_simpler_cases_stay_in_the_space(space):
    pack = load("atvoss")
    for start in islice(random_cases(pack, space, 0), 40):
        assert plan(pack, start).status != "error"
        for case in [start, *simpler_cases(pack, space, start)]:
            out = broadcast_shape(case.shapes)
            assert 2 <= len(out) <= 3 and 2 <= len(case.shapes) <= 3 and prod(max(n, 1) for n in out) <= 999
            assert 2 <= case.params["coreNum"] <= 5 and set(case.dtypes) <= set(space.dtypes)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("", "", None),
        ("out[axis] <= t.elemNum", "out[axis] < t.elemNum", "ubSplitAxis"),
    ],
)
def test_the_example_conforms_until_one_character_changes(tmp_path, old, new, field):
    source = (ROOT / "docs" / "examples" / "big_small_tiler.cpp").read_text()
    assert old in source
    build = ["c++", "-std=c++17", "-Wall", "-Werror", "-x", "c++", "-", "-o", tmp_path / "tiler"]
    subprocess.run(build, input=source.replace(old, new), text=True, check=True)
    result = conform(
        load("big-small"), run=[str(tmp_path / "tiler")], space=Space(rank=(1, 3), inputs=2), max_cases=200
    )
    assert result.cases == 200 and not result.not_compared
    assert [mismatch.field for mismatch in result.mismatches] == [field] * bool(field)
