"""Evaluates a pack on many cases at once, with NumPy."""

from .columns import Plans, plan_arrays
from .rows import plan_many

__all__ = ["Plans", "plan_arrays", "plan_many"]
