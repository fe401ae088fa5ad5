"""Right tilers that lean on the standard library are proved."""

import re
from pathlib import Path

import pytest
from host_folders import write_host

from brcrules.folder.proving import prove_folder
from brcrules.folder.space import space_of

pytest.importorskip("ziglang")

SOURCE = (Path(__file__).parent / "library.cpp").read_text()
NAMES = re.findall(r"\w+", SOURCE.partition("(Given) = {")[2].partition("}")[0])


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return write_host(tmp_path_factory.mktemp("library") / "sample", SOURCE)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_proved(code, name):
    report = prove_folder(code, space_of(code, rank=1, params={"which": NAMES.index(name)}))
    assert report.ok, str(report)
