"""Case files: JSON Lines, cann-bench, TTK and ATK are read; all but ATK, and pytest, are written."""

from .entry import Entry
from .reading import read_cases
from .writing import FORMATS, notes_on, save_cases, write_cases

__all__ = ["FORMATS", "Entry", "notes_on", "read_cases", "save_cases", "write_cases"]
