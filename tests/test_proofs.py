"""The stored reports are of the packs as they are now, and say what the docs say they do."""

import json
import re

import pytest
from support import ROOT

from brcrules import Report, bundled_packs, load, simulate
from brcrules.profiles import bundled_operators

CORRECT = ["guide-fixed", "guide-reuse", "atvoss-fixed", "big-small", "starter", "faults/dead-reuse"]
# The prover does not cover their transfers yet, so they have no stored report.
COMPUTING = ["fused", "compare", "two-outputs", "gather", "faults/cast-past-slot", "faults/unaligned-rows"]
COMPUTING += ["faults/output-wider-than-slot", "faults/skipped-load-overwritten"]
REPORTED = sorted({*bundled_packs()} - {*COMPUTING})


def stored(name):
    return Report.from_json(json.loads((ROOT / "proofs" / f"{name}.json").read_text()))


@pytest.mark.parametrize("name", REPORTED)
def test_the_report_is_current(name):
    report = stored(name)
    assert report.digest == load(name).digest, f"{name} has changed; run `python proofs/refresh.py {name}`"
    assert (ROOT / "proofs" / f"{name}.txt").read_text() == f"{report}\n"
    assert report.ok == (name in CORRECT)


@pytest.mark.parametrize("name", sorted({*REPORTED} - {*CORRECT}))
def test_the_counterexamples_replay(name):
    refuted = [result for result in stored(name).results if result.counterexample]
    assert refuted
    for result in refuted:
        assert result.name in [violation.name for violation in simulate(load(name), result.counterexample).violations]


def test_the_table_has_every_operator():
    rows = re.findall(r"^\| `(\w+)` \| \d+ \|", (ROOT / "docs/operators.md").read_text(), re.MULTILINE)
    assert sorted(rows) == bundled_operators()
