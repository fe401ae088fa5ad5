"""One host, built once, under kernels that each test writes for itself."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from brcrules.folder.calls import Call
from brcrules.folder.definition import Combination, read_definition
from brcrules.folder.host import Host
from brcrules.folder.kernels import Kernels
from brcrules.folder.kernels.bench import Bench
from brcrules.folder.platforms import platforms_of
from brcrules.folder.settings import FolderSettings
from brcrules.folder.sources import open_folder

RIG = Path(__file__).parent / "rig_op"
# A kernel's body begins with its tiling data `t`, and with `x`, `y` and `z` as tensors of T.
WHOLE = """#include "kernel_operator.h"
#include "rig_tiling.h"
using namespace AscendC;
using T = DTYPE_X;
{before}
__global__ __aicore__ void rig_op(GM_ADDR xGm, GM_ADDR yGm, GM_ADDR zGm, GM_ADDR workspace, GM_ADDR tiling) {{
    GET_TILING_DATA_WITH_STRUCT(RigTiling, t, tiling);
    GlobalTensor<T> x, y, z;
    x.SetGlobalBuffer((__gm__ T*)xGm);
    y.SetGlobalBuffer((__gm__ T*)yGm);
    z.SetGlobalBuffer((__gm__ T*)zGm);
    TPipe pipe;
{body}
}}
"""


@cache
def rig_host(soc):
    folder = open_folder(RIG)
    definition = read_definition(folder)
    platform = platforms_of(definition, soc)[0]
    return definition, platform, Host(folder, definition, platform.chip)


class Kernel:
    def __init__(self, root, text, soc, settings, stack):
        (root / "op_host").mkdir(parents=True)
        (root / "op_kernel").mkdir()
        (root / "op_kernel" / "rig_op.cpp").write_bytes(text if isinstance(text, bytes) else text.encode())
        self.folder = open_folder(root, FolderSettings(include=(str(RIG / "op_kernel"),), **settings))
        self.definition, self.platform, self.host = rig_host(soc)
        self.kernels = stack.enter_context(Kernels(self.folder, self.definition, self.host))
        self.bench = Bench(self.folder, self.definition, self.host)
        stack.callback(self.bench.close)

    def plan(self, x, y=None, dtype="float32", cores=4, **attributes):
        shapes = tuple((one,) if isinstance(one, int) else one for one in (x, x if y is None else y))
        call = Call(shapes, Combination((dtype, dtype), (dtype,)), replace(self.platform, cores=cores), attributes)
        (tiling,) = self.host.run([call])
        assert tiling.status == "planned", tiling.reason
        return tiling

    def run(self, *shapes, data_limit=1 << 22, **options):
        return self.kernels.run([self.plan(*shapes, **options)], data_limit)[0]

    def line(self, fault):
        return self.folder.source_line(fault.where)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """Builds a kernel from its body, or from `text`, which is its whole file."""
    with ExitStack() as stack:

        def build(body="", before="", soc="910B3", text=None, **settings):
            root = tmp_path_factory.mktemp("a kernel") / "rig_op"
            return Kernel(root, text or WHOLE.format(body=body, before=before), soc, settings, stack)

        yield build
