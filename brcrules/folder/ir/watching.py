"""A host whose comparisons and arithmetic are noted as they run, and any one of which can be made to slip."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from ...symbolic.terms import Int
from . import integers, memory
from .debug import Site
from .executor import OutOfWork
from .hosting import SymbolicHost
from .inputs import Inputs
from .module import Defined
from .notes import SYMBOLS
from .quoting import condition_text, is_logged
from .routine import CALL
from .run import Run, Spot, SpotVisit
from .state import State
from .syntax import IrType, Tokens
from .translate import Translation
from .values import NotModelled, pair

Wrong = Callable[[Int, Int], Any]  # what a spot gives in a mutant, from its operands
Operands = Callable[[State, Any, Any], tuple[Int, Int]]
_ARITHMETIC = {**integers.SIGNS, "udiv": "/", "sdiv": "/", "urem": "%", "srem": "%"}
_CHOICE = re.compile(r"_ZNSt3__1\d(min|max|clamp)B\w*?I([achstijlmxy])EERKT_(S\d*_)+$")
_OUR_ROUNDING = re.compile(r"_ZN3Ops4Base\d+((?:Ceil|Floor)(?:Div|Align))I([achstijlmxy])")
_OTHER_ROUNDING = re.compile(r"ceil|floor|align|round|div", re.IGNORECASE)
_BYTES = {**dict.fromkeys("ach", 1), **dict.fromkeys("st", 2), **dict.fromkeys("ij", 4), **dict.fromkeys("lmxy", 8)}
_SIGNED = "acsilx"  # as names are mangled
ENDLESS = "it takes far longer than the host as written"


class WatchedHost(SymbolicHost):
    """Its runs have `visits`."""

    remembers_calls = False  # a mutant does something else on the same values

    slip: tuple[Spot, Wrong] | None = None
    most_visits = float("inf")

    def _translation(self, name: str, source: Defined) -> Translation:
        return _Watching(name, source, self)

    def run_mutant(
        self, spot: Spot, wrong: Wrong, inputs: Inputs, attributes: Mapping[str, Any], most_visits: int, seconds: float
    ) -> Run:
        """The run in which that spot always gives the wrong value. Past `most_visits` it ends in the gap ENDLESS."""
        self.slip, self.most_visits = (spot, wrong), most_visits
        try:
            return self.run(inputs, attributes, seconds)
        finally:
            self.slip, self.most_visits = None, float("inf")


class _Watching(Translation):
    """Adds a step after each spot, so that all the mutants share one translation."""

    def __init__(self, name: str, source: Defined, host: WatchedHost) -> None:
        super().__init__(name, source)
        self.host = host
        self.spots: Counter[object] = Counter()

    def _computation(self, op: str, flags: list[str], result: str, kind: IrType, a: int, tokens: Tokens) -> None:
        second = tokens.at
        super()._computation(op, flags, result, kind, a, tokens)
        # The compiler's own arithmetic, as for `++` or a test of an index, is not the author's to get wrong.
        if kind.kind != "int" or kind.bits == 1 or not re.match(r"%(cmp|add|sub|mul|div|rem)\d*$", result):
            return
        bits, tokens.at = kind.bits, second
        b = self._operand(tokens, kind)
        if op == "icmp":
            self._watch(SYMBOLS[flags[-1][-2:]], result, a, b, partial(_sides, flags[-1], bits), 1)
        elif op in integers.SIGNS:
            self._watch(_ARITHMETIC[op], result, a, b, _congruent, bits)
        elif op in _ARITHMETIC:
            self._watch(_ARITHMETIC[op], result, a, b, partial(_read, bits, op[0] == "s"), bits)

    def _call(self, result: str, tokens: Tokens) -> None:
        caller, words = self.segment, " ".join(tokens.items)
        super()._call(result, tokens)
        callee = self.routine.registers[caller.operand]
        if not self.site or caller is self.segment or caller.ending != CALL or type(callee) is not tuple or not result:
            return
        name, arguments = str(callee[0]), caller.arguments
        if choice := _CHOICE.match(name):
            pointed = partial(_pointed, _BYTES[choice[2]], choice[2] in _SIGNED)
            for op, other in zip(("max", "min") if choice[1] == "clamp" else (choice[1],), arguments[1:]):
                self._watch(op, result, arguments[0], other, pointed, 0)
        elif len(arguments) != 2:
            return
        elif ours := _OUR_ROUNDING.match(name):
            bits = 8 * _BYTES[ours[2]]
            self._watch(ours[1], result, arguments[0], arguments[1], partial(_read, bits, ours[2] in _SIGNED), bits)
        elif _OTHER_ROUNDING.search(name) and re.search(r"\( i(32|64) [^,]*, i\1 ", words):
            bits = 32 if "( i32" in words else 64
            self._watch("rounding", result, arguments[0], arguments[1], partial(_read, bits, False), bits)

    def _watch(self, op: str, result: str, a: int, b: int, operands: Operands, bits: int) -> None:
        """`bits` is the result's width, or 0 if the result is the address of one of the operands."""
        site, host = self.site, self.host
        if site is None or is_logged(site):
            return
        position = site.place, site.column
        to, tests = self._number(result), self.at_position
        spot = Spot(*position, self.spots[position], op, cache(lambda: _text(site, tests.get(position, []), to)))
        self.spots[position] += 1
        for register in (a, b, to):
            self._read(register)

        def step(s: State, r: list[Any]) -> None:
            s.site = site
            try:
                left, right = operands(s, r[a], r[b])
            except NotModelled:  # addresses, which are no sizes
                return
            s.run.visits.append(SpotVisit(spot, s.trail.guard, left, right))
            if len(s.run.visits) > host.most_visits:
                raise OutOfWork(ENDLESS, s)
            if host.slip and host.slip[0] == spot:
                if bits == 0:
                    kept = host.slip[1](r[a], r[b])
                    r[to] = kept if r[to] in (r[a], r[b]) else r[to]
                else:
                    value = host.slip[1](left, right)
                    r[to] = value if bits == 1 else integers.result(s, value, value, bits)

        self.segment.steps.append(step)


def _text(site: Site, tests: list[int], register: int) -> str:
    return condition_text(site, tests.index(register), len(tests)) if register in tests else condition_text(site)


def _sides(predicate: str, bits: int, s: State, a: Any, b: Any) -> tuple[Int, Int]:
    left, right = integers.sides(s, predicate, a, b, bits)
    return left[0], right[0]


def _congruent(s: State, a: Any, b: Any) -> tuple[Int, Int]:
    return pair(integers.number(s, a))[0], pair(integers.number(s, b))[0]


def _read(bits: int, is_signed: bool, s: State, a: Any, b: Any) -> tuple[Int, Int]:
    return integers.read(s, a, bits, is_signed)[0], integers.read(s, b, bits, is_signed)[0]


def _pointed(size: int, is_signed: bool, s: State, a: Any, b: Any) -> tuple[Int, Int]:
    kind = IrType("int", size, size, 8 * size)
    return _read(8 * size, is_signed, s, memory.load(s, a, kind), memory.load(s, b, kind))
