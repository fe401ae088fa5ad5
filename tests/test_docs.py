"""The commands that the docs show do run, and print what the docs say.

In a `console` block, each `$` line is run and the lines under it must be in its output; `...` skips some.
A block marked `file=NAME` is first appended to that file.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import ROOT, cli

import brcrules

PAGES = [ROOT / "README.md", ROOT / "README.zh.md", ROOT / "proofs/README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS = {"++ ": shutil.which("g++"), "--to svg": find_spec("pygraphviz"), "recheck": find_spec("cvc5")}
SUITE = "case_id,input_shape,dtype\n1,\"[[255, 8193], [8193]]\",\"['float16', 'float16']\"\n"


def blocks(page):
    return re.findall(r"^```([^\n]*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def page_id(page):
    return str(page.relative_to(ROOT))


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if any(kind == "console" for kind, _ in blocks(p))], ids=page_id)
def test_commands(page, tmp_path):
    for name in ("tests", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    shutil.copy(ROOT / "docs/examples/big_small_tiler.cpp", tmp_path)
    (tmp_path / "maximum.csv").write_text(SUITE)
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, text in blocks(page):
        if "file=" in kind:
            with open(tmp_path / kind.partition("file=")[2], "a", encoding="utf-8") as file:
                file.write(text)
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text * (kind == "console"), re.MULTILINE):
            if any(word in command and not present for word, present in NEEDS.items()):
                pytest.skip(f"a tool is missing for: {command}")
            done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
            output = done.stdout + done.stderr
            may_fail = re.search("refuted  |BREAKS|error|missed", shown) or command.startswith("brcrules report")
            assert done.returncode == 0 or (may_fail and done.returncode == 1), f"{command}\n{output}"
            for line in shown.splitlines():
                assert all(part.strip() in output for part in line.split("...")), f"{command}\n{line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_command_and_public_name_is_described():
    commands = re.findall(r"^  (\w+)  ", cli("--help").stdout.partition("Commands:")[2], re.MULTILINE)
    assert "prove" in commands and all(f"| `{name} " in (ROOT / "docs/commands.md").read_text() for name in commands)
    manual = (ROOT / "docs/python.md").read_text()
    assert [name for name in brcrules.__all__ if not re.search(rf"`{name}\b", manual)] == []
