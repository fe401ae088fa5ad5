"""`generate` and `coverage` on a folder: cases for the branches, boundaries and mutants of its host."""

from .run import HostSuite, folder_coverage, folder_suite, without_rank0

__all__ = ["HostSuite", "folder_coverage", "folder_suite", "without_rank0"]
