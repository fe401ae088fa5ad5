"""The transfers of a kernel. Each is defined in one place: its signature, its move and its limits."""

from . import computation, copies, expansions  # noqa: F401  (each registers its transfers)
from .definition import TRANSFERS

__all__ = ["TRANSFERS"]
