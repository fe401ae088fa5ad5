"""Writes a new operator's folder: the example `broadcast_add` under another name, with a pack of its own."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from ..errors import BrcError
from ..files import EXAMPLES
from ..language.pack import load
from .cpp.operator import snake_case
from .cpp.text import camel, identifier
from .targets import export

_EXAMPLE, _EXAMPLE_PACK = "broadcast_add", "guide-fixed"
_PACK = '''"""The tiling of {name}: the mended broadcast guide. Override here what you want otherwise."""

extends("{base}")
'''


def write_operator(folder: Path) -> None:
    """The folder appears whole or not at all."""
    stem = snake_case(folder.name.replace("-", "_"))
    name = camel(stem)
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", stem) or identifier(stem) != stem or stem == "main":
        raise BrcError(f"`{folder.name}` is no name for an operator; try `brcrules new my_add --operator`")
    if os.path.lexists(folder):
        raise BrcError(f"{folder} already exists; choose another name")
    if not folder.parent.is_dir():
        raise BrcError(f"cannot write {folder}: there is no folder {folder.parent}")
    stem = snake_case(name)  # the exported host finds its files by the operator's name
    words = {_EXAMPLE: stem, camel(_EXAMPLE): name, f"export {_EXAMPLE_PACK}": f"export ./{stem}.brc"}
    words[f"diff {_EXAMPLE_PACK}"] = f"diff ./{stem}.brc"

    def renamed(text: str) -> str:
        return re.sub("|".join(words), lambda match: words[match[0]], text)

    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        draft = Path(scratch) / stem
        for source in (path for path in (EXAMPLES / _EXAMPLE).rglob("*") if path.is_file()):
            target = draft / renamed(source.relative_to(EXAMPLES / _EXAMPLE).as_posix())
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(renamed(source.read_text(encoding="utf-8")), encoding="utf-8")
        (draft / f"{stem}.brc").write_text(_PACK.format(name=name, base=_EXAMPLE_PACK), encoding="utf-8")
        pack = load(str(draft / f"{stem}.brc"))
        for to, path in (("tiling", f"op_host/{stem}_tiling.cpp"), ("tiling-data", f"op_kernel/{stem}_tiling_data.h")):
            (draft / path).write_text(export(pack, to, name=name), encoding="utf-8")
        draft.rename(folder)
