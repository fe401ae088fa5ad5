"""The stored reports are of the packs as they are now, and say what the docs say they do."""

import json
import runpy
from types import SimpleNamespace

import pytest
from support import ROOT

from brcrules import Case, Report, bundled_packs, load, plan, simulate
from brcrules.profiles import bundled_operators

CORRECT = ["guide-fixed", "guide-reuse", "atvoss-fixed", "big-small", "starter", "faults/dead-reuse"]
CORRECT += ["fused", "compare", "two-outputs", "gather"]


def stored(name):
    return Report.from_json(json.loads((ROOT / "proofs" / f"{name}.json").read_text()))


@pytest.mark.parametrize("name", bundled_packs())
def test_the_report_is_current(name):
    report = stored(name)
    assert report.digest == load(name).digest, f"{name} has changed; run `python proofs/refresh.py {name}`"
    assert (ROOT / "proofs" / f"{name}.txt").read_text() == f"{report}\n"
    assert report.ok == (name in CORRECT)


@pytest.mark.parametrize("name", sorted({*bundled_packs()} - {*CORRECT}))
def test_the_counterexamples_replay(name):
    refuted = [result for result in stored(name).results if result.counterexample]
    assert refuted
    for result in refuted:
        assert result.name in [violation.name for violation in simulate(load(name), result.counterexample).violations]


@pytest.fixture(scope="module")
def table():
    script = SimpleNamespace(**runpy.run_path(str(ROOT / "proofs/operators.py")))
    return script, json.loads(script.STORED.read_text())


def test_the_operator_table_is_current(table):
    script, stored = table
    advice = "run `python proofs/operators.py`"
    assert stored["pack"] == load("atvoss").digest, f"atvoss has changed; {advice}"
    wanted = {key for name in bundled_operators() for key in script.variants_of(name)}
    assert stored["verdicts"].keys() == wanted, f"a profile has changed; {advice}"
    assert script.PAGE.read_text(encoding="utf-8") == script.page_for(stored["verdicts"]), advice


def test_the_operator_tables_counterexamples_replay(table):
    found = [pair for failed in table[1]["verdicts"].values() for pair in failed.items() if isinstance(pair[1], dict)]
    assert found
    for claim, case in found:
        row = plan(load("atvoss"), Case.of(case["shapes"], case["dtypes"], case["params"]))
        assert claim in [violation.name for violation in row.violations]
