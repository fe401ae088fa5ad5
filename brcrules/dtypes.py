"""Element types: their names, aliases and sizes."""

from __future__ import annotations

from .errors import BrcError, nearest

# Ordered by size, so that a size is a range of positions.
SIZES = {
    **dict.fromkeys(("int8", "uint8", "bool"), 1),
    **dict.fromkeys(("float16", "bfloat16", "int16", "uint16"), 2),
    **dict.fromkeys(("float32", "int32", "uint32", "complex32"), 4),
    **dict.fromkeys(("int64", "uint64", "float64", "complex64"), 8),
}
DTYPES = tuple(SIZES)
DEFAULT_DTYPE = "float16"

_ALIASES = {
    "fp16": "float16",
    "half": "float16",
    "bf16": "bfloat16",
    "fp32": "float32",
    "float": "float32",
    "fp64": "float64",
    "double": "float64",
    "c32": "complex32",
    "c64": "complex64",
}


def dtype_name(text: str) -> str:
    """The full name of a dtype, from any alias in any letter case."""
    name = text if text in SIZES else text.strip().lower()
    name = _ALIASES.get(name, name)
    if name not in SIZES:
        raise BrcError(f"unknown dtype `{text}`; {nearest(name, DTYPES)}")
    return name
