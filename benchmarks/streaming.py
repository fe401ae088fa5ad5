"""`brcrules plan --json` on a million JSON lines against a tenth of them: peak memory and CPU time."""

import json
import os
import random
import subprocess
import sys
import tempfile

LINES = 1_000_000


def write_cases(file, count):
    rng = random.Random(0)
    for number in range(count):
        out = [rng.randint(1, 1 << rng.randint(1, 10)) for _ in range(rng.randint(1, 4))]
        shapes = [out, [rng.choice([1, extent]) for extent in out]]
        print(json.dumps({"id": number, "shapes": shapes, "dtypes": [rng.choice(["int8", "float32"])] * 2}), file=file)
    file.flush()


def measure(count):
    with tempfile.NamedTemporaryFile("w") as file:
        write_cases(file, count)
        command = [sys.executable, "-m", "brcrules", "plan", "guide-fixed", file.name, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            planned = sum(b'"planned"' in line for line in process.stdout)
            usage = os.wait4(process.pid, 0)[2]
    if planned != count:
        sys.exit(f"only {planned} of {count} cases were planned")
    seconds, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{count:,} lines: {seconds:.1f} s of CPU, {memory:.0f} MiB at the peak")
    return seconds, memory


def main():
    few, many = measure(LINES // 10), measure(LINES)
    time, memory = (large / small for small, large in zip(few, many))
    print(f"time for ten times the lines: {time:.1f} (target: at most 13)")
    print(f"memory for ten times the lines: {memory:.2f} (target: at most 1.2)")
    return int(time > 13 or memory > 1.2)


if __name__ == "__main__":
    sys.exit(main())
