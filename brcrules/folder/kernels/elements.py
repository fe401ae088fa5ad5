"""Element types as a kernel holds them: their C++ names, their bytes, and the values that we feed it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# An operator with many inputs gets only the first few values for each, so those are the most telling. The first
# three ascend, for inputs that are bounds. All are exact in bfloat16.
_REALS = [0.5, 0.75, 2, -0.375, 0, -3, 1, np.inf, 1.5, -0.875, np.nan, 7, -np.inf, 0.125, -1, 20]
_REALS += [sign * size / 16 for size in (1, 3, 5, 7, 9, 11, 13, 15, 18, 22, 28, 40) for sign in (1, -1)]
_REALS += [sign * size for size in (2**-10, 3.5, 4.25, 5.5, 9, 12.5, 33, 100, 250, 4096) for sign in (-1, 1)] + [6]
_WHOLES = [2, 3, 7, -5, 0, 1, 12, -1, 4, -18, 6, 30, -2, 9, 100, -64]
_WHOLES += [
    sign * size for size in (8, 10, 11, 13, 14, 15, 16, 17, 21, 24, 27, 31, 45, 63, 77, 127) for sign in (1, -1)
]
_WHOLES += [5, -3, -4, -6, -7, -128, 200, 300, -1000, 2000, -9999, 20000, 70000]


@dataclass(frozen=True)
class ElementType:
    name: str
    cpp: str
    size: int
    part: str  # the NumPy type of a value, or of each half of a complex one
    tolerance: float = 0

    @property
    def raw(self) -> np.dtype[Any]:
        """An unsigned integer of the same size, in which elements are moved and first compared."""
        return np.dtype(f"u{self.size}")

    @property
    def is_complex(self) -> bool:
        return self.name.startswith("complex")

    def encode(self, values: Any) -> Array:
        with np.errstate(all="ignore"):
            if self.is_complex:
                numbers = np.asarray(values, "complex64").ravel()
                return numbers.view("float32").astype(self.part).view(self.raw)
            numbers = np.asarray(values).ravel().astype(self.part)
        if self.name == "bfloat16":
            bits = numbers.view("uint32")
            rounded = np.where(np.isnan(numbers), bits | 0x400000, bits + 0x7FFF + (bits >> 16 & 1))
            return np.asarray(rounded >> 16, self.raw)
        return numbers.view(self.raw)

    def decode(self, raw: Array) -> Array:
        """As NumPy computes with it. It has neither bfloat16 nor complex32, so those are widened."""
        if self.name == "bfloat16":
            return np.asarray(raw.astype("uint32") << 16).view("float32")
        if self.is_complex:
            return np.ascontiguousarray(raw).view(self.part).astype("float32").view("complex64")
        return raw != 0 if self.name == "bool" else raw.view(self.part)

    def agree(self, found: Array, expected: Array) -> Array:
        """Element by element. Floats may differ by a few roundings, as two paths through a kernel often do."""
        same: Array = found == expected
        if same.all() or not (self.tolerance or self.name == "bool"):
            return same
        with np.errstate(all="ignore"):
            wide = "complex128" if self.is_complex else "float64"
            first, second = self.decode(found).astype(wide), self.decode(expected).astype(wide)
            close: Array = np.isclose(first, second, self.tolerance, self.tolerance / 8, equal_nan=True)
        return close

    def show(self, raw: Array, index: int) -> str:
        return str(self.decode(raw[index : index + 1])[0])

    def samples(self, tame: bool) -> Array:
        """Distinct values. Tame ones are finite and not zero."""
        if self.name == "bool":
            return self.encode([1, 0])
        values = np.array(_REALS if self.tolerance else _WHOLES)
        if tame:
            values = values[np.isfinite(values) & (values != 0)]
        if self.is_complex:
            values = np.stack([values, np.roll(values, -3)], axis=1).view("complex128")
        raw = self.encode(values)
        return raw[np.sort(np.unique(raw, return_index=True)[1])]


def _whole(name: str) -> ElementType:
    return ElementType(name, f"{name}_t", np.dtype(name).itemsize, name)


ELEMENT_TYPES = {
    one.name: one
    for one in (
        *(_whole(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
        ElementType("bool", "bool", 1, "bool"),
        ElementType("float16", "half", 2, "float16", 2**-8),
        ElementType("bfloat16", "bfloat16_t", 2, "float32", 2**-6),
        ElementType("float32", "float", 4, "float32", 2**-13),
        ElementType("float64", "double", 8, "float64", 2**-20),
        ElementType("complex32", "complex32", 4, "float16", 2**-8),
        ElementType("complex64", "complex64", 8, "float32", 2**-13),
        # These can be moved, but not computed with.
        ElementType("hifloat8", "hifloat8_t", 1, "uint8"),
        ElementType("float8_e5m2", "fp8_e5m2_t", 1, "uint8"),
        ElementType("float8_e4m3fn", "fp8_e4m3fn_t", 1, "uint8"),
        ElementType("float8_e8m0", "fp8_e8m0_t", 1, "uint8"),
    )
}
