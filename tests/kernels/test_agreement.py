"""The runtime and the packs' simulator say the same of seeded random transfers, sound and broken."""

import random
from collections import Counter
from math import prod

import numpy as np
import pytest
from support import write_pack

from brcrules import Case, load, simulate
from brcrules.folder.kernels.elements import ELEMENT_TYPES
from brcrules.folder.kernels.findings import KINDS
from brcrules.folder.kernels.inputs import InputRows

BOUNDS, READS, LIMITS = "accesses_in_bounds", "reads_match_broadcast", "instruction_limits"
# The words are the form, the slot's bytes, the offset and the rank, then three lists of five, outermost axis first.
KERNEL = """
    const int64_t form = t.words[0], offset = t.words[2], rank = t.words[3];
    const int64_t *extents = t.words + 4, *from = t.words + 9, *to = t.words + 14;
    TBuf<> a, staged;
    pipe.InitBuffer(a, t.words[1]);
    pipe.InitBuffer(staged, 8192);
    uint32_t dstShape[5], srcShape[5], staging = 1;
    NdDmaLoopInfo<5> loops{{}, {}, {1, 1, 1, 1, 1}, {}, {}};
    for (int k = 0; k < rank; ++k) {
        loops.loopSize[rank - 1 - k] = dstShape[k] = extents[k];
        loops.loopSrcStride[rank - 1 - k] = srcShape[k] = from[k];
        loops.loopDstStride[rank - 1 - k] = to[k];
        staging *= from[k];
    }
    for (int k = rank; k < 5; ++k) loops.loopDstStride[k] = to[0];
    if (form == 0) {
        DataCopy<T, 5>(a.Get<T>(), x[offset], {loops, 0});
    } else {
        BroadcastTiling planned;
        DataCopyPad(staged.Get<T>(), x[offset], {1, staging * sizeof(T), 0, 0, 0}, {});
        GetBroadcastTilingInfo<T>(rank, dstShape, srcShape, false, planned);
        Broadcast(a.Get<T>(), staged.Get<T>(), dstShape, srcShape, &planned);
    }
    DataCopyPad(z, a.Get<T>(), {1, t.total * sizeof(T), 0, 0, 0});
"""
PACK = """
    x = inputs[0]
    y = inputs[1]
    @kernel
    def k(core, step):
        cores = 1
        steps = 1
        a = slot({slot})
        b = slot(8192)
        staged = slot(8192)
        result = slot(8192)
        return {load}, copy_in(b, y, 0, {total}), store(result, out, 0, {total}, [a, b])
"""


def dense(shape):
    return [prod(shape[k + 1 :]) for k in range(len(shape))]


def transfer(chance, form):
    """A sound way to bring an input to the output's shape, and then in two cases of three one number changed."""
    out = [chance.randint(2, 4) for _ in range(chance.randint(1, 5))]
    shape = [chance.choice([1, extent]) for extent in out]
    shape[chance.randrange(len(out))] = 1
    strides = [stride * (extent > 1) for extent, stride in zip(shape, dense(shape))]
    numbers = {"slot": [4 * prod(out)], "offset": [0], "extents": list(out), "from": list(shape if form else strides)}
    numbers |= {} if form else {"to": dense(out)}
    if chance.random() < 2 / 3:
        name = chance.choice(list(numbers))
        at = chance.randrange(len(numbers[name]))
        changes = {"slot": [-32], "from": [1, 2], "to": [-1, 1, 1 << 20]}.get(name, [-1, 1])
        numbers[name][at] = max(numbers[name][at] + chance.choice(changes), -1 if name == "offset" else 1)
    return shape, out, numbers


def by_the_simulator(tmp_path, form, shape, out, numbers):
    offset, extents, source = numbers["offset"][0], numbers["extents"], numbers["from"]
    if form:
        fill = f"copy_in(staged, x, {offset}, {prod(source)}), broadcast(a, x, staged, {source}, {extents})"
    else:
        fill = f"nddma(a, x, {offset}, {extents}, {source}, {numbers['to']})"
    pack = load(write_pack(tmp_path, PACK.format(slot=numbers["slot"][0], load=fill, total=prod(out))))
    return {violation.name for violation in simulate(pack, Case.of([shape, out], "float32")).violations}


def by_the_runtime(built, form, shape, out, numbers):
    lists = [(numbers.get(name, []) + [0] * 5)[:5] for name in ("extents", "from", "to")]
    words = [form, *numbers["slot"], *numbers["offset"], len(out), *lists[0], *lists[1], *lists[2]]
    single, x = ELEMENT_TYPES["float32"], np.arange(prod(shape))
    rows = InputRows([single] * 2, {0: x}, tame=False)
    outcome = built.bench.run(built.plan(tuple(shape), tuple(out), cores=1, words=words), rows)
    kinds = {finding["finding"] for finding in outcome.reply.findings} - {"equal_broadcast"}
    right = (single.decode(outcome.outputs[0]) == np.broadcast_to(x.reshape(shape), out).ravel()).all()
    return {KINDS[kind].claim for kind in kinds} | (set() if right else {READS})


@pytest.mark.parametrize("form", [0, 1], ids=["nddma", "broadcast"])
def test_both_give_the_same_verdict(kernel, tmp_path, form):
    built, chance, seen = kernel(KERNEL, soc="950PR_9589"), random.Random(form), Counter()
    for _ in range(120):
        case = transfer(chance, form)
        verdicts = by_the_simulator(tmp_path, form, *case), by_the_runtime(built, form, *case)
        # What follows a broken limit or an overrun is not defined, so only the first of these that holds must agree.
        firsts = [next((claim for claim in (LIMITS, BOUNDS, READS) if claim in found), "") for found in verdicts]
        assert firsts[0] == firsts[1], (case, verdicts)
        seen[firsts[0]] += 1
    assert min(seen[claim] for claim in ("", LIMITS, BOUNDS, READS)) >= 2, seen


def test_equal_shapes_are_a_copy_unless_strict(kernel):
    words = [1, 64, 0, 1, 16, 0, 0, 0, 0, 16]
    settings = {"soc": "950PR_9589", "golden": "numpy:fmax"}
    body = KERNEL + "for (int k = 0; k < t.total; ++k) if (y(k) > z(k)) z(k) = y.GetValue(k);"
    for strict, wanted in ((False, set()), (True, {"equal_broadcast", "wrong_value"})):
        faults = kernel(body, strict=strict, **settings).run(16, words=words).faults
        assert "equal_broadcast" in {fault.kind for fault in faults}
        assert {fault.kind for fault in faults if fault.severity == "fault"} - {
            "rewritten",
            "undefined_output",
        } == wanted


@pytest.mark.parametrize(("form", "lacks"), [(0, "NDDMA"), (1, "Broadcast with shapes given at run time")])
def test_the_910b_refuses_them(kernel, form, lacks):
    faults = kernel(KERNEL).run(8, words=[form, 64, 0, 1, 8, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]).faults
    assert f"this chip does not have {lacks}" in [fault.message for fault in faults if fault.claim == LIMITS]
