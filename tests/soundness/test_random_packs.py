"""On random packs, the prover, batches and C++ say what running every case says. benchmarks/ has the long run."""

import shutil

import pytest
from soundness.oracle import Outcome, check_export, check_trial
from soundness.packs import random_trial
from soundness.planted import FAULTS, first_false_proof

from brcrules.language.builtins import BUILTINS
from brcrules.language.types import WIDTHS


@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 90), marks=pytest.mark.slow)])
def test_no_false_verdict(seeds):
    total = Outcome()
    for seed in seeds:
        total.add(check_trial(random_trial(seed)))
        assert not total.faults, f"see `python benchmarks/false_proofs.py --show {seed}`"
    # Without both true claims and false ones, the comparison would show nothing.
    assert total.count("proved") > 4 * len(seeds) and total.count("refuted") > len(seeds)
    assert total.count("unknown") < total.verdicts.total() // 10


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
@pytest.mark.parametrize("seed", range(2))
def test_exported_cpp(seed):
    trial = random_trial(seed)
    assert not check_export(trial.pack, trial.cases).faults


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_that_is_put_back_is_found(name):
    # The long run starts from seed 0. Here the search starts where that one ends, to save its minutes.
    start = {"conditional-slots": 100, "kernel-search": 164, "shadowed-out": 683}[name]
    assert first_false_proof(name, range(start, 2000)) is not None


@pytest.mark.slow
def test_every_built_in_is_generated():
    missing = BUILTINS.keys() - WIDTHS.keys()
    for seed in range(1000):
        missing -= {expr.value for expr in random_trial(seed).pack.exprs() if expr.kind == "call"}
        if not missing:
            break
    assert not missing
