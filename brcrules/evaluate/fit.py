"""What the chip asks of a pack: a launch that fits it, and only instructions that it has.

The evaluator, the simulator and the prover all take these from here. The values may be numbers or terms.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ..chips import CORES, FITS_CHIP, UB, Chip, largest_chip
from ..language.graph import UB_BYTES
from ..language.instructions import Requirement, limit_requirements
from ..language.pack import Kernel, Pack
from ..language.trace import Claim
from ..language.transfers import TRANSFERS
from ..language.values import Instruction, Value, as_int
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term
from .host import Evaluation
from .step import Step, evaluate_step, kernels_of


class ChipLimits(NamedTuple):
    cores: Int
    ub_bytes: Int


def chip_limits(pack: Pack, chip: Chip | None, values: Mapping[str, Value | None]) -> ChipLimits:
    """Each limit is that of the chip if there is one, else the pack's parameter, else that of the largest chip."""

    def limit(name: str, of_chip: int) -> Int:
        declared = name in pack.params and not pack.is_switch(name) and values.get(name) is not None
        return as_int(values[name]) if chip is None and declared else of_chip

    meant = chip or largest_chip()
    return ChipLimits(limit(CORES, meant.cores), limit(UB, meant.ub_bytes))


def fit_claims(host: Evaluation) -> list[Claim]:
    """`fits_chip` as two claims for each kernel that can apply: one on its cores, and one on its slots."""
    most = chip_limits(host.pack, host.frame.chip, host.values)
    claims = []
    for kernel in kernels_of(host):
        launched = host.defined.get(kernel.key, True)
        guard = (*host.guard, *(part for part in T.conjuncts(launched) if isinstance(part, Term)))
        cores, failed = _cores(host, kernel, guard)
        used = 0 if host.values.get(UB_BYTES) is None else as_int(host.values[UB_BYTES])
        parts: list[tuple[str, Bool, str, Int, Int]] = [
            (f"{kernel.key}.cores", T.or_(failed, T.within(cores, 1, most.cores)), _CORES, cores, most.cores),
            (kernel.key, T.le(used, most.ub_bytes), _SLOTS, used, most.ub_bytes),
        ]
        for key, holds, text, found, limit in parts:
            message = text.format(found, limit) if holds is False else ""
            claims.append(Claim(FITS_CHIP, guard, holds, key, None, message, host.assumed))
    return claims


_CORES = "the kernel is launched on {} cores, and the chip takes 1 to {}"
_SLOTS = "the slots take {} bytes, and the UB has {}"


def _cores(host: Evaluation, kernel: Kernel, guard: tuple[Term, ...]) -> tuple[Int, Bool]:
    """The kernel's count of cores, and where computing it fails. The kernel's own checks report such a failure."""
    run = Evaluation(host.pack, host.frame, host.symbolic)
    run.values, run.defined, run.guard = dict(host.values), dict(host.defined), guard
    run.defined.pop(kernel.key, None)
    run.run(key for key in _needed_for_cores(host.pack, kernel) if key not in host.values)
    cores = run.values.get(f"{kernel.key}.cores")
    if run.stopped or cores is None:
        return 1, True
    return as_int(cores), T.or_(*(check.broken for check in run.errors))


@lru_cache(maxsize=64)
def _needed_for_cores(pack: Pack, kernel: Kernel) -> list[str]:
    needed = pack.needed_by([f"{kernel.key}.cores"])
    return [key for key in kernel.order if key in needed]


def chip_requirements(i: Instruction, chip: Chip | None) -> Iterator[Requirement]:
    """That the chip has this instruction. With no chip named, a kernel may use all that the 950 has."""
    return iter(TRANSFERS[i.op].needs_of_chip(i, chip) if chip else ())


def instruction_requirements(i: Instruction, step: Step) -> Iterator[Requirement]:
    """All of `instruction_limits` for one instruction of a step: that the chip has it, and its documented limits."""
    yield from chip_requirements(i, step.trace.frame.chip)
    yield from limit_requirements(i, step.kernel.equal_broadcast)


def missing_instruction(host: Evaluation) -> str | None:
    """For a single case: what the first step of the first core issues that the chip lacks, with its place."""
    chip = host.frame.chip
    for kernel in kernels_of(host) if chip and chip.lacks else ():
        for i in next(evaluate_step(host, kernel, 0, 0)).instructions or ():
            for need in chip_requirements(i, chip):
                if not need.holds:
                    return f"{i.op} at {i.expr.span}: {need.says}"
    return None
