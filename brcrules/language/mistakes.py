"""Gathers the mistakes of a pack, so that one attempt to load it shows them all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from .. import limits
from .source import PackError


class Mistakes:
    def __init__(self) -> None:
        self.found: dict[tuple[str, str], PackError] = {}
        # Names whose declarations could not be read. To use one is no further mistake.
        self.lost: set[str] = set()
        self.stopped = False

    def add(self, error: PackError) -> None:
        self.found.setdefault((str(error.span), error.message), error)
        if len(self.found) > limits.PACK_MISTAKES:
            self.stop_if_any()

    @contextmanager
    def noted(self) -> Iterator[None]:
        """A mistake ends the block, and loading goes on after it."""
        try:
            yield
        except PackError as error:
            if self.stopped:
                raise
            self.add(error)

    def stop_at(self, error: PackError) -> NoReturn:
        """For a mistake that nothing can be checked after."""
        self.add(error)
        self.stop_if_any()
        raise error

    def stop_if_any(self) -> None:
        """Raises the first mistake in the text, which carries the others."""
        if self.found:
            first, *others = sorted(self.found.values(), key=_position)
            first.others, self.stopped = tuple(others), True
            raise first


def _position(error: PackError) -> tuple[str, int, int]:
    return error.span.source.name, error.span.line, error.span.column
