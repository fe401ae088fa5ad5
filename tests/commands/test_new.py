"""The starter pack, and the command that writes it."""

import random

import pytest
from random_packs import random_case
from support import cli

from brcrules import load, simulate


def test_it_writes_a_pack_and_never_over_one(tmp_path):
    assert cli("new", "my tiler", cwd=tmp_path).returncode == 0
    path = tmp_path / "my tiler.brc"
    assert load(path).digest == load("starter").digest
    path.write_text("mine")
    again = cli("new", path)
    assert (again.returncode, path.read_text()) == (2, "mine") and "already exists" in again.stderr


@pytest.mark.parametrize("name", ["", "nowhere/mine"])
def test_names_that_cannot_be_written(tmp_path, name):
    result = cli("new", name, cwd=tmp_path)
    assert result.returncode == 2 and result.stderr.startswith("error: ") and not list(tmp_path.iterdir())


def test_the_starters_kernel_is_right():
    pack, rng = load("starter"), random.Random(0)
    rows = [simulate(pack, random_case(rng, pack, rng.randint(1, 4), rng.randint(1, 3), 50_000)) for _ in range(30)]
    assert all(row.ok for row in rows) and {"whole_row", "part_of_row"} <= {rule for row in rows for rule in row.rules}
