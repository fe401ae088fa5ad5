"""Seeded, small C++ tilers that mix widths and signs, casts, shifts, arrays, loops and early returns.

Each is written twice. The twin has 128-bit integers throughout, so that where the two differ, a wrap changed something.
"""

import random
import re

TYPES = ["uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t", "int64_t"]
FIELDS = {"a": "uint32_t", "b": "int64_t", "c": "int16_t", "d": "uint64_t"}
SMALL = [1, 2, 3, 4, 5, 7, 8, 16, 31, 32]
LARGE = [100, 255, 4096, 65535, 1 << 26, (1 << 31) - 1]


class Writer:
    """A type is written `@type@`, so that the twin can replace it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.wild = self.random.random() < 0.55  # the others are mostly right, so that there is something to prove
        self.names = ["n", "rows", "cols", "cores"]
        self.assignable = []
        self.count = 0

    def type(self):
        return self.random.choice(TYPES if self.wild else TYPES[3:])

    def constant(self):
        return self.random.choice(LARGE if self.random.random() < (0.25 if self.wild else 0.03) else SMALL)

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def divisor(self):
        name = self.random.choice(self.names)
        risky = [name, f"({name} - {self.random.choice(SMALL)})"] * self.wild
        return self.random.choice([str(self.constant()), str(self.constant()), "cores", f"({name} | 1)", *risky])

    def expression(self, depth=2):
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.15:
            return pick(self.names)
        a = self.expression(depth - 1)
        b = self.expression(depth - 1) if self.random.random() < 0.5 else str(self.constant())
        unit, kind = pick([2, 4, 8, 32]), self.type()
        forms = [
            lambda: f"({a} + {b})",
            lambda: f"({a} * {self.constant()})",
            lambda: f"({a} * {pick(self.names)})",
            lambda: f"({a} / {self.divisor()})",
            lambda: f"({a} % {self.divisor()})",
            lambda: f"(({a} + cores - 1) / cores)",
            lambda: f"(({a} + {unit - 1}) & ~{unit - 1})",
            lambda: f"({a} >> {pick([1, 2, 3])})",
            lambda: f"({a} & {pick([1, 6, 15, 44])})",
            lambda: f"static_cast<@{kind}@>({a})",
            lambda: f"std::{pick(['min', 'max'])}<@{kind}@>({a}, {pick(self.names)})",
            lambda: f"({self.condition(0)} ? {a} : {b})",
        ]
        risky = [
            lambda: f"({a} - {b})",
            lambda: f"({a} - {b})",
            lambda: f"({a} << {pick([1, 4, 7, 'cores', '(cols & 7)'])})",
            lambda: f"({a} ^ {pick([1, 5, 'cores'])})",
            lambda: f"(-{a})",
        ]
        return pick(forms + risky if self.wild or self.random.random() < 0.15 else forms)()

    def condition(self, depth=1):
        pick = self.random.choice
        right = pick(self.names) if self.random.random() < 0.4 else self.constant()
        simple = f"{self.expression(depth)} {pick(['<', '<=', '>', '>=', '==', '!='])} {right}"
        if depth and self.random.random() < 0.25:
            return f"{simple} {pick(['&&', '||'])} {self.condition(0)}"
        return simple

    def declare(self, value, kind=None):
        name = self.fresh()
        line = f"@{kind or self.type()}@ {name} = {value};"
        self.names.append(name)
        self.assignable.append(name)
        return name, line

    def block(self, depth):
        kept = self.names.copy(), self.assignable.copy()
        lines = [line for _ in range(self.random.randint(1, 2)) for line in self.statement(depth - 1)]
        self.names, self.assignable = kept
        return ["{", *(f"    {line}" for line in lines), "}"]

    def statement(self, depth):
        kinds = ["declare"] * 3 + ["assign"] * 4 * bool(self.assignable) + ["leave", "array"]
        kinds += ["branch", "branch", "shrink", "halve", "repeat", "choose"] * (depth > 0)
        return getattr(self, "_" + self.random.choice(kinds))(depth)

    def _declare(self, depth):
        return [self.declare(self.expression())[1]]

    def _assign(self, depth):
        return [f"{self.random.choice(self.assignable)} {self.random.choice(['=', '=', '+='])} {self.expression()};"]

    def _leave(self, depth):
        test = self.random.choice([f"{self.expression(1)} == {self.random.choice([0, 3, 8])}", "n == 0"])
        return [f"if ({test}) return ge::GRAPH_FAILED;"]

    def _branch(self, depth):
        otherwise = ["else", *self.block(depth)] if self.random.random() < 0.5 else []
        return [f"if ({self.condition()})", *self.block(depth), *otherwise]

    def _choose(self, depth):
        cases = [line for k in (0, 2) for line in (f"case {k}:", *self.block(depth), "break;")]
        return [f"switch ({self.random.choice(self.names)} % 4) {{", *cases, "default: break;", "}"]

    def _array(self, depth):
        name, size = self.fresh(), self.random.choice([3, 4])
        items = ", ".join(f"static_cast<@int32_t@>({self.expression(1)})" for _ in range(size))
        indices = [f"{self.random.choice(self.names)} {self.random.choice(['% 3', '& 3' if self.wild else '& 1'])}"]
        indices.append(self.random.choice(["cores - 1" if self.wild else "cores / 2", "rows % 3"]))
        lines = [f"@int32_t@ {name}[{size}] = {{{items}}};", f"{name}[{indices[1]}] = {self.expression(1)};"]
        return [*lines, self.declare(f"{name}[{indices[0]}]")[1]]

    def _shrink(self, depth):
        step, bound = self.random.choice([1, 2, 8]), self.expression(1)
        kind = self.random.choice(["uint32_t", "int64_t", "uint64_t"])
        name, line = self.declare(f"n * {self.random.choice([3, 8])} + {self.random.choice(SMALL)}", kind)
        return [line, f"while ({name} > {step} && {name} * cores > {bound}) {name} -= {step};"]

    def _halve(self, depth):
        bound = self.random.choice(self.names)
        name, line = self.declare(self.random.choice(["64", "n * 4", "cols + 9"]), self.random.choice(TYPES[2:]))
        return [line, f"while ({name} > 1 && {name} > {bound}) {name} /= 2;"]

    def _repeat(self, depth):
        counter, turns = self.fresh(), self.random.choice(["3", "cores"])
        total, line = self.declare(self.random.choice(self.names))
        leave = [f"    if ({self.condition(0)}) break;"] * (self.random.random() < 0.3)
        head = f"for (@uint32_t@ {counter} = 0; {counter} < {turns}; ++{counter}) {{"
        return [line, head, f"    {total} += {counter} + {self.expression(1)};", *leave, "}"]

    def body(self):
        lines = [line for _ in range(self.random.randint(2, 5)) for line in self.statement(1)]
        recent = self.names[-4:]
        lines += [
            f"out.{name} = {self.random.choice([self.random.choice(recent), self.expression(1)])};" for name in FIELDS
        ]
        blocks = ["cores", f"std::min<@int64_t@>(cores, {self.expression(1)} + 1)", f"{self.expression(1)} % cores + 1"]
        return [*lines, f"out.blocks = {self.random.choice(blocks)};", "return ge::GRAPH_SUCCESS;"]


def tiler_source(seed, wide=False):
    """A function `Tile<seed>` or `Wide<seed>`, of the sizes and a struct `out` to fill."""
    head = (
        "(@int64_t@ n, @uint32_t@ rows, @int32_t@ cols, @uint32_t@ cores, " + ("WideOut" if wide else "Out") + "& out)"
    )
    lines = [f"static ge::graphStatus {'Wide' if wide else 'Tile'}{seed}{head}", "{"]
    text = "\n".join([*lines, *(f"    {line}" for line in Writer(seed).body()), "}\n"])
    return re.sub(r"@(\w+)@", "__int128" if wide else r"\1", text)


def host_source(seeds):
    """One host for many tilers. Its attribute picks one by its seed, or that one's twin by -1 - seed."""
    members = " ".join(f"{kind} {name};" for name, kind in FIELDS.items())
    wide_members = " ".join(f"__int128 {name};" for name in FIELDS)
    calls = "\n".join(f"        case {seed}: status = Tile{seed}(n, rows, cols, cores, out); break;" for seed in seeds)
    twins = "\n".join(f"        case {seed}: status = Wide{seed}(n, rows, cols, cores, out); break;" for seed in seeds)
    copies = " ".join(f"data->{name} = out.{name};" for name in FIELDS)
    kept = " && ".join(f"out.{name} == data->{name}" for name in FIELDS)
    return f"""#include "register/op_impl_registry.h"
struct RandomData {{ {members} }};
struct Out {{ {members} uint32_t blocks; }};
struct WideOut {{ {wide_members} __int128 blocks; }};

{"".join(tiler_source(seed, wide) for seed in seeds for wide in (False, True))}
static ge::graphStatus Twin(int which, gert::TilingContext* context, long n, long rows, long cols, int cores)
{{
    WideOut out{{}};
    ge::graphStatus status = ge::GRAPH_FAILED;
    switch (which) {{
{twins}
    }}
    auto* data = context->GetTilingData<RandomData>();
    {copies}
    context->SetBlockDim(out.blocks);
    context->SetTilingKey({kept} && out.blocks == context->GetBlockDim() ? 0 : 1);
    return status;
}}

static ge::graphStatus Tiling(gert::TilingContext* context)
{{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t which = *context->GetAttrs()->GetInt(0);
    const int64_t n = shape.GetShapeSize(), rows = shape.GetDim(0), cols = shape.GetDim(1);
    const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNum();
    if (which < 0) return Twin(-1 - which, context, n, rows, cols, cores);
    Out out{{}};
    ge::graphStatus status = ge::GRAPH_FAILED;
    switch (which) {{
{calls}
    }}
    auto* data = context->GetTilingData<RandomData>();
    {copies}
    context->SetBlockDim(out.blocks);
    return status;
}}

IMPL_OP_OPTILING(Sample).Tiling(Tiling);
"""
