"""Runs calls through the host and the kernel, and remembers what became of each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby

from ..calls import Call, Fault, Tiling
from ..code import OperatorCode
from ..conditions import broken_invariants, broken_preconditions
from ..definition import ChipConfig, Combination
from ..diagnostics import CompileError
from ..kernels import KernelRun, Kernels

_MOST_BLOCKS = 1024  # a launch of more is already a fault, and would take too long to run
_MOST_HANGS = 40
_UNFIT_TO_RUN = ("no_overflow", "no_undefined_value")  # after these the tiling data means nothing


def _variant(tiling: Tiling) -> tuple[ChipConfig, Combination]:
    return tiling.call.platform.chip, tiling.call.dtypes


@dataclass(frozen=True)
class Trial:
    """What became of one call. `run` is None if the kernel was not run."""

    tiling: Tiling
    run: KernelRun | None = None

    @property
    def call(self) -> Call:
        return self.tiling.call

    @property
    def faults(self) -> tuple[Fault, ...]:
        return self.tiling.faults + (self.run.faults if self.run else ())


class Rig(ExitStack):
    """Use it in a `with`, which ends the kernels' processes."""

    def __init__(self, code: OperatorCode) -> None:
        super().__init__()
        self.code = code
        self.trials: dict[Call, Trial] = {}
        self.ran: dict[tuple[ChipConfig, Combination], list[Trial]] = {}
        self.hangs = 0
        self._kernels: dict[ChipConfig, Kernels] = {}
        self._chips: dict[ChipConfig, int] = {}
        self._has_compiled = False

    @property
    def has_given_up(self) -> bool:
        return self.hangs >= _MOST_HANGS

    def plan(self, calls: Sequence[Call], *, heed_preconditions: bool = True) -> list[Tiling]:
        """The host's answers. A call that breaks a precondition has the status `outside`."""
        new = [call for call in dict.fromkeys(calls) if call not in self.trials]
        for call in new if heed_preconditions else ():
            if broken := broken_preconditions(self.code, call):
                self.trials[call] = Trial(Tiling(call, "outside", ", ".join(broken)))
        for chip in dict.fromkeys(call.platform.chip for call in new):
            batch = [call for call in new if call.platform.chip == chip and call not in self.trials]
            for tiling in self.code.host(chip).run(batch):
                if broken_ones := broken_invariants(self.code, tiling):
                    tiling = replace(tiling, faults=tiling.faults + broken_ones)
                self.trials[tiling.call] = Trial(tiling)
        return [self.trials[call].tiling for call in calls]

    def run(self, calls: Sequence[Call], data_limit: int) -> list[Trial]:
        """Run the kernel too. Past `data_limit` elements it has addresses and no data."""
        waiting = [tiling for tiling in self.plan(list(dict.fromkeys(calls))) if self._is_due(tiling, data_limit)]
        for (chip, _), group in groupby(sorted(waiting, key=self._order), _variant):
            # Batches start small and grow while nothing hangs, so that a kernel which always hangs costs little.
            rest, size = list(group), 2
            while rest and not self.has_given_up:
                hangs = self._run_batch(chip, rest[:size], data_limit)
                rest, size = rest[size:], 2 if hangs else size * 3
                self.hangs += hangs
        return [self.trials[call] for call in calls]

    def _order(self, tiling: Tiling) -> tuple[int, int]:
        """That of the definition, so that the cases of one kernel run together, while its process is up."""
        chip, dtypes = _variant(tiling)
        return self._chips.setdefault(chip, len(self._chips)), chip.combinations.index(dtypes)

    def _is_due(self, tiling: Tiling, data_limit: int) -> bool:
        if tiling.status != "planned" or not 1 <= tiling.block_dim <= _MOST_BLOCKS:
            return False
        if any(fault.claim in _UNFIT_TO_RUN for fault in tiling.faults):
            return False
        run = self.trials[tiling.call].run
        return run is None or run.ran and not run.with_data and 0 < tiling.elements <= data_limit

    def _run_batch(self, chip: ChipConfig, tilings: Sequence[Tiling], data_limit: int) -> int:
        if chip not in self._kernels:
            code = self.code
            self._kernels[chip] = self.enter_context(Kernels(code.folder, code.definition, code.host(chip)))
        try:
            runs: Iterable[KernelRun] = self._kernels[chip].run(tilings, data_limit=data_limit)
            self._has_compiled = True
        except CompileError as error:
            # Where other dtypes or chips have compiled, the folder can be read, and only this part is unknown.
            if not self._has_compiled:
                raise
            message = f"the kernel does not compile for {tilings[0].call.dtypes} on {chip.soc}: {error.message}"
            runs = [KernelRun((Fault("no_crash", "not_compiled", error.where, message, "unknown"),))] * len(tilings)
        for tiling, run in zip(tilings, runs):
            self.trials[tiling.call] = Trial(tiling, run)
            self.ran.setdefault(_variant(tiling), []).append(self.trials[tiling.call])
        return sum(any(fault.claim == "terminates" for fault in run.faults) for run in runs)
