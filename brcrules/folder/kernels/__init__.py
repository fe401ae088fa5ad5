"""Runs an operator's kernel on the CPU, and judges what it does. docs/modelled-api.md says what is modelled."""

from .findings import CLAIMS as CLAIMS
from .run import KernelRun as KernelRun
from .run import Kernels as Kernels
