"""A pack that asks too much is refused by name of the limit, within a cap on memory and on CPU time."""

import random
import re
import resource

import pytest
from support import ROOT, cli, write_pack

from brcrules import BrcError, Case, explain, limits, load, plan


def lines(count, template):
    return "".join(template.format(k=k, next=k + 1) + "\n" for k in range(count))


KERNEL = "@kernel\ndef k(core, step):\n cores = 1\n steps = 1\n s = slot(32)\n a0 = copy_in(s, inputs[0], 0, 1)\n"
TOO_MUCH = {
    "power": ("v = 9 ** 9 ** 9", "limit of 0..63"),
    "shift": ("v = 1 << 10 ** 12", "limit of 0..63"),
    "literal": ("v = " + "9" * 100_000, "limit of 2^63 - 1"),
    "range": ("v = sum(range(10 ** 12))", "limit of 4,096"),
    "repeat": ("v = [1] * 10 ** 12", "limit of 4,096"),
    "brackets": ("v = " + "(" * 5000 + "1" + ")" * 5000, "limit on nesting"),
    "long sum": ("v = " + "1 + " * 500 + "1", "limit"),
    "negations": ("v = " + "not " * 100_000 + "True", "limit on nesting"),
    "loops": ("v = sum(1 " + "for n in [1] " * 3000 + ")", "limit of 100"),
    "chained comparisons": ("v = " + "int(1 < " * 30 + "1" + " < 2)" * 30, "limit on nesting"),
    "doubling lists": ("v0 = [1]\n" + lines(60, "v{next} = v{k} + v{k}"), "limit of 4,096"),
    "shared lists": ("a = [1] * 4096\nb = [a] * 4096\nc: i8 = [b] * 4096", "limit of 65,536"),
    "deep lists": ("v = " + "[" * 20 + "1" + "]" * 20, "limit of 6"),
    "wide records": (
        "r0 = 1\n" + lines(5, "r{next} = fields(" + "".join(f"f{n}=r{{k}}, " for n in range(200)) + ")"),
        "limit of 4,096",
    ),
    "deep calls": (lines(99, "def f{k}():\n return f{next}()") + "def f99():\n return 1\nv = f0()", "limit of 32"),
    "strides": ("v = strides([2 ** 62] * 999)", "limit of 64"),
    "declarations": (lines(5000, "v{k} = 1"), "limit of 4,096"),
    "bytes": ("# padding\n" * 200_000, "limit of 1,048,576"),
    "circular extends": ("extends('mine')", "circular: mine.brc -> mine.brc"),
    "doubling calls": (
        lines(30, "def f{next}(n):\n return f{k}(n) + f{k}(n)") + "def f0(n):\n return n\nv = f30(1)",
        "limit of 1,000,000",
    ),
    "search": ("v = first(n for n in range(10 ** 12) if n < 0)", "limit of 1,000,000"),
    "doubling transfers": (KERNEL + lines(60, " a{next} = [a{k}, a{k}]") + " return a60", "limit of 4,096"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.slow
@pytest.mark.parametrize("name", TOO_MUCH)
def test_refused_under_a_cap(tmp_path, name):
    text, message = TOO_MUCH[name]
    command = "simulate" if "@kernel" in text else "explain"
    result = cli(command, write_pack(tmp_path, text), "2x3", preexec_fn=capped)
    assert result.returncode in (1, 2) and "Traceback" not in result.stderr
    assert message in " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize("name", list(TOO_MUCH)[:-3])
def test_refused(tmp_path, name):
    text, message = TOO_MUCH[name]
    try:
        reason = plan(load(write_pack(tmp_path, text)), Case.of([[2, 3]])).reason
    except BrcError as error:
        reason = str(error)
    assert message in reason and len(reason) < 1000


def test_long_chains_of_extends(tmp_path):
    for k in range(40):
        write_pack(tmp_path, f"extends('p{k + 1}')", f"p{k}")
    write_pack(tmp_path, "v = 1", "p40")
    assert "v" in load(tmp_path / "p9.brc").nodes
    with pytest.raises(BrcError, match="limit of 32"):
        load(tmp_path / "p8.brc")  # a chain of 33


def test_binary_noise(tmp_path):
    for seed in range(50):
        (tmp_path / "noise.brc").write_bytes(random.Random(seed).randbytes(1 << seed % 16))
        with pytest.raises(BrcError):
            load(tmp_path / "noise.brc")


def test_the_largest_case_and_parameters():
    pack = load("atvoss")
    widest = Case.of([[2] * limits.RANK] * limits.INPUTS)
    assert plan(pack, widest).status == "planned"
    huge = Case.of([[limits.EXTENT] * limits.RANK], params={"ubSize": limits.EXTENT})
    assert "does not fit" in str(explain(pack, huge))


def test_a_pack_ten_times_the_usual_size(tmp_path):
    text = (ROOT / "rules/guide.brc").read_text()
    host = text[: text.index("# ---- The kernels")].replace("rows=", "count=").replace(".rows", ".count")
    names = {node.name for node in load(write_pack(tmp_path, host)).nodes.values()} - {"ub_bytes"}
    copies = [re.sub(rf"\b({'|'.join(names)})\b", rf"\1_{k}", host.split('"""', 2)[2]) for k in range(20)]
    case = Case.of([[255, 8193], [8193]])
    row, usual = explain(load(write_pack(tmp_path, "".join(copies))), case).row, plan(load("guide"), case)
    assert len(row.plan) == 20 * len(usual.plan) and row.plan["brcMode_19"] == usual.plan["brcMode"]


def test_every_limit_is_in_the_manual():
    manual = (ROOT / "docs/limits.md").read_text()
    for name, value in vars(limits).items():
        if name.isupper():
            assert re.search(rf"\| {value:,} \| `{name}` \|", manual), name
