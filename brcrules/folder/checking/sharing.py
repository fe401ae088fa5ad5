"""Shares out the time for running kernels among more calls than it can pay for."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from ..calls import Call, Tiling
from ..conditions import flattened
from .rig import Rig

DATA_LIMIT = 1 << 22  # elements of one case
_CHEAP = 10_000  # elements; so few cost little more than starting the case
_MOST_OF_A_CORE = 1 << 27  # elements; one core runs whole even with no data, and takes a tenth of a second for these
_ACCESSES_IN_ALL, _LEAST_ACCESSES = 24_000_000, 3_000_000  # of single elements, for the operator and one combination
_TELLING, _SCALAR_RATE = 1000, 0.5  # a case of so many elements shows whether each has an access of its own
_SWITCH_BELOW = 16


@dataclass
class Picked:
    with_data: list[Call] = field(default_factory=list)
    addresses_only: list[Call] = field(default_factory=list)

    def share_out(self, tilings: Sequence[Tiling], elements: int, address_cases: int) -> None:
        """Real data goes first to the smallest plan of each kind, then to the other small ones, while `elements` last.

        Some of the rest are run with addresses only, again one of each kind first.
        """
        distinct = {tiling.call: tiling for tiling in tilings if tiling.status == "planned"}
        planned = sorted(distinct.values(), key=lambda tiling: tiling.elements)
        kinds = _kinds(planned)
        firsts = {kind: tiling.call for kind, tiling in zip(reversed(kinds), reversed(planned))}
        novel = set(firsts.values())
        keys: set[Hashable] = set()
        rest = []
        for tiling in sorted(planned, key=lambda tiling: tiling.call not in novel):
            call, key = tiling.call, (tiling.call.dtypes, tiling.key)
            # Each key is a kernel of its own, and must have its values judged whatever that costs.
            if (
                tiling.elements <= min(max(elements, _CHEAP), DATA_LIMIT)
                or key not in keys
                and tiling.elements <= DATA_LIMIT
            ):
                self.with_data.append(call)
                keys.add(key)
                elements -= tiling.elements
            elif tiling.elements <= _MOST_OF_A_CORE * tiling.block_dim:
                rest.append(call)
        unseen = [call for call in rest if call in novel][:address_cases]
        others = [call for call in rest if call not in novel]
        room = max(1, address_cases - len(unseen))
        self.addresses_only += unseen + others[:: -(-len(others) // room) or 1]


def run_picked(rig: Rig, picked: Picked) -> None:
    """A kernel that works one element at a time is a hundred times slower, so it is spared some of the larger calls."""
    variants = {(call.platform.chip, call.dtypes) for call in picked.with_data}
    allowance = max(_LEAST_ACCESSES, _ACCESSES_IN_ALL // max(1, len(variants)))
    for calls, data_limit in ((picked.with_data, DATA_LIMIT), (picked.addresses_only, 0)):
        groups: dict[Hashable, list[Call]] = {}
        for call in calls:
            groups.setdefault((call.platform.chip, call.dtypes), []).append(call)
        for group in groups.values():
            rig.run([call for call in group if call.elements <= _CHEAP], data_limit)
            rig.run(_affordable(rig, group, allowance), data_limit)


def _affordable(rig: Rig, calls: Sequence[Call], allowance: int) -> list[Call]:
    """The calls of one chip and combination, in their order, while the accesses that they are likely to make fit."""
    variant = calls[0].platform.chip, calls[0].dtypes
    rates: dict[int, float] = {}
    for trial in rig.ran.get(variant, ()):
        if trial.run and trial.run.with_data and trial.call.elements >= _TELLING:
            rate = trial.run.scalar_accesses / trial.call.elements
            rates[trial.tiling.key] = max(rate, rates.get(trial.tiling.key, 0))
    chosen = []
    for call, tiling in zip(calls, rig.plan(calls)):
        rate = rates.get(tiling.key, 0)
        # Of a huge case only one core runs, and not for long if it cannot end.
        cost = int(rate * call.elements) if rate >= _SCALAR_RATE and _CHEAP < call.elements < 1 << 31 else 0
        if cost <= allowance:
            allowance -= cost
            chosen.append(call)
    return chosen


def _kinds(tilings: Sequence[Tiling]) -> list[Hashable]:
    """Plans are of one kind if they agree in their key and in the fields that only ever hold small numbers."""
    numbers = [flattened("", list(tiling.fields.values())) for tiling in tilings]
    large = {name for one in numbers for name, value in one.items() if abs(value) >= _SWITCH_BELOW}
    return [
        (tiling.call.dtypes, tiling.key, min(tiling.block_dim, 2), *(one[name] for name in one if name not in large))
        for tiling, one in zip(tilings, numbers)
    ]
