"""Prints the struct that holds a plan, and the code that fills it and reads it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import groupby

from ... import limits
from ...language.constants import constant
from ...language.graph import Node
from ...language.pack import Pack
from ...language.printer import show
from ...language.source import PackError
from ...language.types import WIDTHS
from .calls import width_type
from .kinds import AXES, Kind
from .text import Names, block, camel, comment, guarded, quoted, spaced
from .tiler import TilerClass


@dataclass
class StructLayout:
    members: list[str] = field(default_factory=list)
    stores: list[str] = field(default_factory=list)  # from the tiler to `tiling`
    writes: list[str] = field(default_factory=list)  # from `tiling` to the driver's `answer`


class TilingStruct:
    """Each section has a struct of its own, since a field may have another width on another path."""

    def __init__(self, tiler: TilerClass) -> None:
        self.tiler, self.pack = tiler, tiler.pack
        self.places: dict[str, tuple[list[str], str]] = {}  # each field's flags and member, from `tiling`
        self.structs: list[list[str]] = []
        self.top, names = StructLayout(), Names()
        fields = [n for n in self.pack.of_kind("value", "table") if n in self.pack.fields.get(n.name, ())]
        self._fields([node for node in fields if node.block is None], self.top, names, "", [])
        for key, nodes in groupby((node for node in fields if node.block), lambda node: str(node.block)):
            self._section(self.pack.nodes[key], list(nodes), names)
        getters = [line for name, nodes in self.pack.fields.items() for line in self._getter(name, nodes, names)]
        if getters:
            self.top.members += ["", "// The fields that several sections have, from the one that applies.", *getters]

    def lines(self) -> list[str]:
        most = limit_on(self.pack, "out.rank")
        rank = f"kMaxRank < {most} ? kMaxRank : {most}" if most else "kMaxRank"
        room = ["// The most axes that a plan can have.", f"inline constexpr int64_t kPlanRank = {rank};"]
        return spaced([room, *self.structs, ["// The plan.", *block("struct Tiling", self.top.members, "};")]])

    def _type(self, width: str, kind: Kind) -> str:
        if kind.item:
            room = "kPlanRank" if kind.capacity == AXES else kind.capacity or kind.hi
            return f"Array<{self._type(width, kind.item)}, {room}>"
        return width_type(width) if width in WIDTHS else "bool" if width == "bool" else "Name"

    def _optional(
        self, node: Node, inner: StructLayout, into: StructLayout, flag: str, prefix: str, member: str
    ) -> None:
        """Adds what exists only where the node's `when` holds."""
        if node.decl.when is not None:
            into.members += [*comment(f"Only if {show(node.decl.when)}:"), f"bool {flag};"]
            applies = self.tiler.flags[node.key]
            stores = [f"tiling.{prefix}{flag} = {applies};", *guarded(f"if ({applies})", inner.stores)]
            inner = StructLayout(inner.members, stores, guarded(f"if (tiling.{prefix}{flag})", inner.writes))
        into.members += inner.members
        into.stores += inner.stores
        into.writes += inner.writes

    def _fields(self, nodes: list[Node], into: StructLayout, names: Names, prefix: str, flags: list[str]) -> None:
        members = [names.claim(node.name) for node in nodes]
        for node, member in sorted(zip(nodes, members), key=lambda pair: pair[0].decl.when is not None):
            value = self.tiler.values[node.key]
            own = StructLayout(
                [*comment(node.decl.why), f"{self._type(str(node.decl.width), value.kind)} {member};"],
                [f"store(tiling.{prefix}{member}, {value.text});"],
                [f"answer.field({quoted(node.name)}, tiling.{prefix}{member});"],
            )
            flag = names.claim(f"has_{member}", self.tiler.spoken) if node.decl.when else ""
            self.places[node.key] = [prefix + flag] if flag else flags, prefix + member
            self._optional(node, own, into, flag, prefix, member)

    def _section(self, section: Node, nodes: list[Node], names: Names) -> None:
        member, inner = names.claim(section.name), StructLayout()
        flag = names.claim(f"has_{member}", self.tiler.spoken) if section.decl.when else ""
        self._fields(nodes, inner, Names(), f"{member}.", [flag] if flag else [])
        struct = self.tiler.invent(f"{camel(section.name)}Tiling")
        self.structs.append([*comment(section.decl.why), *block(f"struct {struct}", inner.members, "};")])
        self._optional(
            section, StructLayout([f"{struct} {member};"], inner.stores, inner.writes), self.top, flag, "", member
        )

    def _getter(self, name: str, nodes: list[Node], names: Names) -> list[str]:
        if len(nodes) < 2 or self.pack.typer.types[nodes[0].key].kind != "int":
            return []
        *others, (_, last) = (self.places[node.key] for node in nodes)
        chain = "".join(f"{flags[0] if flags else 'true'} ? int64_t({member}) : " for flags, member in others)
        return block(f"int64_t {names.claim(name)}() const", [f"return {chain}int64_t({last});"])


def limit_on(pack: Pack, quantity: str) -> int | None:
    """The limit that a reject such as `out.rank > 8` sets."""
    found = []
    for when in (node.decl.when for node in pack.of_kind("reject") if node.block is None):
        if when and when.value in (">", ">=", "!=") and len(when.args) == 2 and show(when.args[0]) == quantity:
            try:
                found.append(constant(when.args[1], pack.nodes) - (when.value == ">="))
            except PackError:
                continue
    return min((limit for limit in found if 1 <= limit <= limits.RANK), default=None)
