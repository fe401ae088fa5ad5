"""Follows an operator's unchanged host on terms: compiled to LLVM IR, and executed symbolically."""

from .clang import INSTALL_HINT, has_clang
from .hosting import SymbolicHost
from .inputs import Inputs
from .run import Branch, Check, Gap, Place, Run

__all__ = ["INSTALL_HINT", "Branch", "Check", "Gap", "Inputs", "Place", "Run", "SymbolicHost", "has_clang"]
