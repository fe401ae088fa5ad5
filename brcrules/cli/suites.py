"""Writing a generated suite for the tool that will run it, whatever the suite was made from."""

from __future__ import annotations

from dataclasses import replace

from ..errors import BrcError
from ..formats.operators import Recipient, bench_dtypes
from ..space import Space, input_counts


def runnable_space(space: Space, form: str, recipient: Recipient, *, named: bool, dtypes_given: bool) -> Space:
    """The space without the dtypes that the file's tool cannot run, so that the suite's score is that of the file.

    The dtypes of a named operator count too, unless the user has chosen some.
    """
    by_name = named and not dtypes_given
    if form.startswith("cann-bench"):
        runs = bench_dtypes(recipient.name if by_name else None)
        if dtypes_given:
            runs += [dtype for dtype in space.dtypes if not dtype.startswith("complex")]
        space = _with_dtypes(space, runs, "cann-bench")
    if form != "jsonl" and by_name and recipient.profile and not space.operator:
        declared = [v.dtypes for v in recipient.profile.variants if v.declared and len(v.dtypes) in input_counts(space)]
        if uniform := [dtypes[0] for dtypes in declared if len(set(dtypes)) == 1]:
            space = _with_dtypes(space, uniform, recipient.name)
    return space


def _with_dtypes(space: Space, runs: list[str], who: str) -> Space:
    dtypes, operator = [dtype for dtype in space.dtypes if dtype in runs], space.operator
    if operator:
        kept = tuple(variant for variant in operator.variants if {*variant.dtypes, *variant.outputs} <= set(runs))
        operator = replace(operator, variants=kept)
    if not dtypes or (operator and not operator.variants):
        raise BrcError(
            f"{who} has no complex dtypes, and runs only {', '.join(runs)}; choose another --dtype or --format"
        )
    return replace(space, dtypes=dtypes, operator=operator)
