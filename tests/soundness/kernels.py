"""Random kernels. Each is right as it stands, with marks such as `@offset@` where a slip can go in."""

import re

from .grammar import SEARCHES
from .hosts import begin

# How the tiles are dealt: the cores, one core's steps, and the tile of a step.
ORDERS = [
    ("cdiv(tiles, share)", "min(share, tiles - core * share)", "core * share + step"),
    ("min(tiles, 2)", "cdiv(tiles - core, min(tiles, 2))", "step * min(tiles, 2) + core"),
    ("1", "tiles", "step"),
    ("tiles", "1", "core"),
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
"""
AXES = ["0", "out.rank - 1", "first((k for k in axes if out.dims[k] > 2), default=0)"]
# Transfers that fill `slots[x]`, each with where it is right.
LOADS = [
    ("copy_in(slots[x], x, start_in(x)@offset@, length@length@)", "dense(x)"),
    ("duplicate(slots[x], x, start_in(x)@offset@, length@length@)", "single(x)"),
    (
        "[copy_in(spare, x, start_in(x), length@length@), "
        "ub_copy(slots[x], x, spare, up(length, 32 // x.size)@copied@)]",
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
SCRATCH = [
    "[slot(32) for x in inputs if {B}]",
    "[slot(32 * x.size, copies=COPIES) for x in inputs if x.numel == 1]",
    "[slot(32 * k) for k in range({K})]",
    "slot(32 * {K}, copies={K})",
]
MARK = re.compile(r"@\w+@")


def random_kernel(rng):
    draft = begin(rng, ["drop_ones=True, merge=True", "drop_ones=True"], parameters=False)
    flat, (cores, steps, number) = rng.random() < 0.5, rng.choice(ORDERS)
    copies, equal = rng.choice([1, 1, 2]), rng.choice(["copy", "garbage"])
    draft.lines.append(f"tile = {rng.choice([1, 2, 2, 3])}\nshare = {rng.choice(['2', '3', 'cdiv(tiles + 1, 2)'])}")
    draft.lines.append("nothing = reject(when=out.numel == 0)")
    draft.lines.append(FLAT if flat else BOXES.replace("AXIS", rng.choice(AXES)))
    options = [f'equal_broadcast="{equal}"', *(["allowance=8"] if rng.random() < 0.15 else [])]
    if rng.random() < 0.15:
        options.append("when=out.numel@applies@ != 1")
        draft.lines.append(_FOR_ONE_ELEMENT)
    lines = [
        f"@kernel({', '.join(options)})\ndef main(core, step):",
        f"    cores = {cores}@cores@\n    steps = {steps}@steps@\n    number = {number}@number@",
        f"    slots = [slot(most * x.size@bytes@, copies={copies}) for x in inputs]",
        "    spare = slot(most * out.size@bytes@)\n    result = slot(most * out.size@bytes@)",
        (FLAT_STEP if flat else BOX_STEP).strip("\n"),
        *_loads(rng, copies, equal),
    ]
    if rng.random() < 0.5:
        lines.append("    scratch = " + draft.fill(rng.choice(SCRATCH).replace("COPIES", str(copies)), 1))
        draft.lines.append("used: i64 = ub_bytes")
        draft.fields["used"] = "N"
    # Whatever this is, it is known at each step, so that a slip can be made to depend on it.
    form = rng.choice(["{I}", "{N}", rng.choice(SEARCHES)])
    lines.append("    probe = " + draft.fill(form, 2, **rng.choice([{}, {"core": "N", "step": "N"}])))
    operand = rng.choice(["slots[x]", "slots[x]", "element(x, start_in(x)@offset@) if single(x) else slots[x]"])
    lines.append(f"    write = store(result, out, at@offset@, length@length@, [{operand} for x in inputs])")
    order = rng.choice(["load, write", "[load[x] for x in reversed(inputs)] + [write]", "[[load], skip, [write]]"])
    draft.lines.append("\n".join([*lines, f"    return {order}"]))
    return draft


_FOR_ONE_ELEMENT = """
@kernel(when=out.numel == 1)
def lone(core, step):
    cores = 1
    steps = 1
    result = slot(32)
    return store(result, out, 0, 1, [element(x) for x in inputs])
"""


def _loads(rng, copies, equal):
    yield "    @table(each=inputs)\n    def load(x):"
    if rng.random() < 0.3:  # an input that every tile needs the same part of
        kept = "x.numel == 1"
        yield f"        first_time = rule(duplicate(slots[x], x, 0, most), when={kept} and step@kept@ < {copies})"
        yield f"        kept = rule(skip, when={kept})"
    for number, (transfer, when) in enumerate(rng.sample(LOADS, rng.randint(0, 2))):
        when = when.replace("EXPANDS", "0@expands@ == 0" if equal == "copy" else "shape_in(x) != extents")
        yield f"        load{number} = rule({transfer}, when={when})"
    yield f"        strided = rule({NDDMA.replace('LOOPS', rng.choice('001'))})"
