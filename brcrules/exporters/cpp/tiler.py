"""Prints the nodes that a plan needs as the class Tiler, in the order in which the pack evaluates them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby

from ... import limits
from ...language.constants import constant
from ...language.graph import Node, free_locals
from ...language.pack import Pack
from ...language.source import PackError
from ...language.syntax import Expr
from . import kinds as K
from .calls import function, number, operate
from .expressions import Calls, ExpressionPrinter, Signature
from .text import Names, block, comment, guarded, indent, literal, quoted, spaced
from .unit import CHOICE, Code, CodeScope, facts_of

_PASSES = 4  # each learns about the arguments of functions one call deeper
_INLINE = 3  # a longer run of a section's statements becomes a function
_TENSORS, _READINGS = ("inputs", "out"), ("attr", "each", "local", "const")


def exported_nodes(pack: Pack) -> set[str]:
    """What the plan's fields, the rejects and the assumptions need."""
    fields = [node.key for nodes in pack.fields.values() for node in nodes]
    rivals = [part for node in _merged_fields(pack) for part in node.parts]
    return pack.needed_by([*fields, *rivals, *(node.key for node in pack.of_kind("reject", "assume"))])


def _merged_fields(pack: Pack) -> list[Node]:
    return [node for node in pack.of_kind("merge") if node.name in pack.fields]


def print_tiler(pack: Pack, defaults: Mapping[str, int]) -> TilerClass:
    known: dict[Signature, Calls] = {}
    for _ in range(_PASSES):
        tiler = TilerClass(pack, defaults, known)
        if tiler.calls == known:
            break
        known = tiler.calls
    return tiler


class TilerClass(ExpressionPrinter):
    def __init__(self, pack: Pack, defaults: Mapping[str, int], known: Mapping[Signature, Calls]) -> None:
        super().__init__(pack, known)
        self.needed = exported_nodes(pack)
        for node in map(pack.nodes.__getitem__, pack.host_order):
            plain = node.kind == "value" and not node.block and not node.decl.width
            if plain and (value := self._constant(node.expr)) is not None:
                self.constants[node.key] = value
        fields = Names()
        self.params = {name: fields.claim(name) for name in pack.params}
        # None for a parameter whose default depends on the case.
        self.defaults = {n: defaults.get(n, self._constant(node.expr)) for n, node in pack.params.items()}
        self.fixed: list[str] = []
        self.state: list[str] = []
        self.steps: list[str] = []
        self._exclusive: set[str] = set()
        named = [
            node
            for node in pack.of_kind("value", "table", "merge", "ub", "function", "record", "param")
            if node.key in self.needed and self.defaults.get(node.key) is None
        ]
        uses = Counter(node.name for node in named)
        for node in named:
            self.names[node.key] = self.members.claim(node.name if uses[node.name] == 1 else node.key)
        wanted = self.needed | {node.key for node in _merged_fields(pack)}
        nodes = [pack.nodes[key] for key in pack.host_order if key in wanted]
        printed = [(node.block, lines) for node in nodes if (lines := self._statements(node))]
        for key, run in groupby(printed, lambda pair: pair[0]):
            self.steps += self._within(key, [line for _, lines in run for line in lines])

    def _within(self, key: str | None, lines: list[str]) -> list[str]:
        if key is not None and len(lines) > _INLINE:
            name = self.invent(f"plan_{key}")
            self.functions.append([*comment(self.pack.nodes[key].decl.why), *block(f"void {name}()", lines)])
            # Stopping here changes no result, and spares a proof from following each failure through the rest.
            lines = [f"{name}();", "if (failed()) return result;"]
        return guarded(f"if ({self.flags[key]})", lines) if key in self.flags else lines

    def _constant(self, expr: Expr) -> int | None:
        """The value of a formula that is the same for every case."""
        for node in (self.pack.nodes.get(e.value) for e in expr.walk() if e.kind == "ref"):
            if node is None or node.key not in self.constants:
                return None
        if any(e.kind == "call" and e.value in ("range", "slot") for e in expr.walk()):
            return None
        try:
            value = constant(expr, self.pack.nodes)
        except PackError:
            return None
        return bool(value) if self.pack.typer.infer(expr, {}).kind == "bool" else value

    def _statements(self, node: Node) -> list[str]:
        decl = node.decl
        scope = CodeScope(node.name)
        if node.block in self.flags:
            self.flags[node.key] = self.flags[node.block]
            scope = replace(scope, facts=frozenset([node.block])).knowing(self.pack.nodes[node.block].decl.when)
        if node.kind in ("section", "kernel"):
            return self._flag(node, scope, f"in_{node.name}")
        if node.kind == "table":
            return self._table(node, scope)
        if node.kind == "reject":
            assert decl.when is not None
            test = self.condition(decl.when, scope).text
            return guarded(f"if ({test})", [f"return reject({quoted(node.name)}, {quoted(decl.why)});"])
        if node.kind == "assume":
            return [f"assume({self.condition(node.expr, scope).text}, {quoted(node.name)}, {quoted(decl.why)});"]
        if node.kind == "param":
            return self._param(node, scope)
        if node.kind == "merge":
            return self._merge(node)
        if node.kind == "ub":
            return self._ub_bytes(node)
        if node.kind == "value" and decl.when is not None:  # an optional input
            flag = self._flag(node, scope, f"has_{self.names[node.key]}")
            return flag + guarded(f"if ({self.flags[node.key]})", self._value(node, scope.knowing(decl.when)))
        return self._value(node, scope) if node.kind == "value" else []

    def _flag(self, node: Node, scope: CodeScope, name: str) -> list[str]:
        if node.decl.when is None:
            return []
        test, flag = self.condition(node.decl.when, scope), self.invent(name)
        self.flags[node.key] = flag
        self.state.append(f"bool {flag} = false;")
        return [f"{flag} = {test.text};"]

    def _declare(self, node: Node, kind: K.Kind) -> str:
        name = self.names[node.key]
        self.values[node.key] = Code(name, kind, lasting=True)
        self.state.append(f"{self.type(kind)} {name}{'' if kind.item else '{}'};")
        return name

    def _assign(self, node: Node, code: Code) -> list[str]:
        return [f"{self._declare(node, code.kind)} = {self.owned(code).text};"]

    def _value(self, node: Node, scope: CodeScope) -> list[str]:
        expr, name = node.expr, self.names[node.key]
        if node.key in self.flags or node.decl.width:
            code = self.code(expr, scope)
            checked = self.stored(node.decl, code)
            if checked is code and 1 < code.kind.cells < limits.LIST_LENGTH and self._only_passes_shapes_on(node):
                self.values[node.key] = code  # it goes straight into the plan, with no copy in between
                return []
            return self._assign(node, checked)
        if (value := self.constants.get(node.key)) is not None:
            self.values[node.key] = Code(name, number(value).kind, lasting=True)
            self.fixed.append(f"static constexpr {self.type(number(value).kind)} {name} = {literal(value)};")
            return []
        code = self.code(expr, scope)
        if expr.kind != "list" or not expr.args or not all(map(self.is_constant, expr.args)):
            return self._assign(node, code)
        item, array = self.type(code.kind.each), self.invent(f"{name}_items")
        items = ", ".join(self.code(arg, scope).text for arg in expr.args)
        self.fixed.append(f"static constexpr {item} {array}[] = {{{items}}};")
        self.fixed.append(f"static constexpr View<{item}> {name}{{{array}, {len(expr.args)}}};")
        self.values[node.key] = Code(name, code.kind, borrowed=True, lasting=True)
        return []

    def _only_passes_shapes_on(self, node: Node) -> bool:
        """Whether a field lists what the tensors already have, which cannot fail, and no other formula reads it."""
        parts = node.expr.walk()
        plain = all(e.value in _TENSORS if e.kind == "ref" else e.kind in _READINGS for e in parts)
        return plain and self.needed.isdisjoint(self.pack.graph.succ[node.key])

    def _param(self, node: Node, scope: CodeScope) -> list[str]:
        given, kind = f"params.{self.params[node.name]}", K.BOOL if self.pack.is_switch(node.name) else K.INT
        if self.defaults[node.name] is not None:
            self.values[node.key] = Code(given, kind, lasting=True)
            return []
        default = self.code(node.expr, scope).text
        if node.name in self.pack.formula_defaults:
            low, high = map(literal, self.pack.ranges[node.name])
            reason = quoted(f"the default of `{node.name}` is outside its `within`")
            default = f"default_within({default}, {low}, {high}, {reason}){' != 0' * (kind is K.BOOL)}"
        return self._assign(node, Code(f"{given} ? *{given} : {default}", kind, CHOICE))

    def _table(self, node: Node, scope: CodeScope) -> list[str]:
        decl = node.decl
        flag = self._flag(node, scope, f"has_{self.names[node.key]}")
        scope, params = scope.knowing(decl.when), []
        rules = [self.pack.nodes[key].decl for key in node.parts]
        read = set().union(*(free_locals(expr) for rule in rules for expr in rule.exprs()))
        for param in decl.params:
            scope, name = self.variable(scope, param, K.INPUT)
            params.append(self.declared(K.INPUT, name, param in read))
        tests = [self.condition(r.when, replace(scope, owner=r.name)) if r.when else None for r in rules]
        results = [self.code(self.pack.nodes[key].expr, scope.knowing(r.when)) for key, r in zip(node.parts, rules)]
        kind, body = K.join(*(code.kind for code in results)), []
        for rule, test, result in zip(rules, tests, results):
            answer = [f"return {self.convert(result, kind).text};"]
            body += comment(f"{rule.name}: {rule.why}" if rule.why else rule.name)
            body += guarded(f"if ({test.text})", answer) if test else answer
        name = self.invent(f"decide_{self.names[node.key]}")
        self.define(name, kind, params, body, decl.why)
        if decl.params:
            _, x = self.variable(CodeScope(""), "x", K.INPUT)
            item = self.stored(decl, Code(f"{name}({x})", kind))
            member = self._declare(node, K.one_per(K.INPUTS, item.kind))
            lines = [f"for (const Tensor& {x} : inputs) {member}.push({item.text});"]
        else:
            lines = self._assign(node, self.stored(decl, function(name, kind)))
        return flag + (guarded(f"if ({self.flags[node.key]})", lines) if flag else lines)

    def _at_most_one(self, keys: Sequence[str]) -> list[str]:
        """Checks that no two of these apply, unless each wants another constant from the same value."""
        nodes = [self.pack.nodes[key] for key in keys]
        whens = [self.pack.nodes[node.block or node.key].decl.when for node in nodes]
        tests = [w.args for w in whens if w and w.value == "==" and w.args[1].kind in ("symbol", "const")]
        subjects = {fact for left, _ in tests for fact in facts_of(left)}
        if len(keys) < 2 or (len({b.value for _, b in tests}) == len(keys) and len(subjects) == 1 and all(subjects)):
            return []
        line = f"at_most_one({', '.join(self.flags.get(key, 'true') for key in keys)});"
        fresh = line not in self._exclusive
        self._exclusive.add(line)
        return [line] if fresh else []

    def _merge(self, node: Node) -> list[str]:
        lines = self._at_most_one(node.parts)
        if node.key not in self.needed:
            return lines
        flags = [self.flags.get(part, "true") for part in node.parts]
        if "true" not in flags:
            self.flags[node.key] = " || ".join(flags)
        kind = K.join(*(self.values[part].kind for part in node.parts))
        *others, last = (self.convert(self.values[part], kind).text for part in node.parts)
        chain = "".join(f"{flag} ? {text} : " for flag, text in zip(flags, others))
        return lines + self._assign(node, Code(chain + last, kind, CHOICE))

    def _ub_bytes(self, node: Node) -> list[str]:
        """A slot stands for its bytes, and stays zero where its kernel does not apply."""
        slots = [self.values[part] for part in node.parts]
        sizes = [function("total_bytes", K.INT, code) if code.kind.item else code for code in slots]
        kernels = list(dict.fromkeys(str(self.pack.nodes[part].block) for part in node.parts))
        total = reduce(lambda a, b: operate("add", a, b), sizes) if sizes else number(0)
        return self._at_most_one(kernels) + self._assign(node, total)

    def lines(self, stores: list[str]) -> list[str]:
        """The records' structs and the class. `stores` copies the fields to `tiling`."""
        prepare = self.pack.prepare
        align = {"right": "Align::kRight", "left": "Align::kLeft"}.get(prepare.align)
        align = align or f"Align::kAtAxis, params.{self.params[prepare.align]}"
        shapes = [f"if (!load(given, count, {align})) return result;"]
        if prepare.drop_ones or prepare.merge:
            shapes.append(f"collapse(/*drop_ones=*/{literal(prepare.drop_ones)}, /*merge=*/{literal(prepare.merge)});")
        body = spaced([shapes, self.steps, ["if (failed()) return result;", *stores]])
        unused = "" if stores else "[[maybe_unused]] "
        head = f"Result run(const Input* given, size_t count, {unused}Tiling& tiling)"
        public = spaced(
            [["explicit Tiler(const Params& given) : params(given) {}"], block(head, [*body, "return result;"])]
        )
        private = spaced([self.fixed, ["const Params& params;", *self.state], *self.functions])
        tiler = ["class Tiler : Support {", "public:", *indent(public), "", "private:", *indent(private), "};"]
        return spaced([*self.structs, tiler])
