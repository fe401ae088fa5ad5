"""Each kind of mistake in a pack is reported with its place, a caret and, where one helps, a hint."""

import re

import pytest
from random_packs import pack_of
from support import cli, write_pack

from brcrules import PackError, load

KERNEL = "@kernel\ndef k(core, step):\n    cores = 1\n    steps = 1\n"

# The pack, with the place that is to be blamed between « and »; part of the message; part of the hint.
MISTAKES = [
    ("tiles = 1\nv = «tile» + 1", "unknown name `tile`", "did you mean `tiles`?"),
    ("v = out.dtype == «fp16»", "unknown name", "`float16`"),
    ("v = «true»", "unknown name", "`True`"),
    ("v = '名字' == «名字»", "unknown name", ""),
    ("v = «ceil_div(1, 2)»", "unknown function", "`cdiv`"),
    ("v = «cdiv(1)»", "wrong arguments", "(a, b)"),
    ("n = 1\nv = «n(1)»", "not a function", ""),
    ("def f():\n    return 1\nv = «f»", "is a function", "`f(...)`"),
    ("«a» = b\nb = c\nc = a", "depends on itself", "->"),
    ("def «f»(n):\n    return f(n)", "depends on itself", "f -> f"),
    ("def f():\n    «a» = a\n    return a", "depends on itself", "a -> a"),
    ("@table\ndef «t»():\n    r = rule(1, when=True)", "has no fallback", "without `when`"),
    ("@table\ndef t():\n    «r» = rule(1)\n    s = rule(2)", "always fires", ""),
    ("@table\ndef t():\n    r = rule(1, when=True)\n    s = rule(«'x'»)", "expected an integer", ""),
    ("@table\ndef t():\n    r = rule(1)\nv = «r»", "unknown name", "is a rule"),
    ("@table\ndef t():\n    r = rule('fast')\nv = t == «'fsat'»", 'never "fsat"', "`fast`"),
    ("@table\ndef t():\n    r = rule(1)\n@table\ndef u():\n    «r» = rule(1)", "already a rule", ""),
    ("@table\ndef «t»(x):\n    r = rule(1)", "write this table as", "each=inputs"),
    ("@table(each=«axes»)\ndef t(k):\n    r = rule(1)", "each=inputs", ""),
    ("«r» = rule(1)", "cannot hold this rule", "table"),
    ("v = 1 + «rule(1)»", "cannot be part of a formula", "name = rule"),
    ("extends('guide')\n«budgte» = override(1)", "no `budgte` to override", "`budget`"),
    ("extends('guide')\n«blockTail» = override(1)", "no `blockTail` to override", "`one_dim.blockTail`"),
    ("extends('guide')\ndel «brcMode.nddam»", "no `nddam` to remove", "`nddma`"),
    ("extends('guide')\n«budget» = 1", "already defined, at rules/guide.brc:", "override"),
    ("extends('guide')\n«path.r» = rule('x', when=True, before=one)", "to go before", "one_dim"),
    ("extends(«'giude'»)", "did you mean `guide`?", ""),
    ("extends('guide')\n«extends('atvoss')»", "only one", ""),
    ("«extends(guide)»", "not part of", 'extends("name")'),
    ("v = 1\n«v» = 2", "already defined", ""),
    ("def f(n):\n    «n» = 1\n    return n", "defined twice", "never change"),
    ("«out» = 1", "built in", ""),
    ("@invariant\ndef «no_overflow»():\n    return True", "without being stated", ""),
    ("v = 1\n@section\ndef s():\n    «v» = 2", "already defined", "each section"),
    ("v = «1 / 2»", "not part of", "cdiv"),
    ("v = «1 & 2»", "not part of", "bit(mask, i)"),
    ("v = «1.5»", "must be an integer", ""),
    ("v = «axes[::2]»", "step", "reversed"),
    ("v = [a for «a, b» in axes]", "one variable", "axes"),
    ("v = «fields(a=1, a=2)»", "twice", ""),
    ("«import os»", "not part of", "no import"),
    ("def f(n):\n    «if n: return 1»", "not part of", "a if condition else b"),
    ("v = 1\n«v += 1»", "not part of", "never change"),
    ("def «f»():\n    v = 1", "must end in `return`", ""),
    ("def «f»(n=1):\n    return n", "no defaults", ""),
    ("@«tabel»\ndef t():\n    r = rule(1)", "decorator", "`table`"),
    ("v: «int32» = 1", "unknown stored type", "`i32`"),
    ("«v»: i32 = 'x'", "cannot be stored as i32", "`name`"),
    ("v = 1 if «out.rank» else 2", "expected a condition", "x != 0"),
    ("v = 1 + «True»", "expected an integer", "int(condition)"),
    ("v = «out.shape»", "has no `shape`", "`dims`"),
    ("v = out.dtype == «'float16'»", "expected a dtype", "without quotes"),
    ("v = «out.rank»[0]", "expected a list", ""),
    ("v = any(«axes»)", "each item to be a condition", ""),
    ("def f(n):\n    return «n» + 1\nv = f(True)", "expected an integer", ""),
    ("def unused(x):\n    return x.numel + «nowhere»", "unknown name", ""),
    ("def unused(x):\n    return x.dims[0] > 1 and «out.numel»", "expected a condition", ""),
    ("@record\ndef unused(n):\n    v = cdiv(n, «out.dims»)", "expected an integer", ""),
    ("p = param(«[1]»)", "integer or a condition", ""),
    ("p = param(1, within=«(3, 2)»)", "empty", ""),
    ("p = param(1, within=(1, «out.rank»))", "constant", ""),
    ("p = param(1, witin=«(1, 2)»)", "has no `witin`", "`within`"),
    ("r = «reject(why='x')»", "needs `when=`", ""),
    ("p = prepare(align=«'up'»)", '"right", "left"', ""),
    ("«p» = prepare(merge=True)\nv = inputs[0].rank", "no `rank` of its own", ""),
    ("@kernel\ndef «k»(core, step):\n    cores = 1\n    return skip", "must define the integer `steps`", "how many"),
    ("@kernel\ndef k(core, step):\n    cores = 1\n    «steps» = step\n    return skip", "cannot depend on `step`", ""),
    (KERNEL + "    return «1»", "expected a transfer", ""),
    (KERNEL + "    return copy_in(«slot(32)», inputs[0], 0, 1)", "a value of its own", "name = slot"),
    (KERNEL.replace("def k", "def «k»") + "    s = slot(step)\n    return skip", "size of a slot", ""),
    ("v = «(»1 +", "never closed", ""),
]


@pytest.mark.parametrize(("marked", "message", "hint"), MISTAKES)
def test_mistake(marked, message, hint):
    before, blamed, _ = re.split("[«»]", marked)
    with pytest.raises(PackError) as caught:
        pack_of(re.sub("[«»]", "", marked))
    error = caught.value
    assert message in error.message and hint in error.hint
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
    first, source, carets, *_ = str(error).split("\n")
    assert f"random.brc:{line}:{column}: " in first
    assert source.strip() == re.sub("[«»]", "", marked).split("\n")[line - 1].strip()
    if source.isascii():
        assert source[carets.index("^") :][: carets.count("^")] == blamed


def test_a_cycle_is_given_in_the_order_of_need():
    with pytest.raises(PackError) as caught:
        pack_of("a = b\nb = c\nc = a")
    assert "a -> b -> c -> a" in caught.value.hint


def test_the_caret_allows_for_wide_characters(tmp_path):
    write_pack(tmp_path, "v = '名字' == nmae\nname = 'x'")
    result = cli("explain", "mine.brc", "1", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.split("\n")[:4] == [
        "error: mine.brc:1:13: unknown name `nmae`",
        "    v = '名字' == nmae",
        "                  ^^^^",
        "  hint: did you mean `name`?",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "a + b + [1]",
        "[a, b] if a == b else skip",
        "a[b].c + len(a) * b",
        "sum(n.size for n in a if n in b)",
        "a * 2 + b",
    ],
)
def test_an_uncalled_function_that_could_be_right_is_let_be(body):
    assert "unused" in pack_of(f"def unused(a, b):\n    return {body}").nodes


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("a = 1 > 0 && 2 > 0", "write `and`"),
        ("a = out.rank > 1 ? 1 : 2", "a if condition else b"),
        ("// the budget", "a comment starts with `#`"),
        ("int64_t a = 1;", "name: i64 = value"),
        ("a = (out.numel + 31) & ~31", "`up(x, m)`"),
    ],
)
def test_habits_from_cpp_get_a_hint(tmp_path, text, hint):
    with pytest.raises(PackError) as caught:
        load(write_pack(tmp_path, text))
    assert hint in str(caught.value)


SEVERAL = """
a = 1 / 2
b = a + 1
c = missing + other
d: i64 = out.numel > 1
@table
def t():
    x = rule("x", when=out.numel)
    y = rule("y")
def f(n):
    p = n & 1
    return ~p
e = f(c) + b + d + int(t == "x") + int(t == "z")
f = override(2)
del nothing
"""


def test_all_mistakes_are_shown_in_order_and_none_that_follows_from_another(tmp_path):
    with pytest.raises(PackError) as caught:
        load(write_pack(tmp_path, SEVERAL))
    errors = [caught.value, *caught.value.others]
    assert [error.span.line for error in errors] == [2, 4, 4, 5, 8, 11, 12, 13, 15]
    assert all(error.message in str(caught.value) for error in errors)


def test_a_flood_of_mistakes_is_cut_short(tmp_path):
    with pytest.raises(PackError) as caught:
        load(write_pack(tmp_path, "\n".join(f"v{k} = w{k}" for k in range(500))))
    assert str(caught.value).count("unknown name") == 20 and "more mistakes" in str(caught.value)
