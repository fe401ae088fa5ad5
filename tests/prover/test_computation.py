"""With sampling off, the prover agrees with the simulator on small kernels that compute, each with a planted fault."""

from unittest.mock import patch

import pytest
from small_kernels import CASES, VALUES, pack_with

from brcrules import Space, prove

SHAPES = "shapes = assume(x.dims == [6, 20] and y.dims == [1, 20])\n"
SPACE = Space(rank=2, inputs=2, dtypes=["float16"])


EVERY_FOURTH_IS_QUICK = [
    pytest.param(changes, faults, id=" ".join(changes.values()), marks=[pytest.mark.slow] * (k % 4 > 0))
    for k, (changes, faults) in enumerate(CASES)
]


@pytest.mark.parametrize(("changes", "faults"), EVERY_FOURTH_IS_QUICK)
def test_it_proves_just_what_the_simulator_passes(changes, faults):
    with patch("brcrules.prover.investigate.SAMPLING", False):
        report = prove(pack_with(top=SHAPES, **changes), SPACE, cache=False)
    verdicts = {result.name: result.status for result in report.results}
    assert {name for name, status in verdicts.items() if status == "refuted"} == faults - {VALUES}, str(report)
    assert report.ok or faults - {VALUES}, str(report)
