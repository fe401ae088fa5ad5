"""Random well-typed expressions over the whole rule language.

A form is text with holes. `{I}` is an expression of that kind. `{v:K}` binds a new variable of kind K, `{v}` reads
it, and `{I v}` is an expression that may read it. The kinds are:

    I integer    N not negative    P positive    K 0 to 3 or so, small enough to be the length of a list
    B condition  S quoted name     D dtype       T tensor       R a record of an integer `a` and a list `b`
    L integers   M small integers  Q lists of integers          X tensors
    G a list of integers that may be too long for a proof to build
"""

import re

HELPERS = """
whole = out
operands = inputs
second = optional(1)
def item(items, k):
    return items[k % len(items)] if len(items) > 0 else 0
"""
GIVEN = {"out": "T", "whole": "T", "inputs": "X", "operands": "X", "axes": "M"}
# A pack's loops and functions use one of these and one built-in name, so that much is hidden.
VARIABLES = ["small", "switch", "v0", "int8", "i", "j", "k", "x"]

LEAVES = {
    "I": ["(-3)", "{N}", "{N}"],
    "N": ["{K}", "{P}", "{T}.numel", "{T}.dims[-1]", "{T}.dims[0]", "{T}.strides[0]"],
    "P": ["1", "2", "3", "7", "{T}.size", "({T}.numel + 1)", "sizeof({D})"],
    "K": ["0", "1", "2", "({T}.numel % 3)", "min({T}.dims[-1], 3)", "(len({T}.dims) - 1)"],
    "B": ["True", "{T}.broadcast[-1]", "({T}.numel > 2)", "({T}.dims[-1] == 1)", "({T}.numel % 2 == 0)"],
    "S": ['"flat"', '"rows"', '"plumless"', '"buckeroo"'],  # the last two have the same CRC-32
    "D": ["int64", "float32", "{T}.dtype", "{T}.dtype"],
    "T": ["whole", "operands[0]", "operands[-1]"],
    "R": ["fields(a={I}, b={L})"],
    "L": ["{T}.dims", "{T}.strides", "[3, 1, 4]", "{M}"],
    "M": ["[2, 0, 1]", "range({K})"],
    "Q": ["[{L}, {L}]"],
    "X": ["operands"],
    "G": ["range(long)", "range(long)", "range(min(long + {K}, 80))", "range(long, 0, -1)"],
}
# Over more than 16 values, a range is not unrolled.
SEARCHES = [
    "first(({v} for {v:N} in range(17 + {K}) if {B v}), default={N})",
    "first(({v} for {v:N} in range(19) if len(range({v} % 3)) == {K}), default={N})",
    "last(({N v} for {v:N} in range(18) if len([{w} for {w:K} in {M} if {v} % 4 > {w}]) == {K}), default={N})",
    "last(({v} for {v:N} in range({K}, min({N}, 9) + 20, 1 + {K}) if {v} * {P} < {N} + 9), default={N})",
    "first(({N v} for {v:N} in range(60, {K}, -3) if {B v} and {v} < {N} + 30), default={N})",
]
INPUT_RANKS = ["{T}.rank", "min({v}.rank for {v:T} in operands)", "[{v}.rank for {v:T} in {X} + operands][0]"]
FORMS = {
    "I": [
        *("({I} + {I})", "({I} - {I})", "({I} * {I})", "(-{I})", "({I} << {K})", "({I} ** {K})", "i32({I})"),
        *("min({I}, {I})", "max({I}, {I}, {I})", "clamp({I}, {I}, {I})", "({I} if {B} else {I})", "{N}", "{N}"),
        *("item({L}, {K})", "({L} + [{I}])[0]", "([{I}] + {L})[-1]", "sum({L})", "prod({L}[:3])", "{R}.a"),
        *("min({L}, default={I})", "max({L} + [{I}])", "first({L}, default={I})", "last({L}, default={I})"),
        "offset({T}, {L}[:1])",
        "[{I v} for {v:T} in operands][operands[-1]]",
        "sum({I v} for {v:I} in {L} if {B v})",
        "sum({I v w} for {v:K} in {M} if {B v} for {w:I} in {L v} if {B v w})",
        "prod({I v} for {v:T} in {X} if {B v})",
        "max(({I v} for {v:K} in {M} if {B v}), default={I})",
        "min(({I v} for {v:L} in {Q} if {B v}), default={I})",
        "first(({I v} for {v:I} in {L} if {B v}), default={I})",
        "last(({I v w} for {v:T} in {X} if {B v} for {w:K} in {M v}), default={I})",
        "first(({I v} for {v:I} in range({K}, -4, -1) if {B v}), default={I})",
    ],
    "N": [
        *("({N} + {N})", "({N} * {N})", "({N} // {P})", "({N} % {P})", "cdiv({N}, {P})", "({N} >> {K})", "abs({I})"),
        *("down({N}, {P})", "up({N}, {P})", "u16({N})", "len({L})", "len({Q})", "({N} if {B} else {N})", "{K}"),
        *("unravel({N}, [{P}, {P}, {P}])[{K} % 3]", "strides([{P}, {P}, {P}])[{K} % 3]"),
        "sum({B v} for {v:T} in {X})",
        "sum({v} * len({L v}) for {v:K} in {M})",
        "(second.numel if present(second) else {N})",
        *SEARCHES,
    ],
    "P": ["max({I}, 1)", "({N} + 1)", "({P} * {P})", "(1 << {K})", "({P} if {B} else {P})"],
    "K": [
        *("clamp({I}, 0, 3)", "({N} % 3)", "int({B})", "({K} if {B} else {K})", "min(len({L}), 3)"),
        "({T}.index + 1)",
        "last(({v} for {v:K} in {M} if {B v}), default=0)",
    ],
    "B": [
        *(f"({{I}} {op} {{I}})" for op in ("<", "<=", ">", ">=", "==", "!=")),
        *("({I} <= {N} < {I})", "({B} and {B})", "({B} or {B} or {B})", "(not {B})", "({B} == {B})"),
        *("({B} if {B} else {B})", "({I} in {L})", "({I} not in {L})", "({L} == {L})", "({L} in {Q})"),
        *("bit({N}, {K})", "({D} in (int64, float16))", "({D} != {D})", "({T} == {T})", "({T} in {X})"),
        *("([{S}] == [{S}])", "any({T}.broadcast)", "(len({L}) == {K})"),
        "any({B v} for {v:I} in {L})",
        "any({v}.broadcast[{w}] for {v:T} in {X} for {w:K} in range(len({v}.dims)))",
        "all({B v} for {v:T} in {X} if {B v})",
    ],
    "S": ["({S} if {B} else {S})", "[{S}, {S}][{K} % 2]", "first(({S v} for {v:T} in {X} if {B v}), default={S})"],
    "D": ["({D} if {B} else {D})"],
    "T": ["({T} if {B} else {T})", "({X} + [{T}])[0]", "first(({v} for {v:T} in {X} if {B v}), default={T})"],
    "R": ["({R} if {B} else {R})", "[{R}, {R}][{K} % 2]", "fields(b={L}, a={I})"],
    "L": [
        *("[{I}, {I}]", "({L} + {L})", "({L}[:2] * {K})", "{L}[{K}:]", "{L}[:{K}]", "{L}[1:-1]", "reversed({L})"),
        *("({L} if {B} else {L})", "({L} if {B} else [])", "range({K}, {K})", "{R}.b", "({Q} + [{L}])[0]", "{M}"),
        *("range({K}, -2, -2)", "first({Q}, default={L})"),
        "[{I v} for {v:I} in {L}[:3] if {B v}]",
        "[{I v} for {v:T} in {X}]",
        "[{I v w} for {v:K} in {M}[:2] if {B v} for {w:K} in {M v}[:2]]",
    ],
    "M": ["[{K}, {K}]", "({M} if {B} else {M})", "{M}[{K}:]", "[{v} for {v:K} in {M} if {B v}]"],
    "Q": ["({Q} if {B} else {Q})", "[{L v} for {v:K} in {M}[:2]]", "[{v}.dims for {v:T} in {X} if {B v}]"],
    "G": ["[{N v} for {v:N} in {G}]", "[{v} * {P} + {N} for {v:N} in {G}]", "({G} if {B} else {G})"],
    "X": ["[{T}, {T}]", "reversed({X})", "{X}[{K}:]", "[{v} for {v:T} in {X} if {B v}]"],
}
# For a pack with the parameter `long`.
LONG_FORMS = {
    "N": [
        *("len({G})", "item({G}, {N})", "first(({N v} for {v:N} in {G} if {B v}), default={N})"),
        "last(({v} for {v:N} in range(long) if item({G v}, {v} + {K}) > {v}), default={N})",
    ],
    "B": ["any({B v} for {v:N} in {G})", "all({v} < {N v} + 3 for {v:N} in {G} if {B v})"],
}
# These fail a check on some cases, or on all.
RISKY = {
    "I": [
        *("({I} // {I})", "({I} % {I})", "cdiv({I}, {N})", "up({I}, {N})", "{L}[{K}]", "{L}[-2]", "u8({I} * 40)"),
        *("({N} << 60)", "(2 ** {I})", "min({L})", "offset({T}, {L})", "item(unravel({I}, {L}), {K})"),
        "first({I v} for {v:I} in {L} if {B v})",
        "first(({v} for {v:N} in range(20) if 12 // ({v} + 1 - {N}) < {I}), default=0)",
        "last({v} for {v:I} in range({I}, 21, {K} - 1) if {B v})",
    ],
    "L": ["{L}[{K} - 1 :]", "[6 // {v} for {v:K} in {M} if {B v}]", "strides({L})", "{Q}[{K}]"],
}
_HOLE = re.compile(r"\{(\w)(?::(\w))?((?: \w)*)\}")
_ALSO = {"I": "INPK", "N": "NPK", "L": "LM"}  # a value of any of these kinds will do


class Grammar:
    """One pack's share of the forms. With few forms at a time, each meets each other far more often."""

    def __init__(self, rng, input_ranks, risk):
        self.rng, self.risk = rng, risk
        self.variables = [rng.choice(["out", "out", "inputs", "axes"]), rng.choice(VARIABLES)]
        share = rng.choice([0.15, 0.3, 1])
        self.forms = {}
        for kind, forms in FORMS.items():
            self.forms[kind] = [form for form in forms if rng.random() < share] or [rng.choice(forms)]
        # Ranks are read in one way only, since any way that is noticed would cover for one that is not.
        self.input_rank = rng.choice(INPUT_RANKS) if input_ranks else None
        for kind in "INK" if self.input_rank else "":
            self.learn(kind, self.input_rank)

    def learn(self, kind, form):
        """A form that the pack itself defines, such as a call of its function."""
        self.forms[kind] += [form] * (1 + len(self.forms[kind]) // 4)

    def names(self, count):
        return self.rng.sample(self.variables, count)

    def expression(self, kind, scope, depth):
        """`scope` has the kind of each name that can be read, the newest last."""
        rng = self.rng
        if depth > 0 and rng.random() < (0.35 if kind in "TXDPMG" else 0.9):
            risky = kind in RISKY and rng.random() < self.risk
            return self.fill(rng.choice(RISKY[kind] if risky else self.forms[kind]), scope, depth - 1)
        known = [name for name, of in scope.items() if of in _ALSO.get(kind, kind)]
        if known and rng.random() < 0.6:
            return rng.choice([known[-1], rng.choice(known)])
        return self.fill(rng.choice(LEAVES[kind]), scope, 0)

    def fill(self, form, scope, depth):
        kinds = {hole[1]: hole[2] for hole in _HOLE.finditer(form) if hole[2]}
        names = dict(zip(kinds, self.names(len(kinds))))

        def filled(hole):
            if hole[1] in names:
                return names[hole[1]]
            bound = {names[variable]: kinds[variable] for variable in hole[3].split()}
            # A variable that this hole may not read can still hide an outer name from it.
            outer = {name: kind for name, kind in scope.items() if name not in names.values()}
            return self.expression(hole[1], outer | bound, depth)

        return _HOLE.sub(filled, form)
