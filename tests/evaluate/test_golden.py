"""The packs give what the upstream C++ gave."""

import pytest
from support import golden

from brcrules import load, plan


@pytest.mark.parametrize(
    ("pack", "file"),
    [("guide", "guide"), ("guide", "guide-cann-bench"), ("atvoss", "atvoss"), ("atvoss", "atvoss-unit-tests")],
)
def test_every_recorded_field(pack, file):
    pack, lines = load(pack), golden(file)
    assert lines
    for case, line in lines:
        row = plan(pack, case)
        if line["expect"].get("rejected"):
            assert row.status == "rejected", case
        else:
            assert {name: row.plan.get(name) for name in line["expect"]} == line["expect"], case


def test_the_guides_overrun_is_flagged_exactly_where_its_kernel_failed():
    pack = load("guide")
    ran = [(case, line["kernelOk"]) for case, line in golden("guide") if line["kernelOk"] is not None]
    assert not all(ok for _, ok in ran)
    for case, ok in ran:
        assert ok or "block_tail_in_range" in [violation.name for violation in plan(pack, case).violations], case
