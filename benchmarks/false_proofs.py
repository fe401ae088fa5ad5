"""Looks for false proofs: the prover, with sampling off, against running every case of a small space.

Random packs also have their batch evaluation compared, a share of them `diff`, and a share their exported C++.
With `--planted`, three faults that once gave false proofs are put back in turn, and must each be found.
`--show SEED` prints one random pack.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from brcrules.cli.memory import hold_on_to_memory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from soundness.mutants import SETTINGS, sample, space_and_cases  # noqa: E402
from soundness.oracle import Outcome, check_proof, check_trial  # noqa: E402
from soundness.packs import random_trial  # noqa: E402
from soundness.planted import FAULTS, first_false_proof  # noqa: E402

EXPORTED = 40  # one pack in so many is compiled
MUTANT_ELEMENTS = 8
SLOW_SECONDS = 20


def random_packs(seeds):
    for seed in seeds:
        yield f"seed {seed}", check_trial(random_trial(seed), export=seed % EXPORTED == 0)


def mutants(count):
    for number, name in enumerate(SETTINGS):
        space, cases = space_and_cases(name, MUTANT_ELEMENTS)
        with tempfile.TemporaryDirectory() as cache:
            for description, mutant in sample(name, len(range(number, count, len(SETTINGS))), seed=0):
                yield f"{name}, where {description}", check_proof(mutant, space, cases, cache)


def tally(title, outcomes):
    """Prints each fault as it is found, and then the totals. True if there was none."""
    total, count, start = Outcome(), 0, time.process_time()
    last = start
    for name, outcome in outcomes:
        total.add(outcome)
        if (took := time.process_time() - last) > SLOW_SECONDS:
            print(f"{name} took {took:.0f} s", flush=True)
        last = time.process_time()
        count += 1
        for fault in outcome.faults:
            print(f"{name}: {fault}", flush=True)
    if count:
        proved, refuted, unknown = map(total.count, ("proved", "refuted", "unknown"))
        print(f"{count} {title} in {time.process_time() - start:.0f} s of CPU: {len(total.faults)} faults")
        print(f"  {proved} claims proved, {refuted} refuted and {unknown} unknown", end=" ")
        print(f"({unknown / max(1, proved + refuted + unknown):.1%}; {total.verdicts['unknown', False]} are false)")
        print(f"  {total.count('refused')} questions refused, as over a limit or about no case", flush=True)
    return not total.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packs", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--mutants", type=int, default=500)
    parser.add_argument("--planted", action="store_true")
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    hold_on_to_memory()
    seeds = range(options.first, options.first + options.packs)
    if options.show is not None:
        trial = random_trial(options.show)
        print(f"# {trial.space}\n{trial.text}")
        return True
    if options.planted:
        found = {name: first_false_proof(name, seeds) for name in FAULTS}
        for name, seed in found.items():
            print(f"{name}: " + ("NOT FOUND" if seed is None else f"a false proof at seed {seed}"))
        return None not in found.values()
    return tally("random packs", random_packs(seeds)) & tally("mutants", mutants(options.mutants))


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
