"""Tilers that are unlike the bundled ones, spelled as a C++ author would, are proved with no help."""

from pathlib import Path

import pytest
from support import write_pack

from brcrules import Space, load, prove

FOLDER = Path(__file__).parent / "unlike"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rank"), [("elements-first", 2), ("columns-outside", 2), ("shrink-to-fit", 2), ("indexed-by-hand", 3)]
)
def test_it_is_proved(name, rank):
    report = prove(load(FOLDER / f"{name}.brc"), Space(rank=rank, inputs=2, dtypes=["float16"]))
    assert report.ok and not report.undecided_rules, str(report)


def test_a_kernel_may_join_its_transfers_with_plus(tmp_path):
    text = (FOLDER / "shrink-to-fit.brc").read_text()
    joined = text.replace("return load, store(", "return load + [store(").replace("operands=slots)", "operands=slots)]")
    space = Space(rank=2, inputs=2, dtypes=["int8"], params={"coreNum": 2})
    assert prove(load(write_pack(tmp_path, joined)), space, only=["written_once"]).results[0].status == "proved"
