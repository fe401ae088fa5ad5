"""`prove guide-fixed --host-only --inputs 2` against the plain Z3 encoding of the same claims, in CPU time.

The plain encoding asks one query for each claim and rank: integers, If-chains and Z3's own division, with no
cases, slices or lemmas. A query that it cannot decide counts as its limit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import z3

from brcrules import Space, load
from brcrules.evaluate.region import Region
from brcrules.symbolic import terms as T

PACK, INPUTS, RANKS = "guide-fixed", 2, range(1, 9)
LIMIT = 5
FASTER, AGAIN, MEBIBYTES = 10, 5, 1024

PLAIN = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "cdiv": lambda a, b: (a + b - 1) / b,
    "mod": lambda a, b: a % b,
    "min": lambda a, b: z3.If(a <= b, a, b),
    "max": lambda a, b: z3.If(a >= b, a, b),
    "le": lambda a, b: a <= b,
    "eq": lambda a, b: a == b,
    **{"ite": z3.If, "and": z3.And, "or": z3.Or, "not": z3.Not},
}


def broken_in(region, name):
    """That some case of the region breaks the claim."""
    host = region.host
    claims = [claim for claim in (*host.invariants, *host.checks) if claim.name == name]
    root = T.and_(*region.facts, T.or_(*(T.and_(*claim.assumed, claim.broken) for claim in claims)))
    known, ranges = {}, []

    def value(x):
        return known[x] if isinstance(x, T.Term) else z3.BoolVal(x) if isinstance(x, bool) else z3.IntVal(x)

    for term in T.walk([root]):
        if term.op != "var":
            known[term] = PLAIN[term.op](*map(value, term.args))
        elif term.is_bool:
            known[term] = z3.FreshBool()
        else:
            known[term] = z3.FreshInt()
            ranges += [term.lo <= known[term], known[term] <= term.hi]
    return z3.And(value(root), *ranges)


def plain(names):
    """The seconds that Z3 takes, the queries and those left undecided."""
    pack, seconds, verdicts = load(PACK), 0.0, []
    for rank in RANKS:
        regions = [Region(pack, Space(), INPUTS, rank, empty) for empty in (False, True)]
        for name in names:
            solver = z3.Solver()
            solver.set(timeout=LIMIT * 1000)
            solver.add(z3.Or([broken_in(region, name) for region in regions]))
            start = time.process_time()
            verdicts.append(solver.check())
            seconds += LIMIT if verdicts[-1] == z3.unknown else time.process_time() - start
    assert z3.sat not in verdicts, "the two encodings disagree"
    return seconds, len(verdicts), verdicts.count(z3.unknown)


def ours(cache):
    """The claims proved, the CPU seconds and the peak MiB of a fresh process."""
    command = [sys.executable, "-m", "brcrules", "prove", PACK, "--host-only", f"--inputs={INPUTS}", "-j1", "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "BRCRULES_CACHE": cache})
    report = json.load(process.stdout)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "not everything was proved"
    return [result["name"] for result in report["results"]], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    with tempfile.TemporaryDirectory() as cache:
        (names, first, memory), (_, second, _) = ours(cache), ours(cache)
    print(f"prove: {len(names)} claims in {first:.1f} s and {memory:.0f} MiB (target: under {MEBIBYTES})")
    print(f"again: {second:.2f} s, {first / second:.1f} times as fast (target: at least {AGAIN})", flush=True)
    seconds, queries, undecided = plain(names)
    print(f"plain Z3: {seconds:.0f} s, with {undecided} of {queries} queries undecided")
    print(f"prove is {seconds / first:.1f} times as fast (target: at least {FASTER})")
    return int(seconds < FASTER * first or first < AGAIN * second or memory > MEBIBYTES)


if __name__ == "__main__":
    sys.exit(main())
