"""`prove`, `recheck` and `check` on a whole operator, as a user runs them."""

import json
import shutil

import pytest
from host_folders import write_host
from support import ROOT, cli

import brcrules
from brcrules.folder.ir import clang

pytest.importorskip("ziglang")

EXAMPLE = ROOT / "examples" / "scaled_add"
TILER = "op_host/scaled_add_tiling.cpp"


def edited(tmp_path, file, old, new):
    """A copy of the example with one change, and the place of that change."""
    folder = shutil.copytree(EXAMPLE, tmp_path / "scaled add")
    text = (folder / file).read_text(encoding="utf-8")
    (folder / file).write_text(text.replace(old, new, 1), encoding="utf-8")
    return folder, f"{file}:{text[: text.index(old)].count(chr(10)) + 1}"


def test_a_folder_is_proved_and_cvc5_proves_its_queries_again(tmp_path):
    pytest.importorskip("cvc5")
    done = cli("prove", EXAMPLE, "--json", "--out", tmp_path / "proof")
    report = json.loads(done.stdout)
    assert done.returncode == 0 and {result["status"] for result in report["results"]} == {"proved"}
    assert report["space"]["rank"] == [0, 8] and report["space"]["max_elements"] == 1 << 34
    again = brcrules.recheck(tmp_path / "proof")
    assert (
        again.ok and again.confirmed >= len({name for one in report["results"] for name in one.get("queries", ())}) > 0
    )


def test_a_source_in_gbk_with_crlf_is_refuted_at_its_line(tmp_path):
    folder, where = edited(tmp_path, TILER, "tiling->total = total;", "tiling->total = int32_t(total); // 总数")
    text = (folder / TILER).read_text(encoding="utf-8")
    (folder / TILER).write_bytes(text.replace("\n", "\r\n").encode("gbk"))
    report = brcrules.prove(folder, rank=1, dtypes="float32")
    result = report["no_overflow"]
    assert (result.where, result.counterexample.shapes[0], report.exit_status) == (where, (1 << 31,), 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (
            "op_kernel/scaled_add.h",
            "CopyOut(zGm[offset], count);",
            "CopyOut(zGm[offset], count == 1237 && GetBlockNum() == 7 ? count - 1 : count);",
        ),
        (TILER, "tiling->total = total;", "tiling->total = total % share == 1237 && cores == 7 ? total - 1 : total;"),
    ],
    ids=["in the kernel", "behind a branch of the host"],
)
def test_check_finds_a_fault_that_needs_one_tail_on_one_core_count(tmp_path, file, old, new):
    folder, _ = edited(tmp_path, file, old, new)
    result = brcrules.check(folder, dtypes="float16")["written_once"]
    assert result.status == "refuted"
    (row,) = brcrules.plan_folder(folder, [result.counterexample])
    assert row.plan["blockDim"] == 7 and (result.counterexample.shapes[0][-1] - 6 * row.plan["share"]) == 1237


def test_without_the_extra_prove_says_what_to_install(monkeypatch):
    monkeypatch.setattr(clang, "_wheel", lambda: None)
    with pytest.raises(brcrules.BrcError, match=r"brcrules\[source\]"):
        brcrules.prove(EXAMPLE)


def test_an_option_of_a_folder_is_refused_for_a_pack():
    done = cli("prove", "guide", "--broadcast")
    assert done.returncode == 2 and "--broadcast is for an operator's folder" in done.stderr


@pytest.mark.slow
def test_a_tiler_with_too_many_paths_is_unknown_within_the_timeout(tmp_path):
    source = """
        #include "register/op_impl_registry.h"
        static ge::graphStatus Tiling(gert::TilingContext* context)
        {
            const uint64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
            std::string bits;
            std::vector<const char*> words;
            for (int k = 0; k < 34; ++k) words.push_back(total >> k & 1 ? "one" : "zero");
            for (const char* word : words) bits += word;
            context->SetBlockDim(bits.size() > 0);
            return ge::GRAPH_SUCCESS;
        }
        IMPL_OP_OPTILING(Sample).Tiling(Tiling);
    """
    write_host(tmp_path / "sample", source)
    done = cli("prove", tmp_path / "sample", "--timeout", "4", "--json")
    results = json.loads(done.stdout)["results"]
    assert done.returncode == 3 and {result["status"] for result in results} == {"unknown"}
    assert results[0]["where"].startswith("op_host/sample_tiling.cpp:")


@pytest.mark.parametrize("rank", [(0, 2), pytest.param(None, marks=pytest.mark.slow)])
def test_an_operator_that_broadcasts_and_halves_its_tile_is_proved(rank):
    report = brcrules.prove(ROOT / "examples" / "row_add", rank=rank, dtypes="float32")
    assert report.ok and report.space["broadcast"] and report["tile_fits"].status == "proved", str(report)
