"""Reading each format, however it was saved, and what becomes of bad rows."""

import io
import itertools
import json
import re
import sys
from types import SimpleNamespace

import pytest

from brcrules import limits
from brcrules.case import Case
from brcrules.errors import BrcError
from brcrules.files import decode_text
from brcrules.formats import read_cases

CASES = [Case.of([[4, 3], [3]], "float16", id=1), Case.of([[2, 1], [5]], ["int8", "float32"], id=2)]
OBJECTS = [{**case.to_json(), "why": "对齐"} for case in CASES]
ATK = [
    {
        "id": case.id,
        "aclnn_name": "Mul",
        "inputs": [
            *(
                {"type": "tensor", "dtype": d.replace("float", "fp"), "shape": s}
                for s, d in zip(case.shapes, case.dtypes)
            ),
            {"type": "scalar", "dtype": "fp32", "shape": [9]},
        ],
    }
    for case in CASES
]
BENCH_CSV = """operator,case_id,input_shape,dtype,note
Add,1,"[[4, 3], [3]]","[""float16""]",对齐
Add,2,"[[2, 1], [5]]","['int8', 'FP32']",
"""
BENCH_YAML = """# operator, case_id, input_shape, dtype
base: &base {operator: Add, dtype: [float16]}
cases:
- <<: *base
  case_id: 1
  input_shape:
  - - 4
    - 3
  - [3]
  note: 对齐
- {<<: *base, case_id: 2, input_shape: [[2, 1], [5]], dtype: [int8, float32]}
"""
SAMPLES = {
    "jsonl": "".join(json.dumps(o, ensure_ascii=False) + "\n" for o in OBJECTS),
    "array": json.dumps(OBJECTS),
    "indented array": json.dumps(OBJECTS, indent=2),
    "indented objects": "\n".join(json.dumps(o, indent=2) for o in OBJECTS),
    "wrapped": json.dumps({"cases": OBJECTS}),
    "atk": json.dumps(ATK),
    "csv": BENCH_CSV,
    "commented header": "# " + BENCH_CSV,
    "titled csv": "My cases,,\n\n" + BENCH_CSV.replace("input_shape", "Input Shape").replace("\n", "\n,,,\n"),
    "semicolons": "case_id;input_shape;dtype\n1;[[4,3],[3]];float16\n2;[[2,1],[5]];int8，float32\n",
    "tabs": 'case_id\tinput_shape\tdtype\tnote\n1\t((4,3),(3,))\thalf\t"a\nb"\n2\t[[2,1],[5]]\t(int8,float)\n',
    "yaml": BENCH_YAML,
    "indented yaml": re.sub(r"(?m)^(?=[- ])", "  ", BENCH_YAML),
}
SAMPLES |= {f"fenced {name}": f"```\n{SAMPLES[name]}\n```\n" for name in ("jsonl", "array", "csv", "yaml")}
TTK = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,input_formats,is_enabled\n"
GOOD = '{"shapes": [[2]], "dtypes": ["int8"]}\n'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "cases"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_cases(path))

    return read


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_way_of_saving_gives_the_same_cases(read, sample):
    encodings = ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-be", "utf-32"]
    for encoding, ending in itertools.product(encodings, ["\n", "\r\n", "\r"]):
        entries = read(SAMPLES[sample].replace("\n", ending).encode(encoding))
        assert [(e.status, e.case, e.warnings) for e in entries] == [("ok", case, ()) for case in CASES]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_lines_stream_from_a_pipe_that_never_ends(monkeypatch, encoding):
    data = itertools.chain(GOOD.encode(encoding), itertools.cycle(GOOD.encode(encoding.replace("16", "16-le"))))
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=SimpleNamespace(read1=lambda _: bytes([next(data)]))))
    assert [(e.line, e.status) for e in itertools.islice(read_cases("-"), 50)] == [(n, "ok") for n in range(1, 51)]


def test_standard_input_stays_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(BENCH_CSV.encode())))
    assert [e.case for e in read_cases("-")] == CASES
    assert not sys.stdin.closed


def test_other_keys_are_kept(read):
    (entry,) = read('{"ID": "a", "shapes": ["4x3"], "dtypes": "fp16", "Params": {"n": 2}, "expect": {"x": 1}}')
    assert entry.case == Case.of([[4, 3]], "float16", {"n": 2}, "a")
    assert entry.extra == {"expect": {"x": 1}}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"shapes": [[2]], "dtypes": [', "not valid JSON"),
        ('{"id": 1,', "not valid JSON"),
        ("a title", "not valid JSON"),
        ("[1, 2]", "must be an object"),
        ('{"shapes": [[2]]}', "no `dtypes`"),
        ('{"shapes": [[-1]], "dtypes": "int8"}', "negative"),
        ('{"id": [], "shapes": [[1]], "dtypes": "int8"}', "an id"),
        pytest.param('{"shapes": ' + "[" * 100_000 + "}", "limit of 64", id="deep"),
        pytest.param('{"shapes": [[1]], "x": ' + "[" * 99 + "]" * 99 + "}", "limit of 64", id="deep extra"),
        pytest.param('{"shapes": [[' + "9" * 9000 + ']], "dtypes": "int8"}', "limit of", id="huge extent"),
        pytest.param('{"shapes": [[1]], "dtypes": "int8", "params": {"n": ' + "9" * 99 + "}}", "bits", id="huge"),
        pytest.param('{"id": "' + "x" * 3 * limits.CASE_LINE_CHARS + '"}', "line is over the limit", id="long"),
    ],
)
def test_a_bad_json_line_spares_the_rest(read, line, cause):
    entries = read(f"{line}\n{GOOD}{line}\n\n{GOOD}")
    assert [(e.line, e.status) for e in entries] == [(1, "error"), (2, "ok"), (3, "error"), (5, "ok")]
    assert entries[2].reason.startswith("line 3: ") and cause in entries[2].reason


@pytest.mark.parametrize("indent", [None, 2])
def test_a_syntax_error_in_an_array_spares_the_rest(read, indent):
    text = json.dumps(ATK * 2, indent=indent)
    assert [e.status for e in read(text.replace('"Mul"', "Mul", 1))] == ["error", "ok", "ok", "ok"]
    assert [e.status for e in read(text[:-20])] == ["ok", "ok", "ok", "error"]
    assert "cut short" in read(text[:-1])[-1].reason


@pytest.mark.parametrize(
    ("cells", "status", "message"),
    [
        ('add,"((4,3),(3,))",float16,"(4,3)",NCHW,TRUE', "ok", ""),
        ('add,"((),())",float16,"((1,),)",,1', "ok", ""),
        ('add,"((4,),(3,))",float16,ELEWISE', "ok", ""),
        ('add,"((1204,),(1,))",float16,"((1024,),)"', "ok", "[1024] is not the NumPy broadcast [1204]"),
        ('add,"((0,),(1,))",float16,ELEWISE', "ok", "[1] is not the NumPy broadcast [0]"),
        ('select,"((3,),(3,3),(3,3))",float16', "ok", "on the left"),
        ('add,"((3,),None)","(float16,None)"', "ok", "input 2 is absent"),
        ('add,"((3,),)",float16,,,false', "skipped", "disabled"),
        ('add,"((3,),)",float16,,FRACTAL_NZ', "skipped", "FRACTAL_NZ"),
        ('add,"(((3,),(3,)),)",float16', "skipped", "list of tensors"),
        ('add,"((3,),)",hifloat8', "skipped", "hifloat8"),
        ('add,"((3,),)",flaot16', "error", "did you mean"),
        ('add,"((3,),)",float16,,,maybe', "error", "is_enabled"),
        ('add,"((3,),(3,),(3,))","(half,half)"', "error", "2 dtypes for 3"),
        ('add,"((9**9**9,),)",float16', "error", "never evaluated"),
        ("add,__import__('os').getpid(),float16", "error", "never evaluated"),
        ('add,"((3,),),float16', "error", "not closed"),
        ('add,"((3,),)",float16,,,"', "error", "not closed"),
        ("add,,float16", "error", "input_shapes is missing"),
        pytest.param("add," + "(" * 9999 + ",float16", "error", "limit of 64", id="deep"),
        pytest.param("add,[" + "9" * 9999 + "],float16", "error", "128 bits", id="huge"),
        pytest.param("add," + "x" * 200_000, "error", "cell is over the limit", id="long"),
    ],
)
def test_ttk_rows(read, cells, status, message):
    entry, after = read(f'{TTK}a,{cells}\nb,add,"(2,)",int8\n')
    said = entry.reason + "".join(entry.warnings)
    assert entry.status == status
    assert message in said and said.startswith("line 2: ") if message else not said
    assert (after.line, after.case) == (3, Case.of([[2]], "int8", id="b"))


def test_a_skipped_row_keeps_its_case(read):
    assert read(TTK + 'a,add,"(3,)",int8,,,0')[0].case == Case.of([[3]], "int8", id="a")


def test_a_stray_quote_does_not_swallow_rows(read):
    entries = read('input_shape;dtype;note\n[1];int8;"a\n[2];int8;b\n[3];int8;c"\n')
    assert [(e.line, e.status) for e in entries[:2]] == [(2, "error"), (3, "ok")] and len(entries) == 3


def test_the_aclnn_layout_leaves_out_the_outputs(read):
    header = "api_name;tensor_view_shapes;tensor_dtypes;output_tensor_indexes\n"
    less, in_place = read(
        header + "aclnnLt;((2,1),(3,),(2,3));(int8,half,bool);(-1,)\naclnnInplaceAdd;[[2],[1]];int8;0"
    )
    assert (less.case, less.warnings) == (Case.of([[2, 1], [3]], ["int8", "half"]), ())
    assert in_place.case == Case.of([[2], [1]], "int8")


def test_the_old_ttk_layout_is_refused_row_by_row(read):
    entries = read("testcase_name,stc_inputs\na,()\nb,()\n")
    assert [(e.id, e.status, "old TTK layout" in e.reason) for e in entries] == [(n, "error", True) for n in "ab"]


LAUGHS = "".join(f"\n  a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("input_shape: [[1]\n  dtype: int8", "not valid YAML"),
        ("input_shape: [[010]]\n  dtype: int8", "must be an integer"),
        ("input_shape: [[1]]\n  input_shape: [[2]]", "appears twice"),
        ("input_shape: !!python/object/apply:os.getpid []\n  dtype: 5", "no input tensor"),
        ("input_shape: &a [*a]", "no anchor"),
        pytest.param("a0: &a0 [1]" + LAUGHS, "aliases expand past the limit", id="aliases"),
        pytest.param("input_shape: " + "[" * 99 + "]" * 99, "limit of 64", id="deep"),
    ],
)
def test_a_bad_yaml_case_spares_the_rest(read, body, cause):
    bad, good = read(f"cases:\n- {body}\n- input_shape: [2]\n  dtype: int8\n")
    assert bad.line == 2 and cause in bad.reason
    assert good.case == Case.of([[2]], "int8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not a case file"),
        (b'{\n  "name": "x"\n}', "holds no case"),
        (bytes(range(256)), "binary"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00\xff\xd8\x90", "workbook"),
        (b"case_id,input_shape\n", "no column `dtype`"),
        (b"dtype,input_shape,DType\n", "appears twice"),
        (b"dtype,input_shape\n\xff\xff", "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_the_cause(read, content, cause):
    with pytest.raises(BrcError, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BrcError, match="cannot read .*nothing: No such file"):
        list(read_cases(tmp_path / "nothing"))


@pytest.mark.parametrize("limit", ["CASE_FILE_CHARS", "CASE_FILE_ROWS"])
def test_file_limits_spare_json_lines(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(BrcError, match="limit of 100"):
        read("input_shape,dtype\n" + "[1],int8\n" * 101)
    assert len(read(GOOD * 101)) == 101


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize("text", ["x = 1  # 对齐\n", "x = 1  # 子。\n", "x = 1  # ×\n", "用例\ninput_shape,dtype\n"])
def test_short_texts_are_decoded(encoding, text):
    assert decode_text(text.encode(encoding), "a.brc") == text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("text", ["#×", "#（）", "n = 1 # 、）”×证的）过能入境包环的×证的方表则拟上"])
def test_a_messy_comment_is_still_text(encoding, text):
    assert decode_text(text.encode(encoding), "a.brc") == text
