"""Folders and settings that are wrong, oddly saved or oddly placed."""

import os
import subprocess
import sys

import pytest
from planting import KERNEL, SCALED_ADD, TILER, place_of, planted
from support import cli

import brcrules
from brcrules import BrcError, Case
from brcrules.folder.settings import Accepted, read_settings

CASE = Case.of([[100], [100]], "float32")


def error_of(folder, **options):
    with pytest.raises(BrcError) as caught:
        brcrules.simulate_folder(folder, [CASE], **options)
    return str(caught.value)


def test_an_error_deep_in_a_template_is_one_line_at_the_users_place(tmp_path):
    folder = planted(tmp_path / "op", (TILER, "tiling->total = total;", "std::sort(tiling, tiling + 1);"))
    done = cli("check", folder, "--junit", tmp_path / "junit.xml")
    first, source = done.stderr.splitlines()
    assert done.returncode == 2 and first.startswith(f"error: {place_of(folder, TILER, 'std::sort')}: ")
    assert source.strip() == "std::sort(tiling, tiling + 1);"
    assert 'errors="1"' in (tmp_path / "junit.xml").read_text()


@pytest.mark.parametrize(
    ("use", "named"),
    [("context->GetWarp();", "`gert::TilingContext::GetWarp`"), ("AscendC::SortConfig c;", "`AscendC::SortConfig`")],
)
def test_a_host_that_names_what_is_not_modelled_is_unknown(tmp_path, use, named):
    folder = planted(tmp_path / "op", (TILER, "tiling->total = total;", f"{use} tiling->total = total;"))
    for report in (brcrules.check(folder), brcrules.prove(folder)):
        assert {(one.status, one.where) for one in report.results} == {("unknown", place_of(folder, TILER, use))}
        assert named in report["fits_chip"].reason and brcrules.Report.from_json(report.to_json()) == report
    outputs = "--junit", tmp_path / "junit.xml", "--sarif", tmp_path / "out.sarif"
    for command in (("check", *outputs), ("prove",), ("report", "--out", tmp_path / "page.html")):
        assert cli(command[0], folder, *command[1:]).returncode == 3


def test_a_compiler_that_crashes_is_not_the_operators_fault(tmp_path):
    (compiler := tmp_path / "c++").write_text("#!/bin/sh\necho 'a.h:9: internal compiler error: Aborted' >&2; exit 1")
    compiler.chmod(0o755)
    done = cli("check", SCALED_ADD, env={**os.environ, "CXX": str(compiler)})
    assert done.returncode == 2 and "the compiler crashed; `CXX` can name another" in done.stderr


def test_a_tiler_may_ask_for_scratch_sizes_and_hand_over_to_that_of_another_chip(tmp_path):
    asks = "uint32_t n, more; AscendC::GetErfTmpBufferFactorSize(4, n, more); tiling->total = Scaled(n) + total;"
    edits = (TILER, "#include <algorithm>", '#include "scaled.h"'), (TILER, "tiling->total = total;", asks)
    folder = planted(tmp_path / "op", *edits)
    (folder / "op_host" / "scaled.h").write_text("long Scaled(long n);")
    (folder / "op_host" / "scaled_arch35.cpp").write_text(
        '#include "scaled.h"\nlong Scaled(long n) { return 1000 * n; }'
    )
    assert brcrules.plan_folder(folder, [CASE])[0].plan["total"] == 3100


def test_a_kernel_that_does_not_compile(tmp_path):
    folder = planted(tmp_path / "op", (KERNEL, "plan = tiling;", "plan = tiling +;"))
    assert error_of(folder).startswith(place_of(folder, KERNEL, "tiling +;"))


@pytest.mark.parametrize(
    ("header", "advice"), [("shared/split.h", "--include DIR"), ("atvoss/elewise/elewise_tiling.h", "opbase")]
)
def test_a_missing_header_names_the_option(tmp_path, header, advice):
    folder = planted(tmp_path / "op", (TILER, "#include <algorithm>", f'#include "{header}"'))
    assert advice in (error := error_of(folder)) and error.startswith(f"{TILER}:2: ") and header in error


def test_a_missing_compiler_says_what_to_install():
    done = cli("check", SCALED_ADD, env={**os.environ, "CXX": "no-such-compiler"})
    assert done.returncode == 2 and "no-such-compiler" in done.stderr and "apt install g++" in done.stderr


def test_what_is_no_operator(tmp_path):
    assert "there is no folder" in error_of(tmp_path / "absent")
    assert "it has no op_host/" in error_of(tmp_path)
    (tmp_path / "op_host").mkdir()
    assert "no operator definition" in error_of(tmp_path)


def test_options_that_do_not_fit_the_operator():
    assert "did you mean `alpha`" in error_of(SCALED_ADD, attributes={"alpah": 1})
    assert "is of kind float" in error_of(SCALED_ADD, attributes={"alpha": "big"})
    assert "has no input `w`" in error_of(SCALED_ADD, scalars=["w"])
    assert "only for ascend910b" in error_of(SCALED_ADD, soc="950PR_9589")
    assert "there is no such path" in error_of(SCALED_ADD, include=["absent"])
    assert "--define takes NAME" in error_of(SCALED_ADD, define=["-o/tmp/x"])
    assert "is for an operator's folder" in cli("simulate", "starter", "4", "--strict").stderr


def test_odd_paths_and_encodings_and_a_folder_that_is_left_as_it_was(tmp_path):
    edits = (
        (TILER, "    tiling->total = total;", '    fclose(fopen("litter", "w"));\n    tiling->total = total;'),
        (KERNEL, "Add(z, x, wideY, count);", "Add(z[plan.tile], x, wideY, count); // 越界"),
    )
    folder = planted(tmp_path / "my 算子 #1 $x" / "scaled add", *edits)
    for file in (TILER, KERNEL):
        (folder / file).write_bytes((folder / file).read_text().replace("\n", "\r\n").encode("gbk"))
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    done = cli("simulate", ".", "100", "100", "--dtype", "float32", cwd=folder)
    assert done.returncode == 1 and place_of(folder, KERNEL, "z[plan.tile]") in done.stdout and "越界" in done.stdout
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_an_edited_header_is_compiled_again_and_two_runs_share_the_cache(tmp_path):
    folder = planted(tmp_path / "op", (TILER, "LEAST_SHARE = 4096;", 'LEAST_SHARE =\n#include "share.h"\n;'))
    (tmp_path / "cases.jsonl").write_text('{"shapes": [[5], [5]], "dtypes": ["float16", "float16"]}\n')
    command = [sys.executable, "-m", "brcrules", "plan", folder, tmp_path / "cases.jsonl", "--json"]
    (folder / "op_host" / "share.h").write_text("1024")
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert all('"share": 1024' in run.communicate()[0] for run in runs)
    (folder / "op_host" / "share.h").write_text("2048")
    assert brcrules.plan_folder(folder, [CASE])[0].plan["share"] == 2048


def test_a_library_gives_only_the_sources_that_are_needed(tmp_path):
    library = tmp_path / "library"
    (library / "src").mkdir(parents=True)
    (library / "least.h").write_text("long LeastShare();")
    (library / "other.h").write_text("")
    (library / "src" / "least.cpp").write_text('#include "least.h"\nlong LeastShare() { return 512; }')
    (library / "src" / "other.cpp").write_text('#include "other.h"\n#error this is for another operator')
    edits = (TILER, "#include <algorithm>", '#include "least.h"'), (TILER, "), LEAST_SHARE)", "), LeastShare())")
    folder = planted(tmp_path / "op", *edits)
    assert "`LeastShare()` is not defined" in (error := error_of(folder, include=[library])) and "--library" in error
    assert brcrules.plan_folder(folder, [CASE], library=[library])[0].plan["share"] == 512


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_settings_however_they_were_saved(tmp_path, encoding):
    text = (
        "include: inc\r\nmax-elements: 2^20\r\naccepted:\r\n- {claim: fits_chip, where: a.h, reason: 接口层已处理}\r\n"
    )
    (tmp_path / "s.yaml").write_bytes(text.encode(encoding))
    settings = read_settings(tmp_path / "s.yaml")
    assert (settings.include, settings.max_elements) == ((str(tmp_path / "inc"),), 1 << 20)
    assert settings.accepted == (Accepted("fits_chip", "a.h", "接口层已处理"),)


def test_settings_pasted_from_a_web_page(tmp_path):
    (tmp_path / "s.yaml").write_text("define:\xa0[A,\xa0B]\n", encoding="utf-8")
    assert read_settings(tmp_path / "s.yaml").define == ("A", "B")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("brodcast: true", "did you mean `broadcast`"),
        ("strict: maybe", "`strict` must be true or false"),
        ("strict: true\nstrict: false", "s.yaml:2: `strict` is given twice"),
        ("define: [a\nstrict: true", "s.yaml:2: "),
        ("- broadcast", "must map keys to values"),
        ("accepted: [{claim: fits_chip, where: a.h}]", "a `reason`"),
        ("invariants: [tile > 0]", "must map names to values"),
        ("golden: !!python/name:os.system", "s.yaml:1: "),
    ],
)
def test_settings_that_are_wrong(tmp_path, text, says):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(BrcError) as caught:
        read_settings(tmp_path / "s.yaml")
    assert says in str(caught.value)


def test_an_invariant_with_a_wrong_name_lists_the_fields():
    error = error_of(SCALED_ADD, invariants={"fits": "tyle <= share"})
    assert "`fits`" in error and "tyle" in error and "total, share, tile" in error and "condition.brc" not in error


def test_what_the_repository_defines_needs_no_option(tmp_path):
    for name, text in {
        "inc/op_host/least.h": '#include "error_manager/error_manager.h"\nnamespace shared { long LeastShare(); }',
        "src/op_host/least.cpp": '#include "op_host/least.h"\nlong shared::LeastShare() { return 512; }',
        "src/op_host/other.cpp": '#include "op_host/least.h"\n#error this is for another operator',
    }.items():
        (tmp_path / "common" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "common" / name).write_text(text)
    included = TILER, "#include <algorithm>", '#include "op_host/least.h"'
    folder = planted(tmp_path / "math" / "op", included, (TILER, "), LEAST_SHARE)", "), shared::LeastShare())"))
    assert brcrules.plan_folder(folder, [CASE])[0].plan["share"] == 512


def test_nor_does_a_class_of_another_operator(tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "base.h").write_text("struct Base { virtual long Least(); };")
    (tmp_path / "other" / "base.cpp").write_text('#include "base.h"\nlong Base::Least() { return 256; }')
    edits = (TILER, "#include <algorithm>", '#include "other/base.h"'), (TILER, "), LEAST_SHARE)", "), Base().Least())")
    assert brcrules.plan_folder(planted(tmp_path / "op", *edits), [CASE])[0].plan["share"] == 256
