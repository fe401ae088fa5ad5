"""The native host: definitions, tiling data by field name, and each fault with its line."""

import pytest
from host_folders import write_host
from planting import place_of

from brcrules import Case
from brcrules.folder.code import OperatorCode
from brcrules.folder.sources import open_folder

FILE = "op_host/sample_tiling.cpp"
TILER = """
    #include <unistd.h>
    #include "register/op_impl_registry.h"
    #include "register/tilingdata_base.h"
    #include "ascendc/host_api/tiling/template_argument.h"
    #include "tiling/tiling_api.h"
    #include "util/bfloat16.h"
    #include "util/fp16.h"
    #include "util/math_util.h"

    ASCENDC_TPL_ARGS_DECL(Sample, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
        ASCENDC_TPL_UINT_DECL(mode, 4, ASCENDC_TPL_UI_MIX, 1, 10, 12, 40, 50, ), ASCENDC_TPL_BOOL_DECL(flag, 0, 1), );

    using namespace AscendC;
    class OPBASE_API Exported { vector<string> leaked; };
    namespace optiling {
    BEGIN_TILING_DATA_DEF(Inner)
    TILING_DATA_FIELD_DEF(int8_t, small);
    END_TILING_DATA_DEF;
    BEGIN_TILING_DATA_DEF(Outer)
    TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
    TILING_DATA_FIELD_DEF(float, scale);
    TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, parts);
    END_TILING_DATA_DEF;
    struct Plain { char tag; int64_t value; int32_t grid[2][2]; struct { bool on; } rows[2]; };

    static int Deeper(int n) { volatile char room[4096]; room[0] = n; return Deeper(n + 1) + room[0]; }
    static int Forgetful(int n) { if (n > 0) return 1; } // no return

    static ge::graphStatus Tile(gert::TilingContext* context) {
        const int n = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
        const int64_t which = *context->GetAttrs()->GetInt(0);
        OP_CHECK_IF(n == 13, OP_LOGE(context, "%d is unlucky", n), return ge::GRAPH_FAILED);
        printf("C\\nP what a tiler prints is no answer\\n");
        Plain* plain = context->GetTilingData<Plain>();
        *plain = {'a', n, {{1, 2}, {3, -4}}, {{true}, {false}}};
        context->SetBlockDim(1);
        int table[4] = {};
        int64_t unset;
        uint32_t most, least;
        switch (which) {
            case 1: plain->value = 100 / (n - 5); break;
            case 2: plain->value = n * 1000000000; break;
            case 3: plain->value = table[n]; break;
            case 4: plain->value = std::vector<int>(2).at(n); break;
            case 5: plain->value = *reinterpret_cast<volatile int*>(n); break;
            case 6: while (n == 5) asm(""); break;
            case 7: OP_LOGD(context, "%d", 1 / (n - 5)); break;
            case 8: context->SetBlockDim(n - 5); break;
            case 9: context->SetBlockDim(n * 10); break;
            case 10: plain->value = Forgetful(n - 5); break;
            case 11: for (;;) new char[1 << 28]; break;
            case 12: plain->value = Deeper(n); break;
            case 13: AscendC::GetSortMaxMinTmpSize(ge::Shape({n}), most, least); break;
            case 14: _exit(0);
            case 15: plain->value = unset; break;
            case 20: context->SetTilingKey(GET_TPL_TILING_KEY(ge::DT_FLOAT16, n, true)); break;
            case 21: {
                Outer outer;
                using namespace Ops::Base;
                uint16_t parts[] = {fp16_t(-1.5F).val, fp16_t(6e-8F).val, bfloat16(1.0F).value};
                outer.inner.set_small(Ops::Base::CeilDiv(-n, 2));
                outer.set_scale(Ops::Base::fp16_t(0.1F));
                outer.set_parts(parts);
                outer.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
                context->GetRawTilingData()->SetDataSize(outer.GetDataSize());
            }
        }
        return ge::GRAPH_SUCCESS;
    }
    IMPL_OP_OPTILING(Sample).Tiling(Tile);
    }
"""


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return write_host(tmp_path_factory.mktemp("host") / "a sample", TILER)


def run(code, *cases):
    calls = [code.call(Case.of([[size]], "float16", {"which": which})) for which, size in cases]
    return code.host(calls[0].platform.chip).run(calls)


def test_a_plain_struct_is_read_by_field_name(code):
    (tiling,) = run(code, (0, 7))
    assert tiling.fields == {"tag": 97, "value": 7, "grid": [[1, 2], [3, -4]], "rows[0].on": True, "rows[1].on": False}
    assert (tiling.struct, tiling.out_shapes, tiling.block_dim, tiling.faults) == ("Plain", ((7,),), 1, ())


def test_a_struct_of_macros_is_read_and_declared_for_the_kernel(code):
    (tiling,) = run(code, (21, 7))
    assert tiling.fields == {"inner.small": -3, "scale": 0.0999755859375, "parts": [0xBE00, 1, 0x3F80]}
    structs = " ".join(code.host(tiling.call.platform.chip).kernel_structs().split())
    assert structs.endswith("struct alignas(8) Outer { Inner inner; float scale; uint16_t parts[3]; };")
    assert structs.startswith("struct alignas(8) Inner { int8_t small; };")


def test_a_template_key_packs_the_position_of_an_integer(code):
    keys = [tiling.key for tiling in run(code, (20, 10), (20, 12), (20, 50), (20, 11), (20, 14))]
    assert keys == [1 | position << 8 | 1 << 12 for position in (0, 2, 4, 1)] + [2**64 - 1]


def test_a_refusal_has_the_logged_reason(code):
    (tiling,) = run(code, (0, 13))
    where = place_of(code.folder.root, FILE, "unlucky")
    assert (tiling.status, tiling.reason) == ("rejected", f"the tiler refuses it: 13 is unlucky ({where})")


@pytest.mark.parametrize(
    ("which", "claim", "line", "says"),
    [
        (1, "no_division_by_zero", "case 1:", "100 is divided by zero"),
        (2, "no_overflow", "case 2:", "5 * 1000000000 does not fit"),
        (3, "indices_in_range", "case 3:", "index 5 is outside"),
        (4, "indices_in_range", "case 4:", "out of range"),
        (5, "no_crash", "case 5:", "Segmentation fault"),
        (6, "terminates", "case 6:", "does not finish"),
        (7, "no_division_by_zero", "case 7:", "divided by zero"),
        (8, "fits_chip", "case 8:", "blockDim is 0"),
        (9, "fits_chip", "case 9:", "blockDim is 50"),
        (10, "no_undefined_value", "// no return", "without returning"),
        (11, "no_crash", "case 11:", "out of memory"),
        (12, "no_crash", "volatile char room", "Segmentation fault"),
        (14, "no_crash", "IMPL_OP_OPTILING", "ends its process"),
        (15, "no_undefined_value", "case 15:", "`value` differs between two runs"),
    ],
)
def test_a_fault_has_its_line_and_the_other_cases_still_run(code, which, claim, line, says):
    before, faulty, after = run(code, (0, 1), (which, 5), (0, 2))
    fault = faulty.faults[0]
    assert (fault.claim, fault.where, fault.severity) == (claim, place_of(code.folder.root, FILE, line), "fault")
    assert says in fault.message
    assert [(one.fields["value"], one.faults) for one in (before, after)] == [(1, ()), (2, ())]


def test_a_call_that_is_not_modelled_is_unknown(code):
    (fault,) = run(code, (13, 5))[0].faults
    assert (fault.severity, fault.where) == ("unknown", place_of(code.folder.root, FILE, "case 13:"))
    assert "GetSortMaxMinTmpSize" in fault.message


OLDER_LAYOUT = """
#include "register/op_def_registry.h"
struct RawTilingData { int64_t axes; float gain; int64_t letters; int32_t first; };
static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    const RawTilingData data = {attrs->GetListInt(0)->GetData()[1], *attrs->GetFloat(1),
        static_cast<int64_t>(strlen(attrs->GetStr(2))), context->GetInputTensor(1)->GetData<int32_t>()[0]};
    context->GetRawTilingData()->Append(data);
    context->SetBlockDim(*attrs->GetInt(3));
    return ge::GRAPH_SUCCESS;
}
static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {2, context->GetInputShape(0)->GetDim(0)};
    return ge::GRAPH_SUCCESS;
}
namespace ops {
struct Older : OpDef {
    explicit Older(const char* name) : OpDef(name) {
        Input("x").DataTypeList({ge::DT_FLOAT16, ge::DT_FLOAT});
        Input("count").DataTypeList({ge::DT_INT32}).ValueDepend(REQUIRED);
        Input("like").ParamType(OPTIONAL).Follow("x");
        Output("y").DataTypeList({ge::DT_INT32, ge::DT_UINT8});
        Attr("axes").ListInt({4, 5});
        Attr("gain").Float(0.25F);
        Attr("mode").String("a \\"b\\"");
        Attr("dst_type").Int();
        SetInferShape(Infer);
        AICore().SetTiling(Tile).AddConfig("ascend910_93").AddConfig("ascend910b").AddConfig("mc62");
    }
};
OP_ADD(Older);
}
"""


def test_a_definition_with_lists_of_dtypes_attributes_and_its_own_tiler(tmp_path):
    (tmp_path / "op_host").mkdir()
    (tmp_path / "op_host" / "older.cpp").write_text(OLDER_LAYOUT)
    (tmp_path / "brcrules.yaml").write_text("values: {count: [9]}\nattributes: {gain: 2}")
    code = OperatorCode(open_folder(tmp_path))
    assert [chip.arch for chip in code.definition.chips] == [2201, 2201, 0]
    assert list(map(str, code.definition.chips[0].combinations)) == [
        f"{x},int32,{x} -> {y}" for x in ("float16", "float32") for y in ("int32", "uint8")
    ]
    call = code.call(Case.of([[6], [1], [6]], ["float32", "int32", "float32"], {"combination": 1}))
    (tiling,) = code.host(call.platform.chip).run([call])
    assert tiling.fields == {"axes": 5, "gain": 2.0, "letters": 5, "first": 9}
    assert (tiling.out_shapes, tiling.block_dim) == (((2, 6),), 4)  # 4 is the code of uint8
    assert (call.platform.cores, call.platform.ub) == (48, 196352)
    assert code.call(call.case()) == call
