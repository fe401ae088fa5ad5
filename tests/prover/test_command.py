"""`prove`, `diff` and `recheck` as a user runs them."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import cli, write_pack

from brcrules import BrcError, Report, Space, diff, load, plan, prove, recheck
from brcrules.engine.solver import Solver
from brcrules.jobs import run_tasks

SPLIT = """
coreNum = param(8, within=(1, 64))
not_empty = assume(out.numel > 0)
share: i64 = cdiv(out.numel, coreNum)
cores: i32 = cdiv(out.numel, share)
tail: i64 = out.numel - (cores - 1) * share

@invariant
def tail_in_range():
    return 1 <= tail <= share
"""
WRONG = SPLIT.replace("cdiv(out.numel, share)", "min(out.numel, coreNum)")
SMALL = Space(rank=(1, 2), inputs=2)
OPTIONS = ["--rank", "1..2", "--inputs", "2", "-j1"]


def proved(folder, text, **options):
    return prove(load(write_pack(folder, text)), SMALL, **{"cache": False} | options)


def test_a_proof_exits_0_and_states_its_space(tmp_path):
    done = cli("prove", write_pack(tmp_path, SPLIT), *OPTIONS, "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 0 and {result["status"] for result in report["results"]} == {"proved"}
    assert report["space"]["params"] == {"coreNum": [1, 64]} and report["space"]["rank"] == [1, 2]
    assert report["assumptions"] == ["not_empty: out.numel > 0"] and report["dead"] == []
    assert Report.from_json(report).to_json() == report


def test_a_counterexample_comes_with_a_command_that_shows_it(tmp_path):
    done = cli("prove", write_pack(tmp_path, WRONG, "my pack"), *OPTIONS, "--junit", tmp_path / "junit.xml")
    assert done.returncode == 1 and "minimal case: [9]" in done.stdout.replace("[1] float16, ", "")
    (command,) = [line.split("$ ")[1] for line in done.stdout.splitlines() if "$ " in line]
    shown = cli(*shlex.split(command)[1:])
    assert shown.returncode == 1 and "tail_in_range" in shown.stdout
    tests = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert [test.get("name") for test in tests if test.find("failure") is not None] == ["tail_in_range"]


@pytest.mark.parametrize(
    ("line", "check", "place"),
    [
        ("v: i64 = 100 // (out.numel - 77777)", "no_division_by_zero", "100 // (out.numel - 77777)"),
        ("v: i64 = (out.numel - 2) // 3", "no_negative_division", "(out.numel - 2) // 3"),
        ("v: i64 = out.numel * 65536 // 65536", "no_overflow", "out.numel * 65536"),
        ("v: i64 = out.dims[int(out.numel == 4242)]", "indices_in_range", "out.dims["),
    ],
)
def test_unasked_checks_point_at_the_expression(tmp_path, line, check, place):
    result = proved(tmp_path, f"{SPLIT}{line}\n")[check]
    assert result.status == "refuted" and "mine.brc:11:" in result.reason and place in result.reason


def test_an_invariant_that_rests_on_a_broken_check_is_unknown(tmp_path):
    pack = write_pack(tmp_path, SPLIT.replace("share: i64", "share: i32"))
    done = cli("prove", pack, *OPTIONS, "--only", "tail_in_range")
    assert done.returncode == 3 and "rests on no_overflow" in done.stdout


def test_nothing_is_proved_vacuously(tmp_path):
    with pytest.raises(BrcError, match="admit no case"):
        proved(tmp_path, f"{SPLIT}odd = assume(out.numel * 2 == 7)")
    result = proved(tmp_path, SPLIT.replace("@invariant", "@invariant(when=share == 0)"))["tail_in_range"]
    assert result.status == "unknown" and "vacuous" in result.reason


def test_rules_have_a_witness_or_are_dead(tmp_path):
    table = """
@table
def size() -> i32:
    large = rule(1, when=out.numel > 100)
    huge = rule(2, when=out.numel > 1000)
    rare = rule(3, when=out.numel * coreNum == 1517)
    other = rule(4)
too_rare = reject(when=out.numel == 123456789)
"""
    report = proved(tmp_path, SPLIT + table)
    pack = load(tmp_path / "mine.brc")
    assert report.dead == {"huge": ("large",)} and report.ok and not report.undecided_rules
    assert all(name in plan(pack, case).rules for name, case in report.witnesses.items()) and len(report.witnesses) == 3
    assert plan(pack, report.rejects["too_rare"]).status == "rejected"


def test_a_removed_invariant_is_reported(tmp_path):
    write_pack(tmp_path, WRONG, "base")
    report = proved(tmp_path, 'extends("base.brc")\ndel tail_in_range')
    assert report.ok and "tail_in_range" in report.changed_invariants[0] and "tail_in_range" in str(report)


def test_an_unknown_claim_is_a_usage_error(tmp_path):
    done = cli("prove", write_pack(tmp_path, SPLIT), "--only", "tail_in_rang")
    assert done.returncode == 2 and "tail_in_range" in done.stderr and "Traceback" not in done.stderr


def test_what_the_timeout_leaves_is_unknown_and_is_not_stored(tmp_path):
    report = proved(tmp_path, SPLIT, timeout=1e-9, cache=tmp_path / "cache")
    assert {result.status for result in report.results} == {"unknown"} and "--timeout" in str(report)
    assert proved(tmp_path, SPLIT, cache=tmp_path / "cache").ok


def test_diff(tmp_path):
    texts = {
        "a": SPLIT,
        "b": SPLIT.replace("cdiv(out.numel, coreNum)", "(out.numel + coreNum - 1) // coreNum"),
        "c": WRONG,
    }
    a, b, c = (write_pack(tmp_path, text, name) for name, text in texts.items())
    assert diff(load(a), load(b), SMALL).ok
    done = cli("diff", a, c, *OPTIONS, "--json")
    results = {result["name"]: result for result in json.loads(done.stdout)["results"]}
    assert done.returncode == 1 and results["share"]["status"] == results["status"]["status"] == "proved"
    assert results["cores"]["minimal"] and "cores is 5 in" in results["cores"]["reason"]


def test_recheck(tmp_path):
    pytest.importorskip("cvc5")
    assert proved(tmp_path, SPLIT, out=tmp_path / "out").ok
    assert Report.from_json(json.loads((tmp_path / "out/report.json").read_text())).ok
    assert cli("recheck", tmp_path / "out").returncode == 0
    first, second, *_ = (tmp_path / "out/queries").glob("*.smt2")
    first.unlink()
    done = cli("recheck", tmp_path / "out")
    assert done.returncode == 3 and first.name in done.stdout
    second.write_text("(set-logic QF_LIA)(declare-const x Int)(assert (> x 0))(check-sat)")
    assert cli("recheck", tmp_path / "out").returncode == 1
    assert cli("recheck", tmp_path / "nowhere").returncode == 2


@pytest.mark.slow
def test_every_query_of_the_starter_is_rechecked(tmp_path):
    pytest.importorskip("cvc5")
    assert prove(load("starter"), Space(inputs=2, rank=(1, 2)), out=tmp_path).ok
    result = recheck(tmp_path)
    assert result.ok and result.confirmed


@pytest.fixture
def solver_calls(monkeypatch):
    calls, new = [], Solver._new_session
    monkeypatch.setattr(Solver, "_new_session", lambda *args: calls.append(1) or new(*args))
    return calls


def test_the_cache_spares_what_an_edit_does_not_affect(tmp_path, solver_calls):
    first = proved(tmp_path, SPLIT, cache=tmp_path / "cache")
    assert solver_calls
    solver_calls.clear()
    assert proved(tmp_path, SPLIT, cache=tmp_path / "cache") == first
    assert proved(tmp_path, f"{SPLIT}unrelated: i64 = out.rank", cache=tmp_path / "cache").ok and not solver_calls
    assert not proved(tmp_path, WRONG, cache=tmp_path / "cache").ok


@pytest.mark.parametrize("damage", ["noise", "cut short", "rows"])
def test_a_damaged_cache_is_rebuilt(tmp_path, solver_calls, damage):
    first, file = proved(tmp_path, SPLIT, cache=tmp_path), tmp_path / "proofs.sqlite"
    if damage == "rows":
        with sqlite3.connect(file) as database:
            database.execute("UPDATE results SET value = (SELECT value FROM results LIMIT 1)")
        database.close()
    else:
        file.write_bytes(b"noise" * 999 if damage == "noise" else file.read_bytes()[:5000])
    assert proved(tmp_path, SPLIT, cache=tmp_path) == first
    solver_calls.clear()
    assert proved(tmp_path, SPLIT, cache=tmp_path) == first and not solver_calls


def test_a_cache_that_cannot_be_written_is_a_warning(tmp_path):
    pack = write_pack(tmp_path, SPLIT)
    done = cli("prove", pack, *OPTIONS, env={**os.environ, "BRCRULES_CACHE": str(pack / "cache")})
    assert done.returncode == 0 and "cannot use the cache" in done.stderr


def heed_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def started(folder, *args):
    command = [sys.executable, "-m", "brcrules", "prove", *map(str, args)]
    env = {**os.environ, "BRCRULES_CACHE": str(folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=env, text=True, preexec_fn=heed_ctrl_c, start_new_session=True, **pipes)


def test_two_runs_share_a_cache(tmp_path):
    pack = write_pack(tmp_path, WRONG)
    runs = [started(tmp_path, pack, "--rank", "1..3", "--inputs", "2", "-j2", "--json") for _ in range(2)]
    (first, errors), (second, more) = (run.communicate() for run in runs)
    assert not errors and not more and [run.returncode for run in runs] == [1, 1]
    assert [r["status"] for r in json.loads(first)["results"]] == [r["status"] for r in json.loads(second)["results"]]


def stored(folder):
    try:
        database = sqlite3.connect(f"file:{folder}/proofs.sqlite?mode=rw", uri=True)
        count = database.execute("SELECT count(*) FROM results").fetchone()[0]
        database.close()
    except sqlite3.Error:
        return 0
    return count


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_what_was_proved(tmp_path, jobs):
    run = started(tmp_path, "guide-fixed", f"-j{jobs}")
    while stored(tmp_path) < 5:
        assert run.poll() is None
        time.sleep(0.05)
    os.killpg(run.pid, signal.SIGINT)
    output, errors = run.communicate(timeout=60)
    assert run.returncode == 130 and not output and "Traceback" not in errors and stored(tmp_path) >= 5


def test_a_killed_workers_task_is_done_again():
    parent = os.getpid()

    def work(number):
        if number == 3 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert sorted(run_tasks(work, range(8), jobs=2)) == list(range(8))


def test_a_report_of_format_1_opens():
    data = json.loads((Path(__file__).parent / "report-format-1.json").read_text())
    assert Report.from_json(data).to_json() == data
    with pytest.raises(BrcError, match="format 99"):
        Report.from_json(data | {"format": 99})


def test_a_default_outside_its_range_is_a_mistake(tmp_path):
    with pytest.raises(BrcError, match="default 80 is outside"):
        proved(tmp_path, SPLIT.replace("param(8,", "param(80,"))


def test_a_folder_that_cannot_be_written_is_refused_before_the_proof(tmp_path, solver_calls):
    with pytest.raises(BrcError, match="cannot write"):
        proved(tmp_path, SPLIT, out=tmp_path / "mine.brc" / "out")
    assert not solver_calls


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_for_one_output_keeps_the_other(tmp_path):
    command = [sys.executable, "-m", "brcrules", "prove", write_pack(tmp_path, SPLIT), *OPTIONS, "--junit", "j.xml"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=full)
    assert done.returncode == 2 and ElementTree.parse(tmp_path / "j.xml").getroot().get("failures") == "0"
