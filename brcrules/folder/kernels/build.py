"""Builds the runtime once, and a kernel once for each dtype combination and tiling key."""

from __future__ import annotations

import os
import re
from functools import cache
from pathlib import Path

from ..diagnostics import CompileError
from ..sources import Folder, read_source
from ..toolchain import INCLUDE, RUNTIME, compile_object, generated, link, precompiled, stub_includes, tool
from .entry import KernelEntry

HEADER = INCLUDE / "kernel" / "brc_kernel.h"

# Frame pointers let the runtime find the kernel's line cheaply. Without contraction, all CPUs round alike.
_COMMON = ["-std=c++17", "-w", "-fsigned-char", "-fno-omit-frame-pointer", "-fno-strict-aliasing", "-ffp-contract=off"]
_RUNTIME = [*_COMMON, "-O2", "-ftree-vectorize", "-fwrapv", "-fno-math-errno", f"-I{INCLUDE}"]
_KERNEL = [*_COMMON, "-O0", "-gdwarf-4", "-g1", "-fPIC", "-fvisibility=hidden", "-fno-builtin", "-fno-exceptions"]
_KERNEL += [
    "-fsanitize=bounds,signed-integer-overflow,integer-divide-by-zero",
    "-Wno-narrowing",
    "-ftemplate-depth=2000",
]

# Each makes the compiler call the runtime before every access through a pointer, and do nothing else.
_POINTER_OPTIONS = ["asan-instrumentation-with-call-threshold=0", "asan-stack=0", "asan-globals=0"]
_GCC = ["-fpermissive"]
_CLANG = ["-fno-strict-return", "-fdelayed-template-parsing"]

_INCLUDES = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+)[">]', re.M)
_OF_CANN = re.compile(
    r"(ascendc|adv_api|basic_api|micro_api|reg_compute|simt_api|c_api|lib|graph|kernel_tiling|utils/std|tiling|register)/"
    r"|kernel_\w+\.h$"
)
_USUAL = ["kernel_operator.h", "kernel_tiling/kernel_tiling.h", "ascendc/host_api/tiling/template_argument.h"]
_USUAL += ["adv_api/pad/broadcast.h"]
_USUAL += [f"adv_api/math/{name}.h" for name in "atan axpy cos erf erfc exp fmod log power sin".split()]  # noqa: SIM905
_OF_OPBASE = [f"{top}op_kernel/{name}_util.h" for top in ("", "op_common/") for name in ("math", "platform")]
# Some kernels count on the toolkit to include these. Others take their names, so they come only when one is missed.
_STANDARD_HEADERS = "".join(f"#include <{name}>\n" for name in ("algorithm", "cfloat", "climits", "cstdio", "math.h"))
_OF_THE_STANDARD = re.compile(
    r"'std'|'(INFINITY|NAN|(FLT|DBL|U?INT|M)_\w+|[a-z]\w*)' (was not declared|does not name|that depend)"
    r"|(undeclared identifier|unknown type name) '"
)
_NOT_FOUND = re.compile(r"error: (?:(\S+): No such file or directory|'(.+)' file not found)")


@cache
def runner_program() -> Path:
    """The runtime. As one unit, the standard headers are read once and the parts are inlined into each other."""
    sources = sorted((RUNTIME / "kernel").glob("*.cpp"))
    unit = generated("runtime.cpp", "".join(f'#include "{source}"\n' for source in sources))
    return link([compile_object(unit, _RUNTIME)], ["-rdynamic", "-ldl"])


def _is_clang() -> bool:
    return "clang" in Path(tool("c++")).resolve().name


def _compiler_flags(raw_pointers: bool) -> list[str]:
    flags = [*_KERNEL, *(_CLANG if _is_clang() else _GCC)]
    if raw_pointers:
        flags += ["-fsanitize=kernel-address"]
        for option in _POINTER_OPTIONS:
            flags += ["-mllvm", f"-{option}"] if _is_clang() else ["--param", option]
    return flags


class KernelBuilder:
    """Compiles the variants of one kernel source."""

    def __init__(self, folder: Folder, entry: KernelEntry) -> None:
        self.folder, self.entry = folder, entry
        self._standard = ""
        self._empty = dict.fromkeys(_USUAL, "")  # these hide CANN's own, should the user's --include lead there
        self._last = dict.fromkeys(_OF_OPBASE, f'#include "{HEADER.parent}/opbase_helpers.h"\n')
        for path in (folder.root / "op_kernel").rglob("*.*"):
            if path.suffix in (".h", ".hpp", ".cpp") and path.is_file():
                names = map(os.fsdecode, _INCLUDES.findall(read_source(path)))
                self._last.update((name, "") for name in names if _OF_CANN.match(name) and ".." not in name)

    def library(self, text: str, raw_pointers: bool) -> Path:
        flags = _compiler_flags(raw_pointers)
        flags += precompiled(HEADER, flags)
        while True:
            source = generated("variant.cpp", self._standard + text)
            search = [f"-I{self.entry.source.parent}", *self.folder.flags(stub_includes(self._empty))]
            search += [f"-D{macro}" for macro in self.folder.mode_macros]
            last = stub_includes({os.path.normpath(f"a/b/c/{name}"): text for name, text in self._last.items()})
            try:
                compiled = compile_object(source, [*flags, *search, f"-I{last}/a/b/c"], self.folder)
            except CompileError as error:
                if not self._standard and _OF_THE_STANDARD.search(error.message):
                    self._standard = _STANDARD_HEADERS
                elif not self._supply(error.log):
                    raise
                continue
            # The runtime's process has the standard libraries already, and not linking them saves most of the time.
            return link([compiled], ["-shared", "-nodefaultlibs", "-lgcc"], self.folder)

    def _supply(self, log: str) -> bool:
        """Stands in for the header that was not found, if it is CANN's or lies elsewhere in the repository."""
        match = _NOT_FOUND.search(log)
        name = (match[1] or match[2]) if match else ""
        if not name or name in self._last or os.path.normpath(f"a/b/c/{name}").startswith(("..", "/")):
            return False
        if found := self._installed(name):
            self._last[name] = f'#include "{found}"\n'
        elif _OF_CANN.match(name) and ".." not in name:
            self._last[name] = ""
        return name in self._last

    def _installed(self, name: str) -> Path | None:
        """Kernels are installed side by side without their op_kernel/, and include each other's headers that way."""
        parts = [part for part in Path(name).parts if part != ".."]
        if not name.startswith("../") or len(parts) < 2:
            return None
        inner = Path("op_kernel", *parts[1:])
        top = self.folder.repository or self.folder.root.parent
        homes = [self.folder.root.parent, top / "common", *sorted(top.iterdir())]
        return next((path for home in homes if (path := home / parts[0] / inner).is_file()), None)
