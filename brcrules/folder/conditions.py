"""The preconditions and invariants of a folder's settings. Each becomes a small pack, so it means what it does there.

A condition reads `inputs` and `out` as a pack does, `coreNum` and `ubSize`, and integer attributes. An invariant also
reads the plan: by a field's own name, or as `tiling.NAME` where that name means something else.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from ..case import Case
from ..chips import CORES, UB
from ..dtypes import SIZES
from ..errors import BrcError
from ..evaluate.row import Row, plan
from ..language.pack import Pack, load
from .calls import LAUNCH, Call, Fault, Tiling
from .code import OperatorCode
from .toolchain import generated

_Number = TypeVar("_Number")  # an integer, or a term

HOLDS = "holds_"  # the name of the one invariant of a condition's pack
_BARE = re.compile(r"(?<![\w.])[A-Za-z_]\w*")  # a name that is not a member of something
_GIVEN = frozenset({"inputs", "out", "axes", "ub_bytes", "tiling", CORES, UB})


@dataclass(frozen=True)
class Condition:
    """`reads` maps each parameter of the pack to what it stands for: `coreNum`, an attribute, or `tiling.dims[2]`."""

    name: str
    text: str
    pack: Pack
    reads: Mapping[str, str]

    def _row(self, call: Call, values: Mapping[str, int]) -> Row:
        dtypes = tuple(dtype if dtype in SIZES else "uint8" for dtype in call.dtypes.inputs)
        return plan(self.pack, Case(call.shapes, dtypes, {param: values[what] for param, what in self.reads.items()}))

    def is_false(self, call: Call, values: Mapping[str, int]) -> bool:
        """Not so where it cannot be evaluated."""
        row = self._row(call, values)
        return row.status == "planned" and bool(row.violations)

    def broken(self, call: Call, values: Mapping[str, int]) -> str:
        """Why it does not hold, or nothing."""
        row = self._row(call, values)
        if row.status != "planned":
            return f"`{self.text}` cannot be evaluated: {_bare(row.reason)}"
        if not row.violations:
            return ""
        shown = ", ".join(f"{what.removeprefix('tiling.')} = {values[what]}" for what in list(self.reads.values())[:12])
        return f"`{self.text}` is false" + (f", with {shown}" if shown else "")


def flattened(name: str, value: Any) -> dict[str, int]:
    """The integers in a value, by names such as `dims[2]`."""
    if isinstance(value, list):
        return {
            path: number for k, item in enumerate(value) for path, number in flattened(f"{name}[{k}]", item).items()
        }
    return {name: int(value)} if isinstance(value, int) else {}


@cache
def condition(name: str, text: str, available: tuple[str, ...], file: str) -> Condition:
    """A condition over some named integers. Those of the plan begin with `tiling.`."""
    words = set(re.findall(r"[A-Za-z_]\w*", text))
    bare = set(_BARE.findall(text))
    reads: dict[str, str] = {}
    tree: dict[Any, Any] = {}
    for what in available:
        steps = [int(step) if step.isdigit() else step for step in re.findall(r"\w+", what)]
        named = [step for step in steps if isinstance(step, str)]
        if not set(named[1:]) <= words if what.startswith("tiling.") else named[0] not in bare:
            continue
        reads[param := f"given_{len(reads)}_"] = what
        branch = tree
        for step in steps[:-1]:
            branch = branch.setdefault(step, {})
        branch[steps[-1]] = param
    aliases = [field for field in tree.get("tiling", ()) if field in bare and field not in {*_GIVEN, *tree}]
    lines = [f"{param} = param(0)" for param in reads]
    lines += [f"{top} = {_spelt(branch)}" for top, branch in tree.items()]
    lines += [f"{field} = tiling.{field}" for field in aliases]
    lines += ["@invariant", f"def {HOLDS}():", f"    return ({' '.join(text.split())})", ""]
    try:
        return Condition(name, text, load(str(generated("condition.brc", "\n".join(lines)))), reads)
    except BrcError as error:
        fields = dict.fromkeys(re.findall(r"(?m)^tiling\.(\w+)", "\n".join(available)))
        hint = f"; the plan has {', '.join(fields)}" if fields else ""
        raise BrcError(f"{file or 'the settings'}: `{name}`: {_bare(str(error))}{hint}") from None


def _spelt(branch: Any) -> str:
    if isinstance(branch, str):
        return branch
    if 0 in branch:
        return "[" + ", ".join(map(_spelt, branch.values())) + "]"
    return "fields(" + ", ".join(f"{name}={_spelt(inner)}" for name, inner in branch.items()) + ")"


def _bare(message: str) -> str:
    """A pack's message without its place, which is in a file that the user never sees."""
    return re.sub(r"^.*condition\.brc:\d+(:\d+)?: *", "", message.splitlines()[0])


def call_values(code: OperatorCode, call: Call) -> dict[str, int]:
    values: dict[str, int] = {}
    for name, value in code.host(call.platform.chip).attributes(call).items():
        values |= flattened(name, value) if name not in _GIVEN else {}
    return {**values, CORES: call.platform.cores, UB: call.platform.ub}


def plan_values(plan: Mapping[str, _Number]) -> dict[str, _Number]:
    """The plan's integers as a condition names them. A member with a name of the launch is `tiling.NAME`."""
    hidden = {_first_word(name.removeprefix("tiling.")) for name in plan if name.startswith("tiling.")}
    values = {f"tiling.{name.removeprefix('tiling.')}": value for name, value in plan.items() if name not in hidden}
    return values | {name: plan[name] for name in LAUNCH}


def broken_preconditions(code: OperatorCode, call: Call) -> tuple[str, ...]:
    settings = code.folder.settings
    values = call_values(code, call) if settings.preconditions else {}
    stated = (condition(name, text, tuple(values), settings.file) for name, text in settings.preconditions.items())
    return tuple(one.name for one in stated if one.is_false(call, values))


def speaks_of(code: OperatorCode, call: Call, text: str, plan: Iterable[str]) -> bool:
    """Whether an invariant applies to a plan with these fields. It does not if it names a member of another struct."""
    members = {_first_word(one.name) for one in code.host(call.platform.chip).layouts.members}
    bound = _BARE.findall(" ".join(re.findall(r"(?s)\bfor\b(.*?)\bin\b", text)))  # by a comprehension, so no members
    bare = set(_BARE.findall(text)) - {*_GIVEN, *bound} - set(map(_first_word, call_values(code, call)))
    named = members.intersection([*bare.difference(LAUNCH), *re.findall(r"\btiling\.(\w+)", text)])
    return named <= {_first_word(name.removeprefix("tiling.")) for name in plan if name not in LAUNCH}


def _first_word(name: str) -> str:
    return re.split(r"\W", name)[0]


def broken_invariants(code: OperatorCode, tiling: Tiling) -> tuple[Fault, ...]:
    settings = code.folder.settings
    if not settings.invariants or tiling.status != "planned":
        return ()
    values = call_values(code, tiling.call)
    values |= plan_values(
        {path: x for name, value in tiling.plan.items() for path, x in flattened(name, value).items()}
    )
    faults = []
    for name, text in settings.invariants.items():
        if not speaks_of(code, tiling.call, text, tiling.plan):
            continue
        if why := condition(name, text, tuple(values), settings.file).broken(tiling.call, values):
            faults.append(Fault(name, "invariant", code.folder.setting_place(name), why))
    return tuple(faults)
