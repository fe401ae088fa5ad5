"""Builds an operator's host: which sources, with which stand-in headers, and with which flags."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .diagnostics import CompileError, undefined_names
from .sources import Folder, read_source, sources_under
from .toolchain import INCLUDE, RUNTIME, compile_object, link, precompiled, stub_includes

HEADER = INCLUDE / "host" / "brc_host.h"
_HELPERS = {
    "util/math_util.h": ["math"],
    "util/platform_util.h": ["chip"],
    "util/shape_util.h": ["unknown_shapes"],
    "util/const_util.h": ["constants"],
    "util/fp16.h": ["halves"],
    "util/bfloat16.h": ["halves"],
    "tiling_base_util.h": ["scalar"],
    "tiling_base_class.h": ["base_class"],
    "infershape_broadcast_util.h": ["infer"],
    "infershape_elewise_util.h": ["infer"],
    "infershape_reduce_util.h": ["infer_reduce"],
}


def _including(helpers: Iterable[str]) -> str:
    return "".join(f'#include "{HEADER.parent}/helpers/{helper}.h"\n' for helper in helpers)


# The include paths that lead to something. All the rest of CANN's lead to empty files, as HEADER has come first.
STUBS = {
    **{top + name: _including(to) for name, to in _HELPERS.items() for top in ("", "op_host/", "op_common/op_host/")},
    **dict.fromkeys(("log/log.h", "op_common/log/log.h", "log/error_code.h", "op_common/log/error_code.h"), ""),
    **{f"{top}util/opbase_export.h": "#define OPBASE_API\n" for top in ("", "op_host/", "op_common/op_host/")},
    "tiling/tiling_api.h": "",
}
_OF_CANN = re.compile(
    r"(exe_graph|runtime|register|graph|platform|tiling|ascendc|kernel_tiling|lib|adv_api|base|toolchain|external)/"
    r"|(op_common/)?(op_host/)?(util|utils|log|err|error_manager|mmpa|version|common/util)/"
    r"|(securec|slog|alog_pub|dlog_pub|tiling_api|platform_ascendc|platform_info|platform_infos_def)\.h$"
    r"|(op_log|err_msg|error_manager|op_impl_registry|op_def_registry|tilingdata_base)\.h$"
)
_INCLUDES = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+)[">]', re.M)
_ASKS_FOR_SCRATCH = re.compile(rb"\bGet\w+Tmp(Size|BufferFactorSize)\b|\bAscendC::(TensorShape|ReducePattern)\b")

_CHECKS = "bounds,signed-integer-overflow,integer-divide-by-zero,shift-exponent,return"
# Position-dependent code, so that an address in a running host is the address in its debug information.
_NATIVE = ["-std=c++17", "-O0", "-w", "-fno-pie", "-fsigned-char", "-DBRC_NATIVE", "-D_GLIBCXX_ASSERTIONS"]
_CHECKED = [*_NATIVE, "-gdwarf-4", f"-fsanitize={_CHECKS}"]

DESCRIBING = ("describe.cpp",)


class _Includes:
    """Follows #include lines without a compiler. It ignores #if, so it may find more than is used."""

    def __init__(self, folder: Folder) -> None:
        self.own, self.given = folder.own_directories(), folder.given_directories()
        self.reached: set[Path] = set()
        self.of_cann: set[str] = set()
        self.asks_for_scratch = False

    def direct(self, source: Path) -> list[Path]:
        found, text = [], read_source(source)
        self.asks_for_scratch |= _ASKS_FOR_SCRATCH.search(text) is not None
        for name in map(os.fsdecode, _INCLUDES.findall(text)):
            of_cann = _OF_CANN.match(name) is not None and ".." not in name
            directories = [source.parent, *self.own, *([] if name in STUBS else self.given)]
            if path := next((one / name for one in directories if os.path.isfile(one / name)), None):
                found.append(Path(os.path.normpath(path)))
            elif of_cann and name not in STUBS:
                self.of_cann.add(name)
        return found

    def follow(self, sources: Iterable[Path]) -> None:
        waiting = list(sources)
        while waiting:
            if (source := waiting.pop()) not in self.reached and source.is_file():
                self.reached.add(source)
                waiting += self.direct(source)


def library_sources(folder: Folder, sources: Sequence[Path]) -> list[Path]:
    """The files of `--library`. From a folder, only those that share a header with what is already being built."""
    paths = list(map(Path, folder.settings.library))
    chosen = [path for path in paths if not path.is_dir()]
    offered = [source for path in paths if path.is_dir() for source in sources_under(path)]
    includes = _Includes(folder)
    headers = {source: includes.direct(source) for source in offered if source not in sources}
    includes.follow([*sources, *chosen])
    while more := [one for one in headers if one not in chosen and includes.reached.intersection(headers[one])]:
        chosen += more
        includes.follow(more)
    return chosen


def included_files(folder: Folder, source: Path) -> list[Path]:
    """The source, and each of the user's headers that it may reach."""
    includes = _Includes(folder)
    includes.follow([source])
    return sorted(includes.reached)


def search_flags(folder: Folder, sources: Sequence[Path]) -> list[str]:
    """The -I and -D for compiling these sources after HEADER, with any compiler."""
    includes = _Includes(folder)
    includes.follow(sources)
    flags = [*folder.flags(stub_includes(STUBS)), f"-I{stub_includes(dict.fromkeys(includes.of_cann, ''))}"]
    # Many of CANN's headers lead to these, so they come by use. They take long to compile, and few tilers ask.
    if includes.asks_for_scratch:
        flags += ["-include", str(HEADER.parent / "helpers" / "scratch_sizes.h")]
    return flags


def build(
    folder: Folder,
    sources: Sequence[Path],
    programs: Sequence[str],
    link_flags: Sequence[str] = (),
    extra: Sequence[str] = (),
) -> Path:
    """A program of the operator's sources and some of ours, from runtime/host/. `extra` flags are for one replay."""
    header = [*extra, "-include", str(HEADER)] if extra else precompiled(HEADER, _CHECKED)
    objects = []
    for source in sources:
        flags = search_flags(folder, [source])
        if programs == DESCRIBING:  # a definition has no faults to place
            flags += ["-g0", "-fno-sanitize=all"]
        if source.is_relative_to(folder.root):
            objects.append(compile_object(source, [*_CHECKED, *header, *flags], folder))
        else:
            objects.append(_library_object(folder, source, [*_CHECKED, *header, *flags]))
    # Ours come last: of an inline function that both have, the linker keeps the first, and theirs has the checks.
    objects += [
        compile_object(RUNTIME / "host" / name, [*_NATIVE, f"-I{HEADER.parent}"])
        for name in (*programs, "definition.cpp")
    ]
    return link(objects, ["-no-pie", *link_flags], folder)


def build_host(folder: Folder, own: Sequence[Path], extra: Sequence[str] = ()) -> tuple[list[Path], Path]:
    """All of a host's sources, and its program. What the operator leaves undefined, its repository may have."""
    sources = [*own, *library_sources(folder, own)]
    while True:
        try:
            return sources, build(folder, sources, ["driver.cpp", "faults.cpp"], extra, extra)
        except CompileError as error:
            if not (more := _defining(folder, sources, undefined_names(error.log))):
                raise
            sources += more


def _defining(folder: Folder, sources: Sequence[Path], names: Sequence[str]) -> list[Path]:
    """The repository's sources that define one of these functions or classes, and share a header with what is built.

    They lie in a `common/`, or beside such a header, as when one operator uses the tiler of another. Or they are
    the operator's own for another chip, when one tiler hands over to the other.
    """
    if not names:
        return []
    includes = _Includes(folder)
    includes.follow(sources)
    named = "|".join(map(re.escape, names))
    definition = re.compile(rf"\b({named})(::~?\w+)?\s*\([^;{{}}]*\)[\w\s]*[{{:]".encode())
    borrowed = {path.parent for path in includes.reached if not path.is_relative_to(folder.root)}
    near = [one for one in sorted(borrowed) if one.is_relative_to(folder.repository or folder.root.parent)]
    beside = [source for one in near for source in sorted(one.glob("*.cpp"))]
    return [
        source
        for source in dict.fromkeys([*folder.shared_sources(), *beside, *sources_under(folder.root / "op_host")])
        if source not in sources
        and definition.search(read_source(source))
        and includes.reached.intersection(includes.direct(source))
    ]


def _library_object(folder: Folder, source: Path, flags: Sequence[str]) -> Path:
    """Built without the operator's own folders on the search path, so that every operator shares the result."""
    own = (f"-I{folder.root}", f"-I{folder.root / 'op_host'}", f"-I{folder.root / 'op_kernel'}")
    return compile_object(source, [flag for flag in flags if flag not in own])
