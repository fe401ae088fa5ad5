"""Copies an example operator with a few edits, which is how the tests plant a fault."""

import shutil

from support import ROOT

SCALED_ADD = ROOT / "examples" / "scaled_add"
BROADCAST_ADD = ROOT / "examples" / "broadcast_add"
KERNEL, TILER = "op_kernel/scaled_add.h", "op_host/scaled_add_tiling.cpp"


def planted(target, *edits, example=SCALED_ADD, settings=None):
    """Each edit is a file, some text that it has once, and what replaces that."""
    shutil.copytree(example, target)
    for file, old, new in edits:
        text = (target / file).read_text()
        assert text.count(old) == 1, f"{file} has `{old}` {text.count(old)} times"
        (target / file).write_text(text.replace(old, new))
    if settings is not None:
        (target / "brcrules.yaml").write_text(settings)
    return target


def place_of(folder, file, text):
    """The `file:line` of the one line that has this text."""
    lines = (folder / file).read_bytes().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if text.encode() in line]
    return f"{file}:{number}"


def refuted(report):
    return [result for result in report.results if result.status == "refuted"]
