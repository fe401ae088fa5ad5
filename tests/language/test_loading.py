"""Finding, decoding and extending packs."""

import pytest
from support import ROOT, write_pack

from brcrules import BrcError, Case, PackError, bundled_packs, load, plan

CASE = Case.of([[255, 8193], [8193]])


def test_every_bundled_pack_loads_and_says_what_it_is():
    assert {"guide", "atvoss", "faults/no-guard"} <= set(bundled_packs())
    assert all(load(name).doc for name in bundled_packs())


@pytest.mark.parametrize(
    "text",
    [
        "open({mark!r}, 'w')",
        "v = open({mark!r}, 'w')",
        "v = __import__('pathlib').Path({mark!r}).touch()",
        "@open({mark!r}, 'w')\ndef f():\n    return 1",
        "def f(n=open({mark!r}, 'w')):\n    return 1",
        "v: open({mark!r}, 'w') = 1",
        "v = f\"{{open({mark!r}, 'w')}}\"",
        "class C(open({mark!r}, 'w')): pass",
        "v = out.__class__",
    ],
)
def test_a_pack_is_never_executed(tmp_path, text):
    mark = tmp_path / "mark"
    with pytest.raises(PackError):
        load(write_pack(tmp_path, text.format(mark=str(mark))))
    assert not mark.exists()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le"])
def test_however_it_was_saved(tmp_path, encoding, newline):
    text = (ROOT / "rules/starter.brc").read_text() + "# 注释\n太大 = reject(when=out.rank > 1, why='维度太多')\n"
    path = tmp_path / "saved.brc"
    path.write_bytes(text.replace("    ", "\t").replace("\n", newline).encode(encoding))
    assert plan(load(path), CASE).reason == "维度太多 (太大)"
    assert plan(load(path), Case.of([[99999]])) == plan(load("starter"), Case.of([[99999]]))


@pytest.mark.parametrize(("content", "message"), [(b"", "declares nothing"), (bytes(range(256)) * 9, "binary")])
def test_files_that_are_no_pack(tmp_path, content, message):
    (tmp_path / "bad.brc").write_bytes(content)
    with pytest.raises(BrcError, match=message):
        load(tmp_path / "bad.brc")


def test_a_folder_is_no_pack(tmp_path):
    with pytest.raises(BrcError, match="there is no pack"):
        load(tmp_path)


BASE = """
    n = param(1)
    v: i8 = f(n)
    def f(m):
        return m + 1
    @table
    def t() -> i32:
        one = rule(1, when=n == 1)
        rest = rule(0)
    @invariant
    def small():
        return v < 3
"""


def extended(folder, text, **params):
    write_pack(folder, BASE, "base")
    pack = load(write_pack(folder, "extends('base')\n" + text))
    return plan(pack, Case.of([[1]], params=params))


def test_overrides_reach_what_the_base_derives_and_keep_its_width(tmp_path):
    assert extended(tmp_path, "@override\ndef f(m):\n    return m * 7").plan["v"] == 7
    assert extended(tmp_path, "n = override(param(5))").plan == {"v": 6, "t": 0}
    assert "does not fit i8" in extended(tmp_path, "v = override(300)").reason
    assert extended(tmp_path, "v: i16 = override(300)").plan["v"] == 300


def test_rules_are_added_moved_and_removed(tmp_path):
    assert extended(tmp_path, "t.more = rule(9, when=n > 0)").rules == ("one",)
    assert extended(tmp_path, "t.more = rule(9, when=n > 0)", n=2).rules == ("more",)
    assert extended(tmp_path, "t.more = rule(9, when=n > 0, before=one)").rules == ("more",)
    assert extended(tmp_path, "t.one = override(rule(4, when=n == 1))").plan["t"] == 4
    assert extended(tmp_path, "del t.one").rules == ("rest",)


def test_a_changed_invariant_is_on_record(tmp_path):
    assert not extended(tmp_path, "", n=9).ok
    assert extended(tmp_path, "del small", n=9).ok
    assert load(tmp_path / "mine.brc").tree.changes == ("small was removed by mine",)


def test_the_digest_follows_the_base(tmp_path):
    extended(tmp_path, "")
    before = load(tmp_path / "mine.brc").digest
    write_pack(tmp_path, BASE.replace("< 3", "< 4"), "base")
    assert load(tmp_path / "mine.brc").digest != before
