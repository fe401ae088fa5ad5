"""The review page."""

import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from quick import invoke
from support import write_pack

from brcrules import BrcError, Case, Report, Result, Space, load, prove, report
from brcrules.space import describe

EVIL = "<script>document.title='hacked'</script><img src=x onerror=alert(1)>\"'&amp;"
PACK = f"""
    {EVIL!r}
    shapes = prepare(drop_ones=True, merge=True)
    filled = assume(out.numel > 0, why={EVIL!r})
    deep = reject(when=out.rank > 1, why={EVIL!r})

    @table
    def size() -> i64:
        small = rule(4, when=out.numel < 64, why={EVIL!r})
        large = rule(8)

    label: name = {EVIL!r}
    tiles: i64 = cdiv(out.numel, size)

    @invariant
    def whole_tiles():
        {EVIL!r}
        return out.numel % size == 0

    @kernel
    def work(core, step):
        cores = 1
        steps = tiles
        slots = [slot(size * x.size) for x in inputs]
        result = slot(size * out.size)
        load = [copy_in(slots[x], x, step * size, size) for x in inputs]
        return load, store(result, out, step * size, size, slots)
"""
SPACE = Space(rank=1, inputs=1, dtypes=["float16"], max_elements=256)
TAGS = """html head meta title style body h1 h2 h3 p a b code pre div span nav section article table tr th td dl dt dd
    ul li figure figcaption details summary small meter input label svg g rect line circle text path polygon"""


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.elements, self.text = source, [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def part(self, name):
        return Page(re.search(f'<section id="{name}">.*?</section>', self.source, re.S)[0])

    def count(self, name, look):
        return sum(tag == name and attributes.get("class") == look for tag, attributes in self.elements)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    lines = [{"id": EVIL, "shapes": [[5]], "dtypes": ["float16"]}, {"shapes": [[8]], "dtypes": [EVIL]}]
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return Page(report(load(write_pack(folder, PACK, "<i>")), SPACE, cases=folder / "cases.jsonl"))


def page_with(name, *results, **options):
    """The page for verdicts that are given, which spares the proof."""
    pack = load(name)
    proof = Report(pack.name, pack.digest, describe(pack, Space()), (), results)
    return Page(report(pack, proof=proof, **{"map_extents": {"M": (1, 2), "N": (1, 2)}, **options}))


def test_verdicts_come_with_their_space_and_assumptions(page):
    verdicts = page.part("verdicts").text
    for words in ("refutedwhole_tiles", "provedno_overflow", "Output rank1", "float16", "filled: out.numel > 0"):
        assert words in verdicts
    assert "not about a device" in page.text


def test_a_counterexample_has_its_explanation_and_red_tiles(page):
    part = page.part("counterexamples")
    assert part.count("rect", "overrun") >= 2  # over its core, and in GM
    assert "past its end" in part.text
    assert "tiles = cdiv(out.numel, size)" in " ".join(part.text.split())


def test_coverage_names_the_cases_that_fail(page):
    text = page.part("coverage").text
    assert "1 planned, 1 error" in text
    assert f"{EVIL}[5] float16breaks whole_tiles" in text
    assert "large" in text  # the rule that the suite misses


def test_text_stays_text_and_the_page_needs_nothing_else(page):
    assert {tag for tag, _ in page.elements} <= set(TAGS.split())
    ids = {f"#{attributes['id']}" for _, attributes in page.elements if "id" in attributes}
    for _, attributes in page.elements:
        assert not any(name == "src" or name.startswith("on") for name in attributes)
        assert "href" not in attributes or attributes["href"] in ids
    assert page.text.count(EVIL) >= 6


def test_the_overrun_of_the_guide():
    case = Case.of([[338433], [1]], "int64")
    part = page_with("guide", Result("block_tail_in_range", "refuted", counterexample=case)).part("counterexamples")
    # Cores 32 to 62 take two steps each, and every tile is drawn twice.
    assert (part.count("rect", "full"), part.count("rect", "overrun")) == (2 * 64, 2 * 62)
    assert "Core 63 is given -61 steps" in part.text


def test_a_step_that_computes_is_drawn_access_by_access():
    result = Result("x", "refuted", counterexample=Case.of([[1000, 33], [33]]))
    part = page_with("faults/output-wider-than-slot", result).part("counterexamples")
    assert "the output pair: 33,000" in part.text and "the output total: 33,000" in part.text
    assert "compute complex, two-outputs:" in part.text and "0 to 12,671 of 6,344 × 4 B" in part.text
    assert part.count("rect", "past") == 2  # where the pairs are written, and where they are read


def test_a_gather_and_a_kernels_invariant_are_drawn(tmp_path):
    path = write_pack(tmp_path, 'extends("gather")\nflat.length = override(tileLength)\n')
    result = Result("x", "refuted", counterexample=Case.of([[3, 5], [5]], params={"coreNum": 1}))
    part = page_with(path, result).part("counterexamples")
    assert "gather, gather:" in part.text and "0 to 4 of 5 × 2 B" in part.text
    path = write_pack(tmp_path, 'extends("gather")\nflat.length = override(0)\n')
    assert page_with(path, result).part("counterexamples").count("rect", "faulty") == 1


def test_a_huge_case_gets_a_bounded_picture():
    case = Case.of([[1 << 48], [1]], params={"coreNum": 1024})
    part = page_with("guide", Result("x", "refuted", counterexample=case)).part("counterexamples")
    assert "Only 64 of the cores and 12 of the steps are drawn" in part.text
    assert len(part.source) < 400_000


def test_a_case_without_a_plan_and_an_unknown_verdict():
    empty = Result("no_division_by_zero", "refuted", counterexample=Case.of([[0]]))
    assert "no plan, and so no tiles" in page_with("guide", empty).text
    unsure = page_with("guide", Result("a", "proved"), Result("b", "unknown", reason="out of time"))
    assert unsure.count("div", "banner unknown") == 1
    assert "out of time" in unsure.text
    assert "Left out of this run: block_num_in_range" in unsure.text


def test_the_map_shows_where_the_rule_changes():
    text = page_with("guide", map_shapes=["MxN", "N"], map_extents={"M": (999, 999), "N": (2040, 2055)}).text
    for cells in ("2040 to 2047: no_broadcast + nddma", "2048: no_broadcast + aligned_narrow"):
        assert f"M = 999, N = {cells}" in text
    assert "N = 2049 to 2055: no_broadcast + big_nlast" in text


def test_without_pygraphviz_the_decisions_are_tables(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    part = page_with("guide").part("decisions")
    assert "outer_broadcastnot brcInTile(x)DATACOPYPAD" in part.text
    assert "pip install pygraphviz" in part.text


def test_a_proof_of_another_pack_is_refused(tmp_path):
    proof = prove(load(write_pack(tmp_path, "n: i64 = out.rank")), SPACE)
    with pytest.raises(BrcError, match="not a proof of"):
        report(load("guide"), proof=proof, map_extents={"M": (1, 1)})


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"map_shapes": ["Mx4", "4"]}, "M and N"),
        ({"map_shapes": ["MxNxK"]}, "cannot read the map's shape"),
        ({"map_shapes": ["Mx3", "Nx4"]}, "do not broadcast"),
        ({"map_extents": {"N": (9, 1)}}, "no range"),
        ({"cases": "missing.csv"}, "missing.csv"),
    ],
)
def test_mistakes_show_before_the_proof(options, says):
    with pytest.raises(BrcError, match=says):
        report(load("guide"), **options)


@pytest.mark.slow
@pytest.mark.parametrize(("only", "status"), [("whole_tiles", 1), ("no_division_by_zero", 0)])
def test_the_command(tmp_path, only, status):
    options = ["--rank", "1", "--inputs", "1", "--only", only, "--map", "MxN", "--map-n", "1..9", "-j1"]
    done = invoke("report", write_pack(tmp_path, PACK), "--out", tmp_path / "r.html", *options)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert only in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_in_a_narrow_browser(page, tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if browser is None:
        pytest.skip("Chromium is not installed")
    # Without the page's ban on scripts the probe can run, and so could any text that was not escaped.
    probe = """<script>const tile = document.querySelector("article rect.overrun"), root = document.documentElement;
        document.body.textContent = JSON.stringify({title: document.title, fill: getComputedStyle(tile).fill,
            drawn: tile.getBoundingClientRect().width > 0, fits: root.scrollWidth <= root.clientWidth});</script>"""
    path = tmp_path / "probe.html"
    path.write_text(re.sub("<meta http-equiv.*?>", "", page.source) + probe, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, "--window-size=500,900", "--dump-dom", path.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(Page(shown[shown.index("<body>") :]).text)
    assert seen.pop("title").endswith("<i>.brc: review")
    assert seen == {"fill": "rgb(211, 47, 47)", "drawn": True, "fits": True}
