"""`explain`, `generate`, `coverage` and `export` on an operator's folder."""

import json
import re
import runpy
from pathlib import Path

import pytest
from host_folders import write_host
from support import ROOT, cli

import brcrules
from brcrules import Case
from brcrules.folder.ir import clang
from brcrules.formats import read_cases

pytest.importorskip("ziglang")

SOURCE = (Path(__file__).parent / "branchy.cpp").read_text()
SMALL = {"rank": (0, 2)}


def line_of(text):
    number = next(k for k, line in enumerate(SOURCE.splitlines(), 1) if text in line)
    return f"op_host/sample_tiling.cpp:{number}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("a folder") / "sample"
    write_host(path, SOURCE, dtypes=("DT_FLOAT16", "DT_INT32"))
    return path


@pytest.fixture(scope="module")
def suite(folder):
    return brcrules.generate(folder, **SMALL)


def named(score, status, kind):
    return {goal.name for goal in score.goals if (goal.status, goal.kind) == (status, kind)}


def test_explain_gives_each_branch_with_its_line_and_values_and_then_the_plan(folder):
    told = brcrules.explain(folder, Case.of([[100000]], "float16", {"coreNum": 8}))
    turns = [one for one in told.row.to_json()["branches"] if one["condition"] == "tile * width * 4 > ub"]
    assert [(one["where"], one["taken"], one["values"][0]) for one in turns] == [
        (line_of("while (tile * width"), taken, value)
        for taken, value in ((True, 800000), (True, 400000), (True, 200000), (False, 100000))
    ]
    assert re.search(
        rf"{line_of('while (tile * width')} +false +tile \* width \* 4 > ub, as 100000 <= 196352", str(told)
    )
    assert told.row.plan == brcrules.plan_folder(folder, [told.row.case])[0].plan and "tile=12500" in str(told)


def test_explain_shows_a_wrap_that_the_compiled_host_passes_over(folder):
    done = cli("explain", folder, 1 << 33, "--attr", "which=1", "--json")
    (violation,) = json.loads(done.stdout)["violations"]
    assert (done.returncode, violation["name"], violation["where"]) == (1, "no_overflow", line_of("uint32_t narrow"))


def test_a_suite_reaches_every_feasible_branch_and_the_others_are_proved_infeasible(folder, suite):
    score = suite.coverage
    assert {goal.status for goal in score.goals} == {"reached", "impossible"}
    assert named(score, "impossible", "rule") == {
        "`total % 2 == 1` is true",
        "`which == 1` is true",
        "`which / 2` is true",
    }
    # Each case is run on its own here, and the search worked on terms.
    rows = [brcrules.explain(folder, case).row for case, _ in suite.cases]
    taken = {f"`{b['condition']}` is {str(b['taken']).lower()}" for row in rows for b in row.details["branches"]}
    assert taken == named(score, "reached", "rule") >= {"`total == 987654321` is true", "`rest == 700` is true"}
    assert {case.dtypes for case, _ in suite.cases} == {("float16",), ("int32",)}
    assert all((row.status == "rejected") == why.startswith("must be") for row, (_, why) in zip(rows, suite.cases))


def test_a_case_is_large_refused_or_on_part_of_a_chip_only_where_it_must_be(suite):
    def reasons(test):
        return [why for case, why in suite.cases if test(case, why)]

    assert all("987654321" in why for why in reasons(lambda case, _: max(case.shapes[0], default=1) > 1 << 27))
    assert all("cores" in why for why in reasons(lambda case, _: case.params["coreNum"] != 48))
    assert len(reasons(lambda _, why: why.startswith("must be rejected"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total < 4096", "total <= 4096"),
        ("+ cores - 1)", "+ cores)"),
        ("cores == 3", "false"),
        ("* 4 > ub", "* 4 >= ub"),
    ],
)
def test_a_suite_tells_the_host_from_one_with_a_slip_in_its_source(folder, suite, tmp_path, old, new):
    write_host(tmp_path / "sample", SOURCE.replace(old, new, 1), dtypes=("DT_FLOAT16", "DT_INT32"))
    cases = [case for case, _ in suite.cases]
    assert brcrules.plan_folder(tmp_path / "sample", cases) != brcrules.plan_folder(folder, cases)


def test_a_mutant_that_changes_no_plan_is_proved_equivalent(suite):
    assert "`>` in `total > 9000` becomes `>=`" in named(suite.coverage, "impossible", "mutant")
    assert "`<` in `total < 4096` becomes `<=`" in named(suite.coverage, "reached", "mutant")


@pytest.mark.slow
def test_coverage_lists_what_is_missed_and_extend_closes_the_gap(folder):
    cases = [Case.of([[5000]], "float16"), Case.of([[1, 1, 1, 7]], "int32"), Case.of([[3]], "int8")]
    score = brcrules.coverage(folder, cases, **SMALL)
    assert "`total < 4096` is true" in named(score, "reached", "rule")  # by a case outside the space
    assert "`total == 987654321` is true" in named(score, "missed", "rule")
    assert "`<` in `total < 4096` becomes `<=`" in named(score, "missed", "mutant")
    more = [case for case, _ in brcrules.generate(folder, extend=cases, **SMALL).cases]
    assert "missed" not in {goal.status for goal in brcrules.coverage(folder, cases + more, **SMALL).goals}


@pytest.mark.slow
def test_a_fault_gets_a_case_and_nothing_past_a_gap_is_called_impossible(folder):
    wrapping = brcrules.generate(folder, rank=1, dtypes="int32", params={"which": 1})
    assert named(wrapping.coverage, "reached", "counterexample") == {"no_overflow fails"}
    unfollowed = brcrules.generate(folder, rank=1, dtypes="int32", params={"which": 2})
    assert "`total % 2 == 1` is true" in named(unfollowed.coverage, "undecided", "rule")
    assert "impossible" not in {goal.status for goal in unfollowed.coverage.goals}


@pytest.mark.slow
@pytest.mark.parametrize("form", ["ttk", "cann-bench"])
def test_a_written_suite_has_the_operators_attributes_and_scores_in_full(tmp_path, form):
    example, file = ROOT / "examples" / "scaled_add", tmp_path / "suite.csv"
    assert cli("generate", example, "--rank", "1", "--format", form, "--out", file).returncode == 0
    assert "alpha" in file.read_text() and {entry.status for entry in read_cases(file)} == {"ok"}
    counts = json.loads(cli("coverage", example, file, "--rank", "1", "--json").stdout)["counts"]
    assert all(counts[kind]["reached"] > counts[kind]["missed"] == 0 for kind in ("rule", "boundary", "mutant"))


@pytest.mark.slow
def test_the_formats_that_are_code_hold_what_the_host_gives(folder, tmp_path):
    options = "--rank", "1", "--dtype", "int32", "--max-cases", "5", "--attr", "which=0"
    cli("generate", folder, *options, "--format", "pytest", "--out", tmp_path / "written.py")
    written = runpy.run_path(str(tmp_path / "written.py"))
    text = cli("generate", folder, *options, "--format", "gtest").stdout
    assert text.count("TEST_F(SampleTilingGenerated") == len(written["CASES"]) == 5
    for case in written["CASES"]:
        written["test_case"](*case.values)
        (row,) = brcrules.plan_folder(folder, [Case.of(*case.values[:3])])
        assert not row.plan or f'(info, 8), {row.plan["tile"]}u) << "tile"' in text


def test_the_picture_has_each_branch_and_marks_the_path_of_a_case(folder):
    pygraphviz = pytest.importorskip("pygraphviz")
    graph = pygraphviz.AGraph(string=brcrules.export(folder, "dot", case=Case.of([[100]], "int32"), **SMALL))

    def node(text):
        return next(one for one in graph.nodes() if text in one.attr["label"])

    answers = {edge.attr["label"].strip(): edge.attr["class"] for edge in graph.out_edges(node("total &lt; 4096"))}
    assert answers["yes"] == "path" != answers["no"] and "100 &lt; 4096" in node("total &lt; 4096").attr["label"]
    assert "never true" in node("total % 2 == 1").attr["label"] and node("refused").attr["class"] != "path"
    assert graph.has_edge(node("tile * width * 4"), node("tile * width * 4"))


@pytest.mark.parametrize("job", [brcrules.generate, lambda path: brcrules.explain(path, Case.of([[1]]))])
def test_without_the_extra_a_job_says_what_to_install(folder, monkeypatch, job):
    monkeypatch.setattr(clang, "_wheel", lambda: None)
    with pytest.raises(brcrules.BrcError, match=r"brcrules\[source\]"):
        job(folder)


def test_options_of_the_other_subject_are_refused(folder):
    assert "--why-not is for a pack" in cli("explain", folder, "4", "--why-not", "x").stderr
    assert "--broadcast is for an operator's folder" in cli("generate", "guide", "--broadcast").stderr
    with pytest.raises(brcrules.BrcError, match="as a picture"):
        brcrules.export(folder, "cpp")


@pytest.mark.slow
def test_a_dtype_that_no_case_file_holds_is_left_out_with_a_warning(tmp_path):
    write_host(tmp_path / "sample", SOURCE, dtypes=("DT_FLOAT16", "DT_HIFLOAT8"))
    done = cli("generate", tmp_path / "sample", "--rank", "0", "--format", "ttk")
    assert done.returncode == 0 and "cannot hold hifloat8" in done.stderr and "hifloat8" not in done.stdout
