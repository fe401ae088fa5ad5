"""Prints phrases as definitions of a pack: each repeated part once, under the name that the C++ gave it."""

from __future__ import annotations

import keyword
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...dtypes import DTYPES
from ...language.builtins import BUILTINS
from ...language.graph import GIVEN, UB_BYTES
from ...language.parse import DECLARING_CALLS
from ...language.parse_expr import REDUCTIONS
from ...language.trace import CHECKS
from .phrases import Phrase

# Whether a divisor is never 0, where these conditions have these values.
Guards = tuple[tuple[Phrase, bool], ...]
IsSafe = Callable[[Phrase, Guards], bool]

_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(8)
_INFIX = {
    "add": (_SUM, "+"),
    "sub": (_SUM, "-"),
    "mul": (_PRODUCT, "*"),
    "div": (_PRODUCT, "//"),
    "mod": (_PRODUCT, "%"),
}
_MIRRORED = {"<=": ">=", ">": "<", "==": "==", "!=": "!="}
_DIVIDING = ("div", "mod", "cdiv", "up", "down")
_LONGEST = 84  # of a formula, roughly, before a part of it gets a name
WIDTH = 116
_TAKEN = {*BUILTINS, *GIVEN, UB_BYTES, *DECLARING_CALLS, *REDUCTIONS, *CHECKS, *DTYPES, *keyword.kwlist}
_TAKEN |= {"fields", "optional", "present", "extends", "override", "extent", "name", "status", "plan"}


class PackNames:
    """Hands out names that are free in a pack."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._reserved = {*_TAKEN, *taken}
        self.taken = set(self._reserved)

    def claim(self, wanted: str) -> str:
        stem = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_") or "value"
        stem = f"value_{stem}" if stem[0].isdigit() or re.fullmatch(r"turn\d*", stem) else stem
        numbered = (f"{stem}_{number}" for number in range(2, len(self.taken) + 3))
        name = next(one for one in (stem, *[f"{stem}_"] * (stem in self._reserved), *numbered) if one not in self.taken)
        self.taken.add(name)
        return name


def in_order(roots: Iterable[Phrase]) -> Iterator[Phrase]:
    """Every phrase under the roots, once, and each after its parts."""
    seen: set[Phrase] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        phrase, ready = stack.pop()
        if ready:
            yield phrase
        elif phrase not in seen:
            seen.add(phrase)
            stack += [(phrase, True), *((arg, False) for arg in reversed(phrase.args))]


def worth_a_name(roots: Sequence[Phrase]) -> dict[Phrase, str]:
    """Those that the C++ names, that are used twice or that make a formula too long, each with its C++ name."""
    phrases = list(in_order(roots))
    uses = Counter([*roots, *(arg for phrase in phrases for arg in phrase.args)])
    named: dict[Phrase, str] = {}
    lengths: dict[Phrase, int] = {}
    for phrase in phrases:
        is_repeated = uses[phrase] > 1 and bool(phrase.args) and phrase.op != "not"
        is_param = phrase.op == "given" and phrase.text.isidentifier()
        if (phrase.name and phrase.op not in ("constant", "bound") and not is_param) or is_repeated:
            named[phrase] = phrase.name
        for arg in sorted(phrase.args, key=lambda arg: -lengths[arg]) if phrase.op != "list" else ():
            if sum(lengths[one] + 5 for one in phrase.args) > _LONGEST and lengths[arg] > 24 and arg.args:
                named[arg], lengths[arg] = arg.name, 14
        lengths[phrase] = 14 if phrase in named else len(phrase.text) + sum(lengths[arg] + 5 for arg in phrase.args)
    return named


class PackPrinter:
    """A pack computes every named value in every case, so a divisor that a branch of the C++ guards is kept from 0."""

    def __init__(self, names: dict[Phrase, str], is_safe: IsSafe, is_signed: Callable[[Phrase], bool]) -> None:
        self.names, self._is_safe, self._is_signed = names, is_safe, is_signed

    def definition(self, phrase: Phrase, lead: str, comment: str = "", own: bool = True) -> list[str]:
        """With `own`, the formula itself even though it has a name."""
        text = (self._formula(phrase, ()) if own else self._part(phrase, ()))[1]
        if phrase.free:
            return ["", "", f"def {self._part(phrase, ())[1]}:", *wrapped("    return ", text), "", ""]
        return wrapped(f"{lead} = ", text, comment)

    def text(self, phrase: Phrase, guards: Guards = (), around: int = _CHOICE) -> str:
        level, text = self._part(phrase, guards)
        return f"({text})" if level < around else text

    def denial(self, phrase: Phrase) -> str:
        return self._denied(phrase, ())[1]

    def _part(self, phrase: Phrase, guards: Guards) -> tuple[int, str]:
        if phrase not in self.names:
            return self._formula(phrase, guards)
        arguments = f"({', '.join(name.text for name in phrase.free)})" if phrase.free else ""
        return _ATOM, self.names[phrase] + arguments

    def _formula(self, phrase: Phrase, guards: Guards) -> tuple[int, str]:
        op, args = phrase.op, phrase.args
        if not args:
            return _COMPARISON if phrase.is_bool and " " in phrase.text else _ATOM - (
                phrase.text[0] == "-"
            ), phrase.text
        if op == "not":
            return self._denied(args[0], guards)
        if op in ("le", "eq"):
            return self._comparison("<=" if op == "le" else "==", args, guards)
        if op in ("and", "or"):
            level = _AND if op == "and" else _OR
            before = [tuple((earlier, op == "and") for earlier in args[:k]) for k in range(len(args))]
            return level, f" {op} ".join(self.text(arg, guards + more, level) for arg, more in zip(args, before))
        if op == "ite":
            return self._choice(args[0], args[1], args[2], guards)
        if op in ("all", "any"):
            return _ATOM, f"{op}({self.text(args[2], guards, _OR)} for {args[1].text} in {self.text(args[0])})"
        if op == "search":
            count, turn, stop = self.text(args[0], guards), args[1].text, self.text(args[2], guards, _OR)
            return _ATOM, f"first(({turn} for {turn} in range({count}) if {stop}), default={count})"
        if op == "list":
            return _ATOM, f"[{', '.join(self.text(arg, guards) for arg in args)}]"
        level, sign = _INFIX.get(op, (_CHOICE, ""))
        left, right = self.text(args[0], guards, level), self.text(args[1], guards, level + bool(sign))
        if op == "add" and args[1].op == "constant" and right[:2] == "(-":
            sign, right = "-", args[1].text[1:]
        if op in _DIVIDING and not self._is_safe(args[1], guards):
            divisor = self.text(args[1], guards, _SUM)
            right = f"({divisor} if {divisor} != 0 else 1)" if self._is_signed(args[1]) else f"max({divisor}, 1)"
        return (level, f"{left} {sign} {right}") if sign else (_ATOM, f"{op}({left}, {right})")

    def _denied(self, phrase: Phrase, guards: Guards) -> tuple[int, str]:
        if phrase not in self.names and phrase.op in ("le", "eq"):
            return self._comparison(">" if phrase.op == "le" else "!=", phrase.args, guards)
        if phrase not in self.names and phrase.op == "not":
            return self._part(phrase.args[0], guards)
        return _NOT, f"not {self.text(phrase, guards, _ATOM)}"

    def _comparison(self, sign: str, args: Sequence[Phrase], guards: Guards) -> tuple[int, str]:
        left, right = (self.text(arg, guards, _SUM) for arg in args)
        return _COMPARISON, f"{right} {_MIRRORED[sign]} {left}" if args[
            0
        ].op == "constant" else f"{left} {sign} {right}"

    def _choice(self, test: Phrase, then: Phrase, otherwise: Phrase, guards: Guards) -> tuple[int, str]:
        if (then.text, otherwise.text) in (("1", "0"), ("0", "1")):
            return _ATOM, f"int({self.text(test, guards) if then.text == '1' else self._denied(test, guards)[1]})"
        first = self.text(then, (*guards, (test, True)), _OR)
        return (
            _CHOICE,
            f"{first} if {self.text(test, guards, _OR)} else {self.text(otherwise, (*guards, (test, False)))}",
        )


def wrapped(lead: str, text: str, comment: str = "") -> list[str]:
    """A statement, in brackets over several lines if it is long."""
    comment = f"  # {comment}" if comment else ""
    if len(lead + text) <= WIDTH - 4:
        return [lead + text + comment]
    indent = " " * (len(lead) - len(lead.lstrip()))
    inside = textwrap.wrap(text, WIDTH - 8 - len(indent), break_long_words=False, break_on_hyphens=False)
    return [f"{lead}({comment}", *(f"{indent}    {line}" for line in inside), f"{indent})"]
