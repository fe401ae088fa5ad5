"""The options that several commands share, and what they mean for cases and for spaces."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click

from ..case import Case
from ..chips import find_chip
from ..dtypes import DEFAULT_DTYPE, dtype_name
from ..errors import BrcError
from ..language.pack import Pack
from ..planning import completer
from ..profiles import Operator, operator
from ..space import Range, Space, chip_params

Command = Callable[..., Any]
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_CASE_OPTIONS = [
    click.option(
        "--dtype", metavar="T[,T...]", help="For shapes: one for all or one each. For a space: those allowed."
    ),
    click.option("--set", "sets", metavar="NAME=VALUE", multiple=True, help="Set a parameter; LO..HI for a space."),
    click.option("--soc", metavar="NAME", help="The chip, such as 950PR_9589: its parameters and limits."),
    click.option("--op", metavar="NAME", help="Take the parameters of an operator: a bundled name or a JSON file."),
]
_SPACE_OPTIONS = [
    click.option("--rank", metavar="N|LO..HI", help="The output's ranks."),
    click.option("--inputs", metavar="N|LO..HI", help="The numbers of inputs."),
]


@dataclass(frozen=True)
class Settings:
    dtypes: tuple[str, ...]
    params: dict[str, Range]
    operator: Operator | None
    rank: Range | None
    inputs: Range | None
    soc: str | None  # the chip's own parameters are not in `params`, since a pack may lack them

    def values(self, pack: Pack) -> dict[str, int]:
        """The parameters for single cases, checked against the pack."""
        return chip_params(pack, self.soc) | self.assigned(pack)

    def assigned(self, pack: Pack) -> dict[str, int]:
        """Those of them that --set gives."""
        pack.check_params({name: low for name, (low, _) in self.params.items()})
        for name in self.operator.variants[0].params if self.operator else ():
            pack.check_param(name)
        return self.single()

    def single(self) -> dict[str, int]:
        """The values of --set, where none may be a range."""
        for name, (low, high) in self.params.items():
            if low != high:
                raise BrcError(f"--set {name}={low}..{high} is a range, but a single case needs one value")
        return {name: low for name, (low, _) in self.params.items()}

    def applier(self, pack: Pack) -> Callable[[Case], Case]:
        """What adds the parameters to a case. Its own win, then --set, --soc and --op. --op may raise BrcError."""
        return completer(pack, self.assigned(pack), self.soc, self.operator)

    def case(self, pack: Pack, shapes: Sequence[str]) -> Case:
        """The case for shapes given on the command line."""
        for text in shapes:
            if re.search("[A-WYZa-wyz]", text) and os.path.isfile(text):
                raise BrcError(f"`{text}` is a file, not a shape; a file of cases goes to `plan` or `simulate --cases`")
        dtypes = self.dtypes or (DEFAULT_DTYPE,)
        if self.operator and len(dtypes) == 1:  # an operator may want a mask beside the dtype named
            takes = [v.dtypes for v in self.operator.variants if len(v.dtypes) == len(shapes)]
            fitting = [d for d in takes if set(d) == set(dtypes)] or [d for d in takes if dtypes[0] in d]
            dtypes = fitting[0] if fitting else dtypes
        return self.applier(pack)(Case.of(list(shapes), dtypes))

    def space(self, base: Space | None = None) -> Space:
        """The command's own default space, changed as the options say."""
        given = {
            "rank": self.rank,
            "inputs": self.inputs,
            "dtypes": self.dtypes,
            "params": self.params,
            "soc": self.soc,
        }
        changes: dict[str, Any] = {name: value for name, value in given.items() if value}
        if self.operator:
            changes = {"inputs": (1, 16), "same_dtype": False, **changes, "operator": self.operator}
        return replace(base or Space(), **changes)


def _with_settings(options: list[Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            shared = {name: given.pop(name, None) for name in ("dtype", "sets", "soc", "op", "rank", "inputs")}
            return command(settings=_settings(**shared), **given)

        for option in reversed(options):
            run = option(run)
        return run

    return decorate


# Each gives the command one argument, `settings`.
case_options = _with_settings(_CASE_OPTIONS)
space_options = _with_settings(_CASE_OPTIONS + _SPACE_OPTIONS)


def _settings(
    dtype: str | None, sets: Sequence[str], soc: str | None, op: str | None, rank: str | None, inputs: str | None
) -> Settings:
    chip = None if soc is None else find_chip(soc).name
    params = {}
    for assignment in sets:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise BrcError(f"--set takes NAME=VALUE, not `{assignment}`")
        params[name.strip()] = parse_range(f"--set {name}", value)
    profile = operator(op) if op is not None else None
    if profile and profile.warning:
        warn(profile.warning)
    dtypes = tuple(map(dtype_name, dtype.split(","))) if dtype is not None else ()
    ranks, counts = (
        None if text is None else parse_range(f"--{name}", text) for name, text in (("rank", rank), ("inputs", inputs))
    )
    return Settings(dtypes, params, profile, ranks, counts, chip)


def parse_range(option: str, text: str) -> Range:
    ends = [_number(option, part.strip().lower()) for part in text.split("..", 1)]
    return ends[0], ends[-1]


def _number(option: str, text: str) -> int:
    if text in ("true", "false"):
        return text == "true"
    if not re.fullmatch(r"[-+]?[0-9]{1,40}|0x[0-9a-f]{1,32}", text):
        switch = ", true, false" if option.startswith("--set") else ""
        raise BrcError(f"{option} takes an integer{switch} or LO..HI, not `{text:.60}`")
    return int(text, 16 if text.startswith("0x") else 10)


def warn(message: str) -> None:
    click.echo(f"warning: {message}", err=True)
