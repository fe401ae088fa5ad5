"""Quoted names as numbers, which is how terms and arrays hold them.

Two names have the same number only if they are the same name, whichever packs they come from.
"""

from __future__ import annotations

import zlib

_texts: dict[int, str] = {}


def number_of(name: str) -> int:
    """A name takes the first free number from its checksum on.

    Counting from 0 would do too, but then one new name would change the terms, and so the cache keys, of all others.
    """
    number = zlib.crc32(name.encode(errors="replace"))
    while _texts.setdefault(number, name) != name:
        number = (number + 1) % (1 << 32)
    return number
