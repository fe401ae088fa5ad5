"""Real values: the inputs' data, the arithmetic of `compute` and `cast`, and what NumPy makes of a formula."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from ..dtypes import DTYPES, SIZES
from ..errors import BrcError
from ..language.operations import OPERATIONS, ValueFormula, parse_formula
from ..language.values import Constant
from .grids import Known
from .memory import Array, Held

DECLARED = "formula"
# What `values` can ask for, and the operation by which it joins the inputs of an output that has no formula.
CHOICES = {"add": "add", "maximum": "max", DECLARED: None}

_PERIOD = 65521  # a prime, so that no stride of a real shape lines up with the data
_TOLERANCE = {
    "float16": 1e-3,
    "complex32": 1e-3,
    "bfloat16": 8e-3,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-12,
}


def encode(values: Array, dtype: str) -> Array:
    """The bits of the nearest values that a dtype has. A float becomes an integer as in NumPy, towards zero."""
    values = np.atleast_1d(values)
    if dtype == "complex32":
        return encode(values.real, "float16") | encode(values.imag, "float16") << np.uint64(16)
    if dtype != "complex64":
        values = values.real
    if dtype == "bfloat16":
        bits = values.astype(np.float32).view(np.uint32).astype(np.uint64)
        return bits + np.uint64(0x7FFF) + (bits >> np.uint64(16) & np.uint64(1)) >> np.uint64(16)
    if "int" in dtype and values.dtype.kind == "f":
        values = values.astype(np.int64)
    return values.astype(dtype).view(f"u{SIZES[dtype]}").astype(np.uint64)


def decode(bits: Array, dtype: str) -> Array:
    """The values, in the widest type of their kind."""
    bits = np.atleast_1d(np.asarray(bits, np.uint64))
    if dtype == "complex32":
        return decode(bits, "float16") + 1j * decode(bits >> np.uint64(16), "float16")
    if dtype == "bfloat16":
        return decode(bits << np.uint64(16), "float32")
    values = bits.astype(f"u{SIZES[dtype]}").view("uint8" if dtype == "bool" else dtype)
    return values.astype({"f": np.float64, "c": np.complex128}.get(values.dtype.kind, np.int64))


def _bits_of(constant: Known, dtype: str) -> Array:
    return encode(constant.number if constant.over == 1 else constant.number / constant.over, dtype)


def _apply(name: str, sources: Sequence[Array]) -> Array:
    if name == "pow":  # NumPy refuses a negative power of an integer
        sources = [source + 0.0 for source in sources]
    return OPERATIONS[name].numpy(np, *sources)


class RealValues:
    """Each input repeats its own seeded random numbers: floats between -1 and 1, and integers up to 10."""

    def __init__(self, name: str, inputs: Sequence[Known], texts: Mapping[int, str]) -> None:
        self.name, self._texts = name, texts
        self.compared = self.wrong = 0
        self._dtypes = [DTYPES[x.dtype] for x in inputs]
        rng = np.random.default_rng(0)
        self._data = [encode(_random(rng, dtype), dtype) for dtype in self._dtypes]
        self._formulas: dict[int, ValueFormula] = {}

    def of_input(self, index: int, offsets: Array) -> Array:
        return self._data[index][offsets % _PERIOD]

    def computed(self, i: Known, sources: Sequence[Held]) -> Array:
        """The result of a `compute` or a `cast`."""
        operation, dtype, read = OPERATIONS[i.operation], DTYPES[i.reads[0].dtype], iter(sources)
        with np.errstate(all="ignore"):
            bits = [_bits_of(x, dtype) if isinstance(x, Constant) else next(read).values for x in i.operands]
            dtypes = ["bool" if operation.reads_mask else dtype, *[dtype] * (len(bits) - 1)]
            result = _apply(i.operation, list(map(decode, bits, dtypes)))
            bits = encode(result, "bool" if operation.writes_mask else DTYPES[i.tensor.dtype])
        return bits if len(bits) > 1 else bits[0]

    def formula_of(self, y: Known) -> ValueFormula:
        if y.index not in self._formulas:
            self._formulas[y.index] = self._formula(y)
        return self._formulas[y.index]

    def _formula(self, y: Known) -> ValueFormula:
        inputs = range(len(self._data)) if y.of is None else y.of
        name = f"the output `{y.name}`" if y.name else "`out`"
        if y.formula is not None:
            formula = parse_formula(self._texts[y.formula])
            if strangers := sorted(formula.inputs - set(inputs)):
                raise BrcError(f"the formula of {name} reads x{strangers[0]}, which is not among its inputs")
            return formula
        joins = CHOICES[self.name]
        if joins is None or not inputs:
            raise BrcError(f'{name} has no formula; declare it as in `y = output(float32, formula="x0 + x1")`')
        return reduce(lambda a, b: ValueFormula(joins, (a, b)), (ValueFormula("input", value=k) for k in inputs))

    def result(self, y: Known, inputs: Mapping[int, Array]) -> Array:
        """An output's formula on the bits of these inputs, worked out in 64 bits and rounded once."""

        def value(formula: ValueFormula) -> Array:
            if formula.op == "input":
                return decode(inputs[int(formula.value)], self._dtypes[int(formula.value)])
            if formula.op == "number":
                return np.array([formula.value])
            result = _apply(formula.op, [value(part) for part in formula.parts])
            return result.astype(np.int64) if result.dtype == bool else result

        with np.errstate(all="ignore"):
            return encode(value(self.formula_of(y)), DTYPES[y.dtype])

    def differ(self, y: Known, wanted: Array, got: Array) -> Array:
        dtype = DTYPES[y.dtype]
        if dtype not in _TOLERANCE:
            return wanted != got
        with np.errstate(all="ignore"):
            tolerance = _TOLERANCE[dtype]
            return ~np.isclose(decode(got, dtype), decode(wanted, dtype), tolerance, tolerance, equal_nan=True)


def _random(rng: np.random.Generator, dtype: str) -> Array:
    if dtype not in _TOLERANCE:
        return rng.integers(-10 if dtype.startswith("int") else 0, 2 if dtype == "bool" else 11, _PERIOD)
    numbers = rng.uniform(-1, 1, _PERIOD)
    numbers[::7] = np.round(numbers[::7] * 2) / 2  # zeros and ties, on which comparisons turn
    return numbers + 1j * rng.uniform(-1, 1, _PERIOD) if "complex" in dtype else numbers
