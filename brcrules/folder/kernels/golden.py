"""Judges a kernel's values by a NumPy function that the user names."""

from __future__ import annotations

import inspect
import math
import pkgutil
import runpy
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...errors import BrcError
from ..calls import Tiling
from .bench import types_of
from .elements import Array
from .oracle import WrongValue

_CHUNK = 1 << 20


class Golden:
    """`file.py:function`, or NumPy's own as in `numpy:add`. It takes the inputs, and any attributes that it names."""

    def __init__(self, named: str) -> None:
        self.named = named
        file, _, self.name = named.rpartition(":")
        try:
            self._function = pkgutil.resolve_name(named) if file == "numpy" else runpy.run_path(file)[self.name]
        except KeyError:
            raise BrcError(f"golden: {file} defines no function `{self.name}`") from None
        except Exception as error:
            raise BrcError(f"golden: cannot load {named}: {error}") from None
        self._takes: Mapping[str, object] = {}
        if file != "numpy":
            with suppress(TypeError, ValueError):
                self._takes = inspect.signature(self._function).parameters

    def mismatch(
        self, tiling: Tiling, attributes: Mapping[str, Any], inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> WrongValue | None:
        results = self._results(tiling, attributes, inputs)
        for k, (element, shape) in enumerate(zip(types_of(tiling.call.dtypes.outputs), tiling.out_shapes)):
            flat = np.ravel(results[k])
            if len(flat) != math.prod(shape):
                found = f"of shape {list(shape)}"
                return WrongValue(k, 0, 0, found, f"one of shape {list(np.shape(results[k]))}", f"`{self.name}` gives")
            agree = [
                element.agree(outputs[k][at : at + _CHUNK], element.encode(flat[at : at + _CHUNK]))
                for at in range(0, len(flat), _CHUNK)
            ]
            if not all(part.all() for part in agree):
                wrong = np.flatnonzero(~np.concatenate(agree))
                first = int(wrong[0])
                expected = element.show(element.encode(flat[first]), 0)
                return WrongValue(
                    k, first, len(wrong), element.show(outputs[k], first), expected, f"`{self.name}` gives"
                )
        return None

    def _results(self, tiling: Tiling, attributes: Mapping[str, Any], inputs: Sequence[Array]) -> Sequence[Any]:
        call = tiling.call
        arrays = [
            element.decode(raw).reshape(shape)
            for element, raw, shape in zip(types_of(call.dtypes.inputs), inputs, call.shapes)
        ]
        for array in arrays:
            array.flags.writeable = False  # later cases use the same memory
        try:
            with np.errstate(all="ignore"):
                result = self._function(
                    *arrays, **{name: attributes[name] for name in attributes if name in self._takes}
                )
        except Exception as error:
            shapes = ", ".join(str(list(shape)) for shape in call.shapes)
            raise BrcError(f"golden: {self.named} fails on {shapes} of {call.dtypes}: {error}") from None
        results = result if isinstance(result, (tuple, list)) else [result]
        if len(results) != len(call.dtypes.outputs) or any(
            np.asarray(one).dtype.kind not in "biufc" for one in results
        ):
            raise BrcError(f"golden: {self.named} must return one array of numbers for each output")
        return results
