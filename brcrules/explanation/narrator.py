"""Puts one case's numbers into a pack's formulas, and finds the facts that decide a condition."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from .. import limits
from ..errors import BrcError
from ..evaluate.host import Evaluation
from ..evaluate.row import plain
from ..language.parse_expr import WHOLE
from ..language.printer import PRECEDENCE, show
from ..language.syntax import Expr
from ..language.trace import NoValue
from ..language.types import Type
from ..language.values import Tensor, Value, as_list

_OPPOSITE = {"==": "!=", "<": ">=", ">": "<=", "in": "not in"}
_OPPOSITE |= {b: a for a, b in _OPPOSITE.items()}
_LOOKUPS = ("ref", "local", "attr", "index", "slice", "apply", "reduce", "each")
_OVERHEAD = 10  # steps charged for any look at a value
_MOST_ITEMS = 16
_MOST_FACTS = 8
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Bindings:
    """The local names in force. `texts` has what to write for those that the reader has not seen."""

    values: Mapping[str, Value | None] = field(default_factory=dict)
    types: Mapping[str, Type] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)

    def binding(self, name: str, value: Value | None, kind: Type, text: str | None = None) -> Bindings:
        texts = {**self.texts, name: name if text is None else text}
        return Bindings({**self.values, name: value}, {**self.types, name: kind}, texts)


def _unnamed(scope: Bindings, expr: Expr) -> Bindings:
    """The scope with no text for the names that the loops in `expr` bind anew."""
    bound = {name for part in expr.walk() if part.kind == "each" for name in part.value}
    return replace(scope, texts={name: text for name, text in scope.texts.items() if name not in bound})


def spell(run: Evaluation, kind: Type, value: Value | None) -> str:
    """A value as a pack would write it."""
    if kind.item:
        items = [spell(run, kind.item, item) for item in as_list(value)[:_MOST_ITEMS]]
        return f"[{', '.join(items + ['...'] * (len(as_list(value)) > _MOST_ITEMS))}]"
    if isinstance(value, dict):
        return f"fields({', '.join(f'{name}={spell(run, inner, value[name])}' for name, inner in kind.fields)})"
    if not isinstance(value, (int, Tensor)):
        return f"<{kind.kind}>"
    text = str(plain(run.pack, kind, value))
    return f'"{text}"' if kind.kind == "name" else text


class Narrator:
    def __init__(self, run: Evaluation) -> None:
        self.run, self.pack = run, run.pack
        self.budget = limits.EXPANSION_STEPS  # parts are evaluated again; past this, they are shown without numbers

    def value(self, expr: Expr, scope: Bindings) -> Value | None:
        lacking = [name for name, value in scope.values.items() if value is None]
        if self.budget < 0 or (lacking and any(e.kind == "local" and e.value in lacking for e in expr.walk())):
            return None
        result = None
        with suppress(BrcError):  # a branch that the case never took may be over a limit
            result = self.run.quietly(expr, {name: value for name, value in scope.values.items() if value is not None})
        self.budget -= self.run.steps + _OVERHEAD
        return result

    def type(self, expr: Expr, scope: Bindings) -> Type:
        return self.pack.typer.infer(expr, scope.types)

    def spelled(self, expr: Expr, scope: Bindings) -> str | None:
        value = self.value(expr, scope)
        return None if value is None else spell(self.run, self.type(expr, scope), value)

    def written(self, expr: Expr, scope: Bindings) -> str:
        """As the pack has it, but for the arguments of the calls that led here."""
        texts = _unnamed(scope, expr).texts
        return show(expr, lambda part: texts.get(part.value) if part.kind == "local" else None)

    def numbers(self, expr: Expr, scope: Bindings) -> str:
        """With the value of everything that it looks up."""
        whole = expr = self.taken(expr, scope)

        def instead(part: Expr) -> str | None:
            if part.kind == "reduce" and part.args[0].value == (WHOLE,) and part is whole:
                items = self.spelled(part.args[0].args[1], scope)
                return items and f"{part.value}({items})"
            if part.kind == "apply" and part is whole:
                return None
            if part.kind in _LOOKUPS or (part.kind == "if" and part is not whole) or part.value == "len":
                return self.spelled(part, scope) or self.written(part, scope)
            return None

        return show(expr, instead)

    def taken(self, expr: Expr, scope: Bindings) -> Expr:
        while expr.kind == "if" and (test := self.value(expr.args[0], scope)) is not None:
            expr = expr.args[1 if test else 2]
        return expr

    def chain(self, expr: Expr, scope: Bindings) -> list[str]:
        """The formula, the formula with its numbers and the value, leaving out repeats."""
        if expr.kind == "ref" and (value := self.spelled(expr, scope)):
            return [self.written(expr, scope), value]
        steps = (self.written(expr, scope), self.numbers(expr, scope), self.spelled(expr, scope))
        return [step for step in dict.fromkeys(steps) if step]

    def inside(self, call: Expr, scope: Bindings, rename: bool = True) -> Bindings:
        """The scope of a function's or a record's body. A local that has no value is None."""
        decl, inner = self.pack.nodes[call.value].decl, Bindings()
        for name, arg in zip(decl.params, call.args):
            text = self.written(arg, scope)
            simple = rename and len(text) <= _LONGEST_NAME
            text = f"({text})" if arg.kind in ("if", "and", "or") or arg.value in (*PRECEDENCE, "not") else text
            inner = inner.binding(name, self.value(arg, scope), self.type(arg, scope), text if simple else None)
        return self.with_locals(call.value, inner)

    def with_locals(self, key: str, scope: Bindings) -> Bindings:
        for local in self.pack.nodes[key].decl.body:
            assert local.expr is not None
            scope = scope.binding(local.name, self.value(local.expr, scope), self.type(local.expr, scope))
        return scope

    def passes(self, each: Expr, scope: Bindings, backwards: bool = False, depth: int = 0) -> Iterator[Bindings]:
        """The scope of each pass of a comprehension that its filters let through."""
        source, test = each.args[1 + 2 * depth : 3 + 2 * depth]
        kind = self.pack.typer.item_of(source, scope.types)
        items = as_list(self.value(source, scope) or ())
        for item in items[::-1] if backwards else items:
            inner = scope.binding(each.value[depth], item, kind, spell(self.run, kind, item))
            if self.value(test, inner):
                deeper = depth + 1 < len(each.value)
                yield from self.passes(each, inner, backwards, depth + 1) if deeper else [inner]

    def failure(self, test: Expr, scope: Bindings) -> str:
        """The very clause that a false condition fails on, with its values."""
        while (test := self.taken(test, scope)).kind == "and":
            clause = next((clause for clause in test.args if self.value(clause, scope) is False), None)
            if clause is None:
                break
            test = clause
        facts = self.relation(test, scope, named=False) or self.because(test, scope)
        return f"needs {self.written(test, scope)}" + (f", but {facts}" if facts else "")

    def because(self, test: Expr, scope: Bindings) -> str:
        """The facts that make a condition what it is."""
        facts: dict[str, None] = {}
        with suppress(NoValue):
            for fact in self._facts(test, scope):
                facts[fact] = None
                if len(facts) > _MOST_FACTS:
                    return "; ".join([*facts][:-1]) + "; ..."
        return "; ".join(facts)

    def relation(self, test: Expr, scope: Bindings, named: bool) -> str:
        """A comparison turned so that it is true, or "" for anything else."""
        if test.kind != "call" or test.value not in _OPPOSITE or (holds := self.value(test, scope)) is None:
            return ""
        sides = []
        for side in test.args:
            value = self.spelled(side, scope)
            text = self.written(side, scope) if named else self.numbers(side, scope)
            sides.append(text if value in (text, None) else f"{text} ({value})" if named else f"{text} = {value}")
        return f" {test.value if holds else _OPPOSITE[test.value]} ".join(sides)

    def _facts(self, test: Expr, scope: Bindings) -> Iterator[str]:
        holds = self.run.present(self.value(test, scope)) is True
        if test.kind == "const":
            return
        if test.kind in ("and", "or"):
            one_decides = holds == (test.kind == "or")
            for clause in test.args:
                if self.value(clause, scope) == holds:
                    yield from self._facts(clause, scope)
                    if one_decides:
                        return
        elif test.kind == "if":
            yield from self._facts(test.args[0], scope)
            yield from self._facts(test.args[1 if self.value(test.args[0], scope) else 2], scope)
        elif (test.kind, test.value) == ("call", "not"):
            yield from self._facts(test.args[0], scope)
        elif test.kind == "apply":
            yield from self._facts(self.pack.nodes[test.value].expr, self.inside(test, scope))
        elif test.kind == "reduce":
            yield from self._loop_facts(test, scope, holds)
        else:
            yield self.relation(test, scope, named=True) or f"{self.written(test, scope)} is {holds}"

    def _loop_facts(self, test: Expr, scope: Bindings, holds: bool) -> Iterator[str]:
        each = test.args[0]
        element, source = each.args[:2]
        if each.value == (WHOLE,):
            yield f"{self.written(source, scope)} is {self.spelled(source, scope)}"
            return
        one_decides = test.value in ("first", "last") or holds == (test.value == "any")
        over_tensors = self.pack.typer.item_of(source, scope.types).kind == "tensor"
        passed = False
        for inner in self.passes(each, scope, test.value == "last"):
            passed = True
            if not one_decides and not over_tensors:  # one line for each axis would bury the rest
                claim = self.written(element, _unnamed(scope, each))
                yield f"{claim} holds for {'every' if holds else 'no'} {self._loops(each, scope)}"
                return
            if self.value(element, inner) == holds:
                yield from self._facts(element, inner)
                if one_decides:
                    return
        if not passed:
            yield f"there is no {self._loops(each, scope)}"

    def _loops(self, each: Expr, scope: Bindings) -> str:
        parts = []
        for k, (name, source, test) in enumerate(zip(each.value, each.args[1::2], each.args[2::2])):
            listed = not k and self.pack.typer.item_of(source, scope.types).kind != "tensor"
            items = (listed and self.spelled(source, scope)) or self.written(source, scope)
            only = "" if test.kind == "const" else f" with {self.written(test, _unnamed(scope, each))}"
            parts.append(f"{name} in {items}{only}")
        return " and ".join(parts)

    def found(self, search: Expr, scope: Bindings) -> str:
        """What made `first` or `last` stop where it did."""
        each = search.args[0]
        test = each.args[-1]
        if test.kind == "const" or self.value(each.args[1], scope) is None:
            return ""
        inner = next(self.passes(each, scope, search.value == "last"), None)
        return self.because(test, inner) if inner else f"there is no {self._loops(each, scope)}"
