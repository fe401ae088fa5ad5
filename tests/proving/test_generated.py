"""A share of benchmarks/generated_tilers.py: the prover against exhaustive native runs, with sampling off."""

import pytest
from tiler_trials import BUGS, build, judge, planted

pytest.importorskip("ziglang")
pytestmark = pytest.mark.slow

SEEDS = range(20)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("generated") / "sample", SEEDS)


def test_no_generated_tiler_is_proved_falsely(built):
    outcomes = {seed: judge(*built, seed) for seed in SEEDS}
    assert {seed: one for seed, one in outcomes.items() if one.false_proofs or one.disagreement} == {}
    statuses = [one.status for one in outcomes.values()]
    assert statuses.count("proved") >= 3 and statuses.count("refuted") >= 3 and statuses.count("unknown") <= 1


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_planted_in_the_executor_is_caught(built, bug):
    with planted(bug):
        outcomes = (judge(*built, seed, timeout=5) for seed in SEEDS)
        assert any(one.false_proofs or one.disagreement for one in outcomes)
