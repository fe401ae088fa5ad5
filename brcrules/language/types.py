"""The static types of the language, and the stored widths."""

from __future__ import annotations

from dataclasses import dataclass, field

INT64 = (-(1 << 63), (1 << 63) - 1)
# All arithmetic is int64, so a u64 can use only its lower half.
WIDTHS = {
    **{f"i{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (0, min((1 << bits) - 1, INT64[1])) for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class Type:
    kind: str  # int, bool, name, dtype, tensor, slot, action, list, record; `nothing` is the item of `[]`
    item: Type | None = None
    fields: tuple[tuple[str, Type], ...] = ()
    names: frozenset[str] = field(default=frozenset())  # what a `name` can be, or a tensor: `input` or `out`
    options: tuple[Type, ...] = ()  # of a built-in's argument that takes `either`

    def __str__(self) -> str:
        if self.kind == "list":
            return "an empty list" if self.item == NOTHING else f"a list (each item {self.item})"
        return " or ".join(map(str, self.options)) if self.options else _PROSE[self.kind]

    @property
    def shape(self) -> tuple[str, ...]:
        """The kinds from the outside in; values of two types can be compared if these are equal."""
        return (self.kind, *(self.item.shape if self.item else ()))

    @property
    def leaf(self) -> Type:
        return self.item.leaf if self.item else self


_PROSE = {
    "int": "an integer",
    "bool": "a condition",
    "name": "a quoted name",
    "dtype": "a dtype",
    "tensor": "a tensor",
    "slot": "a slot",
    "action": "a transfer",
    "record": "a record",
    "nothing": "nothing",
}
INT, BOOL, DTYPE, SLOT, ACTION, NOTHING = map(Type, ("int", "bool", "dtype", "slot", "action", "nothing"))
INPUT, OUTPUT = Type("tensor", names=frozenset(["input"])), Type("tensor", names=frozenset(["out"]))
TENSOR = Type("tensor", names=INPUT.names | OUTPUT.names)


def list_of(item: Type) -> Type:
    return Type("list", item)


INTS = list_of(INT)
NAME = Type("name")  # as a built-in's argument: any quoted name
TENSOR_OR_DTYPE, TENSOR_OR_SLOT = Type("either", options=(TENSOR, DTYPE)), Type("either", options=(TENSOR, SLOT))
# A comprehension over a range, written in the call itself, which stays a formula even for a single case.
INDICES = Type("indices")
TENSOR_ATTRIBUTES = {
    "dims": INTS,
    "strides": INTS,
    "broadcast": list_of(BOOL),
    "numel": INT,
    "rank": INT,
    "dtype": DTYPE,
    "size": INT,
    "index": INT,
}


def join(a: Type, b: Type) -> Type | None:
    """The type that covers both, if there is one."""
    if NOTHING in (a, b):
        return b if a == NOTHING else a
    if a.kind != b.kind:
        return None
    if a.item and b.item:
        item = join(a.item, b.item)
        return item and list_of(item)
    if a.kind == "record":
        ours, theirs = dict(a.fields), dict(b.fields)
        shared = tuple((name, t) for name in ours if name in theirs and (t := join(ours[name], theirs[name])))
        return Type("record", fields=shared) if len(shared) == len(ours) == len(theirs) else None
    return Type(a.kind, names=a.names | b.names)
