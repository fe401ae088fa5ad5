"""Chips and operators: named sets of parameters, kept as data beside the packs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .case import Case
from .chips import find_chip
from .dtypes import dtype_name
from .errors import BrcError, nearest
from .files import RULES, read_json

Attribute = int | float | str
_OWN_KEYS = ("dtypes", "outDtypes", "declared", "keyOffset")  # a variant's other keys are parameters


def chip(name: str) -> dict[str, int]:
    """What a tiler is told on a chip, such as `950PR_9589` or `Ascend910B3`."""
    return find_chip(name).params


@dataclass(frozen=True)
class Variant:
    dtypes: tuple[str, ...]
    params: Mapping[str, int | None]  # None where the figure is not known
    outputs: tuple[str, ...] = ()  # the outputs' dtypes, where they are known
    declared: bool = True  # False where the tiler takes these dtypes, but the operator's definition does not list them
    key_offset: int = 0  # what the operator's own template arguments add to the tiling key


@dataclass(frozen=True)
class Operator:
    """The parameters that an operator gives its tiler, for each list of dtypes that it accepts."""

    name: str
    variants: tuple[Variant, ...]
    warning: str = ""
    attributes: Mapping[str, Attribute] = field(default_factory=dict, hash=False)  # those that the figures are for

    def params_of(self, variant: Variant, given: Mapping[str, object]) -> dict[str, int]:
        """The variant's parameters, apart from those that are given otherwise."""
        params = {name: value for name, value in variant.params.items() if name not in given}
        for name in (name for name, value in params.items() if value is None):
            dtypes = ", ".join(variant.dtypes)
            raise BrcError(f"`{name}` is not known for {self.name} on {dtypes}; give it with --set {name}=VALUE")
        return {name: value for name, value in params.items() if value is not None}

    def variant_for(self, case: Case) -> Variant | None:
        """Where variants differ only in their outputs: the one that the case names, else the one whose parameters
        the case has, else the first."""
        fitting = [variant for variant in self.variants if variant.dtypes == case.dtypes]
        named = [variant for variant in fitting if case.outputs and variant.outputs == case.outputs]
        agreeing = [variant for variant in fitting if variant.params.items() <= case.params.items()]
        return next(iter(named or agreeing or fitting), None)

    def apply(self, case: Case) -> Case:
        """The case with the operator's parameters for its dtypes; its own parameters win."""
        variant = self.variant_for(case)
        if variant is None:
            raise self.no_variant(case.dtypes)
        return replace(case, params={**self.params_of(variant, case.params), **case.params})

    def no_variant(self, dtypes: Sequence[str]) -> BrcError:
        accepted = "; ".join(",".join(variant.dtypes) for variant in self.variants if variant.declared)
        return BrcError(f"{self.name} does not take the dtypes {','.join(dtypes)}; it takes {accepted}")


def bundled_operators() -> list[str]:
    return sorted(path.stem for path in (RULES / "operators").glob("*.json"))


def _bundled_path(name: str) -> Path | None:
    spelt = name.lower().replace("_", "")
    known = [known for known in bundled_operators() if known.replace("_", "") == spelt]
    return RULES / "operators" / f"{known[0]}.json" if known else None


def bundled_profile(name: str) -> Operator | None:
    return operator(name) if _bundled_path(name) else None


def operator(name: str | Path) -> Operator:
    """An operator's profile, by its bundled name, in snake case or camel case, or by the path of a JSON file."""
    path = _bundled_path(str(name)) or Path(name)
    if not path.is_file():
        raise BrcError(f"unknown operator `{name}`; {nearest(str(name), bundled_operators())}")
    data = read_json(path)
    if not isinstance(data, dict) or not isinstance(data.get("variants"), list) or not data["variants"]:
        raise BrcError(f'{path}: a profile is an object whose "variants" is a list of one or more')
    variants = tuple(_variant(f"{path}: variant {k}", entry) for k, entry in enumerate(data["variants"], 1))
    for k, variant in enumerate(variants):
        if variant.params.keys() != variants[0].params.keys():
            raise BrcError(f"{path}: variant {k + 1} names other parameters than the first")
    attributes = data.get("attributes", {})
    if not isinstance(attributes, dict) or not all(isinstance(value, Attribute) for value in attributes.values()):
        raise BrcError(f'{path}: "attributes" maps names to numbers, text, true or false')
    return Operator(path.stem, variants, str(data.get("warning", "")), attributes)


def _variant(place: str, entry: Any) -> Variant:
    dtypes = entry.get("dtypes") if isinstance(entry, dict) else None
    if not isinstance(dtypes, list) or not dtypes or not all(isinstance(name, str) for name in dtypes):
        raise BrcError(f'{place} needs "dtypes", a list with one name for each input')
    params = {name: value for name, value in entry.items() if name not in _OWN_KEYS}
    for name, value in params.items():
        if value is not None and not isinstance(value, int):
            raise BrcError(f"{place}: `{name}` must be an integer, true, false or null")
    outputs, declared, offset = entry.get("outDtypes") or [], entry.get("declared", True), entry.get("keyOffset", 0)
    if not isinstance(outputs, list) or not all(isinstance(name, str) for name in outputs):
        raise BrcError(f'{place}: "outDtypes" is a list with one name for each output')
    if not isinstance(declared, bool) or not isinstance(offset, int):
        raise BrcError(f'{place}: "declared" is true or false, and "keyOffset" is an integer')
    try:
        return Variant(tuple(map(dtype_name, dtypes)), params, tuple(map(dtype_name, outputs)), declared, offset)
    except BrcError as error:
        raise BrcError(f"{place}: {error}") from None
