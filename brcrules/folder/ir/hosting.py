"""Runs an operator's host on terms: gives it its inputs, and reads back what it decided."""

from __future__ import annotations

import itertools
import re
import struct
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ... import limits
from ...chips import CORES, UB
from ...engine.solver import Solver
from ...errors import BrcError
from ...symbolic import terms as T
from ...symbolic.terms import Int
from ..calls import LOCAL_MEMORY, further_workspace, member_name
from ..child import run_child
from ..definition import DTYPE_CODES, Combination
from ..diagnostics import CompileError
from ..host import PACKED, Host, value_bytes
from ..layout import TilingField, TilingLayout
from ..toolchain import tool
from . import floats, integers, memory
from .advice import Advice, Questions
from .clang import compile_host
from .debug import USER
from .executor import Executor, OutOfWork
from .inputs import Inputs, bits_of
from .module import Defined
from .run import Gap, Place, Run
from .state import State
from .steps import branch_condition
from .syntax import IrType
from .trail import BranchTrail
from .translate import Translation
from .values import Either, Missing, NeedsFork, NotModelled, Partial, PathEnds, Wrapped, signed

_LAUNCH = {"blockDim": ("brc_block_dim", 4), "tilingKey": ("brc_tiling_key", 8), "workspace": ("brc_workspace", 8)}
_MOST_VALUES = 4096  # of an input whose values the host reads, as in the native run


class _Bits(NamedTuple):
    """A float that is a choice of constants, as the bits of a double."""

    bits: Int


def _float_bits(value: Any) -> _Bits | None:
    if type(value) is not Either:
        return _Bits(floats.to_bits(value, 64)) if type(value) is float else None
    then, otherwise = _float_bits(value.then), _float_bits(value.otherwise)
    return then and otherwise and _Bits(T.ite(value.test, then.bits, otherwise.bits))


class SymbolicHost:
    """With `sampling` off, every question about a range goes to the solver."""

    remembers_calls = True  # in the runs of single broadcast patterns, which mostly repeat each other

    def __init__(self, host: Host, solver: Solver | None = None, sampling: bool = True) -> None:
        self.host, self.sampling = host, sampling
        self._refused: Gap | None = None
        try:
            self._executor = Executor(compile_host(host.folder, host.sources), self._translation)
        except CompileError as error:  # the system's compiler took it, so it is no fault of the folder's
            file, _, line = error.where.rpartition(":")
            reason = (
                f"clang, which the proof needs, does not compile this ({error.message}); rewrite it in standard C++"
            )
            self._refused = Gap(Place(file or "op_host", int(line or 0)), (), reason)
        self.solver = solver or Solver()
        self._questions: dict[tuple[Int | None, ...], Questions] = {}
        self._root = BranchTrail()
        self._started: State | None = None
        self._data: dict[bytes, memory.Block] = {}

    def _translation(self, name: str, source: Defined) -> Translation:
        return Translation(name, source)

    def run(
        self, inputs: Inputs, attributes: Mapping[str, Any] | None = None, seconds: float = 60, segments: int = 0
    ) -> Run:
        """`attributes` go on top of the settings'. Past `seconds` of CPU time, or any `segments`, it is one gap."""
        return self._run(inputs, attributes, seconds, segments, thorough=True)

    def _run(
        self, inputs: Inputs, attributes: Mapping[str, Any] | None, seconds: float, segments: int, thorough: bool
    ) -> Run:
        if self._refused:
            return Run(inputs, gaps=[self._refused], given_up=True)
        if self._root.weight() > limits.HOST_TRAIL_WEIGHT // 4:
            self._questions, self._root = {}, BranchTrail()
            self._executor.summaries.forget()
        run, deadline = Run(inputs, unset=None if thorough else []), time.process_time() + seconds
        advice = Advice(inputs, self._questions, self.solver, self.sampling, deadline, thorough)
        s = State(run, advice, self._root.taking(T.and_(*inputs.assumed)), self._executor.initial)
        self._executor.allow(seconds, segments or limits.HOST_SEGMENTS)
        try:
            self._start(s)
            self._give(s, attributes or {})
            s.touched = [] if inputs.is_one_pattern and self.remembers_calls else None
            for state, accepted in self._executor.call("brc_run", s, []):
                self._finish(state, accepted)
        except OutOfWork as error:
            run.gaps.append(Gap(error.place, inputs.assumed, str(error)))
            run.given_up = True
        except RecursionError:
            run.gaps.append(Gap(s.place, inputs.assumed, "the tiler's values are nested too deeply to follow"))
        except PathEnds:
            pass
        run.segments = self._executor.segments
        return run

    def _call(self, s: State, name: str, *arguments: Any) -> Any:
        """A function that takes one path, and leaves its effects in the state."""
        returned = self._executor.call(name, s, list(arguments))
        if len(returned) != 1:
            raise PathEnds
        s.memory, s.allocations = returned[0][0].memory, returned[0][0].allocations
        return returned[0][1]

    def _start(self, s: State) -> None:
        """Run the static constructors, which register the tiler. That is done once."""
        if self._started is None:
            for module in self._executor.linked.modules:
                for name in module.constructors():
                    self._call(s, name)
            s.run.branches.clear()
            s.run.visits.clear()
            s.run.variables.clear()
            self._started = s.copy(s.trail)
        s.memory, s.allocations, s.site = dict(self._started.memory), self._started.allocations, None
        s.run.assumptions |= self._started.run.assumptions

    def _give(self, s: State, attributes: Mapping[str, Any]) -> None:
        host, inputs = self.host, s.run.inputs
        dtypes = self._combination(inputs)
        name = self._bytes(s, host.type.encode() + b"\0")
        self._call(s, "brc_set_platform", name, host.chip.arch, inputs.params[CORES], inputs.params[UB])
        for k, (shape, dtype) in enumerate(zip(inputs.shapes, inputs.dtypes)):
            values: Any = 0
            if k in host.values:
                count = T.minimum(inputs.whole(T.product(shape)), _MOST_VALUES)
                values = self._bytes(s, value_bytes(host.values[k], dtype, [T.bounds(count)[1]]))
                if isinstance(count, T.Term):
                    block = memory.writable(s, values[0], s.memory[values[0]])
                    block.size = T.mul(count, len(value_bytes(host.values[k], dtype, [1])))
            self._call(s, "brc_add_input", DTYPE_CODES[dtype], values)
            for extent in shape:
                self._call(s, "brc_add_extent", extent)
        for dtype in dtypes.outputs:
            self._call(s, "brc_add_output", DTYPE_CODES[dtype])
        given = host.definition.attribute_values(dtypes, {**host.folder.settings.attributes, **attributes})
        for attribute, value in zip(host.definition.attributes, given.values()):
            self._call(s, "brc_add_attribute", self._attribute(s, attribute.kind, value))

    def _combination(self, inputs: Inputs) -> Combination:
        if inputs.outputs:
            return Combination(inputs.dtypes, inputs.outputs)
        for one in self.host.chip.combinations:
            if one.inputs == inputs.dtypes:
                return one
        raise BrcError(f"{self.host.definition.name} does not take the dtypes {', '.join(inputs.dtypes)}")

    def _bytes(self, s: State, data: bytes) -> tuple[Any, int]:
        """Padded with zeros to whole words, as in the native run, since an attribute is often read as another type."""
        if data not in self._data:
            size = len(data) // 8 * 8 + 8
            block = self._data[data] = memory.Block(size, 0, ((0, size),))
            block.cells = {at: (1, signed(byte, 8), None) for at, byte in enumerate(data) if byte}
        return self._placed(s, self._data[data])

    def _placed(self, s: State, block: memory.Block) -> tuple[Any, int]:
        s.allocations += 1
        s.memory["given", s.allocations] = block
        return ("given", s.allocations), 0

    def _attribute(self, s: State, kind: str, value: Any) -> tuple[Any, int]:
        if kind == "string":
            return self._bytes(s, value.encode() + b"\0")
        if kind in PACKED:
            return self._bytes(s, struct.pack(f"<{PACKED[kind]}", value))
        if kind == "list_list_int":
            items = self._vectors(s, [(len(row), self._items(s, "list_int", row)) for row in value])
        else:
            items = self._items(s, kind, value)
        return self._vectors(s, [(len(value), items)])

    def _items(self, s: State, kind: str, values: list[Any]) -> tuple[Any, int]:
        return self._bytes(s, struct.pack(f"<{len(values)}{PACKED[kind.removeprefix('list_')]}", *values))

    def _vectors(self, s: State, vectors: list[tuple[int, Any]]) -> tuple[Any, int]:
        """An array of gert::ContinuousVector, each a count and a pointer."""
        block = memory.Block(16 * len(vectors), 0)
        block.cells = {8 * k: (8, word, None) for k, word in enumerate(itertools.chain(*vectors))}
        return self._placed(s, block)

    def _finish(self, s: State, accepted: Any) -> None:
        """Add one path's fields to the run. Paths share no case, so its guard tells them from those of the others."""
        run = s.run
        try:
            s.follow(branch_condition(s, accepted))
            fields = dict(self._fields(s))
        except NeedsFork as fork:
            for test in (fork.test, T.not_(fork.test)):
                self._finish(s.copy(s.trail.taking(test)), accepted)
            return
        except NotModelled as error:
            s.gap(f"{error} is not modelled")
            return
        except PathEnds:
            return
        self._note_globals(s)
        here = T.and_(*s.trail.guard)
        for name, value in fields.items():
            run.sent[name] = T.or_(run.sent.get(name, False), here)
            if value is None:
                run.unknown_floats.add(name)
            else:
                values = run.floats if isinstance(value, _Bits) else run.fields
                value = value.bits if isinstance(value, _Bits) else value
                values[name] = T.ite(here, value, values.pop(name, value))
        run.accepts = T.or_(run.accepts, here)

    def _note_globals(self, s: State) -> None:
        assert self._started
        for key, block in s.memory.items():
            if (
                isinstance(key, str)
                and block is not self._started.memory.get(key)
                and (name := self._users_global(key))
            ):
                s.run.keeps_state = True
                s.run.assumptions.add(
                    f"this is the first call in its process, as the host changes the variable `{name}`"
                )

    def _users_global(self, key: str) -> str:
        """The name of a variable of the user's that is not const, or nothing."""
        source = self._executor.linked.variable(key)
        found = re.search(r"!dbg (!\d+)", source.text) if source else None
        if not source or not found:
            return ""
        debug = source.module.debug
        variable = debug.node(found[1])["var"]
        is_const = debug.node(debug.node(variable)["type"]).get("tag") == "DW_TAG_const_type"
        return debug.node(variable).get("name", "") if debug.owner(variable) == USER and not is_const else ""

    def _number(self, s: State, function: str) -> Int:
        return integers.read(s, self._call(s, function), 64, False)[0]

    def _layout(self, s: State) -> TilingLayout:
        layouts, size = self.host.layouts, self._number(s, "brc_tiling_size")
        noted = s.present(self._call(s, "brc_tiling_struct"))
        source = self._executor.linked.function(noted[0]) if noted else None
        if source is None:
            return layouts.of(0, s.constant(size, "a size of the tiling data"))
        debug = source.module.debug
        scope = re.search(r"!dbg (!\d+)", source.text)
        assert scope
        pointer = debug.items(debug.node(debug.node(scope[1])["type"])["types"])[1]
        record = debug.underlying(debug.node(pointer)["baseType"])
        alike = [one for one in layouts.noted.values() if one.size * 8 == int(record.get("size", 0))]
        if len(set(alike)) > 1:  # such as two instances of a template, whose names the compilers spell differently
            found = [layouts.noted.get(at) for at in self._addresses.get(noted[0].partition("#")[0], ())]
            alike = [one for one in found if one in alike] or [one for one in alike if one.name == record.get("name")]
            if len(set(alike)) != 1:
                raise NotModelled("tiling data whose struct cannot be told from another of its name and size")
        return alike[0] if alike else TilingLayout()

    @cached_property
    def _addresses(self) -> dict[str, list[int]]:
        """Those of each function of the native build, by its mangled name."""
        table = run_child([tool("readelf"), "-sW", self.host.program], cpu_seconds=60, memory=None).stdout
        addresses = defaultdict(list)
        for address, name in re.findall(r"(?m): (\w+) .* FUNC .* (\S+)$", table.decode(errors="replace")):
            addresses[name].append(int(address, 16))
        return addresses

    def _fields(self, s: State) -> Iterator[tuple[str, Int | _Bits | None]]:
        key, start = self._call(s, "brc_tiling_data")
        layout, size = self._layout(s), self._number(s, "brc_tiling_size")
        most = T.bounds(size)[1]
        cells = (s.memory.get(key) or s.initial(key)).cells
        if any(layout.size <= at - start < most and cell[1] != 0 for at, cell in cells.items()):
            raise NotModelled("tiling data that lies in no known struct, such as that of GetTilingData<T>(),")
        if not s.shows(T.le(layout.size, size)):  # what lies past the data size is not sent, and reads as 0
            sent = s.constant(T.minimum(size, layout.size), "a size of the tiling data")
            memory.fill(s, (key, start + sent), 0, layout.size - sent)
        for field in layout.fields:
            for k, index in enumerate(itertools.product(*map(range, field.extents))):
                name = member_name(field.name) + "".join(f"[{position}]" for position in index)
                yield name, self._member(s, name, (key, start + field.offset + k * field.size), field)
        if s.constant(self._number(s, "brc_sets_local_memory"), "a choice to set the local memory"):
            yield LOCAL_MEMORY, self._field(s, LOCAL_MEMORY, self._call(s, "brc_local_memory"), 4, "uint")
        key, start = self._call(s, "brc_workspace")
        for k in range(1, s.constant(T.maximum(self._number(s, "brc_workspace_count"), 1), "a number of workspaces")):
            yield further_workspace(k), self._field(s, further_workspace(k), (key, start + 8 * k), 8, "uint")
        for name, (function, width) in _LAUNCH.items():
            yield name, self._field(s, name, self._call(s, function), width, "uint")

    def _member(self, s: State, name: str, pointer: tuple[Any, int], field: TilingField) -> Int | _Bits | None:
        if not field.bits:
            return self._field(s, name, pointer, field.size, field.kind)
        parts: list[Any] = [self._field(s, name, (pointer[0], pointer[1] + k), 1, "uint") for k in range(field.size)]
        return field.from_bytes(parts)

    def _field(self, s: State, name: str, pointer: tuple[Any, int], size: int, kind: str) -> Int | _Bits | None:
        cell = (s.memory.get(pointer[0]) or s.initial(pointer[0])).cells.get(pointer[1])
        s.site = cell[2] if cell and cell[2] else s.site
        s.run.places.setdefault(name, s.place)
        value = memory.load(s, pointer, IrType("float" if kind == "float" else "int", size, size, size * 8))
        missing = value.missing if type(value) is Partial else value
        if type(missing) is Missing and not missing.reason:
            defined = type(value) is Partial and value.defined
            s.require("no_undefined_value", defined, f"`{name}` is given a value that was never set")
        if kind == "float":
            s.run.opaque[name] = "it is a float"
            return _float_bits(value)
        actual, ideal = integers.read(s, value, size * 8, kind == "int")
        if actual is not ideal:
            known = f": it is {actual:,}, and not {ideal:,}" if type(actual) is type(ideal) is int else ""
            site = value.site if type(value) is Wrapped else None
            stored = f" (set at {s.place})" if known and site and site.place != s.place else ""
            integers.unchanged(s, T.eq(actual, ideal), f"`{name}`{known}{stored}", site)
        return actual


class ComparedHost(SymbolicHost):
    """For a comparison, which asks what the host plans, and not whether it has faults.

    Needless wraps and branches are removed afterwards, once for all the runs that share them, so the solver is not
    asked about one run's own shapes. A number that was never set may be read, if nothing comes to depend on it.
    Where either short cut leaves something open, the run is made again without them.
    """

    def run(
        self, inputs: Inputs, attributes: Mapping[str, Any] | None = None, seconds: float = 60, segments: int = 0
    ) -> Run:
        deadline = time.process_time() + seconds
        run = self._run(inputs, attributes, seconds, segments, thorough=False)
        checks = (test for check in run.checks if check.fatal for test in (*check.guard, check.condition))
        decided = (run.accepts, *run.fields.values(), *run.floats.values(), *run.sent.values(), *checks)
        is_open = run.gaps or (run.unset and bits_of(decided) & bits_of(run.unset))
        if not is_open or self._refused or (segments and run.segments > segments):
            return run
        return self._run(inputs, attributes, deadline - time.process_time(), segments, thorough=True)
