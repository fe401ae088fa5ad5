"""Compiles a pack's exported C++ under UBSan, and compares its answers with the pack's."""

import json
import subprocess

from brcrules import export
from brcrules.evaluate.row import plan_and_trace
from brcrules.exporters.cpp.tiler import exported_nodes

STRICT = ["g++", "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
UBSAN = ["-fsanitize=undefined,bounds-strict", "-fno-sanitize-recover=all"]


def compile_cpp(*arguments):
    done = subprocess.run([*STRICT, *map(str, arguments)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[:3000]


def build_driver(pack, folder):
    (folder / "tiler.cpp").write_text(export(pack, "cpp", main=True), encoding="utf-8")
    compile_cpp(*UBSAN, folder / "tiler.cpp", "-o", folder / "tiler")
    return folder / "tiler"


def ask(program, lines, *flags):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    done = subprocess.run([program, *flags], input=text, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stderr[:2000]
    return [json.loads(line) for line in done.stdout.splitlines()]


def agree(program, pack, cases):
    """Checks each answer against the pack's row, and returns the statuses that were seen."""
    answers = ask(program, [case.to_json() for case in cases], "--status")
    assert len(answers) == len(cases)
    needed, seen = exported_nodes(pack), set()
    for case, answer in zip(cases, answers):
        (row, run), result = plan_and_trace(pack, case), answer.pop("$result")
        seen.add(result["status"])
        if row.status == "planned":
            assert answer == row.plan, (case, result)
            assert result["assumption"] == next(iter(row.broken_assumptions), None), case
            assert result["status"] == ("kBrokenAssumption" if row.broken_assumptions else "kOk"), case
        elif row.status == "rejected":
            assert answer == {"rejected": True}, case
            assert result["status"] == ("kRejected" if run else "kNoBroadcast"), (case, result)
            assert run is None or result["name"] == run.rejects[-1].node.name
        elif run and (run.errors[0].node in needed or pack.nodes[run.errors[0].node].kind == "merge"):
            assert (answer, result["status"]) == ({"rejected": True}, "kError"), (case, row.reason)
    return seen
