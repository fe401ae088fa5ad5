"""Finds a pack's file, and applies its edits to the pack that it extends."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..errors import BrcError, nearest
from ..files import RULES, decode_text
from .mistakes import Mistakes
from .parse import Edit, parse
from .source import PackError, PackText
from .syntax import Decl


@dataclass(frozen=True)
class Tree:
    """A pack's declarations after `extends`, not yet checked."""

    doc: str
    decls: tuple[Decl, ...]
    sources: tuple[PackText, ...]
    changes: tuple[str, ...]  # inherited invariants that were replaced or removed
    replaceable: frozenset[str] = frozenset()


def bundled_packs() -> list[str]:
    """The names of the packs that ship with brcrules."""
    return sorted(path.relative_to(RULES).with_suffix("").as_posix() for path in RULES.rglob("*.brc"))


def find_pack(name: str, beside: Path = Path()) -> Path:
    """A bundled name wins over a file, so that it means the same in every folder."""
    if name in bundled_packs():
        return RULES / f"{name}.brc"
    try:
        for path in (beside / name, beside / f"{name}.brc"):
            if path.exists() and not path.is_dir():
                return path
    except (OSError, ValueError):
        pass
    raise BrcError(f"there is no pack or file `{name}`; {nearest(name, bundled_packs())}")


def read_tree(path: Path, mistakes: Mistakes, chain: tuple[Path, ...] = ()) -> Tree:
    file = parse(source := _read(path), mistakes)
    tree = Tree("", (), (), ())
    if file.base is not None:
        try:
            base = find_pack(file.base.value, path.parent)
        except BrcError as error:
            raise PackError(file.base.span, str(error)) from None
        chain = (*chain, path.resolve())
        if base.resolve() in chain:
            raise PackError(file.base.span, "`extends` is circular: " + " -> ".join(p.name for p in (*chain, base)))
        if len(chain) >= limits.EXTENDS_DEPTH:
            raise PackError(file.base.span, f"`extends` goes deeper than the limit of {limits.EXTENDS_DEPTH}")
        tree = read_tree(base, mistakes, chain)
    decls = tree.decls
    declared = sum(1 for top in (*decls, *(edit.decl for edit in file.edits if edit.decl)) for _ in top.walk())
    if declared > limits.PACK_DECLARATIONS:
        raise BrcError(f"{source.name} is over the limit of {limits.PACK_DECLARATIONS:,} declarations for a pack")
    replaceable = set(tree.replaceable)
    for edit in file.edits:
        if replaced := replaceable & _new_names(decls, edit):
            decls = tuple(decl for decl in decls if decl.name not in replaced)
            replaceable -= replaced
        try:
            decls = _apply(decls, edit, edit.path)
        except PackError as error:
            if mistakes.lost.isdisjoint([*edit.path, edit.before]):
                mistakes.add(error)
            mistakes.lost.add(edit.path[-1])
    values = [decl.name for decl in decls if decl.kind == "value"]
    for name in file.replaceable:
        if name.kind == "name" and name.value in (*values, *mistakes.lost):
            replaceable.add(name.value)
        else:
            hint = nearest(str(name.value), values)
            mistakes.add(PackError(name.span, "`replaceable` takes the names of values at the top level", hint))
    changes = _changed_invariants(tree.decls, decls, path.stem)
    return Tree(file.doc, decls, (*tree.sources, source), tree.changes + changes, frozenset(replaceable))


def _new_names(decls: tuple[Decl, ...], edit: Edit) -> set[str]:
    """The names that an edit gives to the whole pack. What a section defines can be read from anywhere."""
    if edit.decl is None:
        return set()
    in_section = any((decl.name, decl.kind) == (*edit.path[:-1], "section") for decl in decls)
    is_new = edit.action == "add" and (len(edit.path) == 1 or in_section)
    inner = edit.decl.body if edit.decl.kind == "section" else ()
    return {decl.name for decl in (*inner, *[edit.decl] * is_new)}


def _read(path: Path) -> PackText:
    name = f"rules/{path.relative_to(RULES).as_posix()}" if path.is_relative_to(RULES) else str(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.PACK_BYTES + 1)
    except OSError as error:
        raise BrcError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > limits.PACK_BYTES:
        raise BrcError(f"{name} is over the limit of {limits.PACK_BYTES:,} bytes for a pack")
    return PackText(name, decode_text(data, name).replace("\r\n", "\n").replace("\r", "\n"))


def _apply(decls: tuple[Decl, ...], edit: Edit, path: tuple[str, ...]) -> tuple[Decl, ...]:
    names, result = [d.name for d in decls], list(decls)
    name, new = path[0], edit.decl
    if name not in names and (len(path) > 1 or edit.action != "add"):
        inside = [f"`{d.name}.{name}`" for d in decls if any(inner.name == name for inner in d.body)]
        hint = "did you mean " + " or ".join(inside) + "?" if inside else nearest(name, names)
        raise PackError(edit.span, f"there is no `{name}` to {'add to' if edit.action == 'add' else edit.action}", hint)
    if len(path) > 1:
        at = names.index(name)
        result[at] = decls[at].but(body=_apply(decls[at].body, edit, path[1:]))
        return tuple(result)
    if new is None:
        return tuple(d for d in decls if d.name != name)
    if edit.action == "override":
        at = names.index(name)
        old = result.pop(at)
        new = new.but(width=new.width or (old.width if new.kind in ("value", "table", "function") else None))
    elif name in names:
        hint = "to replace it, write `name = override(...)`, or `@override` above a `def`"
        raise PackError(edit.span, f"`{name}` is already defined, at {decls[names.index(name)].span}", hint)
    else:
        # A new rule goes just above its table's fallback, where it can still fire.
        at = len(decls) - (new.kind == "rule" and bool(decls) and decls[-1].when is None)
    if edit.before is not None:
        others = [d.name for d in result]
        if edit.before not in others:
            raise PackError(edit.span, f"there is no `{edit.before}` to go before", nearest(edit.before, others))
        at = others.index(edit.before)
    result.insert(at, new)
    return tuple(result)


def _changed_invariants(old: tuple[Decl, ...], new: tuple[Decl, ...], by: str) -> tuple[str, ...]:
    before, after = ({d.name: d for top in ds for d in top.walk() if d.kind == "invariant"} for ds in (old, new))
    return tuple(
        f"{name} was {'replaced' if name in after else 'removed'} by {by}"
        for name, decl in before.items()
        if after.get(name) is not decl
    )
