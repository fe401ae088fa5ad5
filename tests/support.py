"""What several test files share."""

import json
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from brcrules import Case

ROOT = Path(__file__).parent.parent


def shared(relative):
    """A reference file that is kept outside the project. The test is skipped without it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"{relative} is not available")
    return path


def cli(*args, stdin=None, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "brcrules", *map(str, args)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, **options)


def write_pack(folder, text, name="mine"):
    path = folder / f"{name}.brc"
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def header(path, label):
    """The options on the line of a pack's header that has this label."""
    return shlex.split(next(line for line in path.read_text().splitlines() if label in line).partition(":")[2])


def golden(name):
    """The lines of a file of recorded results, each as (case, line)."""
    path = ROOT / "tests" / "golden" / f"{name}.jsonl"
    lines = map(json.loads, (path if path.exists() else shared(f"golden/{name}.jsonl")).read_text().splitlines())
    return [(Case.of(line["shapes"], line["dtypes"], line["params"], line["id"]), line) for line in lines]
