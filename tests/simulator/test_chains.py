"""Random chains of transfers on the simulator, and on a plain model of the manual that moves one bit at a time.

The model shares nothing with the moves that the simulator and the prover read, so it tests those too.
"""

import random

import numpy as np
from random_packs import pack_of

from brcrules import Case
from brcrules.evaluate.row import plan_and_trace
from brcrules.evaluate.step import evaluate_step
from brcrules.language.instructions import IN_BOUNDS, bound_requirements
from brcrules.simulator.findings import Violations
from brcrules.simulator.machine import Machine
from brcrules.simulator.memory import SOUND, inputs_in

DTYPES = {16: "float16", 32: "float32"}
INPUTS, ELEMENTS, BYTES = [16, 32, 16], 24, 128
CASE = Case.of([[ELEMENTS]] * 3, [DTYPES[width] for width in INPUTS])
HEAD = f"""
y16 = output(float16)
y32 = output(float32)
@kernel
def k(core, step):
    cores = 1
    steps = 1
    a = slot({BYTES})
    b = slot({BYTES})
    return """


class Bits:
    """Each bit of UB is (width, origins), or None for garbage. Origins are pairs of an input and an offset."""

    def __init__(self):
        self.held, self.overran = {}, False

    def get(self, slot, width, at):
        self.overran |= (at + 1) * width > 8 * BYTES
        found = {self.held.get((slot, at * width + k)) for k in range(width)}
        held = found.pop() if len(found) == 1 else None
        return held[1] if held and held[0] == width else None

    def put(self, slot, width, values):
        for at, origins in values:
            self.overran |= (at + 1) * width > 8 * BYTES
            if (at + 1) * width <= 8 * BYTES:
                held = None if origins is None else (width, origins)
                self.held.update({(slot, at * width + k): held for k in range(width)})

    def of_input(self, index, offset):
        self.overran |= offset >= ELEMENTS
        return frozenset([(index, offset)]) if offset < ELEMENTS else None


def joined(*sources):
    if None in sources:
        return None
    union = frozenset().union(*sources)
    return union if len(dict(union)) == len(union) else None


def random_transfer(rng, model, loading):
    """Its text. The model has carried it out."""
    kind = (
        "copy_in"
        if loading
        else rng.choice(["copy_in", "gather", "pick", "add", "add", "cast", "lt", "select", "complex"])
    )
    index, count = rng.randrange(3), rng.choice([1, 5, 8, 12, 20])
    width = INPUTS[index]
    (to, at), (left, i), (right, j) = ((rng.choice("ab"), rng.choice([0, 0, 0, 16])) for _ in range(3))
    if kind == "copy_in":
        start, rows, gap, blocks = (
            rng.choice([0, 0, 2]),
            rng.choice([1, 1, 2]),
            rng.choice([0, 3, -1]),
            rng.randrange(2),
        )
        padded = count + -count % (256 // width)
        for row in range(rows):
            first = at + row * (padded + blocks * 256 // width)
            data = [model.of_input(index, start + row * (count + gap) + k) for k in range(count)]
            model.put(to, width, enumerate(data + [None] * (padded - count), first))
        return f"copy_in({to}[{at}], inputs[{index}], {start}, {count}, {rows}, {gap}, {blocks})"
    if kind == "gather":
        model.put(to, width, [(at + k, model.of_input(index, k * 3 % 7 * 4)) for k in range(count)])
        return f"gather({to}[{at}], inputs[{index}], [k * 3 % 7 * 4 for k in range({count})])"
    if kind == "pick":
        model.put(to, width, [(at + k, model.get(left, width, i + k // 2)) for k in range(count)])
        return f"gather({to}[{at}], {DTYPES[width]}, [k // 2 for k in range({count})], {left}[{i}])"
    if kind == "cast":
        model.put(to, 48 - width, [(at + k, model.get(left, width, i + k)) for k in range(count)])
        return f"cast({to}[{at}], {DTYPES[48 - width]}, {left}[{i}], {DTYPES[width]}, {count})"
    if kind == "select":
        pairs = [(at + k, joined(model.get(left, 1, 8 * i + k), model.get(right, width, j + k))) for k in range(count)]
        model.put(to, width, pairs)
        return f'compute({to}[{at}], {DTYPES[width]}, "select", [{left}[{i}], {right}[{j}], constant(0)], {count})'
    values = [joined(model.get(left, width, i + k), model.get(right, width, j + k)) for k in range(count)]
    model.put(
        to, {"add": width, "lt": 1, "complex": 2 * width}[kind], enumerate(values, at * 8 if kind == "lt" else at)
    )
    return f'compute({to}[{at}], {DTYPES[width]}, "{kind}", [{left}[{i}], {right}[{j}]], {count})'


def origins_of(held, at):
    made = int(np.broadcast_to(held.made, ELEMENTS)[at])
    pairs = ((k, int(np.broadcast_to(held.origins[k], ELEMENTS)[at])) for k in inputs_in(made))
    return frozenset(pairs) if made >= SOUND else None


def test_contents_and_bounds_agree():
    rng, sizes = random.Random(0), []
    for _ in range(80):
        model, texts, expected = Bits(), [], []
        for number in range(12):
            model.overran = False
            texts.append(random_transfer(rng, model, loading=number < 3))
            expected.append((model.overran, None))
            slot, width = rng.choice("ab"), rng.choice([16, 32])
            texts.append(f"copy_out({slot}, y{width}, 0, {ELEMENTS})")
            expected.append((False, [model.get(slot, width, k) for k in range(ELEMENTS)]))
        _, host = plan_and_trace(pack_of(HEAD + ", ".join(texts)), CASE)
        (step,) = evaluate_step(host, host.pack.kernels[0], 0, 0)
        machine = Machine(host.frame.inputs, 0, "copy", Violations())
        for i, text, (overran, contents) in zip(step.instructions, texts, expected, strict=True):
            machine.findings = Violations()
            stored = machine.run(i)
            in_bounds = all(need.holds for need in bound_requirements(i, 0))
            assert (IN_BOUNDS in machine.findings) == overran == (not in_bounds), text
            if contents:
                assert [origins_of(stored.sources[0][1], k) for k in range(ELEMENTS)] == contents, texts
                sizes += [len(origins) for origins in contents if origins]
    assert sizes.count(1) > 500 and sizes.count(2) > 10
