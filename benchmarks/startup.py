"""`brcrules explain` against importing networkx, click and rich: the median CPU time of fresh processes."""

import resource
import statistics
import subprocess
import sys

ROUNDS = 11
TARGET = 2
BASELINE = ["-c", "import networkx, click, rich"]
COMMANDS = {pack: ["-m", "brcrules", "explain", pack, "255x8193", "8193"] for pack in ("guide", "atvoss")}


def cpu_time(arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    # In turns, so that a busy spell of the machine falls on all alike.
    rounds = [[cpu_time(arguments) for arguments in (BASELINE, *COMMANDS.values())] for _ in range(ROUNDS)]
    baseline, *times = map(statistics.median, zip(*rounds))
    print(f"the imports: {baseline * 1000:.0f} ms")
    for pack, time in zip(COMMANDS, times):
        print(f"explain {pack}: {time * 1000:.0f} ms, {time / baseline:.2f} times that (target: at most {TARGET})")
    return int(max(times) > TARGET * baseline)


if __name__ == "__main__":
    sys.exit(main())
