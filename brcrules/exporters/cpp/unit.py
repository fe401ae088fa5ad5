"""A piece of C++, the scope that it is written in, and the types and functions that all pieces share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...language.pack import Pack
from ...language.syntax import Expr
from . import support
from .kinds import Kind
from .text import Names, block, camel, comment, identifier

CHOICE, OR, AND, COMPARE, SUM, PRODUCT, UNARY, ATOM = range(8)
_SCALARS = {"int": "int64_t", "nothing": "int64_t", "bool": "bool", "name": "Name", "dtype": "DType"}

Facts = frozenset[Hashable]


@dataclass(frozen=True)
class Code:
    """A C++ expression."""

    text: str
    kind: Kind
    level: int = ATOM
    narrow: bool = False  # its C++ type is int, like a literal's
    borrowed: bool = False  # it reads as a list, but is not a `List`
    lasting: bool = False  # it refers to no temporary, so a loop can run over it

    def at(self, level: int) -> str:
        return f"({self.text})" if self.level < level else self.text


@dataclass(frozen=True)
class CodeScope:
    owner: str  # functions that are made for loops are named after it
    facts: Facts = frozenset()  # conditions that hold here
    variables: Mapping[str, Code] = field(default_factory=dict)

    def knowing(self, condition: Expr | None) -> CodeScope:
        return replace(self, facts=self.facts | {fact for fact in facts_of(condition) if fact})


def facts_of(condition: Expr | None) -> list[Hashable]:
    """What stands for each clause of a condition; None for one that might not give the same answer everywhere."""
    if condition is None:
        return []
    if condition.kind == "and":
        return [fact for clause in condition.args for fact in facts_of(clause)]
    parts = list(condition.walk())
    if any(e.kind in ("local", "apply", "each") or (e.kind, e.value) == ("call", "range") for e in parts):
        return [None]
    return [tuple((e.kind, e.value, len(e.args), e.keywords) for e in parts)]


class Unit:
    def __init__(self, pack: Pack) -> None:
        self.members = Names(support.names())
        self.spoken = _pack_names(pack)
        self.locals: set[str] = set()
        self.functions: list[list[str]] = []
        self.structs: list[list[str]] = []
        self._records: dict[frozenset[tuple[str, str]], tuple[str, dict[str, str]]] = {}
        self._converters: dict[tuple[str, str], str] = {}

    def invent(self, name: str) -> str:
        """A name for something that the pack has no name for."""
        return self.members.claim(name, self.spoken | self.locals)

    def variable(self, scope: CodeScope, name: str, kind: Kind, wanted: str = "") -> tuple[CodeScope, str]:
        """The scope with one more variable, and what C++ calls it."""
        chosen = Names(self.members.taken).claim(wanted or name, (v.text for v in scope.variables.values()))
        self.locals.add(chosen)
        hidden = {f"<{scope.variables[name].text}>": scope.variables[name]} if name in scope.variables else {}
        return replace(scope, variables={**scope.variables, **hidden, name: Code(chosen, kind, lasting=True)}), chosen

    def type(self, kind: Kind) -> str:
        if kind.item:
            return f"List<{self.type(kind.item)}, {kind.capacity or kind.hi}>"
        return self.record(kind)[0] if kind.fields else _SCALARS.get(kind.sort, "Tensor")

    def declared(self, kind: Kind, name: str, used: bool = True) -> str:
        """An argument or a loop's variable."""
        typed = self.type(kind) if kind.sort in _SCALARS else f"const {self.type(kind)}&"
        return f"{'' if used else '[[maybe_unused]] '}{typed} {name}"

    def record(self, kind: Kind, name: str = "") -> tuple[str, dict[str, str]]:
        """A record's struct, and the C++ name of each field in order."""
        types = {member: self.type(inner) for member, inner in kind.fields}
        key = frozenset(types.items())
        if key not in self._records:
            names = Names()
            members = {member: names.claim(member) for member in types}
            struct = self.invent(camel(name) + "Fields")
            self._records[key] = struct, members
            self.structs.append(block(f"struct {struct}", (f"{types[m]} {members[m]};" for m in members), "};"))
        return self._records[key]

    def build_record(self, values: Mapping[str, Code], name: str) -> Code:
        kind = Kind("record", fields=tuple((member, code.kind) for member, code in values.items()))
        struct, members = self.record(kind, name)
        return Code(f"{struct}{{{', '.join(self.owned(values[member]).text for member in members)}}}", kind)

    def define(self, name: str, result: Kind, params: Sequence[str], body: Iterable[str], doc: str = "") -> None:
        self.functions.append([*comment(doc), *block(f"{self.type(result)} {name}({', '.join(params)})", body)])

    def owned(self, code: Code) -> Code:
        return self.convert(code, code.kind)

    def convert(self, code: Code, kind: Kind) -> Code:
        """The value in the C++ type of a kind that covers its own."""
        have, want = self.type(code.kind), self.type(kind)
        if code.kind.sort != kind.sort:  # an item of an empty list, which is only reached after a failure
            return Code(f"(static_cast<void>({code.text}), {want}{{}})", kind.or_zero())
        if have == want and not code.borrowed:
            return code
        if kind.item and self.type(code.kind.each) == self.type(kind.item):
            return Code(f"{want}({code.text})", kind)
        if (have, want) not in self._converters:
            name = self._converters[have, want] = self.invent("widen")
            self.define(name, kind, [self.declared(code.kind, "from")], self._conversion(code.kind, kind))
        return Code(f"{self._converters[have, want]}({self.owned(code).text})", kind)

    def _conversion(self, have: Kind, want: Kind) -> list[str]:
        if want.item:
            item = self.convert(Code("item", have.each), want.item).text
            return [f"{self.type(want)} to;", f"for (const auto& item : from) to.push({item});", "return to;"]
        names, kinds = self.record(have)[1], dict(have.fields)
        values = {m: self.convert(Code(f"from.{names[m]}", kinds[m]), kind).text for m, kind in want.fields}
        return [f"return {{{', '.join(values[member] for member in self.record(want)[1])}}};"]


def _pack_names(pack: Pack) -> set[str]:
    decls = [decl for node in pack.nodes.values() for decl in node.decl.walk()]
    names = {name for decl in decls for name in (decl.name, *decl.params)}
    names |= {name for e in pack.exprs() for name in (e.value if e.kind == "each" else e.keywords)}
    return set(map(identifier, names))
