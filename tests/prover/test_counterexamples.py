"""What a refutation or an `unknown` tells its reader."""

import shlex

import pytest
from quick import invoke
from random_packs import pack_of
from support import write_pack

from brcrules import Case, Space, plan, prove, simulate

VECTORS = Space(rank=1, inputs=1, dtypes=["float32"])
TILES = """
some = assume(out.numel > 0)
tile = 16384
tiles: i64 = cdiv(out.numel, tile)
@kernel
def k(core, step):
    cores = 1
    steps = {steps}
    data = slot(tile * out.size)
    start = {start}
    length = min(tile, out.numel - step * tile)
    return copy_in(data, inputs[0], step * tile, length), store(data, out, start, length, operands=[data])
"""


def test_each_place_that_overflows_has_a_case():
    pack = pack_of("a: i32 = out.numel if out.numel % 2 == 0 else 0\nb: i32 = out.numel if out.numel % 2 == 1 else 0")
    (result,) = prove(pack, VECTORS, only=["no_overflow"]).results
    (other,) = result.details["elsewhere"]
    cases = [result.counterexample, Case.of(other["counterexample"]["shapes"], ["float32"])]
    assert sorted(case.shapes[0][0] % 2 for case in cases) == [0, 1] and "also on" in result.reason
    assert all(plan(pack, case).violations[0].name == "no_overflow" for case in cases)


def test_an_empty_counterexample_is_as_small_as_any_other():
    pack = pack_of("coreNum = param(64, within=(1, 1024))\nn: i64 = coreNum // out.dims[1]")
    (result,) = prove(pack, Space(rank=3, inputs=1), only=["no_division_by_zero"]).results
    assert result.minimal and result.counterexample.shapes == ((1, 0, 1),)
    assert result.counterexample.params == {"coreNum": 64}


def test_a_parameter_that_has_to_leave_its_default_stays_near_it():
    pack = pack_of("p = param(100, within=(1, 100000))\n@invariant\ndef small():\n    return p < 777")
    assert prove(pack, VECTORS, only=["small"]).results[0].counterexample.params == {"p": 777}


def test_the_command_of_a_huge_counterexample_shows_its_fault(tmp_path):
    path = write_pack(tmp_path, TILES.format(steps="tiles", start="step * tile + int(out.numel > 2**31)"))
    done = invoke("prove", path, "--rank", 1, "--inputs", 1, "--dtype", "float32", "--only", "accesses_in_bounds")
    (command,) = [shlex.split(line)[2:] for line in done.stdout.splitlines() if line.startswith("    $ brcrules")]
    shown = invoke(*command)
    assert command[0] == "simulate" and int(command[2]) > 1 << 31
    assert shown.returncode == 1 and "accesses_in_bounds" in shown.stdout


@pytest.mark.parametrize(("steps", "status"), [("tiles", "error"), ("tiles - 1", "planned")])
def test_a_run_with_addresses_alone_finds_faults_but_never_passes(steps, status):
    row = simulate(pack_of(TILES.format(steps=steps, start="step * tile")), Case.of([[1 << 31]], ["float32"]))
    assert row.status == status and not row.ok
    assert [violation.name for violation in row.violations] == ["written_once"] * (status == "planned")


def test_an_unknown_names_its_obligation_its_line_and_what_to_try():
    # No cube is the sum of two cubes, but the solver cannot show that.
    text = "a: i64 = out.dims[0] % 999 + 1\nb: i64 = out.dims[1] % 999 + 1\nc: i64 = out.dims[2] % 999 + 1\n"
    pack = pack_of(text + "@invariant\ndef no_cube():\n    return a * a * a + b * b * b != c * c * c")
    (result,) = prove(pack, Space(rank=3, inputs=1, dtypes=["int8"]), only=["no_cube"]).results
    assert result.status == "unknown" and ":6:" in result.where
    assert "cases broke it" in result.reason and "`a`" in result.reason and "invariant" in result.reason
