"""Outputs, computation and optional inputs: what is refused on loading, and what older packs may still be called."""

import pytest
from random_packs import pack_of

from brcrules import Case, PackError, plan

KERNEL = "@kernel\ndef k(core, step):\n    cores = 1\n    steps = 1\n    s = slot(64)\n    return {}\n"


@pytest.mark.parametrize(
    ("text", "place", "says"),
    [
        (KERNEL.format('compute(s, float16, "plus", [s, s], 8)'), ":6:32", 'cannot be "plus"'),
        (KERNEL.format('compute(s, out, "add", [s, s], 8)'), ":6:23", "expected a dtype"),
        (KERNEL.format('compute(s, float16, "add", [s, 1], 8)'), ":6:43", "constant"),
        (KERNEL.format("cast(s, float32, s, 8)"), ":6:32", "expected a dtype"),
        (KERNEL.format("ub_copy(s, 2, s, 8)"), ":6:23", "a tensor or a dtype"),
        (KERNEL.format("gather(s, inputs[0], [0, 1])"), ":6:33", "formula of the position"),
        (KERNEL.format("gather(s, inputs[0], [i for i in range(8) if i > 2])"), ":6:33", "with no `if`"),
        (KERNEL.format("gather(s, inputs[0], [i > 2 for i in range(8)])"), ":6:33", "each item an integer"),
        (KERNEL.format("copy_in(s[1:2], inputs[0], 0, 8)"), ":6:20", "expected a list"),
        (KERNEL.format("copy_in(s[True], inputs[0], 0, 8)"), ":6:22", "expected an integer"),
        (KERNEL.format("copy_out(s, output(bool), 0, 8)"), ":6:24", "a value of its own"),
        ("ys = [workspace(int8, 4)]", ":1:7", "a value of its own"),
        ("y = output(bool, of=[out])", ":1:21", "expected inputs"),
        ('y = output(bool, formula="a + b")', ":1:26", "x0, x1"),
        ('y = output(bool, formula="x0 +")', ":1:26", "cannot be read"),
        ('y = output(bool, formula="maximum(x0, x1)")', ":1:26", "no operation `maximum`"),
        ('y = output(bool, formula="exp(x0, x1)")', ":1:26", "takes 1"),
        ('y = output(bool, formula="x0.real")', ":1:26", "a formula holds"),
        ("n = optional(2).numel", ":1:5", "a value of its own"),
        ("x = optional()", ":1:5", "wrong arguments"),
        ("x = optional(True)", ":1:14", "expected an integer"),
        ("x = inputs[2]\nv = present(x)", ":2:13", "an optional input"),
        ("x = optional(2, when=present(x))", ":1:", "depends on itself"),
    ],
)
def test_a_mistake_is_shown_in_place(text, place, says):
    with pytest.raises(PackError) as caught:
        pack_of(text)
    assert place in str(caught.value) and says in str(caught.value)


WORDS = [
    "output",
    "workspace",
    "compute",
    "cast",
    "gather",
    "pick",
    "constant",
    "copy_out",
    "sizeof",
    "optional",
    "present",
]


def test_a_pack_may_use_the_words_as_its_own_names():
    values = "".join(f"{word}: i64 = {k}\n" for k, word in enumerate(WORDS))
    assert plan(pack_of(values), Case.of([[1]])).plan == {word: k for k, word in enumerate(WORDS)}
    functions = "".join(f"def {word}(n):\n    return n + 1\nof_{word}: i64 = {word}(2)\n" for word in WORDS)
    assert set(plan(pack_of(functions), Case.of([[1]])).plan.values()) == {3}


CLAMP = """
hasLow = param(True)
low = optional(1, when=hasLow)
high = optional(1 + int(present(low)))
lows: i64 = low.numel if present(low) else 0
highs: i64 = high.numel if present(high) else 0
"""


@pytest.mark.parametrize(
    ("shapes", "has_low", "expected"),
    [([[6]], True, [0, 0]), ([[6], [1]], True, [1, 0]), ([[6], [1]], False, [0, 1]), ([[6], [1], [6]], True, [1, 6])],
)
def test_optional_inputs(shapes, has_low, expected):
    assert [*plan(pack_of(CLAMP), Case.of(shapes, params={"hasLow": has_low})).plan.values()] == expected


def test_an_absent_input_cannot_be_read():
    row = plan(pack_of("bias = optional(1)\nn: i64 = bias.numel"), Case.of([[6]]))
    assert row.status == "error" and ":2:10: `bias` is not defined" in row.reason
