"""Compiles and links with the system's C++ compiler, and keeps what it built.

A result is stored under a hash of the compiler, the flags, and the content of the source and of every header that
it included. Files appear in the cache whole or not at all, and a lock keeps two runs from building the same one.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ..engine.cache import default_folder, digest
from ..errors import BrcError
from ..files import write_whole
from .child import run_child
from .diagnostics import CompileError, first_error
from .sources import Folder

INCLUDE = Path(__file__).resolve().parent / "include"
RUNTIME = INCLUDE.parent / "runtime"
_COMPILE_SECONDS, _COMPILE_MEMORY = 300, 6 << 30
_INSTALL = "with `apt install g++` or `dnf install gcc-c++`"


def tool(name: str) -> str:
    """The path of `c++`, or of one of the binutils that come with it. `CXX` names another compiler."""
    wanted = os.environ.get("CXX") or name if name == "c++" else name
    if found := shutil.which(wanted):
        return os.path.abspath(found)
    if name == "c++":
        raise BrcError(
            f"an operator's folder needs a C++17 compiler, and `{wanted}` was not found; install one {_INSTALL}"
        )
    raise BrcError(f"`{name}` was not found; install the package binutils")


def _compiler_identity(command: Sequence[str] = ()) -> str:
    real = Path(command[0] if command else tool("c++")).resolve()
    return f"{real} {real.stat().st_size} {real.stat().st_mtime_ns}"


def cache_folder() -> Path:
    return _writable(default_folder().absolute() / "native")


@cache
def _scratch_cache() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="brcrules-")


def _writable(folder: Path) -> Path:
    """Trouble with the cache costs time, and stops nothing."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK | os.X_OK) else Path(_scratch_cache().name)


@contextmanager
def _locked(key: str) -> Iterator[None]:
    with open(cache_folder() / f"{key}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _draft() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="draft-") as scratch:
        yield Path(scratch)


def _key(*parts: object) -> str:
    return digest(*parts)[:32]


_HASHES: dict[tuple[str, int, int], str] = {}


def content_hash(paths: Iterable[str | Path]) -> str:
    hashes = []
    for path in map(str, paths):
        try:
            stat = os.stat(path)
            known = path, stat.st_size, stat.st_ctime_ns
            # Two edits within one tick of the clock have the same time, so a fresh file is always read.
            if known not in _HASHES or time.time() - stat.st_ctime < 2:
                _HASHES[known] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
            hashes.append(_HASHES[known])
        except OSError:
            hashes.append("missing")
    return _key(*hashes)


def _run_compiler(arguments: Sequence[str | Path], folder: Folder | None, command: Sequence[str] = ()) -> None:
    ended = run_child([*(command or [tool("c++")]), *arguments], cpu_seconds=_COMPILE_SECONDS, memory=_COMPILE_MEMORY)
    if ended.timed_out:
        raise CompileError(f"the compiler did not finish in {_COMPILE_SECONDS} s")
    if ended.code and re.search(rb"memory exhausted|out of memory", ended.stderr):
        raise CompileError(f"the compiler needs more than {_COMPILE_MEMORY >> 30} GiB; `CXX` can name another one")
    if ended.code and b"internal compiler error" in ended.stderr:
        raise CompileError("the compiler crashed; `CXX` can name another one, such as clang++")
    if ended.code:
        raise first_error(ended.stderr.decode(errors="replace"), folder, is_users)


def _dependencies(rule: Path) -> list[str]:
    """The files that a Make rule from the compiler lists."""
    listed = os.fsdecode(rule.read_bytes()).replace("\\\n", " ").partition(":")[2]
    words = re.findall(r"(?:\\[ #]|\S)+", listed)
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def _with_rivals(inputs: Sequence[str], flags: Sequence[str]) -> list[str]:
    """The files, and every path at which a new file could be found in place of one of them."""
    searched = {flag[2:] for flag in flags if flag.startswith("-I")} | set(map(os.path.dirname, inputs))
    names = {path[len(top) + 1 :] for path in inputs for top in searched if path.startswith(f"{top}/")}
    return sorted({*inputs, *(f"{top}/{name}" for top in searched for name in names)})


def compiled(
    source: Path, flags: Sequence[str], suffix: str, folder: Folder | None, command: Sequence[str] = ()
) -> Path:
    """What the compiler makes of one source. `command` starts another compiler than the system's."""
    # A header may be asked for with __has_include, and is then listed nowhere while it is missing.
    names = (
        sorted(path for top in ("op_host", "op_kernel") for path in (folder.root / top).rglob("*")) if folder else []
    )
    recipe = _key(_compiler_identity(command), source, suffix, *flags, *names)
    listing = cache_folder() / f"{recipe}.inputs"
    with _locked(recipe):
        with suppress(OSError):
            inputs = os.fsdecode(listing.read_bytes()).split("\0")
            if (known := cache_folder() / f"{_key(recipe, content_hash(inputs))}{suffix}").exists():
                return known
        with _draft() as draft:
            began = draft.stat().st_mtime_ns
            _run_compiler(
                [*flags, "-MMD", "-MT", "it", "-MF", draft / "rule", "-c", source, "-o", draft / "it"], folder, command
            )
            inputs = _with_rivals(_dependencies(draft / "rule"), flags)
            content = content_hash(inputs)
            if any(os.path.isfile(path) and os.stat(path).st_ctime_ns > began for path in inputs):
                content = secrets.token_hex()  # it was edited meanwhile, so nothing may find this result again
            result = cache_folder() / f"{_key(recipe, content)}{suffix}"
            os.replace(draft / "it", result)
            (draft / "inputs").write_bytes(os.fsencode("\0".join(inputs)))
            os.replace(draft / "inputs", listing)
            return result


def compile_object(source: Path, flags: Sequence[str], folder: Folder | None = None) -> Path:
    """The object file of one source. With `folder`, an error's place is relative to it."""
    return compiled(source, flags, ".o", folder)


def precompiled(header: Path, flags: Sequence[str]) -> list[str]:
    """The flags that put a header ahead of a source, precompiled. Compile that source with `flags` too."""
    built = compiled(header, [*flags, "-x", "c++-header"], ".h.gch", None)
    # The compiler takes NAME.gch in place of NAME where it can, and otherwise reads this.
    if not (text := built.with_suffix("")).exists():
        write_whole(text, f'#include "{header}"\n')
    return ["-include", str(text)]


def stored(key: Sequence[object], suffix: str, make: Callable[[Path], object]) -> Path:
    """A file or folder of the cache. If it is not there, `make` is given a path to write it at."""
    result = cache_folder() / f"{_key(*key)}{suffix}"
    if not result.exists():
        with _locked(result.name), _draft() as draft:
            if not result.exists():
                make(draft / "it")
                os.replace(draft / "it", result)
    return result


def link(objects: Sequence[Path], flags: Sequence[str] = (), folder: Folder | None = None) -> Path:
    """A program, or with `-shared` a library, from objects of the cache."""
    key = [_compiler_identity(), *objects, *flags]
    return stored(key, ".bin", lambda path: _run_compiler([*objects, *flags, "-o", path], folder))


def generated(name: str, text: str) -> Path:
    """A file of this name and text, alone in its folder."""
    return _tree({name: text}) / name


def stub_includes(names: Iterable[str] | Mapping[str, str]) -> Path:
    """A folder for -I with a file at each of these paths. It is empty, or has the text that `names` maps it to."""
    return _tree(names if isinstance(names, Mapping) else dict.fromkeys(names, ""))


def _tree(texts: Mapping[str, str]) -> Path:
    def write(top: Path) -> None:
        top.mkdir()
        for name, text in texts.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_bytes(os.fsencode(text))

    return stored(sorted(texts.items()), ".d", write)


def places(binary: Path, addresses: Sequence[int]) -> list[list[tuple[str, int]]]:
    """The source lines of each address, innermost first where calls were inlined."""
    asked = "".join(f"{address:#x}\n" for address in addresses).encode()
    answer = run_child([tool("addr2line"), "-a", "-i", "-e", binary], asked, cpu_seconds=60, memory=None).stdout
    found: list[list[tuple[str, int]]] = []
    for line in os.fsdecode(answer).splitlines():
        if line.startswith("0x"):
            found.append([])
        elif (match := re.match(r"(/.*):([1-9]\d*)", line)) and found:
            found[-1].append((match[1], int(match[2])))
    return found + [[] for _ in addresses[len(found) :]]


def is_users(file: str) -> bool:
    """Whether a file is the operator's or its library's, and not ours or the system's."""
    path = os.path.normpath(file)
    ours = ("/usr/include/", "/usr/lib/", str(INCLUDE), str(RUNTIME), str(cache_folder()))
    return os.path.isfile(path) and not path.startswith(ours) and "/include/c++/" not in path
