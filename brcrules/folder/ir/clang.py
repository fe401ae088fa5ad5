"""Compiles a host to textual LLVM IR, with the clang and the libc++ of the `ziglang` wheel."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from ...errors import BrcError
from ..host_build import HEADER, included_files, search_flags
from ..sources import Folder, read_source
from ..toolchain import INCLUDE, RUNTIME, cache_folder, compiled, generated, stub_includes
from .debug import STAND_IN, SYSTEM, USER, DebugInfo
from .module import Linked, Module

INSTALL_HINT = "pip install 'brcrules[source]'"
# Nothing is optimised, so that no undefined behaviour is used up before we see it. The IR is never assembled, and
# x86-64 and aarch64 lay out integers alike, so one target serves both. __OPTIMIZE_SIZE__ makes libc++ use plain loops
# in std::find and its kin, and not vector instructions.
_CODE = """-target x86_64-linux-gnu -std=c++17 -O0 -g -w -fno-discard-value-names -fno-threadsafe-statics
    -ffp-contract=off -fsanitize=array-bounds -fsanitize-trap=array-bounds -fstrict-flex-arrays=1
    -Wno-everything -nostdinc -D__OPTIMIZE_SIZE__"""
_HEADERS = """libcxx/include libcxxabi/include include libc/include/x86-linux-gnu libc/include/generic-glibc
    libc/include/x86-linux-any libc/include/any-linux-any"""
# What libc++'s own build would have configured. Hardening makes a container check its index.
_LIBCXX = """ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=1 HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC=0
    HAS_FILESYSTEM=1 DISABLE_VISIBILITY_ANNOTATIONS HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 HAS_RANDOM_DEVICE
    HAS_LOCALIZATION HAS_UNICODE HAS_WIDE_CHARACTERS HAS_TIME_ZONE_DATABASE PSTL_BACKEND_SERIAL
    HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_QUICK_ENFORCE"""
# As in `template <class U, template <class, int...> class T> struct Is<T<U>>`. The group is the pack that T never uses.
_IDLE_PACK = re.compile(
    r"(?<=<)\s*(?:typename|class)(\s*,\s*\w+\s*\.\.\.)\s*>\s*(?:typename|class)\s+(\w+)\s*>"
    r"\s*struct\s+\w+\s*<\s*\2\s*<\s*\w+\s*>\s*>"
)
_GLOBAL_OVERLOADS = re.compile(r"^using std::__math::(?!is|fpclassify|signbit)(\w+);$", re.MULTILINE)


@cache
def _wheel() -> Path | None:
    found = importlib.util.find_spec("ziglang")
    return Path(found.origin).resolve().parent if found and found.origin else None


def has_clang() -> bool:
    return _wheel() is not None


def _owner(wheel: Path, path: str) -> str:
    if path.startswith((f"{wheel}/", f"{RUNTIME}/ir/support")):
        return SYSTEM
    return STAND_IN if path.startswith((f"{INCLUDE}/", f"{RUNTIME}/", f"{cache_folder()}/")) else USER


def _with_gcc_overloads(lib: Path) -> tuple[Path, Path]:
    """Headers under which a plain `abs` or `sqrt` is the function that GCC would call, and those for the user's code.

    GCC's <cmath> and <cstdlib> keep their overloads in `std`, so `abs(int64_t)` cuts its argument to an int, and
    `sqrt(float)` gives a double. libc++ makes the overloads global, as GCC does only for <math.h> and <stdlib.h>.
    """
    copies, for_users = {}, {}
    for of_c, of_cpp in (("math.h", "cmath"), ("stdlib.h", "cstdlib")):
        text, wrapper = ((lib / "libcxx" / "include" / name).read_text() for name in (of_c, of_cpp))
        functions = _GLOBAL_OVERLOADS.findall(text)
        glibc = lib / "libc" / "include" / "generic-glibc" / of_c
        copies[of_c] = _GLOBAL_OVERLOADS.sub("", text).replace(f" include_next <{of_c}>", f' include "{glibc}"')
        in_std = "".join(f"\nusing __math::{function};" for function in functions)
        wrapper = wrapper.replace(" include <math.h>", " include <math.h>\n#include <stdlib.h>")  # for C's own `abs`
        copies[of_cpp] = wrapper.replace("\nusing ::abs ", f"{in_std}\nusing ::abs ")
        for_users[of_c] = "".join(f"using std::{function};\n" for function in functions)
    return stub_includes(copies), stub_includes(for_users)


def _as_gcc_reads(folder: Folder, source: Path) -> Iterator[str]:
    """Flags that show clang some headers without an idle pack.

    With the pack, clang finds such a specialisation ambiguous beside one for a named template, where GCC takes the
    named one. Without it, both compilers do. The native samples would show any difference that this made.
    """
    for path in included_files(folder, source):
        text = read_source(path).decode(errors="replace")
        plain = _IDLE_PACK.sub(lambda found: found[0].replace(found[1], "\n" * found[1].count("\n"), 1), text)
        if plain != text:
            yield from ("-Xclang", "-remap-file", "-Xclang", f"{path};{generated(path.name, plain)}")


def compile_host(folder: Folder, sources: Sequence[Path]) -> Linked:
    """The operator's sources, then our entry points and our part of the standard library."""
    if (wheel := _wheel()) is None:
        raise BrcError(f"proving a folder needs the extra `source`; install it with {INSTALL_HINT}")
    flags = [*_CODE.split(), "-D__GLIBC_MINOR__=31", *(f"-D_LIBCPP_{setting}" for setting in _LIBCXX.split())]
    copies, for_users = _with_gcc_overloads(wheel / "lib")
    flags += [f"-isystem{copies}", *(f"-isystem{wheel / 'lib' / directory}" for directory in _HEADERS.split())]
    clang = partial(compiled, command=[str(wheel / "zig"), "clang"])
    making = ["-x", "c++-header", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
    header = clang(HEADER, [*flags, *making], ".pch", None)
    plain = [*flags, "-S", "-emit-llvm"]
    hosted = [f"-isystem{for_users}", *plain, "-include-pch", str(header), "-Xclang", "-fno-validate-pch"]
    files = [
        clang(source, [*hosted, *search_flags(folder, [source]), *_as_gcc_reads(folder, source)], ".ll", folder)
        for source in sources
    ]
    ours = [RUNTIME / "ir" / "entry.cpp"]
    if set(sources) & set(folder.definition_sources()):  # one file has both the tiler and the definition
        ours.append(RUNTIME / "host" / "definition.cpp")
    files += [clang(source, [*hosted, f"-I{HEADER.parent}"], ".ll", None) for source in ours]
    files.append(clang(RUNTIME / "ir" / "support.cpp", plain, ".ll", None))

    def shown(path: str) -> str:
        return folder.place(path, 0).rpartition(":")[0]

    debug = partial(DebugInfo, owner=partial(_owner, wheel), shown=shown)
    return Linked([Module(file.read_bytes().decode("latin-1"), k, debug) for k, file in enumerate(files)])
