"""Batches against a plain hand-written Python loop over the guide's formulas, on the same million cases."""

import sys
import time

import numpy as np
from tilers import guide

from brcrules import Case, load, plan, plan_arrays, plan_many

CASES, RANK, TARGET = 1_000_000, 4, 15
SOME = 50_000  # for the slower ways


def best_rate(count, function, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return count / min(times)


def drain(results):
    for _ in results:
        pass


def main():
    rng, pack, dtypes = np.random.default_rng(0), load("guide"), ("float16", "float16")
    shares = rng.dirichlet(np.ones(RANK), CASES)
    out = (2 ** (shares * rng.uniform(0, 27, (CASES, 1)))).astype(np.int64)
    owner = rng.integers(0, 4, out.shape)
    shapes = [np.where(owner == i, 1, out) for i in range(2)]
    lists = list(zip(*(shape[:SOME].tolist() for shape in shapes)))
    cases = [Case.of(pair, dtypes) for pair in lists]

    fields = {name: values[:SOME].tolist() for name, values in plan_arrays(pack, shapes, dtypes).fields.items()}
    for k, pair in enumerate(lists):
        if any(fields[name][k] != value for name, value in guide(pair, dtypes).items()):
            sys.exit(f"the loop and the batch disagree on {pair}")

    loop = best_rate(SOME, lambda: drain(guide(pair, dtypes) for pair in lists))
    arrays = best_rate(CASES, lambda: plan_arrays(pack, shapes, dtypes))
    for label, rate in (
        ("hand-written loop", loop),
        ("plan, one case at a time", best_rate(2000, lambda: drain(plan(pack, case) for case in cases[:2000]))),
        ("plan_many", best_rate(SOME, lambda: drain(plan_many(pack, cases)))),
        ("plan_arrays, one field", best_rate(CASES, lambda: plan_arrays(pack, shapes, dtypes, fields=["blockNum"]))),
        ("plan_arrays", arrays),
    ):
        print(f"{label:<26}{rate:>12,.0f} cases/s {rate / loop:7.2f} times the loop")
    print(f"target: plan_arrays at least {TARGET} times the loop")
    return 0 if arrays >= TARGET * loop else 1


if __name__ == "__main__":
    sys.exit(main())
