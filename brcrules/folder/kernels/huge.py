"""Runs a case that is too large for data, with addresses only.

Running every core to its end would take minutes. So the last core, which has the largest offsets, runs whole, and the
others only for their first few transfers, which shows where they start. More of them run whole only on suspicion.
Whatever is reported was seen to happen; what the cores that were cut short would have done is not judged.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...case import Shape
from ..calls import Tiling
from .bench import Bench, BenchResult, types_of
from .findings import has_faults
from .runner import Record

_FEW_ELEMENTS = 1 << 24  # up to which every core simply runs whole
# After a core has read made-up data as a scalar, these may be our doing.
_OF_ARITHMETIC = ("division_by_zero", "signed_overflow", "index_out_of_range", "crash", "hang")


def trace(bench: Bench, tiling: Tiling) -> BenchResult:
    every = range(tiling.block_dim)
    if tiling.elements <= _FEW_ELEMENTS:
        return _traced(bench, tiling, list(every))
    whole = list(every[-1:])
    outcome = _traced(bench, tiling, whole)
    for choose in (_neighbours, lambda _: list(every)):
        if has_faults(outcome.reply.findings) or not outcome.reply.complete or not _ends_short(outcome, whole):
            break
        if not set(more := choose(outcome)) <= set(whole):
            whole = sorted({*whole, *more})
            outcome = _traced(bench, tiling, whole)
    return outcome


def _traced(bench: Bench, tiling: Tiling, whole: list[int]) -> BenchResult:
    outcome = bench.trace(tiling, whole)
    findings = outcome.reply.findings
    findings[:] = [one for one in findings if not (one.get("saw_data") and one["finding"] in _OF_ARITHMETIC)]
    return outcome


def _ends_short(outcome: BenchResult, whole: list[int]) -> bool:
    """Whether the cores that ran whole have left the end of an output unwritten, and others might not write it."""
    reaches = outcome.reply.reaches
    if all(one["finished"] for one in reaches) or not all(one["finished"] for one in reaches if one["reach"] in whole):
        return False
    # Where cores take tiles in turn, any of them may have the last.
    slack = outcome.launch.cores * max(one["longest_store"] for one in reaches)
    tensors = outcome.launch.tensors
    return any(max(one["wrote"][k][1] for one in reaches) + slack < tensors[k].bytes for k in outcome.output_tensors)


def _neighbours(outcome: BenchResult) -> list[int]:
    """The core that starts furthest into the output, and the one that starts next before the last core does.

    If the last core's offset has wrapped, the second is the one that it collides with.
    """
    tensor = outcome.output_tensors[0]
    starts = sorted((one["wrote"][tensor][0], one["reach"]) for one in outcome.reply.reaches if one["wrote"][tensor][1])
    cores = [core for _, core in starts]
    last = outcome.launch.cores - 1
    return [cores[cores.index(last) - 1]] if last in cores[1:-1] else cores[-1:]


def wrong_sources(tiling: Tiling, outcome: BenchResult, out: Shape) -> Iterator[Record]:
    """For an element-wise kernel: a core that writes an element, and reads nowhere near an input's element for it."""
    call, tensor = tiling.call, outcome.output_tensors[0]
    if math.prod(tiling.out_shapes[0]) != math.prod(out):
        return
    size = types_of(call.dtypes.outputs)[0].size
    for reach in outcome.reply.reaches:
        start, end = reach["wrote"][tensor]
        for index in (start // size, end // size - 1) if start < end else ():
            position = np.unravel_index(index, out)
            for k, (shape, element) in enumerate(zip(call.shapes, types_of(call.dtypes.inputs))):
                low, high = reach["read"][k]
                # An input of which only the first element is read is a scalar in all but its shape.
                if high <= max(low, 32) or len(shape) > len(out):
                    continue
                source = 0
                for extent, at in zip(shape, position[len(out) - len(shape) :]):
                    source = source * extent + int(at) % extent
                if not low <= source * element.size < high:
                    text = (
                        f"core {reach['reach']} writes output element {index}, which needs element {source} of "
                        f"{{subject}}, but reads only its elements {low // element.size}..{high // element.size}"
                    )
                    needed = [source * element.size, (source + 1) * element.size]
                    details = {"space": "gm", "subject": k, "touched": [low, high], "allowed": needed}
                    yield {"finding": "wrong_source", "text": text, "byte": index * size, **details}
