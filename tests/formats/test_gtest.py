"""Tiling unit tests: the packed words, and the file compiled and run against a mock of the framework."""

import json
import shutil
import subprocess

import pytest
from support import write_pack

from brcrules import BrcError, Case, load, operator
from brcrules.dtypes import DTYPES
from brcrules.formats.gtest import write_gtest

PLATFORM = {"coreNum": 64, "ubSize": 262144}
COMPACT = operator("add").apply(Case.of([[1, 1, 1, 1, 1], [16, 1, 4, 4, 8]], params=PLATFORM))
FLAT = operator("addcdiv").apply(Case.of([[1], [1], [16, 1, 4, 4, 8], [1]], params=PLATFORM))
TILED = Case.of([[255, 8193], [8193]])

# Its tiler fills real C structs for the three cases above, so the compiler judges the offsets and padding.
# It has one fault: `blockTail` is 2 where it should be 3.
MOCK = """
#pragma once
#include <cstring>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>
inline int failures = 0;
inline std::ostringstream discarded;
inline std::ostream& Expect(bool holds) { return holds ? discarded : (++failures, std::cout); }
namespace testing { struct Test {}; }
#define TEST_F(suite, name) void name(); int ran_##name = (name(), std::cout << "ran\\n", 0); void name()
#define EXPECT_EQ(a, b) Expect((a) == (b))
#define ASSERT_TRUE(a) Expect(a)
#define ADD_FAILURE() Expect(false)
#define GTEST_SKIP() discarded
namespace ge {
enum DataType { DT_INT8, DT_UINT8, DT_BOOL, DT_FLOAT16, DT_BF16, DT_INT16, DT_UINT16, DT_FLOAT, DT_INT32, DT_UINT32,
                DT_COMPLEX32, DT_INT64, DT_UINT64, DT_DOUBLE, DT_COMPLEX64 };
enum Format { FORMAT_ND };
enum graphStatus { GRAPH_SUCCESS, GRAPH_FAILED };
}
namespace Ops::Base { struct BroadcastCompileInfo {}; }
namespace gert {
using Dims = std::initializer_list<int64_t>;
struct Shape { Shape(Dims, Dims d) : dims(d) {} std::vector<int64_t> dims; };
struct Tensor { Tensor(const Shape& s, ge::DataType, ge::Format) : shape(s) {} Shape shape; };
struct TilingContextPara {
    TilingContextPara(const std::string&, const std::vector<Tensor>& in, const std::vector<Tensor>&, void*,
                      uint64_t = 64, uint64_t = 262144) : inputs(in) {}
    std::vector<Tensor> inputs;
};
}
struct TilingInfo { int64_t tilingKey; std::unique_ptr<uint8_t[]> tilingData; size_t tilingDataSize, blockNum; };
template <class T> bool Fill(TilingInfo& info, int key, size_t blocks, const T& data) {
    info = {key, std::make_unique<uint8_t[]>(sizeof data), sizeof data, blocks};
    return std::memcpy(info.tilingData.get(), &data, sizeof data);
}
inline bool ExecuteTiling(const gert::TilingContextPara& para, TilingInfo& info) {
    static struct { int64_t a; int32_t b; int16_t c, d; } compact{2048, 256, 4, 1};
    static struct { int32_t a[5]; int64_t b[2]; char c[16]; } flat{{11, 0, 128, 128, 16}, {1, 1}, {}};
    static struct { int32_t a[5]; int64_t b[6]; } tiled{{102, 2, 0, 1, 1}, {255, 4, 2, 255, 15872, 64}};
    const size_t rank = para.inputs[0].shape.dims.size();
    if (para.inputs.size() == 4) return Fill(info, 7, 16, flat);
    return rank == 5 ? Fill(info, 8, 4, compact) : rank == 2 && Fill(info, 3, 64, tiled);
}
inline void ExecuteTestCase(const gert::TilingContextPara& para, ge::graphStatus status, uint64_t key = 0,
                            const std::string& data = "", const std::vector<size_t>& = {}) {
    TilingInfo info{};
    Expect(ExecuteTiling(para, info) == (status == ge::GRAPH_SUCCESS));
    std::string words;
    for (size_t at = 0; at < info.tilingDataSize; at += 8) {
        words += std::to_string(*reinterpret_cast<int64_t*>(&info.tilingData[at])) + " ";
    }
    Expect(key == static_cast<uint64_t>(info.tilingKey) && words == data);
}
int main() { return failures; }
"""


def text_for(pack, case):
    return write_gtest(load(pack), [(case, "why")], operator="add")


@pytest.mark.parametrize(
    ("case", "key", "data"), [(COMPACT, 8, "2048 281492156580096 "), (FLAT, 7, "11 549755814016 16 1 1 0 0 ")]
)
@pytest.mark.parametrize("pack", ["atvoss", "atvoss-fixed"])
def test_words_are_those_of_upstream_tests(pack, case, key, data):
    text = text_for(pack, case)
    assert f"expectTilingKey = {key};" in text and f'expectTilingData = "{data}";' in text
    assert '"Add"' in text and "&compileInfo, 64, 262144);" in text


def test_a_pack_without_a_layout_gives_fields_by_name():
    text = text_for("guide", TILED)
    assert "// ubFormer = 1\n" in text and "info.blockNum), 64);" in text and "expectTilingKey" not in text


def test_a_users_layout_and_negative_words(tmp_path):
    pack = write_pack(tmp_path, "a: i16 = 0 - out.numel\nb: i32 = -2\nkind: i32 = 5\n")
    layout = {"mode": "kind", "keys": [4, 5], "structs": [{"whole": True, "members": ["i16 a", "i32 b", "i8"]}]}
    (tmp_path / "mine.gtest.json").write_text(json.dumps(layout))
    text = text_for(pack, Case.of([[1]]))
    assert "expectTilingKey = 1;" in text and f'expectTilingData = "{(-2 << 32) + 0xFFFF} ";' in text
    for bad in ({"strucs": []}, {"structs": [{"members": ["i24 a"]}]}, {"includes": ['a"\n']}, {"keys": 3}, []):
        (tmp_path / "mine.gtest.json").write_text(json.dumps(bad))
        with pytest.raises(BrcError, match="mine.gtest.json"):
            text_for(pack, Case.of([[1]]))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_file_compiles_and_finds_the_one_wrong_field(tmp_path):
    awkward = ["line\n#error injected", "ends in \\", "ends in ??/", '*/ " \r#error']
    refused = [Case.of([[0], []], dtype, id="same id; }") for dtype in DTYPES]
    cases = [COMPACT, FLAT, TILED, Case.of([[2], [3]]), Case.of([[2]], params={"no\nsuch\\": 1}), *refused]
    text = write_gtest(load("atvoss"), [(case, awkward[k % 4]) for k, case in enumerate(cases)], operator="Add")
    for name in ("gtest/gtest.h", "tiling_case_executor.h", "atvoss/broadcast/broadcast_tiling.h"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "tiling_context_faker.h").write_text(MOCK)
    (tmp_path / "test.cpp").write_text(text)
    build = ["c++", "-std=c++17", "-Wall", "-Werror", "-I.", "test.cpp", "-o", "test"]
    subprocess.run(build, cwd=tmp_path, check=True)
    run = subprocess.run([tmp_path / "test"], capture_output=True, text=True)
    assert (run.returncode, run.stdout.count("ran"), run.stdout.count("blockTail")) == (1, len(cases), 1)
