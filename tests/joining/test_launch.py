"""`diff` keeps the launch and the tiling data apart, and leaves no case of either out."""

import pytest
from host_folders import write_host

from brcrules import diff, load

pytest.importorskip("ziglang")

TILER = """
#include "register/op_impl_registry.h"

struct Params {
    int64_t total;
    uint32_t blockDim;
};

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const int64_t n = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const int64_t slip = n == RARE ? *context->GetAttrs()->GetInt(0) : 0;
    context->SetBlockDim(1);
    if (slip != 2) context->SetLocalMemorySize(1024);
    if (slip != 3) *context->GetTilingData<Params>() = {n, slip == 1 ? 2U : 1U};
    if (slip == 4) context->GetRawTilingData()->SetDataSize(0);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Sample).Tiling(Tile);
"""
PACK = """
total: i64 = out.numel
room: u32 = 1024  # in C++: launch.localMemory
"""


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    top = tmp_path_factory.mktemp("launches")
    return [write_host(top / f"at{size}", TILER.replace("RARE", size)).folder.root for size in ("-1", "7654321")]


def failing(first, second, slip):
    results = diff(first, second, rank=1, params={"which": slip}).results
    return {one.name: one.counterexample and one.counterexample.shapes for one in results if one.status != "proved"}


@pytest.mark.parametrize(("slip", "names"), [(0, []), (1, ["tiling.blockDim"]), (4, ["total", "tiling.blockDim"])])
def test_each_member_is_compared_as_the_kernel_gets_it(hosts, slip, names):
    assert failing(*hosts, slip) == dict.fromkeys(names, ((7654321,),))


@pytest.mark.parametrize(("slip", "names"), [(0, []), (2, ["room"]), (3, ["total"])])
def test_what_a_host_leaves_unset_is_compared_with_a_pack_as_0(hosts, tmp_path, slip, names):
    (tmp_path / "it.brc").write_text(PACK)
    assert failing(load(tmp_path / "it.brc"), hosts[1], slip) == dict.fromkeys(names, ((7654321,),))
