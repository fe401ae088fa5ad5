"""The report on a host that does not compile only because our headers lack a part of the toolkit."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ..verdicts.report import Report
from ..verdicts.results import Result
from .diagnostics import CompileError

_TOOLKIT = r"(?:AscendC|ge|gert|fe|platform_ascendc|matmul_tiling|Ops::Base)"
# As GCC and Clang word it.
_MISSING = [
    re.compile(pattern)
    for pattern in (
        rf"'(?P<name>\w+)' (?:is not a member of|in namespace) '(?P<scope>{_TOOLKIT}(?:::\w+)?)'",
        rf"'(?:const )?(?:class|struct) (?P<scope>{_TOOLKIT}::\w+)' has no member named '(?P<name>\w+)'",
        rf"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<scope>{_TOOLKIT}(?:::\w+)?)'",
        rf"no matching (?:member )?function for call to '(?P<scope>{_TOOLKIT}::\w+)::(?P<name>\w+)\(",
    )
]


def or_unknown(decide: Callable[[], Report], folder: str | Path, says: Mapping[str, str]) -> Report:
    """The report that `decide` gives. If the host names what is not modelled, each of these claims is unknown."""
    try:
        return decide()
    except CompileError as error:
        match = next(filter(None, (pattern.search(error.message) for pattern in _MISSING)), None)
        if not match:
            raise
        reason = f"`{match['scope']}::{match['name']}`, as it is used here, is not modelled, so the host was not built"
        results = (Result(name, "unknown", text, reason=reason, where=error.where) for name, text in says.items())
        return Report(str(folder), "", {"chips": []}, (), tuple(results))
