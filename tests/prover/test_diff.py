"""Differences that hide from a comparison of formulas."""

from pathlib import Path

import pytest
from quick import invoke
from support import write_pack

from brcrules import Space, diff, load, plan

RARE = "out.numel == 777773"
RUNS = Path(__file__).parent.parent / "soundness/steps/right/runs.brc"
AT_AXIS = "axis = param({})\nshapes = prepare(align=axis)\nn: i64 = int(inputs[1].dims[0] == 777773)"


def compare(folder, first, second, **params):
    packs = [load(write_pack(folder, text, name)) for name, text in (("a", first), ("b", second))]
    return packs, diff(*packs, Space(rank=(1, 2), inputs=2, params=params), cache=False)


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("p = param(64, within=(1, 99))\nn: i64 = p", "p = param(32, within=(1, 99))\nn: i64 = p", "n"),
        ("p = param(64, within=(1, 99))\nn: i64 = p", "p = param(out.rank)\nn: i64 = p", "n"),
        ("status: i64 = 1", f"status: i64 = 2 if {RARE} else 1", "plan.status"),
        ("n: i64 = 1", f"n: i64 = 1\nfine = assume(5 // int(not {RARE}) > 0)", "status"),
    ],
)
def test_it_is_found(tmp_path, first, second, name):
    packs, report = compare(tmp_path, first, second)
    ours, theirs = (plan(pack, report[name].counterexample) for pack in packs)
    assert (ours.status, ours.plan) != (theirs.status, theirs.plan)


def test_a_default_does_not_matter_once_it_is_set(tmp_path):
    first, second = (f"p = param({default}, within=(1, 99))\nn: i64 = p" for default in (64, 32))
    assert compare(tmp_path, first, second, p=(1, 99))[1].ok


def test_packs_that_align_at_other_axes_are_not_proved_equal(tmp_path):
    assert compare(tmp_path, AT_AXIS.format(0), AT_AXIS.format(1))[1]["n"].status != "proved"


@pytest.mark.parametrize("pair", ["defaults", "names"])
def test_defaults_that_cancel_and_names_with_one_checksum_differ(pair):
    paths = (Path(__file__).parent / "differ" / f"{pair}-{side}.brc" for side in "ab")
    assert invoke("diff", *paths, "--rank", 1, "--inputs", 1, "--jobs", 1).returncode == 1


def kernel_notices(folder, edit):
    edited = load(write_pack(folder, f'extends("{RUNS}")\n{edit}'))
    report = diff(load(RUNS), edited, Space(rank=1, inputs=2, dtypes=["int64"], max_elements=64), cache=False)
    assert report.ok
    return report.notices


def test_a_kernel_that_acts_differently_is_told_with_a_case(tmp_path):
    (notice,) = kernel_notices(tmp_path, "k.start = override(core * share * 4)")
    assert "`k.start`" in notice.message and "core 0 does something else at step 1" in notice.message
    assert notice.where.endswith(":2:1") and plan(load(RUNS), notice.case).status == "planned"


def test_a_change_that_only_the_kernel_reads_is_told(tmp_path):
    (notice,) = kernel_notices(tmp_path, "share = override(runs // 2)")
    assert "`share`" in notice.message and notice.case is None


def test_the_same_kernel_gives_no_notice(tmp_path):
    assert kernel_notices(tmp_path, "# A comment.\nunused = 3") == ()
