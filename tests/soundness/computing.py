"""Random ways for a kernel to compute its tile from `slots` and write it out, in place of one `store`."""

# Transfers that fill `slots[x]` one element at a time or row by row, each with where it is right.
MORE_LOADS = [
    (
        "gather(slots[x], x, [offset(x, unravel(at + i, out.dims))@offset@ for i in range(length@length@)])",
        "length > 0",
    ),
    (
        "[copy_in(spare, x, start_in(x)@offset@, length), "
        "gather(slots[x], x, [i@offset@ for i in range(length)], source=spare)]",
        "dense(x) and length > 0",
    ),
    (
        "[copy_in(padded, x, start_in(x), 1, rows=length@rows@, gm_gap=0@gap@, ub_gap=0@gap@), "
        "gather(slots[x], x.dtype, [i * (32 // x.size) for i in range(length)], source=padded)]",
        "dense(x) and length > 0",
    ),
]
# How a further input `x` is added to `total`.
COMBINED = [
    '[cast(other, float32, slots[x], x.dtype, AMOUNT), compute(total, float32, "add", [total, other], AMOUNT)]',
    '[cast(other, float32, slots[x], x.dtype, AMOUNT), compute(bits, float32, "lt", [other, constant(1, 2)], AMOUNT), '
    'compute(total, float32, "select", [bits, total, constant(0)], AMOUNT)]',
    '[compute(spare, x.dtype, "copy", [element(x, start_in(x)@offset@) if single(x) else slots[x]], length), '
    'cast(other, float32, spare, x.dtype, AMOUNT), compute(total, float32, "max", [other, total], AMOUNT)]',
    '[compute(spare, x.dtype, "neg", [pick(slots[x], [i@offset@ for i in range(length)])], length), '
    'cast(other, float32, spare, x.dtype, AMOUNT), compute(total, float32, "mul", [total, other], AMOUNT)]',
]
AMOUNTS = ["length@length@", "length@length@", "up(max(length, 0), 4)@length@", "mask=length@length@, repeat=1@rows@"]
WRITES = [
    "copy_out(total, z, at@offset@, length@length@)",
    "copy_out(total, z, at@offset@, length@length@)",
    "[copy_out(total, parked, core * most@offset@, length), copy_in(other, parked, core * most@offset@, length), "
    "copy_out(other, z, at, length@length@)]",
    "[gather(padded, float32, [i // 8 for i in range(8 * length - 7)], source=total), "
    "copy_out(padded, z, at@offset@, 1, rows=length@rows@, gm_gap=0@gap@)]",
]


def computed_write(rng, draft):
    """The lines of a kernel that define `write`."""
    second = rng.random() < 0.3
    tensors = ["z = output(float32)", "parked = workspace(float32, (tiles + 3) * most)"]
    tensors += ["copied = output(inputs[0].dtype, of=inputs[:1])"] * second
    if any("def lone" in line for line in draft.lines):  # the other kernel writes `out`
        tensors = ["@section(when=out.numel != 1)\ndef several():", *(f"    {line}" for line in tensors)]
    draft.lines += tensors
    yield "    floats = slot(2048)\n    bits = slot(32@bytes@)"
    yield f"    total = floats[{rng.choice([0, 8])}@start@]\n    other = floats[{rng.choice([128, 256])}@start@]"
    steps = [
        "cast(total, float32, slots[0], inputs[0].dtype, length@length@)",
        f"[{rng.choice(COMBINED)} for x in inputs[1@operands@:]]",
        rng.choice(WRITES),
        *["copy_out(slots[0], copied, at@offset@, length@length@)"] * second,
    ]
    yield f"    write = [{', '.join(steps)}]".replace("AMOUNT", rng.choice(AMOUNTS))
