"""`prove` on the small tilers of tilers.cpp: right ones, one fault of each kind, and what cannot be followed."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from host_folders import write_host

from brcrules import BrcError, Case
from brcrules.folder.code import OperatorCode
from brcrules.folder.ir import Inputs, SymbolicHost, integers
from brcrules.folder.proving import prove_folder, regions
from brcrules.folder.proving.replay import Disagreement
from brcrules.folder.space import space_of
from brcrules.symbolic import terms as T

pytest.importorskip("ziglang")

SOURCE = (Path(__file__).parent / "tilers.cpp").read_text()
NAMES = re.findall(r"\w+", SOURCE.partition("(Given) = {")[2].partition("}")[0])
FITS = {"tile_fits": "1 <= tile and tile * 6 <= ubSize"}


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return write_host(tmp_path_factory.mktemp("a folder") / "sample", SOURCE, inputs=2)


def prepared(code, name, rank=(0, 2), params=None, **settings):
    code = OperatorCode(replace(code.folder, settings=replace(code.folder.settings, **settings))) if settings else code
    return code, space_of(code, rank=rank, params={"which": NAMES.index(name), **(params or {})})


def prove(code, name, timeout=60, **options):
    return prove_folder(*prepared(code, name, **options), timeout=timeout)


def line_of(name):
    number = next(k for k, line in enumerate(SOURCE.splitlines(), 1) if line.endswith(f"// {name}"))
    return f"op_host/sample_tiling.cpp:{number}"


def statuses(report):
    return {result.status for result in report.results}


@pytest.mark.parametrize("name", ["Right", "Halves", "Shrinks"])
def test_a_right_tiler_is_proved_with_its_invariant_on_the_default_space(code, name):
    report = prove(code, name, rank=None, invariants=FITS)
    assert statuses(report) == {"proved"}, str(report)
    assert report.space["rank"] == [0, 8] and report["tile_fits"].status == "proved"


@pytest.mark.parametrize("name", ["WrapsHarmlessly", "UsesTheLibrary", "UsesFloats"])
def test_harmless_wraps_containers_and_floats_are_followed(code, name):
    report = prove(code, name)
    assert statuses(report) == {"proved"}, str(report)


@pytest.mark.parametrize(
    ("name", "claim", "elements", "says"),
    [
        ("DividesByZero", "no_division_by_zero", 999999, "the divisor is 0"),
        ("Narrows", "no_overflow", 1 << 31, "it is 0, and not 4,294,967,296"),
        ("Overflows", "no_overflow", 46341, "46341 * 46341 overflows int32_t"),
        ("IndexesPastTheEnd", "indices_in_range", 8, "outside its array"),
        ("LeavesUnset", "no_undefined_value", 77777, "`tile` is given a value that was never set"),
        ("TakesTooManyCores", "fits_chip", 123456789, "blockDim is 49"),
        ("Throws", "indices_in_range", 2, "out_of_range"),
    ],
)
def test_a_fault_is_refuted_at_its_line_with_the_smallest_case(code, name, claim, elements, says):
    result = prove(code, name)[claim]
    assert (result.status, result.where, result.minimal) == ("refuted", line_of(name), True)
    assert result.counterexample.shapes == ((elements,), (elements,))
    assert says in result.reason


def test_a_field_that_fails_only_at_great_sizes_says_up_to_which_it_holds(code):
    assert "holds up to size 2,147,483,647" in prove(code, "Narrows")["no_overflow"].reason
    assert statuses(prove(code, "Narrows", max_elements=(1 << 31) - 1)) == {"proved"}
    assert statuses(prove(code, "Narrows", preconditions={"small": "out.numel < 2**31"})) == {"proved"}


def test_nothing_is_proved_past_undefined_behaviour(code):
    result = prove(code, "Overflows")["fits_chip"]
    assert result.status == "unknown" and "rests on no_overflow" in result.reason


def test_a_false_invariant_is_refuted_at_the_least_size_that_a_halving_loop_misses(code):
    result = prove(code, "Halves", invariants={"whole": "tile >= min(out.numel, 20000)"})["whole"]
    assert result.status == "refuted" and result.counterexample.shapes[0] == (196352 // 6 + 1,)


def test_a_shrinking_loop_is_one_search(code):
    code, space = prepared(code, "Shrinks", rank=1)
    run = SymbolicHost(code.host(space.chips[0].platform.chip)).run(regions(code, space)[0].inputs, space.attributes)
    assert [term.op for term in T.walk([run.fields["tile"]])].count("search") == 1
    assert not run.gaps and len(run.branches) < 12


@pytest.mark.slow
def test_a_loop_that_shrinks_past_zero_is_refuted(code):
    report = prove(code, "ShrinksPastZero", rank=1, timeout=5)
    assert report["no_overflow"].status == "refuted" and "proved" not in statuses(report)


def test_rank_8_is_one_merged_run(code):
    code, space = prepared(code, "SkipsOnes", rank=8)
    run = SymbolicHost(code.host(space.chips[0].platform.chip)).run(regions(code, space)[0].inputs, space.attributes)
    assert [branch.text for branch in run.branches].count("g.shape.GetDim(axis) != 1") == 8
    assert statuses(prove_folder(code, space)) == {"proved"}


def test_broadcasting_is_proved_and_its_fault_needs_the_flag(code):
    assert statuses(prove(code, "Broadcasts", rank=(0, 3), broadcast=True)) == {"proved"}
    assert prove(code, "TakesOneRankForBoth")["no_division_by_zero"].status == "proved"
    result = prove(code, "TakesOneRankForBoth", broadcast=True)["no_division_by_zero"]
    assert (result.where, result.counterexample.shapes) == (line_of("TakesOneRankForBoth"), ((1,), ()))


def test_a_call_that_is_not_modelled_is_unknown_only_where_it_is_reached(code):
    report = prove(code, "AsksTheClock")
    assert statuses(report) == {"unknown"}
    assert report["fits_chip"].where == line_of("AsksTheClock") and "`clock`" in report["fits_chip"].reason
    assert statuses(prove(code, "AsksTheClock", max_elements=4241)) == {"proved"}


def test_a_loop_that_cannot_be_followed_is_unknown_within_the_timeout(code):
    report = prove(code, "Collatz", rank=1, timeout=2)
    assert "proved" not in statuses(report) and report["no_division_by_zero"].where == line_of("Collatz")


def test_a_tiler_that_refuses_every_case_is_not_proved(code):
    report = prove(code, "RefusesAll", rank=1, max_elements=1000)
    assert statuses(report) == {"unknown"} and report["fits_chip"].reason.startswith("vacuous")


def test_preconditions_that_admit_nothing_are_an_error(code):
    with pytest.raises(BrcError, match="admit no case"):
        prove(code, "Right", preconditions={"never": "coreNum > 1000"})


def test_a_disagreement_with_the_native_run_is_an_internal_error(code, monkeypatch):
    monkeypatch.setattr(integers, "quotient", T.cdiv)
    with pytest.raises(Disagreement, match=r"`tile` is \d+ natively"):
        prove(code, "Halves", rank=1, timeout=4)


def test_a_run_on_one_case_has_each_branch_with_its_values(code):
    host = SymbolicHost(code.host(code.definition.chips[0]))
    case = Case.of([[40000], [40000]], "float16", {"coreNum": 8, "ubSize": 196352})
    run = host.run(Inputs.of(case), {"which": NAMES.index("Halves")})
    loop = [(branch.text, branch.condition, branch.compared) for branch in run.branches if branch.loop]
    assert loop == [("tile * 6 > g.ub", True, (">", 240000, 196352)), ("tile * 6 > g.ub", False, (">", 120000, 196352))]
    assert run.accepts is True and run.fields["tile"] == 20000
    assert [value for name, _, _, value in run.variables if name == "tile"] == [32, 40000, 20000, 20000]
