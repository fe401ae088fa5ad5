"""Programs, scripts and files that were made for release 0.1.0 still work."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from compatibility import surface
from quick import invoke

import brcrules

RELEASE = Path(__file__).parent / "0.1.0"
RECORDED = json.loads((RELEASE / "surface.json").read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))


def accepts_the_same_calls(old, new):
    """Old parameters keep their names, places and defaults, and new ones are optional."""
    positional = [[name for name, kind, _ in each if kind == "POSITIONAL_OR_KEYWORD"] for each in (old, new)]
    before, after = ({name: default for name, _, default in each} for each in (old, new))
    optional = {name for name, kind, default in new if default is not None or kind.startswith("VAR")}
    return (
        positional[1][: len(positional[0])] == positional[0]
        and all(name in after and default in (None, after[name]) for name, default in before.items())
        and after.keys() - before.keys() <= optional
    )


@pytest.mark.parametrize("name", RECORDED["api"])
def test_the_python_api(name):
    assert name in brcrules.__all__
    now = surface.api(getattr(brcrules, name))
    for member, old in RECORDED["api"][name].items():
        assert member in now and accepts_the_same_calls(old, now[member]), (member, old, now.get(member))


def test_the_comparison_of_signatures_sees_a_break():
    old = surface.parameters(lambda a, b=1, *, c=2: None)
    assert accepts_the_same_calls(old, surface.parameters(lambda a, b=1, d=0, *, c=2: None))
    for new in (lambda x, b=1, *, c=2: 0, lambda a, *, b=1, c=2: 0, lambda a, b=2, c=2: 0, lambda a, b=1, *, c=2, d: 0):
        assert not accepts_the_same_calls(old, surface.parameters(new))


def test_attributes_that_no_class_lists():
    pack = brcrules.load("mine.brc")
    assert (pack.name, pack.digest) == ("mine.brc", json.loads(Path("proof/report.json").read_text())["digest"])
    assert pack.doc and issubclass(brcrules.PackError, brcrules.BrcError)
    assert brcrules.chip("950PR_9589") == {"coreNum": 64, "ubSize": 253952}
    assert brcrules.operator("profile.json").apply(brcrules.Case.of([[4]])).params == {"coreNum": 8}


@pytest.mark.parametrize(
    "text",
    [
        "tilingKey: i64 = 7",
        "multi_dim.tilingKey: i64 = 7",
        "@section(when=out.rank > 1)\ndef mine():\n    tilingKey: i64 = 7",
        "shapeLen = param(7)\ntilingKey: i64 = shapeLen",
    ],
)
def test_a_pack_keeps_a_name_that_its_base_has_gained(text):
    Path("own.brc").write_text(f'extends("guide-fixed")\n{text}\n')
    assert brcrules.plan(brcrules.load("own.brc"), brcrules.Case.of([[9, 33], [33]])).plan["tilingKey"] == 7


@pytest.mark.parametrize("name", RECORDED["flags"])
def test_flags(name):
    assert set(RECORDED["flags"][name]) <= set(surface.flags(name))
    assert invoke(name, "--help").returncode == 0


@pytest.mark.parametrize("line", RECORDED["json"])
def test_json_keys_and_exit_statuses(line):
    old, new = RECORDED["json"][line], surface.printed(invoke(*shlex.split(line), "--json"))
    assert new["status"] == old["status"]
    assert set(old["keys"]) <= set(new["keys"])


@pytest.mark.parametrize("name", RECORDED["suites"])
def test_stored_suites(name):
    assert surface.suite_cases(name) == RECORDED["suites"][name] != []


@pytest.mark.parametrize("folder", ["proof", "difference"])
def test_stored_reports(folder):
    stored = json.loads(Path(folder, "report.json").read_text())
    again = json.loads(json.dumps(brcrules.Report.from_json(stored).to_json()))
    assert surface.key_paths(stored) <= surface.key_paths(again)
    for old, new in zip(stored["results"], again["results"], strict=True):
        assert old.items() <= new.items()


def test_a_stored_report_can_be_drawn():
    proof = brcrules.Report.from_json(json.loads(Path("proof/report.json").read_text()))
    assert "0 refuted" in brcrules.report(brcrules.load("mine.brc"), proof=proof, map_extents={"M": (1, 2)})


@pytest.mark.parametrize("folder", ["proof", "difference"])
def test_stored_queries_are_rechecked(folder):
    pytest.importorskip("cvc5")
    done = invoke("recheck", folder, "--jobs", 1)
    count = len(list(Path(folder, "queries").glob("*.smt2")))
    assert done.returncode == 0 and f"{count} of {count}" in done.stdout and count > 0
