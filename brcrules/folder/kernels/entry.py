"""Finds a kernel's entry in its source, and writes the file that compiles one variant of it."""

from __future__ import annotations

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import BrcError
from ..definition import DTYPE_CODES, ChipConfig, Combination, Definition
from ..sources import Folder, read_source
from .elements import ELEMENT_TYPES

UNDECLARED_KEY = "brcrules: undeclared tiling key"

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.S)
_ENTRY = re.compile(
    r"(?:template\s*<(?P<template>[^;{}#]*?)>\s*)?(?:extern\s*\"C\"\s*)?(?:(?:__\w+|static|inline)\s+)*"
    r"(?P<mark>__global__)[^;{}]*?\bvoid\s+(?P<name>\w+)\s*\((?P<parameters>[^)]*)\)"
)
_FOR_TESTS_ONLY = re.compile(
    r"#\s*if(def\s+|\s+defined[\s(]*)(__CCE_[KU]T_TEST__|ASCENDC_CPU_DEBUG)[ )\r]*\n.*?#\s*(else|elif|endif)", re.S
)
_SCOPE = re.compile(r'"(?:\\.|[^"\\\n])*"|(?:\bnamespace\s+(?P<name>[\w:]+)\s*)?{|}')
_LAUNCH = re.compile(rb"\b\w+\s*(<[^<>;]*>\s*)?<<<[^;]*>>>[^;]*;")
_C_LINKAGE = re.compile(rb'extern[ \t]*"C"(?=\s*(__\w+\s+)*__global__)')
_DEFAULT_STRUCT = re.compile(r"REGISTER_TILING_DEFAULT\s*\(([^()]+)\)")
_KEYED_STRUCT = re.compile(r'REGISTER_TILING_FOR_TILINGKEY\s*\(\s*"([^"]*)"\s*,([^()]+)\)')
_WITHOUT_BFLOAT16 = (1001, 2002)
# What the device's compiler defines for each architecture, besides __NPU_ARCH__.
_COMPILER_MACROS = {
    1001: (100, "__DAV_C100__"),
    2002: (200, "__DAV_M200__"),
    2201: (220, "__DAV_C220_VEC__"),
    3002: (300, "__DAV_M300__"),
    3510: (310, "__DAV_C310__"),
}


def code_of(path: Path) -> str:
    """A source without its comments, on the same lines. Only its ASCII matters here."""
    text = read_source(path).decode("latin-1")
    return _COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)


@dataclass(frozen=True)
class KernelEntry:
    source: Path
    where: str
    name: str
    template: tuple[str, ...]  # the type of each template parameter, or `typename`
    parameters: int
    structs: tuple[tuple[str, str], ...]  # each registered tiling struct, after the condition on the key that picks it


def find_entry(folder: Folder, chip: ChipConfig) -> KernelEntry:
    source = folder.kernel_source(chip)
    for path in (source, *sorted(source.parent.rglob("*.h"))):
        code = _FOR_TESTS_ONLY.sub(lambda match: "\n" * match[0].count("\n"), code_of(path))
        if matches := list(_ENTRY.finditer(code)):
            wanted = chip.op_interface or source.stem.removesuffix("_apt")
            match = next((one for one in matches if one["name"] == wanted), matches[0])
            where = folder.place(path, code.count("\n", 0, match.start("mark")) + 1)
            declared = filter(str.strip, (match["template"] or "").split(","))
            template = tuple(re.sub(r"\w+\s*(=.*)?$", "", one.strip(), count=1, flags=re.S).strip() for one in declared)
            structs = [*_KEYED_STRUCT.findall(code), *(("1", name) for name in _DEFAULT_STRUCT.findall(code))]
            parameters = len(match["parameters"].split(","))
            name = "::".join([*_namespaces(code[: match.start()]), match["name"]])
            return KernelEntry(source, where, name, template, parameters, tuple(structs))
    raise BrcError(f"{folder.place(source, 1)}: no kernel entry was found; it is a `__global__` function")


def _namespaces(before: str) -> list[str]:
    """Those that are still open at the end of some code."""
    scopes: list[str] = []
    for match in _SCOPE.finditer(before):
        if match[0] == "}":
            del scopes[-1:]
        elif match[0].endswith("{"):
            scopes.append(match["name"] or "")
    return list(filter(None, scopes))


def variant_text(
    entry: KernelEntry, definition: Definition, dtypes: Combination, arch: int, key: int, struct: str, structs: str
) -> str:
    """The source of one variant. `structs` declares those that the host made, and `struct` is the one that it sent."""
    version, macro = _COMPILER_MACROS.get(arch, (arch // 10, "__DAV_VEC__"))
    macros = {"__NPU_ARCH__": arch, "__CCE_AICORE__": version, macro: 1, "BRC_TILING_KEY": f"{key}UL"}
    if arch in _WITHOUT_BFLOAT16:
        macros["bfloat16_t"] = "bfloat16_t"  # kernels for these chips declare the type unless it is a macro
    for port, dtype in zip((*definition.inputs, *definition.outputs), (*dtypes.inputs, *dtypes.outputs)):
        name = port.name.upper()
        macros[f"DTYPE_{name}"] = ELEMENT_TYPES[dtype].cpp
        macros[f"ORIG_DTYPE_{name}"] = DTYPE_CODES[dtype]
        macros[f"FORMAT_{name}"] = "FORMAT_ND"
    lines = [f"#define {name} {value}" for name, value in macros.items() if name.isidentifier()]
    lines += ["#if 0"]
    for condition, name in (*entry.structs, ("1", struct.rpartition("::")[2])):
        lines += [f"#elif {' '.join(condition.split())}", f"#define BRC_TILING_STRUCT {' '.join(name.split())}"]
    lines += ["#endif", structs, _as_cpp(entry.source), *_launcher(entry)]
    return "\n".join(lines) + "\n"


def _as_cpp(source: Path) -> str:
    """The kernel's file on its own lines, without what a C++ compiler would refuse.

    That is a launch with `<<< >>>`, and C linkage for an entry that has the name of a function of the C library.
    """
    text = _C_LINKAGE.sub(b"", read_source(source).removeprefix(codecs.BOM_UTF8))
    text = _LAUNCH.sub(lambda match: b";" + b"\n" * match[0].count(b"\n"), text) if b"<<<" in text else text
    name = re.sub(r'[\\"]', r"\\\g<0>", str(source)).replace("\n", "\\n")
    return f'#line 1 "{name}"\n{os.fsdecode(text)}\n\n#line 1 "launcher"'


def _launcher(entry: KernelEntry) -> list[str]:
    if "" in entry.template:
        return ['static_assert(false, "brcrules: a macro for the template parameters of the entry is not modelled");']
    values = [f"KeyValues(brc::KeyTag{{}})[{position}]" for position in range(len(entry.template))]
    chosen = [
        f"brc::Coded<{value}>::type" if kind in ("typename", "class") else f"static_cast<{kind}>({value})"
        for kind, value in zip(entry.template, values)
    ]
    function = f"::{entry.name}<{', '.join(chosen)}>" if chosen else f"::{entry.name}"
    arguments = ", ".join(f"brc_arguments[{position}]" for position in range(entry.parameters))
    return [
        *(f'static_assert({value} != brc::undeclaredValue, "{UNDECLARED_KEY}");' for value in values),
        'extern "C" __attribute__((visibility("default"))) void brc_entry(uint8_t** brc_arguments) {',
        f"    {function}({arguments});",
        "}",
    ]
