"""Writing cases as tiling unit tests of ops-math, with what is expected of each."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from .. import limits
from ..case import Case, Shape, broadcast_shape
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes
from ..evaluate.parameters import parameters_of
from ..evaluate.row import Row, plan_and_trace
from ..language.pack import Pack
from ..profiles import Attribute
from .layout import Layout
from .operators import Recipient, camel_case

_GE_DTYPES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}

_HEAD = """\
// Tiling tests for {operator}, written by brcrules from {source}.
// A test sets the cores and the UB size. The other parameters above it must be the operator's own.
{notes}
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>
#include <gtest/gtest.h>
#include "tiling_context_faker.h"
#include "tiling_case_executor.h"
{includes}
namespace {{

// Replace this if the operator parses its compile info into another type.
{compile_info}

// The member of the tiling data at this byte offset.
template <typename T>
T Member(const TilingInfo& info, size_t offset)
{{
    T value{{}};
    if (offset + sizeof(T) <= info.tilingDataSize) {{
        std::memcpy(&value, info.tilingData.get() + offset, sizeof(T));
    }} else {{
        ADD_FAILURE() << "the tiling data ends before offset " << offset;
    }}
    return value;
}}

}} // namespace

class {suite} : public testing::Test {{}};
"""


def write_gtest(pack: Pack, cases: Sequence[tuple[Case, str]], *, operator: str | Recipient) -> str:
    """A C++ file with a test for each case. Where the layout of the whole struct is known it expects the key and the
    packed data; elsewhere the block count and the fields by name."""
    recipient = Recipient.of(operator)
    layout = Layout(pack)
    tests = [(case, why, _body(pack, layout, case, recipient)) for case, why in cases]
    return file_of(recipient.name, f"the pack {pack.name}", layout.settings, tests)


def file_of(
    name: str, source: str, settings: Mapping[str, Any], tests: Iterable[tuple[Case, str, Iterable[str]]]
) -> str:
    """Each test is a case, the reason for it, and its lines. `settings` may have notes, includes and compile_info."""
    operator, known = camel_case(name), settings.get("compile_info")
    suite = f"{operator}TilingGenerated"
    text = _HEAD.format(
        operator=operator,
        source=_inert(source),
        notes="".join(f"// {_inert(note)}\n" for note in settings.get("notes", ())),
        includes="".join(f'#include "{path}"\n' for path in settings.get("includes", ())),
        compile_info=f"using CompileInfo = {known};" if known else "struct CompileInfo { uint64_t unused[64]; };",
        suite=suite,
    )
    for number, (case, why, lines) in enumerate(tests, 1):
        name = "_".join([f"case{number:04}", *re.findall("[A-Za-z0-9]+", "" if case.id is None else str(case.id))])
        body = "".join(f"    {line}\n" for line in lines)
        reason = f"// {_inert(why)}\n" if why.strip() else ""
        text += f"\n{reason}TEST_F({suite}, {name[:80].rstrip('_')})\n{{\n{body}}}\n"
    return text


def _inert(text: str) -> str:
    """Text that stays on its line of a comment: no line break, and nothing that splices the next line on."""
    flat = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return flat + " ." if flat.endswith(("\\", "??/")) else flat


def _body(pack: Pack, layout: Layout, case: Case, operator: Recipient) -> Iterator[str]:
    row, run = plan_and_trace(pack, case)
    params, settings = parameters_of(pack, case, run), layout.settings
    if row.status == "error":
        yield f"// {_inert(row.reason)}"
        yield 'GTEST_SKIP() << "the pack cannot evaluate this case";'
        return
    if params:
        yield "// " + _inert(" ".join(f"{name}={json.dumps(value)}" for name, value in params.items()))
    out = case.shapes[0]  # for shapes that do not broadcast
    with suppress(BrcError):
        out = broadcast_shape(aligned_shapes(pack, case)) if any(case.shapes) else ()
    count = min(max(params.get(settings.get("outputs", ""), 1), 1), limits.INPUTS)
    platform = [params.get(settings[name]) for name in ("cores", "ub_bytes")]
    if platform[1] is not None and platform[0] is None:
        platform[0] = 64  # the framework's default; the UB size can only follow a core count
    dtypes, variant = operator.output_dtypes(case), operator.variant(case)
    outputs = [(out, dtype) for dtype in dtypes + dtypes[-1:] * (count - len(dtypes))]
    yield from context_of(case, operator, outputs, [value for value in platform if value is not None])
    yield from _expectations(layout, row, variant.key_offset if variant else 0)


def context_of(
    case: Case, operator: Recipient, outputs: Sequence[tuple[Shape, str]], platform: Sequence[int]
) -> Iterator[str]:
    """The lines that declare `tilingContextPara`. `platform` has the cores and then the UB size, if they are set."""
    yield "CompileInfo compileInfo{};"
    yield "gert::TilingContextPara tilingContextPara("
    yield f'    "{camel_case(operator.name)}",'
    for tensors in (zip(case.shapes, case.dtypes), outputs):
        yield "    {"
        yield from (f"        {_tensor(shape, dtype)}," for shape, dtype in tensors)
        yield "    },"
    if attributes := operator.attributes(case):
        yield "    {"
        yield from (f"        {_attribute(name, value)}," for name, value in attributes.items())
        yield "    },"
    yield f"    &compileInfo{''.join(f', {value}' for value in platform)});"


def _tensor(shape: Shape, dtype: str) -> str:
    dims = "{" + ", ".join(map(str, shape)) + "}"
    return f"{{{{{dims}, {dims}}}, ge::DT_{_GE_DTYPES.get(dtype, dtype.upper())}, ge::FORMAT_ND}}"


def _type_of(value: Any) -> str:
    if isinstance(value, list):
        return f"std::vector<{_type_of(value[0]) if value else 'int64_t'}>"
    return {bool: "bool", int: "int64_t", float: "float", str: "std::string"}[type(value)]


def _literal(value: Any) -> str:
    return f"{_type_of(value)}{{{', '.join(map(_literal, value))}}}" if isinstance(value, list) else json.dumps(value)


def _attribute(name: str, value: Attribute) -> str:
    held = f"Ops::Math::AnyValue::CreateFrom<{_type_of(value)}>({_literal(value)})"
    return f"gert::TilingContextPara::OpAttr({json.dumps(name)}, {held})"


def _expectations(layout: Layout, row: Row, key_offset: int) -> Iterator[str]:
    if row.status == "rejected":
        yield f"// {_inert(row.reason)}"
        yield "ExecuteTestCase(tilingContextPara, ge::GRAPH_FAILED);"
        return
    key, struct = layout.key(row.plan), layout.struct(row.plan)
    packed = struct is not None and struct.whole and key is not None
    members = [member for member in struct.members if member.field] if struct and not packed else []
    for name, value in row.plan.items():
        if all(name != member.field for member in members):
            yield f"// {_inert(f'{name} = {json.dumps(value)}')}"
    if key is not None:
        yield f"uint64_t expectTilingKey = {key + key_offset};"
    if struct and packed:
        workspaces = ", ".join(map(str, layout.settings.get("workspaces", ())))
        words = "".join(f"{word} " for word in struct.words(row.plan))
        yield f'std::string expectTilingData = "{words}";'
        yield f"std::vector<size_t> expectWorkspaces = {{{workspaces}}};"
        yield "ExecuteTestCase(tilingContextPara, ge::GRAPH_SUCCESS, expectTilingKey, expectTilingData,"
        yield "                expectWorkspaces);"
        return
    yield "TilingInfo info;"
    yield "ASSERT_TRUE(ExecuteTiling(tilingContextPara, info));"
    if key is not None:
        yield "EXPECT_EQ(static_cast<uint64_t>(info.tilingKey), expectTilingKey);"
    if isinstance(blocks := row.plan.get(layout.settings["block_count"]), int):
        yield f"EXPECT_EQ(static_cast<int64_t>(info.blockNum), {blocks:d});"
    for field, offset, size, signed in members:
        yield expect_member(field, offset, size, signed, row.plan[field])


def expect_member(name: str, offset: int, size: int, signed: bool, value: int) -> str:
    kind, literal = f"{'' if signed else 'u'}int{8 * size}_t", f"{value:d}{'' if signed else 'u'}"
    return f'EXPECT_EQ(Member<{kind}>(info, {offset}), {literal}) << "{name}";'
