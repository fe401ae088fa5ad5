"""TTK's CSV: reading its kernel and ACLNN layouts, and writing the kernel layout."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..case import Case, Shape, broadcast_shape, show_shape
from ..dtypes import SIZES, dtype_name
from ..errors import BrcError
from .cells import csv_text, plain, value_of
from .operators import Recipient, snake_case
from .remark import read_remark, write_remark
from .row import NoBroadcast, RowDraft, dtype_list, shape_list

# TTK's own checker wants this order.
COLUMNS = (
    *("testcase_name", "network_name", "op_name", "input_shapes", "input_dtypes", "input_formats"),
    *("output_shapes", "output_dtypes", "output_formats"),
    *("input_ori_shapes", "input_ori_formats", "output_ori_shapes", "output_ori_formats"),
    *("attributes", "input_data_ranges", "precision_tolerances", "absolute_precision"),
    *("output_inplace_indexes", "output_shape_unknown_indexes", "is_enabled", "remark", "soc_series", "priority"),
    *("dump_file_prefix", "manual_input_binaries", "manual_golden_binaries"),
)
ACLNN_COLUMNS = (
    *("api_name", "tensor_view_shapes", "tensor_view_strides"),
    *("tensor_dtypes", "tensor_formats", "output_tensor_indexes"),
)
_NAME = re.compile(r"case[0-9]{4,}_[A-Za-z0-9_]+")
_BLOCKED_FORMAT = re.compile(r"FRACTAL|NZ|[CN]0")
_DEVICE_BYTES = 30 << 30
# How far one element may be off. A 16-bit float gets one unit in its last place, and an integer must be exact.
_TOLERANCES = {
    "bfloat16": 0.008,
    "float16": 1e-3,
    "complex32": 1e-3,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-5,
}


def read_kernel(values: Mapping[str, Any], row: RowDraft) -> None:
    _begin(values, row, "op_name")
    shapes = shape_list(value_of(values, "input_shapes"), "input_shapes")
    case = row.set_inputs(shapes, dtype_list(value_of(values, "input_dtypes"), len(shapes), "input_dtypes"))
    _require_dense(value_of(values, "input_formats"))
    with suppress(BrcError):  # they only choose among an operator's variants
        declared = value_of(values, "output_dtypes")
        _name_outputs(row, case, declared if isinstance(declared, list) else [declared])
    try:
        _compare_outputs(value_of(values, "output_shapes"), case, row)
    except BrcError as error:
        row.warnings.append(f"the declared output was not checked: {error}")


def read_aclnn(values: Mapping[str, Any], row: RowDraft) -> None:
    """Here one list holds the inputs and the outputs."""
    _begin(values, row, "api_name")
    shapes = shape_list(value_of(values, "tensor_view_shapes"), "tensor_view_shapes")
    dtypes = dtype_list(value_of(values, "tensor_dtypes"), len(shapes), "tensor_dtypes")
    api = (row.operator or "").lower()
    in_place = "inplace" in api or api.endswith("_")
    marked = value_of(values, "output_tensor_indexes")
    if marked is None and api.startswith("aclnn") and not in_place and shapes:
        row.warnings.append("output_tensor_indexes is blank; the last tensor is taken for the output")
        marked = -1
    indexes = [] if marked is None else marked if isinstance(marked, list) else [marked]
    if not all(isinstance(index, int) and -len(shapes) <= index < len(shapes) for index in indexes):
        raise BrcError(f"output_tensor_indexes {indexes!r:.60} must be positions among the {len(shapes)} tensors")
    outputs = {index % len(shapes) for index in indexes}
    inputs = [n for n in range(len(shapes)) if n not in outputs or (in_place and n == 0)]
    case = row.set_inputs([shapes[n] for n in inputs], [dtypes[n] for n in inputs])
    _require_dense(value_of(values, "tensor_formats"))
    _require_contiguous(shapes, value_of(values, "tensor_view_strides"))
    with suppress(BrcError):
        _name_outputs(row, case, [dtypes[n] for n in sorted(outputs)])
    _compare_outputs([shapes[n] for n in sorted(outputs)], case, row)


def refuse_old(values: Mapping[str, Any], row: RowDraft) -> None:
    _begin(values, row, "op_name")
    raise BrcError("the old TTK layout (stc_inputs, dyn_inputs) is not read; use input_shapes and input_dtypes")


def _begin(values: Mapping[str, Any], row: RowDraft, operator_column: str) -> None:
    row.name(values.get("testcase_name") or None, values.get(operator_column))
    enabled = plain(values.get("is_enabled", "")).lower()
    row.disabled = bool(re.fullmatch(r"false|no|0(\.0*)?(e\+?0+)?", enabled))
    if not row.disabled and not re.fullmatch(r"|true|yes|1(\.0*)?(e\+?0+)?", enabled):
        raise BrcError(f"is_enabled must be True or False, not `{enabled:.60}`")
    row.id, row.params, row.soc = read_remark(values.get("remark"), row.id)


def _require_dense(formats: Any) -> None:
    """Plain labels such as NCHW only name the axes; a blocked format pads and reorders them."""
    for name in formats if isinstance(formats, list) else [formats]:
        if isinstance(name, str) and _BLOCKED_FORMAT.search(name.upper()):
            raise NoBroadcast(f"format {name} is blocked, not dense")


def _require_contiguous(shapes: list[Any], strides: Any) -> None:
    """A strided view is tiled in other ways than a dense tensor of its shape."""
    given = [] if strides is None else shape_list(strides, "tensor_view_strides")
    for number, (shape, steps) in enumerate(zip(shapes, given), 1):
        if not shape or not steps:
            continue
        if not _is_numbers(shape) or not _is_numbers(steps) or len(steps) != len(shape):
            raise BrcError(f"tensor_view_strides needs one stride for each axis of tensor {number}, not {steps!r:.60}")
        # The stride of an axis of extent 1 is never used, and an empty tensor uses none.
        used = [axis for axis, extent in enumerate(shape) if extent > 1 and 0 not in shape]
        if any(steps[axis] != math.prod(shape[axis + 1 :]) for axis in used):
            view = f"the shape {show_shape(shape)} with the strides {show_shape(steps)}"
            raise NoBroadcast(f"tensor {number} is not contiguous: tensor_view_strides gives {view}")


def _is_numbers(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, int) for item in value)


def _name_outputs(row: RowDraft, case: Case, dtypes: list[Any]) -> None:
    row.case = replace(case, outputs=tuple(dtype_name(str(dtype)) for dtype in dtypes))


def _broadcast(case: Case) -> Shape | None:
    try:
        return broadcast_shape(case.shapes)
    except BrcError:
        return None


def _compare_outputs(declared: Any, case: Case, row: RowDraft) -> None:
    out = _broadcast(case)
    if declared is None or out is None:
        return
    if isinstance(declared, str) and declared.upper() == "ELEWISE":
        # ELEWISE is the largest extent of each axis, so it turns 0 against 1 into 1.
        declared = [[max(s[axis] for s in case.shapes if len(s) >= -axis) for axis in range(-len(out), 0)]]
    for shape in [declared] if isinstance(declared, str) else shape_list(declared, "output_shapes"):
        # TTK holds a rank-0 tensor as (1,).
        if shape is not None and (shape or [1]) != (list(out) or [1]):
            shown = show_shape(shape) if isinstance(shape, list) else shape
            row.warnings.append(f"the declared output {shown!s:.200} is not the NumPy broadcast {show_shape(out)}")
            return


def write(cases: Sequence[tuple[Case, str]], operator: Recipient) -> str:
    rows = []
    for (case, why), name in zip(cases, _names(cases)):
        dtypes = operator.output_dtypes(case)
        inputs, output = case.shapes, (_output(case, operator),) * len(dtypes)
        tolerances = [_TOLERANCES.get(dtype, 0) for dtype in dtypes]
        row: dict[str, object] = {
            "testcase_name": name,
            "op_name": snake_case(operator.name),
            "input_dtypes": case.dtypes,
            "output_dtypes": dtypes,
            "attributes": operator.attributes(case),
            "input_data_ranges": tuple(operator.value_ranges(case)),
            # The second of a pair is the share of elements that may be wrong. Any share would hide a short tail.
            "precision_tolerances": tuple((tolerance, 0) for tolerance in tolerances),
            # With no element let off, a result near 0 needs the same room as one near 1.
            "absolute_precision": max(tolerances),
            "is_enabled": True,
            "remark": write_remark(case, why, name),
            "priority": 0,
        }
        for side, shapes in (("input", inputs), ("output", output)):
            row |= dict.fromkeys((f"{side}_shapes", f"{side}_ori_shapes"), shapes)
            row |= dict.fromkeys((f"{side}_formats", f"{side}_ori_formats"), ("ND",) * len(shapes))
        row |= dict.fromkeys(("output_inplace_indexes", "output_shape_unknown_indexes"), ())
        row |= dict.fromkeys(("manual_input_binaries", "manual_golden_binaries"), ())
        rows.append(row)
    return csv_text(COLUMNS, rows)


def _output(case: Case, operator: Recipient) -> Shape:
    out = operator.output_shape(case)
    return case.shapes[0] if out is None else out


def _names(cases: Sequence[tuple[Case, str]]) -> list[str]:
    """Unique names such as `case0001_tail`: the ids themselves if they all are such names."""
    ids = [str(case.id) for case, _ in cases]
    if len(set(ids)) == len(ids) and all(map(_NAME.fullmatch, ids)):
        return ids
    names = []
    for number, (case, why) in enumerate(cases, 1):
        words = re.findall(r"[a-z0-9]+", (why if case.id is None else str(case.id)).lower())
        names.append(f"case{number:04}_{'_'.join(words)[:40].rstrip('_') or 'broadcast'}")
    return names


def caveats(case: Case, operator: Recipient) -> list[str]:
    """What TTK will not do with a case as it is written."""
    found = []
    if operator.output_shape(case) is None:
        found.append("the shapes do not broadcast, so the first input's shape is written as the output")
    sizes = [SIZES[dtype] for dtype in case.dtypes]
    tensors = zip((*case.shapes, _output(case, operator)), (*sizes, max(sizes)))
    if sum(math.prod(shape) * size for shape, size in tensors) > _DEVICE_BYTES:
        found.append("the tensors take over 30 GiB, which TTK refuses by default")
    return found
