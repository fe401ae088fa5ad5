"""ATK's JSON cases. They are only read: a case names a plug-in of its operator, which cannot be guessed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import BrcError
from .cells import key_of
from .row import NoBroadcast, RowDraft

_NOT_TENSORS = ("scalar", "scalars", "scalar_tuple", "attr", "attrs", "attr_tuple")


def read(values: Mapping[str, Any], row: RowDraft) -> None:
    row.name(values.get("id"), values.get("aclnn_name") or values.get("name"))
    if not isinstance(values["inputs"], list):
        raise BrcError("`inputs` must be a list")
    tensors = []
    for number, given in enumerate(values["inputs"], 1):
        for item in given if isinstance(given, list) else [given]:
            if not isinstance(item, dict):
                raise BrcError(f"input {number} must be an object with `type`, `dtype` and `shape`")
            item = {key_of(key): value for key, value in item.items()}
            kind = key_of(str(item.get("type")))
            if kind in _NOT_TENSORS:
                continue
            if kind not in ("tensor", "tensors", "tensor_tuple"):
                raise BrcError(f"input {number} has the unknown type {item.get('type')!r:.60}")
            if kind != "tensor" or isinstance(given, list):
                raise NoBroadcast("an input is a list of tensors")
            if item.get("shape") is None and item.get("required") is not False:
                raise BrcError(f"input {number} is a tensor without a `shape`")
            tensors.append(item)
    row.set_inputs([tensor.get("shape") for tensor in tensors], [tensor.get("dtype") for tensor in tensors])
    if any(tensor.get("range_values") in ("null", ["null"]) for tensor in tensors):
        raise NoBroadcast('a tensor whose range_values is "null" has no elements, whatever its shape says')
