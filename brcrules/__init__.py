"""A rule engine and prover for the tiling of broadcast operators on Ascend NPUs.

The names in `__init__.pyi` are the public API; everything else may change. Each is imported on first use, so that
a command pays only for the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
