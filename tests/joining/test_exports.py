"""The C++ that `export` writes is a second reading of the rule language, so it is proved equal to the first."""

import pytest
from host_folders import write_host

from brcrules import diff, export, load
from brcrules.folder.ir import has_clang

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not has_clang(), reason="needs the extra `source`")]


@pytest.mark.parametrize("name", ["guide", "guide-fixed", "big-small", "starter", "atvoss", "atvoss-fixed"])
def test_the_exported_host_is_the_pack(name, tmp_path):
    pack = load(name)
    (tmp_path / "op_kernel").mkdir()
    (tmp_path / "op_kernel" / "sample_tiling_data.h").write_text(export(pack, "tiling-data", name="Sample"))
    write_host(tmp_path, export(pack, "tiling", name="Sample"), inputs=2, broadcast=True)
    report = diff(pack, tmp_path, rank=(0, 2), params={"coreNum": 48}, cache=False)
    assert report.ok, str(report)
    names = {field for field, nodes in pack.fields.items() if nodes[0].decl.width == "name"}
    assert {*report.not_compared} & {*pack.fields} == names
