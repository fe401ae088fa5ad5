"""The nearest case on which a rule fires."""

import json
import shlex

import pytest
from quick import invoke
from random_packs import pack_of

from brcrules import BrcError, Case, load, plan, why_not

PACK = """
n = param(4, within=(1, 100))
big = reject(when=out.numel > 1000)
small_n = assume(n < 50)
@table
def t():
    sevens = rule(1, when=out.dims[-1] % 7 == 0 and out.numel > 0)
    hidden = rule(2, when=out.dims[-1] == 14 and out.numel > 0)
    deep = rule(3, when=out.rank == 3)
    wide = rule(4, when=inputs[1 if len(inputs) > 1 else 0].dtype == int64)
    many = rule(5, when=n > 20)
    three = rule(7, when=len(inputs) == 3)
    rest = rule(0)
@kernel
def k(core, step):
    cores = 1
    steps = out.dims[0]
    @table
    def act():
        late = rule(skip, when=step == 8)
        early = rule(skip)
    return act
"""
CASE = Case.of([[5, 12], [12]])


@pytest.mark.parametrize(
    ("rule", "expected", "changed"),
    [
        ("sevens", Case.of([[5, 14], [14]]), ("shapes",)),
        ("big", Case.of([[84, 12], [12]]), ("shapes",)),
        ("late", Case.of([[9, 12], [12]]), ("shapes",)),
        ("deep", Case.of([[1, 5, 12], [12]]), ("shapes", "rank")),
        ("wide", Case.of(CASE.shapes, ["float16", "int64"]), ("dtypes",)),
        ("many", Case.of(CASE.shapes, params={"n": 21}), ("params",)),
    ],
)
def test_the_least_change(rule, expected, changed):
    answer = why_not(pack_of(PACK), CASE, rule)
    assert (answer.status, answer.case, answer.changed, answer.minimal) == ("found", expected, changed, True)


def test_another_number_of_inputs():
    assert "inputs" in why_not(pack_of(PACK), CASE, "three").changed


def test_the_other_answers():
    pack = pack_of(PACK)
    assert why_not(pack, CASE, "rest").status == "fires"
    assert why_not(pack, Case.of([[50, 12], [12]]), "late").status == "fires"
    assert why_not(pack, CASE, "hidden", seconds=0).status == "unknown"
    with pytest.raises(BrcError, match="did you mean `sevens`"):
        why_not(pack, CASE, "seven")
    with pytest.raises(BrcError, match="do not broadcast"):
        why_not(pack, Case.of([[3], [4]]), "sevens")


@pytest.mark.slow
def test_a_proof_that_there_is_none():
    never = why_not(pack_of(PACK), CASE, "hidden")
    assert never.status == "never" and "n 1..100, assuming small_n" in " ".join(str(never).split())


def test_a_case_that_ends_in_an_error_is_no_answer():
    pack = pack_of("v = 1 // (out.numel - 8)\n@table\ndef t():\n a = rule(1, when=out.numel >= 8)\n b = rule(0)")
    assert why_not(pack, Case.of([[3]]), "a").case == Case.of([[9]])


def test_collapsed_axes_are_given_back():
    answer = why_not(load("atvoss"), Case.of([[4, 5, 255, 100], [255, 1]]), "aligned_narrow")
    assert answer.case == Case.of([[4, 5, 255, 96], [255, 1]])


@pytest.mark.slow
def test_the_guide():
    pack, case = load("guide"), Case.of([[255, 8193], [8193]])
    answer = why_not(pack, case, "aligned_narrow")
    assert answer.case == Case.of([[255, 7936], [7936]]) and "aligned_narrow" in plan(pack, answer.case).rules


def test_the_command_gives_a_command_to_paste():
    asked = ("explain", "starter", "5x99999", "99999", "--set", "coreNum=3", "--why-not", "whole_row")
    _, *pasted = shlex.split(invoke(*asked).stdout.splitlines()[-1])
    row = json.loads(invoke(*pasted, "--why-not", "whole_row", "--json").stdout)
    assert (row["shapes"], row["params"], row["why_not"]["status"]) == ([[5, 21152], [21152]], {"coreNum": 3}, "fires")
