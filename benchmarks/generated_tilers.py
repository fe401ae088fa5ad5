"""Proves generated C++ tilers with sampling off, and holds each verdict to exhaustive native runs.

    python benchmarks/generated_tilers.py [COUNT [FIRST_SEED]]

It fails on a false proof, on a term that differs from a native run, on 10% or more `unknown`, or if a bug that is
planted in the executor goes unseen.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent.parent), str(Path(__file__).parent.parent / "tests")]

from tiler_trials import BUGS, build, judge, planted  # noqa: E402

BATCH = 25  # tilers in one compile


def main(count=500, first=0):
    tilers, claims, caught, wrong = Counter(), Counter(), {}, 0
    with tempfile.TemporaryDirectory() as scratch:
        for start in range(first, first + count, BATCH):
            seeds = range(start, min(start + BATCH, first + count))
            code, space = build(Path(scratch) / str(start), seeds)
            for seed in seeds:
                outcome = judge(code, space, seed)
                tilers[outcome.status] += 1
                # A claim that rests on refuted undefined behaviour cannot be decided, and is counted apart.
                claims.update("moot" if "which fails" in why else status for status, why in outcome.claims)
                if outcome.false_proofs or outcome.disagreement:
                    wrong += 1
                    print(f"seed {seed}: {outcome.false_proofs or ''} {outcome.disagreement}", flush=True)
                for bug in BUGS.keys() - caught.keys():
                    with planted(bug):
                        buggy = judge(code, space, seed, timeout=5)
                    if buggy.false_proofs or buggy.disagreement:
                        caught[bug] = seed
    print(f"tilers: {dict(tilers)}; claims: {dict(claims)}; wrong: {wrong}; CPU {time.process_time():.0f} s")
    print("planted bugs:", ", ".join(f"{bug} caught at seed {caught.get(bug, 'NONE')}" for bug in BUGS))
    too_many_unknown = tilers["unknown"] * 10 >= count or claims["unknown"] * 10 >= claims.total()
    return int(wrong > 0 or too_many_unknown or len(caught) < len(BUGS))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
