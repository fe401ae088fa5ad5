"""Proves an operator's C++ host, with the engine that proves packs."""

from .regions import HostRegion, regions
from .run import host_subject, prove_folder, prove_host

__all__ = ["HostRegion", "host_subject", "prove_folder", "prove_host", "regions"]
