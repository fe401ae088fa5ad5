"""The prover finds each known fault unaided, and its counterexamples break what it says they break."""

import math
from pathlib import Path

import pytest

from brcrules import Space, load, operator, plan, prove, simulate

CHIP = {"coreNum": 64, "ubSize": 253952}
slow = pytest.mark.slow


def assert_refutes(pack, name, space):
    result = prove(pack, space, only=[name])[name]
    assert result.status == "refuted"
    small = math.prod(map(max, zip(*(((1,) * 8 + shape)[-8:] for shape in result.counterexample.shapes)))) < 1 << 24
    if small or name != "no_overflow":
        row = (simulate if small else plan)(pack, result.counterexample)
        assert name in [violation.name for violation in row.violations]
    return result


def test_the_guides_overrun_is_minimal():
    space = Space(rank=(1, 2), inputs=2, dtypes=["float16"], params=CHIP)
    result = assert_refutes(load("guide"), "block_tail_in_range", space)
    assert result.minimal and max(result.counterexample.shapes) == (1_353_729,)


def test_the_guides_small_tiles_and_dead_rule():
    report = prove(load("guide"), Space(rank=2, inputs=2, dtypes=["float16"], params=CHIP), kernels=False)
    assert report["tile_is_full"].status == "refuted" and report["ub_tail_in_range"].status == "proved"
    assert "row_too_long" in report.dead and "whole_rows" in report.witnesses


@pytest.mark.parametrize(
    ("fault", "name", "rank"),
    [
        pytest.param("cores-first", "block_tail_in_range", 2, marks=slow),
        pytest.param("split-axis-zero", "tile_fits_slot", 2, marks=slow),
        ("empty-output", "no_division_by_zero", 1),
        ("no-source-slot", "buffers_fit_ub", 2),
        pytest.param("tiles-without-outer-axes", "written_once", 2, marks=slow),
        pytest.param("first-axis-only", "reads_match_broadcast", 3, marks=slow),
        pytest.param("no-expandable-gate", "no_empty_ub_broadcast", 2, marks=slow),
        pytest.param("no-guard", "no_empty_ub_broadcast", 2, marks=slow),
        pytest.param("no-rank-fallback", "nddma_rank_fits", 6, marks=slow),
        pytest.param("aligned-tail", "accesses_in_bounds", 2, marks=slow),
    ],
)
def test_planted_faults(fault, name, rank):
    assert_refutes(load(f"faults/{fault}"), name, Space(rank=rank, inputs=2))


@slow
def test_a_reuse_that_never_happens_is_dead():
    report = prove(load("faults/dead-reuse"), Space(rank=(1, 3), inputs=2))
    assert report.ok and "reuse_slot" in report.dead
    assert "reuse_slot" in prove(load("guide-reuse"), Space(rank=2, inputs=2)).witnesses


@slow
def test_atvoss_overflows_the_ub_for_mod():
    space = Space(rank=(1, 2), dtypes=["int64"], params=CHIP, operator=operator("mod"))
    result = assert_refutes(load("atvoss"), "buffers_fit_ub", space)
    assert result.counterexample.params["preferMultiCore"]


def field(name):
    return load(Path(__file__).parent / "field" / f"{name}.brc")


@pytest.mark.parametrize(
    ("fault", "name", "rank"),
    [
        ("cores-not-recomputed", "block_tail_in_range", 1),
        ("shrinks-to-zero", "no_division_by_zero", 1),
        ("empty-output", "no_division_by_zero", 1),
        pytest.param("offset-in-32-bits", "no_overflow", 1, marks=slow),
        ("bytes-in-16-bits", "no_overflow", 1),
        ("narrow-kernel-on-wrong-quantity", "offsets_fit_32_bits", 1),
        ("another-buffer-count", "buffers_fit_ub", 1),
        pytest.param("fast-path-needs-layout", "reads_match_broadcast", 3, marks=slow),
        pytest.param("fused-axes-unfused-strides", "written_once", 3, marks=slow),
        ("padded-tail", "accesses_in_bounds", 1),
        pytest.param("aligned-at-an-axis", "reads_match_broadcast", 2, marks=slow),
    ],
)
def test_faults_from_the_field(fault, name, rank):
    assert_refutes(field(fault), name, Space(rank=rank, inputs=2))


def test_a_stated_allowance_covers_the_padded_tail():
    report = prove(field("padded-tail"), Space(rank=1, inputs=2, params={"padding": 31}))
    assert report.ok, str(report)
    assert any("past the end" in assumption for assumption in report.assumptions)
