"""Which calls a kernel is run on."""

from support import ROOT

from brcrules.folder.calls import Call, Tiling
from brcrules.folder.checking.sharing import Picked
from brcrules.folder.definition import read_definition
from brcrules.folder.platforms import platforms_of
from brcrules.folder.sources import open_folder


def test_a_call_costs_as_much_as_its_largest_tensor():
    platform = platforms_of(read_definition(open_folder(ROOT / "examples" / "scaled_add")), None)[0]

    def outer_product(n):
        call = Call(((n,), (n,)), platform.chip.combinations[0], platform)
        return Tiling(call, "planned", out_shapes=((n, n),), block_dim=8)

    small, large, endless = map(outer_product, (100, 10_000, 1_000_000))
    picked = Picked()
    picked.share_out([small, large, endless], elements=1 << 22, address_cases=10)
    assert (picked.with_data, picked.addresses_only) == ([small.call], [large.call])
