"""A folder's suite in the case formats. What a format says of the operator comes from its definition and its host."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...case import Case, Shape
from ...formats import gtest, pytest_file
from ...formats.operators import Recipient, bench_dtypes
from ...generator.goals import Suite
from ..calls import Tiling
from ..code import OperatorCode
from ..conditions import flattened
from ..settings import FolderSettings
from ..space import FolderSpace
from .pool import DEVICE_ELEMENTS
from .run import HostSuite, with_dtypes, without_rank0


@dataclass(frozen=True)
class HostRecipient(Recipient):
    """`planned` has each case's tiling and attributes, by the case's id."""

    planned: dict[object, tuple[Tiling, dict[str, Any]]] = field(default_factory=dict)

    def output_shape(self, case: Case) -> Shape | None:
        shapes = self.planned[case.id][0].out_shapes
        return shapes[0] if shapes else super().output_shape(case)

    def output_dtypes(self, case: Case) -> tuple[str, ...]:
        return self.planned[case.id][0].call.dtypes.outputs

    def attributes(self, case: Case) -> dict[str, Any]:
        return self.planned[case.id][1]


def recipient_of(code: OperatorCode, made: HostSuite, name: str) -> HostRecipient:
    pairs = zip(made.suite.cases, made.tilings)
    planned: dict[object, tuple[Tiling, dict[str, Any]]] = {
        case.id: (one, code.host(one.call.platform.chip).attributes(one.call)) for (case, _), one in pairs
    }
    return HostRecipient(name, planned=planned)


def for_a_device(made: HostSuite) -> Suite:
    """The cases without the parameters that their chip has anyway."""
    cases = []
    for (case, why), tiling in zip(made.suite.cases, made.tilings):
        own = tiling.call.platform.device.params
        cases.append((replace(case, params={k: v for k, v in case.params.items() if own.get(k) != v}), why))
    return replace(made.suite, cases=tuple(cases))


def notes_on(made: HostSuite) -> list[str]:
    """What to tell the user about cases that a device may not run."""
    pairs = [(str(case.id), tiling) for (case, _), tiling in zip(made.suite.cases, made.tilings)]
    notes = {
        f"have over {DEVICE_ELEMENTS:,} elements; --max-elements keeps such cases out": [
            name for name, tiling in pairs if tiling.call.elements > DEVICE_ELEMENTS
        ],
        "show a fault of the host; `prove` describes it": [name for name, tiling in pairs if tiling.faults],
    }
    return [f"the cases {', '.join(names)} {note}" for note, names in notes.items() if names]


def runnable(space: FolderSpace, form: str) -> FolderSpace:
    """The space without what the file cannot hold, so that the suite's score is that of the file."""
    if not form.startswith("cann-bench"):
        return space
    return with_dtypes(without_rank0(space), bench_dtypes(None), "cann-bench")


def write_gtest(code: OperatorCode, made: HostSuite, recipient: HostRecipient) -> str:
    """Tests that pin what the host does today."""
    tests = [(case, why, list(_test(case, recipient))) for case, why in made.suite.cases]
    notes = ["Each test expects what the host gave when it was written, built against stand-in headers."]
    return gtest.file_of(recipient.name, f"the folder {code.folder.root.name}", {"notes": notes}, tests)


def _test(case: Case, recipient: HostRecipient) -> Iterator[str]:
    tiling = recipient.planned[case.id][0]
    call = tiling.call
    shapes = tiling.out_shapes or (recipient.output_shape(case) or case.shapes[0],) * len(call.dtypes.outputs)
    yield f"// On {call.platform.device.name}."
    outputs = list(zip(shapes, call.dtypes.outputs))
    yield from gtest.context_of(case, recipient, outputs, [call.platform.cores, call.platform.ub])
    if tiling.status == "rejected":
        yield "ExecuteTestCase(tilingContextPara, ge::GRAPH_FAILED);"
        return
    yield "TilingInfo info;"
    if faults := [fault for fault in tiling.faults if fault.severity == "fault"]:
        yield f"ADD_FAILURE() << {json.dumps(f'{faults[0].where}: {faults[0].message}; mend it, and generate again')};"
        return
    yield "ASSERT_TRUE(ExecuteTiling(tilingContextPara, info));"
    yield f"EXPECT_EQ(static_cast<uint64_t>(info.tilingKey), {tiling.key}u);"
    yield f"EXPECT_EQ(static_cast<int64_t>(info.blockNum), {tiling.block_dim});"
    for member in tiling.layout.fields:
        for k, (name, value) in enumerate(flattened(member.name, tiling.fields[member.name]).items()):
            if member.kind != "float" and (offset := member.offset + k * member.size) < len(tiling.data):
                yield gtest.expect_member(name, offset, member.size, member.kind == "int", value)


def write_pytest(code: OperatorCode, made: HostSuite) -> str:
    """Tests that run the host and the kernel on the CPU, with the options that the folder was opened with."""
    options = code.folder.options
    given = {name: value for name, value in vars(options).items() if value != getattr(FolderSettings(), name)}
    given = {
        "settings" if name == "file" else name: list(v) if isinstance(v, tuple) else v for name, v in given.items()
    }
    has_kernel = (code.folder.root / "op_kernel").is_dir()
    return pytest_file.write_for_folder(made.suite.cases, code.definition.name, code.folder.given, given, has_kernel)
