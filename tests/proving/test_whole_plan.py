"""A proof covers all that a host sends, on every case that is not plainly ruled out, as its code stands today."""

import pytest
from host_folders import write_host

import brcrules

pytest.importorskip("ziglang")

TILER = """
#include "register/op_impl_registry.h"
#ifdef CONFIGURED
#include "offset.h"
#else
#define OFFSET 1
#endif

struct Params {
    uint32_t total;
    uint32_t spare[2];
};

struct Tiled {
    int64_t tile;
    uint32_t blockDim;
};

struct Flags {
    uint8_t whole;
    uint32_t low : 3;
    uint32_t wide : 13;
    int32_t sign : 4;
};

template <int count, typename Item>
struct Items {
    Item items[count];
};

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t n = shape.GetShapeSize();
    const Params params{static_cast<uint32_t>(n), {}};
    gert::TilingData* raw = context->GetRawTilingData();
    context->SetBlockDim(1);
    switch (*context->GetAttrs()->GetInt(0)) {
        case 0: raw->Append(params); break;
        case 1: raw->Append(params.total); break;
        case 2: context->GetWorkspaceSizes(2)[1] = params.total; break;
        case 3: context->SetLocalMemorySize(n == 7654321 ? OFFSET + 1024 : 1024); break;
        case 4: context->SetTilingKey(n / (static_cast<int64_t>(shape.GetDimNum()) - 1)); break;
        case 5: context->SetTilingKey(n / (n + OFFSET) > 0); break;
        case 6: context->GetTilingData<Params>()->total = 3000000000U + (n > 5 ? 1 : 0); break;
        case 8:
            *context->GetTilingData<Tiled>() = {64, n == 7654321 ? 2U : 1U};
            if (n == 7654322) raw->SetDataSize(0);
            break;
        case 9:
            if (n > 5) context->GetTilingData<Items<2, uint32_t>>()->items[1] = 2;
            if (n <= 5) context->GetTilingData<Items<1, int64_t>>()->items[0] = -9;
            break;
        case 10:
            *context->GetTilingData<Flags>() = {1, 5, uint32_t(n < 5000 ? n : 5000), n == 7654321 ? 7 : -3};
            break;
        default:
            if (shape.GetDimNum() == 2 && n > 1000) {
                context->GetTilingData<Tiled>()->tile = n == 7654322 ? 0 : 64;
            } else {
                context->GetTilingData<Params>()->total = 5;
            }
    }
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Sample).Tiling(Tile);
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_host(tmp_path_factory.mktemp("whole") / "sample", TILER).folder.root


def failing(folder, which, rank=1, **options):
    report = brcrules.prove(str(folder), rank=rank, params={"which": which}, **options)
    return {result.name: result for result in report.results if result.status != "proved"}


def test_a_struct_that_is_appended_has_its_fields_checked(folder):
    assert "`total`" in failing(folder, 0)["no_overflow"].reason


def test_bytes_of_no_struct_are_not_passed_over(folder):
    result = failing(folder, 1)["no_overflow"]
    assert result.status == "unknown" and "GetTilingData" in result.reason


def test_a_second_workspace_is_a_field(folder):
    result = failing(folder, 2)["no_overflow"]
    assert result.status == "refuted" and "launch.workspace1" in result.reason


def test_the_local_memory_is_compared(folder, tmp_path):
    other = write_host(tmp_path / "other", TILER.replace("OFFSET 1", "OFFSET 0")).folder.root
    report = brcrules.diff(folder, other, rank=1, params={"which": 3})
    (refuted,) = [result for result in report.results if result.status == "refuted"]
    assert (refuted.name, refuted.counterexample.shapes) == ("launch.localMemory", ((7654321,),))


def test_a_precondition_that_cannot_be_evaluated_excuses_nothing(folder):
    result = failing(folder, 4, (1, 2), preconditions={"rows": "out.dims[1] >= 0"})["no_division_by_zero"]
    assert result.status == "refuted" and len(result.counterexample.shapes[0]) == 1
    assert not failing(folder, 4, (1, 2), preconditions={"rows": "out.rank == 2"})


def test_a_new_header_that_hides_another_is_seen(folder, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    options = {"include": [str(first), str(second)], "define": ["CONFIGURED"]}
    (second / "offset.h").write_text("#define OFFSET 1\n")
    assert not failing(folder, 5, **options)
    (first / "offset.h").write_text("#define OFFSET -5\n")
    assert failing(folder, 5, **options)["no_division_by_zero"].counterexample.shapes == ((5,),)


def test_a_large_unsigned_literal_is_no_wrap(folder):
    assert not failing(folder, 6)


def test_an_invariant_speaks_of_the_plans_that_have_its_fields(folder):
    stated = {"fits": "tile <= 64", "not_empty": "tile > 0", "five": "total == 5", "both": "tile < total"}
    found = failing(folder, 7, (1, 2), invariants=stated)
    assert {name: result.status for name, result in found.items()} == {"not_empty": "refuted", "both": "unknown"}
    assert "vacuous" in failing(folder, 7, 1, invariants={"fits": "tile <= 64"})["fits"].reason
    with pytest.raises(brcrules.BrcError, match="unknown name `tiles`"):
        failing(folder, 7, invariants={"fits": "tiles <= 64"})


def test_a_loop_variable_with_a_members_name_leaves_no_plan_out(folder):
    found = failing(folder, 7, (1, 2), invariants={"rows": "all(tile.rank == 2 for tile in inputs)"})
    assert found["rows"].status == "refuted"


def test_a_member_that_is_not_sent_is_0(folder):
    assert failing(folder, 8, invariants={"set": "tile == 64"})["set"].counterexample.shapes == ((7654322,),)


def test_the_launch_does_not_stand_in_for_a_member_of_its_name(folder):
    found = failing(folder, 8, invariants={"told": "tiling.blockDim <= blockDim", "one": "blockDim == 1"})
    assert {name: one.counterexample.shapes for name, one in found.items()} == {"told": ((7654321,),)}


def test_bit_fields_are_part_of_the_plan(folder):
    stated = {"low": "low == 5", "wide": "wide == min(out.numel, 5000)", "sign": "sign == -3"}
    found = failing(folder, 10, invariants=stated)
    assert {name: one.counterexample.shapes for name, one in found.items()} == {"sign": ((7654321,),)}


def test_structs_of_one_name_and_size_are_told_apart(folder):
    assert not failing(folder, 9)
