"""Places in a pack's text, and the error that points at one."""

from __future__ import annotations

from dataclasses import dataclass, field

from rich.cells import cell_len

from .. import limits
from ..errors import BrcError


@dataclass(frozen=True, eq=False)
class PackText:
    name: str
    text: str = field(repr=False)
    lines: list[str] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "lines", self.text.split("\n"))


@dataclass(frozen=True)
class Span:
    """Lines count from 1 and columns, in characters, from 0."""

    source: PackText
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column + 1}"

    def excerpt(self) -> str:
        """The first line of the span, with carets under it."""
        lines = self.source.lines
        text = lines[min(self.line, len(lines)) - 1].replace("\t", " ")
        end = self.end_column if self.end_line == self.line else len(text)
        start = max(0, self.column - 100)
        shown = "".join(c if c.isprintable() else "?" for c in text[start : self.column + 120])
        before, under = shown[: self.column - start], shown[self.column - start : end - start]
        return f"    {shown}\n    {' ' * cell_len(before)}{'^' * max(1, cell_len(under))}"


class PackError(BrcError):
    """A mistake in a pack, with its file, line and column. `others` has any that come later in the text."""

    others: tuple[PackError, ...] = ()

    def __init__(self, span: Span, message: str, hint: str = "") -> None:
        super().__init__(span, message, hint)
        self.span, self.message, self.hint = span, message, hint

    def __str__(self) -> str:
        text = f"{self.span}: {self.message}\n{self.span.excerpt()}" + (f"\n  hint: {self.hint}" if self.hint else "")
        text += "".join(f"\nerror: {other}" for other in self.others[: limits.PACK_MISTAKES - 1])
        return text + "\nThere are more mistakes than these." * (len(self.others) >= limits.PACK_MISTAKES)
