"""Writes an operator's folder around the source of a tiler, for tests of the host alone."""

import textwrap

import yaml

from brcrules.folder.code import OperatorCode
from brcrules.folder.sources import open_folder

DEFINITION = """#include "register/op_def_registry.h"
namespace ops {{
class Sample : public OpDef {{
public:
    explicit Sample(const char* name) : OpDef(name)
    {{
        {ports}
        Attr("which").AttrType(OPTIONAL).Int(0);
        AICore().AddConfig("ascend910b");
    }}
}};
OP_ADD(Sample);
}}
"""


def write_host(path, tiler, inputs=1, dtypes=("DT_FLOAT16",), **settings):
    """The tiler registers itself for `Sample`, which has the integer attribute `which`."""
    types = ", ".join(f"ge::{name}" for name in dtypes)
    formats = ", ".join("ge::FORMAT_ND" for _ in dtypes)
    ports = [f'Input("x{k}")' for k in range(inputs)] + ['Output("y")']
    lines = " ".join(f"{port}.ParamType(REQUIRED).DataType({{{types}}}).Format({{{formats}}});" for port in ports)
    (path / "op_host").mkdir(parents=True, exist_ok=True)
    (path / "op_host" / "sample_def.cpp").write_text(DEFINITION.format(ports=lines))
    (path / "op_host" / "sample_tiling.cpp").write_text(textwrap.dedent(tiler), encoding="utf-8")
    if settings:
        (path / "brcrules.yaml").write_text(yaml.safe_dump(settings))
    return OperatorCode(open_folder(path))
