"""Mutants of a pack: copies with one slip each, of the kinds that people make when they write a tiler."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..dtypes import DTYPES, SIZES
from ..language.graph import Node
from ..language.pack import Pack
from ..language.parse_expr import WHOLE
from ..language.printer import show
from ..language.source import Span
from ..language.syntax import Decl, Expr
from ..language.types import ACTION, BOOL, DTYPE, INT, SLOT, Type
from .goals import KERNEL_MUTANT, MUTANT, Target
from .kinds import types_of

_INSTEAD = {
    **{"<": ["<=", "!="], "<=": ["<", "=="], ">": [">=", "!="], ">=": [">", "=="]},
    **{"==": ["<=", ">=", "!="], "!=": ["<", ">", "=="]},
    **{"//": ["cdiv"], "cdiv": ["//"], "down": ["up"], "up": ["down"], "min": ["max"], "max": ["min"]},
    **{"+": ["-"], "-": ["+"], "any": ["all"], "all": ["any"], "first": ["last"], "last": ["first"]},
}
# The operands that can stand for the whole call, when the rest is forgotten.
_ALONE = {
    **dict.fromkeys(("+", "*", "min", "max"), (0, 1)),
    **dict.fromkeys(("-", "//", "%", "cdiv", "down", "up", "not"), (0,)),
}
_OTHER_OPERATION = {
    **{"add": "sub", "sub": "add", "mul": "add", "div": "mul", "min": "max", "max": "min", "floor": "trunc"},
    **{"lt": "le", "le": "lt", "gt": "ge", "ge": "gt", "eq": "ne", "ne": "eq", "trunc": "floor", "ceil": "floor"},
}
_PLAIN = ("call", "apply", "and", "or", "if", "list", "fields")  # these use only the values of their operands
# A threshold or an alignment is as easily wrong by a factor of two as by one.
_SCALED = ("<", "<=", ">", ">=", "%", "down", "up")
# Moving the right side of a comparison the other way is the same slip as changing the comparison.
_RIGHT_SIDE = {"<": (-1,), ">=": (-1,), ">": (1,), "<=": (1,), "==": (-1, 1), "!=": (-1, 1)}


class Slip(NamedTuple):
    """Expressions as they were and as they are."""

    formula: tuple[Expr, Expr]  # the whole of it
    part: tuple[Expr, Expr]  # the least part around the slip that has a value of its own


@dataclass(frozen=True)
class Mutant:
    of: Pack
    node: Node  # with the slip
    target: Target
    slip: Slip | None = None
    rule: str = ""  # or else the rule that is left out or tried later
    passed_by: str = ""  # the rule that is then tried before it

    @property
    def key(self) -> str:
        return self.node.key

    @property
    def description(self) -> str:
        return f"{self.target.place}: {self.target.subject}"

    @cached_property
    def pack(self) -> Pack:
        """No slip changes a type or reads a new name, so the pack's graph, order and checks stay good."""
        mutant = copy.copy(self.of)
        mutant.nodes = {**self.of.nodes, self.key: self.node}
        mutant.params = {name: mutant.nodes[param.key] for name, param in self.of.params.items()}
        mutant.digest = hashlib.sha256(f"{self.of.digest}{self.description}".encode(errors="replace")).hexdigest()
        for derived in ("stored", "fields"):
            vars(mutant).pop(derived, None)
        return mutant


class _Edit(NamedTuple):
    place: Span
    change: str
    node: Node
    slip: Slip | None = None
    rule: str = ""
    passed_by: str = ""


def mutants(pack: Pack, kernels: bool = False) -> Iterator[tuple[str, Pack]]:
    """Each mutant of what decides the status and the plan, with its description; and of the kernels, if asked."""
    return ((mutant.description, mutant.pack) for mutant in mutants_of(pack, kernels))


def mutants_of(pack: Pack, kernels: bool = False) -> Iterator[Mutant]:
    planning = pack.needed_by(node.key for node in (*pack.stored, *pack.of_kind("reject")))
    running = [node.key for node in pack.nodes.values() if pack.in_kernel(node) and node.kind != "invariant"]
    subjects, slips = planning | pack.needed_by(running if kernels else ()), _Slips(types_of(pack))
    seen = set()
    for node in (node for node in pack.nodes.values() if node.key in subjects):
        edits = [
            _Edit(place, f"{change} in `{node.name}`", replace(node, decl=decl), slip)
            for place, change, decl, slip in slips.of_decl(node.decl)
        ]
        for edit in (*edits, *_reordered(pack, node)):
            target = Target(MUTANT if node.key in planning else KERNEL_MUTANT, edit.change, "", str(edit.place))
            if target not in seen:
                seen.add(target)
                yield Mutant(pack, edit.node, target, edit.slip, edit.rule, edit.passed_by)


def _reordered(pack: Pack, node: Node) -> Iterator[_Edit]:
    if node.kind == "reject" and node.decl.when is not None:
        never = Expr("const", False, (), node.decl.span)
        without = replace(node, decl=node.decl.but(when=never))
        yield _Edit(node.decl.span, f"the reject `{node.name}` is left out", without, _slip(node.decl.when, never))
    rules = node.parts if node.kind == "table" else ()
    for k, rule in enumerate(pack.nodes[key] for key in rules[:-1]):
        without = replace(node, parts=rules[:k] + rules[k + 1 :])
        yield _Edit(rule.decl.span, f"the rule `{rule.name}` is left out", without, rule=rule.key)
        if k + 2 < len(rules):
            swapped = replace(node, parts=(*rules[:k], rules[k + 1], rules[k], *rules[k + 2 :]))
            change = f"the rule `{rule.name}` is tried after `{pack.nodes[rules[k + 1]].name}`"
            yield _Edit(rule.decl.span, change, swapped, rule=rule.key, passed_by=rules[k + 1])


class _Slips:
    def __init__(self, types: Mapping[Expr, Type]) -> None:
        self.types = types

    def of_decl(self, decl: Decl) -> Iterator[tuple[Span, str, Decl, Slip]]:
        for part in ("when", "expr"):
            if (expr := getattr(decl, part)) is not None:
                for at, change, new in self._inside(expr, (-1, 1)):
                    yield at, change, decl.but(**{part: new}), _slip(expr, new)
        for k, inner in enumerate(decl.body):
            for at, change, slipped, slip in self.of_decl(inner):
                yield at, change, decl.but(body=_put(decl.body, k, slipped)), slip

    def _inside(self, expr: Expr, shifts: tuple[int, ...]) -> Iterator[tuple[Span, str, Expr]]:
        """The expression with a slip at any depth. `shifts` are the ways in which it can itself be off by one."""
        for new in self._own(expr, shifts):
            yield expr.span, f"`{show(expr)}` becomes `{show(new)}`", new
        if expr.kind == "each":
            yield from self._loops(expr)
        if expr.kind == "list" and self.types.get(expr, INT).item == DTYPE:
            yield from _members(expr)
        if expr.kind == "list" and len(expr.args) > 1:
            yield from self._items(expr)
        for k, arg in enumerate(expr.args):
            unwritten = expr.kind == "each" and (arg.kind == "const" if k else expr.value == (WHOLE,))
            if unwritten:  # the filter of a loop that has none, or the item of `prod(items)`
                continue
            for at, change, new in self._inside(arg, _shifts(expr, k)):
                yield at, change, replace(expr, args=_put(expr.args, k, new))

    def _own(self, expr: Expr, shifts: tuple[int, ...]) -> Iterator[Expr]:
        kind, value, args, make = expr.kind, expr.value, expr.args, _Maker(expr.span)
        if kind == "const":
            if isinstance(value, bool):
                yield make.const(not value)
            elif value is not None:
                numbers = [value - 1, value + 1, *([value // 2, value * 2] if value >= 4 else [])]
                yield from map(make.const, numbers)
            return
        if self.types.get(expr) == INT:
            yield from (make.call("+" if shift > 0 else "-", expr, make.const(1)) for shift in shifts)
        if kind == "call" and value in _SCALED and args[1].kind != "const":
            yield from (replace(expr, args=(args[0], make.call(op, args[1], make.const(2)))) for op in ("//", "*"))
        if kind == "call" and (value in ("sizeof", "output", "workspace") or self.types.get(expr) == ACTION):
            for k, arg in enumerate(args):
                yield from (replace(expr, args=_put(args, k, other)) for other in _mistaken(arg))
        if kind == "call" and self.types.get(args[0]) in (INT, BOOL):
            yield from (replace(expr, value=other) for other in _INSTEAD.get(value, ()) if self.types[args[0]] == INT)
            yield from (args[k] for k in _ALONE.get(value, ()))
            if value == "clamp":
                yield from (make.call("max", args[0], args[1]), make.call("min", args[0], args[2]))
        elif kind == "call" and value in ("==", "!=", "in", "not in"):
            yield make.call("not", expr)
        elif kind == "reduce":
            yield from (replace(expr, value=other) for other in _INSTEAD.get(value, ()))
        elif kind in ("and", "or"):
            for rest in (args[:k] + args[k + 1 :] for k in range(len(args))):
                yield replace(expr, args=rest) if len(rest) > 1 else rest[0]
            yield replace(expr, kind="or" if kind == "and" else "and")
        elif kind == "if":
            yield from args[1:]
        elif kind == "attr" and self.types.get(args[0], INT).kind == "tensor":
            yield from _misread(expr, make)

    def _items(self, items: Expr) -> Iterator[tuple[Span, str, Expr]]:
        """A transfer is forgotten, or the last two operands of a computation change places."""
        args = items.args
        for k, item in enumerate(args):
            if _is_transfers(self.types.get(item, INT)):
                skip = _Maker(item.span).ref("skip")
                yield item.span, f"`{show(item)}` is left out", replace(items, args=_put(args, k, skip))
        if self.types.get(items, INT).item == SLOT:
            swapped = replace(items, args=(*args[:-2], args[-1], args[-2]))
            yield items.span, f"`{show(items)}` becomes `{show(swapped)}`", swapped

    def _loops(self, each: Expr) -> Iterator[tuple[Span, str, Expr]]:
        for k in range(1, len(each.args), 2):
            items, test, make = each.args[k], each.args[k + 1], _Maker(each.span)
            if (items.kind, items.value) != ("call", "range"):  # whose ends are numbers, with slips of their own
                for end, shorter in zip(("first", "last"), make.shortened(items)):
                    change = f"the loop over `{show(items)}` misses the {end}"
                    yield items.span, change, replace(each, args=_put(each.args, k, shorter))
            if test.kind != "const":
                unfiltered = _put(each.args, k + 1, make.const(True))
                yield test.span, f"the filter `{show(test)}` is left out", replace(each, args=unfiltered)


def _slip(old: Expr, new: Expr) -> Slip:
    formula = old, new
    # Loops bind names of their own, and an index or a range looks at how its operands are written.
    while old.kind in _PLAIN and (old.kind, old.value, len(old.args)) == (new.kind, new.value, len(new.args)):
        changed = [(a, b) for a, b in zip(old.args, new.args) if a is not b]
        if len(changed) != 1 or old.value == "range":
            break
        old, new = changed[0]
    return Slip(formula, (old, new))


def _shifts(parent: Expr, position: int) -> tuple[int, ...]:
    if parent.kind == "call" and parent.value in _RIGHT_SIDE:
        return _RIGHT_SIDE[parent.value] if position else ()
    return () if parent.kind == "call" and parent.value in ("+", "-") else (-1, 1)


def _is_transfers(found: Type) -> bool:
    return found == ACTION or (found.item is not None and _is_transfers(found.item))


def _mistaken(argument: Expr) -> Iterator[Expr]:
    """A neighbouring operation for `compute`, or a dtype of the next width down or up."""
    if argument.kind == "symbol" and argument.value in _OTHER_OPERATION:
        yield replace(argument, value=_OTHER_OPERATION[argument.value])
    elif argument.kind == "dtype":
        widths = (SIZES[argument.value] // 2, SIZES[argument.value] * 2)
        for others in ([name for name in DTYPES if SIZES[name] == width] for width in widths):
            kin = [name for name in others if name[:3] == argument.value[:3]]
            yield from (replace(argument, value=name) for name in (kin or others)[:1])


def _members(items: Expr) -> Iterator[tuple[Span, str, Expr]]:
    for k, item in enumerate(items.args):
        if len(items.args) > 1:
            yield item.span, f"the list loses {show(item)}", replace(items, args=items.args[:k] + items.args[k + 1 :])
    for name in (name for name in DTYPES if all(item.value != name for item in items.args)):
        longer = (*items.args, Expr("dtype", name, (), items.span))
        yield items.span, f"the list gains {name}", replace(items, args=longer)


def _misread(expr: Expr, make: _Maker) -> Iterator[Expr]:
    """Another tensor's attribute, or a slip in what a tiler works out for itself and a pack is given."""
    (owner,), name = expr.args, expr.value
    if name not in ("rank", "index"):
        ends = [Expr("index", None, (make.ref("inputs"), make.const(k)), make.span) for k in (0, -1)]
        others = ends if owner.value == "out" else [*ends, make.ref("out")]
        yield from (make.attr(other, name) for other in others)
    dims, axis = make.attr(owner, "dims"), Expr("local", "axis", (), make.span)
    if name == "numel":
        for shorter in make.shortened(dims):
            yield Expr("reduce", "prod", (make.each(axis, shorter), make.const(None)), make.span)
    if name == "broadcast" and owner.value != "axis":
        own, out = (Expr("index", None, (d, axis), make.span) for d in (dims, make.attr(make.ref("out"), "dims")))
        one = make.call("==", own, make.const(1))
        stretched = [
            (one, make.call(">", out, make.const(2))),
            (make.call("<=", own, make.const(2)), make.call(">", out, make.const(1))),
        ]
        for test in (one, *(Expr("and", None, clauses, make.span) for clauses in stretched)):
            yield make.each(test, make.ref("axes"))


@dataclass(frozen=True)
class _Maker:
    span: Span

    def const(self, value: Any) -> Expr:
        # The printer takes an argument that has its call's very place for a default, and hides it.
        return Expr("const", value, (), replace(self.span, end_column=self.span.end_column + 1))

    def ref(self, key: str) -> Expr:
        return Expr("ref", key, (), self.span)

    def attr(self, owner: Expr, name: str) -> Expr:
        return Expr("attr", name, (owner,), self.span)

    def call(self, name: str, *args: Expr) -> Expr:
        return Expr("call", name, args, self.span)

    def each(self, item: Expr, items: Expr) -> Expr:
        return Expr("each", ("axis",), (item, items, self.const(True)), self.span)

    def shortened(self, items: Expr) -> list[Expr]:
        """Without the first item, and without the last."""
        return [Expr("slice", None, (items, *map(self.const, ends)), self.span) for ends in ((1, None), (None, -1))]


def _put(items: tuple[Any, ...], position: int, item: Any) -> tuple[Any, ...]:
    return (*items[:position], item, *items[position + 1 :])
