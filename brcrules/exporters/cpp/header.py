"""Puts the whole header together, and the driver that may follow it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import groupby
from pathlib import PurePath

from ... import limits
from ...dtypes import DEFAULT_DTYPE, DTYPES, SIZES
from ...errors import BrcError
from ...language.pack import Pack
from ...language.printer import show
from .support import helpers_for, template
from .text import block, comment, folded, identifier, literal, quoted, spaced
from .tiler import TilerClass, print_tiler
from .tiling import TilingStruct


def to_cpp(pack: Pack, params: Mapping[str, int], main: bool, namespace: str | None) -> str:
    if namespace is None:
        namespace = identifier(f"{_title(pack)}_tiling")
    elif any(identifier(part) != part or part == "main" for part in namespace.split("::")):
        raise BrcError(f"`{namespace}` cannot name a C++ namespace; write one such as `optiling::add`")
    tiler = tiler_for(pack, params)
    tiling = TilingStruct(tiler)
    text = planner(tiler, tiling, namespace)
    if main:
        tables = as_text(_driver_tables(tiler, tiling))
        text += template("driver.inc", namespace=namespace, tables=tables, default_dtype=DEFAULT_DTYPE)
    return text


def tiler_for(pack: Pack, params: Mapping[str, int]) -> TilerClass:
    return print_tiler(pack, {name: bool(v) if pack.is_switch(name) else int(v) for name, v in params.items()})


def _title(pack: Pack) -> str:
    return PurePath(pack.name).name.removesuffix(".brc")


def origin_of(pack: Pack, what: str) -> str:
    return f"The {what} of {_title(pack)} ({pack.digest[:12]}), from `brcrules export`. Edit the pack, not this file."


def planner(
    tiler: TilerClass, tiling: TilingStruct, namespace: str, rank: int = limits.RANK, inputs: int = limits.INPUTS
) -> str:
    """The header with `tile`, for cases of up to this rank and number of inputs."""
    body = tiler.lines(tiling.top.stores)
    return template(
        "header.inc",
        intro=as_text(comment(f"{origin_of(tiler.pack, 'host tiler')}\n\n{tiler.pack.doc}", 116)),
        namespace=namespace,
        guard=identifier(f"BRCRULES_{namespace}").upper().rstrip("_") + "_HPP",
        rank=str(rank),
        inputs=str(inputs),
        dtypes=as_text(_dtypes()),
        declarations=as_text(spaced([_names(tiler), _params(tiler), tiling.lines()])),
        helpers=helpers_for(body),
        tiler=as_text(body),
    )


def as_text(lines: list[str]) -> str:
    return "\n".join(part for line in lines for part in folded(line))


def _dtypes() -> list[str]:
    groups = {size: [identifier(name) for name in names] for size, names in groupby(DTYPES, SIZES.__getitem__)}
    enum = block("enum class DType : uint8_t", [", ".join(names) + "," for names in groups.values()], "};")
    sizes = [
        f"return dtype <= DType::{DTYPES[-1]} ? kSizes[static_cast<size_t>(dtype)] : 0;",
    ]
    table = [f"inline constexpr int8_t kSizes[] = {{{', '.join(map(str, SIZES.values()))}}};"]
    return spaced([enum, table, block("constexpr int64_t size_of(DType dtype)", sizes)])


def _names(tiler: TilerClass) -> list[str]:
    cases = [f"case Name::{member}: return {quoted(text)};" for text, member in tiler.symbols.items()]
    enum = ["// The pack's quoted names.", f"enum class Name : int32_t {{ {', '.join(tiler.symbols.values())} }};"]
    spell = block("constexpr const char* to_string(Name name)", [*block("switch (name)", cases), 'return "";'])
    return spaced([enum, spell if cases else []])


def _params(tiler: TilerClass) -> list[str]:
    pack, members = tiler.pack, []
    for name, node in pack.params.items():
        typed, default = "bool" if pack.is_switch(name) else "int64_t", tiler.defaults[name]
        if default is None:
            members += comment(f"{node.decl.why}{'; ' * bool(node.decl.why)}if unset, {show(node.expr)}")
            members.append(f"std::optional<{typed}> {tiler.params[name]};")
        else:
            members += [*comment(node.decl.why), f"{typed} {tiler.params[name]} = {literal(default)};"]
    return block("struct Params", members, "};")


def _driver_tables(tiler: TilerClass, tiling: TilingStruct) -> list[str]:
    sets = []
    for name, member in tiler.params.items():
        switch = tiler.pack.is_switch(name)
        assign = [
            f"params.{member} = value{' == 1' * switch};",
            f"return {'value == 0 || value == 1' if switch else 'true'};",
        ]
        sets += block(f"if (name == {quoted(name)})", assign)
    unused = "" if sets else "[[maybe_unused]] "
    setter = f"bool set_param({unused}Params& params, {unused}const Text& name, {unused}int64_t value)"
    unused = "" if tiling.top.writes else "[[maybe_unused]] "
    writer = f"void write_fields({unused}const Tiling& tiling, {unused}Writer& answer)"
    names = [quoted(json.dumps(text)) for text in tiler.symbols] or ["nullptr"]
    return spaced(
        [
            [
                f"inline constexpr const char* kDTypes[] = {{{', '.join(map(quoted, DTYPES))}}};",
                f"inline constexpr const char* kNames[] = {{{', '.join(names)}}};",
            ],
            ["template <class Text>", *block(setter, [*sets, "return false;"])],
            ["template <class Writer>", *block(writer, tiling.top.writes)],
        ]
    )
