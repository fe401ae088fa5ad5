"""Plans cases that are given as arrays, and gives arrays back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits
from ..case import Case
from ..dtypes import DEFAULT_DTYPE, DTYPES, dtype_name
from ..errors import BrcError, nearest
from ..evaluate.frame import aligned_shapes
from ..evaluate.row import plan
from ..language.pack import Pack
from ..language.types import WIDTHS
from ..symbolic.arrays import Array, dtype_for
from .compiled import run_group
from .groups import POSITIONS, Columns, Group, split

CHUNK = 1 << 15


@dataclass(frozen=True)
class Plans:
    """Arrays with one entry a case. A case that is neither planned nor rejected is an error; `plan` says why.

    Each of `fields` is a masked array of its declared width, masked where the case has no such field. A list
    has a further axis, masked past its end.
    """

    planned: Array
    rejected: Array
    fields: Mapping[str, Array]


def plan_arrays(
    pack: Pack,
    shapes: Sequence[Any],
    dtypes: str | Sequence[Any] = DEFAULT_DTYPE,
    *,
    params: Mapping[str, Any] | None = None,
    fields: Sequence[str] | None = None,
) -> Plans:
    """Plan many cases. `shapes` has an integer array (cases, rank) for each input.

    `dtypes` is one name, or for each input a name or an array of names. Each of `params` is a number or an
    array. `fields` limits the work to those fields of the plan.
    """
    cases = _Cases(pack, shapes, dtypes, params or {})
    names = tuple(pack.fields if fields is None else dict.fromkeys([fields] if isinstance(fields, str) else fields))
    for name in names:
        if name not in pack.fields:
            raise BrcError(f"the plan of {pack.name} has no field `{name}`; {nearest(name, pack.fields)}")
    planned, rejected = np.zeros(cases.count, bool), np.zeros(cases.count, bool)
    results = {name: _Field(pack, name, cases.count) for name in names}
    for start in range(0, cases.count, CHUNK):
        stop = min(start + CHUNK, cases.count)
        left = np.ones(stop - start, bool)
        groups: list[Group] = []
        if columns := cases.columns(start, stop):
            groups, rejected[start:stop] = split(pack, columns)
            left = ~rejected[start:stop]
        for group in groups:
            if not (result := run_group(pack, group, names)):
                continue
            compiled, value = result
            whole = group.rows.size == left.size
            rows = slice(start, stop) if whole else group.rows + start
            left[slice(None) if whole else group.rows] = False
            rejected[rows] = value(compiled.rejected)
            planned[rows] = good = ~(value(compiled.error) | value(compiled.rejected))
            for node, where, form in compiled.fields:
                if (present := good & value(where)).any():
                    for index, leaf in _indexed(form):
                        results[node.name].put(index, rows, value(leaf), present)
        for k in (np.flatnonzero(left) + start).tolist():
            row = plan(pack, cases.case(k))
            planned[k], rejected[k] = row.status == "planned", row.status == "rejected"
            for name in results.keys() & row.plan.keys():
                for index, leaf in _indexed(row.plan[name]):
                    results[name].put(index, slice(k, k + 1), results[name].code(leaf), np.True_)
    return Plans(planned, rejected, {name: field.array() for name, field in results.items()})


def _indexed(value: Any, index: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    if isinstance(value, (tuple, list)):
        yield from (pair for k, item in enumerate(value) for pair in _indexed(item, (*index, k)))
    else:
        yield index, value


class _Field:
    """One field of all plans. The cases are the last axis until the end, so that writes are contiguous."""

    def __init__(self, pack: Pack, name: str, count: int) -> None:
        widths = [node.decl.width or "" for node in pack.fields[name]]
        self.symbols = pack.symbols if "name" in widths else None
        spans = [WIDTHS.get(width, WIDTHS["u32"]) for width in widths]
        kind = bool if "bool" in widths else dtype_for(*((0, high) for _, high in spans))
        shape, inner = [count], pack.typer.types[pack.fields[name][0].key]
        while inner.item:
            shape, inner = [0, *shape], inner.item
        self.values, self.present = np.zeros(shape, kind), np.zeros(shape, bool)

    def code(self, value: Any) -> Array:
        return np.asarray({text: code for code, text in (self.symbols or {}).items()}.get(value, value))

    def put(self, index: tuple[int, ...], rows: Any, values: Array, present: Array) -> None:
        if any(k >= length for k, length in zip(index, self.values.shape)):
            growth = [(0, max(0, k + 1 - length)) for k, length in zip((*index, 0), self.values.shape)]
            self.values, self.present = np.pad(self.values, growth), np.pad(self.present, growth)
        # At most one form of a field is present in a case, so the forms can be added up.
        self.values[index][rows] += (values * present).astype(self.values.dtype, copy=False)
        self.present[index][rows] |= present

    def array(self) -> Array:
        values = self.values
        if self.symbols is not None:
            position = np.zeros(values.shape, np.intp)
            for k, code in enumerate(self.symbols, 1):
                position += (values == code) * k
            values = np.array(["", *self.symbols.values()], object)[position]
        return np.ma.MaskedArray(np.moveaxis(values, -1, 0), np.moveaxis(~self.present, -1, 0))


class _Cases:
    """The arguments, checked."""

    def __init__(self, pack: Pack, shapes: Sequence[Any], dtypes: Any, params: Mapping[str, Any]) -> None:
        self.shapes = [_integers(shape, "a shape's extents") for shape in shapes]
        if not self.shapes or any(s.ndim != 2 or len(s) != len(self.shapes[0]) for s in self.shapes):
            raise BrcError("`shapes` needs one array (cases, rank) for each input, all with the same number of cases")
        self.count = len(self.shapes[0])
        if any(shape.size and shape.min() < 0 for shape in self.shapes):
            raise BrcError("an extent is negative; a case needs concrete shapes")
        # Extents that name their own axes show where the pack's alignment puts each.
        sample = Case.of([list(range(2, 2 + shape.shape[1])) for shape in self.shapes])
        names = [dtypes] * len(self.shapes) if isinstance(dtypes, str) else list(dtypes)
        if len(names) != len(self.shapes):
            raise BrcError(f"{len(names)} dtypes for {len(self.shapes)} inputs; give one for all, or one each")
        self.dtypes = [self._each(_positions(name), "dtypes") for name in names]
        self.params = {name: self._each(_integers(values, f"`{name}`"), name) for name, values in params.items()}
        for name, values in self.params.items() if self.count else ():
            for end in (values.min(), values.max()):
                pack.check_params({name: int(end)})
        align = {name: np.unique(values) for name, values in self.params.items() if name == pack.prepare.align}
        self.places: list[tuple[int, ...]] | None = None
        if all(values.size == 1 for values in align.values()):
            try:
                fixed = {name: int(values[0]) for name, values in align.items()}
                self.places = aligned_shapes(pack, Case(sample.shapes, sample.dtypes, fixed))
            except BrcError:
                self.places = None

    def _each(self, values: Array, what: str) -> Array:
        if values.shape not in ((), (self.count,)):
            raise BrcError(f"`{what}` needs one value, or one for each of the {self.count} cases")
        return np.broadcast_to(values, (self.count,))

    def columns(self, start: int, stop: int) -> Columns | None:
        """None if the inputs are not aligned in one way throughout."""
        if self.places is None:
            return None
        parts = [shape[start:stop] for shape in self.shapes]
        kind = dtype_for((0, max(int(part.max(initial=1)) for part in parts)))
        dims = []
        for part, places in zip(parts, self.places):
            dims.append(np.ones((len(places), stop - start), kind))
            first = places.index(2) if part.size else 0
            dims[-1][first : first + part.shape[1]] = part.T
        ranks = [np.broadcast_to(part.shape[1], len(part)) for part in parts]
        params = {name: values[start:stop] for name, values in self.params.items()}
        return Columns(dims, ranks, [values[start:stop] for values in self.dtypes], params)

    def case(self, k: int) -> Case:
        shapes = tuple(tuple(shape[k].tolist()) for shape in self.shapes)
        params = {name: int(values[k]) for name, values in self.params.items()}
        return Case(shapes, tuple(DTYPES[values[k]] for values in self.dtypes), params)


def _integers(given: Any, what: str) -> Array:
    try:
        values = np.asarray(given)
    except ValueError:
        raise BrcError(f"{what} must form a rectangular array; pad shorter shapes with ones") from None
    if values.size and (values.dtype.kind not in "iub" or (values.dtype == np.uint64 and values.max() > limits.EXTENT)):
        raise BrcError(f"{what} must be integers that fit int64")
    return values.astype(np.int64, copy=False)


def _positions(names: Any) -> Array:
    names = np.asarray(names, str)
    positions = np.full(names.shape, -1, np.int8)
    while (left := np.flatnonzero(positions < 0)).size:
        name = names.flat[left[0]]
        positions[names == name] = POSITIONS[dtype_name(str(name))]
    return positions
