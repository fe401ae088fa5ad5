"""The errors that brcrules raises on purpose, and the hint that most of them carry."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class BrcError(Exception):
    """Bad input or usage. The message names the cause and the place."""


def nearest(name: str, known: Iterable[str]) -> str:
    """A hint for a name that is not among `known`: the closest one, or else the first few."""
    by_lower = {k.lower(): k for k in sorted(known)}
    close = difflib.get_close_matches(name[:100].lower(), by_lower, n=1)
    if close:
        return f"did you mean `{by_lower[close[0]]}`?"
    names = list(by_lower.values())
    if not names:
        return "there are none"
    return "choose from " + ", ".join(names[:16]) + (", ..." if len(names) > 16 else "")
