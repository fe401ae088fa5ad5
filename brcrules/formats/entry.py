"""What reading one row of a case file gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from .. import limits
from ..case import Case
from ..errors import BrcError

TOO_DEEP = f"brackets nest deeper than the limit of {limits.CASE_NESTING}"
TOO_BIG = f"an integer is over the limit of {limits.INTEGER_BITS} bits"


@dataclass(frozen=True)
class Entry:
    """One row: `ok` with its case, `skipped` (disabled, or no broadcast case) or `error` (unreadable)."""

    line: int
    id: str | int | None = None
    case: Case | None = None
    status: Literal["ok", "skipped", "error"] = "ok"
    reason: str = ""
    warnings: tuple[str, ...] = ()
    operator: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)


def at_line(line: int, cause: object) -> str:
    """A message about a row: one short printable line, whatever the row held."""
    text = str(cause)[:400]
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return f"line {line}: {text}"


def unreadable(line: int, cause: object, id: str | int | None = None) -> Entry:
    return Entry(line, id, None, "error", at_line(line, cause))


def checked_id(value: object) -> str | int | None:
    if value is None or type(value) is int:
        return value
    if not isinstance(value, str):
        raise BrcError(f"an id must be text or an integer, not {value!r:.60}")
    # JSON can spell half of a surrogate pair, which cannot be printed.
    return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()


def checked_params(params: Any) -> Any:
    """The parameters, unless one is huge. `Case.of` checks the rest."""
    if isinstance(params, dict):
        for value in params.values():
            if type(value) is int and value.bit_length() > limits.INTEGER_BITS:
                raise BrcError(TOO_BIG)
    return params
