"""Random well-typed packs and random cases. Each function takes a `random.Random`, so a seed gives them back."""

import tempfile
from pathlib import Path

from brcrules import Case, load
from brcrules.dtypes import DTYPES

_HEAD = """
small = param(2, within=(0, 4))
wide = param(64, within=(-3, 1024))
switch = param(False, within=(False, True))
def twice(n):
    return n + n
@record
def parts(n, m):
    rest = n - whole * m
    whole = n // m
"""

# I integer, B condition, L list of integers, T tensor, K small integer. {v} is a new variable: `:i` and `:t`
# after a letter make it usable there as an integer or a tensor.
_FORMS = {
    "I": [
        *("({I} + {I})", "({I} - {I})", "({I} * {I})", "({I} // {I})", "({I} % {I})", "cdiv({I}, {I})", "(-{I})"),
        *("min({I}, {I})", "max({I}, {I}, {I})", "abs({I})", "clamp({I}, {I}, {I})", "down({I}, {I})", "up({I}, {I})"),
        *("({I} << {K})", "({I} >> {K})", "({I} ** {K})", "int({B})", "i32({I})", "u8({I})", "({I} if {B} else {I})"),
        *("{L}[{K}]", "{L}[-1]", "len({L})", "sum({L})", "prod({L})", "min({L})", "max({L}, default={I})"),
        *("twice({I})", "parts({I}, {I}).rest", "fields(a={I}, b={B}).a", "offset({T}, {L})"),
        "sum({I:i} for {v} in {L} if {B:i})",
        "prod({I:t} for {v} in inputs if {B:t})",
        "max(({I:i} for {v} in axes if {B:i}), default={I})",
        "first({I:i} for {v} in {L} if {B:i})",
        "last(({I:t} for {v} in inputs if {B:t}), default={I})",
        "first(({I:i} for {v} in range({K}, min({I}, 40)) if {B:i}), default={I})",
        "last({v} for {v} in range(min({I}, 60), 0, -3) if {B:i})",
    ],
    "B": [
        *(f"({{I}} {op} {{I}})" for op in ("<", "<=", ">", ">=", "==", "!=")),
        *("({I} <= out.numel < {I})", "({B} and {B})", "({B} or {B} or {B})", "(not {B})", "({B} == {B})"),
        *("({B} if {B} else {B})", "({I} in {L})", "({I} not in {L})", "({L} == {L})", "bit({I}, {K})"),
        *("({T}.dtype in (float16, int8, int64))", "({T}.dtype == {T}.dtype)", "({T} == {T})", "{T}.broadcast[{K}]"),
        "any({B:i} for {v} in {L})",
        "all({B:t} for {v} in inputs if {B:t})",
    ],
    "L": [
        *("[{I}, {I}]", "({L} + {L})", "({L} * {K})", "{L}[{K}:]", "{L}[:{K}]", "{L}[1:-1]", "reversed({L})"),
        *("({L} if {B} else {L})", "range({K}, {K})", "strides({L})", "unravel({I}, {L})"),
        "[{I:i} for {v} in {L} if {B:i}]",
        "[{I:t} for {v} in inputs]",
    ],
    "K": ["clamp({I}, -1, 3)", "({K} if {B} else {K})", "last(({v} for {v} in axes if {B:i}), default=0)"],
    "T": ["inputs[{K}]", "({T} if {B} else {T})"],
}
_LEAVES = {
    "I": ["0", "1", "2", "7", "32", "(-3)", "2147483647", "wide", "small", "{T}.numel", "{T}.size", "{T}.dims[-1]"],
    "B": ["True", "switch", "{T}.broadcast[0]", "({T}.numel > 6)", "({T}.dims[-1] == 1)"],
    "L": ["{T}.dims", "{T}.strides", "axes", "[3, 1, 4]"],
    "K": ["0", "1", "2", "small", "(out.rank - 1)"],
    "T": ["out", "inputs[0]", "inputs[-1]"],
}


def random_expression(rng, kind="I", depth=3, names=()):
    """The text of an integer (I), a condition (B) or a list (L). `names` has a (name, kind) for each one in scope."""
    own = [name for name, of in names if of == kind]
    leaf = depth <= 0 or rng.random() < (0.7 if kind in "KT" else 0.15)
    if leaf and own and rng.random() < 0.6:
        return rng.choice(own)
    variable = f"v{len(names)}"

    class Part:
        def __init__(self, kind):
            self.kind = kind

        def __format__(self, binds):
            return random_expression(rng, self.kind, depth - 1, (*names, (variable, binds.upper())) if binds else names)

    return rng.choice((_LEAVES if leaf else _FORMS)[kind]).format(v=variable, **{k: Part(k) for k in _FORMS})


def random_pack(rng, depth=3):
    """The text of a pack with values, tables, sections, and perhaps a reject, an assumption and a pre-pass."""
    names = []

    def any_(kind, *more, depth=depth):
        return random_expression(rng, kind, depth, (*names, *more))

    pieces = [
        lambda: (f"number: {rng.choice(['i64', 'i64', 'i32'])} = {any_('I')}", ("number", "I")),
        lambda: (f"items: i64 = {any_('L')}", ("items", "L")),
        lambda: (f"test: bool = {any_('B')}", ("test", "B")),
        lambda: (f"refused = reject(when={any_('B', depth=2)} and out.numel > 6)", None),
        lambda: (f"assumed = assume({any_('B', depth=2)})", None),
        lambda: (f"@invariant(when={any_('B', depth=1)})\ndef claim():\n    return {any_('B')}", None),
        lambda: (
            f"@table\ndef choice() -> i64:\n    early = rule({any_('I', depth=2)}, when={any_('B')})\n"
            f"    middle = rule({any_('I', depth=1)}, when={any_('B', depth=2)})\n"
            f"    late = rule({any_('I', depth=1)})",
            ("choice", "I"),
        ),
        lambda: (
            f"@table(each=inputs)\ndef modes(x) -> i64:\n    own = rule(1, when={any_('B', ('x', 'T'))})\n"
            f"    other = rule({any_('I', ('x', 'T'), depth=2)})",
            ("modes", "L"),
        ),
        lambda: (
            f"@section(when=switch)\ndef on():\n    either: i64 = {any_('I', depth=2)}\n"
            f"@section(when=not switch {rng.choice(['and', 'and', 'or'])} {any_('B', depth=1)})\n"
            f"def off():\n    either: i64 = {any_('I', depth=2)}",
            ("either", "I"),
        ),
    ]
    lines = [_HEAD, rng.choice(["", "", "p = prepare(drop_ones=True)", "p = prepare(drop_ones=True, merge=True)"])]
    for piece in rng.sample(pieces, rng.randint(1, 4)):
        text, name = piece()
        lines.append(text)
        names += [name] if name else []
    return "\n".join(lines) + "\n"


def pack_of(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.brc")
        path.write_text(text, encoding="utf-8")
        return load(path)


def random_case(rng, pack, rank, inputs, most=1 << 48):
    """A case of the default space, with each parameter that has a range somewhere in it."""
    out = []
    for _ in range(rank):
        extent = rng.choice([1, 1, 2, 3, 5, 16, 33, 256, 4097, rng.randint(1, 40), rng.randint(1, 1 << 22)])
        extent = 0 if rng.random() < 0.03 else extent if extent <= most else 1
        most //= max(extent, 1)
        out.append(extent)
    rng.shuffle(out)
    shapes = [[rng.choice([1, extent, extent]) for extent in out] for _ in range(inputs)]
    shapes = [shape[rng.choice([0, 0, rng.randint(0, rank)]) if k else 0 :] for k, shape in enumerate(shapes)]
    rng.shuffle(shapes)
    params = {name: rng.choice([low, high, *[rng.randint(low, high)] * 4]) for name, (low, high) in pack.ranges.items()}
    return Case.of(shapes, [rng.choice(DTYPES) for _ in shapes], params)
