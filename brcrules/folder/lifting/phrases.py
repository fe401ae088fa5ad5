"""Expressions of the rule language, made from the terms of several runs at once.

A term is about one rank and one choice of dtypes. A phrase says `out.dims[-1]` or `512 // out.size`, and so may
stand for the terms of many. Whether it does is always checked, by evaluating it on the other run's unknowns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...chips import UB
from ...dtypes import SIZES
from ...errors import BrcError
from ...language.values import strides_of
from ...symbolic import terms as T
from ...symbolic.rewriting import substitution
from ...symbolic.terms import Int, Term
from ..calls import COMBINATION
from .readings import Reading

_EXTENT: Any = T.var("<an extent>", 0, 1 << 62)


@dataclass(eq=False)
class Phrase:
    """`op` is an operator of terms, `up`, `down`, `list`, `all` or `any`; or else one of three kinds of leaf.

    A `constant` has its value in `text`. What is `given` has a `read`, which gives its term in a run. A `bound`
    name belongs to a search, `all` or `any` around it, whose last but one argument it is.
    """

    op: str
    args: tuple[Phrase, ...] = ()
    text: str = ""
    read: Callable[[Reading], Any] | None = None
    is_bool: bool = False
    name: str = ""  # of the C++ variable that held it
    free: tuple[Phrase, ...] = ()  # the bound names in it that are bound further out
    values: dict[Reading, Any] = field(default_factory=dict)

    def on(self, reading: Reading) -> Any:
        """Its term in that run. An IndexError means that it has none."""
        if reading not in self.values:
            self.values[reading] = self.read(reading) if self.read else self._computed(reading)
        return self.values[reading]

    def _computed(self, reading: Reading) -> Any:
        args = [arg.on(reading) for arg in self.args]
        if self.op == "list":
            return args
        if self.op in ("all", "any"):
            tests = (substitution({args[1]: extent})(args[2]) for extent in args[0])
            return (T.and_ if self.op == "all" else T.or_)(*tests)
        if self.op in ("up", "down"):
            return T.mul((T.cdiv if self.op == "up" else T.div)(*args), args[1])
        return reading.inputs.whole(T.BUILD[self.op](*args))


class Phrasing:
    """Makes phrases. Equal ones are one object."""

    def __init__(self) -> None:
        self._made: dict[tuple[object, ...], Phrase] = {}
        self._of: dict[tuple[object, ...], Phrase] = {}
        self._bound: dict[Term, Phrase] = {}

    def _once(self, phrase: Phrase) -> Phrase:
        return self._made.setdefault((phrase.op, phrase.text, *phrase.args), phrase)

    def constant(self, value: Any) -> Phrase:
        return self._once(Phrase("constant", (), str(value), lambda _: value, isinstance(value, bool)))

    def given(self, text: str, read: Callable[[Reading], Any], is_bool: bool = False) -> Phrase:
        return self._once(Phrase("given", (), text, read, is_bool))

    def apply(self, op: str, *args: Phrase) -> Phrase:
        binds = op in ("search", "all", "any")
        free = dict.fromkeys(name for arg in args for name in arg.free if not binds or name is not args[1])
        is_bool = op in ("le", "eq", "not", "and", "or", "all", "any") or (op == "ite" and args[1].is_bool)
        return self._once(Phrase(op, args, is_bool=is_bool, free=tuple(free)))

    def of(self, terms: dict[Reading, Any]) -> Phrase:
        """One phrase for the terms of runs that have the same ranks, and differ in their dtypes or their chip."""
        key = tuple((reading, type(term), term) for reading, term in terms.items())
        if key not in self._of:
            phrase = self._of[key] = self._phrase(terms)
            named = (reading.names.get(term, "") for reading, term in terms.items() if isinstance(term, Term))
            phrase.name = phrase.name or next(filter(None, named), "")
        return self._of[key]

    def _phrase(self, terms: dict[Reading, Any]) -> Phrase:
        if not any(isinstance(term, Term) for term in terms.values()) and (known := self._by_size(terms)):
            return known
        alike: dict[object, dict[Reading, Any]] = {}
        for reading, term in terms.items():
            alike.setdefault(self._form(reading, term), {})[reading] = term
        main = max(alike.values(), key=lambda group: (isinstance(next(iter(group.values())), Term), len(group)))
        phrase = self._alike(main)
        others = {
            reading: term for reading, term in terms.items() if reading not in main and not _is(phrase, reading, term)
        }
        if not others:
            return phrase
        rest = [reading for reading in terms if reading not in others]
        return self.apply("ite", self._selector(list(others), rest), self.of(others), phrase)

    def _form(self, reading: Reading, term: Any) -> object:
        if not isinstance(term, Term):
            return type(term), term
        return self._leaf(reading, term) or self._over_axes(reading, term) or (term.op, len(term.args), _rounds(term))

    def _alike(self, terms: dict[Reading, Any]) -> Phrase:
        reading, term = next(iter(terms.items()))
        if not isinstance(term, Term):
            return self.constant(term)
        if isinstance(form := self._form(reading, term), Phrase):
            return form
        if rounding := _rounds(term):
            parts = {one: _rounded(term) for one, term in terms.items()}
            return self.apply(rounding, *(self.of({one: parts[one][k] for one in terms}) for k in (0, 1)))
        operands = [{one: term.args[k] for one, term in terms.items()} for k in range(len(term.args))]
        if term.op == "search":  # its index has other bounds in each run, and must have one name
            indices = {one: operands[1][one] for one in terms}
            widest = max(indices.values(), key=lambda index: index.hi)
            operands[1] = dict.fromkeys(terms, widest)
            operands[2] = {one: substitution({indices[one]: widest})(operands[2][one]) for one in terms}
        return self.apply(term.op, *map(self.of, operands))

    def _by_size(self, numbers: dict[Reading, Any]) -> Phrase | None:
        """A constant, or one that follows the size of an element in some plain way."""
        first, value = next(iter(numbers.items()))
        if len(set(numbers.values())) == 1:
            return self.constant(value)
        if isinstance(value, bool):
            chosen = [reading for reading, holds in numbers.items() if holds]
            return self._selector(chosen, [reading for reading in numbers if reading not in chosen])
        for size in self._features(first, ("size",)):
            each = size.on(first)
            options = [size, self.apply("mul", self.constant(value // each), size)]
            options.append(self.apply("div", self.constant(value * each), size))
            options.append(
                self.apply("sub", self.apply("div", self.constant((value + 1) * each), size), self.constant(1))
            )
            other, there = next(((size.on(r), n) for r, n in numbers.items() if size.on(r) != each), (0, 0))
            if (slope := (value - there) // (each - other)) > 0 and value > slope * each:
                scaled = self.apply("mul", self.constant(slope), size) if slope > 1 else size
                options.append(self.apply("add", scaled, self.constant(value - slope * each)))
            for phrase in (one for one in options if all(one.on(r) == number for r, number in numbers.items())):
                held = [{name for name, _, _, x in r.run.variables if x == number} for r, number in numbers.items()]
                named = (name for name, _, _, _ in first.run.variables if all(name in names for names in held))
                phrase.name = phrase.name or next(named, "")
                return phrase
        return None

    def _features(
        self, reading: Reading, kinds: Sequence[str] = ("size", "dtype", UB, COMBINATION)
    ) -> Iterator[Phrase]:
        for kind in kinds:
            if kind in (UB, COMBINATION):
                yield self.given(kind, lambda r, kind=kind: r.params[kind])  # type: ignore[misc]
            for k in range(len(reading.inputs.dtypes)) if kind in ("size", "dtype") else ():
                measure = SIZES.__getitem__ if kind == "size" else str
                yield self.given(f"inputs[{k}].{kind}", lambda r, k=k, of=measure: of(r.inputs.dtypes[k]))  # type: ignore[misc]

    def _selector(self, chosen: Sequence[Reading], others: Sequence[Reading]) -> Phrase:
        """A condition on what a pack is given, which holds for the chosen runs and not for the others."""
        features = [one for one in self._features(chosen[0]) if not isinstance(one.on(chosen[0]), Term)]
        for feature in features:
            ours = list(dict.fromkeys(map(feature.on, chosen)))
            if {*ours}.isdisjoint(map(feature.on, others)):
                return self._among(feature, ours)
        telling = [
            one for one in features if not one.text.endswith("size") and len({*map(one.on, (*chosen, *others))}) > 1
        ]
        rows = list(dict.fromkeys(tuple(one.on(reading) for one in telling) for reading in chosen))
        if any(tuple(one.on(reading) for one in telling) in rows for reading in others):
            raise BrcError("the host plans differently on chips that a pack cannot tell apart; choose one with --soc")
        tests = [self.apply("and", *(self._among(one, [value]) for one, value in zip(telling, row))) for row in rows]
        return self.apply("or", *tests) if len(tests) > 1 else tests[0]

    def _among(self, feature: Phrase, values: list[Any]) -> Phrase:
        listed = f"== {values[0]}" if len(values) == 1 else f"in [{', '.join(map(str, values))}]"
        return self.given(f"{feature.text} {listed}", lambda reading: feature.on(reading) in values, True)

    def _leaf(self, reading: Reading, term: Term) -> Phrase | None:
        """What a pack is given, or a name that is bound."""
        if term is reading.inputs.elements:
            return self._product(-1, None, None)
        for name in (name for name, value in reading.params.items() if value is term):
            return self.given(name, lambda r: r.params[name])  # noqa: B023
        if term.op not in ("var", "ite", "mul"):
            return None
        factors, rank = T.factors(term), len(reading.dims(-1))
        for tensor in (-1, *reading.region.space.free):
            dims = reading.dims(tensor)
            places = sorted(dims.index(factor) for factor in factors if isinstance(factor, Term) and factor in dims)
            if len(places) == len(factors) and places == list(range(places[0], places[0] + len(places))):
                if len(places) == 1:
                    return self._extent(tensor, _from_nearer_end(places[0], rank))
                start, stop = (_from_nearer_end(k, rank) or None for k in (places[0], places[-1] + 1))
                return self._product(tensor, start, stop)
            for axis, own in enumerate(dims):
                if isinstance(own, Term) and own.op == "ite" and own.args[0] is term:
                    sides = (self._extent(whose, _from_nearer_end(axis, rank)) for whose in (tensor, -1))
                    return self.apply("not", self.apply("eq", *sides))
        return self._bound_name(term) if term.op == "var" else None

    def _bound_name(self, unknown: Term) -> Phrase:
        if unknown not in self._bound:
            text = "extent" if unknown is _EXTENT else "turn" + str(unknown.args[0]).removeprefix("pass").lstrip("0")
            name = self._bound[unknown] = Phrase("bound", (), text.replace("some ", ""), lambda _: unknown)
            name.free = (name,)
        return self._bound[unknown]

    def _extent(self, tensor: int, axis: int) -> Phrase:
        return self.given(f"{_called(tensor)}.dims[{axis}]", lambda reading: reading.dims(tensor)[axis])

    def _product(self, tensor: int, start: int | None, stop: int | None) -> Phrase:
        text = (
            f"prod({_called(tensor)}.dims[{start or ''}:{stop or ''}])" if start or stop else f"{_called(tensor)}.numel"
        )
        return self.given(text, lambda reading: reading.inputs.whole(T.product(reading.dims(tensor)[start:stop])))

    def _dims(self, tensor: int) -> Phrase:
        return self.given(f"{_called(tensor)}.dims", lambda reading: list(reading.dims(tensor)))

    def _own_dims(self, tensor: int, readings: Iterable[Reading]) -> Phrase:
        whose = tensor if tensor >= 0 else next(iter(next(iter(readings)).region.space.free), 0)
        text = f"inputs[{whose}].dims[out.rank - inputs[{whose}].rank :]"
        return self.given(text, lambda reading: list(reading.inputs.shapes[whose]))

    def _over_axes(self, reading: Reading, term: Term) -> Phrase | None:
        """`all` or `any`, for one test of each extent in turn."""
        for tensor in (-1, *reading.region.space.free) if term.op in ("and", "or") else ():
            dims = reading.dims(tensor)
            if len(dims) == len(term.args) and isinstance(dims[0], Term):
                test = substitution({dims[0]: _EXTENT})(term.args[0])
                if all(substitution({_EXTENT: extent})(test) is one for extent, one in zip(dims, term.args)):
                    op, each = "all" if term.op == "and" else "any", self.of({reading: test})
                    return self.apply(op, self._dims(tensor), self._bound_name(_EXTENT), each)
        return None

    def array(self, arrays: dict[Reading, Any], may_be_bare: bool = False) -> Phrase:
        """For a field: a number, or nested lists of them without the zeros at their ends.

        With `may_be_bare`, it has no item where the inputs have no axes, though a pack's `dims` has one there.
        """
        if not any(isinstance(array, list) for array in arrays.values()):
            return self.of(arrays)
        for tensor in (-1, *next(iter(arrays)).region.space.free):
            strides = self.given(f"strides({_called(tensor)}.dims)", lambda r, k=tensor: _strides(r, k))  # type: ignore[misc]
            for phrase in (self._own_dims(tensor, arrays) if may_be_bare else self._dims(tensor), strides):
                if all(phrase.on(reading) == array for reading, array in arrays.items()):
                    return phrase
        rows = {reading: array if isinstance(array, list) else [] for reading, array in arrays.items()}
        items = (
            {r: row[k] if k < len(row) else 0 for r, row in rows.items()} for k in range(max(map(len, rows.values())))
        )
        return self.apply("list", *map(self.array, items))


def _strides(reading: Reading, tensor: int) -> list[Int]:
    return list(strides_of(reading.dims(tensor)))


def _is(phrase: Phrase, reading: Reading, term: Any) -> bool:
    value = phrase.on(reading)
    return value is term or (type(value) is type(term) and value == term)


def _called(tensor: int) -> str:
    return "out" if tensor < 0 else f"inputs[{tensor}]"


def _from_nearer_end(axis: int, rank: int) -> int:
    """Code that is the same at every rank counts from one end or the other, and seldom far."""
    return axis if 2 * axis < rank else axis - rank


def _rounded(term: Term) -> tuple[Any, ...]:
    """For `x // m * m` or `cdiv(x, m) * m` in either order: x, m and the division."""
    for quotient, multiple in (term.args, term.args[::-1]) if term.op == "mul" else ():
        if isinstance(quotient, Term) and quotient.op in ("div", "cdiv") and quotient.args[1] == multiple:
            return (*quotient.args, quotient.op)
    return ()


def _rounds(term: Term) -> str:
    parts = _rounded(term)
    return {"div": "down", "cdiv": "up"}[parts[2]] if parts else ""
