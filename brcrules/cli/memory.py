"""Memory settings for the commands that run a solver. They are the process's own, so the API leaves them alone."""

import atexit
import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def hold_on_to_memory() -> None:
    """Python would spend a fifth of its time looking through terms, and glibc a tenth on fresh pages for Z3."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # or it would look through them all once more on its way out
    with suppress(AttributeError, OSError, TypeError):  # another C library
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 1 << 28)
        mallopt(_M_MMAP_THRESHOLD, 1 << 25)
