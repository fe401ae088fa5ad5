"""Random transfers on the NumPy machine and on a plain model that moves one byte at a time."""

import random
from collections import Counter
from itertools import product
from math import prod

import numpy as np

from brcrules.language.instructions import IN_BOUNDS, bound_requirements
from brcrules.language.values import Instruction, Slot, Tensor, strides_of
from brcrules.simulator.findings import Violations
from brcrules.simulator.machine import Machine
from brcrules.simulator.memory import made_of

INPUTS = [Tensor(k, (30,), (False,), 1, 0, size) for k, size in enumerate([2, 8, 2])]
OUT = Tensor(-1, (30,), (False,), 1, 0, 8)
SLOTS = [Slot("a", 64, 1), Slot("b", 128, 1), Slot("c", 32, 0)]


class Bytes:
    """Each byte of UB is (input, offset), or absent for garbage."""

    def __init__(self):
        self.held = {}

    def get(self, slot, x, at):
        found = {self.held.get((slot, at * x.size + k)) for k in range(x.size)}
        origin = found.pop() if len(found) == 1 else None
        return origin[1] if origin and origin[0] == x.index else None

    def put(self, slot, x, at, offset):
        if slot.copies and 0 <= at * x.size < slot.bytes:
            origin = (x.index, offset) if offset is not None and 0 <= offset < x.numel else None
            self.held.update({(slot, at * x.size + k): origin for k in range(x.size)})

    def run(self, i):
        x, points = i.tensor, list(product(*map(range, i.extents)))
        if i.op == "copy_in":
            moves = [(k, i.offset + k) for k in range(i.length)]
            moves += [(k, None) for k in range(i.length, i.length + -i.length % (32 // x.size)) if i.length > 0]
        elif i.op == "duplicate":
            moves = [(k, i.offset) for k in range(i.length)]
        elif i.op == "ub_copy":
            moves = [(k, self.get(i.source, x, k)) for k in range(i.length)]
        elif i.op == "broadcast":
            strides = [s if n > 1 else 0 for n, s in zip(i.src_dims, strides_of(i.src_dims))]
            moves = [(k, self.get(i.source, x, dot(point, strides))) for k, point in enumerate(points)]
        else:
            hits = Counter(dot(point, i.dst_strides) for point in points)
            moves = [(dot(point, i.dst_strides), i.offset + dot(point, i.src_strides)) for point in points]
            moves = [(at, offset if hits[at] == 1 else None) for at, offset in moves]
        for at, offset in moves:
            self.put(i.slot, x, at, offset)


def dot(a, b):
    return sum(map(prod, zip(a, b)))


def random_instruction(rng):
    op = rng.choice(["copy_in", "duplicate", "ub_copy", "broadcast", "nddma", "nddma"])
    extents = tuple(rng.choice([0, 1, 2, 2, 3, 3, 5]) for _ in range(rng.randint(1, 3)))
    parts = {"offset": rng.choice([0, 0, 0, 3, 25, 40, -2]), "length": rng.randint(-1, 40)}
    if op in ("ub_copy", "broadcast"):
        parts.update(source=rng.choice(SLOTS), extents=extents, src_dims=tuple(rng.choice([1, n]) for n in extents))
    elif op == "nddma":
        src, dst = (tuple(rng.choice([0, 1, 1, 2, 4, 7, -1]) for _ in extents) for _ in range(2))
        parts.update(extents=extents, src_strides=src, dst_strides=rng.choice([dst, strides_of(extents)]))
    return Instruction(op, type("Place", (), {"span": ""}), rng.choice(SLOTS), rng.choice(INPUTS), **parts)


def test_contents_and_bounds_agree():
    rng, valid = random.Random(0), 0
    for _ in range(150):
        machine, model = Machine(INPUTS, 0, "copy", Violations(), None), Bytes()
        for _ in range(8):
            i, machine.findings = random_instruction(rng), Violations()
            machine.run(i)
            model.run(i)
            assert (IN_BOUNDS in machine.findings) != all(need.holds for need in bound_requirements(i, 0)), i
            if rng.random() < 0.5:
                parts = {"length": 30, "operands": (i.slot,) * 3, "reads": tuple(INPUTS)}
                stored = machine.run(Instruction("store", i.expr, Slot("r", 256, 1), OUT, **parts))
                for x, (_, held) in zip(INPUTS, stored.sources):
                    operand = np.where(held.made == made_of(x.index), held.origins.get(x.index, 0), [-1] * 30)
                    assert [n if n >= 0 else None for n in operand.tolist()] == [
                        model.get(i.slot, x, k) for k in range(30)
                    ], i
                    valid += (operand >= 0).sum()
    assert valid > 500
