"""The guide as a whole operator: its exported host, its kernel, and the mistakes that the guide warns of."""

import pytest
from planting import BROADCAST_ADD, planted, refuted
from support import cli, golden, shared, write_pack

import brcrules
from brcrules import BrcError, Case, export, load, plan

HOST, DATA = "op_host/broadcast_add_tiling.cpp", "op_kernel/broadcast_add_tiling_data.h"
TILED, COMMON = "op_kernel/broadcast_add_tiled.h", "op_kernel/broadcast_add_common.h"
SOC = "950PR_9589"


@pytest.mark.parametrize(("to", "file"), [("tiling", HOST), ("tiling-data", DATA)])
def test_the_host_is_the_current_export(to, file):
    text = export(load("guide-fixed"), to, name="BroadcastAdd")
    assert (BROADCAST_ADD / file).read_text() == text, "run the export commands of the example's README.md"


def padded(value, like):
    if not isinstance(like, list):
        return value
    return [
        padded(value[k] if k < len(value) else [] if isinstance(item, list) else 0, item) for k, item in enumerate(like)
    ]


def test_the_host_plans_as_the_pack_does():
    pack, dtypes = load("guide-fixed"), ("float16", "int8", "int64")
    shapes = [case.shapes for case, _ in golden("guide") if len(case.shapes) == 2] + [[[0, 2], [2]], [[], []]]
    cases = [Case.of(two, dtypes[k % 3], {"coreNum": 1 + k % 64, "ubSize": 200000}) for k, two in enumerate(shapes)]
    for case, row in zip(cases, brcrules.plan_folder(BROADCAST_ADD, cases), strict=True):
        expected = plan(pack, case)
        assert row.status == expected.status
        for name, value in expected.plan.items():
            assert name == "path" or row.plan[name] == padded(value, row.plan[name]), (case, name)
        assert not row.plan or row.plan["blockDim"] == expected.plan.get("blockNum", 1)


def test_each_form_of_the_kernel_gives_numpys_sum():
    forms = {
        "Duplicate": [[50000], []],
        "DataCopyPad": [[3, 20000], [20000]],
        "NDDMA": [[40, 33], [40, 1]],
        "Broadcast": [[993, 16], [16]],
    }
    rows = brcrules.simulate_folder(BROADCAST_ADD, [Case.of(shapes, "float16") for shapes in forms.values()], soc=SOC)
    assert [row.plan["brcMode"] for row in rows] == [[0, 0], [0, 2], [0, 1], [0, 3]]
    assert all(row.ok and row.details["simulation"]["judged"] for row in rows)
    assert rows[3].details["simulation"]["instructions"]["Broadcast"] == 1  # the tail of one row is copied


def test_arrays_are_sized_by_the_packs_own_limits(tmp_path):
    text = """
        deep = reject(when=out.rank >= 4)
        many = reject(when=len(inputs) > 3)
        dims: u16 = [x.dims for x in inputs]
        long: i8 = [k for k in axes if out.dims[k] > 9]
    """
    pack = load(str(write_pack(tmp_path, text)))
    header = export(pack, "tiling-data", name="Mine")
    assert "uint16_t dims[3][3];" in header and "int8_t long_[3];" in header and "int32_t long_Count;" in header
    assert "inputDims[4][8]" in export(load("atvoss"), "tiling-data", name="Mine", inputs=4)
    for options, says in (({"name": "Mine"}, "how many cores"), ({}, "--name"), ({"name": "a;b"}, "cannot name")):
        with pytest.raises(BrcError, match=says):
            export(pack, "tiling", **options)


@pytest.mark.slow
def test_new_writes_an_operator_that_runs(tmp_path):
    assert cli("new", "my_sum", "--operator", cwd=tmp_path).returncode == 0
    folder = tmp_path / "my_sum"
    assert not [path for path in folder.rglob("*") if path.is_file() and "BroadcastAdd" in path.read_text()]
    written = (folder / "op_host/my_sum_tiling.cpp").read_text()
    assert cli("export", "./my_sum.brc", "--to", "tiling", "--name", "MySum", cwd=folder).stdout == written
    assert brcrules.simulate_folder(folder, [Case.of([[40, 33], [33]], "int32")])[0].details["simulation"]["judged"]
    for name, says in (("my_sum", "already exists"), ("2x", "no name"), ("a/b", "no folder")):
        assert says in cli("new", name, "--operator", cwd=tmp_path).stderr


@pytest.mark.slow
def test_check_passes():
    report = brcrules.check(BROADCAST_ADD, soc=SOC, dtypes=["float16", "int32"], prove=False)
    assert report.ok and not report.notices, str(report)


@pytest.mark.slow
def test_cann_benchs_maximum_shapes_plan():
    rows = brcrules.plan_folder(BROADCAST_ADD, shared("cases/cann-bench/maximum.csv"), soc=SOC)
    assert [row.status for row in rows] == ["planned"] * 20


NO_GUARD = TILED, "if (sourceElements == TileElements()) {", "if (false) {"
MISTAKES = {
    "cores-first": [
        (HOST, "cdiv(dimProductBeforeUbInner, multi_dim_blockFormer);", "min(params.coreNum, dimProductBeforeUbInner);")
    ],
    "split-axis-zero": [
        (HOST, "cutAxis = cutAxis_last();", "cutAxis = 0;"),
        (HOST, "if (innerBelow > elemNum)", "if (false)"),
    ],
    "tiles-without-outer-axes": [
        (HOST, "mul(product(slice(out.dims, 0, ubSplitAxis)), multi_dim_ubOuter)", "multi_dim_ubOuter")
    ],
    "first-axis-only": [
        (HOST, "x.broadcast.any_from(ubSplitAxis);", "(x.broadcast.bits & -x.broadcast.bits) >> ubSplitAxis != 0;")
    ],
    "no-expandable-gate": [NO_GUARD, (HOST, "return inTileExpandable_any(x) ||", "return true ||")],
    "no-guard": [NO_GUARD],
    "no-rank-fallback": [(HOST, "if (out.rank - ubSplitAxis > NDDMA_DIM)", "if (false)")],
    "no-source-slot": [(HOST, "(path == Name::one_dim ? 1 : 2)", "1")],
    "aligned-tail": [(COMMON, "result, Exactly(count));", "result, Exactly((count + 15) / 16 * 16));")],
    # An exported host refuses a case rather than divide by zero, so here it divides as a hand-written one does.
    "empty-output": [
        (HOST, "if (out.numel == 0) return Name::empty;", ""),
        (HOST, "if (__builtin_expect(a > 0 && b > 0, 1)) return a / b;", "if (a >= 0 && b >= 0) return a / b;"),
        (HOST, "if (__builtin_expect(a > 0 && b > 0, 1)) return (a - 1) / b + 1;", "return (a + b - 1) / b;"),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_of_the_guide_is_found(mistake, tmp_path):
    folder = planted(tmp_path / "op", *MISTAKES[mistake], example=BROADCAST_ADD)
    report = brcrules.check(folder, soc=SOC, dtypes="float16", prove=False, max_elements=1 << 21)
    assert refuted(report), str(report)
