"""The exported guide tiler against a plain hand-written one, on the recorded cases of the guide.

Both are built with `g++ -O2` and must give the same plans. They take turns for 101 rounds, and the ratio is the
median over the rounds of their CPU times. Branches are hard to predict in one order of calls, and easy in the other.
Usage: python benchmarks/cpp.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from brcrules import export, load
from brcrules.dtypes import DTYPES

HERE = Path(__file__).parent
TARGET = 1.2


def numbers(case):
    yield from (case["params"]["coreNum"], case["params"]["ubSize"], len(case["shapes"]))
    for shape, dtype in zip(case["shapes"], case["dtypes"]):
        yield from (DTYPES.index(dtype), len(shape), *shape)


def main():
    cases = list(map(json.loads, (HERE.parent / "tests/golden/guide.jsonl").read_text().splitlines()))
    given = " ".join(map(str, [len(cases), *(n for case in cases for n in numbers(case))]))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "guide.hpp").write_text(export(load("guide"), "cpp"), encoding="utf-8")
        program = Path(folder, "race")
        subprocess.run(["g++", "-std=c++17", "-O2", "-I", folder, HERE / "cpp/race.cpp", "-o", program], check=True)
        answer = subprocess.run([program], input=given, text=True, stdout=subprocess.PIPE, check=True).stdout
    rounds = [tuple(map(float, line.split())) for line in answer.splitlines()]
    ratios = []
    for k, order in enumerate(("a new case on each call", "each case 50 times in a row")):
        exported, plain = map(statistics.median, zip(*rounds[k::2]))
        ratios.append(statistics.median(a / b for a, b in rounds[k::2]))
        print(f"{len(cases)} cases, {order}: exported {exported:.0f} ns, hand-written {plain:.0f} ns of CPU per call")
        print(f"  time over the hand-written tiler: {ratios[-1]:.2f} (target: at most {TARGET})")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
