"""How values are judged: by the kernel's own reference run, or by a function that the user names."""

from dataclasses import replace

import pytest

from brcrules import BrcError
from brcrules.folder.kernels import Kernels

# One element at a time, which is all that these tests need.
EACH = """
    const int64_t start = GetBlockIdx() * t.share;
    for (int64_t k = start; k < min(start + t.share, t.total); ++k) {{ {} }}
"""


def kinds(run):
    return [(fault.kind, fault.severity) for fault in run.faults]


@pytest.fixture(scope="module")
def several(kernel):
    cases = [
        "z.SetValue(k, 1)",
        "T sum = 0; for (int64_t j = max(0, k - 3000); j <= k; j += 50) sum += x(j) > 0; z(k) = sum",
        "z(k) = x(k) / y(k)",
        "z(k) = x(k) * 100000000",
        "z(k) = t.total > 3000 && x(k) != x(k) ? 0 : x(k)",
    ]
    return kernel(EACH.format("".join(f"if (t.words[0] == {k}) {{ {case}; }}" for k, case in enumerate(cases))))


def test_a_constant_output_is_judged_only_if_no_input_is_read(several, kernel):
    assert several.run(300, words=[0]).judged
    run = kernel(EACH.format("z(k) = x(k) > 0 ? 7 : 7;")).run(300)
    assert run.faults == () and not run.judged and "same for all inputs" in run.why_unjudged


def test_a_running_sum_is_not_taken_for_a_wrong_offset(several):
    run = several.run(300, words=[1])
    assert run.faults == () and not run.judged and "golden" in run.why_unjudged


def test_what_only_our_values_cause_is_a_notice(several):
    divided = several.run(300, dtype="int32", words=[2])
    assert kinds(divided) == [("data_dependent", "notice")] and divided.judged
    assert kinds(several.run(300, dtype="int32", words=[3])) == [("data_dependent", "notice")]
    assert kinds(several.run(5000, words=[4])) == [("special_values", "notice")]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_golden_function_sees_a_wrong_formula(kernel, dtype):
    subtracts = EACH.format("z(k) = x.GetValue(k) - y.GetValue(k % t.yTotal);")
    assert kernel(subtracts, golden="numpy:subtract").run((3, 100), (100,), dtype=dtype).faults == ()
    (fault,) = kernel(subtracts, golden="numpy:add").run(300, dtype=dtype).faults
    assert fault.message.startswith("element [0] of `z` is -0.25, where `add` gives 1.25; ")


def test_a_golden_function_takes_the_attributes_that_it_names(kernel, tmp_path):
    (tmp_path / "truth.py").write_text("def scaled(x, y, words):\n    return x * words[0]\n")
    built = kernel(EACH.format("z(k) = x(k) * 3;"), golden=f"{tmp_path}/truth.py:scaled")
    assert built.run(50, words=[3]).faults == ()
    assert kinds(built.run(50, words=[2])) == [("wrong_value", "fault")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "defines no function `f`"),
        ("def f(", "cannot load"),
        ("def f(x, y):\n    raise ValueError('no good')", r"fails on \[5\], \[5\] .* no good"),
        ("def f(x, y):\n    x += y", "read-only"),
        ("def f(x, y):\n    return None", "one array of numbers for each output"),
    ],
)
def test_a_bad_golden_function_is_an_error(several, tmp_path, text, message):
    (tmp_path / "truth.py").write_text(text)
    folder = replace(several.folder, settings=replace(several.folder.settings, golden=f"{tmp_path}/truth.py:f"))
    with pytest.raises(BrcError, match=message), Kernels(folder, several.definition, several.host) as kernels:
        kernels.run([several.plan(5)])


def test_atomic_writes_add_up_and_are_no_race(kernel, tmp_path):
    (tmp_path / "truth.py").write_text("def f(x, y):\n    return 4 * x\n")
    body = """
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 4096);
        if (GetBlockIdx() == 3) InitGlobalMemory(z, t.total, 0);
        DataCopy(buffer.Get<T>(), x, t.total);
        SyncAll();
        SetAtomicAdd<T>();
        DataCopy(z, buffer.Get<T>(), t.total);
    """
    assert kernel(body, golden=f"{tmp_path}/truth.py:f").run(1024).faults == ()


def test_accesses_through_plain_pointers_are_checked(kernel):
    built = kernel(EACH.format("((T*)zGm)[k + t.words[0]] = ((T*)xGm)[k] + ((T*)yGm)[k];"))
    sound = built.run(1000)
    assert sound.faults == () and sound.judged
    shifted = {fault.kind: fault for fault in built.run(1024, words=[1]).faults}
    assert set(shifted) == {"unwritten", "gm_write_oob"} and "zGm" in built.line(shifted["gm_write_oob"])
    assert shifted["gm_write_oob"].details["touched"] == [4096, 4100]
