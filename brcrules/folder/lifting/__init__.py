"""`lift`: prints an operator's host as a pack."""

from .run import lift_folder

__all__ = ["lift_folder"]
