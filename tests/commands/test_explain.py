"""What `explain` says, and how the command ends."""

import json
import os
import subprocess
import sys

import pytest
from quick import invoke
from random_packs import pack_of
from support import cli, golden

from brcrules import Case, explain, load, plan


def said(pack, *shapes, **params):
    pack = pack_of(pack) if "\n" in pack else load(pack)
    return " ".join(str(explain(pack, Case.of(shapes, params=params))).split())


def test_formulas_clauses_and_reasons():
    text = said("guide", "255x8193", "8193")
    for part in (
        'path = "multi_dim"',
        "coreNum=64",
        "inputs[1].numel (8193) != out.numel (2089215)",
        "blockTail = dimProductBeforeUbInner - (blockNum - 1) * blockFormer = 255 - (64 - 1) * 4 = 3",
        "clamp(15872 // 8193, 1, 255) = 1",
        "no aligned_narrow needs inTileExpandable(x), but",
        "ubFormer (1) <= 1",
        "fired nddma NDDMA expands as it copies",
        "brcMode[1] = NDDMA = 1",
    ):
        assert part in text


def test_the_clause_that_fails_is_not_always_the_first():
    text = said("guide", "255x100", "100")
    assert "needs rowBytes(x) % BLOCK_LENGTH == 0, but 200 % 32 = 8 != 0" in text
    assert "needs rowBytes(x) >= nddmaDcache // 2, but rowBytes(inputs[1]) = 200 < 8192 // 2 = 4096" in text


def test_collapsed_shapes_records_and_searches():
    text = said("atvoss", "4x5x255x100", "255x1", preferMultiCore=True)
    assert "collapsed to [20, 255, 100]" in text and "preferMultiCore=True*" in text
    assert "largest = split(budget) = split(21120)" in text
    assert "rows = elements // prod(out.dims[axis + 1:]) = 21120 // 100 = 211" in text
    assert "since split(shrunk(99)).tiles (80) >= goal (64)" in text


def test_a_functions_arguments_are_written_as_the_caller_gave_them():
    pack = "def f(n):\n return n * 2 < 5\n@table\ndef t():\n a = rule(1, when=f(out.rank + 2))\n b = rule(2)"
    assert "needs f(out.rank + 2), but (out.rank + 2) * 2 (6) >= 5" in said(pack, "3")


def test_what_a_case_breaks():
    assert "than the others. needs 1 <= blockTail, but 1 > -61" in said("guide", "1353729", "1")
    assert "rejected: the tiler does not take empty tensors (empty_tensor) since 0 in" in said("atvoss", "0")
    assert "BREAKS no_negative_division" in said("v = -1 // 2\n", "3")
    empty = said("guide", "0x2", "2")
    assert "outside the assumption not_empty" in empty and "clamp(15872 // 0, 1, 0)" in empty
    assert "error no_division_by_zero: rules/guide.brc:" in empty and f" {'^' * len('elemNum // innerBelow')}" in empty


def test_a_packs_text_cannot_steer_the_terminal():
    assert "\x1b" not in said("r = reject(when=True, why='\\x1b[2J')\n", "3")


@pytest.mark.parametrize("name", ["guide", "atvoss"])
def test_it_fits_two_screens_and_has_the_row_of_plan(name):
    pack = load(name)
    for case, _ in golden(name)[::120]:
        explanation = explain(pack, case)
        lines = str(explanation).split("\n")
        assert explanation.row == plan(pack, case)
        assert len(lines) <= 120 and max(map(len, lines)) <= 100, case


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("guide 255x8193 [8193] --soc 910B3 --dtype fp32,int8", 0, "coreNum=40*"),
        ("guide 1353729 1", 1, "BREAKS block_tail_in_range"),
        ("guide 3 4", 0, "shapes [3] and [4] do not broadcast"),
        ("guide 3 --dtype flaot16", 2, "did you mean `float16`?"),
        ("guide 3 --set corenum=1", 2, "did you mean `coreNum`?"),
        ("guide 3 --soc 951", 2, "unknown chip `951`"),
        ("giude 3", 2, "did you mean `guide`?"),
        ("guide 3y4", 2, "cannot read the shape `3y4`"),
    ],
)
def test_the_command(arguments, status, message):
    result = invoke("explain", *arguments.split())
    assert result.returncode == status
    assert message in (result.stderr if status == 2 else result.stdout)
    assert "Traceback" not in result.stderr and "\x1b" not in result.stdout


def test_json_is_one_row_and_no_heavy_library_is_imported():
    result = cli("explain", "guide", "255x8193", "8193", "--json", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(result.stdout) == plan(load("guide"), Case.of(["255x8193", "8193"])).to_json()
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "networkx" in imported and imported.isdisjoint({"numpy", "z3", "yaml"})


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "brcrules", "explain", "guide", "3"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "error: cannot write the output: No space left on device\n")
