"""Kernels as people write them: their entries and keys, and what they use that is not modelled."""

import shutil

import pytest

from brcrules import BrcError
from brcrules.folder.diagnostics import CompileError
from brcrules.folder.kernels.build import runner_program

COPY = "for (int64_t k = 0; k < t.total; ++k) z(k) = x.GetValue(k);\n"


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("Mmad(a, a, a);", "`Mmad` is not modelled"),
        ("AscendC::SoftMax<T>(a, a, a);", "`SoftMax` is not modelled"),
        ("a.SetUserTag(1);", "`SetUserTag` is not modelled"),
        ("Nd2NzParams params;", "`Nd2NzParams` is not modelled"),
        ("vadd(a, a, a);", "`vadd` is not modelled"),
        ("Add(a, a, a, 1, 2, 3, 4, 5, 6, 7);", "this form of `Add` is not modelled"),
        ("ReduceSum<T, Pattern::Reduce::RA, true>(a, a, &t, false);", "this form of `ReduceSum` is not modelled"),
        ("int level = HIGH_PRECISION;", "give it with --define"),
        ("TBuf<TPosition::A1> l1; pipe.InitBuffer(l1, 32);", "InitBuffer outside the UB is not modelled"),
        ("Exp(a.ReinterpretCast<int>(), a.ReinterpretCast<int>(), 8);", "Exp on this element type is not modelled"),
    ],
)
def test_what_is_not_modelled_is_unknown_with_its_name_and_place(kernel, statement, named):
    built = kernel(f"LocalTensor<T> a(TPosition::VECCALC, 0, 64);\n{statement}\n{COPY}")
    run = built.run(5)
    (fault,) = run.faults
    assert fault.severity == "unknown" and named in fault.message and built.line(fault) == statement
    assert not run.ran and not run.judged


@pytest.mark.parametrize("statement", ["int64_t n = totl;", "int n = ;", '#include "absent.h"'])
def test_a_mistake_of_the_kernels_own_is_an_error(kernel, statement):
    with pytest.raises(CompileError, match=r"op_kernel/rig_op.cpp:\d+: ") as caught:
        kernel(statement).run(5)
    assert statement in str(caught.value)


def test_a_file_with_no_entry_is_an_error(kernel):
    with pytest.raises(BrcError, match="no kernel entry"):
        kernel(text="// __global__ void rig_op(GM_ADDR x)\n")


KEYED = """
#include "ascendc/host_api/tiling/template_argument.h"
#define KEY ASCENDC_TPL_ARGS_DECL(RigOp, ASCENDC_TPL_UINT_DECL(mode, 3, ASCENDC_TPL_UI_MIX, 1, 10, 12, 40, 50), \\
    ASCENDC_TPL_BOOL_DECL(flag, 0, 1), ASCENDC_TPL_DATATYPE_DECL(E, C_DT_FLOAT16, C_DT_INT64, ASCENDC_TPL_INPUT(0)),);
namespace keys {
KEY KEY  // as from a header with no guard
}
#ifdef __CCE_KT_TEST__
extern "C" __global__ __aicore__ void rig_op(GM_ADDR x, GM_ADDR tiling) {}
#else
template <uint32_t mode, bool flag, typename E>
__global__ __aicore__ void rig_op(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    AscendC::TPipe pipe;
    AscendC::TBuf<> told;
    pipe.InitBuffer(told, 32 * (100 * mode + 10 * flag + sizeof(E)));
}
#endif
"""


def test_a_key_is_unpacked_into_the_templates_arguments(kernel):
    built = kernel(text=KEYED)
    assert built.run(0, key=1 | 1 << 3 | 1 << 4).ub_bytes == 32 * 1112
    assert built.run(0, key=4 | 9 << 4).ub_bytes == 32 * 5008
    (fault,) = built.run(0, key=5).faults
    assert (fault.kind, fault.severity) == ("undeclared_key", "fault")


AS_WRITTEN = """// 逐元素复制
#include "kernel_operator.h"
#include "lib/math/sin.h"
#include "op_kernel/math_util.h"
#include "rig_tiling.h"
extern "C" __global__ __aicore__ void select(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(RigTiling);
    GET_TILING_DATA(t, tiling);
    AscendC::GlobalTensor<DTYPE_Z> out;
    out.SetGlobalBuffer((__gm__ DTYPE_Z*)z);
#if ORIG_DTYPE_X == DT_FLOAT && __CCE_AICORE__ == 220
    if (TILING_KEY_IS(7)) out.SetValue(Ops::Base::CeilDiv(t.total, 1L) + 500, std::min(INFINITY, 1.0f));
#endif
}
void launch(uint8_t* p) {
    select<<<1, nullptr,
             nullptr>>>(p, p, p, p, p);
}
"""


def test_a_kernel_compiles_as_it_was_saved(kernel):
    run = kernel(text=AS_WRITTEN.replace("\n", "\r\n").encode("gbk")).run(1, key=7)
    assert [fault.where for fault in run.faults if fault.kind == "gm_write_oob"] == ["op_kernel/rig_op.cpp:12"]


NESTED = """#include "kernel_operator.h"
namespace closed { const char* text = "}"; }
namespace outer::inner { namespace {} struct Braces {};
__global__ __aicore__ void rig_op(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    AscendC::TPipe pipe;
    AscendC::TBuf<> told;
    if (g_coreType == AscendC::AIV) pipe.InitBuffer(told, 96);
}}
"""


def test_an_entry_may_lie_in_a_namespace(kernel):
    assert kernel(text=NESTED).run(0).ub_bytes == 96


def test_template_parameters_behind_a_macro_are_unknown(kernel):
    text = "#define MODE int mode\n" + NESTED.replace("__global__", "template <MODE> __global__")
    (fault,) = kernel(text=text).run(0).faults
    assert fault.severity == "unknown" and "a macro for the template parameters" in fault.message


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("clang++"), reason="needs Clang")
def test_clang_builds_the_runtime_and_a_kernel(kernel, monkeypatch):
    built = kernel("int scale = 1 << 30;\nif (t.words[0]) scale *= 4;\n((T*)zGm)[0] = x.GetValue(0) + half(1);")
    tilings = [built.plan(1, words=[k]) for k in range(2)]
    monkeypatch.setenv("CXX", "clang++")
    runner_program.cache_clear()
    try:
        sound, overflowing = built.kernels.run(tilings)
    finally:
        runner_program.cache_clear()
    assert sound.faults == ()
    assert [built.line(fault) for fault in overflowing.faults] == ["if (t.words[0]) scale *= 4;"]
