"""The chips' figures, and what a chip asks of a pack."""

import json

import pytest
from support import cli, write_pack

from brcrules import BrcError, Case, Space, chip, load, plan, plan_many, simulate
from brcrules.chips import chips_of, find_chip, largest_chip
from brcrules.evaluate.fit import fit_claims
from brcrules.evaluate.region import regions
from brcrules.symbolic.rewriting import Rewriter

# One tile a core. The pack has no `ubSize`, and its `coreNum` is a field of the plan.
GREEDY = """
    tile = param(1024)
    coreNum: i64 = cdiv(out.numel, tile)

    @kernel
    def run(core, step):
        cores = coreNum
        steps = 1
        room = slot(tile * out.size)
        length = min(tile, out.numel - core * tile)
        return copy_in(room, inputs[0], core * tile, length) + store(room, out, core * tile, length, [room])
"""


@pytest.fixture
def greedy(tmp_path):
    return write_pack(tmp_path, GREEDY)


def broken(row):
    return {violation.name: violation.message for violation in row.violations}


@pytest.mark.parametrize(
    "name, cores, told, has",
    [
        ("910B3", 40, 196352, 196608),
        ("Ascend910_9391", 48, 196352, 196608),
        ("910_9362", 40, 196352, 196608),
        ("350_354f", 28, 253952, 253952),
        ("9589", 64, 253952, 253952),
        ("310P3", 8, 262144, 262144),
        ("KirinX90", 1, 122880, 131072),
        ("ascend910b", 48, 196352, 196608),
        ("ascend950", 72, 253952, 253952),
    ],
)
def test_what_a_tiler_is_told_and_what_the_chip_has(name, cores, told, has):
    assert chip(name) == {"coreNum": cores, "ubSize": told}
    assert find_chip(name).ub_bytes == has


def test_registered_names_lead_to_their_chips():
    firsts = [chips_of(soc)[0].name for soc in ("ascend910b", "ascend910_93", "ascend950", "ascend310p", "ascend310b")]
    assert firsts == ["910B1", "910_9391", "950PR_9599", "310P1", "310B1"]
    assert chips_of("abacus") == [] and largest_chip().cores == 72
    with pytest.raises(BrcError, match="older design"):
        find_chip("Ascend910B")


def test_the_production_tiler_on_a_910b():
    case = Case.of(["3000x3809", "3000x1"], "float16", soc="910B3")
    assert plan(load("atvoss"), case).plan["elemNum"] == 16256


def test_a_910b_has_no_nddma():
    pack, case = load("guide-fixed"), Case.of(["64x33", "64x1"], "float32", soc="910B3")
    for row in (plan(pack, case), simulate(pack, case), *plan_many(pack, [case] * 60)):
        assert "910B3 has no NDDMA" in broken(row)["instruction_limits"]
    assert simulate(pack, Case.of(["64x33", "64x1"], "float32", soc="350_354f")).ok


def test_a_310p_copies_whole_blocks_only(greedy):
    pack = load(greedy)
    assert simulate(pack, Case.of(["6160"], "float16", soc="310P3")).ok
    assert "no DataCopyPad" in broken(simulate(pack, Case.of(["6161"], "float16", soc="310P3")))["instruction_limits"]


@pytest.mark.parametrize(
    "length, tile, soc, says",
    [
        (72 * 1024, 1024, None, None),
        (72 * 1024 + 1, 1024, None, "73 cores"),
        (0, 1024, None, "0 cores"),
        (9 * 1024, 1024, "950PR_950z", "1 to 8"),
        (8, 253952, None, None),
        (8, 253953, None, "the UB has 253952"),
        (8, 196608, "910B1", None),
        (8, 196609, "910B1", "the UB has 196608"),
    ],
)
def test_fits_chip_on_a_pack_without_the_chips_parameters(greedy, length, tile, soc, says):
    pack, case = load(greedy), Case.of([[length]], "int8", {"tile": tile}, soc=soc)
    row = plan(pack, case)
    assert says in broken(row)["fits_chip"] if says else row.ok
    assert list(plan_many(pack, [case] * 60))[-1] == row


def test_the_chip_wins_over_the_parameter_and_the_parameter_over_the_largest_chip():
    pack, shapes, many = load("starter"), [[1 << 24]] * 2, {"coreNum": 100}
    assert plan(pack, Case.of(shapes, params=many)).ok
    assert "100 cores" in broken(plan(pack, Case.of(shapes, params=many, soc="9589")))["fits_chip"]


def test_the_claims_hold_terms_and_a_space_hands_its_chip_on(greedy):
    region = regions(load(greedy), Space(rank=1, inputs=1, soc="950z"))[0]
    cores = fit_claims(region.host)[0]
    holds = [Rewriter({region.extents[0]: n})(cores.holds) for n in (8 * 1024, 8 * 1024 + 1)]
    assert holds == [True, False] and region.case({}).soc == "950PR_950z"


def test_soc_on_the_command_line_and_in_a_file(greedy):
    done = cli("simulate", greedy, "9000", "--soc", "950PR_950z", "--json")
    row = json.loads(done.stdout)
    assert (done.returncode, row["soc"], row["violations"][0]["name"]) == (1, "950PR_950z", "fits_chip")
    again = json.loads(cli("plan", greedy, "-", "--json", stdin=done.stdout).stdout)
    assert again["violations"] == row["violations"]
