"""`check` on the example operators, against compiling them, and the first build of the headers and the runtime."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
FIRST_BUILD_SECONDS = 30
MOST_RATIO = 4
# Compiles all that `check` does and nothing more: one case for each dtype and tiling key.
COMPILE = """
import sys, brcrules
dtypes, *pairs = sys.argv[2:]
cases = [brcrules.Case.of(pair.split(), dtype) for dtype in dtypes.split() for pair in pairs]
assert all(row.ok for row in brcrules.simulate_folder(sys.argv[1], cases))
"""
OPERATORS = {
    "scaled_add": ["float16 float32", "8 8"],
    "broadcast_add": ["float16 float32 int32 bfloat16 int8 int64", "0 0", "8 8", "2x8 8"],
}


def cpu_time(name, scratch, *arguments):
    """On a new copy of the operator, of which nothing is cached."""
    copy = shutil.copytree(EXAMPLES / name, Path(tempfile.mkdtemp(dir=scratch)) / name)
    command = [sys.executable, *(copy if word == "FOLDER" else word for word in arguments)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "BRCRULES_CACHE": scratch})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    checking = ["-m", "brcrules", "check", "FOLDER", "--jobs", "1"]
    with tempfile.TemporaryDirectory() as scratch:
        first = cpu_time("scaled_add", scratch, *checking)
        proving = cpu_time("scaled_add", scratch, *checking)
        print(f"the first build: {first - proving:.1f} s (target: under {FIRST_BUILD_SECONDS} s)")
        print(f"scaled_add, with the proof of its host: {proving:.1f} s")
        ratios = {}
        for name, cases in OPERATORS.items():
            compiling = cpu_time(name, scratch, "-c", COMPILE, "FOLDER", *cases)
            testing = cpu_time(name, scratch, *checking, "--no-proof")
            ratios[name] = testing / compiling
            print(f"{name}: {testing:.1f} s, {ratios[name]:.1f} times the {compiling:.1f} s of compiling it")
    print(f"target: scaled_add at most {MOST_RATIO} times")
    return int(first - proving >= FIRST_BUILD_SECONDS or ratios["scaled_add"] > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
