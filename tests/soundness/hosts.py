"""The host's side of a random pack: parameters, values, functions, records, tables, sections and edits."""

from dataclasses import dataclass, field

from .grammar import GIVEN, HELPERS, LONG_FORMS, Grammar

WIDTHS = {"I": "i64", "N": "u32", "K": "i8", "B": "bool", "S": "name", "L": "i64", "Q": "i64", "G": "i32"}
PARAMETERS = [
    ("small", "K", "param(1, within=(0, 2))", (0, 2)),
    ("small", "K", "param(min(whole.numel, 1), within=(0, 1))", (0, 1)),
    ("small", "K", "param(len(operands))", None),
    ("switch", "B", "param(False, within=(False, True))", (0, 1)),
    ("long", "N", "param(1, within=(0, 80))\nsome_lengths = assume(long in (0, 2, 7))", [0, 2, 7]),
    ("wide", "I", "param(0, within=(-1, 1))", (-1, 1)),
]
PREPARES = ["drop_ones=True", "merge=True", "drop_ones=True, merge=True", 'align="left"', "align=start"]


@dataclass
class Draft:
    """A pack in the making. With `edits`, those are a pack of their own that extends `lines`."""

    grammar: Grammar
    lines: list = field(default_factory=lambda: ["# Room for a bound on the space.", HELPERS])
    edits: list = field(default_factory=list)
    scope: dict = field(default_factory=lambda: dict(GIVEN))
    fields: dict = field(default_factory=dict)  # the kind of each field that every plan has
    ranges: dict = field(default_factory=dict)
    align: str = "right"

    def fill(self, form, depth=2, **local):
        outer = {name: kind for name, kind in self.scope.items() if name not in local}
        return self.grammar.fill(form, outer | local, depth)

    def define(self, name, kind, write):
        """Declares a field. Sometimes a decoy goes first, which an edit then replaces."""
        self.lines.append(write())
        if self.grammar.rng.random() < 0.15:
            text = write()
            self.edits.append(
                f"@override\n{text}" if "def " in text else f"{name} = override({text.partition(' = ')[2]})"
            )
        self.scope[name] = self.fields[name] = kind


def begin(rng, prepares, parameters=True, risk=0.04):
    prepare = rng.choice(prepares) if rng.random() < 0.25 else ""
    draft = Draft(Grammar(rng, input_ranks="True" not in prepare and rng.random() < 0.3, risk=risk))
    if prepare:
        draft.lines.append(f"shapes = prepare({prepare})")
    if "start" in prepare:
        draft.lines.append("start = param(0, within=(0, 1))")
        draft.ranges["start"], draft.align = (0, 1), "start"
    elif "left" in prepare:
        draft.align = "left"
    elif parameters and rng.random() < 0.7:
        name, kind, text, ends = rng.choice(PARAMETERS)
        draft.lines.append(f"{name} = {text}")
        draft.scope[name] = kind
        draft.ranges.update({name: ends} if ends else {})
        for kind, forms in LONG_FORMS.items() if name == "long" else ():
            draft.grammar.learn(kind, rng.choice(forms))
            draft.grammar.learn("I" if kind == "N" else kind, rng.choice(forms))
    return draft


def add_value(draft, name):
    if draft.grammar.input_rank and draft.grammar.rng.random() < 0.5:  # deep in a formula, a rank seldom matters
        draft.define(name, "N", lambda: f"{name}: u32 = " + draft.fill(draft.grammar.input_rank, 1))
        return
    kind = draft.grammar.rng.choice("IIINNKKBSLLQ" + "GGG" * ("long" in draft.scope))
    draft.define(name, kind, lambda: f"{name}: {WIDTHS[kind]} = " + draft.fill(f"{{{kind}}}", 3))


def add_function(draft, name):
    rng = draft.grammar.rng
    kind, first, second = rng.choice("INKBL"), rng.choice("TTTXLR"), rng.choice("IK")
    a, b = draft.grammar.names(2)
    local = draft.fill("{L}", **{a: first, b: second})
    result = draft.fill(f"{{{kind}}}", **{b: second, "own": "L", a: first})
    width = rng.choice(["", f" -> {WIDTHS[kind]}"])
    draft.lines.append(f"def f_{name}({a}, {b}){width}:\n    own = {local}\n    return {result}")
    call = f"f_{name}({{{first}}}, {rng.choice(['', f'{b}='])}{{{second}}})"
    draft.define(name, kind, lambda: f"{name}: {WIDTHS[kind]} = {draft.fill(call, 1)}")
    draft.grammar.learn(kind, call)


def add_record(draft, name):
    (argument,) = draft.grammar.names(1)
    b, a = draft.fill("{L}", **{argument: "T", "a": "I"}), draft.fill("{I}", **{argument: "T"})
    draft.lines.append(f"@record\ndef r_{name}({argument}):\n    b = {b}\n    a: i32 = {a}")
    draft.define(name, "L", lambda: f"{name}: i64 = " + draft.fill(f"r_{name}({{T}}).b"))
    draft.grammar.learn("R", f"r_{name}({{T}})")


def add_table(draft, name):
    rng = draft.grammar.rng
    each = rng.random() < 0.4
    kind = "I" if each else rng.choice("INSL")
    local = {draft.grammar.names(1)[0]: "T"} if each else {}

    def rule(when=True):
        return draft.fill(f"rule({{{kind}}}" + (", when={B}" if when else ""), **local)

    def table():
        head = f"@table{'(each=inputs)' * each}\ndef {name}({''.join(local)}) -> {WIDTHS[kind]}:"
        return f"{head}\n    {name}_a = {rule()})\n    {name}_b = {rule()})\n    {name}_c = {rule(False)})"

    edits = [f"{name}.{name}_d = {rule()}, before={name}_b)", f"{name}.{name}_d = {rule()})", f"del {name}.{name}_a"]
    draft.define(name, "L" if each else kind, table)
    draft.edits += [rng.choice(edits)] if rng.random() < 0.2 else []


def add_sections(draft, name):
    """One name with a formula on each of two paths, and a table that only one path has."""
    rng = draft.grammar.rng
    kind = rng.choice("INL")
    draft.lines.append(draft.fill(f"in_{name} = {{B}}"))
    other = draft.fill(f"not in_{name}" + rng.choice([""] * 8 + [" and {B}", " or {B}"]), 1)
    for label, when in (("on", f"in_{name}"), ("off", other)):
        value = draft.fill(f"{{{kind}}}")
        draft.lines.append(f"@section(when={when})\ndef {label}_{name}():\n    {name}: {WIDTHS[kind]} = {value}")
    table = f"@table(when=in_{name})\ndef t_{name}() -> i64:\n    {name}_a = rule({{I}}, when={{B}})"
    draft.lines.append(draft.fill(f"{table}\n    {name}_b = rule({{I}})", 1))
    draft.scope[name] = draft.fields[name] = kind
    draft.grammar.learn("I", f"(t_{name} if in_{name} else {{I}})")


def add_gate(draft, name):
    """A reject or an assumption. Neither takes away too many cases."""
    gates = ["reject(when={B} and {B} and whole.numel > 1)", "assume({B} or {B} or whole.numel < 3)"]
    draft.lines.append(f"gate_{name} = " + draft.fill(draft.grammar.rng.choice(gates)))


def random_host(rng, risk=0.04, prepares=PREPARES):
    draft = begin(rng, prepares, risk=risk)
    parts = [add_value, add_value, add_value, add_function, add_record, add_table, add_sections]
    for number in range(rng.randint(1, 3)):
        rng.choice(parts)(draft, f"v{number}")
        if rng.random() < 0.15:
            add_gate(draft, f"v{number}")
    return draft
