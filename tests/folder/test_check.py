"""`check`, `simulate`, `plan` and `report` on the example operator, as it is and with planted faults."""

import json
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from planting import KERNEL, SCALED_ADD, TILER, place_of, planted, refuted
from support import ROOT, cli

import brcrules
from brcrules import Case, Report
from brcrules.folder import ir
from brcrules.folder.checking.page import page
from brcrules.verdicts import ci

QUICK = {"prove": False, "dtypes": "float32", "max_elements": 1 << 20}
OVERRUN = place_of(SCALED_ADD, KERNEL, "Cast(wideX, x")


@pytest.fixture(scope="module")
def narrow():
    return brcrules.check(SCALED_ADD, define=["NARROW_SCRATCH"], prove=False, dtypes="float16", max_elements=1 << 20)


def test_the_example_is_tested_and_never_called_proved():
    report = brcrules.check(SCALED_ADD, **QUICK)
    assert report.ok and {result.status for result in report.results} == {"tested"}
    assert all(result.cases > 50 for result in report.results)
    assert "0 proved, 12 tested" in str(report) and "no proof" in str(report)


def test_the_fault_comes_first_with_its_line_buffer_and_smallest_case(narrow):
    first = narrow.results[0]
    assert (first.name, first.where, first.minimal) == ("accesses_in_bounds", OVERRUN, True)
    assert first.source.startswith("Cast(wideX") and "xScratch" in first.reason
    assert first.details["touched"][1] > first.details["allowed"][1]
    # On 48 cores, a share first passes half a tile of 9,728 elements here.
    assert first.counterexample.shapes == ((48 * 4864 + 1,),) * 2
    assert Report.from_json(json.loads(json.dumps(narrow.to_json()))) == narrow


def test_its_command_repeats_it_and_one_element_less_is_clean(narrow):
    words = shlex.split(narrow.results[0].command)[1:]
    done = cli(*words)
    assert done.returncode == 1 and f"{OVERRUN}: Cast writes" in done.stdout
    smaller = Case.of([[48 * 4864]] * 2, "float16")
    assert brcrules.simulate_folder(SCALED_ADD, [smaller], define=["NARROW_SCRATCH"])[0].ok


def test_junit_and_sarif_carry_the_place(narrow, monkeypatch):
    monkeypatch.chdir(ROOT)
    file, line = f"examples/scaled_add/{OVERRUN}".split(":")
    test = next(ElementTree.fromstring(ci.junit(narrow)).iter("testcase"))
    assert (test.get("file"), test.get("line")) == (file, line) and OVERRUN in test.find("failure").get("message")
    entry = json.loads(ci.sarif({narrow.pack: narrow}))["runs"][0]["results"][0]
    place = {"artifactLocation": {"uri": file}, "region": {"startLine": int(line)}}
    assert (entry["level"], entry["locations"]) == ("error", [{"physicalLocation": place}])


def test_the_page_draws_the_access_on_the_ub_and_keeps_source_as_text(narrow):
    html = page(narrow)
    assert "The UB of core 0" in html and 'class="overrun"' in html and "xScratch: bytes" in html
    hostile = Report.from_json(json.loads(json.dumps(narrow.to_json()).replace("xScratch", "<script>")))
    assert "<script>" not in page(hostile)


def test_plan_gives_a_row_for_each_case(tmp_path):
    cases = [([[100000], [100000]], "float16"), ([[3], [4]], "float16"), ([[3], [3]], "int8"), ([[3]], "float16")]
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(Case.of(*case).to_json()) + "\n" for case in cases))
    done = cli("plan", SCALED_ADD, tmp_path / "cases.jsonl", "--json", "--set", "coreNum=8", "--attr", "alpha=2")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["status"] for row in rows] == ["planned", "rejected", "error", "error"] and done.returncode == 1
    fields = {"total": 100000, "share": 12544, "tile": 9728, "alpha": 2.0}
    assert rows[0]["plan"] == {**fields, "blockDim": 8, "tilingKey": 0, "workspace": 0}
    assert "one shape" in rows[1]["reason"] and "does not take int8" in rows[2]["reason"]


def test_simulate_says_when_it_has_no_data():
    small, huge = brcrules.simulate_folder(SCALED_ADD, [Case.of([[size]] * 2, "float32") for size in (70000, 1 << 28)])
    assert small.ok and small.details["simulation"]["judged"] and small.details["simulation"]["gm_written"] == 280000
    assert huge.ok and not huge.details["simulation"]["with_data"] and "addresses only" in huge.details["warnings"][0]


def test_invariants_and_preconditions(tmp_path):
    settings = tmp_path / "team.yaml"
    settings.write_text(
        "preconditions:\n  not_empty: out.numel > 0\n"
        "invariants:\n  covered: blockDim * share >= out.numel > 0\n  few_cores: tiling.blockDim <= 3\n"
    )
    report = brcrules.check(SCALED_ADD, settings=settings, **QUICK)
    (broken,) = refuted(report)
    assert (broken.name, broken.counterexample.shapes[0]) == ("few_cores", (3 * 4096 + 1,))
    assert broken.where.endswith("team.yaml:5") and "blockDim = 4" in broken.reason
    assert report["covered"].status == "tested" and "not_empty: out.numel > 0" in report.assumptions


def test_a_host_that_refuses_everything_is_unknown(tmp_path):
    report = brcrules.check(planted(tmp_path / "op", (TILER, "!= shape,", "!= shape || true,")), **QUICK)
    assert report.exit_status == 3 and "refuses every case" in report["written_once"].reason and report.rejects


def test_without_the_extra_it_says_what_a_proof_would_add(monkeypatch):
    monkeypatch.setattr(ir, "has_clang", lambda: False)
    report = brcrules.check(SCALED_ADD, **{**QUICK, "prove": True, "max_elements": 1000})
    assert report.ok and "brcrules[source]" in report.notices[0].message


PLANTED = {
    "no_division_by_zero": (KERNEL, "plan = tiling;", "plan = tiling; plan.alpha = 1 / (tiling.total % 64);"),
    "indices_in_range": (KERNEL, "plan = tiling;", "plan = tiling; int seen[40]; seen[GetBlockIdx()] = 0;"),
    "no_undefined_value": (KERNEL, "Muls(wideY, y, plan.alpha, count);", "Muls(wideY, y, plan.alpha, count / 8 * 8);"),
    "no_overflow": (KERNEL, "plan = tiling;", "plan = tiling; plan.alpha = plan.tile * static_cast<int>(plan.total);"),
    "fits_chip": (TILER, "QUEUE_SLOTS = 6; ", "QUEUE_SLOTS = 5; "),
    "accesses_in_bounds": (KERNEL, "< plan.total ? begin + plan.share : plan.total", ""),
    "written_once": (KERNEL, "offset < end;", "offset + 1 < end;"),
    "reads_match_broadcast": (KERNEL, "yGm[offset]", "yGm[begin]"),
    "instruction_limits": (KERNEL, "Muls(wideY, y, plan.alpha, count);", "Muls(wideY[1], y, plan.alpha, 1);"),
    "queues_balanced": (KERNEL, "yQueue.FreeTensor(y);", ""),
    "no_crash": (KERNEL, "plan = tiling;", "plan = tiling; if (plan.total == 129) __builtin_trap();"),
    "terminates": (KERNEL, "plan = tiling;", 'plan = tiling; while (plan.total == 129) asm("");'),
}


@pytest.mark.slow
@pytest.mark.parametrize("claim", PLANTED)
def test_a_planted_fault_for_each_claim(claim, tmp_path):
    folder = planted(tmp_path / "op", PLANTED[claim])
    report = brcrules.check(folder, **QUICK)
    found = report[claim]
    assert found.status == "refuted" and found.where.startswith("op_kernel/")
    assert claim in [one.name for one in brcrules.simulate_folder(folder, [found.counterexample])[0].violations]
    if claim in ("no_crash", "terminates"):
        assert found.counterexample.shapes[0] == (129,) and report["written_once"].cases > 50


@pytest.mark.slow
def test_a_32_bit_offset_is_found_in_little_memory(tmp_path):
    folder = planted(tmp_path / "op", (KERNEL, "CopyOut(zGm[offset]", "CopyOut(zGm[static_cast<int32_t>(offset)]"))
    script = (
        "import json, resource, sys, brcrules\n"
        "report = brcrules.check(sys.argv[1], dtypes='float32', prove=False)\n"
        "used = [resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]\n"
        "print(json.dumps([report.results[0].to_json(), sum(used)]))"
    )
    first, kib = json.loads(subprocess.run([sys.executable, "-c", script, folder], capture_output=True).stdout)
    assert first["status"] == "refuted" and first["counterexample"]["shapes"][0][0] > 2**31 and kib < 1 << 20


@pytest.mark.slow
def test_a_wrong_result_is_ranked_before_an_empty_tensors_block_count(tmp_path):
    no_cores = TILER, "CeilDiv(total, share), 1)", "CeilDiv(total, share), 0)"
    report = brcrules.check(planted(tmp_path / "op", no_cores, PLANTED["reads_match_broadcast"]), **QUICK)
    assert list(dict.fromkeys(result.name for result in refuted(report))) == ["reads_match_broadcast", "fits_chip"]


@pytest.mark.slow
def test_an_accepted_finding_passes_and_a_new_one_fails(tmp_path):
    settings = f"accepted:\n- {{claim: fits_chip, where: {TILER}, reason: the API returns early on an empty tensor}}\n"
    no_cores = TILER, "CeilDiv(total, share), 1)", "CeilDiv(total, share), 0)"
    planted(tmp_path / "ops" / "known", no_cores, settings=settings)
    planted(tmp_path / "ops" / "new", no_cores, PLANTED["written_once"], settings=settings)
    planted(tmp_path / "ops" / "stale", settings=settings)
    options = ["--dtype", "float32", "--max-elements", "2^16", "--no-proof"]
    known = cli("check", "ops/known", *options, "--json", cwd=tmp_path)
    assert known.returncode == 0 and [one["name"] for one in json.loads(known.stdout)["notices"]] == ["accepted"]
    every = cli("check", "ops", *options, "-j", "2", "--sarif", "out.sarif", cwd=tmp_path)
    rows = [line.split()[:2] for line in every.stdout.splitlines()[-5:-2]]
    assert rows == [["ops/known", "tested"], ["ops/new", "refuted"], ["ops/stale", "tested"]] and every.returncode == 1
    rules = [one["ruleId"] for one in json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]]
    assert {"accepted", "written_once", "stale_acceptance"} == set(rules)


@pytest.mark.slow
def test_a_scalar_input_is_found_unaided(tmp_path):
    wanted = TILER, "GetStorageShape() != shape,", "GetStorageShape().GetShapeSize() != 1,"
    loaded = KERNEL, "CopyIn(yQueue, yGm[offset], count);", "CopyIn(yQueue, yGm, 1);"
    spread = KERNEL, "Muls(wideY, y, plan.alpha, count);", "Duplicate(wideY, y.GetValue(0), count);"
    for name, edits in (("by_host", [wanted]), ("by_kernel", [(TILER, "!= shape,", "!= shape && false,")])):
        report = brcrules.check(planted(tmp_path / name, *edits, loaded, spread), **QUICK)
        assert report.ok and "the input y has the shape [1]" in report.assumptions, str(report)


@pytest.mark.slow
@pytest.mark.skipif(not ir.has_clang(), reason="needs the extra `source`")
def test_the_proof_finds_a_size_that_no_test_would_try(tmp_path):
    edit = TILER, "tiling->share = share;", "tiling->share = share + 1 / (total - 123456789) * 0;"
    report = brcrules.check(planted(tmp_path / "op", edit), dtypes="float32", rank=1)
    assert report["no_division_by_zero"].counterexample.shapes[0] == (123456789,)
    assert report["indices_in_range"].reason.startswith("the host is proved")


@pytest.mark.slow
def test_report_writes_the_page(tmp_path):
    options = ["-D", "NARROW_SCRATCH", "--dtype", "float16", "--rank", "1", "--max-elements", "2^19"]
    done = cli("report", SCALED_ADD, *options, "--out", tmp_path / "page.html")
    assert done.returncode == 1 and OVERRUN in (tmp_path / "page.html").read_text()


@pytest.mark.slow
def test_an_infershape_that_sets_nothing_is_said_and_raises_no_alarm(tmp_path):
    edit = "op_host/scaled_add_infershape.cpp", "Ops::Base::InferShape4Elewise", "[](auto*) { return 0U; }"
    report = brcrules.check(planted(tmp_path / "op", edit), **QUICK)
    assert report.ok and any("leaves the shape of an output unset" in one for one in report.assumptions)


@pytest.mark.slow
def test_a_fault_that_needs_the_whole_ub_and_a_use_of_its_reserve(tmp_path):
    told = TILER, "tiling->total = total;", "tiling->total = total + (ubSize % 1024 == 0);"
    found = refuted(brcrules.check(planted(tmp_path / "whole", told), **QUICK, strict=True))[0]
    assert found.counterexample.params == {"coreNum": 48, "ubSize": 196608}
    filled = KERNEL, "plan = tiling;", "plan = tiling; TBuf<> all; pipe.InitBuffer(all, 196608); pipe.Reset();"
    (row,) = brcrules.simulate_folder(planted(tmp_path / "reserve", filled), [Case.of([[8]] * 2, "float32")])
    assert row.ok and "keeps the rest back" in str(row.details["notices"])


@pytest.mark.slow
def test_a_kernel_that_needs_a_mode_gets_the_builds_usual_one(tmp_path):
    modes = "\n#if HIGH_PRECISION\n__builtin_trap();\n#elif HIGH_PERFORMANCE\nplan = tiling;\n#endif\n"
    folder = planted(tmp_path / "op", (KERNEL, "plan = tiling;", modes))
    report = brcrules.check(folder, **QUICK)
    assert report.ok and "the kernel is built with HIGH_PERFORMANCE=1" in report.assumptions
    assert not brcrules.simulate_folder(folder, [Case.of([[8]] * 2, "float32")], define=["HIGH_PRECISION"])[0].ok
