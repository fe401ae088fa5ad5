"""Holds each reading of a pack against running it on every case, one at a time."""

import math
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest.mock import patch

from exported import agree, build_driver

from brcrules import BrcError, diff, plan, plan_many, prove, simulate


@dataclass
class Outcome:
    verdicts: Counter = field(default_factory=Counter)  # by status, and whether the claim is true
    faults: list = field(default_factory=list)

    def add(self, other):
        self.verdicts.update(other.verdicts)
        self.faults += other.faults

    def count(self, status):
        return self.verdicts[status, True] + self.verdicts[status, False]

    def judge(self, results, broken):
        """`broken` has a case for each claim that is false."""
        for result in results:
            self.verdicts[result.status, result.name not in broken] += 1
            if result.status == "proved" and result.name in broken:
                self.faults.append(f"false proof of {result.name}, which {broken[result.name]} breaks")
            elif result.status == "refuted" and result.name not in broken:
                self.faults.append(f"false refutation of {result.name} by {result.counterexample}")


@contextmanager
def without_sampling():
    """A lucky case would refute a false claim before a wrong encoding had the chance to prove it.

    For the same reason, a case that was found for one purpose refutes no other claim. To save time,
    counterexamples are replayed but not made minimal.
    """

    def note_what_it_reaches(investigation, example, found, simulated=0):
        (seen,) = investigation.subject.observe([example])
        found.note(example, replace(seen, broken={}))

    with (
        patch("brcrules.prover.investigate.SAMPLING", False),
        patch("brcrules.prover.investigate._Investigation._observe", note_what_it_reaches),
        patch("brcrules.prover.smallest.Shrinker._lowest", lambda _, known, *rest: (known, False)),
    ):
        yield


def run_case(pack, case):
    if not pack.kernels:
        return plan(pack, case)
    with patch("brcrules.simulator.schedule._FEW_STEPS", 1 << 20):  # so that no step is evaluated on unknowns
        return simulate(pack, case)


def check_proof(pack, space, cases, cache=False):
    """With a `cache` that other packs have filled, this also shows that no proof is reused where it does not apply."""
    broken, fired, admitted = {}, set(), False
    for case in cases:
        row = run_case(pack, case)
        if not row.broken_assumptions:
            admitted = True
            broken |= {violation.name: case for violation in row.violations}
            fired.update(row.rules, row.details.get("simulation", {}).get("rules", ()))
    outcome = Outcome()
    try:
        with without_sampling():
            report = prove(pack, space, cache=cache)
    except BrcError as error:
        if "limit" not in str(error) and (admitted or "admit no case" not in str(error)):
            raise
        outcome.verdicts["refused", True] += 1
        return outcome
    outcome.judge(report.results, broken)
    outcome.faults += [f"false proof that the rule {name} is dead" for name in fired.intersection(report.dead)]
    return outcome


def check_diff(first, second, space, cases):
    different = {}
    for case in cases:
        ours, theirs = plan(first, case), plan(second, case)
        if ours.broken_assumptions or theirs.broken_assumptions:
            continue
        if ours.status != theirs.status:
            different["status"] = case
        else:
            different |= {
                name: case for name in {*ours.plan, *theirs.plan} if ours.plan.get(name) != theirs.plan.get(name)
            }
    outcome = Outcome()
    try:
        with without_sampling():
            outcome.judge(diff(first, second, space, cache=False).results, different)
    except BrcError as error:
        if "limit" not in str(error) and "admit no case" not in str(error):
            raise
        outcome.verdicts["refused", True] += 1
    return outcome


def check_batch(pack, cases):
    with patch("brcrules.batch.rows.WORTH_COMPILING", 0):
        rows = list(plan_many(pack, cases))
    wrong = (row for row in rows if row != plan(pack, row.case))
    return Outcome(faults=[f"a batch gives {row}, but alone it is {plan(pack, row.case)}" for row in wrong][:1])


def check_schedule(pack, cases):
    """The simulator evaluates all steps of a large case at once, which must change nothing."""
    largest = sorted(cases, key=lambda case: -max(map(math.prod, case.shapes)))[:3] if pack.kernels else ()
    with patch("brcrules.simulator.schedule._FEW_STEPS", 0):
        at_once = [{violation.name for violation in simulate(pack, case).violations} for case in largest]
    one_by_one = [{violation.name for violation in run_case(pack, case).violations} for case in largest]
    pairs = zip(largest, at_once, one_by_one)
    return Outcome(faults=[f"{case} breaks {a} at once, but {b} step by step" for case, a, b in pairs if a != b][:1])


def check_export(pack, cases):
    with tempfile.TemporaryDirectory() as folder:
        try:
            agree(build_driver(pack, Path(folder)), pack, cases)
        except AssertionError as error:
            return Outcome(faults=[f"the exported C++ differs: {error}"])
        except BrcError as error:
            if "limit" not in str(error):
                raise
    return Outcome()


def check_trial(trial, export=False):
    outcome = check_proof(trial.pack, trial.space, trial.cases)
    outcome.add(check_batch(trial.pack, trial.cases))
    outcome.add(check_schedule(trial.pack, trial.cases))
    if trial.variant:
        outcome.add(check_diff(trial.pack, trial.variant, trial.space, trial.cases))
    if export:
        outcome.add(check_export(trial.pack, trial.cases))
    return outcome
