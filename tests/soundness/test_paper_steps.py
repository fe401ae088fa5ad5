"""Each step that proofs/README.md makes on paper has a wrong pack that only one of its premises catches.

The header of a pack in steps/ names the claim that it breaks, a case, and the premise. With that premise waived,
the wrong pack is proved: so the premise is needed, and nothing else stands in for it. Two steps, on the result of a
search and on merged axes, have no premise of their own.
"""

import re
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from soundness.oracle import run_case, without_sampling

from brcrules import Case, Space, load, prove
from brcrules.case import parse_shape
from brcrules.engine.discharge import _Discharge

STEPS = Path(__file__).parent / "steps"


def verdicts(pack, rank, only=()):
    with without_sampling():
        report = prove(pack, Space(rank=rank, inputs=2, dtypes=["int64"], max_elements=512), only=only, cache=False)
    return {result.status for result in report.results}


@contextmanager
def waiving(premise):
    """An option that fails on the way must not lead to a counterexample either, since that would end the proof."""
    discharge = _Discharge.obligation

    def obligation(walk, given):
        return discharge(walk, given._replace(claim=True) if premise in given.id else given)

    with (
        patch.object(_Discharge, "obligation", obligation),
        patch("brcrules.prover.investigate.glance", return_value=None),
    ):
        yield


@pytest.mark.parametrize(("name", "rank"), [("runs", 1), ("rows", 2), ("table", 2)])
def test_the_packs_that_the_wrong_ones_extend_are_right(name, rank):
    assert verdicts(load(STEPS / "right" / f"{name}.brc"), rank) == {"proved"}


def wrong_packs():
    for path in sorted(STEPS.glob("*.brc")):
        yield pytest.param(path, id=path.stem, marks=[] if path.stem.startswith("skips") else [pytest.mark.slow])


@pytest.mark.parametrize("path", list(wrong_packs()))
def test_only_that_premise_catches_it(path):
    header = dict(re.findall(r"^# (.+?): (.+)$", path.read_text(encoding="utf-8"), re.MULTILINE))
    pack, claim, shapes = load(path), header["breaks"], [parse_shape(text) for text in header["fails at"].split()]
    assert claim in [violation.name for violation in run_case(pack, Case.of(shapes, "int64")).violations]
    assert verdicts(pack, len(shapes[0]), [claim]) in ({"refuted"}, {"unknown"})
    if "caught by" in header:
        with waiving(header["caught by"]):
            assert verdicts(pack, len(shapes[0]), [claim]) == {"proved"}
