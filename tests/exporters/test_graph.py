"""The decision tree and the dependency graph."""

import re
import sys
from xml.etree import ElementTree

import pytest
from quick import invoke
from support import ROOT, write_pack

from brcrules import BrcError, Case, bundled_packs, export, load

CASE = Case.of(["255x8193", "8193"])
HOSTILE = r"""
    refuse = reject(when=out.rank > 3, why="<script>alert(1)</script> & \\N \"] >]; \x00 结束\\")
    @table
    def kind():
        first = rule("</td>", when=out.dims[0] > 1, why="&amp; --> ]]>")
        other = rule("")
"""


def lit_rules(dot):
    return re.findall(r'_result \[label=.*?<b>(\w+)</b>.*class="path"', dot)


def test_the_path_is_the_rules_that_fired():
    dot = export(load("guide"), "dot", case=CASE)
    assert lit_rules(dot) == ["multi_dim", "whole_rows", "no_broadcast", "nddma"]
    assert re.search(r"<b>nddma</b>.*input 1", dot)
    assert 'class="path"' not in export(load("guide"), "dot")


def test_a_rejected_case_ends_at_its_reject():
    assert lit_rules(export(load("guide"), "dot", case=Case.of([[2] * 9]))) == ["rank_too_high"]


def test_parameters_change_the_path():
    case = Case.of(["40x4099", "4099"], "float32")
    assert "big_nlast" not in lit_rules(export(load("guide"), "dot", case=case))
    assert "big_nlast" in lit_rules(export(load("guide"), "dot", case=case, params={"ubSize": 1 << 20}))


def test_the_dependency_graph_is_the_whole_graph():
    pack = load("atvoss")
    dot = export(pack, "dot", case=CASE, dependencies=True)
    assert len(re.findall(r"^  n\d+ \[", dot, re.M)) == len(pack.nodes)
    assert dot.count(" -> ") == pack.graph.number_of_edges()
    assert re.search(r'<multi_dim\.ubFormer .*class="path"', dot)
    assert not re.search(r'<(flat\.ubFormer|one_axis) .*class="path"', dot)


@pytest.mark.parametrize("name", [name for name in bundled_packs() if "/" not in name])
def test_svg_names_every_reject(name):
    pytest.importorskip("pygraphviz")
    pack = load(name)
    texts = set(ElementTree.fromstring(export(pack, "svg", case=CASE)).itertext())
    assert {node.name for node in pack.of_kind("reject")} <= texts


@pytest.mark.parametrize("dependencies", [False, True])
def test_text_stays_text(tmp_path, dependencies):
    pytest.importorskip("pygraphviz")
    root = ElementTree.fromstring(
        export(load(write_pack(tmp_path, HOSTILE, "a<b>&")), "svg", dependencies=dependencies)
    )
    text = " ".join("".join(root.itertext()).split())
    assert not [element for element in root.iter() if "script" in element.tag]
    assert "a<b>&.brc" in text.replace(" ", "")
    for words in () if dependencies else ("<script>alert(1)</script> & \\N", "结束\\", "&amp; --> ]]>", '"</td>"'):
        assert words in text


def test_svg_without_pygraphviz_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(BrcError, match=r'pip install "\.\[svg\]".*pip install pygraphviz'):
        export(load("guide"), "svg")


def test_shapes_that_do_not_broadcast():
    done = invoke("export", "guide", "--to", "dot", "2", "3")
    assert (done.returncode, done.stdout) == (2, "")
    assert "do not broadcast" in done.stderr


def test_the_picture_in_the_docs_is_current():
    pytest.importorskip("pygraphviz")

    def words(svg):
        return sorted("".join(ElementTree.fromstring(svg).itertext()).split())

    kept = (ROOT / "docs/images/guide-decisions.svg").read_text(encoding="utf-8")
    assert words(kept) == words(export(load("guide"), "svg", case=CASE))
