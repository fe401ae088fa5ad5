"""Tilers whose faults a careless model of C++ would miss."""

import re
from pathlib import Path

import pytest
from host_folders import write_host

from brcrules.folder.proving import prove_folder
from brcrules.folder.space import space_of

pytest.importorskip("ziglang")

SOURCE = (Path(__file__).parent / "traps.cpp").read_text()
NAMES = re.findall(r"\w+", SOURCE.partition("(Given) = {")[2].partition("}")[0])
LOOPS = ("LateInALoop", "StepChangesLate", "FlagInALoop", "ArrayInALoop", "NeverEnds")
# What is not modelled, what may run out of time, and what a native run cannot confirm.
UNDECIDED = ("TextLength", "StreamLength", "PrintedLength", "ComparedText", "Catches", "Popcount", "BitField", *LOOPS)
UNDECIDED += ("PastAMember", "CopiesPastAMember", "BeforeAMember", "PastAnArrayOfStructs")
UNDECIDED += ("PrintsPastABuffer", "PrintsWithTooMuchRoom", "PrintedDigit")


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return write_host(tmp_path_factory.mktemp("traps") / "sample", SOURCE)


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * (n in LOOPS)) for n in NAMES])
def test_a_rare_fault_is_never_proved_away(code, name):
    space = space_of(code, rank=(1, 2), params={"which": NAMES.index(name)})
    report = prove_folder(code, space, timeout=1 if name in UNDECIDED else 20)
    assert report.exit_status in ((1, 3) if name in UNDECIDED else (1,)), str(report)


@pytest.mark.parametrize(("name", "claim"), [("MissingReturn", "no_undefined_value"), ("Traps", "no_crash")])
def test_a_trap_counts_against_the_claim_that_it_stands_for(code, name, claim):
    report = prove_folder(code, space_of(code, rank=1, params={"which": NAMES.index(name)}))
    assert [result.name for result in report.results if result.status == "refuted"] == [claim]
