"""An operator's definition: its inputs, outputs, dtypes, attributes and chips. It is compiled and run to learn them."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..chips import chips_of
from ..errors import BrcError, nearest
from .child import run_child
from .host_build import DESCRIBING, build
from .sources import Folder

# By their codes in CANN. The gaps are types that no kernel takes.
_DTYPES = """
    float32 float16 int8 int32 uint8 - int16 uint16 uint32 int64 uint64 float64 bool string - - complex64 complex128
    qint8 qint16 qint32 quint8 quint16 resource - - variant bfloat16 undefined int4 uint1 int2 uint2 complex32 hifloat8
    float8_e5m2 float8_e4m3fn float8_e8m0 float6_e3m2 float6_e2m3 float4_e2m1 float4_e1m2 hifloat4
"""
DTYPE_NAMES = {code: name for code, name in enumerate(_DTYPES.split()) if name != "-"}
DTYPE_CODES = {name: code for code, name in DTYPE_NAMES.items()}
MOST_TENSORS, MOST_ATTRIBUTES = 16, 32  # as in include/host/
_SIDES = ("inputs", "outputs")
_KINDS = {1: "optional", 3: "dynamic"}
_NAMES_OUTPUT_DTYPE = ("dst_type", "dtype", "dstType")  # by CANN's convention
_GUESSES = {"int": 1, "float": 1.0, "bool": False, "string": "", "list_list_int": [[1]]}


@dataclass(frozen=True)
class Port:
    name: str
    dtypes: tuple[str, ...]
    kind: str = "required"  # or optional, or dynamic
    value_depend: bool = False  # the host reads its values
    scalar: bool = False
    cleared: bool = False  # an output that is given a value before the kernel runs


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # int, float, bool, string, list_int, list_float, list_bool or list_list_int
    default: Any  # None if it has none

    def checked(self, value: Any) -> Any:
        """The value, if it is of this attribute's kind."""
        try:
            return _as_kind(self.kind, value)
        except (TypeError, ValueError):
            raise BrcError(f"the attribute `{self.name}` is of kind {self.kind}, and {value!r:.60} is not") from None


def _as_kind(kind: str, value: Any) -> Any:
    if kind.startswith("list_") and isinstance(value, (list, tuple)):
        return [_as_kind(kind.removeprefix("list_"), item) for item in value]
    if kind == "float":
        return float(value)
    if kind == "bool" and value in (0, 1):
        return bool(value)
    if kind == "int" and isinstance(value, int) and value.bit_length() < 64 or kind == "string" and type(value) is str:
        return value
    raise TypeError


@dataclass(frozen=True)
class Combination:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def __str__(self) -> str:
        return f"{','.join(self.inputs)} -> {','.join(self.outputs)}"


@dataclass(frozen=True)
class ChipConfig:
    """One `AddConfig` of the definition. `arch` is 0 for a chip that brcrules has no figures of."""

    soc: str
    arch: int
    op_file: str = ""
    op_interface: str = ""
    combinations: tuple[Combination, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Definition:
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attributes: tuple[Attribute, ...]
    chips: tuple[ChipConfig, ...]

    def combinations(self, chip: ChipConfig) -> list[Combination]:
        return list(chip.combinations)

    def attribute_values(self, dtypes: Combination, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every attribute's value, in order: the one given, or else its default, or else a guess."""
        for name in given.keys() - {attribute.name for attribute in self.attributes}:
            known = (attribute.name for attribute in self.attributes)
            raise BrcError(f"{self.name} has no attribute `{name}`; {nearest(name, known)}")
        values = {}
        for attribute in self.attributes:
            if attribute.name in given:
                values[attribute.name] = attribute.checked(given[attribute.name])
            elif self.follows_output(attribute):
                values[attribute.name] = DTYPE_CODES[dtypes.outputs[0]]
            elif attribute.default is None:
                values[attribute.name] = attribute.checked(_GUESSES.get(attribute.kind, [1]))
            else:
                values[attribute.name] = attribute.default
        return values

    def follows_output(self, attribute: Attribute) -> bool:
        return attribute.kind == "int" and attribute.name in _NAMES_OUTPUT_DTYPE and bool(self.outputs)


def read_definition(folder: Folder) -> Definition:
    sources = folder.definition_sources()
    if not sources:
        raise BrcError(f"{folder.given} has no operator definition: no file under op_host/ has OP_ADD(...)")
    # A definition may name a tiling function of another file, which is not called here.
    program = build(folder, sources, DESCRIBING, ["-Wl,--unresolved-symbols=ignore-all"])
    ended = run_child([program])
    lines = ended.stdout.decode(errors="replace").splitlines()
    found = [json.loads(line.partition(" ")[2]) for line in lines if line.startswith("definition {")]
    if ended.code or not found:
        how = "hangs" if ended.timed_out else "crashes" if ended.code else "defines no operator"
        raise BrcError(f"the definition in {folder.place(sources[0], 1).removesuffix(':1')} {how} when it is run")
    wanted = folder.name.replace("_", "").lower()
    return _definition(next((one for one in found if one["name"].lower() == wanted), found[0]))


def _definition(data: Mapping[str, Any]) -> Definition:
    # Some definitions declare their ports for each chip only.
    name = data["name"]
    declaring = next((one for one in (data, *data["chips"]) if one["inputs"] or one["outputs"]), data)
    inputs, outputs = declaring["inputs"], declaring["outputs"]
    if max(len(inputs), len(outputs)) > MOST_TENSORS or len(data["attributes"]) > MOST_ATTRIBUTES:
        raise BrcError(f"{name} is over the limit of {MOST_TENSORS} inputs or outputs, or {MOST_ATTRIBUTES} attributes")
    chips = []
    for chip in data["chips"]:
        own = [[_replaced(port, chip[side]) for port in ports] for side, ports in zip(_SIDES, (inputs, outputs))]
        arch = next((known.arch for known in chips_of(chip["soc"])), 0)
        file, interface = (chip["extras"].get(key, "") for key in ("opFile.value", "opInterface.value"))
        chips.append(ChipConfig(chip["soc"], arch, file, interface, _combinations(name, *own)))
    attributes = tuple(map(_attribute, data["attributes"]))
    return Definition(name, tuple(map(_port, inputs)), tuple(map(_port, outputs)), attributes, tuple(chips))


def _replaced(port: Mapping[str, Any], of_chip: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    return next((one for one in of_chip if one["name"] == port["name"] and one["types"]), port)


def _dtypes(port: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(DTYPE_NAMES.get(code, "undefined") for code in port["types"])


def _port(port: Mapping[str, Any]) -> Port:
    kind = _KINDS.get(port["option"], "required")
    return Port(port["name"], _dtypes(port), kind, port["value_depend"], port["scalar"], port["cleared"])


def _attribute(data: Mapping[str, Any]) -> Attribute:
    kind = data["kind"]
    if not data["has_default"]:
        return Attribute(data["name"], kind, None)
    items = data["rows"] or data["floats"] or data["integers"]
    default = data["text"] if kind == "string" else items if kind.startswith("list_") else items[0]
    return Attribute(data["name"], kind, _as_kind(kind, default))


def _combinations(
    name: str, inputs: Sequence[Mapping[str, Any]], outputs: Sequence[Mapping[str, Any]]
) -> tuple[Combination, ...]:
    """Column i of the DataType lists is one combination, and each DataTypeList multiplies them."""
    ports = [*inputs, *outputs]
    free = [k for k, port in enumerate(ports) if port["types"]]
    columns = [k for k in free if not ports[k]["crossed"]]
    crossed = [k for k in free if ports[k]["crossed"]]
    width = max((len(ports[k]["types"]) for k in columns), default=1)
    for port in (ports[k] for k in columns if len(ports[k]["types"]) not in (1, width)):
        raise BrcError(f"in the definition of {name}, `{port['name']}` has {len(port['types'])} dtypes and not {width}")
    names = [port["name"] for port in ports]
    for port in (port for port in ports if not port["types"] and port["follows"] not in (names[k] for k in free)):
        raise BrcError(f"in the definition of {name}, `{port['name']}` has no dtypes")
    found = []
    for column, *choice in itertools.product(range(width), *(range(len(ports[k]["types"])) for k in crossed)):
        chosen = {k: _dtypes(ports[k])[column % len(ports[k]["types"])] for k in columns}
        chosen |= {k: _dtypes(ports[k])[position] for k, position in zip(crossed, choice)}
        dtypes = tuple(chosen.get(k) or chosen[names.index(port["follows"])] for k, port in enumerate(ports))
        found.append(Combination(dtypes[: len(inputs)], dtypes[len(inputs) :]))
    return tuple(dict.fromkeys(found))
