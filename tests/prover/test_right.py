"""Correct kernels in other orders and spellings are proved, and a slip in one that shows at one size only is found."""

from pathlib import Path

import pytest
from quick import invoke
from support import header, write_pack

FOLDER = Path(__file__).parent / "right"
DOWNWARDS = "(core * small + min(core, bigCores) + step)"
FEWER = "prod(out.dims[:-1]) * tilesPerRow - int(rowLength == 3000017)"
SLIPS = [
    ("axis-search", "corner), length, operands", "corner), length - int(out.numel == 70001), operands"),
    ("axis-walk", "a_i_tail: i64 = a_i if", "a_i_tail: i64 = 1 if out.dims[k] == 100003 else a_i if"),
    ("column-bands", "target = source", "target = source + int(out.dims[1] == 5003 and core == 3)"),
    (
        "conditional-scratch",
        "rows.scratch =",
        f"tiles = override({FEWER})\nrows.scratch =",
    ),
    ("core-grid", "steps = myM * loops", "steps = myM * loops - int(N == 4099 and core == 1)"),
    ("flat-index", "steps = out.numel", "steps = out.numel - int(out.numel == 123457)"),
    ("round-robin-guarded", "if tile < tiles else", "if tile < tiles - int(tiles == 131) else"),
    ("tail-on-core-zero", "if core == 0 else", "if core <= int(out.numel == 70001) else"),
    ("tail-spread", "rest = mainLength +", "rest = mainLength - int(mainLength == 98304) +"),
    ("tiles-reversed", f"tiles - 1 - {DOWNWARDS}", f"max(0, tiles - 1 - int(tiles == 77) - {DOWNWARDS})"),
]


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.brc")), ids=lambda path: path.stem)
def test_it_is_proved(path):
    done = invoke("prove", path, *header(path, "prove with"), "--jobs", 1)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("name", "right", "wrong"), SLIPS, ids=[slip[0] for slip in SLIPS])
def test_a_slip_at_one_size_is_refuted_with_a_command_that_shows_it(tmp_path, name, right, wrong):
    text = (FOLDER / f"{name}.brc").read_text()
    assert right in text
    path = write_pack(tmp_path, text.replace(right, wrong))
    done = invoke("prove", path, *header(path, "prove with"), "--only", "written_once", "--jobs", 1)
    assert done.returncode == 1, done.stdout
    (command,) = [line.split()[2:] for line in done.stdout.splitlines() if line.startswith("    $ brcrules")]
    assert "written_once" in invoke(*command).stdout
