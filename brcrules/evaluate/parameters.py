"""The value of every parameter for one case, defaults included."""

from __future__ import annotations

from contextlib import suppress

from ..case import Case
from ..errors import BrcError
from ..language.pack import Pack
from .host import Evaluation


def parameters_of(pack: Pack, case: Case, run: Evaluation | None) -> dict[str, int]:
    """`run` is the case's evaluation, if it has one. A default whose formula has no value here is left out."""
    params = {}
    for name in pack.params:
        value = case.params.get(name, run.values.get(name) if run else None)
        with suppress(BrcError):
            if value is None and run:  # a reject came first
                late = Evaluation(pack, run.frame, symbolic=False)
                late.run(sorted(pack.needed_by([name]), key=pack.order.index))
                value = late.values.get(name)
            elif value is None:
                value = pack.default(name)
        if isinstance(value, int):
            params[name] = bool(value) if pack.is_switch(name) else int(value)
    return params
