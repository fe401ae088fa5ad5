"""With sampling off, `prove` and `diff` say of a mutant what running every case says. benchmarks/ has the long run."""

import pytest
from soundness.mutants import SETTINGS, pack_named, sample, space_and_cases
from soundness.oracle import Outcome, check_diff, check_proof


def check_sample(name, count, seed, cache=False):
    total = Outcome()
    for description, mutant in sample(name, count, seed):
        outcome = check_proof(mutant, *space_and_cases(name, 8), cache)
        assert not outcome.faults, description
        total.add(outcome)
    assert total.count("proved") > total.verdicts.total() // 3
    return total


def test_mutants_of_a_small_pack_whose_own_proof_is_cached(tmp_path):
    assert not check_proof(pack_named("starter"), *space_and_cases("starter", 8), tmp_path).count("refuted")
    assert check_sample("starter", 2, seed=0, cache=tmp_path).count("refuted")


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_mutants_of_each_pack(name):
    check_sample(name, 2, seed=1)


@pytest.mark.slow
def test_diff_of_mutants():
    total = Outcome()
    for description, mutant in sample("guide-fixed", 4, seed=2, kernels=False):
        total.add(check_diff(pack_named("guide-fixed"), mutant, *space_and_cases("guide-fixed", 8)))
        assert not total.faults, description
    assert total.count("proved") and total.count("refuted")
