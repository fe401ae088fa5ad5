"""Finds an operator's source files, and the folders that its includes are searched in."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..case import Case
from ..chips import find_chip
from ..errors import BrcError
from ..files import decode_text
from ..verdicts.text import command_for
from .settings import SETTINGS_FILE, FolderSettings, anchored, read_settings

if TYPE_CHECKING:
    from .definition import ChipConfig

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
NOT_SHIPPED = frozenset({"op_api", "tests", "test", "examples", "build", "build_out", "third_party"})
_DEFINES = re.compile(rb"^\s*OP_ADD\s*\(", re.M)
_IMPLEMENTS = re.compile(rb"IMPL_OP|Set(Tiling|InferShape)\s*\(")
_OF_THE_API = re.compile(rb'#\s*include\s*["<](opdev/|aclnn)')
_ARCH = re.compile(r"(?:^|[/_])arch(\d\d)(?:[/_.]|$)")


@dataclass(frozen=True)
class Folder:
    """An operator's folder, with `op_host/` and `op_kernel/`. Get one from `open_folder`."""

    root: Path
    given: str  # as the user wrote it
    settings: FolderSettings
    options: FolderSettings  # those of `settings` that a command must repeat, as the user wrote them

    @property
    def name(self) -> str:
        return self.root.name

    @cached_property
    def repository(self) -> Path | None:
        """The checkout that the operator lies in, known by its shared headers."""
        return next((up for up in self.root.parents if (up / "common" / "inc").is_dir()), None)

    def definition_sources(self) -> list[Path]:
        return [path for path, text in self._host_texts.items() if _DEFINES.search(text)]

    def host_sources(self, arch: int) -> list[Path]:
        """InferShape and the tiler, for chips of one architecture. A library's sources are not among them."""
        texts = self._host_texts
        paths = [path for path, text in texts.items() if not _DEFINES.search(text) or _IMPLEMENTS.search(text)]
        return self._for_arch(paths, arch)

    def kernel_source(self, chip: ChipConfig) -> Path:
        """The file with the kernel's entry."""
        paths = sources_under(self.root / "op_kernel")
        paths = self._for_arch([path for path in paths if b"__global__" in read_source(path)] or paths, chip.arch)
        if not paths:
            raise BrcError(f"{self.given} has no kernel: there is no .cpp file under op_kernel/")

        def fit(path: Path) -> tuple[bool, ...]:
            for_950 = path.stem.endswith("_apt")
            named = path.stem == chip.op_file
            return named, self._arch_of(path) is not None, for_950 == (chip.arch == 3510), path.stem == self.name

        return max(paths, key=fit)

    def own_directories(self) -> list[Path]:
        """Where the operator's includes are searched, nearest first."""
        above = list(self.root.parents)
        above = above[: above.index(self.repository) + 1] if self.repository else above[:1]
        directories = [self.root, self.root / "op_host", self.root / "op_kernel"]
        for up in above:
            shared = up / "common"
            directories += [up, shared / "inc", shared / "include", shared]
        return [directory for directory in directories if directory.is_dir()]

    def shared_sources(self) -> list[Path]:
        """The sources in each `common/` from the operator up to its repository's root."""
        shared = (directory for directory in self.own_directories() if directory.name == "common")
        return [source for directory in shared for source in sources_under(directory)]

    def given_directories(self) -> list[Path]:
        """Those of `--include` and `--library`. The root of a checkout of opbase stands for its header folders."""
        directories = []
        for given in map(Path, (*self.settings.include, *self.settings.library)):
            directories.append(given)
            if (given / "pkg_inc").is_dir():
                directories += [given / top / inner for top in ("pkg_inc", "include") for inner in ("", "op_common")]
        # Some repositories put these on the path too. They come last, as their names are those of CANN's own helpers.
        directories += [self.repository / "common" / "inc" / name for name in ("op_host", "op_api") if self.repository]
        return [directory for directory in dict.fromkeys(directories) if directory.is_dir()]

    def flags(self, *stand_ins: Path) -> list[str]:
        """The compiler's -I and -D. The repository's own headers win over `stand_ins`, and those over `--include`."""
        directories = [*self.own_directories(), *stand_ins, *self.given_directories()]
        return [f"-I{directory}" for directory in directories] + [f"-D{name}" for name in self.settings.define]

    @cached_property
    def mode_macros(self) -> tuple[str, ...]:
        """A kernel that tests for both modes needs one of them, and a build defines this one unless told otherwise."""
        modes = ("HIGH_PERFORMANCE", "HIGH_PRECISION")
        paths = (path for path in (self.root / "op_kernel").rglob("*.*") if path.suffix in (".h", *SOURCE_SUFFIXES))
        text = b"\n".join(read_source(path) for path in paths if path.is_file())
        is_given = any(name.partition("=")[0] in modes for name in self.settings.define)
        is_needed = all(re.search(rb"#\s*(el)?if.*\b%s\b" % mode.encode(), text) for mode in modes)
        return (f"{modes[0]}=1",) if is_needed and not is_given else ()

    def place(self, file: str | Path, line: int) -> str:
        """`file:line`, relative to the folder for a file of its repository."""
        path = Path(os.path.normpath(self.root / file))
        near = path.is_relative_to(self.repository or self.root.parent)
        return f"{os.path.relpath(path, self.root) if near else path}:{line}"

    def source_line(self, where: str) -> str:
        """The text at a place, or nothing if that cannot be read."""
        file, _, line = where.rpartition(":")
        try:
            text = read_source(self.root / file).splitlines()[int(line) - 1]
            return " ".join(decode_text(text, file).split())
        except (BrcError, ValueError, IndexError):
            return ""

    def find(self, pattern: str, arch: int) -> str:
        """The last place in the host that matches, for a fault that has no line of its own."""
        for path in reversed(self.host_sources(arch)):
            text = self._host_texts[path]
            if matches := list(re.finditer(pattern.encode(), text)):
                return self.place(path, text.count(b"\n", 0, matches[-1].start()) + 1)
        return ""

    def command(self, verb: str, case: Case) -> str:
        """The command that runs one case on this folder, with the options that it was opened with."""
        told = find_chip(case.soc).params if case.soc else {}
        params = {name: value for name, value in case.params.items() if told.get(name) != value}
        options, runs_kernel = self.options, verb == "simulate"
        listed = {"include": options.include, "define": options.define, "library": options.library}
        listed |= {"scalar": options.scalars, "settings": (options.file,), "golden": (options.golden,) * runs_kernel}
        listed["attr"] = tuple(f"{name}={json.dumps(value)}" for name, value in options.attributes.items())
        words = [word for name, values in listed.items() for value in values if value for word in (f"--{name}", value)]
        words += ["--strict"] * (options.strict and runs_kernel)
        return f"{command_for(verb, self.given, replace(case, params=params))} {shlex.join(words)}".rstrip()

    def setting_place(self, key: str) -> str:
        """Where the settings file has a key."""
        if not self.settings.file:
            return ""
        path = Path(self.settings.file).resolve()
        lines = decode_text(read_source(path), str(path)).splitlines()
        return self.place(path, next((n for n, line in enumerate(lines, 1) if f"{key}:" in line), 1))

    @cached_property
    def _host_texts(self) -> dict[Path, bytes]:
        texts = {path: read_source(path) for path in sources_under(self.root / "op_host")}
        return {path: text for path, text in texts.items() if not _OF_THE_API.search(text)}

    def _arch_of(self, path: Path) -> int | None:
        match = _ARCH.search(path.relative_to(self.root).as_posix())
        return int(match[1]) if match else None

    def _for_arch(self, paths: list[Path], arch: int) -> list[Path]:
        """Files of no architecture, and those of the nearest one. Only the 950's is never another chip's."""
        present = sorted({found for path in paths if (found := self._arch_of(path)) is not None})
        fitting = [found for found in present if (found == 35) == (arch == 3510)]
        general = [path for path in paths if self._arch_of(path) is None and "infer" not in path.stem]
        choices = fitting or ([] if general else present)
        chosen = min(choices, key=lambda found: abs(found - arch // 100), default=None)
        return [path for path in paths if self._arch_of(path) in (None, chosen)]


def read_source(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BrcError(f"cannot read {path}: {error.strerror}") from None


def _walk(top: Path, skipped: frozenset[str]) -> Iterator[tuple[Path, list[str], list[str]]]:
    for directory, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if name not in skipped and not name.startswith("."))
        yield Path(directory), inner, sorted(name for name in names if not name.startswith("."))


def sources_under(top: Path) -> list[Path]:
    paths = [directory / name for directory, _, names in _walk(top, NOT_SHIPPED) for name in names]
    return [path for path in paths if path.suffix in SOURCE_SUFFIXES and path.is_file()]


def is_operator(path: str | Path) -> bool:
    return os.path.isdir(os.path.join(path, "op_host"))


def operators_under(path: str | Path) -> list[str]:
    """The folder itself if it is an operator, or else every operator below it that has a kernel."""
    if is_operator(path) or not os.path.isdir(path):
        return [str(path)]
    found = []
    for directory, inner, _ in _walk(Path(path), NOT_SHIPPED - {"examples"}):
        if "op_host" in inner:
            found += [str(directory)] if "op_kernel" in inner else []
            inner.clear()
    if not found:
        raise BrcError(f"{path} is no operator, and holds none: an operator's folder has op_host/ and op_kernel/")
    return found


def open_folder(path: str | Path, options: FolderSettings | None = None) -> Folder:
    """An operator's folder. `options` go on top of its settings file, which is `options.file` if that is given."""
    if not os.path.isdir(path):
        raise BrcError(f"there is no folder `{path}`")
    if not is_operator(path):
        raise BrcError(f"{path} is no operator's folder: it has no op_host/")
    root, options = Path(path).resolve(), (options or FolderSettings()).over(FolderSettings())
    file = Path(options.file) if options.file else Path(path) / SETTINGS_FILE
    stored = read_settings(file) if options.file or file.exists() else FolderSettings()
    settings = anchored(options, Path()).over(stored)
    for option, paths in (("include", settings.include), ("library", settings.library)):
        for missing in (one for one in paths if not os.path.exists(one)):
            raise BrcError(f"--{option} {missing}: there is no such path")
    for name in settings.define:
        if not re.match(r"[A-Za-z_]\w*($|[=(])", name):
            raise BrcError(f"--define takes NAME or NAME=VALUE, not `{name:.60}`")
    return Folder(root, str(path), settings, options)
