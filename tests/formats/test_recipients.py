"""Profiles and written suites agree with the operators and tools that they are for."""

import ast
import csv
import io
import json

import numpy as np
import pytest
import yaml
from support import cli, write_pack

from brcrules import Case, Space, load, operator, plan, plan_file
from brcrules.cli.suites import runnable_space
from brcrules.dtypes import DTYPES
from brcrules.formats import read_cases, write_cases
from brcrules.formats.gtest import write_gtest
from brcrules.formats.operators import Recipient
from brcrules.profiles import bundled_operators
from brcrules.space import variants_of

SHAPES = [[3000, 3809], [3000, 1]]


def ttk_row(name, dtypes):
    case = Case.of([[4]] * len(dtypes), dtypes)
    (row,) = csv.DictReader(io.StringIO(write_cases([(case, "")], "ttk", operator=name)))
    wanted = ("output_dtypes", "attributes", "precision_tolerances", "input_data_ranges")
    return {column: ast.literal_eval(row[column]) for column in wanted}


@pytest.mark.parametrize(
    "name, dtype, elements",
    [("log_add_exp", "float16", 9728), ("complex", "float32", 5248), ("real_div", "int32", 10560)],
)
def test_profiles_give_the_real_tilers_plans(name, dtype, elements):
    assert plan(load("atvoss"), operator(name).apply(Case.of(SHAPES, dtype))).plan["elemNum"] == elements


def test_every_figure_and_output_is_known():
    variants = [variant for name in bundled_operators() for variant in operator(name).variants]
    assert all(variant.outputs and None not in variant.params.values() for variant in variants)
    assert [variant.params["extraBufferNum"] for variant in operator("mod").variants] == [1] * 6 + [0]
    assert {variant.params["extraBufferNum"] for variant in operator("floor_mod").variants} == {1}


def test_a_space_has_undeclared_dtypes_only_when_asked():
    def dtypes(name, **options):
        return [variant.dtypes for variant in variants_of(Space(operator=operator(name), **options))]

    assert dtypes("complex") == [("float32", "float32"), ("float16", "float16")]
    assert ("int64", "int64") not in dtypes("real_div") and dtypes("real_div", dtypes=["int64"]) == [("int64", "int64")]
    assert ("float16", "float16", "float16", "float32") in dtypes("addcmul")


def test_the_output_dtype_chooses_the_variant_both_ways(tmp_path):
    profile, pack = operator("real_div"), load("atvoss")
    variants = [variant for variant in profile.variants if variant.dtypes == ("int32", "int32")]
    text = write_cases([(Case.of(SHAPES, "int32", v.params), "") for v in variants], "ttk", operator="RealDiv")
    rows = [{**row, "remark": ""} for row in csv.DictReader(io.StringIO(text))]
    assert [row["output_dtypes"] for row in rows] == ["('int32',)", "('float32',)"]
    with open(tmp_path / "cases.csv", "w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    planned = plan_file(pack, tmp_path / "cases.csv", operator=profile)
    assert [row.plan["elemNum"] for row in planned] == [10560, 7936]


@pytest.mark.parametrize(
    "name, dtypes, output, enum",
    [
        ("complex", ["float32"] * 2, "complex64", "COMPLEX64"),
        ("Complex", ["float16"] * 2, "complex32", "COMPLEX32"),
        ("real_div", ["bool"] * 2, "float32", "FLOAT"),
        ("masked_fill", ["int8", "bool", "int8"], "int8", "INT8"),
        ("masked_fill", ["bool", "int8", "bool"], "bool", "BOOL"),
    ],
)
def test_outputs_have_the_operators_dtype(name, dtypes, output, enum):
    assert ttk_row(name, dtypes)["output_dtypes"] == (output,)
    text = write_gtest(load("atvoss"), [(Case.of([[4]] * len(dtypes), dtypes), "")], operator=name)
    assert text.rpartition("ge::DT_")[2].startswith(f"{enum},")


def test_attributes_and_template_arguments_are_written():
    assert ttk_row("axpy", ["float32"] * 2)["attributes"] == {"alpha": 2.0}
    suite = [(Case.of([[1, 64, 2, 64]] * 2, "uint8"), "")]
    assert 'OpAttr("alpha", Ops::Math::AnyValue::CreateFrom<float>(2.0))' in write_gtest(
        load("atvoss"), suite, operator="axpy"
    )
    assert "expectTilingKey = 131080;" in write_gtest(load("atvoss"), suite, operator="right_shift")


@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-5), ("float16", 1e-3), ("int32", 0)])
def test_ttk_lets_no_element_be_wrong(dtype, tolerance):
    assert ttk_row("Add", [dtype] * 2)["precision_tolerances"] == ((tolerance, 0),)


@pytest.mark.parametrize(
    "name, compute, dtype",
    [
        ("mod", np.fmod, "int8"),
        ("floor_div", np.floor_divide, "uint8"),
        ("right_shift", np.right_shift, "int32"),
        ("equal", np.equal, "float32"),
        ("not_equal", np.not_equal, "float16"),
        ("equal", np.equal, "int64"),
        ("is_close", np.isclose, "float32"),
        ("logical_or", np.logical_or, "int8"),
        ("maximum", np.maximum, "int32"),
    ],
)
def test_a_misplaced_element_shows(name, compute, dtype):
    random = np.random.default_rng(0)
    x, y = (random.uniform(*span, 4000).astype(dtype) for span in ttk_row(name, [dtype] * 2)["input_data_ranges"])
    result = compute(x, y)
    assert np.mean(result != np.roll(result, 1)) > (0.3 if result.dtype == bool else 0.8)


@pytest.mark.parametrize("name", bundled_operators())
def test_every_dtype_has_a_range_and_only_a_bool_divisor_is_constant(name):
    for dtype in DTYPES:
        first, second = Recipient.of(name).value_ranges(Case.of([[2], [2]], dtype))
        assert first[0] < first[1] and (second[0] < second[1] or (dtype == "bool" and second == (1, 1)))
    assert Recipient.of("addcdiv").value_ranges(Case.of([[2]] * 4))[2][0] > 0


@pytest.mark.parametrize(
    "form, name, dtypes",
    [
        ("cann-bench", "Maximum", {"int8", "float16", "bfloat16", "float32", "int32", "int64"}),
        ("cann-bench-csv", "Gcd", {"int16", "int32", "int64"}),
        ("cann-bench", "Mine", set(DTYPES) - {"uint16", "uint32", "uint64", "complex32", "complex64"}),
        ("ttk", "Atan2", {"float16", "bfloat16", "float32"}),
        ("ttk", "Mine", set(DTYPES)),
    ],
)
def test_a_suite_keeps_to_the_dtypes_that_its_target_runs(form, name, dtypes):
    space = runnable_space(Space(inputs=2), form, Recipient.of(name), named=True, dtypes_given=False)
    assert set(space.dtypes) == dtypes


@pytest.mark.parametrize(
    "strides, status", [("(1,4)", "skipped"), ("(0,1)", "skipped"), ("(8,1)", "ok"), ("None", "ok"), ("(8,)", "error")]
)
def test_a_strided_view_is_skipped(tmp_path, strides, status):
    path = tmp_path / "views.csv"
    header = "testcase_name,api_name,tensor_view_shapes,tensor_dtypes,tensor_view_strides,output_tensor_indexes\n"
    path.write_text(f"""{header}t,aclnnMul,"((4,8),(1,8),(4,8))","('int8',)","({strides},(99,1),(8,1))",2\n""")
    (entry,) = read_cases(path)
    assert entry.status == status and (status == "ok" or "strides" in entry.reason)


def test_a_packs_axis_is_an_attribute_and_aligns_the_output(tmp_path):
    pack = write_pack(
        tmp_path, "axis = param(0)\nshapes = prepare(align=axis)\nrows: i64 = out.dims[1] if inputs[1].rank == 1 else 0"
    )
    options = ("--rank", 3, "--dtype", "int32", "--set", "axis=1", "--name", "Mine", "--format")
    rows = list(csv.DictReader(io.StringIO(cli("generate", pack, *options, "ttk").stdout)))
    assert rows and all(row["attributes"] == "{'axis': 1}" for row in rows)
    short = [row for row in rows if list(map(len, ast.literal_eval(row["input_shapes"]))) == [3, 1]]
    assert short
    for row in short:
        (full, (extent,)), (out,) = ast.literal_eval(row["input_shapes"]), ast.literal_eval(row["output_shapes"])
        assert out == np.broadcast_shapes(full, (1, extent, 1))
    written = write_cases([(Case.of([[2]]), "")], "cann-bench", operator=Recipient("Mine", None, {"axis": 1}))
    assert json.dumps(yaml.safe_load(written)["cases"][0]["attrs"]) == '{"axis": 1}'
