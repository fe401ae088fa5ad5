"""The tree of a pack: expressions and declarations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from .source import Span


@dataclass(frozen=True, eq=False)
class Expr:
    """One node of an expression. By `kind`:

    const    `value` is an int, a bool, or None for an absent slice bound or default
    symbol   `value` is the text of a quoted name
    name     `value` as written; resolved to `local`, `dtype`, or `ref` with a graph node's key
    attr     `args[0].value`
    index    `args[0][args[1]]`
    slice    `args[0][args[1]:args[2]]`
    list     the items
    fields   a record; `keywords` names the args
    each     a comprehension; `value` holds the variables, args are (element, iterable, filter, iterable, ...)
    reduce   `value` is any, all, sum, prod, min, max, first or last; args are (each, default)
    if       (condition, then, otherwise)
    and, or  the clauses
    call     `value` is a built-in or an operator; the last args go by `keywords` until names are resolved
    apply    a call of the pack's own function or record, whose key is `value`
    mistake  stands for a part that is wrong, while the rest of the pack is checked
    """

    kind: str
    value: Any
    args: tuple[Expr, ...]
    span: Span
    keywords: tuple[str, ...] = ()

    def walk(self) -> Iterator[Expr]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def absent(self) -> bool:
        return self.kind == "const" and self.value is None


@dataclass(frozen=True, eq=False)
class Decl:
    """One named thing in a pack. By `kind`:

    value, param, assume   `expr`; a param may have the option `within`
    reject                 `when`
    rule                   `expr` and, unless it is the fallback, `when`
    table                  the rules in `body`; one name in `params` if it is decided for each input
    function, invariant    local values in `body`, then `expr`
    record                 the fields in `body`
    section                `when`, and any declarations in `body`
    kernel                 as a section, with `params` naming the core and step, and `expr` what a step does
    prepare                the options of the shape pre-pass
    """

    kind: str
    name: str
    span: Span
    expr: Expr | None = None
    when: Expr | None = None
    width: str | None = None
    params: tuple[str, ...] = ()
    body: tuple[Decl, ...] = ()
    options: dict[str, Expr] = field(default_factory=dict)
    why: str = ""

    def exprs(self) -> Iterator[Expr]:
        """The expressions that this declaration holds itself, without its body's."""
        yield from (e for e in (self.when, self.expr, *self.options.values()) if e is not None)

    def walk(self) -> Iterator[Decl]:
        yield self
        for inner in self.body:
            yield from inner.walk()

    def but(self, **changes: Any) -> Decl:
        return replace(self, **changes)


def without_places(syntax: object) -> object:
    """What a pack says, whatever its comments and its layout are."""
    if isinstance(syntax, (Decl, Expr)):
        return [without_places(value) for name, value in vars(syntax).items() if name != "span"]
    if isinstance(syntax, (tuple, dict)):
        return [*map(without_places, syntax.items() if isinstance(syntax, dict) else syntax)]
    return syntax
