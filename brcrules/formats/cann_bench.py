"""cann-bench's cases, which are the same seven values in its YAML and in its CSV."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..case import Case
from .cells import csv_text, integer, plain, value_of
from .operators import Recipient, bench_dtypes, camel_case
from .remark import read_remark, write_remark
from .row import RowDraft, dtype_list, shape_list

COLUMNS = ("operator", "case_id", "input_shape", "dtype", "attrs", "value_range", "note")


def read(values: Mapping[str, Any], row: RowDraft) -> None:
    name = values.get("case_id")
    if isinstance(name, str):
        number = integer(plain(name).removesuffix(".0"))
        name = (name.strip() or None) if number is None else number
    row.name(name, values.get("operator"))
    row.id, row.params, row.soc = read_remark(values.get("note"), row.id)
    shapes = shape_list(value_of(values, "input_shape"), "input_shape")
    dtypes = value_of(values, "dtype")
    if isinstance(dtypes, list) and 1 < len(dtypes) < len(shapes):
        row.warnings.append(f"{len(dtypes)} dtypes for {len(shapes)} inputs; the last is repeated, as cann-bench does")
        dtypes = dtypes + dtypes[-1:] * (len(shapes) - len(dtypes))
    row.set_inputs(shapes, dtype_list(dtypes, len(shapes), "dtype"))
    if [] in shapes:
        row.warnings.append("`[]` is read as rank 0, but cann-bench drops such an input; write [1]")


def write_yaml(cases: Sequence[tuple[Case, str]], operator: Recipient) -> str:
    import yaml

    rows = _rows(cases, operator)
    return yaml.safe_dump({"cases": rows}, sort_keys=False, default_flow_style=None, allow_unicode=True, width=1 << 30)


def write_csv(cases: Sequence[tuple[Case, str]], operator: Recipient) -> str:
    rows = _rows(cases, operator)
    return csv_text(COLUMNS, ({k: v if isinstance(v, str) else json.dumps(v) for k, v in r.items()} for r in rows))


def _rows(cases: Sequence[tuple[Case, str]], operator: Recipient) -> list[dict[str, Any]]:
    held = [(case, why) for case, why in cases if not _is_complex(case)]
    numbers = [case.id for case, _ in held if isinstance(case.id, int) and 0 <= case.id < 1 << 31]
    if len(set(numbers)) < len(held):
        numbers = list(range(1, len(held) + 1))
    return [
        {
            "operator": camel_case(operator.name),
            "case_id": number,
            "input_shape": [list(shape) or [1] for shape in case.shapes],
            "dtype": list(case.dtypes),
            "attrs": operator.attributes(case),
            "value_range": [list(bounds) for bounds in operator.value_ranges(case)],
            "note": write_remark(case, why, number),
        }
        for (case, why), number in zip(held, numbers)
    ]


def _is_complex(case: Case) -> bool:
    return any(dtype.startswith("complex") for dtype in case.dtypes)


def caveats(case: Case, operator: Recipient) -> list[str]:
    """How the written case differs from the given one."""
    if _is_complex(case):
        return ["left out, because cann-bench has no complex dtypes"]
    found = ["rank 0 is written as [1], because cann-bench drops such an input"] if () in case.shapes else []
    if not set(case.dtypes) <= set(listed := bench_dtypes(operator.name)):
        found.append(f"cann-bench runs {camel_case(operator.name)} only on {', '.join(listed)}")
    return found
