"""Random kernels, with marks such as `@offset@` where a slip can go in.

Most are right as they stand. Some orders of the tiles, and some skipped loads, are right only for some shapes.
"""

import re

from .computing import MORE_LOADS, computed_write
from .grammar import SEARCHES
from .hosts import begin

# How the tiles are dealt: the cores, one core's steps, and the turn of a step. A turn past the last tile is idle.
DEALS = [
    ("cdiv(tiles, share)", "min(share, tiles - core * share)", "core * share + step"),
    ("cdiv(tiles, share)", "share", "core * share + step"),
    ("3", "min(cdiv(tiles, 3), tiles - core * cdiv(tiles, 3))", "core * cdiv(tiles, 3) + step"),
    ("min(tiles, 2)", "cdiv(tiles - core, min(tiles, 2))", "step * min(tiles, 2) + core"),
    ("2", "cdiv(tiles, 2)", "step * 2 + core"),
    ("2", "tiles // 2 + int(core < tiles % 2)", "core * (tiles // 2) + min(core, tiles % 2) + step"),
    ("1", "tiles", "step"),
    ("tiles", "1", "core"),
]
# The tile of a turn, and the counts of tiles for which no tile is left out.
ORDERS = [
    *[("turn", "True")] * 6,
    ("tiles - 1 - min(turn, tiles - 1)", "True"),
    ("(turn + 1) % tiles", "True"),
    ("turn % 2 * (tiles // 2) + turn // 2", "tiles % 2 == 0"),
    ("turn + 1 - turn % 2 * 2", "tiles % 2 == 0"),
    ("turn * 2 % tiles", "tiles % 2 == 1"),
]
FLAT = """
alike = assume(all(x.dims == out.dims or x.numel == 1 for x in inputs))
tiles = cdiv(out.numel, tile)
most = tile
"""
FLAT_STEP = """
    at = number * tile
    length = min(tile, out.numel - at)
    extents = [length]
    def start_in(x):
        return 0 if x.numel == 1 else at
    def strides_in(x):
        return [0 if x.numel == 1 else 1]
    def shape_in(x):
        return [1 if x.numel == 1 else length]
    def dense(x):
        return x.dims == out.dims
    def single(x):
        return x.numel == 1
    def same_for_all(x):
        return x.numel == 1
"""
BOXES = """
cut = AXIS
outer = cdiv(out.dims[cut], tile)
tiles = prod(out.dims[:cut]) * outer
most = tile * prod(out.dims[cut + 1 :])
"""
BOX_STEP = """
    index = unravel(number, out.dims[:cut] + [outer])
    corner = index[:-1] + [index[-1] * tile]
    rows = min(tile, out.dims[cut] - corner[-1])
    extents = [rows] + out.dims[cut + 1 :]
    at = offset(out, corner)
    length = prod(extents)
    def start_in(x):
        return offset(x, corner)
    def strides_in(x):
        return x.strides[cut:]
    def shape_in(x):
        return [1 if x.broadcast[cut] else rows] + x.dims[cut + 1 :]
    def dense(x):
        return not any(x.broadcast[cut:])
    def single(x):
        return all(n == 1 for n in x.dims[cut:])
    def same_for_all(x):
        return all(n == 1 for n in x.dims[: cut + 1])
"""
# Each element has a store of its own, so a step has several.
ELEMENT_STEP = """
    def one(at):
        reads = [element(x, offset(x, unravel(at, out.dims))@offset@) for x in inputs]
        return store(result, out, at@offset@, 1@length@, reads) if 0 <= at < out.numel@guard@ else skip
    work = [[one(PLACE) for part in PARTS]]
"""
AXES = ["0", "len(axes) - 1", "first((k for k in axes if out.dims[k] > 2), default=0)"]
# Transfers that fill `slots[x]`, each with where it is right.
LOADS = [
    ("copy_in(slots[x], x, start_in(x)@offset@, length@length@)", "dense(x)"),
    ("duplicate(slots[x], x, start_in(x)@offset@, length@length@)", "single(x)"),
    (
        "[copy_in(spare, x, start_in(x), length@length@), "
        "ub_copy(slots[x], x, spare, up(max(length, 0), 32 // x.size)@copied@)]",
        "dense(x)",
    ),
    (
        "[copy_in(spare, x, start_in(x)@offset@, prod(shape_in(x))@length@), "
        "broadcast(slots[x], x, spare, [n@source@ for n in shape_in(x)], extents)]",
        "EXPANDS",
    ),
]
NDDMA = (
    "nddma(slots[x], x, start_in(x)@offset@, [n@extent@ for n in extents], [s@stride@ for s in strides_in(x)], "
    "[s@stride@ for s in strides(extents)], loops=LOOPS)"
)
# Wrong where `held` has two copies.
LOADED_ONCE = (
    "[copy_in(held[x], x, 0, x.numel@length@) if step@kept@ == 0 else skip, "
    "gather(slots[x], x, [offset(x, unravel(at + i, out.dims))@offset@ for i in range(length)], held[x])]"
)
SCRATCH = [
    "[slot(32) for x in inputs if {B}]",
    "[slot(32 * x.size, copies=2) for x in inputs if x.numel == 1]",
    "[slot(32 * k) for k in range({K})]",
    "slot(32 * {K}, copies={K})",
]
FOR_ONE_ELEMENT = """
@kernel(when=out.numel == 1)
def lone(core, step):
    cores = 1
    steps = 1
    result = slot(32)
    return store(result, out, 0, 1, [element(x) for x in inputs])
"""
MARK = re.compile(r"@\w+@")


def random_kernel(rng):
    draft = begin(rng, ["drop_ones=True, merge=True", "drop_ones=True"], parameters=False)
    (cores, steps, turn), (number, sound) = rng.choice(DEALS), rng.choice(ORDERS)
    equal = rng.choice(["copy", "garbage"])
    draft.lines.append(f"tile = {rng.choice([1, 2, 2, 3])}\nshare = {rng.choice(['2', '3', 'cdiv(tiles + 1, 2)'])}")
    draft.lines.append("nothing = reject(when=out.numel == 0)")
    if sound != "True" and rng.random() < 0.7:
        draft.lines.append(f"uneven = reject(when=not {sound}{rng.choice(['', '', ' and tiles != 3'])})")
    options = [f'equal_broadcast="{equal}"', *(["allowance=8"] if rng.random() < 0.15 else [])]
    if rng.random() < 0.15:
        options.append("when=out.numel@applies@ != 1")
        draft.lines.append(FOR_ONE_ELEMENT)
    lines = [
        f"@kernel({', '.join(options)})\ndef main(core, step):",
        f"    cores = {cores}@cores@\n    steps = {steps}@steps@\n    turn = {turn}\n    number = {number}@number@",
        *(_by_elements(rng, draft) if rng.random() < 0.25 else _by_tiles(rng, draft, equal)),
    ]
    if rng.random() < 0.5:
        lines.append("    scratch = " + draft.fill(rng.choice(SCRATCH), 1))
        draft.lines.append("used: i64 = ub_bytes")
        draft.fields["used"] = "N"
    # Whatever this is, it is known at each step, so that a slip can be made to depend on it.
    form = rng.choice(["{I}", "{N}", rng.choice(SEARCHES), SEARCHES[1]])
    lines.append("    probe = " + draft.fill(form, 2, **rng.choice([{}, {"core": "N", "step": "N"}])))
    if rng.random() < 0.2:
        lines.append("    @invariant\n    def steady():\n        return 0@claim@@claim@ == 0")
    has_idle_turns = steps in ("share", "cdiv(tiles, 2)")
    draft.lines.append("\n".join([*lines, "    return work" + " if turn < tiles@guard@ else skip" * has_idle_turns]))
    return draft


def _by_elements(rng, draft):
    draft.lines.append("tiles = cdiv(out.numel, tile)")
    place = rng.choice(["number * tile + part", "part * tiles + number"])
    parts = rng.choice(["range(tile)", "reversed(range(tile))"])
    yield "    result = slot(32@bytes@)"
    yield ELEMENT_STEP.strip("\n").replace("PLACE", place).replace("PARTS", parts)


def _by_tiles(rng, draft, equal):
    flat, computes, copies = rng.random() < 0.5, rng.random() < 0.4, rng.choice([1, 1, 2])
    draft.lines.append(FLAT if flat else BOXES.replace("AXIS", rng.choice(AXES)))
    yield f"    slots = [slot(most * x.size@bytes@, copies={copies}) for x in inputs]"
    yield "    spare = slot(most * out.size@bytes@)"
    yield "    padded = slot(most * 32@bytes@)" if computes else "    result = slot(most * out.size@bytes@)"
    yield (FLAT_STEP if flat else BOX_STEP).strip("\n")
    chance = rng.random()
    if chance > 0.85:
        yield f"    held = [slot(x.numel * x.size@bytes@, copies={copies}) for x in inputs]"
    yield "    @table(each=inputs)\n    def load(x):"
    if chance > 0.85:
        yield f"        once = rule({LOADED_ONCE}, when=x.index == len(inputs) - 1)"
    if chance < 0.35:
        # Wrong where the earlier tile was shorter, and where the copy has not been filled yet.
        since = rng.choice([copies, copies, 1])
        yield f"        kept = rule(skip, when=same_for_all(x) and step@kept@ >= {since})"
    for number, (transfer, when) in enumerate(rng.sample(LOADS + MORE_LOADS * computes, rng.randint(0, 2))):
        when = when.replace("EXPANDS", "0@expands@ == 0" if equal == "copy" else "shape_in(x) != extents")
        yield f"        load{number} = rule({transfer}, when={when})"
    yield f"        strided = rule({NDDMA.replace('LOOPS', rng.choice('001'))})"
    if computes:
        yield from computed_write(rng, draft)
    else:
        operand = rng.choice(["slots[x]", "slots[x]", "element(x, start_in(x)@offset@) if single(x) else slots[x]"])
        target = rng.choice(["result"] * 7 + ["slots[0]"])
        yield f"    write = store({target}, out, at@offset@, length@length@, [{operand} for x in inputs])"
    yield "    work = " + rng.choice(["[load, write]", "[[load[x] for x in reversed(inputs)], skip, [write]]"])
