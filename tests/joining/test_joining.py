"""`diff`, `conform --source` and `lift` on operators of our own."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from host_folders import write_host
from support import ROOT

import brcrules
from brcrules import BrcError, Report, Space, conform, diff, lift, load
from brcrules.folder.ir import has_clang

pytestmark = pytest.mark.skipif(not has_clang(), reason="needs the extra `source`")
HERE = Path(__file__).parent
SMALL = {"rank": (0, 2), "cache": False}
ONE_CHIP = {"coreNum": 48}
PACK = """
coreNum = param(48, within=(1, 48))
empty = reject(when=out.numel == 0)
total: i64 = out.numel
share: i64 = cdiv(total, coreNum)
tile: i64 = first((n for n in [4096, 2048, 1024, 512] if cdiv(total, n) >= coreNum), default=256)
dims: i64 = out.dims[: inputs[0].rank]
used: u32 = cdiv(total, share)  # in C++: coreNum
"""


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    top, text = tmp_path_factory.mktemp("hosts"), (HERE / "hosts.cpp").read_text()
    for name, start in (("before", ""), ("after", "#define EDITED\n")):
        write_host(top / name, start + text, dtypes=("DT_FLOAT16", "DT_INT8"))
    return top / "before", top / "after"


@pytest.fixture
def pack(tmp_path):
    def write(text=PACK):
        (tmp_path / "it.brc").write_text(text)
        return load(tmp_path / "it.brc")

    return write


def statuses(report):
    return {result.name: result.status for result in report.results}


def failing(report):
    return {name: status for name, status in statuses(report).items() if status != "proved"}


def test_a_refactoring_is_proved(hosts, tmp_path):
    report = diff(*hosts, out=tmp_path, **SMALL)
    assert report.ok and {"status", "share", "tail", "dims", "scale", "blockDim"} <= statuses(report).keys()
    assert Report.from_json(json.loads((tmp_path / "report.json").read_text())) == Report.from_json(report.to_json())
    pytest.importorskip("cvc5")
    rechecked = brcrules.recheck(tmp_path)
    assert rechecked.ok and rechecked.confirmed


SLIPS = [
    (1, "share", (987654321,), "float16"),
    (2, "total", (1 << 32,), "float16"),
    (3, "total", (1 << 31,), "float16"),
    (4, "status", (555555555,), "float16"),
    (5, "tile", (), "int8"),
    (6, "dims", (777777,), "float16"),
    (7, "tile", (), "float16"),
    (8, "scale", (424242,), "float16"),
]


@pytest.mark.parametrize("which, field, shape, dtype", SLIPS)
def test_a_slip_is_refuted_with_its_smallest_case(hosts, which, field, shape, dtype):
    report = diff(*hosts, params={"which": which, **ONE_CHIP}, **SMALL)
    assert failing(report) == {field: "refuted"}
    case = report[field].counterexample
    assert (case.shapes, case.dtypes, report[field].minimal) == ((shape,), (dtype,), True)


@pytest.mark.slow
def test_a_cut_loop_is_never_proved(hosts):
    report = diff(*hosts, params={"which": 9, **ONE_CHIP}, rank=1, dtypes="int8", cache=False, timeout=4)
    assert set(statuses(report).values()) == {"unknown"}


def test_undefined_behaviour_on_both_sides_is_never_proved(hosts):
    options = {"params": {"which": 10, **ONE_CHIP}, "rank": 1, "cache": False}
    report = diff(*hosts, **options)
    assert set(statuses(report).values()) == {"unknown"} and "C++ promises nothing" in report["status"].reason
    assert diff(*hosts, max_elements=1 << 20, **options).ok


def test_a_dtype_that_only_one_definition_lists_is_a_refusal(hosts, tmp_path):
    write_host(tmp_path, (HERE / "hosts.cpp").read_text())
    for subjects in ((hosts[0], tmp_path), (tmp_path, hosts[0])):
        report = diff(*subjects, rank=1, params=ONE_CHIP, cache=False)
        assert failing(report) == {"status": "refuted"} and report["status"].counterexample.dtypes == ("int8",)


def test_a_pack_is_proved_in_either_order(hosts, pack):
    for report in (diff(pack(), hosts[1], **SMALL), diff(hosts[0], pack(), **SMALL)):
        assert report.ok and len(report.results) == 6
        assert {*report.not_compared} == {"tail", "scale", "blockDim", "tilingKey", "workspace"}


@pytest.mark.parametrize(
    "old, new, field, elements",
    [
        ("cdiv(total, coreNum)", "cdiv(total, coreNum) + int(total == 123456789)", "share", 123456789),
        ("total: i64", "total: i32", "status", 1 << 31),
        ("when=out.numel == 0", "when=out.numel in [0, 300000007]", "status", 300000007),
        ("out.dims[: inputs[0].rank]", "out.dims", "dims", 1),
        ("out.dims[: inputs[0].rank]", "out.dims[: inputs[0].rank] + [0] * 3", "dims", 1),
        ("out.dims[: inputs[0].rank]", "out.dims[: min(inputs[0].rank, 1)]", "dims", 1),
    ],
)
def test_a_pack_that_differs_is_refuted(hosts, pack, old, new, field, elements):
    result = diff(pack(PACK.replace(old, new)), hosts[0], params=ONE_CHIP, only=[field], **SMALL)[field]
    assert result.status == "refuted" and math.prod(result.counterexample.shapes[0]) == elements


def test_fields_are_paired_by_map_and_none_is_never_proved(hosts, pack):
    other = pack("empty = reject(when=out.numel == 0)\ncount: i64 = out.numel\nleading: i64 = out.dims[0]\n")
    assert failing(diff(other, hosts[0], **SMALL)) == {"plan": "unknown"}
    report = diff(other, hosts[0], map={"count": "total", "leading": "dims[0]"}, rank=(1, 2), cache=False)
    assert statuses(report) == dict.fromkeys(["status", "count", "leading"], "proved")
    assert failing(diff(other, hosts[0], map={"count": "tile"}, **SMALL)) == {"count": "refuted"}


def test_a_space_without_a_plan_proves_no_field(hosts, pack):
    only_empty = pack(PACK + "nothing = assume(out.numel == 0)\n")
    report = diff(only_empty, hosts[0], preconditions={"none": "out.numel == 0"}, **SMALL)
    assert statuses(report) == {"status": "proved", "plan": "unknown"}
    assert "vacuous" in diff(only_empty, hosts[0], **SMALL)["total"].reason
    with pytest.raises(BrcError, match="admit no case"):
        diff(
            pack(PACK.replace("empty = reject(when=out.numel == 0)", "no = assume(len(inputs) > 9)")), hosts[0], **SMALL
        )


@pytest.mark.parametrize(
    "options, message",
    [
        ({"map": {"totl": "total"}}, "has no field `totl`; did you mean `total`"),
        ({"map": {"total": "scale"}}, "only two integers"),
        ({"params": {"cores": 3}}, "neither subject has a parameter `cores`"),
        ({"inputs": 2}, "takes 1 input, not 2"),
        ({"only": ["tail"]}, "there is no claim `tail`"),
        ({"timeout": 0}, "positive number of seconds"),
    ],
)
def test_bad_options_are_named(hosts, pack, options, message):
    with pytest.raises(BrcError, match=message):
        diff(pack(), hosts[0], rank=1, cache=False, **options)


@pytest.mark.slow
def test_a_pack_that_collapses_axes_is_compared_pattern_by_pattern(tmp_path, pack):
    write_host(tmp_path, (HERE / "merging.cpp").read_text(), inputs=2, broadcast=True)
    merged = pack(
        "shapes = prepare(drop_ones=True, merge=True)\nempty = reject(when=0 in out.dims)\n"
        "dims: i64 = out.dims\nrows: i64 = 4096 // out.dims[-1]\n"
    )
    assert diff(merged, tmp_path, rank=(0, 3), params=ONE_CHIP, cache=False).ok
    report = diff(merged, tmp_path, rank=(0, 3), params={"which": 1, **ONE_CHIP}, cache=False)
    assert failing(report) == {"rows": "refuted"} and max(map(math.prod, report["rows"].counterexample.shapes)) == 20014


def test_conform_needs_no_glue(hosts, pack):
    options = {"source": hosts[1], "rank": (0, 3), "max_cases": 80}
    result = conform(pack(), **options)
    assert result.ok and result.cases == 80 and "tail" in result.not_compared
    (mismatch,) = conform(
        pack(PACK.replace("total: i64 = out.numel", "total: i64 = min(out.numel, 99)")), **options
    ).mismatches
    assert (mismatch.field, mismatch.case.shapes) == ("total", ((100,),))
    with pytest.raises(BrcError, match="no field in common"):
        conform(pack("count: i64 = out.numel\n"), **options)


@pytest.mark.parametrize("which", [0, 2, 4, 5, 7])
def test_a_lifted_pack_is_its_folder(hosts, pack, which):
    options = {"rank": (0, 3), "params": {"which": which}}
    text = lift(hosts[1], **options)
    assert "# in C++: coreNum" in text and re.search(r"cdiv\(total\w*, coreNum\)", text)
    report = diff(pack(text), hosts[1], cache=False, **options)
    assert report.ok and report.not_compared == ("scale",)


def test_the_example_is_lifted_for_every_rank_in_the_names_of_its_code(pack):
    folder = ROOT / "examples" / "scaled_add"
    text = lift(folder)
    assert "share: i64 = up(max(cdiv(total, coreNum), 4096), unit)\n" in text and "lifted_ranks" not in text
    assert diff(pack(text), folder, Space(rank=(9, 10)), cache=False).ok


def test_the_commands(hosts, tmp_path):
    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", "brcrules", *map(str, words)], capture_output=True, text=True, cwd=ROOT
        )
        return done.returncode, done.stdout + done.stderr

    lifted, small = tmp_path / "lifted.brc", ["--rank", "1", "--dtype", "int8"]
    assert run("lift", hosts[0], "-o", lifted, *small)[0] == 0
    assert run("lift", hosts[0], "-o", lifted) == (
        2,
        f"error: {lifted} exists already; remove it, or choose another name\n",
    )
    status, text = run("diff", hosts[1], lifted, *small, "--set", "which=1", "--json")
    assert status == 1 and json.loads(text)["not_compared"] == ["scale"]
    assert run("conform", lifted, "--source", hosts[1], "--max-cases", "20", *small)[0] == 0
    assert "is for an operator's folder" in run("diff", "guide", "guide", "--map", "a=b")[1]
