"""Files of textual LLVM IR, linked by name. Most of such a file is never run, so each part is parsed on demand."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .debug import DebugInfo
from .syntax import IrType, Tokens

_NAME = r'@(?:"[^"]*"|[-\w.$]+)'
_DEFINITION = re.compile(rf"^define ([^@\n]*)({_NAME})\(", re.MULTILINE)
_GLOBAL = re.compile(rf"^({_NAME}) = (.*)", re.MULTILINE)
_NAMED_TYPE = re.compile(r'^(%(?:"[^"]*"|\S+)) = type (.*)', re.MULTILINE)
_LOCAL_LINKAGE = ("internal ", "private ")


class Module:
    """One compiled source file. Names that are private to it get its number as a suffix."""

    def __init__(self, text: str, number: int, debug: Callable[[str], DebugInfo]) -> None:
        end = text.find("\n!0 = ")
        self.text, self.number = text[:end], number
        self.debug = debug(text[end + 1 :])
        head = self.text[: max(self.text.find("\ndefine "), 0) or None]
        self._type_texts = dict(_NAMED_TYPE.findall(head))
        self._types: dict[str, IrType] = {}
        self.globals: dict[str, str] = dict(_GLOBAL.findall(head))
        definitions = list(_DEFINITION.finditer(self.text))
        self.functions = {match[2]: match.start() for match in definitions}
        self._private = {match[2] for match in definitions if match[1].startswith(_LOCAL_LINKAGE)}
        self._private.update(name for name, line in self.globals.items() if line.startswith(_LOCAL_LINKAGE))

    def symbol(self, token: str) -> str:
        name = token[1:].strip('"')
        return f"{name}#{self.number}" if token in self._private else name

    def tokens(self, line: str) -> Tokens:
        return Tokens(line, self._named_type, self.symbol)

    def _named_type(self, name: str) -> IrType:
        if name not in self._types:
            self._types[name] = self.tokens(self._type_texts[name]).type()
        return self._types[name]

    def constructors(self) -> list[str]:
        """The functions that run before main."""
        return [self.symbol(name) for name in re.findall(_NAME, self.globals.get("@llvm.global_ctors", ""))]


@dataclass(frozen=True)
class Defined:
    module: Module
    text: str


class Linked:
    """The modules of one host. Where several define a name, as they do for inline functions, the first counts."""

    def __init__(self, modules: Sequence[Module]) -> None:
        self.modules = modules
        self._functions: dict[str, tuple[Module, int]] = {}
        self._globals: dict[str, Defined] = {}
        self._aliases: dict[str, str] = {}
        for module in reversed(modules):
            self._functions.update({module.symbol(name): (module, at) for name, at in module.functions.items()})
            for name, line in module.globals.items():
                if alias := re.match(rf'[\w ]*\balias [^"]*({_NAME})', line):
                    self._aliases[module.symbol(name)] = module.symbol(alias[1])
                elif not line.startswith(("external ", "extern_weak ")):
                    self._globals[module.symbol(name)] = Defined(module, line)

    def function(self, name: str) -> Defined | None:
        if (found := self._functions.get(self._aliases.get(name, name))) is None:
            return None
        module, start = found
        return Defined(module, module.text[start : module.text.index("\n}", start)])

    def variable(self, name: str) -> Defined | None:
        return self._globals.get(name)
