"""Scores generated suites on mutants of independent tilers, beside other suites of the same size.

Usage: python benchmarks/suites.py [CASES [SEED]] [--beside FOLDER] [--only tilers|first|time|table]

CASES is cann-bench's cases.csv for Maximum, and FOLDER is a copy of release 0.1.0 to be timed against.

A mutant counts if any case here tells it from its tiler: those of the suites, or of a pool of random and
boundary cases that knows the tilers' thresholds. The targets are that 100 generated cases kill all of them, that
the first 30 kill 98% of what the 100 do, a third of the release's time, and time in step with a table's length.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
import warnings
from functools import cache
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


def timed(*arguments, folder=None):
    """What a command of brcrules prints, and the CPU time that it takes."""
    before, command = sum(getrusage(RUSAGE_CHILDREN)[:2]), [sys.executable, "-m", "brcrules", *map(str, arguments)]
    done = subprocess.run(command, check=True, capture_output=True, text=True, cwd=folder)
    return done.stdout, sum(getrusage(RUSAGE_CHILDREN)[:2]) - before


@cache
def generated(name, number):
    """The lines of the suite as the command writes them, and its time."""
    text, seconds = timed("generate", name, "--seed", number)
    print(f"generate {name}: {len(text.splitlines())} cases in {seconds:.1f} s of CPU")
    return text.splitlines(), seconds


def in_file(folder, name, lines):
    Path(folder, name).write_text("\n".join(lines) + "\n")
    return Path(folder, name)


def first_kill(mutant, answers):
    for position, (case, expected) in enumerate(answers):
        try:
            if mutant(case.shapes, case.dtypes) != expected:
                return position
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return position
    return None


def score(name, suites, rng):
    """Print the table, and return the targets that the generated suite misses."""
    tiler = getattr(tilers, name)
    pool = [boundary_case(rng, name == "atvoss") if k % 3 else random_case(rng) for k in range(POOL)]
    answers = {label: [(c, tiler(c.shapes, c.dtypes)) for c in cases] for label, cases in [*suites.items(), ("", pool)]}
    checked = answers["generate"] + answers[""][:3000]
    for (case, expected), row in zip(checked, plan_many(load(name), (case for case, _ in checked))):
        # A pack may give more fields than the tiler does, such as the strides for its kernel.
        planned = row.status == "planned"
        if planned != (expected is not None) or (planned and not expected.items() <= row.plan.items()):
            sys.exit(f"the independent {name} disagrees with the pack on {case}")
    kills, total = {}, 0
    for description, mutant in slips.mutants(tiler):
        total += 1
        first = {label: first_kill(mutant, answers[label]) for label in suites}
        if any(k is not None for k in first.values()) or first_kill(mutant, answers[""]) is not None:
            kills[description] = first
    print(f"{name}: {len(kills)} of {total} mutants can be told apart. Killed by the first 20 cases, 30 and 100:")
    for label, cases in suites.items():
        counts = [sum(k[label] is not None and k[label] < n for k in kills.values()) for n in (20, 30, 100)]
        shown = counts if len(cases) > 20 else counts[:1]
        print(f"  {label:<12}" + "".join(f"{count:>7} {count / len(kills):6.1%}" for count in shown))
    places = [first["generate"] for first in kills.values() if first["generate"] is not None]
    missed = [f"{name}, {description}" for description, first in kills.items() if first["generate"] is None]
    return missed + [f"{name}, the first 30 cases"] * (sum(k < 30 for k in places) < 0.98 * len(places))


def independent_tilers(options, folder):
    warnings.simplefilter("ignore", SyntaxWarning)  # some mutants are nonsense
    rng = random.Random(options.seed)
    others = {"random": [random_case(rng) for _ in range(100)], "Hypothesis": hypothesis_cases(100, options.seed)}
    if options.cases:
        others["cann-bench"] = [entry.case for entry in read_cases(options.cases) if entry.case]
    for name in ("guide", "atvoss"):
        path = in_file(folder, "suite.jsonl", generated(name, options.seed)[0])
        yield from score(name, {"generate": [entry.case for entry in read_cases(path)], **others}, rng)


def first_thirty(options, folder):
    """On the pack's own mutants, those of the kernels included."""
    for name in ("guide", "atvoss"):
        path = in_file(folder, "first.jsonl", generated(name, options.seed)[0][:30])
        counts = json.loads(timed("coverage", name, path, "--json")[0])["counts"]
        killed, left = (counts["mutant"][status] + counts["kernel_mutant"][status] for status in ("reached", "missed"))
        print(f"{name}: the first 30 cases kill {killed} of {killed + left} mutants, {killed / (killed + left):.1%}")
        yield from [f"{name}, the first 30 cases on its own mutants"] * (killed < 0.98 * (killed + left))


def beside_the_release(options, folder):
    """The release mutated only hosts, so `--host-only` is the same work."""
    commands = [["generate", "guide"]] + [["coverage", "guide", options.cases]] * bool(options.cases)
    for command in commands if options.beside else ():
        old, new, host = (
            timed(*command, folder=options.beside)[1],
            timed(*command)[1],
            timed(*command, "--host-only")[1],
        )
        print(f"{command[0]} guide: {old:.1f} s then; {new:.1f} s now, {new / old:.2f} of that;", end=" ")
        print(f"{host:.1f} s with --host-only, {host / old:.2f}")
        yield from [f"{command[0]} in a third of the time"] * (new > old / 3)


def long_table(options, folder):
    times = []
    for count in (10, 100):
        tests = (f"out.numel < {100 * (k + 1)} and out.dims[-1] % {k % 7 + 2} == 0" for k in range(count))
        rules = [f"    r{k} = rule({k}, when={test})" for k, test in enumerate(tests)]
        path = in_file(folder, "table.brc", ["@table", "def mode() -> i32:", *rules, "    other = rule(-1)"])
        times.append(timed("generate", path)[1])
    print(f"a table of 10 rules: {times[0]:.1f} s; of 100: {times[1]:.1f} s, {times[1] / times[0]:.1f} times as long")
    yield from ["ten times the rules in at most 15 times as long"] * (times[1] > 15 * times[0])


PARTS = {"tilers": independent_tilers, "first": first_thirty, "time": beside_the_release, "table": long_table}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="?", type=lambda path: Path(path).resolve())
    parser.add_argument("seed", nargs="?", type=int, default=0)
    parser.add_argument("--beside")
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        missed = [line for part in options.only or PARTS for line in PARTS[part](options, folder)]
    print("\n".join(f"MISSED: {line}" for line in missed) or "every target is met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
