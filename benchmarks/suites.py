"""Scores generated suites on mutants of independent tilers, beside other suites of the same size.

Usage: python benchmarks/suites.py [CASES [SEED]], where CASES is cann-bench's cases.csv for Maximum.

A mutant counts if any case here tells it from its tiler: those of the suites, or of a pool of random and
boundary cases that knows the tilers' thresholds. The target is that 100 generated cases kill all of them.
"""

import math
import random
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import slips
import tilers
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from brcrules import Case, load, plan_many
from brcrules.formats import read_cases

LIMIT = 1 << 27
POOL = 30_000
DTYPES = list(tilers.SIZES)


def with_pattern(rng, out, dtype):
    """Two inputs that broadcast to `out`; leading ones are often left off."""
    chance = rng.choice([0.1, 0.3, 0.6])
    owners = [rng.choice([0, 1]) if rng.random() < chance else None for _ in out]
    if rng.random() < 0.2:
        owners = [rng.choice([None, 0, 1])] * len(out)
    shapes = [[1 if owner == i else extent for owner, extent in zip(owners, out)] for i in range(2)]
    shorter = rng.choice(shapes)
    while shorter and shorter[0] == 1 and rng.random() < 0.8:
        del shorter[0]
    return Case.of(shapes, dtype)


def random_shape(rng, bits):
    shares = [rng.random() ** 3 for _ in range(rng.randint(1, 8))]
    return [int(2 ** (bits * share / sum(shares))) for share in shares]


def random_case(rng):
    return with_pattern(rng, random_shape(rng, rng.uniform(0, 27)), rng.choice(DTYPES))


def boundary_case(rng, empty):
    """Some trailing axes multiply to a threshold, or nearly; the others give a telling number of tiles."""
    dtype = rng.choice(DTYPES)
    size = tilers.SIZES[dtype]
    tile = rng.choice([31744, 42304, 42240, 41984, 512, 4096, 32, 16]) // size
    goal = max(1, tile * rng.choice([1, 1, 1, 2, 63, 64, 65, 128]) // rng.choice([1, 1, 1, 2]) + rng.randint(-2, 2))
    out = [goal]
    for _ in range(rng.randint(0, 6)):
        k = rng.randrange(len(out))
        factor = rng.choice([f for f in range(1, 40) if out[k] % f == 0])
        out[k : k + 1] = rng.sample([factor, out[k] // factor], 2)
    out = [rng.choice([1, 2, 2, 3, 32, 63, 64, 65, 127, 129]) for _ in range(rng.choice([0, 0, 1, 1, 2, 5]))] + out
    if empty and rng.random() < 0.02:
        out[rng.randrange(len(out))] = 0
    fits = len(out) <= 8 and math.prod(extent or 1 for extent in out) <= LIMIT
    return with_pattern(rng, out, dtype) if fits else boundary_case(rng, empty)


def hypothesis_cases(count, number):
    found = {}

    @seed(number)
    @settings(max_examples=20 * count, database=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(mutually_broadcastable_shapes(num_shapes=2, max_dims=8, max_side=4096), st.sampled_from(DTYPES))
    def collect(shapes, dtype):
        if math.prod(shapes.result_shape) <= LIMIT:
            found[Case.of(shapes.input_shapes, dtype)] = None

    collect()
    return list(found)[:count]


def generated(name, number):
    """The suite as the command writes it, and the CPU time that takes."""
    with tempfile.TemporaryDirectory() as folder:
        path, before = Path(folder, "suite.jsonl"), sum(getrusage(RUSAGE_CHILDREN)[:2])
        command = [sys.executable, "-m", "brcrules", "generate", name, "--seed", str(number), "--out", path]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        return [entry.case for entry in read_cases(path)], sum(getrusage(RUSAGE_CHILDREN)[:2]) - before


def first_kill(mutant, answers):
    for position, (case, expected) in enumerate(answers):
        try:
            if mutant(case.shapes, case.dtypes) != expected:
                return position
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return position
    return None


def score(name, suites, rng):
    """Print the table, and return the mutants that the generated suite misses."""
    tiler = getattr(tilers, name)
    pool = [boundary_case(rng, name == "atvoss") if k % 3 else random_case(rng) for k in range(POOL)]
    answers = {label: [(c, tiler(c.shapes, c.dtypes)) for c in cases] for label, cases in [*suites.items(), ("", pool)]}
    checked = answers["generate"] + answers[""][:3000]
    for (case, expected), row in zip(checked, plan_many(load(name), (case for case, _ in checked))):
        if expected != (row.plan if row.status == "planned" else None):
            sys.exit(f"the independent {name} disagrees with the pack on {case}")
    kills, total = {}, 0
    for description, mutant in slips.mutants(tiler):
        total += 1
        first = {label: first_kill(mutant, answers[label]) for label in suites}
        if any(k is not None for k in first.values()) or first_kill(mutant, answers[""]) is not None:
            kills[description] = first
    print(f"{name}: {len(kills)} of {total} mutants can be told apart. Killed by the first 20 cases, and by 100:")
    for label, cases in suites.items():
        counts = [sum(k[label] is not None and k[label] < n for k in kills.values()) for n in (20, 100)]
        shown = counts if len(cases) > 20 else counts[:1]
        print(f"  {label:<12}" + "".join(f"{count:>7} {count / len(kills):6.1%}" for count in shown))
    return [description for description, first in kills.items() if first["generate"] is None]


def main(path=None, number=0):
    warnings.simplefilter("ignore", SyntaxWarning)  # some mutants are nonsense
    rng, missed = random.Random(int(number)), []
    others = {"random": [random_case(rng) for _ in range(100)], "Hypothesis": hypothesis_cases(100, int(number))}
    if path:
        others["cann-bench"] = [entry.case for entry in read_cases(path) if entry.case]
    for name in ("guide", "atvoss"):
        suite, seconds = generated(name, number)
        print(f"generate {name}: {len(suite)} cases in {seconds:.1f} s of CPU")
        missed += [f"{name}, {description}" for description in score(name, {"generate": suite, **others}, rng)]
    print("\n".join(f"MISSED: {line}" for line in missed) or "target met: the generated suites kill every one")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
