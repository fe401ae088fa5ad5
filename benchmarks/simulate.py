"""The simulator against `numpy.maximum` on the same shapes: time, memory, and growth with the elements.

Usage: python benchmarks/simulate.py CASES, where CASES is cann-bench's cases.csv for Maximum.
"""

import resource
import sys
import time

import numpy as np

from brcrules import Case, load, simulate
from brcrules.formats import read_cases


def cpu_time(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def numpy_time(case):
    """Into an output that is already in memory, so that page faults do not flatter the simulator."""
    inputs = [np.ones(shape, np.float32) for shape in case.shapes]
    out = np.asarray(np.maximum(*inputs))
    return cpu_time(lambda: np.maximum(*inputs, out=out))


def main(path):
    pack = load("guide-fixed")
    cases = [entry.case for entry in read_cases(path) if entry.case]

    def run(case):
        row = simulate(pack, case)
        if row.status != "planned" or row.violations:
            sys.exit(f"case {case.id} does not pass: {row.reason or row.violations}")

    simulated = sum(cpu_time(run, case) for case in cases)
    small, large = (cpu_time(run, Case.of([[rows, 4099], [4099]])) for rows in (4000, 40000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # before NumPy's own arrays add to it
    plain = sum(map(numpy_time, cases))
    print(f"{len(cases)} cases: simulate {simulated:.2f} s, numpy.maximum {plain:.2f} s of CPU")
    results = [
        ("time over numpy.maximum", simulated / plain, 30),
        ("peak memory in MiB", peak, 1024),
        ("time for ten times the elements", large / small, 13),
    ]
    for name, measured, target in results:
        print(f"{name}: {measured:.1f} (target: at most {target})")
    return int(any(measured > target for _, measured, target in results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
