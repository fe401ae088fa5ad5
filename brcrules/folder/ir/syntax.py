"""The tokens, types and constants of textual LLVM IR, laid out for a 64-bit target."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .values import UNSET, NotModelled, signed

_TOKEN = re.compile(r'[c%@!]?"[^"]*"|[-+\w.$%@!#]+|<\{|\}>|\S')
_FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "x86_fp80": 16, "fp128": 16}
_WORDS = {"true": True, "false": False, "null": 0, "undef": UNSET, "poison": UNSET}
_VALUE_WORDS = {*_WORDS, "zeroinitializer", "getelementptr", "inttoptr", "ptrtoint"}
_TYPE_WORD = re.compile(r"i\d+$|[%\[{<]|(?:ptr|void|metadata|half|bfloat|float|double|x86_fp80|fp128)$")


@dataclass(frozen=True, eq=False)
class IrType:
    kind: str  # int, float, ptr, void, struct or array
    size: int
    align: int
    bits: int = 0
    parts: tuple[IrType, ...] = ()  # a struct's members, or an array's one element type
    offsets: tuple[int, ...] = ()
    count: int = 0

    def member(self, index: int) -> tuple[IrType, int]:
        """The type and offset of a member or element."""
        if self.kind == "struct":
            return self.parts[index], self.offsets[index]
        return self.parts[0], index * self.parts[0].size


VOID = IrType("void", 0, 1)
_SIMPLE = {"void": VOID, "metadata": VOID, "opaque": VOID, "ptr": IrType("ptr", 8, 8, 64)}
_SIMPLE.update({name: IrType("float", size, size, size * 8) for name, size in _FLOAT_BYTES.items()})


def _integer_type(bits: int) -> IrType:
    size = (bits + 7) // 8
    align = min(1 << (size - 1).bit_length(), 16)
    return IrType("int", -(-size // align) * align, align, bits)


def _struct_type(parts: list[IrType], packed: bool) -> IrType:
    offsets, end, align = [], 0, 1
    for part in parts:
        if not packed:
            end = -(-end // part.align) * part.align
            align = max(align, part.align)
        offsets.append(end)
        end += part.size
    return IrType("struct", -(-end // align) * align, align, 0, tuple(parts), tuple(offsets))


class Tokens:
    """A cursor over one line. `named` looks up a named type, and `symbol` gives a global's name in the program."""

    def __init__(self, line: str, named: Callable[[str], IrType], symbol: Callable[[str], str]) -> None:
        self.items = [*_TOKEN.findall(line), "", ""]
        self.at, self.named, self.symbol = 0, named, symbol
        self.passed_by_value: IrType | None = None  # set by a `byval` attribute

    def peek(self) -> str:
        token: str = self.items[self.at]
        return token

    def take(self) -> str:
        token: str = self.items[self.at]
        if not token:
            raise NotModelled(f"the LLVM code `{' '.join(self.items):.80}`")
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        found: bool = self.items[self.at] == token
        self.at += found
        return found

    def words(self) -> list[str]:
        """Pass over the flags and attributes that come before a type."""
        found = []
        while not _TYPE_WORD.match(self.peek()):
            found.append(self._attribute())
        return found

    def _attribute(self) -> str:
        word = self.take()
        if word == "align":
            self.at += 1
        elif self.accept("("):
            if word == "byval":
                self.passed_by_value = self.type()
            depth = 1
            while depth:
                token = self.take()
                depth += (token == "(") - (token == ")")
        return word

    def type(self) -> IrType:
        token = self.take()
        if token in _SIMPLE:
            return _SIMPLE[token]
        if token[0] == "%":
            return self.named(token)
        if token[0] == "i" and token[1:].isdigit():
            return _SIMPLE.setdefault(token, _integer_type(int(token[1:])))
        if token in ("[", "<"):
            count = int(self.take())
            self.take()
            element = self.type()
            self.take()
            size = count * element.size
            return IrType("array", size, element.align if token == "[" else size, 0, (element,), (), count)
        if token in ("{", "<{"):
            return _struct_type(self.listed(self.type), packed=token == "<{")
        raise NotModelled(f"the LLVM type `{token}`")

    def listed(self, item: Callable[[], Any]) -> list[Any]:
        """Items up to the closing bracket."""
        found = []
        while self.peek() not in ("}", "}>", "]", ">", ")"):
            found.append(item())
            self.accept(",")
        self.take()
        return found

    def skip_attributes(self) -> None:
        while (token := self.peek())[:1].isalpha() and token not in _VALUE_WORDS and token[:2] != 'c"':
            self._attribute()

    def typed_constant(self) -> Any:
        return self.constant(self.type())

    def constant(self, kind: IrType) -> Any:
        """A number, a pointer as (object, offset), or a list for a struct or array."""
        token = self.take()
        if token in _WORDS:
            return _filled(kind, UNSET) if _WORDS[token] is UNSET else _WORDS[token]
        if token == "zeroinitializer":
            return _filled(kind, 0)
        if token[0] == "@":
            return (self.symbol(token), 0)
        if token[:2] == 'c"':
            raw = re.sub(rb"\\(\\|\w\w)", _unescape, token[2:-1].encode("latin-1"))
            return [signed(byte, 8) for byte in raw]
        if token in ("{", "<{", "[", "<"):
            return self.listed(self.typed_constant)
        if token in _VALUE_WORDS:
            return self._expression(token)
        if kind.kind == "float":
            return _float(token)
        if not token.lstrip("-").isdigit():
            raise NotModelled(f"the LLVM constant `{token}`")
        return int(token)

    def _expression(self, operation: str) -> Any:
        while self.peek() != "(":
            if self.take() == "inrange":
                self.at = self.items.index(")", self.at) + 1
        self.take()
        if operation != "getelementptr":
            value = self.typed_constant()
            self.at = self.items.index(")", self.at) + 1
            return value
        kind = self.type()
        self.take()
        base, first, *indices = self.listed(self.typed_constant)
        offset = first * kind.size
        for index in indices:
            kind, inner = kind.member(index)
            offset += inner
        return (base[0], base[1] + offset) if isinstance(base, tuple) else base + offset


def _unescape(match: re.Match[bytes]) -> bytes:
    return b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)])


def _float(token: str) -> float:
    if not token.startswith("0x"):
        return float(token)
    if len(token) != 18:
        raise NotModelled("a floating type other than float and double")
    value: float = struct.unpack(">d", bytes.fromhex(token[2:]))[0]
    return value


def _filled(kind: IrType, value: Any) -> Any:
    if kind.kind == "struct":
        return [_filled(part, value) for part in kind.parts]
    if kind.kind == "array":
        return [_filled(kind.parts[0], value)] * kind.count
    return 0.0 if kind.kind == "float" and value == 0 else value
