"""Edits that a user might make to the guide's formulas are decided, right or wrong."""

import pytest
from support import write_pack

from brcrules import Space, load, plan, prove

WHOLE_ROWS = "multi_dim.cut.whole_rows = override(rule(fields(axis=cutAxis, rows={})))"
MOST = "clamp(elemNum // innerBelow, 1, out.dims[cutAxis])"

# Each edit, with the claims that it breaks.
EDITS = {
    "division rounded up by hand": (
        "multi_dim.ubOuter = override((out.dims[ubSplitAxis] + ubFormer - 1) // ubFormer)",
        set(),
    ),
    "tail from the remainder": (
        "multi_dim.ubTail = override(out.dims[ubSplitAxis] % ubFormer if out.dims[ubSplitAxis] % ubFormer > 0 "
        "else ubFormer)",
        set(),
    ),
    "rows not clamped to the axis": (WHOLE_ROWS.format("elemNum // innerBelow"), set()),
    "balanced tiles": (
        WHOLE_ROWS.format(f"cdiv(out.dims[cutAxis], cdiv(out.dims[cutAxis], {MOST}))"),
        {"tile_is_full"},
    ),
    "budget in whole repeats": (
        "budget = override(down(ubSize // (aliveBuf * out.size * DB_LOOP), 256 // out.size))",
        set(),
    ),
    "at least two tiles a core": (
        "multi_dim.blockFormer = override(max(2, cdiv(dimProductBeforeUbInner, coreNum)))",
        set(),
    ),
    "tail that forgets an exact fit": (
        "multi_dim.ubTail = override(out.dims[ubSplitAxis] % ubFormer)",
        {"ub_tail_in_range"},
    ),
    "rows rounded up": (WHOLE_ROWS.format("min(cdiv(elemNum, innerBelow), out.dims[cutAxis])"), {"tile_fits_slot"}),
    "share rounded down": (
        "multi_dim.blockFormer = override(max(1, dimProductBeforeUbInner // coreNum))",
        {"block_num_in_range"},
    ),
    "budget rounded up": (
        "budget = override(up(ubSize // (aliveBuf * out.size * DB_LOOP), perBlock))",
        {"buffers_fit_ub"},
    ),
    "tile count in 32 bits": ("multi_dim.tileCount: i32 = dimProductBeforeUbInner", {"no_overflow"}),
}


# One right and one wrong edit are quick. The others take in more ranks.
QUICK = ["division rounded up by hand", "tail that forgets an exact fit"]


@pytest.mark.parametrize("edit", [e if e in QUICK else pytest.param(e, marks=pytest.mark.slow) for e in EDITS])
def test_edit(tmp_path, edit):
    text, broken = EDITS[edit]
    pack = load(write_pack(tmp_path, f'extends("guide-fixed")\n{text}\n'))
    report = prove(pack, Space(rank=2 if edit in QUICK else (2, 4), inputs=2), kernels=False)
    assert {r.name for r in report.results if r.status != "proved"} == broken, str(report)
    for name in broken:
        assert name in [violation.name for violation in plan(pack, report[name].counterexample).violations]
