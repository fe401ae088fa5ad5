"""The free-text column of TTK and cann-bench, whose end carries what they have no column for.

`why | brcrules={"params": {...}, "id": "a", "as": 1}` holds a case's parameters and, where the format's rules for
names forced another, its own id. The id applies only while the row is still named `as`, so a copied row keeps its name.
"""

from __future__ import annotations

import json
from typing import Any

from ..case import Case
from ..errors import BrcError
from .cells import inert
from .entry import checked_id, checked_params

_MARK = "| brcrules="
# Inside JSON strings: `|` could repeat the mark, and `inert` would alter what follows `;`.
_ESCAPES = str.maketrans({"|": r"\u007c", ";": r"\u003b"})


def write_remark(case: Case, why: str, name: str | int) -> str:
    """The remark for a case that is written under `name`."""
    kept: dict[str, Any] = {"params": dict(case.params)} if case.params else {}
    if case.soc:
        kept["soc"] = case.soc
    if case.id is not None and case.id != name:
        kept |= {"id": case.id, "as": name}
    text = " ".join("".join(c if c.isprintable() else " " for c in why).split())
    text = inert(text.replace(_MARK, "| brcrules ="))
    return f"{text} {_MARK}{json.dumps(kept).translate(_ESCAPES)}".lstrip() if kept else text


def read_remark(remark: object, name: str | int | None) -> tuple[str | int | None, Any, Any]:
    """The id, parameters and chip of the row named `name`."""
    if not isinstance(remark, str) or _MARK not in remark:
        return name, None, None
    try:
        kept, _ = json.JSONDecoder().raw_decode(remark.rpartition(_MARK)[2])
    except (ValueError, RecursionError):
        kept = None
    if not isinstance(kept, dict):
        raise BrcError("what follows `brcrules=` in the remark is not a JSON object")
    own = kept.get("id", name) if kept.get("as") == name else name
    return checked_id(own), checked_params(kept.get("params")), kept.get("soc")
