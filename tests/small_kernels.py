"""One small kernel that computes, in many variants, each with the faults that it has."""

from random_packs import pack_of

from brcrules import Case

# Each of 2 cores takes 3 rows of a [6, 20] output; y is one row.
TOP = {"z": 'output(float32, formula="max(x0, x1)")', "w": "workspace(float16, 40)"}
PARTS = {
    "a": "slot(64, copies=2)",
    "b": "slot(128)",
    "t": "slot(256)",
    "r": "slot(96, copies=2)",
    "load_x": "copy_in(a, x, row * 20, 20)",
    "load_y": "copy_in(b, y, 0, 20)",
    "work": 'compute(t, float16, "max", [a, b], 20)',
    "widen": "cast(r, float32, t, float16, 20)",
    "write": "copy_out(r, z, row * 20, 20)",
}
CASE = Case.of([[6, 20], [20]])
BOUNDS, ONCE, READS, LIMITS = "accesses_in_bounds", "written_once", "reads_match_broadcast", "instruction_limits"
VALUES, INDEX = "values_match", "indices_in_range"


def pack_with(extra="", top="", **changes):
    top += "".join(f"{name} = {changes.pop(name, text)}\n" for name, text in TOP.items())
    parts = {"cores": "2", "steps": "3", "row": "core * 3 + step", **PARTS, **changes}
    body = "".join(f"    {name} = {text}\n" for name, text in parts.items())
    kernel = f"@kernel\ndef k(core, step):\n{body}{extra}\n    return load_x, load_y, work, widen, write\n"
    return pack_of(f"x = inputs[0]\ny = inputs[1]\n{top}{kernel}")


def larger(sources, amount="20", slot="t", dtype="float16"):
    return f'compute({slot}, {dtype}, "max", [{sources}], {amount})'


ONCE_ONLY = "copy_in(b, y, 0, 20) if step == 0 else skip"
THROUGH_W = "[copy_in(t, y, 0, 20), copy_out(t, w, {}, 20), copy_in(b, w, {}, 20)]"
MASKED = '[{}, compute(b[64], float16, "lt", [a, a], 20), compute(t, float16, "select", [{}, t, t], 20)]'
CASES = [
    ({}, set()),
    # Counts and widths.
    ({"work": larger("a, b", "32")}, set()),
    ({"work": larger("a, b", "33")}, {BOUNDS}),
    ({"work": larger("a, b", "19")}, {READS}),
    ({"work": larger("a, b", "-1")}, {LIMITS, READS}),
    ({"work": larger("a, b", "10", dtype="float32")}, {READS}),
    ({"r": "slot(64)"}, {BOUNDS, READS}),
    ({"widen": "cast(r, float16, t, float16, 20)"}, {READS}),
    ({"widen": "cast(r, int32, t, float16, 20)"}, {VALUES}),
    ({"work": larger("a, b", "mask=20, repeat=1")}, set()),
    ({"work": larger("a, b", "mask=10, repeat=2")}, {BOUNDS, READS}),
    ({"work": larger("a, b", "mask=20, repeat=0")}, {READS}),
    ({"work": f"[{larger('a, b')}, {larger('b, b', 'mask=1, repeat=256', 'b')}]", "b": "slot(65536)"}, {LIMITS}),
    ({"work": f"[{larger('a, b')}, {larger('b, b', 'mask=128, repeat=255', 'b')}]", "b": "slot(65536)"}, set()),
    ({"widen": "cast(r, float32, t, float16, mask=64, repeat=1)", "r": "slot(512)"}, set()),
    ({"widen": "cast(r, float32, t, float16, mask=65, repeat=1)", "r": "slot(512)"}, {LIMITS}),
    ({"work": larger("a, b", "20, mask=20")}, {INDEX}),
    ({"work": larger("a")}, {INDEX}),
    # What a value comes from.
    ({"work": larger("a, a")}, {READS}),
    ({"work": larger("a, constant(2)")}, {READS}),
    ({"work": 'compute(t, float16, "add", [a, b], 20)'}, {VALUES}),
    ({"work": f"[{larger('a, constant(-3, 2)')}, {larger('t, b')}]"}, set()),
    ({"work": f"[{larger('a, constant(1, 2)')}, {larger('t, b')}]"}, {VALUES}),
    ({"work": larger("a, element(y, 3)")}, {READS}),
    ({"z": 'output(float32, of=[x], formula="x0")', "work": larger("a, a")}, set()),
    ({"z": 'output(float32, of=[x], formula="x0")'}, {READS}),
    ({"work": MASKED.format(larger("a, b"), "b[64]"), "b": "slot(128)"}, set()),
    ({"work": MASKED.format(larger("a, b"), "b")}, {READS}),
    # A skipped load.
    ({"load_y": ONCE_ONLY}, set()),
    ({"load_y": ONCE_ONLY, "work": larger("a, b", slot="b"), "widen": "cast(r, float32, b, float16, 20)"}, {READS}),
    (
        {"load_y": ONCE_ONLY, "work": larger("a, b", slot="b[32]"), "widen": "cast(r, float32, b[32], float16, 20)"},
        set(),
    ),
    # Offsets and overlaps.
    ({"load_y": "copy_in(b[16], y, 0, 20)", "work": larger("a, b[8][8]")}, set()),
    ({"load_y": "copy_in(b[8], y, 0, 20)", "work": larger("a, b[8]")}, {LIMITS}),
    ({"load_y": "copy_in(b[48], y, 0, 20)", "work": larger("a, b[48]")}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b[0 - 16], y, 0, 20)"}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b[2 ** 60], y, 0, 20)"}, {BOUNDS, READS}),
    ({"load_y": "copy_in(b[16 * step], y, 0, 20)", "work": larger("a, b[16 * step]")}, set()),
    ({"load_y": "[copy_in(b, y, 0, 16), copy_in(b[16], y, 16, 4)]"}, set()),
    ({"widen": "cast(t, float32, t, float16, 20)", "write": "copy_out(t, z, row * 20, 20)"}, {LIMITS}),
    ({"widen": "cast(t[16], float32, t, float16, 20)", "write": "copy_out(t[16], z, row * 20, 20)"}, set()),
    ({"load_y": "copy_in(t[16], y, 0, 20)", "work": larger("a, t[16]")}, {LIMITS}),
    # Rows.
    ({"load_y": "copy_in(b, y, 0, 10, rows=2)"}, {READS}),
    (
        {
            "load_y": "copy_in(b, y, 0, 10, rows=2)",
            "work": larger("a, pick(b, [i // 10 * 16 + i % 10 for i in range(20)])"),
        },
        set(),
    ),
    ({"load_y": "copy_in(b, y, 0, 20, rows=2, gm_gap=-20)", "work": larger("a, b[32]")}, set()),
    ({"load_y": "copy_in(b, y, 0, 20, rows=2, gm_gap=-20, ub_gap=1)"}, {BOUNDS}),
    ({"load_y": "copy_in(b, y, 0, 20, rows=2, gm_gap=-21)"}, {BOUNDS, LIMITS}),
    ({"load_y": "copy_in(b, y, 0, 20, rows=4096, gm_gap=-20)", "b": "slot(64 * 4096)"}, {LIMITS, "fits_chip"}),
    ({"write": "[copy_out(r, z, row * 20, 8, rows=2), copy_out(r[16], z, row * 20 + 16, 4)]"}, set()),
    ({"write": "[copy_out(r, z, row * 20, 4, rows=3, gm_gap=4), copy_out(r[4], z, row * 20 + 4, 4, 2, 4)]"}, {LIMITS}),
    ({"write": "copy_out(r, z, row * 20, 4, rows=3, gm_gap=4)"}, {ONCE}),
    ({"write": "copy_out(r, z, row * 20, 10, rows=2)"}, {BOUNDS, READS}),
    # Gathers.
    ({"load_x": "gather(a, x, [row * 20 + i for i in range(20)])"}, set()),
    ({"load_y": "gather(b, y, [19 - i for i in range(19, -1, -1)])"}, set()),
    ({"load_y": "gather(b, y, [i + int(row == 4 and i == 19) for i in range(20)])"}, {BOUNDS, READS}),
    (
        {"load_y": "gather(b, y, [i + 0 // (i + row - 23 + 2 * int(i < 19) * 20) for i in range(20)])"},
        {"no_division_by_zero", "no_negative_division"},
    ),
    ({"load_y": "[copy_in(t, y, 0, 20), gather(b, y, [i for i in range(20)], source=t)]"}, set()),
    ({"load_y": "[copy_in(t, y, 0, 20), gather(b, x, [i for i in range(20)], source=t)]"}, {READS}),
    ({"load_y": "[copy_in(b, y, 0, 20), gather(b, float16, [i for i in range(20)], source=b)]"}, {LIMITS}),
    ({"load_y": "gather(b, y, [0 for i in range(2 ** 40)])"}, {INDEX}),
    ({"work": larger("a, pick(y, [i for i in range(19)])")}, {INDEX}),
    # Outputs and the workspace.
    ({"write": "copy_out(r, z, row * 20, 19)"}, {ONCE}),
    ({"write": "copy_out(r, out, row * 20, 20)"}, {INDEX}),
    ({"write": "store(r, z, row * 20, 20, [a, b])"}, set()),
    ({"w": 'output(bool, formula="x0 < x1")'}, {ONCE}),
    ({"load_y": THROUGH_W.format("core * 20", "core * 20")}, set()),
    ({"load_y": THROUGH_W.format("0", "0")}, {ONCE}),
    ({"load_y": THROUGH_W.format("core * 20", "0")}, {READS}),
    ({"load_y": THROUGH_W.format("core * 21", "core * 21")}, {BOUNDS, READS}),
    ({"extra": "    @invariant\n    def early():\n        return row < 6"}, set()),
    ({"extra": "    @invariant(when=core == 1)\n    def early():\n        return step != 1"}, {"early"}),
]
