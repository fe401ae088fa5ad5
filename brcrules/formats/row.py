"""From a row of another tool's file to an entry: the judgements that cann-bench, TTK and ATK share."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..case import Case
from ..errors import BrcError
from .entry import Entry, at_line, checked_id
from .operators import unlike_numpy

# Real CANN types that the broadcast tilers do not take. Any other unknown name is a mistake in the row.
_OTHER_DTYPE = re.compile(r"complex128|c128|(hi)?f(loat|p)[468](_?e\d+m\d+\w*)?|u?int[124]|qu?int\d+|string")


class NoBroadcast(Exception):
    """The row is well formed, but it is no broadcast of dense tensors."""


@dataclass
class RowDraft:
    """What is known of a row so far. A format's reader fills it in, so that a failure keeps what came before."""

    id: str | int | None = None
    operator: str | None = None
    params: Any = None
    soc: Any = None
    case: Case | None = None
    disabled: bool = False
    warnings: list[str] = field(default_factory=list)

    def name(self, id: object, operator: object) -> None:
        self.id = checked_id(id)
        self.operator = operator.strip() or None if isinstance(operator, str) and operator.isprintable() else None

    def set_inputs(self, shapes: list[Any], dtypes: list[Any]) -> Case:
        """Make the case from one shape and one dtype for each input, where a shape of None is an absent input."""
        if any(map(is_tensor_list, shapes)):
            raise NoBroadcast("an input is a list of tensors")
        present = [n for n, shape in enumerate(shapes) if shape is not None]
        if not present:
            raise NoBroadcast("the row has no input tensor")
        if absent := [str(n + 1) for n, shape in enumerate(shapes) if shape is None]:
            self.warnings.append(f"optional input {', '.join(absent)} is absent; the case holds the others")
        for n in present:
            if not isinstance(dtypes[n], str):
                raise BrcError(f"input {n + 1} needs the name of a dtype, not {dtypes[n]!r:.60}")
            if _OTHER_DTYPE.fullmatch(dtypes[n].strip().lower()):
                raise NoBroadcast(f"dtype `{dtypes[n]}` is not supported")
        self.case = Case.of([shapes[n] for n in present], [dtypes[n] for n in present], self.params, self.id, self.soc)
        if self.operator and (warning := unlike_numpy(self.operator, self.case)):
            self.warnings.append(warning)
        return self.case


RowReader = Callable[[Mapping[str, Any], RowDraft], None]


def read_row(reader: RowReader, values: Mapping[str, Any], line: int) -> Entry:
    row = RowDraft()
    failure: Exception | None = None
    try:
        reader(values, row)
    except (BrcError, NoBroadcast) as error:
        failure = error
    if row.disabled:
        failure = NoBroadcast("the row is disabled")
    warnings = tuple(at_line(line, warning) for warning in row.warnings)
    if failure is None:
        return Entry(line, row.id, row.case, "ok", "", warnings, row.operator)
    if isinstance(failure, NoBroadcast):
        return Entry(line, row.id, row.case, "skipped", at_line(line, failure), warnings, row.operator)
    return Entry(line, row.id, None, "error", at_line(line, failure), warnings, row.operator)


def is_tensor_list(shape: Any) -> bool:
    return isinstance(shape, list) and bool(shape) and all(item is None or isinstance(item, list) for item in shape)


def shape_list(value: Any, column: str) -> list[Any]:
    """One item for each tensor. A flat list of extents is one tensor."""
    if value is None:
        raise BrcError(f"{column} is missing")
    if not isinstance(value, list):
        raise BrcError(f"{column} must be a list of shapes, not {value!r:.60}")
    return [value] if value and all(isinstance(item, int) for item in value) else value


def dtype_list(value: Any, count: int, column: str) -> list[Any]:
    """One item for each of `count` tensors. A single dtype stands for all."""
    if value is None:
        raise BrcError(f"{column} is missing")
    dtypes = value if isinstance(value, list) else [value]
    if len(dtypes) not in (1, count):
        raise BrcError(f"{column} has {len(dtypes)} dtypes for {count} tensors; give one for all, or one each")
    return dtypes * count if len(dtypes) == 1 else dtypes
