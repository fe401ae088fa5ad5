"""Chips and operators: named sets of parameters, kept as data beside the packs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .case import Case
from .chips import find_chip
from .dtypes import dtype_name
from .errors import BrcError, nearest
from .files import RULES, read_json


def chip(name: str) -> dict[str, int]:
    """What a tiler is told on a chip, such as `950PR_9589` or `Ascend910B3`."""
    return find_chip(name).params


@dataclass(frozen=True)
class Variant:
    dtypes: tuple[str, ...]
    params: Mapping[str, int | None]  # None where the figure is not known


@dataclass(frozen=True)
class Operator:
    """The parameters that an operator gives its tiler, for each list of dtypes that it accepts."""

    name: str
    variants: tuple[Variant, ...]
    warning: str = ""

    def params_of(self, variant: Variant, given: Mapping[str, object]) -> dict[str, int]:
        """The variant's parameters, apart from those that are given otherwise."""
        params = {name: value for name, value in variant.params.items() if name not in given}
        for name in (name for name, value in params.items() if value is None):
            dtypes = ", ".join(variant.dtypes)
            raise BrcError(f"`{name}` is not known for {self.name} on {dtypes}; give it with --set {name}=VALUE")
        return {name: value for name, value in params.items() if value is not None}

    def apply(self, case: Case) -> Case:
        """The case with the operator's parameters for its dtypes; its own parameters win.

        Where variants differ only in the output's dtype, a single case takes the first. A space has them all.
        """
        for variant in self.variants:
            if variant.dtypes == case.dtypes:
                return replace(case, params={**self.params_of(variant, case.params), **case.params})
        raise self.no_variant(case.dtypes)

    def no_variant(self, dtypes: Sequence[str]) -> BrcError:
        accepted = "; ".join(",".join(variant.dtypes) for variant in self.variants)
        return BrcError(f"{self.name} does not take the dtypes {','.join(dtypes)}; it takes {accepted}")


def bundled_operators() -> list[str]:
    return sorted(path.stem for path in (RULES / "operators").glob("*.json"))


def operator(name: str | Path) -> Operator:
    """An operator's profile, by its bundled name (`maximum`, `FloorDiv`) or the path of a JSON file."""
    bundled = {known.replace("_", ""): known for known in bundled_operators()}
    known = bundled.get(str(name).lower().replace("_", ""))
    path = RULES / "operators" / f"{known}.json" if known else Path(name)
    if not path.is_file():
        raise BrcError(f"unknown operator `{name}`; {nearest(str(name), bundled.values())}")
    data = read_json(path)
    if not isinstance(data, dict) or not isinstance(data.get("variants"), list) or not data["variants"]:
        raise BrcError(f'{path}: a profile is an object whose "variants" is a list of one or more')
    variants = tuple(_variant(f"{path}: variant {k}", entry) for k, entry in enumerate(data["variants"], 1))
    for k, variant in enumerate(variants):
        if variant.params.keys() != variants[0].params.keys():
            raise BrcError(f"{path}: variant {k + 1} names other parameters than the first")
    return Operator(path.stem, variants, str(data.get("warning", "")))


def _variant(place: str, entry: Any) -> Variant:
    dtypes = entry.get("dtypes") if isinstance(entry, dict) else None
    if not isinstance(dtypes, list) or not dtypes or not all(isinstance(name, str) for name in dtypes):
        raise BrcError(f'{place} needs "dtypes", a list with one name for each input')
    params = {name: value for name, value in entry.items() if name != "dtypes"}
    for name, value in params.items():
        if value is not None and not isinstance(value, int):
            raise BrcError(f"{place}: `{name}` must be an integer, true, false or null")
    try:
        return Variant(tuple(map(dtype_name, dtypes)), params)
    except BrcError as error:
        raise BrcError(f"{place}: {error}") from None
